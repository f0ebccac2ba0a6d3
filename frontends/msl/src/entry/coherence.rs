//! In Metal a barrier makes writes to buffers and textures visible to the threadgroup. In SPIR-V it does so only for
//! those that are `Coherent`.

use spivot_ir::spirv::{Decoration, MemorySemantics};
use spivot_ir::{FunctionId, Module, Op, SecondaryMap};
use spivot_passes::{ResourceKind, global_uses, resource_kind};

/// Marks what can be written to, in each entry point that has a barrier or a fence for that kind of memory.
pub fn mark_coherent(module: &mut Module) {
    if !module.may_use_any(&[Op::ControlBarrier, Op::MemoryBarrier]) {
        return;
    }
    let mut ordered: SecondaryMap<FunctionId, u32> = SecondaryMap::new();
    for &function in &module.function_order {
        module.functions[function].body.for_each_inst(&mut |inst| {
            ordered[function] |= match (module[inst].op, module.args(inst).last(), module.as_call(inst)) {
                (Op::ControlBarrier | Op::MemoryBarrier, Some(&semantics), _) => {
                    module.constant_u32(semantics).unwrap_or(0)
                }
                (.., Some((callee, _))) => ordered[callee],
                _ => 0,
            };
        });
    }
    let uses = global_uses(module);
    for function in module.entry_points.iter().map(|entry| entry.function).collect::<Vec<_>>() {
        for &variable in &uses[function] {
            let memory = match resource_kind(module, variable) {
                Some(ResourceKind::StorageBuffer) => MemorySemantics::UniformMemory,
                Some(ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer) => MemorySemantics::ImageMemory,
                _ => continue,
            };
            if ordered[function] & memory.0 != 0 && !module.has(module[variable].decorations, Decoration::NonWritable) {
                module.decorate(variable, Decoration::Coherent, &[]);
            }
        }
    }
}
