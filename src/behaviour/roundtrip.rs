//! Whether a shader is still the same after a translation and the way back.

use serde::Serialize;
use spivot_ir::spirv::ExecutionModel;
use spivot_ir::{Module, Span, invalid, stack};
use spivot_passes::Steps;
use spivot_verify::{Inputs, Mismatch, compare_interfaces, generate, interpret};

use super::judge::{Kinship, judge};
use super::picture::step_limit;
use super::subject::{Loaded, Subject};
use super::{Difference, FORMAT_VERSION, Judgement, Options, Picture, Route, Verdict, metal};
use crate::reflection::stage;
use crate::source::Source;
use crate::to_spirv::version_for_frontends;
use crate::translate::run_backend;
use crate::{DiagnosticKind, Error, Input, Language, Output, Reflection};

/// What [`roundtrip`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RoundTrip {
    /// The version of the JSON. Fields may be added without changing it.
    pub version: u32,
    /// For each entry point, one for each route.
    pub trips: Vec<Trip>,
}

/// One entry point by one route.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trip {
    /// The route.
    pub route: Route,
    /// The input is the first shader, and the translation the second.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// The name by which places refer to the translation: the input's, the route and an extension.
    pub output_name: String,
    /// The translation and its reflection, unless it was refused. They are not in the JSON.
    #[serde(skip)]
    pub translation: Option<(Output, Reflection)>,
    /// What a fragment shader and its translation draw, if [`Options::picture_size`] is set. They are not in the JSON.
    #[serde(skip)]
    pub pictures: Option<[Picture; 2]>,
}

/// A translation of some entry points by one route.
struct Leg {
    route: Route,
    entries: Vec<usize>,
    name: String,
    result: Result<(Output, Reflection), Error>,
}

/// Translates a shader by each route, reads the translation back, and compares its interface and its behaviour with
/// the shader's. It is an error if the input cannot be read.
///
/// ```
/// use spivot::behaviour::{Options, Route, Verdict};
///
/// let shader = "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() { color = fract(gl_FragCoord / 3.0); }";
/// let input = spivot::Input::from(shader).named("bands.frag");
/// let trips = spivot::roundtrip(input, &[Route::METAL], &Options::default())?.trips;
/// assert_eq!(trips[0].judgement.verdict, Verdict::Same);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn roundtrip<'a>(input: impl Into<Input<'a>>, routes: &[Route], options: &Options) -> Result<RoundTrip, Error> {
    options.check()?;
    let input = input.into();
    stack::with_enough(|| by_routes(&input, routes, options))
}

fn by_routes(input: &Input, routes: &[Route], options: &Options) -> Result<RoundTrip, Error> {
    let original = Loaded::read(input.clone(), options.reading(), options)?;
    let entries = original.entries(options.translation.entry.as_deref())?;
    let mut legs = Vec::new();
    for &route in routes {
        // GLSL has one entry point in a file.
        let together = if route.language() == Language::Glsl { 1 } else { entries.len() };
        legs.extend(entries.chunks(together).map(|some| way_out(input, &original, some, route, options)));
    }
    let returned: Vec<_> = legs.iter().map(|leg| way_back(leg, &original, options)).collect();
    let trips = entries.iter().flat_map(|&entry| {
        let own = legs.iter().zip(&returned).filter(|(leg, _)| leg.entries.contains(&entry));
        trips(&original, entry, &own.collect::<Vec<_>>(), options)
    });
    Ok(RoundTrip { version: FORMAT_VERSION, trips: trips.collect() })
}

pub(super) fn write(
    loaded: &Loaded,
    module: Module,
    route: Route,
    options: &crate::Options,
) -> Result<(Output, Reflection), Error> {
    let mut options =
        crate::Options { target: route.target(), assembly: false, renames: Vec::new(), ..options.clone() };
    // Which components of a SIMD-group matrix a lane holds is particular to Apple's GPUs, so they cannot be read back.
    options.metal_features.emulate_cooperative_matrices = true;
    let mut observer = |_: &'static str, _: &Module| {};
    let mut steps = Steps::new(module, &mut observer);
    run_backend(&mut steps, &options, None, &mut Vec::new()).map_err(|error| loaded.refusal(error))
}

fn way_out(input: &Input, original: &Loaded, entries: &[usize], route: Route, options: &Options) -> Leg {
    let translate = || {
        // A frontend emits other instructions for an older SPIR-V.
        let mut module = match version_for_frontends(route.target()) < version_for_frontends(Route::SPIRV.target()) {
            true => Source::read(input.clone(), &crate::Options { target: route.target(), ..options.reading() })?.1,
            false => original.module.clone(),
        };
        if entries.len() < module.entry_points.len() {
            module.entry_points = entries.iter().map(|&entry| module.entry_points[entry].clone()).collect();
            module.order_functions().map_err(|error| original.refusal(error))?;
        }
        write(original, module, route, &options.translation)
    };
    let is_one_of_several = route.language() == Language::Glsl && original.module.entry_points.len() > 1;
    let number = if is_one_of_several { format!(".{}", entries[0]) } else { String::new() };
    let extension = match route.language() {
        Language::Metal => "metal",
        Language::Glsl => stage(original.module.entry_points[entries[0]].stage).extension(),
        _ => "spv",
    };
    let name = format!("{}{number}.{route}.{extension}", input.shown_name());
    Leg { route, entries: entries.into(), name, result: translate() }
}

/// An error has the verdict that it leads to.
type Returned<'a> = Result<Loaded<'a>, (Verdict, Error)>;

fn way_back<'a>(leg: &'a Leg, original: &Loaded, options: &Options) -> Returned<'a> {
    let (output, reflection) = leg.result.as_ref().map_err(|error| {
        let is_ours = error.diagnostics[0].kind == DiagnosticKind::Internal;
        (if is_ours { Verdict::Broken } else { Verdict::Refused }, error.clone())
    })?;
    if leg.route.language() == Language::Metal {
        metal::check_comparable(&original.module, reflection)
            .map_err(|it| (Verdict::NotJudged, original.refusal(it)))?;
    }
    let input = match output {
        Output::Spirv(words) => Input::from(&words[..]),
        Output::Text(text) => Input::from(&**text).in_language(leg.route.language()),
    };
    let input = input.named(&leg.name).in_stage(stage(original.module.entry_points[leg.entries[0]].stage));
    let reading = crate::Options { restore: Some(reflection.clone()), ..crate::Options::new(Route::SPIRV.target()) };
    Loaded::read(input, reading, options).map_err(|error| (Verdict::Broken, error))
}

/// Of one entry point by all routes, which share the runs of the original.
fn trips<'a>(original: &Loaded, entry: usize, legs: &[(&Leg, &'a Returned)], options: &Options) -> Vec<Trip> {
    let first = original.subject(entry, None, options);
    let second = |&(leg, returned): &(&Leg, &'a Returned)| {
        let returned = returned.as_ref().map_err(Clone::clone)?;
        let index = counterpart(original, entry, returned, leg.route).map_err(|error| (Verdict::Broken, error))?;
        let size = first.as_ref().map(|first| first.shader.workgroup_size).map_err(Clone::clone);
        size.and_then(|size| returned.subject(index, Some(size), options)).map_err(|it| (Verdict::NotJudged, it))
    };
    let seconds: Vec<_> = legs.iter().map(second).collect();
    let runnable: Vec<&Subject> = seconds.iter().flatten().collect();
    let mut judgements = first.iter().flat_map(|first| judge(first, entry, &runnable, Kinship::Translations, options));
    let (mut trips, mut first_picture) = (Vec::new(), None);
    for ((leg, _), second) in legs.iter().zip(&seconds) {
        let (judgement, pictures) = match (&first, second) {
            (_, Err((verdict, error))) => (original.judgement(entry, *verdict, Some(error.into())), None),
            (Err(error), _) => (original.not_judged(entry, error), None),
            (Ok(first), Ok(second)) => {
                let Some(judgement) = judgements.next() else { continue };
                let seed = judgement.difference.as_ref().and_then(|it| it.seed).unwrap_or(options.seeds.start);
                (with_interfaces(judgement, first, second), draw(first, second, seed, &mut first_picture, options))
            }
        };
        let (output_name, translation) = (leg.name.clone(), leg.result.as_ref().ok().cloned());
        trips.push(Trip { route: leg.route, judgement, output_name, translation, pictures });
    }
    trips
}

fn counterpart(original: &Loaded, entry: usize, returned: &Loaded, route: Route) -> Result<usize, Error> {
    let (name, stage) = (original.name_of(entry), original.module.entry_points[entry].stage);
    let has_name = |index| route.language() == Language::Glsl || returned.name_of(index) == name;
    let mut entries = returned.module.entry_points.iter().enumerate();
    let found = entries.position(|(index, other)| other.stage == stage && has_name(index));
    found.ok_or_else(|| returned.refusal(invalid!(Span::NONE, "the translation lacks the entry point `{name}`")))
}

/// A change of the interface comes first, since it is the likely cause of any other.
fn with_interfaces(judgement: Judgement, first: &Subject, second: &Subject) -> Judgement {
    let found = compare_interfaces(&first.shader, &second.shader, &second.host.allowances(second.loaded));
    let Some(Mismatch { resource, member, values, spans }) = found else { return judgement };
    let places = [first.loaded.place(spans[0]), second.loaded.place(spans[1])];
    let difference = Some(Difference { seed: None, resource, member, invocation: None, values, places });
    Judgement { verdict: Verdict::Differs, difference, reason: None, ..judgement }
}

/// `cached` is the first shader's picture for a seed.
fn draw(
    first: &Subject,
    second: &Subject,
    seed: u64,
    cached: &mut Option<(u64, Picture)>,
    options: &Options,
) -> Option<[Picture; 2]> {
    let size = options.picture_size.filter(|_| first.shader.entry().stage == ExecutionModel::Fragment)?;
    let inputs = Inputs { frame: Some(size), ..options.inputs() };
    let mut scene = generate(&[&first.shader, &second.shader], seed, &inputs).ok()?;
    [second, first].iter().for_each(|subject| subject.host.adjust(&mut scene));
    let limit = step_limit(options, scene.work.invocations([1; 3]));
    let picture = |it: &Subject| {
        let outcome = interpret(&it.shader, &scene, limit).ok().filter(|outcome| !outcome.is_void)?;
        Picture::of_frame(&it.shader, &outcome, size)
    };
    let known = cached.take().filter(|(earlier, _)| *earlier == seed).map(|(_, picture)| picture);
    let before = cached.insert((seed, known.or_else(|| picture(first))?)).1.clone();
    Some([before, picture(second)?])
}
