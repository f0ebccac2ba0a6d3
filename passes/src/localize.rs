//! Turns a private variable that only an entry point's own function uses into a local variable of that function.

use spivot_ir::spirv::StorageClass;
use spivot_ir::{EntitySet, Module, Op, Place, Statement, Value};

use crate::{VariableUses, global_uses};

/// The entry points must share no variables. Those for which `stays_global` holds are left alone.
pub fn localize_private_variables(module: &mut Module, stays_global: impl Fn(Value) -> bool) {
    let is_candidate = |module: &Module, global: Value| {
        module[global].op == Op::Variable
            && module.space(global) == Some(StorageClass::Private)
            && !stays_global(global)
    };
    if !module.globals.iter().any(|&global| is_candidate(module, global)) {
        return;
    }
    let (globals, uses) = (global_uses(module), VariableUses::new(module));
    // The variables, and the pointers into them.
    let mut moved = EntitySet::new();
    for index in 0..module.entry_points.len() {
        let function = module.entry_points[index].function;
        let (mut callees, mut in_callees) = (EntitySet::new(), EntitySet::new());
        for (callee, _) in module.callees(function).into_iter().filter(|&(callee, _)| callees.insert(callee)) {
            in_callees.extend(globals[callee].iter().copied());
        }
        let can_move =
            |&global: &Value| is_candidate(module, global) && uses[global].is_direct() && !in_callees.contains(global);
        let variables: Vec<Value> = globals[function].iter().copied().filter(can_move).collect();
        if variables.is_empty() {
            continue;
        }
        moved.extend(variables.iter().copied());
        module.with_body(function, |module, body| {
            body.statements.splice(0..0, variables.into_iter().map(Statement::Inst));
            body.for_each_inst(&mut |inst| {
                if moved.contains(inst) | module.any_arg(inst, |arg| moved.contains(arg))
                    && module.pointer_type(inst).is_some()
                    && moved.contains(module.root(inst))
                {
                    moved.insert(inst);
                    module[inst].place = Place::Local;
                    module[inst].ty = module.types.pointer(StorageClass::Function, module.pointee(inst));
                }
            });
        });
    }
    module.globals.retain(|&global| !moved.contains(global));
    module.entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&global| !moved.contains(global)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(functions: &str, stays_global: bool, is_moved: bool) {
        let source = format!(
            "global %v: ptr<Private, vec2<u32>> = Variable null<vec2<u32>>
            entry GLCompute @main size(1u32, 1u32, 1u32) interface(%v)
            {functions}"
        );
        let module = testing::run(|module| localize_private_variables(module, |_| stays_global), &source);
        let text = spivot_ir::text::print(&module);
        assert_eq!(text.contains("%v: ptr<Function, vec2<u32>> = Variable null<"), is_moved, "{text}");
        assert_eq!(text.contains("Private") && text.contains("interface(%v)"), !is_moved, "{text}");
    }

    #[test]
    fn a_variable_of_the_entry_function_moves_with_its_initialiser_unless_it_is_kept() {
        let main = "fn @main() { %0: ptr<Private, u32> = AccessChain %v, 1u32; Store %0, 1u32; return }";
        check(main, false, true);
        check(main, true, false);
    }

    #[test]
    fn a_variable_that_moves_leaves_the_interface_of_an_entry_point_that_only_lists_it() {
        let functions = "entry GLCompute @other size(1u32, 1u32, 1u32) interface(%v)
            fn @main() { %0: vec2<u32> = Load %v; return }
            fn @other() { return }";
        check(functions, false, true);
    }

    #[test]
    fn a_variable_that_a_callee_uses_stays() {
        check(
            "fn @g() { %0: vec2<u32> = Load %v; return }
            fn @main() { %0: vec2<u32> = Load %v; FunctionCall @g; return }",
            false,
            false,
        );
    }

    #[test]
    fn a_variable_that_is_passed_keeps_its_address_space() {
        check(
            "fn @g(%p: ptr<Private, vec2<u32>>) { return }\nfn @main() { FunctionCall @g, %v; return }",
            false,
            false,
        );
    }
}
