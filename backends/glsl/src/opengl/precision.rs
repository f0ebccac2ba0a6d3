//! Keeps ES from computing at less than high precision.

use spivot_ir::spirv::BuiltIn;
use spivot_ir::{Module, Op, Value};

use crate::program::Program;

/// An expression in ES is as precise as its operands, and these results have low or medium precision. One with a name
/// is kept in a variable, which has high precision.
pub fn name_imprecise_results(module: &mut Module, program: &Program) {
    let is_imprecise = |variable: Value| {
        let mut found = program.built_ins.iter().filter(|each| each.variable == variable);
        found.any(|each| matches!(each.built_in, BuiltIn::PointCoord | BuiltIn::SamplePosition | BuiltIn::SampleId))
    };
    let mut results = Vec::new();
    module.for_each_inst(|inst| match module[inst].op {
        Op::BitCount | Op::GlslFindILsb | Op::GlslFindSMsb | Op::GlslFindUMsb => results.push(inst),
        Op::GlslUnpackHalf2x16 | Op::GlslUnpackSnorm4x8 | Op::GlslUnpackUnorm4x8 => results.push(inst),
        Op::Load if is_imprecise(module.root(module.args(inst)[0])) => results.push(inst),
        _ => {}
    });
    for result in results {
        if module.name(result).is_empty() {
            module[result].name = module.symbol("widened");
        }
    }
}
