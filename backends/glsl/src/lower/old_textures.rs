//! Sampling in GLSL 1.20 and ES 1.00, where the name of the function says the kind of texture.

use spivot_ir::spirv::{Dim, ExecutionModel};
use spivot_ir::{Builder, Image, ImageAccess, Result, Scalar, Type, Value};
use spivot_passes::convert;

use super::images::{add_sampling_coordinate, to_float};
use super::{Call, Lowering};
use crate::features as has;
use crate::target::Profile;

impl Lowering<'_> {
    pub(super) fn old_sample(
        &mut self,
        builder: &mut Builder,
        inst: Value,
        image: Image,
        access: ImageAccess,
    ) -> Result<Value> {
        let (is_es, compares) =
            (self.program.requirements.target.profile == Profile::Es, access.depth_reference.is_some());
        let is_vertex = self.program.stage == ExecutionModel::Vertex;
        // A vertex shader has levels in core, but on desktops glslang wants the extension there too.
        let is_extended = access.gradients.is_some() || access.lod.is_some() && !(is_vertex && is_es);
        let has_level = access.lod.or(access.bias).is_some() || access.gradients.is_some();
        let is_lacking = access.offset.or(access.min_lod).is_some()
            || compares && (image.dim == Dim::Cube || is_es && has_level)
            || is_es && is_extended && image.dim == Dim::Dim3D;
        let is_integer = builder.types.scalar_of(image.texel).is_some_and(Scalar::is_int);
        self.require(if is_integer { &has::INTEGER_TEXTURES } else { &has::ALWAYS })?;
        self.require(if is_lacking { &has::TEXTURES } else { &has::ALWAYS })?;
        self.require(if is_extended { &has::EXPLICIT_LEVELS } else { &has::ALWAYS })?;

        let mut call = Call::default();
        self.add_handle(builder, &mut call, access.image, Some(compares))?;
        add_sampling_coordinate(builder, &mut call, image, access);
        let gradients = access.gradients.into_iter().flat_map(|(x, y)| [x, y]);
        for operand in gradients.chain(access.lod).chain(access.bias) {
            call.value(to_float(builder, operand));
        }
        let name = [
            if compares { "shadow" } else { "texture" },
            match image.dim {
                Dim::Dim1D => "1D",
                Dim::Dim3D => "3D",
                Dim::Cube => "Cube",
                _ => "2D",
            },
            if access.is_projective { "Proj" } else { "" },
            if access.lod.is_some() { "Lod" } else { "" },
            if access.gradients.is_some() { "Grad" } else { "" },
            match is_es {
                true if is_extended || compares => "EXT",
                false if access.gradients.is_some() => "ARB",
                _ => "",
            },
        ];
        // On desktops a comparison gives a whole colour.
        let ty = builder.types.vector(Type::F32, if compares && is_es { 1 } else { 4 });
        let texel = call.emit(builder, &name.concat(), builder[inst].op.effects(), ty);
        let texel = if compares { builder.extract(texel, 0) } else { texel };
        Ok(convert(builder, builder.module[inst].ty, texel))
    }
}
