//! The APIs that a module can be written for.

use spivot_ir::spirv::Version;
use spivot_ir::{Error, Span, unsupported};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Environment {
    Vulkan1_0,
    Vulkan1_1,
    Vulkan1_2,
    Vulkan1_3,
    Vulkan1_4,
    OpenGl4_5,
}

impl Environment {
    /// Vulkan's versions, lowest first, then OpenGL.
    pub const ALL: [Environment; 6] =
        [Self::Vulkan1_0, Self::Vulkan1_1, Self::Vulkan1_2, Self::Vulkan1_3, Self::Vulkan1_4, Self::OpenGl4_5];

    /// The newest SPIR-V that it takes, which is the one written.
    pub fn version(self) -> Version {
        match self {
            Self::Vulkan1_0 | Self::OpenGl4_5 => Version(1, 0),
            Self::Vulkan1_1 => Version(1, 3),
            Self::Vulkan1_2 => Version(1, 5),
            Self::Vulkan1_3 | Self::Vulkan1_4 => Version(1, 6),
        }
    }

    /// As `spirv-val --target-env` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vulkan1_0 => "vulkan1.0",
            Self::Vulkan1_1 => "vulkan1.1",
            Self::Vulkan1_2 => "vulkan1.2",
            Self::Vulkan1_3 => "vulkan1.3",
            Self::Vulkan1_4 => "vulkan1.4",
            Self::OpenGl4_5 => "opengl4.5",
        }
    }

    pub fn is_vulkan(self) -> bool {
        self != Self::OpenGl4_5
    }

    /// Whether `LocalSizeId` may be used. SPIR-V has it from 1.2, but Vulkan only from 1.3.
    pub(crate) fn has_size_ids(self) -> bool {
        self.version() >= Version(1, 6)
    }

    /// The refusal of something that came with SPIR-V `since`.
    pub(crate) fn too_old(self, span: Span, what: impl std::fmt::Display, since: Version) -> Error {
        match Self::ALL.into_iter().find(|each| each.version() >= since) {
            Some(lowest) => unsupported!(span, "{what} is not in {self}; the lowest target that has it is {lowest}"),
            None => unsupported!(span, "{what} is not in {self}"),
        }
    }
}

impl std::fmt::Display for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
