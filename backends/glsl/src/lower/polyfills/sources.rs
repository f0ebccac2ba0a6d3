//! The bodies of the functions that stand in for missing built-in ones.
//!
//! The parameters are `a`, `b`, `c` and `d`. `$T` is the type of `a`, `$R` that of the result, and `$N` the number of
//! columns of a matrix.

use spivot_ir::Op;

use crate::features::{self as has, Feature};

#[derive(Clone, Copy)]
pub struct Polyfill {
    pub name: &'static str,
    /// A version that has this in core needs no polyfill.
    pub replaces: &'static Feature,
    /// What the body uses.
    pub needs: &'static Feature,
    /// The body is for scalars, and a second function applies it to each component of a vector.
    pub is_componentwise: bool,
    pub body: &'static str,
}

const ROUND_EVEN: &str = "float low = floor(a);
float rest = a - low;
return rest > 0.5 || (rest == 0.5 && mod(low, 2.0) == 1.0) ? low + 1.0 : low;";

const TANH: &str = "float decay = exp(-2.0 * abs(a));
return sign(a) * (1.0 - decay) / (1.0 + decay);";

// How a negative quotient rounds is not defined in the oldest versions.
macro_rules! with_remainder {
    ($end:literal) => {
        concat!(
            "int x = a < 0 ? -a : a;
int y = b < 0 ? -b : b;
int rest = a < 0 ? x / y * y - x : x - x / y * y;\n",
            $end
        )
    };
}

macro_rules! highest_bit_of {
    ($bits:literal) => {
        concat!(
            "uint x = ",
            $bits,
            ";
int found = x == 0u ? -1 : 0;
for (int width = 16; width > 0; width /= 2) {
    if ((x >> width) != 0u) {
        x >>= width;
        found += width;
    }
}
return $R(found);"
        )
    };
}

const BIT_COUNT: &str = "uint x = uint(a);
x -= (x >> 1) & 0x55555555u;
x = (x & 0x33333333u) + ((x >> 2) & 0x33333333u);
return $R((((x + (x >> 4)) & 0x0F0F0F0Fu) * 0x01010101u) >> 24);";

const BIT_REVERSE: &str = "uint x = uint(a);
x = ((x >> 1) & 0x55555555u) | ((x & 0x55555555u) << 1);
x = ((x >> 2) & 0x33333333u) | ((x & 0x33333333u) << 2);
x = ((x >> 4) & 0x0F0F0F0Fu) | ((x & 0x0F0F0F0Fu) << 4);
x = ((x >> 8) & 0x00FF00FFu) | ((x & 0x00FF00FFu) << 8);
return $R((x >> 16) | (x << 16));";

const BIT_EXTRACT: &str = "return int(c) == 0 ? $R(0) : (a << (32 - int(b) - int(c))) >> (32 - int(c));";

const BIT_INSERT: &str = "uint mask = int(d) == 0 ? 0u : (0xFFFFFFFFu >> (32 - int(d))) << c;
return $R((uint(a) & ~mask) | ((uint(b) << c) & mask));";

const LDEXP: &str = "int whole = clamp(int(b), -252, 254);
int part = whole >> 1;
return a * intBitsToFloat((part + 127) << 23) * intBitsToFloat((whole - part + 127) << 23);";

const QUANTIZE: &str = "uint bits = floatBitsToUint(a);
uint size = bits & 0x7FFFFFFFu;
uint rounded = (size + 0xFFFu + ((size >> 13) & 1u)) & 0xFFFFE000u;
rounded = size > 0x7F800000u ? size : rounded > 0x477FE000u ? 0x7F800000u : rounded < 0x38800000u ? 0u : rounded;
return uintBitsToFloat(rounded | (bits & 0x80000000u));";

const PACK_UNORM_4: &str = "uvec4 x = uvec4(round(clamp(a, 0.0, 1.0) * 255.0));
return $R(x.x | (x.y << 8) | (x.z << 16) | (x.w << 24));";
const PACK_SNORM_4: &str = "ivec4 x = ivec4(round(clamp(a, -1.0, 1.0) * 127.0)) & 255;
return $R(x.x | (x.y << 8) | (x.z << 16) | (x.w << 24));";
const PACK_UNORM_2: &str = "uvec2 x = uvec2(round(clamp(a, 0.0, 1.0) * 65535.0));
return $R(x.x | (x.y << 16));";
const PACK_SNORM_2: &str = "ivec2 x = ivec2(round(clamp(a, -1.0, 1.0) * 32767.0)) & 65535;
return $R(x.x | (x.y << 16));";
const UNPACK_UNORM_4: &str = "return vec4((uvec4(a) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;";
const UNPACK_SNORM_4: &str = "return max(vec4((ivec4(a) << ivec4(24, 16, 8, 0)) >> 24) / 127.0, -1.0);";
const UNPACK_UNORM_2: &str = "return vec2((uvec2(a) >> uvec2(0, 16)) & 65535u) / 65535.0;";
const UNPACK_SNORM_2: &str = "return max(vec2((ivec2(a) << ivec2(16, 0)) >> 16) / 32767.0, -1.0);";

const PACK_HALF: &str = "uint word = 0u;
for (int i = 0; i < 2; i++) {
    uint bits = floatBitsToUint(a[i]);
    uint size = bits & 0x7FFFFFFFu;
    uint small = (size - 0x38000000u + 0xFFFu + ((size >> 13) & 1u)) >> 13;
    small = size < 0x38800000u ? uint(roundEven(abs(a[i]) * 16777216.0)) : min(small, 0x7C00u);
    word |= ((size > 0x7F800000u ? 0x7E00u : small) | ((bits >> 16) & 0x8000u)) << (16 * i);
}
return $R(word);";

const UNPACK_HALF: &str = "vec2 pair;
for (int i = 0; i < 2; i++) {
    uint bits = uint(a) >> (16 * i);
    uint size = bits & 0x7FFFu;
    uint wide = (size << 13) + (size >= 0x7C00u ? 0x70000000u : 0x38000000u);
    wide = size < 0x400u ? floatBitsToUint(float(size) / 16777216.0) : wide;
    pair[i] = uintBitsToFloat(wide | ((bits & 0x8000u) << 16));
}
return pair;";

const TRANSPOSE: &str = "$R turned;
for (int i = 0; i < $N; i++) {
    for (int j = 0; j < $N; j++) {
        turned[i][j] = a[j][i];
    }
}
return turned;";

const OUTER_PRODUCT: &str = "$R product;
for (int i = 0; i < $N; i++) {
    product[i] = a * b[i];
}
return product;";

// The 2x2 minors of the first two columns are `s` and `u`, and those of the last two `t` and `v`.
macro_rules! with_minors {
    ($end:literal) => {
        concat!(
            "vec3 s = cross(a[0].xyz, a[1].xyz);
vec3 t = cross(a[2].xyz, a[3].xyz);
vec3 u = a[0].xyz * a[1].w - a[1].xyz * a[0].w;
vec3 v = a[2].xyz * a[3].w - a[3].xyz * a[2].w;\n",
            $end
        )
    };
}

/// For two, three and four columns.
const DETERMINANTS: [&str; 3] = [
    "return a[0].x * a[1].y - a[1].x * a[0].y;",
    "return dot(a[0], cross(a[1], a[2]));",
    with_minors!("return dot(s, v) + dot(t, u);"),
];

const INVERSES: [&str; 3] = [
    "return mat2(a[1].y, -a[0].y, -a[1].x, a[0].x) / (a[0].x * a[1].y - a[1].x * a[0].y);",
    "vec3 p = cross(a[1], a[2]);
vec3 q = cross(a[2], a[0]);
vec3 r = cross(a[0], a[1]);
return mat3(p.x, q.x, r.x, p.y, q.y, r.y, p.z, q.z, r.z) / dot(a[0], p);",
    with_minors!(
        "vec4 p = vec4(cross(a[1].xyz, v) + t * a[1].w, -dot(a[1].xyz, t));
vec4 q = vec4(cross(v, a[0].xyz) - t * a[0].w, dot(a[0].xyz, t));
vec4 r = vec4(cross(a[3].xyz, u) + s * a[3].w, -dot(a[3].xyz, s));
vec4 w = vec4(cross(u, a[2].xyz) - s * a[2].w, dot(a[2].xyz, s));
mat4 adjugate = mat4(p.x, q.x, r.x, w.x, p.y, q.y, r.y, w.y, p.z, q.z, r.z, w.z, p.w, q.w, r.w, w.w);
return adjugate / (dot(s, v) + dot(t, u));"
    ),
];

/// `columns` is of the first operand, if that is a matrix. `is_float` is about the result.
#[rustfmt::skip]
pub fn polyfill(op: Op, columns: u32, is_float: bool) -> Option<Polyfill> {
    let each = |name, replaces, body| Polyfill { name, replaces, needs: &has::ALWAYS, is_componentwise: true, body };
    let whole = |name, replaces, body| Polyfill { is_componentwise: false, ..each(name, replaces, body) };
    let math = |name, body| each(name, &has::MODERN_MATH, body);
    let bits = |name, body| Polyfill { needs: &has::FLOAT_BITS, ..each(name, &has::BIT_FUNCTIONS, body) };
    let packing = |name, replaces, body| Polyfill { needs: &has::FLOAT_BITS, ..whole(name, replaces, body) };
    let by_size = |name, bodies: [_; 3]| Some(whole(name, &has::MATRIX_INVERSE, *bodies.get(columns.checked_sub(2)? as usize)?));
    Some(match op {
        Op::GlslTrunc => math("trunc", "return a < 0.0 ? ceil(a) : floor(a);"),
        Op::GlslRound | Op::GlslRoundEven => math("roundEven", ROUND_EVEN),
        Op::IsNan => math("isnan", "return !(a < 0.0 || a >= 0.0);"),
        Op::IsInf => math("isinf", "return abs(a) > 3.402823466e38;"),
        Op::GlslSinh => math("sinh", "return 0.5 * (exp(a) - exp(-a));"),
        Op::GlslCosh => math("cosh", "return 0.5 * (exp(a) + exp(-a));"),
        Op::GlslTanh => math("tanh", TANH),
        Op::GlslAsinh => math("asinh", "return sign(a) * log(abs(a) + sqrt(a * a + 1.0));"),
        Op::GlslAcosh => math("acosh", "return log(a + sqrt(a * a - 1.0));"),
        Op::GlslAtanh => math("atanh", "return 0.5 * log((1.0 + a) / (1.0 - a));"),
        Op::GlslSAbs => math("abs", "return a < 0 ? -a : a;"),
        Op::GlslSSign => math("sign", "return int(a > 0) - int(a < 0);"),
        Op::GlslSMin => math("min", "return a < b ? a : b;"),
        Op::GlslSMax => math("max", "return a > b ? a : b;"),
        Op::GlslSClamp => math("clamp", "return a < b ? b : a > c ? c : a;"),
        Op::SRem => math("remainder", with_remainder!("return rest;")),
        Op::SMod => math("mod", with_remainder!("return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;")),

        Op::Select if is_float => math("select", "return a ? b : c;"),
        Op::Select => each("select", &has::INTEGER_MIX, "return a ? b : c;"),
        Op::LogicalAnd => each("and", &has::INTEGER_MIX, "return a && b;"),
        Op::LogicalOr => each("or", &has::INTEGER_MIX, "return a || b;"),

        Op::BitCount => bits("bitCount", BIT_COUNT),
        Op::BitReverse => bits("bitfieldReverse", BIT_REVERSE),
        Op::BitFieldSExtract | Op::BitFieldUExtract => bits("bitfieldExtract", BIT_EXTRACT),
        Op::BitFieldInsert => bits("bitfieldInsert", BIT_INSERT),
        Op::GlslFindILsb => bits("findLSB", highest_bit_of!("uint(a) & (0u - uint(a))")),
        Op::GlslFindSMsb | Op::GlslFindUMsb => bits("findMSB", highest_bit_of!("uint(a < $T(0) ? ~a : a)")),
        Op::GlslLdexp => bits("ldexp", LDEXP),
        Op::QuantizeToF16 => Polyfill { replaces: &has::QUANTIZING, ..bits("quantize", QUANTIZE) },

        Op::GlslPackUnorm4x8 => packing("packUnorm4x8", &has::PACK_4X8, PACK_UNORM_4),
        Op::GlslPackSnorm4x8 => packing("packSnorm4x8", &has::PACK_4X8, PACK_SNORM_4),
        Op::GlslUnpackUnorm4x8 => packing("unpackUnorm4x8", &has::PACK_4X8, UNPACK_UNORM_4),
        Op::GlslUnpackSnorm4x8 => packing("unpackSnorm4x8", &has::PACK_4X8, UNPACK_SNORM_4),
        Op::GlslPackUnorm2x16 => packing("packUnorm2x16", &has::PACK_2X16, PACK_UNORM_2),
        Op::GlslPackSnorm2x16 => packing("packSnorm2x16", &has::PACK_2X16, PACK_SNORM_2),
        Op::GlslUnpackUnorm2x16 => packing("unpackUnorm2x16", &has::PACK_2X16, UNPACK_UNORM_2),
        Op::GlslUnpackSnorm2x16 => packing("unpackSnorm2x16", &has::PACK_2X16, UNPACK_SNORM_2),
        Op::GlslPackHalf2x16 => packing("packHalf2x16", &has::PACK_2X16, PACK_HALF),
        Op::GlslUnpackHalf2x16 => packing("unpackHalf2x16", &has::PACK_2X16, UNPACK_HALF),

        // Only ES 1.00 lacks these two, and its matrices are square.
        Op::Transpose => whole("transpose", &has::MATRIX_FUNCTIONS, TRANSPOSE),
        Op::OuterProduct => whole("outerProduct", &has::MATRIX_FUNCTIONS, OUTER_PRODUCT),
        Op::GlslDeterminant => by_size("determinant", DETERMINANTS)?,
        Op::GlslMatrixInverse => by_size("inverse", INVERSES)?,
        _ => return None,
    })
}
