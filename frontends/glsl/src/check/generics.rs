//! Types with parameters: long vectors, cooperative matrices and vectors, and tensors.

use smallvec::SmallVec;
use spivot_ir::spirv::Capability;
use spivot_ir::{Op, Place, Span, Type, Value};

use super::convert::conversion_op;
use super::lower_types::{LaidOut, Layout};
use super::operators::instruction;
use super::types::{Holds, holds_of};
use super::{Checked, Checker, Conversion, Operand, ensure, fail};
use crate::language::Extension as E;
use crate::syntax::{Binary, ExprId, ExprList, GenericKind as K};
use crate::ty::{Basic, GenericId, Size, Ty};

/// Vulkan guarantees far fewer, and each component of a constant is written out.
const MAX_COMPONENTS: u32 = 1 << 14;

/// A `vector` is one of these only with one component or a specialised number of them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Generic {
    pub kind: K,
    pub element: Option<Basic>,
    /// The parameters after the element type. An integer that is no specialisation constant is a `uint`.
    pub args: SmallVec<[Value; 4]>,
    pub lowered: Type,
}

impl Generic {
    pub fn holds(&self) -> Holds {
        match self.kind {
            K::Tensor => Holds::HANDLE,
            K::Vector => self.element.map_or(Holds::empty(), holds_of),
            _ => Holds::COOPERATIVE,
        }
    }

    fn is_matrix(&self) -> bool {
        matches!(self.kind, K::Matrix | K::MatrixNv(_))
    }
}

/// Its name, its instruction, and the least and the most parameters that it takes.
fn shape(kind: K) -> (&'static str, Op, usize, usize) {
    match kind {
        K::Vector => ("vector", Op::TypeVectorIdEXT, 2, 2),
        K::VectorNv => ("coopvecNV", Op::TypeVectorIdEXT, 2, 2),
        K::Matrix => ("coopmat", Op::TypeCooperativeMatrixKHR, 5, 5),
        K::MatrixNv(Basic::I32) => ("icoopmatNV", Op::TypeCooperativeMatrixNV, 4, 4),
        K::MatrixNv(Basic::U32) => ("ucoopmatNV", Op::TypeCooperativeMatrixNV, 4, 4),
        K::MatrixNv(_) => ("fcoopmatNV", Op::TypeCooperativeMatrixNV, 4, 4),
        K::Tensor => ("tensorARM", Op::TypeTensorARM, 2, 2),
        K::TensorLayout => ("tensorLayoutNV", Op::TypeTensorLayoutNV, 1, 2),
        K::TensorView => ("tensorViewNV", Op::TypeTensorViewNV, 1, 7),
    }
}

/// Making them.
impl Checker<'_> {
    pub fn generic_type(&mut self, kind: K, list: ExprList, span: Span) -> Checked<Ty> {
        let (ids, (name, _, least, most)) = (self.tree.list(list), shape(kind));
        let expected = if least == most { least.to_string() } else { format!("{least} to {most}") };
        ensure!(
            self,
            (least..=most).contains(&ids.len()),
            span,
            "`{name}<...>` takes {expected} parameters, not {}",
            ids.len()
        );
        let has_element = !matches!(kind, K::TensorLayout | K::TensorView);
        let element = has_element.then(|| self.element_parameter(kind, ids[0])).transpose()?;
        let parameter = |(index, &id)| self.value_parameter(id, kind == K::TensorView && index == 1);
        let mut args: SmallVec<[Value; 4]> =
            ids[usize::from(has_element)..].iter().enumerate().map(parameter).collect::<Checked<_>>()?;
        let first = self.number_of(self.default_of(args[0])).unwrap_or(1);
        match (kind, element) {
            (K::Vector | K::VectorNv | K::Tensor, _) if self.b[args[0]].place == Place::Constant => {
                ensure!(
                    self,
                    (1..=MAX_COMPONENTS.into()).contains(&first),
                    span,
                    "the last parameter of `{name}` must be from 1 to {MAX_COMPONENTS}"
                );
            }
            (K::TensorLayout | K::TensorView, _) => {
                ensure!(self, (1..=5).contains(&first), span, "a tensor has 1 to 5 dimensions");
                let defaults = [self.b.bool(false)]
                    .into_iter()
                    .chain((0..first as u32).map(|axis| self.b.u32(axis)))
                    .collect::<Vec<_>>();
                let defaults = if kind == K::TensorLayout { &defaults[1..2] } else { &defaults[..] };
                ensure!(
                    self,
                    args.len() <= defaults.len() + 1,
                    span,
                    "`{name}` has too many parameters for {first} dimensions"
                );
                args.extend_from_slice(&defaults[args.len() - 1..]);
            }
            _ => {}
        }
        Ok(self.generic(kind, element, args))
    }

    fn element_parameter(&mut self, kind: K, id: ExprId) -> Checked<Basic> {
        let span = self.tree[id].span;
        if let K::MatrixNv(family) = kind {
            let bits = self.expression(id).and_then(|bits| self.constant_integer(&bits, "the number of bits"))?;
            let is_meant = |basic: &Basic| {
                !basic.is_encoded() && (basic.is_float(), basic.is_signed()) == (family.is_float(), family.is_signed())
            };
            let found = crate::ty::BASICS[1..]
                .iter()
                .map(|row| row.0)
                .filter(is_meant)
                .find(|basic| i64::from(basic.bits()) == bits);
            return found.ok_or_else(|| self.error(span, format_args!("there are no such components of {bits} bits")));
        }
        match self.as_type(id).transpose()? {
            Some(Ty::Scalar(basic)) if basic != Basic::Bool || matches!(kind, K::Vector | K::Tensor) => Ok(basic),
            _ => fail!(self, span, "the first parameter of `{}` must be a scalar type", shape(kind).0),
        }
    }

    fn value_parameter(&mut self, id: ExprId, is_boolean: bool) -> Checked<Value> {
        let operand = self.constant_expression(id, "a parameter of a type")?;
        let fits = if is_boolean { operand.ty == Ty::BOOL } else { matches!(operand.ty, Ty::INT | Ty::UINT) };
        ensure!(self, fits, operand.span, "this parameter of a type cannot be a `{}`", self.describe(operand.ty));
        let value = self.value(&operand)?;
        Ok(self.b.constant_u32(value).filter(|_| !is_boolean).map_or(value, |number| self.b.u32(number)))
    }

    pub fn generic(&mut self, kind: K, element: Option<Basic>, args: SmallVec<[Value; 4]>) -> Ty {
        if let (K::Vector, Some(basic)) = (kind, element) {
            let count = self.b.constant_u32(args[0]);
            if count.is_none_or(|count| !(2..=4).contains(&count)) {
                self.declare_capability(Capability::LongVectorEXT);
            }
            if let Some(count @ 2..) = count {
                return Ty::Vector(basic, count);
            }
        }
        if kind == K::VectorNv {
            self.declare_capability(Capability::CooperativeVectorNV);
        }
        let component = element.map(|basic| self.lower(Ty::Scalar(basic))).map(|ty| self.b.type_ref(ty));
        let operands: SmallVec<[Value; 8]> = component.into_iter().chain(args.iter().copied()).collect();
        let lowered = self.other_type(shape(kind).1, &operands, &[]);
        Ty::Generic(GenericId(self.generics.insert_full(Generic { kind, element, args, lowered }).0 as u32))
    }

    pub fn lay_out_generic(&mut self, id: GenericId, layout: Layout) -> LaidOut {
        let Generic { kind, element, ref args, lowered } = self.generics[id.0 as usize];
        let (Some(basic), K::Vector) = (element, kind) else { return LaidOut { ty: lowered, size: 0, alignment: 1 } };
        let count = self.default_count(Size::Spec(args[0])).clamp(1, MAX_COMPONENTS);
        let bytes = basic.scalar().bytes();
        let aligned = if layout.packing == Some(super::lower_types::Packing::Scalar) {
            1
        } else {
            count.min(4).next_power_of_two()
        };
        LaidOut { ty: lowered, size: u64::from(bytes * count), alignment: bytes * aligned }
    }
}

/// Asking about them.
impl Checker<'_> {
    pub fn as_generic(&self, ty: Ty) -> Option<&Generic> {
        if let Ty::Generic(id) = ty { Some(&self.generics[id.0 as usize]) } else { None }
    }

    pub fn is_long_vector(&self, ty: Ty) -> bool {
        self.as_generic(ty).is_some_and(|generic| generic.kind == K::Vector)
    }

    /// The type of the components of anything that has arithmetic.
    pub fn component_of(&self, ty: Ty) -> Option<Basic> {
        ty.basic().or_else(|| self.as_generic(ty).filter(|generic| generic.kind != K::Tensor)?.element)
    }

    /// The number of components of a vector, if it is fixed.
    pub fn generic_length(&self, id: GenericId) -> Option<u32> {
        let generic = &self.generics[id.0 as usize];
        self.b.constant_u32(generic.args[0]).filter(|_| matches!(generic.kind, K::Vector | K::VectorNv))
    }

    pub fn generic_length_value(&mut self, id: GenericId) -> Value {
        let generic = &self.generics[id.0 as usize];
        let op = match generic.kind {
            K::Matrix => Op::CooperativeMatrixLengthKHR,
            K::MatrixNv(_) => Op::CooperativeMatrixLengthNV,
            _ => return generic.args[0],
        };
        let ty = self.b.type_ref(generic.lowered);
        self.specialise(op, Type::U32, &[ty], &[])
    }

    pub fn describe_generic(&self, id: GenericId) -> String {
        let generic = &self.generics[id.0 as usize];
        let element = generic.element.map(|basic| {
            if matches!(generic.kind, K::MatrixNv(_)) { basic.bits().to_string() } else { basic.name().into() }
        });
        let parameters: Vec<String> =
            element.into_iter().chain(generic.args.iter().map(|&arg| self.describe_early(arg))).collect();
        format!("{}<{}>", shape(generic.kind).0, parameters.join(", "))
    }

    /// Long vectors convert as other vectors do.
    pub fn generic_conversion(&self, from: Ty, to: Ty) -> Option<Conversion> {
        let (source, target) = (self.as_generic(from)?, self.as_generic(to)?);
        let is_alike = source.kind == K::Vector && target.kind == K::Vector && source.args == target.args;
        self.basic_conversion(source.element?, target.element?).filter(|_| is_alike)
    }
}

/// Their values.
impl Checker<'_> {
    /// Converts each component. For matrices, the use may change too.
    pub fn convert_generic(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let (lowered, Some(source), Some(target)) = (self.lower(to), self.component_of(from), self.component_of(to))
        else {
            return value;
        };
        if source == target {
            return if self.b[value].ty == lowered {
                value
            } else {
                self.b.emit(Op::CooperativeMatrixConvertUseEXT, lowered, &[value])
            };
        }
        let with_element = |checker: &mut Self, basic| match checker.as_generic(from).cloned() {
            Some(generic) => checker.generic(generic.kind, Some(basic), generic.args),
            None => from.with_basic(basic),
        };
        if source == Basic::Bool {
            let [one, zero] =
                [1, 0].map(|number| self.small_constant(Ty::Scalar(target), number)).map(|it| self.replicate(to, it));
            return self.b.emit(Op::Select, lowered, &[value, one, zero]);
        }
        if target == Basic::Bool {
            let zero = self.small_constant(Ty::Scalar(source), 0);
            let zero = self.replicate(from, zero);
            return self.b.emit(
                if source.is_float() { Op::FUnordNotEqual } else { Op::INotEqual },
                lowered,
                &[value, zero],
            );
        }
        let op = conversion_op(source, target);
        let detour = match op {
            Op::UConvert if target.is_signed() => Some(crate::ty::BASICS[target as usize + 1].0),
            Op::FConvert if source.bits() == target.bits() => Some(Basic::F32),
            _ => None,
        };
        let Some(detour) = detour.map(|basic| with_element(self, basic)) else {
            return self.b.emit(op, lowered, &[value]);
        };
        let halfway = self.convert_generic(value, from, detour);
        self.convert_generic(halfway, detour, to)
    }

    /// A vector of exactly these parts, or a matrix that is one scalar throughout.
    pub fn compose_generic(&mut self, ty: Type, parts: &[Value]) -> Value {
        self.composite([Op::ConstantComposite, Op::SpecConstantComposite, Op::CompositeConstruct], ty, parts)
    }

    /// `ops` are for a constant, a specialisation constant and any other value.
    fn composite(&mut self, ops: [Op; 3], ty: Type, parts: &[Value]) -> Value {
        if parts.iter().all(|&part| self.b[part].place == Place::Constant) {
            self.b.intern(ops[0], ty, parts, &[])
        } else if parts.iter().all(|&part| self.is_early(part)) {
            self.specialise(ops[1], ty, parts, &[])
        } else {
            self.b.emit(ops[2], ty, parts)
        }
    }

    /// The value with a scalar in every component.
    pub fn replicate(&mut self, ty: Ty, scalar: Value) -> Value {
        let Ty::Generic(id) = ty else { return self.splat(scalar, ty.width().unwrap_or(1)) };
        let (lowered, count) =
            (self.lower(ty), if self.generics[id.0 as usize].is_matrix() { Some(1) } else { self.generic_length(id) });
        match count {
            Some(count) => self.compose_generic(lowered, &vec![scalar; count as usize]),
            None => {
                let ops = [
                    Op::ConstantCompositeReplicateEXT,
                    Op::SpecConstantCompositeReplicateEXT,
                    Op::CompositeConstructReplicateEXT,
                ];
                self.composite(ops, lowered, &[scalar])
            }
        }
    }

    pub fn construct_generic(&mut self, ty: Ty, args: &[Operand], span: Span) -> Checked<Operand> {
        let (Ty::Generic(id), Some(basic)) = (ty, self.component_of(ty)) else {
            return fail!(self, span, "a `{}` cannot be constructed", self.describe(ty));
        };
        let target = self.generics[id.0 as usize].clone();
        let value = match args {
            [only @ Operand { ty: Ty::Scalar(_), .. }] => {
                let scalar = self.value(only).map(|value| self.convert_value(value, only.ty, basic))?;
                self.replicate(ty, scalar)
            }
            [only] if self.as_generic(only.ty).is_some_and(|source| self.has_shape_of(source, &target)) => {
                self.value(only).map(|value| self.convert_generic(value, only.ty, ty))?
            }
            _ if let Some(count) =
                self.generic_length(id).filter(|_| args.iter().all(|arg| arg.ty.basic().is_some())) =>
            {
                self.gather(ty, basic, count, args, false, span).map(|parts| self.compose(ty, &parts))?
            }
            _ => {
                return fail!(
                    self,
                    span,
                    "a `{}` is made of one scalar, or of a value of its own shape",
                    self.describe(ty)
                );
            }
        };
        Ok(self.result_of(ty, value, args, span))
    }

    /// Whether two may differ only in what a constructor converts. A specialised parameter is taken on trust.
    fn has_shape_of(&self, source: &Generic, target: &Generic) -> bool {
        let may_change_use = source.kind == K::Matrix && self.language.has(E::NV_cooperative_matrix2);
        let compared = if may_change_use { 3 } else { usize::MAX };
        let is_same_kind =
            source.kind == target.kind || matches!((source.kind, target.kind), (K::MatrixNv(_), K::MatrixNv(_)));
        is_same_kind && source.args.iter().take(compared).eq(target.args.iter().take(compared))
    }

    pub fn swizzle_generic(&mut self, base: Operand, text: &str, span: Span) -> Checked<Operand> {
        let Ty::Generic(id) = base.ty else { return Err(super::Reported) };
        let components = self.components(text, self.generic_length(id).unwrap_or(4), base.ty, span)?;
        let mut parts = SmallVec::<[Operand; 4]>::new();
        for &component in &components {
            let index = Operand::of_value(Ty::UINT, self.b.u32(component.into()), span);
            parts.push(self.element(base.clone(), &index, span)?);
        }
        match &parts[..] {
            [only] => Ok(only.clone()),
            _ => self.constructor(
                Ty::vector(self.component_of(base.ty).unwrap_or(Basic::F32), parts.len() as u32),
                &parts,
                span,
            ),
        }
    }

    /// A binary operator of which an operand has parameters.
    pub fn generic_operation(
        &mut self,
        operator: Binary,
        left: &Operand,
        right: &Operand,
        span: Span,
    ) -> Checked<Operand> {
        let (shaped, other) = if matches!(left.ty, Ty::Generic(_)) { (left, right) } else { (right, left) };
        let found =
            self.as_generic(shaped.ty).cloned().zip(self.component_of(shaped.ty)).zip(self.component_of(other.ty));
        let Some(((generic, own), others)) = found else { return Err(self.no_operator(operator, left, right, span)) };
        let (is_scalar, is_shift) =
            (matches!(other.ty, Ty::Scalar(_)), matches!(operator, Binary::ShiftLeft | Binary::ShiftRight));
        let basic = match generic.kind {
            K::Vector if is_shift => self.component_of(left.ty).filter(|_| others.is_integer() && own.is_integer()),
            K::Vector => self.common_basic(own, others),
            _ if is_scalar => self.basic_conversion(others, own).map(|_| own).filter(|_| operator == Binary::Multiply),
            _ => (shaped.ty == other.ty).then_some(own),
        };
        let is_equality =
            generic.kind == K::Vector && !is_scalar && matches!(operator, Binary::Equal | Binary::NotEqual);
        let is_arithmetic = matches!(operator, Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide);
        let is_bitwise =
            is_shift || matches!(operator, Binary::Remainder | Binary::BitAnd | Binary::BitOr | Binary::BitXor);
        let is_alike = is_scalar || self.as_generic(other.ty).is_some_and(|it| it.args == generic.args);
        let is_defined = is_alike && (is_arithmetic || is_equality || is_bitwise && !generic.is_matrix());
        let Some((basic, op)) =
            basic.filter(|_| is_defined).and_then(|basic| Some((basic, instruction(operator, basic)?)))
        else {
            return Err(self.no_operator(operator, left, right, span));
        };
        self.require_arithmetic(basic, span)?;
        let ty = self.generic(generic.kind, Some(basic), generic.args.clone());
        let (lowered, is_scaling) =
            (self.lower(ty), is_scalar && operator == Binary::Multiply && (generic.is_matrix() || basic.is_float()));
        let mut values = [self.value(left)?, self.value(right)?];
        self.b.span = span;
        for (value, operand) in values.iter_mut().zip([left, right]) {
            *value = if let Ty::Generic(_) = operand.ty {
                self.convert_generic(*value, operand.ty, ty)
            } else {
                self.convert_value(*value, operand.ty, basic)
            };
            if !is_scaling && matches!(operand.ty, Ty::Scalar(_)) {
                *value = self.replicate(ty, *value);
            }
        }
        if is_equality {
            let each_type = self.generic(K::Vector, Some(Basic::Bool), generic.args);
            let each_type = self.lower(each_type);
            let each = self.b.emit(op, each_type, &values);
            let value = self.b.emit(if operator == Binary::Equal { Op::All } else { Op::Any }, Type::BOOL, &[each]);
            return Ok(self.result_of(Ty::BOOL, value, [left, right], span));
        }
        if is_scaling && matches!(left.ty, Ty::Scalar(_)) {
            values.reverse();
        }
        let scaling = if generic.is_matrix() { Op::MatrixTimesScalar } else { Op::VectorTimesScalar };
        let value = self.b.emit(if is_scaling { scaling } else { op }, lowered, &values);
        Ok(self.result_of(ty, value, [left, right], span))
    }
}
