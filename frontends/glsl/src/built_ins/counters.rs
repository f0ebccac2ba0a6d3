//! OpenGL's atomic counters.

use smallvec::{SmallVec, smallvec};
use spivot_ir::spirv::{Capability, Scope};
use spivot_ir::{Op, Value};

use super::call::Call;
use crate::check::Checked;

pub fn access(call: &mut Call, op: Op) -> Checked<Value> {
    if call.values.len() > 1 {
        call.checker.declare_capability(Capability::AtomicStorageOps);
    }
    let (scope, relaxed) = (call.checker.scope(Scope::Device), call.checker.b.u32(0));
    let mut args: SmallVec<[Value; 6]> = smallvec![call.values[0], scope, relaxed];
    if op == Op::AtomicCompareExchange {
        args.push(relaxed);
    }
    // SPIR-V has the new value before the one to compare with.
    args.extend(call.values[1..].iter().rev().copied());
    let before = call.emit(op, &args, &[]);
    if op != Op::AtomicIDecrement {
        return Ok(before);
    }
    // `atomicCounterDecrement` alone gives the value after.
    let one = call.checker.b.u32(1);
    Ok(call.emit(Op::ISub, &[before, one], &[]))
}
