//! `GL_EXT_descriptor_heap` and `GL_EXT_structured_descriptor_heap`.
//!
//! A module has one untyped variable for each of the two heaps. What the source declares is a view of one: a type to
//! index it by, and perhaps an offset.

mod access;
mod layout;
mod structured;

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::{BuiltIn, Capability, Decoration, StorageClass};
use spivot_ir::{Op, Span, Type, Value};

use super::declarations::Declared;
use super::layout_table::Key;
use super::lower_types::Layout;
use super::qualifiers::{Qualifiers, Storage};
use super::scopes::Meaning;
use super::types::Holds;
use super::variables::{Variable, VariableId};
use super::{Checked, Checker, Operand, ensure, fail};
use crate::syntax::BlockSyntax;
use crate::ty::{ImageKind, Opaque, Precision, Size, StructId, Ty};
use layout::{Extent, Placing};

#[derive(Default)]
pub struct Heaps {
    /// The resource heap and the sampler heap, once something is in them.
    variables: [Option<Value>; 2],
    /// For the blocks that are reached through a descriptor in a heap: what kind of buffer that is of.
    buffer_spaces: FxHashMap<StructId, StorageClass>,
    /// Each `BufferPointerEXT` with its block, whose type may be settled only at the end.
    buffer_pointers: Vec<(Value, StructId)>,
    structs: FxHashMap<(StructId, Layout), Extent>,
    /// The structs that are known to fit in a heap.
    checked: FxHashSet<(StructId, Storage)>,
}

/// How a variable lies in its heap.
#[derive(Clone)]
pub struct HeapView {
    base: Type,
    /// In bytes. It is read at each use.
    offset: Option<Operand>,
}

fn is_heap(storage: Option<Storage>) -> bool {
    matches!(storage, Some(Storage::ResourceHeap | Storage::SamplerHeap))
}

/// Whether a declaration is for this module to handle.
pub fn concerns_heap(qualifiers: &Qualifiers) -> bool {
    is_heap(qualifiers.storage)
        || qualifiers.layout.iter().any(|it| matches!(it.key, Key::InHeap | Key::HeapStride | Key::BufferType))
}

impl Checker<'_> {
    /// An opaque uniform with `layout(descriptor_heap)`.
    pub fn heap_uniform(&mut self, declared: Declared) -> Checked<Meaning> {
        let (element, span) = (self.innermost(declared.ty), declared.span);
        ensure!(self, self.is_descriptor(element), span, "only a block or an opaque type can be in a descriptor heap");
        let format = self.image_format(declared.qualifiers, element, span)?;
        self.check_uniform_layout(declared, element, format)?;
        self.descriptor_array(declared, Layout { format, ..Layout::default() }).map(Meaning::Variable)
    }

    /// A heap block, a `buffer_type`, or an array of blocks with `layout(descriptor_heap)`.
    pub fn heap_block(&mut self, syntax: &BlockSyntax, qualifiers: &Qualifiers, storage: Storage) -> Checked<()> {
        let span = syntax.span;
        if is_heap(Some(storage)) {
            return self.structured_heap(syntax, qualifiers, storage);
        }
        let others = [Key::PushConstant, Key::ShaderRecord, Key::Reference];
        if let Some(other) = others.into_iter().find_map(|key| qualifiers.entry(key)) {
            return fail!(self, other.span, "a block in a descriptor heap cannot be `{}`", other.name);
        }
        let block = self.block_behind_heap(syntax, qualifiers, storage)?;
        if qualifiers.has(Key::BufferType) {
            let is_bare =
                [Key::InHeap, Key::HeapStride, Key::Set, Key::Binding].iter().all(|&key| !qualifiers.has(key));
            ensure!(self, is_bare && syntax.instance.is_none(), span, "a `buffer_type` has no instance and no binding");
            return self.declare(syntax.name, Meaning::Type(block), span);
        }
        self.name_block(syntax.name, storage, span)?;
        let Some(instance) = &syntax.instance else {
            return fail!(self, span, "a block in a descriptor heap must be an array");
        };
        let (name, span) = (instance.name, instance.span);
        let ty = self.with_sizes(block, &instance.sizes, span)?;
        let declared = Declared { name, ty, storage, qualifiers, precision: Precision::None, span };
        let id = self.descriptor_array(declared, Layout::default())?;
        self.declare(name, Meaning::Variable(id), span)
    }

    /// The type of a buffer that a heap has a descriptor of, or a reference to.
    fn block_behind_heap(&mut self, syntax: &BlockSyntax, qualifiers: &Qualifiers, storage: Storage) -> Checked<Ty> {
        let (packing, is_reference) =
            (self.block_packing(qualifiers, storage, syntax.span)?, qualifiers.has(Key::Reference));
        let id = if is_reference {
            self.begin_reference(syntax, qualifiers, packing)?
        } else {
            self.new_block(self.text(syntax.name), packing, syntax.span)
        };
        let members = self.read_members(syntax, qualifiers, storage)?;
        self.complete_block(id, members, storage)?;
        if is_reference {
            return Ok(Ty::Reference(id));
        }
        self.structs[id.0 as usize].holds |= Holds::HANDLE;
        let space = if storage == Storage::Uniform { StorageClass::Uniform } else { StorageClass::StorageBuffer };
        self.heaps.buffer_spaces.insert(id, space);
        Ok(Ty::Struct(id))
    }

    fn descriptor_array(&mut self, declared: Declared, layout: Layout) -> Checked<VariableId> {
        let Declared { ty, qualifiers, span, .. } = declared;
        ensure!(self, qualifiers.has(Key::InHeap), span, "`descriptor_stride` needs `descriptor_heap`");
        let is_bound = qualifiers.has(Key::Set) || qualifiers.has(Key::Binding);
        ensure!(self, !is_bound, span, "what is in a descriptor heap has no set or binding");
        ensure!(self, matches!(ty, Ty::Array(_)), span, "what is in a descriptor heap must be an array");
        let is_sampler = matches!(self.innermost(ty), Ty::Opaque(Opaque::Sampler | Opaque::ShadowSampler));
        let heap = if is_sampler { Storage::SamplerHeap } else { Storage::ResourceHeap };
        self.check_heap_contents(ty, qualifiers, heap, true, span)?;
        let descriptor_size = self.descriptor_size(qualifiers)?;
        let base = self.lay_out_in_heap(ty, Placing { layout, descriptor_size }).ty;
        let id = self.view_of_heap(heap, ty, HeapView { base, offset: None }, span);
        let variable = &mut self.variables[id];
        (variable.precision, variable.memory) = (declared.precision, qualifiers.memory);
        Ok(id)
    }

    fn descriptor_size(&mut self, qualifiers: &Qualifiers) -> Checked<Option<u32>> {
        let Some(entry) = qualifiers.entry(Key::HeapStride) else { return Ok(None) };
        ensure!(self, entry.value.is_power_of_two(), entry.span, "`{}` must be a power of two", entry.name);
        Ok(Some(entry.value))
    }

    fn check_heap_contents(
        &mut self,
        ty: Ty,
        qualifiers: &Qualifiers,
        heap: Storage,
        is_last: bool,
        span: Span,
    ) -> Checked<()> {
        let is_sized = self.sizes(ty).skip(is_last.into()).all(|size| size != Size::Open);
        ensure!(self, is_sized, span, "in a heap, only the outermost dimension of the last array can lack a size");
        if let Some(misfit) = self.misfit_in_heap(ty, heap) {
            return fail!(self, span, "a `{}` cannot be in a `{}`", self.describe(misfit), heap.name());
        }
        let (memory, is_image) = (qualifiers.memory, matches!(self.innermost(ty), Ty::Image(_)));
        if is_image && memory.scope().is_some() && !self.has_vulkan_memory_model() {
            let text = "SPIR-V can make an image in a heap coherent only with `#pragma use_vulkan_memory_model`";
            return Err(self.unsupported(span, text));
        }
        if !qualifiers.decorations.is_empty() {
            return Err(self.unsupported(span, "what is in a heap cannot have a `spirv_decorate`"));
        }
        Ok(())
    }

    /// The first thing in `ty` that this heap cannot hold.
    fn misfit_in_heap(&mut self, ty: Ty, heap: Storage) -> Option<Ty> {
        let (element, holds) = (self.innermost(ty), self.holds(ty));
        let fits = match element {
            _ if holds.intersects(Holds::STATE | Holds::COOPERATIVE | Holds::POINTER | Holds::NO_LAYOUT) => false,
            _ if !holds.contains(Holds::HANDLE) => true,
            Ty::Struct(id) if !self.heaps.buffer_spaces.contains_key(&id) => {
                if !self.heaps.checked.insert((id, heap)) {
                    return None;
                }
                let members: Vec<Ty> = self.structs[id.0 as usize].members.iter().map(|member| member.ty).collect();
                return members.into_iter().find_map(|member| self.misfit_in_heap(member, heap));
            }
            Ty::Opaque(Opaque::Sampler | Opaque::ShadowSampler) => heap == Storage::SamplerHeap,
            Ty::Image(image) if !matches!(image.kind, ImageKind::Texture | ImageKind::Storage) => false,
            _ => heap == Storage::ResourceHeap,
        };
        (!fits).then_some(element)
    }

    fn view_of_heap(&mut self, heap: Storage, ty: Ty, view: HeapView, span: Span) -> VariableId {
        let (index, name, built_in) = match heap {
            Storage::ResourceHeap => (0, "resource_heap", BuiltIn::ResourceHeapEXT),
            _ => (1, "sampler_heap", BuiltIn::SamplerHeapEXT),
        };
        let space = StorageClass::UniformConstant;
        let value = *self.heaps.variables[index].get_or_insert_with(|| {
            let value = self.b.add_global(name, space, Type::VOID, None);
            self.b.redefine(value, Op::UntypedVariableKHR, &[], &[space.0]);
            self.b.decorate(value, Decoration::BuiltIn, &[built_in.0]);
            self.b[value].span = span;
            value
        });
        self.declare_capability(Capability::DescriptorHeapEXT);
        self.add_variable(Variable {
            heap: Some(Box::new(view)),
            constant_as: Some("a heap"),
            ..Variable::new(ty, value, Some(space), heap, span)
        })
    }
}
