// snapshot: vulkan1.2 run
#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { vec3 position; float mass; Node next; };
layout(push_constant) uniform List { Node head; };
layout(binding = 0) writeonly buffer Result { vec4 moment; };
layout(constant_id = 0) const int count = 3;

void add(inout vec4 sum, restrict Node node) { sum += vec4(node.position, 1) * node.mass; }

void main() {
    vec4 sum = vec4(0);
    Node node = head;
    for (int i = 0; i < count; i++, node = node.next)
        add(sum, node);
    moment = sum;
}
