//! Each operation on an image becomes a method of its texture. Reading, writing and querying are here.

use smallvec::SmallVec;
use spivot_ir::spirv::{BuiltIn, Dim, ImageOperands};
use spivot_ir::{
    Builder, Effects, Image, ImageAccess, Op, Result, Rewrite, Scalar, Span, Type, Value, invalid, unsupported,
};

use super::sampling::gather;
use super::texture_calls::{Call, F32, U32, dimensions, has_levels, is_base_level, texel_type};
use super::{Lowering, convert, convert_components, no_equivalent};
use crate::target::Feature;
use crate::textures::READ_WRITE;

/// The texture, its type, and the sampler if the operand has one.
fn handles(builder: &Builder, operand: Value) -> Result<(Value, Image, Option<Value>)> {
    let (texture, sampler) = match (builder[operand].op, builder.args(operand)) {
        (Op::SampledImage, &[texture, sampler]) => (texture, Some(sampler)),
        _ => (operand, None),
    };
    let image = builder
        .types
        .as_image(builder[texture].ty)
        .ok_or_else(|| invalid!(Span::NONE, "the operand is not an image"))?;
    Ok((texture, image, sampler))
}

/// Makes what Metal returns into what the instruction gives. A depth texture returns only the first component.
fn fit_texel(builder: &mut Builder, mut texel: Value, ty: Type) -> Value {
    let width = builder.types.width(ty);
    if builder.types.width(builder[texel].ty) < width {
        let (parts, whole) =
            ([texel, builder.f32(0.0), builder.f32(0.0), builder.f32(1.0)], builder.types.vector(Type::F32, 4));
        texel = builder.construct(whole, &parts);
    }
    let texel = builder.slice(texel, 0, width);
    convert(builder, ty, texel)
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let (op, ty) = (builder[inst].op, builder[inst].ty);
        if (Op::ImageQuerySizeLod..=Op::ImageQuerySamples).contains(&op) {
            return self.query(builder, inst).map(Rewrite::Replace);
        }
        let access = builder.as_image_access(inst).filter(|_| op <= Op::ImageWrite).ok_or_else(|| no_equivalent(op))?;
        let (texture, image, sampler) = handles(builder, access.image)?;
        let is_signed = builder.types.scalar_of(image.texel).is_some_and(Scalar::is_signed);
        if access.mask.intersects(if is_signed { ImageOperands::ZeroExtend } else { ImageOperands::SignExtend }) {
            return Err(unsupported!(
                Span::NONE,
                "Metal cannot access an image with another sign than that of its type"
            ));
        }
        let texel = match (op, sampler) {
            (Op::ImageWrite, _) => {
                if !is_base_level(builder, &access) {
                    self.require(Feature::WRITE_WITH_LOD)?;
                }
                return Ok(write(builder, &access, texture, image));
            }
            (Op::ImageFetch | Op::ImageRead, _) => self.read(builder, &access, texture, image, op.effects()),
            (Op::ImageGather | Op::ImageDrefGather, Some(sampler)) => {
                gather(builder, &access, (texture, image, sampler))?
            }
            (_, Some(sampler)) => self.sample(builder, &access, (texture, image, sampler), op.effects())?,
            (_, None) => return Err(invalid!(Span::NONE, "sampling needs a sampler")),
        };
        Ok(Rewrite::Replace(fit_texel(builder, texel, ty)))
    }

    fn read(
        &mut self,
        builder: &mut Builder,
        access: &ImageAccess,
        texture: Value,
        image: Image,
        effects: Effects,
    ) -> Value {
        let mut call = Call::method(texture, "read");
        if image.dim == Dim::SubpassData {
            let ty = builder.types.vector(Type::F32, 4);
            let position = self.built_in(builder, BuiltIn::FragCoord, ty);
            let position = builder.slice(position, 0, 2);
            call.arg(convert_components(builder, U32, position));
            if let Some(layer) = self.choices.attachment_layer() {
                call.arg(self.built_in(builder, layer, Type::U32));
            }
        } else {
            call.offset_texel_address(builder, texture, access.coordinate, access.offset);
        }
        if let Some(last) = access.sample.or(access.lod.filter(|_| has_levels(image))) {
            call.arg(convert(builder, Type::U32, last));
        }
        let ty = texel_type(builder, image);
        call.finish(builder, effects, ty)
    }

    fn query(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let (texture, image, sampler) = handles(builder, args[0])?;
        let ask = |builder: &mut Builder, name, level: Option<Value>| {
            let mut call = Call::method(texture, name);
            level.into_iter().for_each(|level| call.arg(level));
            call.finish(builder, Effects::empty(), Type::U32)
        };
        let answer = match (op, sampler) {
            // Metal counts no levels in a one-dimensional texture.
            (Op::ImageQueryLevels, _) if !has_levels(image) => builder.u32(1),
            (Op::ImageQueryLevels, _) => ask(builder, "get_num_mip_levels", None),
            (Op::ImageQuerySamples, _) => ask(builder, "get_num_samples", None),
            (Op::ImageQueryLod, Some(sampler)) if image.dim != Dim::Dim1D => {
                self.require(Feature::LOD_QUERY).and(self.require_derivatives())?;
                let position = builder.slice(args[1], 0, dimensions(image));
                let position = convert_components(builder, F32, position);
                let levels =
                    ["#0.calculate_clamped_lod($1, $2)", "#0.calculate_unclamped_lod($1, $2)"].map(|template| {
                        builder.native(template, Effects::CONVERGENT, Type::F32, &[texture, sampler, position])
                    });
                let pair = builder.types.vector(Type::F32, 2);
                builder.construct(pair, &levels)
            }
            (Op::ImageQueryLod, _) => {
                return Err(unsupported!(
                    Span::NONE,
                    "Metal cannot give the level of detail of a one-dimensional texture"
                ));
            }
            _ => {
                let level = args.get(1).filter(|&&level| has_levels(image) && builder.constant_bits(level) != Some(0));
                let level = level.map(|&level| convert(builder, Type::U32, level));
                let extents = ["get_width", "get_height", "get_depth"].into_iter().take(if image.dim == Dim::Cube {
                    2
                } else {
                    dimensions(image) as usize
                });
                let mut parts: SmallVec<[Value; 4]> = extents.map(|name| ask(builder, name, level)).collect();
                parts.extend(image.arrayed.then(|| ask(builder, "get_array_size", None)));
                let vector = builder.types.vector(Type::U32, parts.len() as u32);
                builder.construct(vector, &parts)
            }
        };
        Ok(convert(builder, ty, answer))
    }
}

fn write(builder: &mut Builder, access: &ImageAccess, texture: Value, image: Image) -> Rewrite {
    let mut call = Call::method(texture, "write");
    if let Some((texel, scalar)) = access.texel.zip(builder.types.scalar_of(image.texel)) {
        let (texel, ty, zero) = (
            convert_components(builder, scalar, texel),
            builder.types.vector(image.texel, 4),
            builder.constant(image.texel, 0),
        );
        let mut parts = SmallVec::<[Value; 4]>::from_elem(zero, 5 - builder.types.width(builder[texel].ty) as usize);
        parts[0] = texel;
        call.arg(builder.construct(ty, &parts));
    }
    call.texel_address(builder, texture, access.coordinate);
    if let Some(level) = access.lod.filter(|_| has_levels(image)) {
        call.arg(convert(builder, Type::U32, level));
    }
    call.finish(builder, Effects::WRITES, Type::VOID);
    if image.access == Some(READ_WRITE) {
        // Without it, an invocation need not see its own write.
        builder.native("#0.fence()", Effects::WRITES, Type::VOID, &[texture]);
    }
    Rewrite::Remove
}
