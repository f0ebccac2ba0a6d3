//! Reinterpreting bits. Afterwards a `Bitcast` is one that a constructor does.

use smallvec::SmallVec;
use spivot_ir::{Builder, Module, Op, Place, Result, Scalar, Type, TypeData, Value};
use spivot_passes::convert;

use super::{Lowering, pure, recast};
use crate::features as has;

/// For floats of a width: to signed and unsigned bits, then from them.
const FLOAT_BITS: [(u32, [&str; 4]); 3] = [
    (16, ["float16BitsToInt16($0)", "float16BitsToUint16($0)", "int16BitsToFloat16($0)", "uint16BitsToFloat16($0)"]),
    (32, ["floatBitsToInt($0)", "floatBitsToUint($0)", "intBitsToFloat($0)", "uintBitsToFloat($0)"]),
    (64, ["doubleBitsToInt64($0)", "doubleBitsToUint64($0)", "int64BitsToDouble($0)", "uint64BitsToDouble($0)"]),
];

const MAX_SEARCH_DEPTH: u32 = 4;

/// False only if the expression mentions something that is not a constant.
fn may_be_folded(module: &Module, value: Value, depth: u32) -> bool {
    match module[value].op {
        _ if module[value].place != Place::Local => true,
        Op::Load | Op::Phi | Op::FunctionParameter | Op::FunctionCall => false,
        _ => {
            module.name(value).is_empty()
                && (depth == 0 || module.args(value).iter().all(|&arg| may_be_folded(module, arg, depth - 1)))
        }
    }
}

impl Lowering<'_> {
    pub(super) fn cast(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (ty, value) = (builder[inst].ty, builder.args(inst)[0]);
        if builder.types.as_pointer(ty).is_some() || builder.pointer_type(value).is_some() {
            return self.pointer_cast(builder, inst);
        }
        let is_componentwise =
            builder.types.width(ty) > 4 && builder.types.width(ty) == builder.types.width(builder[value].ty);
        let ordinary = |ty| {
            let is_short = matches!(builder.types[ty], TypeData::Scalar(_) | TypeData::Vector { count: 2..=4, .. })
                || is_componentwise;
            builder
                .types
                .scalar_of(ty)
                .filter(|scalar| is_short && !matches!(scalar, Scalar::Float { encoding: Some(_), .. }))
        };
        let (Some(from), Some(to)) = (ordinary(builder[value].ty), ordinary(ty)) else {
            return self.intrinsic(builder, inst).map(Some);
        };
        if from.is_int() && to.is_int() && from.bits() == to.bits() {
            return Ok(None);
        }
        self.reinterpret(builder, ty, value, from, to).map(Some)
    }

    fn reinterpret(
        &mut self,
        builder: &mut Builder,
        ty: Type,
        mut value: Value,
        from: Scalar,
        to: Scalar,
    ) -> Result<Value> {
        if from.bits().min(to.bits()) < 32 {
            self.require(&has::SMALL_FUNCTIONS)?;
        }
        let whole_forms =
            [(16, "packFloat2x16($0)", "unpackFloat2x16($0)"), (64, "unpackDouble2x32($0)", "packDouble2x32($0)")];
        for (bits, to_words, from_words) in whole_forms {
            // These need no integers of the float's width.
            let words = builder.types.vector(Type::U32, if bits == 16 { 1 } else { 2 });
            if from == Scalar::float(bits) && ty == words {
                return Ok(pure(builder, to_words, ty, &[value]));
            }
            if to == Scalar::float(bits) && builder[value].ty == words {
                return Ok(pure(builder, from_words, ty, &[value]));
            }
        }
        let is_resized = from.bits() != to.bits();
        if from.is_float() {
            let signed = to.is_signed() && !is_resized;
            let bits = builder.module.types.reshaped(builder.module[value].ty, Scalar::int(from.bits() as u8, signed));
            let template = self.float_bits(from, usize::from(!signed))?;
            value = pure(builder, template, bits, &[value]);
        }
        if is_resized {
            let unsigned = recast(builder, value, false);
            value = self.regroup(builder, unsigned, from.bits(), to.bits())?;
        }
        if to.is_int() {
            return Ok(builder.bitcast(ty, value));
        }
        let is_signed = builder.types.scalar_of(builder[value].ty).is_some_and(Scalar::is_signed);
        Ok(pure(builder, self.float_bits(to, 2 + usize::from(!is_signed))?, ty, &[value]))
    }

    fn float_bits(&mut self, float: Scalar, column: usize) -> Result<&'static str> {
        let (row, feature) = match float.bits() {
            16 => (0, &has::INT16),
            32 => (1, &has::FLOAT_BITS),
            _ => (2, &has::INT64),
        };
        self.require(feature)?;
        Ok(FLOAT_BITS[row].1[column])
    }

    /// The same bits in unsigned integers of another width. With at most four components on either side, one of the
    /// wider is never more than four of the narrower.
    fn regroup(&mut self, builder: &mut Builder, value: Value, from: u32, to: u32) -> Result<Value> {
        for bits in [from, to] {
            self.require(match bits {
                8 => &has::INT8,
                16 => &has::INT16,
                32 => &has::UNSIGNED,
                _ => &has::INT64,
            })?;
        }
        let (element, count) =
            (builder.types.scalar(Scalar::int(to as u8, false)), builder.types.width(builder[value].ty));
        let (taken, given) = ((to / from).max(1), (from / to).max(1));
        let template = format!("{}pack{to}($0)", if to < from { "un" } else { "" });
        let part_type = builder.types.vector(element, given);
        let part = |index| {
            let source = builder.slice(value, index * taken, taken);
            pure(builder, &template, part_type, &[source])
        };
        let parts: SmallVec<[Value; 4]> = (0..count / taken).map(part).collect();
        let ty = builder.types.vector(element, count * from / to);
        Ok(builder.construct(ty, &parts))
    }

    /// A reference converts to and from another, `uint64_t` and `uvec2`.
    fn pointer_cast(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty, value) = (builder[inst].op, builder[inst].ty, builder.args(inst)[0]);
        let is_to_pointer = builder.types.as_pointer(ty).is_some();
        let number = if is_to_pointer { builder[value].ty } else { ty };
        // glslang folds a reference that is made of constants, and then cannot follow it.
        if is_to_pointer && builder.name(inst).is_empty() && may_be_folded(builder, value, MAX_SEARCH_DEPTH) {
            builder[inst].name = builder.symbol("address");
        }
        if builder.types.as_pointer(number).is_some() {
            return Ok(None);
        }
        let (address, feature) = match builder.types.width(number) {
            1 => (builder.types.scalar(Scalar::int(64, false)), &has::INT64),
            2 => (builder.types.vector(Type::U32, 2), &has::BUFFER_REFERENCES_UVEC2),
            _ => return self.intrinsic(builder, inst).map(Some),
        };
        self.require(feature)?;
        if number == address {
            return Ok(None);
        }
        Ok(Some(if is_to_pointer {
            let address = convert(builder, address, value);
            builder.emit(op, ty, &[address])
        } else {
            let address = builder.emit(op, address, &[value]);
            convert(builder, ty, address)
        }))
    }
}
