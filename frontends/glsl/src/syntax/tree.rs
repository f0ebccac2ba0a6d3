//! The syntax tree. Expressions, which are most of it, lie in one arena.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spivot_ir::Span;
pub use spivot_preprocess::Binary;
use spivot_preprocess::Name;

use super::intrinsics::{Intrinsic, IntrinsicId};
use super::words::{GenericKind, QualifierWord};
use crate::language::Language;
use crate::ty::Ty;

pub struct Tree {
    /// As `#version` states it, before any `#extension`.
    pub language: Language,
    /// What stands at global scope.
    pub items: Vec<Statement>,
    pub expressions: Vec<Expr>,
    pub(super) lists: Vec<ExprId>,
    pub(super) types: Vec<TypeSyntax>,
    pub intrinsics: Vec<Intrinsic>,
    pub pragmas: Pragmas,
    /// The names in text that a syntax error made the parser skip. It may have declared them.
    pub skipped_names: FxHashSet<Name>,
    /// The spellings of the types with parameters that it uses.
    pub generic_names: FxHashSet<Name>,
    /// The start of the source, for errors about all of it.
    pub start: Span,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Pragmas: u8 {
        const VULKAN_MEMORY_MODEL = 1;
        const INVARIANT_ALL = 1 << 1;
        const INDEXING_64_BIT = 1 << 2;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExprId(pub(super) u32);

#[derive(Clone, Copy, Debug, Default)]
pub struct ExprList {
    pub(super) start: u32,
    pub(super) len: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeId(pub(super) u32);

impl Tree {
    pub fn list(&self, list: ExprList) -> &[ExprId] {
        &self.lists[list.start as usize..][..list.len as usize]
    }

    pub fn type_syntax(&self, id: TypeId) -> &TypeSyntax {
        &self.types[id.0 as usize]
    }
}

impl std::ops::Index<ExprId> for Tree {
    type Output = Expr;

    #[inline]
    fn index(&self, id: ExprId) -> &Expr {
        &self.expressions[id.0 as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Of its operator, or of its one token.
    pub span: Span,
    /// How deeply a walk over it recurses.
    pub(super) depth: u16,
    /// Whether it has an assignment, an increment or a comma, which no constant expression has.
    pub has_assignment: bool,
    /// Whether it has a call of something that is not a built-in type.
    pub has_call: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Name(Name),
    Number(Name),
    Bool(bool),
    String(Name),
    Null,
    /// As what is called, or as the argument of a type.
    BuiltInType(Ty),
    Type(TypeId),
    Unary(Unary, ExprId),
    /// A chain of these leans left, and may be as long as the input.
    Binary(Binary, ExprId, ExprId),
    Assign(Option<Binary>, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    /// The index is missing only in a type, as in `float[](1, 2)`.
    Index(ExprId, Option<ExprId>),
    Field(ExprId, Name),
    Call(ExprId, ExprList),
    /// `(T) x`, with its one argument.
    Cast(ExprId, ExprList),
    /// An initialiser in braces.
    List(ExprList),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
    /// `Add` or `Subtract`.
    Prefix(Binary),
    Postfix(Binary),
    AddressOf,
    Dereference,
    NonUniform,
}

/// Outermost first. `None` is `[]`.
pub type Sizes = SmallVec<[Option<ExprId>; 2]>;

#[derive(Debug)]
pub struct TypeSyntax {
    pub kind: TypeKind,
    pub sizes: Sizes,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    BuiltIn(Ty),
    Named(Name),
    Struct(Box<StructSyntax>),
    Generic(GenericKind, ExprList),
    Intrinsic(IntrinsicId),
    /// A member of a heap. Its qualifiers and its instance are those of the member.
    Block(Box<BlockSyntax>),
    /// With the qualifiers of what it points to.
    Pointer(Vec<Qualifier>, Box<TypeSyntax>),
}

#[derive(Debug)]
pub struct StructSyntax {
    pub name: Name,
    pub members: Vec<Declaration>,
}

#[derive(Clone, Copy, Debug)]
pub struct Qualifier {
    pub kind: QualifierKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum QualifierKind {
    /// With its spelling.
    Word(QualifierWord, Name),
    /// One entry of a `layout(...)`.
    Layout(Name, Option<ExprId>),
    Intrinsic(IntrinsicId),
}

#[derive(Debug)]
pub struct Declaration {
    pub qualifiers: Vec<Qualifier>,
    pub ty: TypeSyntax,
    pub declarators: SmallVec<[Declarator; 1]>,
}

#[derive(Debug)]
pub struct Declarator {
    /// Empty for a parameter without a name.
    pub name: Name,
    pub sizes: Sizes,
    pub initializer: Option<ExprId>,
    pub span: Span,
}

#[derive(Debug)]
pub struct BlockSyntax {
    pub qualifiers: Vec<Qualifier>,
    pub name: Name,
    pub members: Vec<Declaration>,
    pub instance: Option<Declarator>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Parameter {
    pub qualifiers: Vec<Qualifier>,
    pub ty: TypeSyntax,
    pub declarator: Declarator,
}

#[derive(Debug)]
pub struct FunctionSyntax {
    pub attributes: Vec<Attribute>,
    pub qualifiers: Vec<Qualifier>,
    pub result: TypeSyntax,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Option<Vec<Statement>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub args: ExprList,
    pub span: Span,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Empty,
    /// Text that did not parse.
    Faulty,
    Expression(ExprId),
    Declaration(Box<Declaration>),
    Block(Box<BlockSyntax>),
    Function(Box<FunctionSyntax>),
    /// Qualifiers for what is declared elsewhere: `invariant a, b;`, or with no names, `layout(std430) buffer;`.
    Qualify(Vec<Qualifier>, Vec<(Name, Span)>),
    Precision(QualifierWord, Box<TypeSyntax>),
    /// The language from here on, after an `#extension`.
    Language(Box<Language>),
    Compound(Vec<Statement>),
    If(Box<If>),
    Switch(Box<Switch>),
    /// `None` for `default`.
    Case(Option<ExprId>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Return(Option<ExprId>),
    /// `discard` and its kin.
    Abort(Abort),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abort {
    Discard,
    Demote,
    TerminateInvocation,
    IgnoreIntersection,
    TerminateRay,
}

#[derive(Debug)]
pub struct If {
    pub attributes: Vec<Attribute>,
    pub condition: ExprId,
    pub then: Statement,
    pub otherwise: Option<Statement>,
}

#[derive(Debug)]
pub struct Switch {
    pub attributes: Vec<Attribute>,
    pub selector: ExprId,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub struct Loop {
    pub attributes: Vec<Attribute>,
    pub start: Option<Statement>,
    /// An expression, or the declaration of one variable.
    pub condition: Option<Statement>,
    pub step: Option<ExprId>,
    pub body: Statement,
    /// `do ... while`.
    pub tests_last: bool,
}
