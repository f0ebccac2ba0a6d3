//! Interface blocks.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Annotation, Span, Type};
use spivot_preprocess::Name;

use super::declarations::Declared;
use super::heaps::concerns_heap;
use super::layout_table::{COMPONENT, Key, On};
use super::lower_types::{Layout, Packing};
use super::qualifiers::{Annotations, Flags, Qualifiers, Storage};
use super::scopes::Meaning;
use super::types::{Holds, MemberDef};
use super::variables::VariableId;
use super::{Checked, Checker, Memory, Reported, ensure, fail};
use crate::language::{Extension as E, Gate, Stage};
use crate::syntax::{BlockSyntax, Declarator};
use crate::ty::{Precision, StructId, Ty};

pub struct Block {
    /// As `build_block` last made it. A reference's is reserved from the start.
    pub ty: Type,
    pub size: u64,
    pub packing: Option<Packing>,
    pub annotations: Annotations,
    /// For a `buffer_reference`: the alignment of its address.
    pub reference_alignment: Option<u32>,
    /// For a `buffer_reference`: the qualifiers of its references that all members have been given.
    pub reference_memory: Memory,
    /// Whether the last member's size is known only at run time.
    pub has_runtime_array: bool,
    /// Whether its members may have changed since `ty` was made.
    pub is_stale: bool,
}

/// A member as it is declared, with what it takes from its block.
pub struct DeclaredMember {
    pub definition: MemberDef,
    pub qualifiers: Qualifiers,
}

const IO_BLOCKS: Gate =
    Gate::since(150, 320).or(&[E::ARB_separate_shader_objects, E::EXT_shader_io_blocks, E::OES_shader_io_blocks]);

impl Checker<'_> {
    pub fn block(&mut self, syntax: &BlockSyntax) {
        if self.declare_block(syntax).is_ok() {
            return;
        }
        let members =
            syntax.members.iter().flat_map(|member| &member.declarators).filter(|_| syntax.instance.is_none());
        for declarator in members.chain(&syntax.instance) {
            self.declare_faulty(declarator.name, declarator.span);
        }
        self.declare_faulty(syntax.name, syntax.span);
    }

    fn declare_block(&mut self, syntax: &BlockSyntax) -> Checked<()> {
        let span = syntax.span;
        ensure!(self, self.scopes.is_global(), span, "a block can only be declared at global scope");
        let qualifiers = self.read_qualifiers(&syntax.qualifiers, Storage::Global, On::BLOCK)?;
        let storage = self.block_storage(&qualifiers, span)?;
        if self.text(syntax.name).starts_with("gl_") {
            return self.redeclare_built_in_block(syntax, &qualifiers, storage);
        }
        if concerns_heap(&qualifiers) {
            return self.heap_block(syntax, &qualifiers, storage);
        }
        ensure!(self, syntax.name != Name::EMPTY, span, "this block needs a name");
        let packing = self.block_packing(&qualifiers, storage, span)?;
        let id = if qualifiers.has(Key::Reference) {
            self.begin_reference(syntax, &qualifiers, packing)?
        } else {
            ensure!(
                self,
                !qualifiers.has(Key::ReferenceAlign),
                span,
                "`buffer_reference_align` needs `buffer_reference`"
            );
            if !qualifiers.has(Key::BlockType) {
                self.name_block(syntax.name, storage, span)?;
            }
            self.new_block(self.text(syntax.name), packing, span)
        };
        let mut members = self.read_members(syntax, &qualifiers, storage)?;
        let is_varying = matches!(storage, Storage::In | Storage::Out) && packing.is_none();
        let has_member_locations = is_varying && self.locate_members(&mut members, &qualifiers, storage, syntax)?;
        let buffer = if storage == Storage::Out { self.capture_members(&mut members, &qualifiers)? } else { None };
        self.complete_block(id, members, storage)?;
        if qualifiers.has(Key::BlockType) {
            return self.name_block_type(syntax, &qualifiers, id);
        }
        if qualifiers.has(Key::Reference) && syntax.instance.is_none() {
            return Ok(());
        }
        let variable = self.block_variable(id, syntax.instance.as_ref(), &qualifiers, storage, span)?;
        match storage {
            Storage::Uniform if qualifiers.has(Key::PushConstant) => {
                self.check_unbound(variable, &qualifiers, "push_constant", span)?
            }
            Storage::Buffer if qualifiers.has(Key::ShaderRecord) => {
                self.check_unbound(variable, &qualifiers, "shaderRecordEXT", span)?
            }
            Storage::Uniform | Storage::Buffer => self.bind(variable, &qualifiers, span)?,
            Storage::Shared => self.note_shared(variable, true, span)?,
            Storage::In | Storage::Out if is_varying => {
                let own = self.without_vertices(variable, qualifiers.flags, span)?;
                ensure!(
                    self,
                    !has_member_locations || own == Ty::Struct(id),
                    span,
                    "the members of an array of blocks cannot have locations"
                );
                if !has_member_locations {
                    self.locate_varying(variable, own, &qualifiers, span)?;
                }
                if storage == Storage::Out {
                    self.note_output(variable, &qualifiers, buffer);
                }
            }
            Storage::In | Storage::Out => self.note_single("taskNV", span)?,
            _ => self.stage_data(variable, &qualifiers, span)?,
        }
        self.name_block_variable(variable, id, syntax.instance.as_ref())
    }

    fn block_storage(&mut self, qualifiers: &Qualifiers, span: Span) -> Checked<Storage> {
        let is_plain = !qualifiers.is_const && qualifiers.precision == Precision::None;
        ensure!(self, is_plain, span, "a block cannot be `const` or have a precision");
        let Some(storage) = qualifiers.storage else {
            return fail!(self, span, "a block needs `uniform`, `buffer`, `in` or `out`");
        };
        let name = storage.name();
        self.require(storage.gate(), format_args!("this `{name}` block"), span)?;
        match (storage, self.language.stage) {
            (Storage::In, Stage::Vertex)
            | (Storage::Out, Stage::Fragment)
            | (Storage::TaskPayload | Storage::TileImage, _) => {
                return fail!(self, span, "a {} shader cannot have this `{name}` block", self.language.stage.name());
            }
            (Storage::In | Storage::Out, Stage::Vertex | Stage::Fragment) => {
                self.require(IO_BLOCKS, format_args!("an `{name}` block"), span)?
            }
            (Storage::Uniform, _) => {
                self.require(Gate::since(140, 300).or(&[E::ARB_uniform_buffer_object]), "a uniform block", span)?
            }
            (Storage::Shared, _) => self.require(Gate::any(&[E::EXT_shared_memory_block]), "a shared block", span)?,
            _ => {}
        }
        let takes_memory = matches!(storage, Storage::Buffer | Storage::Uniform | Storage::Shared);
        ensure!(
            self,
            takes_memory || qualifiers.memory.is_empty(),
            span,
            "this `{name}` block cannot be `{}`",
            qualifiers.memory.words()
        );
        Ok(storage)
    }

    pub fn block_packing(&mut self, qualifiers: &Qualifiers, storage: Storage, span: Span) -> Checked<Option<Packing>> {
        let is_pushed = qualifiers.has(Key::PushConstant);
        let default = self.interface.defaults.get(&storage).and_then(|defaults| defaults.0).filter(|_| !is_pushed);
        let packing = qualifiers.packing().or(default).or(match storage {
            Storage::Uniform if !is_pushed => Some(Packing::Std140),
            Storage::Uniform | Storage::Buffer | Storage::Shared => Some(Packing::Std430),
            _ => qualifiers.flags.contains(Flags::PER_TASK).then_some(Packing::Std430),
        });
        if storage == Storage::Uniform && !is_pushed && packing == Some(Packing::Std430) {
            self.require(Gate::any(&[E::EXT_scalar_block_layout]), "a uniform block in `std430`", span)?;
        }
        Ok(packing)
    }

    /// Blocks of different storage may have one name.
    pub fn name_block(&mut self, name: Name, storage: Storage, span: Span) -> Checked<()> {
        let is_new = self.interface.block_names.insert((storage, name));
        ensure!(self, is_new, span, "there is a `{}` block `{}` already", storage.name(), self.text(name));
        if self.scopes.get(name) == Some(Meaning::BlockName) {
            Ok(())
        } else {
            self.declare(name, Meaning::BlockName, span)
        }
    }

    /// A block without members.
    pub fn new_block(&mut self, name: &str, packing: Option<Packing>, span: Span) -> StructId {
        let name = self.b.symbol(name);
        let id = self.new_struct(name, span);
        let annotations = Annotations::from_iter([Annotation::new(Decoration::Block, &[])]);
        let block = Block {
            ty: Type::VOID,
            size: 0,
            packing,
            annotations,
            reference_alignment: None,
            reference_memory: Memory::empty(),
            has_runtime_array: false,
            is_stale: true,
        };
        let definition = &mut self.structs[id.0 as usize];
        (definition.block, definition.holds) = (Some(block), Holds::BLOCK);
        id
    }

    pub fn read_members(
        &mut self,
        syntax: &BlockSyntax,
        block: &Qualifiers,
        storage: Storage,
    ) -> Checked<Vec<DeclaredMember>> {
        let (mut members, mut outcome) = (Vec::with_capacity(syntax.members.len()), Ok(()));
        for declaration in &syntax.members {
            let (qualifiers, ty) =
                (self.read_qualifiers(&declaration.qualifiers, storage, On::MEMBER), self.member_type(&declaration.ty));
            for declarator in &declaration.declarators {
                let (Ok(qualifiers), Ok(ty)) = (&qualifiers, ty) else {
                    outcome = Err(Reported);
                    continue;
                };
                outcome = outcome.and(
                    self.read_member(qualifiers, ty, declarator, block, storage).map(|member| members.push(member)),
                );
            }
        }
        outcome.map(|()| members)
    }

    fn read_member(
        &mut self,
        own: &Qualifiers,
        ty: Ty,
        declarator: &Declarator,
        block: &Qualifiers,
        storage: Storage,
    ) -> Checked<DeclaredMember> {
        let (name, span) = (declarator.name, declarator.span);
        let is_alike = own.storage.is_none_or(|stated| stated == storage) && !own.is_const;
        ensure!(self, is_alike, span, "a member must have the storage of its block, `{}`", storage.name());
        let mut qualifiers = own.clone();
        let overridden =
            [Flags::INTERPOLATION, Flags::AUXILIARY].into_iter().filter(|&group| own.flags.intersects(group));
        qualifiers.flags |= block.flags.difference(overridden.collect());
        qualifiers.memory |= block.memory;
        let ty = self.with_sizes(ty, &declarator.sizes, span)?;
        let (ty, holds) = (self.with_view_count(ty, qualifiers.flags, 0), self.holds(ty));
        let is_barred = holds.intersects(Holds::HANDLE | Holds::COOPERATIVE | Holds::POINTER | Holds::NO_LAYOUT);
        ensure!(self, !is_barred, span, "a block cannot hold a `{}`", self.describe(ty));
        let takes_memory =
            matches!(storage, Storage::Buffer | Storage::Uniform | Storage::Shared) || holds.contains(Holds::REFERENCE);
        ensure!(self, takes_memory || own.memory.is_empty(), span, "this member cannot be `{}`", own.memory.words());
        let alignment = own.get(Key::Align).or(block.get(Key::Align)).unwrap_or(1);
        ensure!(self, alignment.is_power_of_two(), span, "`align` must be a power of two");
        let default = self.interface.defaults.get(&storage).is_some_and(|defaults| defaults.1);
        let is_shared = storage == Storage::Shared && qualifiers.memory.scope().is_none();
        let definition = MemberDef {
            precision: self.precision_of(own.precision, ty, span)?,
            memory: if is_shared { qualifiers.memory | Memory::WORKGROUPCOHERENT } else { qualifiers.memory },
            is_precise: qualifiers.flags.contains(Flags::PRECISE),
            is_row_major: own.get(Key::RowMajor).or(block.get(Key::RowMajor)).map_or(default, |value| value == 1),
            offset: own.get(Key::Offset),
            alignment,
            ..MemberDef::new(name, self.symbol(name), ty, span)
        };
        Ok(DeclaredMember { definition, qualifiers })
    }

    /// If any member has a location, all get one. Tells whether they did.
    fn locate_members(
        &mut self,
        members: &mut [DeclaredMember],
        block: &Qualifiers,
        storage: Storage,
        syntax: &BlockSyntax,
    ) -> Checked<bool> {
        let is_stated =
            members.iter().any(|member| member.qualifiers.has(Key::Location) || member.qualifiers.has(COMPONENT));
        let dimensions = syntax.instance.as_ref().map_or(0, |instance| instance.sizes.len());
        let is_array = dimensions > usize::from(self.arrayed(storage, block.flags).is_some());
        let mut next = block.get(Key::Location);
        for DeclaredMember { definition, qualifiers } in members {
            let (ty, span) = (definition.ty, definition.span);
            self.check_name(definition.name, span)?;
            self.check_varying(ty, storage, qualifiers.flags, span)?;
            ensure!(self, !qualifiers.has(Key::Offset), span, "an input or output has no `offset`");
            ensure!(
                self,
                !is_array || !qualifiers.has(Key::Location),
                span,
                "a member of an array of blocks cannot have a location"
            );
            if is_stated {
                let Some(location) = qualifiers.get(Key::Location).or(next) else {
                    return fail!(self, span, "this member needs a location, or its block does");
                };
                let ty = self.without_views(ty, qualifiers.flags.contains(Flags::PER_VIEW));
                self.occupy(location, ty, storage, qualifiers, span)?;
                definition.decorations =
                    self.b.intern_decorations(&[Annotation::new(Decoration::Location, &[location])]);
                next = next.map(|_| location + self.location_count(ty, storage));
            }
        }
        Ok(is_stated)
    }

    /// Gives offsets to the members that transform feedback captures. The result is their buffer, if there are any.
    pub fn capture_members(&mut self, members: &mut [DeclaredMember], block: &Qualifiers) -> Checked<Option<u32>> {
        let (buffer, mut next, mut is_captured) =
            (self.feedback_buffer(block, None)?, block.get(Key::XfbOffset), false);
        for DeclaredMember { definition, qualifiers } in members {
            self.feedback_buffer(qualifiers, Some(buffer))?;
            let stream = qualifiers.get(Key::Stream).zip(block.get(Key::Stream));
            ensure!(
                self,
                stream.is_none_or(|(own, its)| own == its),
                definition.span,
                "a member must be in the `stream` of its block"
            );
            let stated = qualifiers.get(Key::XfbOffset);
            if stated.or(next).is_some() {
                let (start, end) = self.capture(buffer, definition.ty, stated, next.unwrap_or(0), definition.span)?;
                (definition.offset, next, is_captured) = (Some(start), next.map(|_| end), true);
            }
        }
        Ok(is_captured.then_some(buffer))
    }

    pub fn block_variable(
        &mut self,
        id: StructId,
        instance: Option<&Declarator>,
        qualifiers: &Qualifiers,
        storage: Storage,
        span: Span,
    ) -> Checked<VariableId> {
        let (name, span) = instance.map_or((Name::EMPTY, span), |instance| (instance.name, instance.span));
        let ty =
            instance.map_or(Ok(Ty::Struct(id)), |instance| self.with_sizes(Ty::Struct(id), &instance.sizes, span))?;
        if matches!(storage, Storage::Uniform | Storage::Buffer) && !self.language.has(E::EXT_nonuniform_qualifier) {
            self.check_open_sizes(ty, span)?;
        }
        let space = match storage {
            Storage::Uniform if qualifiers.has(Key::PushConstant) => StorageClass::PushConstant,
            Storage::Uniform => StorageClass::Uniform,
            Storage::Buffer if qualifiers.has(Key::ShaderRecord) => StorageClass::ShaderRecordBufferKHR,
            other => other.space(),
        };
        let variable = self.add_global(self.text(name), ty, Layout::default(), storage, space, span);
        self.apply_qualities(variable, Declared { name, ty, storage, qualifiers, precision: Precision::None, span });
        if qualifiers.has_annotations() || !qualifiers.memory.is_empty() {
            // The members have the rest.
            let whole =
                Qualifiers { flags: qualifiers.flags & (Flags::PATCH | Flags::PER_VERTEX), ..qualifiers.clone() };
            let mut annotations = whole.annotations();
            if storage == Storage::Buffer {
                annotations.extend(self.memory_annotations(qualifiers.memory));
            }
            self.decorate_variable(variable, &annotations);
        }
        Ok(variable)
    }

    fn check_unbound(
        &mut self,
        variable: VariableId,
        qualifiers: &Qualifiers,
        what: &'static str,
        span: Span,
    ) -> Checked<()> {
        ensure!(
            self,
            !qualifiers.has(Key::Binding) && !qualifiers.has(Key::Set),
            span,
            "a `{what}` block has no set or binding"
        );
        ensure!(
            self,
            self.as_array(self.variables[variable].ty).is_none(),
            span,
            "a `{what}` block cannot be an array"
        );
        if self.language.has(E::NV_push_constant_bank) { Ok(()) } else { self.note_single(what, span) }
    }

    pub fn name_block_variable(
        &mut self,
        variable: VariableId,
        id: StructId,
        instance: Option<&Declarator>,
    ) -> Checked<()> {
        if let Some(instance) = instance {
            return self.declare(instance.name, Meaning::Variable(variable), instance.span);
        }
        (0..self.structs[id.0 as usize].members.len()).try_for_each(|index| {
            let member = &self.structs[id.0 as usize].members[index];
            self.declare(member.name, Meaning::Member(variable, index as u32), member.span)
        })
    }
}
