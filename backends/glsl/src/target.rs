//! GLSL's versions, and the extensions that one output asks for.

use spivot_backend_text::with_number;
use spivot_ir::{Result, Span, unsupported};

use crate::features::{Availability, Feature, NEVER};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Desktop,
    Es,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub profile: Profile,
    /// As in `#version`.
    pub version: u16,
    pub is_vulkan: bool,
}

impl Target {
    fn availability(self, feature: &Feature) -> Availability {
        if self.profile == Profile::Es { feature.es } else { feature.desktop }
    }

    /// Desktop GLSL for Vulkan needs nothing emulated.
    pub(crate) fn is_complete(self) -> bool {
        self.is_vulkan && self.profile == Profile::Desktop
    }

    /// Whether precision qualifiers have a meaning.
    pub(crate) fn has_precisions(self) -> bool {
        self.is_vulkan || self.profile == Profile::Es
    }

    #[inline]
    pub(crate) fn has_in_core(self, feature: &Feature) -> bool {
        (self.version >= self.availability(feature).core) & (self.is_vulkan | !feature.needs_vulkan)
    }

    /// Whether the target has the feature, with or without an extension.
    pub(crate) fn has(self, feature: &Feature) -> bool {
        self.version >= self.availability(feature).first() && (self.is_vulkan || !feature.needs_vulkan)
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let language = if self.profile == Profile::Es { "essl" } else { "glsl" };
        write!(f, "{language}{}{}", self.version, if self.is_vulkan { "-vulkan" } else { "" })
    }
}

/// Everything that is written and that some version lacks goes through `require`.
pub struct Requirements {
    pub target: Target,
    extensions: Vec<&'static str>,
}

impl Requirements {
    pub fn new(target: Target) -> Requirements {
        Requirements { target, extensions: Vec::new() }
    }

    /// Asks for the feature's extension if the target needs it. The error has no span; the caller knows the place.
    #[inline]
    pub fn require(&mut self, feature: &Feature) -> Result<()> {
        if self.target.has_in_core(feature) { Ok(()) } else { self.require_more(feature) }
    }

    #[inline(never)]
    fn require_more(&mut self, feature: &Feature) -> Result<()> {
        let availability = self.target.availability(feature);
        if !self.target.has(feature) {
            return Err(self.refusal(feature.name, feature));
        }
        if self.target.version < availability.core && !self.extensions.contains(&availability.extension) {
            self.extensions.push(availability.extension);
        }
        Ok(())
    }

    /// Says that `what` needs the lowest target that has the feature.
    #[cold]
    pub fn refusal(&self, what: &str, feature: &Feature) -> spivot_ir::Error {
        let target = self.target;
        let profile = if target.availability(feature).first() == NEVER { Profile::Desktop } else { target.profile };
        let mut first = Target { profile, is_vulkan: target.is_vulkan || feature.needs_vulkan, ..target };
        let version = first.availability(feature).first();
        // Not every version is a target.
        first.version = version.max(match (first.is_vulkan, profile) {
            (false, Profile::Desktop) if version <= 120 => 120,
            (false, Profile::Desktop) => 330,
            (true, Profile::Desktop) => 450,
            (false, Profile::Es) => 100,
            (true, Profile::Es) => 310,
        });
        unsupported!(Span::NONE, "{what} needs {first} or later, and the target is {target}")
    }

    /// The `#version` and `#extension` lines.
    pub fn directives(&mut self) -> String {
        let is_es = self.target.profile == Profile::Es && self.target.version > 100;
        let mut text = with_number("#version ", self.target.version, if is_es { " es\n" } else { "\n" });
        self.extensions.sort_unstable();
        self.extensions.iter().for_each(|extension| text.extend(["#extension ", extension, " : require\n"]));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features as has;

    fn check(profile: Profile, version: u16, is_vulkan: bool, feature: &Feature, expected: &str) {
        let mut requirements = Requirements::new(Target { profile, version, is_vulkan });
        let outcome = requirements.require(feature).map(|()| requirements.directives());
        assert_eq!(outcome.unwrap_or_else(|error| error.to_string()), expected);
    }

    #[test]
    fn an_extension_is_asked_for_only_before_the_core_version() {
        let with = "#version 450\n#extension GL_ARB_shader_draw_parameters : require\n";
        check(Profile::Desktop, 450, true, &has::DRAW_PARAMETERS, with);
        check(Profile::Es, 320, false, &has::GEOMETRY, "#version 320 es\n");
        let with = "#version 310 es\n#extension GL_EXT_geometry_shader : require\n";
        check(Profile::Es, 310, false, &has::GEOMETRY, with);
    }

    #[test]
    fn a_refusal_names_the_lowest_version() {
        let message = "a ray query needs glsl460-vulkan or later, and the target is glsl450";
        check(Profile::Desktop, 450, false, &has::RAY_QUERY, message);
        check(
            Profile::Es,
            320,
            false,
            &has::DOUBLE,
            "the type double needs glsl330 or later, and the target is essl320",
        );
    }
}
