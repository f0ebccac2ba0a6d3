//! The names that the output cannot use. `sanitize` has already ruled out those that start with an underscore.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spivot_backend_text::{Prefixes, is_numbered};

/// Keywords of C++ and Metal, type names and macros: nothing can have these names.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "INFINITY", "MAXBFLOAT", "MAXFLOAT", "MAXHALF", "NAN", "NULL", "UCHAR_MAX", "UINT_MAX", "ULONG_MAX", "USHRT_MAX",
    "alignas", "alignof", "and", "and_eq", "array", "as_type", "asm", "assert", "auto", "bitand", "bitor", "break",
    "case", "catch", "char16_t", "char32_t", "char8_t", "class", "co_await", "co_return", "co_yield", "coherent",
    "compl", "concept", "const", "const_cast", "constant", "consteval", "constexpr", "constinit", "continue",
    "decltype", "default", "delete", "device", "do", "dynamic_cast", "else", "enum", "explicit", "export", "extern",
    "false", "for", "fragment", "friend", "goto", "if", "inline", "interpolant", "interpolation", "intptr_t", "kernel",
    "mutable", "namespace", "new", "noexcept", "not", "not_eq", "nullptr", "nullptr_t", "object_data", "offsetof",
    "operator", "or", "or_eq", "private", "protected", "ptrdiff_t", "public", "ray_data", "register",
    "reinterpret_cast", "requires", "restrict", "return", "signed", "size_t", "sizeof", "spv_padded", "static",
    "static_assert", "static_cast", "struct", "switch", "template", "this", "thread", "thread_local", "threadgroup",
    "threadgroup_imageblock", "throw", "true", "try", "typedef", "typeid", "typename", "typeof", "uintptr_t", "union",
    "unsigned", "using", "vertex", "virtual", "void", "volatile", "wchar_t", "while", "xor", "xor_eq", "spv_descriptor",
];

/// What `using namespace metal` brings in, and what the output declares: only a member can have these names.
#[rustfmt::skip]
const LIBRARY: &[&str] = &[
    "MTLQuadTessellationFactorsHalf", "MTLTriangleTessellationFactorsHalf", "abs", "absdiff", "access", "acos", "acosh",
    "address", "addsat", "all", "any", "array_ref", "asin", "asinh", "atan", "atan2", "atanh", "atomic", "bias",
    "bool_constant", "border_color", "ceil", "clamp", "clz", "command_buffer", "compare_func", "component",
    "compute_command", "compute_pipeline_state", "conditional", "conditional_t", "coord", "copysign", "cos", "cosh",
    "cospi", "cross", "ctz", "declval", "depth2d", "depth2d_array", "depth2d_ms", "depth2d_ms_array", "depthcube",
    "depthcube_array", "determinant", "dfdx", "dfdy", "discard_fragment", "distance", "distance_squared", "divide",
    "dot", "enable_if", "enable_if_t", "exp", "exp10", "exp2", "extract_bits", "fabs", "faceforward", "false_type",
    "fast", "fdim", "filter", "floor", "fma", "fmax", "fmax3", "fmedian3", "fmin", "fmin3", "fmod", "fract", "frexp",
    "fwidth", "get_num_samples", "get_sample_position", "gradient2d", "gradient3d", "gradientcube", "hadd", "ilogb",
    "imageblock", "in", "initializer_list", "insert_bits", "integral_constant", "is_arithmetic", "is_array",
    "is_floating_point", "is_function_constant_defined", "is_integral", "is_null_texture", "is_pointer", "is_same",
    "is_scalar", "is_signed", "is_unsigned", "is_vector", "isfinite", "isinf", "isnan", "isnormal", "isordered",
    "isunordered", "ldexp", "length", "length_squared", "level", "lod_clamp", "log", "log10", "log2", "mad24", "madhi",
    "madsat", "mag_filter", "main", "make_signed", "make_uniform", "make_unsigned", "matrix", "max", "max3",
    "max_anisotropy", "median3", "mem_flags", "mesh", "mesh_grid_properties", "metal", "min", "min3", "min_filter",
    "min_lod_clamp", "mip_filter", "mix", "modf", "mul24", "mulhi", "nextafter", "normalize", "numeric_limits",
    "os_log", "os_log_default", "out", "packed_vec", "patch_control_point", "popcount", "pow", "powr", "precise",
    "primitive_type", "r_address", "rasterization_rate_map_data", "rasterization_rate_map_decoder", "raytracing",
    "reflect", "refract", "remove_const", "remove_cv", "remove_extent", "remove_pointer", "remove_reference",
    "render_command", "render_pipeline_state", "reverse_bits", "rhadd", "rint", "rotate", "round", "rsqrt", "s_address",
    "sampler", "saturate", "select", "sign", "signbit", "simd", "sin", "sincos", "sinh", "sinpi", "smoothstep", "sqrt",
    "std", "step", "subsat", "t_address", "tan", "tanh", "tanpi", "tensor", "texture1d", "texture1d_array", "texture2d",
    "texture2d_array", "texture2d_ms", "texture2d_ms_array", "texture3d", "texture_buffer", "texturecube",
    "texturecube_array", "threadgroup_barrier", "topology", "transpose", "true_type", "trunc", "uniform", "vec",
    "visible_function_table",
];

static MACRO_PREFIXES: Prefixes = Prefixes::new(&[
    "CHAR_", "DBL_", "FLT_", "FP_", "HALF_", "HUGE_", "INT_", "LONG_", "METAL_", "M_", "SCHAR_", "SHRT_", "SPIVOT_",
    "BFLT_",
]);
static LIBRARY_PREFIXES: Prefixes =
    Prefixes::new(&["atomic_", "memory_", "pack_", "quad_", "simd_", "simdgroup_", "spv_", "thread_scope", "unpack_"]);
const SCALARS: &[&str] = &[
    "bfloat", "bool", "char", "double", "float", "half", "int", "llong", "long", "short", "uchar", "uint", "ullong",
    "ulong", "ushort",
];

/// Such as `float`, `packed_int3` or `half4x4`.
fn is_numeric_type(name: &str) -> bool {
    let name = name.strip_prefix("packed_").unwrap_or(name);
    if !const { Prefixes::new(SCALARS) }.may_start(name.as_bytes()) {
        return false;
    }
    let (scalar, shape) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    matches!(shape.as_bytes(), [] | [_] | [_, _] | [_, b'x', _] | [.., b'_', b't']) && SCALARS.contains(&scalar)
}

/// A name with a prefix that is reserved as a whole is free once it has the suffix that numbering gives it.
fn has_prefix(name: &str, prefixes: &Prefixes) -> bool {
    prefixes.start(name) && !is_numbered(name)
}

/// For each listed name, whether a member cannot have it either.
static LISTED: LazyLock<FxHashMap<&str, bool>> =
    LazyLock::new(|| WORDS.iter().map(|&word| (word, true)).chain(LIBRARY.iter().map(|&name| (name, false))).collect());

pub fn is_reserved_for_members(name: &str) -> bool {
    LISTED.get(name) == Some(&true) || is_numeric_type(name) || has_prefix(name, &MACRO_PREFIXES)
}

pub fn is_reserved(name: &str) -> bool {
    LISTED.contains_key(name)
        || is_numeric_type(name)
        || has_prefix(name, &MACRO_PREFIXES)
        || has_prefix(name, &LIBRARY_PREFIXES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbering_frees_any_name() {
        for name in ["kernel", "float4x4", "packed_half3", "uint8_t", "M_PI_F", "simd_sum", "spv_mod", "length"] {
            assert!(!is_reserved(&format!("{name}_1")), "{name}");
        }
        assert!(
            ["kernel", "float4x4", "packed_half3", "uint8_t", "M_PI_F", "simd_sum", "spv_mod", "length"]
                .map(is_reserved)
                == [true; 8]
        );
        assert!(!is_reserved("color") && !is_reserved("integral") && !is_reserved_for_members("length"));
    }
}
