//! Images and samplers as arguments.
//!
//! GLSL's type of a combined sampler says whether it compares, and such a sampler cannot be taken apart. Where a use
//! needs another type than the variable has, a second variable declares the same binding with that type.

use spivot_ir::spirv::{Decoration, Dim};
use spivot_ir::{Builder, Image, Module, Op, Place, Result, Span, Type, TypeData, Value, unsupported};

use super::{Call, Lowering};
use crate::built_ins::with_element;
use crate::features as has;
use crate::images::type_name;
use crate::non_uniform::is_non_uniform;

/// The loads of an image or a combined sampler, and of the separate sampler that goes with it.
fn sources(module: &Module, handle: Value) -> Result<(Value, Option<Value>)> {
    let sampler = (module[handle].op == Op::SampledImage).then(|| module.args(handle)[1]);
    let mut image = handle;
    while matches!(module[image].op, Op::Image | Op::SampledImage) {
        image = module.args(image)[0];
    }
    let is_bound =
        |load: Value| module[load].op == Op::Load && module[module.root(module.args(load)[0])].place == Place::Global;
    if !is_bound(image) || !sampler.is_none_or(is_bound) {
        return Err(unsupported!(
            Span::NONE,
            "GLSL cannot keep an image or a sampler in a variable, or choose between two"
        ));
    }
    Ok((image, sampler))
}

impl Lowering<'_> {
    /// Adds the handle to a call. `compares` says whether it must be a shadow sampler, if that matters.
    pub(super) fn add_handle(
        &mut self,
        builder: &mut Builder,
        call: &mut Call,
        handle: Value,
        compares: Option<bool>,
    ) -> Result<()> {
        let (mut source, sampler) = sources(builder, handle)?;
        let Some(declared) = builder.types.as_image(builder[source].ty) else {
            return Err(unsupported!(Span::NONE, "this operand is not an image"));
        };
        let image = Image { depth: compares.map_or(declared.depth, u8::from), ..declared };
        let is_combined = matches!(builder.type_data(source), TypeData::SampledImage(_));
        if let Some(sampler) = sampler {
            source = self.separate_image(builder, source)?;
            let name = type_name(builder, self.program, image, true)?;
            let pair = format!("{name}({}, {})", call.operand('$', source), call.operand('$', sampler));
            let varies = [source, sampler].iter().any(|&load| is_non_uniform(builder, builder.args(load)[0]));
            call.text(&if varies { format!("nonuniformEXT({pair})") } else { pair });
            return Ok(());
        }
        if is_combined && (image.depth == 1) != (declared.depth == 1) {
            self.require(&has::ALIASED_SAMPLERS)?;
            let image = builder.types.intern(TypeData::Image(image));
            let combined = builder.types.intern(TypeData::SampledImage(image));
            source = self.view(builder, source, combined);
        } else if !is_combined && declared.sampled != 2 && declared.dim != Dim::Buffer {
            self.require(&has::SAMPLERLESS)?;
        }
        call.value(source);
        Ok(())
    }

    /// The load of a handle of an image type, even if that is the image of a combined sampler.
    pub(super) fn separate_image(&mut self, builder: &mut Builder, handle: Value) -> Result<Value> {
        let (source, _) = sources(builder, handle)?;
        Ok(match builder.type_data(source) {
            TypeData::SampledImage(image) => self.view(builder, source, image),
            _ => source,
        })
    }

    fn view(&mut self, builder: &mut Builder, load: Value, ty: Type) -> Value {
        let pointer = builder.args(load)[0];
        let (root, indices) = builder.path(pointer);
        let variable = *self.views.entry((root, ty)).or_insert_with(|| {
            let (view, pointee) = (builder.duplicate(root), builder.pointee(root));
            let (pointee, space) = (with_element(builder, pointee, ty), builder.space(root).unwrap_or_default());
            builder[view].ty = builder.types.pointer(space, pointee);
            builder.globals.push(view);
            view
        });
        let place = builder.access(variable, &indices);
        if is_non_uniform(builder, pointer) {
            builder.decorate(place, Decoration::NonUniform, &[]);
        }
        builder.load(place)
    }
}
