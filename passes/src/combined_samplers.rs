//! Splits each variable and parameter that holds a sampled image into an image and a sampler.

use spivot_ir::spirv::Class;
use spivot_ir::{
    Builder, Contents, Error, Module, Op, Pointer, Result, Rewrite, Substitution, Type, TypeData, Value, unsupported,
};

/// Afterwards a sampled image is always the direct result of `OpSampledImage`, and `OpImage` is gone. The sampler
/// variable has the decorations of the image variable. Returns each (image, sampler) pair of variables.
pub fn split_combined_samplers(module: &mut Module) -> Result<Vec<(Value, Value)>> {
    if !module.types.may_contain(Contents::HANDLE)
        || !module.types.all().any(|ty| matches!(module.types[ty], TypeData::SampledImage(_)))
    {
        return Ok(Vec::new());
    }
    // The sampler half of each pointer, parameter and array, which is itself retyped as the image half.
    let mut samplers = Substitution::default();
    let globals = std::mem::take(&mut module.globals);
    module.globals = split_each(module, globals, &mut samplers);
    let pairs = module.globals.iter().filter_map(|&image| Some((image, samplers.get(image)?))).collect();
    for index in 0..module.function_order.len() {
        let function = module.function_order[index];
        let params = std::mem::take(&mut module.functions[function].params);
        module.functions[function].params = split_each(module, params, &mut samplers);
    }
    // What each `OpImage` gave. It is put in only at the end, since until then an image half stands for both halves.
    let mut images = Substitution::default();
    module.rewrite(|builder, inst| {
        let has_handle = |&value: &Value| holds_handle(builder, value);
        if !builder.may_touch(inst, Contents::HANDLE)
            || !has_handle(&inst) && !builder.args(inst).iter().any(has_handle)
        {
            return Ok(Rewrite::Keep);
        }
        let extracted = Some(inst)
            .filter(|&inst| builder[inst].op == Op::Image)
            .and_then(|inst| halves(builder, builder.args(inst)[0], &samplers));
        let Some((image, _)) = extracted else { return split_inst(builder, inst, &mut samplers) };
        images.insert(inst, images.get(image).unwrap_or(image));
        Ok(Rewrite::Remove)
    })?;
    images.apply_to_functions(module);
    Ok(pairs)
}

/// Whether the value is or holds an image or a sampler, or points to one.
#[inline]
pub fn holds_handle(module: &Module, value: Value) -> bool {
    let ty = module[value].ty;
    module.types.contains(ty, Contents::HANDLE) | module.types.contains(module.types.pointee(ty), Contents::HANDLE)
}

#[derive(Clone, Copy, PartialEq)]
enum Half {
    Image,
    Sampler,
}

/// The type with `half` of each sampled image in its place, if it has any outside structs.
fn halve(module: &mut Module, ty: Type, half: Half) -> Option<Type> {
    let data = match module.types[ty] {
        TypeData::SampledImage(image) if half == Half::Image => return Some(image),
        TypeData::SampledImage(_) => TypeData::Sampler,
        TypeData::Array { element, length, stride } => {
            TypeData::Array { element: halve(module, element, half)?, length, stride }
        }
        TypeData::Pointer(pointer) if module.types.contains(pointer.pointee, Contents::HANDLE) => {
            TypeData::Pointer(Pointer { pointee: halve(module, pointer.pointee, half)?, ..pointer })
        }
        _ => return None,
    };
    Some(module.types.intern(data))
}

/// Retypes `value` as its image half, and returns its new sampler half.
fn split(module: &mut Module, value: Value, samplers: &mut Substitution) -> Option<Value> {
    let ty = module[value].ty;
    let sampler_type = halve(module, ty, Half::Sampler)?;
    module[value].ty = halve(module, ty, Half::Image)?;
    let sampler = module.duplicate(value);
    module[sampler].ty = sampler_type;
    if !module.name(value).is_empty() {
        module[sampler].name = module.symbol(&[module.name(value), "_sampler"].concat());
    }
    samplers.insert(value, sampler);
    Some(sampler)
}

fn split_each(module: &mut Module, values: Vec<Value>, samplers: &mut Substitution) -> Vec<Value> {
    let mut halves = Vec::with_capacity(2 * values.len());
    for value in values {
        halves.push(value);
        if holds_handle(module, value) {
            halves.extend(split(module, value, samplers));
        }
    }
    halves
}

/// The image and the sampler of an operand that was a sampled image, or held some.
fn halves(module: &Module, operand: Value, samplers: &Substitution) -> Option<(Value, Value)> {
    match (module[operand].op, module.args(operand)) {
        (Op::SampledImage, &[image, sampler]) => Some((image, sampler)),
        _ => Some((operand, samplers.get(operand)?)),
    }
}

fn split_inst(builder: &mut Builder, inst: Value, samplers: &mut Substitution) -> Result<Rewrite> {
    let (op, first) = (builder[inst].op, builder.args(inst).first().copied());
    match (op, first.and_then(|first| halves(builder, first, samplers))) {
        (Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract, Some((_, source))) => {
            if let Some(sampler) = split(builder, inst, samplers) {
                builder.args_mut(sampler)[0] = source;
                builder.push(sampler);
            }
            return Ok(Rewrite::Keep);
        }
        (_, Some((image, sampler)))
            if op.class() == Class::Image
                && op != Op::SampledImage
                && builder.types.as_image(builder[image].ty).is_some() =>
        {
            let ty = builder.module.types.intern(TypeData::SampledImage(builder.module[image].ty));
            builder.args_mut(inst)[0] = builder.emit(Op::SampledImage, ty, &[image, sampler]);
            return Ok(Rewrite::Keep);
        }
        (Op::FunctionCall, _) => {
            let split_arg = |&arg: &Value| {
                halves(builder, arg, samplers)
                    .map_or([Some(arg), None], |(image, sampler)| [Some(image), Some(sampler)])
            };
            let args: Vec<Value> = builder.args(inst).iter().flat_map(split_arg).flatten().collect();
            builder.set_args(inst, &args);
        }
        (Op::SampledImage, _) => return Ok(Rewrite::Keep),
        _ if builder.args(inst).iter().any(|&arg| halves(builder, arg, samplers).is_some()) => {
            return Err(refusal(builder));
        }
        _ => {}
    }
    if halve(builder.module, builder.module[inst].ty, Half::Image).is_some() {
        Err(refusal(builder))
    } else {
        Ok(Rewrite::Keep)
    }
}

fn refusal(builder: &Builder) -> Error {
    unsupported!(
        builder.span,
        "a combined image and sampler can be indexed and passed to a function, but not stored, selected or returned"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    const IMAGE: &str = "image<f32, 2D, sampled 1>";

    fn with_types(source: &str) -> String {
        source.replace("BOTH", "sampled<IMAGE>").replace("IMAGE", IMAGE)
    }

    #[track_caller]
    fn check(before: &str, after: &str) {
        testing::check(|module| _ = split_combined_samplers(module).unwrap(), &with_types(before), &with_types(after));
    }

    #[test]
    fn a_variable_and_a_parameter_become_two_each() {
        check(
            "global %map: ptr<UniformConstant, BOTH> = Variable [DescriptorSet 0, Binding 0]
            fn @g(%m: BOTH, %at: vec2<f32>) { %0: vec4<f32> = ImageSampleImplicitLod %m, %at; return }
            fn @f(%at: vec2<f32>) { %0: BOTH = Load %map; FunctionCall @g, %0, %at; return }",
            "global %map: ptr<UniformConstant, IMAGE> = Variable [DescriptorSet 0, Binding 0]
            global %map_sampler: ptr<UniformConstant, sampler> = Variable [DescriptorSet 0, Binding 0]
            fn @g(%m: IMAGE, %m_sampler: sampler, %at: vec2<f32>) {
              %0: BOTH = SampledImage %m, %m_sampler
              %1: vec4<f32> = ImageSampleImplicitLod %0, %at
              return
            }
            fn @f(%at: vec2<f32>) {
              %0: sampler = Load %map_sampler; %1: IMAGE = Load %map; FunctionCall @g, %1, %0, %at; return
            }",
        );
    }

    #[test]
    fn an_extracted_image_is_the_image_half() {
        check(
            "fn @f(%m: BOTH) { %0: IMAGE = Image %m; %1: u32 = ImageQueryLevels %0; return }",
            "fn @f(%m: IMAGE, %m_sampler: sampler) { %0: u32 = ImageQueryLevels %m; return }",
        );
    }

    #[test]
    fn a_selection_is_refused() {
        let source = with_types("fn @f(%a: bool, %m: BOTH, %n: BOTH) { %0: BOTH = Select %a, %m, %n; return }");
        let error = split_combined_samplers(&mut spivot_ir::text::parse(&source).unwrap()).unwrap_err();
        assert!(error.to_string().contains("not stored, selected or returned"), "{error}");
    }
}
