//! The names of image types and formats.

use spivot_ir::spirv::{Dim, ImageFormat};
use spivot_ir::{Image, Module, Result, Scalar, Span, unsupported};

use crate::features as has;
use crate::program::Program;

/// In the order of `ImageFormat`, from 1 on.
#[rustfmt::skip]
const FORMATS: [&str; 41] = [
    "rgba32f", "rgba16f", "r32f", "rgba8", "rgba8_snorm", "rg32f", "rg16f", "r11f_g11f_b10f", "r16f", "rgba16",
    "rgb10_a2", "rg16", "rg8", "r16", "r8", "rgba16_snorm", "rg16_snorm", "rg8_snorm", "r16_snorm", "r8_snorm",
    "rgba32i", "rgba16i", "rgba8i", "r32i", "rg32i", "rg16i", "rg8i", "r16i", "r8i", "rgba32ui", "rgba16ui", "rgba8ui",
    "r32ui", "rgb10_a2ui", "rg32ui", "rg16ui", "rg8ui", "r16ui", "r8ui", "r64ui", "r64i",
];

pub fn format_name(format: ImageFormat) -> Option<&'static str> {
    FORMATS.get((format.0 as usize).checked_sub(1)?).copied()
}

pub fn is_storage(image: Image) -> bool {
    image.sampled == 2 && !matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT)
}

/// How many coordinates give a place within one layer.
pub fn dimensions(image: Image) -> u32 {
    match image.dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim3D | Dim::Cube => 3,
        _ => 2,
    }
}

/// Only an image that is combined with a sampler says whether it is compared.
pub fn type_name(module: &Module, program: &mut Program, image: Image, is_combined: bool) -> Result<String> {
    let (prefix, texel) = match module.types.scalar_of(image.texel) {
        Some(Scalar::Float { bits: 32, .. }) => ("", &has::ALWAYS),
        Some(Scalar::Float { bits: 16, encoding: None }) => ("f16", &has::FLOAT16_IMAGES),
        Some(Scalar::Int { bits: 32, signed }) => (if signed { "i" } else { "u" }, &has::INTEGER_TEXTURES),
        Some(Scalar::Int { bits: 64, signed }) if is_storage(image) => {
            (if signed { "i64" } else { "u64" }, &has::INT64_IMAGES)
        }
        _ => return Err(unsupported!(Span::NONE, "GLSL has no image with this type of texel")),
    };
    let (kind, use_feature) = match image.dim {
        Dim::SubpassData => ("subpassInput", &has::SUBPASS_INPUTS),
        Dim::TileImageDataEXT => ("attachmentEXT", &has::TILE_IMAGES),
        _ if is_storage(image) => ("image", &has::STORAGE_IMAGES),
        _ if is_combined => ("sampler", &has::ALWAYS),
        _ => ("texture", &has::SEPARATE_SAMPLERS),
    };
    let (shape, shape_feature) = match (image.dim, image.multisampled, image.arrayed) {
        (Dim::Dim1D, false, false) => ("1D", &has::IMAGES_1D),
        (Dim::Dim1D, false, true) => ("1DArray", &has::ARRAYS_1D),
        (Dim::Dim2D, false, false) => ("2D", &has::ALWAYS),
        (Dim::Dim2D, false, true) => ("2DArray", &has::TEXTURE_ARRAYS),
        (Dim::Dim2D, true, false) => ("2DMS", &has::MULTISAMPLING),
        (Dim::Dim2D, true, true) => ("2DMSArray", &has::MULTISAMPLED_ARRAYS),
        (Dim::Dim3D, false, false) => ("3D", &has::IMAGES_3D),
        (Dim::Cube, false, false) => ("Cube", &has::ALWAYS),
        (Dim::Cube, false, true) => ("CubeArray", &has::CUBE_ARRAYS),
        (Dim::Rect, false, false) => ("2DRect", &has::RECTANGLES),
        (Dim::Buffer, false, false) => ("Buffer", &has::TEXEL_BUFFERS),
        (Dim::SubpassData | Dim::TileImageDataEXT, false, false) => ("", &has::ALWAYS),
        (Dim::SubpassData, true, false) => ("MS", &has::ALWAYS),
        _ => return Err(unsupported!(Span::NONE, "GLSL has no {} image with these layers and samples", image.dim)),
    };
    [texel, use_feature, shape_feature].into_iter().try_for_each(|feature| program.require(feature))?;
    let shadow = if is_combined && image.depth == 1 && can_compare(module, image) { "Shadow" } else { "" };
    if !shadow.is_empty() {
        program.require(if image.dim == Dim::Cube { &has::TEXTURES } else { &has::SHADOW_SAMPLERS })?;
    }
    Ok([prefix, kind, shape, shadow].concat())
}

pub fn can_compare(module: &Module, image: Image) -> bool {
    let is_float = module.types.scalar_of(image.texel).is_some_and(Scalar::is_float);
    is_float && !image.multisampled && matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube | Dim::Rect)
}
