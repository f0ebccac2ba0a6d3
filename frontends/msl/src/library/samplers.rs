//! `constexpr sampler`. SPIR-V cannot describe a sampler, so each becomes one that the host must make and bind.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Span, TypeData, Value};

use super::arguments::member_value;
use super::type_name;
use crate::check::{Checked, Checker, Operand, Place, ensure, fail};
use crate::entry::Slot;
use crate::ty::{Qualifiers, Space, Ty};

/// The state of a sampler, in Metal's words.
#[derive(Clone, Debug, PartialEq)]
pub struct SamplerState {
    pub mag_filter: &'static str,
    pub min_filter: &'static str,
    pub mip_filter: &'static str,
    pub address: [&'static str; 3],
    pub border_color: &'static str,
    pub compare_func: &'static str,
    pub lod_clamp: [f32; 2],
    pub max_anisotropy: u32,
    /// The shader scales such coordinates itself, so the host's sampler is always normalised.
    pub has_pixel_coordinates: bool,
}

pub struct Constant {
    pub state: SamplerState,
    pub variable: Value,
    pub binding: u32,
    place: Place,
}

// The enumerators in the order of the prelude. The first of each is the default.
const FILTERS: &[&str] = &["nearest", "linear"];
const MIP_FILTERS: &[&str] = &["none", "nearest", "linear"];
const ADDRESSES: &[&str] = &["clamp_to_edge", "repeat", "mirrored_repeat", "clamp_to_zero", "clamp_to_border"];
const BORDERS: &[&str] = &["transparent_black", "opaque_black", "opaque_white"];
const COMPARISONS: &[&str] =
    &["none", "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"];

const DEFAULT: SamplerState = SamplerState {
    mag_filter: FILTERS[0],
    min_filter: FILTERS[0],
    mip_filter: MIP_FILTERS[0],
    address: [ADDRESSES[0]; 3],
    border_color: BORDERS[0],
    compare_func: COMPARISONS[0],
    lod_clamp: [0.0, f32::MAX],
    max_anisotropy: 1,
    has_pixel_coordinates: false,
};

fn enumerator(c: &mut Checker, arg: &Operand, names: &[&'static str]) -> Checked<&'static str> {
    let number = c.constant_integer(arg, "the state of a sampler")?;
    match names.get(number as usize) {
        Some(name) => Ok(name),
        None => fail!(c, arg.span, "{number} is no value of `{}`", c.describe(arg.ty)),
    }
}

fn member_bits(c: &mut Checker, arg: &Operand, index: u32) -> Checked<u32> {
    let value = member_value(c, arg, index)?;
    c.b.constant_u32(value).ok_or_else(|| c.error(arg.span, "the state of a sampler must be constant"))
}

fn apply(c: &mut Checker, state: &mut SamplerState, arg: &Operand) -> Checked<()> {
    match type_name(c, arg.ty) {
        "coord" => state.has_pixel_coordinates = enumerator(c, arg, &["normalized", "pixel"])? == "pixel",
        "filter" => [state.mag_filter, state.min_filter] = [enumerator(c, arg, FILTERS)?; 2],
        "mag_filter" => state.mag_filter = enumerator(c, arg, FILTERS)?,
        "min_filter" => state.min_filter = enumerator(c, arg, FILTERS)?,
        "mip_filter" => state.mip_filter = enumerator(c, arg, MIP_FILTERS)?,
        "address" => state.address = [enumerator(c, arg, ADDRESSES)?; 3],
        "s_address" => state.address[0] = enumerator(c, arg, ADDRESSES)?,
        "t_address" => state.address[1] = enumerator(c, arg, ADDRESSES)?,
        "r_address" => state.address[2] = enumerator(c, arg, ADDRESSES)?,
        "border_color" => state.border_color = enumerator(c, arg, BORDERS)?,
        "compare_func" => state.compare_func = enumerator(c, arg, COMPARISONS)?,
        "lod_clamp" => state.lod_clamp = [member_bits(c, arg, 0)?, member_bits(c, arg, 1)?].map(f32::from_bits),
        "max_anisotropy" => state.max_anisotropy = member_bits(c, arg, 0)?,
        _ => return fail!(c, arg.span, "`{}` is no state of a sampler", c.describe(arg.ty)),
    }
    Ok(())
}

/// Samplers of equal state are one. They are bound after all the indices that Metal has for arguments.
pub fn sampler(c: &mut Checker, name: &str, args: &[Operand], span: Span) -> Checked<Operand> {
    let mut state = DEFAULT;
    args.iter().try_for_each(|arg| apply(c, &mut state, arg))?;
    ensure!(c, state.lod_clamp.iter().all(|bound| !bound.is_nan()), span, "`lod_clamp` must be two numbers");
    state.lod_clamp = state.lod_clamp.map(|bound| bound.clamp(f32::MIN, f32::MAX));
    let has_one_filter = state.mag_filter == state.min_filter && state.mip_filter == MIP_FILTERS[0];
    ensure!(c, has_one_filter || !state.has_pixel_coordinates, span, "`coord::pixel` needs one filter and no mipmaps");
    if let Some(found) = c.library.samplers.iter().find(|each| each.state == state) {
        return Ok(Operand::of_place(Ty::Sampler, found.place.clone(), span));
    }
    let (ty, binding) = (c.b.types.intern(TypeData::Sampler), Slot::Sampler.count() + c.library.samplers.len() as u32);
    let variable = c.b.add_global(name, StorageClass::UniformConstant, ty, None);
    c.b[variable].span = span;
    c.b.decorate(variable, Decoration::DescriptorSet, &[Slot::Sampler.set()]);
    c.b.decorate(variable, Decoration::Binding, &[binding]);
    let place =
        c.add_object(variable, Ty::Sampler, Qualifiers { is_const: true, ..Qualifiers::in_space(Space::Thread) });
    c.library.samplers.push(Constant { state, variable, binding, place: place.clone() });
    Ok(Operand::of_place(Ty::Sampler, place, span))
}
