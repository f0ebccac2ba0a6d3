//! Barriers, and the scopes and memory semantics that they share with atomics.

use spivot_ir::spirv::{MemorySemantics as Semantics, Scope};
use spivot_ir::{Op, Value};

use super::call::Call;
use crate::check::{Checked, Checker, ensure};
use crate::language::{Gate, Stage, Stages};

/// The stages whose invocations can wait for each other.
pub const SYNCHRONISED: Stages = Stages::of(&[Stages::TESS_CONTROL, Stages::WORKGROUP]);

const ACQUIRE: u32 = Semantics::Acquire.0;
const RELEASE: u32 = Semantics::Release.0;
const BOTH: u32 = Semantics::AcquireRelease.0;
const ORDERS: u32 = ACQUIRE | RELEASE | BOTH;
const AVAILABLE: u32 = Semantics::MakeAvailable.0;
const VISIBLE: u32 = Semantics::MakeVisible.0;
pub const VOLATILE: u32 = Semantics::Volatile.0;
const OUTPUT: u32 = Semantics::OutputMemory.0;
const SHARED: u32 = Semantics::WorkgroupMemory.0;
const COMMON_MEMORY: u32 = Semantics::UniformMemory.0 | SHARED | Semantics::ImageMemory.0;
pub const ALL_MEMORY: u32 = COMMON_MEMORY | Semantics::AtomicCounterMemory.0;

/// The scope of what names none. Vulkan's memory model has a narrower one that needs no further feature.
pub fn default_scope(checker: &mut Checker) -> Value {
    checker.scope(if checker.has_vulkan_memory_model() { Scope::QueueFamily } else { Scope::Device })
}

/// A barrier whose name says which memory it orders.
pub fn fixed<const SCOPE: u32, const MEMORY: u32>(call: &mut Call, op: Op) -> Checked<Value> {
    let scope = match Scope(SCOPE) {
        Scope::Device => default_scope(call.checker),
        narrower => call.checker.scope(narrower),
    };
    let args = [scope, scope, call.checker.b.u32(MEMORY | BOTH)];
    Ok(call.emit(op, &args[usize::from(op == Op::MemoryBarrier)..], &[]))
}

/// `barrier()`, or one half of it.
pub fn workgroup(call: &mut Call, op: Op) -> Checked<Value> {
    let order = match op {
        Op::ControlBarrierArriveEXT => RELEASE,
        Op::ControlBarrierWaitEXT => ACQUIRE,
        _ => BOTH,
    };
    let (scope, semantics) = match call.checker.language.stage {
        Stage::TessControl => {
            require_straight_main(call)?;
            if call.checker.has_vulkan_memory_model() {
                (Scope::Workgroup, OUTPUT | order)
            } else {
                (Scope::Invocation, 0)
            }
        }
        _ => (Scope::Workgroup, SHARED | order),
    };
    let args = [Scope::Workgroup.0, scope.0, semantics].map(|number| call.checker.b.u32(number));
    Ok(call.emit(op, &args, &[]))
}

fn require_straight_main(call: &mut Call) -> Checked<()> {
    let (name, span) = (call.site.name, call.site.span);
    let is_straight = call.checker.is_straight_in_main();
    ensure!(
        call.checker,
        is_straight,
        span,
        "`{name}` must be in `main`, outside control flow and before any `return`"
    );
    Ok(())
}

pub fn interlock(call: &mut Call, op: Op) -> Checked<Value> {
    require_straight_main(call)?;
    let (name, span, module) = (call.site.name, call.site.span, &call.checker.b);
    let (is_repeated, has_begun) = (module.may_use(op), module.may_use(Op::BeginInvocationInterlockEXT));
    ensure!(call.checker, !is_repeated, span, "`{name}` can only be called once");
    let is_in_order = has_begun || op == Op::BeginInvocationInterlockEXT;
    ensure!(call.checker, is_in_order, span, "`{name}` must come after `beginInvocationInterlockARB`");
    call.emit_plain(op)
}

/// A barrier that takes its scopes, then its storage and its semantics.
pub fn scoped(call: &mut Call, op: Op) -> Checked<Value> {
    let storage = call.values.len() - 2;
    if op == Op::ControlBarrier && call.checker.language.stage == Stage::TessControl {
        require_straight_main(call)?;
    }
    let mut args = (0..storage).map(|index| stated_scope(call, index)).collect::<Checked<Vec<Value>>>()?;
    if op != Op::MemoryBarrier {
        let can_wait =
            matches!(call.checker.b.constant_u32(args[0]).map(Scope), Some(Scope::Workgroup | Scope::Subgroup));
        ensure!(call.checker, can_wait, call.site.args[0].span, "only a workgroup or a subgroup can wait at a barrier");
    }
    args.push(stated_semantics(call, storage, op, 0)?);
    Ok(call.emit(op, &args, &[]))
}

/// The operand for the scope that is the argument at `index`.
pub fn stated_scope(call: &mut Call, index: usize) -> Checked<Value> {
    let number = call.known(index, call.values[index], "the scope")?;
    let span = call.site.args[index].span;
    ensure!(call.checker, (1..=6).contains(&number), span, "{number} is none of the `gl_Scope` constants");
    let scope = Scope(number as u32);
    match scope {
        Scope::QueueFamily => call.checker.require_vulkan_memory_model("`gl_ScopeQueueFamily`", span)?,
        Scope::Workgroup => call.checker.require(Gate::ALWAYS.only(SYNCHRONISED), "`gl_ScopeWorkgroup`", span)?,
        Scope::ShaderCallKHR => {
            call.checker.require(Gate::ALWAYS.only(Stages::RAY), "`gl_ScopeShaderCallEXT`", span)?
        }
        _ => {}
    }
    Ok(call.checker.scope(scope))
}

/// The operand for the storage that is the argument at `index` and the semantics after it, with the bits of `extra`.
/// `op` is what they are for; the semantics of an unequal comparison are those of a load.
pub fn stated_semantics(call: &mut Call, index: usize, op: Op, extra: u32) -> Checked<Value> {
    let storage = call.known(index, call.values[index], "the storage")? as u32;
    let semantics = call.known(index + 1, call.values[index + 1], "the semantics")? as u32;
    let span = call.site.args[index + 1].span;
    if let Some(fault) = fault_of(storage, semantics, op) {
        return Err(call.checker.error(span, format_args!("`{}` {fault}", call.site.name)));
    }
    if (storage | semantics) & (AVAILABLE | VISIBLE | VOLATILE | OUTPUT) != 0 {
        call.checker.require_vulkan_memory_model("these semantics", span)?;
    }
    Ok(call.checker.b.u32(storage | semantics | extra))
}

fn fault_of(storage: u32, semantics: u32, op: Op) -> Option<&'static str> {
    let has = |bits| semantics & bits != 0;
    let is_barrier = op.class() != spivot_ir::spirv::Class::Atomic;
    let only_acquires = matches!(op, Op::AtomicLoad | Op::ControlBarrierWaitEXT);
    let only_releases = matches!(op, Op::AtomicStore | Op::ControlBarrierArriveEXT);
    let faults = [
        (storage & !(COMMON_MEMORY | OUTPUT) != 0, "takes only `gl_StorageSemantics` constants for its storage"),
        (has(!(ORDERS | AVAILABLE | VISIBLE | VOLATILE)), "takes only `gl_Semantics` constants for its semantics"),
        ((semantics & ORDERS).count_ones() > 1, "takes only one of acquire, release and acquire-release"),
        (only_acquires && has(RELEASE | BOTH), "cannot release here"),
        (only_releases && has(ACQUIRE | BOTH), "cannot acquire"),
        (op == Op::MemoryBarrier && !has(ORDERS), "must acquire or release"),
        (has(ORDERS) && storage == 0, "must name the storage that it acquires or releases"),
        (!has(ORDERS) && storage != 0, "must acquire or release the storage that it names"),
        (has(AVAILABLE) && !has(RELEASE | BOTH), "must release in order to make writes available"),
        (has(VISIBLE) && !has(ACQUIRE | BOTH), "must acquire in order to make writes visible"),
        (is_barrier && has(VOLATILE), "cannot be volatile"),
    ];
    faults.into_iter().find(|fault| fault.0).map(|fault| fault.1)
}
