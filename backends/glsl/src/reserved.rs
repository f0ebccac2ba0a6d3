//! The names that GLSL keeps for itself.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spivot_backend_text::{Prefixes, is_numbered};

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "VULKAN", "active", "asm", "atomic_uint", "attribute", "bool", "break", "buffer", "case", "cast", "centroid",
    "class", "coherent", "common", "const", "continue", "coopmat", "default", "defined", "demote", "devicecoherent",
    "discard", "do", "double", "else", "enum", "extern", "external", "false", "filter", "fixed", "flat", "float",
    "for", "goto", "half", "highp", "if", "in", "inline", "inout", "input", "int", "interface", "invariant",
    "layout", "long", "lowp", "main", "mediump", "namespace", "noinline", "nonprivate", "nontemporal",
    "noperspective", "out", "output", "packed", "partition", "patch", "precise", "precision", "public",
    "queuefamilycoherent", "readonly", "resource", "resourceheap", "restrict", "return", "row_major", "sample",
    "sampler", "samplerShadow", "samplerheap", "shadercallcoherent", "shared", "short", "sizeof", "smooth",
    "static", "struct", "subgroupcoherent", "subroutine", "superp", "switch", "template", "terminateInvocation",
    "this", "true", "typedef", "uint", "uniform", "union", "unsigned", "using", "varying", "vector", "void",
    "volatile", "while", "workgroupcoherent", "writeonly",
];

#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "EmitStreamVertex", "EmitVertex", "EndPrimitive", "EndStreamPrimitive", "abs", "absoluteDifference", "acos",
    "acosh", "addSaturate", "all", "allInvocations", "allInvocationsEqual", "any", "anyInvocation", "asin", "asinh",
    "atan", "atanh", "atomicAdd", "atomicAnd", "atomicCompSwap", "atomicCounter", "atomicExchange", "atomicLoad",
    "atomicMax", "atomicMin", "atomicOr", "atomicStore", "atomicXor", "average", "averageRounded", "barrier",
    "bitCount", "bitfieldExtract", "bitfieldInsert", "bitfieldReverse", "ceil", "clamp", "controlBarrier", "cos",
    "cosh", "countLeadingZeros", "countTrailingZeros", "cross", "dFdx", "dFdxCoarse", "dFdxFine", "dFdy",
    "dFdyCoarse", "dFdyFine", "degrees", "determinant", "distance", "dot", "equal", "exp", "exp2", "faceforward",
    "findLSB", "findMSB", "floor", "fma", "fract", "frexp", "ftransform", "fwidth", "fwidthCoarse", "fwidthFine",
    "greaterThan", "greaterThanEqual", "groupMemoryBarrier", "imageLoad", "imageSamples", "imageSize", "imageStore",
    "imulExtended", "inverse", "inversesqrt", "isinf", "isnan", "ldexp", "length", "lessThan", "lessThanEqual",
    "log", "log2", "matrixCompMult", "max", "max3", "mid3", "min", "min3", "mix", "mod", "modf", "multiply32x16",
    "noise1", "noise2", "noise3", "noise4", "normalize", "not", "notEqual", "outerProduct", "pack16", "pack32",
    "pack64", "pow", "radians", "reflect", "refract", "round", "roundEven", "sign", "sin", "sinh", "smoothstep",
    "sqrt", "step", "subpassLoad", "subtractSaturate", "tan", "tanh", "texture", "transpose", "trunc", "uaddCarry",
    "umulExtended", "unpack16", "unpack32", "unpack8", "usubBorrow",
];

/// How the names of families of functions start.
#[rustfmt::skip]
static FAMILIES: Prefixes = Prefixes::new(&[
    "atomicCounter", "coopMat", "imageAtomic", "interpolateAt", "memoryBarrier", "spirv_", "spv_", "subgroup",
    "texelFetch", "textureGather", "textureGrad", "textureLod", "textureOffset", "textureProj", "textureQuery",
    "textureSamples", "textureSize",
]);

const VENDORS: &[&str] = &["AMD", "ARB", "ARM", "EXT", "INTEL", "KHR", "NV", "OES", "QCOM"];

/// No suffix frees a name that starts with one of these.
pub static PREFIXES: Prefixes = Prefixes::new(&["gl_", "GL_", "SPIVOT_", "webgl_"]);

/// Such as `vec3`, `f16mat2x4`, `uint8_t` and `isampler2DArray`.
fn is_type(name: &str) -> bool {
    let is_prefix =
        |prefix: &str| prefix.len() <= 1 || prefix.bytes().any(|byte| byte.is_ascii_digit()) && !prefix.contains('_');
    let is_size = |rest: &str| matches!(rest.as_bytes(), [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4']);
    let is_shape =
        |rest: &str| ["1D", "2D", "3D", "Cube", "Buffer", "External"].iter().any(|shape| rest.starts_with(shape));
    let is_stem = |rest: &str| {
        let after = |stems: &[&str]| stems.iter().find_map(|stem| rest.strip_prefix(stem));
        after(&["vec", "mat"]).is_some_and(is_size)
            || after(&["sampler", "texture", "image", "shadow"]).is_some_and(is_shape)
            || matches!(rest, "subpassInput" | "subpassInputMS")
            || after(&["int", "float"]).is_some_and(|rest| rest.ends_with("_t"))
    };
    let longest_prefix = if name.bytes().any(|byte| byte.is_ascii_digit()) { 7 } else { 1 };
    static STEMS: Prefixes =
        Prefixes::new(&["vec", "mat", "sampler", "texture", "image", "shadow", "subpassInput", "int", "float"]);
    (0..name.len().saturating_sub(3).min(longest_prefix + 1))
        .filter(|&at| STEMS.may_start(&name.as_bytes()[at..]))
        .filter_map(|at| name.split_at_checked(at))
        .any(|(prefix, rest)| is_stem(rest) && is_prefix(prefix))
}

/// For each listed name, whether a member cannot have it either. `length` after a dot is the method.
static LISTED: LazyLock<FxHashMap<&str, bool>> = LazyLock::new(|| {
    let keywords = KEYWORDS.iter().chain(&["length"]).map(|&word| (word, true));
    FUNCTIONS.iter().map(|&name| (name, false)).chain(keywords).collect()
});

/// Whether the name has the form of a type or of a vendor's word.
fn has_reserved_form(name: &str) -> bool {
    let has_vendor = |vendor: &&str| {
        name.strip_suffix(vendor)
            .is_some_and(|rest| rest.starts_with(char::is_lowercase) || rest.ends_with(char::is_lowercase))
    };
    name.ends_with(|last: char| last.is_ascii_uppercase()) && VENDORS.iter().any(has_vendor)
        || (is_type(name) || name.starts_with("spirv_")) && !is_numbered(name)
}

pub fn is_reserved_for_members(name: &str) -> bool {
    LISTED.get(name) == Some(&true) || has_reserved_form(name)
}

pub fn is_reserved(name: &str) -> bool {
    let is_packing = || {
        (name.starts_with("pack") || name.starts_with("unpack"))
            && name.contains('x')
            && name.ends_with(|last: char| last.is_ascii_digit())
    };
    LISTED.contains_key(name)
        || has_reserved_form(name)
        || (FAMILIES.start(name) || name.as_bytes().windows(6).any(|part| part == b"BitsTo") || is_packing())
            && !is_numbered(name)
}

#[rustfmt::skip]
const LAYOUT_NAMES: &[&str] = &[
    "align", "bank", "binding", "ccw", "component", "cw", "index", "invocations", "isolines", "lines", "location",
    "offset", "passthrough", "points", "quads", "scalar", "set", "std140", "std430", "stream", "triangles",
    "vertices",
];
#[rustfmt::skip]
static LAYOUT_FAMILIES: Prefixes = Prefixes::new(&[
    "buffer_reference", "column_major", "constant_id", "depth_", "derivative_group_", "early_", "equal_spacing",
    "fractional_", "full_quads", "input_attachment_index", "line_strip", "lines_adjacency", "local_size_",
    "max_primitives", "max_vertices", "member_offset", "origin_upper_left", "pixel_", "point_mode",
    "post_depth_coverage", "push_constant", "quad_derivatives", "row_major", "sample_interlock_", "shaderRecord",
    "shading_rate_", "triangle_strip", "triangles_adjacency", "xfb_",
]);

/// Whether it may stand in a `layout`, where glslang takes no name of a type.
pub fn may_be_layout_name(name: &str) -> bool {
    let is_format = name.starts_with('r')
        && name.trim_start_matches(['r', 'g', 'b', 'a']).starts_with(|next: char| next.is_ascii_digit());
    is_format || LAYOUT_NAMES.contains(&name) || LAYOUT_FAMILIES.start(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbering_frees_any_name() {
        for name in
            ["input", "f16mat2x4", "uint8_t", "usampler2DArray", "subgroupAdd", "rayQueryEXT", "packHalf2x16", "mix"]
        {
            assert!(is_reserved(name) && !is_reserved(&format!("{name}_1")), "{name}");
        }
        assert!(["color", "textureColor", "format4", "NEXT", "point"].iter().all(|name| !is_reserved(name)));
        assert!(!is_reserved_for_members("mix"));
    }
}
