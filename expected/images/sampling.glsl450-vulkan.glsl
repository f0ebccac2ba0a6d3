#version 450
#extension GL_ARB_sparse_texture_clamp : require

layout(location = 0) out vec4 sum;

layout(set = 0, binding = 0) uniform sampler1D line;

layout(location = 0) in vec4 p;

layout(set = 0, binding = 1) uniform sampler1DArray lines;
layout(set = 0, binding = 2) uniform sampler2D plane;
layout(set = 0, binding = 3) uniform isampler2DArray planes;
layout(set = 0, binding = 4) uniform sampler3D volume;
layout(set = 0, binding = 5) uniform samplerCube cube;
layout(set = 0, binding = 6) uniform samplerCubeArray cubes;

void main() {
    sum = texture(line, p.x);
    sum += textureLodOffset(lines, p.xy, 1.0, 2);
    sum += texture(plane, p.xy, 0.5);
    sum += textureProj(plane, vec4(p.x, p.y, p.w, p.w).xyz);
    sum += textureProjLodOffset(plane, p.xyz, 2.0, ivec2(1, -1));
    sum += textureGradOffset(plane, p.xy, p.zw, p.wz, ivec2(3, 4));
    sum += textureClampARB(plane, p.xy, 1.5);
    sum += vec4(textureOffset(planes, p.xyz, ivec2(1, 2)));
    sum += textureProjGrad(volume, p, p.xyz, p.zyx);
    sum += textureGrad(cube, p.xyz, p.yzw, p.wzy);
    sum += textureLod(cubes, p, 3.0);
}
