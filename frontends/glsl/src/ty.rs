//! GLSL's types. They say what the source may do with a value; `check::lower_types` gives their form in the IR.

use spivot_ir::spirv::{Dim, FPEncoding};
use spivot_ir::{Scalar, Value};

/// A scalar type. Within integers and within IEEE floats, the order is that of implicit conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Basic {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    BFloat16,
    E5M2,
    E4M3,
    E3M2,
    E2M3,
    E2M1,
    UE8M0,
    MxInt8,
}

const fn encoded(bits: u8, encoding: FPEncoding) -> Scalar {
    Scalar::Float { bits, encoding: Some(encoding) }
}

/// For each `Basic` in order: itself, its name, the prefix of its vectors' names, and its scalar in the IR.
pub const BASICS: [(Basic, &str, &str, Scalar); 20] = [
    (Basic::Bool, "bool", "b", Scalar::Bool),
    (Basic::I8, "int8_t", "i8", Scalar::int(8, true)),
    (Basic::U8, "uint8_t", "u8", Scalar::int(8, false)),
    (Basic::I16, "int16_t", "i16", Scalar::int(16, true)),
    (Basic::U16, "uint16_t", "u16", Scalar::int(16, false)),
    (Basic::I32, "int", "i", Scalar::int(32, true)),
    (Basic::U32, "uint", "u", Scalar::int(32, false)),
    (Basic::I64, "int64_t", "i64", Scalar::int(64, true)),
    (Basic::U64, "uint64_t", "u64", Scalar::int(64, false)),
    (Basic::F16, "float16_t", "f16", Scalar::float(16)),
    (Basic::F32, "float", "", Scalar::float(32)),
    (Basic::F64, "double", "d", Scalar::float(64)),
    (Basic::BFloat16, "bfloat16_t", "bf16", encoded(16, FPEncoding::BFloat16KHR)),
    (Basic::E5M2, "floate5m2_t", "fe5m2", encoded(8, FPEncoding::Float8E5M2EXT)),
    (Basic::E4M3, "floate4m3_t", "fe4m3", encoded(8, FPEncoding::Float8E4M3EXT)),
    (Basic::E3M2, "floate3m2_t", "fe3m2", encoded(6, FPEncoding::Float6E3M2EXT)),
    (Basic::E2M3, "floate2m3_t", "fe2m3", encoded(6, FPEncoding::Float6E2M3EXT)),
    (Basic::E2M1, "floate2m1_t", "fe2m1", encoded(4, FPEncoding::Float4E2M1EXT)),
    (Basic::UE8M0, "floatue8m0_t", "fue8m0", encoded(8, FPEncoding::Float8UnsignedE8M0EXT)),
    (Basic::MxInt8, "floatmxint8_t", "fmxint8", encoded(8, FPEncoding::MXInt8EXT)),
];

impl Basic {
    pub fn name(self) -> &'static str {
        BASICS[self as usize].1
    }

    pub fn vector_prefix(self) -> &'static str {
        BASICS[self as usize].2
    }

    pub fn scalar(self) -> Scalar {
        BASICS[self as usize].3
    }

    pub fn bits(self) -> u32 {
        self.scalar().bits()
    }

    pub fn is_integer(self) -> bool {
        (Basic::I8..=Basic::U64).contains(&self)
    }

    pub fn is_signed(self) -> bool {
        self.scalar().is_signed()
    }

    /// Any floating-point type, whatever its encoding.
    pub fn is_float(self) -> bool {
        self >= Basic::F16
    }

    /// A float that can be stored and converted, but has no arithmetic.
    pub fn is_encoded(self) -> bool {
        self >= Basic::BFloat16
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// `sampler2D`.
    Combined,
    /// `texture2D`.
    Texture,
    /// `image2D`.
    Storage,
    /// `subpassInput`.
    Subpass,
    /// `attachmentEXT`.
    Attachment,
}

/// An image's format is a qualifier and no part of this. It is in the IR type of the operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub kind: ImageKind,
    pub texel: Basic,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_shadow: bool,
}

/// The opaque types without parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opaque {
    Sampler,
    ShadowSampler,
    AtomicCounter,
    AccelerationStructure,
    RayQuery,
    HitObjectNv,
    HitObjectExt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Fixed(u32),
    Spec(Value),
    /// Not stated: implicit, or known only at run time.
    Open,
}

/// Indexes `Checker::arrays`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(pub u32);

/// Indexes `Checker::structs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(pub u32);

/// Indexes `Checker::pointers`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PointerId(pub u32);

/// Indexes `Checker::generics`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GenericId(pub u32);

/// Two types are the same in GLSL exactly if they are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Scalar(Basic),
    Vector(Basic, u32),
    Matrix {
        basic: Basic,
        columns: u8,
        rows: u8,
    },
    Array(ArrayId),
    /// A struct or an interface block.
    Struct(StructId),
    /// A `buffer_reference` to a block.
    Reference(StructId),
    /// A pointer of `GL_SPIVOT_variable_pointers`.
    Pointer(PointerId),
    /// The type of `nullptr`.
    Null,
    Image(ImageType),
    Opaque(Opaque),
    /// A type with parameters, such as `coopmat<...>`.
    Generic(GenericId),
    /// Of a string literal, which only a few built-in functions take.
    String,
    /// Of the name of a function as an argument, which only a few built-in functions take.
    Function,
}

impl Ty {
    pub const BOOL: Ty = Ty::Scalar(Basic::Bool);
    pub const INT: Ty = Ty::Scalar(Basic::I32);
    pub const UINT: Ty = Ty::Scalar(Basic::U32);
    pub const FLOAT: Ty = Ty::Scalar(Basic::F32);

    /// A vector, or a scalar if `count` is 1.
    pub const fn vector(basic: Basic, count: u32) -> Ty {
        if count == 1 { Ty::Scalar(basic) } else { Ty::Vector(basic, count) }
    }

    /// The component type of a scalar, vector or matrix.
    pub fn basic(self) -> Option<Basic> {
        match self {
            Ty::Scalar(basic) | Ty::Vector(basic, _) | Ty::Matrix { basic, .. } => Some(basic),
            _ => None,
        }
    }

    /// The components of a scalar or vector.
    pub fn width(self) -> Option<u32> {
        match self {
            Ty::Scalar(_) => Some(1),
            Ty::Vector(_, count) => Some(count),
            _ => None,
        }
    }

    /// The same shape with other components. Any type but a scalar, vector or matrix stays.
    pub fn with_basic(self, basic: Basic) -> Ty {
        match self {
            Ty::Scalar(_) => Ty::Scalar(basic),
            Ty::Vector(_, count) => Ty::Vector(basic, count),
            Ty::Matrix { columns, rows, .. } => Ty::Matrix { basic, columns, rows },
            other => other,
        }
    }

    pub fn is_integer_scalar(self) -> bool {
        matches!(self, Ty::Scalar(basic) if basic.is_integer())
    }

    /// An image, a sampler, or another handle without parameters.
    pub fn is_opaque(self) -> bool {
        matches!(self, Ty::Image(_) | Ty::Opaque(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// A literal, a boolean, or a type that takes no precision qualifier.
    #[default]
    None,
    Low,
    Medium,
    High,
}

impl Precision {
    pub fn is_relaxed(self) -> bool {
        matches!(self, Precision::Low | Precision::Medium)
    }
}
