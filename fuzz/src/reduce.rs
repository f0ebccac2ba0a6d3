//! Shrinks a saved finding. libFuzzer cannot, since another input has another hash and so takes other routes.

use std::ops::Range;
use std::path::Path;
use std::{fs, io};

use crate::exercise::{input, parse, repeat};
use crate::findings::record_panics;
use crate::{Parser, mutate};

/// The description of the finding, and its input with all taken out that it does not need. `None` if it is mended.
pub fn reduce(path: &Path) -> io::Result<Option<String>> {
    let (data, description) = (fs::read(path)?, fs::read_to_string(path.with_added_extension("txt"))?);
    let parser = Parser::ALL.into_iter().find(|parser| path.extension() == Some(parser.name().as_ref()));
    let (parser, (_, options)) = parser.zip(description.rsplit_once("options: ")).ok_or(io::ErrorKind::InvalidData)?;
    record_panics();
    let Some(finding) = repeat(parser, &data, options) else { return Ok(None) };
    let shows = |parser, data: &[u8]| repeat(parser, data, options).is_some_and(|found| found.kind == finding.kind);
    let clearer = clearer_forms(parser, &data, options).into_iter().find(|(parser, data)| shows(*parser, data));
    let (parser, mut data) = clearer.unwrap_or((parser, data));
    let is_source = matches!(parser, Parser::Preprocess | Parser::Glsl | Parser::Metal);
    loop {
        let before = data.len();
        cut(&mut data, lines, |data| shows(parser, data));
        if is_source {
            cut(&mut data, mutate::tokens, |data| shows(parser, data));
        }
        if data.len() == before {
            return Ok(Some(format!("{}\noptions: {options}{}", finding.description, String::from_utf8_lossy(&data))));
        }
    }
}

/// SPIR-V as IR, and as assembly.
fn clearer_forms(parser: Parser, data: &[u8], options: &str) -> Vec<(Parser, Vec<u8>)> {
    if !matches!(parser, Parser::Spirv | Parser::Spvasm) {
        return Vec::new();
    }
    let ir = crate::findings::catch(|| Ok(spivot::dump_ir(input(parser, data), &parse(options)).ok())).ok().flatten();
    let words = spivot_frontend_spirv::words_from_bytes(data).ok();
    let assembly = words.and_then(|words| spivot_backend_spirv::disassemble(&words).ok());
    let forms = [(Parser::Ir, ir), (Parser::Spvasm, assembly)];
    forms.into_iter().filter_map(|(parser, text)| Some((parser, text?.into_bytes()))).collect()
}

fn lines(text: &[u8]) -> Vec<Range<usize>> {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    lines.scan(0, |end, line| Some(std::mem::replace(end, *end + line.len())..*end)).collect()
}

/// Takes out each run of pieces that can go. It starts at the end, since uses follow definitions.
fn cut(data: &mut Vec<u8>, split: fn(&[u8]) -> Vec<Range<usize>>, still_shows: impl Fn(&[u8]) -> bool) {
    let mut pieces = split(data);
    for first in (0..pieces.len()).rev() {
        let without = |count: usize| {
            let (start, end) = (pieces.get(first)?.start, pieces.get(first + count - 1)?.end);
            Some([&data[..start], &data[end..]].concat())
        };
        if let Some(shorter) = (1..=6).map_while(without).find(|shorter| still_shows(shorter)) {
            *data = shorter;
            pieces = split(data);
        }
    }
}
