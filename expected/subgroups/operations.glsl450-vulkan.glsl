#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require

layout(local_size_x = 8) in;

layout(set = 0, binding = 0, std430) buffer Data {
    ivec4 items[8];
} storage;

void main() {
    if (any(notEqual(gl_WorkGroupID, uvec3(0u)))) {
        return;
    }
    uint i = gl_LocalInvocationIndex;
    int x = storage.items[i].x;
    bool odd = (x & 1) == 1;
    storage.items[i].x = subgroupExclusiveAdd(x) + subgroupMin(-x);
    storage.items[i].y = subgroupShuffleXor(x, 1u) + subgroupQuadSwapVertical(x);
    storage.items[i].z = int(subgroupBallotBitCount(subgroupBallot(odd) & gl_SubgroupLtMask));
    if (odd) {
        bool _1 = subgroupAllEqual(x) || subgroupElect();
        int _2 = _1 ? subgroupBroadcastFirst(x) : -1;
        storage.items[i].w = _2;
    }
}
