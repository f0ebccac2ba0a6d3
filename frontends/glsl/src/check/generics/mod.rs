//! Types with parameters: long vectors, cooperative matrices and vectors, and tensors.

mod operators;
mod values;

use smallvec::SmallVec;
use spivot_ir::spirv::Capability;
use spivot_ir::{Module, Op, Span, Type, TypeData, Value};

use super::lower_types::{LaidOut, Layout};
use super::types::{Holds, holds_of};
use super::{Checked, Checker, Conversion, ensure, fail};
use crate::language::{Extension as E, Gate};
use crate::syntax::{ExprId, ExprList, GenericKind as K};
use crate::ty::{BASICS, Basic, GenericId, Size, Ty};

/// Vulkan guarantees far fewer, and each component of a constant is written out.
const MAX_COMPONENTS: u32 = 1 << 14;
const MAX_TENSOR_DIMENSIONS: u32 = 5;
const LAST_CLAMP_MODE: u32 = 4;

/// Where a cooperative matrix has each of its parameters in `Generic::args`. NVIDIA's have no use.
pub const SCOPE: usize = 0;
pub const ROWS: usize = 1;
pub const COLUMNS: usize = 2;
pub const USE: usize = 3;

pub const USE_A: u32 = 0;
pub const USE_B: u32 = 1;
pub const USE_ACCUMULATOR: u32 = 2;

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
    pub fn holds(&self, module: &Module) -> Holds {
        match self.kind {
            K::Tensor => Holds::HANDLE,
            K::Spirv => match module.types[self.lowered] {
                TypeData::Image(_) | TypeData::SampledImage(_) => Holds::HANDLE,
                TypeData::Other { declaration, .. } if module[declaration].op == Op::TypeTensorARM => Holds::HANDLE,
                _ => Holds::COOPERATIVE,
            },
            // A block would need these booleans as integers, and Vulkan lays out no vector of an unknown length.
            K::Vector if self.element == Some(Basic::Bool) || module.constant_u32(self.args[0]).is_none() => {
                Holds::NO_LAYOUT
            }
            K::Vector => self.element.map_or(Holds::empty(), holds_of),
            _ => Holds::COOPERATIVE,
        }
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.kind, K::Matrix | K::MatrixNv(_))
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.kind, K::Vector | K::VectorNv)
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
        K::Spirv => ("spirv_type", Op::Nop, 0, 0),
    }
}

pub fn name_of(kind: K) -> &'static str {
    shape(kind).0
}

fn tensor_gate(element: Basic) -> Gate {
    Gate::any(match element {
        Basic::BFloat16 => &[E::ARM_tensors_bfloat16],
        Basic::E5M2 => &[E::ARM_tensors_float_e5m2],
        Basic::E4M3 => &[E::ARM_tensors_float_e4m3],
        _ => &[E::ARM_tensors],
    })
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
        let mut args = SmallVec::new();
        for &id in &ids[usize::from(has_element)..] {
            let operand = self.constant_expression(id, "a parameter of a type")?;
            args.push(self.type_parameter(&operand, kind, args.len())?);
        }
        self.checked_generic(kind, element, args, span)
    }

    /// `args` are from `type_parameter`. Those that a tensor layout or view leaves out get their defaults.
    pub fn checked_generic(
        &mut self,
        kind: K,
        element: Option<Basic>,
        mut args: SmallVec<[Value; 4]>,
        span: Span,
    ) -> Checked<Ty> {
        let (name, first) = (name_of(kind), self.b.constant_u32(args[0]));
        match kind {
            K::Vector | K::VectorNv | K::Tensor => {
                let fits = first.is_none_or(|count| (1..=MAX_COMPONENTS).contains(&count));
                ensure!(self, fits, span, "the last parameter of `{name}` must be from 1 to {MAX_COMPONENTS}");
            }
            K::TensorLayout | K::TensorView => self.complete_addressing(kind, &mut args, span)?,
            K::Matrix => {
                let is_use = self.b.constant_u32(args[USE]).is_none_or(|number| number <= USE_ACCUMULATOR);
                ensure!(self, is_use, span, "the last parameter of `{name}` must be one of `gl_MatrixUse...`");
            }
            K::MatrixNv(_) | K::Spirv => {}
        }
        if let (K::Tensor, Some(basic)) = (kind, element) {
            self.require(tensor_gate(basic), format_args!("a tensor of `{}`", basic.name()), span)?;
        }
        Ok(self.generic(kind, element, args))
    }

    fn complete_addressing(&mut self, kind: K, args: &mut SmallVec<[Value; 4]>, span: Span) -> Checked<()> {
        let (name, rank) = (name_of(kind), self.default_count(Size::Spec(args[0])));
        let is_rank = (1..=MAX_TENSOR_DIMENSIONS).contains(&rank);
        ensure!(self, is_rank, span, "a `{name}` has 1 to {MAX_TENSOR_DIMENSIONS} dimensions");
        let defaults: SmallVec<[Value; 6]> = match kind {
            K::TensorLayout => SmallVec::from_slice(&[self.b.u32(0)]),
            _ => [self.b.bool(false)].into_iter().chain((0..rank).map(|axis| self.b.u32(axis))).collect(),
        };
        let Some(missing) = defaults.get(args.len() - 1..) else {
            return fail!(self, span, "`{name}` has too many parameters for {rank} dimensions");
        };
        args.extend_from_slice(missing);
        if kind == K::TensorLayout {
            let is_mode = self.b.constant_u32(args[1]).is_none_or(|mode| mode <= LAST_CLAMP_MODE);
            ensure!(self, is_mode, span, "a clamp mode is one of `gl_CooperativeMatrixClampMode...NV`");
            return Ok(());
        }
        let axes: SmallVec<[u32; 5]> = args[2..].iter().filter_map(|&axis| self.b.constant_u32(axis)).collect();
        let is_permutation = axes.iter().enumerate().all(|(at, axis)| *axis < rank && !axes[..at].contains(axis));
        ensure!(self, is_permutation, span, "a `{name}` must list each of its {rank} dimensions once");
        Ok(())
    }

    fn element_parameter(&mut self, kind: K, id: ExprId) -> Checked<Basic> {
        let span = self.tree[id].span;
        if let K::MatrixNv(family) = kind {
            let bits = self.expression(id).and_then(|bits| self.constant_integer(&bits, "the number of bits"))?;
            let is_meant = |basic: &Basic| {
                !basic.is_encoded() && (basic.is_float(), basic.is_signed()) == (family.is_float(), family.is_signed())
            };
            let found =
                BASICS[1..].iter().map(|row| row.0).filter(is_meant).find(|basic| i64::from(basic.bits()) == bits);
            return found.ok_or_else(|| self.error(span, format_args!("there are no such components of {bits} bits")));
        }
        let as_scalar = |checker: &Self, ty| {
            let data = checker.as_generic(ty).map(|generic| checker.b.types[generic.lowered]);
            BASICS.iter().find(|row| data == Some(TypeData::Scalar(row.3))).map_or(ty, |row| Ty::Scalar(row.0))
        };
        match self.as_type(id).transpose()?.map(|ty| as_scalar(self, ty)) {
            Some(Ty::Scalar(basic)) if basic != Basic::Bool || matches!(kind, K::Vector | K::Tensor) => Ok(basic),
            _ => fail!(self, span, "the first parameter of `{}` must be a scalar type", name_of(kind)),
        }
    }

    /// The value of a constant operand as `Generic::args[index]`.
    pub fn type_parameter(&mut self, operand: &super::Operand, kind: K, index: usize) -> Checked<Value> {
        let is_boolean = kind == K::TensorView && index == 1;
        let fits = if is_boolean { operand.ty == Ty::BOOL } else { matches!(operand.ty, Ty::INT | Ty::UINT) };
        ensure!(self, fits, operand.span, "this parameter of a type cannot be a `{}`", self.describe(operand.ty));
        let value = self.value(operand)?;
        ensure!(
            self,
            self.b.number_of(value).unwrap_or(0) >= 0,
            operand.span,
            "a parameter of a type cannot be negative"
        );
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
        // The same instruction, or the same component type, may come with other capabilities.
        match (kind, element) {
            (K::VectorNv, _) => self.declare_capability(Capability::CooperativeVectorNV),
            (K::Matrix, Some(Basic::BFloat16)) => self.declare_capability(Capability::BFloat16CooperativeMatrixKHR),
            (K::Matrix, Some(Basic::E5M2 | Basic::E4M3)) => {
                self.declare_capability(Capability::Float8CooperativeMatrixEXT);
            }
            _ => {}
        }
        let component = element.map(|basic| self.lower(Ty::Scalar(basic))).map(|ty| self.b.type_ref(ty));
        let operands: SmallVec<[Value; 8]> = component.into_iter().chain(args.iter().copied()).collect();
        let lowered = self.other_type(shape(kind).1, &operands, &[]);
        self.intern_generic(Generic { kind, element, args, lowered })
    }

    pub fn spirv_type(&mut self, lowered: Type) -> Ty {
        self.intern_generic(Generic { kind: K::Spirv, element: None, args: SmallVec::new(), lowered })
    }

    fn intern_generic(&mut self, generic: Generic) -> Ty {
        Ty::Generic(GenericId(self.generics.insert_full(generic).0 as u32))
    }

    pub fn lay_out_generic(&mut self, id: GenericId, layout: Layout) -> LaidOut {
        let Generic { element, lowered, .. } = self.generics[id.0 as usize];
        // Of these types, only a vector of one component can be in a block.
        LaidOut { ty: lowered, ..self.lay_out_vector(element.unwrap_or(Basic::U8), 1, layout) }
    }

    /// The same shape with other components.
    pub fn with_component(&mut self, ty: Ty, basic: Basic) -> Ty {
        let Some(generic) = self.as_generic(ty) else { return ty.with_basic(basic) };
        self.generic(generic.kind, Some(basic), generic.args.clone())
    }
}

/// Asking about them.
impl Checker<'_> {
    pub fn as_generic(&self, ty: Ty) -> Option<&Generic> {
        if let Ty::Generic(id) = ty { Some(&self.generics[id.0 as usize]) } else { None }
    }

    /// Whether it is a vector that only `vector<...>` can name.
    pub fn is_long_vector(&self, ty: Ty) -> bool {
        matches!(ty, Ty::Vector(_, 5..)) || self.as_generic(ty).is_some_and(|generic| generic.kind == K::Vector)
    }

    /// Whether it is of this kind, or an array of such.
    pub fn has_kind(&self, ty: Ty, kind: K) -> bool {
        self.as_generic(self.innermost(ty)).is_some_and(|generic| generic.kind == kind)
    }

    /// Whether two parameters are equal, or may be after specialisation.
    pub fn may_equal(&self, first: Value, second: Value) -> bool {
        self.b.constant_u32(first).zip(self.b.constant_u32(second)).is_none_or(|(first, second)| first == second)
    }

    /// Whether a `coopmat` has one of these uses, or may have after specialisation.
    pub fn may_have_use(&self, matrix: &Generic, uses: &[u32]) -> bool {
        self.b.constant_u32(matrix.args[USE]).is_none_or(|number| uses.contains(&number))
    }

    /// The type of the components of anything that has arithmetic.
    pub fn component_of(&self, ty: Ty) -> Option<Basic> {
        ty.basic().or_else(|| self.as_generic(ty).filter(|generic| generic.kind != K::Tensor)?.element)
    }

    /// The number of components of a vector, if it is fixed.
    pub fn generic_length(&self, id: GenericId) -> Option<u32> {
        let generic = &self.generics[id.0 as usize];
        self.b.constant_u32(*generic.args.first().filter(|_| generic.is_vector())?)
    }

    pub fn generic_length_value(&mut self, id: GenericId) -> Value {
        let generic = &self.generics[id.0 as usize];
        let op = match generic.kind {
            K::Matrix => Op::CooperativeMatrixLengthKHR,
            K::MatrixNv(_) => Op::CooperativeMatrixLengthNV,
            _ => return generic.args[0],
        };
        let ty = self.b.type_ref(generic.lowered);
        // Not every driver can evaluate it while it specialises, so it is a constant only where it must be.
        if self.scopes.is_global() || self.wants_constant {
            self.b.specialise(op, Type::U32, &[ty], &[])
        } else {
            self.b.builder.emit(op, Type::U32, &[ty])
        }
    }

    pub fn describe_generic(&self, id: GenericId) -> String {
        let generic = &self.generics[id.0 as usize];
        if generic.kind == K::Spirv {
            return "spirv_type(...)".into();
        }
        let element = generic.element.map(|basic| {
            if matches!(generic.kind, K::MatrixNv(_)) { basic.bits().to_string() } else { basic.name().into() }
        });
        let parameters: Vec<String> =
            element.into_iter().chain(generic.args.iter().map(|&arg| self.describe_early(arg))).collect();
        format!("{}<{}>", name_of(generic.kind), parameters.join(", "))
    }

    /// Long vectors convert as other vectors do.
    pub fn generic_conversion(&self, from: Ty, to: Ty) -> Option<Conversion> {
        let (source, target) = (self.as_generic(from)?, self.as_generic(to)?);
        let is_alike = source.kind == K::Vector && target.kind == K::Vector && source.args == target.args;
        self.basic_conversion(source.element?, target.element?).filter(|_| is_alike)
    }
}
