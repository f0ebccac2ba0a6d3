//! What a type can be. `Types` interns these.

use cranelift_entity::entity_impl;

use crate::spirv::{Dim, FPEncoding, ImageFormat, StorageClass};
use crate::{Decorations, Symbol, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);
entity_impl!(Type, "type");

impl Type {
    pub const VOID: Type = Type(0);
    pub const BOOL: Type = Type(1);
    pub const I32: Type = Type(2);
    pub const U32: Type = Type(3);
    pub const F32: Type = Type(4);

    /// Whether it is `I32`, `U32` or `F32`.
    #[inline]
    pub fn is_word(self) -> bool {
        (Type::I32..=Type::F32).contains(&self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Scalar {
    Bool,
    Int {
        bits: u8,
        signed: bool,
    },
    /// Without an encoding it is IEEE 754 binary.
    Float {
        bits: u8,
        encoding: Option<FPEncoding>,
    },
}

impl Scalar {
    pub const fn int(bits: u8, signed: bool) -> Scalar {
        Scalar::Int { bits, signed }
    }

    pub const fn float(bits: u8) -> Scalar {
        Scalar::Float { bits, encoding: None }
    }

    /// A boolean has no size in SPIR-V; it counts as one bit.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::Int { bits, .. } | Scalar::Float { bits, .. } => bits.into(),
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self, Scalar::Int { .. })
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Int { signed: true, .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// A specialisation constant or an expression of them.
    Spec(Value),
    Runtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stride {
    None,
    Bytes(u32),
    /// `ArrayStrideIdEXT`: the size of a descriptor is known only to the device.
    Spec(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    pub stride: u32,
    pub row_major: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub space: StorageClass,
    /// `Type::VOID` for an untyped pointer.
    pub pointee: Type,
    /// The step of `OpPtrAccessChain`, in spaces with explicit layout.
    pub stride: Option<u32>,
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub texel: Type,
    pub dim: Dim,
    /// 0 no, 1 yes, 2 unknown.
    pub depth: u8,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 1 used with a sampler, 2 a storage image, 0 unknown.
    pub sampled: u8,
    pub format: ImageFormat,
    /// 0 read only, 1 write only, 2 both.
    pub access: Option<u8>,
}

/// It is matched for most operands, and a plain tag is quicker to read than one that hides in a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum TypeData {
    Void,
    Scalar(Scalar),
    /// Only a column of a row-major matrix in memory has a `stride` between its components.
    Vector {
        element: Type,
        count: u32,
        stride: Option<u32>,
    },
    /// `column` is a plain vector, whatever the layout.
    Matrix {
        column: Type,
        count: u32,
        layout: Option<MatrixLayout>,
    },
    Array {
        element: Type,
        length: Length,
        stride: Stride,
    },
    /// See `Types::as_struct`.
    Struct(u32),
    Pointer(Pointer),
    Image(Image),
    Sampler,
    SampledImage(Type),
    /// Any other type. `declaration` is an interned node with its opcode and operands, and `element` is what
    /// indexing it gives, or `Type::VOID`.
    Other {
        declaration: Value,
        element: Type,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: Symbol,
    pub ty: Type,
    pub offset: Option<u32>,
    /// Never `Offset`, `MatrixStride`, `RowMajor` or `ColMajor`: those are in `offset` and `ty`.
    pub decorations: Decorations,
}

impl Member {
    pub fn new(name: Symbol, ty: Type) -> Member {
        Member { name, ty, offset: None, decorations: Decorations::NONE }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: Symbol,
    pub members: Vec<Member>,
    pub decorations: Decorations,
}

bitflags::bitflags! {
    /// What a type is or holds, not looking through pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u16 {
        const LAYOUT = 1;
        const LOGICAL_POINTER = 1 << 1;
        const PHYSICAL_POINTER = 1 << 2;
        /// An image, a sampler or a sampled image.
        const HANDLE = 1 << 3;
        const RUNTIME_ARRAY = 1 << 4;
        const SPEC_LENGTH = 1 << 5;
        const MATRIX = 1 << 6;
        const OTHER = 1 << 7;
        /// A struct or an array.
        const AGGREGATE = 1 << 8;
        /// A number of other than 32 bits, or with an encoding.
        const UNCOMMON_SCALAR = 1 << 9;
        /// A vector of other than 2 to 4 components.
        const LONG_VECTOR = 1 << 10;
        const ROW_MAJOR = 1 << 11;
    }
}
