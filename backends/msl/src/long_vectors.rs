//! Metal's vectors have 2 to 4 components. Any other becomes an array, and is computed component by component.

use spivot_ir::spirv::Class;
use spivot_ir::{Builder, Contents, Module, Op, Result, Rewrite, Span, Type, TypeData, Value, over_limit, unsupported};

use crate::lower::{convert, float_constant};
use crate::retype::replace_with_arrays;

/// What every device with `longVector` has.
const MAX_COMPONENTS: u32 = 1024;
const MAX_NEW_VALUES: usize = 1 << 21;

/// The component and their number.
fn long_vector(module: &Module, ty: Type) -> Option<(Type, u32)> {
    match module.types[ty] {
        TypeData::Vector { element, count: count @ (1 | 5..=MAX_COMPONENTS), stride: None } => Some((element, count)),
        _ => None,
    }
}

/// The values must have been tidied.
pub fn expand(module: &mut Module) -> Result<()> {
    if !module.types.may_contain(Contents::LONG_VECTOR)
        || !module.types.all().any(|ty| long_vector(module, ty).is_some())
    {
        return Ok(());
    }
    let limit = module.value_count() + MAX_NEW_VALUES;
    module.rewrite_with_spec_expressions(|builder, inst| {
        if builder.value_count() > limit {
            return Err(over_limit!(
                Span::NONE,
                "the long vectors take more than {MAX_NEW_VALUES} values to write out"
            ));
        }
        Ok(lower(builder, inst)?.map_or(Rewrite::Keep, Rewrite::Replace))
    })?;
    replace_with_arrays(module, "a long vector", &long_vector)
}

fn lower(builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
    let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
    let mut types = args.iter().map(|&arg| builder[arg].ty).chain([ty]);
    let Some((_, count)) = types.find_map(|ty| long_vector(builder, ty)) else { return Ok(None) };
    Ok(Some(match op {
        Op::CompositeConstruct if !builder.types.is_aggregate(ty) => {
            let parts: Vec<Value> = args.iter().flat_map(|&arg| components(builder, arg)).collect();
            builder.construct(ty, &parts)
        }
        Op::VectorShuffle => {
            let indices = builder.copy_literals(inst);
            let parts: Vec<Value> = indices.iter().map(|&index| builder.extract(args[0], index)).collect();
            builder.construct(ty, &parts)
        }
        Op::VectorExtractDynamic => {
            let copy = builder.variable(builder[args[0]].ty, Some(args[0]));
            let place = builder.access(copy, &args[1..]);
            builder.load(place)
        }
        Op::Select if builder[args[0]].ty == Type::BOOL => return Ok(None),
        Op::Any | Op::All => {
            let parts = components(builder, args[0]);
            combine(builder, if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd }, &parts)
        }
        Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
            let votes = each_component(builder, inst, op, Type::BOOL, count)?;
            combine(builder, Op::LogicalAnd, &votes)
        }
        Op::Dot
        | Op::GlslLength
        | Op::GlslDistance
        | Op::GlslNormalize
        | Op::GlslFaceForward
        | Op::GlslReflect
        | Op::GlslRefract => {
            let operands: Vec<Vec<Value>> = args.iter().map(|&arg| components(builder, arg)).collect();
            let parts = geometric(builder, op, &operands);
            builder.construct(ty, &parts)
        }
        _ if matches!(op.class(), Class::Arithmetic | Class::Glsl | Class::Derivative | Class::Subgroup) => {
            by_components(builder, inst, count)?
        }
        _ => return Ok(None),
    }))
}

fn components(builder: &mut Builder, vector: Value) -> Vec<Value> {
    (0..builder.types.width(builder[vector].ty)).map(|index| builder.extract(vector, index)).collect()
}

fn combine(builder: &mut Builder, op: Op, parts: &[Value]) -> Value {
    parts[1..].iter().fold(parts[0], |so_far, &part| builder.apply(op, &[so_far, part]))
}

/// `op` on each component of the instruction's operands. A scalar is the same for all.
fn each_component(builder: &mut Builder, inst: Value, op: Op, ty: Type, count: u32) -> Result<Vec<Value>> {
    let (args, literals) = (builder.copy_args(inst), builder.copy_literals(inst));
    let fits = |ty| matches!(builder.types[ty], TypeData::Scalar(_)) || builder.types.width(ty) == count;
    if !args.iter().all(|&arg| fits(builder[arg].ty)) {
        return Err(refusal(op));
    }
    let one = |index| {
        let parts: Vec<Value> = args.iter().map(|&arg| builder.extract(arg, index)).collect();
        let result = builder.emit_with(op, ty, &parts, &literals);
        builder[result].decorations = builder[inst].decorations;
        result
    };
    Ok((0..count).map(one).collect())
}

/// For an operation whose result is a long vector, or a pair of them.
fn by_components(builder: &mut Builder, inst: Value, count: u32) -> Result<Value> {
    let (op, ty) = (builder[inst].op, builder[inst].ty);
    let component = |builder: &Builder, ty| match long_vector(builder, ty) {
        Some((component, own)) if own == count => Ok(component),
        _ => Err(refusal(op)),
    };
    let Some(mut pair) = builder.types.as_struct(ty).cloned() else {
        let op = if op == Op::VectorTimesScalar { Op::FMul } else { op };
        let parts = each_component(builder, inst, op, component(builder, ty)?, count)?;
        return Ok(builder.construct(ty, &parts));
    };
    let vectors: Vec<Type> = pair.members.iter().map(|member| member.ty).collect();
    for member in &mut pair.members {
        member.ty = component(builder, member.ty)?;
    }
    let pair = builder.intern_struct(pair);
    let results = each_component(builder, inst, op, pair, count)?;
    let gather = |(member, &vector)| {
        let parts: Vec<Value> = results.iter().map(|&result| builder.extract(result, member)).collect();
        builder.construct(vector, &parts)
    };
    let halves: Vec<Value> = (0..).zip(&vectors).map(gather).collect();
    Ok(builder.construct(ty, &halves))
}

fn refusal(op: Op) -> spivot_ir::Error {
    unsupported!(Span::NONE, "{op} on a long vector is supported for Metal only if it works on each component alone")
}

fn zip(builder: &mut Builder, op: Op, first: &[Value], second: &[Value]) -> Vec<Value> {
    first.iter().zip(second).map(|(&a, &b)| builder.apply(op, &[a, b])).collect()
}

fn scaled(builder: &mut Builder, vector: &[Value], factor: Value) -> Vec<Value> {
    vector.iter().map(|&part| builder.apply(Op::FMul, &[part, factor])).collect()
}

fn dot(builder: &mut Builder, first: &[Value], second: &[Value]) -> Value {
    let products = zip(builder, Op::FMul, first, second);
    combine(builder, Op::FAdd, &products)
}

/// The components of the result, by the formulas of GLSL.std.450.
fn geometric(builder: &mut Builder, op: Op, operands: &[Vec<Value>]) -> Vec<Value> {
    let (first, ty) = (&operands[0], builder[operands[0][0]].ty);
    let [zero, one] = [0.0, 1.0].map(|number| float_constant(builder, ty, number));
    match op {
        Op::Dot => vec![dot(builder, first, &operands[1])],
        Op::GlslLength => {
            let square = dot(builder, first, first);
            vec![builder.apply(Op::GlslSqrt, &[square])]
        }
        Op::GlslDistance => {
            let difference = zip(builder, Op::FSub, first, &operands[1]);
            geometric(builder, Op::GlslLength, &[difference])
        }
        Op::GlslNormalize => {
            let square = dot(builder, first, first);
            let factor = builder.apply(Op::GlslInverseSqrt, &[square]);
            scaled(builder, first, factor)
        }
        Op::GlslFaceForward => {
            let (cosine, minus_one) = (dot(builder, &operands[2], &operands[1]), float_constant(builder, ty, -1.0));
            let faces = builder.test(Op::FOrdLessThan, &[cosine, zero]);
            let sign = builder.select(faces, one, minus_one);
            scaled(builder, first, sign)
        }
        Op::GlslReflect => {
            let cosine = dot(builder, &operands[1], first);
            let twice = builder.apply(Op::FAdd, &[cosine, cosine]);
            let along = scaled(builder, &operands[1], twice);
            zip(builder, Op::FSub, first, &along)
        }
        _ => {
            let (ratio, cosine) = (convert(builder, ty, operands[2][0]), dot(builder, &operands[1], first));
            let square = builder.apply(Op::FMul, &[cosine, cosine]);
            let sine = builder.apply(Op::FSub, &[one, square]);
            let bent = combine(builder, Op::FMul, &[ratio, ratio, sine]);
            let k = builder.apply(Op::FSub, &[one, bent]);
            let terms = [builder.apply(Op::FMul, &[ratio, cosine]), builder.apply(Op::GlslSqrt, &[k])];
            let factor = builder.apply(Op::FAdd, &terms);
            let (incident, along) = (scaled(builder, first, ratio), scaled(builder, &operands[1], factor));
            let is_reflected = builder.test(Op::FOrdLessThan, &[k, zero]);
            let parts = zip(builder, Op::FSub, &incident, &along);
            parts.into_iter().map(|part| builder.select(is_reflected, zero, part)).collect()
        }
    }
}
