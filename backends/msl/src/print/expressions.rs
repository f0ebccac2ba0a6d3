//! The expressions that are particular to Metal.

use spivot_backend_text::{Name, Precedence, has_operator};
use spivot_ir::{Contents, Op, Place, Scalar, TypeData, Value};

use super::Printer;
use super::constants::constant;
use super::places::{address, is_named_place, load, referent};
use super::types::{member_name, value_type};
use crate::lower::library_function;

pub fn atom(printer: &mut Printer, value: Value, context: Precedence) {
    let module = printer.module;
    if module[value].place == Place::Constant && printer.name_of(value) == Name::None {
        constant(printer, value, context);
    } else if is_named_place(module, value) {
        address(printer, value, context);
    } else {
        printer.name(value);
    }
}

pub fn operation(printer: &mut Printer, inst: Value, context: Precedence) {
    let (module, types) = (printer.module, &printer.module.types);
    let (op, ty, args) = (module[inst].op, module[inst].ty, module.args(inst));
    let is_integer = |ty| types.scalar_of(ty).is_some_and(Scalar::is_int);
    match op {
        Op::Load => load(printer, inst, context),
        Op::AccessChain | Op::InBoundsAccessChain => address(printer, inst, context),
        Op::PtrAccessChain => step(printer, args[0], args[1], context),
        Op::FunctionCall => call(printer, inst),
        Op::CompositeExtract => printer.extract(inst, member_name),
        Op::CompositeConstruct | Op::SpecConstantComposite if types.is_aggregate(ty) => {
            value_type(printer, ty);
            printer.template("{$*}", inst);
        }
        // Unlike `as_type`, a conversion is a constant expression, and between signs it keeps the bits too.
        Op::Bitcast
            if is_integer(ty)
                && is_integer(module[args[0]].ty)
                && types.width(ty) == types.width(module[args[0]].ty) =>
        {
            printer.template("$T($0)", inst)
        }
        // C++ computes with narrow scalars as `int`.
        _ if types.contains(ty, Contents::UNCOMMON_SCALAR)
            && matches!(types[ty], TypeData::Scalar(Scalar::Int { bits: ..32, .. }))
            && has_operator(op) =>
        {
            value_type(printer, ty);
            printer.out.push('(');
            printer.common_operation(inst, Precedence::Any);
            printer.out.push(')');
        }
        _ => match library_function(op) {
            Some(template) => printer.template(template, inst),
            None => printer.common_operation(inst, context),
        },
    }
}

fn step(printer: &mut Printer, base: Value, step: Value, context: Precedence) {
    printer.grouped(Precedence::Sum, context, |printer| {
        printer.value(base, Precedence::Product);
        match printer.module.constant_signed(step).filter(|&number| (-i64::from(i32::MAX)..0).contains(&number)) {
            Some(negative) => {
                printer.text(" - ");
                printer.number(-negative);
            }
            None => {
                printer.text(" + ");
                printer.value(step, Precedence::Product);
            }
        }
    });
}

fn call(printer: &mut Printer, inst: Value) {
    let (module, globals) = (printer.module, printer.dialect.globals);
    let Some((callee, args)) = module.as_call(inst) else { return };
    printer.write_name(printer.function_names[callee]);
    printer.out.push('(');
    let declared =
        args.iter().zip(&module.functions[callee].params).map(|(&arg, &param)| (arg, is_named_place(module, param)));
    printer.list(
        declared.chain(globals[callee].iter().map(|&global| (global, true))),
        |printer, (arg, is_reference)| {
            if is_reference { referent(printer, arg, Precedence::Any) } else { printer.value(arg, Precedence::Any) }
        },
    );
    printer.out.push(')');
}
