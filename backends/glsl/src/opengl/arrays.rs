//! In ES 1.00 an array is not a value: it cannot be made, assigned or returned, and neither can a struct with one.

use spivot_ir::spirv::StorageClass;
use spivot_ir::{Builder, EntitySet, Module, Op, Place, Result, Rewrite, Type, TypeData, Value};
use spivot_passes::{remove_dead_code, split_accesses};

use crate::features as has;
use crate::program::Program;

/// A constant with more leaves than this is left to be refused.
const MAX_STORED_LEAVES: u32 = 1024;

fn types_with_arrays(module: &Module) -> EntitySet<Type> {
    let mut found = EntitySet::new();
    for ty in module.types.all() {
        let has_array = module.types.members(ty).iter().any(|member| found.contains(member.ty));
        if has_array || matches!(module.types[ty], TypeData::Array { .. }) {
            found.insert(ty);
        }
    }
    found
}

/// Whether a function takes a pointer to one, which must then stay a pointer.
pub fn are_passed(module: &Module) -> bool {
    let with_arrays = types_with_arrays(module);
    let mut params = module.function_order.iter().flat_map(|&function| &module.functions[function].params);
    params.any(|&param| with_arrays.contains(module.pointee(param)))
}

/// Moves each array one element at a time.
pub fn split_arrays(module: &mut Module) -> Result<()> {
    let with_arrays = types_with_arrays(module);
    for global in module.globals.clone() {
        if let (Some(StorageClass::Private), &[initial]) = (module.space(global), module.args(global))
            && with_arrays.contains(module[initial].ty)
        {
            module.set_args(global, &[]);
            module.prepend(module.entry_points[0].function, |builder| store_parts(builder, global, initial));
        }
    }
    module.rewrite(|builder, inst| {
        match (builder[inst].op, builder.args(inst)) {
            (Op::Variable, &[initial]) if with_arrays.contains(builder[initial].ty) => {
                builder.set_args(inst, &[]);
                builder.push(inst);
                store_parts(builder, inst, initial);
            }
            (Op::Store, &[pointer, value]) if with_arrays.contains(builder[value].ty) => {
                store_parts(builder, pointer, value)
            }
            _ => return Ok(Rewrite::Keep),
        }
        Ok(Rewrite::Remove)
    })?;
    split_accesses(module, |module, pointer| with_arrays.contains(module.pointee(pointer)))?;
    // This takes the parts from the constructors that splitting has made.
    spivot_passes::tidy_values(module)?;
    remove_dead_code(module);
    Ok(())
}

fn store_parts(builder: &mut Builder, pointer: Value, value: Value) {
    let ty = builder[value].ty;
    let is_split = builder.types.is_aggregate(ty) && builder.types.leaves(ty) <= MAX_STORED_LEAVES;
    let Some(count) = builder.types.part_count(ty).filter(|_| is_split) else {
        builder.store(pointer, value);
        return;
    };
    for index in 0..count {
        let (place, part) = (builder.access_part(pointer, index), builder.extract(value, index));
        store_parts(builder, place, part);
    }
}

/// Joins must have no parameters.
pub fn refuse_array_values(module: &Module, program: &mut Program) -> Result<()> {
    let (with_arrays, mut place) = (types_with_arrays(module), None);
    let is_array = |value: Value| with_arrays.contains(module[value].ty);
    module.for_each_inst(|inst| {
        let mut constants = module.args(inst).iter().filter(|&&arg| module[arg].place != Place::Local);
        if is_array(inst) || constants.any(|&arg| is_array(arg)) {
            place.get_or_insert(module[inst].span);
        }
    });
    place.map_or(Ok(()), |span| program.require(&has::ARRAY_VALUES).map_err(|error| error.or_at(span)))
}
