//! A buffer that WGSL would lay out differently becomes an array of words, and is accessed scalar by scalar at the
//! stated offsets. That covers row-major matrices, std140's strides, scalar layout, gaps, and several blocks at one
//! binding. Host code never has to change its data.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{Class, Decoration, StorageClass};
use spivot_ir::{Annotation, Builder, EntitySet, Length, Member, Module, Op, Place, Result, Rewrite, SecondaryMap};
use spivot_ir::{Stride, Struct, Substitution, Type, TypeData, Value, unsupported};
use spivot_passes::{convert, global_uses, resource_binding, resource_name, split_accesses};

use crate::layout::{Layouts, extent};
use crate::support::is_wgsl_scalar;

pub fn lay_out(module: &mut Module) -> Result<()> {
    let (atomic, irregular) = survey_atomics(module)?;
    let words = choose_words(module, &irregular)?;
    // naga makes `atomic<T>` of what atomics reach, which cannot be copied as a part of something else.
    let is_split = |root| words.get(root).is_some() || atomic.contains(root);
    split_accesses(module, |module, pointer| is_split(module.root(pointer)))?;
    module.rewrite(|builder, inst| {
        let op = builder[inst].op;
        let is_access = matches!(op, Op::Load | Op::Store | Op::ArrayLength) || op.class() == Class::Atomic;
        match builder.args(inst).first().filter(|_| is_access).and_then(|&pointer| words.get(builder.root(pointer))) {
            Some(words) => access(builder, inst, words),
            None => Ok(Rewrite::Keep),
        }
    })
}

/// The variables that atomics reach, and those of them where WGSL's types cannot say so.
fn survey_atomics(module: &Module) -> Result<(EntitySet<Value>, EntitySet<Value>)> {
    let (mut atomic, mut irregular, mut result) = (EntitySet::new(), EntitySet::new(), Ok(()));
    module.for_each_inst(|inst| {
        let (op, span) = (module[inst].op, module[inst].span);
        let Some(&pointer) = module.args(inst).first().filter(|_| op.class() == Class::Atomic) else { return };
        let (root, indices) = module.path(pointer);
        let step = |ty, &index: &Value| module.types.part(ty, module.constant_u32(index).unwrap_or(0));
        let parent = indices.split_last().and_then(|(_, outer)| outer.iter().try_fold(module.pointee(root), step));
        let has_other_sign = match module.pointee(pointer) {
            Type::I32 => matches!(op, Op::AtomicUMin | Op::AtomicUMax),
            _ => matches!(op, Op::AtomicSMin | Op::AtomicSMax),
        };
        atomic.insert(root);
        if has_other_sign || parent.is_some_and(|parent| !module.types.is_aggregate(parent)) {
            irregular.insert(root);
            if module.space(root) != Some(StorageClass::StorageBuffer) {
                result =
                    Err(unsupported!(span, "in WGSL, workgroup memory has no {op} on a vector or on the other sign"));
            }
        }
    });
    result.map(|()| (atomic, irregular))
}

/// The new variable for each buffer that becomes words.
fn choose_words(module: &mut Module, irregular: &EntitySet<Value>) -> Result<Substitution> {
    let (uses, mut layouts) = (global_uses(module), [Layouts::new(false), Layouts::new(true)]);
    let mut groups: Vec<Vec<Value>> = Vec::new();
    let mut group_at: FxHashMap<_, usize> = FxHashMap::default();
    let is_buffer = |space| matches!(space, Some(StorageClass::Uniform | StorageClass::StorageBuffer));
    let (mut seen, mut aliased) = (EntitySet::new(), EntitySet::new());
    for entry in &module.entry_points {
        let mut own = FxHashMap::default();
        for &buffer in uses[entry.function].iter().filter(|&&global| is_buffer(module.space(global))) {
            let place = (module.space(buffer), resource_binding(module, buffer));
            aliased.extend(own.insert(place, buffer).map(|_| buffer));
            if seen.insert(buffer) {
                let index = *group_at.entry(place).or_insert(groups.len());
                groups.resize(groups.len().max(index + 1), Vec::new());
                groups[index].push(buffer);
            }
        }
    }
    let (mut words, mut extents) = (Substitution::default(), SecondaryMap::new());
    for group in groups {
        let is_aliased = group.iter().any(|&buffer| aliased.contains(buffer));
        for buffers in group.chunks(if is_aliased { group.len() } else { 1 }) {
            let is_uniform = module.space(buffers[0]) == Some(StorageClass::Uniform);
            let agrees = layouts[usize::from(is_uniform)].agrees(module, module.pointee(buffers[0]));
            if is_aliased || !agrees || irregular.contains(buffers[0]) {
                let bytes = buffers.iter().map(|&buffer| extent(module, module.pointee(buffer), &mut extents)).max();
                let variable = declare_words(module, buffers, bytes.filter(|_| is_uniform))?;
                buffers.iter().for_each(|&buffer| words.insert(buffer, variable));
            }
        }
    }
    Ok(words)
}

/// A uniform buffer has a size, and its array must have elements of 16 bytes.
fn declare_words(module: &mut Module, buffers: &[Value], uniform_bytes: Option<u64>) -> Result<Value> {
    let (first, name) = (module[buffers[0]], resource_name(module, buffers[0]).to_owned());
    let (space, element, length, stride) = match uniform_bytes.map(i32::try_from) {
        Some(Ok(bytes)) => {
            let length = Length::Fixed((bytes as u32).div_ceil(16).max(1));
            (StorageClass::Uniform, module.types.vector(Type::U32, 4), length, 16)
        }
        Some(Err(_)) => return Err(unsupported!(first.span, "the uniform buffer `{name}` is too large for WGSL")),
        None => (StorageClass::StorageBuffer, Type::U32, Length::Runtime, 4),
    };
    let array = module.types.intern(TypeData::Array { element, length, stride: Stride::Bytes(stride) });
    let definition = Struct {
        name: module.symbol("Words"),
        members: vec![Member { offset: Some(0), ..Member::new(module.symbol("words"), array) }],
        decorations: module.intern_decorations(&[Annotation::new(Decoration::Block, &[])]),
    };
    let block = module.intern_struct(definition);
    let variable = module.add_global(&name, space, block, None);
    (module[variable].decorations, module[variable].span) = (first.decorations, first.span);
    Ok(variable)
}

/// A constant number of bytes, and indices with their strides.
struct Offset {
    fixed: u32,
    terms: Vec<(Value, u32)>,
}

impl Offset {
    fn of(builder: &mut Builder, pointer: Value) -> Offset {
        let (root, indices) = builder.path(pointer);
        let (mut ty, mut offset) = (builder.pointee(root), Offset { fixed: 0, terms: Vec::new() });
        for index in indices {
            let constant = builder.constant_u32(index);
            // Only an access that is out of bounds can wrap.
            let bytes = builder.types.part_offset(ty, constant.unwrap_or(1)).unwrap_or(0) as u32;
            match constant {
                Some(_) => offset.fixed = offset.fixed.wrapping_add(bytes),
                None => offset.terms.push((index, bytes)),
            }
            ty = builder.types.part_in_memory(ty, constant.unwrap_or(0)).unwrap_or(Type::VOID);
        }
        offset
    }

    fn steps_by(&self, unit: u32) -> bool {
        self.terms.iter().all(|&(_, stride)| stride % unit == 0)
    }

    /// In whole units, rounded down.
    fn quotient(&self, builder: &mut Builder, unit: u32) -> Value {
        if !self.steps_by(unit) {
            let bytes = self.quotient(builder, 1);
            return with_number(builder, Op::UDiv, bytes, unit);
        }
        let mut sum = None;
        for &(index, stride) in &self.terms {
            let index = builder.bitcast(Type::U32, index);
            let term = if stride == unit { index } else { with_number(builder, Op::IMul, index, stride / unit) };
            sum = Some(sum.map_or(term, |sum| builder.apply(Op::IAdd, &[sum, term])));
        }
        match (sum, self.fixed / unit) {
            (None, fixed) => builder.u32(fixed),
            (Some(sum), 0) => sum,
            (Some(sum), fixed) => with_number(builder, Op::IAdd, sum, fixed),
        }
    }

    /// Which `unit` it is within its `whole`.
    fn lane(&self, builder: &mut Builder, unit: u32, whole: u32) -> Value {
        if self.steps_by(whole) {
            return builder.u32(self.fixed % whole / unit);
        }
        let units = self.quotient(builder, unit);
        with_number(builder, Op::UMod, units, whole / unit)
    }
}

fn with_number(builder: &mut Builder, op: Op, value: Value, number: u32) -> Value {
    let number = builder.u32(number);
    builder.apply(op, &[value, number])
}

fn access(builder: &mut Builder, inst: Value, words: Value) -> Result<Rewrite> {
    let (op, mut args) = (builder[inst].op, builder.copy_args(inst));
    if op == Op::ArrayLength {
        return Ok(Rewrite::Replace(array_length(builder, inst, words)));
    }
    let (ty, offset) = (builder.pointee(args[0]), Offset::of(builder, args[0]));
    let is_half = builder.types.scalar_of(ty).is_some_and(|scalar| scalar.bits() == 16);
    let size = if is_half { 2 } else { 4 };
    let reason = match op {
        _ if ty == Type::BOOL => Some("a boolean in it"),
        _ if !builder.types.scalar_of(ty).is_some_and(is_wgsl_scalar) => Some("a type that WGSL lacks"),
        _ if !offset.steps_by(size) || offset.fixed % size != 0 => Some("a misaligned access to it"),
        Op::AtomicSMin | Op::AtomicSMax => Some("a signed atomic minimum or maximum in it"),
        Op::Store if is_half => Some("a 16-bit store to it"),
        _ => None,
    };
    if let Some(reason) = reason {
        let name = builder.name(words);
        return Err(unsupported!(builder.span, "`{name}` does not have WGSL's layout, so {reason} is not supported"));
    }
    let mut indices = vec![builder.i32(0)];
    match builder.space(words) {
        Some(StorageClass::Uniform) => indices.extend([offset.quotient(builder, 16), offset.lane(builder, 4, 16)]),
        _ => indices.push(offset.quotient(builder, 4)),
    }
    args[0] = builder.access(words, &indices);
    let first_datum = match op {
        Op::Load | Op::Store => 1,
        Op::AtomicCompareExchange => 4,
        _ => 3,
    };
    args[first_datum..].iter_mut().for_each(|datum| *datum = builder.bitcast(Type::U32, *datum));
    if builder[inst].ty == Type::VOID {
        builder.emit(op, Type::VOID, &args);
        return Ok(Rewrite::Remove);
    }
    let word = builder.emit(op, Type::U32, &args);
    Ok(Rewrite::Replace(if is_half { half(builder, ty, word, &offset) } else { builder.bitcast(ty, word) }))
}

fn half(builder: &mut Builder, ty: Type, word: Value, offset: &Offset) -> Value {
    let (pair, lane) = (builder.types.vector(Type::F32, 2), offset.lane(builder, 2, 4));
    let both = builder.emit(Op::GlslUnpackHalf2x16, pair, &[word]);
    let single = match builder.constant_u32(lane).filter(|_| builder[lane].place == Place::Constant) {
        Some(lane) => builder.extract(both, lane),
        None => builder.emit(Op::VectorExtractDynamic, Type::F32, &[both, lane]),
    };
    builder.emit(Op::FConvert, ty, &[single])
}

fn array_length(builder: &mut Builder, inst: Value, words: Value) -> Value {
    let (block, member) = (builder.pointee(builder.args(inst)[0]), builder.literals(inst)[0]);
    let start = builder.types.part_offset(block, member).unwrap_or(0) as u32;
    let stride = builder.types.part(block, member).and_then(|array| builder.types.part_offset(array, 1));
    let count = builder.emit_with(Op::ArrayLength, Type::U32, &[words], &[0]);
    let bytes = with_number(builder, Op::IMul, count, 4);
    let at_least = with_number(builder, Op::GlslUMax, bytes, start);
    let rest = with_number(builder, Op::ISub, at_least, start);
    let length = with_number(builder, Op::UDiv, rest, stride.unwrap_or(1) as u32);
    convert(builder, builder[inst].ty, length)
}
