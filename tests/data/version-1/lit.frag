#version 450
layout(constant_id = 3) const float GAIN = 1.5;
layout(set = 0, binding = 0) uniform Scene { mat4 view; vec4 tints[2]; } scene;
layout(set = 0, binding = 7) uniform sampler2D albedo;
layout(set = 1, binding = 0) readonly buffer Lights { vec4 colors[]; } lights;
layout(push_constant) uniform Draw { int tint; } draw;
layout(location = 0) centroid in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = GAIN * scene.tints[draw.tint] * lights.colors[lights.colors.length() - 1];
    if (uv.x > 0.5) color *= texture(albedo, uv);
}
