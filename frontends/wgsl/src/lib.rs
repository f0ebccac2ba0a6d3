//! Reads WGSL: naga turns it into SPIR-V, and the SPIR-V frontend reads that.
//!
//! This crate is an implementation detail of `spivot` and makes no promise of stability.

mod discard;
mod overrides;
mod shifts;
mod text;
mod variables;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use naga::back::spv;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use spivot_ir::{
    Error, ErrorKind, MAX_TYPE_DEPTH, Module, Result, Span, Warning, invalid, over_limit, stack, unsupported,
};

use crate::overrides::Override;
use crate::text::Text;

/// What an earlier translation to WGSL changed.
#[derive(Default)]
pub struct Originals {
    /// By group and binding: the set and the binding, or `None` for push constants.
    pub bindings: HashMap<(u32, u32), Option<(u32, u32)>>,
    /// By name in the WGSL.
    pub entry_points: HashMap<String, String>,
    pub has_point_size: bool,
}

/// The module is not yet validated. Its spans count in `positions`; those of errors and warnings are offsets in `source`.
pub struct Output {
    pub module: Module,
    /// From each span on, the module was made from this offset in the source. Sorted.
    pub positions: Vec<(u32, u32)>,
}

/// `name` is the file's, for debug information.
pub fn read(source: &str, name: &str, originals: &Originals, warnings: &mut Vec<Warning>) -> Result<Output> {
    let mut text = Text::new(source)?;
    let through_naga = || stack::on_large(|| to_spirv(&mut text, name, originals, warnings));
    let (words, overrides) = catch_unwind(AssertUnwindSafe(through_naga))
        .map_err(|_| Error::new(ErrorKind::Internal, Span::NONE, "naga, which reads WGSL, failed on this shader"))??;
    let mut module = spivot_frontend_spirv::read(&words, &mut Vec::new()).map_err(|error| match error.kind {
        ErrorKind::Limit => Error::new(error.kind, Span::NONE, &error),
        _ => unsupported!(Span::NONE, "what naga made of this shader cannot be read: {error}"),
    })?;
    overrides::make_specialisation_constants(&mut module, &overrides)?;
    variables::make_sample_masks_arrays(&mut module)?;
    shifts::mask_amounts(&mut module)?;
    variables::restore_push_constants(&mut module, originals);
    discard::restore(&mut module, &text.discard_function);
    for index in 0..module.entry_points.len() {
        if let Some(original) = originals.entry_points.get(module.str(module.entry_points[index].name)) {
            module.entry_points[index].name = module.symbol(original);
        }
    }
    let line_starts: Vec<usize> = [0].into_iter().chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let position = |line: &spivot_ir::Line| {
        let start = line_starts.get((line.line as usize).checked_sub(1)?)? + line.column.saturating_sub(1) as usize;
        (start < source.len()).then_some((line.start.0, start as u32))
    };
    let positions = module.origin.lines.iter().filter_map(position).collect();
    let text = Some(module.symbol(&source.replace('\0', " ")));
    module.origin.sources.iter_mut().for_each(|source| source.text = text);
    Ok(Output { module, positions })
}

fn to_spirv(
    text: &mut Text,
    name: &str,
    originals: &Originals,
    warnings: &mut Vec<Warning>,
) -> Result<(Vec<u32>, Vec<Override>)> {
    let mut module = parse(&text.code)?;
    check_type_depth(&module)?;
    validate(&module)?;
    check_support(&module)?;
    let overrides = overrides::turn_into_variables(&module, text, warnings);
    if text.call_discard() || !overrides.is_empty() {
        module = parse(&text.code)?;
    }
    let mut binding_map = spv::BindingMap::new();
    for place in module.global_variables.iter().filter_map(|(_, global)| global.binding) {
        if let Some(&Some((descriptor_set, binding))) = originals.bindings.get(&(place.group, place.binding)) {
            binding_map.insert(place, spv::BindingInfo { descriptor_set, binding, ..Default::default() });
        }
    }
    let refusal = |error: &dyn std::error::Error| unsupported!(Span::NONE, "{}", reasons(error));
    let info = validate(&module)?;
    let (module, info) = naga::back::pipeline_constants::process_overrides(&module, &info, None, &Default::default())
        .map_err(|error| refusal(&error))?;
    // Y stays as it is.
    let mut flags = spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS | spv::WriterFlags::CLAMP_FRAG_DEPTH;
    flags.set(spv::WriterFlags::FORCE_POINT_SIZE, originals.has_point_size);
    let (file_name, language) = (&name.replace('\0', " "), spv::SourceLanguage::WGSL);
    let options = spv::Options {
        lang_version: (1, 3),
        flags,
        binding_map,
        force_loop_bounding: false,
        debug_info: Some(spv::DebugInfo { source_code: &text.code, file_name, language }),
        ..spv::Options::default()
    };
    Ok((spv::write_vec(&module, &info, &options, None).map_err(|error| refusal(&error))?, overrides))
}

/// naga recurses into types, and a chain of declarations or of `let`s can nest them without any brackets.
fn check_type_depth(module: &naga::Module) -> Result<()> {
    let mut depths: Vec<u32> = Vec::with_capacity(module.types.len());
    for (handle, ty) in module.types.iter() {
        let around = |inner: naga::Handle<naga::Type>| depths.get(inner.index()).map_or(0, |depth| depth + 1);
        let depth = match &ty.inner {
            naga::TypeInner::Array { base, .. } => around(*base),
            naga::TypeInner::Struct { members, .. } => members.iter().map(|it| around(it.ty)).max().unwrap_or(0),
            _ => 0,
        };
        if depth > MAX_TYPE_DEPTH {
            let span = span_of(module.types.get_span(handle));
            return Err(over_limit!(span, "types nest more than {MAX_TYPE_DEPTH} deep"));
        }
        depths.push(depth);
    }
    Ok(())
}

fn check_support(module: &naga::Module) -> Result<()> {
    for (handle, global) in module.global_variables.iter() {
        if let naga::TypeInner::Image { class: naga::ImageClass::External, .. } = module.types[global.ty].inner {
            let span = span_of(module.global_variables.get_span(handle));
            return Err(unsupported!(span, "`texture_external` has no counterpart outside WebGPU; use `texture_2d`"));
        }
    }
    match module.entry_points[..] {
        [] => Err(invalid!(Span::NONE, "the source has no `@vertex`, `@fragment` or `@compute` function")),
        _ => Ok(()),
    }
}

fn span_of(span: naga::Span) -> Span {
    span.to_range().map_or(Span::NONE, |range| Span(range.start as u32))
}

fn parse(code: &str) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(code).map_err(|error| {
        let notes: String = error.notes().map(|note| format!("; {note}")).collect();
        invalid!(error.labels().next().map_or(Span::NONE, |label| span_of(label.0)), "{}{notes}", error.message())
    })
}

fn validate(module: &naga::Module) -> Result<ModuleInfo> {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).map_err(|error| {
        // The last place is the innermost.
        invalid!(error.spans().last().map_or(Span::NONE, |label| span_of(label.0)), "{}", reasons(error.as_inner()))
    })
}

fn reasons(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
