#include <metal_stdlib>

using namespace metal;

static void copy(texture2d<float, access::read> from, texture2d<float, access::read_write> to, int2 at) {
    to.write(from.read(uint2(at)), uint2(at));
    to.fence();
}

static void copy_1(texture2d<float, access::read_write> from, texture2d<float, access::write> to, int2 at) {
    to.write(from.read(uint2(at)), uint2(at));
}

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    texture2d<float, access::read> source [[texture(0)]],
    texture2d<float, access::write> target [[texture(1)]],
    texture2d<float, access::read_write> both [[texture(2)]],
    texturecube_array<uint, access::read_write> cubes [[texture(3)]],
    texture_buffer<int, access::write> texels [[texture(4)]],
    uint3 gl_GlobalInvocationID [[thread_position_in_grid]]
) {
    int3 at = int3(gl_GlobalInvocationID);
    copy(source, both, at.xy);
    copy_1(both, target, at.xy);
    int3 _1 = at.yxz;
    uint _2 = uint(_1.z);
    uint _3 = uint(at.z);
    cubes.write(cubes.read(uint2(_1.xy), _2 % 6u, _2 / 6u), uint2(at.xy), _3 % 6u, _3 / 6u);
    cubes.fence();
    texels.write(at.xyzz, uint(at.x));
}
