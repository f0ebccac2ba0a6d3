//! Descriptor sets and bindings, and those that `--auto-bind` hands out.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::Decoration;
use spivot_ir::{Annotation, EntitySet, FunctionId, Span};
use spivot_passes::global_uses;

use super::layout_table::Key;
use super::qualifiers::Qualifiers;
use super::variables::VariableId;
use super::{Checked, Checker, ensure};
use crate::language::Extension as E;
use crate::syntax::GenericKind as K;

impl Checker<'_> {
    pub fn bind(&mut self, id: VariableId, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        let set = qualifiers.get(Key::Set).or(qualifiers.stated(Decoration::DescriptorSet)).unwrap_or(0);
        ensure!(self, self.language.is_vulkan || set == 0, span, "OpenGL has no descriptor sets");
        if self.language.is_vulkan && self.sizes(self.variables[id].ty).count() > 1 {
            return Err(self.unsupported(span, "in Vulkan an array of resources has one dimension"));
        }
        match qualifiers.get(Key::Binding).or(qualifiers.stated(Decoration::Binding)) {
            Some(binding) => self.set_binding(id, set, binding),
            None if self.options.gives_bindings() => self.interface.unbound.push((id, set)),
            // That is where OpenGL starts a sampler or an image, and the host may move it.
            None if !self.language.is_vulkan && self.is_handle(self.variables[id].ty) => self.set_binding(id, set, 0),
            // The extensions for tensors and for descriptor heaps do not ask for one, and hosts expect what glslang gives.
            None if self.language.has(E::EXT_descriptor_heap) || self.has_kind(self.variables[id].ty, K::Tensor) => {
                self.warn(span, "this resource has no `layout(binding = ...)`, and gets binding 0");
                self.set_binding(id, set, 0);
            }
            None => {
                self.error(span, "this resource needs `layout(binding = ...)`");
                self.note(Span::NONE, "--auto-bind chooses bindings");
            }
        }
        Ok(())
    }

    fn set_binding(&mut self, id: VariableId, set: u32, binding: u32) {
        let annotations =
            [Annotation::new(Decoration::Binding, &[binding]), Annotation::new(Decoration::DescriptorSet, &[set])];
        self.decorate_variable(id, &annotations[..1 + usize::from(self.language.is_vulkan)]);
        self.interface.bound.push((id, set, binding));
    }

    /// In OpenGL each element of an array has a binding of its own.
    fn binding_count(&self, id: VariableId) -> u32 {
        if self.language.is_vulkan { 1 } else { self.element_count(self.variables[id].ty) }
    }

    /// Gives each resource without a binding the next that is free in its set, in the order of declaration.
    pub fn bind_the_rest(&mut self, main: FunctionId) {
        if self.interface.unbound.is_empty() {
            return;
        }
        let mut sets: FxHashMap<u32, Allocator> = FxHashMap::default();
        for &(id, set, binding) in &self.interface.bound {
            sets.entry(set).or_default().taken.push((binding, binding.saturating_add(self.binding_count(id))));
        }
        sets.values_mut().for_each(Allocator::sort);
        let mut used = EntitySet::new();
        used.extend(global_uses(self.b.module)[main].iter().copied());
        for (id, set) in std::mem::take(&mut self.interface.unbound) {
            let is_left_out = self.options.auto_map.bindings && !used.contains(self.variables[id].value);
            let binding = if is_left_out { 0 } else { sets.entry(set).or_default().take(self.binding_count(id)) };
            self.set_binding(id, set, binding);
        }
    }
}

/// Hands out rising runs of numbers around those that are taken.
#[derive(Default)]
pub struct Allocator {
    /// Half-open ranges. After `sort`, the lowest is last.
    pub taken: Vec<(u32, u32)>,
    next: u32,
}

impl Allocator {
    pub fn sort(&mut self) {
        self.taken.sort_unstable_by(|a, b| b.cmp(a));
    }

    pub fn take(&mut self, count: u32) -> u32 {
        while let Some((_, end)) = self.taken.pop_if(|range| range.0 < self.next.saturating_add(count)) {
            self.next = self.next.max(end);
        }
        let first = self.next;
        self.next = first.saturating_add(count);
        first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_avoid_what_is_taken() {
        let mut allocator = Allocator { taken: vec![(4, 6), (1, 2)], next: 0 };
        allocator.sort();
        assert_eq!([1, 2, 1, 3].map(|count| allocator.take(count)), [0, 2, 6, 7]);
    }
}
