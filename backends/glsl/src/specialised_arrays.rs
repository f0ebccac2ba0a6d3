//! An array whose length is specialised can be passed to a function in GLSL, but not assigned or used to initialise.

use spivot_ir::{Contents, Module, Op, Result, Rewrite, Symbol};
use spivot_passes::VariableUses;

/// Whether a function has a parameter that points to one. It must not become a value then.
pub fn are_passed(module: &Module) -> bool {
    let mut params = module.function_order.iter().flat_map(|&function| &module.functions[function].params);
    params.any(|&param| module.types.contains(module.pointee(param), Contents::SPEC_LENGTH))
}

/// Splitting a load leaves a temporary that is loaded whole and never changes again, and splitting a store one that
/// is initialised and only read. One can be the other.
pub fn share_temporaries(module: &mut Module) -> Result<()> {
    if !module.types.all().any(|ty| module.types.contains(ty, Contents::SPEC_LENGTH)) {
        return Ok(());
    }
    let uses = VariableUses::new(module);
    module.rewrite(|builder, inst| {
        if builder[inst].op == Op::Load && builder.types.contains(builder[inst].ty, Contents::SPEC_LENGTH) {
            builder[inst].name = Symbol::EMPTY;
        }
        Ok(match (builder[inst].op, builder.args(inst)) {
            (Op::Variable, &[load])
                if builder[load].op == Op::Load
                    && builder.types.contains(builder[load].ty, Contents::SPEC_LENGTH)
                    && builder[builder.args(load)[0]].ty == builder[inst].ty
                    && uses[inst].stores == 0
                    && uses[inst].is_direct() =>
            {
                Rewrite::Replace(builder.args(load)[0])
            }
            _ => Rewrite::Keep,
        })
    })
}
