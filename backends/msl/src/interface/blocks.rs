//! Splits blocks of built-ins, such as `gl_PerVertex`, into a variable for each member that is used.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Builder, Module, Op, Result, Rewrite, Span, Value, unsupported};

pub fn is_built_in_block(module: &Module, pointer: Value) -> bool {
    super::is_varying(module, pointer)
        && module
            .types
            .members(module.pointee(pointer))
            .first()
            .is_some_and(|member| module.built_in(member.decorations).is_some())
}

/// Accesses to whole blocks must have been split already.
pub fn split_built_in_blocks(module: &mut Module) -> Result<()> {
    let blocks = module.globals.iter().copied().filter(|&global| is_built_in_block(module, global));
    let mut members: FxHashMap<Value, Vec<Option<Value>>> =
        blocks.map(|block| (block, vec![None; module.types.members(module.pointee(block)).len()])).collect();
    if members.is_empty() {
        return Ok(());
    }
    module.rewrite(|builder, inst| {
        let args = builder.copy_args(inst);
        let Some(position) = args.iter().position(|&arg| is_built_in_block(builder, arg)) else {
            return Ok(Rewrite::Keep);
        };
        let Some(variables) = members.get_mut(&args[position]).filter(|_| builder[inst].op.is_access_chain()) else {
            return Err(unsupported!(Span::NONE, "a block of built-ins cannot be passed to a function"));
        };
        let index = builder.constant_u32(args[1]).unwrap_or(0);
        let variable = *variables[index as usize].get_or_insert_with(|| member_variable(builder, args[0], index));
        Ok(Rewrite::Replace(builder.access(variable, &args[2..])))
    })?;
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
                    let member = member_variable(&mut builder, variable, index);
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

fn member_variable(builder: &mut Builder, block: Value, index: u32) -> Value {
    let member = builder.types.members(builder.pointee(block))[index as usize];
    let initial = builder.args(block).first().copied().map(|whole| builder.extract(whole, index));
    let variable =
        builder.module.add_global("", builder.module.space(block).unwrap_or(StorageClass::Output), member.ty, initial);
    let inherited = builder.annotations(builder[block].decorations).to_vec();
    builder[variable].decorations = builder.with_decorations(member.decorations, &inherited);
    (builder[variable].name, builder[variable].span) = (member.name, builder[block].span);
    variable
}
