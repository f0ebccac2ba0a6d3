//! Operators, comparisons, selection and the functions of GLSL.std.450.

use smallvec::SmallVec;
use spivot_backend_text::has_operator;
use spivot_ir::spirv::{Class, Decoration};
use spivot_ir::{Builder, Effects, Module, Op, Place, Result, Scalar, Statement, Type, TypeData, Value};
use spivot_passes::{compare_with_operators, convert, convert_components};

use super::library::{LibraryFunction, library_function, vector_function};
use super::{Lowering, pure, recast, to_int, with_int_result};
use crate::features as has;

/// Whether GLSL has few operations for the type: cooperative types, and floats of other encodings.
fn is_exotic(module: &Module, ty: Type) -> bool {
    matches!(
        module.types[module.types.component(ty)],
        TypeData::Other { .. } | TypeData::Scalar(Scalar::Float { encoding: Some(_), .. })
    )
}

fn is_vector_of_one(module: &Module, ty: Type) -> bool {
    matches!(module.types[ty], TypeData::Vector { count: 1, .. })
}

/// Whether the operation is one operator or one call, and is not built from others.
fn is_written_whole(op: Op) -> bool {
    has_operator(op) && op != Op::SRem || vector_function(op).is_some() || library_function(op).is_some()
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty) = (builder[inst].op, builder[inst].ty);
        let Some(&first) = builder.args(inst).first() else { return self.library_or_intrinsic(builder, inst) };
        let operand = builder[first].ty;
        match op {
            Op::CompositeExtract
                if builder[first].op == Op::CompositeConstruct
                    && builder.types.is_aggregate(operand)
                    && builder.name(first).is_empty() =>
            {
                return Ok(Some(
                    builder.copy_literals(inst).iter().fold(first, |value, &index| builder.extract(value, index)),
                ));
            }
            Op::CompositeExtract | Op::VectorExtractDynamic => return Ok(None),
            Op::CompositeConstructReplicateEXT if !builder.types.is_aggregate(ty) => {
                return Ok(Some(pure(builder, "$T($0)", ty, &[first])));
            }
            Op::Select if operand == Type::BOOL => return Ok(None),
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => return self.cast(builder, inst),
            _ if op.class() != Class::Other && (is_exotic(builder, ty) || is_exotic(builder, operand)) => {
                return self.exotic(builder, inst);
            }
            // What is built from other operations would take such a vector for a scalar.
            _ if op != Op::VectorShuffle
                && (is_vector_of_one(builder, ty) || is_vector_of_one(builder, operand))
                && !is_written_whole(op) =>
            {
                return self.intrinsic(builder, inst).map(Some);
            }
            _ if self.may_lack_functions
                && let Some(call) = self.polyfill(builder, inst)? =>
            {
                return Ok(Some(call));
            }
            _ => {}
        }
        let args = builder.copy_args(inst);
        let bits = builder.types.scalar_of(operand).map_or(32, Scalar::bits);
        let is_function = op.class() == Class::Glsl
            || matches!(op, Op::Dot | Op::FMod | Op::IsNan | Op::IsInf | Op::Transpose | Op::OuterProduct)
            || op.class() == Class::Derivative
            || builder.types.width(operand) > 1 && vector_function(op).is_some();
        let is_small =
            |value: &Value| builder.types.scalar_of(builder[*value].ty).is_some_and(|it| matches!(it.bits(), 8 | 16));
        if self.may_lack_functions && is_function && args.iter().any(is_small) {
            self.require(&has::SMALL_FUNCTIONS)?;
        }
        Ok(Some(match op {
            Op::VectorShuffle if [operand, ty].iter().all(|&it| matches!(builder.types.width(it), 2..=4)) => {
                return Ok(None);
            }
            Op::VectorShuffle => {
                let parts: Vec<Value> =
                    builder.copy_literals(inst).iter().map(|&index| builder.extract(first, index)).collect();
                builder.construct(ty, &parts)
            }
            _ if matches!(builder.types[operand], TypeData::Vector { .. })
                && let Some(template) = vector_function(op) =>
            {
                if matches!(op, Op::Select | Op::LogicalAnd | Op::LogicalOr) {
                    let is_float = builder.types.scalar_of(ty).is_some_and(Scalar::is_float);
                    self.require(if is_float { &has::MODERN_MATH } else { &has::INTEGER_MIX })?;
                }
                pure(builder, template, ty, &args)
            }
            Op::FOrdNotEqual
            | Op::FUnordEqual
            | Op::FUnordLessThan
            | Op::FUnordGreaterThan
            | Op::FUnordLessThanEqual
            | Op::FUnordGreaterThanEqual => {
                self.lowered(builder, |builder| compare_with_operators(builder, op, &args).unwrap_or(first))?
            }
            // A compiler may fold `%` as C does, with the sign of the dividend.
            Op::SMod
                if let (Some(dividend), Some(divisor)) =
                    (builder.constant_signed(first), builder.constant_signed(args[1])) =>
            {
                let remainder = dividend.checked_rem(divisor).unwrap_or(0);
                let has_wrong_sign = remainder != 0 && (remainder < 0) != (divisor < 0);
                builder.constant(ty, (remainder + if has_wrong_sign { divisor } else { 0 }) as u64)
            }
            Op::SRem if builder[inst].place == Place::Local => {
                self.lowered(builder, |builder| remainder(builder, first, args[1]))?
            }
            // A constant expression cannot call `abs`.
            Op::SRem => {
                let quotient = builder.apply(Op::SDiv, &args);
                let whole = builder.apply(Op::IMul, &[args[1], quotient]);
                builder.apply(Op::ISub, &[first, whole])
            }
            Op::FRem => self.lowered(builder, |builder| {
                let quotient = builder.apply(Op::FDiv, &args);
                let truncated = builder.apply(Op::GlslTrunc, &[quotient]);
                let whole = builder.apply(Op::FMul, &[args[1], truncated]);
                builder.apply(Op::FSub, &[first, whole])
            })?,
            Op::GlslNMin => self.lowered(builder, |builder| ignoring_nan(builder, Op::GlslFMin, first, args[1]))?,
            Op::GlslNMax => self.lowered(builder, |builder| ignoring_nan(builder, Op::GlslFMax, first, args[1]))?,
            Op::GlslNClamp => self.lowered(builder, |builder| {
                let raised = ignoring_nan(builder, Op::GlslFMax, first, args[1]);
                ignoring_nan(builder, Op::GlslFMin, raised, args[2])
            })?,
            Op::GlslRefract if builder[args[2]].ty != builder.types.component(ty) => {
                let ratio = convert(builder, builder.types.component(ty), args[2]);
                builder.emit(op, ty, &[first, args[1], ratio])
            }
            Op::GlslInterpolateAtOffset
                if builder.types.component(builder[args[1]].ty) != builder.types.component(ty) =>
            {
                self.require(&has::SAMPLE_INTERPOLATION)?;
                let offset =
                    convert_components(builder, builder.types.scalar_of(ty).unwrap_or(Scalar::float(32)), args[1]);
                builder.native("interpolateAtOffset($*)", op.effects(), ty, &[first, offset])
            }
            Op::GlslModfStruct if !self.program.requirements.target.has(&has::MODERN_MATH) => {
                let whole = self.lowered(builder, |builder| builder.apply(Op::GlslTrunc, &[first]))?;
                let fraction = builder.apply(Op::FSub, &[first, whole]);
                make_pair(builder, ty, [fraction, whole])
            }
            Op::ShiftLeftLogical | Op::ShiftRightArithmetic | Op::BitwiseAnd
                if !self.program.requirements.target.has(&has::INTEGER_OPERATORS)
                    && let Some((number, power)) = number_and_power(builder, op, first, args[1]) =>
            {
                self.lowered(builder, |builder| with_arithmetic(builder, op, number, power))?
            }
            Op::GlslModfStruct | Op::GlslFrexpStruct => self.split_float(builder, op, ty, first)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended if bits == 32 => {
                self.require(&has::BIT_FUNCTIONS)?;
                extended(builder, op, ty, [first, args[1]])
            }
            // GLSL has these only for 32 bits.
            Op::BitCount | Op::BitReverse | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract
                if bits != 32 =>
            {
                self.intrinsic(builder, inst)?
            }
            _ if has_operator(op) => {
                if matches!(op, Op::UMod | Op::SMod) || (Op::ShiftRightLogical..=Op::Not).contains(&op) {
                    self.require(&has::INTEGER_OPERATORS)?;
                }
                return Ok(None);
            }
            _ => return self.library_or_intrinsic(builder, inst),
        }))
    }

    /// Lowers what `build` emits in its turn.
    fn lowered(&mut self, builder: &mut Builder, build: impl FnOnce(&mut Builder) -> Value) -> Result<Value> {
        let start = builder.statements.len();
        let mut result = build(builder);
        let mut replaced: SmallVec<[(Value, Value); 8]> = SmallVec::new();
        for inst in builder.statements.split_off(start).iter().filter_map(Statement::as_inst) {
            for arg in builder.args_mut(inst) {
                *arg = replaced.iter().find(|(old, _)| old == arg).map_or(*arg, |&(_, new)| new);
            }
            let new = self.arithmetic(builder, inst)?.unwrap_or_else(|| builder.push(inst));
            replaced.push((inst, new));
            result = if result == inst { new } else { result };
        }
        Ok(result)
    }

    fn library_or_intrinsic(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty) = (builder[inst].op, builder[inst].ty);
        let Some(LibraryFunction { template, signs, feature }) = library_function(op) else {
            return self.intrinsic(builder, inst).map(Some);
        };
        self.require(feature)?;
        if signs.is_empty() {
            return Ok(None);
        }
        let (of_operands, of_result) = signs.split_once('>').unwrap_or((signs, ""));
        let mut args = builder.copy_args(inst);
        for (arg, sign) in args.iter_mut().zip(of_operands.bytes()).filter(|&(_, sign)| sign != b'.') {
            *arg = to_int(builder, *arg, sign == b'i');
        }
        let emit = |builder: &mut Builder, ty| builder.native(template, op.effects(), ty, &args);
        Ok(Some(if of_result.is_empty() {
            emit(builder, ty)
        } else {
            with_int_result(builder, ty, of_result == "i", emit)
        }))
    }

    fn exotic(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let uses = [Some(ty), args.first().map(|&arg| builder[arg].ty)].map(|ty| matrix_use(builder, ty?));
        if (Op::ConvertFToU..=Op::FConvert).contains(&op) && matches!(uses, [Some(to), Some(from)] if to != from) {
            self.require(&has::MATRIX_USE_CONVERSIONS)?;
        }
        if builder.has(builder[inst].decorations, Decoration::SaturatedToLargestFloat8NormalConversionEXT) {
            let result = builder.variable(ty, None);
            builder.native("saturatedConvertEXT($*)", Effects::WRITES, Type::VOID, &[result, args[0]]);
            return Ok(Some(builder.load(result)));
        }
        let component = |ty| builder.types.scalar_of(builder.types.part(ty, 0).unwrap_or(ty));
        let (from, to) = (component(builder[args[0]].ty), component(ty));
        let is_signed = |scalar: Option<Scalar>| scalar.is_some_and(Scalar::is_signed);
        let has_operators =
            args.iter().all(|&arg| builder[arg].ty == ty || Some(builder[arg].ty) == builder.types.part(ty, 0))
                && !matches!(to, Some(Scalar::Float { encoding: Some(_), .. }));
        let is_written_plainly = match op {
            Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::SNegate
            | Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::FNegate
            | Op::MatrixTimesScalar
            | Op::VectorTimesScalar => has_operators,
            Op::SDiv | Op::UDiv => has_operators && is_signed(to) == (op == Op::SDiv),
            Op::FConvert => true,
            Op::GlslSMin | Op::GlslSMax | Op::GlslSClamp | Op::GlslSAbs => has_operators && is_signed(to),
            Op::GlslUMin | Op::GlslUMax | Op::GlslUClamp => has_operators && !is_signed(to),
            _ if op.class() == Class::Glsl => {
                has_operators && to.is_some_and(Scalar::is_float) && library_function(op).is_some()
            }
            Op::ConvertFToS | Op::ConvertFToU => is_signed(to) == (op == Op::ConvertFToS),
            Op::ConvertSToF | Op::SConvert => is_signed(from),
            Op::ConvertUToF | Op::UConvert => !is_signed(from),
            Op::VectorShuffle => {
                matches!(builder.type_data(args[0]), TypeData::Vector { count: 2..=4, .. })
                    && matches!(builder.types.width(ty), 2..=4)
            }
            _ => false,
        };
        if is_written_plainly { Ok(None) } else { self.intrinsic(builder, inst).map(Some) }
    }

    /// `modf` and `frexp` return one part and write the other to a variable.
    fn split_float(&mut self, builder: &mut Builder, op: Op, pair: Type, number: Value) -> Result<Value> {
        let ty = builder[number].ty;
        let (template, second, feature) = match op {
            Op::GlslModfStruct => ("modf($*)", ty, &has::MODERN_MATH),
            _ => ("frexp($*)", builder.types.reshaped(ty, Scalar::int(32, true)), &has::BIT_FUNCTIONS),
        };
        self.require(feature)?;
        let variable = builder.variable(second, None);
        let returned = builder.native(template, Effects::WRITES, ty, &[number, variable]);
        let written = builder.load(variable);
        Ok(make_pair(builder, pair, [returned, written]))
    }
}

/// Whether a cooperative matrix is the first factor, the second or the accumulator.
fn matrix_use(module: &Module, ty: Type) -> Option<u32> {
    let TypeData::Other { declaration, .. } = module.types[ty] else { return None };
    let last = module.args(declaration).last().filter(|_| module[declaration].op == Op::TypeCooperativeMatrixKHR);
    module.constant_u32(*last?)
}

pub(super) fn make_pair(builder: &mut Builder, pair: Type, parts: [Value; 2]) -> Value {
    let parts =
        [0, 1].map(|index| convert(builder, builder.types.part(pair, index).unwrap_or(pair), parts[index as usize]));
    builder.construct(pair, &parts)
}

/// The remainder with the sign of the dividend. GLSL defines `%` only for operands that are not negative.
fn remainder(builder: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let ty = builder[dividend].ty;
    let magnitudes = [dividend, divisor].map(|operand| {
        let magnitude = builder.apply(Op::GlslSAbs, &[operand]);
        recast(builder, magnitude, false)
    });
    let (unsigned, zero) = (builder.apply(Op::UMod, &magnitudes), builder.constant(ty, 0));
    let positive = builder.bitcast(ty, unsigned);
    let (is_negative, negative) =
        (builder.test(Op::SLessThan, &[dividend, zero]), builder.apply(Op::SNegate, &[positive]));
    builder.select(is_negative, negative, positive)
}

/// What a constant shift multiplies or divides by, or one more than a mask of low bits.
fn power_of_two(module: &Module, op: Op, operand: Value) -> Option<u32> {
    let number = module.constant_u32(operand)?;
    let power = if op == Op::BitwiseAnd { number.checked_add(1) } else { 1u32.checked_shl(number) };
    power.filter(|power| power.is_power_of_two() && *power <= 1 << 30)
}

/// The operand that is shifted or masked, and a constant of its type with the power of two for each component.
fn number_and_power(builder: &mut Builder, op: Op, first: Value, second: Value) -> Option<(Value, Value)> {
    let is_constant = |value: Value| builder[value].place == Place::Constant;
    // A scalar beside a vector comes as a constructor that repeats it.
    let is_known = is_constant(second)
        || builder[second].op == Op::CompositeConstruct && builder.args(second).iter().copied().all(is_constant);
    let (number, operand) = if op == Op::BitwiseAnd && !is_known { (second, first) } else { (first, second) };
    let (ty, mut powers) = (builder[number].ty, SmallVec::<[Value; 4]>::new());
    let component = builder.types.component(ty);
    for index in 0..builder.types.width(ty) {
        let part = builder.extract(operand, index);
        let power = power_of_two(builder, op, part)?;
        powers.push(builder.module.constant(component, power.into()));
    }
    Some((number, if ty == component { powers[0] } else { builder.intern(Op::ConstantComposite, ty, &powers, &[]) }))
}

/// A shift or a mask without the operators of bits.
fn with_arithmetic(builder: &mut Builder, op: Op, number: Value, power: Value) -> Value {
    if op == Op::ShiftLeftLogical {
        return builder.apply(Op::IMul, &[number, power]);
    }
    let low = builder.apply(Op::SMod, &[number, power]);
    if op == Op::BitwiseAnd {
        return low;
    }
    let high = builder.apply(Op::ISub, &[number, low]);
    builder.apply(Op::SDiv, &[high, power])
}

/// The minimum or maximum that is the other operand where one is NaN.
fn ignoring_nan(builder: &mut Builder, op: Op, a: Value, b: Value) -> Value {
    let mut result = builder.apply(op, &[a, b]);
    for (tested, other) in [(b, a), (a, b)] {
        let is_number = builder[tested].ty == Type::F32
            && builder[tested].place == Place::Constant
            && builder.constant_u32(tested).is_some_and(|bits| !f32::from_bits(bits).is_nan());
        if !is_number {
            let is_nan = builder.test(Op::IsNan, &[tested]);
            result = builder.select(is_nan, other, result);
        }
    }
    result
}

/// The pair of the low half of a result and its carry, borrow or high half.
fn extended(builder: &mut Builder, op: Op, pair: Type, operands: [Value; 2]) -> Value {
    let [a, b] = operands.map(|operand| recast(builder, operand, op == Op::SMulExtended));
    let ty = builder[a].ty;
    let high = builder.variable(ty, None);
    let low = match op {
        Op::IAddCarry => builder.native("uaddCarry($*)", Effects::WRITES, ty, &[a, b, high]),
        Op::ISubBorrow => builder.native("usubBorrow($*)", Effects::WRITES, ty, &[a, b, high]),
        _ => {
            let low = builder.variable(ty, None);
            let template = if op == Op::SMulExtended { "imulExtended($*)" } else { "umulExtended($*)" };
            builder.native(template, Effects::WRITES, Type::VOID, &[a, b, high, low]);
            builder.load(low)
        }
    };
    let high = builder.load(high);
    make_pair(builder, pair, [low, high])
}
