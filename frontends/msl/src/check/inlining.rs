//! Enters functions: by inlining them, by evaluating them at compile time, or by emitting them and calling that.

use spivot_ir::{
    ConstructKind, Function, FunctionId, Join, Label, Op, Region, Span, Statement, Terminator, Type, Value,
};

use super::functions::{Instance, InstanceId};
use super::provenance::Provenance;
use super::scopes::Entity;
use super::statements::Flow;
use super::types::Holds;
use super::{Checked, Checker, Form, Operand, Reported, ensure, fail};
use crate::syntax::{FunctionBody, Initializer, Specifiers};
use crate::ty::{Qualified, Ty};

/// How often a function is walked before its variables are known to have the memory that they need.
const MAX_WALKS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Emit,
    /// A constant expression: control flow is followed, and variables are values that change.
    Evaluate,
    /// Only types matter.
    Unevaluated,
}

/// A variable or a temporary that is kept as its value.
#[derive(Clone)]
pub struct Bound {
    pub operand: Operand,
    /// The address of its declaration, by which it is remembered if it turns out to be written to.
    pub key: Option<usize>,
    pub is_mutable: bool,
}

/// One walk of a function of the IR.
#[derive(Default)]
pub struct Body<'a> {
    pub variables: Vec<Statement>,
    pub bound: Vec<Bound>,
    pub frames: Vec<Frame<'a>>,
    pub provenance: Provenance,
    pub mode: Mode,
    /// A variable that was kept as its value is written to, so what this walk emits is of no use.
    pub must_walk_again: bool,
    /// Whether a conversion by a constructor or a conversion function is being looked for.
    pub is_converting: bool,
}

/// One function that is being inlined.
pub struct Frame<'a> {
    pub instance: InstanceId,
    pub syntax: &'a crate::syntax::Function,
    pub this: Option<Operand>,
    pub result: Option<Qualified>,
    /// Whether it is the function of the IR itself, which `return` may leave.
    pub is_outermost: bool,
    /// Where a `return` from inside control flow goes, with the result.
    pub exit: Option<Join>,
    /// The result of a `return` that is the only one.
    pub returned: Option<Operand>,
    /// How many branches and loops are around the current statement.
    pub depth: u32,
    pub break_target: Option<Label>,
    pub continue_target: Option<Label>,
}

type Emit<'c, 'a> = dyn FnMut(&mut Checker<'a>) -> Checked<Option<Value>> + 'c;

impl<'a> Checker<'a> {
    /// What `run` emits is dropped.
    pub fn in_mode<T>(&mut self, mode: Mode, run: impl FnOnce(&mut Self) -> T) -> T {
        self.aside(|checker| checker.in_mode_keeping(mode, run)).0
    }

    pub fn in_mode_keeping<T>(&mut self, mode: Mode, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.body.mode, mode), std::mem::take(&mut self.body.is_converting));
        let result = run(self);
        (self.body.mode, self.body.is_converting) = outer;
        result
    }

    /// A function of the IR, which returns what `emit` gives. `emit` may be called several times.
    pub fn emit_function(
        &mut self,
        name: &str,
        result: Type,
        span: Span,
        emit: &mut Emit<'_, 'a>,
    ) -> Checked<FunctionId> {
        let outer = (std::mem::take(&mut self.body), std::mem::take(&mut self.b.statements));
        let body = self.walk_until_settled(span, emit);
        (self.body, self.b.statements) = outer;
        let function = Function { body: body?, ..Function::new(self.b.symbol(name), result, span) };
        Ok(self.b.functions.push(function))
    }

    fn walk_until_settled(&mut self, span: Span, emit: &mut Emit<'_, 'a>) -> Checked<Region> {
        let message_count = self.messages.len();
        for _ in 0..MAX_WALKS {
            (self.body, self.b.span) = (Body::default(), span);
            let (value, statements) = self.aside(|checker| emit(checker));
            if self.body.must_walk_again && !self.has_given_up {
                self.messages.truncate(message_count);
                continue;
            }
            let mut body = Region { statements, end: Terminator::Return(value?) };
            if self.messages[message_count..].iter().any(|message| message.kind.is_some()) {
                return Err(Reported);
            }
            self.resolve_deferred(&mut body, span)?;
            body.statements.splice(0..0, std::mem::take(&mut self.body.variables));
            return Ok(body);
        }
        Err(self.over_limit(
            span,
            format_args!("{MAX_WALKS} walks of this function did not find every variable that a reference writes to"),
        ))
    }

    /// Calls a function that overload resolution has chosen.
    pub fn invoke(
        &mut self,
        chosen: InstanceId,
        this: Option<&Operand>,
        args: &[Operand],
        span: Span,
    ) -> Checked<Operand> {
        let Instance { syntax, result, .. } = self.instances[chosen.0];
        ensure!(self, self.stage_of(&syntax.attributes).is_none(), span, "an entry point cannot be called");
        if let (Mode::Unevaluated, Some(result)) = (self.body.mode, result) {
            return self.stand_in(result, span);
        }
        let (args, id) = (self.passed(chosen, args, span)?, self.definition(chosen, span)?);
        let this = this.filter(|_| self.functions[self.instances[id.0].declared.0].class.is_some());
        if id != chosen && self.unit_of(self.instances[id.0].scope) != self.unit_of(self.instances[chosen.0].scope) {
            return self.call_linked(id, this, &args, result, span);
        }
        self.call_definition(id, this, &args, span)
    }

    /// The arguments are converted already.
    pub fn call_definition(
        &mut self,
        id: InstanceId,
        this: Option<&Operand>,
        args: &[Operand],
        span: Span,
    ) -> Checked<Operand> {
        let result = self.instances[id.0].result;
        if this.is_none()
            && let Some(constant) = self.folded(id, args, &mut |checker| checker.enter(id, None, args, false, span))
        {
            return Ok(constant);
        }
        let is_value = |ty: &Qualified| !self.holds(ty.ty).intersects(Holds::POINTER | Holds::HANDLE);
        let is_plain = this.is_none()
            && !self.instances[id.0].syntax.is_lambda
            && result.as_ref().is_some_and(is_value)
            && self.instances[id.0].parameters.iter().all(is_value);
        let Some(result) = result.filter(|_| is_plain && self.body.mode == Mode::Emit) else {
            return self.enter(id, this, args, false, span);
        };
        let (function, values) =
            (self.emitted(id, result.ty, span)?, args.iter().map(|arg| self.value(arg)).collect::<Checked<Vec<_>>>()?);
        self.b.span = span;
        let value = self.b.call(function, &values);
        Ok(if result.ty == Ty::Void { Operand::void(span) } else { Operand::of_value(result.ty, value, span) })
    }

    /// The result of a `constexpr` function, if its arguments are constants and it gives one.
    pub fn folded(
        &mut self,
        id: InstanceId,
        args: &[Operand],
        run: &mut dyn FnMut(&mut Self) -> Checked<Operand>,
    ) -> Option<Operand> {
        let is_constant = |checker: &Self, operand: &Operand| matches!(operand.form, Form::Value(value) if checker.b[value].place == spivot_ir::Place::Constant);
        let may_fold =
            self.body.mode == Mode::Emit && self.instances[id.0].syntax.specifiers.contains(Specifiers::CONSTEXPR);
        if !may_fold || !args.iter().all(|arg| is_constant(self, arg)) {
            return None;
        }
        self.attempt(|checker| {
            checker
                .in_mode(Mode::Evaluate, run)
                .and_then(|result| if is_constant(checker, &result) { Ok(result) } else { Err(Reported) })
        })
    }

    /// The arguments, converted, with the defaults.
    fn passed(&mut self, id: InstanceId, args: &[Operand], span: Span) -> Checked<Vec<Operand>> {
        let Instance { declared, scope, ref parameters, .. } = self.instances[id.0];
        let (parameters, syntax) = (parameters.clone(), self.functions[declared.0].syntax);
        let pass = |(index, &ty): (usize, &Qualified)| match (
            args.get(index),
            syntax.parameters.get(index).and_then(|it| it.initializer.as_ref()),
        ) {
            (Some(arg), _) => self.converted(arg, ty),
            (None, Some(default)) => self.in_scope(scope, |checker| checker.initial_operand(default, ty, span)),
            (None, None) => fail!(self, span, "`{}` needs more arguments", self.describe_function(id)),
        };
        parameters.iter().enumerate().map(pass).collect()
    }

    /// The function of the IR for an instance that takes and gives only values.
    fn emitted(&mut self, id: InstanceId, result: Ty, span: Span) -> Checked<FunctionId> {
        let stage = self.stage;
        if let Some(known) = self.instances[id.0].emitted.iter().find(|row| row.0 == stage) {
            return known.1.or_else(|_| {
                if self.error_count() == 0 { self.enter_stand_ins(id, span).and(Err(Reported)) } else { Err(Reported) }
            });
        }
        let Instance { syntax, ref parameters, .. } = self.instances[id.0];
        let (types, mut args, mut params) = (parameters.clone(), Vec::new(), Vec::new());
        for (index, ty) in types.iter().enumerate() {
            self.complete(ty.ty, span)?;
            let lowered = self.lower(ty.ty);
            params.push(self.b.add(spivot_ir::Place::Local, Op::FunctionParameter, lowered, &[], &[], syntax.span));
            self.b[params[index]].name =
                self.b.module.symbol(syntax.parameters.get(index).map_or("", |it| self.names.get(it.name)));
            args.push(Operand::of_value(ty.ty, params[index], syntax.span));
        }
        self.complete(result, span)?;
        let (name, lowered) = (self.text(syntax.name.last().name), self.lower(result));
        let function = self.emit_function(name, lowered, syntax.span, &mut |checker| {
            let value = checker.enter(id, None, &args, true, span)?;
            (result != Ty::Void).then(|| checker.value(&value)).transpose()
        });
        function.iter().for_each(|&function| self.b.functions[function].params = params.clone());
        self.instances[id.0].emitted.push((stage, function));
        function
    }

    /// For an entry point.
    pub fn inline(&mut self, id: InstanceId, args: &[Operand], span: Span) -> Checked<Operand> {
        let is_void = self.instances[id.0].result.is_some_and(|result| result.ty == Ty::Void);
        let types = self.instances[id.0].parameters.clone();
        let pass = |(arg, &ty): (&Operand, &Qualified)| {
            if arg.ty == ty.ty && arg.place().is_none() { Ok(arg.clone()) } else { self.converted(arg, ty) }
        };
        let args = args.iter().zip(types.iter()).map(pass).collect::<Checked<Vec<_>>>()?;
        self.enter(id, None, &args, is_void, span)
    }

    /// Walks the body in the current region. The arguments are converted already.
    fn enter(
        &mut self,
        id: InstanceId,
        this: Option<&Operand>,
        args: &[Operand],
        is_outermost: bool,
        span: Span,
    ) -> Checked<Operand> {
        let Instance { syntax, scope, result, is_template, is_entered, declared, .. } = self.instances[id.0];
        ensure!(
            self,
            !is_entered || self.body.mode == Mode::Evaluate,
            span,
            "this call is recursive, which Metal does not allow"
        );
        let this = match this.zip(self.this_type(declared)) {
            Some((object, ty)) => {
                let place = self.as_place(object, Some(std::ptr::from_ref(syntax).addr()))?;
                Some(Operand::of_place(
                    ty.ty,
                    super::Place { qualifiers: place.qualifiers.union(ty.qualifiers), ..place },
                    span,
                ))
            }
            None => self.functions[declared.0].captured_this.clone(),
        };
        let frame = Frame {
            instance: id,
            syntax,
            this,
            result,
            is_outermost,
            exit: None,
            returned: None,
            depth: 0,
            break_target: None,
            continue_target: None,
        };
        self.body.frames.push(frame);
        (self.instances[id.0].is_entered, self.instances[id.0].is_checked) = (true, true);
        let walk = |checker: &mut Self| {
            checker.nested(span, |checker| checker.in_block(scope, |checker| checker.walk_body(id, args)))
        };
        let trail = |checker: &Self| format!("in `{}`, which is called here", checker.describe_function(id));
        let (flow, statements) = self.aside(|checker| {
            if is_template && span != syntax.span { checker.with_trail(span, trail, walk) } else { walk(checker) }
        });
        self.instances[id.0].is_entered = is_entered;
        let frame = self.body.frames.pop().ok_or(Reported)?;
        self.leave(frame, flow?, statements, span)
    }

    fn walk_body(&mut self, id: InstanceId, args: &[Operand]) -> Checked<Flow> {
        let (syntax, types) = (self.instances[id.0].syntax, self.instances[id.0].parameters.clone());
        let mut rest = args.iter().zip(types.iter());
        for parameter in &syntax.parameters {
            let count =
                if parameter.is_pack { args.len() + 1 - syntax.parameters.len().min(args.len() + 1) } else { 1 };
            let mut members = rest
                .by_ref()
                .take(count)
                .map(|(arg, &ty)| self.variable(parameter, ty, arg.clone()))
                .collect::<Checked<Vec<_>>>()?;
            let entity = if parameter.is_pack { Entity::Pack(members) } else { members.pop().ok_or(Reported)? };
            self.declare(parameter.name, entity, parameter.span)?;
        }
        if syntax.is_constructor {
            self.initialize_members(&syntax.member_initializers, syntax.span)?;
        }
        match &syntax.body {
            FunctionBody::Statements(statements) => self.statements(statements),
            // A copy constructor that is `= default`.
            _ => match (args, self.this(syntax.span)) {
                ([source], Ok(object)) => {
                    self.value(source).and_then(|value| self.initialize(&object, value)).map(|()| Flow::Next)
                }
                _ => Ok(Flow::Next),
            },
        }
    }

    fn initialize_members(
        &mut self,
        stated: &'a [(spivot_preprocess::Name, Span, Initializer)],
        span: Span,
    ) -> Checked<()> {
        let object = self.this(span)?;
        let Ty::Class(class) = object.ty else { return Ok(()) };
        let (members, scope) = (self.members_of(class), self.classes[class.0 as usize].scope);
        if let Some((name, span, initializer)) =
            stated.iter().find(|row| members.iter().all(|member| member.name != row.0))
        {
            ensure!(
                self,
                *name == self.classes[class.0 as usize].name,
                *span,
                "`{}` has no member `{}`",
                self.describe(object.ty),
                self.text(*name)
            );
            return self
                .initial_operand(initializer, object.ty.into(), *span)
                .and_then(|whole| self.value(&whole))
                .and_then(|value| self.initialize(&object, value));
        }
        for (index, field) in (0..).zip(members.iter()) {
            let value = match stated.iter().find(|row| row.0 == field.name) {
                Some((_, span, initializer)) => Some(
                    self.initial_operand(initializer, field.ty, *span)
                        .and_then(|it| self.stored_value(&it, field.ty.ty))?,
                ),
                None => self.in_scope(scope, |checker| checker.default_member(field, false, span))?,
            };
            if let Some(value) = value {
                let member = self.member_storage(&object, index)?;
                self.initialize(&member, value)?;
            }
        }
        Ok(())
    }

    /// The result of a function whose body has been walked.
    fn leave(&mut self, frame: Frame<'a>, flow: Flow, statements: Vec<Statement>, span: Span) -> Checked<Operand> {
        let result = frame.result.unwrap_or(Ty::Void.into());
        let Some(exit) = frame.exit else {
            self.b.statements.extend(statements);
            // An entry point has no call, so its outputs are stored at its `return`.
            let is_called = span != frame.syntax.span;
            let placed = |returned: Operand| Operand { span: if is_called { span } else { returned.span }, ..returned };
            return frame.returned.map(placed).map_or_else(|| self.stand_in(result, span), Ok);
        };
        let end = match flow {
            Flow::Jump(end) => end,
            _ => Terminator::Exit {
                target: exit.label,
                args: exit
                    .params
                    .iter()
                    .map(|&phi| {
                        let ty = self.b[phi].ty;
                        self.b.undef(ty)
                    })
                    .collect(),
            },
        };
        let value = exit.params.first().copied();
        self.b.push_construct(ConstructKind::Block(Region { statements, end }), exit, &[], span);
        Ok(value.map_or(Operand::void(span), |value| self.pointer_from(value, result.ty, span)))
    }

    fn enter_stand_ins(&mut self, id: InstanceId, span: Span) -> Checked<Operand> {
        let Instance { declared, ref parameters, .. } = self.instances[id.0];
        let (parameters, this) =
            (parameters.clone(), self.this_type(declared).map(|ty| self.stand_in(ty, span)).transpose()?);
        let args = parameters
            .iter()
            .map(|&ty| self.stand_in(ty, span).and_then(|arg| self.converted(&arg, ty)))
            .collect::<Checked<Vec<_>>>()?;
        self.enter(id, this.as_ref(), &args, false, span)
    }

    /// Finds the errors in functions that no entry point uses. What is only unsupported does no harm there.
    pub fn check_unused_functions(&mut self) {
        for id in (0..self.instances.len()).map(InstanceId) {
            let Instance { syntax, is_template, is_checked, declared, .. } = self.instances[id.0];
            let scope = self.functions[declared.0].scope;
            let is_free = self.scopes_class(scope).is_none() && self.unit_of(scope) == super::ScopeId::MAIN;
            if is_template
                || is_checked
                || !is_free
                || !matches!(syntax.body, FunctionBody::Statements(_))
                || self.options.entry.is_some()
            {
                continue;
            }
            let before = self.messages.len();
            _ = self.emit_function("", Type::VOID, syntax.span, &mut |checker| {
                checker.enter_stand_ins(id, syntax.span).map(|_| None)
            });
            if self.messages[before..].iter().any(|message| message.kind == Some(spivot_ir::ErrorKind::Unsupported)) {
                self.messages.truncate(before);
            }
        }
    }
}
