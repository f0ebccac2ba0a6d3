#version 450
#extension GL_EXT_demote_to_helper_invocation : require

layout(location = 0) in float alpha;

layout(set = 0, binding = 0, std430) buffer Marks {
    uint count;
    uint marks[];
} storage;

layout(set = 0, binding = 1, rgba8) writeonly uniform image2D picture;

layout(location = 0) out vec4 colour;

void main() {
    bool was_helper = helperInvocationEXT();
    if (alpha < 0.5) {
        demote;
    }
    uint _1 = atomicAdd(storage.count, 1u);
    storage.marks[_1] = 1u;
    imageStore(picture, ivec2(0), vec4(alpha));
    colour = vec4(dFdx(alpha), fwidth(alpha), was_helper ? 1.0 : 0.0, helperInvocationEXT() ? 1.0 : 0.0);
}
