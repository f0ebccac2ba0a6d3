//! Parses functions and their control flow.

use smallvec::SmallVec;

use super::{Name, Parser, Scope};
use crate::spirv::FunctionControl;
use crate::text::control_grammar;
use crate::{
    Case, Construct, ConstructKind, Function, FunctionId, Join, Label, Loop, MAX_NESTING, Op, Place, Region, Result,
    Span, Statement, Terminator, Type, Value, over_limit, stack,
};

impl<'a> Parser<'a> {
    pub(super) fn function_name(&mut self) -> Result<(FunctionId, Name<'a>)> {
        let name = self.cursor.name('@')?;
        let function = self.functions.mention(&name, || {
            let symbol = self.module.symbol(&name.text);
            self.module.functions.push(Function::new(symbol, Type::VOID, name.span))
        });
        Ok((function, name))
    }

    pub(super) fn function(&mut self, span: Span) -> Result<()> {
        let (id, name) = self.function_name()?;
        self.functions.define(&name, id)?;
        (self.locals, self.labels, self.is_in_function) = (Scope::default(), Scope::default(), true);
        let mut function = Function::new(self.module.functions[id].name, Type::VOID, span);
        function.params = self.parameters(Op::FunctionParameter, None)?;
        if self.cursor.eat('-') {
            self.cursor.expect('>')?;
            function.result = self.ty()?;
        }
        if self.cursor.eat_word("control") {
            function.control = FunctionControl(self.cursor.enumerant(FunctionControl::KIND)?);
        }
        function.decorations = self.decorations()?;
        self.region(&mut function.body, 0)?;
        self.is_in_function = false;
        self.module.functions[id] = function;
        self.module.function_order.push(id);
        self.labels.check_defined()
    }

    /// With `initial`, each parameter has a value there.
    fn parameters(&mut self, op: Op, mut initial: Option<&mut Vec<Value>>) -> Result<Vec<Value>> {
        if self.cursor.peek() != Some('(') {
            return Ok(Vec::new());
        }
        self.list('(', ')', |parser| {
            let (name, ty) = parser.definition('%')?;
            if let Some(initial) = &mut initial {
                parser.cursor.expect('=')?;
                initial.push(parser.value()?);
            }
            let param = parser.module.add(Place::Local, op, ty, &[], &[], name.span);
            parser.finish_local(param, Some(name))
        })
    }

    fn finish_local(&mut self, value: Value, name: Option<Name<'a>>) -> Result<Value> {
        self.module[value].decorations = self.decorations()?;
        let Some(name) = name else { return Ok(value) };
        self.module[value].name = self.module.symbol(&name.text);
        self.locals.define(&name, value)
    }

    fn label(&mut self) -> Result<(Label, Name<'a>)> {
        let name = self.cursor.name('^')?;
        Ok((self.labels.mention(&name, || self.module.new_join(Vec::new()).label), name))
    }

    fn define_label(&mut self) -> Result<Label> {
        let (label, name) = self.label()?;
        self.labels.define(&name, label)
    }

    fn join(&mut self, initial: Option<&mut Vec<Value>>) -> Result<Join> {
        Ok(Join { label: self.define_label()?, params: self.parameters(Op::Phi, initial)? })
    }

    // This and `construct_regions` are the only frames that nesting repeats, so they fill things in place.
    fn region(&mut self, region: &mut Region, depth: usize) -> Result<()> {
        self.cursor.expect('{')?;
        while !self.terminator(&mut region.end)? {
            self.begin_statement(&mut region.statements, depth)?;
            if let Some(Statement::Construct(construct)) = region.statements.last_mut() {
                self.construct_regions(construct, depth + 1)?;
            }
            self.end_statement()?;
        }
        self.cursor.expect('}')
    }

    fn construct_regions(&mut self, construct: &mut Construct, depth: usize) -> Result<()> {
        match &mut construct.kind {
            ConstructKind::If { then, otherwise, .. } => {
                self.region(then, depth)?;
                if self.cursor.eat_word("else") { self.region(otherwise, depth) } else { Ok(()) }
            }
            ConstructKind::Loop(parts) => {
                self.loop_join("head", &mut parts.head, Some(&mut parts.initial))?;
                self.region(&mut parts.body, depth)?;
                self.loop_join("next", &mut parts.next, None)?;
                self.region(&mut parts.continuing, depth)
            }
            ConstructKind::Switch { cases, .. } => {
                self.cursor.expect('{')?;
                while let Some(body) = self.begin_case(cases)? {
                    self.region(body, depth)?;
                }
                self.cursor.expect('}')
            }
            ConstructKind::Block(body) => self.region(body, depth),
        }
    }

    fn loop_join(&mut self, keyword: &str, join: &mut Join, initial: Option<&mut Vec<Value>>) -> Result<()> {
        self.cursor.expect_word(keyword)?;
        *join = self.join(initial)?;
        Ok(())
    }

    fn begin_case<'c>(&mut self, cases: &'c mut Vec<Case>) -> Result<Option<&'c mut Region>> {
        if !self.cursor.eat_word("case") {
            return Ok(None);
        }
        let values = std::iter::from_fn(|| self.cursor.try_number::<u64>()).collect();
        let (is_default, mut initial) = (self.cursor.eat_word("default"), Vec::new());
        let start = self.join(Some(&mut initial))?;
        cases.push(Case { values, is_default, start, initial, body: Region::default() });
        Ok(cases.last_mut().map(|case| &mut case.body))
    }

    /// Returns whether a terminator came next.
    fn terminator(&mut self, end: &mut Terminator) -> Result<bool> {
        if self.cursor.eat_word("exit") {
            let (target, _) = self.label()?;
            let args = if self.cursor.peek() == Some('(') { self.arguments()? } else { Vec::new() };
            *end = Terminator::Exit { target, args };
        } else if self.cursor.eat_word("return") {
            *end = Terminator::Return((!self.cursor.at_statement_end()).then(|| self.value()).transpose()?);
        } else if self.cursor.eat_word("unreachable") {
            *end = Terminator::Unreachable;
        } else if self.cursor.peek() == Some('}') {
            return Err(self.cursor.expected("`exit`, `return` or `unreachable`"));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Appends an instruction, or a construct whose regions are still to be parsed.
    fn begin_statement(&mut self, statements: &mut Vec<Statement>, depth: usize) -> Result<()> {
        let span = self.cursor.span();
        if self.cursor.peek() != Some('(') && !matches!(self.cursor.peek_word(), "if" | "loop" | "switch" | "block") {
            statements.push(Statement::Inst(self.instruction(span)?));
        } else if depth < MAX_NESTING {
            stack::allow(depth).map_err(|error| error.or_at(span))?;
            statements.push(Statement::Construct(Box::new(self.construct_header(span)?)));
        } else {
            return Err(over_limit!(span, "constructs may nest {MAX_NESTING} deep"));
        }
        Ok(())
    }

    fn instruction(&mut self, span: Span) -> Result<Value> {
        let (mut name, mut ty) = (None, Type::VOID);
        if self.cursor.peek() == Some('%') {
            (name, ty) = self.definition('%').map(|(name, ty)| (Some(name), ty))?;
            self.cursor.expect('=')?;
        }
        let (op, operands) = self.operation(ty)?;
        let inst = self.module.add(Place::Local, op, ty, &operands.args, &operands.literals, span);
        self.finish_local(inst, name)
    }

    fn construct_header(&mut self, span: Span) -> Result<Construct> {
        let params = self.parameters(Op::Phi, None)?;
        if !params.is_empty() {
            self.cursor.expect('=')?;
        }
        let start = self.cursor;
        let keyword = self.cursor.word("a construct", Some)?;
        let operand = matches!(keyword, "if" | "switch").then(|| self.value()).transpose()?;
        let label = self.define_label()?;
        let (region, join) = (|| Region::default(), || Join { label, params: Vec::new() });
        let kind = match (keyword, operand) {
            ("if", Some(condition)) => {
                ConstructKind::If { condition, then: region(), otherwise: Region::ending(Terminator::exit(label)) }
            }
            ("switch", Some(selector)) => ConstructKind::Switch { selector, cases: Vec::new() },
            ("block", _) => ConstructKind::Block(region()),
            ("loop", _) => {
                let initial = Vec::new();
                ConstructKind::Loop(Loop { head: join(), initial, body: region(), next: join(), continuing: region() })
            }
            _ => return Err(start.expected("`if`, `loop`, `switch` or `block`")),
        };
        let control =
            self.bracketed(control_grammar(&kind), |mask, rest| std::iter::once(mask).chain(rest.literals))?;
        let control: SmallVec<_> = control.into_iter().flatten().collect();
        Ok(Construct { kind, merge: Join { label, params }, control, span })
    }
}
