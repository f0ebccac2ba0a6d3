//! Computes an instruction whose operands are constants.

use smallvec::SmallVec;
use spivot_ir::{Module, Op, Place, Type, TypeData, Value};

use crate::arithmetic::{self, Components, Operand, Shape};

type Parts = SmallVec<[Value; 4]>;

/// The most that a SPIR-V instruction can list. A larger null constant is not taken apart.
const MAX_PARTS: u32 = 0xFFFF - 3;

/// The interned constant that the instruction gives. `None` if an operand is not a defined constant, or if the
/// operation is not known.
pub fn fold(module: &mut Module, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Option<Value> {
    if !args.iter().all(|&arg| module[arg].place == Place::Constant && module[arg].op != Op::Undef) {
        return None;
    }
    let folded = match (op, args) {
        (Op::CopyObject, &[value]) => value,
        (Op::Select, &[condition, chosen, other]) if module[condition].ty == Type::BOOL => {
            if module.constant_bits(condition)? != 0 { chosen } else { other }
        }
        (Op::CompositeConstruct, _) => construct(module, ty, args)?,
        (Op::CompositeExtract, &[whole]) => literals.iter().try_fold(whole, |at, &index| part(module, at, index))?,
        (Op::CompositeInsert, &[new, whole]) => insert(module, whole, literals, new)?,
        (Op::VectorExtractDynamic, &[vector, index]) => part(module, vector, lane(module, vector, index)?)?,
        (Op::VectorInsertDynamic, &[vector, new, index]) => {
            insert(module, vector, &[lane(module, vector, index)?], new)?
        }
        (Op::VectorShuffle, &[first, second]) => {
            let mut all = parts(module, first)?;
            all.extend(parts(module, second)?);
            // A component without a source may be anything.
            let chosen: Parts = literals.iter().map(|&index| *all.get(index as usize).unwrap_or(&all[0])).collect();
            construct(module, ty, &chosen)?
        }
        _ => compute(module, op, ty, args)?,
    };
    (module[folded].ty == ty).then_some(folded)
}

fn compute(module: &mut Module, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let operands: SmallVec<[Operand; 3]> = args.iter().map(|&arg| operand(module, arg)).collect::<Option<_>>()?;
    if let [first, second] = *module.types.members(ty) {
        let [low, high] = arithmetic::evaluate_pair(
            op,
            [Shape::of(&module.types, first.ty)?, Shape::of(&module.types, second.ty)?],
            &operands,
        )?;
        let members = [constant(module, first.ty, &low), constant(module, second.ty, &high)];
        return construct(module, ty, &members);
    }
    let components = arithmetic::evaluate(op, Shape::of(&module.types, ty)?, &operands)?;
    Some(constant(module, ty, &components))
}

fn operand(module: &mut Module, value: Value) -> Option<Operand> {
    let mut operand = Operand { shape: Shape::of(&module.types, module[value].ty)?, components: Components::new() };
    flatten(module, value, &mut operand.components)?;
    Some(operand)
}

fn flatten(module: &mut Module, value: Value, components: &mut Components) -> Option<()> {
    match module.constant_bits(value) {
        Some(bits) => components.push(bits),
        None => parts(module, value)?.into_iter().try_for_each(|part| flatten(module, part, components))?,
    }
    Some(())
}

/// The inverse of `flatten`.
fn constant(module: &mut Module, ty: Type, components: &[u64]) -> Value {
    let Some(inner) = module.types.part(ty, 0) else { return module.constant(ty, components[0]) };
    let size = module.types.width(inner) as usize;
    let parts: Parts = components.chunks(size).map(|chunk| constant(module, inner, chunk)).collect();
    module.intern(Op::ConstantComposite, ty, &parts, &[])
}

fn part(module: &mut Module, whole: Value, index: u32) -> Option<Value> {
    module.types.part_count(module[whole].ty).filter(|&count| index < count)?;
    match module[whole].op {
        Op::ConstantComposite => module.args(whole).get(index as usize).copied(),
        Op::ConstantCompositeReplicateEXT => module.args(whole).first().copied(),
        Op::ConstantNull => Some(module.null(module.types.part(module[whole].ty, index)?)),
        _ => None,
    }
}

fn parts(module: &mut Module, whole: Value) -> Option<Parts> {
    let count = module.types.part_count(module[whole].ty).filter(|count| (1..=MAX_PARTS).contains(count))?;
    (0..count).map(|index| part(module, whole, index)).collect()
}

/// An index past the end means the last component.
fn lane(module: &Module, vector: Value, index: Value) -> Option<u32> {
    Some(module.constant_bits(index)?.min((module.types.width(module[vector].ty) - 1).into()) as u32)
}

fn construct(module: &mut Module, ty: Type, args: &[Value]) -> Option<Value> {
    if module.types.part_count(ty)? as usize == args.len() && args.iter().all(|&arg| module[arg].ty.is_word()) {
        return Some(module.intern(Op::ConstantComposite, ty, args, &[]));
    }
    let is_vector = |ty| matches!(module.types[ty], TypeData::Vector { .. });
    let splits: SmallVec<[bool; 8]> = args.iter().map(|&arg| is_vector(ty) && is_vector(module[arg].ty)).collect();
    let mut all = Parts::new();
    for (&arg, is_split) in args.iter().zip(splits) {
        if is_split { all.extend(parts(module, arg)?) } else { all.push(arg) }
    }
    (module.types.part_count(ty)? as usize == all.len()).then(|| module.intern(Op::ConstantComposite, ty, &all, &[]))
}

fn insert(module: &mut Module, whole: Value, path: &[u32], new: Value) -> Option<Value> {
    let Some((&index, rest)) = path.split_first() else { return Some(new) };
    let mut parts = parts(module, whole)?;
    let old = parts.get_mut(index as usize)?;
    *old = insert(module, *old, rest, new)?;
    construct(module, module[whole].ty, &parts)
}

#[cfg(test)]
mod tests {
    use spivot_ir::spirv::float_value;
    use spivot_ir::{Scalar, text};

    use super::*;

    fn show(module: &Module, value: Value) -> String {
        match (module.constant_bits(value), module.types.scalar_of(module[value].ty)) {
            (Some(bits), Some(scalar @ Scalar::Float { .. })) => format!("{:?}", float_value(bits, scalar) as f32),
            (Some(_), Some(Scalar::Int { signed: true, .. })) => module.constant_signed(value).unwrap().to_string(),
            (Some(bits), _) => bits.to_string(),
            _ => format!("({})", module.args(value).iter().map(|&arg| show(module, arg)).collect::<Vec<_>>().join(" ")),
        }
    }

    /// Each line is `TYPE = INSTRUCTION => RESULT`.
    #[track_caller]
    fn check(cases: &str) {
        for case in cases.lines() {
            let (instruction, expected) = case.split_once(" => ").unwrap();
            let pairs = "struct $U { a: u32, b: u32 }\nstruct $F { a: f32, b: i32 }";
            let source = format!("{pairs}\nfn @main() {{\n%x: {instruction}\nreturn }}");
            let mut module = text::parse(&source).unwrap_or_else(|error| panic!("{error} in {case}"));
            let mut last = None;
            module.for_each_inst(|inst| last = Some(inst));
            let inst = last.unwrap();
            let (node, args, literals) = (module[inst], module.copy_args(inst), module.copy_literals(inst));
            let folded = fold(&mut module, node.op, node.ty, &args, &literals);
            assert_eq!(folded.map_or("none".into(), |value| show(&module, value)), expected, "{case}");
        }
    }

    #[test]
    fn integers_wrap_at_their_width() {
        check(
            "i8 = IAdd 127i8, 1i8 => -128
            i32 = SMod -7i32, 3i32 => 2
            i32 = SRem -7i32, 3i32 => -1
            u32 = ShiftRightArithmetic 2147483648u32, 31u32 => 4294967295
            bool = SLessThan 4294967295u32, 0u32 => 1
            i32 = BitFieldSExtract 240i32, 4i32, 4i32 => -1
            u32 = BitFieldInsert 255u32, 2u32, 2i32, 3i32 => 235
            u16 = BitReverse 1u16 => 32768
            i32 = GlslFindSMsb -3i32 => 1
            i32 = GlslFindILsb 0i32 => -1
            $U = UMulExtended 4294967295u32, 3u32 => (4294967293 2)
            i32 = SDotAccSat 65535u32, 258u32, 5i32, PackedVectorFormat4x8Bit => 2",
        );
    }

    #[test]
    fn what_is_undefined_still_has_a_value() {
        check(
            "i32 = SDiv 1i32, 0i32 => 2147483647
            i64 = SDiv -9223372036854775808i64, -1i64 => -9223372036854775808
            u32 = UMod 5u32, 0u32 => 5
            u32 = ShiftLeftLogical 1u32, 99u32 => 0
            i32 = ConvertFToS 1e20f32 => 2147483647
            u32 = ConvertFToU -1.5f32 => 4294967295
            f32 = VectorExtractDynamic vec2<f32>(1.0f32, 2.0f32), 9i32 => 2.0
            u32 = IAdd undef<u32>, 1u32 => none
            f32 = DPdx 1.0f32 => none",
        );
    }

    #[test]
    fn floats_round_once_to_their_type() {
        check(
            "f16 = FAdd 2048.0f16, 1.0f16 => 2048.0
            f32 = ConvertUToF 9223372586610589697u64 => 9.223373e18
            f32 = FMod -1.0f32, 3.0f32 => 2.0
            f32 = GlslRoundEven 2.5f32 => 2.0
            f32 = GlslSmoothStep 0.0f32, 4.0f32, 1.0f32 => 0.15625
            bool = FUnordLessThan 0x1.8p128f32, 1.0f32 => 1
            $F = GlslFrexpStruct 0.375f32 => (0.75 -1)",
        );
    }

    #[test]
    fn bits_regroup_from_the_lowest() {
        check(
            "u32 = Bitcast vec2<u16>(1u16, 2u16) => 131073
            vec4<i8> = Bitcast 511u32 => (-1 1 0 0)
            u32 = GlslPackSnorm2x16 vec2<f32>(-2.0f32, 0.0f32) => 32769
            vec2<f32> = GlslUnpackHalf2x16 15360u32 => (1.0 0.0)",
        );
    }

    #[test]
    fn matrices_are_lists_of_columns() {
        let cases = "vec2<f32> = MatrixTimesVector M, V => (23.0 34.0)
            vec2<f32> = VectorTimesMatrix V, M => (17.0 39.0)
            mat2x2<f32> = MatrixTimesMatrix M, M => ((7.0 10.0) (15.0 22.0))
            mat2x2<f32> = GlslMatrixInverse M => ((-2.0 1.0) (1.5 -0.5))
            mat3x2<f32> = OuterProduct V, W => ((5.0 6.0) (10.0 12.0) (15.0 18.0))
            mat2x3<f32> = Transpose mat3x2<f32>(V, V, null<vec2<f32>>) => ((5.0 5.0 0.0) (6.0 6.0 0.0))
            vec3<f32> = GlslCross W, vec3<f32>(1.0f32, 0.0f32, 0.0f32) => (0.0 3.0 -2.0)
            f32 = Dot V, V => 61.0
            mat2x2<f32> = CompositeInsert 9.0f32, M, 1, 0 => ((1.0 2.0) (9.0 4.0))
            vec3<f32> = CompositeConstruct 1.0f32, V => (1.0 5.0 6.0)
            vec2<f32> = VectorShuffle V, W, 4, 0 => (3.0 5.0)";
        let named = [
            (" M", " mat2x2<f32>(vec2<f32>(1.0f32, 2.0f32), vec2<f32>(3.0f32, 4.0f32))"),
            (" V", " vec2<f32>(5.0f32, 6.0f32)"),
            ("(V", "(vec2<f32>(5.0f32, 6.0f32)"),
            (" W", " vec3<f32>(1.0f32, 2.0f32, 3.0f32)"),
        ];
        let expand = |text: String, (name, value): (&str, &str)| {
            text.replace(&format!("{name},"), &format!("{value},")).replace(&format!("{name} "), &format!("{value} "))
        };
        check(&named.into_iter().fold(cases.into(), expand));
    }
}
