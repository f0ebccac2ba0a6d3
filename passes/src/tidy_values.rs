//! Rewrites operations on composites into the forms that source code has: swizzles and constructors.

use smallvec::SmallVec;
use spivot_ir::{
    Builder, Member, Module, Op, OpSet, Place, Result, Rewrite, Struct, Symbol, Type, TypeData, Value, ops_where,
    unsupported,
};

/// A composite with more parts than this is copied and changed in a variable, not built again.
const MAX_REBUILT_PARTS: u32 = 16;
const UNDEFINED_COMPONENT: u32 = u32::MAX;

/// Leaves no `CompositeInsert`, `VectorInsertDynamic`, `CopyObject`, `Modf`, `Frexp` or replicating constructor, no access chain without
/// an index, and no `VectorShuffle` of two vectors.
pub fn tidy_values(module: &mut Module) -> Result<()> {
    let visit = |builder: &mut Builder, inst| {
        if builder[inst].op == Op::VectorShuffle && !has_known_lengths(builder, inst) {
            return Err(unsupported!(builder[inst].span, "an OpTypeVectorIdEXT cannot be shuffled for this target"));
        }
        Ok(tidy(builder, inst).map_or(Rewrite::Keep, Rewrite::Replace))
    };
    module.rewrite_spec_expressions(visit)?;
    module.rewrite_where(|module, inst| !is_plainly_tidy(module, inst), visit)
}

/// The first operand's length tells which operand an index means.
fn has_known_lengths(module: &Module, shuffle: Value) -> bool {
    [shuffle, module.args(shuffle)[0]].iter().all(|&vector| matches!(module.type_data(vector), TypeData::Vector { .. }))
}

/// A quick test that most instructions pass.
fn is_plainly_tidy(module: &Module, inst: Value) -> bool {
    static ALWAYS: OpSet = ops_where!(|op| {
        matches!(op, Op::Load | Op::Store | Op::Variable) || op.is_on_numbers() && !matches!(op, Op::VectorShuffle)
    });
    let op = module[inst].op;
    ALWAYS.contains(op) | (op == Op::AccessChain) & (module.args(inst).len() > 1)
        || op == Op::CompositeExtract && module.literals(inst).len() == 1 && !is_built(module, module.args(inst)[0])
}

fn tidy(builder: &mut Builder, inst: Value) -> Option<Value> {
    let node = builder[inst];
    match (node.op, builder.args(inst)) {
        (Op::CopyObject | Op::ExpectKHR | Op::AccessChain | Op::InBoundsAccessChain, &[source])
        | (Op::ExpectKHR, &[source, _])
            if builder[source].ty == node.ty =>
        {
            if builder[source].name == Symbol::EMPTY && builder[source].place == Place::Local {
                builder[source].name = node.name;
            }
            Some(source)
        }
        (Op::Bitcast, &[source]) if builder[source].ty == node.ty || builder[source].place == Place::Constant => {
            Some(builder.bitcast(node.ty, source))
        }
        (Op::CompositeExtract, &[whole]) if is_built(builder, whole) || builder.literals(inst).len() > 1 => {
            Some(builder.copy_literals(inst).iter().fold(whole, |value, &index| builder.extract(value, index)))
        }
        (Op::GlslModf | Op::GlslFrexp, &[number, pointer]) => Some(store_second_result(builder, inst, number, pointer)),
        (Op::Select, &[truth, yes, no])
            if node.ty == Type::BOOL && [yes, no].map(|arm| builder.constant_bits(arm)) == [Some(1), Some(0)] =>
        {
            Some(truth)
        }
        (Op::LogicalNotEqual, &[truth, other]) if builder.constant_bits(other) == Some(0) => Some(truth),
        (Op::CompositeInsert, &[part, whole]) => Some(insert(builder, whole, &builder.copy_literals(inst), part)),
        (Op::VectorInsertDynamic, &[whole, part, index]) => {
            Some(insert_through_variable(builder, whole, &[index], part))
        }
        (Op::VectorShuffle, &[first, second]) => shuffle(builder, inst, first, second),
        (Op::CompositeConstructReplicateEXT | Op::SpecConstantCompositeReplicateEXT, &[part]) => {
            let count = builder.types.part_count(node.ty).filter(|&count| count <= u32::from(u16::MAX))?;
            Some(builder.construct(node.ty, &vec![part; count as usize]))
        }
        (Op::CompositeConstruct, parts) if builder.types.width(node.ty) > 1 => {
            let has_run = parts
                .windows(2)
                .any(|pair| component_of(builder, pair[0]).is_some() && component_of(builder, pair[1]).is_some());
            (has_run || parts.len() == 1).then(|| gather(builder, node.ty, &builder.copy_args(inst)))
        }
        _ => None,
    }
}

fn is_built(module: &Module, value: Value) -> bool {
    module[value].place == Place::Constant
        || module[value].op == Op::SpecConstantComposite
        || module[value].op == Op::CompositeConstruct && module[value].name == Symbol::EMPTY
}

/// Uses the form of the operation that gives a pair, so that only `Store` writes.
fn store_second_result(builder: &mut Builder, inst: Value, number: Value, pointer: Value) -> Value {
    let op = if builder[inst].op == Op::GlslModf { Op::GlslModfStruct } else { Op::GlslFrexpStruct };
    let types = [builder[inst].ty, builder.types.plain(builder.pointee(pointer))];
    let members = types.map(|ty| Member::new(Symbol::EMPTY, ty)).to_vec();
    let ty = builder.intern_struct(Struct { members, ..Struct::default() });
    let pair = builder.emit(op, ty, &[number]);
    let second = builder.extract(pair, 1);
    builder.store(pointer, second);
    builder.extract(pair, 0)
}

fn insert(builder: &mut Builder, whole: Value, path: &[u32], part: Value) -> Value {
    let Some((&first, rest)) = path.split_first() else { return part };
    let ty = builder[whole].ty;
    let Some(count) = builder.types.part_count(ty).filter(|&count| count <= MAX_REBUILT_PARTS) else {
        let indices: SmallVec<[Value; 4]> = path.iter().map(|&index| builder.u32(index)).collect();
        return insert_through_variable(builder, whole, &indices, part);
    };
    let mut parts: SmallVec<[Value; 4]> = (0..count).map(|index| builder.extract(whole, index)).collect();
    parts[first as usize] = insert(builder, parts[first as usize], rest, part);
    builder.construct(ty, &parts)
}

fn insert_through_variable(builder: &mut Builder, whole: Value, indices: &[Value], part: Value) -> Value {
    let copy = builder.variable(builder[whole].ty, Some(whole));
    let place = builder.access(copy, indices);
    builder.store(place, part);
    builder.load(copy)
}

fn shuffle(builder: &mut Builder, inst: Value, first: Value, second: Value) -> Option<Value> {
    let (ty, split, indices) = (builder[inst].ty, builder.types.width(builder[first].ty), builder.literals(inst));
    let is_identity = ty == builder[first].ty && indices.iter().copied().eq(0..split);
    if first == second && !is_identity && !is_built(builder, first) && indices.iter().all(|&index| index < split) {
        return None;
    }
    let indices = builder.copy_literals(inst);
    let part = |&index: &u32| match index {
        UNDEFINED_COMPONENT => builder.module.undef(builder.module.types.component(ty)),
        _ if index < split => builder.extract(first, index),
        _ => builder.extract(second, index - split),
    };
    let parts: SmallVec<[Value; 4]> = indices.iter().map(part).collect();
    Some(gather(builder, ty, &parts))
}

/// The vector and the index that an unnamed scalar was taken from.
fn component_of(module: &Module, value: Value) -> Option<(Value, u32)> {
    match (module[value].op, module.args(value), module.literals(value)) {
        (Op::CompositeExtract, &[vector], &[index]) if module[value].name == Symbol::EMPTY => {
            matches!(module.type_data(vector), TypeData::Vector { count: 2.., .. }).then_some((vector, index))
        }
        _ => None,
    }
}

/// A column is extracted anew for each of its components.
fn is_same_vector(module: &Module, a: Value, b: Value) -> bool {
    let is_extract = |value: Value| module[value].op == Op::CompositeExtract;
    a == b
        || is_extract(a)
            && is_extract(b)
            && module.args(a) == module.args(b)
            && module.literals(a) == module.literals(b)
}

/// Builds a vector, with a swizzle for each run of components from one vector.
fn gather(builder: &mut Builder, ty: Type, parts: &[Value]) -> Value {
    let (mut merged, mut rest) = (SmallVec::<[Value; 4]>::new(), parts);
    while let [part, later @ ..] = rest {
        rest = later;
        let Some((vector, first)) = component_of(builder, *part) else {
            merged.push(*part);
            continue;
        };
        let (mut indices, mut previous) = (SmallVec::<[u32; 4]>::new(), vector);
        indices.push(first);
        while let [next, later @ ..] = rest
            && let Some((source, index)) = component_of(builder, *next)
            && is_same_vector(builder, previous, source)
        {
            indices.push(index);
            (previous, rest) = (source, later);
        }
        merged.push(if indices.iter().copied().eq(0..builder.types.width(builder[vector].ty)) {
            vector
        } else if indices.len() > 1 {
            let swizzled = builder.module.types.vector(builder.module.types.component(ty), indices.len() as u32);
            builder.emit_with(Op::VectorShuffle, swizzled, &[vector, vector], &indices)
        } else {
            *part
        });
    }
    builder.construct(ty, &merged)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(before: &str, after: &str) {
        let function = |body| {
            format!(
                "fn @f(%u: vec3<f32>, %v: vec3<f32>, %x: f32, %i: u32, %out: ptr<Function, vec3<f32>>) {{ {body}\nreturn }}"
            )
        };
        testing::check(
            |module| {
                tidy_values(module).unwrap();
                crate::remove_dead_code(module)
            },
            &function(before),
            &function(after),
        );
    }

    #[test]
    fn a_shuffle_of_two_vectors_becomes_a_constructor_of_swizzles() {
        check(
            "%0: vec3<f32> = VectorShuffle %u, %v, 2, 0, 4; Store %out, %0",
            "%0: f32 = CompositeExtract %v, 1
            %1: vec2<f32> = VectorShuffle %u, %u, 2, 0
            %2: vec3<f32> = CompositeConstruct %1, %0
            Store %out, %2",
        );
    }

    #[test]
    fn a_shuffle_that_takes_one_vector_whole_goes() {
        check("%0: vec3<f32> = VectorShuffle %u, %v, 3, 4, 5; Store %out, %0", "Store %out, %v");
    }

    #[test]
    fn an_insertion_becomes_a_constructor() {
        check(
            "%0: vec3<f32> = CompositeInsert %x, %u, 1; Store %out, %0",
            "%0: f32 = CompositeExtract %u, 0
            %1: f32 = CompositeExtract %u, 2
            %2: vec3<f32> = CompositeConstruct %0, %x, %1
            Store %out, %2",
        );
    }

    #[test]
    fn an_insertion_at_a_computed_index_goes_through_a_variable() {
        check(
            "%0: vec3<f32> = VectorInsertDynamic %u, %x, %i; Store %out, %0",
            "%0: ptr<Function, vec3<f32>> = Variable %u
            %1: ptr<Function, f32> = AccessChain %0, %i
            Store %1, %x
            %2: vec3<f32> = Load %0
            Store %out, %2",
        );
    }

    #[test]
    fn a_copy_hands_its_name_to_its_source() {
        check(
            "%0: vec3<f32> = FNegate %u; %back: vec3<f32> = CopyObject %0; Store %out, %back",
            "%back: vec3<f32> = FNegate %u; Store %out, %back",
        );
    }
}
