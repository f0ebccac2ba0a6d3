//! Where an array takes only constant indices, a `switch` repeats the access for each element.

use smallvec::SmallVec;
use spivot_ir::spirv::{ExecutionModel as Stage, StorageClass as Space};
use spivot_ir::{
    Builder, Case, ConstructKind, Contents, Module, Op, Place, Result, Rewrite, Statement, Terminator, Type, TypeData,
    Value,
};

use super::varyings::is_separated;
use crate::features::{self as has, Feature};
use crate::images::is_storage;
use crate::program::Program;

/// An access that would be repeated more often is left to be refused.
const MAX_REPEATS: u32 = 64;

/// What it takes to choose at run time among the elements of a global array.
pub fn index_feature(module: &Module, program: &Program, root: Value) -> Option<&'static Feature> {
    let element = module.types.innermost_element(module.pointee(root));
    Some(match module.space(root)? {
        Space::UniformConstant if module.types.as_image(element).is_some_and(is_storage) => &has::INDEXED_STORAGE,
        Space::UniformConstant if !module.types.contains(element, Contents::HANDLE) => return None,
        Space::UniformConstant | Space::Uniform => &has::INDEXED_RESOURCES,
        Space::StorageBuffer => &has::INDEXED_STORAGE,
        Space::Output if program.stage == Stage::Fragment => &has::INDEXED_OUTPUTS,
        _ => return None,
    })
}

pub fn make_indices_constant(module: &mut Module, program: &Program) -> Result<()> {
    let mut has_changed = false;
    module.rewrite(|builder, inst| {
        let Some(&operand) = builder.args(inst).first().filter(|_| !names_resource(builder, inst)) else {
            return Ok(Rewrite::Keep);
        };
        // The instruction, then what leads from the pointer to its first operand.
        let (mut trail, mut pointer) = (SmallVec::<[Value; 4]>::from_slice(&[inst]), operand);
        while names_resource(builder, pointer) && !builder[pointer].op.is_access_chain() {
            trail.push(pointer);
            pointer = builder.args(pointer)[0];
        }
        if !builder[pointer].op.is_access_chain() {
            return Ok(Rewrite::Keep);
        }
        let (root, mut indices) = builder.path(pointer);
        let choices = computed_indices(builder, program, root, &indices);
        if choices.is_empty() || choices.iter().fold(1u32, |all, &(_, count)| all.saturating_mul(count)) > MAX_REPEATS {
            return Ok(Rewrite::Keep);
        }
        has_changed = true;
        Ok(repeat(builder, &trail, root, &mut indices, &choices).map_or(Rewrite::Remove, Rewrite::Replace))
    })?;
    if has_changed {
        spivot_passes::remove_dead_code(module);
    }
    Ok(())
}

fn names_resource(module: &Module, value: Value) -> bool {
    let op = module[value].op;
    op.is_access_chain()
        || matches!(op, Op::Image | Op::SampledImage | Op::ImageTexelPointer)
        || op == Op::Load && module.types.contains(module[value].ty, Contents::HANDLE)
}

/// The position of each index that must be a constant and is not, with the length of its array.
fn computed_indices(module: &Module, program: &Program, root: Value, indices: &[Value]) -> Vec<(usize, u32)> {
    let is_lacking = index_feature(module, program, root).is_some_and(|it| !program.requirements.target.has(it));
    let (mut ty, mut found) = (module.pointee(root), Vec::new());
    // To glslang the components of a fragment output are an array too.
    let dimensions = module.types.array_levels(ty).count() + usize::from(module.space(root) == Some(Space::Output));
    for (position, &index) in indices.iter().enumerate() {
        if let (TypeData::Array { .. } | TypeData::Vector { .. }, Some(count)) =
            (module.types[ty], module.types.part_count(ty))
        {
            let is_vertex = position == 0 && program.is_arrayed(module, root);
            if module[index].place == Place::Local && is_lacking && position < dimensions
                || module[index].place != Place::Constant && !is_vertex && is_separated(module, program, root, ty)
            {
                found.push((position, count));
            }
        }
        ty = module.types.part(ty, module.constant_u32(index).unwrap_or(0)).unwrap_or(Type::VOID);
    }
    found
}

/// Gives the result, if the instruction has one.
fn repeat(
    builder: &mut Builder,
    trail: &[Value],
    root: Value,
    indices: &mut [Value],
    choices: &[(usize, u32)],
) -> Option<Value> {
    let (ty, span) = (builder[trail[0]].ty, builder.span);
    let Some((&(position, count), rest)) = choices.split_first() else {
        let pointer = builder.access(root, indices);
        let result = trail.iter().rev().fold(pointer, |operand, &step| {
            let copy = builder.duplicate(step);
            builder.args_mut(copy)[0] = operand;
            builder.push(copy)
        });
        return (ty != Type::VOID).then_some(result);
    };
    let (index, result) = (indices[position], (ty != Type::VOID).then(|| builder.phi(ty, span)));
    let (selector, merge) =
        (spivot_passes::convert(builder, Type::I32, index), builder.new_join(Vec::from_iter(result)));
    let case = |element: u32| {
        indices[position] = builder.i32(element as i32);
        let body = builder.region(|builder| Terminator::Exit {
            target: merge.label,
            args: Vec::from_iter(repeat(builder, trail, root, indices, rest)),
        });
        let is_default = element + 1 == count;
        let values = if is_default { Vec::new() } else { vec![element.into()] };
        Case { values, is_default, start: builder.new_join(Vec::new()), initial: Vec::new(), body }
    };
    let cases = (0..count).map(case).collect();
    indices[position] = index;
    builder.statements.push(Statement::construct(ConstructKind::Switch { selector, cases }, merge, span));
    result
}
