//! Makes a scene from a shader's interface and a seed.

mod buffers;
mod images;
mod numbers;
mod work;

use std::collections::BTreeMap;

use spivot_ir::{Result, over_limit};
use spivot_passes::ResourceKind;

use self::buffers::Targets;
pub use self::numbers::expects_non_finite;
use self::numbers::{Numbers, Style};
use crate::random::Random;
use crate::{Key, Scene, Shader};

/// Of all buffers and images of a scene.
const MAX_BYTES: u64 = 1 << 28;

/// What a seed would otherwise choose.
#[derive(Clone, Copy, Debug)]
pub struct Inputs {
    pub groups: Option<[u32; 3]>,
    pub vertices: Option<u32>,
    /// Makes the frame one tile whose varyings run from 0 to 1, for a picture.
    pub frame: Option<[u32; 2]>,
    pub subgroup_size: u32,
    /// The other shaders are no translations of the first, so their constants and branches count too.
    pub follows_all: bool,
}

impl Default for Inputs {
    fn default() -> Inputs {
        Inputs { groups: None, vertices: None, frame: None, subgroup_size: 32, follows_all: false }
    }
}

/// Seeds go through these in turn: the styles that each member of a block picks from, and the workgroups. Many shaders
/// race unless they run alone, or index with what they read, so half of the rows are that careful.
const PLANS: [(&[Style], [u32; 3]); 8] = [
    (&[Style::Positive], [3, 1, 1]),
    (&[Style::Small], [1, 1, 1]),
    (&[Style::Small, Style::Ties, Style::Constants], [2, 2, 1]),
    (&[Style::Small, Style::Signed, Style::Boundary], [1, 1, 1]),
    (&[Style::Zero, Style::Least], [1, 1, 1]),
    (&[Style::Positive, Style::Signed, Style::Boundary, Style::Boundary], [2, 1, 1]),
    (&[Style::Ties, Style::Constants, Style::Constants], [1, 1, 1]),
    (&[Style::Small, Style::Least], [2, 1, 2]),
];

/// How many seeds in a row it takes to try every kind of input.
pub const PLAN_COUNT: u64 = PLANS.len() as u64;

/// Everything follows from the first shader. The others only add what it lacks.
pub fn generate(shaders: &[&Shader], seed: u64, inputs: &Inputs) -> Result<Scene> {
    let (styles, groups) = PLANS[(seed % PLAN_COUNT) as usize];
    let (first, random) = (shaders[0], Random(seed));
    let mut numbers = Numbers::new(&first.module, styles);
    if inputs.follows_all && seed >= PLAN_COUNT {
        shaders[1..].iter().for_each(|other| numbers.add_constants_of(Numbers::new(&other.module, styles)));
    }
    let work = work::generate(shaders, &numbers, groups, inputs, random)?;
    let mut scene =
        Scene { memory: BTreeMap::new(), samplers: BTreeMap::new(), work, subgroup_size: inputs.subgroup_size };
    let (mut targets, mut total) = (Targets::new(first, seed), 0u64);
    for (index, &shader) in shaders.iter().enumerate() {
        for (resource, key) in shader.interface.used_resources().flat_map(|it| it.keys().map(move |key| (it, key))) {
            let mut random = random.named(name_of(key));
            if resource.has_sampler() {
                scene.samplers.entry(key).or_insert_with(|| images::sampler(shader, resource, random.named(1)));
            }
            let before = scene.memory.get(&key).map_or(0, |memory| memory.bytes.len());
            if resource.is_buffer() {
                let size =
                    buffers::size(shader, resource.element, scene.work.invocations(first.workgroup_size), &mut random);
                let targets = (index == 0).then_some(&mut targets);
                buffers::add(&mut scene.memory, key, (shader, resource.element, size), &numbers, targets, random)?;
            } else if resource.kind != ResourceKind::Sampler && !scene.memory.contains_key(&key) {
                scene.memory.insert(key, images::image(shader, resource, &scene.work, &numbers, random)?);
            }
            total += (scene.memory.get(&key).map_or(0, |memory| memory.bytes.len()) - before) as u64;
            if total > MAX_BYTES {
                return Err(over_limit!(
                    shader.module[resource.variable].span,
                    "the resources are too large to fill: the limit is {} MiB",
                    MAX_BYTES >> 20
                ));
            }
        }
    }
    targets.fill(&mut scene, &numbers, random)?;
    Ok(scene)
}

fn name_of(key: Key) -> u64 {
    match key {
        Key::Resource { set, binding, element } => u64::from(set) << 56 ^ u64::from(binding) << 24 ^ u64::from(element),
        Key::Target(target) => !u64::from(target) << 1,
        Key::PushConstants | Key::Output(_) => u64::MAX,
    }
}
