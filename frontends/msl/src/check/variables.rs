//! Local variables and parameters. One that is never written to is kept as its value, and has no memory.

use spivot_ir::Span;
use spivot_ir::spirv::StorageClass;

use super::deduction::Bindings;
use super::functions::has_auto;
use super::inlining::{Bound, Mode};
use super::operand::Base;
use super::scopes::Entity;
use super::types::Holds;
use super::{Checked, Checker, Form, Operand, Place, ensure};
use crate::library;
use crate::syntax::{Initializer, Specifiers, Variable};
use crate::ty::{Qualified, Qualifiers, Space, Ty};

impl<'a> Checker<'a> {
    pub fn local(&mut self, syntax: &'a Variable) -> Checked<()> {
        let span = syntax.span;
        let is_constant =
            syntax.specifiers.contains(Specifiers::CONSTEXPR) || syntax.specifiers.contains(Specifiers::STATIC);
        let (ty, initial) = self
            .in_mode_keeping(if is_constant { Mode::Evaluate } else { self.body.mode }, |checker| {
                checker.typed_initializer(syntax)
            })?;
        let ty = Qualified {
            qualifiers: Qualifiers {
                is_const: ty.qualifiers.is_const || syntax.specifiers.contains(Specifiers::CONSTEXPR),
                ..ty.qualifiers
            },
            ..ty
        };
        ensure!(
            self,
            !is_constant || ty.qualifiers.is_read_only(),
            span,
            "a local variable cannot be `static` unless it is constant"
        );
        let entity = match (ty.qualifiers.space, initial) {
            (Some(Space::Threadgroup), _) => self.threadgroup_variable(syntax, ty)?,
            (Some(Space::Device), _) => return Err(self.error(span, "a local variable cannot be in `device` memory")),
            (_, Some(initial)) => self.variable(syntax, ty, initial)?,
            (_, None) => {
                let needs_value = matches!(ty.ty, Ty::Reference(_))
                    || ty.qualifiers.is_read_only() && self.part_count(ty.ty) != Some(0);
                ensure!(self, !needs_value, span, "`{}` needs an initialiser", self.text(syntax.name));
                if self.holds(ty.ty).contains(Holds::HANDLE) {
                    return Err(self
                        .unsupported(span, "a variable that holds a resource must be given one where it is declared"));
                }
                Entity::Local(
                    self.uninitialized(self.text(syntax.name), ty.ty, ty.qualifiers.union(Qualifiers::THREAD), span),
                    ty,
                )
            }
        };
        self.declare(syntax.name, entity, span)
    }

    /// A variable's type, with what its initialiser adds, and its first value if it has one.
    pub fn typed_initializer(&mut self, syntax: &'a Variable) -> Checked<(Qualified, Option<Operand>)> {
        let span = syntax.span;
        if has_auto(&syntax.ty) {
            let value = match &syntax.initializer {
                Some(Initializer::Copy(value)) => value,
                Some(Initializer::Direct(args)) if args.len() == 1 => &args[0],
                _ => return Err(self.error(span, "`auto` needs one value to be deduced from")),
            };
            let is_reference = matches!(syntax.ty.kind, crate::syntax::TypeKind::Reference(_));
            let operand = if is_reference { self.place_expression(value)? } else { self.expression(value)? };
            return self.deduced(syntax, &operand).map(|(ty, initial)| (ty, Some(initial)));
        }
        let mut ty = self.resolve_type(&syntax.ty)?;
        ensure!(self, ty.ty != Ty::Void, span, "a variable cannot be `void`");
        self.complete(ty.ty, span)?;
        let is_shared = ty.qualifiers.space == Some(Space::Threadgroup);
        ensure!(
            self,
            !is_shared || syntax.initializer.is_none(),
            span,
            "a `threadgroup` variable cannot have an initialiser"
        );
        let initial = match &syntax.initializer {
            Some(Initializer::Direct(args)) if ty.ty == Ty::Sampler => match &self.sampler_arguments(syntax, args)?[..]
            {
                [only] if only.ty == Ty::Sampler => only.clone(),
                args => library::sampler(self, self.text(syntax.name), args, span)?,
            },
            None if ty.ty == Ty::Sampler => library::sampler(self, self.text(syntax.name), &[], span)?,
            Some(initializer) => self.initial_operand(initializer, ty, span)?,
            None if !is_shared && self.holds(ty.ty).contains(Holds::CONSTRUCTION) => {
                self.construct_from_list(ty.ty, &[], span)?
            }
            None => {
                ensure!(
                    self,
                    self.as_array(ty.ty).is_none_or(|array| array.count.is_some()),
                    span,
                    "this array needs a size"
                );
                return Ok((ty, None));
            }
        };
        if matches!(ty.ty, Ty::Array(_)) {
            ty.ty = initial.ty;
        }
        Ok((ty, Some(initial)))
    }

    /// The declared type, with `auto` deduced, and the operand as that.
    fn deduced(&mut self, syntax: &'a Variable, operand: &Operand) -> Checked<(Qualified, Operand)> {
        let operand = if let Form::List(items) = &operand.form
            && let [only] = &items[..]
        {
            only
        } else {
            operand
        };
        let mut bindings = Bindings::new(&[], Vec::new());
        self.deduce_from(&mut bindings, &syntax.ty, operand.qualified());
        let ty = self.type_with_auto(&syntax.ty, bindings.auto)?;
        self.converted(operand, ty).map(|converted| (ty, converted))
    }

    /// The variable of a range `for`.
    pub fn local_from(&mut self, syntax: &'a Variable, element: &Operand) -> Checked<()> {
        let entity = self.deduced(syntax, element).and_then(|(ty, initial)| self.variable(syntax, ty, initial))?;
        self.declare(syntax.name, entity, syntax.span)
    }

    /// A variable or a parameter. `initial` is converted to its type already.
    pub fn variable(&mut self, syntax: &'a Variable, ty: Qualified, initial: Operand) -> Checked<Entity> {
        if matches!(ty.ty, Ty::Reference(_)) || self.holds(ty.ty).contains(Holds::HANDLE) {
            return Ok(Entity::Local(initial, ty));
        }
        let (key, name) = (std::ptr::from_ref(syntax).addr(), self.text(syntax.name));
        let is_assigned = self.body.frames.last().is_some_and(|frame| frame.syntax.assigned.contains(&syntax.name));
        if !ty.qualifiers.is_read_only() && (is_assigned || matches!(ty.ty, Ty::Array(_))) {
            self.objects.mutated.insert(key);
        }
        let initial = self.loaded(&initial)?;
        let place = self.keep(initial, name, ty.qualifiers.union(Qualifiers::THREAD), Some(key))?;
        Ok(Entity::Local(Operand::of_place(ty.ty, place, syntax.span), ty))
    }

    /// A place for a value or a pointer: memory if the declaration at `key` is known to be written to.
    pub fn keep(&mut self, operand: Operand, name: &str, qualifiers: Qualifiers, key: Option<usize>) -> Checked<Place> {
        let (ty, span, is_mutable) = (operand.ty, operand.span, self.body.mode == Mode::Evaluate);
        if !is_mutable && key.is_some_and(|key| self.objects.mutated.contains(&key)) {
            let (value, place) = (self.value(&operand)?, self.add_local(name, ty, qualifiers, span));
            return self.initialize(&Operand::of_place(ty, place.clone(), span), value).map(|()| place);
        }
        if let Form::Value(value) = operand.form
            && self.b[value].place == spivot_ir::Place::Local
            && self.b.name(value).is_empty()
        {
            self.b[value].name = self.b.symbol(name);
        }
        self.body.bound.push(Bound { operand, key, is_mutable });
        Ok(Place::new(Base::Bound(self.body.bound.len() - 1), ty, qualifiers))
    }

    pub fn uninitialized(&mut self, name: &str, ty: Ty, qualifiers: Qualifiers, span: Span) -> Operand {
        if self.body.mode != Mode::Evaluate {
            return Operand::of_place(ty, self.add_local(name, ty, qualifiers, span), span);
        }
        let lowered = self.lower(ty);
        let zero = self.b.null(lowered);
        let operand = self.pointer_from(zero, ty, span);
        self.body.bound.push(Bound { operand, key: None, is_mutable: true });
        Operand::of_place(ty, Place::new(Base::Bound(self.body.bound.len() - 1), ty, qualifiers), span)
    }

    fn sampler_arguments(&mut self, syntax: &Variable, args: &'a [crate::syntax::Expr]) -> Checked<Vec<Operand>> {
        let is_constant = syntax.specifiers.contains(crate::syntax::Specifiers::CONSTEXPR) || !self.is_in_block();
        if is_constant { self.in_mode(Mode::Evaluate, |checker| checker.arguments(args)) } else { self.arguments(args) }
    }

    fn threadgroup_variable(&mut self, syntax: &'a Variable, ty: Qualified) -> Checked<Entity> {
        let is_in_kernel = self.body.frames.last().is_some_and(|frame| self.instances[frame.instance.0].is_kernel);
        ensure!(self, is_in_kernel, syntax.span, "a `threadgroup` variable can only be declared in a kernel");
        let lowered = self.lower(ty.ty);
        let variable = self.b.module.add_global(self.names.get(syntax.name), StorageClass::Workgroup, lowered, None);
        self.b[variable].span = syntax.span;
        Ok(Entity::Local(Operand::of_place(ty.ty, self.add_object(variable, ty.ty, ty.qualifiers), syntax.span), ty))
    }
}
