//! Prints a module. Structs, other named types and large constants are declared when they are first needed.

/// Appends formatted text to a printer's current item.
macro_rules! put {
    ($printer:expr, $($format:tt)+) => {{
        // Writing to a string cannot fail.
        let _ = std::fmt::Write::write_fmt(&mut $printer.out, format_args!($($format)+));
    }};
}

mod functions;
mod names;
mod types;
mod values;

use rustc_hash::FxHashSet;

use self::names::{Names, write_quoted};
use crate::spirv::MemoryModel;
use crate::{EntryPoint, FunctionId, Label, Module, Place, Symbol, Type, Value};

pub fn print(module: &Module) -> String {
    sections(module).into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The last part of what `print` gives.
pub fn print_functions(module: &Module) -> String {
    let [.., functions] = sections(module);
    functions
}

fn sections(module: &Module) -> [String; 4] {
    let mut printer = Printer::new(module);
    let header = printer.capture(Printer::header);
    for &global in &module.globals {
        printer.globals.spell(global, module.name(global));
    }
    for &global in &module.globals {
        printer.declare(|printer| {
            put!(printer, "{} ", if module[global].place == Place::Global { "global" } else { "spec" });
            printer.instruction(global, true);
        });
    }
    let entries = printer.capture(|printer| module.entry_points.iter().for_each(|entry| printer.entry_point(entry)));
    let functions = printer.capture(|printer| printer.list(&module.function_order, "\n", |p, &id| p.function(id)));
    [header, printer.declarations, entries, functions]
}

struct Printer<'a> {
    module: &'a Module,
    /// The item being printed.
    out: String,
    /// Finished lines for what the current item may refer to.
    declarations: String,
    types: Names<'a, Type>,
    constants: Names<'a, Value>,
    globals: Names<'a, Value>,
    functions: Names<'a, FunctionId>,
    locals: Names<'a, Value>,
    labels: Names<'a, Label>,
    /// Instructions of the current function that have no result and are operands all the same.
    used_voids: FxHashSet<Value>,
    structs: types::StructProgress,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Printer<'a> {
        Printer {
            module,
            out: String::new(),
            declarations: String::new(),
            types: Names::new('$'),
            constants: Names::new('#'),
            globals: Names::new('%'),
            functions: Names::new('@'),
            locals: Names::new('%'),
            labels: Names::new('^'),
            used_voids: FxHashSet::default(),
            structs: Default::default(),
        }
    }

    /// What `write` prints, kept apart from the current item.
    fn capture(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let interrupted = std::mem::take(&mut self.out);
        write(self);
        std::mem::replace(&mut self.out, interrupted)
    }

    fn declare(&mut self, write: impl FnOnce(&mut Self)) {
        let line = self.capture(write);
        self.declarations.extend([&line, "\n"]);
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, separator: &str, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.out += if index == 0 { "" } else { separator };
            write(self, item);
        }
    }

    fn quoted(&mut self, symbol: Symbol) {
        write_quoted(self.module.str(symbol), &mut self.out);
    }

    fn header(&mut self) {
        let origin = &self.module.origin;
        if let Some(version) = origin.version {
            put!(self, "version {version}\n");
        }
        for capability in &origin.capabilities {
            put!(self, "capability {capability}\n");
        }
        for (keyword, symbols) in [("extension", &origin.extensions), ("source_extension", &origin.source_extensions)] {
            for &symbol in symbols {
                put!(self, "{keyword} ");
                self.quoted(symbol);
                put!(self, "\n");
            }
        }
        if self.module.memory_model != MemoryModel::GLSL450 {
            put!(self, "memory_model {}\n", self.module.memory_model);
        }
    }

    fn entry_point(&mut self, entry: &EntryPoint) {
        put!(self, "entry {} ", entry.stage);
        self.function_name(entry.function);
        if entry.name != self.module.functions[entry.function].name {
            put!(self, " ");
            self.quoted(entry.name);
        }
        if let Some(size) = &entry.workgroup_size {
            put!(self, " size");
            self.arguments(size);
        }
        if !entry.interface.is_empty() {
            put!(self, " interface");
            self.arguments(&entry.interface);
        }
        self.bracketed(super::MODE, entry.modes.iter().map(|mode| (mode.kind.0, &*mode.args, &*mode.literals)));
        put!(self, "\n");
    }
}
