#version 450

layout(location = 0) out vec4 colour;

layout(location = 0) in vec2 plain;
layout(location = 0, component = 2) in float beside;
layout(location = 2) noperspective in float screen;
layout(location = 3) centroid in float inside;
layout(location = 4) sample in float per_sample;
layout(location = 5) noperspective centroid in float screen_inside;
layout(location = 6) noperspective sample in float screen_sample;
layout(location = 7) flat in float pair[2];
layout(location = 1) flat in int index;

layout(location = 9) in Group {
    flat float held;
    noperspective float straight;
} group;

void main() {
    colour = vec4(plain.x + beside, screen + inside + per_sample, screen_inside + screen_sample, pair[index] + group.held + group.straight);
}
