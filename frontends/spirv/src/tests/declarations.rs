use super::{Shader, check, check_added};

/// `%buffer` is a storage buffer of the old kind, and `%word` the declared type of a pointer to its member.
pub const BUFFER_BLOCK: Shader = Shader {
    header: "OpDecorate %Data BufferBlock OpMemberDecorate %Data 0 Offset 0",
    declarations: "%Data = OpTypeStruct %u32 %data = OpTypePointer Uniform %Data %buffer = OpVariable %data Uniform
        %word = OpTypePointer Uniform %u32",
    body: "",
    functions: "",
};

/// `%address` points to a struct with a row-major matrix, and `%matrix` is the declared type of a pointer to that.
pub const PHYSICAL_MATRIX: Shader = Shader {
    header: "OpMemberDecorate %Data 0 Offset 0 OpMemberDecorate %Data 0 RowMajor
        OpMemberDecorate %Data 0 MatrixStride 16",
    declarations: "%Data = OpTypeStruct %mat2 %data = OpTypePointer PhysicalStorageBuffer %Data
        %matrix = OpTypePointer PhysicalStorageBuffer %mat2 %column = OpTypePointer PhysicalStorageBuffer %vec2
        %address = OpUndef %data",
    body: "",
    functions: "",
};

#[test]
fn groups_decorate_ids_and_members() {
    let header = r#"OpName %group "not handed on" OpDecorate %group RelaxedPrecision %group = OpDecorationGroup
        OpGroupDecorate %group %v %x OpGroupMemberDecorate %group %S 1"#;
    let declarations = "%S = OpTypeStruct %u32 %f32 %ptr = OpTypePointer Private %S %v = OpVariable %ptr Private";
    check_added(
        Shader { header, declarations, .."%x = OpNot %u32 %n OpReturn".into() },
        "struct $0 {
          u32,
          f32 [RelaxedPrecision],
        }
        global %0: ptr<Private, $0> = Variable [RelaxedPrecision]
        fn @main() {
          %1: u32 = Not %n [RelaxedPrecision]
          return
        }",
    );
}

#[test]
fn idle_decorations_may_have_no_target() {
    let header = r#"OpName %gone "gone" OpDecorate %gone RelaxedPrecision OpName %entry "entry"
        OpDecorate %dead NoContraction"#;
    check_added(
        Shader { header, .."OpReturn %unreached = OpLabel %dead = OpNot %u32 %n OpReturn".into() },
        "fn @main() {\n return\n }",
    );
}

#[test]
fn an_unused_pointer_to_void_is_ignored() {
    let body = "%v = OpVariable %ptr Function OpReturn";
    check_added(
        Shader { declarations: "%ptr = OpTypePointer Function %void", ..body.into() },
        "fn @main() {\n return\n }",
    );
}

#[test]
fn a_forward_pointer_makes_a_recursive_struct() {
    let header = r#"OpName %Node "Node" OpMemberDecorate %Node 0 Offset 0"#;
    let declarations = "OpTypeForwardPointer %link PhysicalStorageBuffer %Node = OpTypeStruct %link
        %link = OpTypePointer PhysicalStorageBuffer %Node %ptr = OpTypePointer Private %link
        %first = OpVariable %ptr Private";
    check_added(
        Shader { header, declarations, ..Shader::default() },
        "struct $Node
        struct $Node {
          ptr<PhysicalStorageBuffer, $Node> offset 0,
        }
        global %0: ptr<Private, ptr<PhysicalStorageBuffer, $Node>> = Variable
        fn @main() {
          return
        }",
    );
}

#[test]
fn a_buffer_block_and_pointers_into_it_are_in_storage_buffer() {
    let body = "%p = OpAccessChain %word %buffer %0 %q = OpCopyObject %word %p %r = OpSelect %word %a %p %q
        OpStore %r %1 OpReturn";
    check_added(
        Shader { body, ..BUFFER_BLOCK },
        "struct $0 [Block] {
          u32 offset 0,
        }
        global %0: ptr<StorageBuffer, $0> = Variable
        fn @main() {
          %1: ptr<StorageBuffer, u32> = AccessChain %0, 0u32
          %2: ptr<StorageBuffer, u32> = Select %a, %1, %1
          Store %2, 1u32
          return
        }",
    );
}

#[test]
fn pointers_into_a_matrix_keep_its_layout() {
    let body = "%m = OpAccessChain %matrix %address %0 %c = OpAccessChain %column %m %1 OpReturn";
    check(Shader { body, ..PHYSICAL_MATRIX }, "fn @main() {
          %0: ptr<PhysicalStorageBuffer, mat2x2<f32, stride 16, row_major>> = AccessChain undef<ptr<PhysicalStorageBuffer, $0>>, 0u32
          %1: ptr<PhysicalStorageBuffer, vec2<f32, stride 16>> = AccessChain %0, 1u32
          return
        }");
}

#[test]
fn a_shared_array_type_has_its_stride_only_where_layout_matters() {
    let header = "OpDecorate %array ArrayStride 8 OpDecorate %S Block OpMemberDecorate %S 0 Offset 0";
    let declarations = "%array = OpTypeArray %u32 %2 %S = OpTypeStruct %array
        %s = OpTypePointer StorageBuffer %S %buffer = OpVariable %s StorageBuffer
        %w = OpTypePointer Workgroup %array %shared = OpVariable %w Workgroup
        %member = OpTypePointer StorageBuffer %array";
    let body = "%p = OpAccessChain %member %buffer %0 %x = OpLoad %array %p OpStore %shared %x OpReturn";
    check_added(
        Shader { header, declarations, ..body.into() },
        "struct $0 [Block] {
          array<u32, 2, stride 8> offset 0,
        }
        global %0: ptr<StorageBuffer, $0> = Variable
        global %1: ptr<Workgroup, array<u32, 2>> = Variable
        fn @main() {
          %2: ptr<StorageBuffer, array<u32, 2, stride 8>> = AccessChain %0, 0u32
          %3: array<u32, 2> = Load %2
          Store %1, %3
          return
        }",
    );
}

#[test]
fn specialisation_expressions_size_arrays_and_workgroups() {
    let header = "OpDecorate %k SpecId 7 OpDecorate %size BuiltIn WorkgroupSize";
    let declarations = "%k = OpSpecConstant %u32 4 %sum = OpSpecConstantOp %u32 IAdd %k %1
        %uvec3 = OpTypeVector %u32 3 %size = OpSpecConstantComposite %uvec3 %k %2 %1
        %array = OpTypeArray %u32 %sum %ptr = OpTypePointer Private %array %v = OpVariable %ptr Private";
    check_added(
        Shader { header, declarations, ..Shader::default() },
        "spec %0: u32 = SpecConstant 4 [SpecId 7]
        spec %1: u32 = IAdd %0, 1u32
        spec %2: vec3<u32> = SpecConstantComposite %0, 2u32, 1u32
        global %3: ptr<Private, array<u32, %1>> = Variable
        entry GLCompute @main size(%0, 2u32, 1u32)
        fn @main() {
          return
        }",
    );
}

#[test]
fn entry_points_have_their_own_modes_and_share_functions() {
    let header = r#"OpEntryPoint Fragment %other "paint" %out OpExecutionMode %other OriginUpperLeft
        OpName %other "other" OpName %helper "helper""#;
    let body = "%r = OpFunctionCall %void %helper OpReturn";
    let functions = "
        %other = OpFunction %void None %action %l1 = OpLabel %s = OpFunctionCall %void %helper OpKill OpFunctionEnd
        %helper = OpFunction %void None %action %l2 = OpLabel OpReturn OpFunctionEnd
        %unused = OpFunction %void None %action %l3 = OpLabel OpReturn OpFunctionEnd";
    check_added(
        Shader { header, declarations: "", body, functions },
        r#"entry Fragment @other "paint" interface(%out) [OriginUpperLeft]
        fn @helper() {
          return
        }
        fn @main() {
          FunctionCall @helper
          return
        }
        fn @other() {
          FunctionCall @helper
          Kill
          unreachable
        }"#,
    );
}

#[test]
fn either_byte_order_gives_the_same_module() {
    let words = BUFFER_BLOCK.words();
    for to_bytes in [u32::to_le_bytes, u32::to_be_bytes] {
        let bytes: Vec<u8> = words.iter().copied().flat_map(to_bytes).collect();
        assert_eq!(crate::words_from_bytes(&bytes).unwrap(), words);
    }
}

/// The place in the source of each instruction.
fn places(shader: Shader) -> Vec<String> {
    let (module, mut places) = (shader.read().unwrap(), Vec::new());
    module.for_each_inst(|inst| {
        let line = module.line_of(module[inst].span);
        places.push(line.map_or("-".into(), |line| format!("{}:{}:{}", module.str(line.file), line.line, line.column)));
    });
    places
}

#[test]
fn a_line_lasts_to_the_next_or_to_the_end_of_its_block() {
    let body = "OpLine %file 3 5 OpStore %out %0 OpStore %out %0 OpNoLine OpStore %out %0
        OpLine %file 4 1 OpStore %out %0 OpBranch %next %next = OpLabel OpStore %out %0 OpReturn";
    let shader = Shader { header: r#"%file = OpString "f""#, ..body.into() };
    assert_eq!(places(shader), ["f:3:5", "f:3:5", "-", "f:4:1", "-"]);
}

#[test]
fn non_semantic_debug_information_leaves_its_lines_and_one_warning() {
    let shader = Shader {
        header: r#"%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" %file = OpString "f""#,
        declarations: "%source = OpExtInst %void %debug DebugSource %file
            %unit = OpExtInst %void %debug DebugCompilationUnit %1 %2 %source %2",
        body: "%s = OpExtInst %void %debug DebugScope %unit
            %l = OpExtInst %void %debug DebugLine %source %2 %2 %1 %1 OpStore %out %0
            %e = OpExtInst %void %debug DebugNoLine OpStore %out %1 OpReturn",
        functions: "",
    };
    assert_eq!(places(shader), ["f:2:1", "-"]);
    let mut warnings = Vec::new();
    crate::read(&shader.words(), &mut warnings).unwrap();
    assert_eq!(warnings.len(), 1);
}
