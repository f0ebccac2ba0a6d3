//! Records the text of a source and the line of each instruction, for `-g`.

use spivot_ir::{EntityRef, Line, Module, Source, Span, Symbol, Value};
use spivot_preprocess::Sources;

/// `SourceLanguageGLSL`, and a version for a frontend that states none.
const GLSL: Source = Source { language: 2, version: 450, file: None, text: None };

pub fn add(module: &mut Module, sources: &Sources) {
    let language = module.origin.sources.first().copied().unwrap_or(GLSL);
    // A string of SPIR-V ends at its first zero.
    let mut symbol = |text: &str| Some(module.symbol(&text.replace('\0', " ")));
    let files = sources.real_files();
    module.origin.sources =
        files.map(|(name, text)| Source { file: symbol(name), text: symbol(text), ..language }).collect();

    let mut latest = ("", Symbol::EMPTY);
    for start in spans(module) {
        let Some(place) = sources.place(start) else { continue };
        if !std::ptr::eq(place.name, latest.0) {
            latest = (place.name, module.symbol(&place.name.replace('\0', " ")));
        }
        // Without columns, one `OpLine` serves a whole line.
        module.origin.lines.push(Line { start, file: latest.1, line: place.line, column: 0 });
    }
    module.origin.lines.dedup_by_key(|line| (line.file, line.line));
}

/// Every span in the module, sorted. Those of includes and macros are not in the order of the code.
fn spans(module: &Module) -> Vec<Span> {
    let mut spans: Vec<Span> = (0..module.value_count()).map(|index| module[Value::new(index)].span).collect();
    spans.extend(module.functions.values().map(|function| function.span));
    for body in module.bodies() {
        body.for_each_region(&mut |region| spans.extend(region.constructs().map(|construct| construct.span)));
    }
    spans.sort_unstable();
    spans.dedup();
    spans
}
