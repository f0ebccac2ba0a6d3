#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x = 1) in;

layout(buffer_reference) buffer Node;

layout(push_constant, std430) uniform Push {
    Node head;
    uint64_t spare;
} push_constants;

layout(buffer_reference, buffer_reference_align = 8, std430) buffer Node {
    Node next;
    uint visits;
    vec3 place;
};

void main() {
    vec3 sum = vec3(0.0);
    for (Node node = push_constants.head; uint64_t(node) != 0ul; node = node.next) {
        atomicAdd(node.visits, 1u);
        sum += node.place;
    }
    Node(push_constants.spare + 32ul).place = sum;
}
