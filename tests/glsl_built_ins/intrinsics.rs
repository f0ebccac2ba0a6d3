use crate::shader::{FRAGMENT, Shader};

fn with(declarations: &'static str) -> Shader {
    Shader { extensions: "EXT_spirv_intrinsics", declarations, ..FRAGMENT }
}

#[test]
fn a_call_is_one_instruction() {
    with(
        r#"spirv_instruction(id = 138) int remainder(int, int);
        spirv_instruction(id = 62) void put(spirv_by_reference float place, float value, spirv_literal int access);
        spirv_instruction(set = "GLSL.std.450", id = 79) float least(float, float);
        spirv_instruction(id = 62) void misdeclared(spirv_by_reference float place, float value, int access);
        spirv_instruction(id = 138) float mistyped(float, float);"#,
    )
    .check(
        "remainder(i, 3) => SRem(i, 3)
        put(f2.y, 1, 1) => Store(AccessChain(f2, 1), 1, Volatile)
        least(f, i) => NMin(f, ConvertSToF(i))
        put(f, 1, i) => error: a literal must be a constant
        put(1.0, 1, 0) => error: must be a variable
        misdeclared(f, 1, 0) => error: operand 3 of OpStore must be a literal number
        mistyped(f, f) => error: where an integer or a vector of them is needed",
    );
}

#[test]
fn an_instruction_has_its_requirements_only_if_it_is_called() {
    let shader = with(r#"spirv_instruction(extensions = ["SPV_X"], capabilities = [5055], id = 5056) uvec2 now(int);"#);
    assert!(shader.assembly("now(3)").contains("OpExtension \"SPV_X\""));
    assert!(!shader.assembly("i").contains("SPV_X"));
}

#[test]
fn qualifiers_state_modes_and_decorations() {
    with(
        r#"spirv_execution_mode(4459, 16); spirv_execution_mode(4459, 32);
        spirv_decorate(11, 17) in bool gl_FrontFacing;
        spirv_decorate_string(5635, "tint") spirv_storage_class(3) layout(location = 1) vec4 colour;
        struct S { spirv_decorate(0) float x; };"#,
    )
    .check_declared(
        "i => DenormPreserve 16
        i => DenormPreserve 32
        b = gl_FrontFacing => OpDecorate %gl_FrontFacing BuiltIn FrontFacing
        colour = f4 => OpDecorateString %colour UserSemantic \"tint\"
        S s => OpMemberDecorate %S 0 RelaxedPrecision",
    );
}

#[test]
fn a_type_by_number_can_only_be_passed_on() {
    with(
        "#define Word spirv_type(id = 21, 32, 0)
        spirv_instruction(id = 124) Word word(float); void change(Word w) { w = word(1.0); }",
    )
    .check(
        "Word w = word(f) => Store(w, Bitcast(f))
        Word w; w + w => error: cannot be applied
        spirv_type(id = 21, 32) w => error: OpTypeInt has too few operands
        spirv_type(id = 128) w => error: OpIAdd declares no type",
    );
}

#[test]
fn what_the_grammar_or_the_ir_lacks_is_refused() {
    with("spirv_instruction(id = 9999) void unknown();").check("i => error: opcode 9999 is not in the SPIR-V");
    with("spirv_instruction(id = 249) void jump(int);").check("i => error: OpBranch is part of a module's structure");
    with("buffer B { spirv_decorate(35, 8) float x; };").check("i => error: must come from a layout qualifier");
    with("void own(spirv_literal int x) {}").check("i => error: only a parameter of a `spirv_instruction`");
}

#[test]
fn lists_of_requirements_are_limited() {
    let names: Vec<String> = (0..1001).map(|number| format!("\"SPV_{number}\"")).collect();
    let statement = format!("spirv_type(extensions = [{}], id = 20) x", names.join(", "));
    with("").check(&format!("{statement} => error: more than 1000 SPIR-V requirements"));
}
