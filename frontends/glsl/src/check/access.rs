//! The parts of things: members, swizzles, elements, and `length()`.

use smallvec::SmallVec;
use spivot_ir::{Op, Span, Stride, Type, TypeData, Value};
use spivot_preprocess::Name;

use super::operand::{Step, Swizzle};
use super::qualifiers::Storage;
use super::types::Holds;
use super::{Checked, Checker, Form, Operand, Place, ensure, fail};
use crate::language::{Extension as E, Gate, NEVER, Stage};
use crate::syntax::{Binary, ExprId};
use crate::ty::{Basic, ImageKind, Precision, Size, Ty};

const COMPONENT_NAMES: [&[u8; 4]; 3] = [b"xyzw", b"rgba", b"stpq"];
const SINCE_420: Gate = Gate::since(420, NEVER).or(&[E::ARB_shading_language_420pack]);
const GPU_SHADER_5: &[E] = &[E::ARB_gpu_shader5, E::EXT_gpu_shader5, E::OES_gpu_shader5, E::NV_gpu_shader5];

impl Checker<'_> {
    #[inline(never)]
    pub fn field(&mut self, base: Operand, name: Name, span: Span) -> Checked<Operand> {
        match base.ty {
            Ty::Reference(id) => self.referent(&base, id).and_then(|block| self.field(block, name, span)),
            Ty::Struct(id) if let Some(index) = self.structs[id.0 as usize].find(name) => {
                self.member(base, index, span)
            }
            Ty::Scalar(basic) | Ty::Vector(basic, ..=4) => self.swizzle(base, basic, self.text(name), span),
            Ty::Pointer(_) => fail!(self, span, "a member of what a pointer points to is reached with `->`"),
            _ => fail!(self, span, "a `{}` has no member `{}`", self.describe(base.ty), self.text(name)),
        }
    }

    pub fn member(&mut self, mut base: Operand, index: u32, span: Span) -> Checked<Operand> {
        let Ty::Struct(id) = base.ty else { return Err(super::Reported) };
        self.follow_descriptor(&mut base, id);
        let member = &self.structs[id.0 as usize].members[index as usize];
        let (ty, precision, memory, is_precise, gate, symbol) =
            (member.ty, member.precision, member.memory, member.is_precise, member.gate, member.symbol);
        ensure!(self, self.language.allows(gate), span, "`{}` {}", self.b.str(symbol), self.language.missing(gate));
        self.spill_pointers(&mut base)?;
        match &mut base.form {
            Form::Place(place) => {
                let step = self.b.i32(index as i32);
                self.step(place, step, Step::Member(id, index));
                place.memory |= memory;
                self.precise.variables.extend(is_precise.then_some(place.root));
                Ok(Operand { ty, precision, span, ..base })
            }
            _ => {
                let whole = self.value(&base)?;
                self.b.span = span;
                let value = self.b.extract(whole, index);
                Ok(self.result(ty, value, precision, base.is_non_uniform, span))
            }
        }
    }

    /// The numbers of the components that a swizzle names.
    fn components(&mut self, text: &str, width: u32, ty: Ty, span: Span) -> Checked<Swizzle> {
        let numbers = |set: &&[u8; 4]| {
            text.bytes().try_fold(Swizzle::new(), |mut components, letter| {
                let refused = components.try_push(set.iter().position(|&it| it == letter)? as u8);
                refused.is_none().then_some(components)
            })
        };
        let Some(components) = COMPONENT_NAMES.iter().find_map(numbers) else {
            return fail!(
                self,
                span,
                "`{text}` is no swizzle: that takes one to four letters of `xyzw`, `rgba` or `stpq`"
            );
        };
        ensure!(
            self,
            components.iter().all(|&each| u32::from(each) < width),
            span,
            "a `{}` has no `.{text}`",
            self.describe(ty)
        );
        Ok(components)
    }

    fn swizzle(&mut self, mut base: Operand, basic: Basic, text: &str, span: Span) -> Checked<Operand> {
        let width = base.ty.width().unwrap_or(1);
        let mut components = self.components(text, width, base.ty, span)?;
        if width == 1 {
            self.require(SINCE_420, "a swizzle of a scalar", span)?;
        }
        let ty = Ty::vector(basic, components.len() as u32);
        let Form::Place(place) = &mut base.form else {
            let whole = self.value(&base)?;
            self.b.span = span;
            let value = self.b.shuffle(whole, &components);
            return Ok(self.result_of(ty, value, [&base], span));
        };
        if !place.swizzle.is_empty() {
            components.iter_mut().for_each(|each| *each = place.swizzle[usize::from(*each)]);
        }
        match components[..] {
            [only] => {
                let index = self.b.u32(only.into());
                self.step_to_component(place, index);
            }
            _ => place.swizzle = components,
        }
        Ok(Operand { ty, span, ..base })
    }

    fn step_to_component(&mut self, place: &mut Place, index: Value) {
        place.swizzle.clear();
        if !matches!(self.b.types[place.pointee], TypeData::Scalar(_)) {
            self.step(place, index, if place.last_step == Step::InMatrix { Step::InMatrix } else { Step::Component });
        }
    }

    #[inline(never)]
    pub fn indexing(&mut self, base: ExprId, index: ExprId, span: Span) -> Checked<Operand> {
        let mut base = self.expression(base)?;
        if matches!(base.ty, Ty::Reference(_) | Ty::Pointer(_)) {
            base = self.loaded(&base)?;
        }
        let index = self.expression(index)?;
        self.element(base, &index, span)
    }

    #[inline(never)]
    pub fn element(&mut self, mut base: Operand, index: &Operand, span: Span) -> Checked<Operand> {
        ensure!(
            self,
            index.ty.is_integer_scalar(),
            index.span,
            "an index must be an integer, not a `{}`",
            self.describe(index.ty)
        );
        let size = match base.ty {
            Ty::Reference(_) => return self.reference_arithmetic(Binary::Add, &base, index, span),
            Ty::Pointer(_) => {
                return self
                    .pointer_operation(Binary::Add, &base, index, span)
                    .and_then(|moved| self.dereference(&moved, span));
            }
            Ty::Array(id) => self.arrays[id.0 as usize].1,
            Ty::Vector(_, count) => Size::Fixed(count),
            Ty::Matrix { columns, .. } => Size::Fixed(columns.into()),
            Ty::Generic(id) if self.component_of(base.ty).is_some() => {
                self.generic_length(id).map_or(Size::Open, Size::Fixed)
            }
            _ => return fail!(self, span, "a `{}` cannot be indexed", self.describe(base.ty)),
        };
        let (ty, mut value) = (self.part_type(base.ty, 0), self.index_value(index)?);
        let number = self.b.number_of(value);
        match (number, size) {
            (Some(number @ ..0), _) => {
                return fail!(self, index.span, "an index cannot be negative, and this is {number}");
            }
            (Some(number), Size::Fixed(count)) => ensure!(
                self,
                number < count.into(),
                index.span,
                "index {number} is past the end of a `{}`",
                self.describe(base.ty)
            ),
            // An expression may be meant only for other values than the defaults of its constants.
            (Some(number), Size::Spec(count)) if self.b[count].op == Op::SpecConstant => {
                let default = self.default_count(size);
                ensure!(
                    self,
                    number < default.into(),
                    index.span,
                    "index {number} is past the default size, {default}"
                );
            }
            (_, Size::Open) if matches!(base.ty, Ty::Array(_)) => self.index_open_array(&base, number, span)?,
            _ => {}
        }
        if !self.b.is_early(value) && matches!(base.ty, Ty::Array(_)) {
            self.check_dynamic_index(&base, span)?;
        }
        let is_non_uniform = base.is_non_uniform || index.is_non_uniform;
        self.b.span = span;
        self.spill_pointers(&mut base)?;
        if base.place().is_none() {
            let whole = self.value(&base)?;
            let part = match (number.and_then(|number| u32::try_from(number).ok()), base.ty) {
                (Some(number), _) if !matches!(size, Size::Spec(_)) => Some(self.b.extract(whole, number)),
                (_, Ty::Vector(..)) => Some(self.b.builder.emit(
                    Op::VectorExtractDynamic,
                    self.b.types.component(self.b[whole].ty),
                    &[whole, value],
                )),
                _ => None,
            };
            if let Some(part) = part {
                return Ok(self.result(ty, part, base.precision, is_non_uniform, span));
            }
            base.form = Form::Place(self.spill(&base)?);
        }
        let Form::Place(place) = &mut base.form else { return Err(super::Reported) };
        match (base.ty, self.b.types[place.pointee]) {
            (Ty::Array(_), TypeData::Array { stride: Stride::Bytes(stride), .. }) => {
                self.step(place, value, Step::Element(Some(stride)))
            }
            (Ty::Array(_), _) => self.step(place, value, Step::Element(None)),
            (Ty::Vector(..), _) => {
                if !place.swizzle.is_empty() {
                    let parts: SmallVec<[Value; 4]> =
                        place.swizzle.iter().map(|&each| self.b.u32(each.into())).collect();
                    let table = self.b.types.vector(Type::U32, parts.len() as u32);
                    let table = self.b.construct(table, &parts);
                    value = self.b.emit(Op::VectorExtractDynamic, Type::U32, &[table, value]);
                }
                self.step_to_component(place, value);
            }
            _ => self.step(place, value, Step::InMatrix),
        }
        Ok(Operand { ty, is_non_uniform, span, ..base })
    }

    /// SPIR-V reads an index as signed, so a narrow one is widened first.
    fn index_value(&mut self, index: &Operand) -> Checked<Value> {
        let value = self.value(index)?;
        Ok(match (index.ty.basic(), self.b.number_of(value).map(i32::try_from)) {
            (Some(Basic::I32 | Basic::U32), _) => value,
            (_, Some(Ok(number))) => self.b.i32(number),
            (Some(Basic::I64 | Basic::U64), _) => value,
            _ => self.convert_value(value, index.ty, Basic::I32),
        })
    }

    /// A constant index makes an array without a size large enough. Only some can take any other.
    fn index_open_array(&mut self, base: &Operand, number: Option<i64>, span: Span) -> Checked<()> {
        if base.place().is_some_and(|place| place.heap.is_some()) {
            return Ok(());
        }
        let needed = number.map(|number| number.saturating_add(1).min(i32::MAX.into()) as u32);
        let refusal = "an array without a size can only have a constant index";
        let implicit = match base.place().map(|place| (place.last_step, place.variable)) {
            Some((Step::Member(id, index), _)) => {
                let definition = &mut self.structs[id.0 as usize];
                let is_last = index as usize + 1 == definition.members.len();
                if is_last && definition.block.as_ref().is_some_and(|block| block.has_runtime_array) {
                    return Ok(());
                }
                let is_fixed = definition.block.as_ref().is_some_and(|block| block.reference_alignment.is_some());
                ensure!(
                    self,
                    !is_fixed || needed == Some(1),
                    span,
                    "in a buffer reference, only the last member can be without a size"
                );
                &mut self.structs[id.0 as usize].members[index as usize].implicit_size
            }
            Some((Step::None, Some(id))) => {
                let is_resource = self.holds(base.ty).intersects(Holds::HANDLE | Holds::BLOCK);
                if needed.is_none()
                    && is_resource
                    && matches!(self.variables[id].storage, Storage::Uniform | Storage::Buffer)
                {
                    self.variables[id].is_runtime_array = true;
                    return self.require(
                        Gate::any(&[E::EXT_nonuniform_qualifier]),
                        "a computed index into an array of resources without a size",
                        span,
                    );
                }
                // A layout qualifier further on will give the size.
                if needed.is_none()
                    && self.language.stage != Stage::Geometry
                    && self.interface.arrayed.iter().any(|row| row.0 == id)
                {
                    return Ok(());
                }
                &mut self.variables[id].implicit_size
            }
            // Through a pointer to a runtime array.
            _ => return Ok(()),
        };
        *implicit = needed.unwrap_or(0).max(*implicit);
        ensure!(self, needed.is_some(), span, "{refusal}");
        Ok(())
    }

    fn check_dynamic_index(&mut self, base: &Operand, span: Span) -> Checked<()> {
        let storage = base.place().and_then(|place| place.variable).map(|id| self.variables[id].storage);
        let (gate, what) = match (self.innermost(base.ty), storage) {
            _ if self.language.is_legacy => return Ok(()),
            (Ty::Image(image), _) if image.kind == ImageKind::Combined => {
                (Gate::since(400, 320).or(GPU_SHADER_5), "samplers")
            }
            (Ty::Struct(_), Some(Storage::Uniform)) if self.holds(base.ty).contains(Holds::BLOCK) => {
                (Gate::since(0, 320).or(GPU_SHADER_5), "uniform blocks")
            }
            (Ty::Struct(_), Some(Storage::Buffer)) if self.holds(base.ty).contains(Holds::BLOCK) => {
                (Gate::since(0, NEVER), "buffer blocks")
            }
            (_, Some(Storage::Out))
                if self.language.stage == Stage::Fragment && base.ty != self.array_of(Ty::INT, Size::Fixed(1)) =>
            {
                (Gate::since(0, NEVER), "fragment outputs")
            }
            _ => return Ok(()),
        };
        self.require(gate, format_args!("a computed index into an array of {what}"), span)
    }

    /// `base.length()`.
    #[inline(never)]
    pub fn length(&mut self, base: &Operand, span: Span) -> Checked<Operand> {
        self.b.span = span;
        let size = match base.ty {
            Ty::Array(id) => {
                self.require(Gate::since(120, 300), "`length()`", span).map(|()| self.arrays[id.0 as usize].1)?
            }
            Ty::Vector(_, count) => {
                self.require(SINCE_420, "`length()` of a vector", span).map(|()| Size::Fixed(count))?
            }
            Ty::Matrix { columns, .. } => {
                self.require(SINCE_420, "`length()` of a matrix", span).map(|()| Size::Fixed(columns.into()))?
            }
            Ty::Generic(id) if self.component_of(base.ty).is_some() => Size::Spec(self.generic_length_value(id)),
            _ => return fail!(self, span, "a `{}` has no `length()`", self.describe(base.ty)),
        };
        let (count, precision) = match size {
            Size::Fixed(count) => (self.b.i32(count as i32), Precision::None),
            Size::Spec(count) => (count, Precision::None),
            Size::Open => (self.runtime_length(base, Type::U32, span)?, Precision::High),
        };
        let value = if self.b[count].ty == Type::I32 { count } else { self.b.emit(Op::Bitcast, Type::I32, &[count]) };
        Ok(Operand { precision, ..Operand::of_value(Ty::INT, value, span) })
    }

    /// `base.length64()`.
    pub fn wide_length(&mut self, base: &Operand, span: Span) -> Checked<Operand> {
        self.require(Gate::any(&[E::EXT_shader_64bit_indexing]), "`length64()`", span)?;
        let (unsigned, signed) = (Ty::Scalar(Basic::U64), Ty::Scalar(Basic::I64));
        let count = match self.as_array(base.ty) {
            Some((_, Size::Open)) => {
                let ty = self.lower(unsigned);
                self.b.span = span;
                Operand::of_value(unsigned, self.runtime_length(base, ty, span)?, span)
            }
            Some(_) => self.length(base, span)?,
            None => return fail!(self, span, "a `{}` has no `length64()`", self.describe(base.ty)),
        };
        let value = self.value(&count).map(|value| self.convert_value(value, count.ty, Basic::I64))?;
        Ok(Operand::of_value(signed, value, span))
    }

    fn runtime_length(&mut self, array: &Operand, ty: Type, span: Span) -> Checked<Value> {
        ensure!(self, array.place().is_none_or(|place| place.heap.is_none()), span, "a heap has no known length");
        if let Some(place) = array.place()
            && let Step::Member(id, index) = place.last_step
            && let definition = &self.structs[id.0 as usize]
            && let Some(block) = definition
                .block
                .as_ref()
                .filter(|block| block.has_runtime_array && index as usize + 1 == definition.members.len())
        {
            let whole = Place { pointee: block.ty, path: place.path.without_last(), ..*place };
            ensure!(self, place.alignment.is_none(), span, "an array behind a buffer reference has no `length()`");
            ensure!(self, place.variable.is_some(), span, "SPIR-V has no `length()` of an array behind a pointer");
            let pointer = self.address(&whole, array.is_non_uniform);
            return Ok(self.b.builder.emit_with(Op::ArrayLength, ty, &[pointer], &[index]));
        }
        fail!(self, span, "this array has no size yet, and so no `length()`")
    }
}
