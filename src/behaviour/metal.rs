//! What a host does for Metal that it does for no other language.

use spivot_frontend_msl::SamplerState;
use spivot_ir::spirv::{BuiltIn, Class, Dim, ExecutionModel};
use spivot_ir::{Module, Op, Span, unsupported};
use spivot_verify::{
    Address, Allowances, Border, Compare, Filter, Form, Key, Memory, Resource as Bound, Sampler, Scene, Shader,
    UNSIZED_COUNT,
};

use super::subject::Loaded;
use crate::from_metal::tables;
use crate::reflection::{AuxiliaryKind, EntryPoint, Resource, ResourceKind, stage};
use crate::{Reflection, Stage};

/// Metal has this many buffer indices.
const BUFFER_COUNT: u32 = 31;
/// More of one array are not run.
const MAX_ELEMENTS: u32 = 1 << 20;

#[derive(Default)]
pub struct Host {
    /// The table of buffer sizes, and what it holds at each index.
    sizes: Option<(Key, Vec<(u32, Size)>)>,
    /// The table of dynamic offsets, and its length. They are all 0, as they are for the original.
    offsets: Option<(Key, u32)>,
    /// The `constexpr` samplers that the shader uses.
    pub samplers: Vec<(Key, Sampler)>,
    /// The one-dimensional textures, which have a single level.
    lines: Vec<Key>,
    /// The shader has a variable for each element of an array of buffers, which only the interpreter can bind.
    has_split_array: bool,
}

/// A binding of set 0 that no resource has, for what is at a Metal buffer index.
fn spare_binding(entry: &EntryPoint, index: u32) -> u32 {
    let last = entry.resources.iter().filter_map(|resource| resource.binding).max();
    last.unwrap_or(0).saturating_add(1).saturating_add(index)
}

fn spare_key(entry: &EntryPoint, index: u32) -> Key {
    Key::Resource { set: 0, binding: spare_binding(entry, index), element: 0 }
}

fn table(entry: &EntryPoint, kind: AuxiliaryKind) -> Option<Key> {
    tables(entry).find(|table| table.kind == kind).map(|table| spare_key(entry, table.buffer))
}

enum Size {
    Of(Key),
    /// Where the sizes of a table of buffers start.
    StartAt(u32),
}

fn element_count(resource: &Resource) -> u32 {
    resource.count.unwrap_or(UNSIZED_COUNT).min(MAX_ELEMENTS)
}

fn sizes(entry: &EntryPoint) -> Vec<(u32, Size)> {
    let direct = entry.resources.iter().flat_map(elements);
    let mut sizes: Vec<(u32, Size)> = direct.map(|(index, key)| (index, Size::Of(key))).collect();
    let others = || entry.resources.iter().filter_map(|it| Some((it, it.size_index?.min(MAX_ELEMENTS))));
    let mut next = others().map(|(resource, index)| index + element_count(resource)).max().unwrap_or(0);
    // An alias may be shorter, so the longest is entered last.
    let mut others: Vec<_> = others().collect();
    others.sort_by_key(|(resource, _)| element_count(resource));
    for (resource, mut first) in others {
        if resource.arguments.iter().any(|argument| argument.table) {
            sizes.push((first, Size::StartAt(next)));
            (first, next) = (next, next.saturating_add(element_count(resource)).min(4 * MAX_ELEMENTS));
        }
        sizes.extend((0..element_count(resource)).map(|at| (first + at, Size::Of(key_of(resource).at(at)))));
    }
    sizes
}

fn is_array(resource: &Resource) -> bool {
    resource.count.is_some_and(|count| count > 1)
}

fn key_of(resource: &Resource) -> Key {
    match resource.set.zip(resource.binding) {
        Some((set, binding)) => Key::Resource { set, binding, element: 0 },
        None => Key::PushConstants,
    }
}

/// The Metal index and the key of each element of a buffer.
fn elements(resource: &Resource) -> impl Iterator<Item = (u32, Key)> + use<> {
    let (key, indices) = (key_of(resource), resource.buffer.unwrap_or(BUFFER_COUNT)..BUFFER_COUNT);
    indices.zip(0..resource.count.unwrap_or(1)).map(move |(index, element)| (index, key.at(element)))
}

/// Some of what the Metal backend writes means the same only with a host or a rasteriser that the tests lack.
pub fn check_comparable(original: &Module, reflection: &Reflection) -> spivot_ir::Result<()> {
    let needs_host = |entry: &EntryPoint| tables(entry).count() < entry.auxiliary_buffers.len();
    let is_cull = |decorations| original.built_in(decorations) == Some(BuiltIn::CullDistance);
    // A block of built-ins has the member whether it is used or not.
    let mut has_cull_distances = false;
    original.for_each_inst(|inst| {
        let Some(&base) = original.args(inst).first() else { return };
        let index = original.args(inst).get(1).and_then(|&index| original.constant_u32(index));
        let member = index.and_then(|index| original.types.members(original.pointee(base)).get(index as usize));
        has_cull_distances |= is_cull(member.map_or(original[base].decorations, |member| member.decorations));
    });
    let mut has_subgroups = false;
    for entry in original.entry_points.iter().filter(|entry| entry.stage == ExecutionModel::Vertex) {
        for function in original.reachable_functions([entry.function])? {
            let body = &original.functions[function].body;
            body.for_each_inst(&mut |inst| has_subgroups |= original[inst].op.class() == Class::Subgroup);
        }
    }
    let is_remade =
        |entry: &EntryPoint| entry.tessellation.is_some() || matches!(entry.stage, Stage::Task | Stage::Mesh);
    let reasons = [
        (reflection.entry_points.iter().any(is_remade), "has tessellation or meshes, which cannot be read back"),
        (reflection.entry_points.iter().any(needs_host), "needs buffers that only a host can fill"),
        (has_cull_distances, "has clip distances and varyings in place of cull distances"),
        (original.may_use(Op::RayQueryInitializeKHR), "has ray queries, which cannot be read back"),
        (has_subgroups, "has subgroups of one vertex"),
    ];
    let reason = reasons.iter().find(|reason| reason.0);
    reason.map_or(Ok(()), |(_, reason)| Err(unsupported!(Span::NONE, "the Metal {reason}")))
}

/// The frontend restores only what SPIR-V can say. So the tables and each element of an array of buffers get
/// a spare binding, and an input attachment stays a texture. `Host::new` puts the elements back.
pub fn restorable(reflection: &Reflection) -> Reflection {
    let mut changed = reflection.clone();
    for (entry, changed) in reflection.entry_points.iter().zip(&mut changed.entry_points) {
        let spare = |index, like: &Resource| Resource {
            buffer: Some(index),
            set: Some(0),
            binding: Some(spare_binding(entry, index)),
            count: Some(1),
            ..like.clone()
        };
        let table = Resource::new(String::new(), spivot_passes::ResourceKind::StorageBuffer, None, None);
        changed.resources = Vec::from_iter(tables(entry).map(|each| spare(each.buffer, &table)));
        for resource in &entry.resources {
            if resource.buffer.is_some() && is_array(resource) {
                changed.resources.extend(elements(resource).map(|(index, _)| spare(index, resource)));
            } else if resource.kind == ResourceKind::InputAttachment {
                changed.resources.push(Resource { kind: ResourceKind::SampledImage, ..resource.clone() });
            } else {
                changed.resources.push(resource.clone());
            }
        }
    }
    changed
}

impl Host {
    pub fn new(loaded: &Loaded, shader: &mut Shader) -> Host {
        let samplers = loaded.source.immutable_samplers().iter().filter_map(|&([set, binding], ref state)| {
            let key = Key::Resource { set, binding, element: 0 };
            let resource = shader.interface.used_resources().find(|resource| resource.key == key)?;
            Some((key, sampler(state, resource.compares_depth)))
        });
        let is_line = |it: &&Bound| shader.module.types.as_image(it.element).is_some_and(|it| it.dim == Dim::Dim1D);
        let lines = shader.interface.resources.iter().filter(|_| loaded.is_metal).filter(is_line).flat_map(Bound::keys);
        let mut host = Host { samplers: samplers.collect(), lines: lines.collect(), ..Host::default() };
        let identity = (shader.module.str(shader.entry().name), stage(shader.entry().stage));
        let mut entries = loaded.restored.iter().flat_map(|reflection| &reflection.entry_points);
        let Some(entry) = entries.find(|entry| (&*entry.name, entry.stage) == identity) else { return host };
        // A texture that is only asked for its number of levels is in the reflection alone.
        let is_line = |it: &&Resource| it.texture_type.as_ref().is_some_and(|name| name.starts_with("texture1d"));
        for line in entry.resources.iter().filter(is_line) {
            host.lines.extend((0..element_count(line)).map(|element| key_of(line).at(element)));
        }
        host.sizes = table(entry, AuxiliaryKind::BufferSizes).map(|key| (key, sizes(entry)));
        let ends =
            entry.resources.iter().filter_map(|it| Some(it.dynamic_offset?.min(MAX_ELEMENTS) + element_count(it)));
        host.offsets = table(entry, AuxiliaryKind::DynamicOffsets).zip(ends.max());
        for (index, key) in entry.resources.iter().filter(|resource| is_array(resource)).flat_map(elements) {
            let views = shader.interface.resources.iter_mut().filter(|view| view.key == spare_key(entry, index));
            views.for_each(|view| view.key = key);
            host.has_split_array = true;
        }
        host
    }

    /// Whether `adjust` takes something from the inputs that another shader would be tested with.
    pub fn narrows_inputs(&self) -> bool {
        !self.lines.is_empty()
    }

    pub fn adjust(&self, scene: &mut Scene) {
        scene.samplers.extend(self.samplers.iter().copied());
        for key in &self.lines {
            if let Some(Memory { bytes, form: Form::Image(image) }) = scene.memory.get_mut(key) {
                image.levels = 1;
                bytes.truncate(image.texels_before(1) * image.format.bytes());
            }
        }
        if let Some((table, buffers)) = &self.sizes {
            let mut sizes = vec![0; buffers.iter().map(|each| each.0 + 1).fold(BUFFER_COUNT, u32::max) as usize];
            for (index, size) in buffers {
                sizes[*index as usize] = match size {
                    Size::Of(key) => scene.memory.get(key).map_or(0, |memory| memory.bytes.len() as u32),
                    Size::StartAt(first) => *first,
                };
            }
            scene.memory.insert(*table, Memory::buffer(sizes.into_iter().flat_map(u32::to_le_bytes).collect()));
        }
        if let Some((table, length)) = self.offsets {
            scene.memory.insert(table, Memory::buffer(vec![0; 4 * length as usize]));
        }
    }

    pub fn check_device(&self, is_driver: bool) -> spivot_ir::Result<()> {
        match self.has_split_array && is_driver {
            true => Err(unsupported!(Span::NONE, "Metal with an array of buffers can be run only by the interpreter")),
            false => Ok(()),
        }
    }

    pub fn allowances(&self, loaded: &Loaded) -> Allowances {
        let constants = loaded.restored.iter().flat_map(|reflection| &reflection.specialization_constants);
        Allowances {
            added: self
                .sizes
                .iter()
                .map(|it| it.0)
                .chain(self.offsets.map(|it| it.0))
                .chain(self.samplers.iter().map(|it| it.0))
                .collect(),
            fixed_constants: constants.filter(|it| it.macro_name.is_some()).map(|constant| constant.id).collect(),
            is_metal: loaded.is_metal,
        }
    }
}

fn sampler(state: &SamplerState, compares_depth: bool) -> Sampler {
    let filter = |name| if name == "linear" { Filter::Linear } else { Filter::Nearest };
    let address = |name| match name {
        "repeat" => Address::Repeat,
        "mirrored_repeat" => Address::MirroredRepeat,
        "clamp_to_edge" => Address::ClampToEdge,
        _ => Address::ClampToBorder,
    };
    let border = match state.border_color {
        _ if !state.address.contains(&"clamp_to_border") => Border::TransparentBlack,
        "opaque_black" => Border::OpaqueBlack,
        "opaque_white" => Border::OpaqueWhite,
        _ => Border::TransparentBlack,
    };
    let compare = match state.compare_func {
        "less" => Compare::Less,
        "equal" => Compare::Equal,
        "less_equal" => Compare::LessOrEqual,
        "greater" => Compare::Greater,
        "not_equal" => Compare::NotEqual,
        "greater_equal" => Compare::GreaterOrEqual,
        "always" => Compare::Always,
        _ => Compare::Never,
    };
    // Vulkan's way to sample level 0 alone, and still choose between the two filters.
    let lod_range = if state.mip_filter == "none" { [0.0, 0.25] } else { state.lod_clamp };
    Sampler {
        mag_filter: filter(state.mag_filter),
        min_filter: filter(state.min_filter),
        mip_filter: filter(state.mip_filter),
        address: state.address.map(address),
        border,
        compare: compares_depth.then_some(compare),
        lod_range,
    }
}
