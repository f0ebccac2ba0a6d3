//! Functions and their regions: what may stand where, and where an exit may go.

use super::describe::{describe, mismatch};
use super::rules::{FIRST, INTS, Inst, RESULT, Slot, value_type};
use super::scope::{Scope, expect_plain};
use crate::{
    Case, Construct, ConstructKind, EntitySet, Function, Join, Label, Loop, MAX_NESTING, Op, Place, Region, Result,
    Scalar, SecondaryMap, Span, Statement, Terminator, Type, Value, invalid, over_limit, stack,
};

pub fn check_functions(scope: &mut Scope) -> Result<()> {
    let module = scope.module;
    let mut walk = Walk {
        scope,
        result: Type::VOID,
        targets: module.label_table(),
        labels: EntitySet::new(),
        depth: 0,
        continuing_depth: 0,
    };
    for &id in &module.function_order {
        let function = &module.functions[id];
        if walk.scope.functions.contains(id) {
            return Err(invalid!(function.span, "{id} is listed twice"));
        }
        walk.function(function)?;
        walk.scope.functions.insert(id);
    }
    Ok(())
}

pub fn check_call(inst: &Inst, scope: &Scope) -> Result<()> {
    let (id, args) = inst.module.as_call(inst.value).ok_or_else(|| inst.wrong(FIRST, "a function"))?;
    inst.require(!scope.entry_functions.contains(id), "an entry point cannot be called")?;
    let callee = &inst.module.functions[id];
    if args.len() != callee.params.len() {
        let (needed, given) = (callee.params.len(), args.len());
        return Err(invalid!(inst.span, "the function has {needed} parameters but is given {given} arguments"));
    }
    for (number, &param) in (1..).zip(&callee.params) {
        let found = inst.type_of(Slot::Arg(number));
        inst.expect_type_of(&format_args!("argument {number}"), found, inst.module[param].ty)?;
    }
    inst.expect_type(RESULT, callee.result)
}

/// A join that an exit may name, and the nesting depth of its construct.
type Target<'a> = Option<(&'a Join, usize)>;

struct Walk<'a, 's> {
    scope: &'s mut Scope<'a>,
    result: Type,
    targets: SecondaryMap<Label, Target<'a>>,
    labels: EntitySet<Label>,
    depth: usize,
    /// The depth of the innermost loop whose `continuing` this is in, or 0. Exits must stay deeper than that.
    continuing_depth: usize,
}

impl<'a> Walk<'a, '_> {
    fn function(&mut self, function: &'a Function) -> Result<()> {
        expect_plain(self.scope.module, function.result, function.span)?;
        self.result = function.result;
        let mark = self.scope.mark();
        self.define_params(&function.params, Op::FunctionParameter, function.span)?;
        self.region(&[], &function.body, function.span)?;
        self.scope.end(mark);
        Ok(())
    }

    fn define_params(&mut self, params: &[Value], op: Op, span: Span) -> Result<()> {
        params.iter().try_for_each(|&param| {
            let node = &self.scope.module[param];
            if (node.op, node.place) != (op, Place::Local) || node.ty == Type::VOID {
                return Err(invalid!(node.span, "a parameter must be a local {op} that is not void").or_at(span));
            }
            self.scope.define(param, span)
        })
    }

    /// `span` is that of the construct or function: a terminator has none.
    fn region(&mut self, params: &[Value], region: &'a Region, span: Span) -> Result<()> {
        let mark = self.scope.mark();
        self.define_params(params, Op::Phi, span)?;
        self.statements(&region.statements, matches!(region.end, Terminator::Unreachable))?;
        self.terminator(&region.end, span)?;
        self.scope.end(mark);
        Ok(())
    }

    fn statements(&mut self, statements: &'a [Statement], may_end_in_abort: bool) -> Result<()> {
        let mut rest = self.instructions(statements, may_end_in_abort)?;
        while let [Statement::Construct(construct), later @ ..] = rest {
            self.construct(construct)?;
            rest = self.instructions(later, may_end_in_abort)?;
        }
        Ok(())
    }

    /// Checks the instructions that `statements` start with, and returns the rest.
    // Kept out of the frames of the recursion.
    #[inline(never)]
    fn instructions(&mut self, mut statements: &'a [Statement], may_end_in_abort: bool) -> Result<&'a [Statement]> {
        while let [Statement::Inst(value), later @ ..] = statements {
            if !self.scope.add_common(*value) {
                self.instruction(*value, may_end_in_abort && later.is_empty())?;
            }
            statements = later;
        }
        Ok(statements)
    }

    #[inline(never)]
    fn instruction(&mut self, value: Value, may_abort: bool) -> Result<()> {
        let module = self.scope.module;
        let inst = Inst::new(module, value, module[value].span);
        if module[value].place != Place::Local || !inst.op.is_statement() {
            return Err(invalid!(inst.span, "{} cannot stand among a function's instructions", inst.op));
        }
        inst.require(may_abort || !inst.op.is_abort(), "nothing may follow an instruction that ends the invocation")?;
        self.scope.add(&inst)
    }

    fn terminator(&mut self, end: &Terminator, span: Span) -> Result<()> {
        match end {
            Terminator::Exit { target, args } => match self.targets[*target] {
                Some((join, depth)) if depth > self.continuing_depth => self.pass(args, join, span),
                Some(_) => Err(invalid!(span, "a loop's continue construct can only be left at its end")),
                None => Err(invalid!(span, "a branch goes to {target}, which structured control flow cannot reach")),
            },
            Terminator::Return(_) if self.continuing_depth > 0 => {
                Err(invalid!(span, "a loop's continue construct cannot return"))
            }
            Terminator::Return(None) if self.result == Type::VOID => Ok(()),
            Terminator::Return(None) => Err(invalid!(span, "a function that has a result returns without one")),
            Terminator::Return(Some(_)) if self.result == Type::VOID => {
                Err(invalid!(span, "a function that has no result returns one"))
            }
            Terminator::Return(Some(value)) => self.expect("the returned value", *value, self.result, span),
            Terminator::Unreachable => Ok(()),
        }
    }

    fn expect(&mut self, subject: &str, value: Value, needed: Type, span: Span) -> Result<()> {
        self.scope.refer_to(value, span)?;
        match value_type(self.scope.module, value) {
            found if found == needed => Ok(()),
            found => Err(invalid!(span, "{subject} {}", mismatch(self.scope.module, found, needed))),
        }
    }

    fn pass(&mut self, args: &[Value], join: &Join, span: Span) -> Result<()> {
        if args.len() != join.params.len() {
            let (label, needed, given) = (join.label, join.params.len(), args.len());
            return Err(invalid!(span, "{label} has {needed} parameters but is given {given} arguments"));
        }
        args.iter().zip(&join.params).try_for_each(|(&arg, &param)| {
            let phi = &self.scope.module[param];
            self.expect("a value of the phi", arg, phi.ty, phi.span).map_err(|error| error.or_at(span))
        })
    }

    fn open(&mut self, join: &'a Join) {
        self.targets[join.label] = Some((join, self.depth));
    }

    fn close(&mut self, join: &Join) {
        self.targets[join.label] = None;
    }

    fn construct(&mut self, construct: &'a Construct) -> Result<()> {
        let span = construct.span;
        self.enter(construct)?;
        match &construct.kind {
            ConstructKind::If { then, otherwise, .. } => {
                self.region(&[], then, span)?;
                self.region(&[], otherwise, span)?;
            }
            ConstructKind::Block(body) => self.region(&[], body, span)?,
            ConstructKind::Loop(parts) => self.loop_regions(parts, construct)?,
            ConstructKind::Switch { cases, .. } => self.cases(cases, span)?,
        }
        self.close(&construct.merge);
        self.depth -= 1;
        self.define_params(&construct.merge.params, Op::Phi, span)
    }

    /// Checks all of a construct but its regions.
    #[inline(never)]
    fn enter(&mut self, construct: &'a Construct) -> Result<()> {
        let span = construct.span;
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(over_limit!(span, "control flow is nested more than {MAX_NESTING} deep"));
        }
        stack::allow(self.depth).map_err(|error| error.or_at(span))?;
        if let Some(join) = construct.joins().find(|join| !self.labels.insert(join.label)) {
            return Err(invalid!(span, "{} is defined twice", join.label));
        }
        self.open(&construct.merge);
        match &construct.kind {
            ConstructKind::If { condition, .. } => self.expect("the condition", *condition, Type::BOOL, span),
            ConstructKind::Loop(Loop { initial, head, .. }) => self.pass(initial, head, span),
            ConstructKind::Switch { selector, cases } => self.check_selection(*selector, cases, span),
            ConstructKind::Block(_) => Ok(()),
        }
    }

    fn check_selection(&mut self, selector: Value, cases: &[Case], span: Span) -> Result<()> {
        let module = self.scope.module;
        self.scope.refer_to(selector, span)?;
        let ty = value_type(module, selector);
        if !INTS.width(1).accepts(&module.types, ty) {
            return Err(invalid!(span, "the selector is {} where an integer is needed", describe(module, ty)));
        }
        if cases.iter().filter(|case| case.is_default).count() != 1 {
            return Err(invalid!(span, "a switch must have exactly one default case"));
        }
        let mut values: Vec<u64> = cases.iter().flat_map(|case| &case.values).copied().collect();
        values.sort_unstable();
        if let Some(pair) = values.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(invalid!(span, "a switch has two cases for {}", pair[0]));
        }
        let bits = module.types.scalar_of(ty).map_or(0, Scalar::bits);
        if let Some(largest) = values.last().filter(|largest| u64::BITS - largest.leading_zeros() > bits) {
            return Err(invalid!(span, "the case {largest} does not fit the {bits} bits of the selector"));
        }
        cases.iter().try_for_each(|case| self.pass(&case.initial, &case.start, span))
    }

    fn cases(&mut self, cases: &'a [Case], span: Span) -> Result<()> {
        for (index, case) in cases.iter().enumerate() {
            self.close(&case.start);
            if let Some(following) = cases.get(index + 1) {
                self.open(&following.start);
            }
            self.region(&case.start.params, &case.body, span)?;
        }
        Ok(())
    }

    fn loop_regions(&mut self, parts: &'a Loop, construct: &'a Construct) -> Result<()> {
        let (span, mark) = (construct.span, self.scope.mark());
        self.define_params(&parts.head.params, Op::Phi, span)?;
        self.open(&parts.next);
        self.region(&[], &parts.body, span)?;
        self.close(&parts.next);

        self.define_params(&parts.next.params, Op::Phi, span)?;
        let statements = &parts.continuing.statements;
        let has_test = statements.last().is_some_and(|last| is_loop_test(last, construct.merge.label));
        let (inner, test) = statements.split_at(statements.len() - usize::from(has_test));
        let outer = std::mem::replace(&mut self.continuing_depth, self.depth);
        self.statements(inner, false)?;
        self.continuing_depth = outer;
        self.statements(test, false)?;
        match &parts.continuing.end {
            Terminator::Exit { target, args } if *target == parts.head.label => self.pass(args, &parts.head, span)?,
            _ => return Err(invalid!(span, "a loop's continue construct must end by going back to its head")),
        }
        self.scope.end(mark);
        Ok(())
    }
}

/// Whether this is the `If` by which a `continuing` region may leave its loop.
fn is_loop_test(statement: &Statement, loop_merge: Label) -> bool {
    let Some(Construct { kind: ConstructKind::If { then, otherwise, .. }, merge, .. }) = statement.as_construct()
    else {
        return false;
    };
    let arms = [then.bare_exit(), otherwise.bare_exit()];
    merge.params.is_empty() && arms.contains(&Some(loop_merge)) && arms.contains(&Some(merge.label))
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::{check, check_module};

    #[test]
    fn exits_go_where_they_may() {
        check("block ^0 { exit ^0 }; block ^1 { exit `^1~^0` }", "cannot reach");
        check("loop ^0 head ^1 { exit `^2~^1` } next ^2 { exit ^1 }", "cannot reach");
        check(
            "switch %u ^0 { case 1 ^1 { exit `^2~^3` } case 2 ^2 { exit ^3 } case default ^3 { exit ^0 } }",
            "cannot reach",
        );
        check("(%r: u32) = block ^0 { exit ^0`(%u)~` }", "has 1 parameters but is given 0");
        check("(%r: u32) = block ^0 { exit ^0(`%u~%i`) }", "a value of the phi is a 32-bit signed integer");
        check("loop ^0 head ^1(%n: u32 = `%u~%f`) { exit ^0 } next ^2 { exit ^1(%n) }", "a value of the phi");
    }

    #[test]
    fn continuing_leaves_only_at_its_end() {
        check("loop ^0 head ^1 { exit ^2 } next ^2 { `exit ^1~unreachable` }", "going back to its head");
        check(
            "loop ^0 head ^1 { exit ^2 } next ^2 { if %b ^3 { exit ^0 }; `~Nop;` exit ^1 }",
            "only be left at its end",
        );
        let (bare, with_result) = ("if %b ^3 { exit ^0 }", "(%r: u32) = if %b ^3 { exit ^0 } else { exit ^3(%u) }");
        check(&format!("loop ^0 head ^1 {{ exit ^2 }} next ^2 {{ `{bare}~{with_result}`; exit ^1 }}"), "at its end");
        check("loop ^0 head ^1 { exit ^2 } next ^2 { if %b ^3 { `exit ^3~return` }; exit ^1 }", "cannot return");
    }

    #[test]
    fn selections() {
        check("if `%b~%b2` ^0 { exit ^0 }", "the condition");
        check("switch `%u~%f` ^0 { case default ^1 { exit ^0 } }", "the selector");
        check("switch %u ^0 { case 1 `default~` ^1 { exit ^0 } }", "exactly one default");
        check("switch %u ^0 { case 1 ^1 { exit ^0 } case `2~1` default ^2 { exit ^0 } }", "two cases for 1");
    }

    #[test]
    fn statements() {
        check("block ^0 { Kill; `unreachable~exit ^0` }", "nothing may follow");
        check("`Nop~Return`", "cannot stand among");
    }

    #[test]
    fn calls_and_returns() {
        check_module(
            "fn @f(%a: u32) { return }\nfn @g() { FunctionCall @f, `1u32~true`; return }",
            "argument 1 is a boolean",
        );
        check_module("fn @f() { return }\nfn @g() { FunctionCall @f`~, true`; return }", "has 0 parameters");
        check_module("fn @f() -> u32 { return `1u32~1i32` }", "the returned value");
        check_module("fn @f() -> u32 { return `1u32~` }", "returns without one");
    }
}
