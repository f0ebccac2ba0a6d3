//! The extensions that a shader can enable, and what enabling one brings or asks for.

use spivot_ir::spirv::Version;

use super::Stages;
use Extension::*;

macro_rules! extensions {
    ($($name:ident)*) => {
        /// An extension, by its name without `GL_`.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Extension { $($name),* }

        const ALL: &[(&str, Extension)] = &[$((concat!("GL_", stringify!($name)), $name)),*];
    };
}

// Sorted, for `Extension::named`.
extensions! {
    AMD_gcn_shader AMD_gpu_shader_half_float AMD_gpu_shader_half_float_fetch AMD_gpu_shader_int16 AMD_shader_ballot
    AMD_shader_early_and_late_fragment_tests AMD_shader_explicit_vertex_parameter AMD_shader_fragment_mask
    AMD_shader_image_load_store_lod AMD_shader_trinary_minmax AMD_texture_gather_bias_lod ANDROID_extension_pack_es31a
    ARB_arrays_of_arrays ARB_compute_shader ARB_conservative_depth ARB_cull_distance ARB_derivative_control
    ARB_draw_instanced ARB_enhanced_layouts ARB_explicit_attrib_location ARB_explicit_uniform_location
    ARB_fragment_coord_conventions ARB_fragment_shader_interlock ARB_gpu_shader5 ARB_gpu_shader_fp64
    ARB_gpu_shader_int64 ARB_post_depth_coverage ARB_sample_shading ARB_separate_shader_objects
    ARB_shader_atomic_counter_ops ARB_shader_atomic_counters ARB_shader_ballot ARB_shader_bit_encoding ARB_shader_clock
    ARB_shader_draw_parameters ARB_shader_group_vote ARB_shader_image_load_store ARB_shader_image_size
    ARB_shader_stencil_export ARB_shader_storage_buffer_object ARB_shader_texture_image_samples ARB_shader_texture_lod
    ARB_shader_viewport_layer_array ARB_shading_language_420pack ARB_shading_language_include
    ARB_shading_language_packing ARB_sparse_texture2 ARB_sparse_texture_clamp ARB_tessellation_shader
    ARB_texture_cube_map_array ARB_texture_gather ARB_texture_multisample ARB_texture_query_levels ARB_texture_query_lod
    ARB_texture_rectangle ARB_uniform_buffer_object ARB_vertex_attrib_64bit ARB_viewport_array ARM_shader_core_builtins
    ARM_tensors ARM_tensors_bfloat16 ARM_tensors_float_e4m3 ARM_tensors_float_e5m2 EXT_abort EXT_bfloat16
    EXT_blend_func_extended EXT_buffer_reference EXT_buffer_reference2 EXT_buffer_reference_uvec2 EXT_clip_cull_distance
    EXT_conservative_depth EXT_control_flow_attributes EXT_control_flow_attributes2 EXT_cooperative_matrix_maintenance1
    EXT_debug_printf EXT_demote_to_helper_invocation EXT_descriptor_heap EXT_device_group EXT_draw_buffers
    EXT_draw_instanced EXT_expect_assume EXT_float_e2m1 EXT_float_e2m3 EXT_float_e3m2 EXT_float_e4m3 EXT_float_e5m2
    EXT_float_mxint8 EXT_float_ue8m0 EXT_frag_depth EXT_fragment_invocation_density EXT_fragment_shader_barycentric
    EXT_fragment_shading_rate EXT_function_control_attributes EXT_geometry_point_size EXT_geometry_shader
    EXT_gpu_shader5 EXT_integer_dot_product EXT_long_vector EXT_maximal_reconvergence EXT_mesh_shader EXT_multiview
    EXT_nontemporal_keyword EXT_nonuniform_qualifier EXT_null_initializer EXT_opacity_micromap
    EXT_opacity_micromap_ray_query_mode EXT_optional_input_attachment_index EXT_post_depth_coverage
    EXT_primitive_bounding_box EXT_ray_cull_mask EXT_ray_flags_primitive_culling EXT_ray_query EXT_ray_tracing
    EXT_ray_tracing_position_fetch EXT_samplerless_texture_functions EXT_scalar_block_layout EXT_shader_16bit_storage
    EXT_shader_64bit_indexing EXT_shader_8bit_storage EXT_shader_atomic_float EXT_shader_atomic_float2
    EXT_shader_atomic_int64 EXT_shader_explicit_arithmetic_types EXT_shader_explicit_arithmetic_types_float16
    EXT_shader_explicit_arithmetic_types_float32 EXT_shader_explicit_arithmetic_types_float64
    EXT_shader_explicit_arithmetic_types_int16 EXT_shader_explicit_arithmetic_types_int32
    EXT_shader_explicit_arithmetic_types_int64 EXT_shader_explicit_arithmetic_types_int8 EXT_shader_image_int64
    EXT_shader_image_load_formatted EXT_shader_implicit_conversions EXT_shader_integer_mix EXT_shader_invocation_reorder
    EXT_shader_io_blocks EXT_shader_non_constant_global_initializers EXT_shader_quad_control EXT_shader_realtime_clock
    EXT_shader_subgroup_extended_types_float16 EXT_shader_subgroup_extended_types_int16
    EXT_shader_subgroup_extended_types_int64 EXT_shader_subgroup_extended_types_int8 EXT_shader_texture_lod
    EXT_shader_tile_image EXT_shadow_samplers EXT_shared_memory_block EXT_spec_constant_composites EXT_spirv_intrinsics
    EXT_split_barrier EXT_structured_descriptor_heap EXT_subgroup_uniform_control_flow EXT_terminate_invocation
    EXT_tessellation_point_size EXT_tessellation_shader EXT_texture_array EXT_texture_buffer EXT_texture_cube_map_array
    EXT_texture_offset_non_const EXT_texture_shadow_lod EXT_uniform_buffer_unsized_array GOOGLE_cpp_style_line_directive
    GOOGLE_include_directive INTEL_shader_integer_functions2 KHR_blend_equation_advanced KHR_compute_shader_derivatives
    KHR_cooperative_matrix KHR_memory_scope_semantics KHR_shader_subgroup_arithmetic KHR_shader_subgroup_ballot
    KHR_shader_subgroup_basic KHR_shader_subgroup_clustered KHR_shader_subgroup_quad KHR_shader_subgroup_rotate
    KHR_shader_subgroup_shuffle KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_vote KHR_vulkan_glsl
    NVX_multiview_per_view_attributes NV_cluster_acceleration_structure NV_compute_shader_derivatives
    NV_conservative_raster_underestimation NV_cooperative_matrix NV_cooperative_matrix2
    NV_cooperative_matrix_decode_vector NV_cooperative_vector NV_desktop_lowp_mediump NV_displacement_micromap
    NV_explicit_typecast NV_fragment_shader_barycentric NV_geometry_shader_passthrough NV_gpu_shader5
    NV_integer_cooperative_matrix NV_linear_swept_spheres NV_mesh_shader NV_push_constant_bank NV_ray_tracing
    NV_ray_tracing_motion_blur NV_sample_mask_override_coverage NV_shader_atomic_fp16_vector NV_shader_atomic_int64
    NV_shader_invocation_reorder NV_shader_noperspective_interpolation NV_shader_sm_builtins
    NV_shader_subgroup_partitioned NV_shader_texture_footprint NV_shading_rate_image NV_stereo_view_rendering
    NV_viewport_array2 OES_geometry_point_size OES_geometry_shader OES_gpu_shader5 OES_primitive_bounding_box
    OES_sample_variables OES_shader_image_atomic OES_shader_io_blocks OES_shader_multisample_interpolation
    OES_standard_derivatives OES_tessellation_point_size OES_tessellation_shader OES_texture_3D OES_texture_buffer
    OES_texture_cube_map_array OES_texture_storage_multisample_2d_array OVR_multiview OVR_multiview2
    QCOM_cooperative_matrix_conversion QCOM_image_processing QCOM_image_processing2 QCOM_image_processing3
    QCOM_multiple_wait_queues QCOM_tile_shading SPIVOT_variable_pointers
}

/// Where a later extension of SPIR-V has the same features, the one that a shader asks for with this extension.
pub const SPIRV_CHOICES: [(Extension, &str); 5] = [
    (EXT_opacity_micromap, "SPV_EXT_opacity_micromap"),
    (NV_compute_shader_derivatives, "SPV_NV_compute_shader_derivatives"),
    (NV_fragment_shader_barycentric, "SPV_NV_fragment_shader_barycentric"),
    (NV_shader_subgroup_partitioned, "SPV_NV_shader_subgroup_partitioned"),
    (NV_shading_rate_image, "SPV_NV_shading_rate"),
];

/// Extensions of OpenGL ES alone, apart from those of the vendors `OES` and `ANDROID`.
const ES_ONLY: &[Extension] = &[
    EXT_blend_func_extended,
    EXT_clip_cull_distance,
    EXT_conservative_depth,
    EXT_draw_buffers,
    EXT_frag_depth,
    EXT_geometry_point_size,
    EXT_geometry_shader,
    EXT_gpu_shader5,
    EXT_primitive_bounding_box,
    EXT_shader_implicit_conversions,
    EXT_shader_io_blocks,
    EXT_shader_texture_lod,
    EXT_shadow_samplers,
    EXT_tessellation_point_size,
    EXT_tessellation_shader,
    EXT_texture_buffer,
    EXT_texture_cube_map_array,
];

impl Extension {
    pub(super) const COUNT: usize = ALL.len();

    pub fn name(self) -> &'static str {
        ALL[self as usize].0
    }

    pub fn named(name: &str) -> Option<Extension> {
        ALL.binary_search_by_key(&name, |each| each.0).ok().map(|index| ALL[index].1)
    }

    /// Whether it is written for this profile. That decides whether its macro is defined and a message suggests it.
    pub(super) fn suits(self, is_es: bool) -> bool {
        let is_from = |vendors: [&str; 2]| vendors.iter().any(|vendor| self.name().starts_with(vendor));
        if is_es {
            !is_from(["GL_ARB", "GL_AMD"])
        } else {
            !is_from(["GL_OES", "GL_ANDROID"]) && !ES_ONLY.contains(&self)
        }
    }

    /// The extensions that its directive also sets.
    pub(super) fn implied(self) -> &'static [Extension] {
        match self {
            ANDROID_extension_pack_es31a => &[
                KHR_blend_equation_advanced,
                OES_sample_variables,
                OES_shader_image_atomic,
                OES_shader_multisample_interpolation,
                OES_texture_storage_multisample_2d_array,
                EXT_geometry_shader,
                EXT_gpu_shader5,
                EXT_primitive_bounding_box,
                EXT_tessellation_shader,
                EXT_texture_buffer,
                EXT_texture_cube_map_array,
            ],
            EXT_geometry_shader | EXT_tessellation_shader => &[EXT_shader_io_blocks],
            OES_geometry_shader | OES_tessellation_shader => &[OES_shader_io_blocks],
            GOOGLE_include_directive => &[GOOGLE_cpp_style_line_directive],
            KHR_shader_subgroup_arithmetic
            | KHR_shader_subgroup_ballot
            | KHR_shader_subgroup_clustered
            | KHR_shader_subgroup_quad
            | KHR_shader_subgroup_rotate
            | KHR_shader_subgroup_shuffle
            | KHR_shader_subgroup_shuffle_relative
            | KHR_shader_subgroup_vote
            | NV_shader_subgroup_partitioned => &[KHR_shader_subgroup_basic],
            EXT_shader_quad_control => &[KHR_shader_subgroup_vote],
            EXT_buffer_reference2 | EXT_buffer_reference_uvec2 => &[EXT_buffer_reference],
            NV_integer_cooperative_matrix => &[NV_cooperative_matrix],
            NV_cooperative_matrix2 | EXT_cooperative_matrix_maintenance1 => &[KHR_cooperative_matrix],
            NV_cooperative_matrix_decode_vector => &[NV_cooperative_matrix2],
            EXT_structured_descriptor_heap => &[EXT_descriptor_heap],
            OVR_multiview2 => &[OVR_multiview],
            EXT_shader_subgroup_extended_types_int8 => &[EXT_shader_explicit_arithmetic_types_int8],
            EXT_shader_subgroup_extended_types_int16 => &[EXT_shader_explicit_arithmetic_types_int16],
            EXT_shader_subgroup_extended_types_int64 => &[EXT_shader_explicit_arithmetic_types_int64],
            EXT_shader_subgroup_extended_types_float16 => &[EXT_shader_explicit_arithmetic_types_float16],
            EXT_shader_explicit_arithmetic_types => &[
                EXT_shader_explicit_arithmetic_types_int8,
                EXT_shader_explicit_arithmetic_types_int16,
                EXT_shader_explicit_arithmetic_types_int32,
                EXT_shader_explicit_arithmetic_types_int64,
                EXT_shader_explicit_arithmetic_types_float16,
                EXT_shader_explicit_arithmetic_types_float32,
                EXT_shader_explicit_arithmetic_types_float64,
            ],
            _ => &[],
        }
    }

    pub(super) fn stages(self) -> Stages {
        match self {
            NV_mesh_shader | EXT_mesh_shader => Stages::TASK | Stages::MESH | Stages::FRAGMENT,
            _ => Stages::all(),
        }
    }

    pub(super) fn first_spirv_version(self) -> Version {
        match self {
            EXT_ray_tracing | EXT_mesh_shader | NV_ray_tracing_motion_blur => Version(1, 4),
            _ => Version(1, 0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_extension_is_found_by_its_name() {
        for &(name, extension) in ALL {
            assert_eq!(Extension::named(name), Some(extension));
        }
    }
}
