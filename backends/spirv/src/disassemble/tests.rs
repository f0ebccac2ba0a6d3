use pretty_assertions::assert_eq;
use spivot_ir::ErrorKind;

use super::*;

fn module(instructions: &[(Op, &[u32])]) -> Vec<u32> {
    let mut words = vec![MAGIC, Version(1, 3).word(), 0, 100, 0];
    for (op, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | u32::from(op.0));
        words.extend(*operands);
    }
    words
}

fn packed(bytes: &[u8; 4]) -> u32 {
    u32::from_le_bytes(*bytes)
}

#[track_caller]
fn check(instructions: &[(Op, &[u32])], lines: &[&str]) {
    let text = disassemble(&module(instructions)).unwrap();
    let body = text.strip_prefix("; SPIR-V\n; Version: 1.3\n").unwrap();
    assert_eq!(body.lines().map(str::trim_start).collect::<Vec<_>>(), lines);
}

#[test]
fn names_are_unique_and_never_numbers() {
    let name = |id, text| [id, packed(text)];
    check(
        &[
            (Op::Name, &name(1, b"a\0\0\0")),
            (Op::Name, &name(2, b"a_1\0")),
            (Op::Name, &name(3, b"a\0\0\0")),
            (Op::Name, &name(4, b"5\"\\\0")),
        ],
        &[r#"OpName %a "a""#, r#"OpName %a_1 "a_1""#, r#"OpName %a_2 "a""#, r#"OpName %_5__ "5\"\\""#],
    );
}

#[test]
fn literals_follow_their_types() {
    check(
        &[
            (Op::TypeFloat, &[1, 32]),
            (Op::TypeInt, &[2, 64, 1]),
            (Op::Constant, &[1, 3, 0xBF00_0000]),
            (Op::SpecConstant, &[1, 4, 0x7FC0_0001]),
            (Op::SpecConstantOp, &[2, 5, Op::CompositeExtract.0.into(), 9, 1]),
            (Op::Switch, &[5, 6, u32::MAX, u32::MAX, 7]),
            (Op::Store, &[8, 3, 3, 16]),
        ],
        &[
            "%float = OpTypeFloat 32",
            "%int64 = OpTypeInt 64 1",
            "%float_n0_5 = OpConstant %float -0.5",
            "%4 = OpSpecConstant %float 0x1.800002p+128",
            "%5 = OpSpecConstantOp %int64 CompositeExtract %9 1",
            "OpSwitch %5 %6 -1 %7",
            "OpStore %8 %float_n0_5 Volatile|Aligned 16",
        ],
    );
}

#[test]
fn literals_without_a_spelling_stay_words() {
    check(
        &[
            (Op::Capability, &[0x77777]),
            (Op::Decorate, &[1, 41, 0xFF, 1]),
            (Op::TypeInt, &[2, 8, 0]),
            (Op::Constant, &[2, 3, 0x100]),
            (Op::TypeFloat, &[4, 4, FPEncoding::Float4E2M1EXT.0]),
            (Op::Constant, &[4, 5, 3]),
        ],
        &[
            "OpCapability !0x77777",
            "OpDecorate %1 LinkageAttributes !0xff !0x1",
            "%uint8 = OpTypeInt 8 0",
            "%3 = OpConstant %uint8 !0x100",
            "%float4 = OpTypeFloat 4 Float4E2M1EXT",
            "%float4_1_5 = OpConstant %float4 !0x3",
        ],
    );
}

#[test]
fn what_cannot_be_read_back_is_refused() {
    for (op, operands, kind) in [
        (Op(9), &[1][..], ErrorKind::Unsupported),
        (Op::GlslSin, &[1, 2, 3], ErrorKind::Unsupported),
        (Op::Decorate, &[1, 0x77777, 2], ErrorKind::Unsupported),
        (Op::Name, &[1, packed(b"open")], ErrorKind::Invalid),
        (Op::Store, &[1], ErrorKind::Invalid),
        (Op::Return, &[1], ErrorKind::Invalid),
    ] {
        let error = disassemble(&module(&[(Op::Nop, &[]), (op, operands)])).unwrap_err();
        assert_eq!((error.kind, error.span), (kind, Span(24)), "{op}");
    }
    let whole = module(&[(Op::TypeInt, &[1, 32, 0])]);
    assert!((0..whole.len()).all(|length| disassemble(&whole[..length]).is_ok() == (length == 5)));
}
