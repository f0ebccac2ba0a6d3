//! The ways out and back.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::target::Family;
use crate::{Language, ParseError, Target};

/// A target that spivot can read back with its bindings: SPIR-V or GLSL for Vulkan, or Metal.
///
/// It parses from, and displays as, `"glsl"`, `"msl"`, `"spirv"` or the name of another such target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Route(Target);

const NAMED_ROUTES: [(&str, Route); 3] = [("glsl", Route::GLSL), ("msl", Route::METAL), ("spirv", Route::SPIRV)];

impl Route {
    /// Through `glsl460-vulkan`.
    pub const GLSL: Route = Route(Target { family: Family::VulkanGlsl, version: (4, 60) });
    /// Through `msl3.2`.
    pub const METAL: Route = Route(Target { family: Family::MacOs, version: (3, 2) });
    /// Through `vulkan1.3`.
    pub const SPIRV: Route = Route(Target { family: Family::Vulkan, version: (1, 3) });

    /// What the shader is translated to.
    pub fn target(self) -> Target {
        self.0
    }

    pub(super) fn language(self) -> Language {
        match self.0.family {
            Family::MacOs | Family::Ios => Language::Metal,
            Family::Vulkan => Language::SpirvAssembly,
            _ => Language::Glsl,
        }
    }
}

impl FromStr for Route {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Route, ParseError> {
        let keeps_bindings = |target: &Target| {
            matches!(
                target.family,
                Family::Vulkan | Family::VulkanGlsl | Family::VulkanEssl | Family::MacOs | Family::Ios
            )
        };
        let named = NAMED_ROUTES.iter().find(|row| row.0 == name).map(|row| row.1);
        named.or_else(|| name.parse().ok().filter(keeps_bindings).map(Route)).ok_or_else(|| ParseError {
            expected: "glsl, msl, spirv, or a target for Vulkan or Metal such as vulkan1.1, essl310-vulkan or msl2.4",
            found: name.into(),
        })
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match NAMED_ROUTES.iter().find(|row| row.1 == *self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "{}", self.0),
        }
    }
}

impl Serialize for Route {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
