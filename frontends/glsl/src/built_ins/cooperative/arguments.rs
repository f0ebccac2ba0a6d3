//! The arguments of a call, checked one by one and turned into operands.

use std::fmt::Display;
use std::ops::RangeInclusive;

use smallvec::SmallVec;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Op, Type, Value};

use crate::built_ins::call::Site;
use crate::check::generics::Generic;
use crate::check::{Checked, Checker, Memory, Operand, Reported, ensure};
use crate::language::Extension::EXT_shader_64bit_indexing;
use crate::language::Gate;
use crate::syntax::GenericKind as K;
use crate::ty::{Basic, Ty};

pub struct Arguments<'c, 'a> {
    pub checker: &'c mut Checker<'a>,
    pub site: Site<'c>,
}

/// The ids and the literals of an instruction, as they are collected.
#[derive(Default)]
pub struct Operands {
    pub ids: SmallVec<[Value; 16]>,
    pub literals: SmallVec<[u32; 4]>,
}

impl Operands {
    pub fn of(ids: &[Value]) -> Operands {
        Operands { ids: SmallVec::from_slice(ids), literals: SmallVec::new() }
    }
}

/// Whether an array may be in shared memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Buffers,
    BuffersAndShared,
}

/// Checks.
impl<'c> Arguments<'c, '_> {
    pub fn count(&mut self, allowed: RangeInclusive<usize>) -> Checked<()> {
        let (name, given) = (self.site.name, self.site.args.len());
        let (bound, count) = match (*allowed.start(), *allowed.end()) {
            (least, most) if least == most => ("", least),
            (least, _) if given < least => ("at least ", least),
            (_, most) => ("at most ", most),
        };
        let span = self.site.span;
        ensure!(self.checker, allowed.contains(&given), span, "`{name}` takes {bound}{count} arguments, not {given}");
        Ok(())
    }

    pub fn ty(&self, index: usize) -> Ty {
        self.site.args[index].ty
    }

    /// An error at an argument. `rule` goes on from "argument 2 of `f` must".
    #[cold]
    pub fn refuse(&mut self, index: usize, rule: impl Display) -> Reported {
        let (name, arg) = (self.site.name, &self.site.args[index]);
        self.checker.error(arg.span, format_args!("argument {} of `{name}` must {rule}", index + 1));
        let found = self.checker.describe(arg.ty);
        self.checker.note(spivot_ir::Span::NONE, format_args!("it is a `{found}`"))
    }

    pub fn expect(&mut self, holds: bool, index: usize, rule: impl Display) -> Checked<()> {
        if holds { Ok(()) } else { Err(self.refuse(index, rule)) }
    }

    /// The parameters of an argument's type. All of NVIDIA's matrices count as one kind.
    pub fn generic(&mut self, index: usize, kind: K) -> Checked<Generic> {
        let is_kind = |generic: &&Generic| std::mem::discriminant(&generic.kind) == std::mem::discriminant(&kind);
        let found = self.checker.as_generic(self.ty(index)).filter(is_kind).cloned();
        found.ok_or_else(|| self.refuse(index, format_args!("be a `{}`", crate::check::generics::name_of(kind))))
    }

    /// Whether it is an array of one `uint` for each dimension.
    pub fn is_coordinates(&self, ty: Ty, rank: u32) -> bool {
        self.checker
            .as_array(ty)
            .is_some_and(|(element, size)| element == Ty::UINT && self.checker.default_count(size) == rank)
    }

    /// An array in memory, whose address the instruction gets.
    pub fn array(&mut self, index: usize, reach: Reach, is_write: bool) -> Checked<&'c Operand> {
        let array = &self.site.args[index];
        let is_in_reach = array.place().is_some_and(|place| match place.space {
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => true,
            space => space == StorageClass::Workgroup && reach == Reach::BuffersAndShared,
        });
        let spaces = if reach == Reach::Buffers { "a buffer" } else { "a buffer or in shared memory" };
        self.expect(is_in_reach && matches!(array.ty, Ty::Array(_)), index, format_args!("be an array in {spaces}"))?;
        if is_write {
            self.checker.writable(array)?;
        } else {
            self.expect(!array.memory().contains(Memory::WRITEONLY), index, "not be `writeonly`")?;
        }
        Ok(array)
    }

    /// `array`, of scalars or vectors of numbers.
    pub fn array_of_numbers(&mut self, index: usize, reach: Reach, is_write: bool) -> Checked<&'c Operand> {
        let array = self.array(index, reach, is_write)?;
        let element = self.checker.part_type(array.ty, 0);
        let is_number = element.width().is_some() && element.basic() != Some(Basic::Bool);
        self.expect(is_number, index, "be an array of numbers, or of vectors of them").map(|()| array)
    }
}

/// Operands.
impl Arguments<'_, '_> {
    pub fn value(&mut self, index: usize) -> Checked<Value> {
        self.checker.value(&self.site.args[index])
    }

    pub fn converted(&mut self, index: usize, ty: Ty) -> Checked<Value> {
        let what = format_args!("argument {} of `{}`", index + 1, self.site.name);
        self.checker.implicit(&self.site.args[index], ty, what)
    }

    /// A constant expression, which may depend on specialisation.
    pub fn constant(&mut self, index: usize, ty: Ty) -> Checked<Value> {
        let value = self.converted(index, ty)?;
        self.expect(self.checker.b.is_early(value), index, "be a constant expression").map(|()| value)
    }

    /// A constant integer that becomes a literal.
    pub fn known(&mut self, index: usize) -> Checked<u32> {
        let what = format!("argument {} of `{}`", index + 1, self.site.name);
        let number = self.checker.constant_integer(&self.site.args[index], &what)?;
        u32::try_from(number).map_err(|_| self.refuse(index, "not be negative, and fit in 32 bits"))
    }

    /// Where to start in an array: a `uint`, or a `uint64_t` with 64-bit indexing.
    pub fn offset(&mut self, index: usize) -> Checked<Operand> {
        let is_wide = matches!(self.ty(index), Ty::Scalar(Basic::I64 | Basic::U64));
        let arg = &self.site.args[index];
        if is_wide {
            self.checker.require(Gate::any(&[EXT_shader_64bit_indexing]), "an offset of 64 bits", arg.span)?;
        }
        let ty = if is_wide { Ty::Scalar(Basic::U64) } else { Ty::UINT };
        self.converted(index, ty).map(|value| arg.with_value(ty, value))
    }

    /// The element of an array that the argument at `index` chooses.
    pub fn element(&mut self, array: &Operand, index: usize) -> Checked<Operand> {
        let offset = self.offset(index)?;
        self.checker.element(*array, &offset, self.site.span)
    }

    pub fn address(&mut self, place: &Operand) -> Checked<Value> {
        self.checker.pointer(place, "the memory of a cooperative function")
    }

    /// Adds the memory operands of an access that starts at `start`.
    pub fn add_access(&mut self, operands: &mut Operands, start: &Operand, is_write: bool) {
        let Some(place) = start.place() else { return };
        let (ids, literals) = self.checker.memory_operands(place, start.ty, is_write).encode();
        operands.ids.extend(ids);
        operands.literals.extend(literals);
    }
}

/// Results.
impl Arguments<'_, '_> {
    pub fn emit(&mut self, op: Op, ty: Type, operands: &Operands) -> Value {
        self.checker.b.span = self.site.span;
        self.checker.b.builder.emit_with(op, ty, &operands.ids, &operands.literals)
    }

    /// An instruction whose result is that of the call.
    pub fn returning(&mut self, op: Op, ty: Ty, operands: &Operands) -> Checked<Operand> {
        let lowered = self.checker.lower(ty);
        let value = self.emit(op, lowered, operands);
        Ok(if ty == Ty::Void { Operand::void(self.site.span) } else { Operand::of_value(ty, value, self.site.span) })
    }

    /// An instruction whose result goes to the argument at `index`.
    pub fn writing(&mut self, index: usize, op: Op, operands: &Operands) -> Checked<Operand> {
        let ty = self.checker.lower(self.ty(index));
        let value = self.emit(op, ty, operands);
        self.write(index, value)
    }

    pub fn write(&mut self, index: usize, value: Value) -> Checked<Operand> {
        self.checker.store(&self.site.args[index], value).map(|()| Operand::void(self.site.span))
    }

    /// A store, or a load into the first argument.
    pub fn transferring(&mut self, op: Op, is_write: bool, operands: &Operands) -> Checked<Operand> {
        if is_write { self.returning(op, Ty::Void, operands) } else { self.writing(0, op, operands) }
    }
}
