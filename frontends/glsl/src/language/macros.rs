//! The macros that the language defines before the first line.

use spivot_preprocess::Predefined;

use super::{Extension, Options, Stage};

pub struct Macros {
    stage: Stage,
    is_vulkan: bool,
    version: u32,
    is_es: bool,
    is_compatibility: bool,
}

impl Macros {
    pub fn new(options: &Options) -> Macros {
        let &Options { stage, is_vulkan, .. } = options;
        // A shader without `#version` is ES 100 to WebGL, and nothing that SPIR-V can be made from otherwise.
        Macros { stage, is_vulkan, version: 100, is_es: true, is_compatibility: false }
    }
}

impl Predefined for Macros {
    fn version(&mut self, number: u32, profile: Option<&str>) {
        self.version = number;
        self.is_es = number == 100 || profile == Some("es");
        self.is_compatibility = profile == Some("compatibility");
    }

    fn value(&self, name: &str) -> Option<u32> {
        let is_defined = match name {
            "VULKAN" => return self.is_vulkan.then_some(100),
            "GL_SPIRV" => return (!self.is_vulkan).then_some(100),
            _ if !name.starts_with("GL_") => false,
            "GL_ES" => self.is_es,
            "GL_FRAGMENT_PRECISION_HIGH" => self.is_es || self.version >= 130,
            "GL_es_profile" => self.is_es && self.version >= 300,
            "GL_core_profile" => !self.is_es && self.version >= 150,
            "GL_compatibility_profile" => self.is_compatibility,
            _ if name == self.stage.macro_name() => !self.is_es,
            _ => Extension::named(name).is_some_and(|extension| extension.suits(self.is_es)),
        };
        is_defined.then_some(1)
    }
}
