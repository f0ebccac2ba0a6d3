//! The keywords that name types, and those that are reserved. A name is taken apart, since there are hundreds.

use spivot_ir::spirv::Dim;

use super::Extension::{self, *};
use super::{Gate, Language, NEVER, Stages};
use crate::ty::{BASICS, Basic, ImageKind, ImageType, Opaque, Ty};

#[derive(Clone, Copy, Debug)]
pub struct TypeName {
    pub ty: Ty,
    pub gate: Gate,
    /// A keyword even where the gate fails. Otherwise the name is then an ordinary identifier.
    pub is_reserved: bool,
}

pub const INT64: Gate = Gate::any(&[EXT_shader_explicit_arithmetic_types_int64, ARB_gpu_shader_int64, NV_gpu_shader5]);
pub const DOUBLE: Gate = Gate::since(400, NEVER).or(&[
    ARB_gpu_shader_fp64,
    ARB_vertex_attrib_64bit,
    EXT_shader_explicit_arithmetic_types_float64,
]);

/// What lets a shader name a type. The storage extensions do that without giving it arithmetic.
pub fn gate_of_basic(basic: Basic) -> Gate {
    Gate::any(match basic {
        Basic::Bool | Basic::I32 | Basic::F32 => return Gate::ALWAYS,
        Basic::U32 => return Gate::since(130, 300),
        Basic::I64 | Basic::U64 => return INT64,
        Basic::F64 => return DOUBLE,
        Basic::I8 | Basic::U8 => &[EXT_shader_explicit_arithmetic_types_int8, EXT_shader_8bit_storage, NV_gpu_shader5],
        Basic::I16 | Basic::U16 => &[
            EXT_shader_explicit_arithmetic_types_int16,
            EXT_shader_16bit_storage,
            AMD_gpu_shader_int16,
            NV_gpu_shader5,
        ],
        Basic::F16 => HALF_FLOATS,
        Basic::BFloat16 => &[EXT_bfloat16],
        Basic::E5M2 => &[EXT_float_e5m2],
        Basic::E4M3 => &[EXT_float_e4m3],
        Basic::E3M2 => &[EXT_float_e3m2],
        Basic::E2M3 => &[EXT_float_e2m3],
        Basic::E2M1 => &[EXT_float_e2m1],
        Basic::UE8M0 => &[EXT_float_ue8m0],
        Basic::MxInt8 => &[EXT_float_mxint8],
    })
}

const HALF_FLOATS: &[Extension] = &[
    EXT_shader_explicit_arithmetic_types_float16,
    EXT_shader_16bit_storage,
    AMD_gpu_shader_half_float,
    NV_gpu_shader5,
];

/// The other spellings of 32-bit types and doubles: a scalar's name, the prefix of vectors, the type, its extensions.
const SIZED_ALIASES: [(&str, &str, Basic, &[Extension]); 4] = [
    ("int32_t", "i32", Basic::I32, &[EXT_shader_explicit_arithmetic_types_int32, NV_gpu_shader5]),
    ("uint32_t", "u32", Basic::U32, &[EXT_shader_explicit_arithmetic_types_int32, NV_gpu_shader5]),
    ("float32_t", "f32", Basic::F32, &[EXT_shader_explicit_arithmetic_types_float32, NV_gpu_shader5]),
    ("float64_t", "f64", Basic::F64, &[EXT_shader_explicit_arithmetic_types_float64, NV_gpu_shader5]),
];

pub fn type_named(name: &str, language: &Language) -> Option<TypeName> {
    let plain = |ty| Some(TypeName { ty, gate: Gate::ALWAYS, is_reserved: true });
    let opaque = |opaque, gate| Some(TypeName { ty: Ty::Opaque(opaque), gate, is_reserved: false });
    match name {
        "void" => plain(Ty::Void),
        "bool" => plain(Ty::BOOL),
        "int" => plain(Ty::INT),
        "float" => plain(Ty::FLOAT),
        "uint" => Some(numeric(Ty::UINT, language)),
        "double" => Some(numeric(Ty::Scalar(Basic::F64), language)),
        "sampler" => opaque(Opaque::Sampler, Gate::since(140, 310).vulkan()),
        "samplerShadow" => opaque(Opaque::ShadowSampler, Gate::since(140, 310).vulkan()),
        "atomic_uint" => Some(TypeName {
            ty: Ty::Opaque(Opaque::AtomicCounter),
            gate: Gate::since(420, 310).or(&[ARB_shader_atomic_counters]).opengl(),
            is_reserved: language.since(420, 300),
        }),
        "accelerationStructureEXT" => opaque(
            Opaque::AccelerationStructure,
            Gate::any(&[EXT_ray_tracing, EXT_ray_query, NV_displacement_micromap]),
        ),
        "accelerationStructureNV" => opaque(Opaque::AccelerationStructure, Gate::any(&[NV_ray_tracing])),
        "rayQueryEXT" => opaque(Opaque::RayQuery, Gate::any(&[EXT_ray_query])),
        "hitObjectNV" => opaque(Opaque::HitObjectNv, Gate::any(&[NV_shader_invocation_reorder])),
        "hitObjectEXT" => opaque(Opaque::HitObjectExt, Gate::any(&[EXT_shader_invocation_reorder])),
        _ => match name.as_bytes() {
            [.., b'_', b't'] => sized_scalar_named(name, language),
            [.., b'2'..=b'4'] => vector_or_matrix_named(name, language),
            [_, _, _, _, _, _, _, ..] => image_named(name, language),
            _ => None,
        },
    }
}

fn numeric(ty: Ty, language: &Language) -> TypeName {
    let basic = ty.basic().unwrap_or(Basic::F32);
    let is_reserved = match basic {
        Basic::F64 => !matches!(ty, Ty::Matrix { .. }) || language.since(400, 300),
        _ => false,
    };
    TypeName { ty, gate: gate_of_basic(basic), is_reserved }
}

fn sized_scalar_named(name: &str, language: &Language) -> Option<TypeName> {
    if let Some(&(_, _, basic, extensions)) = SIZED_ALIASES.iter().find(|alias| alias.0 == name) {
        return Some(TypeName { ty: Ty::Scalar(basic), gate: Gate::any(extensions), is_reserved: false });
    }
    BASICS.iter().find(|row| row.1 == name).map(|row| numeric(Ty::Scalar(row.0), language))
}

fn vector_or_matrix_named(name: &str, language: &Language) -> Option<TypeName> {
    let matrix = |columns: u8, rows: u8| Ty::Matrix { basic: Basic::F32, columns: columns - b'0', rows: rows - b'0' };
    let (prefix, shape) = match *name.as_bytes() {
        [ref prefix @ .., b'v', b'e', b'c', count] => (prefix, Ty::Vector(Basic::F32, u32::from(count - b'0'))),
        [ref prefix @ .., b'm', b'a', b't', size] => (prefix, matrix(size, size)),
        [ref prefix @ .., b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows] => (prefix, matrix(columns, rows)),
        _ => return None,
    };
    let listed = || BASICS.iter().find(|row| row.2.as_bytes() == prefix).map(|row| row.0);
    let found = match prefix.is_empty().then_some(Basic::F32).or_else(listed) {
        Some(basic) => numeric(shape.with_basic(basic), language),
        None => {
            let &(_, _, basic, extensions) = SIZED_ALIASES.iter().find(|alias| alias.1.as_bytes() == prefix)?;
            TypeName { ty: shape.with_basic(basic), gate: Gate::any(extensions), is_reserved: false }
        }
    };
    match found.ty {
        Ty::Matrix { basic, .. } if !basic.is_float() || basic.is_encoded() => None,
        Ty::Matrix { .. } if prefix.is_empty() && name.contains('x') => {
            Some(TypeName { gate: Gate::since(120, 300), ..found })
        }
        _ => Some(found),
    }
}

const KINDS: [(&str, ImageKind); 5] = [
    ("sampler", ImageKind::Combined),
    ("texture", ImageKind::Texture),
    ("image", ImageKind::Storage),
    ("subpassInput", ImageKind::Subpass),
    ("attachmentEXT", ImageKind::Attachment),
];

/// `2DRect` comes before its prefix `2D`.
const DIMS: [(&str, Dim); 6] = [
    ("2DRect", Dim::Rect),
    ("2D", Dim::Dim2D),
    ("1D", Dim::Dim1D),
    ("3D", Dim::Dim3D),
    ("Cube", Dim::Cube),
    ("Buffer", Dim::Buffer),
];

fn image_named(name: &str, language: &Language) -> Option<TypeName> {
    let texel = match name.as_bytes() {
        [b's' | b't' | b'a', ..] | [b'i', b'm', ..] => Basic::F32,
        [b'i', b'6', b'4', ..] => Basic::I64,
        [b'u', b'6', b'4', ..] => Basic::U64,
        [b'f', b'1', b'6', ..] => Basic::F16,
        [b'i', ..] => Basic::I32,
        [b'u', ..] => Basic::U32,
        _ => return None,
    };
    let rest = &name[texel.vector_prefix().len()..];
    let (kind, mut rest) = KINDS.iter().find_map(|&(word, kind)| Some((kind, rest.strip_prefix(word)?)))?;
    let mut take = |word: &str| rest.strip_prefix(word).map(|after| rest = after).is_some();
    let dim = match kind {
        ImageKind::Subpass => Dim::SubpassData,
        ImageKind::Attachment => Dim::TileImageDataEXT,
        _ => DIMS.iter().find(|(word, _)| take(word))?.1,
    };
    let (is_multisampled, is_arrayed, is_shadow) = (take("MS"), take("Array"), take("Shadow"));
    let image = ImageType { kind, texel, dim, is_arrayed, is_multisampled, is_shadow };
    // To a legacy shader, `texture2D` is a function.
    let is_function = language.is_legacy && kind == ImageKind::Texture;
    (rest.is_empty() && exists(image) && !is_function).then(|| TypeName {
        ty: Ty::Image(image),
        gate: gate_of_image(image),
        is_reserved: is_image_reserved(image, language),
    })
}

fn exists(image: ImageType) -> bool {
    let ImageType { kind, texel, dim, .. } = image;
    let takes_shadow = kind == ImageKind::Combined
        && texel.is_float()
        && !image.is_multisampled
        && !matches!(dim, Dim::Dim3D | Dim::Buffer);
    (!image.is_multisampled || matches!(dim, Dim::Dim2D | Dim::SubpassData))
        && (!image.is_arrayed || matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube))
        && (!image.is_shadow || takes_shadow)
        && (texel.bits() != 64 || kind == ImageKind::Storage)
        && (texel.bits() == 32 || kind != ImageKind::Attachment)
}

fn gate_of_image(image: ImageType) -> Gate {
    const BUFFERS: &[Extension] = &[EXT_texture_buffer, OES_texture_buffer];
    const CUBE_ARRAYS: &[Extension] =
        &[ARB_texture_cube_map_array, EXT_texture_cube_map_array, OES_texture_cube_map_array];
    let ImageType { kind, dim, is_arrayed, is_multisampled, .. } = image;
    let is_original = image.texel.is_float() && !is_arrayed;
    let gate = match (kind, dim) {
        (ImageKind::Attachment, _) => Gate::any(&[EXT_shader_tile_image]).only(Stages::FRAGMENT),
        (ImageKind::Subpass, _) => Gate::since(140, 310).only(Stages::FRAGMENT),
        (ImageKind::Storage, Dim::Buffer) => {
            Gate::since(420, 320).or(&[ARB_shader_image_load_store, EXT_texture_buffer, OES_texture_buffer])
        }
        (ImageKind::Storage, Dim::Cube) if is_arrayed => Gate::since(420, 320).or(&[
            ARB_shader_image_load_store,
            EXT_texture_cube_map_array,
            OES_texture_cube_map_array,
        ]),
        (ImageKind::Storage, _) => {
            let is_in_es = !is_multisampled && !matches!(dim, Dim::Dim1D | Dim::Rect);
            Gate::since(420, if is_in_es { 310 } else { NEVER }).or(&[ARB_shader_image_load_store])
        }
        (_, Dim::Buffer) => Gate::since(140, 320).or(BUFFERS),
        (_, Dim::Rect) => Gate::since(140, NEVER).or(&[ARB_texture_rectangle]),
        (_, Dim::Cube) if is_arrayed => Gate::since(400, 320).or(CUBE_ARRAYS),
        _ if is_multisampled && is_arrayed => {
            Gate::since(150, 320).or(&[ARB_texture_multisample, OES_texture_storage_multisample_2d_array])
        }
        _ if is_multisampled => Gate::since(150, 310).or(&[ARB_texture_multisample]),
        (_, Dim::Dim1D) if is_original => Gate::since(110, NEVER),
        (_, Dim::Dim1D) => Gate::since(130, NEVER).or(&[EXT_texture_array]),
        (_, Dim::Dim3D) if is_original => Gate::since(110, 300).or(&[OES_texture_3D]),
        (_, Dim::Dim2D) if is_original && image.is_shadow => Gate::since(110, 300).or(&[EXT_shadow_samplers]),
        _ if is_original && !image.is_shadow => Gate::ALWAYS,
        _ => Gate::since(130, 300).or(&[EXT_texture_array]),
    };
    let gate = match image.texel {
        Basic::F16 => gate.and(&[AMD_gpu_shader_half_float_fetch]),
        Basic::I64 | Basic::U64 => gate.and(&[EXT_shader_image_int64]),
        _ => gate,
    };
    if matches!(kind, ImageKind::Texture | ImageKind::Subpass) { gate.vulkan() } else { gate }
}

fn is_image_reserved(image: ImageType, language: &Language) -> bool {
    image.texel.bits() == 32
        && match image.kind {
            ImageKind::Combined | ImageKind::Storage => language.since(130, 300),
            ImageKind::Texture | ImageKind::Subpass => language.is_vulkan,
            ImageKind::Attachment => false,
        }
}

pub fn image_type_name(image: ImageType) -> String {
    let word_if = |is_there, word| if is_there { word } else { "" };
    [
        image.texel.vector_prefix(),
        KINDS.iter().find(|each| each.1 == image.kind).map_or("", |each| each.0),
        DIMS.iter().find(|each| each.1 == image.dim).map_or("", |each| each.0),
        word_if(image.is_multisampled, "MS"),
        word_if(image.is_arrayed, "Array"),
        word_if(image.is_shadow, "Shadow"),
    ]
    .concat()
}

/// Whether a word is reserved for future use in this version.
pub fn is_reserved_word(name: &str, language: &Language) -> bool {
    match name {
        "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto" | "inline" | "noinline"
        | "public" | "static" | "extern" | "external" | "interface" | "long" | "short" | "half" | "fixed"
        | "unsigned" | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4"
        | "sampler3DRect" | "sizeof" | "cast" | "namespace" | "using" => true,
        "common" | "partition" | "active" | "filter" => language.since(130, 300),
        "superp" => language.since(130, 100),
        "resource" => language.since(420, 300),
        "packed" => !language.since(140, 300),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::{Stage, tests::language};

    fn named(name: &str) -> Option<Ty> {
        type_named(name, &language(Stage::Fragment, 450, false)).map(|found| found.ty)
    }

    #[test]
    fn numeric_names() {
        assert_eq!(named("u8vec3"), Some(Ty::Vector(Basic::U8, 3)));
        assert_eq!(named("f64mat2x4"), Some(Ty::Matrix { basic: Basic::F64, columns: 2, rows: 4 }));
        assert_eq!(named("uint32_t"), Some(Ty::UINT));
        for name in ["vec5", "imat2", "bf16mat2", "mat1x2", "format2", "size_t", "2"] {
            assert_eq!(named(name), None, "{name}");
        }
    }

    #[test]
    fn image_names_come_back() {
        for name in ["sampler2DRectShadow", "image2D", "iimage2DMSArray", "u64imageBuffer", "f16subpassInputMS"] {
            let Some(Ty::Image(image)) = named(name) else { panic!("{name} is not an image") };
            assert_eq!(image_type_name(image), name);
        }
        for name in ["texture", "textureLod", "isampler2DShadow", "sampler3DArray", "i64sampler2D", "texture2DProj"] {
            assert_eq!(named(name), None, "{name}");
        }
    }
}
