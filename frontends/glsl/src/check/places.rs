//! Reads and writes of places.

use spivot_ir::spirv::{Decoration, MemoryAccess, StorageClass};
use spivot_ir::{MemoryOperands, Op, Span, Type, Value};

use super::lower_types::{Layout, Packing};
use super::operand::{Step, Swizzle};
use super::types::Holds;
use super::{Checked, Checker, Form, Memory, Operand, Place, ensure, fail};
use crate::ty::{Basic, Precision, Size, Ty};

/// The values that a shader takes apart, to convert or compare them, have no more parts than this in all.
const MAX_PARTS: u32 = 1 << 18;

impl Checker<'_> {
    /// The operand's value. A place is read now.
    #[inline]
    pub fn value(&mut self, operand: &Operand) -> Checked<Value> {
        match &operand.form {
            &Form::Value(value) => Ok(value),
            Form::Nothing => Err(self.error(operand.span, "this expression is `void`, and has no value")),
            Form::Place(place) => place.snapshot.map_or_else(|| self.read(operand, place), Ok),
        }
    }

    /// The operand with its value in place of its place.
    pub fn loaded(&mut self, operand: &Operand) -> Checked<Operand> {
        Ok(operand.with_value(operand.ty, self.value(operand)?))
    }

    fn read(&mut self, operand: &Operand, place: &Place) -> Checked<Value> {
        let (ty, span) = (operand.ty, operand.span);
        if place.memory.contains(Memory::WRITEONLY) && !self.is_handle(ty) {
            return fail!(self, span, "this is `writeonly`, and cannot be read");
        }
        self.check_whole_access(ty, span)?;
        self.b.span = span;
        let pointer = self.address(place, operand.is_non_uniform);
        let mut value = match self.stated_operands(place, ty, false) {
            None => self.b.builder.emit(Op::Load, self.b.types.plain(place.pointee), &[pointer]),
            Some(operands) => self.b.load_with(pointer, operands),
        };
        self.mark(value, operand.precision, operand.is_non_uniform);
        if self.holds(ty).contains(Holds::BOOL) {
            let width = self.b.types.width(place.pointee);
            let wanted = self.lower(if place.swizzle.is_empty() { ty } else { Ty::vector(Basic::Bool, width) });
            value = self.recode_booleans(value, wanted, span)?;
        }
        if !place.swizzle.is_empty() {
            value = self.b.shuffle(value, &place.swizzle);
            self.mark(value, operand.precision, operand.is_non_uniform);
        }
        Ok(value)
    }

    #[inline(always)]
    fn check_whole_access(&mut self, ty: Ty, span: Span) -> Checked<()> {
        if matches!(ty, Ty::Array(_) | Ty::Struct(_)) {
            let holds = self.holds(ty);
            ensure!(self, !holds.contains(Holds::BLOCK), span, "a block can only be used through its members");
            ensure!(self, !holds.contains(Holds::OPEN_ARRAY), span, "an array without a size can only be indexed");
        }
        Ok(())
    }

    /// A pointer to a place, apart from its swizzle.
    #[inline]
    pub fn address(&mut self, place: &Place, is_non_uniform: bool) -> Value {
        if let Some(base) = place.heap {
            return self.address_in_heap(place, base);
        }
        if place.path.is_empty() {
            return place.root;
        }
        let ty = self.b.types.pointer(place.space, place.pointee);
        self.address_as(place, ty, is_non_uniform)
    }

    /// The place must have a path.
    pub fn address_as(&mut self, place: &Place, pointer: Type, is_non_uniform: bool) -> Value {
        let chain = self.b.builder.emit(Op::AccessChain, pointer, self.paths.with_root(place.path));
        if is_non_uniform {
            self.b.decorate(chain, Decoration::NonUniform, &[]);
        }
        chain
    }

    /// A pointer to the operand, for an instruction that takes one. `what` is the subject of the message.
    pub fn pointer(&mut self, operand: &Operand, what: &str) -> Checked<Value> {
        match operand.place() {
            Some(place) if place.swizzle.is_empty() => Ok(self.address(place, operand.is_non_uniform)),
            _ => fail!(self, operand.span, "{what} must be a variable, or a member, element or component of one"),
        }
    }

    /// `memory_operands`, unless there are none.
    #[inline]
    fn stated_operands(&mut self, place: &Place, ty: Ty, is_write: bool) -> Option<MemoryOperands> {
        let is_plain = place.alignment.is_none() && place.memory.is_empty();
        (!is_plain).then(|| self.memory_operands(place, ty, is_write)).filter(|it| *it != MemoryOperands::default())
    }

    /// What an access to a place that holds a `ty` must say beside its pointer.
    pub fn memory_operands(&mut self, place: &Place, ty: Ty, is_write: bool) -> MemoryOperands {
        let mut operands = MemoryOperands::default();
        if let Some(alignment) = place.alignment {
            // Vulkan takes no access that is less aligned than its scalars.
            operands.alignment = Some(alignment.max(self.lay_out(ty, Layout::packed(Packing::Scalar)).alignment));
        }
        // An image's qualifiers are about its texels.
        if place.memory.is_empty() || self.is_handle(ty) {
            return operands;
        }
        if place.memory.contains(Memory::NONTEMPORAL) {
            operands.mask = MemoryAccess::Nontemporal;
        }
        if !self.has_vulkan_memory_model() {
            return operands;
        }
        if place.memory.contains(Memory::VOLATILE) {
            operands.mask = operands.mask | MemoryAccess::Volatile;
        }
        use StorageClass as S;
        if matches!(place.space, S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::Workgroup) {
            let scope = place.memory.scope().map(|scope| self.scope(scope));
            if scope.is_some() || place.memory.contains(Memory::NONPRIVATE) {
                operands.mask = operands.mask | MemoryAccess::NonPrivatePointer;
            }
            *(if is_write { &mut operands.available_scope } else { &mut operands.visible_scope }) = scope;
        }
        operands
    }

    /// The operand's place, if the source may write to it.
    pub fn writable<'o>(&mut self, target: &'o Operand) -> Checked<&'o Place> {
        let span = target.span;
        let Some(place) = target.place() else {
            let what = if self.early_value(target).is_some() { "a constant" } else { "the result of an expression" };
            return fail!(self, span, "{what} cannot be written to");
        };
        if let Some(what) = place.constant_as {
            self.error(span, format_args!("{what} cannot be written to"));
            let declared = place.variable.map(|id| self.variables[id].span).filter(|&span| span != Span::NONE);
            return Err(declared.map_or(super::Reported, |span| self.note(span, "it is declared here")));
        }
        ensure!(self, !place.memory.contains(Memory::READONLY), span, "this is `readonly`, and cannot be written to");
        ensure!(self, !self.is_handle(target.ty), span, "a `{}` cannot be written to", self.describe(target.ty));
        let repeats = place.swizzle.iter().enumerate().any(|(index, each)| place.swizzle[..index].contains(each));
        ensure!(self, !repeats, span, "a swizzle that repeats a component cannot be written to");
        self.note_write(place, span)?;
        Ok(place)
    }

    /// Writes a value of the target's type.
    pub fn store(&mut self, target: &Operand, value: Value) -> Checked<()> {
        let place = self.writable(target)?;
        self.store_in(target, place, value)
    }

    /// `store` to the place that `writable` gave.
    pub fn store_in(&mut self, target: &Operand, place: &Place, value: Value) -> Checked<()> {
        self.check_whole_access(target.ty, target.span)?;
        if place.swizzle.is_empty() {
            return self.write(target, place, target.ty, value);
        }
        // One by one, since another invocation may be writing the other components.
        let scalar = target.ty.basic().map_or(target.ty, Ty::Scalar);
        for (index, &component) in place.swizzle.iter().enumerate() {
            let (mut part, step) = (Place { swizzle: Swizzle::new(), ..*place }, self.b.u32(component.into()));
            self.step(&mut part, step, Step::Component);
            let component = self.b.extract(value, index as u32);
            self.write(target, &part, scalar, component)?;
        }
        Ok(())
    }

    fn write(&mut self, target: &Operand, place: &Place, ty: Ty, mut value: Value) -> Checked<()> {
        self.b.span = target.span;
        if self.holds(ty).contains(Holds::BOOL) {
            value = self.recode_booleans(value, self.b.types.plain(place.pointee), target.span)?;
        }
        let pointer = self.address(place, target.is_non_uniform);
        match self.stated_operands(place, ty, true) {
            None => self.b.store(pointer, value),
            Some(operands) => self.b.store_with(pointer, value, operands),
        };
        Ok(())
    }

    /// Moves a place to one of its parts.
    pub fn step(&mut self, place: &mut Place, index: Value, step: Step) {
        let number = self.b.constant_u32(index);
        if let Some(alignment) = &mut place.alignment {
            let offset = self.b.types.part_offset(place.pointee, number.unwrap_or(1)).unwrap_or(1);
            *alignment = 1 << (u64::from(*alignment) | offset).trailing_zeros();
        }
        place.pointee = match step {
            // The type of a block as a whole may be settled only at the end.
            Step::Member(id, member)
                if let Some(laid_out) = self.structs[id.0 as usize].members[member as usize].laid_out =>
            {
                laid_out
            }
            _ => self.b.types.part_in_memory(place.pointee, number.unwrap_or(0)).unwrap_or(Type::VOID),
        };
        self.paths.add_step(place, index);
        place.last_step = step;
    }

    /// A buffer holds each boolean as a `uint`. Converts a value either way, to the type `wanted`.
    fn recode_booleans(&mut self, value: Value, wanted: Type, span: Span) -> Checked<Value> {
        let found = self.b[value].ty;
        if found == wanted {
            return Ok(value);
        }
        if !self.b.types.is_aggregate(found) {
            let is_bool = self.b.types.component(found) == Type::BOOL;
            let (from, to) = if is_bool { (Basic::Bool, Basic::U32) } else { (Basic::U32, Basic::Bool) };
            return Ok(self.convert_value(value, Ty::vector(from, self.b.types.width(found)), to));
        }
        let mut parts = Vec::new();
        for index in 0..self.count_parts(found, span)? {
            let part = self.b.extract(value, index);
            parts.push(self.recode_booleans(part, self.b.types.part(wanted, index).unwrap_or(Type::VOID), span)?);
        }
        Ok(self.b.construct(wanted, &parts))
    }

    /// How many parts a composite has that must be taken apart.
    pub fn count_parts(&mut self, ty: Type, span: Span) -> Checked<u32> {
        self.parts_taken = self.parts_taken.saturating_add(self.b.types.part_count(ty).unwrap_or(0));
        if self.parts_taken > MAX_PARTS {
            let what = "comparisons of composites, and copies of those that hold booleans,";
            return Err(self.over_limit(span, format_args!("{what} take apart more than {MAX_PARTS} parts")));
        }
        let refusal = "an array whose size is a specialisation constant can only be handled element by element here";
        self.b.types.part_count(ty).ok_or_else(|| self.unsupported(span, refusal))
    }

    /// A new variable of the current function, which the source cannot name.
    pub fn temporary(&mut self, ty: Ty, precision: Precision, span: Span) -> Operand {
        let pointee = self.lower(ty);
        let variable = self.add_local(pointee, span);
        self.mark(variable, precision, false);
        self.mark_aliasing(variable, ty, Memory::empty());
        let place = Place::new(variable, StorageClass::Function, pointee);
        Operand { precision, ..Operand::new(ty, Form::Place(place), span) }
    }

    /// A place that holds a value, so that it can be indexed at run time.
    pub fn spill(&mut self, operand: &Operand) -> Checked<Place> {
        let value = self.value(operand)?;
        let pointee = self.b[value].ty;
        let (root, space) = if self.b.is_early(value) {
            let module = &mut *self.b.module;
            let table = self.constant_tables.entry(value).or_insert_with(|| {
                let table = module.add_global("table", StorageClass::Private, pointee, Some(value));
                module[table].span = operand.span;
                table
            });
            (*table, StorageClass::Private)
        } else {
            let variable = self.add_local(pointee, operand.span);
            self.mark_aliasing(variable, operand.ty, Memory::empty());
            self.b.store(variable, value);
            (variable, StorageClass::Function)
        };
        Ok(Place { constant_as: Some("the result of an expression"), ..Place::new(root, space, pointee) })
    }

    /// Reads a place now, in case a later argument changes it, and keeps it a place for an `out` parameter.
    pub fn take_snapshot(&mut self, operand: &mut Operand) -> Checked<()> {
        let is_open = self.as_array(operand.ty).is_some_and(|(_, size)| size == Size::Open);
        let can_change = operand.place().is_some_and(|place| {
            place.constant_as.is_none() && !place.memory.intersects(Memory::WRITEONLY | Memory::READONLY)
        });
        if can_change && !is_open && !self.holds(operand.ty).intersects(Holds::HANDLE | Holds::BLOCK) {
            let value = self.value(operand)?;
            if let Form::Place(place) = &mut operand.form {
                place.snapshot = Some(value);
            }
        }
        Ok(())
    }
}
