//! A builder for frontends. It emits an operation as a constant, a specialisation expression or an instruction,
//! whichever its operands allow, so that a constant expression is one whose value is a constant.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::{Class, Decoration, StorageClass, Version, float_bits};
use spivot_ir::{
    Builder, Construct, ConstructKind, Join, Label, Module, Op, Place, Region, Scalar, Span, Statement, Terminator,
    Type, Value,
};

use crate::fold;

type Expression = (Op, Type, SmallVec<[Value; 4]>, SmallVec<[u32; 4]>);

/// Derefs to its builder, whose methods of the same names it hides.
pub struct Emitter<'a> {
    pub builder: Builder<'a>,
    version: Version,
    /// Equal specialisation expressions are one value, so that arrays of that size are one type.
    expressions: FxHashMap<Expression, Value>,
    /// The constant that each has when nothing is specialised.
    defaults: FxHashMap<Value, Value>,
}

impl<'a> std::ops::Deref for Emitter<'a> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl std::ops::DerefMut for Emitter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// An operand of more instructions than this is worth a branch.
const MAX_SPECULATED: usize = 6;
/// What no other invocation writes to.
const OWN_SPACES: [StorageClass; 4] =
    [StorageClass::Function, StorageClass::Private, StorageClass::Input, StorageClass::PushConstant];

/// What `OpSpecConstantOp` can do in a shader.
#[rustfmt::skip]
const SPECIALISABLE: &[Op] = &[
    Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::SDiv, Op::UMod, Op::SRem, Op::SMod, Op::SNegate, Op::Not,
    Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::ShiftLeftLogical, Op::BitwiseOr, Op::BitwiseXor,
    Op::BitwiseAnd, Op::SConvert, Op::UConvert, Op::FConvert, Op::VectorShuffle, Op::CompositeExtract,
    Op::CompositeInsert, Op::LogicalOr, Op::LogicalAnd, Op::LogicalNot, Op::LogicalEqual, Op::LogicalNotEqual,
    Op::Select, Op::IEqual, Op::INotEqual, Op::ULessThan, Op::SLessThan, Op::UGreaterThan, Op::SGreaterThan,
    Op::ULessThanEqual, Op::SLessThanEqual, Op::UGreaterThanEqual, Op::SGreaterThanEqual,
];

impl<'a> Emitter<'a> {
    /// `version` is that of the SPIR-V to be written.
    pub fn new(module: &'a mut Module, version: Version) -> Emitter<'a> {
        let builder = Builder::new(module, Span::NONE);
        Emitter { builder, version, expressions: FxHashMap::default(), defaults: FxHashMap::default() }
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_with(op, ty, args, &[])
    }

    pub fn emit_with(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Value {
        if !args.is_empty()
            && args.iter().all(|&arg| self.is_early(arg))
            && let Some(value) = self.emit_early(op, ty, args, literals)
        {
            return value;
        }
        self.builder.emit_with(op, ty, args, literals)
    }

    /// An operation whose result has the type of its first operand.
    pub fn apply(&mut self, op: Op, args: &[Value]) -> Value {
        self.emit(op, self[args[0]].ty, args)
    }

    /// An operation that gives a boolean for each component of its first operand.
    pub fn test(&mut self, op: Op, args: &[Value]) -> Value {
        let shape = self[args[0]].ty;
        let ty = self.types.reshaped(shape, Scalar::Bool);
        self.emit(op, ty, args)
    }

    /// The condition may be one for all components.
    pub fn select(&mut self, condition: Value, chosen: Value, other: Value) -> Value {
        let (ty, is_single) = (self[chosen].ty, self[condition].ty == Type::BOOL);
        if let Some(truth) = self.constant_bits(condition) {
            return if truth == 0 { other } else { chosen };
        }
        let needs_splat = is_single && (self.version < Version(1, 4) || self.is_early(condition));
        let condition = if needs_splat { self.splat(condition, self.types.width(ty)) } else { condition };
        self.emit(Op::Select, ty, &[condition, chosen, other])
    }

    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        match self.args(value) {
            _ if self[value].ty == ty => value,
            &[source] if self[value].op == Op::Bitcast && self[source].ty == ty => source,
            _ => self.emit(Op::Bitcast, ty, &[value]),
        }
    }

    /// Whether it is a constant or a specialisation constant.
    pub fn is_early(&self, value: Value) -> bool {
        matches!(self[value].place, Place::Constant | Place::Spec)
    }

    fn emit_early(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Option<Value> {
        if args.iter().all(|&arg| self[arg].place == Place::Constant) {
            return fold(self.module, op, ty, args, literals);
        }
        let is_integer = |ty| self.types.scalar_of(ty).is_some_and(Scalar::is_int);
        match op {
            Op::CompositeConstruct => {
                let (is_vector, mut parts) = (self.types.width(ty) > 1, SmallVec::<[Value; 4]>::new());
                for &arg in args {
                    let width = if is_vector { self.types.width(self[arg].ty) } else { 1 };
                    (0..width).for_each(|index| parts.push(if width == 1 { arg } else { self.extract(arg, index) }));
                }
                (self.types.part_count(ty) == Some(parts.len() as u32)).then(|| self.specialise(op, ty, &parts, &[]))
            }
            Op::CompositeExtract if self[args[0]].op == Op::SpecConstantComposite && literals.len() == 1 => {
                self.args(args[0]).get(literals[0] as usize).copied()
            }
            // `OpBitcast` cannot be specialised, but a sum may have either sign.
            Op::Bitcast if is_integer(ty) && is_integer(self[args[0]].ty) => {
                let is_same_shape = self.types.width(ty) == self.types.width(self[args[0]].ty);
                let zero = self.constant(ty, 0);
                is_same_shape.then(|| self.specialise(Op::IAdd, ty, &[args[0], zero], &[]))
            }
            Op::UConvert if self.version < Version(1, 4) => Some(self.widen_specialised(ty, args[0])),
            _ => SPECIALISABLE.contains(&op).then(|| self.specialise(op, ty, args, literals)),
        }
    }

    /// `OpUConvert` can be specialised only from SPIR-V 1.4 on.
    fn widen_specialised(&mut self, ty: Type, value: Value) -> Value {
        let [from, to] = [self[value].ty, ty].map(|ty| self.types.scalar_of(ty).map_or(64, Scalar::bits));
        let extended = self.specialise(Op::SConvert, ty, &[value], &[]);
        if from >= to {
            return extended;
        }
        let mask = self.constant(ty, (1 << from) - 1);
        self.specialise(Op::BitwiseAnd, ty, &[extended, mask], &[])
    }

    pub fn specialise(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Value {
        let key = (op, ty, SmallVec::from_slice(args), SmallVec::from_slice(literals));
        if let Some(&found) = self.expressions.get(&key) {
            return found;
        }
        let defaults: SmallVec<[Value; 4]> = args.iter().map(|&arg| self.default_of(arg)).collect();
        let default = fold(self.module, op, ty, &defaults, literals);
        let op = if op == Op::CompositeConstruct { Op::SpecConstantComposite } else { op };
        let value = self.add_specialised(op, ty, args, literals, default);
        self.expressions.insert(key, value);
        value
    }

    fn add_specialised(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32], default: Option<Value>) -> Value {
        let value = self.builder.module.add(Place::Spec, op, ty, args, literals, self.builder.span);
        self.globals.push(value);
        self.defaults.extend(default.map(|default| (value, default)));
        value
    }

    /// A new specialisation constant. `default` is a scalar constant.
    pub fn specialisation_constant(&mut self, id: u32, default: Value) -> Value {
        let value = self.add_specialised(Op::SpecConstant, self[default].ty, &[], &[], None);
        self.set_default(value, default);
        self.decorate(value, Decoration::SpecId, &[id]);
        value
    }

    pub fn set_default(&mut self, constant: Value, default: Value) {
        let op = match self[default].op {
            Op::ConstantTrue => Op::SpecConstantTrue,
            Op::ConstantFalse => Op::SpecConstantFalse,
            _ => Op::SpecConstant,
        };
        let literals = self.copy_literals(default);
        self.redefine(constant, op, &[], &literals);
        self.defaults.insert(constant, default);
    }

    /// What a specialisation expression is when nothing is specialised. Any other value stays.
    pub fn default_of(&self, value: Value) -> Value {
        self.defaults.get(&value).copied().unwrap_or(value)
    }

    /// The number that a scalar integer or boolean constant is. One of 2^63 or more counts as `i64::MAX`.
    pub fn number_of(&self, value: Value) -> Option<i64> {
        match self.types.scalar_of(self[value].ty)? {
            scalar if scalar.is_signed() => self.constant_signed(value),
            scalar if scalar.is_float() => None,
            _ => Some(self.constant_bits(value)?.try_into().unwrap_or(i64::MAX)),
        }
    }

    /// The scalar or vector with this number in every component.
    pub fn number(&mut self, ty: Type, number: f64) -> Value {
        let float = self.types.scalar_of(ty).filter(|scalar| scalar.is_float());
        self.constant(ty, float.map_or(number as i64 as u64, |scalar| float_bits(number, scalar)))
    }

    /// One part of a composite. A scalar is its own part 0.
    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        match self.types.part(self[composite].ty, index) {
            Some(ty) => self.emit_with(Op::CompositeExtract, ty, &[composite], &[index]),
            None => composite,
        }
    }

    pub fn construct(&mut self, ty: Type, parts: &[Value]) -> Value {
        match parts {
            &[only] if self[only].ty == ty => only,
            _ => self.emit(Op::CompositeConstruct, ty, parts),
        }
    }

    /// A scalar repeated `count` times.
    pub fn splat(&mut self, scalar: Value, count: u32) -> Value {
        let element = self[scalar].ty;
        let ty = self.types.vector(element, count);
        self.construct(ty, &SmallVec::<[Value; 4]>::from_elem(scalar, count as usize))
    }

    /// Components of a scalar or vector, in any order.
    pub fn shuffle(&mut self, vector: Value, components: &[u8]) -> Value {
        let (element, width) = (self.types.component(self[vector].ty), self.types.width(self[vector].ty));
        match components {
            &[only] => self.extract(vector, only.into()),
            _ if width == 1 => self.splat(vector, components.len() as u32),
            _ if components.iter().map(|&each| u32::from(each)).eq(0..width) => vector,
            _ => {
                let ty = self.types.vector(element, components.len() as u32);
                let literals: SmallVec<[u32; 4]> = components.iter().map(|&each| each.into()).collect();
                self.emit_with(Op::VectorShuffle, ty, &[vector, vector], &literals)
            }
        }
    }

    /// Converts each component of a scalar, vector or matrix, as C does.
    pub fn convert(&mut self, value: Value, to: Scalar) -> Value {
        let whole = self[value].ty;
        let Some(from) = self.types.scalar_of(whole).filter(|&from| from != to) else { return value };
        // An `int` literal where a `float` is meant is too common to go the long way of `fold`.
        if let (Type::I32, Some(bits)) = (whole, self.constant_bits(value))
            && to == Scalar::float(32)
        {
            return self.f32(bits as i32 as f32);
        }
        if let spivot_ir::TypeData::Matrix { count, .. } = self.types[whole] {
            let convert = |index| {
                let column = self.extract(value, index);
                self.convert(column, to)
            };
            let columns: SmallVec<[Value; 4]> = (0..count).map(convert).collect();
            let column = self[columns[0]].ty;
            let ty = self.types.intern(spivot_ir::TypeData::Matrix { column, count, layout: None });
            return self.construct(ty, &columns);
        }
        let (ty, is_encoded) =
            (self.types.reshaped(whole, to), matches!(from, Scalar::Float { encoding: Some(_), .. }));
        if is_encoded && to == Scalar::Bool || from.is_float() && to.is_float() && from.bits() == to.bits() {
            let wide = self.convert(value, Scalar::float(32));
            return self.convert(wide, to);
        }
        if to == Scalar::Bool {
            let zero = self.number(whole, 0.0);
            return self.emit(if from.is_float() { Op::FUnordNotEqual } else { Op::INotEqual }, ty, &[value, zero]);
        }
        if from == Scalar::Bool {
            let (one, zero) = (self.number(ty, 1.0), self.number(ty, 0.0));
            return self.emit(Op::Select, ty, &[value, one, zero]);
        }
        if let Some(narrow) = self.before_widening(value, to) {
            return self.bitcast(ty, narrow);
        }
        match conversion_op(from, to) {
            // Its result must be unsigned.
            Op::UConvert if to.is_signed() => {
                let unsigned = self.types.reshaped(ty, Scalar::int(to.bits() as u8, false));
                let resized = self.emit(Op::UConvert, unsigned, &[value]);
                self.bitcast(ty, resized)
            }
            op => self.emit(op, ty, &[value]),
        }
    }

    /// The integer as wide as `to` that `value` was widened from, if it was.
    fn before_widening(&self, value: Value, to: Scalar) -> Option<Value> {
        let (Op::SConvert | Op::UConvert, &[source]) = (self[value].op, self.args(value)) else { return None };
        let [narrow, wide] = [source, value].map(|each| self.types.scalar_of(self[each].ty).map_or(0, Scalar::bits));
        (to.is_int() && narrow == to.bits() && narrow < wide).then_some(source)
    }

    /// Applies an instruction to each component of a scalar, vector or matrix `ty`. A scalar operand stands for all.
    pub fn componentwise(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let spivot_ir::TypeData::Matrix { column, count, .. } = self.types[ty] else {
            if args.iter().all(|&arg| self[arg].ty == ty) {
                return self.emit(op, ty, args);
            }
            let width = self.types.width(ty);
            let widen =
                |&arg: &Value| if self.types.width(self[arg].ty) < width { self.splat(arg, width) } else { arg };
            let widened: SmallVec<[Value; 2]> = args.iter().map(widen).collect();
            return self.emit(op, ty, &widened);
        };
        let each = |index| {
            let parts: SmallVec<[Value; 2]> = args.iter().map(|&arg| self.extract(arg, index)).collect();
            self.componentwise(op, column, &parts)
        };
        let columns: SmallVec<[Value; 4]> = (0..count).map(each).collect();
        self.construct(ty, &columns)
    }
}

/// Control flow.
impl Emitter<'_> {
    /// Whether running them needlessly is cheap, and can neither fault nor race.
    pub fn can_speculate(&self, statements: &[Statement]) -> bool {
        let is_harmless = |inst: Value| match self[inst].op {
            // Nothing is loaded through these here, so they are the operands of a choice between pointers.
            Op::AccessChain | Op::PtrAccessChain
                if matches!(self.space(inst), Some(StorageClass::StorageBuffer | StorageClass::Workgroup)) =>
            {
                true
            }
            Op::AccessChain => {
                self.args(inst)[1..].iter().all(|&index| self.is_early(index))
                    && self[self.args(inst)[0]].op == Op::Variable
            }
            Op::Load => {
                self.space(self.args(inst)[0]).is_some_and(|space| OWN_SPACES.contains(&space))
                    && self.path(self.args(inst)[0]).1.iter().all(|&index| self.is_early(index))
            }
            Op::SDiv | Op::UDiv | Op::SMod | Op::SRem | Op::UMod | Op::VectorExtractDynamic => false,
            op => matches!(op.class(), Class::Arithmetic | Class::Composite),
        };
        statements.len() <= MAX_SPECULATED
            && statements.iter().all(|statement| statement.as_inst().is_some_and(is_harmless))
    }

    /// The value of the first arm if the condition holds, and else of the second. Only that arm's statements count.
    pub fn choose(&mut self, condition: Value, arms: [(Vec<Statement>, Option<Value>); 2]) -> Option<Value> {
        if let [(first, Some(chosen)), (second, Some(other))] = &arms
            && matches!(self.type_data(*chosen), spivot_ir::TypeData::Scalar(_) | spivot_ir::TypeData::Vector { .. })
            && self.can_speculate(first)
            && self.can_speculate(second)
        {
            let (chosen, other) = (*chosen, *other);
            self.statements.extend(arms.into_iter().flat_map(|arm| arm.0));
            return Some(self.select(condition, chosen, other));
        }
        let span = self.span;
        let result = arms[0].1.map(|value| self.builder.module.phi(self.builder.module[value].ty, span));
        let merge = self.new_join(result.into_iter().collect());
        let [then, otherwise] = arms.map(|(statements, value)| Region {
            statements,
            end: Terminator::Exit { target: merge.label, args: value.into_iter().collect() },
        });
        self.push_construct(ConstructKind::If { condition, then, otherwise }, merge, &[0], span);
        result
    }

    /// `first || second` or `first && second`, where `statements` compute `second`.
    pub fn short_circuit(&mut self, is_or: bool, first: Value, second: Value, statements: Vec<Statement>) -> Value {
        let settled = self.bool(is_or);
        if first == settled {
            return settled;
        }
        let is_known = self.constant_bits(first).is_some();
        if is_known || self.can_speculate(&statements) {
            self.statements.extend(statements);
            return if is_known {
                second
            } else {
                self.apply(if is_or { Op::LogicalOr } else { Op::LogicalAnd }, &[first, second])
            };
        }
        let mut arms = [(statements, Some(second)), (Vec::new(), Some(settled))];
        arms.rotate_left(usize::from(is_or));
        self.choose(first, arms).unwrap_or(first)
    }

    /// The test of a loop.
    pub fn leave_unless(&mut self, condition: Value, exit: Label, span: Span) {
        if self.constant_bits(condition) != Some(1) {
            let merge = self.new_join(Vec::new());
            let [then, otherwise] = [merge.label, exit].map(|target| Region::ending(Terminator::exit(target)));
            self.push_construct(ConstructKind::If { condition, then, otherwise }, merge, &[], span);
        }
    }

    pub fn push_construct(&mut self, kind: ConstructKind, merge: Join, control: &[u32], span: Span) {
        let construct = Construct { kind, merge, control: control.into(), span };
        self.statements.push(Statement::Construct(Box::new(construct)));
    }
}

/// The operation between two different types of numbers.
pub fn conversion_op(from: Scalar, to: Scalar) -> Op {
    match (from.is_float(), to.is_float()) {
        (true, true) => Op::FConvert,
        (true, false) if to.is_signed() => Op::ConvertFToS,
        (true, false) => Op::ConvertFToU,
        (false, true) if from.is_signed() => Op::ConvertSToF,
        (false, true) => Op::ConvertUToF,
        (false, false) if from.bits() == to.bits() => Op::Bitcast,
        (false, false) if from.is_signed() => Op::SConvert,
        (false, false) => Op::UConvert,
    }
}

/// The instruction that a product of floats has for these shapes, if it has one, with its operands in order.
pub fn product_of(module: &Module, left: Value, right: Value) -> Option<(Op, [Value; 2])> {
    use spivot_ir::TypeData::{Matrix, Scalar, Vector};
    Some(match [module.type_data(left), module.type_data(right)] {
        [Matrix { .. }, Matrix { .. }] => (Op::MatrixTimesMatrix, [left, right]),
        [Matrix { .. }, Vector { .. }] => (Op::MatrixTimesVector, [left, right]),
        [Vector { .. }, Matrix { .. }] => (Op::VectorTimesMatrix, [left, right]),
        [Matrix { .. }, Scalar(_)] => (Op::MatrixTimesScalar, [left, right]),
        [Scalar(_), Matrix { .. }] => (Op::MatrixTimesScalar, [right, left]),
        [Vector { .. }, Scalar(scalar)] if scalar.is_float() => (Op::VectorTimesScalar, [left, right]),
        [Scalar(scalar), Vector { .. }] if scalar.is_float() => (Op::VectorTimesScalar, [right, left]),
        _ => return None,
    })
}
