//! Operations of extensions that others, or Metal's library, can stand in for.

use spivot_ir::spirv::MemorySemantics;
use spivot_ir::{Builder, Effects, Module, Op, Result, Rewrite, Scalar, Span, Type, Value, invalid};
use spivot_passes::with_sign;

use crate::lower::convert;

/// These have the same operands.
const RENAMED: [(Op, Op); 8] = [
    (Op::GroupIAddNonUniformAMD, Op::GroupNonUniformIAdd),
    (Op::GroupFAddNonUniformAMD, Op::GroupNonUniformFAdd),
    (Op::GroupFMinNonUniformAMD, Op::GroupNonUniformFMin),
    (Op::GroupUMinNonUniformAMD, Op::GroupNonUniformUMin),
    (Op::GroupSMinNonUniformAMD, Op::GroupNonUniformSMin),
    (Op::GroupFMaxNonUniformAMD, Op::GroupNonUniformFMax),
    (Op::GroupUMaxNonUniformAMD, Op::GroupNonUniformUMax),
    (Op::GroupSMaxNonUniformAMD, Op::GroupNonUniformSMax),
];

/// Metal's function, and whether its operands are signed. The two without a function multiply by 16 bits.
const INTEGER_FUNCTIONS: [(Op, &str, bool); 14] = [
    (Op::UCountLeadingZerosINTEL, "clz", false),
    (Op::UCountTrailingZerosINTEL, "ctz", false),
    (Op::AbsISubINTEL, "absdiff", true),
    (Op::AbsUSubINTEL, "absdiff", false),
    (Op::IAddSatINTEL, "addsat", true),
    (Op::UAddSatINTEL, "addsat", false),
    (Op::IAverageINTEL, "hadd", true),
    (Op::UAverageINTEL, "hadd", false),
    (Op::IAverageRoundedINTEL, "rhadd", true),
    (Op::UAverageRoundedINTEL, "rhadd", false),
    (Op::ISubSatINTEL, "subsat", true),
    (Op::USubSatINTEL, "subsat", false),
    (Op::IMul32x16INTEL, "", true),
    (Op::UMul32x16INTEL, "", false),
];

pub fn replace_operations(module: &mut Module) -> Result<()> {
    let barriers = [Op::ControlBarrierArriveEXT, Op::ControlBarrierWaitEXT];
    let mut ops = RENAMED.iter().map(|row| row.0).chain(INTEGER_FUNCTIONS.iter().map(|row| row.0)).chain(barriers);
    if !ops.any(|op| module.may_use(op)) {
        return Ok(());
    }
    // A split barrier becomes a whole one where it waits, which must also release what an arrival would have.
    let mut released = MemorySemantics::AcquireRelease.0;
    let orders = MemorySemantics::Acquire | MemorySemantics::Release | MemorySemantics::SequentiallyConsistent;
    module.for_each_inst(|inst| {
        if module[inst].op == Op::ControlBarrierArriveEXT {
            released |= module.constant_u32(module.args(inst)[2]).unwrap_or(ALL_MEMORY);
        }
    });
    module.rewrite(|builder, inst| {
        let (op, mut args, literals) = (builder[inst].op, builder.copy_args(inst), builder.copy_literals(inst));
        if let Some(&(_, core)) = RENAMED.iter().find(|row| row.0 == op) {
            builder.redefine(inst, core, &args, &literals);
        } else if let Some(&(_, name, signed)) = INTEGER_FUNCTIONS.iter().find(|row| row.0 == op) {
            return integer_function(builder, inst, name, signed).map(Rewrite::Replace);
        } else if op == Op::ControlBarrierArriveEXT {
            return Ok(Rewrite::Remove);
        } else if op == Op::ControlBarrierWaitEXT {
            let own = builder.constant_u32(args[2]).unwrap_or(ALL_MEMORY);
            args[2] = builder.u32((own | released) & !orders.0);
            builder.redefine(inst, Op::ControlBarrier, &args, &[]);
        }
        Ok(Rewrite::Keep)
    })
}

const ALL_MEMORY: u32 =
    MemorySemantics::UniformMemory.0 | MemorySemantics::WorkgroupMemory.0 | MemorySemantics::ImageMemory.0;

fn integer_function(builder: &mut Builder, inst: Value, name: &str, signed: bool) -> Result<Value> {
    let (result, mut args) = (builder[inst].ty, builder.copy_args(inst));
    let ty: Type = with_sign(builder, result, signed);
    for arg in &mut args {
        let given = builder[*arg].ty;
        if !builder.types.scalar_of(ty).is_some_and(Scalar::is_int) || with_sign(builder, given, signed) != ty {
            return Err(invalid!(Span::NONE, "the operands and the result must be integers of one size"));
        }
        *arg = builder.bitcast(ty, *arg);
    }
    let value = if name.is_empty() {
        let narrow = builder.types.reshaped(ty, Scalar::int(16, signed));
        let low = convert(builder, narrow, args[1]);
        let factor = convert(builder, ty, low);
        builder.apply(Op::IMul, &[args[0], factor])
    } else {
        // `absdiff` gives an unsigned number.
        builder.native(&format!("$T({name}($*))"), Effects::empty(), ty, &args)
    };
    Ok(builder.bitcast(result, value))
}
