//! IR text as the input of a translation. The text can spell more than any frontend makes, and the validator, which
//! also serves the passes, lets some of that through.

use super::parse::parse_with;
use crate::spirv::{Class, Decoration, ExecutionModel, MemoryModel};
use crate::{
    Decorations, Length, Module, Op, Place, Result, Span, Type, TypeData, Value, invalid, unsupported, validate,
};

/// These are part of a type, or of a storage class.
const SPELLED_OTHERWISE: [Decoration; 4] =
    [Decoration::BufferBlock, Decoration::RowMajor, Decoration::ColMajor, Decoration::MatrixStride];

/// Like `parse`, but gives only what the SPIR-V reader could.
pub fn read(text: &str) -> Result<Module> {
    let mut module = parse_with(text, true)?;
    check_header(&module)?;
    for value in (0..module.value_count() as u32).map(Value::from_u32) {
        check_value(&module, value).map_err(|error| error.or_at(module[value].span))?;
    }
    for ty in module.types.all() {
        check_type(&module, ty).map_err(|error| error.or_at(module.types.span(ty)))?;
    }
    if !module.entry_points.is_empty() {
        // Passes look at every value, so even a function that is dropped must be valid.
        module.function_order = module.reachable_functions(module.function_order.iter().copied())?;
        validate(&module)?;
        module.order_functions()?;
    }
    Ok(module)
}

fn check_header(module: &Module) -> Result<()> {
    if !matches!(module.memory_model, MemoryModel::Simple | MemoryModel::GLSL450 | MemoryModel::Vulkan) {
        return Err(unsupported!(Span::NONE, "shaders have no memory model {}", module.memory_model));
    }
    if let Some(unknown) = module.origin.capabilities.iter().find(|capability| capability.info().is_none()) {
        return Err(unsupported!(Span::NONE, "there is no capability {unknown}"));
    }
    match module.entry_points.iter().find(|it| it.stage == ExecutionModel::Kernel || it.stage.info().is_none()) {
        Some(entry) => Err(unsupported!(entry.span, "shaders have no stage {}", entry.stage)),
        None => Ok(()),
    }
}

fn check_value(module: &Module, value: Value) -> Result<()> {
    let (op, place, decorations) = (module[value].op, module[value].place, module[value].decorations);
    let Some(info) = op.info() else { return Err(unsupported!(Span::NONE, "there is no {op}")) };
    if op == Op::Native {
        // It is printed as it stands, so only a backend may make one.
        return Err(unsupported!(Span::NONE, "`Native` holds a target's code, which no input may"));
    }
    let is_placed = match (place, info.class) {
        (Place::Constant | Place::Spec, Class::Constant) => info.name().starts_with("Spec") == (place == Place::Spec),
        (Place::Constant, Class::Other) => matches!(op, Op::Undef | Op::TypeRef | Op::FunctionRef | Op::Text),
        (Place::Spec, Class::Other) => matches!(op, Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV),
        _ => true,
    };
    if !is_placed {
        return Err(invalid!(Span::NONE, "{op} makes no `{}`", if place == Place::Spec { "spec" } else { "const" }));
    }
    if place != Place::Global && module.has(decorations, Decoration::BuiltIn) {
        return Err(invalid!(Span::NONE, "only a global variable or a member can be a built-in"));
    }
    check_decorations(module, decorations)
}

fn check_type(module: &Module, ty: Type) -> Result<()> {
    if let TypeData::Array { length: Length::Spec(count), .. } = module.types[ty]
        && module[count].place == Place::Constant
        && module[count].op != Op::ConstantSizeOfEXT
    {
        return Err(invalid!(Span::NONE, "a length is a plain number or a `spec`"));
    }
    let members = module.types.members(ty).iter().map(|member| member.decorations);
    let own = module.types.as_struct(ty).map(|definition| definition.decorations);
    members.chain(own).try_for_each(|decorations| check_decorations(module, decorations))
}

fn check_decorations(module: &Module, decorations: Decorations) -> Result<()> {
    module.annotations(decorations).iter().try_for_each(|each| match each.kind {
        kind if SPELLED_OTHERWISE.contains(&kind) => Err(invalid!(Span::NONE, "the IR has no decoration {kind}")),
        kind if each.args.iter().any(|&arg| !module.can_be_in_decoration(arg)) => {
            Err(invalid!(Span::NONE, "the operands of {kind} must be constants or buffers"))
        }
        _ => Ok(()),
    })
}
