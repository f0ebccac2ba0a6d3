//! Memory: one object for each buffer, image and variable. An address is an object's number and an offset in it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use spivot_ir::spirv::{Decoration, Dim, StorageClass};
use spivot_ir::{Module, Result, Value, invalid, over_limit};
use spivot_passes::ResourceKind;

use super::cells::{Cell, Doubt};
use super::program::Program;
use super::races::History;
use crate::numbers::{read_bits, write_bits};
use crate::{Form, Image, Key, Resource, Sampler, Scene};

pub const OBJECT_SHIFT: u32 = 32;
/// Of all variables of a batch, and of its registers.
pub const MAX_BYTES: u64 = 1 << 28;

pub struct Objects<'a> {
    /// The first is what null points to. The `Key::Target`s follow, so that their addresses are the scene's.
    pub all: Vec<Object<'a>>,
    /// A handle has an image's number in its high word, and an index into these in its low word.
    pub samplers: Vec<Sampler>,
}

#[derive(Default)]
pub struct Object<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// For each byte. Empty as long as all are defined.
    pub doubts: Vec<Doubt>,
    pub size: usize,
    /// `size` if each lane has its own copy, and otherwise 0.
    pub lane_stride: usize,
    pub history: Option<History>,
    pub key: Option<Key>,
    /// The first that leads to it.
    pub variable: Option<Value>,
    pub image: Option<Image>,
}

impl Object<'_> {
    #[inline]
    pub fn read(&self, at: usize, size: usize) -> Cell {
        let doubts = self.doubts.get(at..at + size).unwrap_or_default();
        Cell { bits: read_bits(&self.bytes[at..at + size]), doubt: doubts.iter().copied().max().unwrap_or_default() }
    }

    #[inline]
    pub fn write(&mut self, at: usize, size: usize, cell: Cell) {
        write_bits(cell.bits, &mut self.bytes.to_mut()[at..at + size]);
        self.set_doubt(at, size, cell.doubt);
    }

    #[inline]
    pub fn set_doubt(&mut self, at: usize, size: usize, doubt: Doubt) {
        if self.doubts.is_empty() && doubt != Doubt::NONE {
            self.doubts = vec![Doubt::NONE; self.bytes.len()];
        }
        self.doubts.get_mut(at..at + size).unwrap_or_default().fill(doubt);
    }

    /// Gives one copy of a variable zeros that have this doubt.
    pub fn reset(&mut self, lane: usize, doubt: Doubt) {
        let start = lane * self.lane_stride;
        self.bytes.to_mut()[start..start + self.size].fill(0);
        self.set_doubt(start, self.size, doubt);
    }
}

impl<'a> Objects<'a> {
    /// Puts the address of each variable among the constants.
    pub fn new(program: &Program, scene: &'a Scene, lanes: usize, constants: &mut [Cell]) -> Result<Objects<'a>> {
        let (shader, module) = (program.shader, &program.shader.module);
        let mut objects =
            Objects { all: vec![Object::default()], samplers: scene.samplers.values().copied().collect() };
        let granule = 1 << (program.traits.access_sizes | 8).trailing_zeros();
        let numbers = objects.add_scene(scene, program.traits.writes_shared.then_some(granule));
        let mut set_address = |variable: Value, number: usize| {
            constants[program.registers[variable].start as usize] = Cell::defined((number as u64) << OBJECT_SHIFT);
        };
        let samplers = scene.samplers.keys().zip(0..).map(|(&key, index)| (key, index)).collect();
        for resource in shader.interface.used_resources() {
            let number = objects.bind(module, resource, &numbers, &samplers);
            let lacking = || invalid!(module[resource.variable].span, "nothing fitting is bound at {}", resource.key);
            set_address(resource.variable, number.ok_or_else(lacking)?);
        }

        let is_block = |variable| {
            let block = module.types.as_struct(module.pointee(variable));
            module.space(variable) == Some(StorageClass::Workgroup)
                && block.is_some_and(|block| module.has(block.decorations, Decoration::Block))
        };
        let size_of = |variable| shader.layouts.size(module.pointee(variable));
        let variables = || shader.interface.variables.iter().chain(&program.locals).copied();
        // Workgroup blocks all start at the same address.
        let block_size = variables().filter(|&variable| is_block(variable)).map(size_of).max().unwrap_or(0);
        let (mut blocks, mut total) = (None, 0u64);
        for variable in variables().filter(|&variable| spivot_passes::resource_kind(module, variable).is_none()) {
            let number = objects.all.len();
            if is_block(variable) && *blocks.get_or_insert(number) != number {
                set_address(variable, blocks.unwrap_or(number));
                continue;
            }
            let (space, size) =
                (module.space(variable), if is_block(variable) { block_size } else { size_of(variable) });
            let is_shared = space == Some(StorageClass::Workgroup);
            let bytes = size.saturating_mul(if is_shared { 1 } else { lanes as u64 });
            total = total.saturating_add(bytes);
            if total > MAX_BYTES {
                return Err(over_limit!(
                    module[variable].span,
                    "the variables of a workgroup are too large to run it: the limit is {} MiB",
                    MAX_BYTES >> 20
                ));
            }
            let granule = if is_shared { Some(granule) } else { (space == Some(StorageClass::Output)).then_some(2) };
            objects.all.push(Object {
                bytes: vec![0; bytes as usize].into(),
                size: size as usize,
                lane_stride: if is_shared { 0 } else { size as usize },
                history: granule.map(History::new),
                variable: Some(variable),
                ..Object::default()
            });
            set_address(variable, number);
        }
        Ok(objects)
    }

    /// Without a granule nothing is written, so no history is kept.
    fn add_scene(&mut self, scene: &'a Scene, granule: Option<usize>) -> BTreeMap<Key, usize> {
        let (targets, others): (Vec<_>, Vec<_>) =
            scene.memory.iter().partition(|(key, _)| matches!(key, Key::Target(_)));
        let add = |(&key, memory): (&Key, &'a crate::Memory)| {
            let image = if let Form::Image(image) = memory.form { Some(image) } else { None };
            self.all.push(Object {
                bytes: memory.bytes.as_slice().into(),
                size: memory.bytes.len(),
                history: granule.map(|granule| History::new(image.map_or(granule, |image| image.format.bytes()))),
                key: Some(key),
                image,
                ..Object::default()
            });
            (key, self.all.len() - 1)
        };
        targets.into_iter().chain(others).map(add).collect()
    }

    /// The object that a resource's variable points to: its first buffer, or a new one with its handles.
    fn bind(
        &mut self,
        module: &Module,
        resource: &Resource,
        numbers: &BTreeMap<Key, usize>,
        samplers: &BTreeMap<Key, u64>,
    ) -> Option<usize> {
        let mut handles = Vec::new();
        for key in resource.keys() {
            let mut handle = if resource.has_sampler() { *samplers.get(&key)? } else { 0 };
            if resource.kind != ResourceKind::Sampler {
                let (number, object) = numbers.get(&key).map(|&number| (number, &mut self.all[number]))?;
                let needed = object.image.map_or(0, |image| image.texels_before(image.levels) * image.format.bytes());
                if object.image.is_none() != resource.is_buffer() || object.size < needed {
                    return None;
                }
                // Metal declares an input attachment, and a 1D depth image, as a 2D texture.
                if let Some((image, declared)) = object.image.as_mut().zip(module.types.as_image(resource.element)) {
                    image.dim = if declared.dim == Dim::Dim2D { Dim::Dim2D } else { image.dim };
                }
                object.variable.get_or_insert(resource.variable);
                handle |= (number as u64) << OBJECT_SHIFT;
            }
            handles.extend(handle.to_le_bytes());
        }
        if resource.is_buffer() {
            return numbers.get(&resource.key).copied();
        }
        let variable = Some(resource.variable);
        self.all.push(Object { size: handles.len(), bytes: handles.into(), variable, ..Object::default() });
        Some(self.all.len() - 1)
    }
}
