//! What is measured. Each tool does all that a user needs of it, from parsing to the finished output.

use std::sync::LazyLock;

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub struct Direction {
    pub name: &'static str,
    /// Of the input files.
    pub extensions: &'static [&'static str],
    /// spivot first.
    pub tools: &'static [Tool],
}

pub struct Tool {
    pub name: &'static str,
    /// The size of the output, or `None` for a refusal.
    pub translate: fn(&File) -> Option<usize>,
}

pub const DIRECTIONS: &[Direction] = &[
    Direction {
        name: "GLSL to SPIR-V for Vulkan 1.3",
        extensions: &["vert", "tesc", "tese", "geom", "frag", "comp"],
        tools: &[
            Tool { name: "spivot", translate: spivot_from_glsl },
            Tool { name: "glslang", translate: glslang_from_glsl },
        ],
    },
    Direction {
        name: "SPIR-V to Metal 3.2",
        extensions: &["spv"],
        tools: &[
            Tool { name: "spivot", translate: spivot_to_metal },
            Tool { name: "SPIRV-Cross", translate: spirv_cross_to_metal },
            Tool { name: "naga", translate: naga_to_metal },
        ],
    },
    Direction {
        name: "SPIR-V to GLSL 4.60 for Vulkan",
        extensions: &["spv"],
        // naga writes no GLSL for Vulkan.
        tools: &[
            Tool { name: "spivot", translate: spivot_to_glsl },
            Tool { name: "SPIRV-Cross", translate: spirv_cross_to_glsl },
        ],
    },
];

fn spivot_from_glsl(file: &File) -> Option<usize> {
    static OPTIONS: LazyLock<spivot::Options> = LazyLock::new(|| {
        let mut options = spivot::Options::new("vulkan1.3".parse().expect("this is a target's name"));
        options.auto_bind = true;
        options
    });
    let input = spivot::Input::from(&file.bytes[..]).named(&file.name);
    Some(spivot::translate(input, &OPTIONS).ok()?.output.as_words()?.len())
}

/// One compiler serves all files, so its tables of built-ins are ready after the first round. It does not optimise.
fn glslang_from_glsl(file: &File) -> Option<usize> {
    use shaderc::{CompileOptions, Compiler, EnvVersion, ShaderKind, TargetEnv};

    static COMPILER: LazyLock<Compiler> = LazyLock::new(|| Compiler::new().expect("shaderc starts"));
    let stage = match file.name.rsplit('.').next()? {
        "vert" => ShaderKind::Vertex,
        "tesc" => ShaderKind::TessControl,
        "tese" => ShaderKind::TessEvaluation,
        "geom" => ShaderKind::Geometry,
        "frag" => ShaderKind::Fragment,
        _ => ShaderKind::Compute,
    };
    let mut options = CompileOptions::new().ok()?;
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_3 as u32);
    options.set_auto_bind_uniforms(true);
    options.set_auto_map_locations(true);
    let text = str::from_utf8(&file.bytes).ok()?;
    Some(COMPILER.compile_into_spirv(text, stage, &file.name, "main", Some(&options)).ok()?.len())
}

fn spivot_to_metal(file: &File) -> Option<usize> {
    static OPTIONS: LazyLock<spivot::Options> =
        LazyLock::new(|| spivot::Options::new("msl3.2".parse().expect("this is a target's name")));
    Some(spivot::translate(&file.bytes[..], &OPTIONS).ok()?.output.into_bytes().len())
}

fn words(file: &File) -> Vec<u32> {
    file.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// It validates nothing, and translates only the first entry point.
fn spirv_cross_to_metal(file: &File) -> Option<usize> {
    use spirv_cross2::compile::{CompilableTarget, msl::MslVersion};
    use spirv_cross2::{Compiler, Module, targets::Msl};

    let mut options = Msl::options();
    options.version = MslVersion::new(3, 2, 0);
    let metal = Compiler::<Msl>::new(Module::from_words(&words(file))).ok()?.compile(&options).ok()?;
    Some(metal.as_ref().len())
}

fn naga_to_metal(file: &File) -> Option<usize> {
    use naga::back::{msl, pipeline_constants::process_overrides};
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    let module = naga::front::spv::parse_u8_slice(&file.bytes, &Default::default()).ok()?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).ok()?;
    // Its Metal writer has no function constants, so specialisation constants take their defaults.
    let (module, info) = process_overrides(&module, &info, None, &Default::default()).ok()?;
    let options = msl::Options { lang_version: (3, 2), fake_missing_bindings: true, ..Default::default() };
    Some(msl::write_string(&module, &info, &options, &Default::default()).ok()?.0.len())
}

fn spivot_to_glsl(file: &File) -> Option<usize> {
    static OPTIONS: LazyLock<spivot::Options> =
        LazyLock::new(|| spivot::Options::new("glsl460-vulkan".parse().expect("this is a target's name")));
    Some(spivot::translate(&file.bytes[..], &OPTIONS).ok()?.output.into_bytes().len())
}

fn spirv_cross_to_glsl(file: &File) -> Option<usize> {
    use spirv_cross2::compile::{CompilableTarget, glsl::GlslVersion};
    use spirv_cross2::{Compiler, Module, targets::Glsl};

    let mut options = Glsl::options();
    options.version = GlslVersion::Glsl460;
    options.vulkan_semantics = true;
    let glsl = Compiler::<Glsl>::new(Module::from_words(&words(file))).ok()?.compile(&options).ok()?;
    Some(glsl.as_ref().len())
}
