//! The way of the data: frontend, validator, backend.

use spivot_ir::spirv::StorageClass;
use spivot_ir::{Module, Result, Span, Warning, invalid};
use spivot_passes::{ClipSpace, Steps, convert_clip_space, optimize};

use crate::source::Source;
use crate::target::Family;
use crate::{
    Error, Input, IrDump, Options, Output, Preprocessed, Reflection, Translation, debug_info, entry_points, to_glsl,
    to_metal, to_spirv,
};

/// Translates one shader.
///
/// ```
/// use spivot::{Input, Options, translate};
///
/// let glsl = "#version 450\nlayout(binding = 3) buffer Counter { uint n; } counter;\nvoid main() { counter.n++; }";
/// let spirv = translate(Input::from(glsl).named("count.comp"), &Options::new("vulkan1.1".parse()?))?.output;
/// let metal = translate(spirv.as_words().unwrap(), &Options::new("msl3.0".parse()?))?;
/// assert!(metal.output.as_text().unwrap().contains("counter [[buffer(0)]]"));
///
/// // The reflection tells the host where to bind what.
/// let counter = &metal.reflection.entry_points[0].resources[0];
/// assert_eq!((counter.binding, counter.buffer), (Some(3), Some(0)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn translate<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Translation, Error> {
    Source::with_module(input.into(), options, |source, module| translate_module(source, module, options))
}

fn translate_module(source: &mut Source, mut module: Module, options: &Options) -> Result<Translation, Error> {
    if let Some(sources) = source.files().filter(|_| options.debug_info && options.target.is_spirv()) {
        debug_info::add(&mut module, sources);
    }
    let mut ir = Vec::new();
    let mut observer = |step: &'static str, module: &Module| {
        if options.dump_ir.as_deref().is_some_and(|wanted| wanted == step || wanted == "all") {
            ir.push(IrDump { step, text: spivot_ir::text::print(module) });
        }
    };
    observer("read", &module);
    let mut steps = Steps::new(module, &mut observer);
    let entry = source.entry_to_select(options);
    let (output, mut reflection) = run_backend(&mut steps, options, entry, &mut source.warnings)
        .map_err(|error| source.refusal(error, Some(&steps.module)))?;
    source.complete(&mut reflection);
    Ok(Translation { output, reflection, warnings: source.diagnostics(), includes: source.includes(), ir })
}

/// The full reflection of a shader as it is, without translating it. The target only decides which macros are
/// predefined, and whether GLSL is read by the rules of Vulkan or of OpenGL.
///
/// ```
/// use spivot::reflection::{DataType, ResourceKind};
///
/// let shader = "#version 450\nlayout(binding = 2) uniform Sun { float power; vec3 direction; };\nvoid main() {}";
/// let input = spivot::Input::from(shader).named("sky.frag");
/// let reflection = spivot::reflect(input, &spivot::Options::new("vulkan1.1".parse()?))?;
/// let sun = &reflection.entry_points[0].resources[0];
/// assert_eq!((sun.kind, sun.binding, sun.used), (ResourceKind::UniformBuffer, Some(2), Some(false)));
/// let Some(DataType::Struct { index, .. }) = sun.ty else { panic!() };
/// assert_eq!(reflection.structs[index].members[1].offset, Some(16));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn reflect<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Reflection, Error> {
    Source::with_module(input.into(), options, |source, mut module| {
        if let Some(name) = source.entry_to_select(options) {
            entry_points::select(&mut module, Some(name), None)
                .map_err(|error| source.refusal(error, Some(&module)))?;
        }
        let mut reflection = Reflection::of_module(&module, None);
        reflection.add_details(module);
        source.complete(&mut reflection);
        Ok(reflection)
    })
}

/// Runs only the preprocessor, on GLSL or Metal. The target decides which macros are predefined.
///
/// ```
/// let mut options = spivot::Options::new("vulkan1.1".parse()?);
/// options.definitions.push(("SAMPLES".into(), Some("4".into())));
/// let input = spivot::Input::from("#version 450\nfloat weights[SAMPLES];").named("blur.frag");
/// assert!(spivot::preprocess(input, &options)?.text.contains("float weights[4];"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn preprocess<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Preprocessed, Error> {
    let (source, text) = Source::preprocess(input.into(), options)?;
    Ok(Preprocessed { text, warnings: source.diagnostics(), includes: source.includes() })
}

/// The IR of a shader as it is read, in its text form. The text is for people, and may change between versions.
pub fn dump_ir<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<String, Error> {
    Source::with_module(input.into(), options, |_, module| Ok(spivot_ir::text::print(&module)))
}

pub(crate) fn run_backend(
    steps: &mut Steps,
    options: &Options,
    entry: Option<&str>,
    warnings: &mut Vec<Warning>,
) -> Result<(Output, Reflection)> {
    for rename in options
        .renames
        .iter()
        .filter(|it| options.entry_stage.is_none() || it.stage.is_none_or(|stage| Some(stage) == options.entry_stage))
    {
        entry_points::require(&steps.module, Some(&rename.from), rename.stage)?;
    }
    if let Some(name) = entry {
        steps.run("select-entry-point", |module| entry_points::select(module, Some(name), None))?;
    }
    if steps.module.entry_points.is_empty() {
        return Err(invalid!(Span::NONE, "the module has no entry point"));
    }
    let renamed = entry_points::rename(&mut steps.module, &options.renames)?;
    let described = options.full_reflection.then(|| steps.module.clone());
    if options.remove_unused_inputs {
        steps.apply("remove-unused-inputs", remove_unused_inputs)?;
    }
    if options.optimize {
        optimize(steps)?;
    }
    // Metal's backend flips only what goes to the rasteriser, and not what is captured.
    let is_metal = matches!(options.target.family, Family::MacOs | Family::Ios);
    let clip_space = ClipSpace { flips_y: options.flip_y && !is_metal, has_symmetric_depth: options.opengl_depth };
    if clip_space != ClipSpace::default() {
        steps.run("convert-clip-space", |module| convert_clip_space(module, clip_space))?;
    }
    let (output, mut reflection) = match options.target.family {
        Family::Vulkan | Family::OpenGl => to_spirv::write(steps, options),
        Family::MacOs | Family::Ios => to_metal::write(steps, options, warnings),
        Family::VulkanGlsl | Family::VulkanEssl | Family::Glsl | Family::Essl => to_glsl::write(steps, options),
        #[cfg(feature = "wgsl")]
        Family::Wgsl => crate::to_wgsl::write(steps, options, warnings),
        #[cfg(not(feature = "wgsl"))]
        Family::Wgsl => Err(crate::source::without_wgsl()),
    }?;
    renamed.complete(&mut reflection)?;
    if let Some(module) = described {
        reflection.add_details(module);
    }
    Ok((output, reflection))
}

/// Built-ins stay, since one can have an effect by being there.
fn remove_unused_inputs(module: &mut Module) {
    // An input that is used need not be listed.
    for index in 0..module.entry_points.len() {
        let mut listed = std::mem::take(&mut module.entry_points[index].interface);
        listed.retain(|&global| {
            module.space(global) != Some(StorageClass::Input) || module.built_in(module[global].decorations).is_some()
        });
        module.entry_points[index].interface = listed;
    }
}
