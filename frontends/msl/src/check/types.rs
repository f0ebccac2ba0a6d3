//! From the syntax of a type to a `Ty`; its size, its form in the IR and its spelling.

use spivot_ir::{Length, MAX_TYPE_DEPTH, Span, Stride, Type, TypeData, stack};

use super::scopes::Entity;
use super::{Checked, Checker, Form, ensure, fail};
use crate::library;
use crate::syntax::{Expr, ExprKind, TypeKind, TypeSyntax};
use crate::ty::{Array, ArrayId, Basic, FunctionType, Qualified, Qualifiers, TEXTURE_SHAPES, TargetId, Ty};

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

impl<'a> Checker<'a> {
    pub fn resolve_type(&mut self, syntax: &'a TypeSyntax) -> Checked<Qualified> {
        self.nested(syntax.span, |checker| checker.type_with_auto(syntax, None))
    }

    /// `auto` stands for `deduced`.
    pub fn type_with_auto(&mut self, syntax: &'a TypeSyntax, deduced: Option<Qualified>) -> Checked<Qualified> {
        let span = syntax.span;
        let inner: Qualified = match &syntax.kind {
            &TypeKind::BuiltIn(ty) => ty.into(),
            TypeKind::Auto => deduced.ok_or_else(|| self.error(span, "`auto` cannot be deduced here"))?,
            TypeKind::Named(path) => match self.resolve(path, true)? {
                Entity::Type(ty) => ty,
                Entity::Template(template) if let Some(own) = self.enclosing_instance(template) => {
                    Ty::Class(own).into()
                }
                _ => return fail!(self, span, "`{}` is not a type", self.text(path.last().name)),
            },
            TypeKind::Decltype(expression) => self.declared_type(expression)?,
            TypeKind::Function(types) => {
                let types =
                    types.iter().map(|ty| self.resolve_type(ty).map(|ty| self.decayed(ty))).collect::<Checked<_>>()?;
                Ty::Function(FunctionType::Signature(self.signatures.insert_full(types).0 as u32)).into()
            }
            TypeKind::Pointer(target) | TypeKind::Reference(target) => {
                let (target, is_pointer) =
                    (self.type_with_auto(target, deduced)?, matches!(syntax.kind, TypeKind::Pointer(_)));
                match target.ty {
                    function @ Ty::Function(_) => function.into(),
                    Ty::Reference(_) if !is_pointer => target,
                    _ => self.indirection(target, is_pointer, span)?.into(),
                }
            }
            TypeKind::Array(element, count) => {
                let element = self.type_with_auto(element, deduced)?;
                let count = count
                    .as_ref()
                    .map(|count| self.integer_in(self.scope, count, "the size of an array"))
                    .transpose()?;
                Qualified { ty: self.checked_array(element.ty, count, false, span)?, ..element }
            }
        };
        let is_clash = syntax.qualifiers.space.zip(inner.qualifiers.space).is_some_and(|(outer, inner)| outer != inner);
        ensure!(self, !is_clash, span, "`{}` has an address space already", self.describe_qualified(inner));
        let is_reference = matches!(inner.ty, Ty::Reference(_));
        Ok(Qualified {
            ty: inner.ty,
            qualifiers: if is_reference { Qualifiers::default() } else { syntax.qualifiers.union(inner.qualifiers) },
        })
    }

    fn indirection(&mut self, mut target: Qualified, is_pointer: bool, span: Span) -> Checked<Ty> {
        // The library's traits take references apart, whatever they refer to.
        let is_table = self.as_array(target.ty).is_some_and(|array| matches!(array.element, Ty::Pointer(_)));
        if (is_table || matches!(target.ty, Ty::Texture(_) | Ty::Sampler)) && !is_pointer {
            target.qualifiers.space = target.qualifiers.space.or(Qualifiers::THREAD.space);
        }
        let what = if is_pointer { "pointer" } else { "reference" };
        ensure!(
            self,
            target.qualifiers.space.is_some(),
            span,
            "a {what} must name an address space, as in `device {}`",
            self.describe(target.ty)
        );
        ensure!(self, !matches!(target.ty, Ty::Reference(_)), span, "there are no pointers to references");
        self.check_depth(target.ty, span)?;
        Ok(if is_pointer { self.pointer_to(target) } else { self.reference_to(target) })
    }

    pub fn declared_type(&mut self, expression: &'a Expr) -> Checked<Qualified> {
        if let ExprKind::Name(path) = &expression.kind
            && let Entity::Local(_, declared) = self.resolve(path, false)?
        {
            return Ok(declared);
        }
        let operand = self.unevaluated(expression)?;
        let is_named = matches!(expression.kind, ExprKind::Name(_) | ExprKind::Member(..) | ExprKind::Call(..));
        Ok(if matches!(operand.form, Form::Place(_)) && !is_named {
            self.reference_to(operand.qualified())
        } else {
            operand.ty
        }
        .into())
    }

    pub fn checked_array(&mut self, element: Ty, count: Option<i64>, is_value: bool, span: Span) -> Checked<Ty> {
        ensure!(
            self,
            !matches!(element, Ty::Void | Ty::Reference(_) | Ty::Function(_)),
            span,
            "there are no arrays of `{}`",
            self.describe(element)
        );
        ensure!(self, count.is_none_or(|count| count > 0), span, "the size of an array must be at least 1");
        self.complete(element, span)?;
        self.check_depth(element, span)?;
        if self.size_of(element).max(1).saturating_mul(count.unwrap_or(1) as u64) > MAX_SIZE {
            return Err(self.over_limit(span, "an array cannot be as large as 2 GiB"));
        }
        Ok(self.array_of(Array { element, count: count.map(|count| count as u32), is_value }))
    }

    pub fn check_depth(&mut self, inner: Ty, span: Span) -> Checked<()> {
        let depth = self.depth_of(inner);
        if depth + 8 >= MAX_TYPE_DEPTH {
            return Err(self.over_limit(span, format_args!("types nest more than {} deep", MAX_TYPE_DEPTH - 8)));
        }
        stack::allow(depth as usize).map_err(|error| self.over_limit(span, error))
    }

    pub fn depth_of(&self, ty: Ty) -> u32 {
        match ty {
            Ty::Class(id) => self.classes[id.0 as usize].depth,
            _ => self
                .as_array(ty)
                .map(|array| array.element)
                .or(self.pointee(ty).map(|target| target.ty))
                .map_or(0, |inner| self.depth_of(inner) + 1),
        }
    }

    pub fn array_of(&mut self, array: Array) -> Ty {
        Ty::Array(ArrayId(self.arrays.insert_full(array).0 as u32))
    }

    pub fn pointer_to(&mut self, target: Qualified) -> Ty {
        Ty::Pointer(TargetId(self.targets.insert_full(target).0 as u32))
    }

    pub fn reference_to(&mut self, target: Qualified) -> Ty {
        Ty::Reference(TargetId(self.targets.insert_full(target).0 as u32))
    }

    /// The type as a parameter has it: an array is a pointer to its first element.
    pub fn decayed(&mut self, ty: Qualified) -> Qualified {
        let qualifiers = Qualifiers { space: ty.qualifiers.space.or(Qualifiers::THREAD.space), ..ty.qualifiers };
        self.as_array(ty.ty)
            .filter(|array| !array.is_value)
            .map_or(ty, |array| self.pointer_to(Qualified { ty: array.element, qualifiers }).into())
    }
}

/// Asking about types. A class must be complete.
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
