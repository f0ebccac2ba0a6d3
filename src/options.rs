//! What a translation is asked to do.

use std::collections::BTreeMap;

use crate::{BindingMap, MetalFeatures, Number, Reflection, SpirvVersion, Stage, Target};

/// Start from [`Options::new`] and set the fields that you need. A field that is for another target or another input
/// language has no effect, so that one value can serve several.
///
/// It also deserialises, from the fields' names with `-` for `_`. That is how the C library sets options, so those names
/// never change. What is left out has its default, and the target's is `vulkan1.3`.
///
/// ```
/// use spivot::{Bindings, Options};
///
/// let options: Options = serde_json::from_str(r#"{"target": "msl3.0", "flip-y": true, "bindings": "keep"}"#)?;
/// assert_eq!((options.target, options.flip_y, options.bindings), ("msl3.0".parse()?, true, Bindings::Keep));
/// assert!(serde_json::from_str::<Options>(r#"{"flip-x": true}"#).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// The type of a new option derives `Deserialize` likewise, with `deny_unknown_fields` and in kebab case. The
// hidden fields are the command's own.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(default = "for_vulkan", deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Options {
    /// What to translate to.
    pub target: Target,
    /// Translate only the entry point of this name. By default all of them are translated.
    pub entry: Option<String>,
    /// Translate only the entry points of this stage.
    #[serde(deserialize_with = "crate::stage::by_any_name")]
    pub entry_stage: Option<Stage>,
    /// The names that entry points are to have in the output. It is an error if the target cannot have one.
    pub renames: Vec<Rename>,
    /// Specialisation constants that become plain constants, by id. An id that the shader lacks gives a warning.
    pub fixed_constants: BTreeMap<u32, Number>,
    /// All other specialisation constants become plain constants too, with their defaults.
    pub fix_all_constants: bool,
    /// For GLSL and Metal input: macros, applied in order. Each is a name, perhaps with parameters, and its replacement. `None`
    /// undefines the name.
    pub definitions: Vec<(String, Option<String>)>,
    /// For GLSL input: give a binding or a location to each resource and variable that lacks one.
    pub auto_bind: bool,
    /// For GLSL input: give bindings as glslang does. Only the resources that the shader uses get one of their own,
    /// and the others get 0.
    pub auto_map_bindings: bool,
    /// For GLSL input: give locations as glslang does, but never one that the shader states.
    pub auto_map_locations: bool,
    /// For GLSL input: declare variables in the order of their first use, as glslang does, and not in the source's.
    #[doc(hidden)]
    #[serde(skip)]
    pub declare_by_first_use: bool,
    /// For Metal input: the workgroup size of its kernels. Without one, specialisation constants set it.
    pub workgroup_size: Option<[u32; 3]>,
    /// For Metal or WGSL input that spivot wrote: the reflection of that translation. Entry points get back their original
    /// names, sets, bindings, push constants and workgroup sizes.
    #[serde(deserialize_with = "crate::deserialize::reflection")]
    pub restore: Option<Reflection>,
    /// For GLSL or Metal input and a SPIR-V target: keep the source text and the line of each instruction.
    pub debug_info: bool,
    /// Turn local variables into values, fold constants and branches, and remove dead code.
    pub optimize: bool,
    /// For a SPIR-V target: write assembly text instead of a binary.
    pub assembly: bool,
    /// For a SPIR-V target: the version to write. By default it is the newest that the target takes.
    pub spirv_version: Option<SpirvVersion>,
    /// For a SPIR-V target: rewrite variable pointers as indices, for devices that lack the feature.
    pub without_variable_pointers: bool,
    /// For desktop GLSL for Vulkan: write variable pointers with `GL_SPIVOT_variable_pointers`, and not as indices.
    pub keep_pointers: bool,
    /// Negate the Y of the position that a vertex, tessellation evaluation or geometry shader writes. For Metal
    /// also that of a mesh shader, but not what transform feedback or a control shader gets.
    pub flip_y: bool,
    /// Move the depth of that position from Vulkan's range, 0 to w, to OpenGL's, -w to w.
    pub opengl_depth: bool,
    /// For OpenGL and ES: write uniform blocks as plain uniforms of struct type.
    pub plain_uniforms: bool,
    /// For OpenGL and ES: write each uniform block, and the push constants, as one array of four-component vectors.
    pub flatten_uniforms: bool,
    /// For OpenGL and ES: keep the names of blocks, uniforms and varyings. All stages of a program must then agree on
    /// what a name means.
    pub keep_names: bool,
    /// Leave out the stage inputs that are never read.
    #[doc(hidden)]
    #[serde(skip)]
    pub remove_unused_inputs: bool,
    /// For OpenGL, ES and Metal: give every varying four components, so that an input links with a wider output.
    /// Set it for all stages of a program.
    pub wide_varyings: bool,
    /// For Metal: framebuffer fetch, multiview, logging and the like.
    pub metal_features: MetalFeatures,
    /// For Metal: how resources get their indices.
    pub bindings: Bindings,
    /// For Metal: indices that are stated one by one, which come before `bindings`, and argument buffers.
    pub binding_map: BindingMap,
    /// Also fill the fields of the reflection that are marked *full*. It costs about as much as a translation.
    pub full_reflection: bool,
    /// Keep the IR's text in [`Translation::ir`](crate::Translation::ir) after the step of this name: `"read"`, the
    /// name of a pass, or `"all"`. The text and the names of the passes are for people, and may change.
    #[doc(hidden)]
    #[serde(skip)]
    pub dump_ir: Option<String>,
}

fn for_vulkan() -> Options {
    Options::new(crate::behaviour::Route::SPIRV.target())
}

impl Options {
    /// The defaults for a target.
    pub fn new(target: Target) -> Options {
        Options {
            target,
            entry: None,
            entry_stage: None,
            renames: Vec::new(),
            fixed_constants: BTreeMap::new(),
            fix_all_constants: false,
            definitions: Vec::new(),
            auto_bind: false,
            auto_map_bindings: false,
            auto_map_locations: false,
            declare_by_first_use: false,
            workgroup_size: None,
            restore: None,
            debug_info: false,
            optimize: false,
            assembly: false,
            spirv_version: None,
            without_variable_pointers: false,
            keep_pointers: false,
            flip_y: false,
            opengl_depth: false,
            plain_uniforms: false,
            flatten_uniforms: false,
            keep_names: false,
            remove_unused_inputs: false,
            wide_varyings: false,
            metal_features: MetalFeatures::default(),
            bindings: Bindings::Packed,
            binding_map: BindingMap::default(),
            full_reflection: false,
            dump_ir: None,
        }
    }
}

/// A new name for an entry point. [`Options::entry`] goes by the old one.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Rename {
    /// Its name in the input.
    pub from: String,
    /// Its name in the output.
    pub to: String,
    /// For a module that has the name in several stages. By default all of them are renamed.
    #[serde(default, deserialize_with = "crate::stage::by_any_name")]
    pub stage: Option<Stage>,
}

impl Rename {
    /// For all stages.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Rename {
        Rename { from: from.into(), to: to.into(), stage: None }
    }
}

/// How Metal's buffer, texture and sampler indices follow from descriptor sets and bindings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Bindings {
    /// The resources that an entry point uses are numbered from 0, in set and binding order. Push constants come last.
    #[default]
    Packed,
    /// Each index is the binding, and an array takes consecutive indices. Push constants take the first index after
    /// all bindings. Two resources at one index are an error.
    Keep,
}
