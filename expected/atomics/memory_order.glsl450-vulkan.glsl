#version 450
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

layout(local_size_x = 64) in;

shared uint staged[64];

layout(set = 0, binding = 0, std430) coherent buffer Data {
    uint flag;
    uint items[64];
} storage;

void main() {
    uint i = gl_LocalInvocationIndex;
    staged[i] = i;
    barrier();
    storage.items[i] = staged[63u - i];
    memoryBarrierBuffer();
    barrier();
    subgroupBarrier();
    atomicStore(storage.flag, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    uint _1 = atomicLoad(storage.flag, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
    staged[i] = _1;
    groupMemoryBarrier();
    storage.items[i] += staged[i];
}
