//! Splits blocks of built-ins, such as `gl_PerVertex` and `gl_in`, into a variable for each member.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Builder, EntitySet, Module, Op, Place, Result, Rewrite, Span, Type, TypeData, Value, unsupported};

/// For the variable of each block that is split, those of its members, as far as they have been made.
pub type BlockMembers = FxHashMap<Value, Vec<Option<Value>>>;

/// The `BlockMembers` of these variables, with none made yet.
pub fn blocks_to_split(module: &Module, variables: impl Iterator<Item = Value>) -> BlockMembers {
    let count = |variable| module.types.members(module.types.innermost_element(module.pointee(variable))).len();
    variables.map(|variable| (variable, vec![None; count(variable)])).collect()
}

/// Leads each access to the variable of its member, which is made at its first use, and has that for its span if the
/// block has none. Accesses to whole blocks must have been split already. Interfaces are left to the caller.
pub fn split_built_in_blocks(module: &mut Module, blocks: &mut BlockMembers) -> Result<()> {
    if blocks.is_empty() {
        return Ok(());
    }
    let mut in_blocks = EntitySet::new();
    in_blocks.extend(blocks.keys().copied());
    module.rewrite(|builder, inst| {
        if !builder.any_arg(inst, |arg| in_blocks.contains(arg)) {
            return Ok(Rewrite::Keep);
        }
        if !builder[inst].op.is_access_chain() {
            return Err(unsupported!(Span::NONE, "a block of built-ins cannot be passed to a function"));
        }
        let (block, mut indices) = builder.path(inst);
        let Some(members) = blocks.get_mut(&block) else { return Ok(Rewrite::Keep) };
        let levels = builder.types.array_levels(builder.pointee(block)).count();
        // A chain that ends at a block is dead once those that go on from it are replaced.
        if indices.len() <= levels {
            in_blocks.insert(inst);
            return Ok(Rewrite::Keep);
        }
        let index = builder.constant_u32(indices.remove(levels)).unwrap_or(0);
        let member = match members[index as usize] {
            Some(member) => member,
            None => {
                let member = block_member(builder, block, index)?;
                if builder[member].span == Span::NONE {
                    builder[member].span = builder.span;
                }
                *members[index as usize].insert(member)
            }
        };
        Ok(Rewrite::Replace(builder.access(member, &indices)))
    })
}

/// A new variable for one member of a block, or for that member of each in an array of blocks.
pub fn block_member(module: &mut Module, variable: Value, index: u32) -> Result<Value> {
    let (node, whole) = (module[variable], module.pointee(variable));
    let block = module.types.innermost_element(whole);
    let member = module.types.members(block)[index as usize];
    let ty = match module.types[whole] {
        TypeData::Array { element, length, stride } if element == block => {
            module.types.intern(TypeData::Array { element: member.ty, length, stride })
        }
        TypeData::Array { .. } => return Err(unsupported!(node.span, "a block of built-ins has too many dimensions")),
        _ => member.ty,
    };
    let refusal = || unsupported!(node.span, "a block of built-ins can be initialised only by a plain constant");
    let initial = module.args(variable).first().copied();
    let initial = initial.map(|initial| member_initial(module, initial, ty, index).ok_or_else(refusal)).transpose()?;
    let part = module.add_global("", module.space(variable).unwrap_or(StorageClass::Output), ty, initial);
    let inherited = module.annotations(node.decorations).to_vec();
    module[part].decorations = module.with_decorations(member.decorations, &inherited);
    (module[part].name, module[part].span) = (member.name, node.span);
    Ok(part)
}

/// One member of a constant block, or of each in a constant array of blocks.
fn member_initial(module: &mut Module, initial: Value, ty: Type, index: u32) -> Option<Value> {
    let (node, ty) = (module[initial], module.types.plain(ty));
    let mut builder = Builder::new(module, Span::NONE);
    if builder.types.as_struct(node.ty).is_some()
        && matches!(node.op, Op::ConstantComposite | Op::SpecConstantComposite)
    {
        return Some(builder.extract(initial, index));
    }
    if node.place != Place::Constant {
        return None;
    }
    let parts: Vec<Value> = builder.copy_args(initial).iter().map(|&block| builder.extract(block, index)).collect();
    Some(if parts.is_empty() { builder.null(ty) } else { builder.construct(ty, &parts) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    fn module(body: &str) -> String {
        format!(
            "struct $V [Block] {{ position: vec4<f32> [BuiltIn Position], size: f32 [BuiltIn PointSize] }}
            global %in: ptr<Input, array<$V, 3>> = Variable
            fn @take(%vertex: ptr<Input, $V>) {{ return }}
            fn @f(%i: u32) {{ %vertex: ptr<Input, $V> = AccessChain %in, %i; {body}; return }}"
        )
    }

    fn split(module: &mut Module) -> Result<()> {
        let mut blocks = blocks_to_split(module, module.globals.iter().copied());
        split_built_in_blocks(module, &mut blocks)
    }

    #[test]
    fn only_a_member_that_is_used_becomes_an_array() {
        let before = module("%0: ptr<Input, f32> = AccessChain %vertex, 1i32; %1: f32 = Load %0");
        let text = spivot_ir::text::print(&testing::run(|module| split(module).unwrap(), &before));
        assert!(text.contains("global %size: ptr<Input, array<f32, 3>> = Variable [BuiltIn PointSize]"), "{text}");
        assert!(text.contains("AccessChain %size, %i") && !text.contains("global %position"), "{text}");
    }

    #[test]
    fn a_block_that_is_passed_on_is_refused() {
        let mut module = testing::run(|_| {}, &module("FunctionCall @take, %vertex"));
        assert!(split(&mut module).unwrap_err().message.contains("cannot be passed"));
    }
}
