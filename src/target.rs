//! The names of what can be translated to.

use std::fmt;
use std::str::FromStr;

use spivot_ir::spirv::Version;

/// A language with its version and environment, parsed from a name such as `"vulkan1.2"` or `"msl3.0-ios"`.
///
/// ```
/// let target: spivot::Target = "msl3.0-ios".parse()?;
/// assert_eq!(target.extension(), "metal");
/// assert!(spivot::Target::all().any(|each| each == target));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub(crate) family: Family,
    pub(crate) version: (u8, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    Vulkan,
    OpenGl,
    MacOs,
    Ios,
    /// In GLSL the minor version has two digits.
    VulkanGlsl,
    VulkanEssl,
    Glsl,
    Essl,
    /// It has no versions.
    Wgsl,
}

const METAL_VERSIONS: &[(u8, u8)] = &[(2, 0), (2, 1), (2, 2), (2, 3), (2, 4), (3, 0), (3, 1), (3, 2), (4, 0)];

impl Family {
    const ALL: [Family; 9] = [
        Family::Vulkan,
        Family::OpenGl,
        Family::MacOs,
        Family::Ios,
        Family::VulkanGlsl,
        Family::VulkanEssl,
        Family::Glsl,
        Family::Essl,
        Family::Wgsl,
    ];

    /// What comes before and after the version in a name, and the versions.
    fn spelling(self) -> (&'static str, &'static str, &'static [(u8, u8)]) {
        match self {
            Family::Vulkan => ("vulkan", "", &[(1, 0), (1, 1), (1, 2), (1, 3), (1, 4)]),
            Family::OpenGl => ("opengl", "", &[(4, 5)]),
            Family::MacOs => ("msl", "", METAL_VERSIONS),
            Family::Ios => ("msl", "-ios", METAL_VERSIONS),
            Family::VulkanGlsl => ("glsl", "-vulkan", &[(4, 50), (4, 60)]),
            Family::VulkanEssl => ("essl", "-vulkan", &[(3, 10), (3, 20)]),
            Family::Glsl => {
                ("glsl", "", &[(1, 20), (3, 30), (4, 0), (4, 10), (4, 20), (4, 30), (4, 40), (4, 50), (4, 60)])
            }
            Family::Essl => ("essl", "", &[(1, 0), (3, 0), (3, 10), (3, 20)]),
            Family::Wgsl => ("wgsl", "", if cfg!(feature = "wgsl") { &[(1, 0)] } else { &[] }),
        }
    }
}

impl Target {
    /// Every target that this version of spivot has.
    pub fn all() -> impl Iterator<Item = Target> {
        Family::ALL
            .into_iter()
            .flat_map(|family| family.spelling().2.iter().map(move |&version| Target { family, version }))
    }

    /// The usual extension of a file with the output, without its dot.
    pub fn extension(self) -> &'static str {
        match self.family {
            Family::Vulkan | Family::OpenGl => "spv",
            Family::MacOs | Family::Ios => "metal",
            Family::VulkanGlsl | Family::VulkanEssl | Family::Glsl | Family::Essl => "glsl",
            Family::Wgsl => "wgsl",
        }
    }

    /// Whether the output is a SPIR-V module.
    pub fn is_spirv(self) -> bool {
        matches!(self.family, Family::Vulkan | Family::OpenGl)
    }
}

impl Target {
    /// Every translation reports it, so it is put together without the cost of `fmt`.
    pub(crate) fn name(self) -> String {
        let ((prefix, suffix, _), (major, minor)) = (self.family.spelling(), self.version);
        let digit = |number: u8| char::from(b'0' + number % 10);
        let mut name = String::with_capacity(16) + prefix;
        match self.family {
            Family::VulkanGlsl | Family::VulkanEssl | Family::Glsl | Family::Essl => {
                name.extend([major, minor / 10, minor].map(digit))
            }
            Family::Wgsl => {}
            _ => name.extend([digit(major), '.', digit(minor)]),
        }
        name + suffix
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name())
    }
}

impl FromStr for Target {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Target, ParseError> {
        Target::all().find(|target| target.to_string() == name).ok_or_else(|| ParseError {
            expected: "vulkan1.0 to vulkan1.4, opengl4.5, glsl450-vulkan, glsl460-vulkan, essl310-vulkan, \
                       essl320-vulkan, glsl120, glsl330 to glsl460, essl100, essl300 to essl320, \
                       msl2.0 to msl4.0 with or without -ios, or wgsl",
            found: name.into(),
        })
    }
}

/// A version of SPIR-V, parsed from `"1.0"` to `"1.6"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpirvVersion(pub(crate) Version);

impl FromStr for SpirvVersion {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<SpirvVersion, ParseError> {
        let version = Version::parse(name).filter(|version| (Version(1, 0)..=Version::LATEST).contains(version));
        version.map(SpirvVersion).ok_or_else(|| ParseError { expected: "1.0 to 1.6", found: name.into() })
    }
}

/// A name that this version of spivot does not know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub(crate) expected: &'static str,
    pub(crate) found: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "expected {}, not {:?}", self.expected, self.found)
    }
}

impl std::error::Error for ParseError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_back() {
        for target in Target::all() {
            assert_eq!(target.to_string().parse(), Ok(target));
        }
        assert_eq!("msl2.1-ios".parse(), Ok(Target { family: Family::Ios, version: (2, 1) }));
        assert!("msl2.9".parse::<Target>().is_err());
    }
}
