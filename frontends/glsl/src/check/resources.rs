//! Uniforms that are no blocks: images, samplers, atomic counters and loose uniforms.

use spivot_ir::spirv::{Decoration, ImageFormat, StorageClass};
use spivot_ir::{Annotation, Span, Value};

use super::declarations::Declared;
use super::heaps::concerns_heap;
use super::layout_table::{INPUT_ATTACHMENT, Key, texel_of};
use super::lower_types::Layout;
use super::qualifiers::{Qualifiers, Storage};
use super::scopes::Meaning;
use super::types::Holds;
use super::{Checked, Checker, Memory, ensure, fail};
use crate::language::{Extension as E, Gate};
use crate::ty::{Basic, ImageKind, Opaque, Ty};

impl Checker<'_> {
    /// `text` is its name for the host.
    pub fn uniform(&mut self, declared: Declared, text: &str, initial: Option<Value>) -> Checked<Meaning> {
        let Declared { ty, qualifiers, span, .. } = declared;
        if concerns_heap(qualifiers) {
            return self.heap_uniform(declared);
        }
        let (element, is_handle) = (self.innermost(ty), self.is_handle(ty));
        if !is_handle && self.language.is_vulkan {
            return self.loose_uniform(declared, text, initial);
        }
        if self.language.is_vulkan && matches!(element, Ty::Struct(_)) {
            return self.split_uniform(declared, text);
        }
        if !is_handle || !self.language.has(E::EXT_nonuniform_qualifier) {
            self.check_open_sizes(ty, span)?;
        }
        let format = self.image_format(qualifiers, element, span)?;
        self.check_uniform_layout(declared, element, format)?;
        let is_counter = element == Ty::Opaque(Opaque::AtomicCounter);
        let space = match is_counter {
            true => StorageClass::AtomicCounter,
            false if qualifiers.has(Key::TileAttachment) => StorageClass::TileAttachmentQCOM,
            false => StorageClass::UniformConstant,
        };
        let id = self.add_global(text, ty, Layout { format, ..Layout::default() }, Storage::Uniform, space, span);
        self.apply_qualities(id, declared);
        let mut annotations = qualifiers.annotations();
        annotations.extend(self.memory_annotations(qualifiers.memory));
        if is_counter {
            annotations.push(Annotation::new(Decoration::Offset, &[self.place_counter(declared)?]));
        }
        self.decorate_variable(id, &annotations);
        if let Some(value) = initial {
            ensure!(
                self,
                self.b[value].place == spivot_ir::Place::Constant,
                span,
                "a uniform's initialiser cannot be specialised"
            );
            self.b.set_args(self.variables[id].value, &[value]);
        }
        let is_mapped =
            self.options.auto_map.locations && self.variables[id].space == Some(StorageClass::UniformConstant);
        if !self.language.is_vulkan && (!is_handle || qualifiers.has(Key::Location) || is_mapped) {
            self.locate_uniform(id, qualifiers.get(Key::Location), span)?;
        }
        if is_handle && !matches!(element, Ty::Struct(_)) {
            self.bind(id, qualifiers, span)?;
        }
        Ok(Meaning::Variable(id))
    }

    /// The format that an image variable or parameter states.
    pub fn image_format(&mut self, qualifiers: &Qualifiers, element: Ty, span: Span) -> Checked<ImageFormat> {
        let Some(entry) = qualifiers.entry(Key::Format) else { return Ok(ImageFormat::Unknown) };
        let format = ImageFormat(entry.value);
        let texel = match element {
            Ty::Image(image) if image.kind == ImageKind::Storage => {
                if image.texel == Basic::F16 {
                    Basic::F32
                } else {
                    image.texel
                }
            }
            _ => return fail!(self, span, "only an image has a format"),
        };
        ensure!(
            self,
            texel_of(format) == Some(texel),
            entry.span,
            "`{}` is no format for a `{}`",
            entry.name,
            self.describe(element)
        );
        Ok(format)
    }

    pub fn check_uniform_layout(&mut self, declared: Declared, element: Ty, format: ImageFormat) -> Checked<()> {
        let Declared { qualifiers, span, .. } = declared;
        let kind = if let Ty::Image(image) = element { Some(image.kind) } else { None };
        ensure!(self, kind != Some(ImageKind::Attachment), span, "an attachment must be declared `tileImageEXT`");
        if kind == Some(ImageKind::Subpass) {
            self.require(Gate::ALWAYS.only(crate::language::Stages::FRAGMENT), "a subpass input", span)?;
            let is_optional = self.language.has(E::EXT_optional_input_attachment_index)
                && !self.holds(declared.ty).contains(Holds::OPEN_ARRAY);
            ensure!(
                self,
                is_optional || qualifiers.has(INPUT_ATTACHMENT),
                span,
                "a subpass input needs `layout(input_attachment_index = ...)`"
            );
            ensure!(
                self,
                !self.language.has(E::EXT_shader_tile_image),
                span,
                "subpass inputs and tile images cannot be used together"
            );
        } else {
            ensure!(
                self,
                !qualifiers.has(INPUT_ATTACHMENT),
                span,
                "only a subpass input has an `input_attachment_index`"
            );
        }
        if kind == Some(ImageKind::Storage)
            && format == ImageFormat::Unknown
            && !qualifiers.memory.contains(Memory::WRITEONLY)
        {
            let gate = Gate::any(&[E::EXT_shader_image_load_formatted]);
            self.require(gate, "an image that has no format and is not `writeonly`", span)?;
        }
        if kind == Some(ImageKind::Storage)
            && self.language.is_es
            && !qualifiers.memory.intersects(Memory::READONLY | Memory::WRITEONLY)
        {
            use ImageFormat as F;
            let is_single = matches!(format, F::R32f | F::R32i | F::R32ui | F::R64i | F::R64ui | F::Unknown)
                || qualifiers.has(Key::TileAttachment);
            ensure!(self, is_single, span, "in GLSL ES an image of this format must be `readonly` or `writeonly`");
        }
        let is_counter = element == Ty::Opaque(Opaque::AtomicCounter);
        ensure!(
            self,
            is_counter || !qualifiers.has(Key::Offset),
            span,
            "of all uniforms, only an atomic counter has an `offset`"
        );
        let is_bound = qualifiers.has(Key::Binding) || qualifiers.has(Key::Set);
        ensure!(self, !is_bound || self.is_handle(element), span, "only a block or an opaque type has a binding");
        Ok(())
    }

    /// `layout(binding = 0, offset = 4) uniform atomic_uint;`
    pub fn set_counter_offset(&mut self, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        let binding = self.counter_binding(qualifiers, span)?;
        self.interface.counter_offsets.extend(qualifiers.get(Key::Offset).map(|offset| (binding, offset)));
        Ok(())
    }

    fn counter_binding(&mut self, qualifiers: &Qualifiers, span: Span) -> Checked<u32> {
        let binding = qualifiers.get(Key::Binding).or(self.options.gives_bindings().then_some(0));
        binding.ok_or_else(|| self.error(span, "an atomic counter needs `layout(binding = ...)`"))
    }

    /// The counter's offset in its buffer.
    fn place_counter(&mut self, declared: Declared) -> Checked<u32> {
        let Declared { ty, qualifiers, span, .. } = declared;
        let binding = self.counter_binding(qualifiers, span)?;
        ensure!(self, !self.holds(ty).contains(Holds::OPEN_ARRAY), span, "an array of atomic counters needs a size");
        let next = self.interface.counter_offsets.get(&binding).copied();
        let offset = qualifiers.get(Key::Offset).or(next).unwrap_or(0);
        ensure!(self, offset.is_multiple_of(4), span, "the offset of an atomic counter must be a multiple of 4");
        let end = offset.saturating_add(self.element_count(ty).saturating_mul(4));
        let before = self.interface.counters.range((binding, 0)..(binding, end)).next_back();
        ensure!(
            self,
            before.is_none_or(|(_, &its_end)| its_end <= offset),
            span,
            "another atomic counter has offset {offset}"
        );
        self.interface.counters.insert((binding, offset), end);
        self.interface.counter_offsets.insert(binding, end);
        Ok(offset)
    }
}
