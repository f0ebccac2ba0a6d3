//! Constructors: calls of a type.

use smallvec::SmallVec;
use spivot_ir::spirv::ImageFormat;
use spivot_ir::{Op, Span, Value};

use super::convert::arithmetic_gate;
use super::types::Holds;
use super::{Checked, Checker, Operand, ensure, fail};
use crate::language::{Extension as E, Gate};
use crate::ty::{Basic, ImageKind, ImageType, Opaque, Size, Ty};

type Parts = SmallVec<[Value; 16]>;

impl Checker<'_> {
    #[inline(never)]
    pub fn constructor(&mut self, ty: Ty, args: &[Operand], span: Span) -> Checked<Operand> {
        ensure!(self, !args.is_empty(), span, "`{}(...)` needs arguments", self.describe(ty));
        self.b.span = span;
        let (ty, value) = match ty {
            Ty::Array(_) => self.construct_array(ty, args, span)?,
            Ty::Struct(_) => (ty, self.construct_struct(ty, args, span)?),
            Ty::Image(image) if image.kind == ImageKind::Combined => return self.combine(image, args, span),
            Ty::Opaque(Opaque::AccelerationStructure) => (ty, self.structure_at_address(args, span)?),
            Ty::Generic(_) => return self.construct_generic(ty, args, span),
            _ if let [only] = args
                && let Some(converted) = self.convert_reference(ty, only, span) =>
            {
                (ty, converted?)
            }
            Ty::Scalar(basic) | Ty::Vector(basic, _) | Ty::Matrix { basic, .. } => {
                (ty, self.construct_numbers(ty, basic, args, span)?)
            }
            _ => return fail!(self, span, "a `{}` cannot be constructed from these arguments", self.describe(ty)),
        };
        Ok(self.result_of(ty, value, args, span))
    }

    /// A composite from exactly its parts.
    pub fn compose(&mut self, ty: Ty, parts: &[Value]) -> Value {
        let lowered = self.lower(ty);
        if matches!(ty, Ty::Generic(_)) {
            self.compose_generic(lowered, parts)
        } else if self.holds(ty).contains(Holds::POINTER) {
            self.compose_in_memory(lowered, parts)
        } else {
            self.b.emit(Op::CompositeConstruct, lowered, parts)
        }
    }

    fn construct_array(&mut self, ty: Ty, args: &[Operand], span: Span) -> Checked<(Ty, Value)> {
        self.require(Gate::since(120, 300), "an array constructor", span)?;
        let Some((element, size)) = self.as_array(ty).filter(|_| !self.is_handle(ty)) else {
            return fail!(self, span, "an array of opaque types cannot be constructed");
        };
        let count = Size::Fixed(args.len() as u32);
        ensure!(
            self,
            size == count || size == Size::Open,
            span,
            "`{}` cannot be made of {} elements",
            self.describe(ty),
            args.len()
        );
        let element = self.with_sizes_of(element, args[0].ty);
        let parts: Parts = args.iter().map(|arg| self.implicit(arg, element, "an element")).collect::<Checked<_>>()?;
        let ty = self.array_of(element, count);
        self.b.span = span;
        Ok((ty, self.compose(ty, &parts)))
    }

    fn construct_struct(&mut self, ty: Ty, args: &[Operand], span: Span) -> Checked<Value> {
        let count = if let Ty::Struct(id) = ty { self.structs[id.0 as usize].members.len() } else { 0 };
        ensure!(
            self,
            args.len() == count,
            span,
            "`{}` has {count} members, and is given {} arguments",
            self.describe(ty),
            args.len()
        );
        ensure!(self, !self.is_handle(ty), span, "a struct that holds an opaque type cannot be constructed");
        let member =
            |(index, arg)| self.implicit(arg, self.part_type(ty, index), format_args!("argument {}", index + 1));
        let parts: Parts = (0..).zip(args).map(member).collect::<Checked<_>>()?;
        self.b.span = span;
        Ok(self.compose(ty, &parts))
    }

    /// `sampler2D(texture, sampler)`.
    fn combine(&mut self, image: ImageType, args: &[Operand], span: Span) -> Checked<Operand> {
        let (ty, texture) =
            (Ty::Image(image), Ty::Image(ImageType { kind: ImageKind::Texture, is_shadow: false, ..image }));
        let fits = matches!(args, [first, second] if first.ty == texture && matches!(second.ty, Ty::Opaque(Opaque::Sampler | Opaque::ShadowSampler)));
        ensure!(
            self,
            fits,
            span,
            "a `{}` is made of a `{}` and a `sampler`",
            self.describe(ty),
            self.describe(texture)
        );
        let mut value = self.value(&args[0])?;
        if image.dim != spivot_ir::spirv::Dim::Buffer {
            let (sampler, lowered) = (self.value(&args[1])?, self.lower_image(image, ImageFormat::Unknown));
            self.b.span = span;
            value = self.b.builder.emit(Op::SampledImage, lowered, &[value, sampler]);
        }
        let is_non_uniform = args.iter().any(|arg| arg.is_non_uniform);
        self.mark(value, Default::default(), is_non_uniform);
        Ok(Operand {
            precision: args[0].precision.max(args[1].precision),
            is_non_uniform,
            ..Operand::of_value(ty, value, span)
        })
    }

    fn structure_at_address(&mut self, args: &[Operand], span: Span) -> Checked<Value> {
        self.require(Gate::any(&[E::EXT_ray_tracing, E::EXT_ray_query]), "this constructor", span)?;
        let is_address = matches!(args, [Operand { ty: Ty::Scalar(Basic::U64) | Ty::Vector(Basic::U32, 2), .. }]);
        ensure!(self, is_address, span, "an acceleration structure is made of a `uint64_t` or a `uvec2`");
        let (address, ty) = (self.value(&args[0])?, self.lower(Ty::Opaque(Opaque::AccelerationStructure)));
        Ok(self.b.builder.emit(Op::ConvertUToAccelerationStructureKHR, ty, &[address]))
    }

    fn construct_numbers(&mut self, ty: Ty, basic: Basic, args: &[Operand], span: Span) -> Checked<Value> {
        let args = &*self.with_plain_vectors(ty, args)?;
        for arg in args {
            ensure!(
                self,
                arg.ty.basic().is_some(),
                arg.span,
                "a `{}` cannot be made of a `{}`",
                self.describe(ty),
                self.describe(arg.ty)
            );
        }
        if basic.bits() < 32 && !matches!(args, [only] if only.ty.with_basic(basic) == ty) {
            self.require(arithmetic_gate(basic), format_args!("putting a `{}` together", self.describe(ty)), span)?;
        }
        let lowered = self.lower(ty);
        match (ty, args) {
            (_, [only]) if only.ty.with_basic(basic) == ty => {
                self.value(only).map(|value| self.convert_value(value, only.ty, basic))
            }
            (Ty::Vector(_, count), [only @ Operand { ty: Ty::Scalar(_), .. }]) => {
                self.leading(only, basic, 1, true).map(|parts| self.b.splat(parts[0], count))
            }
            (Ty::Matrix { columns, rows, .. }, [only @ Operand { ty: Ty::Scalar(_) | Ty::Matrix { .. }, .. }]) => self
                .matrix_around(only, basic, columns.into(), rows.into())
                .map(|parts| self.b.construct(lowered, &parts)),
            (Ty::Matrix { columns, rows, .. }, _) => {
                let has_matrix = args.iter().any(|arg| matches!(arg.ty, Ty::Matrix { .. }));
                ensure!(self, !has_matrix, span, "a matrix that is made of a matrix can take no other argument");
                let are_columns = args.iter().all(|arg| arg.ty.width() == Some(rows.into()));
                let mut parts = self.gather(ty, basic, u32::from(columns * rows), args, are_columns, span)?;
                if !are_columns {
                    let column = self.lower(Ty::Vector(basic, rows.into()));
                    parts = parts.chunks(rows.into()).map(|scalars| self.b.construct(column, scalars)).collect();
                }
                Ok(self.b.construct(lowered, &parts))
            }
            _ => self
                .gather(ty, basic, ty.width().unwrap_or(1), args, true, span)
                .map(|parts| self.b.construct(lowered, &parts)),
        }
    }

    /// The first `needed` components of the arguments, as scalars or, if `keeps_vectors`, in vectors too.
    pub fn gather(
        &mut self,
        ty: Ty,
        basic: Basic,
        needed: u32,
        args: &[Operand],
        keeps_vectors: bool,
        span: Span,
    ) -> Checked<Parts> {
        let (mut parts, mut missing) = (Parts::new(), needed);
        for arg in args {
            ensure!(self, missing > 0, arg.span, "this argument is one too many for a `{}`", self.describe(ty));
            let available = if let Ty::Matrix { columns, rows, .. } = arg.ty {
                u32::from(columns * rows)
            } else {
                arg.ty.width().unwrap_or(1)
            };
            if keeps_vectors && available <= missing && arg.ty == Ty::vector(basic, available) {
                parts.push(self.value(arg)?);
            } else {
                parts.extend(self.leading(arg, basic, available.min(missing), keeps_vectors)?);
            }
            missing -= available.min(missing);
        }
        ensure!(
            self,
            missing == 0,
            span,
            "a `{}` needs {needed} components, and is given {}",
            self.describe(ty),
            needed - missing
        );
        self.b.span = span;
        Ok(parts)
    }

    /// The first `count` components of one argument, converted.
    fn leading(&mut self, arg: &Operand, basic: Basic, count: u32, keeps_vectors: bool) -> Checked<Parts> {
        let (value, source) = (self.value(arg)?, arg.ty.basic().unwrap_or(basic));
        if keeps_vectors && let Some(width) = arg.ty.width().filter(|&width| count == width || count <= 4) {
            let front = if count == width { value } else { self.b.shuffle(value, &[0, 1, 2, 3][..count as usize]) };
            return Ok(Parts::from_slice(&[self.convert_value(front, Ty::vector(source, count), basic)]));
        }
        let scalar = |index| {
            let scalar = match arg.ty {
                Ty::Matrix { rows, .. } => {
                    let ty = self.lower(Ty::Scalar(source));
                    self.b.emit_with(
                        Op::CompositeExtract,
                        ty,
                        &[value],
                        &[index / u32::from(rows), index % u32::from(rows)],
                    )
                }
                _ => self.b.extract(value, index),
            };
            self.convert_value(scalar, Ty::Scalar(source), basic)
        };
        Ok((0..count).map(scalar).collect())
    }

    /// The columns of a matrix with a scalar on its diagonal, or with another matrix at its top left.
    fn matrix_around(&mut self, source: &Operand, basic: Basic, columns: u32, rows: u32) -> Checked<Parts> {
        let value = self.value(source)?;
        let value = self.convert_value(value, source.ty, basic);
        let (zero, column_type) = (self.small_constant(Ty::Scalar(basic), 0), self.lower(Ty::Vector(basic, rows)));
        let (diagonal, given_columns, given_rows) = match source.ty {
            Ty::Matrix { columns, rows, .. } => {
                (self.small_constant(Ty::Scalar(basic), 1), columns.into(), rows.into())
            }
            _ => (value, 0, 0),
        };
        let column = |index: u32| {
            let (mut parts, given) =
                (SmallVec::<[Value; 4]>::new(), if index < given_columns { rows.min(given_rows) } else { 0 });
            if given > 0 {
                let whole = self.b.extract(value, index);
                parts.push(self.b.shuffle(whole, &[0, 1, 2, 3][..given as usize]));
            }
            parts.extend((given..rows).map(|row| if row == index { diagonal } else { zero }));
            self.b.construct(column_type, &parts)
        };
        Ok((0..columns).map(column).collect())
    }
}
