//! `pack_float_to_unorm4x8`, `unpack_unorm4x8_to_half` and their kin.

use smallvec::SmallVec;
use spivot_ir::{Op, Scalar, Type, Value};
use spivot_passes::Emitter;

use super::formulas::Formulas;
use super::signature::{Family, Function, Lowering, Parameter};
use crate::ty::{Basic, Ty};

pub struct Format {
    name: &'static str,
    /// The bits of each component, from the lowest on.
    fields: &'static [u32],
    /// The instructions that pack and unpack it.
    ops: Option<[Op; 2]>,
}

const FORMATS: &[Format] = &[
    Format { name: "unorm4x8", fields: &[8; 4], ops: Some([Op::GlslPackUnorm4x8, Op::GlslUnpackUnorm4x8]) },
    Format { name: "srgb_unorm4x8", fields: &[8; 4], ops: Some([Op::GlslPackUnorm4x8, Op::GlslUnpackUnorm4x8]) },
    Format { name: "snorm4x8", fields: &[8; 4], ops: Some([Op::GlslPackSnorm4x8, Op::GlslUnpackSnorm4x8]) },
    Format { name: "unorm2x16", fields: &[16; 2], ops: Some([Op::GlslPackUnorm2x16, Op::GlslUnpackUnorm2x16]) },
    Format { name: "snorm2x16", fields: &[16; 2], ops: Some([Op::GlslPackSnorm2x16, Op::GlslUnpackSnorm2x16]) },
    Format { name: "unorm10a2", fields: &[10, 10, 10, 2], ops: None },
    Format { name: "snorm10a2", fields: &[10, 10, 10, 2], ops: None },
    Format { name: "unorm565", fields: &[5, 6, 5], ops: None },
];

const FLOAT: Scalar = Scalar::float(32);

pub fn function(name: &str) -> Option<Function> {
    let (verb, rest) = name.split_once('_')?;
    let (component, format) = match (verb, rest.split_once("_to_")?) {
        ("pack", parts) => parts,
        ("unpack", ("unorm4x8_srgb", component)) => (component, "srgb_unorm4x8"),
        ("unpack", (format, component)) => (component, format),
        _ => return None,
    };
    let format = FORMATS.iter().find(|each| each.name == format)?;
    let basics: &[Basic] = match component {
        "float" => &[Basic::F32],
        "half" => &[Basic::F16],
        _ => return None,
    };
    let packed: &[Parameter] = match format.fields.iter().sum() {
        16 => &[Parameter::Fixed(Ty::Scalar(Basic::U16))],
        _ => &[Parameter::Fixed(Ty::UINT)],
    };
    let family = Family::Numbers(basics, format.fields.len() as u8, format.fields.len() as u8);
    Some(match verb {
        "pack" => Function::new(family, packed[0], &[Parameter::Generic], Lowering::Pack(format)),
        _ => Function::new(family, Parameter::Generic, packed, Lowering::Unpack(format)),
    })
}

impl Format {
    fn is_signed(&self) -> bool {
        self.name.starts_with("snorm")
    }

    /// For each field: its offset and size as constants, and the number that stands for 1.
    fn places(&self, b: &mut Emitter) -> SmallVec<[(Value, Value, f64); 4]> {
        let place = |(index, &bits): (usize, &u32)| {
            let greatest = (1u32 << (bits - u32::from(self.is_signed()))) - 1;
            (b.u32(self.fields[..index].iter().sum()), b.u32(bits), greatest.into())
        };
        self.fields.iter().enumerate().map(place).collect()
    }

    pub fn pack(&self, b: &mut Emitter, vector: Value, result: Type) -> Value {
        let vector = b.convert(vector, FLOAT);
        let vector = if self.name.starts_with("srgb") { on_colour(b, vector, to_srgb) } else { vector };
        if let Some([op, _]) = self.ops {
            return b.emit(op, result, &[vector]);
        }
        let [low, high] = [if self.is_signed() { -1.0 } else { 0.0 }, 1.0].map(|bound| b.like(vector, bound));
        let (clamped, mut word) = (b.apply(Op::GlslNClamp, &[vector, low, high]), b.i32(0));
        for (index, (offset, bits, one)) in self.places(b).into_iter().enumerate() {
            let component = b.extract(clamped, index as u32);
            let rounded = super::math::of_multiple(b, Op::GlslRoundEven, one, component);
            let field = b.convert(rounded, Scalar::int(32, true));
            word = b.apply(Op::BitFieldInsert, &[word, field, offset, bits]);
        }
        b.convert(word, b.types.scalar_of(result).unwrap_or(FLOAT))
    }

    pub fn unpack(&self, b: &mut Emitter, packed: Value, result: Type) -> Value {
        let (ty, word) = (
            b.types.reshaped(result, FLOAT),
            b.convert(packed, Scalar::int(32, self.is_signed() && self.ops.is_none())),
        );
        let vector = if let Some([_, op]) = self.ops {
            b.emit(op, ty, &[word])
        } else {
            let (op, places) =
                (if self.is_signed() { Op::BitFieldSExtract } else { Op::BitFieldUExtract }, self.places(b));
            let component = |(offset, bits, one)| {
                let field = b.apply(op, &[word, offset, bits]);
                let number = b.convert(field, FLOAT);
                b.with(Op::FDiv, number, one)
            };
            let components: SmallVec<[Value; 4]> = places.into_iter().map(component).collect();
            let vector = b.construct(ty, &components);
            if self.is_signed() { b.with(Op::GlslFMax, vector, -1.0) } else { vector }
        };
        let vector = if self.name.starts_with("srgb") { on_colour(b, vector, from_srgb) } else { vector };
        b.convert(vector, b.types.scalar_of(result).unwrap_or(FLOAT))
    }
}

/// Alpha stays linear.
fn on_colour(b: &mut Emitter, texel: Value, curve: fn(&mut Emitter, Value) -> Value) -> Value {
    let colour = b.shuffle(texel, &[0, 1, 2]);
    let parts = [curve(b, colour), b.extract(texel, 3)];
    b.construct(b[texel].ty, &parts)
}

fn to_srgb(b: &mut Emitter, linear: Value) -> Value {
    let steps = [(Op::GlslPow, 1.0 / 2.4), (Op::FMul, 1.055), (Op::FSub, 0.055)];
    let curved = steps.into_iter().fold(linear, |value, (op, number)| b.with(op, value, number));
    let (is_bright, straight) =
        (b.test_with(Op::FOrdGreaterThanEqual, linear, 0.0031308), b.with(Op::FMul, linear, 12.92));
    b.pick(is_bright, curved, straight)
}

fn from_srgb(b: &mut Emitter, encoded: Value) -> Value {
    let steps = [(Op::FAdd, 0.055), (Op::FDiv, 1.055), (Op::GlslPow, 2.4)];
    let curved = steps.into_iter().fold(encoded, |value, (op, number)| b.with(op, value, number));
    let (is_bright, straight) = (b.test_with(Op::FOrdGreaterThan, encoded, 0.04045), b.with(Op::FDiv, encoded, 12.92));
    b.pick(is_bright, curved, straight)
}
