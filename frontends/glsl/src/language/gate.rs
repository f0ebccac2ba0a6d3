//! The conditions under which a part of the language exists.

use super::{Extension, Language, Stages};

/// Stands for the version of a profile that has no such part.
pub const NEVER: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Api {
    Any,
    Vulkan,
    OpenGl,
    Legacy,
}

/// A version or an extension, and with it a stage and an API.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    desktop: u16,
    es: u16,
    /// Any one of these stands in for the version.
    instead: &'static [Extension],
    /// Unless empty, one of these is needed as well.
    also: &'static [Extension],
    stages: Stages,
    api: Api,
}

impl Gate {
    pub const ALWAYS: Gate = Gate::since(0, 0);

    pub const fn since(desktop: u16, es: u16) -> Gate {
        Gate { desktop, es, instead: &[], also: &[], stages: Stages::all(), api: Api::Any }
    }

    pub const fn any(extensions: &'static [Extension]) -> Gate {
        Gate::since(NEVER, NEVER).or(extensions)
    }

    /// Lets any of these extensions stand in for the version.
    pub const fn or(self, instead: &'static [Extension]) -> Gate {
        Gate { instead, ..self }
    }

    /// Asks for one of these extensions as well.
    pub const fn and(self, also: &'static [Extension]) -> Gate {
        Gate { also, ..self }
    }

    pub const fn only(self, stages: Stages) -> Gate {
        Gate { stages, ..self }
    }

    pub const fn vulkan(self) -> Gate {
        Gate { api: Api::Vulkan, ..self }
    }

    pub const fn opengl(self) -> Gate {
        Gate { api: Api::OpenGl, ..self }
    }

    /// For what SPIR-V's GLSL has removed: see `Language::is_legacy`.
    pub const fn legacy(self) -> Gate {
        Gate { api: Api::Legacy, ..self }
    }

    pub fn stages(self) -> Stages {
        self.stages
    }
}

impl Language {
    pub fn allows(&self, gate: Gate) -> bool {
        self.has_version_for(gate) && self.has_stage_for(gate) && self.has_api_for(gate) && self.has_extra_for(gate)
    }

    /// Says why a gate is not allowed, in words that follow a subject.
    pub fn missing(&self, gate: Gate) -> String {
        if !self.has_stage_for(gate) {
            return format!("is not available in {} shaders", self.stage.name());
        }
        if !self.has_api_for(gate) {
            return match gate.api {
                Api::Vulkan => "is only available for Vulkan",
                Api::Legacy => "is only available in OpenGL and WebGL shaders read with `--auto-bind`",
                _ => "is not available for Vulkan",
            }
            .to_string();
        }
        if self.has_version_for(gate) {
            return format!("needs {}", self.describe_extensions(gate.also));
        }
        let (profile, version) = if self.is_es { ("GLSL ES", gate.es) } else { ("GLSL", gate.desktop) };
        match (version, gate.instead) {
            (NEVER, []) if gate.desktop == gate.es => "does not exist".to_string(),
            (NEVER, []) => format!("is not available in {}", if self.is_es { profile } else { "desktop GLSL" }),
            (NEVER, extensions) => format!("needs {}", self.describe_extensions(extensions)),
            (_, extensions) if extensions.iter().any(|each| each.suits(self.is_es)) => {
                format!("needs {profile} {version} or {}", self.describe_extensions(extensions))
            }
            _ => format!("needs {profile} {version}"),
        }
    }

    fn has_version_for(&self, gate: Gate) -> bool {
        self.since(gate.desktop, gate.es) || self.has_any(gate.instead)
    }

    fn has_extra_for(&self, gate: Gate) -> bool {
        gate.also.is_empty() || self.has_any(gate.also)
    }

    fn has_stage_for(&self, gate: Gate) -> bool {
        gate.stages.contains(self.stage.bit())
    }

    fn has_api_for(&self, gate: Gate) -> bool {
        match gate.api {
            Api::Any => true,
            Api::Vulkan => self.is_vulkan,
            Api::OpenGl => !self.is_vulkan,
            Api::Legacy => self.is_legacy,
        }
    }

    /// Names the first of the alternatives that suits the profile: tables list the one to recommend first.
    fn describe_extensions(&self, extensions: &[Extension]) -> String {
        let best = extensions.iter().find(|each| each.suits(self.is_es)).or(extensions.first());
        format!("the extension {}", best.map_or("", |each| each.name()))
    }
}
