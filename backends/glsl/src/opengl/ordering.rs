//! Atomic operations and barriers in the terms that OpenGL has: relaxed atomics of the widest scope, and fences.

use spivot_ir::spirv::{Class, Decoration, MemorySemantics as Semantics, Scope, StorageClass};
use spivot_ir::{
    Builder, ConstructKind, Loop, Module, Op, Region, Result, Rewrite, Scalar, Statement, Terminator, Type, Value,
};

use super::counters::counter_operation;
use crate::lower::known_number;
use crate::program::Program;

const BOTH_ORDERS: u32 = Semantics::AcquireRelease.0 | Semantics::SequentiallyConsistent.0;
const ALL_MEMORY: u32 = Semantics::UniformMemory.0 | Semantics::WorkgroupMemory.0 | Semantics::ImageMemory.0;

pub fn weaken_to_fences(module: &mut Module, program: &mut Program) -> Result<()> {
    let has_counters = module.globals.iter().any(|&global| module.space(global) == Some(StorageClass::AtomicCounter));
    module.rewrite(|builder, inst| {
        let (op, mut args) = (builder[inst].op, builder.copy_args(inst));
        if op.class() == Class::Atomic {
            return atomic(builder, program, inst);
        }
        // Waiting for all to reach the second half of a split barrier is waiting for no less.
        let op = match op {
            Op::ControlBarrier | Op::ControlBarrierWaitEXT => Op::ControlBarrier,
            Op::MemoryBarrier => Op::MemoryBarrier,
            Op::ControlBarrierArriveEXT => {
                args.remove(0);
                Op::MemoryBarrier
            }
            _ => return Ok(Rewrite::Keep),
        };
        if let [.., scope, semantics] = &mut args[..] {
            let stated = Scope(known_number(builder, *scope, "a scope")?);
            if stated != Scope::Subgroup && !(stated == Scope::Workgroup && program.has_workgroups()) {
                *scope = builder.u32(Scope::Device.0);
            }
            let bits = known_number(builder, *semantics, "memory semantics")?;
            if has_counters && bits & Semantics::AtomicCounterMemory.0 != 0 {
                *semantics = builder.u32(bits | ALL_MEMORY);
            }
        }
        builder.emit(op, Type::VOID, &args);
        Ok(Rewrite::Remove)
    })
}

fn atomic(builder: &mut Builder, program: &mut Program, inst: Value) -> Result<Rewrite> {
    let (op, mut args) = (builder[inst].op, builder.copy_args(inst));
    if builder.space(args[0]) == Some(StorageClass::AtomicCounter) {
        return counter_operation(builder, program, inst).map(Rewrite::Replace);
    }
    let stated = known_number(builder, args[2], "memory semantics")?;
    let (device, relaxed) = (builder.u32(Scope::Device.0), builder.u32(0));
    let fence = |builder: &mut Builder, order: Semantics| {
        if stated & (order.0 | BOTH_ORDERS) != 0 {
            let semantics = builder.u32(stated & ALL_MEMORY | Semantics::AcquireRelease.0);
            builder.emit(Op::MemoryBarrier, Type::VOID, &[device, semantics]);
        }
    };
    (args[1], args[2]) = (device, relaxed);
    let ty = builder.pointee(args[0]);
    let scalar = builder.types.scalar_of(ty).unwrap_or(Scalar::Bool);
    fence(builder, Semantics::Release);
    let result = match op {
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
            args[3] = relaxed;
            builder.emit(op, ty, &args)
        }
        // Every atomic function of OpenGL both reads and writes.
        Op::AtomicStore if is_read_and_written(builder, args[0]) => builder.emit(Op::AtomicExchange, ty, &args),
        Op::AtomicLoad if is_read_and_written(builder, args[0]) && scalar.is_int() => {
            args.push(builder.constant(ty, 0));
            builder.emit(Op::AtomicOr, ty, &args)
        }
        Op::AtomicSMin if !scalar.is_signed() => swap_until_kept(builder, Op::GlslSMin, &args),
        Op::AtomicSMax if !scalar.is_signed() => swap_until_kept(builder, Op::GlslSMax, &args),
        Op::AtomicUMin if scalar.is_signed() => swap_until_kept(builder, Op::GlslUMin, &args),
        Op::AtomicUMax if scalar.is_signed() => swap_until_kept(builder, Op::GlslUMax, &args),
        _ => builder.emit(op, builder[inst].ty, &args),
    };
    fence(builder, Semantics::Acquire);
    Ok(if builder[inst].ty == Type::VOID { Rewrite::Remove } else { Rewrite::Replace(result) })
}

fn is_read_and_written(module: &Module, pointer: Value) -> bool {
    let is_texel = module[pointer].op == Op::ImageTexelPointer;
    let root = module.root(if is_texel { module.args(pointer)[0] } else { pointer });
    let members = module.types.members(module.types.innermost_element(module.pointee(root)));
    let mut decorations = members.iter().map(|member| member.decorations).chain([module[root].decorations]);
    !decorations.any(|each| module.has(each, Decoration::NonWritable) || module.has(each, Decoration::NonReadable))
}

/// Combines the memory with the operand, again and again until nothing else has changed it in between. `args` are
/// those of the atomic operation. The result is what the memory held.
fn swap_until_kept(builder: &mut Builder, combine: Op, args: &[Value]) -> Value {
    let (ty, span) = (builder.pointee(args[0]), builder.span);
    let [guess, seen, result] = [(); 3].map(|()| builder.phi(ty, span));
    builder[guess].name = builder.symbol("expected");
    let [head, next, merge] = [guess, seen, result].map(|param| builder.new_join(vec![param]));
    let body = builder.region(|builder| {
        let wanted = builder.apply(combine, &[guess, args[3]]);
        let found = builder.emit(Op::AtomicCompareExchange, ty, &[args[0], args[1], args[2], args[2], wanted, guess]);
        let is_swapped = builder.test(Op::IEqual, &[found, guess]);
        builder.if_then(is_swapped, |_| Some(Terminator::Exit { target: merge.label, args: vec![found] }));
        Terminator::Exit { target: next.label, args: vec![found] }
    });
    let continuing = Region::ending(Terminator::Exit { target: head.label, args: vec![seen] });
    let kind = ConstructKind::Loop(Loop { head, initial: vec![builder.constant(ty, 0)], body, next, continuing });
    builder.statements.push(Statement::construct(kind, merge, span));
    result
}
