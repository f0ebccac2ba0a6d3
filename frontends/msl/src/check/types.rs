//! What a `Ty` holds, its size, its form in the IR and its spelling.

use spivot_ir::{Length, Stride, Type, TypeData};

use super::Checker;
use crate::library;
use crate::ty::{Array, Basic, FunctionType, Qualified, TEXTURE_SHAPES, Ty};

/// Offsets are 32-bit signed integers.
pub const MAX_SIZE: u64 = i32::MAX as u64;

bitflags::bitflags! {
    /// What a type is or holds, not looking through pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Holds: u8 {
        /// Or a reference.
        const POINTER = 1;
        /// A texture or a sampler.
        const HANDLE = 1 << 1;
        const ATOMIC = 1 << 2;
        /// A pointer into memory that no other invocation, or no host, can reach.
        const LOCAL_POINTER = 1 << 3;
        /// A class that runs code to be made: it has a constructor, or a member with an initialiser.
        const CONSTRUCTION = 1 << 4;
        /// A reference, or a class with a constructor that takes one.
        const REFERENCE = 1 << 5;
        /// A class with an `operator=` of its own for its own type.
        const ASSIGNMENT = 1 << 6;
    }
}

/// A class must be complete.
impl Checker<'_> {
    pub fn as_array(&self, ty: Ty) -> Option<Array> {
        if let Ty::Array(id) = ty { Some(self.arrays[id.0 as usize]) } else { None }
    }

    /// What a pointer or a reference leads to.
    pub fn pointee(&self, ty: Ty) -> Option<Qualified> {
        if let Ty::Pointer(id) | Ty::Reference(id) = ty { Some(self.targets[id.0 as usize]) } else { None }
    }

    /// The scalar that a value is computed with: its own, or that of an enum or an atomic.
    pub fn underlying(&self, ty: Ty) -> Ty {
        match ty {
            Ty::Enum(id) => Ty::Scalar(self.enums[id.0 as usize].basic),
            Ty::Atomic(basic) => Ty::Scalar(basic),
            other => other,
        }
    }

    pub fn size_of(&self, ty: Ty) -> u64 {
        self.measure(ty).0
    }

    /// The size and the alignment.
    pub fn measure(&self, ty: Ty) -> (u64, u32) {
        let aligned = |bytes: u32| (bytes.into(), bytes);
        match self.underlying(ty) {
            Ty::Scalar(basic) => aligned(basic.bytes()),
            Ty::Vector(basic, count) => aligned(basic.bytes() * u32::from(count).next_power_of_two()),
            Ty::Packed(basic, count) => ((basic.bytes() * u32::from(count)).into(), basic.bytes()),
            Ty::Matrix { basic, columns, rows } => {
                let (size, alignment) = self.measure(Ty::Vector(basic, rows));
                (size * u64::from(columns), alignment)
            }
            Ty::Array(id) => {
                let Array { element, count, .. } = self.arrays[id.0 as usize];
                let (size, alignment) = self.measure(element);
                (size * u64::from(count.unwrap_or(0)), alignment)
            }
            Ty::Class(id) => (self.classes[id.0 as usize].size, self.classes[id.0 as usize].alignment),
            Ty::Void => aligned(1),
            _ => aligned(8),
        }
    }

    pub fn holds_resources(&self, ty: Ty) -> bool {
        self.holds(ty).contains(Holds::HANDLE)
    }

    pub fn holds(&self, ty: Ty) -> Holds {
        match ty {
            Ty::Array(id) => self.holds(self.arrays[id.0 as usize].element),
            Ty::Class(id) => self.classes[id.0 as usize].holds,
            Ty::Pointer(id) | Ty::Reference(id) => {
                use crate::ty::Space::{Thread, Threadgroup};
                let is_local = matches!(self.targets[id.0 as usize].qualifiers.space, Some(Thread | Threadgroup));
                let mut holds = if is_local { Holds::POINTER | Holds::LOCAL_POINTER } else { Holds::POINTER };
                holds.set(Holds::REFERENCE, matches!(ty, Ty::Reference(_)));
                holds
            }
            Ty::Texture(_) | Ty::Sampler | Ty::Function(_) => Holds::HANDLE,
            Ty::Atomic(_) => Holds::ATOMIC,
            _ => Holds::empty(),
        }
    }

    /// The type of an element, a column, a component or a member.
    pub fn part_type(&self, whole: Ty, index: u32) -> Ty {
        match whole {
            Ty::Array(id) => self.arrays[id.0 as usize].element,
            Ty::Class(id) => {
                self.classes[id.0 as usize].fields.get(index as usize).map_or(Ty::Void, |field| field.ty.ty)
            }
            Ty::Matrix { basic, rows, .. } => Ty::Vector(basic, rows),
            other => other.basic().map_or(other, Ty::Scalar),
        }
    }

    pub fn part_offset(&self, whole: Ty, index: u32) -> u64 {
        match whole {
            Ty::Class(id) => self.classes[id.0 as usize].fields.get(index as usize).map_or(0, |field| field.offset),
            _ => self.size_of(self.part_type(whole, 0)) * u64::from(index),
        }
    }

    /// How many parts a value has in the IR: for a union, one. `None` for what is no composite.
    pub fn part_count(&self, whole: Ty) -> Option<u32> {
        match whole {
            Ty::Array(id) => Some(self.arrays[id.0 as usize].count.unwrap_or(0)),
            Ty::Class(id) => Some(self.classes[id.0 as usize].fields.len() as u32),
            Ty::Matrix { columns: count, .. } | Ty::Vector(_, count) | Ty::Packed(_, count) => Some(count.into()),
            _ => None,
        }
    }

    /// The type of a value in the IR. A pointer is its offset and its object: see `provenance`.
    pub fn lower(&mut self, ty: Ty) -> Type {
        let vector = |checker: &mut Self, basic: Basic, count: u8| {
            let element = checker.b.types.scalar(basic.scalar());
            checker.b.types.vector(element, count.into())
        };
        match self.underlying(ty) {
            Ty::Scalar(basic) => vector(self, basic, 1),
            Ty::Vector(basic, count) | Ty::Packed(basic, count) | Ty::Interpolant(basic, count, _) => {
                vector(self, basic, count)
            }
            Ty::Matrix { basic: Basic::BFloat, columns, rows } => {
                let column = vector(self, Basic::BFloat, rows);
                self.b.types.array(column, columns.into())
            }
            Ty::Matrix { basic, columns, rows } => {
                let column = vector(self, basic, rows);
                self.b.types.intern(TypeData::Matrix { column, count: columns.into(), layout: None })
            }
            Ty::Array(id) => {
                let Array { element, count, .. } = self.arrays[id.0 as usize];
                let element = self.lower(element);
                self.b.types.intern(TypeData::Array {
                    element,
                    length: count.map_or(Length::Runtime, Length::Fixed),
                    stride: Stride::None,
                })
            }
            Ty::Class(id) => self.lower_class(id),
            Ty::Pointer(_) | Ty::Reference(_) | Ty::Null => vector(self, Basic::U32, 2),
            Ty::Texture(texture) => library::texture_type(self, texture),
            Ty::Sampler => self.b.types.intern(TypeData::Sampler),
            _ => Type::VOID,
        }
    }

    /// As the source would spell it.
    pub fn describe(&self, ty: Ty) -> String {
        match ty {
            Ty::Scalar(basic) => basic.name().into(),
            Ty::Vector(basic, count) => format!("{}{count}", basic.name()),
            Ty::Packed(basic, count) => format!("packed_{}{count}", basic.name()),
            Ty::Matrix { basic, columns, rows } => format!("{}{columns}x{rows}", basic.name()),
            Ty::Atomic(basic) => format!("atomic_{}", basic.name()),
            Ty::Enum(id) => self.text(self.enums[id.0 as usize].name).into(),
            Ty::Array(id) => match self.arrays[id.0 as usize] {
                Array { element, count, is_value: true } => {
                    format!("array<{}, {}>", self.describe(element), count.unwrap_or(0))
                }
                Array { element, count, .. } => {
                    format!("{}[{}]", self.describe(element), count.map_or(String::new(), |count| count.to_string()))
                }
            },
            Ty::Class(id) => self.classes[id.0 as usize].spelling.clone(),
            Ty::Pointer(id) => self.describe_qualified(self.targets[id.0 as usize]) + "*",
            Ty::Reference(id) => self.describe_qualified(self.targets[id.0 as usize]) + "&",
            Ty::Texture(texture) => {
                let name = TEXTURE_SHAPES.iter().find(|row| row.1 == texture.shape).map_or("texture", |row| row.0);
                format!(
                    "{name}<{}, access::{}>",
                    texture.texel.name(),
                    ["sample", "read", "write", "read_write"][texture.access as usize]
                )
            }
            Ty::Interpolant(basic, count, _) => format!("interpolant<{}>", self.describe(Ty::vector(basic, count))),
            Ty::Void => "void".into(),
            Ty::Null => "nullptr_t".into(),
            Ty::Sampler => "sampler".into(),
            Ty::Function(FunctionType::Lambda(_)) => "lambda".into(),
            Ty::Function(_) => "function".into(),
            Ty::List => "{...}".into(),
            Ty::String => "string".into(),
        }
    }

    pub fn describe_qualified(&self, Qualified { ty, qualifiers }: Qualified) -> String {
        let words = [
            qualifiers.is_const.then_some("const"),
            qualifiers.is_volatile.then_some("volatile"),
            qualifiers.space.map(|space| space.name()),
        ];
        words.into_iter().flatten().map(|word| word.to_owned() + " ").collect::<String>() + &self.describe(ty)
    }
}
