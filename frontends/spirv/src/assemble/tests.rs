use pretty_assertions::assert_eq;

use super::*;

/// Compares the operands of the last instruction.
#[track_caller]
fn check(text: &str, operands: &[u32]) {
    let Assembly { words, positions, .. } = assemble(text).unwrap();
    let last = &words[positions.last().unwrap().0 as usize / 4..];
    assert_eq!((last[0] as usize >> 16, &last[1..]), (last.len(), operands));
}

#[test]
fn ids_are_dense_and_keep_their_names_and_places() {
    let text = "; SPIR-V\n; Version: 1.3\n%4294967294 = OpTypeBool ; no %id\n%yes\n=\nOpConstantTrue\n%4294967294";
    let assembly = assemble(text).unwrap();
    assert_eq!(assembly.words, [MAGIC, 0x1_0300, 0, 3, 0, 2 << 16 | 20, 1, 3 << 16 | 41, 1, 2]);
    assert_eq!(assembly.id_names, ["", "4294967294", "yes"]);
    assert_eq!(assembly.positions, [(20, 24), (28, text.find("%yes").unwrap() as u32)]);
}

#[test]
fn only_a_leading_comment_states_the_version() {
    assert_eq!(assemble("OpNop\n; Version: 1.0").unwrap().words[1], Version::LATEST.word());
}

#[test]
fn strings_keep_what_would_end_a_word() {
    check("OpName %a \"\\\";\n\\\\\"", &[1, u32::from_le_bytes(*b"\";\n\\"), 0]);
}

#[test]
fn masks_and_aliases_bring_their_operands() {
    check("OpStore %p %v MakePointerAvailableKHR|Aligned 16 %scope", &[1, 2, 0xA, 16, 3]);
    check("OpDecorateStringGOOGLE %a HlslSemanticGOOGLE \"\"", &[1, 5635, 0]);
}

#[test]
fn literals_take_the_type_of_the_result_or_selector() {
    check("%t = OpTypeInt 16 1 %c = OpConstant %t 0x8000", &[1, 2, 0xFFFF_8000]);
    check("%t = OpTypeFloat 64 %c = OpSpecConstant %t -2", &[1, 2, 0, 0xC000_0000]);
    check("%t = OpTypeFloat 16 BFloat16KHR %c = OpConstant %t 1", &[1, 2, 0x3F80]);
    check("%t = OpTypeInt 64 1 %s = OpUndef %t OpSwitch %s %d -1 %d", &[2, 3, u32::MAX, u32::MAX, 3]);
}

#[test]
fn nested_opcodes_bring_their_operands() {
    check("%r = OpSpecConstantOp %t CompositeExtract %v 2", &[1, 2, 81, 3, 2]);
    check("%s = OpExtInstImport \"GLSL.std.450\" %r = OpExtInst %t %s Sin %x", &[2, 3, 1, 13, 4]);
    check("%s = OpExtInstImport \"NonSemantic.New\" %r = OpExtInst %t %s 7 %r", &[2, 3, 1, 7, 3]);
}

#[test]
fn immediates_switch_the_grammar_off() {
    check("%r = OpConstant !9 1.0 -1 %r \"\"", &[9, 1, 0x3F80_0000, u32::MAX, 1, 0]);
    check("OpNop !0x00020011 1", &[1]);
    check("OpUnknown(9999, 3) %a 5", &[1, 5]);
}

#[test]
fn errors_point_at_their_cause() {
    for (text, at, message) in [
        ("OpNop OpGlslSin", "OpGlsl", "expected an opcode, found `OpGlslSin`"),
        ("OpNop OpStore %a", "OpStore", "OpStore needs more operands"),
        ("OpNop extra", "extra", "expected the end of OpNop, found `extra`"),
        ("OpTypeVoid", "OpType", "OpTypeVoid needs `%name =`"),
        ("%a = OpNop", "OpNop", "OpNop has no result to name"),
        ("OpCapability Shadr", "Shadr", "expected a Capability, found `Shadr`"),
        ("OpName %a \"open\nOpNop", "\"", "expected a string in quotes, found `\"open`"),
        (
            "%t = OpTypeInt 8 0 %c = OpConstant %t 256",
            "256",
            "expected an unsigned integer that fits in 8 bits, found `256`",
        ),
        ("%c = OpConstant %t 1", "1", "no earlier instruction gives `1` a numeric scalar type"),
        ("OpUnknown(1, 2)", "(", "this instruction has 1 words, not 2"),
        (
            &format!("%s = OpTypeStruct{}", " %a".repeat(65534)),
            "Op",
            "this OpTypeStruct is longer than an instruction's 65535 words",
        ),
    ] {
        let error = assemble(text).unwrap_err();
        assert_eq!((&*error.message, error.span), (message, Span(text.find(at).unwrap() as u32)));
    }
}

#[test]
fn text_cut_anywhere_gives_words_or_a_place_in_it() {
    let text =
        "\u{FEFF}%s = OpString \"é\\é\" ; é\n%t = OpTypeFloat 16 %c = OpConstant %t -0x1.8p+16 OpUnknown(1, 2) !3";
    for (cut, _) in text.char_indices() {
        for part in [&text[..cut], &text[cut..]] {
            assert!(assemble(part).err().is_none_or(|error| part.is_char_boundary(error.span.0 as usize)));
        }
    }
}
