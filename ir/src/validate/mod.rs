//! The validator: the only thing that type-checks a SPIR-V input, and the check on every pass in debug builds.
//!
//! After it, code may index operands and walk types without checking. It is lenient where that is harmless (the
//! signedness of integers, capabilities, what may be done with a pointer), and an operation that it has no rule
//! for is only checked against the grammar.

mod arithmetic;
mod built_ins;
mod composites;
mod constants;
mod control;
mod describe;
mod globals;
mod glsl;
mod grammar;
mod images;
mod memory;
mod rules;
mod scope;
mod subgroups;
mod types;

use rules::Inst;
use scope::Scope;

use crate::spirv::Class;
use crate::{Module, Op, Result, TypeData};

pub fn validate(module: &Module) -> Result<()> {
    types::check(module)?;
    let mut scope = Scope::new(module);
    globals::check(&mut scope)?;
    control::check_functions(&mut scope)?;
    globals::check_entry_points(&mut scope)
}

/// Checks the number and the types of a node's operands, and the type of its result.
fn check_operation(inst: &Inst, scope: &mut Scope) -> Result<()> {
    let Some(info) = inst.op.info() else { return Ok(()) };
    grammar::check(inst, info)?;
    let verdict = match info.class {
        Class::Arithmetic | Class::Derivative => arithmetic::check(inst),
        Class::Composite => composites::check(inst, &mut scope.matching_types),
        Class::Constant => constants::check(inst),
        Class::Glsl => glsl::check(inst),
        Class::Subgroup => subgroups::check(inst),
        Class::Image => images::check(inst),
        Class::Atomic => return memory::check_atomic(inst),
        Class::Type | Class::Other => return check_unclassed(inst, scope),
    };
    // Extensions overload these classes for their own types, such as cooperative matrices.
    if verdict.is_err() && has_extension_type(inst) { Ok(()) } else { verdict }
}

fn check_unclassed(inst: &Inst, scope: &Scope) -> Result<()> {
    match inst.op {
        Op::FunctionCall => control::check_call(inst, scope),
        Op::Undef => inst.signature(rules::ANY, &[]),
        Op::ImageTexelPointer => images::check_texel_pointer(inst),
        Op::ExtInst => glsl::check_vendor(inst),
        Op::ExpectKHR | Op::AssumeTrueKHR => arithmetic::check(inst),
        _ => memory::check(inst).and_then(|()| subgroups::check(inst)),
    }
}

#[cold]
fn has_extension_type(inst: &Inst) -> bool {
    let types = inst.args.iter().map(|&arg| inst.module[arg].ty);
    types.chain([inst.ty]).any(|ty| matches!(inst.types()[ty], TypeData::Other { .. }))
}
