//! Locations and components of inputs, outputs and OpenGL's uniforms.

use spivot_ir::spirv::Decoration;
use spivot_ir::{Annotation, Span};

use super::auto_bind::Allocator;
use super::layout_table::{COMPONENT, INDEX};
use super::qualifiers::{Qualifiers, Storage};
use super::variables::VariableId;
use super::{Checked, Checker, ensure, fail};
use crate::language::Stage;
use crate::ty::{Basic, Ty};

const LOCATION_COUNT: u32 = 4095;
const TYPICAL_SLOTS: usize = 14;

/// What one location holds.
#[derive(Clone, Copy)]
pub struct Slot {
    components: u8,
    /// Things that share a location must agree in these.
    basic: Option<Basic>,
    flags: super::qualifiers::Flags,
    span: Span,
}

impl Checker<'_> {
    /// How many locations a type takes, saturating.
    pub fn location_count(&self, ty: Ty, storage: Storage) -> u32 {
        let per_element = match self.innermost(ty) {
            Ty::Struct(id) => {
                let definition = &self.structs[id.0 as usize];
                if storage == Storage::Uniform { definition.uniform_locations } else { definition.locations }
            }
            _ if storage == Storage::Uniform => 1,
            Ty::Matrix { basic, columns, rows } => {
                u32::from(columns) * self.location_count(Ty::Vector(basic, rows.into()), storage)
            }
            Ty::Vector(basic, count) => (count * basic.bits().max(32)).div_ceil(128),
            _ => 1,
        };
        per_element.saturating_mul(self.element_count(ty))
    }

    /// Takes the locations and components for an input or output, without any dimension for vertices.
    pub fn occupy(
        &mut self,
        location: u32,
        ty: Ty,
        storage: Storage,
        qualifiers: &Qualifiers,
        span: Span,
    ) -> Checked<()> {
        let (element, count) = (self.innermost(ty), self.location_count(ty, storage));
        ensure!(
            self,
            location.saturating_add(count) <= LOCATION_COUNT,
            span,
            "this reaches past location {}",
            LOCATION_COUNT - 1
        );
        let basic = if let Ty::Image(image) = element { Some(image.texel) } else { element.basic() };
        let first = qualifiers.get(COMPONENT);
        let words = element.width().zip(basic).map(|(width, basic)| width * basic.bits().div_ceil(32));
        if let Some(first) = first {
            let Some(words) = words else {
                return fail!(self, span, "a `{}` cannot have a `component`", self.describe(element));
            };
            ensure!(
                self,
                first + words <= 4,
                span,
                "from component {first} on, a `{}` does not fit in its location",
                self.describe(element)
            );
            ensure!(
                self,
                first % 2 == 0 || basic.is_none_or(|basic| basic.bits() < 64),
                span,
                "a 64-bit type must start at component 0 or 2"
            );
        }
        // OpenGL lets attributes share a location.
        if storage == Storage::In && self.language.stage == Stage::Vertex && !self.language.is_vulkan {
            return Ok(());
        }
        let flags = qualifiers
            .flags
            .intersection(super::qualifiers::Flags::INTERPOLATION.union(super::qualifiers::Flags::AUXILIARY));
        if self.interface.slots.capacity() == 0 {
            self.interface.slots.reserve(TYPICAL_SLOTS);
        }
        let index = qualifiers.get(INDEX).unwrap_or(0);
        for step in 0..count {
            let here = words.map_or(4, |words| if words > 4 && step % 2 == 1 { words - 4 } else { words }).min(4);
            let slot = Slot { components: ((1 << here) - 1) << first.unwrap_or(0), basic, flags, span };
            self.occupy_slot((storage, index, location + step), slot)?;
        }
        Ok(())
    }

    fn occupy_slot(&mut self, key: (Storage, u32, u32), slot: Slot) -> Checked<()> {
        // A tile image reads the attachment that the output at its location writes.
        let twin = [(Storage::Out, Storage::TileImage), (Storage::TileImage, Storage::Out)]
            .into_iter()
            .find(|row| row.0 == key.0);
        let kind = |slot: &Slot| slot.basic.map(|basic| (basic.is_float(), basic.is_signed()));
        let is_alike =
            twin.and_then(|row| self.interface.slots.get(&(row.1, 0, key.2))).is_none_or(|it| kind(it) == kind(&slot));
        ensure!(self, is_alike, slot.span, "the tile image and the output at location {} must have one type", key.2);
        let old = self.interface.slots.entry(key).or_insert(Slot { components: 0, ..slot });
        let class = |basic: Option<Basic>| basic.map(|basic| (basic.is_float(), basic.bits()));
        let (overlaps, differs) =
            (old.components & slot.components != 0, class(old.basic) != class(slot.basic) || old.flags != slot.flags);
        old.components |= slot.components;
        if !overlaps && !differs {
            return Ok(());
        }
        let (earlier, problem) =
            (old.span, if overlaps { "is taken" } else { "is shared with another type or interpolation" });
        self.error(slot.span, format_args!("location {} {problem}", key.2));
        Err(self.note(earlier, "by this"))
    }

    /// `ty` is the variable's without any dimension for vertices.
    pub fn locate_later(&mut self, id: VariableId, ty: Ty, span: Span) {
        if self.options.auto_bind || self.options.auto_map.locations {
            self.interface.unlocated.push((id, ty));
        } else {
            self.error(span, "this needs `layout(location = ...)`");
            self.note(Span::NONE, "--auto-bind chooses locations");
        }
    }

    pub fn set_location(&mut self, id: VariableId, location: u32) {
        self.decorate_variable(id, &[Annotation::new(Decoration::Location, &[location])]);
    }

    pub fn locate_uniform(&mut self, id: VariableId, location: Option<u32>, span: Span) -> Checked<()> {
        let ty = self.variables[id].ty;
        let Some(location) = location else {
            self.locate_later(id, ty, span);
            return Ok(());
        };
        self.set_location(id, location);
        self.occupy(location, ty, Storage::Uniform, &Qualifiers::default(), span)
    }

    /// Gives each variable without a location the next that are free, in the order of declaration.
    pub fn locate_the_rest(&mut self) {
        let unlocated = std::mem::take(&mut self.interface.unlocated);
        for storage in [Storage::In, Storage::Out, Storage::Uniform].into_iter().filter(|_| !unlocated.is_empty()) {
            let mut allocator = Allocator::default();
            let taken = self.interface.slots.keys().filter(|key| key.0 == storage);
            allocator.taken.extend(taken.map(|key| (key.2, key.2 + 1)));
            allocator.sort();
            for &(id, declared) in &unlocated {
                let variable = &self.variables[id];
                if variable.storage == storage {
                    // An implicit size is known by now.
                    let is_whole = self.sizes(declared).count() == self.sizes(variable.ty).count();
                    let count = self.location_count(if is_whole { variable.ty } else { declared }, storage);
                    self.set_location(id, allocator.take(count));
                }
            }
        }
    }
}
