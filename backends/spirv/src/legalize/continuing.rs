//! Every path through a continue construct must lead to its back edge, even one that is never taken.

use spivot_ir::{ConstructKind, Join, Module, Region, Statement, Terminator};

/// Makes each unreachable end inside a continuing region an exit.
pub fn complete_continue_constructs(module: &mut Module) {
    if module.may_have_constructs() {
        module.for_each_body(|module, _, body| complete_nested(module, body, false));
    }
}

fn complete_nested(module: &mut Module, region: &mut Region, is_continuing: bool) {
    for construct in region.constructs_mut() {
        if let ConstructKind::Loop(cycle) = &mut construct.kind {
            complete(module, &mut cycle.body, is_continuing.then_some(&construct.merge));
            complete_nested(module, &mut cycle.continuing, true);
        } else {
            let merge = is_continuing.then(|| construct.merge.clone());
            construct.regions_mut().for_each(|inner| complete(module, inner, merge.as_ref()));
        }
    }
}

/// `merge` is given inside a continuing region.
fn complete(module: &mut Module, region: &mut Region, merge: Option<&Join>) {
    complete_nested(module, region, merge.is_some());
    let (Some(merge), Terminator::Unreachable) = (merge, &region.end) else { return };
    if !region.statements.last().and_then(Statement::as_inst).is_some_and(|last| module[last].op.is_abort()) {
        let args = merge.params.iter().map(|&param| module.undef(module[param].ty)).collect();
        region.end = Terminator::Exit { target: merge.label, args };
    }
}
