//! HLSL packs a member into the padding at the end of an array, a matrix or a struct, which GLSL counts as theirs.
//! Such members move to a second uniform block with the same binding.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Member, Module, Result, Rewrite, Struct, Type, Value};
use spivot_passes::{remove_dead_code, split_accesses};

use crate::built_ins::with_element;
use crate::layout::{Layouts, by_offset};

/// For each member of a block: the variable that has it now, and its index there.
type Homes = Vec<(Value, u32)>;

pub fn move_members_out_of_padding(module: &mut Module, layouts: &mut Layouts) -> Result<()> {
    let mut moved: FxHashMap<Value, Homes> = FxHashMap::default();
    for index in 0..module.globals.len() {
        let global = module.globals[index];
        let block = module.types.innermost_element(module.pointee(global));
        if module.space(global) == Some(StorageClass::Uniform) && layouts.block(block, StorageClass::Uniform).is_none()
        {
            moved.extend(divide(module, layouts, global, block).map(|homes| (global, homes)));
        }
    }
    if moved.is_empty() {
        return Ok(());
    }
    let depth = |module: &Module, root: Value| module.types.array_levels(module.pointee(root)).count();
    split_accesses(module, |module, pointer| {
        let (root, indices) = module.path(pointer);
        moved.contains_key(&root) && indices.len() <= depth(module, root)
    })?;
    module.rewrite(|builder, inst| {
        let homes = moved.get(&builder.root(inst)).filter(|_| builder[inst].op.is_access_chain());
        let Some(homes) = homes else { return Ok(Rewrite::Keep) };
        let (root, mut indices) = builder.path(inst);
        let position = depth(builder, root);
        let home = indices.get(position).and_then(|&member| homes.get(builder.constant_u32(member)? as usize));
        let Some(&(variable, index)) = home else { return Ok(Rewrite::Keep) };
        indices[position] = builder.i32(index as i32);
        Ok(Rewrite::Replace(builder.access(variable, &indices)))
    })?;
    remove_dead_code(module);
    *layouts = Layouts::new(module);
    Ok(())
}

/// Adds the two variables, unless no member is in another's padding.
fn divide(module: &mut Module, layouts: &mut Layouts, global: Value, block: Type) -> Option<Homes> {
    let definition = module.types.as_struct(block)?.clone();
    let (mut parts, mut places, mut end): ([Vec<Member>; 2], _, _) =
        (Default::default(), vec![(0, 0); definition.members.len()], 0);
    for index in by_offset(&definition.members) {
        let member = definition.members[index];
        let offset = u64::from(member.offset?);
        let side = usize::from(offset < end);
        if side == 0 {
            end = offset + layouts.padded_size(module, member.ty)?;
        }
        places[index] = (side, parts[side].len() as u32);
        parts[side].push(member);
    }
    if parts[1].is_empty() {
        return None;
    }
    let variables = parts.map(|members| {
        let (variable, part) =
            (module.duplicate(global), module.intern_struct(Struct { members, ..definition.clone() }));
        let pointee = with_element(module, module.pointee(global), part);
        module[variable].ty = module.types.pointer(StorageClass::Uniform, pointee);
        module.globals.push(variable);
        variable
    });
    Some(places.into_iter().map(|(side, index)| (variables[side], index)).collect())
}
