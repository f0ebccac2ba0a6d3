//! The methods of textures that take a sampler.

use spivot_ir::spirv::{Dim, ExecutionModel, ImageOperands};
use spivot_ir::{Op, Type, TypeData, Value};

use super::arguments::{Arguments, member_value};
use super::formulas::Formulas;
use super::fragments::require_fragment;
use super::textures::{Subject, load_handle, mark_divergence};
use crate::check::{Checked, Checker, Operand, ensure};
use crate::ty::{Access, Basic, Ty};

/// An instruction in the making. Its optional operands must be added in the order of their bits.
struct Sampling {
    args: Vec<Value>,
    mask: u32,
    has_pixel_coordinates: bool,
}

impl Sampling {
    /// Reads the sampler and the position, and the layer and the depth to compare with if the method has them.
    fn start(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Sampling> {
        let (shape, name) = (subject.texture.shape, arguments.name);
        let is_comparison = name.ends_with("_compare");
        if !subject.can_name_level() || is_comparison && !shape.is_depth {
            return Err(subject.lacks(c, arguments));
        }
        subject.require_access(c, &[Access::Sample], arguments)?;
        let sampler = arguments.next_if(|arg| arg.ty == Ty::Sampler).ok_or_else(|| arguments.mismatch(c))?;
        let pointers = [subject.pointer, c.handle(sampler)?];
        let count = if shape.dim == Dim::Cube { 3 } else { subject.dimensions() };
        let mut coordinate = arguments.required(c, Ty::vector(Basic::F32, count))?;

        let constant = c.library.samplers.iter().find(|each| each.variable == pointers[1]);
        let pixel_filter = constant.filter(|each| each.state.has_pixel_coordinates).map(|each| each.state.mag_filter);
        if let Some(filter) = pixel_filter {
            ensure!(c, shape.dim != Dim::Cube, arguments.span, "a cube cannot be sampled with `coord::pixel`");
            coordinate = normalize(c, subject, coordinate, name.starts_with("gather"), filter == "nearest");
        }
        if shape.is_arrayed && !name.ends_with("_lod") {
            let layer = arguments.required(c, Ty::UINT)?;
            let (layer, ty) = (c.convert(layer, Basic::U32, Basic::F32), c.lower(Ty::Vector(Basic::F32, count + 1)));
            coordinate = c.b.construct(ty, &[coordinate, layer]);
        }
        let handles = pointers.map(|pointer| load_handle(c, pointer));
        let image = c.b[handles[0]].ty;
        let ty = c.b.types.intern(TypeData::SampledImage(image));
        let combined = c.b.emit(Op::SampledImage, ty, &handles);
        let mut args = vec![mark_divergence(c, combined, &pointers), coordinate];
        args.extend(is_comparison.then(|| arguments.required(c, Ty::FLOAT)).transpose()?);
        Ok(Sampling { args, mask: 0, has_pixel_coordinates: pixel_filter.is_some() })
    }

    fn add(&mut self, bit: ImageOperands, operands: &[Value]) {
        self.mask |= if operands.is_empty() { 0 } else { bit.0 };
        self.args.extend(operands);
    }

    fn add_offset(&mut self, c: &Checker, offset: Option<Value>) {
        let is_constant = offset.is_some_and(|offset| c.b.is_early(offset));
        self.add(if is_constant { ImageOperands::ConstOffset } else { ImageOperands::Offset }, offset.as_slice());
    }

    fn emit(self, c: &mut Checker, op: Op, ty: Type) -> Value {
        c.b.emit_with(op, ty, &self.args, Some(self.mask).filter(|&mask| mask != 0).as_slice())
    }
}

/// Turns pixels into fractions of the texture. Vulkan's own pixel coordinates rule out offsets, layers and gathers.
/// Where whole texels are chosen, the position first moves as far from an edge as it can, so that rounding is harmless.
fn normalize(c: &mut Checker, subject: &Subject, pixels: Value, is_gather: bool, is_nearest: bool) -> Value {
    let steps: &[(Op, f64)] = match (is_gather, is_nearest) {
        (true, _) => &[(Op::FSub, 0.5), (Op::GlslFloor, 0.0), (Op::FAdd, 1.0)],
        (false, true) => &[(Op::GlslFloor, 0.0), (Op::FAdd, 0.5)],
        (false, false) => &[],
    };
    let step =
        |value, &(op, number)| if op == Op::GlslFloor { c.b.apply(op, &[value]) } else { c.b.with(op, value, number) };
    let (pixels, level) = (steps.iter().fold(pixels, step), c.b.u32(0));
    let size = subject.size(c, Some(level));
    let extents = c.b.shuffle(size, &[0, 1, 2][..subject.dimensions().into()]);
    let extents = c.convert(extents, Basic::U32, Basic::F32);
    c.b.apply(Op::FDiv, &[pixels, extents])
}

/// `None` also for an offset of zero.
fn offset(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Option<Value>> {
    if !matches!(subject.texture.shape.dim, Dim::Dim2D | Dim::Dim3D) {
        return Ok(None);
    }
    let offset = arguments.optional(c, Ty::Vector(Basic::I32, subject.dimensions()))?;
    Ok(offset.filter(|&offset| offset != c.b.like(offset, 0.0) && c.b[offset].op != Op::ConstantNull))
}

/// The members of the option of this name, if it comes next.
fn option(c: &mut Checker, arguments: &mut Arguments, name: &str, count: u32) -> Checked<Vec<Value>> {
    let Some(option) = arguments.named(c, name) else { return Ok(Vec::new()) };
    (0..count).map(|index| member_value(c, option, index)).collect()
}

pub fn sample(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Operand> {
    let mut sampling = Sampling::start(c, subject, arguments)?;
    let gradient = match subject.texture.shape.dim {
        Dim::Dim3D => "gradient3d",
        Dim::Cube => "gradientcube",
        Dim::Dim2D => "gradient2d",
        _ => "no gradient",
    };
    let mut bias = option(c, arguments, "bias", 1)?;
    let mut level = if bias.is_empty() { option(c, arguments, "level", 1)? } else { Vec::new() };
    let mut slopes = if bias.is_empty() && level.is_empty() { option(c, arguments, gradient, 2)? } else { Vec::new() };
    let mut least = if level.is_empty() { option(c, arguments, "min_lod_clamp", 1)? } else { Vec::new() };
    let offset = offset(c, subject, arguments)?;
    if offset.is_some_and(|offset| !c.b.is_early(offset)) && c.stage.is_some() {
        return Err(c.unsupported(arguments.span, "an offset that is not constant is supported only for a gather"));
    }
    let zero = c.b.f32(0.0);
    if sampling.has_pixel_coordinates {
        (bias, level, slopes, least) = (Vec::new(), vec![zero], Vec::new(), Vec::new());
    } else if c.stage != Some(ExecutionModel::Fragment) && level.is_empty() && slopes.is_empty() {
        // Without derivatives the level is 0.
        level = vec![least.pop().unwrap_or(zero)];
        bias.clear();
    }
    sampling.add(ImageOperands::Bias, &bias);
    sampling.add(ImageOperands::Lod, &level);
    sampling.add(ImageOperands::Grad, &slopes);
    sampling.add_offset(c, offset);
    sampling.add(ImageOperands::MinLod, &least);
    let (op, ty) = match (arguments.name == "sample", level.is_empty() && slopes.is_empty()) {
        (true, true) => (Op::ImageSampleImplicitLod, subject.wide_texel(c)),
        (true, false) => (Op::ImageSampleExplicitLod, subject.wide_texel(c)),
        (false, true) => (Op::ImageSampleDrefImplicitLod, Type::F32),
        (false, false) => (Op::ImageSampleDrefExplicitLod, Type::F32),
    };
    let texel = sampling.emit(c, op, ty);
    Ok(subject.narrow(c, texel, true, arguments))
}

pub fn gather(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Operand> {
    if subject.dimensions() != 2 {
        return Err(subject.lacks(c, arguments));
    }
    let (mut sampling, is_comparison) = (Sampling::start(c, subject, arguments)?, arguments.name != "gather");
    let offset = offset(c, subject, arguments)?;
    if !is_comparison {
        let stated = if subject.texture.shape.is_depth { None } else { arguments.named(c, "component") };
        let number = stated.map(|arg| c.constant_integer(arg, "the component of a gather")).transpose()?.unwrap_or(0);
        ensure!(c, (0..4).contains(&number), arguments.span, "a texel has no component {number}");
        sampling.args.push(c.b.i32(number as i32));
    }
    sampling.add_offset(c, offset);
    let ty = subject.wide_texel(c);
    let texels = sampling.emit(c, if is_comparison { Op::ImageDrefGather } else { Op::ImageGather }, ty);
    Ok(subject.narrow(c, texels, false, arguments))
}

pub fn calculate_lod(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Operand> {
    require_fragment(c, arguments.name, arguments.span)?;
    let (sampling, ty) = (Sampling::start(c, subject, arguments)?, c.b.types.vector(Type::F32, 2));
    let both = sampling.emit(c, Op::ImageQueryLod, ty);
    let level = c.b.extract(both, (arguments.name == "calculate_unclamped_lod").into());
    Ok(Operand::of_value(Ty::FLOAT, level, arguments.span))
}
