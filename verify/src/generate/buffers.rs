//! Fills buffers by their layouts, and makes the memory that their pointers lead to.

use std::collections::BTreeMap;

use spivot_ir::spirv::StorageClass;
use spivot_ir::{Contents, Op, Result, Scalar, Span, Type, TypeData, over_limit};

use super::numbers::Numbers;
use super::{MAX_BYTES, name_of};
use crate::numbers::write_bits;
use crate::random::Random;
use crate::{Form, Key, Memory, Parts, Scene, Shader, leaf_scalar};

/// A runtime array has about this many elements, within `ARRAY_BYTES`, and four for each invocation.
const ARRAY_LENGTH: u64 = 1024;
const ARRAY_BYTES: u64 = 1 << 15;
/// A chain of pointers ends in null after this many links.
const MAX_LINKS: u32 = 6;

pub fn size(shader: &Shader, ty: Type, invocations: u64, random: &mut Random) -> u64 {
    match shader.layouts.runtime_array(ty) {
        Some((offset, stride)) => {
            let usual = ARRAY_LENGTH.min(ARRAY_BYTES / stride.max(1)).max(invocations.saturating_mul(4)).max(16);
            offset.saturating_add(stride.saturating_mul(usual.saturating_add(4 * random.below(4))))
        }
        None => shader.layouts.size(ty).min(u64::MAX / 2).next_multiple_of(16).max(16),
    }
}

/// Where several blocks share a buffer, the first that reaches a byte fills it.
pub fn add(
    memory: &mut BTreeMap<Key, Memory>,
    key: Key,
    (shader, ty, size): (&Shader, Type, u64),
    numbers: &Numbers,
    targets: Option<&mut Targets>,
    random: Random,
) -> Result<()> {
    if size > MAX_BYTES {
        return Err(over_limit!(
            shader.module.types.span(ty),
            "the buffer at {key} is too large to fill: the limit is {} MiB",
            MAX_BYTES >> 20
        ));
    }
    let buffer = memory.entry(key).or_insert_with(|| Memory::buffer(Vec::new()));
    let (filled, Form::Buffer { addresses, .. }) = (buffer.bytes.len(), &mut buffer.form) else { return Ok(()) };
    // The length of a runtime array is the first shader's, since a shader can ask for it.
    let needed = if filled > 0 && targets.is_none() { shader.layouts.size(ty) } else { size } as usize;
    if filled < needed {
        buffer.bytes.resize(needed, 0);
        let bytes = &mut buffer.bytes;
        Filler { shader, numbers, bytes, filled, addresses, targets, links: 0, random }.fill(ty, 0, random);
    }
    Ok(())
}

/// The memory behind physical pointers.
pub struct Targets<'a> {
    shader: &'a Shader,
    /// The type of the pointers to each, and how many links lead there.
    all: Vec<(Type, u32)>,
    /// Those that pointers of one type and depth take in turn, and how many have asked.
    pools: BTreeMap<(Type, u32), (Vec<u32>, usize)>,
    /// The pointer type that 64-bit integers are taken for, if the shader makes pointers from integers.
    cast_to: Option<Type>,
}

impl<'a> Targets<'a> {
    pub fn new(shader: &'a Shader, seed: u64) -> Targets<'a> {
        let (module, mut cast_to) = (&shader.module, None);
        module.for_each_inst(|inst| {
            let is_cast = matches!(module[inst].op, Op::ConvertUToPtr | Op::Bitcast)
                && module.space(inst) == Some(StorageClass::PhysicalStorageBuffer)
                && module.space(module.args(inst)[0]).is_none();
            cast_to = cast_to.or(is_cast.then_some(module[inst].ty));
        });
        // Beside real pointers the integers may as well be offsets, so seeds try both.
        let has_pointers =
            shader.interface.used_resources().any(|it| module.types.contains(it.element, Contents::PHYSICAL_POINTER));
        Targets {
            shader,
            all: Vec::new(),
            pools: BTreeMap::new(),
            cast_to: cast_to.filter(|_| !has_pointers || seed % 3 == 1),
        }
    }

    fn address(&mut self, pointer: Type, links: u32) -> u64 {
        if links >= MAX_LINKS {
            return 0;
        }
        let (pool, asked) = self.pools.entry((pointer, links)).or_default();
        if pool.len() < if links == 0 { 16 } else { 2 } {
            pool.push(self.all.len() as u32);
            self.all.push((pointer, links + 1));
        }
        *asked += 1;
        Key::address(pool[(*asked - 1) % pool.len()])
    }

    /// A pointer may be stepped, so each target holds a row of what it points to.
    pub fn fill(&mut self, scene: &mut Scene, numbers: &Numbers, random: Random) -> Result<()> {
        let (shader, mut total) = (self.shader, 0u64);
        for number in 0.. {
            let Some(&(pointer, links)) = self.all.get(number as usize) else { break };
            let Some(pointer) = shader.module.types.as_pointer(pointer) else { continue };
            let (ty, key) = (pointer.pointee, Key::Target(number));
            let (invocations, mut random) = (scene.work.invocations(shader.workgroup_size), random.named(name_of(key)));
            let own = shader.layouts.size(ty).clamp(1, MAX_BYTES);
            let (stride, count) = if shader.layouts.runtime_array(ty).is_some() {
                (size(shader, ty, invocations, &mut random), 1)
            } else {
                let stride = pointer.stride.map_or(own.next_multiple_of(own.min(4)), |stride| own.max(stride.into()));
                (stride, (ARRAY_BYTES / 8 / stride).max(invocations.min(ARRAY_BYTES / stride)).max(1))
            };
            total = total.saturating_add(stride.saturating_mul(count));
            if total > MAX_BYTES {
                return Err(over_limit!(
                    Span::NONE,
                    "the memory behind the pointers is too large to fill: the limit is {} MiB",
                    MAX_BYTES >> 20
                ));
            }
            let (mut bytes, mut addresses) = (vec![0; (stride * count) as usize], Vec::new());
            let targets = Some(&mut *self);
            let mut filler = Filler {
                shader,
                numbers,
                bytes: &mut bytes,
                filled: 0,
                addresses: &mut addresses,
                targets,
                links,
                random,
            };
            (0..count).for_each(|index| filler.fill(ty, index * stride, random));
            scene
                .memory
                .insert(key, Memory { bytes, form: Form::Buffer { addresses, elements: Some((ty, stride as u32)) } });
        }
        Ok(())
    }
}

struct Filler<'a, 't> {
    shader: &'a Shader,
    numbers: &'a Numbers,
    bytes: &'a mut [u8],
    /// What lies before this stays.
    filled: usize,
    addresses: &'a mut Vec<u32>,
    targets: Option<&'a mut Targets<'t>>,
    links: u32,
    random: Random,
}

impl Filler<'_, '_> {
    /// `member` names the way here through structs. It picks the style, so that an index can stay small while the data
    /// beside it goes wild.
    fn fill(&mut self, ty: Type, offset: u64, member: Random) {
        let (shader, end) = (self.shader, self.bytes.len() as u64);
        let (module, at, size) = (&shader.module, offset as usize, shader.layouts.size(ty) as usize);
        let is_new = at >= self.filled && offset + size as u64 <= end;
        if let Some((targets, pointer)) = self.targets.as_mut().and_then(|it| pointer_type(it, ty).map(|ty| (it, ty))) {
            if is_new {
                write_bits(targets.address(pointer, self.links), &mut self.bytes[at..at + 8]);
                self.addresses.push(at as u32);
            }
            return;
        }
        match shader.layouts.parts(ty) {
            Parts::None if is_new && module.types.as_pointer(ty).is_none() => {
                let bits = self.numbers.draw(self.numbers.style(member), leaf_scalar(module, ty), &mut self.random);
                write_bits(bits, &mut self.bytes[at..at + size]);
            }
            parts => {
                let is_struct = matches!(parts, Parts::Members(_));
                for (index, (part, at)) in shader.layouts.parts_at(ty, offset, end).enumerate() {
                    self.fill(part, at, if is_struct { member.named(index as u64) } else { member });
                }
            }
        }
    }
}

/// The pointer that a type is, or stands for.
fn pointer_type(targets: &Targets, ty: Type) -> Option<Type> {
    let types = &targets.shader.module.types;
    match types[ty] {
        TypeData::Pointer(_) => Some(ty),
        TypeData::Scalar(Scalar::Int { bits: 64, .. }) => targets.cast_to,
        TypeData::Vector { element: Type::U32, count: 2, stride: None } => targets.cast_to,
        _ => None,
    }
}
