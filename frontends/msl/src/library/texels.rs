//! The methods of textures that name one texel: `read`, `write` and the atomic ones.

use spivot_ir::spirv::{Decoration, Dim, ImageFormat, ImageOperands, Scope, StorageClass};
use spivot_ir::{Image, Op, Type, TypeData, Value};

use super::arguments::Arguments;
use super::atomics::{self, Operands, Operation};
use super::formulas::Formulas;
use super::textures::{Subject, load_handle, mark_divergence, widened};
use crate::check::{Checked, Checker, Operand};
use crate::ty::{Access, Basic, Ty};

/// The position, then the face and the layer as one number.
fn coordinate(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Value> {
    let (shape, position) = (subject.texture.shape, arguments.position(c, subject.dimensions())?);
    let face = (shape.dim == Dim::Cube).then(|| arguments.required(c, Ty::UINT)).transpose()?;
    let layer = match (face, shape.is_arrayed.then(|| arguments.required(c, Ty::UINT)).transpose()?) {
        (Some(face), Some(cube)) => {
            let first = c.b.with(Op::IMul, cube, 6.0);
            c.b.apply(Op::IAdd, &[first, face])
        }
        (Some(only), None) | (None, Some(only)) => only,
        (None, None) => return Ok(position),
    };
    let ty = c.b.types.vector(Type::U32, u32::from(subject.dimensions()) + 1);
    Ok(c.b.construct(ty, &[position, layer]))
}

pub fn read(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Operand> {
    subject.require_access(c, &[Access::Sample, Access::Read, Access::ReadWrite], arguments)?;
    let coordinate = coordinate(c, subject, arguments)?;
    if subject.texture.shape.dim == Dim::Cube && !subject.is_storage {
        let text = "`read` is supported on a cube only if it is a colour texture with `access::read` or `read_write`";
        return Err(c.unsupported(arguments.span, text));
    }
    let (mask, operand) = if subject.texture.shape.is_multisampled {
        (ImageOperands::Sample, Some(arguments.required(c, Ty::UINT)?))
    } else {
        (ImageOperands::Lod, subject.level(c, arguments)?)
    };
    let args: Vec<Value> = [load_handle(c, subject.pointer), coordinate].into_iter().chain(operand).collect();
    let (op, ty) = (if subject.is_storage { Op::ImageRead } else { Op::ImageFetch }, subject.wide_texel(c));
    let texel = c.b.emit_with(op, ty, &args, operand.map(|_| mask.0).as_slice());
    Ok(subject.narrow(c, texel, true, arguments))
}

pub fn write(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Operand> {
    subject.require_access(c, &[Access::Write, Access::ReadWrite], arguments)?;
    let (shape, basic) = (subject.texture.shape, subject.texture.texel);
    if shape.is_depth || shape.is_multisampled {
        return Err(subject.lacks(c, arguments));
    }
    let (texel, coordinate) = (arguments.required(c, Ty::Vector(basic, 4))?, coordinate(c, subject, arguments)?);
    subject.level(c, arguments)?;
    let args = [load_handle(c, subject.pointer), coordinate, c.convert(texel, basic, widened(basic))];
    c.b.emit(Op::ImageWrite, Type::VOID, &args);
    Ok(Operand::void(arguments.span))
}

/// Metal's operands and results have four components, of which the first counts.
pub fn atomic(c: &mut Checker, subject: &Subject, operation: Operation, arguments: &mut Arguments) -> Checked<Operand> {
    subject.require_access(c, &[Access::ReadWrite], arguments)?;
    let basic = subject.texture.texel;
    let op = operation.op(basic).filter(|_| matches!(basic, Basic::I32 | Basic::U32));
    let (op, ty) = (op.ok_or_else(|| subject.lacks(c, arguments))?, Ty::Vector(basic, 4));
    let (coordinate, operands) = (coordinate(c, subject, arguments)?, Operands::read(c, arguments, op, ty)?);
    let ((variable, indices), texel) = (c.b.path(subject.pointer), c.lower(Ty::Scalar(basic)));
    let view = formatted_view(c, variable);
    let (image, sample) = (c.b.access(view, &indices), c.b.u32(0));
    let pointer_type = c.b.types.pointer(StorageClass::Image, texel);
    let args = [mark_divergence(c, image, &[image]), coordinate, sample];
    let pointer = c.b.emit(Op::ImageTexelPointer, pointer_type, &args);
    mark_divergence(c, pointer, &[image]);
    let firsts: Vec<Value> = operands.values.iter().map(|&value| c.b.extract(value, 0)).collect();
    let Some(old) = atomics::emit(c, op, pointer, Scope::Device, &firsts) else {
        return Ok(Operand::void(arguments.span));
    };
    let (parts, whole) = ([old, c.b.like(old, 0.0), c.b.like(old, 0.0), c.b.like(old, 1.0)], c.lower(ty));
    let old = c.b.construct(whole, &parts);
    operands.result(c, old, ty, arguments.span)
}

/// A second variable for the same descriptor, with the format that Vulkan demands of an image for atomic operations.
fn formatted_view(c: &mut Checker, variable: Value) -> Value {
    if let Some(&view) = c.library.atomic_views.get(&variable) {
        return view;
    }
    c.b.decorate(variable, Decoration::Aliased, &[]);
    let (ty, view) = (with_format(c, c.b.pointee(variable)), c.b.duplicate(variable));
    c.b[view].ty = c.b.types.pointer(StorageClass::UniformConstant, ty);
    c.b.globals.push(view);
    c.library.atomic_views.insert(variable, view);
    view
}

fn with_format(c: &mut Checker, ty: Type) -> Type {
    let data = match c.b.types[ty] {
        TypeData::Array { element, length, stride } => {
            TypeData::Array { element: with_format(c, element), length, stride }
        }
        TypeData::Image(image) if image.texel == Type::I32 => {
            TypeData::Image(Image { format: ImageFormat::R32i, ..image })
        }
        TypeData::Image(image) => TypeData::Image(Image { format: ImageFormat::R32ui, ..image }),
        other => other,
    };
    c.b.types.intern(data)
}
