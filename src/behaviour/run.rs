//! Runs one shader, on inputs that are given or generated.

use std::fmt;
use std::sync::Arc;

use spivot_ir::spirv::ExecutionModel;
use spivot_ir::{Span, invalid, stack};
use spivot_verify::{Inputs, Outcome, Scene, Shader, Work, generate, interpret};

use super::given::{self, Data};
use super::picture::step_limit;
use super::stored::Stored;
use super::subject::{Loaded, Subject, check_constants};
use super::{Fault, Options, Picture, printed};
use crate::{DiagnosticKind, Error, Input};

/// Few enough pixels to read as JSON.
const DEFAULT_FRAME: [u32; 2] = [4, 4];

/// What a shader was given, and what it left.
///
/// A buffer or an image is named as in the shader, with `[N]` for an element of an array, or as `SET.BINDING`,
/// `SET.BINDING.ELEMENT`, `push` for the push constants, or by its address, as `0x100000000`.
#[derive(Clone)]
pub struct Run {
    /// Shared, since a copy would recurse on the caller's stack.
    pub(super) shader: Arc<Shader>,
    pub(super) scene: Scene,
    pub(super) outcome: Outcome,
    pub(super) seed: u64,
    faults: Vec<Fault>,
}

/// Runs a compute, vertex or fragment shader once. Whatever `data` leaves out is generated from the first seed.
///
/// ```
/// use spivot::behaviour::{Data, Options};
///
/// let shader = "#version 450\nlayout(binding = 0) buffer Number { uint x; } number;\nvoid main() { number.x *= 6u; }";
/// let mut options = Options::default();
/// options.groups = Some([1, 1, 1]);
/// let seven = 7u32.to_le_bytes();
/// let run = spivot::run(spivot::Input::from(shader).named("times.comp"), &[Data::bytes("number", &seven)], &options)?;
/// assert_eq!(run.bytes("number")?, 42u32.to_le_bytes());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run<'a>(input: impl Into<Input<'a>>, data: &[Data], options: &Options) -> Result<Run, Error> {
    options.check()?;
    let input = input.into();
    stack::with_enough(|| run_once(input.clone(), data, options))
}

fn run_once(input: Input, data: &[Data], options: &Options) -> Result<Run, Error> {
    let loaded = Loaded::read(input, options.reading(), options)?;
    check_constants(&[&loaded], options)?;
    let [entry] = loaded.entries(options.translation.entry.as_deref())?[..] else {
        return Err(loaded.refusal(invalid!(Span::NONE, "the module has several entry points; choose one by name")));
    };
    let Subject { shader, host, .. } = loaded.subject(entry, None, options)?;
    let is_fragment = shader.entry().stage == ExecutionModel::Fragment;
    let frame = is_fragment.then(|| options.picture_size.unwrap_or(DEFAULT_FRAME));
    let (seed, refusal) = (options.seeds.start, |error| loaded.refusal(error));
    let mut scene = generate(&[&shader], seed, &Inputs { frame, ..options.inputs() }).map_err(refusal)?;
    if let Some(size) = options.picture_size {
        given::resize_storage_images(&shader, &mut scene, size);
    }
    data.iter().try_for_each(|data| given::apply(data, &shader, &mut scene)).map_err(misuse)?;
    host.adjust(&mut scene);

    let limit = step_limit(options, scene.work.invocations(shader.workgroup_size));
    let mut outcome = interpret(&shader, &scene, limit).map_err(refusal)?;
    // What is undefined may harm a driver, so the interpreter goes first.
    if let Some(driver) = options.drivers()[0].filter(|_| outcome.faults.is_empty()) {
        outcome = host.check_device(true).and_then(|()| driver.run(&shader, &scene)).map_err(refusal)?;
    }
    let fault = |fault: &spivot_verify::Fault| {
        loaded.fault(fault, scene.work.describe(fault.invocation, shader.workgroup_size), seed)
    };
    let faults = outcome.faults.iter().map(fault).collect();
    Ok(Run { shader: Arc::new(shader), scene, outcome, seed, faults })
}

fn misuse(message: String) -> Error {
    Error::without_place(DiagnosticKind::Invalid, message)
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Run").field("seed", &self.seed).field("faults", &self.faults).finish_non_exhaustive()
    }
}

impl Run {
    /// What the shader did that has no defined result: the first of each kind at each place.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// Every buffer, each image that was written to, the stage's outputs and the faults. [`Data::results`] reads it
    /// back.
    pub fn to_json(&self) -> String {
        self.with_stack_for_types(|| printed::whole(self))
    }

    /// What a fragment shader drew to its first colour output. A pixel that was discarded is transparent.
    pub fn frame(&self) -> Result<Picture, Error> {
        let size = if let Work::Frame { size, .. } = self.scene.work { Some(size) } else { None };
        let picture = size.and_then(|size| Picture::of_frame(&self.shader, &self.outcome, size));
        picture.ok_or_else(|| misuse("only a fragment shader with a colour output draws a picture".into()))
    }

    /// The bytes of a buffer or an image after the run.
    pub fn bytes(&self, name: &str) -> Result<&[u8], Error> {
        Ok(self.stored(name)?.after(&self.outcome).0)
    }

    /// The value of a buffer or an image after the run, as [`Run::to_json`] has it.
    pub fn json(&self, name: &str) -> Result<String, Error> {
        self.with_stack_for_types(|| Ok(printed::one(self, &self.stored(name)?)))
    }

    /// The first level and layer of an image after the run.
    pub fn picture(&self, name: &str) -> Result<Picture, Error> {
        let stored = self.stored(name)?;
        let picture = stored.image().and_then(|image| Picture::of_image(image, stored.after(&self.outcome).0));
        picture.ok_or_else(|| misuse(format!("`{name}` is no image")))
    }

    fn with_stack_for_types<T: Send>(&self, walk: impl FnMut() -> T + Send) -> T {
        let types = &self.shader.module.types;
        stack::with_levels(types.all().map(|ty| types.depth(ty) as usize).max().unwrap_or(0), walk)
    }

    fn stored(&self, name: &str) -> Result<Stored<'_>, Error> {
        Stored::named(name, &self.shader, &self.scene).map_err(misuse)
    }
}
