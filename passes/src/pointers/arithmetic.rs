//! Access chains, steps, comparisons and differences, on addresses.

use smallvec::smallvec;
use spivot_ir::{Builder, Op, Result, Scalar, Type, Value};

use super::lowering::Lowering;
use super::shapes::{Stepping, Tag};
use super::spend;
use super::storage::Address;

impl Lowering {
    /// The address that an access chain or a copy leads to.
    pub fn follow(&mut self, builder: &mut Builder, chain: Value) -> Result<Address> {
        let (base, path) = (builder.args(chain)[0], self.facts.flow.shapes.path(builder, chain)?);
        let mut address = self.address(base);
        let tag = address.part(builder, 0);
        if let Some(step) = path.step {
            let (step, steppings) = (resize(builder, Type::I32, step), self.steppings(builder, base)?);
            for (position, part) in address.0.iter_mut().enumerate().skip(1) {
                let factor = by_shape(builder, tag, &steppings, |builder, stepping| {
                    builder.i32(if stepping.part == position { stepping.factor } else { 0 })
                });
                let distance = fold(builder, Op::IMul, step, factor);
                *part = fold(builder, Op::IAdd, *part, distance);
            }
        }
        let offset = builder.i32(path.tag_offset);
        let mut result = Address(smallvec![fold(builder, Op::IAdd, tag, offset)]);
        result.0.extend(path.indices.iter().map(|&index| resize(builder, Type::I32, index)));
        result.0.extend(address.0.into_iter().skip(1));
        Ok(result)
    }

    pub fn compare(&self, builder: &mut Builder, is_equality: bool, first: Value, second: Value) -> Value {
        let (test, join) = if is_equality { (Op::IEqual, Op::LogicalAnd) } else { (Op::INotEqual, Op::LogicalOr) };
        let (first, second, mut result) = (self.address(first), self.address(second), None);
        for position in 0..first.0.len().max(second.0.len()) {
            let parts = [first.part(builder, position), second.part(builder, position)];
            if parts[0] == parts[1] {
                continue;
            }
            if parts.iter().all(|&part| builder.constant_bits(part).is_some()) {
                return builder.bool(!is_equality);
            }
            let outcome = builder.test(test, &parts);
            result = Some(result.map_or(outcome, |before| builder.apply(join, &[before, outcome])));
        }
        result.unwrap_or_else(|| builder.bool(is_equality))
    }

    /// Both pointers are in one array, so the first one's shape is that of both.
    pub fn difference(&mut self, builder: &mut Builder, ty: Type, first: Value, second: Value) -> Result<Value> {
        let steppings = self.steppings(builder, first)?;
        let (first, second) = (self.address(first), self.address(second));
        let tag = first.part(builder, 0);
        let steps = by_shape(builder, tag, &steppings, |builder, Stepping { part, factor }| {
            let (from, to, factor) =
                (second.part(builder, part), first.part(builder, part), builder.i32(factor.max(1)));
            let distance = fold(builder, Op::ISub, to, from);
            fold(builder, Op::SDiv, distance, factor)
        });
        Ok(resize(builder, ty, steps))
    }

    fn steppings(&mut self, builder: &Builder, pointer: Value) -> Result<Vec<(Tag, Stepping)>> {
        let stride = builder.pointer_type(pointer).and_then(|pointer| pointer.stride);
        let stepping = |&tag: &Tag| {
            spend(&mut self.budget)?;
            Ok((tag, self.facts.flow.shapes.shape(builder, tag).stepping(builder, stride)?))
        };
        self.facts.tags(pointer).iter().map(stepping).collect()
    }
}

/// What `compute` gives for the shape that `tag` names. It needs no select if all shapes step alike.
fn by_shape(
    builder: &mut Builder,
    tag: Value,
    steppings: &[(Tag, Stepping)],
    compute: impl Fn(&mut Builder, Stepping) -> Value,
) -> Value {
    let Some((&(_, usual), others)) = steppings.split_first() else { return builder.i32(0) };
    let usual_value = compute(builder, usual);
    let mut result = usual_value;
    for &(own_tag, stepping) in others.iter().filter(|other| other.1 != usual) {
        let (value, own_tag) = (compute(builder, stepping), builder.i32(own_tag));
        if value != usual_value {
            let is_this = builder.test(Op::IEqual, &[tag, own_tag]);
            result = builder.select(is_this, value, result);
        }
    }
    result
}

fn fold(builder: &mut Builder, op: Op, left: Value, right: Value) -> Value {
    let known = |value| builder.constant_signed(value).map(|number| number as i32);
    match (op, known(left), known(right)) {
        (Op::IAdd | Op::ISub, _, Some(0)) | (Op::IMul | Op::SDiv, _, Some(1)) => left,
        (Op::IAdd, Some(0), _) | (Op::IMul, Some(1), _) | (Op::IMul, _, Some(0)) => right,
        (Op::IAdd, Some(left), Some(right)) => builder.i32(left.wrapping_add(right)),
        (Op::IMul, Some(left), Some(right)) => builder.i32(left.wrapping_mul(right)),
        _ => builder.apply(op, &[left, right]),
    }
}

/// Converts an integer, which counts as signed whatever its type says, as indices do.
fn resize(builder: &mut Builder, ty: Type, value: Value) -> Value {
    if let Some(number) = builder.constant_signed(value) {
        return builder.constant(ty, number as u64);
    }
    let bits = |ty| builder.types.scalar_of(ty).map(Scalar::bits);
    if bits(ty) == bits(builder[value].ty) {
        builder.bitcast(ty, value)
    } else {
        builder.emit(Op::SConvert, ty, &[value])
    }
}
