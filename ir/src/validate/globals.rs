//! What stands outside functions: variables, specialisation constants and entry points.

use super::rules::Inst;
use super::scope::Scope;
use super::types::is_integer_constant;
use super::{built_ins, constants};
use crate::spirv::{Class, ExecutionMode};
use crate::{EntryPoint, Op, Place, Result, Type, invalid};

pub fn check(scope: &mut Scope) -> Result<()> {
    let (module, mut checked) = (scope.module, built_ins::Checked::default());
    for &global in &module.globals {
        let inst = Inst::new(module, global, module[global].span);
        match module[global].place {
            Place::Global if inst.op == Op::Variable => {
                built_ins::check(&inst, &mut checked)?;
                scope.add_variable(&inst)?;
                continue;
            }
            Place::Global if inst.op == Op::UntypedVariableKHR => {}
            Place::Spec if can_be_specialised(inst.op) => constants::check_operand_places(&inst)?,
            _ => return Err(invalid!(inst.span, "{} cannot stand outside a function", inst.op)),
        }
        scope.add(&inst)?;
    }
    Ok(())
}

fn can_be_specialised(op: Op) -> bool {
    match op.class() {
        Class::Constant | Class::Arithmetic | Class::Composite | Class::Glsl => true,
        // The core has only memory and control in this class. Extensions, which follow it, also have constants.
        Class::Other => op > Op::PtrDiff || op == Op::ExtInst,
        _ => false,
    }
}

pub fn check_entry_points(scope: &mut Scope) -> Result<()> {
    scope.module.entry_points.iter().try_for_each(|entry| check_entry_point(scope, entry))
}

fn check_entry_point(scope: &mut Scope, entry: &EntryPoint) -> Result<()> {
    let (module, span) = (scope.module, entry.span);
    if !scope.functions.contains(entry.function) {
        return Err(invalid!(span, "the entry point's function is not part of the module"));
    }
    let function = &module.functions[entry.function];
    if function.result != Type::VOID || !function.params.is_empty() {
        return Err(invalid!(span, "an entry point cannot have parameters or a result"));
    }
    for &size in entry.workgroup_size.iter().flatten() {
        scope.refer_to(size, span)?;
        if !is_integer_constant(module, size) || module.constant_bits(size) == Some(0) {
            return Err(invalid!(span, "the size of a workgroup must be given by integer constants above 0"));
        }
    }
    for mode in &entry.modes {
        if matches!(mode.kind, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) {
            return Err(invalid!(mode.span, "{} belongs in the entry point's workgroup size", mode.kind));
        }
        mode.args.iter().try_for_each(|&arg| scope.refer_to(arg, mode.span))?;
        if mode.args.iter().any(|&arg| module[arg].place == Place::Global || module[arg].op == Op::FunctionRef) {
            return Err(invalid!(mode.span, "the operands of {} must be constants", mode.kind));
        }
    }
    for &variable in &entry.interface {
        scope.refer_to(variable, span)?;
        if module[variable].place != Place::Global {
            return Err(invalid!(span, "an entry point's interface can only list global variables"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check_module;

    #[test]
    fn globals() {
        check_module("global %g: ptr<`Private~Function`, u32> = Variable", "a global variable cannot be in Function");
        check_module("spec %s: f32 = `FNegate~DPdx` 1.0f32", "cannot stand outside a function");
        check_module("spec %a: u32 = Not `1u32~%b`\nspec %b: u32 = SpecConstant 1", "is not defined");
    }

    #[test]
    fn entry_points() {
        check_module("entry GLCompute @f size(1u32, 1u32, `1u32~0u32`)\nfn @f() { return }", "above 0");
        check_module("entry Vertex @f\nfn @f(`~%a: u32`) { return }", "cannot have parameters");
        check_module("entry GLCompute @f size(1u32, 1i32, `1u32~1.0f32`)\nfn @f() { return }", "integer constants");
        check_module(
            "entry Vertex @g\nentry Vertex `@g~@f`\nfn @f() { return }\nfn @g() { FunctionCall @f; return }",
            "cannot be called",
        );
    }
}
