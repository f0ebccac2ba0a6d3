//! Declarations of variables that are no blocks.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Span, Value};
use spivot_preprocess::Name;

use super::layout_table::{Key, On};
use super::lower_types::Layout;
use super::modes::MICROMAP_SWITCH;
use super::qualifiers::{Flags, Qualifiers, Storage};
use super::scopes::Meaning;
use super::types::Holds;
use super::variables::{Variable, VariableId};
use super::{Checked, Checker, Memory, Operand, ensure, fail};
use crate::language::{Extension as E, Gate, NEVER};
use crate::syntax::{Declaration, Declarator, ExprId, ExprKind, Qualifier, QualifierKind, TypeKind};
use crate::ty::{Opaque, Precision, Size, Ty};

/// A variable as its declaration has it.
#[derive(Clone, Copy)]
pub struct Declared<'d> {
    pub name: Name,
    pub ty: Ty,
    pub storage: Storage,
    pub qualifiers: &'d Qualifiers,
    pub precision: Precision,
    pub span: Span,
}

struct Initial {
    value: Value,
    is_constant: bool,
    precision: Precision,
}

const RUNTIME_CONSTANTS: Gate = Gate::since(420, NEVER).or(&[E::ARB_shading_language_420pack]);
const RUNTIME_GLOBALS: Gate = Gate::since(0, NEVER).or(&[E::EXT_shader_non_constant_global_initializers]);

impl Checker<'_> {
    pub fn declaration(&mut self, declaration: &Declaration) {
        if let Some(block) = self.as_block_type(&declaration.ty) {
            return self.buffers_of_type(block, declaration);
        }
        let implied = if self.scopes.is_global() { Storage::Global } else { Storage::Local };
        let qualifiers = self.read_qualifiers(&declaration.qualifiers, implied, On::VARIABLE);
        let ty = self.resolve_type(&declaration.ty);
        for declarator in &declaration.declarators {
            let declared = match (&qualifiers, ty) {
                (Ok(qualifiers), Ok(ty)) => self.declarator(qualifiers, implied, ty, declarator),
                _ => Err(super::Reported),
            };
            if declared.is_err() {
                self.declare_faulty(declarator.name, declarator.span);
            }
        }
        if let (true, Ok(qualifiers), Ok(ty)) = (declaration.declarators.is_empty(), &qualifiers, ty) {
            _ = self.type_alone(declaration, qualifiers, ty);
        }
    }

    /// A declaration that names no variable.
    fn type_alone(&mut self, declaration: &Declaration, qualifiers: &Qualifiers, ty: Ty) -> Checked<()> {
        let span = declaration.ty.span;
        if let Some(storage) = qualifiers.storage {
            self.require(storage.gate(), format_args!("a declaration with `{}`", storage.name()), span)?;
        }
        if qualifiers.precision != Precision::None {
            self.precision_of(qualifiers.precision, ty, span)?;
        }
        if ty == Ty::Opaque(Opaque::AtomicCounter) {
            self.set_counter_offset(qualifiers, span)?;
        } else if !matches!(declaration.ty.kind, TypeKind::Struct(_)) {
            self.warn(span, "this declares nothing");
        }
        Ok(())
    }

    fn declarator(
        &mut self,
        qualifiers: &Qualifiers,
        implied: Storage,
        base: Ty,
        declarator: &Declarator,
    ) -> Checked<()> {
        let (name, span) = (declarator.name, declarator.span);
        let storage = qualifiers.storage.unwrap_or(implied);
        let mut ty = self.with_sizes(base, &declarator.sizes, span)?;
        self.check_storage(qualifiers, implied, ty, span)?;
        let mut precision = self.precision_of(qualifiers.precision, ty, span)?;
        let initial = match declarator.initializer {
            Some(expression) => Some(self.initial_value(expression, &mut ty, storage, span)?),
            None => None,
        };
        if let Some(initial) = &initial
            && qualifiers.is_const
            && qualifiers.precision == Precision::None
            && !self.language.is_es
        {
            precision = if initial.is_constant { Precision::None } else { precision.max(initial.precision) };
        }
        let declared = Declared { name, ty, storage, qualifiers, precision, span };
        let text = self.text(name);
        if let Some(Initial { value, is_constant: true, .. }) = initial
            && text == MICROMAP_SWITCH
            && qualifiers.layout.is_empty()
        {
            return self.set_micromap_switch(value, span);
        }
        let is_reserved = text.starts_with("gl_") && qualifiers.stated(Decoration::BuiltIn).is_none();
        if implied == Storage::Global && is_reserved && self.is_built_in(name) {
            ensure!(self, initial.is_none(), span, "a built-in cannot have an initialiser");
            return self.redeclare_built_in(declared);
        }
        if let Some(mode) = qualifiers.layout.iter().find(|entry| matches!(entry.key, Key::Mode(_) | Key::Reference)) {
            return fail!(self, mode.span, "`layout({})` cannot qualify this variable", mode.name);
        }
        if initial.is_none() && self.give_size_later(declared)? {
            return Ok(());
        }
        let meaning = match (storage, initial) {
            (_, None) if qualifiers.is_const => return fail!(self, span, "a `const` variable needs an initialiser"),
            (_, Some(initial)) if qualifiers.is_const && initial.is_constant => {
                Meaning::Variable(self.constant(declared, initial.value)?)
            }
            (Storage::Local | Storage::Global | Storage::Shared, initial) => {
                Meaning::Variable(self.own_variable(declared, initial)?)
            }
            (Storage::Uniform, Some(Initial { is_constant: false, .. })) => {
                return fail!(self, span, "a uniform's initialiser must be constant");
            }
            (Storage::Uniform, initial) => self.uniform(declared, text, initial.map(|initial| initial.value))?,
            (_, _) => Meaning::Variable(self.interface_variable(declared)?),
        };
        self.declare(name, meaning, span)
    }

    fn check_storage(&mut self, qualifiers: &Qualifiers, implied: Storage, ty: Ty, span: Span) -> Checked<()> {
        let (storage, holds) = (qualifiers.storage.unwrap_or(implied), self.holds(ty));
        ensure!(self, ty != Ty::Void, span, "a variable cannot be `void`");
        if let Some(stated) = qualifiers.storage {
            let name = stated.name();
            ensure!(self, implied == Storage::Global, span, "a local variable cannot be `{name}`");
            ensure!(self, !qualifiers.is_const, span, "`const` cannot be combined with `{name}`");
            let is_for_blocks = matches!(stated, Storage::Buffer | Storage::ResourceHeap | Storage::SamplerHeap);
            ensure!(self, !is_for_blocks, span, "a `{name}` variable must be a member of a block");
            self.require(stated.gate(), format_args!("a global `{name}` variable"), span)?;
            let is_own = holds.intersects(Holds::STATE | Holds::COOPERATIVE | Holds::POINTER);
            ensure!(self, !is_own, span, "a `{}` cannot be `{name}`: it belongs to one invocation", self.describe(ty));
        }
        let is_wrapped = holds.contains(Holds::STATE) && matches!(self.innermost(ty), Ty::Struct(_));
        ensure!(self, !is_wrapped, span, "a variable cannot be a struct that holds a ray query or a hit object");
        if holds.contains(Holds::HANDLE) && !holds.contains(Holds::STATE) {
            let is_resource = matches!(storage, Storage::Uniform | Storage::TileImage);
            ensure!(self, is_resource, span, "a `{}` can only be a uniform or a parameter", self.describe(ty));
        }
        ensure!(self, !qualifiers.is_const || !holds.contains(Holds::REFERENCE), span, "a reference cannot be `const`");
        let is_specialised = qualifiers.has(Key::ConstantId);
        ensure!(self, qualifiers.is_const || !is_specialised, span, "`constant_id` needs `const`");
        self.check_memory(qualifiers.memory, ty, storage, span)
    }

    /// Sets the sizes that `ty` leaves open.
    fn initial_value(&mut self, expression: ExprId, ty: &mut Ty, storage: Storage, span: Span) -> Checked<Initial> {
        let is_empty = matches!(self.tree[expression].kind, ExprKind::List(list) if self.tree.list(list).is_empty());
        let is_allowed = matches!(storage, Storage::Local | Storage::Global | Storage::Uniform)
            || storage == Storage::Shared && is_empty;
        ensure!(self, is_allowed, span, "this `{}` variable cannot have an initialiser", storage.name());
        ensure!(self, !self.is_handle(*ty), span, "a `{}` cannot have an initialiser", self.describe(*ty));
        let operand = if is_empty { self.null_initializer(*ty, span)? } else { self.initializer(expression, *ty)? };
        *ty = operand.ty;
        let value = self.value(&operand)?;
        let is_constant = self.b.is_early(value) && !self.tree[expression].has_assignment;
        Ok(Initial { value, is_constant, precision: operand.precision })
    }

    /// Whether this declares again, with its size, an array that was declared without one.
    fn give_size_later(&mut self, declared: Declared) -> Checked<bool> {
        let Some(Meaning::Variable(id)) = self.scopes.get_here(declared.name) else { return Ok(false) };
        let old = &self.variables[id];
        match (self.as_array(old.ty), self.as_array(declared.ty)) {
            (Some((element, Size::Open)), Some((same, size))) if element == same && old.storage == declared.storage => {
                self.resize(id, size, declared.span).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn constant(&mut self, declared: Declared, mut value: Value) -> Checked<VariableId> {
        let Declared { ty, span, .. } = declared;
        if let Some(id) = declared.qualifiers.get(Key::ConstantId) {
            ensure!(
                self,
                matches!(ty, Ty::Scalar(_)),
                span,
                "`constant_id` is for a scalar, not a `{}`",
                self.describe(ty)
            );
            let is_plain = self.b[value].place == spivot_ir::Place::Constant;
            ensure!(self, is_plain, span, "the default of a specialisation constant cannot depend on another");
            ensure!(self, self.interface.constant_ids.insert(id), span, "`constant_id = {id}` is used already");
            self.b.span = span;
            value = self.b.specialisation_constant(id, value);
        }
        if !declared.qualifiers.decorations.is_empty() {
            return Err(self.unsupported(span, "a constant cannot have a `spirv_decorate`"));
        }
        if self.b[value].place == spivot_ir::Place::Spec && self.b.name(value).is_empty() {
            self.b[value].name = self.symbol(declared.name);
        }
        let variable = Variable::new(ty, value, None, declared.storage, span);
        Ok(self.add_variable(Variable { precision: declared.precision, ..variable }))
    }

    /// A local, global or shared variable.
    fn own_variable(&mut self, declared: Declared, initial: Option<Initial>) -> Checked<VariableId> {
        let Declared { name, ty, storage, qualifiers, span, .. } = declared;
        self.check_open_sizes(ty, span)?;
        if storage != Storage::Shared {
            self.require_variables_of(ty, span)?;
        }
        if qualifiers.is_const {
            let may_vary =
                storage == Storage::Local || self.language.has(E::EXT_shader_non_constant_global_initializers);
            ensure!(self, may_vary, span, "the initialiser of a global `const` must be a constant expression");
            ensure!(
                self,
                !qualifiers.has(Key::ConstantId),
                span,
                "the default of a specialisation constant must be constant"
            );
            if storage == Storage::Local && !self.language.is_legacy {
                self.require(RUNTIME_CONSTANTS, "a `const` whose initialiser is not constant", span)?;
            }
        }
        // Functions take ray queries by pointer, so that all must be in one storage class.
        let id = if storage == Storage::Local && !self.holds(ty).contains(Holds::STATE) {
            let pointee = self.lower(ty);
            let value = self.add_local(pointee, span);
            self.b[value].name = self.symbol(name);
            self.add_variable(Variable::new(ty, value, Some(StorageClass::Function), storage, span))
        } else {
            let space = if storage == Storage::Shared { StorageClass::Workgroup } else { StorageClass::Private };
            self.add_global(self.text(name), ty, Layout::default(), storage, space, span)
        };
        self.apply_qualities(id, declared);
        if storage == Storage::Shared {
            self.note_shared(id, false, span)?;
        }
        let variable = self.variables[id].value;
        match initial {
            Some(Initial { value, is_constant: true, .. }) if storage != Storage::Local => {
                self.b.set_args(variable, &[value])
            }
            Some(Initial { value, .. }) => {
                if storage == Storage::Global && !self.language.is_legacy {
                    self.require(RUNTIME_GLOBALS, "a global initialiser that is not constant", span)?;
                }
                self.b.span = span;
                self.b.store(variable, value);
            }
            None => {}
        }
        self.variables[id].constant_as = qualifiers.is_const.then_some("a `const` variable");
        Ok(id)
    }

    /// An array's size may be left to its highest index, in its outermost dimension and not in ES.
    pub fn check_open_sizes(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let Some((element, size)) = self.as_array(ty) else { return Ok(()) };
        let is_inner_open = self.sizes(element).any(|size| size == Size::Open);
        ensure!(self, !is_inner_open, span, "only the outermost dimension of an array can be without a size");
        ensure!(self, size != Size::Open || !self.language.is_es, span, "this array needs a size in GLSL ES");
        Ok(())
    }

    /// What any variable takes from its qualifiers.
    pub fn apply_qualities(&mut self, id: VariableId, declared: Declared) {
        let Declared { ty, qualifiers, precision, .. } = declared;
        let variable = &mut self.variables[id];
        (variable.precision, variable.memory) = (precision, qualifiers.memory);
        variable.is_non_uniform = qualifiers.flags.contains(Flags::NON_UNIFORM);
        if variable.storage == Storage::Shared && variable.memory.scope().is_none() {
            variable.memory |= Memory::WORKGROUPCOHERENT;
        }
        let value = variable.value;
        if precision.is_relaxed() {
            self.relax(value);
        }
        if qualifiers.flags.contains(Flags::PRECISE) {
            self.precise.variables.insert(value);
        }
        self.mark_aliasing(value, ty, qualifiers.memory);
        self.decorate_variable(id, &qualifiers.decorations);
    }

    /// `invariant a, b;`, `layout(std430) buffer;`, or the forward declaration of a buffer reference.
    pub fn qualify(&mut self, list: &[Qualifier], names: &[(Name, Span)], span: Span) -> Checked<()> {
        let has_layout = list.iter().any(|qualifier| matches!(qualifier.kind, QualifierKind::Layout(..)));
        if has_layout || names.is_empty() {
            ensure!(self, self.scopes.is_global(), span, "this can only stand at global scope");
            return match names {
                [] => self.set_defaults(list, span),
                &[(name, span)] if self.text(name) == MICROMAP_SWITCH => {
                    let id = self.read_qualifiers(list, Storage::Global, On::VARIABLE)?.get(Key::ConstantId);
                    let default = self.b.bool(false);
                    let value = id.map_or(default, |id| self.b.specialisation_constant(id, default));
                    self.set_micromap_switch(value, span)
                }
                &[(name, span)] if self.text(name).starts_with("gl_") => self.specialise_built_in(list, name, span),
                &[(name, span)] => self.declare_reference_ahead(list, name, span),
                _ => fail!(self, span, "a layout qualifier cannot be added to a variable"),
            };
        }
        let qualifiers = self.read_qualifiers(list, Storage::Out, On::VARIABLE)?;
        let is_plain = qualifiers.storage.is_none()
            && !qualifiers.is_const
            && qualifiers.memory.is_empty()
            && qualifiers.decorations.is_empty();
        let is_addable =
            (Flags::INVARIANT | Flags::PRECISE).contains(qualifiers.flags) && qualifiers.precision == Precision::None;
        ensure!(
            self,
            is_plain && is_addable,
            span,
            "only `invariant` and `precise` can be added to a variable; a declaration needs a type and a name"
        );
        names.iter().try_for_each(|&(name, span)| self.add_flags(qualifiers.flags, name, span))
    }

    /// `layout(constant_id = 1) gl_MaxImageUnits;`
    fn specialise_built_in(&mut self, list: &[Qualifier], name: Name, span: Span) -> Checked<()> {
        let qualifiers = &self.read_qualifiers(list, Storage::Global, On::VARIABLE)?;
        let (is_new, old) = (self.scopes.get(name).is_none(), self.name(name, span)?);
        let Some(value) = self.early_value(&old).filter(|_| is_new && qualifiers.has(Key::ConstantId)) else {
            return fail!(self, span, "only a built-in constant that is not yet used can be given a `constant_id`");
        };
        let declared =
            Declared { name, ty: old.ty, storage: Storage::Global, qualifiers, precision: old.precision, span };
        self.constant(declared, value).map(|id| self.scopes.bind_globally(name, Meaning::Variable(id)))
    }

    fn add_flags(&mut self, flags: Flags, name: Name, span: Span) -> Checked<()> {
        let was_used = |checker: &Self, id: VariableId| checker.variables[id].is_used;
        let was_used = matches!(self.scopes.get(name), Some(Meaning::Variable(id)) if was_used(self, id));
        let operand: Operand = self.name(name, span)?;
        let Some(id) = operand.place().and_then(|place| place.variable) else {
            return fail!(self, span, "`{}` is not a variable", self.text(name));
        };
        self.variables[id].is_used = was_used;
        let Variable { value, storage, .. } = self.variables[id];
        if flags.contains(Flags::PRECISE) {
            self.precise.variables.insert(value);
        }
        if flags.contains(Flags::INVARIANT) {
            let is_varying = storage == Storage::Out || storage == Storage::In && !self.language.since(420, 300);
            ensure!(
                self,
                is_varying && self.scopes.is_global(),
                span,
                "only an output can be `invariant`, at global scope"
            );
            ensure!(self, !was_used, span, "`{}` is used before it is made `invariant`", self.text(name));
            let invariant = [spivot_ir::Annotation::new(Decoration::Invariant, &[])];
            match self.scopes.get(name) {
                Some(Meaning::Member(_, index)) => self.decorate_member(id, index, &invariant),
                _ => self.decorate_variable(id, &invariant),
            }
        }
        Ok(())
    }

    pub fn decorate_as_qualified(&mut self, id: VariableId, qualifiers: &Qualifiers) {
        if qualifiers.has_annotations() {
            self.decorate_variable(id, &qualifiers.annotations());
        }
    }

    #[inline]
    pub fn decorate_variable(&mut self, id: VariableId, annotations: &[spivot_ir::Annotation]) {
        if !annotations.is_empty() {
            let value = self.variables[id].value;
            let old = self.b[value].decorations;
            self.b[value].decorations = self.b.with_decorations(old, annotations);
        }
    }
}
