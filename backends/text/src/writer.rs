//! The state of the printing walk, and what a language must supply to it.

use spivot_ir::{EntityRef, Error, FunctionId, Label, Module, SecondaryMap, Span, Type, Value, over_limit};

use crate::{Name, Names, Plan, Precedence};

/// The parts of printing that differ between languages. Each writes to `writer.out`.
pub trait Dialect: Sized {
    /// How many braces the language's compilers let nest.
    const MAX_BRACE_DEPTH: usize;

    /// The type of a value.
    fn write_type(writer: &mut Writer<Self>, ty: Type);

    /// What stands before the name of a new local value or variable, with the space after it.
    fn write_declarator(writer: &mut Writer<Self>, value: Value);

    /// What stands after that name.
    fn write_declarator_end(_: &mut Writer<Self>, _: Value) {}

    /// If not, the exits must be those of `ExitRules::WithoutSwitch`.
    fn has_switch(&self) -> bool {
        true
    }

    /// An operand that is a name or a constant, or anything else that is not an inlined instruction.
    fn write_atom(writer: &mut Writer<Self>, value: Value, context: Precedence);

    /// The expression of an instruction. For those that all languages share, call `Writer::common_operation`.
    fn write_operation(writer: &mut Writer<Self>, inst: Value, context: Precedence);

    /// What a pointer points to, as a postfix expression.
    fn write_place(writer: &mut Writer<Self>, pointer: Value);

    /// What a `Store` assigns to.
    fn write_target(writer: &mut Writer<Self>, store: Value, context: Precedence);

    /// Whether the target of a `Store` can take `+=` and its kin.
    fn allows_compound_assignment(writer: &Writer<Self>, store: Value) -> bool;

    /// The operand of a `return` that has none in the IR, or that cannot be reached, with the space before it.
    fn write_implicit_result(writer: &mut Writer<Self>, function: FunctionId);
}

/// Where the jumps in a region lead.
#[derive(Clone, Copy, Default)]
pub(crate) struct Jumps {
    pub breaks_to: Option<Label>,
    pub continues_to: Option<Label>,
}

pub struct Writer<'a, D> {
    pub module: &'a Module,
    pub plan: &'a Plan,
    pub dialect: D,
    pub out: String,
    pub names: Names,
    pub function_names: SecondaryMap<FunctionId, Name>,
    value_names: Vec<Name>,
    pub(crate) function: Option<FunctionId>,
    pub(crate) jumps: Jumps,
    indent: usize,
    error: Option<Error>,
}

impl<'a, D: Dialect> Writer<'a, D> {
    pub fn new(module: &'a Module, plan: &'a Plan, names: Names, dialect: D) -> Writer<'a, D> {
        Writer {
            module,
            plan,
            dialect,
            out: String::with_capacity(512 + 12 * module.value_count()),
            names,
            function_names: SecondaryMap::new(),
            value_names: vec![Name::None; module.value_count()],
            function: None,
            jumps: Jumps::default(),
            indent: 0,
            error: None,
        }
    }

    /// Makes `finish` fail. The first error counts.
    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    pub fn finish(&mut self) -> Result<String, Error> {
        self.error.take().map_or(Ok(std::mem::take(&mut self.out)), Err)
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) {
        match itoa::Buffer::new().format(number) {
            digit if digit.len() == 1 => self.out.push(char::from(digit.as_bytes()[0])),
            digits => self.out.push_str(digits),
        }
    }

    #[inline]
    pub fn start_line(&mut self) {
        for _ in 0..self.indent {
            self.out.push_str("    ");
        }
    }

    pub fn line(&mut self, text: &str) {
        self.start_line();
        self.text(text);
        self.out.push('\n');
    }

    /// Ends the line with an opening brace. Pass the result to `close_brace`.
    pub fn open_brace(&mut self, span: Span) -> usize {
        self.text("{\n");
        self.indent += 1;
        if self.indent > D::MAX_BRACE_DEPTH {
            self.fail(over_limit!(
                span,
                "control flow nests more than the {} levels that the target allows",
                D::MAX_BRACE_DEPTH
            ));
        }
        self.names.open_scope()
    }

    /// Starts a line with the closing brace.
    pub fn close_brace(&mut self, scope: usize) {
        self.names.close_scope(scope);
        self.indent -= 1;
        self.start_line();
        self.out.push('}');
    }

    /// Writes `items` with commas between them.
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            write(self, item);
        }
    }

    /// Gives a value a name for the innermost open scope, after its name in the source if it has one.
    pub fn claim_name(&mut self, value: Value, fallback: &str) {
        self.value_names[value.index()] = self.names.claim(self.module.name(value), fallback);
    }

    pub fn set_name(&mut self, value: Value, name: Name) {
        self.value_names[value.index()] = name;
    }

    #[inline]
    pub fn name_of(&self, value: Value) -> Name {
        self.value_names[value.index()]
    }

    #[inline]
    pub fn write_name(&mut self, name: Name) {
        self.names.write(name, &mut self.out);
    }

    #[inline]
    pub fn name(&mut self, value: Value) {
        self.write_name(self.name_of(value));
    }
}
