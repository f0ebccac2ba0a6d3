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

#[cfg(test)]
mod tests {
    use spivot_ir::text;

    use super::*;

    /// Converts from `$From` to `$To`, which hold `length` structs that differ in name.
    #[track_caller]
    fn check(length: u32, expected: &[&str]) {
        let source = format!(
            "struct $A {{ x: u32 }}\nstruct $B {{ x: u32 }}
            struct $From {{ same: f32, items: array<$A, {length}> }}\nstruct $To {{ same: f32, items: array<$B, {length}> }}
            fn @f(%from: $From) -> $To {{\n%to: $To = CopyLogical %from\nreturn %to\n}}"
        );
        let mut module = text::parse(&source).unwrap();
        expand_logical_copies(&mut module).unwrap();
        spivot_ir::validate(&module).unwrap();
        let text = text::print_functions(&module);
        let mut lines = text.lines();
        assert!(expected.iter().all(|part| lines.any(|line| line.contains(part))), "{text}");
    }

    #[test]
    fn a_short_array_is_rebuilt_element_by_element() {
        check(2, &["$B = CompositeConstruct", "$B = CompositeConstruct", "%to: $To = CompositeConstruct %0"]);
    }

    #[test]
    fn a_long_array_is_converted_by_a_loop() {
        check(100, &["loop", "$B = CompositeConstruct", "array<$B, 100> = Load", "%to: $To = CompositeConstruct"]);
    }
}
