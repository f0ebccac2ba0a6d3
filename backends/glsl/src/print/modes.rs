//! Execution modes, the size of a workgroup, and the directives.

use std::fmt::Write;

use spivot_backend_text::Precedence;
use spivot_ir::spirv::{Decoration, ExecutionMode as M, ExecutionModel as Stage};
use spivot_ir::{Mode, Op, Place, Span, Value, unsupported};

use super::built_ins::is_depth_mode;
use super::{Printer, fail, hoist, require};
use crate::features::{self as has, Feature};
use crate::lower::requirement_arguments;
use crate::target::Profile;

/// Whether it is about the outputs, its names (one for each literal, if it has any), and what it needs.
#[rustfmt::skip]
fn spelling(mode: M, stage: Stage) -> Option<(bool, &'static [&'static str], &'static Feature)> {
    let is_mesh = matches!(stage, Stage::MeshEXT | Stage::MeshNV);
    let (input, output) = (|names| (false, names, &has::ALWAYS), |names| (true, names, &has::ALWAYS));
    Some(match mode {
        // In a tessellation pipeline either stage may state any of these, and in GLSL each has its own.
        M::OutputVertices if stage == Stage::TessellationControl => output(&["vertices"][..]),
        M::OutputVertices if stage != Stage::TessellationEvaluation => output(&["max_vertices"]),
        _ if stage == Stage::TessellationControl => return None,
        M::Triangles => input(&["triangles"][..]),
        M::Quads => input(&["quads"]),
        M::Isolines => input(&["isolines"]),
        M::SpacingEqual => input(&["equal_spacing"]),
        M::SpacingFractionalEven => input(&["fractional_even_spacing"]),
        M::SpacingFractionalOdd => input(&["fractional_odd_spacing"]),
        M::VertexOrderCw => input(&["cw"]),
        M::VertexOrderCcw => input(&["ccw"]),
        M::PointMode => input(&["point_mode"]),
        M::Invocations => input(&["invocations"]),
        M::InputPoints => input(&["points"]),
        M::InputLines => input(&["lines"]),
        M::InputLinesAdjacency => input(&["lines_adjacency"]),
        M::InputTrianglesAdjacency => input(&["triangles_adjacency"]),
        M::OutputPoints => output(&["points"]),
        M::OutputLineStrip => output(&["line_strip"]),
        M::OutputTriangleStrip => output(&["triangle_strip"]),
        M::OutputLinesEXT if is_mesh => output(&["lines"]),
        M::OutputTrianglesEXT if is_mesh => output(&["triangles"]),
        M::OutputPrimitivesEXT if is_mesh => output(&["max_primitives"]),
        M::EarlyFragmentTests => (false, &["early_fragment_tests"], &has::EARLY_TESTS),
        M::PostDepthCoverage => (false, &["post_depth_coverage"], &has::POST_DEPTH_COVERAGE),
        M::PixelInterlockOrderedEXT => (false, &["pixel_interlock_ordered"], &has::INTERLOCK),
        M::PixelInterlockUnorderedEXT => (false, &["pixel_interlock_unordered"], &has::INTERLOCK),
        M::SampleInterlockOrderedEXT => (false, &["sample_interlock_ordered"], &has::INTERLOCK),
        M::SampleInterlockUnorderedEXT => (false, &["sample_interlock_unordered"], &has::INTERLOCK),
        M::DerivativeGroupQuadsKHR => (false, &["derivative_group_quadsKHR"], &has::COMPUTE_DERIVATIVES),
        M::DerivativeGroupLinearKHR => (false, &["derivative_group_linearKHR"], &has::COMPUTE_DERIVATIVES),
        M::QuadDerivativesKHR => (false, &["quad_derivatives"], &has::QUAD_CONTROL),
        M::RequireFullQuadsKHR => (false, &["full_quads"], &has::QUAD_CONTROL),
        M::NonCoherentTileAttachmentReadQCOM => (false, &["non_coherent_attachment_readQCOM"], &has::TILE_SHADING),
        M::TileShadingRateQCOM => {
            (false, &["shading_rate_xQCOM", "shading_rate_yQCOM", "shading_rate_zQCOM"], &has::TILE_SHADING)
        }
        _ => return None,
    })
}

/// The modes that follow from the rest of the shader.
fn is_implied(mode: M) -> bool {
    matches!(mode, M::OriginUpperLeft | M::DepthReplacing | M::StencilRefReplacingEXT | M::Xfb) || is_depth_mode(mode)
}

/// The modes that have a layout qualifier.
pub fn declare(printer: &mut Printer) {
    let entry = &printer.module.entry_points[0];
    let mut lists = [workgroup_size(printer), Vec::new()];
    for mode in &entry.modes {
        let Some((is_output, names, feature)) = spelling(mode.kind, entry.stage) else { continue };
        printer.dialect.span = mode.span;
        require(printer, feature);
        let item =
            |(index, name)| mode.literals.get(index).map_or(String::from(name), |value| format!("{name} = {value}"));
        lists[usize::from(is_output)].extend(names.iter().copied().enumerate().map(item));
    }
    let has_any = |modes: &[M]| modes.iter().any(|&mode| entry.has_mode(mode));
    let missing = match entry.stage {
        Stage::TessellationControl | Stage::Geometry | Stage::MeshEXT | Stage::MeshNV
            if !has_any(&[M::OutputVertices]) =>
        {
            Some("the number of its vertices")
        }
        Stage::TessellationEvaluation if !has_any(&[M::Triangles, M::Quads, M::Isolines]) => Some("its primitive"),
        _ => None,
    };
    if let Some(missing) = missing {
        printer.fail(unsupported!(entry.span, "in GLSL this stage must state {missing} itself"));
    }
    check_input_lengths(printer);
    for (list, direction) in lists.iter().zip(["in", "out"]).filter(|(list, _)| !list.is_empty()) {
        hoist(printer, |printer| _ = write!(printer.out, "layout({}) {direction}", list.join(", ")));
    }
}

/// The primitive decides how long the inputs of a geometry shader are.
fn check_input_lengths(printer: &mut Printer) {
    let (module, entry) = (printer.module, &printer.module.entry_points[0]);
    let primitives = [
        (M::InputPoints, 1),
        (M::InputLines, 2),
        (M::Triangles, 3),
        (M::InputLinesAdjacency, 4),
        (M::InputTrianglesAdjacency, 6),
    ];
    let Some((_, count)) =
        primitives.into_iter().find(|&(mode, _)| entry.stage == Stage::Geometry && entry.has_mode(mode))
    else {
        return;
    };
    let is_too_long = |&&input: &&Value| {
        printer.dialect.program.is_arrayed(module, input)
            && module.types.part_count(module.pointee(input)) > Some(count)
    };
    if let Some(&input) = entry.interface.iter().find(is_too_long) {
        printer.fail(unsupported!(module[input].span, "this input is longer than the primitive's {count} vertices"));
    }
}

/// The other modes, which may name specialisation constants.
pub fn declare_intrinsic(printer: &mut Printer) {
    let entry = &printer.module.entry_points[0];
    let is_vulkan = printer.dialect.program.requirements.target.is_vulkan;
    let stated = entry.modes.iter().filter(|mode| is_vulkan || mode.kind != M::OriginLowerLeft);
    for mode in stated.filter(|mode| !is_implied(mode.kind) && spelling(mode.kind, entry.stage).is_none()) {
        printer.dialect.span = mode.span;
        intrinsic(printer, mode);
    }
}

fn intrinsic(printer: &mut Printer, mode: &Mode) {
    let module = printer.module;
    let is_possible = mode.args.iter().all(|&arg| module[arg].op != Op::TypeRef)
        && (mode.args.is_empty() || mode.literals.is_empty());
    let Some(info) = mode.kind.info().filter(|_| is_possible) else {
        return fail(printer, unsupported!(Span::NONE, "the execution mode {} is not supported for GLSL", mode.kind));
    };
    if !printer.dialect.program.requirements.target.has(&has::INTRINSICS) {
        let name = format!("the execution mode {}", mode.kind);
        return fail(printer, printer.dialect.program.requirements.refusal(&name, &has::INTRINSICS));
    }
    require(printer, &has::INTRINSICS);
    let needs = requirement_arguments(module, &[info.needs()], Vec::new());
    hoist(printer, |printer| {
        _ = write!(
            printer.out,
            "spirv_execution_mode{}({needs}{}",
            if mode.args.is_empty() { "" } else { "_id" },
            mode.kind.0
        );
        mode.literals.iter().for_each(|literal| _ = write!(printer.out, ", {literal}"));
        for &arg in &mode.args {
            printer.text(", ");
            printer.value(arg, Precedence::Any);
        }
        printer.out.push(')');
    });
}

fn workgroup_size(printer: &mut Printer) -> Vec<String> {
    let (module, mut items) = (printer.module, Vec::new());
    let is_vulkan = printer.dialect.program.requirements.target.is_vulkan;
    let size = module.entry_points[0].workgroup_size.filter(|_| printer.dialect.program.has_workgroups());
    for (extent, axis) in size.into_iter().flatten().zip(['x', 'y', 'z']) {
        let id = module
            .decoration(module[extent].decorations, Decoration::SpecId)
            .filter(|_| module[extent].place == Place::Spec);
        match module.default_bits(extent) {
            Some(1..) if let Some(id) = id.filter(|_| !is_vulkan) => {
                items.push(format!("local_size_{axis} = {}", crate::opengl::constant_macro(id)));
                continue;
            }
            Some(1) if id.is_none() && axis != 'x' => {}
            Some(default @ 1..) => items.push(format!("local_size_{axis} = {default}")),
            _ => printer.fail(unsupported!(
                module[extent].span,
                "a workgroup's size in GLSL is a positive number or a constant with an id"
            )),
        }
        items.extend(id.map(|id| format!("local_size_{axis}_id = {id}")));
    }
    items
}

/// All that comes before the first declaration. It is known last.
pub fn directives(printer: &mut Printer) -> String {
    let has_vulkan_memory_model = printer.dialect.program.has_vulkan_memory_model;
    require(printer, if has_vulkan_memory_model { &has::MEMORY_SCOPES } else { &has::ALWAYS });
    let is_vulkan = printer.dialect.program.requirements.target.is_vulkan;
    let macros = if is_vulkan { String::new() } else { super::specialised::default_macros(printer) };
    let requirements = &mut printer.dialect.program.requirements;
    let mut text = requirements.directives();
    text += if has_vulkan_memory_model { "#pragma use_vulkan_memory_model\n" } else { "" };
    text += if requirements.target.profile == Profile::Es {
        "\nprecision highp float;\nprecision highp int;\n"
    } else {
        ""
    };
    text + &macros + &printer.dialect.program.polyfills
}
