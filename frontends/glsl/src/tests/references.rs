use super::{COMPUTE, Shader};

const SHADER: Shader = Shader {
    preamble: "#version 460
        #extension GL_EXT_buffer_reference2 : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
        layout(buffer_reference) buffer Node { vec4 colour; Node next; uint key; uint rest[3]; };
        layout(push_constant) uniform Roots { Node root; int i; };",
    ..COMPUTE
};

#[test]
fn a_block_can_refer_to_itself() {
    SHADER.check("void main() { root.next.next.key = 1; }", &["next: ptr<PhysicalStorageBuffer, $Node> offset 16"]);
    SHADER.refuses("layout(buffer_reference) buffer Late; void main() { Late l; l.x; }", &["1: …not yet defined"]);
}

#[test]
fn alignment_is_reduced_by_each_offset() {
    let rows = [("colour", 16), ("colour.y", 4), ("colour.z", 8), ("colour[i]", 4), ("key", 8), ("rest[1]", 4)];
    for (place, alignment) in rows {
        let aligned = format!("…, Aligned, {alignment}");
        let source = format!("void main() {{ root.{place}++; }}");
        SHADER.check(&source, &[&format!("Load {aligned}"), &format!("Store {aligned}")]);
    }
    SHADER.check("void main() { Word(root).value = 1; }", &["Store …, Aligned, 4"]);
}

#[test]
fn variables_and_parameters_say_whether_they_alias() {
    SHADER.check(
        "void f(Node a, restrict Node b, inout Node c, restrict inout Node d) {}
        void main() { Node plain; restrict Node only; f(plain, only, plain, only); }",
        &[
            "fn @f(%a: …[Aliased], %b: …[Restrict], %c: …[AliasedPointer], %d: …[RestrictPointer])",
            "%plain: …[AliasedPointer]",
            "%only: …[RestrictPointer]",
        ],
    );
}

#[test]
fn casts_go_through_addresses() {
    SHADER.check(
        "void main() { Word(uint64_t(root)).value = 1; Word(uvec2(root)).value = 2; }",
        &["u64 = ConvertPtrToU", "$Word> = ConvertUToPtr", "vec2<u32> = Bitcast", "$Word> = Bitcast"],
    );
    SHADER.refuses("void main() { Word(1u); }", &["1: a `uint` cannot be converted to `Word`"]);
}

#[test]
fn a_reference_can_be_part_of_a_constant_expression() {
    SHADER.check("int a[int(uint64_t(true ? Word(Node(3ul)) : Word(4ul)))]; void main() {}", &["array<i32, 3>"]);
    SHADER.check("int size[int(uint64_t(Node(0ul) + 1))]; void main() {}", &["array<i32, 48>"]);
}

#[test]
fn a_step_is_the_size_rounded_up_to_the_alignment() {
    SHADER.check("void main() { root[i].key = 1; }", &["u64 = SConvert", "IMul …, 48u64", "IAdd", "ConvertUToPtr"]);
    SHADER.check("void main() { (root - 2).key = uint(root.next - root); }", &["ISub …, 96u64", "SDiv …, 48i64"]);
}

#[test]
fn a_coherent_reference_makes_its_block_coherent() {
    SHADER.check("void main() { coherent Word word = Word(root); word.value = 1; }", &["value: u32…Coherent"]);
}

#[test]
fn the_vulkan_memory_model_qualifies_each_access() {
    SHADER.check(
        "#pragma use_vulkan_memory_model
        void main() { coherent Word word = Word(root); word.value = 1; }",
        &["Store …MakePointerAvailable…NonPrivatePointer", "!Coherent"],
    );
}
