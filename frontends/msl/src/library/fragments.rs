//! What only fragment functions can do.

use spivot_ir::spirv::{BuiltIn, ExecutionModel};
use spivot_ir::{Op, Span, Type, Value};

use super::Call;
use super::arguments::Arguments;
use super::formulas::Formulas;
use crate::check::{Checked, Checker, Operand, ensure, fail};
use crate::entry::{interpolant_variable, read_built_in};
use crate::ty::{Basic, Ty};

pub fn require_fragment(c: &mut Checker, name: &str, span: Span) -> Checked<()> {
    let is_allowed = c.stage.is_none_or(|stage| stage == ExecutionModel::Fragment);
    ensure!(c, is_allowed, span, "`{name}` can only be reached from a fragment function");
    Ok(())
}

/// Vulkan takes derivatives of 32 bits only.
pub fn derivative(call: &mut Call, op: Op) -> Checked<Value> {
    require_fragment(call.c, call.name, call.span)?;
    let b = &mut call.c.b;
    let wide = b.convert(call.values[0], Basic::F32.scalar());
    let slope = b.builder.apply(op, &[wide]);
    Ok(b.convert(slope, b.scalar(call.values[0])))
}

/// The invocation goes on as a helper, so that its neighbours keep their derivatives.
pub fn discard(call: &mut Call) -> Checked<Value> {
    require_fragment(call.c, call.name, call.span)?;
    Ok(call.c.b.emit(Op::DemoteToHelperInvocation, Type::VOID, &[]))
}

pub fn is_helper(call: &mut Call) -> Checked<Value> {
    let is_fragment = call.c.stage == Some(ExecutionModel::Fragment);
    Ok(if is_fragment { call.c.b.emit(Op::IsHelperInvocationEXT, Type::BOOL, &[]) } else { call.c.b.bool(false) })
}

pub fn sample_position(call: &mut Call) -> Checked<Value> {
    require_fragment(call.c, call.name, call.span)?;
    let (b, mut index) = (&call.c.b, call.values[0]);
    while matches!(b[index].op, Op::Bitcast | Op::UConvert | Op::Load) {
        index = b.args(index)[0];
    }
    if call.c.stage.is_some() && b.built_in(b[index].decorations) != Some(BuiltIn::SampleId) {
        let text =
            "`get_sample_position` is supported only for the `[[sample_id]]` itself: Vulkan tells no other position";
        return Err(call.c.unsupported(call.span, text));
    }
    Ok(read_built_in(call.c, BuiltIn::SamplePosition))
}

/// The methods of `interpolant`.
pub fn interpolate(c: &mut Checker, object: &Operand, mut arguments: Arguments) -> Checked<Operand> {
    let (name, span) = (arguments.name, arguments.span);
    let (op, operand) = match name {
        "interpolate_at_centroid" => (Op::GlslInterpolateAtCentroid, None),
        "interpolate_at_sample" => (Op::GlslInterpolateAtSample, Some(arguments.required(c, Ty::UINT)?)),
        "interpolate_at_center" => {
            let ty = c.b.types.vector(Type::F32, 2);
            (Op::GlslInterpolateAtOffset, Some(c.b.number(ty, 0.0)))
        }
        "interpolate_at_offset" => {
            // Metal measures from the corner of the pixel, and SPIR-V from its centre.
            let offset = arguments.required(c, Ty::Vector(Basic::F32, 2))?;
            (Op::GlslInterpolateAtOffset, Some(c.b.with(Op::FSub, offset, 0.5)))
        }
        _ => return fail!(c, span, "`{}` has no member `{name}`", c.describe(object.ty)),
    };
    arguments.end(c)?;
    let Ty::Interpolant(basic, count, _) = object.ty else { return fail!(c, span, "this is no interpolant") };
    let ty = Ty::vector(basic, count);
    let value = match interpolant_variable(c, object) {
        Some(variable) => {
            let args: Vec<Value> = [variable].into_iter().chain(operand).collect();
            let wide = c.b.emit(op, c.b.pointee(variable), &args);
            c.convert(wide, Basic::F32, basic)
        }
        None if c.stage.is_none() => {
            let ty = c.lower(ty);
            c.b.undef(ty)
        }
        None => {
            return Err(
                c.unsupported(span, "an interpolant is supported only as a member of the `[[stage_in]]` struct")
            );
        }
    };
    Ok(Operand::of_value(ty, value, span))
}
