//! A tessellation control shader may write a per-vertex output only with the very name `gl_InvocationID` as its index.

use spivot_ir::spirv::{BuiltIn, ExecutionModel, StorageClass};
use spivot_ir::{EntitySet, Module, Op, Result, Value, unsupported};
use spivot_passes::{VariableUses, first_chain};

use crate::program::Program;

/// Proves that the index of each such store is the invocation's id, or refuses.
pub fn index_own_vertex(module: &mut Module, program: &mut Program) -> Result<()> {
    if program.stage != ExecutionModel::TessellationControl {
        return Ok(());
    }
    let uses = VariableUses::new(module);
    let is_id_variable = |variable: Value| module.built_in(module[variable].decorations) == Some(BuiltIn::InvocationId);
    // The values that are the id and the variables that hold nothing else; and the parameters that get something else.
    let (mut ids, mut others, mut stray) = (EntitySet::new(), EntitySet::new(), None);
    for &function in module.function_order.iter().rev() {
        let function = &module.functions[function];
        ids.extend(function.params.iter().copied().filter(|&param| !others.contains(param)));
        function.body.for_each_inst(&mut |inst| match (module[inst].op, module.args(inst)) {
            (Op::Load | Op::Bitcast, &[source, ..]) if ids.contains(source) || is_id_variable(source) => {
                ids.insert(inst);
            }
            (Op::Store, &[pointer, ..]) if module.space(pointer) == Some(StorageClass::Output) => {
                let (root, chain) = (module.root(pointer), first_chain(module, pointer));
                let built_in = program.built_ins.iter().find(|built_in| built_in.variable == root);
                if built_in.map_or_else(|| program.is_arrayed(module, root), |built_in| built_in.is_arrayed) {
                    if module.args(chain).get(1).is_some_and(|&index| ids.contains(index)) {
                        program.own_vertices.insert(chain);
                    } else {
                        stray.get_or_insert(inst);
                    }
                }
            }
            (Op::Store, &[variable, value, ..]) => {
                let is_only_store = uses[variable].stores == 1 && uses[variable].is_direct();
                if is_only_store
                    && module[variable].op == Op::Variable
                    && module.args(variable).is_empty()
                    && ids.contains(value)
                {
                    ids.insert(variable);
                }
            }
            _ => {
                let Some((callee, args)) = module.as_call(inst) else { return };
                let passed = args.iter().zip(&module.functions[callee].params);
                let is_other = |&(&arg, &param): &(&Value, &Value)| !ids.contains(arg) || module.space(param).is_some();
                others.extend(passed.filter(is_other).map(|(_, &param)| param));
            }
        });
    }
    stray.map_or(Ok(()), |store| {
        Err(unsupported!(module[store].span, "GLSL can write a vertex of a patch only with the index gl_InvocationID"))
    })
}
