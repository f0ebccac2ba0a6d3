//! Makes each uniform block, and the push constants, one array of four-component vectors with the block's bytes, which
//! a host sets with one call of `glUniform4fv`.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{
    Builder, Length, Module, Op, Result, Rewrite, Scalar, Span, Stride, Type, TypeData, Value, unsupported,
};
use spivot_passes::{convert_components, global_uses, remove_dead_code, split_accesses};

/// Where a pointer leads within its block, in units of four bytes.
struct Place {
    block: Value,
    start: u32,
    /// Each index that is not constant, with its step.
    terms: Vec<(Value, u32)>,
}

impl Place {
    /// Whether `count` components from here on are within one vector, at a place that is known.
    fn is_slice(&self, count: u32) -> bool {
        self.start % 4 + count <= 4 && self.terms.iter().all(|(_, step)| step % 4 == 0)
    }
}

pub fn flatten_uniforms(module: &mut Module) -> Result<()> {
    let mut arrays = FxHashMap::default();
    for global in global_uses(module)[module.entry_points[0].function].clone() {
        if matches!(module.space(global), Some(StorageClass::Uniform | StorageClass::PushConstant)) {
            arrays.insert(global, array_type(module, global).map_err(|error| error.or_at(module[global].span))?);
        }
    }
    let place =
        |module: &Module, pointer| arrays.contains_key(&module.root(pointer)).then(|| place_of(module, pointer));
    split_accesses(module, |module, pointer| match (place(module, pointer), module.types[module.pointee(pointer)]) {
        (None, _) | (_, TypeData::Scalar(_)) => false,
        (Some(Some(place)), TypeData::Vector { count, stride: None, .. }) => !place.is_slice(count),
        _ => true,
    })?;

    // The places are found while the blocks have their types.
    let (mut loads, mut other_use) = (FxHashMap::default(), None);
    module.for_each_inst(|inst| {
        for place in module.args(inst).iter().filter_map(|&arg| place(module, arg)) {
            match (module[inst].op, place) {
                (Op::Load, Some(place)) => _ = loads.insert(inst, place),
                (op, _) if op.is_access_chain() => {}
                _ => other_use = Some(module[inst].span),
            }
        }
    });
    if let Some(span) = other_use {
        return Err(unsupported!(span, "a uniform block that is used in this way cannot be flattened"));
    }
    for (&global, &array) in &arrays {
        let name = module.types.as_struct(module.pointee(global)).map(|block| block.name);
        module[global].name = name.filter(|&name| !module.str(name).is_empty()).unwrap_or(module[global].name);
        module[global].ty = module.types.pointer(StorageClass::UniformConstant, array);
        let is_kept = |kind| matches!(kind, Decoration::DescriptorSet | Decoration::Binding);
        module[global].decorations = module.filter_decorations(module[global].decorations, is_kept);
    }
    module.rewrite(|builder, inst| {
        Ok(loads.get(&inst).map_or(Rewrite::Keep, |place| Rewrite::Replace(load(builder, place, builder[inst].ty))))
    })?;
    remove_dead_code(module);
    Ok(())
}

fn array_type(module: &mut Module, global: Value) -> Result<Type> {
    let block = module.pointee(global);
    if module.types.as_struct(block).is_none() {
        return Err(unsupported!(Span::NONE, "an array of uniform blocks cannot be flattened"));
    }
    let (component, bytes) = measure(module, block, &mut FxHashMap::default())?;
    let vector = module.types.vector(component, 4);
    Ok(module.types.array(vector, bytes.div_ceil(16)))
}

/// The one type of component that a type holds, and its size in bytes.
fn measure(module: &Module, ty: Type, known: &mut FxHashMap<Type, (Type, u32)>) -> Result<(Type, u32)> {
    if let Some(&found) = known.get(&ty) {
        return Ok(found);
    }
    let refusal = |what| unsupported!(Span::NONE, "a uniform block {what} cannot be flattened");
    let (component, bytes) = match module.types[ty] {
        TypeData::Scalar(scalar) if scalar.bits() == 32 => (ty, Some(4)),
        TypeData::Vector { count: ..2 | 5.., .. } => return Err(refusal("with a vector of this length")),
        TypeData::Vector { element, count, .. } => (measure(module, element, known)?.0, count.checked_mul(4)),
        TypeData::Matrix { column, count, layout: Some(layout) } => {
            let lines = if layout.row_major { module.types.width(column) } else { count };
            (measure(module, column, known)?.0, lines.checked_mul(layout.stride))
        }
        TypeData::Array { element, length: Length::Fixed(count), stride: Stride::Bytes(stride) } => {
            (measure(module, element, known)?.0, count.checked_mul(stride))
        }
        TypeData::Array { .. } => return Err(refusal("with an array whose length is not fixed")),
        TypeData::Struct(_) => {
            let (mut component, mut end) = (None, Some(0));
            for member in module.types.members(ty) {
                let (own, size) = measure(module, member.ty, known)?;
                if *component.get_or_insert(own) != own {
                    return Err(refusal("that mixes floats, signed and unsigned integers"));
                }
                end = end.zip(member.offset).and_then(|(end, offset)| Some(offset.checked_add(size)?.max(end)));
            }
            (component.ok_or_else(|| refusal("with an empty struct"))?, end)
        }
        _ => return Err(refusal("with other members than numbers of 32 bits")),
    };
    let measured = (component, bytes.ok_or_else(|| refusal("of 4 GiB or more"))?);
    known.insert(ty, measured);
    Ok(measured)
}

fn place_of(module: &Module, pointer: Value) -> Option<Place> {
    let (block, indices) = module.path(pointer);
    let (mut place, mut ty, mut component_step) =
        (Place { block, start: 0, terms: Vec::new() }, module.pointee(block), 4);
    let words = |bytes: u64| u32::try_from(bytes / 4).ok().filter(|_| bytes.is_multiple_of(4));
    for index in indices {
        let constant = module.constant_u32(index);
        let offset = |index: u32| match module.types[ty] {
            TypeData::Vector { .. } => words(u64::from(index) * component_step),
            _ => words(module.types.part_offset(ty, index)?),
        };
        match constant {
            Some(index) => place.start = place.start.checked_add(offset(index)?)?,
            None => place.terms.push((index, offset(1)?)),
        }
        if let TypeData::Matrix { layout: Some(layout), .. } = module.types[ty] {
            component_step = if layout.row_major { layout.stride.into() } else { 4 };
        }
        ty = module.types.part(ty, constant.unwrap_or(0))?;
    }
    Some(place)
}

fn load(builder: &mut Builder, place: &Place, ty: Type) -> Value {
    let count = builder.types.width(ty);
    if place.is_slice(count) {
        let row = index_in_units(builder, place, 4);
        let pointer = builder.access(place.block, &[row]);
        let vector = builder.load(pointer);
        return builder.slice(vector, place.start % 4, count);
    }
    let (word, four) = (index_in_units(builder, place, 1), builder.i32(4));
    let row = builder.apply(Op::SDiv, &[word, four]);
    let first = builder.apply(Op::IMul, &[row, four]);
    let column = builder.apply(Op::ISub, &[word, first]);
    let pointer = builder.access(place.block, &[row, column]);
    builder.load(pointer)
}

/// It is signed, since the oldest versions have no other integers.
fn index_in_units(builder: &mut Builder, place: &Place, unit: u32) -> Value {
    let mut sum = (place.start >= unit).then(|| builder.i32((place.start / unit) as i32));
    for &(index, step) in &place.terms {
        let mut term = convert_components(builder, Scalar::int(32, true), index);
        if step != unit {
            let factor = builder.i32((step / unit) as i32);
            term = builder.apply(Op::IMul, &[term, factor]);
        }
        sum = Some(sum.map_or(term, |sum| builder.apply(Op::IAdd, &[term, sum])));
    }
    sum.unwrap_or_else(|| builder.i32(0))
}
