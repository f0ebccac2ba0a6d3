//! Constructors and conversions of vectors and matrices that have parameters.

use std::borrow::Cow;

use spivot_ir::spirv::Capability;
use spivot_ir::{Op, Place, Span, Type, Value};

use super::{COLUMNS, Generic, MAX_COMPONENTS, ROWS, SCOPE, USE, USE_A, USE_ACCUMULATOR, USE_B};
use crate::check::{Checked, Checker, Operand, ensure, fail};
use crate::language::Extension as E;
use crate::syntax::GenericKind as K;
use crate::ty::{BASICS, Basic, Size, Ty};
use spivot_passes::conversion_op;

/// For a constant, a specialisation constant and any other value.
const COMPOSE: [Op; 3] = [Op::ConstantComposite, Op::SpecConstantComposite, Op::CompositeConstruct];
const REPLICATE: [Op; 3] =
    [Op::ConstantCompositeReplicateEXT, Op::SpecConstantCompositeReplicateEXT, Op::CompositeConstructReplicateEXT];

impl Checker<'_> {
    /// Converts each component. For matrices, the use may change too.
    pub fn convert_generic(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let lowered = self.lower(to);
        let components = self.component_of(from).zip(self.component_of(to));
        let Some((source, target)) = components.filter(|_| self.b[value].ty != lowered) else { return value };
        let changes_use = self.note_change_of_use(from, to);
        if source == target {
            // With the same use, they differ only in the specialisation constants that give their shape.
            let op = if changes_use { Op::CooperativeMatrixConvertUseEXT } else { Op::Bitcast };
            return self.b.builder.emit(op, lowered, &[value]);
        }
        let op = conversion_op(source.scalar(), target.scalar());
        let detour = match op {
            _ if source == Basic::Bool => {
                let [one, zero] = [1, 0].map(|number| self.filled(to, target, number));
                return self.b.builder.emit(Op::Select, lowered, &[value, one, zero]);
            }
            _ if target == Basic::Bool && source.is_encoded() => Basic::F32,
            _ if target == Basic::Bool => {
                let zero = self.filled(from, source, 0);
                let op = if source.is_float() { Op::FUnordNotEqual } else { Op::INotEqual };
                return self.b.builder.emit(op, lowered, &[value, zero]);
            }
            // Its result must be unsigned.
            Op::UConvert if target.is_signed() => BASICS[target as usize + 1].0,
            Op::FConvert if source.bits() == target.bits() && !self.as_generic(to).is_some_and(Generic::is_matrix) => {
                Basic::F32
            }
            Op::Bitcast if changes_use => source,
            _ => return self.b.builder.emit(op, lowered, &[value]),
        };
        let detour = self.with_component(to, detour);
        let halfway = self.convert_generic(value, from, detour);
        self.convert_generic(halfway, detour, to)
    }

    /// Whether two matrices have different uses, in which case converting between them takes a capability.
    pub fn note_change_of_use(&mut self, from: Ty, to: Ty) -> bool {
        let use_of = |ty| self.as_generic(ty).filter(|generic| generic.kind == K::Matrix).map(|it| it.args[USE]);
        let changes = use_of(from) != use_of(to);
        if changes && self.language.has(E::EXT_cooperative_matrix_maintenance1) {
            self.declare_capability(Capability::CooperativeMatrixConversionsEXT);
        } else if changes {
            self.declare_capability(Capability::CooperativeMatrixConversionsNV);
        }
        changes
    }

    fn filled(&mut self, ty: Ty, basic: Basic, number: u8) -> Value {
        let scalar = self.small_constant(Ty::Scalar(basic), number);
        self.replicate(ty, scalar)
    }

    /// A vector of exactly these parts, or a matrix that is one scalar throughout.
    pub fn compose_generic(&mut self, ty: Type, parts: &[Value]) -> Value {
        self.composite(COMPOSE, ty, parts)
    }

    fn composite(&mut self, ops: [Op; 3], ty: Type, parts: &[Value]) -> Value {
        if parts.iter().all(|&part| self.b[part].place == Place::Constant) {
            self.b.intern(ops[0], ty, parts, &[])
        } else if parts.iter().all(|&part| self.b.is_early(part)) {
            self.b.specialise(ops[1], ty, parts, &[])
        } else {
            self.b.builder.emit(ops[2], ty, parts)
        }
    }

    /// The value with a scalar in every component.
    pub fn replicate(&mut self, ty: Ty, scalar: Value) -> Value {
        let lowered = self.lower(ty);
        self.replicate_as(lowered, ty, scalar)
    }

    /// `replicate`, for a type in the IR that may have other components than `shape`.
    pub fn replicate_as(&mut self, lowered: Type, shape: Ty, scalar: Value) -> Value {
        let Ty::Generic(id) = shape else { return self.b.splat(scalar, shape.width().unwrap_or(1)) };
        let count = if self.generics[id.0 as usize].is_matrix() { Some(1) } else { self.generic_length(id) };
        match count {
            Some(count) => self.composite(COMPOSE, lowered, &vec![scalar; count as usize]),
            None => self.composite(REPLICATE, lowered, &[scalar]),
        }
    }

    pub fn construct_generic(&mut self, ty: Ty, args: &[Operand], span: Span) -> Checked<Operand> {
        let Some((target, basic)) = self.as_generic(ty).cloned().zip(self.component_of(ty)) else {
            return fail!(self, span, "a `{}` cannot be constructed", self.describe(ty));
        };
        let value = match args {
            [only @ Operand { ty: Ty::Scalar(_), .. }] => {
                let scalar = self.value(only).map(|value| self.convert_value(value, only.ty, basic))?;
                self.replicate(ty, scalar)
            }
            [only] if self.converts_whole(only.ty, ty) => {
                self.value(only).map(|value| self.convert_generic(value, only.ty, ty))?
            }
            _ => {
                let plain = self.with_plain_vectors(ty, args)?;
                let fits = target.is_vector() && plain.iter().all(|arg| arg.ty.basic().is_some());
                let given = || args.iter().map(|arg| self.describe(arg.ty)).collect::<Vec<_>>().join(", ");
                ensure!(self, fits, span, "a `{}` cannot be made of `({})`", self.describe(ty), given());
                let parts = self.gather(ty, basic, self.default_length(&target), &plain, false, span)?;
                self.compose(ty, &parts)
            }
        };
        Ok(self.result_of(ty, value, args, span))
    }

    fn default_length(&self, vector: &Generic) -> u32 {
        self.default_count(Size::Spec(vector.args[0])).clamp(1, MAX_COMPONENTS)
    }

    /// Whether two types differ only in what a constructor converts.
    pub fn converts_whole(&self, from: Ty, to: Ty) -> bool {
        let Some((source, target)) = self.as_generic(from).zip(self.as_generic(to)) else { return false };
        // The shapes must be one without any specialisation too.
        let stated = |size: Value| if self.b[size].op == Op::SpecConstant { self.b.default_of(size) } else { size };
        let is_alike = |at: usize| self.may_equal(stated(source.args[at]), stated(target.args[at]));
        let has_shape = || [SCOPE, ROWS, COLUMNS].into_iter().all(is_alike);
        match (source.kind, target.kind) {
            (K::Matrix, K::Matrix) => has_shape() && self.may_take_use(source, target),
            (K::MatrixNv(_), K::MatrixNv(_)) => has_shape(),
            _ => source.is_vector() && target.is_vector() && source.args == target.args,
        }
    }

    fn may_take_use(&self, source: &Generic, target: &Generic) -> bool {
        let leaves_accumulator = |source: &Generic, target: &Generic| {
            self.may_have_use(source, &[USE_ACCUMULATOR]) && self.may_have_use(target, &[USE_A, USE_B])
        };
        let goes_both_ways = self.language.has(E::EXT_cooperative_matrix_maintenance1);
        source.args[USE] == target.args[USE]
            || (goes_both_ways || self.language.has(E::NV_cooperative_matrix2)) && leaves_accumulator(source, target)
            || goes_both_ways && leaves_accumulator(target, source)
    }

    /// The arguments of a constructor of `ty`, with a plain vector or scalar for each vector that has parameters.
    pub fn with_plain_vectors<'o>(&mut self, ty: Ty, args: &'o [Operand]) -> Checked<Cow<'o, [Operand]>> {
        let mut plain = Cow::Borrowed(args);
        for (index, arg) in args.iter().enumerate() {
            let takes_cooperative =
                matches!(ty, Ty::Generic(_)) || matches!(ty, Ty::Vector(..)) && self.language.has(E::EXT_long_vector);
            let is_taken = |generic: &&Generic| generic.kind == K::Vector || takes_cooperative && generic.is_vector();
            let Some(vector) = self.as_generic(arg.ty).filter(is_taken) else { continue };
            let (basic, length) = (vector.element.unwrap_or(Basic::F32), self.b.constant_u32(vector.args[0]));
            // Where its length is not known, a vector gives what a single argument must.
            let needed = ty.width().filter(|_| args.len() == 1);
            let Some(count) = length.or(needed) else {
                let (whole, part) = (self.describe(ty), self.describe(arg.ty));
                return Err(self.unsupported(arg.span, format_args!("a `{part}` cannot be a part of a `{whole}`")));
            };
            let (whole, plain_type) = (self.value(arg)?, Ty::vector(basic, count));
            let parts: Vec<Value> = (0..count).map(|index| self.b.extract(whole, index)).collect();
            let lowered = self.lower(plain_type);
            plain.to_mut()[index] = arg.with_value(plain_type, self.b.construct(lowered, &parts));
        }
        Ok(plain)
    }
}
