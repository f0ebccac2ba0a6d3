//! Reads a list of qualifiers, and checks that each may stand where it does.

use smallvec::SmallVec;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Annotation, Span, Symbol};
use spivot_preprocess::Name;

use super::intrinsics::Instruction;
use super::layout_table::{self, Key, On, Takes};
use super::literals::small_integer;
use super::lower_types::Packing;
use super::types::MemberDef;
use super::{Checked, Checker, Memory, ensure, fail};
use crate::language::{Gate, Stage, Stages};
use crate::syntax::{ExprId, ExprKind, Qualifier, QualifierKind, QualifierWord};
use crate::ty::{ImageKind, Precision, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// A local variable or a parameter.
    Local,
    /// A global variable without a storage qualifier.
    Global,
    In,
    Out,
    InOut,
    Uniform,
    Buffer,
    Shared,
    RayPayload,
    RayPayloadIn,
    HitAttribute,
    CallableData,
    CallableDataIn,
    HitObjectAttributeNv,
    HitObjectAttribute,
    TaskPayload,
    TileImage,
    ResourceHeap,
    SamplerHeap,
}

const TRACING: Stages = Stages::RAY_GENERATION.union(Stages::CLOSEST_HIT).union(Stages::MISS);
const HITS: Stages = Stages::ANY_HIT.union(Stages::CLOSEST_HIT);
const WORKGROUPS: Stages = Stages::COMPUTE.union(Stages::TASK).union(Stages::MESH);
const RASTER: Stages = Stages::all().difference(Stages::COMPUTE).difference(Stages::RAY);

/// For each `Storage` in order: itself, its name, its storage class, and the stages that have it.
#[rustfmt::skip]
const STORAGES: [(Storage, &str, StorageClass, Stages); 19] = [
    (Storage::Local, "local", StorageClass::Function, Stages::all()),
    (Storage::Global, "global", StorageClass::Private, Stages::all()),
    (Storage::In, "in", StorageClass::Input, RASTER),
    (Storage::Out, "out", StorageClass::Output, RASTER),
    (Storage::InOut, "inout", StorageClass::Function, Stages::empty()),
    (Storage::Uniform, "uniform", StorageClass::UniformConstant, Stages::all()),
    (Storage::Buffer, "buffer", StorageClass::StorageBuffer, Stages::all()),
    (Storage::Shared, "shared", StorageClass::Workgroup, WORKGROUPS),
    (Storage::RayPayload, "rayPayloadEXT", StorageClass::RayPayloadKHR, TRACING.union(Stages::ANY_HIT)),
    (Storage::RayPayloadIn, "rayPayloadInEXT", StorageClass::IncomingRayPayloadKHR, HITS.union(Stages::MISS)),
    (Storage::HitAttribute, "hitAttributeEXT", StorageClass::HitAttributeKHR, HITS.union(Stages::INTERSECTION)),
    (Storage::CallableData, "callableDataEXT", StorageClass::CallableDataKHR, TRACING.union(Stages::CALLABLE)),
    (Storage::CallableDataIn, "callableDataInEXT", StorageClass::IncomingCallableDataKHR, Stages::CALLABLE),
    (Storage::HitObjectAttributeNv, "hitObjectAttributeNV", StorageClass::HitObjectAttributeNV, TRACING),
    (Storage::HitObjectAttribute, "hitObjectAttributeEXT", StorageClass::HitObjectAttributeEXT, TRACING),
    (Storage::TaskPayload, "taskPayloadSharedEXT", StorageClass::TaskPayloadWorkgroupEXT, Stages::TASK.union(Stages::MESH)),
    (Storage::TileImage, "tileImageEXT", StorageClass::TileImageEXT, Stages::FRAGMENT),
    (Storage::ResourceHeap, "resourceheap", StorageClass::UniformConstant, Stages::all()),
    (Storage::SamplerHeap, "samplerheap", StorageClass::UniformConstant, Stages::all()),
];

impl Storage {
    pub fn name(self) -> &'static str {
        STORAGES[self as usize].1
    }

    /// Of a variable that is no block.
    pub fn space(self) -> StorageClass {
        STORAGES[self as usize].2
    }

    /// The one that a global variable or block in this storage class has.
    pub fn of_space(space: StorageClass) -> Option<Storage> {
        let space = if space == StorageClass::Uniform { StorageClass::UniformConstant } else { space };
        STORAGES.iter().find(|row| row.2 == space && space != StorageClass::Function).map(|row| row.0)
    }

    pub fn gate(self) -> Gate {
        Gate::ALWAYS.only(STORAGES[self as usize].3)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const SMOOTH = 1;
        const FLAT = 1 << 1;
        const NOPERSPECTIVE = 1 << 2;
        const EXPLICIT = 1 << 3;
        const PER_VERTEX = 1 << 4;
        const CENTROID = 1 << 5;
        const SAMPLE = 1 << 6;
        const PATCH = 1 << 7;
        const INVARIANT = 1 << 8;
        const PRECISE = 1 << 9;
        const NON_UNIFORM = 1 << 10;
        const PER_PRIMITIVE = 1 << 11;
        const PER_VIEW = 1 << 12;
        const PER_TASK = 1 << 13;
        const BY_REFERENCE = 1 << 14;
        const LITERAL = 1 << 15;
    }
}

impl Flags {
    pub const INTERPOLATION: Flags = Flags::from_bits_retain(0b11111);
    pub const OF_PARAMETERS: Flags = Flags::BY_REFERENCE.union(Flags::LITERAL);
    pub const AUXILIARY: Flags = Flags::CENTROID.union(Flags::SAMPLE).union(Flags::PATCH);
}

const AFTER_VERTEX: Stages = RASTER.difference(Stages::VERTEX);
const BEFORE_FRAGMENT: Stages = RASTER.difference(Stages::FRAGMENT);

/// The qualifiers of inputs and outputs: the decoration, and the stages whose inputs and outputs may have it.
const INTERFACE_FLAGS: [(Flags, Option<Decoration>, Stages, Stages); 12] = [
    (Flags::SMOOTH, None, AFTER_VERTEX, BEFORE_FRAGMENT),
    (Flags::FLAT, Some(Decoration::Flat), AFTER_VERTEX, BEFORE_FRAGMENT),
    (Flags::NOPERSPECTIVE, Some(Decoration::NoPerspective), AFTER_VERTEX, BEFORE_FRAGMENT),
    (Flags::EXPLICIT, Some(Decoration::ExplicitInterpAMD), AFTER_VERTEX, BEFORE_FRAGMENT),
    (Flags::PER_VERTEX, Some(Decoration::PerVertexKHR), Stages::FRAGMENT, Stages::empty()),
    (Flags::CENTROID, Some(Decoration::Centroid), AFTER_VERTEX, BEFORE_FRAGMENT),
    (Flags::SAMPLE, Some(Decoration::Sample), AFTER_VERTEX, BEFORE_FRAGMENT),
    (Flags::PATCH, Some(Decoration::Patch), Stages::TESS_EVALUATION, Stages::TESS_CONTROL),
    (Flags::INVARIANT, Some(Decoration::Invariant), AFTER_VERTEX, RASTER),
    (Flags::PER_PRIMITIVE, Some(Decoration::PerPrimitiveEXT), Stages::FRAGMENT, Stages::MESH),
    (Flags::PER_VIEW, Some(Decoration::PerViewNV), Stages::empty(), Stages::MESH),
    (Flags::PER_TASK, Some(Decoration::PerTaskNV), Stages::MESH, Stages::TASK),
];

pub type Annotations = SmallVec<[Annotation; 4]>;

#[derive(Clone, Copy, Debug)]
pub struct LayoutEntry {
    pub name: &'static str,
    pub key: Key,
    pub value: u32,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Qualifiers {
    pub storage: Option<Storage>,
    pub is_const: bool,
    pub flags: Flags,
    pub memory: Memory,
    pub precision: Precision,
    pub layout: SmallVec<[LayoutEntry; 3]>,
    /// From `spirv_decorate` and its kin.
    pub decorations: Vec<Annotation>,
    pub instruction: Option<Box<Instruction>>,
}

impl Qualifiers {
    /// The last one counts.
    #[inline]
    pub fn entry(&self, key: Key) -> Option<&LayoutEntry> {
        self.layout.iter().rev().find(|entry| entry.key == key)
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<u32> {
        self.entry(key).map(|entry| entry.value)
    }

    #[inline]
    pub fn has(&self, key: Key) -> bool {
        self.entry(key).is_some()
    }

    /// The number that a `spirv_decorate` of this kind states.
    pub fn stated(&self, kind: Decoration) -> Option<u32> {
        self.decorations.iter().find(|stated| stated.kind == kind)?.literals.first().copied()
    }

    pub fn packing(&self) -> Option<Packing> {
        self.layout
            .iter()
            .rev()
            .find_map(|entry| if let Key::Packing(packing) = entry.key { Some(packing) } else { None })
    }

    /// False only if `annotations` is empty, as it mostly is.
    pub fn has_annotations(&self) -> bool {
        let decorates = |entry: &LayoutEntry| matches!(entry.key, Key::Decorate(_) | Key::DecorateWith(_));
        !self.flags.is_empty() || !self.decorations.is_empty() || self.layout.iter().any(decorates)
    }

    /// The decorations that the flags and the layout qualifiers stand for directly.
    pub fn annotations(&self) -> Annotations {
        let mut list = flag_annotations(self.flags);
        for entry in &self.layout {
            let (kind, literals) = match entry.key {
                Key::Decorate(kind) => (kind, &[][..]),
                Key::DecorateWith(kind) => (kind, std::slice::from_ref(&entry.value)),
                _ => continue,
            };
            list.retain(|old| old.kind != kind);
            list.push(Annotation::new(kind, literals));
        }
        list.extend(self.decorations.iter().cloned());
        list
    }
}

pub fn flag_annotations(flags: Flags) -> Annotations {
    if flags.is_empty() {
        return Annotations::new();
    }
    let rows = INTERFACE_FLAGS.iter().filter(|row| flags.contains(row.0));
    rows.filter_map(|row| Some(Annotation::new(row.1?, &[]))).collect()
}

impl Checker<'_> {
    /// `implied` is the storage if none is stated.
    pub fn read_qualifiers(&mut self, list: &[Qualifier], implied: Storage, on: On) -> Checked<Qualifiers> {
        if list.is_empty() {
            return Ok(Qualifiers::default());
        }
        let mut read = Qualifiers::default();
        let mut outcome = Ok(());
        for qualifier in list {
            outcome = outcome.and(match qualifier.kind {
                QualifierKind::Word(word, name) => self.add_word(&mut read, word, self.text(name), qualifier.span),
                QualifierKind::Intrinsic(id) => self.intrinsic_qualifier(id, on, &mut read),
                QualifierKind::Layout(..) => Ok(()),
            });
        }
        let storage = read.storage.unwrap_or(implied);
        for qualifier in list {
            let checked = match qualifier.kind {
                QualifierKind::Word(QualifierWord::Flag(flag), name) => {
                    self.check_flag(flag, self.text(name), storage, on, qualifier.span)
                }
                QualifierKind::Word(..) | QualifierKind::Intrinsic(_) => Ok(()),
                QualifierKind::Layout(name, value) => self
                    .layout_entry(self.text(name), value, storage, on, qualifier.span)
                    .map(|entry| read.layout.push(entry)),
            };
            outcome = outcome.and(checked);
        }
        outcome.map(|()| read)
    }

    fn add_word(&mut self, read: &mut Qualifiers, word: QualifierWord, text: &str, span: Span) -> Checked<()> {
        let (is_repeated, storage) = match word {
            QualifierWord::Const => (std::mem::replace(&mut read.is_const, true), None),
            QualifierWord::Storage(storage) => (false, Some(storage)),
            QualifierWord::Attribute | QualifierWord::Varying => {
                let is_removed = self.language.since(420, 300) && !self.language.is_legacy;
                ensure!(self, !is_removed, span, "`{text}` is not in this version: use `in` or `out`");
                let is_output = word == QualifierWord::Varying && self.language.stage == Stage::Vertex;
                (false, Some(if is_output { Storage::Out } else { Storage::In }))
            }
            QualifierWord::Flag(flag) => {
                let group = [Flags::INTERPOLATION, Flags::AUXILIARY].into_iter().find(|group| group.contains(flag));
                let is_repeated = read.flags.intersects(group.unwrap_or(flag));
                read.flags |= flag;
                (is_repeated, None)
            }
            QualifierWord::Memory(memory) => {
                let coherence = |memory: Memory| memory.difference(Memory::VOLATILE).scope().is_some();
                let is_repeated = read.memory.intersects(memory) || coherence(memory) && coherence(read.memory);
                read.memory |= memory;
                (is_repeated, None)
            }
            QualifierWord::Precision(precision) => {
                (std::mem::replace(&mut read.precision, precision) != Precision::None, None)
            }
        };
        ensure!(self, !is_repeated, span, "`{text}` repeats or contradicts a qualifier before it");
        read.storage = match (read.storage, storage) {
            (Some(Storage::In), Some(Storage::Out)) | (Some(Storage::Out), Some(Storage::In)) => Some(Storage::InOut),
            (Some(old), Some(_)) => return fail!(self, span, "`{text}` cannot be combined with `{}`", old.name()),
            (old, new) => old.or(new),
        };
        Ok(())
    }

    fn check_flag(&mut self, flag: Flags, text: &str, storage: Storage, on: On, span: Span) -> Checked<()> {
        let stage = self.language.stage;
        let is_allowed = match INTERFACE_FLAGS.iter().find(|row| row.0 == flag) {
            _ if on == On::PARAMETER => Flags::OF_PARAMETERS.union(Flags::PRECISE | Flags::NON_UNIFORM).contains(flag),
            None if Flags::OF_PARAMETERS.contains(flag) => false,
            None if flag == Flags::PRECISE => on != On::DEFAULT,
            None => matches!(storage, Storage::Local | Storage::Global | Storage::In) && on == On::VARIABLE,
            Some(_) if on == On::DEFAULT => false,
            Some(_) if flag == Flags::INVARIANT && storage == Storage::In && self.language.since(420, 300) => false,
            Some(row) => {
                storage == Storage::In && row.2.contains(stage.bit())
                    || storage == Storage::Out && row.3.contains(stage.bit())
            }
        };
        ensure!(
            self,
            is_allowed,
            span,
            "`{text}` cannot qualify {} in a {} shader",
            on.describe(storage),
            stage.name()
        );
        Ok(())
    }

    fn layout_entry(
        &mut self,
        text: &str,
        value: Option<ExprId>,
        storage: Storage,
        on: On,
        span: Span,
    ) -> Checked<LayoutEntry> {
        let is_placed = |row: &layout_table::Row| row.on.contains(on) && row.storages.contains(&storage);
        let Some(row) = layout_table::find(text, |row| is_placed(row) && self.language.allows(row.gate)) else {
            let is_known = layout_table::find(text, |_| true).is_some();
            ensure!(self, is_known, span, "there is no layout qualifier `{text}` for SPIR-V");
            let Some(placed) = layout_table::find(text, is_placed) else {
                return fail!(self, span, "`layout({text})` cannot qualify {}", on.describe(storage));
            };
            return fail!(
                self,
                span,
                "`layout({text})` on {} {}",
                on.describe(storage),
                self.language.missing(placed.gate)
            );
        };
        let value = match (row.takes, value) {
            (Takes::Nothing(value), None) => value,
            (Takes::Nothing(_), Some(_)) => return fail!(self, span, "`{text}` takes no value"),
            (Takes::Variable, Some(_)) => 0,
            (Takes::Number(..) | Takes::Variable, None) => {
                return fail!(self, span, "`{text}` needs a value: `{text} = ...`");
            }
            (Takes::Number(least, most), Some(expression)) => {
                let number = self.layout_number(expression)?;
                let fits = (least.into()..=most.into()).contains(&number);
                ensure!(self, fits, span, "`{text}` must be from {least} to {most}, and is {number}");
                number as u32
            }
        };
        Ok(LayoutEntry { name: row.name, key: row.key, value, span })
    }

    fn layout_number(&mut self, expression: ExprId) -> Checked<i64> {
        // A plain number need not become a constant of the module.
        if let ExprKind::Number(text) = self.tree[expression].kind
            && let Some(number) = small_integer(self.text(text))
        {
            return Ok(number.into());
        }
        let what = "the value of a layout qualifier";
        self.constant_expression(expression, what).and_then(|operand| self.constant_integer(&operand, what))
    }

    /// A struct's member without a name.
    pub fn struct_member(&mut self, list: &[Qualifier], ty: Ty, span: Span) -> Checked<MemberDef> {
        let is_allowed = |qualifier: &&Qualifier| {
            matches!(
                qualifier.kind,
                QualifierKind::Word(QualifierWord::Precision(_) | QualifierWord::Flag(Flags::PRECISE), _)
                    | QualifierKind::Intrinsic(_)
            )
        };
        if let Some(other) = list.iter().find(|qualifier| !is_allowed(qualifier)) {
            return fail!(self, other.span, "a struct's member can only have a precision qualifier");
        }
        let read = self.read_qualifiers(list, Storage::Local, On::MEMBER)?;
        let (precision, mut annotations) = (self.precision_of(read.precision, ty, span)?, read.decorations);
        annotations.extend(precision.is_relaxed().then(|| Annotation::new(Decoration::RelaxedPrecision, &[])));
        Ok(MemberDef {
            precision,
            is_precise: read.flags.contains(Flags::PRECISE),
            decorations: self.b.intern_decorations(&annotations),
            ..MemberDef::new(Name::EMPTY, Symbol::EMPTY, ty, span)
        })
    }

    /// Fails on memory qualifiers for a variable or parameter whose type takes none.
    pub fn check_memory(&mut self, memory: Memory, ty: Ty, storage: Storage, span: Span) -> Checked<()> {
        if memory.is_empty() {
            return Ok(());
        }
        let allowed = match self.innermost(ty) {
            Ty::Image(image) if image.kind == ImageKind::Storage => Memory::all(),
            Ty::Reference(_) => Memory::all(),
            generic @ Ty::Generic(_) if self.is_handle(generic) => Memory::all(),
            _ if matches!(storage, Storage::Shared | Storage::Uniform) => Memory::NONPRIVATE | Memory::NONTEMPORAL,
            _ => Memory::empty(),
        };
        let others = memory.difference(allowed);
        ensure!(
            self,
            others.is_empty(),
            span,
            "`{}` is for images and buffers, not for a `{}`",
            others.words(),
            self.describe(ty)
        );
        Ok(())
    }

    /// The Vulkan memory model says the same of each access instead.
    pub fn memory_annotations(&self, memory: Memory) -> impl Iterator<Item = Annotation> + use<> {
        let is_declared = !self.has_vulkan_memory_model();
        let rows = [
            (memory.contains(Memory::RESTRICT), Decoration::Restrict),
            (is_declared && memory.contains(Memory::VOLATILE), Decoration::Volatile),
            (is_declared && memory.scope().is_some(), Decoration::Coherent),
            (memory.contains(Memory::READONLY), Decoration::NonWritable),
            (memory.contains(Memory::WRITEONLY), Decoration::NonReadable),
        ];
        rows.into_iter().filter(|row| row.0).map(|row| Annotation::new(row.1, &[]))
    }
}
