//! Changes the types of arrays of resources. Those that change are only ever indexed, and never passed whole.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Builder, Length, Module, Op, Result, Rewrite, Stride, Type, TypeData, Value, unsupported};
use spivot_passes::{bind_parameters_but_variable_pointers, convert, is_resource, remove_dead_code, resource_kind};

use super::{Extent, label};

/// Whether the variable is a pointer to descriptors, each in a struct of its own.
pub fn is_table(module: &Module, variable: Value) -> bool {
    module.space(variable) == Some(StorageClass::UniformConstant)
        && matches!(module.types[module.pointee(variable)], TypeData::Array { length: Length::Runtime, .. })
}

/// Makes the functions that take an array of resources name it themselves.
fn stop_passing_arrays(module: &mut Module) -> Result<()> {
    let is_array_of_resources = |&param: &Value| {
        let ty = module.pointer_type(param).map_or(module[param].ty, |pointer| pointer.pointee);
        matches!(module.types[ty], TypeData::Array { .. })
            && (is_resource(module, ty) || module.space(param) == Some(StorageClass::Uniform))
    };
    if module.function_order.iter().flat_map(|&it| &module.functions[it].params).any(is_array_of_resources) {
        bind_parameters_but_variable_pointers(module)?;
        remove_dead_code(module);
    }
    Ok(())
}

/// `array_of` gives the variable, if the value points to an array that changes.
fn require_indexing(module: &Module, array_of: impl Fn(Value) -> Option<Value>) -> Result<()> {
    let mut found = None;
    module.for_each_inst(|inst| {
        let is_indexing = matches!(module[inst].op, Op::AccessChain | Op::InBoundsAccessChain)
            && (module.args(inst).len() > 1 || array_of(inst).is_some());
        let array = module.args(inst).iter().filter(|_| !is_indexing).find_map(|&arg| array_of(arg));
        found = found.or(array.map(|array| (array, module[inst].span)));
    });
    for body in module.bodies() {
        body.for_each_control_operand(&mut |it| {
            found = found.or(array_of(it).map(|array| (array, module[array].span)))
        });
    }
    found.map_or(Ok(()), |(array, span)| {
        Err(unsupported!(span, "in Metal, {} can only be used element by element", label(module, array)))
    })
}

fn set_length(module: &mut Module, variable: Value, length: Length) {
    let (element, space) = (module.types.innermost_element(module.pointee(variable)), module.space(variable));
    let array = module.types.intern(TypeData::Array { element, length, stride: Stride::None });
    module[variable].ty = module.types.pointer(space.unwrap_or(StorageClass::UniformConstant), array);
}

pub fn reshape(module: &mut Module, arrays: &[(Value, Extent)]) -> Result<()> {
    if arrays.is_empty() {
        return Ok(());
    }
    stop_passing_arrays(module)?;
    let extents: FxHashMap<Value, Extent> = arrays.iter().copied().collect();
    require_indexing(module, |value| extents.contains_key(&value).then_some(value))?;
    for &(variable, extent) in arrays {
        set_length(
            module,
            variable,
            if let Extent::Array(count) = extent { Length::Fixed(count) } else { Length::Runtime },
        );
    }
    Ok(())
}

/// The lengths of all but the outermost level, if this is an array of arrays of resources and they are fixed.
fn inner_lengths(module: &Module, global: Value) -> Option<Vec<u32>> {
    let mut inner = module.types.array_levels(module.pointee(global)).skip(1).peekable();
    inner.peek().and_then(|_| resource_kind(module, global))?;
    inner.map(|level| module.types.part_count(level)).collect()
}

/// An array of arrays of resources becomes one array, numbered through as Vulkan numbers it.
pub fn flatten_nested_arrays(module: &mut Module) -> Result<()> {
    let nested: Vec<(Value, Vec<u32>)> =
        module.globals.iter().filter_map(|&global| Some((global, inner_lengths(module, global)?))).collect();
    if nested.is_empty() {
        return Ok(());
    }
    stop_passing_arrays(module)?;
    let lengths: FxHashMap<Value, &[u32]> = nested.iter().map(|(variable, inner)| (*variable, &inner[..])).collect();
    let array_of = |module: &Module, value: Value| {
        let (root, indices) = module.path(value);
        lengths.get(&root).filter(|inner| indices.len() <= inner.len()).map(|_| root)
    };
    require_indexing(module, |value| array_of(module, value))?;
    let mut flat = spivot_ir::EntitySet::new();
    module.rewrite(|builder, inst| {
        if !builder[inst].op.is_access_chain() {
            return Ok(Rewrite::Keep);
        }
        // Only the chain that gets past the last level of arrays changes.
        let base = builder.args(inst)[0];
        if flat.contains(base) || array_of(builder, base).is_none() {
            flat.insert(inst);
            return Ok(Rewrite::Keep);
        }
        let (root, indices) = builder.path(inst);
        let Some((levels, rest)) = indices.split_at_checked(lengths[&root].len() + 1) else {
            return Ok(Rewrite::Remove);
        };
        let index = flat_index(builder, levels, lengths[&root]);
        builder.set_args(inst, &[&[root, index], rest].concat());
        flat.insert(inst);
        Ok(Rewrite::Keep)
    })?;
    for (variable, inner) in &nested {
        let count = module.types.part_count(module.pointee(*variable));
        let count = count.map(|outer| inner.iter().fold(outer, |all, &length| all.saturating_mul(length)));
        set_length(module, *variable, count.map_or(Length::Runtime, Length::Fixed));
    }
    Ok(())
}

fn flat_index(builder: &mut Builder, indices: &[Value], inner_lengths: &[u32]) -> Value {
    let first = convert(builder, Type::U32, indices[0]);
    indices[1..].iter().zip(inner_lengths).fold(first, |so_far, (&index, &length)| {
        let index = convert(builder, Type::U32, index);
        spivot_passes::flat_index(builder, so_far, length, index)
    })
}
