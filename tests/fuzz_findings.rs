//! What the targets in `fuzz/` found, each as a few lines. `` `good~bad` `` marks the one difference between a shader
//! that is translated and one that is refused.

use spivot::{DiagnosticKind, Error, Input, Options, Output, translate};

/// `route` is a target, then perhaps options that are switched on.
fn convert(name: &str, route: &str, source: &str) -> Result<Output, Error> {
    let (target, switches) = route.split_once(' ').unwrap_or((route, ""));
    let switches: String = switches.split_whitespace().map(|switch| format!(r#", "{switch}": true"#)).collect();
    let options: Options = serde_json::from_str(&format!(r#"{{"target": "{target}"{switches}}}"#)).unwrap();
    let output = translate(Input::from(source).named(name), &options)?.output;
    if let Some(words) = output.as_words() {
        spivot::reflect(words, &options).unwrap_or_else(|error| panic!("{error} in the output for {source}"));
    }
    Ok(output)
}

#[track_caller]
fn accepts(name: &str, route: &str, source: &str) -> Output {
    convert(name, route, source).unwrap_or_else(|error| panic!("{error} in {source}"))
}

#[track_caller]
fn twins(name: &str, route: &str, source: &str, reason: &str) {
    let [before, choice, after] = source.split('`').collect::<Vec<_>>()[..] else { panic!("no choice in {source}") };
    let (good, bad) = choice.split_once('~').unwrap();
    accepts(name, route, &[before, good, after].concat());
    let error = convert(name, route, &[before, bad, after].concat()).expect_err(source);
    let first = &error.diagnostics()[0];
    assert!(first.kind != DiagnosticKind::Internal && first.message.contains(reason), "{error} in {source}");
}

const COMPUTE: &str = "GLCompute @main size(1u32, 1u32, 1u32)";
const FRAGMENT: &str = "Fragment @main [OriginUpperLeft]";

fn ir(entry: &str, globals: &str, body: &str) -> String {
    format!("{globals}\nentry {entry}\nfn @main() {{\n{body}\nreturn\n}}")
}

#[track_caller]
fn ir_twins(route: &str, entry: &str, globals: &str, body: &str, reason: &str) {
    twins("a.ir", route, &ir(entry, globals, body), reason);
}

#[test]
fn ir_text_holds_only_what_a_frontend_could_make() {
    let global = |globals: &str, reason| ir_twins("vulkan1.3", COMPUTE, globals, "", reason);
    for decoration in ["BuiltIn %s", "BuiltIn 1u32", "Location", "Flat 1u32", "Location 0 !1", "!77777"] {
        let input = format!("global %g: ptr<Input, u32> = Variable [`BuiltIn SubgroupSize~{decoration}`]");
        global(&format!("spec %s: u32 = SpecConstant 1\n{input}"), "does not have the operands");
    }
    global("spec %s: f32 = SpecConstant 1.0\nspec %t: `f32 = FNegate~void = PtrCastToGeneric` %s", "a value");
    global("memory_model `GLSL450~OpenCL`", "no memory model OpenCL");
    global("capability `1~77777`", "no capability 77777");
    global("spec %s: bool = SpecConstantTrue [`SpecId 0~BuiltIn Position`]", "can be a built-in");
    global("spec %s: u32 = `SpecConstant~ConstantDataKHR` 2 [SpecId 3]", "makes no `spec`");
    global("const #0: u32 = `Constant~SpecConstant` 2", "makes no `const`");
    global("struct $S { array<u32, `1~0u32`> }", "a plain number");
    global("struct $S { ptr<PhysicalStorageBuffer, `u32~ptr<Function, u32>`> }", "cannot lead to a logical one");
    global("struct $S [`Block~BufferBlock`] { u32 }", "no decoration BufferBlock");
    global("global %g: ptr<`Output~Input`, i32> = Variable 1i32 [Location 0]", "cannot have an initial value");
    global("global %g: ptr<`Input~UniformConstant`, u32> = Variable [BuiltIn SubgroupSize]", "an input or an output");
    global(
        "global %g: ptr<Private, u32> = Variable\nstruct $S { u32 [OffsetIdEXT `0u32~%g`] }",
        "constants or buffers",
    );
    ir_twins("vulkan1.3", "Vertex @main \"m`a~\0`in\"", "", "", "expected");
    ir_twins("vulkan1.3", "`Vertex~Kernel` @main", "", "", "no stage Kernel");
    ir_twins("vulkan1.3", "Fragment @main [`OriginUpperLeft~0`]", "", "", "does not have the operands");
    ir_twins("vulkan1.3", COMPUTE, "", "`Nop~op9999`", "no opcode 9999");
}

#[test]
fn a_function_of_ir_text_that_nothing_calls_is_dropped() {
    let unused = "struct $B [Block] { u32 offset 0 }
        global %b: ptr<StorageBuffer, $B> = Variable [DescriptorSet 0, Binding 0]
        fn @unused() { %0: ptr<StorageBuffer, u32> = AccessChain %b, 0i32; Store %0, 1u32; return }";
    assert!(!accepts("a.ir", "essl300", &ir("Vertex @main", unused, "")).as_text().unwrap().contains("unused"));
    let invalid = "fn @unused() { `Nop~%0: u32 = PtrDiff`; return }";
    ir_twins("opengl4.5 without-variable-pointers", COMPUTE, invalid, "", "too few operands");
}

#[test]
fn the_types_of_extensions_are_checked() {
    let rows = [
        ("type $T of f32 = `TypeVectorIdEXT~TypeArray` type<f32>, 8u32", "declares no type"),
        ("type $T of f32 = TypeVectorIdEXT type<f32>`, 8u32~`", "too few operands"),
        ("type $T of f32 = TypeVectorIdEXT type<`f32~u32`>, 8u32", "its first operand"),
        ("global %g: ptr<Private, u32> = Variable\ntype $T of f32 = TypeVectorIdEXT type<f32>, `8u32~%g`", "constants"),
        ("type $T of `f32 = TypeVectorIdEXT type<f32>~sampler = TypeVectorIdEXT type<sampler>`, 8u32", "made of"),
        ("type $T = TypeRayQueryKHR\nspec %s: `bool~$T` = SpecConstantTrue", "a boolean is needed"),
    ];
    rows.into_iter().for_each(|(globals, reason)| ir_twins("vulkan1.3", COMPUTE, globals, "", reason));
    let vector = "type $V of f32 = TypeVectorIdEXT type<f32>, 8u32";
    ir_twins(
        "vulkan1.3",
        COMPUTE,
        vector,
        "%0: $V = CompositeInsert 1f32, null<$V>, `0~0, 5`",
        "a composite is needed",
    );
    let sum = "%0: ptr<Function, f32> = Variable; %1: $V = FAdd null<$V>, `null<$V>~%0`";
    ir_twins("vulkan1.3", COMPUTE, vector, sum, "is needed");
    let shuffle = "%0: `$V~array<f32, 2>` = VectorShuffle null<$V>, null<$V>, 0, 1, 2, 3, 4, 5, 6, 7";
    ir_twins("vulkan1.3", COMPUTE, vector, shuffle, "is needed");
    ir_twins("vulkan1.3", COMPUTE, vector, "%0: $V = GlslFMin `null<$V>~type<f32>`, null<$V>", "is needed");
    ir_twins("vulkan1.3", COMPUTE, vector, "%0: `$V~array<$V, 1>` = FAdd null<$V>, null<$V>", "is needed");
    let split = "%0: ptr<Function, $V> = Variable; %1: $V = GlslModf null<$V>, `%0~null<$V>`";
    ir_twins("vulkan1.3", COMPUTE, vector, split, "is needed");
    let query = "type $T = TypeRayQueryKHR\nglobal %q: ptr<Private, `vec2<f32>~$T`> = Variable";
    ir_twins("vulkan1.3", COMPUTE, query, "%0: ptr<Private, f32> = AccessChain %q, 0i32", "a composite is needed");
    let image = "type $V of f32 = TypeVectorIdEXT type<f32>, 8u32
        global %t: ptr<UniformConstant, image<f32, 1D, sampled 1>> = Variable [DescriptorSet 0, Binding 0]";
    let fetch = "%0: image<f32, 1D, sampled 1> = Load %t; %1: `vec4<f32>~$V` = ImageFetch %0, 0i32";
    ir_twins("vulkan1.3", COMPUTE, image, fetch, "the texel");
}

#[test]
fn no_value_is_a_runtime_array() {
    let body = "`%0: array<u32, 2> = CompositeInsert 1u32, undef<array<u32, 2>>~%0: array<u32> = CompositeInsert 1u32, undef<array<u32>>`, 0";
    ir_twins("msl3.0", COMPUTE, "", body, "a runtime array cannot be a result");
}

#[test]
fn a_shuffle_needs_the_length_of_its_first_operand() {
    let globals = "capability LongVectorEXT\nspec %n: u32 = SpecConstant 6 [SpecId 0]
        type $V of f32 = TypeVectorIdEXT type<f32>, %n
        global %long: ptr<Workgroup, $V> = Variable\nglobal %short: ptr<Workgroup, vec3<f32>> = Variable";
    let body = "%0: $V = Load %long; %1: vec3<f32> = Load %short
        %2: vec3<f32> = VectorShuffle `%1, %0~%0, %1`, 2, 1, 4; Store %short, %2";
    ir_twins("glsl460-vulkan", COMPUTE, globals, body, "cannot be shuffled");
}

#[test]
fn an_operation_without_rules_hides_no_pointer_and_no_function() {
    let globals = "global %g: ptr<Private, vec2<f32>> = Variable\nfn @f(%a: u32) { return }";
    let rows = [
        ("%0: ptr<Private, f32> = `AccessChain~UMul32x16INTEL` %g, 0i32", "cannot give a pointer"),
        ("`FunctionCall~RayQueryGetIntersectionTKHR` @f, 0u32", "a value is needed"),
        ("%0: f32 = `FNegate 1f32~ConvertBF16ToFINTEL type<f32>`", "a value is needed"),
        ("%0: `f32 = FNegate~array<f32> = HitObjectGetRayTMinEXT` 1f32", "a runtime array"),
        ("%0: `f32 = FNegate~sampler = ColorAttachmentReadEXT` 1f32", "cannot give an image or a sampler"),
        ("%0: u32 = CopyObject 2u32; ControlBarrier `2u32~%0`, 2u32, 264u32", "a scope must be a constant"),
        (r#"ExtInst "NonSemantic.DebugPrintf", DebugPrintf, `"a"~1u32`"#, "must be a string"),
        (r#"ExtInst "NonSemantic.DebugPrintf", DebugPrintf, "%u", `1u32~type<u32>`"#, "a value is needed"),
    ];
    rows.into_iter().for_each(|(body, reason)| ir_twins("glsl450-vulkan", COMPUTE, globals, body, reason));
    ir_twins("glsl430", COMPUTE, "", "ControlBarrierWaitEXT `2u32~true`, 2u32, 258u32", "integer is needed");
    let combined =
        "global %t: ptr<UniformConstant, sampled<image<f32, 2D, sampled 1>>> = Variable [DescriptorSet 0, Binding 0]";
    ir_twins("msl3.0", FRAGMENT, combined, "`~%0: vec4<f32> = ColorAttachmentReadEXT %t`", "a combined image");
    let pushed = "`~global %g: ptr<PushConstant, void> = UntypedVariableKHR PushConstant`";
    ir_twins("glsl460", COMPUTE, pushed, "", "an untyped variable");
    let untyped = "global %g: ptr<`Workgroup~Input`, void> = UntypedVariableKHR Workgroup, type<u32>";
    ir_twins("vulkan1.3", COMPUTE, untyped, "", "different storage classes");
    let shared = "global %g: ptr<Workgroup, `i32> = Variable~void> = UntypedVariableKHR Workgroup, type<i32>`";
    for route in ["essl310", "glsl460-vulkan", "msl3.0"] {
        ir_twins(route, COMPUTE, shared, "%0: i32 = AtomicUMax %g, 1u32, 0u32, 1i32", "untyped");
    }
    let output = "global %o: ptr<Output, f32> = Variable [Location 0]";
    ir_twins("glsl450 wide-varyings", "Vertex @main", output, "`Store~GraphSetOutputARM` %o, 1f32", "be widened");
}

#[test]
fn a_message_may_have_a_string_for_an_argument_but_not_in_glsl() {
    let body = r#"ExtInst "NonSemantic.DebugPrintf", DebugPrintf, "%s", "a""#;
    for route in ["vulkan1.3", "msl3.2"] {
        accepts("a.ir", route, &ir(COMPUTE, "", body));
    }
    let body = r#"ExtInst "NonSemantic.DebugPrintf", DebugPrintf, "%u", `1u32~"a"`"#;
    ir_twins("glsl450-vulkan", COMPUTE, "", body, "no string but its format");
}

#[test]
fn the_operands_of_an_entry_point_are_fit_for_the_target() {
    let globals = "spec %s: bool = SpecConstantTrue\nglobal %g: ptr<Private, bool> = Variable";
    ir_twins("msl3.0", &format!("{COMPUTE} [OpacityMicromapIdKHR `%s~%g`]"), globals, "", "must be constants");
    let sized = "GLCompute @main size(%s, 1u32, 1u32)";
    ir_twins("vulkan1.1", sized, "spec %s: `u32~u8` = SpecConstant 1 [SpecId 0]", "", "other than 32 bits");
}

#[test]
fn what_only_types_and_decorations_use_is_checked() {
    let assembly = |decoration: &str, length: &str| {
        format!(
            r#"OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %main "main"
            OpDecorateId %b UniformId {decoration}
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %two = OpConstant %uint 2
            %length = {length}
            %array = OpTypeArray %uint %length
            %main = OpFunction %void None %signature
            %start = OpLabel
            %a = OpNot %uint %two
            %b = OpNot %uint %a
            OpReturn
            OpFunctionEnd"#
        )
    };
    twins("a.spvasm", "vulkan1.3", &assembly("`%two~%a`", "OpConstant %uint 1"), "must be constants");
    let length = "`OpConstant %uint 1~OpConstantComposite %uint %two`";
    twins("a.spvasm", "vulkan1.3", &assembly("%two", length), "a composite is needed");
}

#[test]
fn every_built_in_has_its_type() {
    let mixed = "struct $B [Block] { u32, `vec4<f32>~f32` [BuiltIn Position] }\nglobal %b: ptr<Output, $B> = Variable";
    let body = "%0: ptr<Output, u32> = AccessChain %b, 0i32";
    ir_twins("vulkan1.3 flip-y", "Vertex @main", mixed, body, "the built-in Position");
    let culled = "global %c: ptr<Output, array<`bool~u32`, 8>> = Variable [BuiltIn CullPrimitiveEXT]";
    ir_twins("vulkan1.3", COMPUTE, culled, "", "the built-in CullPrimitiveEXT");
    let nested = "struct $I { vec4<f32> `~[BuiltIn Position]` }\nstruct $M { $I }\nstruct $O { $M }
        global %o: ptr<Output, $O> = Variable [Location 0]";
    ir_twins("glsl460", "Vertex @main", nested, "", "cannot be a member of another");
    let twice = "global %a: ptr<Input, vec4<f32>> = Variable [BuiltIn FragCoord]
        global %b: ptr<Input, array<vec4<f32>, 1>> = Variable [BuiltIn FragCoord]
        global %o: ptr<Output, vec4<f32>> = Variable [Location 0]";
    let body = "CopyMemory %o, %a; %0: ptr<Input, vec4<f32>> = AccessChain %b, 0i32; CopyMemory %o, `%a~%0`";
    ir_twins("glsl450-vulkan", FRAGMENT, twice, body, "with two types");
}

#[test]
fn a_buffer_without_a_block_stays_a_storage_buffer() {
    let buffer =
        "struct $B { u32 offset 0 }\nglobal %b: ptr<StorageBuffer, $B> = Variable [DescriptorSet 0, Binding 0]";
    let source = ir(COMPUTE, buffer, "%0: ptr<StorageBuffer, u32> = AccessChain %b, 0i32; Store %0, 1u32");
    assert!(accepts("a.ir", "vulkan1.0 assembly", &source).as_text().unwrap().contains("OpTypePointer StorageBuffer"));
}

#[test]
fn a_null_pointer_into_a_buffer_keeps_its_storage_class() {
    let source = ir(COMPUTE, "", "Store null<ptr<StorageBuffer, u32>>, 1u32");
    assert!(accepts("a.ir", "vulkan1.0 assembly", &source).as_text().unwrap().contains("OpTypePointer StorageBuffer"));
}

#[test]
fn metal_refuses_what_its_interface_cannot_hold() {
    let local = "%0: ptr<Function, ptr<Workgroup, f32>> = Variable; FunctionCall @f, %0";
    let source = ir(COMPUTE, "fn @f(%p: ptr<Function, ptr<Workgroup, f32>>) { return }", local);
    accepts("a.ir", "msl3.0", &source);
    let error = convert("a.ir", "msl3.0", &source.replace("Workgroup", "Input")).unwrap_err();
    assert!(error.to_string().contains("no pointers to inputs and outputs"), "{error}");
    let unused = "struct $S { u32 offset 0 }\nglobal %o: ptr<Output, $S> = Variable null<plain<$S>>";
    accepts("a.ir", "msl3.0", &ir(&format!("{COMPUTE} interface()"), unused, ""));
    let control =
        "entry TessellationControl @main [OutputVertices 1, Triangles]\nfn @main() { `~TerminateRayKHR;` unreachable }";
    twins("a.ir", "msl3.0", control, "OpTerminateRayKHR");
}

#[test]
fn old_glsl_samples_no_integers() {
    let source = "#version 450\nlayout(binding = 0) uniform `sampler2D~usampler2D` t;
        layout(location = 0) out vec4 c; void main() { c = vec4(texture(t, vec2(0)) * 2); }";
    ["essl100", "glsl120"].into_iter().for_each(|target| twins("a.frag", target, source, "integer"));
}

#[test]
fn a_vector_of_one_is_not_taken_for_a_scalar() {
    let block = "capability LongVectorEXT\nstruct $B [Block] { f32 offset 0, `vec2~vec1`<f32> offset 8 }
        global %b: ptr<Uniform, $B> = Variable [DescriptorSet 0, Binding 0]
        global %o: ptr<Output, f32> = Variable [Location 0]";
    let body = "%0: ptr<Uniform, f32> = AccessChain %b, 0i32; %1: f32 = Load %0; Store %o, %1";
    ir_twins("essl300 flatten-uniforms", FRAGMENT, block, body, "a vector of this length");
    let shared = "capability LongVectorEXT\nglobal %g: ptr<Workgroup, vec1<f32>> = Variable";
    let body = "%0: vec1<f32> = Load %g; %1: vec1<f32> = `GlslFMin~GlslNMin` %0, %0; Store %g, %1";
    ir_twins("glsl460-vulkan", COMPUTE, shared, body, "NMin is not supported");
    for (result, reason) in [
        ("vec1<f32> = CompositeConstruct `1.0f32~1u32`", "32-bit unsigned integer"),
        ("`f32~f16` = Dot %0, %0", "16-bit float"),
        ("`vec1<bool>~bool` = FOrdEqual %0, %0", "where a float"),
    ] {
        ir_twins("vulkan1.3", COMPUTE, shared, &format!("%0: vec1<f32> = Load %g; %1: {result}"), reason);
    }
    let pair = format!("{shared}\nglobal %pair: ptr<Workgroup, vec2<f32>> = Variable");
    let body = "%0: vec1<f32> = Load %g; %1: vec1<f32> = FMod %0, %0; %2: f32 = CompositeExtract %0, 0
        %3: f32 = CompositeExtract %1, 0; %4: vec2<f32> = CompositeConstruct %2, `%3~%1`; Store %pair, %4";
    ir_twins("msl3.0", COMPUTE, &pair, body, "a vector of one");
    let glsl = accepts("a.ir", "glsl460-vulkan", &ir(COMPUTE, &pair, &body.replace("`%3~%1`", "%3")));
    let glsl = glsl.as_text().unwrap();
    assert!(glsl.contains("mod(") && glsl.matches("[0]").count() == 2, "{glsl}");
}

#[cfg(feature = "wgsl")]
#[test]
fn naga_is_not_given_what_it_cannot_take() {
    let rows = [
        ("vec4 a[`9~2147483647`]; void main() { c = a[int(gl_FragCoord.x)]; }", "may hold"),
        ("layout(constant_id = 0) const int n = `9~2000000000`; vec4 a[n]; void main() { c = a[1]; }", "may hold"),
        ("void main() { c = textureOffset(t, c.xy, ivec2(`1~k`)); }", "no offset that"),
    ];
    let header = "#version 450\nlayout(location = 0) out vec4 c; layout(binding = 0) uniform sampler2D t;
        layout(constant_id = 1) const int k = 1;";
    rows.into_iter().for_each(|(source, reason)| twins("a.frag", "wgsl", &format!("{header}{source}"), reason));
    let input = "global %i: ptr<Input, vec4<f32>> = Variable [Location `15~4294967295`]
        global %o: ptr<Output, vec4<f32>> = Variable [Location 0]";
    ir_twins("wgsl", FRAGMENT, input, "CopyMemory %o, %i", "at most 65535");
    let sized = "GLCompute @main size(%s, 1u32, 1u32)";
    ir_twins("wgsl", sized, "spec %s: u32 = SpecConstant `1~0` [SpecId 0]", "", "above 0");
    ir_twins(
        "wgsl",
        sized,
        "spec %s: u32 = SpecConstant `2~99` [SpecId 0]",
        "ControlBarrier %s, 2u32, 264u32",
        "not a scope",
    );
    let image = "global %t: ptr<UniformConstant, image<f32, 2D, sampled 2, format R32f>> = Variable [DescriptorSet 0, Binding 0]
        global %o: ptr<Output, vec4<f32>> = Variable [Location 0]";
    let read = "%0: image<f32, 2D, sampled 2, format R32f> = Load %t; %1: vec4<f32> = ImageRead %0, null<vec2<i32>>; Store %o, %1";
    let source = ir(FRAGMENT, image, read);
    accepts("a.ir", "wgsl", &source);
    let error = convert("a.ir", "wgsl", &source.replace("sampled 2", "sampled 0")).unwrap_err();
    assert!(error.to_string().contains("either sampled or storage"), "{error}");
    let bytes = "struct $B [Block] { `u32~u8` offset 4 }
        global %b: ptr<StorageBuffer, $B> = Variable [DescriptorSet 0, Binding 0]";
    ir_twins("wgsl", COMPUTE, bytes, "CopyMemory %b, %b", "a type that WGSL lacks");
    let source = |ty: &str| {
        let globals = format!("spec %s: {ty} = SpecConstant 1 [SpecId 0]\nfn @f() -> {ty} {{ return %s }}");
        ir(COMPUTE, &globals, &format!("%0: {ty} = FunctionCall @f"))
    };
    accepts("a.ir", "wgsl", &source("u32"));
    assert_ne!(convert("a.ir", "wgsl", &source("u8")).unwrap_err().diagnostics()[0].kind, DiagnosticKind::Internal);
    let scope = "spec %a: u32 = SpecConstant 1 [SpecId 0]\nspec %s: u32 = IAdd %a, %a";
    ir_twins("wgsl", COMPUTE, scope, "ControlBarrier `2u32~%s`, 2u32, 264u32", "a scope must be a constant");
    let ending = "loop ^0 [None] head ^1 { exit ^2 } next ^2 {
        if true ^3 { exit ^3 } else { TerminateInvocation; unreachable }; exit ^1 }";
    accepts("a.ir", "wgsl", &ir(FRAGMENT, "", ending).replace("\nreturn\n", "\nunreachable\n"));
    let wide = "global %w: ptr<Workgroup, array<u32, 32, stride `4~1073741824`>> = Variable";
    ir_twins("wgsl", COMPUTE, wide, "CopyMemory %w, %w", "may span");
    let mask = "global %m: ptr<Output, i32> = Variable [BuiltIn SampleMask]";
    accepts("a.ir", "wgsl", &ir(FRAGMENT, mask, "Store %m, 2i32"));
    let spaced = "struct $B [Block] { array<i32, stride 8> offset 16 }
        global %b: ptr<StorageBuffer, $B> = Variable [DescriptorSet 0, Binding 0]";
    let body = "%0: i32 = ArrayLength %b, 0; %1: ptr<StorageBuffer, i32> = AccessChain %b, 0i32, 0i32; Store %1, %0";
    accepts("a.ir", "wgsl", &ir(COMPUTE, spaced, body));
    let with_mode = format!("{COMPUTE} `~[OpacityMicromapIdKHR %s]`");
    ir_twins("wgsl", &with_mode, "spec %s: bool = SpecConstantTrue", "", "no execution mode");
    let data = "spec %s: array<u32, 1> = `SpecConstantComposite 1u32~SpecConstantDataKHR 1`
        global %w: ptr<Workgroup, array<u32, 1>> = Variable";
    ir_twins("wgsl", COMPUTE, data, "Store %w, %s", "OpSpecConstantDataKHR");
}
