//! A module: its entry points, functions and globals, and the arenas behind them.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::decorations::Lists;
use crate::spirv::{Capability, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel, Version};
use crate::symbols::Symbols;
use crate::values::Values;
use crate::{
    Builder, Decorations, EntityRef, Join, Label, Op, Region, Result, Span, Symbol, Type, Types, Value, invalid,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Symbol,
    /// `FunctionParameter` nodes.
    pub params: Vec<Value>,
    pub result: Type,
    pub body: Region,
    pub control: FunctionControl,
    pub decorations: Decorations,
    pub span: Span,
}

impl Function {
    pub fn new(name: Symbol, result: Type, span: Span) -> Function {
        let (control, decorations) = (FunctionControl::None, Decorations::NONE);
        Function { name, params: Vec::new(), result, body: Region::default(), control, decorations, span }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mode {
    pub kind: ExecutionMode,
    pub args: Vec<Value>,
    pub literals: Vec<u32>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Symbol,
    pub stage: ExecutionModel,
    pub function: FunctionId,
    /// Never `LocalSize` or `LocalSizeId`: see `workgroup_size`.
    pub modes: Vec<Mode>,
    /// Integer constants or specialisation constants, whichever way the source stated them.
    pub workgroup_size: Option<[Value; 3]>,
    /// Globals that belong to the entry point even if it does not use them. Those that it uses need not be listed.
    pub interface: Vec<Value>,
    pub span: Span,
}

impl EntryPoint {
    pub fn has_mode(&self, kind: ExecutionMode) -> bool {
        self.modes.iter().any(|mode| mode.kind == kind)
    }
}

/// From `start` up to the next `Line`, the input was made from this place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub start: Span,
    pub file: Symbol,
    /// 0 where there is no such place.
    pub line: u32,
    pub column: u32,
}

/// An `OpSource`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub language: u32,
    pub version: u32,
    pub file: Option<Symbol>,
    pub text: Option<Symbol>,
}

/// What a SPIR-V input said about itself. None of it changes what the module computes.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub version: Option<Version>,
    /// A writer works these out from use, and looks here only where it has no rule or has a choice.
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<Symbol>,
    pub sources: Vec<Source>,
    pub source_extensions: Vec<Symbol>,
    /// Sorted by `start`.
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub types: Types,
    /// Variables, specialisation constants and their expressions, each after those that it refers to.
    pub globals: Vec<Value>,
    /// Every function ever made. Only those in `function_order` are part of the module.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// Callees before their callers; see `order_functions`.
    pub function_order: Vec<FunctionId>,
    pub entry_points: Vec<EntryPoint>,
    pub memory_model: MemoryModel,
    pub origin: Origin,
    pub(crate) values: Values,
    pub(crate) decorations: Lists,
    symbols: Symbols,
    label_count: usize,
}

impl Default for Module {
    fn default() -> Module {
        Module {
            types: Types::default(),
            globals: Vec::new(),
            functions: PrimaryMap::new(),
            function_order: Vec::new(),
            entry_points: Vec::new(),
            memory_model: MemoryModel::GLSL450,
            origin: Origin::default(),
            values: Values::default(),
            decorations: Lists::default(),
            symbols: Symbols::default(),
            label_count: 0,
        }
    }
}

impl Module {
    pub fn symbol(&mut self, text: &str) -> Symbol {
        self.symbols.intern(text)
    }

    #[inline]
    pub fn str(&self, symbol: Symbol) -> &str {
        self.symbols.get(symbol)
    }

    pub fn new_join(&mut self, params: Vec<Value>) -> Join {
        self.label_count += 1;
        Join { label: Label::new(self.label_count - 1), params }
    }

    /// A table with room for every join.
    pub fn label_table<T: Clone + Default>(&self) -> SecondaryMap<Label, T> {
        let mut table = SecondaryMap::new();
        table.resize(self.label_count);
        table
    }

    /// False only if every function is one straight run of instructions.
    pub fn may_have_constructs(&self) -> bool {
        self.label_count > 0
    }

    /// The place in the original source that debug information gives for a span.
    pub fn line_of(&self, span: Span) -> Option<Line> {
        let after = self.origin.lines.partition_point(|line| line.start <= span);
        self.origin.lines[..after].last().copied().filter(|line| line.line != 0 && span != Span::NONE)
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Region> {
        self.function_order.iter().map(|&function| &self.functions[function].body)
    }

    /// Visits every instruction of every function, callees first.
    pub fn for_each_inst(&self, mut visit: impl FnMut(Value)) {
        self.bodies().for_each(|body| body.for_each_inst(&mut visit));
    }

    pub fn any_inst(&self, mut holds: impl FnMut(Value) -> bool) -> bool {
        self.bodies().any(|body| body.any_inst(&mut holds))
    }

    /// Lends out a function's body, so that it and the module can both be changed.
    pub fn with_body<T>(&mut self, function: FunctionId, edit: impl FnOnce(&mut Module, &mut Region) -> T) -> T {
        let mut body = std::mem::take(&mut self.functions[function].body);
        let result = edit(self, &mut body);
        self.functions[function].body = body;
        result
    }

    /// `with_body` for each function, callees first.
    pub fn for_each_body(&mut self, mut edit: impl FnMut(&mut Module, FunctionId, &mut Region)) {
        for index in 0..self.function_order.len() {
            let function = self.function_order[index];
            self.with_body(function, |module, body| edit(module, function, body));
        }
    }

    /// Puts what `build` emits at the start of a function.
    pub fn prepend<T>(&mut self, function: FunctionId, build: impl FnOnce(&mut Builder) -> T) -> T {
        let span = self.functions[function].span;
        let mut builder = Builder::new(self, span);
        let result = build(&mut builder);
        let statements = builder.statements;
        self.functions[function].body.statements.splice(0..0, statements);
        result
    }

    /// The functions that `function` refers to, with repeats, each with the place of the reference.
    pub fn callees(&self, function: FunctionId) -> Vec<(FunctionId, Span)> {
        let mut found = Vec::new();
        if self.may_use(Op::FunctionRef) {
            self.functions[function].body.for_each_inst(&mut |inst| {
                for &arg in self.args(inst) {
                    if let Some(callee) = self.as_function(arg) {
                        found.push((callee, self[inst].span));
                    }
                }
            });
        }
        found
    }

    /// The functions that `roots` reach, callees first. Fails on recursion.
    pub fn reachable_functions(&self, roots: impl IntoIterator<Item = FunctionId>) -> Result<Vec<FunctionId>> {
        #[derive(Clone, Copy, Default, PartialEq)]
        enum State {
            #[default]
            Unseen,
            Open,
            Done,
        }
        if self.functions.len() == 1 && !self.may_use(Op::FunctionRef) {
            return Ok(roots.into_iter().take(1).collect());
        }
        let mut states: SecondaryMap<FunctionId, State> = SecondaryMap::new();
        let mut order = Vec::new();
        // An explicit stack, since call chains are as long as the input.
        let mut stack = vec![(None, roots.into_iter().map(|root| (root, Span::NONE)).collect::<Vec<_>>().into_iter())];
        while let Some((caller, callees)) = stack.last_mut() {
            match callees.next() {
                Some((callee, span)) if states[callee] == State::Open => {
                    return Err(invalid!(span, "this call is recursive, which shaders do not allow"));
                }
                Some((callee, _)) if states[callee] == State::Unseen => {
                    states[callee] = State::Open;
                    stack.push((Some(callee), self.callees(callee).into_iter()));
                }
                Some(_) => {}
                None => {
                    if let Some(finished) = *caller {
                        states[finished] = State::Done;
                        order.push(finished);
                    }
                    stack.pop();
                }
            }
        }
        Ok(order)
    }

    /// Sets `function_order` to what the entry points reach.
    pub fn order_functions(&mut self) -> Result<()> {
        if let ([entry], [only]) = (&self.entry_points[..], &self.function_order[..])
            && entry.function == *only
            && !self.may_use(Op::FunctionRef)
        {
            return Ok(());
        }
        self.function_order = self.reachable_functions(self.entry_points.iter().map(|entry| entry.function))?;
        Ok(())
    }
}
