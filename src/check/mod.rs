//! Will a shader work on these targets? What `spivot check` does, without its files and reports.
//!
//! ```
//! use spivot::check::{Code, Options, Shader};
//!
//! let source = "#version 450\nlayout(location = 0) in float x;\nvoid main() { gl_Position.x = float(sqrt(double(x))); }";
//! let options = Options::new(vec!["vulkan1.1".parse()?, "msl3.0".parse()?]);
//! let shader = Shader::check(spivot::Input::from(source).named("root.vert"), &options);
//! let refusal = shader.findings().iter().find(|finding| finding.code == Code::MissingFeature).unwrap();
//! assert_eq!(refusal.diagnostic.message, "Metal has no 64-bit floats");
//! assert_eq!(refusal.targets, ["msl3.0".parse()?]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod behaviour;
mod bindings;
mod codes;
mod costs;
mod finding;
mod hazards;
mod limits;
mod reading;
mod refusals;
mod sizes;
mod stages;
mod usage;
mod varyings;

use std::sync::Arc;

use spivot_ir::stack;

pub use codes::Code;
pub use finding::{Finding, Severity};
pub use limits::Limit;

use crate::{Input, Stage, Target};
use finding::Findings;
use reading::{Reading, Translator};

/// Start from [`Options::new`] and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Where the shader should work.
    pub targets: Vec<Target>,
    /// How it is read and translated. The target of these is not looked at.
    pub translation: crate::Options,
    /// What your devices have, in place of what is guaranteed: for one target, or for all. The last that applies counts.
    pub limits: Vec<(Option<Target>, Limit, u32)>,
    /// If set, each translation is also read back and run beside the shader, as by [`roundtrip`](crate::roundtrip). The
    /// `translation` of these is not looked at.
    pub roundtrip: Option<crate::behaviour::Options>,
}

impl Options {
    /// The defaults for some targets.
    pub fn new(targets: Vec<Target>) -> Options {
        Options { targets, translation: crate::Options::new(reading::NEWEST), limits: Vec::new(), roundtrip: None }
    }
}

/// A shader that has been checked.
pub struct Shader<'a> {
    findings: Vec<Finding>,
    /// For each target that it could be read for.
    readings: Vec<(Target, Arc<Reading<'a>>)>,
    options: Options,
}

impl<'a> Shader<'a> {
    /// Translates the shader to each target and applies that target's rules. A target that [`translate`] would refuse
    /// always gets a finding for which [`Code::is_refusal`] holds.
    ///
    /// [`translate`]: crate::translate
    pub fn check(input: impl Into<Input<'a>>, options: &Options) -> Shader<'a> {
        let input = input.into();
        stack::with_enough(|| Shader::check_input(&input, options))
    }

    fn check_input(input: &Input<'a>, options: &Options) -> Shader<'a> {
        let (mut translator, mut findings) =
            (Translator::new(input.clone(), &options.translation), Findings::default());
        let (mut readings, mut translated_to) = (Vec::new(), Vec::new());
        for &target in &options.targets {
            let mut found = Vec::new();
            match translator.read(target) {
                Err(error) => refusals::of_reading(&mut translator, target, &error, &mut found),
                Ok(reading) => {
                    let translated = translator.translate(&reading, target);
                    match &translated {
                        Ok(translated) => costs::find(&reading, target, translated, &mut found),
                        Err(error) => refusals::of_backend(&mut translator, &reading, target, error, &mut found),
                    }
                    usage::find(&reading, target, translated.as_ref().ok(), options, &mut found);
                    found.extend(reading.source_warnings());
                    hazards::find(&reading, target, &mut found);
                    readings.push((target, reading));
                    translated_to.extend(translated.is_ok().then_some(target));
                }
            }
            findings.add(target, found);
        }
        for (target, finding) in behaviour::find(input, &translated_to, options) {
            findings.add(target, [finding]);
        }
        Shader { findings: findings.into_sorted(), readings, options: options.clone() }
    }

    /// Reads the shader for [`program`], and checks nothing.
    pub fn read(input: impl Into<Input<'a>>, options: &Options) -> Shader<'a> {
        let input = input.into();
        let readings = stack::with_enough(|| {
            let mut translator = Translator::new(input.clone(), &options.translation);
            options.targets.iter().filter_map(|&it| Some((it, translator.read(it).ok()?))).collect()
        });
        Shader { findings: Vec::new(), readings, options: options.clone() }
    }

    /// Errors first, then by place. What is the same for several targets is one finding.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Those of its entry points. Empty if it could not be read.
    pub fn stages(&self) -> Vec<Stage> {
        self.readings.first().map_or(Vec::new(), |(_, reading)| reading.stages())
    }
}

/// Compares the stages of one pipeline, in any order, for each target that all of them were read for. Each finding
/// comes with the index of the shader that it is in.
pub fn program(shaders: &[&Shader]) -> Vec<(usize, Finding)> {
    let mut findings: Vec<Findings> = shaders.iter().map(|_| Findings::default()).collect();
    for &(target, _) in shaders.first().map_or(&[][..], |first| &first.readings) {
        let reading = |shader: &&'_ Shader| shader.readings.iter().position(|(each, _)| *each == target);
        let Some(positions) = shaders.iter().map(reading).collect::<Option<Vec<_>>>() else { continue };
        let mut parts = Vec::new();
        for (index, (shader, position)) in shaders.iter().zip(positions).enumerate() {
            parts.extend(stages::parts(index, &shader.readings[position].1, &shader.options.translation));
        }
        for (index, finding) in stages::compare(&mut parts, target) {
            findings[index].add(target, [finding]);
        }
    }
    let numbered = |(index, each): (usize, Findings)| each.into_sorted().into_iter().map(move |it| (index, it));
    findings.into_iter().enumerate().flat_map(numbered).collect()
}
