//! Expands `CopyLogical`, for targets that cannot convert between aggregates of the same shape.

use spivot_ir::{Builder, Module, Op, Result, Rewrite, Span, Type, Value, invalid};

use crate::expansion::{Budget, unrolled_parts};

/// Replaces each `CopyLogical` by taking its operand apart and building the result. A long array is converted by a
/// loop between two temporary variables.
pub fn expand_logical_copies(module: &mut Module) -> Result<()> {
    if !module.may_use(Op::CopyLogical) {
        return Ok(());
    }
    let mut budget = Budget::new(module);
    module.rewrite(|builder, inst| match (builder[inst].op, builder.args(inst)) {
        (Op::CopyLogical, &[value]) => convert(builder, &mut budget, value, builder[inst].ty).map(Rewrite::Replace),
        _ => Ok(Rewrite::Keep),
    })
}

fn convert(builder: &mut Builder, budget: &mut Budget, value: Value, to: Type) -> Result<Value> {
    let from = builder[value].ty;
    if from == to {
        return Ok(value);
    }
    let mismatch = || invalid!(Span::NONE, "the operand of OpCopyLogical does not have the shape of its result");
    let types = &builder.types;
    if !types.is_aggregate(from) || !types.is_aggregate(to) || types.part_count(from) != types.part_count(to) {
        return Err(mismatch());
    }
    let mut convert_part = |builder: &mut Builder, part, index| {
        budget.spend_part()?;
        convert(builder, budget, part, builder.types.part(to, index).ok_or_else(mismatch)?)
    };
    if let Some(count) = unrolled_parts(builder, to) {
        let mut parts = Vec::new();
        for index in 0..count {
            let part = builder.extract(value, index);
            parts.push(convert_part(builder, part, index)?);
        }
        return Ok(builder.construct(to, &parts));
    }
    let length = builder.array_length(to).ok_or_else(mismatch)?;
    let (source, target) = (builder.variable(from, Some(value)), builder.variable(to, None));
    let mut outcome = Ok(());
    builder.for_each_index(length, |builder, index| {
        let (source, target) = (builder.access(source, &[index]), builder.access(target, &[index]));
        let element = builder.load(source);
        outcome = convert_part(builder, element, 0).map(|converted| _ = builder.store(target, converted));
    });
    outcome.map(|()| builder.load(target))
}
