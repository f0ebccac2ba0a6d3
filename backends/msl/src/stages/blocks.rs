//! Splits `gl_in`, `gl_out` and their like into a variable for each member, so that an unused one asks for nothing.

use spivot_ir::spirv::{ExecutionModel, StorageClass};
use spivot_ir::{Module, Result, Type, Value, unsupported};
use spivot_passes::{BlockMembers, VariableUses, block_member, global_uses, split_accesses, split_built_in_blocks};

use super::{built_in_of, is_lowered};

/// The struct, if the type is a block of built-ins or an array of them.
fn block_in(module: &Module, ty: Type) -> Option<Type> {
    let block = module.types.innermost_element(ty);
    module.types.members(block).first().and_then(|member| module.built_in(member.decorations)).map(|_| block)
}

/// Afterwards an interface lists only the built-ins that have an initialiser.
pub fn split_blocks(module: &mut Module, captures_vertices: bool) -> Result<()> {
    if !module.entry_points.iter().any(|entry| is_lowered(entry.stage, captures_vertices)) {
        return Ok(());
    }
    let (globals, uses) = (global_uses(module), VariableUses::new(module));
    let mut members = BlockMembers::default();
    for index in 0..module.entry_points.len() {
        let entry = module.entry_points[index].clone();
        if !is_lowered(entry.stage, captures_vertices) {
            continue;
        }
        let mut interface = entry.interface.clone();
        for &variable in globals[entry.function].iter().chain(&entry.interface) {
            // The outputs of evaluation are those of any vertex function.
            let is_split = module.space(variable) == Some(StorageClass::Input)
                || module.space(variable) == Some(StorageClass::Output)
                    && entry.stage != ExecutionModel::TessellationEvaluation;
            let block = block_in(module, module.pointee(variable));
            let Some(block) = block.filter(|_| is_split && !members.contains_key(&variable)) else { continue };
            if !uses[variable].is_direct() {
                return Err(unsupported!(module[variable].span, "a block of built-ins cannot be passed to a function"));
            }
            let count = module.types.members(block).len() as u32;
            let parts = (0..count).map(|member| block_member(module, variable, member));
            let parts = parts.collect::<Result<Vec<Value>>>()?;
            interface.extend(&parts);
            members.insert(variable, parts.into_iter().map(Some).collect());
        }
        interface.retain(|&it| {
            !members.contains_key(&it) && (built_in_of(module, it).is_none() || !module.args(it).is_empty())
        });
        module.entry_points[index].interface = interface;
    }
    split_accesses(module, |module, pointer| {
        block_in(module, module.pointee(pointer)).is_some() && members.contains_key(&module.root(pointer))
    })?;
    split_built_in_blocks(module, &mut members)
}
