//! Parses a module. It checks the syntax, the names and the limits on nesting; the rest is the validator's job.

mod cursor;
mod functions;
mod types;
mod values;

use rustc_hash::FxHashMap;

use self::cursor::{Cursor, Name};
use crate::spirv::{Capability, ExecutionMode, ExecutionModel, MemoryModel, Version};
use crate::{
    EntryPoint, FunctionId, Label, MAX_TYPE_DEPTH, Mode, Module, Place, Result, Span, Symbol, Type, Value, invalid,
    over_limit, stack,
};

/// Every function of the text is in `function_order`, callees first. Spans are byte offsets into the text.
pub fn parse(text: &str) -> Result<Module> {
    parse_with(text, false)
}

pub(super) fn parse_with(text: &str, is_strict: bool) -> Result<Module> {
    let mut parser = Parser {
        cursor: Cursor::new(text),
        module: Module::default(),
        types: Scope::default(),
        constants: Scope::default(),
        globals: Scope::default(),
        functions: Scope::default(),
        locals: Scope::default(),
        labels: Scope::default(),
        is_strict,
        is_in_function: false,
        depth: 0,
        deepest: 0,
    };
    while parser.cursor.peek().is_some() {
        parser.item()?;
        parser.end_statement()?;
    }
    parser.types.check_defined()?;
    parser.globals.check_defined()?;
    parser.functions.check_defined()?;
    let mut module = parser.module;
    module.function_order = module.reachable_functions(module.function_order.iter().copied())?;
    Ok(module)
}

/// The names of one kind, each with the place of its first mention for as long as it lacks a definition.
struct Scope<'a, T>(FxHashMap<&'a str, (T, Option<Span>)>);

impl<T> Default for Scope<'_, T> {
    fn default() -> Self {
        Scope(FxHashMap::default())
    }
}

impl<'a, T: Copy> Scope<'a, T> {
    fn get(&self, name: &Name) -> Result<T> {
        self.find(name).ok_or_else(|| invalid!(name.span, "`{}` is not defined", name.spelling))
    }

    fn find(&self, name: &Name) -> Option<T> {
        self.0.get(name.spelling).map(|&(thing, _)| thing)
    }

    /// What the name stands for, made now if it is new.
    fn mention(&mut self, name: &Name<'a>, make: impl FnOnce() -> T) -> T {
        self.0.entry(name.spelling).or_insert_with(|| (make(), Some(name.span))).0
    }

    fn define(&mut self, name: &Name<'a>, thing: T) -> Result<T> {
        match self.0.insert(name.spelling, (thing, None)) {
            Some((_, None)) => Err(invalid!(name.span, "`{}` is defined twice", name.spelling)),
            _ => Ok(thing),
        }
    }

    fn check_defined(&self) -> Result<()> {
        let first = self.0.iter().filter_map(|(spelling, (_, mention))| Some(((*mention)?, spelling))).min();
        first.map_or(Ok(()), |(span, spelling)| Err(invalid!(span, "`{spelling}` is not defined")))
    }
}

/// A named type or constant, with how deeply its definition nests.
#[derive(Clone, Copy)]
struct Declared<T> {
    thing: T,
    height: u32,
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    module: Module,
    types: Scope<'a, Declared<Type>>,
    constants: Scope<'a, Declared<Value>>,
    globals: Scope<'a, Value>,
    functions: Scope<'a, FunctionId>,
    locals: Scope<'a, Value>,
    labels: Scope<'a, Label>,
    /// Whether what stands in square brackets must fit the grammar.
    is_strict: bool,
    is_in_function: bool,
    /// How many types and constants are open around the cursor.
    depth: u32,
    /// The greatest depth in the current item, with named types and constants counted as if written in place.
    deepest: u32,
}

impl Parser<'_> {
    /// Notes something of this height at the cursor.
    fn reach(&mut self, height: u32) -> Result<()> {
        self.deepest = self.deepest.max(self.depth + height);
        // Types and constants can hold each other, and the leaves count here too.
        if self.deepest > MAX_TYPE_DEPTH + 8 {
            return Err(over_limit!(self.cursor.span(), "types and constants may nest {MAX_TYPE_DEPTH} deep"));
        }
        stack::allow(self.deepest as usize).map_err(|error| error.or_at(self.cursor.span()))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach(1)?;
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Items with commas between them, and perhaps after the last.
    fn list<T>(&mut self, open: char, close: char, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.cursor.expect(open)?;
        let mut items = Vec::new();
        while !self.cursor.eat(close) {
            items.push(item(self)?);
            if self.cursor.peek() != Some(close) {
                self.cursor.expect(',')?;
            }
        }
        Ok(items)
    }

    fn end_statement(&mut self) -> Result<()> {
        if self.cursor.eat(';') || self.cursor.at_statement_end() {
            return Ok(());
        }
        Err(self.cursor.expected("the end of the line"))
    }

    fn symbol(&mut self) -> Result<Symbol> {
        Ok(self.module.symbol(&self.cursor.string()?))
    }

    fn item(&mut self) -> Result<()> {
        self.deepest = 0;
        let start = self.cursor;
        match self.cursor.word("a declaration", Some)? {
            "fn" => self.function(start.span())?,
            "entry" => self.entry_point(start.span())?,
            "struct" => self.struct_declaration()?,
            "type" => self.type_declaration()?,
            "const" => self.constant_declaration()?,
            "global" => self.global(Place::Global, start.span())?,
            "spec" => self.global(Place::Spec, start.span())?,
            "version" => self.module.origin.version = Some(self.cursor.word("a version", Version::parse)?),
            "capability" => self.module.origin.capabilities.push(Capability(self.cursor.enumerant(Capability::KIND)?)),
            "memory_model" => self.module.memory_model = MemoryModel(self.cursor.enumerant(MemoryModel::KIND)?),
            "extension" => self.symbol().map(|name| self.module.origin.extensions.push(name))?,
            "source_extension" => self.symbol().map(|name| self.module.origin.source_extensions.push(name))?,
            _ => return Err(start.expected("a declaration")),
        }
        Ok(())
    }

    fn entry_point(&mut self, span: Span) -> Result<()> {
        let stage = ExecutionModel(self.cursor.enumerant(ExecutionModel::KIND)?);
        let (function, _) = self.function_name()?;
        let name = if self.cursor.peek() == Some('"') { self.symbol()? } else { self.module.functions[function].name };
        let mut workgroup_size = None;
        if self.cursor.eat_word("size") {
            let size = self.arguments()?.try_into();
            workgroup_size = Some(size.map_err(|_| invalid!(span, "a workgroup size has three values"))?);
        }
        let interface = if self.cursor.eat_word("interface") { self.arguments()? } else { Vec::new() };
        let modes = self.bracketed(super::MODE, |kind, rest| Mode {
            kind: ExecutionMode(kind),
            args: rest.args.to_vec(),
            literals: rest.literals.to_vec(),
            span,
        })?;
        self.module.entry_points.push(EntryPoint { name, stage, function, modes, workgroup_size, interface, span });
        Ok(())
    }
}
