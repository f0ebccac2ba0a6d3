//! Sampling and gathering.

use std::ops::RangeInclusive;

use smallvec::SmallVec;
use spivot_ir::spirv::Dim;
use spivot_ir::{Builder, Effects, Image, ImageAccess, Op, Place, Result, Span, Type, Value, unsupported};

use super::texture_calls::{Call, F32, I32, dimensions, has_levels, is_base_level, is_widened, pad, texel_type};
use super::{Lowering, convert, convert_components, float_constant, pure};
use crate::target::Feature;

const OFFSETS: RangeInclusive<i64> = -8..=7;

/// Whether Metal's methods can take the offset. `None` if it is not a constant.
fn is_small_offset(builder: &mut Builder, offset: Value) -> Option<bool> {
    let count = (builder[offset].place == Place::Constant).then(|| builder.types.width(builder[offset].ty))?;
    Some((0..count).all(|index| {
        let part = builder.extract(offset, index);
        builder.constant_signed(part).is_none_or(|texels| OFFSETS.contains(&texels))
    }))
}

impl Lowering<'_> {
    pub(super) fn sample(
        &mut self,
        builder: &mut Builder,
        access: &ImageAccess,
        sampled: (Value, Image, Value),
        effects: Effects,
    ) -> Result<Value> {
        let image = sampled.1;
        let access = &mut { *access };
        if effects.contains(Effects::CONVERGENT) && self.has_quads {
            let (position, _) = position_and_reference(builder, access, image);
            access.gradients = Some(self.gradients(builder, position, access.bias.take())?);
        } else if effects.contains(Effects::CONVERGENT) {
            self.require_derivatives()?;
        }
        let name = if access.depth_reference.is_some() { "sample_compare" } else { "sample" };
        let mut call = start_sampling(builder, name, access, sampled, access.offset.filter(|_| !has_levels(image)));
        if has_levels(image) {
            if access.depth_reference.is_some()
                && (!is_base_level(builder, access) || access.bias.is_some() || access.gradients.is_some())
            {
                self.require(Feature::COMPARE_WITH_LOD)?;
            }
            if let Some((x, y)) = access.gradients {
                let gradients =
                    [x, y].map(|gradient| if is_widened(image) { pad(builder, gradient, 0) } else { gradient });
                let name = [(Dim::Dim3D, "gradient3d"), (Dim::Cube, "gradientcube")]
                    .iter()
                    .find(|(dim, _)| *dim == image.dim)
                    .map_or("gradient2d", |(_, name)| name);
                call.option(builder, name, &gradients);
            }
            for (name, value) in [("bias", access.bias), ("level", access.lod), ("min_lod_clamp", access.min_lod)] {
                value.into_iter().for_each(|value| call.option(builder, name, &[value]));
            }
            access.min_lod.map_or(Ok(()), |_| self.require(Feature::MIN_LOD))?;
            if let Some(offset) = access.offset {
                if is_small_offset(builder, offset) == Some(false) {
                    return Err(unsupported!(
                        Span::NONE,
                        "Metal samples only with offsets from {} to {}",
                        OFFSETS.start(),
                        OFFSETS.end()
                    ));
                }
                let offset = convert_components(builder, I32, offset);
                call.arg(if is_widened(image) { pad(builder, offset, 0) } else { offset });
            }
        }
        let ty = texel_type(builder, image);
        Ok(call.finish(builder, effects, ty))
    }
}

/// Where to sample, and what to compare the depth with, after a projection.
fn position_and_reference(builder: &mut Builder, access: &ImageAccess, image: Image) -> (Value, Option<Value>) {
    let (coordinate, count) = (convert_components(builder, F32, access.coordinate), dimensions(image));
    let (mut position, mut reference) =
        (builder.slice(coordinate, 0, count), access.depth_reference.map(|each| convert(builder, Type::F32, each)));
    if access.is_projective {
        let q = builder.extract(coordinate, count);
        let divisor = builder.splat(q, count);
        position = builder.apply(Op::FDiv, &[position, divisor]);
        reference = reference.map(|reference| builder.apply(Op::FDiv, &[reference, q]));
    }
    (position, reference)
}

/// The call up to and including the reference of a depth comparison. `shift` moves the position by texels of the first
/// level.
fn start_sampling(
    builder: &mut Builder,
    name: &str,
    access: &ImageAccess,
    (texture, image, sampler): (Value, Image, Value),
    shift: Option<Value>,
) -> Call {
    let ((mut position, reference), count) = (position_and_reference(builder, access, image), dimensions(image));
    if let Some(shift) = shift {
        let templates = ["float(#0.get_width())", "float(#0.get_height())"].into_iter().take(count as usize);
        let extents: SmallVec<[Value; 2]> =
            templates.map(|template| pure(builder, template, Type::F32, &[texture])).collect();
        let (size, texels) =
            (builder.construct(builder[position].ty, &extents), convert_components(builder, I32, shift));
        let texels = convert_components(builder, F32, texels);
        let shift = builder.apply(Op::FDiv, &[texels, size]);
        position = builder.apply(Op::FAdd, &[position, shift]);
    }
    let mut call = Call::method(texture, name);
    call.arg(sampler);
    call.arg(if is_widened(image) { pad(builder, position, 0.5f32.to_bits().into()) } else { position });
    if image.arrayed {
        // Metal clamps the layer from above only.
        let layer = builder.extract(access.coordinate, count);
        let (layer, zero) = (convert(builder, Type::F32, layer), float_constant(builder, Type::F32, 0.0));
        call.arg(pure(builder, "uint(rint(max($0, $1)))", Type::U32, &[layer, zero]));
    }
    reference.into_iter().for_each(|reference| call.arg(reference));
    call
}

pub fn gather(builder: &mut Builder, access: &ImageAccess, sampled: (Value, Image, Value)) -> Result<Value> {
    let image = sampled.1;
    let component = access.component.map_or(Some(0), |component| builder.constant_u32(component));
    let Some(component @ ..4) = component.filter(|&component| component == 0 || image.depth != 1) else {
        return Err(unsupported!(
            Span::NONE,
            "Metal gathers a constant component, and of a depth texture only the first"
        ));
    };
    if access.lod.is_some()
        || access.bias.is_some()
        || access.min_lod.is_some()
        || !matches!(image.dim, Dim::Dim2D | Dim::Cube)
    {
        return Err(unsupported!(Span::NONE, "Metal gathers only from the first level of a 2D or cube texture"));
    }
    let ty = builder.types.vector(image.texel, 4);
    let gather_at = |builder: &mut Builder, offset: Option<Value>| {
        // A gather's offsets may be larger than Metal's, and it has one level, whose texels are known.
        let shift = offset.filter(|&offset| is_small_offset(builder, offset) != Some(true));
        let name = if access.depth_reference.is_some() { "gather_compare" } else { "gather" };
        let mut call = start_sampling(builder, name, access, sampled, shift);
        match offset.filter(|_| shift.is_none()) {
            Some(offset) => call.arg(convert_components(builder, I32, offset)),
            None if component != 0 && image.dim != Dim::Cube => call.text("int2(0)"),
            None => {}
        }
        if component != 0 {
            call.text(["component::y", "component::z", "component::w"][component as usize - 1]);
        }
        call.finish(builder, Effects::empty(), ty)
    };
    let Some(offsets) = access.offsets else { return Ok(gather_at(builder, access.offset)) };
    // Each offset picks one texel: the one at the low corner, which a gather gives last.
    let texels = [0, 1, 2, 3].map(|index| {
        let offset = builder.extract(offsets, index);
        let four = gather_at(builder, Some(offset));
        builder.extract(four, 3)
    });
    Ok(builder.construct(ty, &texels))
}
