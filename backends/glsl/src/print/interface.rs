//! The declarations of a stage's own inputs and outputs.

use std::borrow::Cow;

use spivot_backend_text::Name;
use spivot_ir::spirv::{Decoration, ExecutionModel as Stage, StorageClass};
use spivot_ir::{Annotation, Contents, Decorations, Module, Scalar, Span, Type, TypeData, Value, unsupported};

use super::qualifiers::{LayoutItem, Qualifiers, is_about_memory};
use super::types::{claim_block_name, dimensions, element_type, member_list, member_names, typed_name};
use super::{Printer, capture, fail, precision, require};
use crate::features as has;
use crate::opengl::AttributeReport;
use crate::program::is_interface_block;

/// Whether a variable that an entry point lists matters even if it is not used.
pub fn is_declared_unused(module: &Module, variable: Value) -> bool {
    use StorageClass as Space;
    matches!(
        module.space(variable),
        Some(
            Space::Input
                | Space::Output
                | Space::IncomingRayPayloadKHR
                | Space::RayPayloadKHR
                | Space::CallableDataKHR
                | Space::IncomingCallableDataKHR
        )
    )
}

fn is_interpolation(decoration: Decoration) -> bool {
    matches!(decoration, Decoration::Flat | Decoration::NoPerspective | Decoration::Centroid | Decoration::Sample)
}

/// Whether a fragment shader can take each part of the type only without interpolation. A block's members are asked
/// one by one.
fn needs_flat(module: &Module, ty: Type) -> bool {
    if module.types.component(ty) == Type::F32 {
        return false;
    }
    let (mut pending, mut seen, mut has_leaf) = (vec![ty], spivot_ir::EntitySet::new(), false);
    while let Some(ty) = pending.pop().map(|ty| module.types.innermost_element(ty)) {
        match module.types.scalar_of(ty) {
            Some(Scalar::Float { bits: ..64, .. }) => return false,
            Some(_) => has_leaf = true,
            None if is_interface_block(module, ty) => return false,
            None if seen.insert(ty) => pending.extend(module.types.members(ty).iter().map(|member| member.ty)),
            None => {}
        }
    }
    has_leaf
}

/// The oldest versions declare no fragment outputs. Returns whether the variable is a part of `gl_FragData`.
pub fn name_fragment_data(printer: &mut Printer, output: Value) -> bool {
    let (module, program) = (printer.module, &printer.dialect.program);
    if program.stage != Stage::Fragment || program.requirements.target.has(&has::OUTPUT_VARIABLES) {
        return false;
    }
    let (ty, number) =
        (module.pointee(output), |kind| module.decoration(module[output].decorations, kind).unwrap_or(0));
    let (location, first) = (number(Decoration::Location), number(Decoration::Component) as usize);
    let components = "xyzw".get(first..first.saturating_add(module.types.width(ty) as usize));
    let is_colour = module.types.component(ty) == Type::F32 && !module.types.contains(ty, Contents::MATRIX);
    let components = components.filter(|_| is_colour && number(Decoration::Index) == 0);
    require(printer, if components.is_some() { &has::ALWAYS } else { &has::OUTPUT_VARIABLES });
    require(printer, if location == 0 { &has::ALWAYS } else { &has::DRAW_BUFFERS });
    let swizzle = components.filter(|&some| some != "xyzw").map_or(String::new(), |some| format!(".{some}"));
    let name = printer.names.verbatim(&format!("gl_FragData[{location}]{swizzle}"));
    printer.set_name(output, name);
    true
}

pub fn declare(printer: &mut Printer, variable: Value) {
    let (module, program) = (printer.module, &printer.dialect.program);
    let (ty, is_input) = (module.pointee(variable), module.space(variable) == Some(StorageClass::Input));
    let (element, is_arrayed) = (module.types.innermost_element(ty), program.is_arrayed(module, variable));
    let is_edge = program.stage == if is_input { Stage::Vertex } else { Stage::Fragment };
    // Outside Vulkan the stage that writes a variable must agree with the one that reads it.
    let is_interpolated = match program.stage {
        Stage::Fragment => is_input,
        Stage::TessellationControl => false,
        _ => !is_input && !program.requirements.target.is_vulkan,
    };
    if is_edge && module.types.as_struct(element).is_some() {
        return fail(
            printer,
            unsupported!(Span::NONE, "a vertex input or a fragment output cannot be a struct in GLSL"),
        );
    }
    let (target, location) =
        (program.requirements.target, module.decoration(module[variable].decorations, Decoration::Location));
    let is_old = !target.has(&has::OUTPUT_VARIABLES);
    if needs_flat(module, ty) {
        require(printer, &has::INTEGER_INTERFACES);
    }
    check_shared_location(printer, variable);
    let applies = |kind| {
        let is_for_outputs = matches!(
            kind,
            Decoration::Invariant
                | Decoration::Offset
                | Decoration::XfbBuffer
                | Decoration::XfbStride
                | Decoration::Stream
        );
        match kind {
            // The host binds an attribute by its name.
            Decoration::Location => !is_old,
            // There both stages must say it.
            Decoration::Invariant if is_old => !is_edge,
            _ => !(is_about_memory(kind) || is_edge && is_interpolation(kind) || is_input && is_for_outputs),
        }
    };
    let qualify = |printer: &mut Printer, decorations: Decorations, ty: Type| {
        let mut qualifiers = Qualifiers::of(printer, decorations, applies);
        if is_interpolated && !is_arrayed && needs_flat(module, ty) && !qualifiers.has("__explicitInterpAMD") {
            qualifiers.keywords.retain(|keyword| keyword != "noperspective");
            qualifiers.keyword("flat");
        }
        if module.types.is_aggregate(ty) && !is_interface_block(module, module.types.innermost_element(ty)) {
            add_nested_interpolation(printer, &mut qualifiers, ty);
        }
        qualifiers
    };
    let mut qualifiers = qualify(printer, module[variable].decorations, ty);
    let direction = match (is_old, is_input) {
        (true, _) if is_edge => "attribute ",
        (true, _) => "varying ",
        (false, true) => "in ",
        (false, false) => "out ",
    };
    if let Some(location) = location.filter(|_| is_edge && is_input && !target.is_vulkan) {
        printer
            .dialect
            .host_names
            .attributes
            .push(AttributeReport { location, output_name: printer.names.text(printer.name_of(variable)) });
    }
    if is_interface_block(module, element) {
        require(printer, &has::IO_BLOCKS);
        require(printer, &has::BLOCK_LOCATIONS);
        let members = block_members(printer, element, &mut qualifiers, is_input, &qualify);
        if qualifiers.has("taskNV") {
            qualifiers.layout.clear();
        }
        qualifiers.write(printer);
        printer.text(direction);
        let block = claim_block_name(printer, element, "", "Block");
        printer.write_name(block);
        member_list(printer, members.iter(), |printer, line| printer.text(line));
    } else {
        qualifiers.write(printer);
        printer.out.extend([direction, precision(printer, variable)]);
        element_type(printer, ty);
    }
    printer.out.push(' ');
    printer.name(variable);
    match module.types[ty] {
        TypeData::Array { element, .. } if is_arrayed => {
            // Only the compilers for desktops know that a fragment has three vertices.
            let is_es = printer.dialect.program.requirements.target.profile == crate::Profile::Es;
            printer.text(if is_es && printer.dialect.program.stage == Stage::Fragment { "[3]" } else { "[]" });
            if module.types.array_levels(element).next().is_some() {
                require(printer, &has::ARRAYS_OF_ARRAYS);
            }
            dimensions(printer, element);
        }
        _ => dimensions(printer, ty),
    }
}

/// SPIR-V lets a signed and an unsigned variable share a location.
fn check_shared_location(printer: &mut Printer, variable: Value) {
    let module = printer.module;
    let number = |variable: Value, kind| module.decoration(module[variable].decorations, kind);
    let scalar = |variable| module.types.scalar_of(module.types.innermost_element(module.pointee(variable)));
    let place = |variable| {
        (module.space(variable), number(variable, Decoration::Location), number(variable, Decoration::Index))
    };
    let clashes = |&other: &Value| place(other) == place(variable) && scalar(other) != scalar(variable);
    if number(variable, Decoration::Component).is_some_and(|first| first > 0)
        && module.entry_points[0].interface.iter().any(clashes)
    {
        fail(
            printer,
            unsupported!(Span::NONE, "variables that share a location must have one type of component in GLSL"),
        );
    }
}

/// Some qualifiers belong on a block and others on its members, wherever the module has them.
fn block_members(
    printer: &mut Printer,
    block: Type,
    outer: &mut Qualifiers,
    is_input: bool,
    qualify: &dyn Fn(&mut Printer, Decorations, Type) -> Qualifiers,
) -> Vec<String> {
    let (module, names) = (printer.module, member_names(printer, block));
    let is_for_members =
        |keyword: &str| ["flat", "noperspective", "centroid", "sample", "invariant"].contains(&keyword);
    let inherited: Vec<Cow<str>> = outer.keywords.extract_if(.., |keyword| is_for_members(keyword)).collect();
    let members = module.types.members(block);
    let is_per_primitive = members.iter().all(|member| module.has(member.decorations, Decoration::PerPrimitiveEXT));
    let line = |(member, &name): (&spivot_ir::Member, &Name)| {
        let mut own = qualify(printer, member.decorations, member.ty);
        inherited.iter().for_each(|keyword| own.keyword(keyword.clone()));
        if let Some(offset) = member.offset.filter(|_| !is_input && !own.has("taskNV")) {
            own.add(printer, &Annotation::new(Decoration::Offset, &[offset]));
        }
        if own.has("taskNV") {
            own.layout.extend(member.offset.map(|offset| format!("offset = {offset}").into()));
        }
        let is_for_block = |keyword: &mut Cow<str>| {
            matches!(&**keyword, "patch" | "taskNV" | "pervertexEXT")
                || is_per_primitive && keyword.starts_with("perprimitive")
        };
        own.keywords.extract_if(.., is_for_block).for_each(|keyword| outer.keyword(keyword));
        let is_shared = |item: &mut LayoutItem| {
            ["xfb_buffer", "xfb_stride", "stream", "passthrough"].iter().any(|start| item.name.starts_with(start))
        };
        for item in own.layout.extract_if(.., is_shared) {
            outer.layout.extend(Some(item).filter(|item| !outer.layout.contains(item)));
        }
        capture(printer, |printer| {
            own.write(printer);
            typed_name(printer, member.ty, name);
        })
    };
    members.iter().zip(&*names).map(line).collect()
}

/// The members of a struct have no qualifiers, so what theirs say must be the same and is said of the whole.
fn add_nested_interpolation(printer: &mut Printer, qualifiers: &mut Qualifiers, ty: Type) {
    let (module, mut seen) = (printer.module, spivot_ir::EntitySet::new());
    let (mut pending, mut leaves) = (vec![module.types.innermost_element(ty)], Vec::new());
    while let Some(ty) = pending.pop() {
        for member in module.types.members(ty).iter().filter(|_| !seen.contains(ty)) {
            let inner = module.types.innermost_element(member.ty);
            if module.types.as_struct(inner).is_some() {
                pending.push(inner);
                continue;
            }
            let is_kept = |kind| is_interpolation(kind) || kind == Decoration::Patch;
            let mut own = Qualifiers::of(printer, member.decorations, is_kept).keywords;
            own.retain(|keyword| !qualifiers.has(keyword));
            leaves.push(own);
        }
        seen.insert(ty);
    }
    if leaves.iter().any(|own| *own != leaves[0]) {
        fail(
            printer,
            unsupported!(Span::NONE, "the members of a struct cannot be interpolated in different ways in GLSL"),
        );
    }
    leaves.iter().take(1).flatten().for_each(|keyword| qualifiers.keyword(keyword.clone()));
}
