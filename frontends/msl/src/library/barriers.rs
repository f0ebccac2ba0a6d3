//! Barriers and fences.

use spivot_ir::spirv::{ExecutionModel, MemorySemantics, Scope};
use spivot_ir::{Op, Type, Value};

use super::Call;
use crate::check::{Checked, ensure};

/// The bits of `mem_flags`, from the lowest on.
const MEMORIES: [MemorySemantics; 3] =
    [MemorySemantics::UniformMemory, MemorySemantics::WorkgroupMemory, MemorySemantics::ImageMemory];
const THREADGROUP_FLAG: u64 = 2;
/// The values of `thread_scope`.
const SCOPES: [Scope; 4] = [Scope::Invocation, Scope::Subgroup, Scope::Workgroup, Scope::Device];

/// For the flags in the first argument. Those that are not constant count as all that the stage has.
fn semantics(call: &Call, added: u64) -> u32 {
    let flags = call.c.b.constant_bits(call.values[0]).unwrap_or(u64::MAX) | added;
    let exists = |memory| memory != MemorySemantics::WorkgroupMemory || call.c.stage == Some(ExecutionModel::GLCompute);
    let named = MEMORIES.iter().enumerate().filter(|&(bit, &memory)| flags >> bit & 1 != 0 && exists(memory));
    named.fold(0, |all, (_, memory)| all | memory.0 | MemorySemantics::AcquireRelease.0)
}

fn emit(call: &mut Call, op: Op, numbers: &[u32]) -> Value {
    let args: Vec<Value> = numbers.iter().map(|&number| call.c.b.u32(number)).collect();
    call.c.b.builder.emit(op, Type::VOID, &args)
}

pub fn barrier(call: &mut Call, scope: Scope) -> Checked<Value> {
    let is_allowed = scope == Scope::Subgroup || call.c.stage.is_none_or(|stage| stage == ExecutionModel::GLCompute);
    ensure!(call.c, is_allowed, call.span, "`{}` can only be reached from a kernel", call.name);
    // Apple's GPUs order threadgroup memory at any barrier, and published kernels rely on that.
    let semantics = semantics(call, THREADGROUP_FLAG);
    Ok(emit(call, Op::ControlBarrier, &[scope.0, scope.0, semantics]))
}

pub fn fence(call: &mut Call) -> Checked<Value> {
    let known = |index: usize| call.c.b.constant_bits(*call.values.get(index)?);
    let (is_relaxed, semantics) = (known(1) == Some(0), semantics(call, 0));
    let scope = match known(2).and_then(|index| SCOPES.get(index as usize)) {
        Some(&Scope::Workgroup) if call.c.stage != Some(ExecutionModel::GLCompute) => Scope::Device,
        stated => stated.copied().unwrap_or(Scope::Device),
    };
    if is_relaxed || semantics == 0 || scope == Scope::Invocation {
        return Ok(call.values[0]);
    }
    Ok(emit(call, Op::MemoryBarrier, &[scope.0, semantics]))
}
