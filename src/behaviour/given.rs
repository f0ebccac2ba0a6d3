//! Puts a user's data into the buffers and images of a run.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;
use spivot_ir::spirv::Dim;
use spivot_ir::{Scalar, Type, TypeData};
use spivot_passes::ResourceKind;
use spivot_verify::numbers::write_bits;
use spivot_verify::{Form, Image, Memory, Parts, Scene, Shader, leaf_scalar};

use super::printed::member_keys;
use super::stored::{Shape, Stored};
use super::{FORMAT_VERSION, Picture};
use crate::Number;
use crate::input::decode;
use crate::json_version::refuse_later;
use crate::reflection::scalar_name;

/// The most that one buffer or image holds.
const MAX_BYTES: u64 = 1 << 30;

/// What a buffer or an image holds before a run. [`Run`](super::Run) says how they are named.
#[derive(Clone, Debug)]
pub struct Data<'a> {
    name: Option<&'a str>,
    content: Content<'a>,
}

#[derive(Clone, Debug)]
enum Content<'a> {
    Bytes(&'a [u8]),
    Json(&'a [u8]),
    Picture(Picture),
}

impl<'a> Data<'a> {
    /// The bytes of a buffer, of a texel buffer, or of an image of the size that it has so far.
    pub fn bytes(name: &'a str, bytes: &'a [u8]) -> Data<'a> {
        Data { name: Some(name), content: Content::Bytes(bytes) }
    }

    /// A value as [`Run::json`](super::Run::json) writes it. What is left out or `null` is zero.
    pub fn json(name: &'a str, text: &'a [u8]) -> Data<'a> {
        Data { name: Some(name), content: Content::Json(text) }
    }

    /// A 2D image of one level. Its bytes are integers, or floats from 0 to 1, as the image needs.
    pub fn picture(name: &'a str, picture: Picture) -> Data<'a> {
        Data { name: Some(name), content: Content::Picture(picture) }
    }

    /// All the `resources` in what [`Run::to_json`](super::Run::to_json) wrote.
    pub fn results(text: &'a [u8]) -> Data<'a> {
        Data { name: None, content: Content::Json(text) }
    }
}

#[derive(Deserialize)]
struct Results {
    resources: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
    at: Option<String>,
    value: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Texels {
    format: Option<String>,
    extent: [u32; 3],
    layers: Option<u32>,
    levels: Option<u32>,
    samples: Option<u32>,
    texels: Vec<Option<Vec<Value>>>,
}

/// An error is a whole message.
type Outcome<T> = Result<T, String>;

pub fn apply(data: &Data, shader: &Shader, scene: &mut Scene) -> Outcome<()> {
    let mut replace = |name: &str, make: &dyn Fn(&Stored) -> Outcome<Memory>| {
        let stored = Stored::named(name, shader, scene)?;
        let (key, memory) =
            (stored.key, make(&stored).map_err(|why| format!("the data for {}: {why}", stored.label()))?);
        scene.memory.insert(key, memory);
        Ok(())
    };
    let name = data.name.unwrap_or_default();
    match &data.content {
        Content::Bytes(bytes) => replace(name, &|stored| from_bytes(shader, stored, bytes.to_vec())),
        Content::Picture(picture) => replace(name, &|stored| from_picture(stored, picture)),
        Content::Json(text) if data.name.is_some() => replace(name, &|stored| from_json(shader, stored, &parse(text)?)),
        Content::Json(text) => {
            refuse_later(&decode(text), "this file of results", FORMAT_VERSION)?;
            let results: Results =
                parse(text).map_err(|why| format!("data without a name must be a run's results: {why}"))?;
            // Buffers that alias are printed once for each declaration, and `at` names the first.
            let mut seen = BTreeSet::new();
            let mut firsts =
                results.resources.iter().filter(|it| it.at.as_ref().is_none_or(|at| seen.insert(at.clone())));
            firsts.try_for_each(|Named { name, at, value }| {
                replace(at.as_ref().or(name.as_ref()).map_or("", String::as_str), &|stored| {
                    from_json(shader, stored, value)
                })
            })
        }
    }
}

fn parse<T: serde::de::DeserializeOwned>(text: &[u8]) -> Outcome<T> {
    let advice = "JSON has no comments, and a number that is not finite is a string, such as \"inf\"";
    let message = |error: serde_json::Error| match error.is_syntax() {
        true => format!("{error} ({advice})"),
        false => error.to_string(),
    };
    serde_json::from_str(&decode(text)).map_err(message)
}

/// They start black.
pub fn resize_storage_images(shader: &Shader, scene: &mut Scene, [width, height]: [u32; 2]) {
    let images = shader.interface.used_resources().filter(|resource| resource.kind == ResourceKind::StorageImage);
    for key in images.flat_map(|resource| resource.keys()) {
        if let Some(Memory { bytes, form: Form::Image(image @ Image { dim: Dim::Dim2D, samples: 1, .. }) }) =
            scene.memory.get_mut(&key)
        {
            *image = Image { extent: [width, height, 1], layers: 1, levels: 1, ..*image };
            *bytes = vec![0; image.texels_before(1) * image.format.bytes()];
        }
    }
}

fn from_bytes(shader: &Shader, stored: &Stored, bytes: Vec<u8>) -> Outcome<Memory> {
    let length = bytes.len() as u64;
    if !(1..=MAX_BYTES).contains(&length) {
        return Err(format!("it has {length} bytes, and must have 1 to {MAX_BYTES}"));
    }
    let (ty, step) = match stored.shape {
        Shape::Image(image) if image.dim == Dim::Buffer && bytes.len().is_multiple_of(image.format.bytes()) => {
            let extent = [(bytes.len() / image.format.bytes()) as u32, 1, 1];
            return Ok(Memory { bytes, form: Form::Image(Image { extent, ..image }) });
        }
        Shape::Image(_) if bytes.len() == stored.memory.bytes.len() => {
            return Ok(Memory { bytes, ..stored.memory.clone() });
        }
        Shape::Image(Image { extent, format, .. }) => {
            let (wanted, format) = (stored.memory.bytes.len(), format.name);
            return Err(format!(
                "it has {length} bytes, and the {format} image of extent {extent:?} has {wanted}; JSON or a picture can set another size"
            ));
        }
        Shape::Block(ty) if length < shader.layouts.size(ty) => {
            return Err(format!("it has {length} bytes, and the block needs {}", shader.layouts.size(ty)));
        }
        Shape::Block(ty) => (ty, length),
        Shape::Elements(ty, step) => (ty, step),
    };
    // A driver must be told where addresses lie.
    let Form::Buffer { addresses, elements } = &stored.memory.form else { return Ok(Memory::buffer(bytes)) };
    let mut addresses: BTreeSet<u32> = addresses.iter().copied().filter(|&at| u64::from(at) + 8 <= length).collect();
    for start in (0..length).step_by(step as usize) {
        shader.layouts.for_each_leaf(ty, start, length, &mut |leaf, at| {
            addresses.extend(shader.module.types.as_pointer(leaf).map(|_| at as u32));
        });
    }
    Ok(Memory { bytes, form: Form::Buffer { addresses: addresses.into_iter().collect(), elements: *elements } })
}

fn from_picture(stored: &Stored, picture: &Picture) -> Outcome<Memory> {
    let is_flat = |image: &Image| matches!(image.dim, Dim::Dim2D | Dim::Rect | Dim::SubpassData) && image.samples == 1;
    let image = stored.image().filter(is_flat).ok_or("only a 2D image with one sample can be a picture")?;
    let [width, height] = picture.size();
    let image = Image { extent: [width, height, 1], layers: 1, levels: 1, ..image };
    let channel =
        |byte: u8| if image.format.is_integer() { byte.into() } else { (f32::from(byte) / 255.0).to_bits().into() };
    filled(image, picture.pixels().len(), picture.pixels().iter().map(|pixel| Ok(pixel.map(channel))))
}

fn filled(image: Image, count: usize, texels: impl Iterator<Item = Outcome<[u64; 4]>>) -> Outcome<Memory> {
    let size = image.format.bytes();
    if count as u64 * size as u64 > MAX_BYTES {
        return Err(format!("an image has at most {MAX_BYTES} bytes"));
    }
    let mut bytes = vec![0; count * size];
    for (place, texel) in bytes.chunks_exact_mut(size).zip(texels) {
        image.format.encode(texel?, place);
    }
    Ok(Memory { bytes, form: Form::Image(image) })
}

fn from_texels(old: Image, value: &Value) -> Outcome<Memory> {
    let Texels { format, extent, layers, levels, samples, texels } =
        Texels::deserialize(value).map_err(|error| error.to_string())?;
    let faces = if old.dim == Dim::Cube { 6 } else { 1 };
    let image = Image { extent, layers: layers.unwrap_or(faces), levels: levels.unwrap_or(1), ..old };
    let dimensions = match old.dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim3D => 3,
        _ => 2,
    };
    let most_levels = if old.samples > 1 || old.dim == Dim::Buffer {
        1
    } else {
        extent.iter().fold(1, |all, it| all | it).ilog2() + 1
    };
    let volume = extent.iter().chain([&image.layers]).fold(1u64, |all, &each| all.saturating_mul(each.into()));
    let rules = [
        (
            format.is_none_or(|name| name == old.format.name.to_string()),
            format!("its format must be {}", old.format.name),
        ),
        (
            samples.is_none_or(|samples| samples == old.samples),
            format!("its number of samples must be {}", old.samples),
        ),
        (
            (1..=MAX_BYTES).contains(&volume)
                && extent[dimensions..].iter().all(|&each| each == 1)
                && (faces == 1 || extent[0] == extent[1]),
            format!("a {} image cannot have the extent {extent:?} and {} layers", old.dim, image.layers),
        ),
        (
            image.layers == faces || old.is_arrayed && image.layers.is_multiple_of(faces),
            format!("it cannot have {} layers", image.layers),
        ),
        ((1..=most_levels).contains(&image.levels), format!("it can have 1 to {most_levels} levels")),
    ];
    rules.into_iter().find(|rule| !rule.0).map_or(Ok(()), |rule| Err(rule.1))?;
    let (count, channels) = (image.texels_before(image.levels), old.format.channels.len());
    if texels.len() != count {
        return Err(format!("it has {} texels, and its size needs {count}", texels.len()));
    }
    let texel = |(index, given): (usize, &Option<Vec<Value>>)| {
        let mut texel = [0; 4];
        if given.as_ref().is_some_and(|given| given.len() != channels) {
            return Err(format!("texel {index} must have {channels} channels"));
        }
        for ((channel, value), &width) in texel.iter_mut().zip(given.iter().flatten()).zip(old.format.channels) {
            let scalar = old.format.scalar();
            let scalar = if scalar.is_int() { Scalar::int(width as u8, scalar.is_signed()) } else { scalar };
            *channel = bits(value, scalar).map_err(|why| format!("texel {index}{why}"))?;
        }
        Ok(texel)
    };
    filled(image, count, texels.iter().enumerate().map(texel))
}

fn from_json(shader: &Shader, stored: &Stored, value: &Value) -> Outcome<Memory> {
    let mut filler = Filler { shader, bytes: Vec::new() };
    let filled = match stored.shape {
        Shape::Image(image) => return from_texels(image, value),
        Shape::Block(ty) => filler.reserve(shader.layouts.size(ty)).and_then(|()| filler.fill(ty, 0, value)),
        Shape::Elements(ty, step) => filler.elements(ty, step, None, 0, value),
    };
    filled.map_err(|why| format!("value{why}"))?;
    from_bytes(shader, stored, filler.bytes)
}

/// The error starts with the way to the faulty part.
struct Filler<'a> {
    shader: &'a Shader,
    bytes: Vec<u8>,
}

impl Filler<'_> {
    fn reserve(&mut self, end: u64) -> Outcome<()> {
        if end > MAX_BYTES {
            return Err(format!(" has more than {MAX_BYTES} bytes"));
        }
        self.bytes.resize(self.bytes.len().max(end as usize), 0);
        Ok(())
    }

    fn fill(&mut self, ty: Type, start: u64, value: &Value) -> Outcome<()> {
        let (module, layouts) = (&self.shader.module, &self.shader.layouts);
        match (layouts.parts(ty), value) {
            (_, Value::Null) => Ok(()),
            (Parts::None, _) => {
                let end = start.saturating_add(layouts.size(ty));
                self.reserve(end)?;
                write_bits(bits(value, leaf_scalar(module, ty))?, &mut self.bytes[start as usize..end as usize]);
                Ok(())
            }
            (Parts::Members(members), Value::Object(given)) => {
                let keys = member_keys(module, ty);
                let by_key: HashMap<&String, _> = keys.iter().zip(members).collect();
                given.iter().try_for_each(|(key, value)| match by_key.get(key) {
                    Some(&&(member, at)) => self.fill(member, start + at, value).map_err(|why| format!(".{key}{why}")),
                    None => Err(format!(" has no member `{key}`; it has {}", keys.join(", "))),
                })
            }
            // WGSL and Metal bind an array without a struct around it.
            (Parts::Members(members), _) if members.len() == 1 => self.fill(members[0].0, start + members[0].1, value),
            (Parts::Members(_), _) => {
                Err(format!(" must be an object with the members {}", member_keys(module, ty).join(", ")))
            }
            (&Parts::Alike { element, step, count }, _) => {
                let is_array = matches!(module.types[ty], TypeData::Array { .. });
                match (value.as_array(), count) {
                    (Some(given), Some(count)) if !is_array && given.len() as u64 != count => {
                        Err(format!(" must have {count} elements, not {}", given.len()))
                    }
                    _ => self.elements(element, step, count, start, value),
                }
            }
        }
    }

    fn elements(&mut self, element: Type, step: u64, count: Option<u64>, start: u64, value: &Value) -> Outcome<()> {
        let given = value.as_array().ok_or(" must be an array")?;
        match count {
            Some(count) if given.len() as u64 > count => {
                return Err(format!(" has only {count} elements, not {}", given.len()));
            }
            Some(_) => {}
            None => self.reserve(start.saturating_add(step.saturating_mul(given.len() as u64)))?,
        }
        (0..).zip(given).try_for_each(|(index, value): (u64, _)| {
            self.fill(element, start + index * step, value).map_err(|why| format!("[{index}]{why}"))
        })
    }
}

fn bits(value: &Value, scalar: Scalar) -> Outcome<u64> {
    let number = match value {
        Value::Null => return Ok(0),
        &Value::Bool(truth) => Some(Number::Bool(truth)),
        Value::Number(number) => number.as_i128().map(Number::Integer).or(number.as_f64().map(Number::Float)),
        Value::String(text) => text.parse().ok(),
        _ => return Err(format!(" must be one {}", scalar_name(scalar))),
    };
    number.and_then(|number| number.bits(scalar)).ok_or_else(|| format!(": {value} is no {}", scalar_name(scalar)))
}
