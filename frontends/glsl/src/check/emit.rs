//! Emits an operation as a constant, a specialisation expression or an instruction, whichever its operands allow.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::{Capability, Decoration, MemoryModel, Scope, Version};
use spivot_ir::{Decorations, Op, Place, Span, Type, Value};
use spivot_passes::fold;

use super::{Checked, Checker, Form, Operand, ensure, fail};
use crate::ty::{Basic, Precision, Ty};

type Expression = (Op, Type, SmallVec<[Value; 4]>, SmallVec<[u32; 4]>);

#[derive(Default)]
pub struct Specialised {
    /// Equal expressions are one value, so that arrays of that size are one type.
    expressions: FxHashMap<Expression, Value>,
    /// The constant that each has when nothing is specialised.
    defaults: FxHashMap<Value, Value>,
}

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

impl Checker<'_> {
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
        self.b.emit_with(op, ty, args, literals)
    }

    /// Whether it is a constant or a specialisation constant.
    pub fn is_early(&self, value: Value) -> bool {
        matches!(self.b[value].place, Place::Constant | Place::Spec)
    }

    fn emit_early(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Option<Value> {
        if args.iter().all(|&arg| self.b[arg].place == Place::Constant) {
            return fold(self.b.module, op, ty, args, literals);
        }
        let types = &self.b.types;
        match op {
            Op::CompositeConstruct => {
                let count = types.part_count(ty);
                let is_vector = types.width(ty) > 1;
                let mut parts = SmallVec::<[Value; 4]>::new();
                for &arg in args {
                    let width = if is_vector { self.b.types.width(self.b[arg].ty) } else { 1 };
                    (0..width).for_each(|index| parts.push(if width == 1 { arg } else { self.extract(arg, index) }));
                }
                (count == Some(parts.len() as u32)).then(|| self.specialise(op, ty, &parts, &[]))
            }
            Op::CompositeExtract if self.b[args[0]].op == Op::SpecConstantComposite && literals.len() == 1 => {
                self.b.args(args[0]).get(literals[0] as usize).copied()
            }
            // `OpBitcast` cannot be specialised, but a sum may have either sign.
            Op::Bitcast
                if [ty, self.b[args[0]].ty].iter().all(|&ty| types.scalar_of(ty).is_some_and(|it| it.is_int())) =>
            {
                let is_same_shape = types.width(ty) == types.width(self.b[args[0]].ty);
                let zero = self.b.constant(ty, 0);
                is_same_shape.then(|| self.specialise(Op::IAdd, ty, &[args[0], zero], &[]))
            }
            Op::UConvert if self.language.spirv_version < Version(1, 4) => Some(self.widen_specialised(ty, args[0])),
            _ => SPECIALISABLE.contains(&op).then(|| self.specialise(op, ty, args, literals)),
        }
    }

    /// `OpUConvert` can be specialised only from SPIR-V 1.4 on.
    fn widen_specialised(&mut self, ty: Type, value: Value) -> Value {
        let bits = |checker: &Self, ty| checker.b.types.scalar_of(ty).map_or(64, |scalar| scalar.bits());
        let (from, to) = (bits(self, self.b[value].ty), bits(self, ty));
        let extended = self.specialise(Op::SConvert, ty, &[value], &[]);
        if from >= to {
            return extended;
        }
        let mask = self.b.constant(ty, (1 << from) - 1);
        self.specialise(Op::BitwiseAnd, ty, &[extended, mask], &[])
    }

    pub fn specialise(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Value {
        let key = (op, ty, SmallVec::from_slice(args), SmallVec::from_slice(literals));
        if let Some(&found) = self.specialised.expressions.get(&key) {
            return found;
        }
        let defaults: SmallVec<[Value; 4]> = args.iter().map(|&arg| self.default_of(arg)).collect();
        let default = fold(self.b.module, op, ty, &defaults, literals);
        let op = if op == Op::CompositeConstruct { Op::SpecConstantComposite } else { op };
        let value = self.add_specialised(op, ty, args, literals, default);
        self.specialised.expressions.insert(key, value);
        value
    }

    fn add_specialised(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32], default: Option<Value>) -> Value {
        let value = self.b.module.add(Place::Spec, op, ty, args, literals, self.b.span);
        self.b.globals.push(value);
        self.specialised.defaults.extend(default.map(|default| (value, default)));
        value
    }

    /// A new specialisation constant. `default` is a scalar constant.
    pub fn specialisation_constant(&mut self, id: u32, default: Value) -> Value {
        let op = match self.b[default].op {
            Op::ConstantTrue => Op::SpecConstantTrue,
            Op::ConstantFalse => Op::SpecConstantFalse,
            _ => Op::SpecConstant,
        };
        let literals = self.b.copy_literals(default);
        let value = self.add_specialised(op, self.b[default].ty, &[], &literals, Some(default));
        self.b.decorate(value, Decoration::SpecId, &[id]);
        value
    }

    /// What a specialisation expression is when nothing is specialised. Any other value stays.
    pub fn default_of(&self, value: Value) -> Value {
        self.specialised.defaults.get(&value).copied().unwrap_or(value)
    }

    /// One part of a composite. A scalar is its own part 0.
    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        match self.b.types.part(self.b[composite].ty, index) {
            Some(ty) => self.emit_with(Op::CompositeExtract, ty, &[composite], &[index]),
            None => composite,
        }
    }

    pub fn construct(&mut self, ty: Type, parts: &[Value]) -> Value {
        match parts {
            &[only] if self.b[only].ty == ty => only,
            _ => self.emit(Op::CompositeConstruct, ty, parts),
        }
    }

    /// A scalar repeated `count` times.
    pub fn splat(&mut self, scalar: Value, count: u32) -> Value {
        let ty = self.b.module.types.vector(self.b.module[scalar].ty, count);
        self.construct(ty, &SmallVec::<[Value; 4]>::from_elem(scalar, count as usize))
    }

    /// Components of a scalar or vector, in any order.
    pub fn shuffle(&mut self, vector: Value, components: &[u8]) -> Value {
        let whole = self.b[vector].ty;
        let width = self.b.types.width(whole);
        match components {
            &[only] => self.extract(vector, only.into()),
            _ if width == 1 => self.splat(vector, components.len() as u32),
            _ if components.iter().map(|&each| u32::from(each)).eq(0..width) => vector,
            _ => {
                let element = self.b.types.component(whole);
                let ty = self.b.types.vector(element, components.len() as u32);
                let literals: SmallVec<[u32; 4]> = components.iter().map(|&each| each.into()).collect();
                self.emit_with(Op::VectorShuffle, ty, &[vector, vector], &literals)
            }
        }
    }

    /// The scalar or vector with a small whole number in every component.
    pub fn small_constant(&mut self, ty: Ty, number: u8) -> Value {
        let bits = match ty.basic() {
            Some(basic) if basic.is_float() => spivot_passes::float_bits(number.into(), basic.scalar()),
            _ => number.into(),
        };
        let ty = self.lower(ty);
        self.b.constant(ty, bits)
    }

    /// The operand for a scope.
    pub fn scope(&mut self, scope: Scope) -> Value {
        if scope == Scope::Device && self.has_vulkan_memory_model() {
            self.declare_capability(Capability::VulkanMemoryModelDeviceScope);
        }
        self.b.u32(scope.0)
    }

    pub fn has_vulkan_memory_model(&self) -> bool {
        self.b.memory_model == MemoryModel::Vulkan
    }
}

/// Operands.
impl Checker<'_> {
    /// The operand for a value that was just computed. It gets the decorations of its qualities.
    pub fn result(&mut self, ty: Ty, value: Value, precision: Precision, is_non_uniform: bool, span: Span) -> Operand {
        let precision = if self.takes_precision(ty) { precision } else { Precision::None };
        self.mark(value, precision, is_non_uniform);
        Operand { ty, form: Form::Value(value), precision, is_non_uniform, span }
    }

    /// `result`, with the highest precision of some operands. It is non-uniform if any of them is.
    pub fn result_of<'o>(
        &mut self,
        ty: Ty,
        value: Value,
        from: impl IntoIterator<Item = &'o Operand>,
        span: Span,
    ) -> Operand {
        let (precision, is_non_uniform) = from.into_iter().fold((Precision::None, false), |so_far, operand| {
            (so_far.0.max(operand.precision), so_far.1 || operand.is_non_uniform)
        });
        self.result(ty, value, precision, is_non_uniform, span)
    }

    /// Decorates an instruction. A constant stays as it is.
    pub fn mark(&mut self, value: Value, precision: Precision, is_non_uniform: bool) {
        if !precision.is_relaxed() && !is_non_uniform || self.b[value].place != Place::Local {
            return;
        }
        if precision.is_relaxed() {
            self.relax(value);
        }
        if is_non_uniform {
            self.b.decorate(value, Decoration::NonUniform, &[]);
        }
    }

    pub fn relax(&mut self, value: Value) {
        if self.b[value].decorations == Decorations::NONE {
            self.b[value].decorations = self.relaxed;
        } else {
            self.b.decorate(value, Decoration::RelaxedPrecision, &[]);
        }
    }

    /// The value, if it is a constant or a specialisation constant.
    pub fn early_value(&self, operand: &Operand) -> Option<Value> {
        if let Form::Value(value) = operand.form { self.is_early(value).then_some(value) } else { None }
    }

    /// The number that a scalar integer or boolean constant is. One of 2^63 or more counts as `i64::MAX`.
    pub fn number_of(&self, value: Value) -> Option<i64> {
        match self.b.types.scalar_of(self.b[value].ty)? {
            scalar if scalar.is_signed() => self.b.constant_signed(value),
            scalar if scalar.is_float() => None,
            _ => Some(self.b.constant_bits(value)?.try_into().unwrap_or(i64::MAX)),
        }
    }

    /// `what` is the subject of the message if it is no constant integer.
    pub fn constant_integer(&mut self, operand: &Operand, what: &str) -> Checked<i64> {
        ensure!(
            self,
            operand.ty.is_integer_scalar(),
            operand.span,
            "{what} must be an integer, not `{}`",
            self.describe(operand.ty)
        );
        match self.early_value(operand).map(|value| self.number_of(value)) {
            Some(Some(number)) => Ok(number),
            Some(None) => fail!(self, operand.span, "{what} cannot be a specialisation constant"),
            None => fail!(self, operand.span, "{what} must be a constant expression"),
        }
    }

    pub fn takes_precision(&self, ty: Ty) -> bool {
        match self.innermost(ty) {
            Ty::Image(_) => true,
            other => matches!(other.basic(), Some(Basic::F32 | Basic::I32 | Basic::U32)),
        }
    }
}
