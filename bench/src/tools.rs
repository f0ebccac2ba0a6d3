//! What is measured. Each tool does all that a user needs of it, from parsing to the finished output.

use std::sync::LazyLock;

use crate::files::File;

pub struct Direction {
    pub name: &'static str,
    /// Of the input files.
    pub extensions: &'static [&'static str],
    spivot: Tool,
    pub peers: &'static [Peer],
}

pub struct Peer {
    pub tool: Tool,
    /// How many times as fast spivot means to be.
    pub aim: f64,
}

pub struct Tool {
    pub name: &'static str,
    translate: Translate,
}

/// Gives the size of the output in bytes, or `None` for a refusal.
type Translate = fn(&File) -> Option<usize>;

impl Direction {
    /// spivot first.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        std::iter::once(&self.spivot).chain(self.peers.iter().map(|peer| &peer.tool))
    }
}

impl Tool {
    /// The size of the output in bytes, unless the tool refuses the file or panics.
    pub fn accept(&self, file: &File) -> Option<usize> {
        std::panic::catch_unwind(|| (self.translate)(file)).ok()?
    }
}

const fn ours(translate: Translate) -> Tool {
    Tool { name: "spivot", translate }
}

const fn peer(name: &'static str, aim: f64, translate: Translate) -> Peer {
    Peer { tool: Tool { name, translate }, aim }
}

const GLSL: &[&str] = &["vert", "tesc", "tese", "geom", "frag", "comp"];

pub const DIRECTIONS: &[Direction] = &[
    Direction {
        name: "SPIR-V to Metal",
        extensions: &["spv"],
        spivot: ours(|file| spivot(file, &METAL)),
        peers: &[peer("SPIRV-Cross", 4.0, |file| spirv_cross_to_metal(&words(file))), peer("naga", 1.5, naga_to_metal)],
    },
    // naga writes no GLSL for Vulkan.
    Direction {
        name: "SPIR-V to GLSL",
        extensions: &["spv"],
        spivot: ours(|file| spivot(file, &VULKAN_GLSL)),
        peers: &[peer("SPIRV-Cross", 4.0, spirv_cross_to_glsl)],
    },
    Direction {
        name: "GLSL to SPIR-V",
        extensions: GLSL,
        spivot: ours(|file| spivot(file, &VULKAN)),
        peers: &[peer("glslang", 15.0, |file| Some(glslang(file)?.len())), peer("naga", 1.5, naga_from_glsl)],
    },
    Direction {
        name: "GLSL to Metal",
        extensions: GLSL,
        spivot: ours(|file| spivot(file, &METAL)),
        peers: &[peer("glslang and SPIRV-Cross", 15.0, |file| spirv_cross_to_metal(glslang(file)?.as_binary()))],
    },
];

static VULKAN: LazyLock<spivot::Options> = LazyLock::new(|| options("vulkan1.3"));
static METAL: LazyLock<spivot::Options> = LazyLock::new(|| options("msl3.2"));
static VULKAN_GLSL: LazyLock<spivot::Options> = LazyLock::new(|| options("glsl460-vulkan"));

fn options(target: &str) -> spivot::Options {
    let mut options = spivot::Options::new(target.parse().expect("this is a target's name"));
    options.auto_bind = true;
    options
}

fn spivot(file: &File, options: &spivot::Options) -> Option<usize> {
    let output = spivot::translate(spivot::Input::from(&file.bytes[..]).named(&file.name), options).ok()?.output;
    output.as_text().map(str::len).or(output.as_words().map(size_of_val))
}

fn extension(file: &File) -> &str {
    file.name.rsplit('.').next().unwrap_or("")
}

/// One compiler serves all files, so its tables of built-ins are ready after the first round. It does not optimise.
fn glslang(file: &File) -> Option<shaderc::CompilationArtifact> {
    use shaderc::{CompileOptions, Compiler, EnvVersion, ShaderKind, TargetEnv};

    static COMPILER: LazyLock<Compiler> = LazyLock::new(|| Compiler::new().expect("shaderc starts"));
    let stage = match extension(file) {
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
    COMPILER.compile_into_spirv(text, stage, &file.name, "main", Some(&options)).ok()
}

fn words(file: &File) -> Vec<u32> {
    file.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// It validates nothing, and translates only the first entry point.
fn spirv_cross_to_metal(words: &[u32]) -> Option<usize> {
    use spirv_cross2::compile::{CompilableTarget, msl::MslVersion};
    use spirv_cross2::{Compiler, Module, targets::Msl};

    let mut options = Msl::options();
    options.version = MslVersion::new(3, 2, 0);
    let metal = Compiler::<Msl>::new(Module::from_words(words)).ok()?.compile(&options).ok()?;
    Some(metal.as_ref().len())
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

/// naga's writers need what its validator learns. It has no pipeline constants in them, so those take their defaults.
fn with_naga(
    module: &naga::Module,
    write: fn(&naga::Module, &naga::valid::ModuleInfo) -> Option<usize>,
) -> Option<usize> {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).ok()?;
    let (module, info) =
        naga::back::pipeline_constants::process_overrides(module, &info, None, &Default::default()).ok()?;
    write(&module, &info)
}

fn naga_to_metal(file: &File) -> Option<usize> {
    use naga::back::msl;

    with_naga(&naga::front::spv::parse_u8_slice(&file.bytes, &Default::default()).ok()?, |module, info| {
        let options = msl::Options { lang_version: (3, 2), fake_missing_bindings: true, ..Default::default() };
        Some(msl::write_string(module, info, &options, &Default::default()).ok()?.0.len())
    })
}

fn naga_from_glsl(file: &File) -> Option<usize> {
    use naga::{ShaderStage, back::spv, front::glsl};

    let stage = match extension(file) {
        "vert" => ShaderStage::Vertex,
        "frag" => ShaderStage::Fragment,
        "comp" => ShaderStage::Compute,
        _ => return None,
    };
    let module = glsl::Frontend::default().parse(&stage.into(), str::from_utf8(&file.bytes).ok()?).ok()?;
    with_naga(&module, |module, info| {
        let options = spv::Options { lang_version: (1, 6), fake_missing_bindings: true, ..Default::default() };
        Some(4 * spv::write_vec(module, info, &options, None).ok()?.len())
    })
}
