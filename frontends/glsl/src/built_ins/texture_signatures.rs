//! The overloads of a texture lookup for one type of sampler.

use smallvec::SmallVec;
use spivot_ir::spirv::Dim;

use super::call::Site;
use super::function::Passing;
use super::signature::Signature;
use super::texture_names::{Does, Lookup};
use super::vendor_images::footprint_of;
use crate::check::{Checked, Checker};
use crate::language::Extension::*;
use crate::language::{Gate, NEVER, Stages};
use crate::ty::{Basic, ImageKind, ImageType, Size, Ty};

const SHADER5: Gate = Gate::since(400, 320).or(&[ARB_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5, NV_gpu_shader5]);

/// What a parameter is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Sampler,
    Coordinate,
    Reference,
    Lod,
    Sample,
    GradientX,
    GradientY,
    Offset,
    Offsets,
    MinLod,
    Granularity,
    Coarse,
    Texel,
    Component,
    Bias,
}

pub type Roles = SmallVec<[Role; 12]>;

/// The number of coordinates within one layer.
pub fn axes(image: ImageType) -> u32 {
    match image.dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim3D | Dim::Cube => 3,
        _ => 2,
    }
}

pub fn require_samplerless(checker: &mut Checker, site: Site, image: ImageType) -> Checked<()> {
    if image.kind == ImageKind::Texture && image.dim != Dim::Buffer {
        site.require_overload(checker, Gate::any(&[EXT_samplerless_texture_functions]))?;
    }
    Ok(())
}

/// Whether the lookup has any overload for this sampler.
pub fn is_suitable(lookup: Lookup, image: ImageType) -> bool {
    let (ImageType { kind, dim, is_arrayed, is_shadow, .. }, does) = (image, lookup.does);
    let is_unfiltered = image.is_multisampled || dim == Dim::Buffer;
    let exclusions = [
        (Does::FETCH, is_shadow || dim == Dim::Cube),
        (Does::GATHER, !matches!(dim, Dim::Dim2D | Dim::Rect | Dim::Cube) || is_shadow && does.contains(Does::LOD)),
        (Does::FOOTPRINT, !matches!(dim, Dim::Dim2D | Dim::Dim3D) || is_shadow || is_arrayed),
        (Does::PROJ, is_arrayed || dim == Dim::Cube),
        (Does::LOD | Does::CLAMP, dim == Dim::Rect),
        (Does::OFFSET | Does::OFFSETS, dim == Dim::Cube || is_unfiltered),
        (Does::SPARSE, matches!(dim, Dim::Dim1D | Dim::Buffer)),
    ];
    let is_right_kind = match does.contains(Does::FETCH) {
        true => matches!(kind, ImageKind::Combined | ImageKind::Texture),
        false => kind == ImageKind::Combined && !is_unfiltered,
    };
    is_right_kind
        && !exclusions.iter().any(|&(what, is_excluded)| is_excluded && does.intersects(what))
        && lookup.legacy.is_none_or(|it| (it.dim, it.is_arrayed, it.is_shadow) == (dim, is_arrayed, is_shadow))
        && (lookup.gather_mode.is_none() || dim == Dim::Dim2D && !is_shadow)
}

/// What one overload needs beyond the function itself.
pub fn gate_of_overload(does: Does, image: ImageType, roles: &[Role]) -> Gate {
    let has = |role| roles.contains(&role);
    // These have too many coordinates for some hardware to take a level as well.
    let is_full = image.is_shadow && axes(image) + u32::from(image.is_arrayed) > 2;
    let shadow_lod =
        Gate::any(if does.intersects(Does::SPARSE | Does::CLAMP) { &[] } else { &[EXT_texture_shadow_lod] });
    let gate = match () {
        () if does.contains(Does::GATHER) => match () {
            () if has(Role::Bias) => Gate::any(&[AMD_texture_gather_bias_lod]),
            () if has(Role::Component) || has(Role::Offsets) || image.is_shadow || image.dim == Dim::Rect => {
                Gate::since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5])
            }
            () => Gate::ALWAYS,
        },
        () if is_full && (has(Role::Lod) || has(Role::Bias) && image.is_arrayed) => shadow_lod,
        () if is_full && does == Does::OFFSET => Gate::since(130, NEVER).or(&[EXT_texture_shadow_lod]),
        () => Gate::ALWAYS,
    };
    let needs_derivatives = has(Role::Bias) || has(Role::MinLod) && !has(Role::GradientX);
    if needs_derivatives { gate.only(Stages::WITH_DERIVATIVES) } else { gate }
}

/// What it takes for the offset to vary.
pub fn gate_of_varying_offset(does: Does) -> Gate {
    if does.contains(Does::GATHER) { SHADER5 } else { Gate::any(&[EXT_texture_offset_non_const]) }
}

/// The parameters that every overload has, in order.
fn required_roles(does: Does, image: ImageType, is_reference_apart: bool) -> Roles {
    let has_fetch_level =
        does.contains(Does::FETCH) && !image.is_multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer);
    let roles = [
        (Role::Sampler, true),
        (Role::Coordinate, true),
        (Role::Reference, is_reference_apart),
        (Role::Lod, does.contains(Does::LOD) || has_fetch_level),
        (Role::Sample, image.is_multisampled),
        (Role::GradientX, does.contains(Does::GRAD)),
        (Role::GradientY, does.contains(Does::GRAD)),
        (Role::Offset, does.contains(Does::OFFSET)),
        (Role::Offsets, does.contains(Does::OFFSETS)),
        (Role::MinLod, does.contains(Does::CLAMP)),
        (Role::Granularity, does.contains(Does::FOOTPRINT)),
        (Role::Coarse, does.contains(Does::FOOTPRINT)),
        (Role::Texel, does.intersects(Does::SPARSE | Does::FOOTPRINT)),
    ];
    roles.into_iter().filter(|role| role.1).map(|role| role.0).collect()
}

/// The parameters that may follow, each only after those before it.
fn optional_roles(lookup: Lookup, image: ImageType) -> &'static [Role] {
    let does = lookup.does;
    let takes_bias = !does.intersects(Does::FETCH | Does::LOD | Does::GRAD) && image.dim != Dim::Rect;
    match does.contains(Does::GATHER) {
        true if image.is_shadow => &[],
        true if takes_bias && lookup.gather_mode.is_none() => &[Role::Component, Role::Bias],
        true => &[Role::Component],
        false if takes_bias => &[Role::Bias],
        false => &[],
    }
}

/// The type of what is looked up.
pub fn texel_type(does: Does, image: ImageType) -> Ty {
    Ty::vector(image.texel, if image.is_shadow && !does.contains(Does::GATHER) { 1 } else { 4 })
}

/// The overloads, each with the roles of its parameters.
pub fn overloads(checker: &mut Checker, site: Site, lookup: Lookup, image: ImageType) -> (Vec<Signature>, Vec<Roles>) {
    let (does, given) = (lookup.does, site.args.get(1).map_or(Ty::Void, |arg| arg.ty));
    let real = match given.basic() {
        _ if does.contains(Does::FETCH) => Basic::I32,
        Some(Basic::F16) if image.texel == Basic::F16 => Basic::F16,
        _ => Basic::F32,
    };
    let mut width = axes(image) + u32::from(image.is_arrayed);
    let is_reference_apart = image.is_shadow && (does.contains(Does::GATHER) || width == 4 || real == Basic::F16);
    if image.is_shadow {
        width = width.max(2) + u32::from(!is_reference_apart);
    }
    if does.contains(Does::PROJ) {
        // The divisor may also be the last of four.
        width = if given.width() == Some(4) && !image.is_shadow { 4 } else { width + 1 };
    }
    let texel = texel_type(does, image);
    let mut signature = Signature::new(match () {
        () if does.contains(Does::SPARSE) => Ty::INT,
        () if does.contains(Does::FOOTPRINT) => Ty::BOOL,
        () if lookup.legacy.is_some_and(|legacy| legacy.is_wide) => Ty::Vector(image.texel, 4),
        () => texel,
    });
    let mut type_of = |role| match role {
        Role::Sampler => Ty::Image(image),
        Role::Coordinate => Ty::vector(real, width),
        Role::Reference => Ty::FLOAT,
        Role::Lod | Role::MinLod | Role::Bias => Ty::Scalar(real),
        Role::Sample | Role::Granularity | Role::Component => Ty::INT,
        Role::GradientX | Role::GradientY => Ty::vector(real, axes(image)),
        Role::Offset => Ty::vector(Basic::I32, axes(image)),
        Role::Offsets => checker.array_of(Ty::Vector(Basic::I32, 2), Size::Fixed(4)),
        Role::Coarse => Ty::BOOL,
        Role::Texel if does.contains(Does::FOOTPRINT) => footprint_of(checker, axes(image)),
        Role::Texel => texel,
    };
    let mut roles = required_roles(does, image, is_reference_apart);
    let passing = |role| if role == Role::Texel { Passing::Out } else { Passing::Value };
    signature.params.extend(roles.iter().map(|&role| (type_of(role), passing(role))));
    let mut all = (vec![signature.clone()], vec![roles.clone()]);
    for &role in optional_roles(lookup, image) {
        signature.push(type_of(role));
        roles.push(role);
        all.0.push(signature.clone());
        all.1.push(roles.clone());
    }
    all
}
