#include <metal_stdlib>

using namespace metal;

struct main0_in {
    float4 location0 [[attribute(0)]];
    float2 turn_0 [[attribute(1)]];
    float2 turn_1 [[attribute(2)]];
};

struct main0_out {
    float2 plain [[user(locn0)]];
    float beside [[user(locn0_2)]];
    int index [[user(locn1)]];
    float pair_0 [[user(locn7)]];
    float pair_1 [[user(locn8)]];
    float4 gl_Position [[position, invariant]];
    float gl_PointSize [[point_size]];
    float clip_distance [[clip_distance]] [2];
    float clip0 [[user(clip0)]];
    float clip1 [[user(clip1)]];
};

vertex main0_out main0(
    main0_in in [[stage_in]],
    uint vertex_id [[vertex_id]],
    uint base_vertex [[base_vertex]],
    uint instance_id [[instance_id]],
    uint base_instance [[base_instance]]
) {
    main0_out out = {};
    int gl_VertexIndex = int(vertex_id);
    int gl_BaseVertex = int(base_vertex);
    int gl_InstanceIndex = int(instance_id);
    int gl_BaseInstance = int(base_instance);
    float3 position = in.location0.xyz;
    float size = in.location0.w;
    float2x2 turn;
    turn[0] = in.turn_0;
    turn[1] = in.turn_1;
    out.gl_Position = float4(position, 1.0f);
    out.gl_PointSize = size;
    array<float, 2> gl_ClipDistance;
    gl_ClipDistance[0] = position.x;
    gl_ClipDistance[1] = -position.y;
    out.plain = turn * position.xy;
    out.beside = size;
    out.index = int(uint(gl_VertexIndex) - uint(gl_BaseVertex) + uint(gl_InstanceIndex) - uint(gl_BaseInstance));
    array<float, 2> pair = array<float, 2>{1.0f, size};
    out.pair_0 = pair[0];
    out.pair_1 = pair[1];
    out.clip_distance[0] = gl_ClipDistance[0];
    out.clip0 = gl_ClipDistance[0];
    out.clip_distance[1] = gl_ClipDistance[1];
    out.clip1 = gl_ClipDistance[1];
    return out;
}
