//! Gives each image the type that its uses ask for. In Metal a depth texture and the access of a texture are part of
//! its type, while SPIR-V knows them only from use.
//!
//! Needs flow from each use back to the variable, through calls too. Types then flow forward, and a function that is
//! called with textures of different types is copied for each.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{Class, Decoration, Dim, ImageOperands, StorageClass};
use spivot_ir::{
    Contents, EntitySet, FunctionId, Image, Module, Op, Pointer, Result, Rewrite, SecondaryMap, Span, Substitution,
    Type, TypeData, Value, unsupported,
};
use spivot_passes::{GrowthLimit, clone_function, holds_handle};

use crate::program::Program;
use crate::target::Feature;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Needs: u8 {
        const DEPTH = 1;
        const READ = 1 << 1;
        const WRITE = 1 << 2;
        const COHERENCE = 1 << 3;
    }
}

/// The values of `Image::access` after this pass. A texture that is sampled has none.
pub const READ_ONLY: u8 = 0;
pub const WRITE_ONLY: u8 = 1;
pub const READ_WRITE: u8 = 2;

/// Afterwards `Image::depth` is 1 exactly for a depth texture.
pub fn specialise(module: &mut Module, program: &mut Program) -> Result<()> {
    if !module.types.may_contain(Contents::HANDLE)
        || !module.types.all().any(|ty| matches!(module.types[ty], TypeData::Image(_)))
    {
        return Ok(());
    }
    let needs = find_needs(module)?;
    for index in 0..module.globals.len() {
        let variable = module.globals[index];
        if let Some(image) = image_in(module, module[variable].ty) {
            let node = module[variable];
            let mut image = settle(module, variable, image, needs[variable]).map_err(|error| error.or_at(node.span))?;
            if image.dim == Dim::SubpassData && program.choices.attachment_layer().is_some() {
                let feature = if image.multisampled { Feature::MULTISAMPLED_ARRAYS } else { Feature::ALWAYS };
                program.target.require(feature).map_err(|error| error.or_at(node.span))?;
                image.arrayed = true;
            }
            let is_decorated =
                [Decoration::Coherent, Decoration::Volatile].iter().any(|&each| module.has(node.decorations, each));
            if is_decorated || needs[variable].contains(Needs::COHERENCE) {
                match program.target.require(Feature::COHERENT_QUALIFIER) {
                    Ok(()) => program.has_coherent_textures = true,
                    Err(reason) => program
                        .report
                        .warn(node.span, &format!("this image is coherent only within a threadgroup: {reason}")),
                }
            }
            module[variable].ty = with_image(module, node.ty, image);
        }
    }
    spread_types(module)?;
    if program.choices.attachment_layer().is_none() {
        return Ok(());
    }
    // The coordinate is always zero, and now needs a layer to be valid.
    module.rewrite(|builder, inst| {
        let image = builder.as_image_access(inst).and_then(|access| image_in(builder, builder[access.image].ty));
        if image.is_some_and(|image| image.dim == Dim::SubpassData) {
            let ty = builder.types.vector(Type::I32, 3);
            builder.args_mut(inst)[1] = builder.null(ty);
        }
        Ok(Rewrite::Keep)
    })
}

/// The image in a type that is one, or is a pointer to or an array of such.
pub fn image_in(module: &Module, ty: Type) -> Option<Image> {
    let pointee = module.types.as_pointer(ty).map_or(ty, |pointer| pointer.pointee);
    module.types.as_image(module.types.innermost_element(pointee))
}

fn with_image(module: &mut Module, ty: Type, image: Image) -> Type {
    let data = match module.types[ty] {
        TypeData::Pointer(pointer) => {
            TypeData::Pointer(Pointer { pointee: with_image(module, pointer.pointee, image), ..pointer })
        }
        TypeData::Array { element, length, stride } => {
            TypeData::Array { element: with_image(module, element, image), length, stride }
        }
        TypeData::SampledImage(inner) => TypeData::SampledImage(with_image(module, inner, image)),
        _ => TypeData::Image(image),
    };
    module.types.intern(data)
}

/// Whether the result stands for the image of the first operand, or for one of its images.
fn passes_image_on(op: Op) -> bool {
    op.is_access_chain() || matches!(op, Op::Load | Op::CompositeExtract | Op::SampledImage)
}

fn find_needs(module: &Module) -> Result<SecondaryMap<Value, Needs>> {
    let mut needs: SecondaryMap<Value, Needs> = SecondaryMap::with_capacity(module.value_count());
    let origin = |mut value: Value| {
        while passes_image_on(module[value].op) {
            value = module.args(value)[0];
        }
        value
    };
    let mut stray = None;
    module.for_each_inst(|inst| {
        if !module.may_touch(inst, Contents::HANDLE) {
            return;
        }
        let (op, args) = (module[inst].op, module.args(inst));
        if let Some((callee, args)) = module.as_call(inst) {
            for (&arg, &param) in
                args.iter().zip(&module.functions[callee].params).filter(|&(&arg, _)| holds_handle(module, arg))
            {
                let inherited = needs[param];
                needs[origin(arg)] |= inherited;
            }
        } else if op == Op::ImageTexelPointer {
            needs[origin(args[0])] |= Needs::READ | Needs::WRITE;
        } else if let Some(access) =
            Some(inst).filter(|_| op.class() == Class::Image).and_then(|inst| module.as_image_access(inst))
        {
            if access.mask.intersects(ImageOperands::NonPrivateTexel | ImageOperands::VolatileTexel) {
                needs[origin(access.image)] |= Needs::COHERENCE;
            }
            needs[origin(access.image)].insert(match op {
                Op::ImageWrite => Needs::WRITE,
                _ if access.depth_reference.is_some() => Needs::DEPTH,
                _ => Needs::READ,
            });
        }
        let is_traced = |value: Value| {
            matches!(module[origin(value)].op, Op::FunctionParameter)
                || module.space(origin(value)) == Some(StorageClass::UniformConstant)
                    && module[origin(value)].op == Op::Variable
        };
        let is_in_struct =
            |value: Value| {
                module
                    .types
                    .as_struct(module.types.innermost_element(
                        module.pointer_type(value).map_or(module[value].ty, |pointer| pointer.pointee),
                    ))
                    .is_some()
            };
        if args.iter().any(|&arg| holds_handle(module, arg) && (!is_traced(arg) || is_in_struct(arg)))
            || holds_handle(module, inst) && !passes_image_on(op)
        {
            stray.get_or_insert(module[inst].span);
        }
    });
    match stray {
        Some(span) => Err(unsupported!(
            span,
            "an image or a sampler can be indexed and passed to a function, but not stored, selected, returned or put in a struct"
        )),
        None => Ok(needs),
    }
}

fn settle(module: &Module, variable: Value, image: Image, needs: Needs) -> Result<Image> {
    let is_depth = needs.contains(Needs::DEPTH);
    if is_depth && (image.dim == Dim::Dim3D || image.texel != Type::F32) {
        return Err(unsupported!(Span::NONE, "a depth texture in Metal holds floats and has no third dimension"));
    }
    if needs.contains(Needs::WRITE) && image.multisampled {
        return Err(unsupported!(Span::NONE, "Metal cannot write to a multisampled texture"));
    }
    let access = match (needs.contains(Needs::READ), needs.contains(Needs::WRITE)) {
        (true, true) => Some(READ_WRITE),
        (false, true) => Some(WRITE_ONLY),
        _ if image.multisampled || image.dim == Dim::SubpassData => None,
        (false, false) if module.has(module[variable].decorations, Decoration::NonReadable) => Some(WRITE_ONLY),
        _ => (image.sampled == 2).then_some(READ_ONLY),
    };
    Ok(Image { depth: is_depth.into(), access, ..image })
}

fn spread_types(module: &mut Module) -> Result<()> {
    let limit = GrowthLimit::new(module);
    let mut unvisited: Vec<FunctionId> = module.entry_points.iter().map(|entry| entry.function).collect();
    let mut instances: FxHashMap<(FunctionId, Vec<Type>), FunctionId> = FxHashMap::default();
    let (mut is_settled, mut copies) = (EntitySet::new(), Substitution::default());
    while let Some(function) = unvisited.pop() {
        let mut insts = Vec::new();
        module.functions[function].body.for_each_inst(&mut |inst| {
            if (module[inst].op == Op::FunctionCall) | holds_handle(module, inst) {
                insts.push(inst);
            }
        });
        for inst in insts {
            if let Some((callee, args)) = module.as_call(inst) {
                let signature: Vec<Type> = args.iter().map(|&arg| module[arg].ty).collect();
                limit.check(module, callee)?;
                let instance = *instances.entry((callee, signature.clone())).or_insert_with(|| {
                    let instance =
                        if is_settled.insert(callee) { callee } else { clone_function(module, callee, &mut copies) };
                    is_settled.insert(instance);
                    for (index, &ty) in signature.iter().enumerate() {
                        let param = module.functions[instance].params[index];
                        module[param].ty = ty;
                    }
                    unvisited.push(instance);
                    instance
                });
                module.args_mut(inst)[0] = module.function_ref(instance);
            } else if passes_image_on(module[inst].op)
                && let Some(image) = image_in(module, module[module.args(inst)[0]].ty)
            {
                module[inst].ty = with_image(module, module[inst].ty, image);
            }
        }
    }
    module.order_functions()
}
