//! The flags that only some targets have a use for.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command, Id};
use spivot::Target;

use crate::usage_error;

/// Some targets, in words and as a test.
type Audience = (&'static str, fn(Target) -> bool);

const SPIRV: Audience = ("SPIR-V", Target::is_spirv);
const METAL: Audience = ("Metal", is_metal);
const GLSL: Audience = ("GLSL", is_glsl);
const OPENGL: Audience = ("GLSL for OpenGL and ES", is_opengl);
const OPENGL_AND_METAL: Audience = ("GLSL for OpenGL and ES, and Metal", |it| is_opengl(it) || is_metal(it));

/// By the name of a flag's field, or of a struct of flags.
const AUDIENCES: [(&str, Audience); 10] = [
    ("without", SPIRV),
    ("spirv_version", SPIRV),
    ("keep_pointers", GLSL),
    ("plain_uniforms", OPENGL),
    ("flatten_uniforms", OPENGL),
    ("keep_names", OPENGL),
    ("wide_varyings", OPENGL_AND_METAL),
    ("bindings", METAL),
    ("BindingFlags", METAL),
    ("MetalFlags", METAL),
];

fn is_metal(target: Target) -> bool {
    target.extension() == "metal"
}

fn is_glsl(target: Target) -> bool {
    target.extension() == "glsl"
}

fn is_opengl(target: Target) -> bool {
    is_glsl(target) && !target.to_string().ends_with("-vulkan")
}

/// Those that a command line has. As a field, it must come before those that declare them, which take them away.
pub struct NarrowFlags(Vec<(Id, Audience)>);

impl NarrowFlags {
    /// A flag that does nothing for any of the targets is wrong usage.
    pub fn check(&self, targets: &[Target]) {
        if let Some((id, (audience, _))) = self.0.iter().find(|(_, (_, has))| !targets.iter().copied().any(has)) {
            let flag = id.as_str().replace('_', "-");
            usage_error(format_args!("--{flag} is only for {audience}, and there is no such target here"));
        }
    }
}

impl clap::FromArgMatches for NarrowFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<NarrowFlags, clap::Error> {
        let mut flags = Vec::new();
        for id in matches.ids().filter(|id| matches.value_source(id.as_str()) == Some(ValueSource::CommandLine)) {
            let Some(&(_, audience)) = AUDIENCES.iter().find(|(name, _)| id == name) else { continue };
            // The values of a group are the ids of its members that were given.
            let member = matches.try_get_one::<Id>(id.as_str()).ok().flatten();
            flags.push((member.unwrap_or(id).clone(), audience));
        }
        Ok(NarrowFlags(flags))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        NarrowFlags::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// It declares no flag of its own.
impl clap::Args for NarrowFlags {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
