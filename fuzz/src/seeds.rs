//! Makes seeds of shaders. Each is a seed in its own language, and if it translates also as SPIR-V and as IR.

use std::hash::BuildHasher;
use std::path::Path;
use std::{fs, io};

use spivot::{Input, Options, Stage};

use crate::Parser;

/// Short inputs run faster, and a change to them more often matters.
fn longest(parser: Parser) -> usize {
    match parser {
        Parser::Preprocess => 1000,
        Parser::Spirv | Parser::Glsl | Parser::Metal | Parser::Ir => 4000,
        Parser::Spvasm => 5000,
    }
}

pub fn collect(folder: &Path, corpus: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_file() && entry.metadata()?.len() < 20_000 {
            for (parser, seed) in seeds_of(&entry.file_name().to_string_lossy(), fs::read(entry.path())?) {
                if seed.len() <= longest(parser) {
                    let folder = corpus.join(parser.name());
                    fs::create_dir_all(&folder)?;
                    fs::write(folder.join(format!("{:016x}", rustc_hash::FxBuildHasher.hash_one(&seed))), seed)?;
                }
            }
        }
    }
    Ok(())
}

fn seeds_of(name: &str, bytes: Vec<u8>) -> Vec<(Parser, Vec<u8>)> {
    let mut options = Options::new("vulkan1.3".parse().expect("it is a target"));
    // Half of them, so that some have local variables and some have phis.
    (options.auto_bind, options.optimize) = (true, bytes.len().is_multiple_of(2));
    let translated = || spivot::translate(Input::from(&bytes[..]).named(name), &options).ok();
    let translated_words = || Some(translated()?.output.as_words()?.to_vec());
    let text = String::from_utf8_lossy(&bytes);
    let (source, words) = match (name.rsplit('.').next(), Stage::of_file(name)) {
        (Some("spv"), _) => (None, spivot_frontend_spirv::words_from_bytes(&bytes).ok().map(Vec::from)),
        (Some("spvasm"), _) => (None, spivot_frontend_spirv::assemble(&text).ok().map(|assembly| assembly.words)),
        (Some("metal"), _) => (Some((Parser::Metal, compact(&text))), translated_words()),
        (_, Some(stage)) => {
            (Some((Parser::Glsl, format!("//{}\n{}", stage.extension(), compact(&text)))), translated_words())
        }
        _ => (None, None),
    };
    let mut seeds = Vec::new();
    if let Some((parser, text)) = source {
        if ["#define", "#if", "#line", "#pragma"].iter().any(|directive| text.contains(directive)) {
            seeds.push((Parser::Preprocess, text.clone().into_bytes()));
        }
        seeds.push((parser, text.into_bytes()));
    }
    if let Some(words) = words {
        let assembly = spivot_backend_spirv::disassemble(&words).ok();
        seeds.extend(assembly.map(|text| (Parser::Spvasm, compact(&text).into_bytes())));
        seeds.extend(spivot::dump_ir(&words[..], &options).ok().map(|text| (Parser::Ir, compact(&text).into_bytes())));
        seeds.push((Parser::Spirv, words.iter().flat_map(|word| word.to_le_bytes()).collect()));
    }
    seeds
}

/// Without indentation, empty lines and lines of comment.
fn compact(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines.flat_map(|line| [line, "\n"]).collect()
}
