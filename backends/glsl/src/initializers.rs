//! An output has no initialiser in GLSL, so the entry point stores its first value.

use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionModel as Stage, StorageClass};
use spivot_ir::{Builder, Effects, EntitySet, Module, Op, Place, Result, Type, Value, unsupported};
use spivot_passes::global_uses;

use crate::program::Program;

pub fn store_outputs(module: &mut Module, program: &Program) -> Result<()> {
    let entry = &module.entry_points[0];
    let has_initializer = |&global: &Value| {
        module[global].place == Place::Global
            && module.space(global) == Some(StorageClass::Output)
            && !module.args(global).is_empty()
    };
    let (function, mut outputs) =
        (entry.function, module.globals.iter().copied().filter(has_initializer).collect::<Vec<_>>());
    if !outputs.is_empty() {
        let mut own = EntitySet::new();
        own.extend(entry.interface.iter().chain(&global_uses(module)[function]).copied());
        outputs.retain(|&output| own.contains(output));
    }
    for output in outputs.into_iter().rev() {
        if program.has_workgroups() {
            return Err(unsupported!(module[output].span, "GLSL cannot initialise an output that a workgroup shares"));
        }
        let initial = module.args(output)[0];
        module.set_args(output, &[]);
        module.prepend(function, |builder| {
            builder.span = builder[output].span;
            match program.stage {
                Stage::TessellationControl => store_own_part(builder, program, output, initial),
                _ => _ = builder.store(output, initial),
            }
        });
    }
    Ok(())
}

/// Each invocation initialises its own vertex, and the first one the patch, before any goes on.
fn store_own_part(builder: &mut Builder, program: &Program, output: Value, initial: Value) {
    let variable = builder.add_global("", StorageClass::Input, Type::I32, None);
    builder.decorate(variable, Decoration::BuiltIn, &[BuiltIn::InvocationId.0]);
    let id = builder.load(variable);
    let is_level = builder
        .built_in(builder[output].decorations)
        .is_some_and(|built_in| matches!(built_in, BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter));
    if program.is_arrayed(builder, output) && !is_level {
        let own = if builder[initial].op == Op::ConstantNull {
            builder.extract(initial, 0)
        } else {
            let all = builder.variable(builder[initial].ty, Some(initial));
            let element = builder.access(all, &[id]);
            builder.load(element)
        };
        let target = builder.access(output, &[id]);
        builder.store(target, own);
        return;
    }
    let zero = builder.i32(0);
    let is_first = builder.test(Op::IEqual, &[id, zero]);
    builder.if_then(is_first, |builder| {
        builder.store(output, initial);
        None
    });
    builder.native("barrier()", Effects::all(), Type::VOID, &[]);
}
