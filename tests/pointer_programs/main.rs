//! Random, well-defined programs with variable pointers. `docs/pointers.md` tells how to run more of them, and how
//! to write them out for other tools.

mod control;
mod evaluate;
mod generator;
mod values;

use std::{env, fs, ops::Range, path::Path};

use spivot::{Input, Options, Output};
use spivot_ir::Module;
use spivot_ir::spirv::Capability;

use crate::control::program;
use crate::evaluate::evaluate;
use crate::generator::Random;

/// The block of `declarations.spvasm`, with 1,024 numbers in its runtime array.
const BUFFER_WORDS: usize = 2320 / 4 + 1024;

/// `SPIVOT_SEEDS=FIRST..END`, or a few.
fn seeds() -> Range<u64> {
    let range = env::var("SPIVOT_SEEDS").unwrap_or("0..40".into());
    let (first, end) = range.split_once("..").expect("SPIVOT_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn translate(seed: u64, source: &str, options: &Options) -> Output {
    let translation = spivot::translate(Input::from(source), options);
    translation.unwrap_or_else(|error| panic!("seed {seed}, {}: {error}", options.target)).output
}

fn read(words: &[u32]) -> Module {
    spivot_frontend_spirv::read(words, &mut Vec::new()).unwrap()
}

fn assert_same_results(seed: u64, source: &str, translated: &Module) {
    let (original, mut random) = (read(&spivot_frontend_spirv::assemble(source).unwrap().words), Random(seed));
    for _ in 0..4 {
        let mut buffer = || (0..BUFFER_WORDS).map(|_| random.below(1 << 20) as u32).collect();
        let before: Vec<Vec<u32>> = vec![buffer(), buffer(), buffer()];
        let expected = evaluate(&original, before.clone());
        assert!(evaluate(translated, before) == expected, "seed {seed} computes something else when translated");
    }
}

#[test]
fn lowering_keeps_what_programs_compute() {
    let mut options = Options::new("vulkan1.2".parse().unwrap());
    options.without_variable_pointers = true;
    for seed in seeds() {
        let source = program(seed);
        let lowered = read(translate(seed, &source, &options).as_words().unwrap());
        assert_eq!(lowered.origin.capabilities, [Capability::Shader], "seed {seed}");
        assert_same_results(seed, &source, &lowered);
    }
}

#[test]
fn programs_keep_their_pointers_through_glsl() {
    let mut options = Options::new("glsl450-vulkan".parse().unwrap());
    options.keep_pointers = true;
    for seed in seeds() {
        let source = program(seed);
        let glsl = translate(seed, &source, &options);
        let input = Input::from(glsl.as_text().unwrap()).named("kept.comp");
        let back = spivot::translate(input, &Options::new("vulkan1.2".parse().unwrap()));
        let back = read(back.unwrap_or_else(|error| panic!("seed {seed}: {error}")).output.as_words().unwrap());
        assert!(back.origin.capabilities.contains(&Capability::VariablePointersStorageBuffer), "seed {seed}");
        assert_same_results(seed, &source, &back);
    }
}

#[test]
fn programs_go_to_metal() {
    let options = Options::new("msl3.2".parse().unwrap());
    for seed in seeds() {
        assert!(translate(seed, &program(seed), &options).as_text().unwrap().contains("kernel void"));
    }
}

#[test]
fn programs_go_to_glsl() {
    let options = Options::new("glsl450-vulkan".parse().unwrap());
    for seed in seeds() {
        assert!(translate(seed, &program(seed), &options).as_text().unwrap().contains("void main()"));
    }
}

#[test]
fn the_evaluator_follows_a_pointer_along_its_stride() {
    let source = include_str!("declarations.spvasm").to_owned()
        + "%signature = OpTypeFunction %void
        %one = OpConstant %Number 1
        %main = OpFunction %void None %signature
        %start = OpLabel
        %first = OpAccessChain %Wide %b %one %three
        %next = OpPtrAccessChain %Wide %first %two
        OpStore %next %three
        OpReturn
        OpFunctionEnd";
    let mut expected = vec![vec![0; BUFFER_WORDS]; 3];
    let after = evaluate(&read(&spivot_frontend_spirv::assemble(&source).unwrap().words), expected.clone());
    expected[1][4 + 3 + 2 * 8] = 3;
    assert!(after == expected);
}

#[test]
#[ignore = "writes the programs to the folder SPIVOT_PROGRAMS"]
fn write_programs() {
    let folder = env::var("SPIVOT_PROGRAMS").expect("SPIVOT_PROGRAMS names a folder");
    fs::create_dir_all(&folder).unwrap();
    for seed in seeds() {
        fs::write(Path::new(&folder).join(format!("{seed}.spvasm")), program(seed)).unwrap();
    }
}
