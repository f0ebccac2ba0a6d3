//! The walk over expressions, with assignment and the unary operators.

use smallvec::SmallVec;
use spivot_ir::spirv::Decoration;
use spivot_ir::{Op, Span, stack};

use super::types::Holds;
use super::{Checked, Checker, Form, Memory, Operand, ensure, fail};
use crate::language::Gate;
use crate::syntax::{Binary, ExprId, ExprKind, Unary};
use crate::ty::Ty;

/// For `?` on a large result, which it would otherwise copy.
pub fn in_place<T>(result: &Checked<T>) -> Checked<&T> {
    result.as_ref().map_err(|&reported| reported)
}

impl Checker<'_> {
    pub fn expression(&mut self, id: ExprId) -> Checked<Operand> {
        let span = self.tree[id].span;
        // The depth of an expression does not count those in its types.
        stack::check().map_err(|error| self.over_limit(span, error))?;
        match self.tree[id].kind {
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Number(text) => self.number(text, span),
            ExprKind::Bool(truth) => Ok(Operand::of_value(Ty::BOOL, self.b.bool(truth), span)),
            ExprKind::String(text) => self.string(self.text(text), span),
            ExprKind::Null => Ok(Operand::of_value(Ty::Null, self.b.u32(0), span)),
            ExprKind::Unary(operator, operand) => {
                self.expression(operand).and_then(|operand| self.unary(operator, operand, span))
            }
            ExprKind::Binary(..) => self.operator_chain(id),
            ExprKind::Assign(operator, target, source) => self.assignment(operator, target, source, span),
            ExprKind::Conditional(condition, chosen, other) => self.conditional(condition, [chosen, other], span),
            ExprKind::Index(base, Some(index)) => self.indexing(base, index, span),
            ExprKind::Field(base, name) if let Some(member) = self.split_member(base, name) => {
                self.operand_for(member, name, span)
            }
            ExprKind::Field(base, name) => self.expression(base).and_then(|base| self.field(base, name, span)),
            ExprKind::Call(callee, args) => self.call(callee, self.tree.list(args), span),
            ExprKind::Cast(ty, args) => self.cast(ty, self.tree.list(args), span),
            ExprKind::Index(_, None) => Err(self.error(span, "expected an index")),
            ExprKind::BuiltInType(_) | ExprKind::Type(_) => Err(self.error(span, "expected a value, found a type")),
            ExprKind::List(_) => Err(self.error(span, "a list in braces can only initialise a variable")),
        }
    }

    /// The operand of an expression that is a constant or a specialisation constant. `what` is the subject.
    pub fn constant_expression(&mut self, id: ExprId, what: &str) -> Checked<Operand> {
        let outer = std::mem::replace(&mut self.wants_constant, true);
        let operand = self.expression(id);
        self.wants_constant = outer;
        let operand = operand?;
        let is_constant = self.early_value(&operand).is_some() && !self.tree[id].has_assignment;
        ensure!(self, is_constant, operand.span, "{what} must be a constant expression");
        Ok(operand)
    }

    /// By a loop, since the chain may be as long as the input.
    #[inline(never)]
    fn operator_chain(&mut self, mut id: ExprId) -> Checked<Operand> {
        let mut links = SmallVec::<[(Binary, ExprId, Span); 4]>::new();
        while let ExprKind::Binary(operator, left, right) = self.tree[id].kind {
            links.push((operator, right, self.tree[id].span));
            id = left;
        }
        let mut so_far = self.operand_of(links.last().map(|link| link.0), id);
        for &(operator, right, span) in links.iter().rev() {
            let left = in_place(&so_far)?;
            so_far = match operator {
                Binary::Comma => self.expression(right).and_then(|last| self.as_result(last)),
                Binary::And | Binary::Or => self.short_circuit(operator, left, right, span),
                _ => {
                    // Read now: the right side may change it.
                    let left = self.loaded(left)?;
                    let right = self.operand_of(Some(operator), right);
                    self.binary(operator, &left, in_place(&right)?, span)
                }
            };
        }
        so_far
    }

    /// An address that is only compared is no variable pointer, and may be that of anything.
    fn operand_of(&mut self, operator: Option<Binary>, id: ExprId) -> Checked<Operand> {
        match (operator, self.tree[id].kind) {
            (Some(Binary::Equal | Binary::NotEqual), ExprKind::Unary(Unary::AddressOf, place)) => {
                self.expression(place).and_then(|place| self.address_of(&place, self.tree[id].span))
            }
            _ => self.expression(id),
        }
    }

    /// The same value, which cannot be assigned to.
    fn as_result(&mut self, operand: Operand) -> Checked<Operand> {
        if matches!(operand.form, Form::Place(_)) { self.loaded(&operand) } else { Ok(operand) }
    }

    #[inline(never)]
    fn assignment(&mut self, operator: Option<Binary>, target: ExprId, source: ExprId, span: Span) -> Checked<Operand> {
        let target = self.expression(target);
        let target = in_place(&target)?;
        let source = self.expression(source);
        self.assign(operator, target, in_place(&source)?, span)
    }

    #[inline(never)]
    fn assign(&mut self, operator: Option<Binary>, target: &Operand, source: &Operand, span: Span) -> Checked<Operand> {
        let place = self.writable(target)?;
        if matches!(target.ty, Ty::Array(_)) {
            self.require(Gate::since(120, 300), "the assignment of an array", span)?;
        }
        let value = match operator {
            None => self.implicit(source, target.ty, "the assigned value")?,
            Some(operator) => {
                let source = self.converted_for_assignment(target, source)?;
                let old = self.readable_for_assignment(target);
                let result = self.binary(operator, &old, &source, span)?;
                let (found, wanted) = (result.ty, target.ty);
                ensure!(
                    self,
                    found == wanted,
                    span,
                    "`{}=` gives a `{}` here, which cannot be stored in a `{}`",
                    operator.spelling(),
                    self.describe(found),
                    self.describe(wanted)
                );
                self.value(&result)?
            }
        };
        self.store_in(target, place, value)?;
        Ok(Operand { span, ..target.with_value(target.ty, value) })
    }

    /// glslang lets `+=` and its kin read what is `writeonly`, and shaders in wide use rely on that.
    fn readable_for_assignment(&mut self, target: &Operand) -> Operand {
        let mut readable = *target;
        if let Form::Place(place) = &mut readable.form
            && place.memory.contains(Memory::WRITEONLY)
        {
            place.memory.remove(Memory::WRITEONLY);
            self.read_anyway.insert(place.root);
            self.warn(target.span, "this is `writeonly`, and the assignment reads it");
        }
        readable
    }

    /// `+=` and its kin convert two things that `+` does not: a float that has no arithmetic, and the scalar that goes
    /// with a cooperative matrix.
    fn converted_for_assignment(&mut self, target: &Operand, source: &Operand) -> Checked<Operand> {
        let is_for_matrix = self.as_generic(target.ty).is_some_and(|generic| generic.is_matrix());
        let converts = source.ty.basic().is_some_and(|basic| is_for_matrix || basic.is_encoded());
        let Some(basic) = self.component_of(target.ty).filter(|_| converts) else { return Ok(*source) };
        let ty = source.ty.with_basic(basic);
        self.implicit(source, ty, "the right side").map(|value| source.with_value(ty, value))
    }

    #[inline(never)]
    fn unary(&mut self, operator: Unary, operand: Operand, span: Span) -> Checked<Operand> {
        let (symbol, op) = match operator {
            Unary::Prefix(step) | Unary::Postfix(step) => {
                return self.increment(step, operator == Unary::Prefix(step), &operand, span);
            }
            Unary::AddressOf => return self.kept_address(&operand, span),
            Unary::Dereference => return self.dereference(&operand, span),
            Unary::NonUniform => return self.non_uniform(operand, span),
            Unary::Plus => ("+", None),
            Unary::Not => ("!", Some(Op::LogicalNot)),
            Unary::Complement => ("~", Some(Op::Not)),
            Unary::Minus => (
                "-",
                Some(if self.component_of(operand.ty).is_some_and(|it| it.is_float()) {
                    Op::FNegate
                } else {
                    Op::SNegate
                }),
            ),
        };
        let fits = |basic: &crate::ty::Basic| match operator {
            Unary::Not => operand.ty == Ty::BOOL,
            Unary::Complement if self.as_generic(operand.ty).is_some_and(|generic| generic.is_matrix()) => false,
            Unary::Complement => basic.is_integer() && self.language.since(130, 300),
            _ => basic.is_integer() || basic.is_float(),
        };
        let Some(basic) = self.component_of(operand.ty).filter(fits) else {
            return fail!(self, span, "`{symbol}` cannot be applied to a `{}`", self.describe(operand.ty));
        };
        self.require_arithmetic(basic, span)?;
        let mut value = self.value(&operand)?;
        self.b.span = span;
        if let Some(op) = op {
            value = self.componentwise(op, operand.ty, &[value]);
        }
        Ok(self.result_of(operand.ty, value, [&operand], span))
    }

    fn increment(&mut self, step: Binary, is_prefix: bool, target: &Operand, span: Span) -> Checked<Operand> {
        self.writable(target)?;
        let unit = match self.component_of(target.ty) {
            Some(basic) if basic.is_integer() || basic.is_float() => Ty::Scalar(basic),
            None if matches!(target.ty, Ty::Pointer(_)) => Ty::INT,
            _ => {
                return fail!(
                    self,
                    span,
                    "`{0}{0}` cannot be applied to a `{1}`",
                    step.spelling(),
                    self.describe(target.ty)
                );
            }
        };
        let (old, mut one) = (self.loaded(target)?, Operand::of_value(unit, self.small_constant(unit, 1), span));
        if let Ty::Generic(_) = target.ty {
            one = self.construct_generic(target.ty, &[one], span)?;
        }
        let new = self.binary(step, &old, &one, span)?;
        let value = self.value(&new)?;
        self.store(target, value)?;
        Ok(if is_prefix { new } else { old })
    }

    /// `nonuniformEXT(operand)`.
    fn non_uniform(&mut self, operand: Operand, span: Span) -> Checked<Operand> {
        // A resource or a block stays a place: its access chain and what is loaded through it get the decoration.
        if operand.place().is_some()
            && self.holds(operand.ty).intersects(Holds::HANDLE | Holds::BLOCK | Holds::OPEN_ARRAY)
        {
            return Ok(Operand { is_non_uniform: true, ..operand });
        }
        let mut value = self.value(&operand)?;
        if self.b[value].op == Op::SampledImage {
            // Drivers look at the instruction itself, and at what it is made of.
            for part in self.b.copy_args(value).into_iter().chain([value]) {
                self.mark_with_address(part);
            }
        } else if !self.b.is_early(value) {
            self.b.span = span;
            value = self.b.builder.emit(Op::CopyObject, self.b[value].ty, &[value]);
        }
        Ok(self.result(operand.ty, value, operand.precision, true, span))
    }

    fn mark_with_address(&mut self, value: spivot_ir::Value) {
        let address = (self.b[value].op == Op::Load)
            .then(|| self.b.args(value)[0])
            .filter(|&it| self.b[it].op == Op::AccessChain);
        for each in address.into_iter().chain((self.b[value].op != Op::Load || address.is_some()).then_some(value)) {
            self.b.decorate(each, Decoration::NonUniform, &[]);
        }
    }
}
