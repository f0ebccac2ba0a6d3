//! From the features that were written to the `OpCapability` and `OpExtension` instructions.

use spivot_ir::spirv::{Capability as C, EnumKind, Needs, Version};
use spivot_ir::{Op, Result, Span, unsupported};

use super::{Feature, Requirements};

pub struct Declared<'a> {
    pub capabilities: Vec<C>,
    pub extensions: Vec<&'a str>,
}

/// The capabilities whose every use the grammar or a rule here knows. Any other is kept if the source declared it.
#[rustfmt::skip]
const DERIVED_CAPABILITIES: &[C] = &[
    C::Matrix, C::Geometry, C::Tessellation, C::TessellationPointSize, C::GeometryPointSize, C::GeometryStreams,
    C::ClipDistance, C::CullDistance, C::SampleRateShading, C::DerivativeControl, C::InterpolationFunction,
    C::TransformFeedback, C::MultiViewport, C::ShaderLayer, C::ShaderViewportIndex, C::ShaderViewportIndexLayerEXT,
    C::DrawParameters, C::DeviceGroup, C::MultiView, C::DemoteToHelperInvocation, C::StencilExportEXT,
    C::Float16, C::Float64, C::Int8, C::Int16, C::Int64, C::Int64Atomics,
    C::StorageBuffer16BitAccess, C::UniformAndStorageBuffer16BitAccess, C::StoragePushConstant16,
    C::StorageInputOutput16, C::StorageBuffer8BitAccess, C::UniformAndStorageBuffer8BitAccess, C::StoragePushConstant8,
    C::Sampled1D, C::Image1D, C::SampledRect, C::ImageRect, C::SampledBuffer, C::ImageBuffer, C::SampledCubeArray,
    C::ImageCubeArray, C::StorageImageMultisample, C::ImageMSArray, C::InputAttachment, C::StorageImageExtendedFormats,
    C::StorageImageReadWithoutFormat, C::StorageImageWriteWithoutFormat, C::ImageQuery, C::ImageGatherExtended,
    C::MinLod, C::SparseResidency,
    C::VariablePointers, C::VariablePointersStorageBuffer, C::PhysicalStorageBufferAddresses, C::VulkanMemoryModel,
    C::WorkgroupMemoryExplicitLayoutKHR, C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
    C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
    C::GroupNonUniform, C::GroupNonUniformVote, C::GroupNonUniformArithmetic, C::GroupNonUniformBallot,
    C::GroupNonUniformShuffle, C::GroupNonUniformShuffleRelative, C::GroupNonUniformClustered, C::GroupNonUniformQuad,
    C::ShaderNonUniform, C::RuntimeDescriptorArray,
    C::UniformBufferArrayDynamicIndexing, C::StorageBufferArrayDynamicIndexing, C::SampledImageArrayDynamicIndexing,
    C::StorageImageArrayDynamicIndexing, C::InputAttachmentArrayDynamicIndexing,
    C::UniformTexelBufferArrayDynamicIndexing, C::StorageTexelBufferArrayDynamicIndexing,
    C::UniformBufferArrayNonUniformIndexing, C::StorageBufferArrayNonUniformIndexing,
    C::SampledImageArrayNonUniformIndexing, C::StorageImageArrayNonUniformIndexing,
    C::InputAttachmentArrayNonUniformIndexing, C::UniformTexelBufferArrayNonUniformIndexing,
    C::StorageTexelBufferArrayNonUniformIndexing,
];

/// Extensions whose every use is known though they bring no capability.
const DERIVED_EXTENSIONS: &[&str] = &[
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_terminate_invocation",
];

/// Extensions that are written against a later SPIR-V than 1.0.
#[rustfmt::skip]
const EXTENSION_VERSIONS: &[(Version, &[&str])] = &[
    (Version(1, 2), &["SPV_KHR_float_controls2"]),
    (Version(1, 3), &[
        "SPV_EXT_long_vector", "SPV_EXT_physical_storage_buffer", "SPV_EXT_shader_subgroup_partitioned",
        "SPV_KHR_cooperative_matrix", "SPV_KHR_physical_storage_buffer", "SPV_KHR_quad_control",
        "SPV_KHR_subgroup_rotate", "SPV_KHR_subgroup_uniform_control_flow", "SPV_KHR_vulkan_memory_model",
        "SPV_NV_cooperative_matrix", "SPV_NV_shader_sm_builtins", "SPV_NV_shader_subgroup_partitioned",
        "SPV_QCOM_cooperative_matrix_conversion",
    ]),
    (Version(1, 4), &[
        "SPV_AMDX_shader_enqueue", "SPV_EXT_mesh_shader", "SPV_EXT_opacity_micromap",
        "SPV_EXT_shader_invocation_reorder", "SPV_KHR_opacity_micromap", "SPV_KHR_ray_cull_mask", "SPV_KHR_ray_tracing",
        "SPV_KHR_ray_tracing_position_fetch", "SPV_KHR_workgroup_memory_explicit_layout",
        "SPV_NV_cluster_acceleration_structure", "SPV_NV_displacement_micromap", "SPV_NV_linear_swept_spheres",
        "SPV_NV_ray_tracing_motion_blur", "SPV_NV_shader_invocation_reorder", "SPV_QCOM_image_processing",
        "SPV_QCOM_image_processing2", "SPV_QCOM_image_processing3",
    ]),
    (Version(1, 6), &[
        "SPV_ARM_cooperative_matrix_layouts", "SPV_NV_cooperative_matrix2", "SPV_NV_cooperative_matrix_decode_vector",
        "SPV_NV_cooperative_vector", "SPV_NV_tensor_addressing",
    ]),
];

/// Those of `EXTENSION_VERSIONS` that validators refuse in an earlier version.
#[rustfmt::skip]
const VERSIONS_ENFORCED: &[&str] = &[
    "SPV_EXT_mesh_shader", "SPV_EXT_shader_invocation_reorder", "SPV_KHR_opacity_micromap",
    "SPV_KHR_vulkan_memory_model", "SPV_KHR_workgroup_memory_explicit_layout", "SPV_NV_cluster_acceleration_structure",
    "SPV_NV_linear_swept_spheres", "SPV_NV_shader_invocation_reorder", "SPV_QCOM_cooperative_matrix_conversion",
    "SPV_QCOM_image_processing", "SPV_QCOM_image_processing2",
];

fn needs_of(capability: C) -> Option<&'static Needs> {
    Feature::capability(capability).needs()
}

/// Whether declaring `declared` declares `wanted`.
fn implies(declared: C, wanted: C) -> bool {
    declared == wanted || needs_of(declared).is_some_and(|needs| needs.capabilities.iter().any(|&c| implies(c, wanted)))
}

fn as_capability(feature: Feature) -> Option<C> {
    if let Feature::Enumerant(EnumKind::Capability, value) = feature { Some(C(value)) } else { None }
}

fn is_derived_extension(name: &str) -> bool {
    let capabilities = EnumKind::Capability.info().enumerants;
    DERIVED_EXTENSIONS.contains(&name) || capabilities.iter().any(|each| each.needs().extensions.contains(&name))
}

impl<'a> Requirements<'a> {
    pub fn resolve(mut self) -> Result<Declared<'a>> {
        self.span = Span::NONE;
        self.note_unstored_types();
        self.note_mixed_buffers();
        // The rules go by the types of pointers, and an untyped one tells them nothing.
        let has_untyped = self.features.iter().any(|&(feature, _)| feature == Feature::Op(Op::TypeUntypedPointerKHR));
        for &capability in &self.module.origin.capabilities {
            if has_untyped || !DERIVED_CAPABILITIES.contains(&capability) {
                self.require(capability);
            }
        }
        self.choose_capabilities();
        self.choose_extensions()?;
        let capabilities = self.capabilities().filter(|&capability| capability != C::Matrix);
        let mut declared = Declared { capabilities: capabilities.collect(), extensions: self.extensions };
        declared.capabilities.sort_unstable();
        declared.extensions.sort_unstable();
        declared.extensions.dedup();
        Ok(declared)
    }

    fn capabilities(&self) -> impl Iterator<Item = C> {
        self.features.iter().filter_map(|&(feature, _)| as_capability(feature))
    }

    /// The features that satisfy `wanted`, with those that leave the least choice first: they may settle the others.
    fn by_choice(&self, choices: impl Fn(Feature, &Needs) -> Option<usize>) -> Vec<(Feature, &'static Needs, Span)> {
        let known = self.features.iter().filter_map(|&(feature, span)| Some((feature, feature.needs()?, span)));
        let mut found: Vec<_> = known.filter(|&(feature, needs, _)| choices(feature, needs).is_some()).collect();
        found.sort_by_key(|&(feature, needs, _)| choices(feature, needs));
        found
    }

    fn choose_capabilities(&mut self) {
        let choices = |feature, needs: &Needs| {
            let is_met = as_capability(feature).is_some() || matches!(needs.capabilities, [] | [C::Shader, ..]);
            (!is_met).then_some(needs.capabilities.len())
        };
        for (_, needs, span) in self.by_choice(choices) {
            let is_implied = |&wanted: &C| self.capabilities().any(|declared| implies(declared, wanted));
            if needs.capabilities.len() > 1 && needs.capabilities.iter().any(is_implied) {
                continue;
            }
            let cost = |&capability: &C| {
                let is_core = needs_of(capability).is_some_and(|needs| needs.since <= self.version());
                let has_extension = needs_of(capability).is_some_and(|needs| !needs.extensions.is_empty());
                let is_declared = self.module.origin.capabilities.iter().any(|&each| implies(each, capability));
                (matches!(capability, C::Kernel | C::Addresses), !is_core && !has_extension, !is_declared, !is_core)
            };
            if let Some(cheapest) = needs.capabilities.iter().copied().min_by_key(cost) {
                self.span = span;
                self.require(cheapest);
            }
        }
    }

    fn choose_extensions(&mut self) -> Result<()> {
        let (module, version) = (self.module, self.version());
        let declared = || module.origin.extensions.iter().map(|&name| module.str(name));
        self.extensions.extend(declared().filter(|name| !is_derived_extension(name)));
        // It is as old as SPIR-V, but shaders have it only by this extension.
        self.extensions.extend(self.has(C::Groups).then_some("SPV_AMD_shader_ballot"));
        let choices = |_, needs: &Needs| match needs.until < version {
            true => Some(0),
            false => (needs.since > version).then_some(1 + needs.extensions.len()),
        };
        for (feature, needs, span) in self.by_choice(choices) {
            if needs.until < version {
                return Err(unsupported!(span, "{feature} is no longer in {}", self.environment));
            }
            let cost = |&name: &&str| {
                (!self.extensions.contains(&name), declared().all(|each| each != name), !name.starts_with("SPV_KHR"))
            };
            let since = match needs.extensions.iter().copied().min_by_key(cost) {
                Some(name) => {
                    self.extensions.push(name);
                    // Compilers use most of them with earlier versions, and validators let that pass.
                    let stated =
                        EXTENSION_VERSIONS.iter().find(|row| row.1.contains(&name)).map_or(version, |row| row.0);
                    let used_with = module.origin.version.filter(|_| !VERSIONS_ENFORCED.contains(&name));
                    stated.min(used_with.unwrap_or(stated))
                }
                None if comes_with_capability(feature, needs) => version,
                None => needs.since,
            };
            if since > version {
                return Err(self.environment.too_old(span, feature, since));
            }
        }
        Ok(())
    }
}

/// Whether the feature is there whenever its capability is, though the grammar names no extension for it.
fn comes_with_capability(feature: Feature, needs: &Needs) -> bool {
    let is_as_new = |&capability: &C| {
        needs_of(capability).is_some_and(|its| its.since >= needs.since && !its.extensions.is_empty())
    };
    let is_capability = as_capability(feature).is_some();
    needs.since == Version::NEVER
        || !is_capability && !needs.capabilities.is_empty() && needs.capabilities.iter().all(is_as_new)
}
