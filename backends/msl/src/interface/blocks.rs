//! Of a block of built-ins, such as `gl_PerVertex`, only the members that are used or initialised become outputs.

use spivot_ir::{Builder, Module, Op, Result, Span, Value};
use spivot_passes::{block_member, blocks_to_split, split_built_in_blocks};

pub fn is_built_in_block(module: &Module, pointer: Value) -> bool {
    super::is_varying(module, pointer)
        && module
            .types
            .members(module.pointee(pointer))
            .first()
            .is_some_and(|member| module.built_in(member.decorations).is_some())
}

/// Accesses to whole blocks must have been split already.
pub fn split(module: &mut Module) -> Result<()> {
    let blocks = module.globals.iter().copied().filter(|&global| is_built_in_block(module, global));
    let mut members = blocks_to_split(module, blocks);
    if members.is_empty() {
        return Ok(());
    }
    split_built_in_blocks(module, &mut members)?;
    for entry in 0..module.entry_points.len() {
        for variable in std::mem::take(&mut module.entry_points[entry].interface) {
            let Some(variables) = members.get(&variable) else {
                module.entry_points[entry].interface.push(variable);
                continue;
            };
            // A member that is only initialised counts too, unless that is to zero, which is what leaving it out gives.
            let mut builder = Builder::new(module, Span::NONE);
            for index in (0..variables.len() as u32).filter(|&index| variables[index as usize].is_none()) {
                let initial = builder.args(variable).first().copied().map(|whole| builder.extract(whole, index));
                if initial.is_some_and(|initial| !is_zero(&builder, initial)) {
                    let member = block_member(&mut builder, variable, index)?;
                    builder.entry_points[entry].interface.push(member);
                }
            }
        }
    }
    Ok(())
}

fn is_zero(module: &Module, constant: Value) -> bool {
    match module[constant].op {
        Op::ConstantComposite => module.args(constant).iter().all(|&part| is_zero(module, part)),
        op => matches!(op, Op::ConstantNull | Op::Undef) || module.constant_bits(constant) == Some(0),
    }
}
