#version 460
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 0, binding = 0) uniform texture2D textures[8];
layout(set = 0, binding = 1) uniform sampler linear;

layout(location = 0) flat in uint material;
layout(location = 1) centroid in vec2 uv;

layout(location = 0) out mediump vec4 colour;

void main() {
    precise vec2 exact = uv * 0.5;
    precise vec2 exact_1 = exact + vec2(0.25);
    vec2 shifted = exact_1;
    colour = texture(nonuniformEXT(sampler2D(textures[nonuniformEXT(material % 8u)], linear)), shifted);
}
