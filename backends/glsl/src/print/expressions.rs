//! The expressions that are particular to GLSL.

use spivot_backend_text::{Name, Precedence, has_operator};
use spivot_ir::{Contents, Module, Op, Place, Scalar, Symbol, TypeData, Value};

use super::constants::{composite, constant};
use super::places::place;
use super::pointers::{address, arithmetic};
use super::resources::has_memory_qualifiers;
use super::types::{member_name, value_type};
use super::{Printer, hoist};
use crate::lower::{Passing, library_function};
use crate::pointers::is_kept_space;
use crate::target::Profile;

pub fn atom(printer: &mut Printer, value: Value, context: Precedence) {
    let place = printer.module[value].place;
    if place == Place::Constant && printer.name_of(value) == Name::None {
        return constant(printer, value, context);
    }
    if place == Place::Global && is_kept_space(printer.module, value) {
        return address(printer, value, context);
    }
    printer.dialect.is_constant &= !printer.dialect.computed.contains(value);
    printer.name(value);
}

pub fn operation(printer: &mut Printer, inst: Value, context: Precedence) {
    let (module, node) = (printer.module, printer.module[inst]);
    printer.dialect.span = node.span;
    if node.place == Place::Spec {
        printer.dialect.is_constant &= is_constant_operation(module, inst);
    }
    match node.op {
        Op::Load => place(printer, module.args(inst)[0], context),
        Op::AccessChain | Op::InBoundsAccessChain if is_kept_space(module, inst) => address(printer, inst, context),
        Op::PtrAccessChain | Op::PtrDiff => arithmetic(printer, inst, context),
        // A pointer that is an argument is passed by naming its place.
        Op::AccessChain | Op::InBoundsAccessChain => place(printer, inst, context),
        Op::FunctionCall => {
            let Some((callee, args)) = module.as_call(inst) else { return };
            printer.write_name(printer.function_names[callee]);
            printer.out.push('(');
            printer.arguments(args);
            printer.out.push(')');
        }
        Op::CompositeExtract => printer.extract(inst, member_name),
        Op::CompositeConstruct | Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT => {
            composite(printer, inst)
        }
        Op::Native => {
            declare_intrinsic(printer, inst);
            printer.common_operation(inst, context);
        }
        op => match library_function(op) {
            Some(function) => printer.template(function.template, inst),
            None => printer.common_operation(inst, context),
        },
    }
}

/// Whether GLSL lets the operation be part of a specialisation constant's expression.
fn is_constant_operation(module: &Module, inst: Value) -> bool {
    let is_simple = |value: Value| matches!(module.type_data(value), TypeData::Scalar(_) | TypeData::Vector { .. });
    let is_float = |value: Value| module.types.scalar_of(module[value].ty).is_some_and(Scalar::is_float);
    let (op, args) = (module[inst].op, module.args(inst));
    match op {
        Op::CopyObject => true,
        _ if !is_simple(inst) || !args.iter().all(|&arg| is_simple(arg)) => false,
        Op::CompositeExtract | Op::VectorShuffle | Op::Select | Op::FConvert => true,
        Op::CompositeConstruct | Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT => true,
        Op::Bitcast | Op::SConvert | Op::UConvert => true,
        _ => has_operator(op) && !args.iter().any(|&arg| is_float(arg)),
    }
}

fn declare_intrinsic(printer: &mut Printer, inst: Value) {
    let (module, glsl) = (printer.module, &mut printer.dialect);
    let Some(intrinsic) = glsl.program.intrinsics.remove(&Symbol(module.literals(inst)[0])) else { return };
    let name = module.as_text(inst).and_then(|template| template.split('(').next()).unwrap_or("");
    if !glsl.declared_intrinsics.insert(name.into()) {
        return;
    }
    hoist(printer, |printer| {
        printer.out.extend(["spirv_instruction(", &intrinsic.qualifier, ")\n"]);
        value_type(printer, intrinsic.result);
        printer.out.extend([" ", name, "("]);
        printer.list(intrinsic.params, |printer, (passing, ty)| {
            printer.text(match passing {
                // An argument may not lose a qualifier.
                Passing::Value if has_memory_qualifiers(module, ty) => "readonly writeonly volatile ",
                Passing::Value => "",
                Passing::Reference => "spirv_by_reference ",
                Passing::Literal => "spirv_literal ",
            });
            let is_es = printer.dialect.program.requirements.target.profile == Profile::Es;
            printer.text(if is_es && module.types.contains(ty, Contents::HANDLE) { "highp " } else { "" });
            value_type(printer, ty);
        });
        printer.out.push(')');
    });
}
