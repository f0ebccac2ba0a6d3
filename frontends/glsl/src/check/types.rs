//! From the syntax of a type to a `Ty`, and what can be asked about one.

use rustc_hash::FxHashMap;
use spivot_ir::{Decorations, MAX_TYPE_DEPTH, Span, Symbol, Type, stack};
use spivot_preprocess::Name;

use super::blocks::Block;
use super::qualifiers::Storage;
use super::scopes::Meaning;
use super::{Checked, Checker, Memory, Reported, ensure, fail};
use crate::language::type_names::{image_type_name, type_named};
use crate::language::{Extension as E, Gate};
use crate::syntax::{Declarator, ExprId, Sizes, StructSyntax, TypeKind, TypeSyntax};
use crate::ty::{ArrayId, Basic, Opaque, Precision, Size, StructId, Ty};

bitflags::bitflags! {
    /// What a type is or holds, not looking through references and pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Holds: u16 {
        const BOOL = 1;
        const INTEGER = 1 << 1;
        const DOUBLE = 1 << 2;
        /// A scalar of 64 bits, or a reference.
        const WIDE = 1 << 3;
        /// A float that only has conversions.
        const ENCODED = 1 << 4;
        /// An opaque type.
        const HANDLE = 1 << 5;
        /// A ray query or a hit object: an opaque type that an invocation declares for itself.
        const STATE = 1 << 6;
        const REFERENCE = 1 << 7;
        const POINTER = 1 << 8;
        const BLOCK = 1 << 9;
        const OPEN_ARRAY = 1 << 10;
        const SPEC_ARRAY = 1 << 11;
        /// A cooperative matrix or vector, or another type that has no layout in memory.
        const COOPERATIVE = 1 << 12;
        /// A scalar of 8 or 16 bits.
        const NARROW = 1 << 13;
        const MATRIX = 1 << 14;
        /// A long vector that can be in shared memory, but in no block.
        const NO_LAYOUT = 1 << 15;
    }
}

pub struct StructDef {
    pub name: Symbol,
    pub members: Vec<MemberDef>,
    /// The members after the first `SEARCHED_MEMBERS`.
    by_name: FxHashMap<Name, u32>,
    pub holds: Holds,
    depth: u32,
    /// How many locations it takes as an input or output, and as a uniform of OpenGL.
    pub locations: u32,
    pub uniform_locations: u32,
    pub block: Option<Block>,
    pub span: Span,
}

#[derive(Clone)]
pub struct MemberDef {
    /// Empty for a built-in that the source never mentions.
    pub name: Name,
    pub symbol: Symbol,
    pub ty: Ty,
    pub precision: Precision,
    pub memory: Memory,
    pub is_precise: bool,
    pub span: Span,
    pub decorations: Decorations,
    /// The rest is for members of blocks.
    pub laid_out: Option<Type>,
    pub is_row_major: bool,
    pub offset: Option<u32>,
    pub alignment: u32,
    /// For an array without a size: one more than the highest constant index so far.
    pub implicit_size: u32,
    /// For a built-in: what it takes to use it.
    pub gate: Gate,
}

impl MemberDef {
    pub fn new(name: Name, symbol: Symbol, ty: Ty, span: Span) -> MemberDef {
        MemberDef {
            name,
            symbol,
            ty,
            precision: Precision::None,
            memory: Memory::empty(),
            is_precise: false,
            span,
            decorations: Decorations::NONE,
            laid_out: None,
            is_row_major: false,
            offset: None,
            alignment: 1,
            implicit_size: 0,
            gate: Gate::ALWAYS,
        }
    }
}

/// So few are found sooner by a search than in a table.
const SEARCHED_MEMBERS: usize = 12;

impl StructDef {
    pub fn find(&self, name: Name) -> Option<u32> {
        let early = self.members.iter().take(SEARCHED_MEMBERS).position(|member| member.name == name);
        early.map(|index| index as u32).or_else(|| self.by_name.get(&name).copied())
    }
}

const ARRAYS_OF_ARRAYS: Gate = Gate::since(430, 310).or(&[E::ARB_arrays_of_arrays]);

/// Making types.
impl Checker<'_> {
    pub fn resolve_type(&mut self, syntax: &TypeSyntax) -> Checked<Ty> {
        let span = syntax.span;
        let ty = match &syntax.kind {
            &TypeKind::BuiltIn(ty) => ty,
            &TypeKind::Named(name) => self.named_type(name, span)?,
            TypeKind::Struct(definition) => self.define_struct(definition, span)?,
            &TypeKind::Generic(kind, args) => self.generic_type(kind, args, span)?,
            &TypeKind::Intrinsic(id) => self.intrinsic_type(id)?,
            TypeKind::Block(_) => return fail!(self, span, "only a heap can have a block as a member"),
            TypeKind::Pointer(qualifiers, pointee) => self.declared_pointer(qualifiers, pointee, span)?,
        };
        self.with_sizes(ty, &syntax.sizes, span)
    }

    fn named_type(&mut self, name: Name, span: Span) -> Checked<Ty> {
        let text = self.text(name);
        match self.scopes.get(name) {
            Some(Meaning::Type(ty)) => Ok(ty),
            Some(Meaning::Faulty) => Err(Reported),
            Some(Meaning::BlockType(_)) => fail!(self, span, "only a buffer or a pointer can have the type `{text}`"),
            Some(_) => fail!(self, span, "`{text}` is not a type"),
            None => crate::built_ins::footprint_type(self, text).ok_or_else(|| self.undeclared(name, "type", span)),
        }
    }

    pub fn undeclared(&mut self, name: Name, what: &str, span: Span) -> Reported {
        let text = self.text(name);
        if self.tree.skipped_names.contains(&name) {
            return Reported;
        }
        let gate =
            type_named(text, &self.language).map(|known| known.gate).or_else(|| crate::syntax::keyword_gate(text));
        if let Some(gate) = gate.filter(|&gate| !self.language.allows(gate)) {
            let missing = self.language.missing(gate);
            return self.error(span, format_args!("`{text}` {missing}"));
        }
        let reported = self.error(span, format_args!("there is no {what} `{text}`"));
        // The search takes time, so only the first few errors get one.
        match (self.messages.len() <= 20).then(|| self.scopes.similar(text, self.names)).flatten() {
            Some(similar) => self.note(Span::NONE, format_args!("did you mean `{similar}`?")),
            None => reported,
        }
    }

    /// `sizes` are outermost first.
    #[inline]
    pub fn with_sizes(&mut self, element: Ty, sizes: &Sizes, span: Span) -> Checked<Ty> {
        if sizes.is_empty() { Ok(element) } else { self.arrays_of(element, sizes, span) }
    }

    fn arrays_of(&mut self, element: Ty, sizes: &Sizes, span: Span) -> Checked<Ty> {
        sizes.iter().rev().try_fold(element, |element, &size| {
            let size = size.map_or(Ok(Size::Open), |size| self.array_size(size))?;
            self.checked_array(element, size, span)
        })
    }

    pub fn checked_array(&mut self, element: Ty, size: Size, span: Span) -> Checked<Ty> {
        ensure!(self, element != Ty::Void, span, "there are no arrays of `void`");
        if matches!(element, Ty::Array(_)) {
            self.require(ARRAYS_OF_ARRAYS, "an array of arrays", span)?;
        }
        self.check_depth(element, span)?;
        Ok(self.array_of(element, size))
    }

    pub fn array_of(&mut self, element: Ty, size: Size) -> Ty {
        Ty::Array(ArrayId(self.arrays.insert_full((element, size)).0 as u32))
    }

    pub fn array_size(&mut self, expression: ExprId) -> Checked<Size> {
        let operand = self.constant_expression(expression, "the size of an array")?;
        self.positive_size(&operand, "the size of an array")
    }

    /// `operand` is a constant or a specialisation constant.
    pub fn positive_size(&mut self, operand: &super::Operand, what: &str) -> Checked<Size> {
        let span = operand.span;
        let is_integer = matches!(operand.ty, Ty::INT | Ty::UINT);
        ensure!(self, is_integer, span, "{what} must be an `int` or `uint`, not `{}`", self.describe(operand.ty));
        let value = self.value(operand)?;
        // An expression may be meant only for other values than the defaults of its constants.
        let is_derived =
            self.b[value].place == spivot_ir::Place::Spec && self.b[value].op != spivot_ir::Op::SpecConstant;
        let count = self.b.number_of(self.b.default_of(value)).filter(|_| !is_derived).unwrap_or(1);
        ensure!(
            self,
            (1..=i32::MAX.into()).contains(&count),
            span,
            "{what} must be from 1 to 2^31 - 1, and is {count}"
        );
        Ok(if self.b.number_of(value).is_some() { Size::Fixed(count as u32) } else { Size::Spec(value) })
    }

    fn check_depth(&mut self, inner: Ty, span: Span) -> Checked<()> {
        // The IR has a level for a matrix, one for a block and one for the pointer to it.
        let depth = self.depth(inner) + 4;
        if depth >= MAX_TYPE_DEPTH {
            return Err(self.over_limit(span, format_args!("types nest more than {} deep", MAX_TYPE_DEPTH - 4)));
        }
        stack::allow(depth as usize).map_err(|error| self.over_limit(span, error))
    }

    pub fn new_struct(&mut self, name: Symbol, span: Span) -> StructId {
        let (members, by_name) = (Vec::new(), FxHashMap::default());
        self.structs.push(StructDef {
            name,
            members,
            by_name,
            holds: Holds::empty(),
            depth: 0,
            locations: 0,
            uniform_locations: 0,
            block: None,
            span,
        });
        StructId(self.structs.len() as u32 - 1)
    }

    pub fn add_member(&mut self, id: StructId, member: MemberDef) -> Checked<u32> {
        let (name, span) = (member.name, member.span);
        ensure!(self, member.ty != Ty::Void, span, "a member cannot be `void`");
        self.check_depth(member.ty, span)?;
        let (holds, depth) = (self.holds(member.ty), self.depth(member.ty) + 1);
        let located =
            self.without_views(member.ty, self.b.has(member.decorations, spivot_ir::spirv::Decoration::PerViewNV));
        let counts = [Storage::In, Storage::Uniform].map(|storage| self.location_count(located, storage));
        let definition = &mut self.structs[id.0 as usize];
        let index = definition.members.len() as u32;
        if name != Name::EMPTY && definition.find(name).is_some() {
            return fail!(self, span, "there is a member `{}` already", self.text(name));
        }
        if index as usize >= SEARCHED_MEMBERS {
            definition.by_name.insert(name, index);
        }
        definition.holds |= holds;
        definition.locations = definition.locations.saturating_add(counts[0]);
        definition.uniform_locations = definition.uniform_locations.saturating_add(counts[1]);
        definition.depth = definition.depth.max(depth);
        definition.members.push(member);
        Ok(index)
    }

    fn define_struct(&mut self, syntax: &StructSyntax, span: Span) -> Checked<Ty> {
        let symbol = self.symbol(syntax.name);
        let id = self.new_struct(symbol, span);
        let mut outcome = Ok(());
        for declaration in &syntax.members {
            let common = self.member_type(&declaration.ty);
            let common = common.and_then(|ty| self.struct_member(&declaration.qualifiers, ty, declaration.ty.span));
            for declarator in &declaration.declarators {
                let added = common.clone().and_then(|common| self.add_struct_member(id, common, declarator));
                outcome = outcome.and(added);
            }
        }
        if syntax.name != Name::EMPTY {
            let meaning = outcome.map_or(Meaning::Faulty, |()| Meaning::Type(Ty::Struct(id)));
            self.declare(syntax.name, meaning, span)?;
        }
        outcome.map(|()| Ty::Struct(id))
    }

    pub fn member_type(&mut self, syntax: &TypeSyntax) -> Checked<Ty> {
        let is_nested = matches!(syntax.kind, TypeKind::Struct(_));
        ensure!(self, !is_nested, syntax.span, "a struct cannot be defined inside a struct or block");
        self.resolve_type(syntax)
    }

    fn add_struct_member(&mut self, id: StructId, common: MemberDef, declarator: &Declarator) -> Checked<()> {
        let span = declarator.span;
        self.check_name(declarator.name, span)?;
        let ty = self.with_sizes(common.ty, &declarator.sizes, span)?;
        let holds = self.holds(ty);
        ensure!(self, !holds.contains(Holds::OPEN_ARRAY), span, "an array in a struct needs a size");

        let is_counter = self.innermost(ty) == Ty::Opaque(Opaque::AtomicCounter);
        ensure!(self, !is_counter, span, "a struct cannot hold an atomic counter");
        let (name, symbol) = (declarator.name, self.symbol(declarator.name));
        self.add_member(id, MemberDef { name, symbol, ty, span, ..common }).map(drop)
    }
}

/// Asking about types.
impl Checker<'_> {
    pub fn as_array(&self, ty: Ty) -> Option<(Ty, Size)> {
        if let Ty::Array(id) = ty { Some(self.arrays[id.0 as usize]) } else { None }
    }

    /// What is left when all array dimensions are taken off.
    pub fn innermost(&self, mut ty: Ty) -> Ty {
        while let Some((element, _)) = self.as_array(ty) {
            ty = element;
        }
        ty
    }

    /// The size of each dimension, outermost first.
    pub fn sizes(&self, ty: Ty) -> impl Iterator<Item = Size> {
        std::iter::successors(self.as_array(ty), |&(element, _)| self.as_array(element)).map(|(_, size)| size)
    }

    /// The number of elements when nothing is specialised. It is 0 for an open size.
    pub fn default_count(&self, size: Size) -> u32 {
        match size {
            Size::Fixed(count) => count,
            Size::Spec(value) => self.b.constant_u32(self.b.default_of(value)).unwrap_or(1),
            Size::Open => 0,
        }
    }

    /// How many elements all dimensions make together, saturating. An open size counts as 1.
    pub fn element_count(&self, ty: Ty) -> u32 {
        self.sizes(ty).fold(1, |count: u32, size| count.saturating_mul(self.default_count(size).max(1)))
    }

    fn depth(&self, ty: Ty) -> u32 {
        let own = if let Ty::Struct(id) = self.innermost(ty) { self.structs[id.0 as usize].depth } else { 0 };
        own + self.sizes(ty).count() as u32
    }

    pub fn is_handle(&self, ty: Ty) -> bool {
        self.holds(ty).contains(Holds::HANDLE)
    }

    #[inline]
    pub fn holds(&self, ty: Ty) -> Holds {
        // Most types are these, and need no call.
        if let Ty::Scalar(basic) | Ty::Vector(basic, _) = ty { holds_of(basic) } else { self.any_holds(ty) }
    }

    fn any_holds(&self, ty: Ty) -> Holds {
        match ty {
            Ty::Scalar(basic) | Ty::Vector(basic, _) => holds_of(basic),
            Ty::Matrix { basic, .. } => holds_of(basic) | Holds::MATRIX,
            Ty::Array(id) => match self.arrays[id.0 as usize] {
                (element, Size::Open) => self.holds(element) | Holds::OPEN_ARRAY,
                (element, Size::Spec(_)) => self.holds(element) | Holds::SPEC_ARRAY,
                (element, Size::Fixed(_)) => self.holds(element),
            },
            Ty::Struct(id) => self.structs[id.0 as usize].holds,
            Ty::Reference(_) => Holds::REFERENCE | Holds::WIDE,
            Ty::Pointer(_) | Ty::Null => Holds::POINTER,
            Ty::Opaque(Opaque::RayQuery | Opaque::HitObjectNv | Opaque::HitObjectExt) => Holds::HANDLE | Holds::STATE,
            Ty::Image(_) | Ty::Opaque(_) => Holds::HANDLE,
            Ty::Generic(id) => self.generics[id.0 as usize].holds(self.b.module),
            Ty::Void | Ty::String | Ty::Function => Holds::empty(),
        }
    }

    /// As the source would spell it.
    pub fn describe(&self, ty: Ty) -> String {
        match ty {
            Ty::Void => "void".into(),
            Ty::Scalar(basic) => basic.name().into(),
            Ty::Vector(basic, count @ ..=4) => format!("{}vec{count}", basic.vector_prefix()),
            Ty::Vector(basic, count) => format!("vector<{}, {count}>", basic.name()),
            Ty::Matrix { basic, columns, rows } if columns == rows => format!("{}mat{rows}", basic.vector_prefix()),
            Ty::Matrix { basic, columns, rows } => format!("{}mat{columns}x{rows}", basic.vector_prefix()),
            Ty::Array(_) => self.sizes(ty).fold(self.describe(self.innermost(ty)), |text, size| match size {
                Size::Fixed(count) => format!("{text}[{count}]"),
                Size::Spec(value) => format!("{text}[{}]", self.describe_early(value)),
                Size::Open => text + "[]",
            }),
            Ty::Struct(id) | Ty::Reference(id) => match self.b.str(self.structs[id.0 as usize].name) {
                "" => "struct { ... }".into(),
                name => name.into(),
            },
            Ty::Pointer(id) => self.describe_pointer(id),
            Ty::Null => "nullptr".into(),
            Ty::Image(image) => image_type_name(image),
            Ty::Opaque(opaque) => opaque_name(opaque).into(),
            Ty::Generic(id) => self.describe_generic(id),
            Ty::String => "string".into(),
            Ty::Function => "function".into(),
        }
    }

    /// A constant integer, or the name of a specialisation constant.
    pub fn describe_early(&self, value: spivot_ir::Value) -> String {
        match (self.b.number_of(value), self.b.name(value)) {
            (Some(number), _) => number.to_string(),
            (None, "") => "...".into(),
            (None, name) => name.into(),
        }
    }
}

pub fn holds_of(basic: Basic) -> Holds {
    match basic {
        Basic::Bool => Holds::BOOL,
        Basic::F32 => Holds::empty(),
        Basic::I32 | Basic::U32 => Holds::INTEGER,
        Basic::I8 | Basic::U8 | Basic::I16 | Basic::U16 => Holds::INTEGER | Holds::NARROW,
        Basic::I64 | Basic::U64 => Holds::INTEGER | Holds::WIDE,
        Basic::F16 => Holds::NARROW,
        Basic::F64 => Holds::DOUBLE | Holds::WIDE,
        _ => Holds::ENCODED,
    }
}

fn opaque_name(opaque: Opaque) -> &'static str {
    match opaque {
        Opaque::Sampler => "sampler",
        Opaque::ShadowSampler => "samplerShadow",
        Opaque::AtomicCounter => "atomic_uint",
        Opaque::AccelerationStructure => "accelerationStructureEXT",
        Opaque::RayQuery => "rayQueryEXT",
        Opaque::HitObjectNv => "hitObjectNV",
        Opaque::HitObjectExt => "hitObjectEXT",
    }
}
