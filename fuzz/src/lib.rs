//! The fuzz targets: one for each parser, which goes on to translate what the parser accepts.

mod exercise;
pub mod findings;
mod mutate;
mod reduce;
pub mod seeds;

pub use exercise::exercise;
pub use mutate::mutate;
pub use reduce::reduce;

/// A fuzz target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parser {
    Spirv,
    Spvasm,
    Preprocess,
    Glsl,
    Metal,
    Ir,
}

impl Parser {
    const ALL: [Parser; 6] =
        [Parser::Spirv, Parser::Spvasm, Parser::Preprocess, Parser::Glsl, Parser::Metal, Parser::Ir];

    /// That of its binary, and of its folder in the corpus.
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Defines what libFuzzer calls for a [`Parser`].
#[macro_export]
macro_rules! target {
    ($parser:ident) => {
        libfuzzer_sys::fuzz_target!(init: $crate::findings::prepare(), |data: &[u8]| -> libfuzzer_sys::Corpus {
            $crate::exercise($crate::Parser::$parser, data)
        });
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            // Edits of bytes seldom get past a parser, but only they try its lowest level.
            if seed.is_multiple_of(6) {
                return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
            }
            let original = data[..size].to_vec();
            $crate::mutate($crate::Parser::$parser, &original, &original, &mut data[..max_size], seed)
        });
        libfuzzer_sys::fuzz_crossover!(|original: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
            $crate::mutate($crate::Parser::$parser, original, donor, out, seed)
        });
    };
}
