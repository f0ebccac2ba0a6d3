//! Built-in variables are declared only to give them a length or a qualifier.

use std::borrow::Cow;

use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel as Stage, StorageClass};
use spivot_ir::{Module, Type, TypeData, Value, unsupported};

use super::qualifiers::Qualifiers;
use super::types::{member_list, typed_name};
use super::{Printer, capture, hoist, require};
use crate::built_ins::BuiltInVariable;
use crate::features as has;
use crate::program::Program;

const DEPTH_MODES: [(ExecutionMode, &str); 3] = [
    (ExecutionMode::DepthGreater, "depth_greater"),
    (ExecutionMode::DepthLess, "depth_less"),
    (ExecutionMode::DepthUnchanged, "depth_unchanged"),
];

pub fn is_depth_mode(mode: ExecutionMode) -> bool {
    DEPTH_MODES.iter().any(|&(each, _)| each == mode)
}

pub fn set_names(printer: &mut Printer) {
    for index in 0..printer.dialect.program.built_ins.len() {
        let built_in = &printer.dialect.program.built_ins[index];
        let (variable, name) = (built_in.variable, printer.names.verbatim(&built_in.name));
        printer.set_name(variable, name);
    }
}

/// A block of built-ins.
#[derive(Clone, PartialEq)]
struct Group {
    storage: Cow<'static, str>,
    name: Cow<'static, str>,
    /// Empty if it is not an array.
    instance: Cow<'static, str>,
}

fn group(program: &Program, module: &Module, built_in: &BuiltInVariable) -> Option<Group> {
    use BuiltIn as B;
    let is_input = module.space(built_in.variable) == Some(StorageClass::Input);
    let is_classic = matches!(built_in.built_in, B::Position | B::PointSize | B::ClipDistance | B::CullDistance);
    let per_vertex = |storage: &'static str, instance: &'static str| Group {
        storage: storage.into(),
        name: "gl_PerVertex".into(),
        instance: instance.into(),
    };
    Some(match (program.stage, built_in.is_arrayed) {
        (Stage::MeshEXT | Stage::MeshNV, true) => {
            let vendor = program.vendor();
            let is_per_vertex = is_classic
                || matches!(
                    built_in.built_in,
                    B::PositionPerViewNV | B::ClipDistancePerViewNV | B::CullDistancePerViewNV
                );
            let (storage, one, many) = match is_per_vertex {
                true => ("out".into(), "Vertex", "Vertices"),
                false => (format!("perprimitive{vendor} out").into(), "Primitive", "Primitives"),
            };
            Group {
                storage,
                name: format!("gl_MeshPer{one}{vendor}").into(),
                instance: format!("gl_Mesh{many}{vendor}").into(),
            }
        }
        (_, true) if is_input => per_vertex("in", "gl_in"),
        (_, true) => per_vertex("out", "gl_out"),
        (_, false) if is_classic && !is_input && program.requirements.target.has_in_core(&has::COMPONENTS) => {
            per_vertex("out", "")
        }
        _ => return None,
    })
}

/// The array of blocks that the variable is a member of.
pub fn array_of(program: &Program, module: &Module, variable: Value) -> Option<Cow<'static, str>> {
    let built_in = program.built_ins.iter().find(|built_in| built_in.variable == variable && built_in.is_arrayed)?;
    group(program, module, built_in).map(|group| group.instance)
}

fn own_type(module: &Module, built_in: &BuiltInVariable) -> Type {
    let ty = module.pointee(built_in.variable);
    if built_in.is_arrayed { module.types.part(ty, 0).unwrap_or(ty) } else { ty }
}

/// The qualifiers that the built-in does not have by itself.
fn qualifiers(printer: &mut Printer, built_in: &BuiltInVariable) -> Qualifiers {
    use Decoration as D;
    let (module, node) = (printer.module, printer.module[built_in.variable]);
    let is_output = module.space(built_in.variable) == Some(StorageClass::Output);
    let is_captured = is_output && module.has(node.decorations, D::Offset);
    let is_barycentric = matches!(built_in.built_in, BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR);
    printer.dialect.span = node.span;
    if [D::Centroid, D::Sample].iter().any(|&kind| module.has(node.decorations, kind)) && is_barycentric {
        printer.fail(unsupported!(node.span, "GLSL cannot say where {} is interpolated", built_in.name));
    }
    let mut qualifiers = Qualifiers::of(printer, node.decorations, |kind| match kind {
        D::Invariant | D::ViewportRelativeNV | D::SecondaryViewportRelativeNV | D::OverrideCoverageNV => is_output,
        D::Stream => is_output && module.decoration(node.decorations, kind) != Some(0),
        D::Offset | D::XfbBuffer | D::XfbStride => is_captured,
        D::PassthroughNV => true,
        _ => false,
    });
    if built_in.built_in == BuiltIn::FragDepth {
        for (_, name) in DEPTH_MODES.iter().filter(|(mode, _)| module.entry_points[0].has_mode(*mode)) {
            require(printer, &has::CONSERVATIVE_DEPTH);
            qualifiers.layout.push((*name).into());
        }
    }
    qualifiers
}

/// Whether GLSL leaves the length of the array to the shader.
fn is_sized_here(built_in: &BuiltInVariable) -> bool {
    matches!(
        built_in.built_in,
        BuiltIn::ClipDistance | BuiltIn::CullDistance | BuiltIn::ClipDistancePerViewNV | BuiltIn::CullDistancePerViewNV
    )
}

pub fn redeclare(printer: &mut Printer) {
    let module = printer.module;
    let mut built_ins = printer.dialect.program.built_ins.clone();
    built_ins.sort_by_key(|built_in| built_in.built_in);
    let mut groups: Vec<(Group, Vec<(BuiltInVariable, Qualifiers)>)> = Vec::new();
    for built_in in built_ins {
        let qualifiers = qualifiers(printer, &built_in);
        match group(&printer.dialect.program, module, &built_in) {
            Some(group) => match groups.iter_mut().find(|(known, _)| *known == group) {
                Some((_, members)) => members.push((built_in, qualifiers)),
                None => groups.push((group, vec![(built_in, qualifiers)])),
            },
            None => redeclare_alone(printer, &built_in, &qualifiers),
        }
    }
    for (group, members) in groups {
        if members
            .iter()
            .any(|(built_in, own)| is_sized_here(built_in) || !own.layout.is_empty() || !own.keywords.is_empty())
        {
            hoist(printer, |printer| redeclare_group(printer, &group, members));
        }
    }
}

fn redeclare_alone(printer: &mut Printer, built_in: &BuiltInVariable, qualifiers: &Qualifiers) {
    let (module, layout) = (printer.module, Qualifiers { keywords: Vec::new(), ..qualifiers.clone() });
    if is_sized_here(built_in) || !layout.layout.is_empty() {
        if !is_sized_here(built_in)
            && !matches!(built_in.built_in, BuiltIn::FragDepth | BuiltIn::Layer | BuiltIn::SampleMask)
        {
            printer.fail(unsupported!(
                module[built_in.variable].span,
                "{} cannot have a layout in GLSL",
                built_in.name
            ));
        }
        hoist(printer, |printer| {
            layout.write(printer);
            printer.text(if module.space(built_in.variable) == Some(StorageClass::Input) { "in " } else { "out " });
            typed_name(printer, own_type(module, built_in), printer.name_of(built_in.variable));
        });
    }
    if qualifiers.has("invariant") {
        hoist(printer, |printer| printer.out.extend(["invariant ", &built_in.name]));
    }
}

fn redeclare_group(printer: &mut Printer, group: &Group, members: Vec<(BuiltInVariable, Qualifiers)>) {
    let (module, mut outer) = (printer.module, Qualifiers::default());
    let line = |(built_in, mut own): (BuiltInVariable, Qualifiers)| {
        for item in own.layout.extract_if(.., |item| item.name != "xfb_offset") {
            outer.layout.extend(Some(item).filter(|item| !outer.layout.contains(item)));
        }
        let ty = own_type(module, &built_in);
        capture(printer, |printer| {
            own.write(printer);
            match module.types[ty] {
                // The number of views is the device's.
                TypeData::Array { element, .. }
                    if built_in.name.ends_with("PerViewNV") && group.name != "gl_PerVertex" =>
                {
                    printer.text("perviewNV ");
                    let name = printer.names.verbatim(&format!("{}[]", built_in.name));
                    typed_name(printer, element, name);
                }
                _ => typed_name(printer, ty, printer.name_of(built_in.variable)),
            }
        })
    };
    let lines: Vec<String> = members.into_iter().map(line).collect();
    outer.write(printer);
    printer.out.extend([&group.storage, " ", &group.name]);
    member_list(printer, lines.iter(), |printer, line| printer.text(line));
    if !group.instance.is_empty() {
        printer.out.extend([" ", &group.instance, "[]"]);
    }
}
