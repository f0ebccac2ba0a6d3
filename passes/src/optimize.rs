//! The passes of `-O`.

use spivot_ir::{Contents, Module, Result, Value};

use crate::propagate::propagate_constants;
use crate::{
    Steps, forward_temporaries, localize_private_variables, pass_by_value, promote_variables, remove_dead_code,
};

/// Keeps the interface, and asks for no capability that the module did not need.
pub fn optimize(steps: &mut Steps) -> Result<()> {
    // These leave more variables that only loads and stores use.
    steps.run("pass-by-value", pass_by_value)?;
    steps.apply("forward-temporaries", forward_temporaries)?;
    if steps.module.entry_points.len() == 1 {
        steps.apply("localize-variables", |module| localize_private_variables(module, |_| false))?;
    }
    // The second round has the indices that became constant in the first, and the constructs that it emptied.
    for _ in 0..2 {
        steps.apply("promote-variables", |module| promote_variables(module, holds_no_pointer))?;
        steps.apply("propagate-constants", propagate_constants)?;
        steps.apply("remove-dead-code", remove_dead_code)?;
    }
    steps.run("remove-dead-functions", Module::order_functions)
}

/// A logical pointer has stricter rules as a value than in a variable.
fn holds_no_pointer(module: &Module, variable: Value) -> bool {
    !module.types.contains(module.pointee(variable), Contents::LOGICAL_POINTER)
}
