//! Sampling, fetching, gathering, reading, writing and querying.

use smallvec::SmallVec;
use spivot_ir::spirv::{Dim, ImageOperands};
use spivot_ir::{Builder, Effects, Image, ImageAccess, Op, Place, Result, Scalar, Span, Type, Value, unsupported};
use spivot_passes::{convert, convert_components};

use super::arithmetic::make_pair;
use super::{Call, Lowering, to_int, with_int_result};
use crate::features as has;
use crate::images::{can_compare, dimensions, is_storage};

/// A call whose name is not yet settled. A sparse form has its texel before the last optional argument.
struct TexelCall {
    name: String,
    call: Call,
    last: Option<Value>,
}

pub(super) fn to_float(builder: &mut Builder, value: Value) -> Value {
    convert_components(builder, Scalar::float(32), value)
}

/// The first `count` components; SPIR-V allows more.
fn leading(builder: &mut Builder, vector: Value, count: u32) -> Value {
    builder.slice(vector, 0, count.min(builder.types.width(builder[vector].ty)))
}

/// The coordinate of a texel, for all but sampling. A face of a cube counts as a layer.
pub(super) fn texel_coordinate(builder: &mut Builder, image: Image, coordinate: Value) -> Value {
    let coordinate = leading(builder, coordinate, (dimensions(image) + u32::from(image.arrayed)).min(3));
    to_int(builder, coordinate, true)
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        if op == Op::ImageSparseTexelsResident {
            self.require(&has::SPARSE)?;
            let code = to_int(builder, args[0], true);
            return Ok(super::pure(builder, "sparseTexelsResidentARB($0)", ty, &[code]));
        }
        let Some(image) = args.first().and_then(|&handle| builder.types.as_image(builder[handle].ty)) else {
            return self.intrinsic(builder, inst);
        };
        let Some(access) = builder.as_image_access(inst) else { return self.query(builder, inst, image) };
        let is_signed = builder.types.scalar_of(image.texel).is_some_and(Scalar::is_signed);
        if access.mask.intersects(if is_signed { ImageOperands::ZeroExtend } else { ImageOperands::SignExtend }) {
            return self.intrinsic(builder, inst);
        }
        if access.depth_reference.is_some() && !can_compare(builder, image) {
            return Err(unsupported!(Span::NONE, "GLSL has no shadow sampler for this kind of image"));
        }
        let call = match op {
            Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite => self.read_or_write(builder, image, access)?,
            Op::ImageFetch | Op::ImageSparseFetch => self.fetch(builder, image, access)?,
            Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather => {
                self.gather(builder, image, access)?
            }
            _ if builder.types.as_struct(ty).is_none() && !self.program.requirements.target.has(&has::TEXTURES) => {
                return self.old_sample(builder, inst, image, access);
            }
            _ if is_sampling_spelled(op, image, access) => self.sample(builder, image, access)?,
            _ => return self.intrinsic(builder, inst),
        };
        self.finish_texel_call(builder, inst, image, call)
    }

    fn finish_texel_call(
        &mut self,
        builder: &mut Builder,
        inst: Value,
        image: Image,
        texel_call: TexelCall,
    ) -> Result<Value> {
        let (TexelCall { mut name, mut call, last }, ty) = (texel_call, builder[inst].ty);
        let (effects, is_sparse) = (builder[inst].op.effects(), builder.types.as_struct(ty).is_some());
        if ty == Type::VOID {
            return Ok(call.emit(builder, &name, effects, ty));
        }
        let wanted = if is_sparse { builder.types.part(ty, 1).unwrap_or(ty) } else { ty };
        let is_comparison = builder.types.width(wanted) == 1 && name.starts_with("texture");
        let natural = builder.types.vector(image.texel, if is_comparison { 1 } else { 4 });
        let variable = is_sparse.then(|| builder.variable(natural, None));
        variable.into_iter().chain(last).for_each(|arg| call.value(arg));
        let fit = |builder: &mut Builder, texel| {
            let texel = leading(builder, texel, builder.types.width(wanted));
            convert(builder, wanted, texel)
        };
        let Some(variable) = variable else {
            let texel = call.emit(builder, &name, effects, natural);
            return Ok(fit(builder, texel));
        };
        self.require(&has::SPARSE)?;
        name[..1].make_ascii_uppercase();
        let suffix = if name.ends_with("ARB") || name.ends_with("AMD") { "" } else { "ARB" };
        let code = call.emit(builder, &format!("sparse{name}{suffix}"), effects | Effects::WRITES, Type::I32);
        let texel = builder.load(variable);
        let texel = fit(builder, texel);
        Ok(make_pair(builder, ty, [code, texel]))
    }

    fn add_offset(&mut self, builder: &mut Builder, call: &mut Call, offset: Value) -> Result<()> {
        if builder[offset].place == Place::Local {
            self.require(&has::COMPUTED_OFFSETS)?;
        }
        call.value(to_int(builder, offset, true));
        Ok(())
    }

    fn sample(&mut self, builder: &mut Builder, image: Image, access: ImageAccess) -> Result<TexelCall> {
        let (mut call, compares) = (Call::default(), access.depth_reference.is_some());
        self.require(&has::TEXTURES)?;
        self.add_handle(builder, &mut call, access.image, Some(compares))?;
        add_sampling_coordinate(builder, &mut call, image, access);
        let is_wide = image.dim == Dim::Cube || image.dim == Dim::Dim2D && image.arrayed;
        let has_bias_or_offset =
            image.arrayed && (access.bias.is_some() || access.offset.is_some() && access.gradients.is_none());
        if compares && is_wide && (access.lod.is_some() || has_bias_or_offset) {
            self.require(&has::SHADOW_LOD)?;
        }
        let mut name = String::from(if access.is_projective { "textureProj" } else { "texture" });
        if let Some(lod) = access.lod {
            name += "Lod";
            call.value(to_float(builder, lod));
        }
        if let Some((x, y)) = access.gradients {
            name += "Grad";
            [x, y].into_iter().for_each(|gradient| call.value(to_float(builder, gradient)));
        }
        if let Some(offset) = access.offset {
            name += "Offset";
            self.add_offset(builder, &mut call, offset)?;
        }
        if let Some(least) = access.min_lod {
            self.require(&has::LOD_CLAMP)?;
            name += "ClampARB";
            call.value(to_float(builder, least));
        }
        // For ES and the older desktops, glslang knows this comparison only with a bias.
        let needs_bias = self.program.requirements.target.version < 430
            && compares
            && has_bias_or_offset
            && is_wide
            && access.lod.is_none();
        let bias = access.bias.or_else(|| needs_bias.then(|| builder.f32(0.0)));
        Ok(TexelCall { name, call, last: bias.map(|bias| to_float(builder, bias)) })
    }

    fn gather(&mut self, builder: &mut Builder, image: Image, access: ImageAccess) -> Result<TexelCall> {
        let (mut call, mut name) = (Call::default(), String::from("textureGather"));
        self.require(&has::GATHER)?;
        self.add_handle(builder, &mut call, access.image, Some(access.depth_reference.is_some()))?;
        let coordinate = leading(builder, access.coordinate, dimensions(image) + u32::from(image.arrayed));
        for float in [Some(coordinate), access.depth_reference, access.lod].into_iter().flatten() {
            call.value(to_float(builder, float));
        }
        name += if access.lod.is_some() { "Lod" } else { "" };
        if let Some(offset) = access.offset {
            self.require(if builder[offset].place == Place::Local { &has::GATHER_OFFSETS } else { &has::ALWAYS })?;
            name += "Offset";
            call.value(to_int(builder, offset, true));
        } else if let Some(offsets) = access.offsets {
            self.require(&has::GATHER_OFFSETS)?;
            name += "Offsets";
            call.value(constant_offsets(builder, offsets)?);
        }
        let component = access.component.map(|component| to_int(builder, component, true));
        if component.is_some_and(|component| builder[component].place == Place::Local) || access.min_lod.is_some() {
            return Err(unsupported!(Span::NONE, "GLSL gathers a constant component, and without a minimum level"));
        }
        if access.lod.or(access.bias).is_some() {
            self.require(&has::GATHER_LOD)?;
            name += if access.lod.is_some() { "AMD" } else { "" };
        }
        let Some(bias) = access.bias else {
            return Ok(TexelCall { name, call, last: component.filter(|&it| builder.constant_bits(it) != Some(0)) });
        };
        component.into_iter().for_each(|component| call.value(component));
        Ok(TexelCall { name, call, last: Some(to_float(builder, bias)) })
    }

    fn fetch(&mut self, builder: &mut Builder, image: Image, access: ImageAccess) -> Result<TexelCall> {
        let mut call = Call::default();
        self.require(&has::TEXTURES)?;
        self.add_handle(builder, &mut call, access.image, Some(false))?;
        let mut coordinate = texel_coordinate(builder, image, access.coordinate);
        // Only some images have a form with an offset, and only with a constant one.
        let is_spelled = |&offset: &Value| {
            builder[offset].place == Place::Constant && !image.multisampled && image.dim != Dim::Buffer
        };
        let offset = access.offset.filter(is_spelled);
        if let Some(offset) = access.offset.filter(|_| offset.is_none()) {
            let parts = [Some(to_int(builder, offset, true)), image.arrayed.then(|| builder.i32(0))];
            let step = builder.construct(builder[coordinate].ty, &parts.into_iter().flatten().collect::<Vec<_>>());
            coordinate = builder.apply(Op::IAdd, &[coordinate, step]);
        }
        call.value(coordinate);
        if !matches!(image.dim, Dim::Rect | Dim::Buffer) {
            let level = access.sample.or(access.lod).unwrap_or_else(|| builder.i32(0));
            call.value(to_int(builder, level, true));
        }
        offset.into_iter().try_for_each(|offset| self.add_offset(builder, &mut call, offset))?;
        Ok(TexelCall {
            name: if offset.is_some() { "texelFetchOffset" } else { "texelFetch" }.into(),
            call,
            last: None,
        })
    }

    fn read_or_write(&mut self, builder: &mut Builder, image: Image, access: ImageAccess) -> Result<TexelCall> {
        let mut call = Call::default();
        self.add_handle(builder, &mut call, access.image, None)?;
        let mut name = String::from(match access.texel {
            Some(_) => "imageStore",
            None if image.dim == Dim::SubpassData => "subpassLoad",
            None => "imageLoad",
        });
        if access.offset.is_some() {
            return Err(unsupported!(Span::NONE, "GLSL cannot read or write a storage image with an offset"));
        }
        if image.dim != Dim::SubpassData {
            call.value(texel_coordinate(builder, image, access.coordinate));
        }
        if access.lod.is_some() {
            self.require(&has::IMAGE_LOD)?;
            name += "LodAMD";
        }
        access.sample.or(access.lod).into_iter().for_each(|number| call.value(to_int(builder, number, true)));
        if let Some(texel) = access.texel {
            let (width, ty) = (builder.types.width(builder[texel].ty), builder.types.vector(image.texel, 4));
            let given = builder.types.vector(image.texel, width);
            let mut parts: SmallVec<[Value; 4]> = SmallVec::from_slice(&[convert(builder, given, texel)]);
            parts.extend((width..4).map(|_| builder.null(image.texel)));
            call.value(builder.construct(ty, &parts));
        }
        Ok(TexelCall { name, call, last: None })
    }

    fn query(&mut self, builder: &mut Builder, inst: Value, image: Image) -> Result<Value> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let (name, feature) = match (op, is_storage(image)) {
            (Op::ImageQuerySize, true) => ("imageSize", &has::IMAGE_SIZE),
            (Op::ImageQuerySize | Op::ImageQuerySizeLod, false) => ("textureSize", &has::TEXTURES),
            (Op::ImageQuerySamples, true) => ("imageSamples", &has::SAMPLES_QUERY),
            (Op::ImageQuerySamples, false) => ("textureSamples", &has::SAMPLES_QUERY),
            (Op::ImageQueryLevels, false) => ("textureQueryLevels", &has::LEVELS_QUERY),
            (Op::ImageQueryLod, false) => ("textureQueryLod", &has::LOD_QUERY),
            _ => return self.intrinsic(builder, inst),
        };
        self.require(feature)?;
        let mut call = Call::default();
        self.add_handle(builder, &mut call, args[0], None)?;
        match op {
            Op::ImageQueryLod => {
                let coordinate = leading(builder, args[1], dimensions(image));
                call.value(to_float(builder, coordinate));
                let pair = builder.types.vector(Type::F32, 2);
                let levels = call.emit(builder, name, op.effects(), pair);
                return Ok(convert(builder, ty, levels));
            }
            Op::ImageQuerySizeLod => call.value(to_int(builder, args[1], true)),
            Op::ImageQuerySize
                if !is_storage(image) && !image.multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer) =>
            {
                call.text("0")
            }
            _ => {}
        }
        Ok(with_int_result(builder, ty, true, |builder, ty| call.emit(builder, name, op.effects(), ty)))
    }
}

/// Whether GLSL has a function for this way of sampling.
fn is_sampling_spelled(op: Op, image: Image, access: ImageAccess) -> bool {
    let is_sparse = !(Op::ImageSampleImplicitLod..=Op::ImageWrite).contains(&op);
    let is_cube_array_comparison = access.depth_reference.is_some() && image.dim == Dim::Cube && image.arrayed;
    !(access.is_projective && (is_sparse || access.min_lod.is_some())
        || is_cube_array_comparison && access.gradients.is_some()
        || is_sparse && image.dim == Dim::Dim1D
        || image.dim == Dim::Rect && access.lod.or(access.bias).is_some())
}

/// The depth reference is the third component or later, and before the divisor.
pub(super) fn add_sampling_coordinate(builder: &mut Builder, call: &mut Call, image: Image, access: ImageAccess) {
    let (count, coordinate) = (dimensions(image) + u32::from(image.arrayed), to_float(builder, access.coordinate));
    let Some(reference) = access.depth_reference.map(|reference| to_float(builder, reference)) else {
        return call.value(leading(builder, coordinate, count + u32::from(access.is_projective)));
    };
    let mut parts: SmallVec<[Value; 4]> = SmallVec::from_slice(&[leading(builder, coordinate, count)]);
    if count == 4 {
        return [parts[0], reference].into_iter().for_each(|arg| call.value(arg));
    }
    parts.extend((count == 1).then(|| builder.f32(0.0)));
    parts.push(reference);
    parts.extend(access.is_projective.then(|| builder.extract(coordinate, count)));
    let ty = builder.types.vector(Type::F32, count + parts.len() as u32 - 1);
    call.value(builder.construct(ty, &parts));
}

fn constant_offsets(builder: &mut Builder, offsets: Value) -> Result<Value> {
    if builder[offsets].place != Place::Constant {
        return Err(unsupported!(Span::NONE, "the four offsets of a gather must be constants for GLSL"));
    }
    let parts = [0, 1, 2, 3].map(|index| {
        let offset = builder.extract(offsets, index);
        let pair = [0, 1].map(|axis| builder.extract(offset, axis)).map(|part| to_int(builder, part, true));
        let ty = builder.types.vector(Type::I32, 2);
        builder.construct(ty, &pair)
    });
    let ty = builder.module.types.array(builder.module[parts[0]].ty, 4);
    Ok(builder.construct(ty, &parts))
}
