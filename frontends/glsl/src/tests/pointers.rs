use super::{COMPUTE, Shader};

const SHADER: Shader = Shader {
    preamble: "#version 450
        #extension GL_SPIVOT_variable_pointers : require
        #pragma use_variable_pointers
        struct Pair { int key; vec3 value; };
        buffer Data { int n; int cells[8]; Pair pairs[4]; mat2 m; int rest[]; } data;
        layout(std140) buffer Wide { float cells[8]; } wide;
        shared int totals[8];",
    ..COMPUTE
};

#[test]
fn a_loop_has_pointer_phis_and_steps() {
    SHADER.check(
        "void main() {
            shared int* total = &totals[0];
            for (buffer int* cell = &data.cells[0]; *cell != 0; ++cell, total += 2) *total = *cell;
        }",
        &[
            "loop…ptr<StorageBuffer, i32, stride 4> = %cell…ptr<Workgroup, i32> = %total",
            "ptr<StorageBuffer, i32, stride 4> = PtrAccessChain …, 1i32",
            "ptr<Workgroup, i32> = PtrAccessChain …, 2i32",
            "!ptr<Function",
        ],
    );
}

#[test]
fn a_choice_between_addresses_is_a_select() {
    SHADER.check(
        "void main() { int i = data.n; *(i > 0 ? &data.cells[i] : &data.n) = 1; }",
        &["ptr<StorageBuffer, i32, stride 4> = Select", "Store …, 1i32", "!if "],
    );
}

#[test]
fn pointers_are_parameters_results_and_globals() {
    SHADER.check(
        "buffer Pair* last = nullptr;
        buffer int* key(buffer Pair* pair, out buffer Pair* next) { next = pair + 1; return &pair->key; }
        void main() { atomicAdd(*key(&data.pairs[1], last), last - &data.pairs[0]); }",
        &[
            "global %last: ptr<Private, ptr<StorageBuffer, …, stride 32>> = Variable null",
            "fn @key(%pair: ptr<StorageBuffer…%next: ptr<Function, ptr<StorageBuffer…-> ptr<StorageBuffer, i32, stride 4>",
            "PtrDiff",
            "AtomicIAdd",
        ],
    );
}

#[test]
fn a_pointer_enters_and_leaves_a_composite_only_through_memory() {
    SHADER.check(
        "struct Span { buffer int* start; int count; };
        Span whole() { return Span(&data.cells[0], 8); }
        int first(Span span) { return *span.start; }
        void main() { buffer int* both[2] = {whole().start, nullptr}; *both[data.n] = first(whole()); }",
        &["ptr<Function, array<ptr<StorageBuffer, i32, stride 4>, 2>> = Variable", "!Composite"],
    );
}

#[test]
fn only_a_stated_stride_may_differ_from_that_of_the_array() {
    SHADER.refuses("void main() { buffer float* p = &wide.cells[0]; }", &["1: …stride = 4…but is…stride = 16"]);
    SHADER
        .check("void main() { layout(std140) buffer float* p = &wide.cells[0]; p[1] = 1; }", &["stride 16> = PtrAcc"]);
    SHADER
        .check("void main() { layout(stride = 8) buffer int* p = &data.cells[0]; p[1] = 1; }", &["stride 8> = PtrAcc"]);
    SHADER.refuses("void main() { (&data.n)[1] = 1; }", &["1: …no stride to step by"]);
}

#[test]
fn buffers_of_one_block_type_can_be_chosen() {
    let declarations = "layout(block_type) buffer Cells { int n; int cells[]; }; buffer Cells front, back;\n";
    SHADER.check(
        &format!("{declarations} void main() {{ (data.n > 0 ? &front : &back)->cells[2] = 1; }}"),
        &["global %front: ptr<StorageBuffer, $Cells>", "global %back: ptr<StorageBuffer, $Cells>", "$Cells> = "],
    );
    let refuses = |body, message| SHADER.refuses(&format!("{declarations} void main() {{ {body}; }}"), &[message]);
    refuses("Cells local", "2: only a global `buffer`");
    refuses("buffer Cells* p = &front; p++", "2: …no stride");
    refuses("buffer Cells* p = &front; p->cells.length()", "2: SPIR-V has no `length()`");
}

#[test]
fn a_coherent_pointer_makes_its_buffers_coherent() {
    SHADER.check("void main() { coherent buffer int* p = &data.n; *p = 1; }", &["%data…Coherent", "!%wide…Coherent"]);
}

#[test]
fn an_address_in_a_matrix_can_only_be_compared() {
    SHADER.check("void main() { data.n = int(&data.m[0].x == &wide.cells[0]); }", &["PtrEqual"]);
    SHADER.refuses("void main() {\n buffer float* p = &data.m[0].x; }", &["2: …no variable pointer into a matrix"]);
    SHADER.refuses("buffer mat2* p; void main() {}", &["1: …no variable pointer to a matrix"]);
}

#[test]
fn what_spirv_forbids_is_an_error_at_its_line() {
    SHADER.refuses(
        "buffer Stored { buffer int* p; };
        shared buffer int* in_shared;
        void main() {
            int local; &local;
            &data.pairs[0].value.xy;
            readonly buffer int* reader = &data.n; *reader = 1;
            buffer int* writer = reader;
            shared int* other = &data.n;
            reader < reader;
        }",
        &[
            "1: a block cannot hold",
            "2: …cannot be `shared`",
            "4: `&` takes",
            "5: a swizzle",
            "6: …`readonly`",
            "7: ",
            "8: ",
            "9: ",
        ],
    );
}

#[test]
fn nothing_is_a_pointer_without_the_extension() {
    let missing = "1: …GL_SPIVOT_variable_pointers";
    COMPUTE.refuses("buffer int* p; void main() {}", &[missing]);
    COMPUTE.refuses("shared int s; void main() { &s; }", &[missing]);
    COMPUTE.check("void main() { int nullptr = 1; }", &["%nullptr"]);
}
