//! One input for one target, to a file or to standard output.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
use spivot::{Input, Options, Target};

use super::Arguments;
use crate::reading::{TARGET_FOR_READING, read_reflection};
use crate::{files, report, report_all, usage_error};

/// An output's extension, and the target that it picks.
const DEFAULT_TARGETS: [(&str, &str); 6] = [
    ("metal", "msl3.2"),
    ("msl", "msl3.2"),
    ("glsl", "glsl460-vulkan"),
    ("wgsl", "wgsl"),
    ("spv", "vulkan1.3"),
    ("spvasm", "vulkan1.3"),
];

impl Arguments {
    fn output(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new("-"))
    }

    fn check_usage(&self) {
        let only_reads = self.preprocess_only || self.output.is_none() && self.dump_ir.as_deref() == Some("read");
        if self.target().is_none() && !only_reads {
            usage_error("give a --target, or an output that ends in .metal, .msl, .glsl, .wgsl, .spv or .spvasm");
        }
        if !self.preprocess_only {
            self.target().into_iter().for_each(|target| self.narrow_flags.check(&[target]));
        }
        let paths: Vec<&Path> =
            [Some(self.output()), self.reflect.as_deref(), self.depfile.as_deref()].into_iter().flatten().collect();
        if (1..paths.len()).any(|index| paths[..index].contains(&paths[index])) {
            usage_error("two outputs cannot go to the same place");
        }
    }

    fn has_extension(&self, wanted: &str) -> bool {
        self.output.as_deref().and_then(Path::extension).is_some_and(|found| found.eq_ignore_ascii_case(wanted))
    }

    fn target(&self) -> Option<Target> {
        let by_extension =
            || DEFAULT_TARGETS.iter().find(|(extension, _)| self.has_extension(extension))?.1.parse().ok();
        self.targets.first().copied().or_else(by_extension)
    }
}

/// The contents of the files to write, and the names of those that were included.
type Products<'a> = (Vec<(&'a Path, Vec<u8>)>, Vec<String>);

pub fn run(arguments: &Arguments, input: &Path) -> Result<()> {
    arguments.check_usage();
    let opened = arguments.open(input)?;
    let mut options = arguments.options(arguments.target().map_or_else(|| TARGET_FOR_READING.parse(), Ok)?)?;
    options.dump_ir.clone_from(&arguments.dump_ir);
    options.assembly = arguments.output.is_none() || arguments.has_extension("spvasm");
    options.restore = arguments.restore.as_deref().map(read_reflection).transpose()?;

    let (mut outputs, includes) = if arguments.preprocess_only {
        let preprocessed = spivot::preprocess(opened.input(), &options)?;
        report_all(&preprocessed.warnings);
        (vec![(arguments.output(), preprocessed.text.into_bytes())], preprocessed.includes)
    } else if arguments.target().is_none() {
        return files::write_standard_output(spivot::dump_ir(opened.input(), &options)?.as_bytes());
    } else {
        translate(arguments, opened.input(), options)?
    };
    if let Some(depfile) = &arguments.depfile {
        outputs.push((depfile, opened.dependency_rule(arguments.output(), &includes)?.into_bytes()));
    }
    files::write_all(&outputs)
}

fn translate<'a>(arguments: &'a Arguments, input: Input, mut options: Options) -> Result<Products<'a>> {
    let output = arguments.output();
    options.assembly |= files::is_standard_stream(output) && std::io::stdout().is_terminal();
    let translation = spivot::translate(input, &options)?;
    if let Some(step) = options.dump_ir.filter(|_| translation.ir.is_empty()) {
        usage_error(format_args!("{} has no step `{step}`; --dump-ir=all shows them all", options.target));
    }
    report_all(&translation.warnings);
    for dump in &translation.ir {
        let text = format!("// after {}\n{}", dump.step, dump.text);
        if files::is_standard_stream(output) { report(text) } else { files::write_standard_output(text.as_bytes())? }
    }
    let reflection = arguments.reflect.as_deref().map(|path| (path, translation.reflection.to_json().into_bytes()));
    Ok(([(output, translation.output.into_bytes())].into_iter().chain(reflection).collect(), translation.includes))
}
