//! Sampling, reading, writing and querying images.

use super::rules::Rule::Is;
use super::rules::*;
use crate::spirv::{Dim, ImageOperands, StorageClass};
use crate::{Image, ImageAccess, Length, Op, Place, Result, Type, TypeData, Value, invalid};

/// How an access finds its texels.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Storage,
}

impl Method {
    #[rustfmt::skip]
    fn of(op: Op) -> Method {
        match op {
            Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite => Method::Storage,
            Op::ImageFetch | Op::ImageSparseFetch => Method::Fetch,
            Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather => Method::Gather,
            Op::ImageSampleExplicitLod | Op::ImageSampleDrefExplicitLod | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleProjDrefExplicitLod | Op::ImageSparseSampleExplicitLod
            | Op::ImageSparseSampleDrefExplicitLod | Op::ImageSparseSampleProjExplicitLod
            | Op::ImageSparseSampleProjDrefExplicitLod => Method::ExplicitLod,
            _ => Method::ImplicitLod,
        }
    }

    fn has_sampler(self) -> bool {
        !matches!(self, Method::Fetch | Method::Storage)
    }

    /// The image operands that it cannot have. AMD's extensions give gathers a bias, and all accesses a level.
    fn forbidden_operands(self) -> ImageOperands {
        use ImageOperands as Has;
        let several_offsets = Has::ConstOffsets | Has::Offsets;
        match self {
            Method::ImplicitLod => Has::Lod | Has::Grad | several_offsets,
            Method::ExplicitLod => Has::Bias | several_offsets,
            Method::Gather => Has::Grad,
            Method::Fetch | Method::Storage => Has::Bias | Has::Grad | Has::MinLod | several_offsets,
        }
    }
}

pub fn check(inst: &Inst) -> Result<()> {
    match inst.op {
        Op::SampledImage => {
            expect_alike(inst, image_in(inst, RESULT, true)?, image_in(inst, FIRST, false)?)?;
            let is_sampler = inst.types()[inst.type_of(SECOND)] == TypeData::Sampler;
            if is_sampler { Ok(()) } else { Err(inst.wrong(SECOND, "a sampler")) }
        }
        Op::Image => expect_alike(inst, image_in(inst, RESULT, false)?, image_in(inst, FIRST, true)?),
        Op::ImageSparseTexelsResident => inst.signature(BOOL, &[INT]),
        op if (Op::ImageQuerySizeLod..=Op::ImageQuerySamples).contains(&op) => check_query(inst),
        _ => inst.module.as_image_access(inst.value).map_or(Ok(()), |access| check_access(inst, &access)),
    }
}

fn image_in(inst: &Inst, slot: Slot, has_sampler: bool) -> Result<Image> {
    let ty = inst.type_of(slot);
    let is_sampled = matches!(inst.types()[ty], TypeData::SampledImage(_));
    let image = inst.types().as_image(ty).filter(|_| is_sampled == has_sampler);
    image.ok_or_else(|| inst.wrong(slot, if has_sampler { "a sampled image" } else { "an image" }))
}

/// Whether an image holds depths is only a hint, and may differ.
fn expect_alike(inst: &Inst, result: Image, operand: Image) -> Result<()> {
    let is_alike = result == Image { depth: result.depth, ..operand };
    inst.require(is_alike, "the operand and the result are different kinds of image")
}

fn expect_suitable(inst: &Inst, image: Image, is_suitable: bool) -> Result<()> {
    if is_suitable {
        return Ok(());
    }
    let multisampled = if image.multisampled { "multisampled " } else { "" };
    let arrayed = if image.arrayed { " array" } else { "" };
    let usage = if image.sampled == 2 { "storage " } else { "" };
    Err(invalid!(inst.span, "this cannot be done with a {multisampled}{} {usage}image{arrayed}", image.dim))
}

/// The number of coordinates within one layer.
fn axes(image: Image) -> u32 {
    match image.dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim3D | Dim::Cube => 3,
        _ => 2,
    }
}

/// In a storage access, the face and the layer of a cube are one coordinate.
fn storage_coordinates(image: Image) -> u32 {
    axes(image) + u32::from(image.arrayed && image.dim != Dim::Cube)
}

fn is_attachment(image: Image) -> bool {
    matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT)
}

fn check_query(inst: &Inst) -> Result<()> {
    let image = image_in(inst, FIRST, inst.op == Op::ImageQueryLod)?;
    let has_levels = matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Cube);
    let size = Is(INTS.width(axes(image) - u32::from(image.dim == Dim::Cube) + u32::from(image.arrayed)));
    let (is_suitable, result, second) = match inst.op {
        Op::ImageQuerySizeLod => (has_levels && !image.multisampled, size, INT),
        Op::ImageQuerySize => (!is_attachment(image), size, ANY),
        Op::ImageQueryLod => (has_levels, Is(FLOATS.width(2)), Is(FLOATS.at_least(axes(image)))),
        Op::ImageQueryLevels => (has_levels, INT, ANY),
        _ => (image.multisampled, INT, ANY),
    };
    expect_suitable(inst, image, is_suitable)?;
    inst.signature(result, &[ANY, second])
}

pub fn check_texel_pointer(inst: &Inst) -> Result<()> {
    let TypeData::Image(image) = inst.types()[inst.pointer(FIRST)?.pointee] else {
        return Err(inst.wrong(FIRST, "a pointer to an image"));
    };
    expect_suitable(inst, image, !is_attachment(image))?;
    let result = inst.pointer(RESULT)?;
    if result.space != StorageClass::Image {
        return Err(inst.wrong(RESULT, "a pointer into Image"));
    }
    // SPV_NV_shader_atomic_fp16_vector points to whole texels, whatever the image's type.
    if result.pointee != Type::VOID && !FLOATS.bits(16).at_least(2).accepts(inst.types(), result.pointee) {
        inst.expect_type_of(&"what the result points to", result.pointee, image.texel)?;
    }
    inst.signature(ANY, &[ANY, Is(INTS.at_least(storage_coordinates(image))), INT])
}

fn expect_named(inst: &Inst, subject: &str, operand: Option<Value>, rule: Rule) -> Result<()> {
    operand.map_or(Ok(()), |operand| inst.expect_of(&subject, value_type(inst.module, operand), rule))
}

fn check_access(inst: &Inst, access: &ImageAccess) -> Result<()> {
    let method = Method::of(inst.op);
    let image = image_in(inst, FIRST, method.has_sampler())?;
    let is_suitable = match method {
        Method::Storage => image.sampled != 1 && !(is_attachment(image) && access.texel.is_some()),
        Method::Fetch => image.sampled != 2 && image.dim != Dim::Cube,
        _ if image.multisampled || image.dim == Dim::Buffer => false,
        Method::Gather => matches!(image.dim, Dim::Dim2D | Dim::Cube | Dim::Rect),
        _ => !(access.is_projective && (image.arrayed || image.dim == Dim::Cube)),
    };
    expect_suitable(inst, image, is_suitable)?;

    let coordinate = if method.has_sampler() {
        FLOATS.at_least(axes(image) + u32::from(image.arrayed) + u32::from(access.is_projective))
    } else {
        INTS.at_least(storage_coordinates(image))
    };
    expect_named(inst, "the coordinate", Some(access.coordinate), Is(coordinate))?;
    expect_named(inst, "the depth reference", access.depth_reference, FLOAT)?;
    expect_named(inst, "the component", access.component, INT32)?;
    check_texel(inst, access, image, method)?;
    check_operand_mask(inst, access.mask, image, method)?;
    check_operands(inst, access, image, method)
}

fn check_texel(inst: &Inst, access: &ImageAccess, image: Image, method: Method) -> Result<()> {
    let texel = if access.texel.is_some() {
        inst.type_of(THIRD)
    } else if inst.op >= Op::ImageSparseSampleImplicitLod {
        let [residency, texel] = inst.result_pair()?;
        inst.expect_of(&"the residency code", residency, INT)?;
        texel
    } else {
        inst.ty
    };
    let shape = match method {
        Method::Storage => NUMBERS,
        Method::ImplicitLod | Method::ExplicitLod if access.depth_reference.is_some() => NUMBERS.width(1),
        _ => NUMBERS.width(4),
    };
    inst.expect_made_of(&"the texel", texel, shape, image.texel)
}

fn check_operand_mask(inst: &Inst, mask: ImageOperands, image: Image, method: Method) -> Result<()> {
    use ImageOperands as Has;
    let among = |set: ImageOperands| ImageOperands(mask.0 & set.0);
    let offsets = among(Has::ConstOffset | Has::Offset | Has::ConstOffsets | Has::Offsets);
    let levels = among(Has::Bias | Has::Lod | Has::Grad);

    let forbidden = among(method.forbidden_operands());
    if forbidden != Has::None {
        return Err(invalid!(inst.span, "this access cannot have the image operand {forbidden}"));
    }
    if let Some(clash) = [offsets, levels].iter().find(|set| set.0.count_ones() > 1) {
        return Err(invalid!(inst.span, "the image operands {clash} exclude each other"));
    }
    inst.require(method != Method::ExplicitLod || levels != Has::None, "an explicit level needs Lod or Grad")?;
    inst.require(image.dim != Dim::Cube || offsets == Has::None, "a cube image cannot be accessed with an offset")?;
    let has_sample = mask.intersects(Has::Sample);
    inst.require(has_sample == image.multisampled, "a multisampled image needs a Sample operand, and no other has one")
}

fn check_operands(inst: &Inst, access: &ImageAccess, image: Image, method: Method) -> Result<()> {
    let (module, types) = (inst.module, inst.types());
    expect_named(inst, "the bias", access.bias, FLOAT)?;
    expect_named(inst, "the level", access.lod, if method.has_sampler() { FLOAT } else { INT })?;
    expect_named(inst, "the least level", access.min_lod, FLOAT)?;
    expect_named(inst, "the sample", access.sample, INT)?;
    expect_named(inst, "the offset", access.offset, Is(INTS.width(axes(image))))?;
    for gradient in access.gradients.into_iter().flat_map(<[Value; 2]>::from) {
        expect_named(inst, "a gradient", Some(gradient), Is(FLOATS.width(axes(image))))?;
    }
    if let Some(ty) = access.offsets.map(|offsets| value_type(module, offsets)) {
        let TypeData::Array { element, length: Length::Fixed(4), .. } = types[ty] else {
            return Err(inst.unexpected(&"the list of offsets", ty, "an array of 4 elements"));
        };
        inst.expect_of(&"each offset", element, Is(INTS.width(2)))?;
    }
    if access.mask.intersects(ImageOperands::ConstOffset | ImageOperands::ConstOffsets) {
        let is_constant = access.offset.or(access.offsets).is_some_and(|offset| module[offset].place != Place::Local);
        inst.require(is_constant, "the offset must be a constant")?;
    }
    // The scopes are the last operands, except for `Offsets`.
    let scopes = access.mask.0 & (ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible).0;
    let end = inst.args.len() - usize::from(access.mask.intersects(ImageOperands::Offsets));
    (end - scopes.count_ones() as usize..end).try_for_each(|index| inst.expect(Slot::Arg(index), SCOPE))
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check;

    #[test]
    fn the_image_suits_the_operation() {
        check("%r: vec4<f32> = ImageSampleImplicitLod `%flat~%texture`, %f2", "a sampled image is needed");
        check("%r: vec4<f32> = ImageSampleProjImplicitLod `%flat~%cube`, %f4", "cannot be done with a Cube image");
        check("%r: vec4<u32> = `ImageRead~ImageFetch` %storage, %i2", "cannot be done with a 2D storage image");
        check("%r: image<f32, 2D, sampled 1> = Image `%flat~%cube`", "different kinds of image");
        check(
            "%r: sampled<image<f32, 2D, depth 1, sampled 1>> = SampledImage %texture, `%sampler~%u`",
            "a sampler is needed",
        );
        check("%r: u32 = ImageQuerySamples `%multi~%texture`", "cannot be done with a 2D image");
    }

    #[test]
    fn coordinates_and_texels() {
        check("%r: vec4<f32> = ImageSampleImplicitLod %layers, `%f3~%f2`", "a vector of at least 3 floats");
        check("%r: `f32~vec4<f32>` = ImageSampleDrefImplicitLod %flat, %f4, %f", "the texel is a vector of 4");
        check("%r: `$Pair~$Words` = ImageSparseSampleDrefImplicitLod %flat, %f2, %f", "each component of the texel");
        check("ImageWrite %storage, %i2, `%u4~%f4`", "each component of the texel is a 32-bit float");
        check("%r: `vec2<u32>~u32` = ImageQuerySizeLod %texture, %i", "a vector of 2 integers");
        check(
            "%r: ptr<Image, `u32~f32`> = ImageTexelPointer undef<ptr<UniformConstant, image<u32, 1D>>>, %i, %i",
            "points to",
        );
    }

    #[test]
    fn image_operands() {
        check("%r: vec4<f32> = ImageSampleExplicitLod %flat, %f2, `Lod~MinLod`, %f", "needs Lod or Grad");
        check("%r: vec4<f32> = ImageSampleImplicitLod %flat, %f2, `Bias~Lod`, %f", "cannot have the image operand Lod");
        check("%r: vec4<f32> = ImageSampleExplicitLod %flat, %f2, `Grad~Lod|Grad, %f`, %f2, %f2", "exclude each other");
        check("%r: vec4<f32> = ImageSampleExplicitLod %cube, %f3, Grad, %f3, `%f3~%f2`", "a gradient");
        check("%r: vec4<f32> = ImageFetch %texture, %i2, Lod, `%i~%f`", "the level is a 32-bit float");
        check("%r: vec4<f32> = ImageFetch %multi, %i2, `Sample~Lod`, %i", "needs a Sample operand");
        check("%r: vec4<f32> = ImageGather %flat, %f2, %i, `Offset~ConstOffset`, %i2", "must be a constant");
        check(
            "%r: vec4<f32> = ImageGather %flat, %f2, %i, ConstOffsets, null<array<vec2<i32>, `4~3`>>",
            "an array of 4",
        );
        check("ImageWrite %storage, %i2, %u, MakeTexelAvailable, `1u32~%f`", "the fourth operand");
    }
}
