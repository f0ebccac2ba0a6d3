//! ES has no one-dimensional images, so each becomes a two-dimensional one with a single row.

use spivot_ir::spirv::{Dim, ImageOperands};
use spivot_ir::{Builder, EntitySet, Image, Module, Op, Result, Rewrite, Span, Type, Value, unsupported};

use super::resources::retype_image;

pub fn widen_rows(module: &mut Module) -> Result<()> {
    let mut rows = EntitySet::new();
    rows.extend(module.globals.clone().into_iter().filter_map(|global| retype(module, global)));
    if rows.is_empty() {
        return Ok(());
    }
    module.rewrite(|builder, inst| {
        if retype(builder, inst).is_some() {
            rows.insert(inst);
        } else if builder.args(inst).first().is_some_and(|&image| rows.contains(image)) {
            return widen_use(builder, inst);
        }
        Ok(Rewrite::Keep)
    })
}

fn retype(module: &mut Module, value: Value) -> Option<Value> {
    retype_image(module, value, |image| (image.dim == Dim::Dim1D).then_some(Image { dim: Dim::Dim2D, ..image }))
}

fn widen_use(builder: &mut Builder, inst: Value) -> Result<Rewrite> {
    let (op, ty, mut args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
    match op {
        Op::ImageQuerySize | Op::ImageQuerySizeLod => {
            let (count, component) = (builder.types.width(ty), builder.types.component(ty));
            let wide = builder.types.vector(component, count + 1);
            let size = builder.emit(op, wide, &args);
            let parts: Vec<Value> = (0..count).map(|index| builder.extract(size, 2 * index)).collect();
            return Ok(Rewrite::Replace(if count == 1 { parts[0] } else { builder.construct(ty, &parts) }));
        }
        Op::ImageTexelPointer => args[1] = with_row(builder, args[1], None),
        _ => {
            let access = builder.as_image_access(inst).filter(|access| access.offsets.is_none());
            let access = access
                .ok_or_else(|| unsupported!(Span::NONE, "{op} on a one-dimensional image needs glsl330 or later"))?;
            // In the middle of the row no border colour is mixed in.
            let is_sampled = builder.types.component(builder[args[1]].ty) == Type::F32;
            let mut row = is_sampled.then(|| builder.f32(0.5));
            if let Some(middle) = row.filter(|_| access.is_projective) {
                let divisor = builder.extract(args[1], 1);
                row = Some(builder.apply(Op::FMul, &[divisor, middle]));
            }
            args[1] = with_row(builder, args[1], row);
            // The operands are in the order of their bits: bias, level, gradients, offset.
            let singles = [access.depth_reference, access.component, access.texel, access.bias, access.lod];
            let first = 2 + singles.iter().flatten().count();
            let count =
                2 * usize::from(access.mask.intersects(ImageOperands::Grad)) + usize::from(access.offset.is_some());
            for arg in &mut args[first..first + count] {
                *arg = with_row(builder, *arg, None);
            }
        }
    }
    builder.set_args(inst, &args);
    Ok(Rewrite::Keep)
}

/// Inserts a second component, which is zero unless it is given.
fn with_row(builder: &mut Builder, value: Value, row: Option<Value>) -> Value {
    let (count, component) = (builder.types.width(builder[value].ty), builder.types.component(builder[value].ty));
    let mut parts: Vec<Value> = match count {
        1 => vec![value],
        _ => (0..count.min(3)).map(|index| builder.extract(value, index)).collect(),
    };
    parts.insert(1, row.unwrap_or_else(|| builder.constant(component, 0)));
    let ty = builder.types.vector(component, parts.len() as u32);
    builder.construct(ty, &parts)
}
