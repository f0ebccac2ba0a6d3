//! Classes and unions.

use std::rc::Rc;

use smallvec::SmallVec;
use spivot_ir::{Decorations, Member, Span, Struct, Type};
use spivot_preprocess::Name;

use super::bit_fields::Bits;
use super::functions::DeclaredId;
use super::scopes::{Entity, ScopeId};
use super::templates::{Arg, TemplateId};
use super::types::{Holds, MAX_SIZE};
use super::{Checked, Checker, Reported, ensure, fail};
use crate::syntax::{self, Attribute, FunctionBody, Specifiers, Variable};
use crate::ty::{Array, Basic, ClassId, Qualified, Ty};

/// How much of a class's template arguments is spelled out, which could otherwise double with each level.
const MAX_SPELLING: usize = 120;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Declared,
    /// Its members are being read.
    Open,
    Complete,
    Faulty,
}

pub struct Class<'a> {
    pub name: Name,
    pub spelling: String,
    pub scope: ScopeId,
    /// The template that it is an instance of.
    pub origin: Option<(TemplateId, Vec<Arg>)>,
    state: State,
    /// Those of a union, or of a class with bit fields, are in `overlays`, and this has one that covers them all.
    pub fields: Rc<[Field<'a>]>,
    pub overlays: Rc<[Field<'a>]>,
    pub is_union: bool,
    gathered: Vec<Field<'a>>,
    pub constructors: Vec<DeclaredId>,
    pub conversions: Vec<DeclaredId>,
    pub size: u64,
    pub alignment: u32,
    pub depth: u32,
    pub holds: Holds,
    /// The size of its smallest scalar.
    pub narrowest: u32,
    lowered: Option<Type>,
    pub laid_out: Option<Type>,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: Name,
    pub ty: Qualified,
    pub offset: u64,
    pub bits: Option<Bits>,
    pub syntax: &'a Variable,
}

impl<'a> Checker<'a> {
    /// A class without members yet.
    pub fn new_class(&mut self, name: Name, origin: Option<(TemplateId, Vec<Arg>)>) -> ClassId {
        let mut spelling =
            self.text(name).to_owned() + &origin.as_ref().map_or(String::new(), |origin| self.describe_args(&origin.1));
        spelling.truncate(spelling.floor_char_boundary(MAX_SPELLING));
        let depth = origin
            .iter()
            .flat_map(|origin| &origin.1)
            .map(|arg| if let Arg::Type(ty) = arg { self.depth_of(ty.ty) + 1 } else { 0 })
            .max();
        self.classes.push(Class {
            name,
            spelling,
            scope: ScopeId::MAIN,
            origin,
            state: State::Declared,
            fields: Rc::new([]),
            overlays: Rc::new([]),
            is_union: false,
            gathered: Vec::new(),
            constructors: Vec::new(),
            conversions: Vec::new(),
            size: 1,
            alignment: 1,
            depth: depth.unwrap_or(0),
            holds: Holds::empty(),
            narrowest: 8,
            lowered: None,
            laid_out: None,
        });
        ClassId(self.classes.len() as u32 - 1)
    }

    pub fn declare_class(&mut self, syntax: &'a syntax::Class) -> Checked<ClassId> {
        let (name, span) = (syntax.name.last().name, syntax.span);
        let id = match self.own(self.scope, name) {
            Some(&Entity::Type(Qualified { ty: Ty::Class(id), .. })) => id,
            _ => {
                let id = self.new_class(name, None);
                self.declare(name, Entity::Type(Ty::Class(id).into()), span).map(|()| id)?
            }
        };
        if syntax.members.is_some() {
            ensure!(
                self,
                self.classes[id.0 as usize].state == State::Declared,
                span,
                "`{}` is defined twice",
                self.text(name)
            );
            self.define_class(id, syntax, self.scope)?;
        }
        Ok(id)
    }

    pub fn define_class(&mut self, id: ClassId, syntax: &'a syntax::Class, parent: ScopeId) -> Checked<()> {
        let scope = self.new_scope(parent);
        (self.scope_mut(scope).class, self.scope_mut(scope).name) = (Some(id), syntax.name.last().name);
        let class = &mut self.classes[id.0 as usize];
        (class.scope, class.state) = (scope, State::Open);
        let outcome = self.in_scope(scope, |checker| {
            let members =
                syntax.members.iter().flatten().map(|member| checker.declaration(member)).fold(Ok(()), Result::and);
            members.and_then(|()| checker.lay_out_class(id, syntax))
        });
        self.classes[id.0 as usize].state = if outcome.is_ok() { State::Complete } else { State::Faulty };
        outcome
    }

    pub fn add_field(&mut self, id: ClassId, syntax: &'a Variable) -> Checked<()> {
        let (ty, span) = (self.resolve_type(&syntax.ty)?, syntax.span);
        ensure!(
            self,
            ty.qualifiers.space.is_none(),
            span,
            "a member cannot have an address space: it has that of its object"
        );
        ensure!(
            self,
            ty.ty != Ty::Void && !syntax.specifiers.contains(Specifiers::CONSTEXPR),
            span,
            "a member cannot be `void` or `constexpr`"
        );
        let bits = syntax.width.as_ref().map(|width| self.bit_field(syntax, ty.ty, width)).transpose()?;
        let index = self.push_field(id, Field { name: syntax.name, ty, offset: 0, bits, syntax })?;
        self.declare(syntax.name, Entity::Field(id, SmallVec::from_slice(&[index])), span)
    }

    fn push_field(&mut self, id: ClassId, field: Field<'a>) -> Checked<u32> {
        self.complete(field.ty.ty, field.syntax.span)?;
        self.check_depth(field.ty.ty, field.syntax.span)?;
        let gathered = &mut self.classes[id.0 as usize].gathered;
        gathered.push(field);
        Ok(gathered.len() as u32 - 1)
    }

    /// Makes the members of a class without a name those of the class around it.
    pub fn add_anonymous(&mut self, outer: ClassId, inner: ClassId, span: Span) -> Checked<()> {
        let members = self.members_of(inner);
        let Some(first) = members.first() else { return Ok(()) };
        let index = self.push_field(
            outer,
            Field { name: Name::EMPTY, ty: Ty::Class(inner).into(), offset: 0, bits: None, syntax: first.syntax },
        )?;
        let mut pending: Vec<(ClassId, SmallVec<[u32; 2]>)> = vec![(inner, SmallVec::from_slice(&[index]))];
        while let Some((class, path)) = pending.pop() {
            for (index, member) in (0..).zip(self.members_of(class).iter()) {
                let path = path.iter().copied().chain([index]).collect();
                match member.ty.ty {
                    Ty::Class(nested) if member.name == Name::EMPTY => pending.push((nested, path)),
                    _ => self.declare(member.name, Entity::Field(outer, path), span)?,
                }
            }
        }
        Ok(())
    }

    /// The members as the source has them.
    pub fn members_of(&self, id: ClassId) -> Rc<[Field<'a>]> {
        let class = &self.classes[id.0 as usize];
        if class.overlays.is_empty() { class.fields.clone() } else { class.overlays.clone() }
    }

    fn stated_alignment(&mut self, attributes: &'a [Rc<Attribute>]) -> Checked<u32> {
        let mut alignment = 1;
        for attribute in attributes.iter().filter(|attribute| self.names.get(attribute.name) == "alignas") {
            for arg in &attribute.args {
                let stated = match self.as_type(arg).transpose()? {
                    Some(ty) => self.complete(ty.ty, arg.span).map(|()| self.measure(ty.ty).1.into())?,
                    None => self.integer_in(self.scope, arg, "an alignment")?,
                };
                ensure!(
                    self,
                    (1..=1 << 16).contains(&stated) && (stated as u32).is_power_of_two(),
                    arg.span,
                    "an alignment must be a power of two"
                );
                alignment = alignment.max(stated as u32);
            }
        }
        Ok(alignment)
    }

    fn lay_out_class(&mut self, id: ClassId, syntax: &'a syntax::Class) -> Checked<()> {
        let mut fields = std::mem::take(&mut self.classes[id.0 as usize].gathered);
        let (mut size, mut alignment, mut holds, mut depth) =
            (0u64, self.stated_alignment(&syntax.attributes)?, Holds::empty(), 0);
        let mut next_bit = 0;
        for field in &mut fields {
            let (own_size, natural) = self.measure(field.ty.ty);
            let own_alignment = natural.max(self.stated_alignment(&field.syntax.attributes)?);
            next_bit = field.place_at(if syntax.is_union { 0 } else { next_bit }, own_size, own_alignment);
            size = size.max(next_bit.div_ceil(8));
            alignment = if field.is_padding() { alignment } else { alignment.max(own_alignment) };
            depth = depth.max(self.depth_of(field.ty.ty));
            holds |= self.holds(field.ty.ty);
            holds.set(
                Holds::CONSTRUCTION,
                holds.contains(Holds::CONSTRUCTION) || field.name != Name::EMPTY && field.syntax.initializer.is_some(),
            );
            if size > MAX_SIZE {
                return Err(self.over_limit(field.syntax.span, "a class cannot be as large as 2 GiB"));
            }
        }
        let size = size.max(1).next_multiple_of(alignment.into());
        let mut overlays = Vec::new();
        let is_overlaid = syntax.is_union || fields.iter().any(|field| field.bits.is_some());
        if let Some(&first) = fields.first().filter(|_| is_overlaid) {
            if !syntax.is_union {
                self.check_units(&fields)?;
            }
            if holds.intersects(Holds::POINTER | Holds::HANDLE) {
                return Err(self.unsupported(
                    syntax.span,
                    "a union, or a class with bit fields, cannot hold a pointer or a resource",
                ));
            }
            let unit = Basic::unsigned(alignment.min(4));
            let words = self.array_of(Array {
                element: Ty::Scalar(unit),
                count: Some(size as u32 / unit.bytes()),
                is_value: true,
            });
            overlays = std::mem::replace(
                &mut fields,
                vec![Field { name: Name::EMPTY, ty: words.into(), offset: 0, bits: None, ..first }],
            );
        }
        let runs_code = |&constructor: &DeclaredId| {
            matches!(self.functions[constructor.0].syntax.body, FunctionBody::Statements(_) | FunctionBody::None)
        };
        holds.set(
            Holds::CONSTRUCTION,
            holds.contains(Holds::CONSTRUCTION) || self.classes[id.0 as usize].constructors.iter().any(runs_code),
        );
        holds |= self.check_copying(id, &fields)?;
        let narrowest = self.narrowest_of(fields.iter().map(|field| field.ty.ty));
        let class = &mut self.classes[id.0 as usize];
        (class.narrowest, class.is_union) = (narrowest, syntax.is_union);
        (class.fields, class.overlays, class.size, class.alignment) = (fields.into(), overlays.into(), size, alignment);
        (class.holds, class.depth) = (holds, class.depth.max(depth + 1));
        Ok(())
    }

    /// Instantiates a class if it must, and fails if its size is not known.
    pub fn complete(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let Ty::Class(id) = ty else { return Ok(()) };
        self.class_scope(id, span)?;
        ensure!(
            self,
            self.classes[id.0 as usize].state == State::Complete,
            span,
            "`{}` is not complete here",
            self.describe(ty)
        );
        Ok(())
    }

    /// The scope of its members, which may still be open.
    pub fn class_scope(&mut self, id: ClassId, span: Span) -> Checked<ScopeId> {
        let class = &self.classes[id.0 as usize];
        match (class.state, class.origin.is_some()) {
            (State::Declared, true) => self.instantiate_class(id, span)?,
            (State::Declared, false) => return fail!(self, span, "`{}` is declared, and not defined", class.spelling),
            // Its error may have been taken back with an attempt.
            (State::Faulty, _) if self.error_count() == 0 => {
                return fail!(self, span, "`{}` has an error in its definition", class.spelling);
            }
            (State::Faulty, _) => return Err(Reported),
            _ => {}
        }
        Ok(self.classes[id.0 as usize].scope)
    }

    /// For an interface, which takes a class apart.
    pub fn fields(&mut self, id: ClassId, span: Span) -> Checked<Rc<[Field<'a>]>> {
        self.complete(Ty::Class(id), span)?;
        if !self.classes[id.0 as usize].overlays.is_empty() {
            return Err(
                self.unsupported(span, "a union, or a class with bit fields, cannot be a stage input or output")
            );
        }
        Ok(self.classes[id.0 as usize].fields.clone())
    }

    pub fn lower_class(&mut self, id: ClassId) -> Type {
        if let Some(lowered) = self.classes[id.0 as usize].lowered {
            return lowered;
        }
        let fields = self.classes[id.0 as usize].fields.clone();
        let members = fields
            .iter()
            .map(|field| Member::new(self.b.module.symbol(self.names.get(field.name)), self.lower(field.ty.ty)))
            .collect();
        let name = self.class_symbol(id);
        let lowered = self.b.intern_struct(Struct { name, members, decorations: Decorations::NONE });
        *self.classes[id.0 as usize].lowered.insert(lowered)
    }

    pub fn class_symbol(&mut self, id: ClassId) -> spivot_ir::Symbol {
        let name = self.text(self.classes[id.0 as usize].name);
        self.b.symbol(if name.contains(' ') { "" } else { name })
    }
}
