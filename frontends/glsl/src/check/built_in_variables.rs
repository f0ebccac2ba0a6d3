//! Declares each built-in variable where it is first used, and handles redeclarations.

use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionMode, MemoryAccess};
use spivot_ir::{Annotation, MemoryOperands, Op, Span, Value};
use spivot_preprocess::Name;

use super::blocks::DeclaredMember;
use super::declarations::Declared;
use super::interface::{Arrayed, BuiltInKey};
use super::layout_table::Key;
use super::lower_types::Layout;
use super::modes::MICROMAP_SWITCH;
use super::qualifiers::{Flags, Qualifiers, Storage, flag_annotations};
use super::scopes::Meaning;
use super::types::{Holds, MemberDef};
use super::variables::{Variable, VariableId};
use super::{Checked, Checker, Operand, Reported, ensure, fail};
use crate::built_ins::variables::{
    BLOCKS, BuiltInBlock, BuiltInVariable, VariableFlags, constant_named, variables_named,
};
use crate::language::{Extension as E, Gate, Stage, Stages};
use crate::syntax::{BlockSyntax, Pragmas};
use crate::ty::{Basic, Precision, Size, Ty};

/// The outputs of old fragment shaders, which are ordinary ones at location 0, and whether each is an array.
const LEGACY_OUTPUTS: [(&str, bool); 2] = [("gl_FragColor", false), ("gl_FragData", true)];

/// The flags that make the source see something other than the variable.
const VIEWS: VariableFlags = VariableFlags::TRANSPOSED.union(VariableFlags::BALLOT_MASK).union(VariableFlags::VOLATILE);

fn storage_of(is_output: bool) -> Storage {
    if is_output { Storage::Out } else { Storage::In }
}

fn qualifier_flags(flags: VariableFlags) -> Flags {
    let rows = [
        (VariableFlags::PATCH, Flags::PATCH),
        (VariableFlags::PER_PRIMITIVE, Flags::PER_PRIMITIVE),
        (VariableFlags::PER_VIEW, Flags::PER_VIEW),
        (VariableFlags::PER_TASK, Flags::PER_TASK),
    ];
    rows.into_iter().filter(|row| flags.contains(row.0)).map(|row| row.1).collect()
}

fn has_name(block: &BuiltInBlock, text: &str) -> bool {
    block.instance == text || block.instance.is_empty() && block.members.iter().any(|member| member.name == text)
}

impl Checker<'_> {
    pub fn is_built_in(&self, name: Name) -> bool {
        let text = self.text(name);
        variables_named(text).next().is_some() || BLOCKS.iter().any(|block| has_name(block, text))
    }

    pub fn first_use_of_built_in(&mut self, name: Name, span: Span) -> Checked<Operand> {
        match self.text(name) {
            "gl_WorkGroupSize" => return self.workgroup_size_operand(span),
            MICROMAP_SWITCH => return self.micromap_switch(span).map(|value| Operand::of_value(Ty::BOOL, value, span)),
            _ => {}
        }
        self.declare_built_in(name, span)?;
        self.name(name, span)
    }

    fn declare_built_in(&mut self, name: Name, span: Span) -> Checked<()> {
        let text = self.text(name);
        if let Some(row) = variables_named(text).find(|row| self.language.allows(row.gate)) {
            let id = self.built_in_variable(row, span)?;
            self.scopes.bind_globally(name, Meaning::Variable(id));
            return Ok(());
        }
        if let Some(index) = BLOCKS.iter().position(|block| self.language.allows(block.gate) && has_name(block, text)) {
            let is_declared = self.interface.built_ins.iter().any(|row| row.0 == BuiltInKey::Block(index));
            ensure!(self, !is_declared, span, "`{text}` is left out of the redeclaration of `{}`", BLOCKS[index].block);
            return self.implicit_block(index, name, span);
        }
        if let Some(constant) = constant_named(text) {
            self.require(constant.gate, format_args!("`{text}`"), span)?;
            if let Some(capability) = constant.capability {
                self.declare_capability(capability);
            }
            let (ty, scalar) = (self.lower(constant.ty), self.lower(self.part_type(constant.ty, 0)));
            let parts: Vec<Value> =
                constant.values.iter().map(|&value| self.b.constant(scalar, value as u64)).collect();
            let value = self.b.construct(ty, &parts);
            let id = self.add_variable(Variable::new(constant.ty, value, None, Storage::Global, Span::NONE));
            self.scopes.bind_globally(name, Meaning::Variable(id));
            return Ok(());
        }
        if let Some(&(_, is_array)) = LEGACY_OUTPUTS.iter().find(|row| row.0 == text) {
            return self.legacy_output(name, is_array, span);
        }
        // The row of this stage tells best what is missing.
        let gates = || {
            variables_named(text)
                .map(|row| row.gate)
                .chain(BLOCKS.iter().filter(|block| has_name(block, text)).map(|block| block.gate))
        };
        match gates().find(|gate| gate.stages().contains(self.language.stage.bit())).or(gates().next()) {
            Some(gate) => self.require(gate, format_args!("`{text}`"), span),
            None => Err(self.undeclared(name, "built-in variable", span)),
        }
    }

    fn legacy_output(&mut self, name: Name, is_array: bool, span: Span) -> Checked<()> {
        let text = self.text(name);
        self.require(Gate::ALWAYS.only(Stages::FRAGMENT), format_args!("`{text}`"), span)?;
        ensure!(self, !self.language.since(420, 300), span, "`{text}` is not in this version: declare an `out vec4`");
        let colour = Ty::Vector(Basic::F32, 4);
        let ty = if is_array { self.array_of(colour, Size::Open) } else { colour };
        let id = self.add_global(&text["gl_".len()..], ty, Layout::default(), Storage::Out, Storage::Out.space(), span);
        self.scopes.bind_globally(name, Meaning::Variable(id));
        self.set_location(id, 0);
        self.occupy(0, ty, Storage::Out, &Qualifiers::default(), span)
    }

    fn built_in_type(&mut self, row: &BuiltInVariable) -> Ty {
        let sizes = row.sizes.iter().enumerate().rev();
        sizes.fold(row.ty, |element, (depth, &size)| {
            // Only the outermost size can follow from use.
            let inner_size = if row.ty == Ty::FLOAT { 4 } else { 1 };
            self.array_of(
                element,
                if size > 0 {
                    Size::Fixed(size)
                } else if depth > 0 {
                    Size::Fixed(inner_size)
                } else {
                    Size::Open
                },
            )
        })
    }

    fn built_in_precision(&self, row: &BuiltInVariable) -> Precision {
        match self.takes_precision(row.ty) {
            true if self.language.is_es => row.precision,
            true => Precision::High,
            false => Precision::None,
        }
    }

    fn built_in_variable(&mut self, row: &BuiltInVariable, span: Span) -> Checked<VariableId> {
        let (storage, ty, precision) =
            (storage_of(row.is_output), self.built_in_type(row), self.built_in_precision(row));
        let is_ray = Stages::RAY.contains(self.language.stage.bit());
        let is_volatile = row.flags.contains(VariableFlags::VOLATILE) && is_ray
            || row.built_in == BuiltIn::HelperInvocation
                && self.language.spirv_version >= spivot_ir::spirv::Version(1, 6);
        let mut view = row.flags.intersection(VIEWS);
        view.set(VariableFlags::VOLATILE, is_volatile && self.has_vulkan_memory_model());
        // Several names may mean one built-in, which the module must declare once.
        let key = BuiltInKey::Variable(row.built_in, storage);
        let id = match self.interface.built_ins.iter().find(|known| known.0 == key) {
            Some(&(_, id)) => id,
            None => self.add_built_in(row, ty, is_volatile, span)?,
        };
        let declared = &self.variables[id];
        if view.is_empty() && self.innermost(declared.ty) == row.ty {
            return Ok(id);
        }
        let alias = Variable { ty, precision, built_in_flags: view | VariableFlags::REDECLARABLE, ..declared.clone() };
        Ok(self.add_variable(alias))
    }

    fn add_built_in(&mut self, row: &BuiltInVariable, ty: Ty, is_volatile: bool, span: Span) -> Checked<VariableId> {
        let (storage, precision) = (storage_of(row.is_output), self.built_in_precision(row));
        let ty = match ty {
            Ty::Matrix { basic, columns, rows } if row.flags.contains(VariableFlags::TRANSPOSED) => {
                Ty::Matrix { basic, columns: rows, rows: columns }
            }
            _ if row.flags.contains(VariableFlags::BALLOT_MASK) => Ty::Vector(Basic::U32, 4),
            _ => ty,
        };
        let id = self.add_global(row.name, ty, Layout::default(), storage, storage.space(), span);
        self.interface.built_ins.push((BuiltInKey::Variable(row.built_in, storage), id));
        (self.variables[id].precision, self.variables[id].span) = (precision, Span::NONE);
        let mut flags = qualifier_flags(row.flags);
        let is_flat =
            self.language.stage == Stage::Fragment && !row.is_output && self.holds(ty).contains(Holds::INTEGER);
        flags.set(Flags::FLAT, is_flat);
        let mut annotations = flag_annotations(flags);
        annotations.push(Annotation::new(Decoration::BuiltIn, &[row.built_in.0]));
        annotations.extend(precision.is_relaxed().then(|| Annotation::new(Decoration::RelaxedPrecision, &[])));
        annotations.extend(
            (is_volatile && !self.has_vulkan_memory_model()).then(|| Annotation::new(Decoration::Volatile, &[])),
        );
        self.decorate_variable(id, &annotations);
        self.apply_invariant_pragma(id);
        match row.built_in {
            BuiltIn::PrimitivePointIndicesEXT
            | BuiltIn::PrimitiveLineIndicesEXT
            | BuiltIn::PrimitiveTriangleIndicesEXT => {
                self.size_arrayed(id, Arrayed::OutputPrimitives, span)?;
            }
            BuiltIn::PrimitiveIndicesNV => self.size_arrayed(id, Arrayed::OutputIndices, span)?,
            BuiltIn::SampleMask => self.resize(id, Size::Fixed(1), span)?,
            BuiltIn::FragStencilRefEXT => self.add_mode(ExecutionMode::StencilRefReplacingEXT, &[], span)?,
            _ => {}
        }
        Ok(id)
    }

    /// A built-in that the source sees differently from how the module declares it.
    pub fn read_built_in(&mut self, id: VariableId, span: Span) -> Checked<Operand> {
        let Variable { ty, value, precision, built_in_flags: flags, .. } = self.variables[id];
        self.b.span = span;
        let mask = if flags.contains(VariableFlags::VOLATILE) { MemoryAccess::Volatile } else { MemoryAccess::None };
        let (loaded, wanted) = (self.b.load_with(value, MemoryOperands { mask, ..Default::default() }), self.lower(ty));
        let seen = if flags.contains(VariableFlags::TRANSPOSED) {
            self.b.builder.emit(Op::Transpose, wanted, &[loaded])
        } else {
            let part =
                if flags.contains(VariableFlags::BALLOT_MASK) { self.b.shuffle(loaded, &[0, 1]) } else { loaded };
            self.b.builder.bitcast(wanted, part)
        };
        Ok(self.result(ty, seen, precision, false, span))
    }

    fn built_in_member(&mut self, row: &BuiltInVariable, block: &BuiltInBlock, span: Span) -> DeclaredMember {
        let (name, symbol, ty) =
            (self.names.find(row.name).unwrap_or(Name::EMPTY), self.b.symbol(row.name), self.built_in_type(row));
        let decorations = self.b.intern_decorations(&[Annotation::new(Decoration::BuiltIn, &[row.built_in.0])]);
        let precision = self.built_in_precision(row);
        let mut flags = qualifier_flags(row.flags | block.flags);
        flags.set(Flags::INVARIANT, block.is_output && self.tree.pragmas.contains(Pragmas::INVARIANT_ALL));
        let definition = MemberDef { precision, decorations, gate: row.gate, ..MemberDef::new(name, symbol, ty, span) };
        DeclaredMember { definition, qualifiers: Qualifiers { flags, ..Qualifiers::default() } }
    }

    /// `used` is the name that is the reason for it.
    fn implicit_block(&mut self, index: usize, used: Name, span: Span) -> Checked<()> {
        let block = &BLOCKS[index];
        if let Some(member) = block.members.iter().find(|member| member.name == self.text(used)) {
            self.require(member.gate, format_args!("`{}`", member.name), span)?;
        }
        // A vendor's member that is never mentioned would cost a capability.
        let is_wanted = |row: &&BuiltInVariable| {
            self.language.allows(row.gate)
                && (!row.name.ends_with("NV") && row.built_in != BuiltIn::ViewportMaskNV
                    || self.names.find(row.name).is_some())
        };
        let rows: Vec<&BuiltInVariable> = block.members.iter().filter(is_wanted).collect();
        let members = rows.into_iter().map(|row| self.built_in_member(row, block, span)).collect();
        let size = (!block.instance.is_empty()).then_some(Size::Open);
        self.add_built_in_block(index, members, size, &Qualifiers::default(), span)
    }

    fn add_built_in_block(
        &mut self,
        index: usize,
        mut members: Vec<DeclaredMember>,
        size: Option<Size>,
        qualifiers: &Qualifiers,
        span: Span,
    ) -> Checked<()> {
        let block = &BLOCKS[index];
        let (storage, id) = (storage_of(block.is_output), self.new_block(block.block, None, span));
        let buffer = if block.is_output { self.capture_members(&mut members, qualifiers)? } else { None };
        self.complete_block(id, members, storage)?;
        let ty = size.map_or(Ty::Struct(id), |size| self.array_of(Ty::Struct(id), size));
        let variable = self.add_global(block.instance, ty, Layout::default(), storage, storage.space(), span);
        self.variables[variable].span = Span::NONE;
        self.interface.built_ins.push((BuiltInKey::Block(index), variable));
        self.decorate_variable(variable, &Qualifiers { flags: Flags::empty(), ..qualifiers.clone() }.annotations());
        if block.is_output {
            self.note_output(variable, qualifiers, buffer);
        }
        if size.is_some() {
            if let Some(name) = self.names.find(block.instance) {
                self.scopes.bind_globally(name, Meaning::Variable(variable));
            }
            return self.without_vertices(variable, qualifier_flags(block.flags), span).map(drop);
        }
        for (index, member) in
            (0..).zip(&self.structs[id.0 as usize].members).filter(|(_, member)| member.name != Name::EMPTY)
        {
            self.scopes.bind_globally(member.name, Meaning::Member(variable, index));
        }
        Ok(())
    }

    pub fn redeclare_built_in_block(
        &mut self,
        syntax: &BlockSyntax,
        qualifiers: &Qualifiers,
        storage: Storage,
    ) -> Checked<()> {
        let (text, span) = (self.text(syntax.name), syntax.span);
        self.require(
            Gate::since(150, 320).or(&[
                E::ARB_separate_shader_objects,
                E::EXT_shader_io_blocks,
                E::OES_shader_io_blocks,
            ]),
            "the redeclaration of a built-in block",
            span,
        )?;
        let is_meant = |block: &BuiltInBlock| {
            block.block == text && storage_of(block.is_output) == storage && self.language.allows(block.gate)
        };
        let Some(index) = BLOCKS.iter().position(is_meant) else {
            return fail!(
                self,
                span,
                "a {} shader has no built-in `{}` block `{text}`",
                self.language.stage.name(),
                storage.name()
            );
        };
        let block = &BLOCKS[index];
        let is_declared = self.interface.built_ins.iter().any(|row| row.0 == BuiltInKey::Block(index));
        ensure!(self, !is_declared, span, "`{text}` can be redeclared only once, and before it is used");
        let instance = syntax.instance.as_ref();
        let is_passed_through = instance.is_none() && qualifiers.has(Key::Decorate(Decoration::PassthroughNV));
        let is_named_alike =
            is_passed_through || instance.map_or("", |instance| self.text(instance.name)) == block.instance;

        let size = instance.map(|instance| instance.sizes.first().copied().flatten());
        ensure!(
            self,
            is_named_alike && instance.is_none_or(|it| it.sizes.len() == 1),
            span,
            "`{text}` must keep its instance: `{}`",
            block.instance
        );
        let size = size.map(|size| size.map_or(Ok(Size::Open), |size| self.array_size(size))).transpose()?;
        let mut members = self.read_members(syntax, qualifiers, storage)?;
        for member in &mut members {
            let (name, span) = (self.text(member.definition.name), member.definition.span);
            let Some(row) = block.members.iter().find(|row| row.name == name) else {
                return fail!(self, span, "`{text}` has no member `{name}`");
            };
            let built_in = self.built_in_member(row, block, span);
            let is_alike = self.innermost(member.definition.ty) == row.ty
                && self.sizes(member.definition.ty).count() == row.sizes.len();
            ensure!(self, is_alike, span, "`{name}` must keep its type, `{}`", self.describe(built_in.definition.ty));
            ensure!(self, !member.qualifiers.has(Key::Location), span, "a built-in has no location");
            member.definition.ty = self.with_sizes_of(member.definition.ty, built_in.definition.ty);
            (member.definition.decorations, member.definition.gate) = (built_in.definition.decorations, row.gate);
            member.qualifiers.flags |= built_in.qualifiers.flags;
        }
        self.add_built_in_block(index, members, size, qualifiers, span)
    }

    /// `out float gl_ClipDistance[2];`, or `layout(depth_less) out float gl_FragDepth;`.
    pub fn redeclare_built_in(&mut self, declared: Declared) -> Checked<()> {
        let Declared { name, ty, storage, qualifiers, span, .. } = declared;
        let text = self.text(name);
        let in_blocks = BLOCKS.iter().filter(|block| block.instance.is_empty()).flat_map(|block| block.members);
        let is_any_allowed = self.language.has(E::ARB_separate_shader_objects) && !self.language.since(150, 0);
        let is_allowed = variables_named(text)
            .chain(in_blocks)
            .any(|row| row.name == text && row.flags.contains(VariableFlags::REDECLARABLE));
        ensure!(self, is_allowed || is_any_allowed, span, "`{text}` cannot be redeclared");
        let was_used = matches!(self.scopes.get(name), Some(Meaning::Variable(id)) if self.variables[id].is_used);
        let old = self.name(name, span)?;
        let Some(id) = old.place().and_then(|place| place.variable) else { return Err(Reported) };
        self.variables[id].is_used = was_used;
        let is_alike =
            self.innermost(ty) == self.innermost(old.ty) && self.sizes(ty).count() == self.sizes(old.ty).count();
        ensure!(
            self,
            is_alike && storage == self.variables[id].storage,
            span,
            "`{text}` must keep its storage and its type, `{}`",
            self.describe(old.ty)
        );
        ensure!(self, !qualifiers.has(Key::Location), span, "a built-in has no location");
        for entry in &qualifiers.layout {
            let Key::Mode(mode) = entry.key else { continue };
            let owner = match mode {
                ExecutionMode::OriginUpperLeft | ExecutionMode::PixelCenterInteger => "gl_FragCoord",
                _ if entry.name.starts_with("depth") => "gl_FragDepth",
                _ => "gl_FragStencilRefARB",
            };
            ensure!(self, text == owner, entry.span, "`layout({})` is for `{owner}`", entry.name);
            ensure!(self, !was_used || self.modes.has(mode), span, "`{text}` is used before it is redeclared");
            self.add_mode(mode, &[], entry.span)?;
        }
        let size = self.as_array(ty).map(|(_, size)| size).filter(|&size| size != Size::Open && ty != old.ty);
        let is_open = matches!(self.as_array(old.ty), Some((_, Size::Open)));
        ensure!(
            self,
            size.is_none() || is_open,
            span,
            "`{text}` has a size already: it is a `{}`",
            self.describe(old.ty)
        );
        if let Some(Meaning::Member(_, index)) = self.scopes.get(name) {
            self.decorate_member(id, index, &qualifiers.annotations());
            let (Some(size), laid_out) = (size, self.lower(ty)) else { return Ok(()) };
            let implicit = self.edit_member(id, index).map_or(0, |member| {
                (member.ty, member.laid_out) = (ty, Some(laid_out));
                member.implicit_size
            });
            return self.check_implicit_size(implicit, size, span);
        }
        self.decorate_variable(id, &qualifiers.annotations());
        size.map_or(Ok(()), |size| self.resize(id, size, span))
    }
}
