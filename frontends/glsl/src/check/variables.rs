//! Variables, and the operands that name them.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Op, Span, Statement, Type, Value};
use spivot_preprocess::Name;

use super::heaps::HeapView;
use super::lower_types::Layout;
use super::qualifiers::Storage;
use super::scopes::Meaning;
use super::{Checked, Checker, Form, Memory, Operand, Place, Reported, fail};
use crate::built_ins::variables::VariableFlags;
use crate::ty::{Precision, Size, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VariableId(u32);
cranelift_entity::entity_impl!(VariableId, "variable");

#[derive(Clone)]
pub struct Variable {
    pub ty: Ty,
    /// A pointer if there is a `space`. A constant, and a `const` parameter, is its value.
    pub value: Value,
    pub space: Option<StorageClass>,
    pub storage: Storage,
    pub layout: Layout,
    pub memory: Memory,
    pub precision: Precision,
    pub is_non_uniform: bool,
    /// What it is, if it cannot be written: "a uniform".
    pub constant_as: Option<&'static str>,
    /// For an array without a size: one more than the highest constant index so far.
    pub implicit_size: u32,
    /// An array of resources without a size, which is indexed at run time.
    pub is_runtime_array: bool,
    /// If `value` is a descriptor heap, the part of it that this is.
    pub heap: Option<Box<HeapView>>,
    pub is_used: bool,
    pub is_written: bool,
    pub built_in_flags: VariableFlags,
    pub span: Span,
}

impl Variable {
    pub fn new(ty: Ty, value: Value, space: Option<StorageClass>, storage: Storage, span: Span) -> Variable {
        Variable {
            ty,
            value,
            space,
            storage,
            layout: Layout::default(),
            memory: Memory::empty(),
            precision: Precision::None,
            is_non_uniform: false,
            constant_as: None,
            implicit_size: 0,
            is_runtime_array: false,
            heap: None,
            is_used: false,
            is_written: false,
            built_in_flags: VariableFlags::empty(),
            span,
        }
    }
}

impl Checker<'_> {
    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable)
    }

    /// All local variables stand at the start of their function, since a `case` may skip a declaration.
    pub fn add_local(&mut self, pointee: Type, span: Span) -> Value {
        let ty = self.b.types.pointer(StorageClass::Function, pointee);
        let variable = self.b.add(spivot_ir::Place::Local, Op::Variable, ty, &[], &[], span);
        Statement::push_inst(&mut self.body.variables, variable);
        variable
    }

    /// A new variable in the module, which no name means yet.
    pub fn add_global(
        &mut self,
        name: &str,
        ty: Ty,
        layout: Layout,
        storage: Storage,
        space: StorageClass,
        span: Span,
    ) -> VariableId {
        let pointee = self.lay_out(ty, layout).ty;
        let value = self.b.add_global(name, space, pointee, None);
        self.b[value].span = span;
        let constant_as = match storage {
            Storage::In => Some("an input"),
            Storage::Uniform => Some("a uniform"),
            _ if space == StorageClass::ShaderRecordBufferKHR => Some("a shader record"),
            Storage::HitAttribute if self.language.stage != crate::Stage::Intersection => {
                Some("outside an intersection shader, a hit attribute")
            }
            Storage::TaskPayload if self.language.stage == crate::Stage::Mesh => {
                Some("in a mesh shader, the task's payload")
            }
            _ => None,
        };
        self.add_variable(Variable { layout, constant_as, ..Variable::new(ty, value, Some(space), storage, span) })
    }

    /// SPIR-V wants to be told whether the references in a variable or parameter may alias.
    pub fn mark_aliasing(&mut self, value: Value, ty: Ty, memory: Memory) {
        if !matches!(self.innermost(ty), Ty::Reference(_)) {
            return;
        }
        let is_in_memory = self.b.space(value).is_some_and(|space| space != StorageClass::PhysicalStorageBuffer);
        let decoration = match (is_in_memory, memory.contains(Memory::RESTRICT)) {
            (true, true) => Decoration::RestrictPointer,
            (true, false) => Decoration::AliasedPointer,
            (false, true) => Decoration::Restrict,
            (false, false) => Decoration::Aliased,
        };
        self.b.decorate(value, decoration, &[]);
    }

    /// Gives a variable the type that its declaration could not yet tell. No access chain depends on that.
    pub fn retype(&mut self, id: VariableId, ty: Ty) {
        let Variable { value, space, layout, .. } = self.variables[id];
        let pointee = self.lay_out(ty, layout).ty;
        self.variables[id].ty = ty;
        if let Some(space) = space {
            self.b[value].ty = self.b.types.pointer(space, pointee);
        }
    }

    /// Gives a size to an array that was declared without one.
    pub fn resize(&mut self, id: VariableId, size: Size, span: Span) -> Checked<()> {
        let Some((element, _)) = self.as_array(self.variables[id].ty) else { return Ok(()) };
        self.check_implicit_size(self.variables[id].implicit_size, size, span)?;
        let ty = self.array_of(element, size);
        self.retype(id, ty);
        Ok(())
    }

    pub fn check_implicit_size(&mut self, implicit: u32, size: Size, span: Span) -> Checked<()> {
        match size {
            Size::Fixed(count) if count < implicit => {
                fail!(self, span, "a size of {count} is too small: index {} is used", implicit - 1)
            }
            _ => Ok(()),
        }
    }

    pub fn name(&mut self, name: Name, span: Span) -> Checked<Operand> {
        match self.scopes.get(name) {
            Some(meaning) => self.operand_for(meaning, name, span),
            None if self.text(name).starts_with("gl_") => self.first_use_of_built_in(name, span),
            None => Err(self.undeclared(name, "variable", span)),
        }
    }

    pub fn operand_for(&mut self, meaning: Meaning, name: Name, span: Span) -> Checked<Operand> {
        match meaning {
            Meaning::Variable(id) if !self.variables[id].built_in_flags.is_empty() => self.read_built_in(id, span),
            Meaning::Variable(id) => Ok(self.variable(id, span)),
            Meaning::Member(id, index) => {
                let block = self.variable(id, span);
                self.member(block, index, span)
            }
            Meaning::Functions(set) => self.function_as_operand(set, name, span),
            Meaning::Type(_) => fail!(self, span, "`{}` is a type, not a value", self.text(name)),
            Meaning::BlockName | Meaning::BlockType(_) => {
                fail!(self, span, "`{}` is the name of a block, not of its instance", self.text(name))
            }
            Meaning::Split(_) => {
                let refusal = "holds an opaque type, so only its members can be used";
                Err(self.unsupported(span, format_args!("`{}` {refusal}", self.text(name))))
            }
            Meaning::Faulty => Err(Reported),
        }
    }

    #[inline]
    pub fn variable(&mut self, id: VariableId, span: Span) -> Operand {
        let variable = &mut self.variables[id];
        variable.is_used = true;
        let Variable { ty, value, space, mut memory, precision, is_non_uniform, constant_as, .. } = *variable;
        if self.options.orders_by_use {
            self.interface.mentions.push((self.body.function, value));
        }
        let Some(space) = space else {
            return Operand { ty, form: Form::Value(value), precision, is_non_uniform, span };
        };
        // The qualifiers of a reference are about what it refers to.
        if !memory.is_empty() && matches!(self.innermost(ty), Ty::Reference(_)) {
            memory = Memory::empty();
        }
        let mut place =
            Place { memory, variable: Some(id), constant_as, ..Place::new(value, space, self.b.pointee(value)) };
        if let Some(view) = &self.variables[id].heap {
            place = self.enter_heap(place, &view.clone(), span);
        }
        Operand { ty, form: Form::Place(place), precision, is_non_uniform, span }
    }
}
