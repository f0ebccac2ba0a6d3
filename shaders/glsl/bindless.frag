// snapshot: vulkan1.2 glsl460-vulkan run
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D textures[8];
layout(binding = 1) uniform sampler linear;
layout(location = 0) flat in uint material;
layout(location = 1) centroid in vec2 uv;
layout(location = 0) out mediump vec4 colour;

void main() {
    precise vec2 shifted = uv * 0.5 + 0.25;
    colour = texture(sampler2D(textures[nonuniformEXT(material % 8)], linear), shifted);
}
