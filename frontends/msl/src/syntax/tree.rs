//! The syntax tree. It is kept whole, since templates and inlined functions are checked once for each use.

use rustc_hash::FxHashSet;
use spivot_ir::Span;
pub use spivot_preprocess::Binary;
use spivot_preprocess::Name;

use crate::ty::{Qualifiers, Ty};

/// `a`, `metal::fast::exp` or `Traits<T>::value`.
#[derive(Debug)]
pub struct Path {
    pub root: Option<Root>,
    /// Never empty.
    pub segments: Vec<Segment>,
}

/// What stands before the `::` that a path starts with.
#[derive(Debug)]
pub enum Root {
    /// Nothing.
    Global,
    Decltype(Box<Expr>),
}

#[derive(Debug)]
pub struct Segment {
    /// That of an operator is its spelling, such as `operator[]`. All conversion functions are `operator`.
    pub name: Name,
    pub args: Option<Vec<Expr>>,
    pub span: Span,
}

impl Path {
    pub fn plain(name: Name, span: Span) -> Path {
        Path { root: None, segments: vec![Segment { name, args: None, span }] }
    }

    pub fn last(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    /// The name, if it is nothing more.
    pub fn simple(&self) -> Option<Name> {
        if let ([Segment { name, args: None, .. }], None) = (&self.segments[..], &self.root) {
            Some(*name)
        } else {
            None
        }
    }
}

#[derive(Clone, Debug)]
pub struct TypeSyntax {
    pub kind: TypeKind,
    pub qualifiers: Qualifiers,
    pub span: Span,
}

/// Several declarators share the type before them.
type Shared<T> = std::rc::Rc<T>;

#[derive(Clone, Debug)]
pub enum TypeKind {
    BuiltIn(Ty),
    Named(Shared<Path>),
    Auto,
    Decltype(Shared<Expr>),
    Pointer(Shared<TypeSyntax>),
    Reference(Shared<TypeSyntax>),
    Array(Shared<TypeSyntax>, Option<Shared<Expr>>),
    /// The result, then the parameters. A pointer to a function is the same.
    Function(Shared<[TypeSyntax]>),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Of its operator, or of its first token.
    pub span: Span,
}

impl Expr {
    pub(super) fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind, span }
    }
}

#[derive(Debug)]
pub enum ExprKind {
    Name(Path),
    Number(Name),
    Character(Name),
    /// Adjacent literals are one.
    String(String),
    Bool(bool),
    Null,
    This,
    /// As what is called, as the argument of a template, or in `sizeof`.
    Type(TypeSyntax),
    Unary(Unary, Box<Expr>),
    /// Operators that group to the left, as a list since it may be as long as the input.
    Chain(Box<Expr>, Vec<(Binary, Span, Expr)>),
    Assign(Option<Binary>, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    Index(Box<[Expr; 2]>),
    Member(Box<Expr>, Segment),
    Call(Box<Expr>, Vec<Expr>),
    /// `T{a, b}`.
    Braced(Box<Expr>, Box<Expr>),
    /// `{a, b}`.
    List(Vec<Expr>),
    /// `.name = value` in a list.
    Designated(Name, Box<Expr>),
    /// `[first ... last] = value` in a list, an extension of clang.
    Range(Box<[Expr; 3]>),
    Cast(Cast, TypeSyntax, Box<Expr>),
    Size(Measure, Box<Expr>),
    /// `pattern...`.
    Expansion(Box<Expr>),
    Lambda(Box<Lambda>),
}

#[derive(Debug)]
pub struct Lambda {
    /// What `[=]` or `[&]` says.
    pub default: Option<Capturing>,
    pub captures: Vec<Capture>,
    /// One for each `auto` among its parameters.
    pub template: Vec<TemplateParameter>,
    pub function: Function,
    /// Every identifier after its captures, once. Some are those of variables around it.
    pub identifiers: Vec<Name>,
}

#[derive(Debug)]
pub struct Capture {
    pub name: Name,
    pub how: Capturing,
    /// The name itself, unless it has an initialiser.
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Capturing {
    Copy,
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    /// `(T) x`.
    C,
    Static,
    Reinterpret,
    Const,
    /// `as_type<T>(x)`.
    Bits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Size,
    Alignment,
    /// `sizeof...`.
    Pack,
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
    /// What `a->b` takes its member from.
    Arrow,
}

/// `[[name(args)]]`. `kernel`, `vertex`, `fragment` and `alignas` are attributes too. Those in a namespace, and those
/// in `__attribute__`, are hints and are left out.
#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub args: Vec<Expr>,
    pub span: Span,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Specifiers: u8 {
        const STATIC = 1;
        const CONSTEXPR = 1 << 1;
        const EXPLICIT = 1 << 2;
        const TYPEDEF = 1 << 3;
        const EXTERN = 1 << 4;
        const FRIEND = 1 << 5;
        const INLINE = 1 << 6;
    }
}

/// A variable, a member or a parameter.
#[derive(Debug)]
pub struct Variable {
    /// Empty if it has none.
    pub name: Name,
    pub ty: TypeSyntax,
    pub specifiers: Specifiers,
    pub attributes: Vec<Shared<Attribute>>,
    pub initializer: Option<Initializer>,
    /// Of a bit field.
    pub width: Option<Expr>,
    /// For a parameter: `T... name`.
    pub is_pack: bool,
    pub span: Span,
}

#[derive(Debug)]
pub enum Initializer {
    /// `= value`, or a list in braces with or without `=`.
    Copy(Expr),
    /// `(args)`.
    Direct(Vec<Expr>),
}

#[derive(Debug)]
pub struct Function {
    pub name: Path,
    /// `void` for a constructor.
    pub result: TypeSyntax,
    pub is_constructor: bool,
    pub is_lambda: bool,
    pub specifiers: Specifiers,
    pub attributes: Vec<Shared<Attribute>>,
    pub parameters: Vec<Variable>,
    /// Of `this`.
    pub qualifiers: Qualifiers,
    /// Of a constructor: `: member(args)`.
    pub member_initializers: Vec<(Name, Span, Initializer)>,
    pub body: FunctionBody,
    /// The names that its body assigns to: a hint for which variables need memory.
    pub assigned: FxHashSet<Name>,
    pub span: Span,
}

impl Function {
    /// With no parameters and no body yet.
    pub fn new(name: Path, result: TypeSyntax, span: Span) -> Function {
        Function {
            name,
            result,
            is_constructor: false,
            is_lambda: false,
            specifiers: Specifiers::empty(),
            attributes: Vec::new(),
            parameters: Vec::new(),
            qualifiers: Qualifiers::default(),
            member_initializers: Vec::new(),
            body: FunctionBody::None,
            assigned: FxHashSet::default(),
            span,
        }
    }
}

#[derive(Debug)]
pub enum FunctionBody {
    None,
    Default,
    Deleted,
    Statements(Vec<Statement>),
}

#[derive(Debug)]
pub struct Class {
    /// One without a name gets one that the source cannot spell.
    pub name: Path,
    pub is_union: bool,
    /// Without a name or a declarator, so that its members are those of the class around it.
    pub is_anonymous: bool,
    pub attributes: Vec<Shared<Attribute>>,
    /// `None` where it is only declared.
    pub members: Option<Vec<Statement>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Name,
    pub is_scoped: bool,
    pub underlying: Option<TypeSyntax>,
    pub enumerators: Vec<(Name, Span, Option<Expr>)>,
}

#[derive(Debug)]
pub struct TemplateParameter {
    pub name: Name,
    /// `None` for a type or a template.
    pub ty: Option<TypeSyntax>,
    pub default: Option<Expr>,
    pub is_pack: bool,
}

/// Declarations are statements too. The checker says what may stand where.
#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Variable(Box<Variable>),
    Function(Box<Function>),
    Class(Box<Class>),
    Enum(Box<Enum>),
    Alias(Name, TypeSyntax),
    Template(Vec<TemplateParameter>, Box<Statement>),
    /// `template [[attributes]] ... name<args>...;`, with the parameters if it spells them out.
    Instantiation(Box<Function>, bool),
    /// The name is empty for one whose members are visible around it.
    Namespace(Name, Vec<Statement>),
    NamespaceAlias(Name, Path),
    UsingNamespace(Path),
    Using(Path),
    StaticAssert(Expr, Option<String>),
    /// What one declaration declares. It is no scope.
    Sequence(Vec<Statement>),

    Expression(Expr),
    Compound(Vec<Statement>),
    If(Box<If>),
    Switch(Expr, Vec<Statement>),
    /// `None` for `default`.
    Case(Option<Expr>),
    Loop(Box<Loop>),
    RangeFor(Box<RangeFor>),
    Break,
    Continue,
    Return(Option<Expr>),
}

#[derive(Debug)]
pub struct If {
    pub start: Option<Statement>,
    pub is_constexpr: bool,
    pub condition: Expr,
    pub then: Statement,
    pub otherwise: Option<Statement>,
}

#[derive(Debug)]
pub struct Loop {
    pub start: Option<Statement>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Statement,
    /// `do ... while`.
    pub tests_last: bool,
}

#[derive(Debug)]
pub struct RangeFor {
    pub variable: Variable,
    pub range: Expr,
    pub body: Statement,
}
