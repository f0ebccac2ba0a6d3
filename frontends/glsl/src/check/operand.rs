//! What an expression gives.

use spivot_ir::spirv::{Scope, StorageClass};
use spivot_ir::{Span, Type, Value};

use super::variables::VariableId;
use crate::ty::{Precision, StructId, Ty};

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub ty: Ty,
    pub form: Form,
    pub precision: Precision,
    pub is_non_uniform: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// The result of a `void` call.
    Nothing,
    Value(Value),
    Place(Place),
}

/// Memory that is not yet read or written. No instruction is emitted for it until then.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub root: Value,
    pub path: Path,
    /// What `root` and `path` lead to, with its layout.
    pub pointee: Type,
    pub space: StorageClass,
    /// Several components of the pointee. A single one is a step of the path.
    pub swizzle: Swizzle,
    pub memory: Memory,
    /// In bytes, behind a buffer reference.
    pub alignment: Option<u32>,
    /// The variable that `root` is, unless it came from a reference or a pointer.
    pub variable: Option<VariableId>,
    /// In a descriptor heap `root` is untyped, and `path` goes through this type.
    pub heap: Option<Type>,
    pub last_step: Step,
    /// What it is, if that is why it cannot be written: "a uniform".
    pub constant_as: Option<&'static str>,
    /// Its value from before a later argument could change it.
    pub snapshot: Option<Value>,
}

pub type Swizzle = tinyvec::ArrayVec<[u8; 4]>;

/// The indices that lead from a root to a place. They are kept in `Paths`, so that an operand is cheap to copy.
#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    start: u32,
    len: u32,
}

impl Path {
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    pub fn without_last(self) -> Path {
        Path { len: self.len.saturating_sub(1), ..self }
    }
}

/// Every path that has a step, each after its root.
pub struct Paths(Vec<Value>);

impl Paths {
    pub fn with_capacity(count: usize) -> Paths {
        Paths(Vec::with_capacity(count))
    }

    /// The operands of an access chain. The path must have a step.
    pub fn with_root(&self, Path { start, len }: Path) -> &[Value] {
        debug_assert!(len > 0);
        &self.0[start as usize..][..=len as usize]
    }

    pub fn indices(&self, path: Path) -> &[Value] {
        if path.is_empty() { &[] } else { &self.with_root(path)[1..] }
    }

    pub fn add_step(&mut self, place: &mut Place, index: Value) {
        let Path { start, len } = place.path;
        if len == 0 {
            self.0.push(place.root);
        } else if (start + len) as usize + 1 != self.0.len() {
            self.0.extend_from_within(start as usize..=(start + len) as usize);
        }
        self.0.push(index);
        place.path = Path { start: self.0.len() as u32 - len - 2, len: len + 1 };
    }
}

/// How a place was reached from the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// It is the root.
    None,
    Member(StructId, u32),
    /// With the array's stride, where it has one.
    Element(Option<u32>),
    /// A column of a matrix, or a component of one or of a cooperative matrix.
    InMatrix,
    Component,
}

bitflags::bitflags! {
    /// Memory qualifiers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Memory: u16 {
        const READONLY = 1;
        const WRITEONLY = 1 << 1;
        const RESTRICT = 1 << 2;
        const VOLATILE = 1 << 3;
        const COHERENT = 1 << 4;
        const DEVICECOHERENT = 1 << 5;
        const QUEUEFAMILYCOHERENT = 1 << 6;
        const WORKGROUPCOHERENT = 1 << 7;
        const SUBGROUPCOHERENT = 1 << 8;
        const SHADERCALLCOHERENT = 1 << 9;
        const NONPRIVATE = 1 << 10;
        const NONTEMPORAL = 1 << 11;
    }
}

impl Memory {
    /// The scope in which accesses are coherent, in the Vulkan memory model.
    pub fn scope(self) -> Option<Scope> {
        let scopes = [
            (Memory::DEVICECOHERENT, Scope::Device),
            (Memory::COHERENT | Memory::QUEUEFAMILYCOHERENT | Memory::VOLATILE, Scope::QueueFamily),
            (Memory::WORKGROUPCOHERENT, Scope::Workgroup),
            (Memory::SUBGROUPCOHERENT, Scope::Subgroup),
            (Memory::SHADERCALLCOHERENT, Scope::ShaderCallKHR),
        ];
        scopes.into_iter().find(|row| self.intersects(row.0)).map(|row| row.1)
    }

    /// As the source spells them.
    pub fn words(self) -> String {
        self.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect::<Vec<_>>().join(" ")
    }
}

impl Operand {
    pub fn new(ty: Ty, form: Form, span: Span) -> Operand {
        Operand { ty, form, precision: Precision::None, is_non_uniform: false, span }
    }

    pub fn of_value(ty: Ty, value: Value, span: Span) -> Operand {
        Operand::new(ty, Form::Value(value), span)
    }

    pub fn void(span: Span) -> Operand {
        Operand::new(Ty::Void, Form::Nothing, span)
    }

    /// Another type and value with the same qualities.
    pub fn with_value(&self, ty: Ty, value: Value) -> Operand {
        Operand { ty, form: Form::Value(value), ..*self }
    }

    pub fn place(&self) -> Option<&Place> {
        if let Form::Place(place) = &self.form { Some(place) } else { None }
    }

    pub fn memory(&self) -> Memory {
        self.place().map_or(Memory::empty(), |place| place.memory)
    }
}

impl Place {
    pub fn new(root: Value, space: StorageClass, pointee: Type) -> Place {
        Place {
            root,
            path: Path::default(),
            pointee,
            space,
            swizzle: Swizzle::new(),
            memory: Memory::empty(),
            alignment: None,
            variable: None,
            heap: None,
            last_step: Step::None,
            constant_as: None,
            snapshot: None,
        }
    }
}
