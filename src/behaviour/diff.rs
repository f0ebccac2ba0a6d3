//! Whether two shaders behave the same.

use serde::Serialize;
use spivot_ir::{Span, stack, unsupported};
use spivot_passes::resource_binding;
use spivot_verify::{Key, Resource};

use super::judge::{Kinship, judge};
use super::roundtrip::write;
use super::subject::{Loaded, Subject, check_constants};
use super::{FORMAT_VERSION, Judgement, Options, Route};
use crate::{Bindings, Error, Input, Language};

/// What [`diff`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The version of the JSON. Fields may be added without changing it.
    pub version: u32,
    /// One for each pair of entry points, and for each that has no counterpart.
    pub entry_points: Vec<Judgement>,
    /// If just one shader is Metal: how its resources were matched with the other's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metal_bindings: Option<MetalBindings>,
}

/// How Metal's indices were matched with sets and bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MetalBindings {
    /// By the reflection in [`Options::restore`](crate::Options::restore).
    Restored,
    /// Buffers, textures and samplers are sets 0, 1 and 2, as in a translation from Metal.
    Plain,
    /// As in a translation of the other shader to Metal.
    Translated,
}

/// Runs two shaders on the same generated inputs, and compares what they write. They may be in different languages.
///
/// Entry points are paired by name, or else by stage. It is an error if an input cannot be read.
pub fn diff<'a>(first: impl Into<Input<'a>>, second: impl Into<Input<'a>>, options: &Options) -> Result<Diff, Error> {
    options.check()?;
    let inputs = [first.into(), second.into()];
    stack::with_enough(|| diff_inputs(&inputs, options))
}

fn diff_inputs(inputs: &[Input; 2], options: &Options) -> Result<Diff, Error> {
    let mut loaded = [read(&inputs[0], options)?, read(&inputs[1], options)?];
    for side in 0..2 {
        if let Some(restored) = as_translated_wgsl(&inputs[side], &loaded[side], &inputs[1 - side], options) {
            loaded[side] = restored;
        }
    }
    check_constants(&[&loaded[0], &loaded[1]], options)?;
    let mut diff = Diff { version: FORMAT_VERSION, entry_points: Vec::new(), metal_bindings: None };
    for pair in pairs(&loaded, options.translation.entry.as_deref())? {
        let alone = |side: usize, entry| {
            let reason =
                unsupported!(Span::NONE, "the other shader has no entry point like `{}`", loaded[side].name_of(entry));
            loaded[side].not_judged(entry, &loaded[side].refusal(reason))
        };
        diff.entry_points.extend(match pair {
            [Some(first), Some(second)] => compare(inputs, &loaded, [first, second], options, &mut diff.metal_bindings)
                .unwrap_or_else(|reason| vec![loaded[0].not_judged(first, &reason)]),
            [first, second] => first.map(|it| alone(0, it)).into_iter().chain(second.map(|it| alone(1, it))).collect(),
        });
    }
    Ok(diff)
}

fn read<'a>(input: &Input<'a>, options: &Options) -> Result<Loaded<'a>, Error> {
    // Metal's frontend reads just the entry point that is asked for, but the name may be that in the other shader.
    let may_retry = options.translation.entry.is_some() && input.language() == Some(Language::Metal);
    match Loaded::read(input.clone(), options.reading(), options) {
        Err(error) if may_retry => {
            Loaded::read(input.clone(), crate::Options { entry: None, ..options.reading() }, options).map_err(|_| error)
        }
        result => result,
    }
}

/// A translation to WGSL moves samplers and push constants. If `input` has one where the other shader's translation
/// would, this reads it with the other's bindings.
fn as_translated_wgsl<'a>(input: &Input<'a>, read: &Loaded, other: &Input, options: &Options) -> Option<Loaded<'a>> {
    let is_wgsl = |input: &Input| input.language() == Some(Language::Wgsl);
    if !is_wgsl(input) || is_wgsl(other) || options.translation.restore.is_some() {
        return None;
    }
    let writing = crate::Options { target: "wgsl".parse().ok()?, ..options.translation.clone() };
    let reflection = crate::translate(other.clone(), &writing).ok()?.reflection;
    let resources = reflection.entry_points.iter().flat_map(|entry| &entry.resources);
    let mut moved = resources.filter_map(|it| it.sampler_binding.or(it.output_binding.filter(|_| it.set.is_none())));
    let is_declared = |place: [u32; 2]| {
        read.module.globals.iter().any(|&global| resource_binding(&read.module, global) == Some(place.into()))
    };
    moved.any(is_declared).then_some(())?;
    Loaded::read(input.clone(), crate::Options { restore: Some(reflection), ..options.reading() }, options).ok()
}

/// With a `name`, only the pairs in which one entry point has it.
fn pairs(loaded: &[Loaded; 2], name: Option<&str>) -> Result<Vec<[Option<usize>; 2]>, Error> {
    let stage = |side: usize, entry: usize| loaded[side].module.entry_points[entry].stage;
    // Metal adds a number to a name that it reserves.
    let stem = |side: usize, entry| match loaded[side].is_metal {
        true => loaded[side].name_of(entry).trim_end_matches(|c: char| c.is_ascii_digit()),
        false => loaded[side].name_of(entry),
    };
    let counts = [0, 1].map(|side| loaded[side].module.entry_points.len());
    let mut unpaired = match [0, 1].map(|side| loaded[side].entries(name)) {
        [Err(error), Err(_)] => return Err(error),
        [Ok(first), Ok(second)] if counts.iter().all(|&count| count > 1) => [first, second],
        // A lone entry point is called `main` in GLSL, whatever its counterpart is called.
        [first, second] => {
            [(first, 0), (second, 1)].map(|(named, side)| named.unwrap_or_else(|_| (0..counts[side]).collect()))
        }
    };
    let has_lone = unpaired.iter().any(|entries| entries.len() == 1) && (counts.contains(&1) || name.is_some());
    let are_both_lone = unpaired.iter().all(|entries| entries.len() == 1);
    let rules: [&dyn Fn(usize, usize) -> bool; 4] = [
        &|a, b| stage(0, a) == stage(1, b) && loaded[0].name_of(a) == loaded[1].name_of(b),
        &|a, b| stage(0, a) == stage(1, b) && stem(0, a) == stem(1, b),
        &|a, b| stage(0, a) == stage(1, b) && has_lone,
        &|_, _| are_both_lone,
    ];
    let mut pairs = Vec::new();
    for rule in rules {
        let [firsts, seconds] = &mut unpaired;
        let all_firsts = firsts.clone();
        firsts.retain(|&first| {
            let [second] = seconds.iter().copied().filter(|&it| rule(first, it)).collect::<Vec<_>>()[..] else {
                return true;
            };
            if all_firsts.iter().any(|&rival| rival != first && rule(rival, second)) {
                return true;
            }
            seconds.retain(|&other| other != second);
            pairs.push([Some(first), Some(second)]);
            false
        });
    }
    pairs.sort_unstable();
    let is_wanted = |side: usize, entry: &usize| name.is_none_or(|name| name == loaded[side].name_of(*entry));
    let is_settled = name.is_some() && !pairs.is_empty();
    if !is_settled {
        pairs.extend(unpaired[0].iter().filter(|entry| is_wanted(0, entry)).map(|&entry| [Some(entry), None]));
        pairs.extend(unpaired[1].iter().filter(|entry| is_wanted(1, entry)).map(|&entry| [None, Some(entry)]));
    }
    Ok(pairs)
}

/// An error is the reason for which the pair is not judged.
fn compare(
    inputs: &[Input; 2],
    loaded: &[Loaded; 2],
    entries: [usize; 2],
    options: &Options,
    bindings: &mut Option<MetalBindings>,
) -> Result<Vec<Judgement>, Error> {
    let subject = |side: usize, workgroup_size| loaded[side].subject(entries[side], workgroup_size, options);
    if loaded[0].is_metal == loaded[1].is_metal {
        return Ok(judge(&subject(0, None)?, entries[0], &[&subject(1, None)?], Kinship::Unknown, options));
    }
    let side = usize::from(loaded[1].is_metal);
    let other = subject(1 - side, None)?;
    let (size, rebound) = (Some(other.shader.workgroup_size), std::cell::OnceCell::new());
    let (mut metal, mut entry) = (subject(side, size)?, entries[side]);
    if loaded[side].restored.is_some() {
        *bindings = Some(MetalBindings::Restored);
    } else if options.translation.bindings == Bindings::Packed && have_same_bindings(&metal, &other) {
        bindings.get_or_insert(MetalBindings::Plain);
    } else {
        *bindings = Some(MetalBindings::Translated);
        let again =
            as_translated(&inputs[side], loaded[side].name_of(entry), &other, options).map_err(|mut error| {
                let advice =
                    "Metal's resources cannot be matched with the other shader's without a reflection to restore";
                error.diagnostics[0].message = format!("{advice}: {}", error.diagnostics[0].message);
                error
            })?;
        (metal, entry) = (rebound.get_or_init(|| again).subject(0, size, options)?, 0);
    }
    share_constant_sampler(&mut metal, &other)?;
    let (first, entry, second) = if side == 0 { (&metal, entry, &other) } else { (&other, entries[0], &metal) };
    Ok(judge(first, entry, &[second], Kinship::Unknown, options))
}

/// Whether each declares what the other uses, at its binding.
fn have_same_bindings(metal: &Subject, other: &Subject) -> bool {
    let class = |resource: &Resource| (resource.key, resource.is_buffer(), resource.has_sampler());
    let is_constant = |resource: &Resource| metal.host.samplers.iter().any(|(key, _)| *key == resource.key);
    [[metal, other], [other, metal]].into_iter().all(|[user, declarer]| {
        let is_declared = |used| declarer.shader.interface.resources.iter().any(|each| class(each) == class(used));
        user.shader.interface.used_resources().all(|used| is_constant(used) || is_declared(used))
    })
}

/// Reads a Metal function as if it were the translation of the other shader.
fn as_translated<'a>(
    metal: &Input<'a>,
    function: &str,
    other: &Subject,
    options: &Options,
) -> Result<Loaded<'a>, Error> {
    let translation = crate::Options { optimize: false, ..options.translation.clone() };
    let mut reflection = write(other.loaded, other.shader.module.clone(), Route::METAL, &translation)?.1;
    reflection.entry_points.iter_mut().for_each(|entry| entry.output_name = function.into());
    let reading = crate::Options { entry: Some(function.into()), restore: Some(reflection), ..options.reading() };
    Loaded::read(metal.clone(), reading, options)
}

/// Where Metal has a `constexpr` sampler and the other shader is given one, the host would make them alike.
fn share_constant_sampler(metal: &mut Subject, other: &Subject) -> Result<(), Error> {
    let is_argument = |key: &Key| metal.shader.interface.resources.iter().any(|it| it.has_sampler() && it.key == *key);
    let samplers = other.shader.interface.used_resources().filter(|it| it.has_sampler() && !is_argument(&it.key));
    let unmatched: Vec<Key> = samplers.flat_map(Resource::keys).collect();
    match metal.host.samplers[..] {
        [(_, state)] => metal.host.samplers.extend(unmatched.into_iter().map(|key| (key, state))),
        [_, _, ..] if !unmatched.is_empty() => {
            let reason = "of several `constexpr` samplers, it is not known which stands for the other shader's at";
            return Err(metal.loaded.refusal(unsupported!(Span::NONE, "{reason} {}", unmatched[0])));
        }
        _ => {}
    }
    Ok(())
}
