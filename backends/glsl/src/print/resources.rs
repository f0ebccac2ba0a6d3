//! The declarations of module-scope variables other than stage inputs and outputs.

use std::borrow::Cow;

use spivot_backend_text::{Name, Precedence};
use spivot_ir::spirv::{Decoration, Dim, ImageFormat, StorageClass as Space};
use spivot_ir::{Contents, Image, Length, Module, Op, Span, Type, TypeData, Value, unsupported};
use spivot_passes::is_resource;

use super::constants::null_initializer;
use super::qualifiers::{Qualifiers, is_about_memory};
use super::types::{claim_block_name, dimensions, typed_name};
use super::{Printer, blocks, fail, precision, require};
use crate::features::{self as has, Feature};
use crate::images::{format_name, is_storage};
use crate::layout::block_type;
use crate::target::Profile;

/// What to call a variable that has no name.
pub fn fallback_name(module: &Module, variable: Value) -> &'static str {
    match (module.types[module.types.innermost_element(module.pointee(variable))], module.space(variable)) {
        (TypeData::Image(_) | TypeData::SampledImage(_), _) => "image",
        (TypeData::Sampler, _) => "image_sampler",
        (_, Some(Space::Uniform)) => "uniforms",
        (_, Some(Space::PushConstant)) => "push_constants",
        (_, Some(Space::StorageBuffer)) => "storage",
        (_, Some(Space::Input)) => "stage_in",
        (_, Some(Space::Output)) => "stage_out",
        _ => "global",
    }
}

/// What goes in `layout()`, the storage qualifier, and what it needs. A trailing `*` stands for `Program::vendor`.
fn storage(space: Space) -> Option<(&'static str, &'static str, &'static Feature)> {
    Some(match space {
        Space::Private => ("", "", &has::ALWAYS),
        Space::Workgroup => ("", "shared", &has::ALWAYS),
        Space::UniformConstant => ("", "uniform", &has::ALWAYS),
        Space::Uniform => ("", "uniform", &has::UNIFORM_BLOCKS),
        Space::StorageBuffer => ("", "buffer", &has::STORAGE_BLOCKS),
        Space::PushConstant => ("push_constant", "uniform", &has::PUSH_CONSTANTS),
        Space::ShaderRecordBufferKHR => ("shaderRecord*", "buffer", &has::ALWAYS),
        Space::TileAttachmentQCOM => ("tile_attachmentQCOM", "uniform", &has::TILE_SHADING),
        Space::TileImageEXT => ("", "tileImageEXT", &has::TILE_IMAGES),
        Space::TaskPayloadWorkgroupEXT => ("", "taskPayloadSharedEXT", &has::MESH),
        Space::RayPayloadKHR => ("", "rayPayload*", &has::ALWAYS),
        Space::IncomingRayPayloadKHR => ("", "rayPayloadIn*", &has::ALWAYS),
        Space::CallableDataKHR => ("", "callableData*", &has::ALWAYS),
        Space::IncomingCallableDataKHR => ("", "callableDataIn*", &has::ALWAYS),
        Space::HitAttributeKHR => ("", "hitAttribute*", &has::ALWAYS),
        Space::HitObjectAttributeNV => ("", "hitObjectAttributeNV", &has::HIT_OBJECTS_NV),
        Space::HitObjectAttributeEXT => ("", "hitObjectAttributeEXT", &has::HIT_OBJECTS),
        _ => return None,
    })
}

/// Whether it is a storage image or a tensor.
pub fn has_memory_qualifiers(module: &Module, ty: Type) -> bool {
    match module.types[ty] {
        TypeData::Other { declaration, .. } => module[declaration].op == Op::TypeTensorARM,
        _ => module.types.as_image(ty).is_some_and(is_storage),
    }
}

/// A host of Vulkan needs no names.
fn tell_host(printer: &mut Printer, variable: Value, name: Name) {
    if !printer.dialect.program.requirements.target.is_vulkan {
        printer.dialect.host_names.resources.insert(variable, printer.names.text(name));
    }
}

pub fn declare(printer: &mut Printer, variable: Value) {
    let (module, ty) = (printer.module, printer.module.pointee(variable));
    let (space, element) = (module.space(variable).unwrap_or_default(), module.types.innermost_element(ty));
    let target = printer.dialect.program.requirements.target;
    if space == Space::AtomicCounter && !target.is_vulkan {
        return declare_counter(printer, variable);
    }
    let is_declarable = module[variable].op == Op::Variable
        && (space == Space::UniformConstant && target.is_vulkan) <= is_resource(module, ty)
        && (space != Space::Workgroup || printer.dialect.program.has_workgroups())
        && !(space == Space::Private && is_resource(module, ty));
    let Some((layout, keyword, feature)) = storage(space).filter(|_| is_declarable) else {
        return fail(printer, unsupported!(Span::NONE, "GLSL has no variable of this type in {space} memory"));
    };
    require(printer, feature);
    let [layout, keyword] = [layout, keyword].map(|text| match text.strip_suffix('*') {
        Some(stem) => Cow::Owned([stem, printer.dialect.program.vendor()].concat()),
        None => text.into(),
    });
    let image = module.types.as_image(element).filter(|&image| is_storage(image));
    let is_memory = has_memory_qualifiers(module, element) || space == Space::StorageBuffer;
    require(printer, if is_memory { &has::MEMORY_QUALIFIERS } else { &has::ALWAYS });
    let is_bound =
        matches!(space, Space::UniformConstant | Space::Uniform | Space::StorageBuffer | Space::TileAttachmentQCOM);
    let kept = &printer.dialect.program.pointers;
    let (omitted, is_pointed_to) = (kept.omitted_qualifiers(element), kept.block_types.contains(element));
    let is_reached = kept.buffers.contains(variable);
    let belied = printer.dialect.program.belied.get(&element).cloned().unwrap_or_default();
    let mut qualifiers = Qualifiers::of(printer, module[variable].decorations, |kind| match kind {
        _ if belied.iter().any(|it| it.1 == kind) => false,
        _ if is_reached && omitted.contains(&kind) => false,
        // Where a version cannot state these, the host sets them by name.
        Decoration::DescriptorSet | Decoration::Binding => is_bound && target.has_in_core(&has::BINDINGS),
        Decoration::Location if space == Space::UniformConstant && !target.is_vulkan => {
            target.has_in_core(&has::UNIFORM_LOCATIONS)
        }
        Decoration::Location => !is_bound && !matches!(space, Space::HitAttributeKHR | Space::Private),
        _ => is_memory || !is_about_memory(kind),
    });
    qualifiers.layout.extend(Some(layout).filter(|layout| !layout.is_empty()).map(Into::into));
    // Shared memory is coherent within its workgroup by itself.
    if let Some(&access) = printer.dialect.program.variable_accesses.get(&variable).filter(|_| is_memory) {
        qualifiers.add_access(printer, access);
    }
    if module.types.as_image(element).is_some_and(|image| image.dim == Dim::SubpassData)
        && !module.has(module[variable].decorations, Decoration::InputAttachmentIndex)
    {
        require(printer, &has::UNNUMBERED_INPUTS);
    }
    image.into_iter().for_each(|image| add_format(printer, &mut qualifiers, image));
    if matches!(module.types[ty], TypeData::Array { length: Length::Runtime, .. }) {
        require(printer, &has::NON_UNIFORM);
    }
    qualifiers.keywords.extend(Some(keyword).filter(|keyword| !keyword.is_empty()));

    if !precision(printer, variable).is_empty() {
        qualifiers.keyword("mediump");
    } else if target.profile == Profile::Es && module.types.contains(element, Contents::HANDLE) {
        qualifiers.keyword("highp");
    }

    let name = printer.name_of(variable);
    if is_pointed_to && space == Space::StorageBuffer {
        qualifiers.write(printer);
        blocks::pointed_block(printer, element);
        printer.out.push(' ');
        printer.write_name(name);
        dimensions(printer, ty);
    } else if let Some(block) = block_type(module, variable) {
        require(printer, if space == Space::Workgroup { &has::SHARED_BLOCKS } else { &has::ALWAYS });
        let suffix = printer.dialect.program.name_suffix;
        let block_name = claim_block_name(printer, block, suffix, "Block");
        tell_host(printer, variable, block_name);
        blocks::block(printer, block, space, block_name, qualifiers);
        printer.out.push(' ');
        printer.write_name(name);
        dimensions(printer, ty);
    } else {
        qualifiers.write(printer);
        typed_name(printer, ty, name);
        tell_host(printer, variable, name);
    }
    module.args(variable).iter().for_each(|&initial| initializer(printer, variable, initial));
}

fn declare_counter(printer: &mut Printer, variable: Value) {
    let (module, name) = (printer.module, printer.names.text(printer.name_of(variable)));
    let number = |decoration| module.decoration(module[variable].decorations, decoration).unwrap_or(0);
    let (binding, offset) = (number(Decoration::Binding), number(Decoration::Offset));
    require(printer, &has::COUNTERS);
    printer.text(&format!("layout(binding = {binding}, offset = {offset}) uniform atomic_uint {name}"));
    dimensions(printer, module.pointee(variable));
    printer.dialect.host_names.resources.insert(variable, name);
}

fn add_format(printer: &mut Printer, qualifiers: &mut Qualifiers, image: Image) {
    match image.access {
        Some(0) => qualifiers.keyword("readonly"),
        Some(1) => qualifiers.keyword("writeonly"),
        _ => {}
    }
    if image.format == ImageFormat::Unknown && !qualifiers.has("writeonly") {
        require(printer, &has::UNKNOWN_FORMATS);
    }
    qualifiers.layout.extend(format_name(image.format).map(Into::into));
}

fn initializer(printer: &mut Printer, variable: Value, initial: Value) {
    let module = printer.module;
    let is_zero = module[initial].op == Op::ConstantNull || module.constant_bits(initial) == Some(0);
    match module.space(variable) {
        _ if module[initial].op == Op::Undef => {}
        Some(space @ (Space::Private | Space::UniformConstant))
            if !module.types.contains(module[initial].ty, Contents::SPEC_LENGTH) =>
        {
            require(printer, if space == Space::Private { &has::ALWAYS } else { &has::UNIFORM_DEFAULTS });
            printer.dialect.is_constant = true;
            let text = super::capture(printer, |printer| printer.value(initial, Precedence::Any));
            let (name, is_constant) = (printer.name_of(variable), printer.dialect.is_constant);
            super::constants::initialize(printer, name, &text, is_constant);
        }
        Some(Space::Private | Space::Workgroup) if is_zero && block_type(module, variable).is_none() => {
            printer.text(" = ");
            null_initializer(printer);
        }
        _ => fail(printer, unsupported!(Span::NONE, "GLSL cannot initialise this variable")),
    }
}
