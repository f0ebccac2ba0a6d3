//! Metal input: its C++, its layouts and its pointers.

use spivot::{DiagnosticKind, Input, Options, translate};

const HEADER: &str = "#include <metal_stdlib>\nusing namespace metal;\n";

/// The assembly of `declarations` and a kernel with `body`, which starts on the line after them.
fn attempt(declarations: &str, body: &str) -> Result<String, spivot::Error> {
    attempt_with(Options::new("vulkan1.3".parse().unwrap()), declarations, body)
}

fn attempt_with(mut options: Options, declarations: &str, body: &str) -> Result<String, spivot::Error> {
    options.assembly = true;
    let kernel = "kernel void k(device int* a, device int* b, uint i [[thread_position_in_grid]])";
    let source = format!("{HEADER}{declarations}\n{kernel} {{ {body} }}");
    Ok(translate(Input::from(&*source), &options)?.output.as_text().unwrap().to_owned())
}

fn assembly(declarations: &str, body: &str) -> String {
    attempt(declarations, body).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_constant(declarations: &str, expression: &str, value: i32) {
    let asserted = |value| attempt(declarations, &format!("static_assert(({expression}) == {value}, \"differs\");"));
    asserted(value).unwrap_or_else(|error| panic!("{error}"));
    assert!(asserted(value + 1).is_err(), "{expression} equals two numbers");
}

#[track_caller]
fn assert_refused(declarations: &str, body: &str, kind: DiagnosticKind, words: &str) {
    let error = attempt(declarations, body).unwrap_err();
    assert_eq!(error.diagnostics()[0].kind, kind, "{error}");
    assert!(format!("{:?}", error.diagnostics()[0]).contains(words), "{error:?}");
}

#[test]
fn types_have_metals_sizes_and_alignments() {
    let types = "struct Loose { char c; float3 v; }; struct Tight { char c; packed_float3 v; };";
    for (ty, size, alignment) in [
        ("float3", 16, 16),
        ("packed_float3", 12, 4),
        ("half3", 8, 8),
        ("float3x3", 48, 16),
        ("bfloat", 2, 2),
        ("Loose", 32, 16),
        ("Tight", 16, 4),
    ] {
        assert_constant(types, &format!("sizeof({ty})"), size);
        assert_constant(types, &format!("alignof({ty})"), alignment);
    }
}

#[test]
fn small_integers_are_promoted() {
    assert_constant("", "uchar(200) + uchar(100)", 300);
    assert_constant("", "sizeof(short(1) + short(1))", 4);
}

#[test]
fn the_most_specialised_template_is_instantiated() {
    let templates = "template <int N> struct Power { enum { value = 2 * Power<N - 1>::value }; };
                     template <> struct Power<0> { enum { value = 1 }; };
                     template <typename T> struct Width { enum { value = 1 }; };
                     template <typename T, int N> struct Width<vec<T, N>> { enum { value = N }; };";
    assert_constant(templates, "Power<10>::value", 1024);
    assert_constant(templates, "Width<half3>::value + 10 * Width<float>::value", 13);
}

#[test]
fn a_promotion_ranks_before_a_conversion() {
    let overloads = "constexpr int pick(int) { return 1; } constexpr int pick(float) { return 2; }";
    assert_constant(overloads, "pick(short(0))", 1);
    assert_constant(overloads, "pick(0.5f)", 2);
}

#[test]
fn a_pointer_into_one_buffer_is_an_access_chain() {
    let text = assembly("device int* next(device int* p) { return p + 1; }", "*next(a + i) = 7;");
    assert!(text.contains("OpAccessChain"), "{text}");
    assert!(!text.contains("OpSwitch") && !text.contains("OpBranchConditional"), "{text}");
}

fn stores_of_seven(text: &str) -> usize {
    text.lines().filter(|line| line.contains("OpStore") && line.ends_with("%int_7")).count()
}

#[test]
fn a_pointer_that_chooses_between_objects_is_a_variable_pointer() {
    for (body, instructions) in [
        ("device int* p = i > 3 ? a : b; p[i] = 7;", &["OpSelect %ptr_StorageBuffer", "OpPtrAccessChain"][..]),
        ("for (device int* p = i > 3 ? a : b; *p != 0; ++p) *p = 7;", &["OpPhi %ptr_StorageBuffer"]),
        ("threadgroup int x[4], y[8]; *(i > 3 ? x + 1 : y + i) = 7;", &["OpSelect %ptr_Workgroup"]),
        ("device int* p = nullptr; if (i) p = i > 3 ? a : b; if (p) *p = 7;", &["OpConstantNull", "OpPtrNotEqual"]),
        ("device int* p = i > 3 ? a : b; for (device int* q = p + i; q > p; --q) *q = 7;", &["OpPtrDiff"]),
    ] {
        let text = assembly("", body);
        assert!(text.contains("OpCapability VariablePointers\n") && stores_of_seven(&text) == 1, "{text}");
        assert!(instructions.iter().all(|instruction| text.contains(instruction)), "{text}");
    }
}

#[test]
fn a_pointer_that_spirv_cannot_express_is_a_branch_at_each_access() {
    for (declarations, body) in [
        ("", "device char* p = (device char*)(i > 3 ? a : b); *(device int*)(p + i) = 7;"),
        ("", "device int* both[2] = { a, b }; *both[i] = 7;"),
        ("struct Pair { int x, y; };", "threadgroup Pair p, q; (i > 3 ? &p.x : &q.x)[1] = 7;"),
        ("struct Body { float2x2 m; int n; };", "threadgroup Body p, q; (i > 3 ? &p : &q)->n = 7;"),
        ("", "int x = 0, y = 0; *(i > 3 ? &x : &y) = 7; a[0] = x - y;"),
    ] {
        let text = assembly(declarations, body);
        assert!(!text.contains("VariablePointers") && stores_of_seven(&text) >= 2, "{text}");
    }
}

#[test]
fn a_target_without_variable_pointers_gets_none() {
    let mut options = Options::new("vulkan1.3".parse().unwrap());
    options.without_variable_pointers = true;
    let text = attempt_with(options, "", "device int* p = i > 3 ? a : b; p[i] = 7;").unwrap();
    assert!(!text.contains("VariablePointers") && stores_of_seven(&text) == 2, "{text}");
}

#[test]
fn a_reinterpreted_buffer_gets_a_view_at_its_binding() {
    let text = assembly("", "a[0] = 1; *(device half*)((device char*)a + i) = 2;");
    assert!(text.matches("Binding 0").count() > 1 && text.contains("ArrayStride 2"), "{text}");
}

#[test]
fn a_fault_in_a_template_names_its_instance() {
    let template = "template <typename T> int first(T value) { return value.missing; }";
    assert_refused(template, "a[0] = first(float2(1));", DiagnosticKind::Invalid, "first<float2>");
}

#[test]
fn valid_metal_that_is_not_handled_is_refused_by_name() {
    assert_refused("struct Flags { uint on : 1; uchar n; };", "", DiagnosticKind::Unsupported, "bit field");
    assert_refused("", "os_log_default.log(\"hello\");", DiagnosticKind::Unsupported, "os_log_default");
    assert_refused("", "auto f = [i]() mutable { return ++i; };", DiagnosticKind::Unsupported, "`mutable` lambdas");
}

#[test]
fn endless_instantiation_meets_a_limit() {
    let endless = "template <int N> struct Deep { enum { value = Deep<N + 1>::value }; };";
    assert_refused(endless, "a[0] = Deep<0>::value;", DiagnosticKind::Limit, "900");
}

#[test]
fn simd_group_matrices_are_multiplied_with_shuffles() {
    let body = "simdgroup_half8x8 m; simdgroup_load(m, (device half*)a); simdgroup_float8x8 sum(1);
                simdgroup_multiply_accumulate(sum, m, m * m, sum); simdgroup_store(sum, (device float*)b, 16);";
    assert!(assembly("", body).contains("OpGroupNonUniformShuffle"));
    let error = attempt("", "simdgroup_half8x8 m; m.thread_elements();").unwrap_err();
    let diagnostic = &error.diagnostics()[0];
    assert_eq!((diagnostic.kind, diagnostic.location.as_ref().unwrap().line), (DiagnosticKind::Unsupported, 4));
}

/// The optimised kernel stores this number.
#[track_caller]
fn assert_stores(declarations: &str, body: &str, value: i32) {
    let mut options = Options::new("vulkan1.3".parse().unwrap());
    options.optimize = true;
    let text = attempt_with(options, declarations, body).unwrap_or_else(|error| panic!("{error}"));
    assert!(text.lines().any(|line| line.contains("OpStore") && line.ends_with(&format!("%int_{value}"))), "{text}");
}

#[test]
fn a_function_type_chooses_among_templates_and_overloads() {
    let declarations = "typedef int (One)(int); typedef int (Two)(int, int);
        template <One f> constexpr int apply() { return f(5); }
        template <Two f> constexpr int apply() { return f(5, 6); }
        template <int (*f)(float)> constexpr int convert() { return f(5); }
        template <typename T> constexpr int twice(T x) { return 2 * x; }
        constexpr int sum(int x, int y) { return x + y; }
        constexpr int pick(int) { return 1; } constexpr int pick(float) { return 2; }";
    assert_constant(declarations, "apply<twice>()", 10);
    assert_constant(declarations, "apply<sum>()", 11);
    assert_constant(declarations, "convert<pick>()", 2);
}

#[test]
fn decltype_can_stand_before_a_member() {
    let tile = "template <int N> struct Tile { static constant constexpr int size = N; typedef short Element; };";
    let body = "Tile<5> tile; decltype(tile)::Element e = 2; typename decltype(tile)::Element f = 1;
                *a = 0 < decltype(tile)::size ? decltype(tile)::size * sizeof(e) + f : 0;";
    assert_stores(tile, body, 11);
}

#[test]
fn a_bfloat_matrix_converts_and_multiplies() {
    assert_constant("", "sizeof(matrix<bfloat, 2, 3>)", 16);
    assert_stores("", "bfloat2x2 m = bfloat2x2(float2x2(1, 2, 3, 257)); *a = int(float2x2(m)[1][1]);", 256);
    let text = assembly("", "device bfloat4x4* m = (device bfloat4x4*)a; m[i] = m[0] * m[1];");
    assert!(text.contains("OpMatrixTimesMatrix"), "{text}");
}

#[test]
fn a_lambda_copies_or_refers_to_what_it_captures() {
    assert_stores("", "int x = 1; auto f = [=] { return x; }; x = 20; *a = f() + x;", 21);
    assert_stores("", "int x = 1; auto f = [&] { return x; }; x = 20; *a = f() + x;", 40);
    assert_stores(
        "",
        "int x = 1, y = 2; auto f = [&, y, z = y * 5](int n) { x += n * y + z; }; y = 0; f(3); *a = x;",
        17,
    );
    assert_stores("", "int x = 1; { auto f = [&]() -> int { return x; }; int x = 5; *a = f() + x; }", 6);
    assert_stores("struct S { int n; int f() { return [this] { return n + 1; }(); } };", "*a = S{8}.f();", 9);
    assert_refused("", "int x = 1; *a = [] { return x; }();", DiagnosticKind::Invalid, "does not capture `x`");
}

#[test]
fn a_lambda_is_passed_to_a_template_and_may_be_one() {
    let twice = "template <typename F> void twice(F f) { f(1); f(2.5f); }";
    assert_stores(
        twice,
        "int n = 0; twice([&](auto x) { twice([&](auto y) { n += sizeof(x) * int(2 * y); }); }); *a = n;",
        56,
    );
}

#[test]
fn a_member_of_a_class_template_may_be_defined_outside_it() {
    let declarations = "template <typename T, int N> struct Box {
            T value; Box(T); int get() const; template <typename U> int add(U) const; operator int() const; };
        template <typename V, int M> Box<V, M>::Box(V v) : value(v * M) {}
        template <typename T, int N> int Box<T, N>::get() const { return value; }
        template <> int Box<short, 2>::get() const { return 99; }
        template <typename T, int N> template <typename U> int Box<T, N>::add(U u) const { return get() + u; }
        template <typename T, int N> Box<T, N>::operator int() const { return N; }";
    assert_stores(declarations, "*a = Box<int, 3>(5).add(1u);", 16);
    assert_stores(declarations, "*a = Box<short, 2>(5).get();", 99);
    assert_stores(declarations, "*a = Box<int, 7>(5);", 7);
}

#[test]
fn bit_fields_are_packed_from_the_lowest_bit_and_do_not_cross_their_units() {
    let types = "struct S { uint a : 4; int b : 3, : 2, c : 24; uint : 0; uint d : 1; }; union U { S s; uint w[3]; };";
    assert_constant(types, "sizeof(S)", 12);
    assert_stores(types, "S s = { 0x13, -1, 5, true }; *a = s.a * 1000 + s.b * 100 + s.c + s.d;", 2906);
    assert_stores(types, "S s = { .b = 3 }; s.b++; s.a -= 1; *a = s.b + s.a;", 11);
    assert_stores(types, "S s = {}; *a = s.a - 1 < 0 ? 1 : 2;", 1);
    assert_stores(types, "U u; u.w[0] = 0x75; u.w[1] = 9; *a = u.s.a * 100 + u.s.b * 10 + u.s.c;", 499);
    assert_refused(types, "S s; thread uint* p = &s.a;", DiagnosticKind::Invalid, "has no address");
}

#[test]
fn pointers_that_would_cost_quadratic_time_meet_a_limit() {
    let steps: String = (0..800).map(|n| format!("threadgroup int x{n}; p = b[{n}] ? &x{n} : p; *p = 1;")).collect();
    assert_refused("", &format!("threadgroup int* p = nullptr; {steps}"), DiagnosticKind::Limit, "too many pointers");
}

#[test]
fn cpp_that_would_be_misread_is_refused_by_name() {
    let assigns = "struct A { int n; void operator=(const thread A& o) { n = o.n + 1; } }; struct B { A a[2]; };";
    for (declarations, body, words) in [
        ("struct C { int n; C(const thread C& o) : n(o.n + 1) {} };", "", "copy constructor"),
        (assigns, "B x = {}, y = {}; x = y;", "`operator=`"),
        ("#pragma pack(1)", "", "#pragma pack"),
        ("struct G { ~G() {} };", "", "destructors"),
        ("template <typename... T> int sum(T... t) { return (t + ...); }", "", "fold expressions"),
        ("struct P { int x, y; };", "auto [x, y] = P{1, 2};", "structured bindings"),
        ("", "while (int n = a[i]) a[i] = n - 1;", "condition of a `while`"),
    ] {
        assert_refused(declarations, body, DiagnosticKind::Unsupported, words);
    }
    let memberwise = "struct C { int n; C(int n) : n(n) {} C(const thread C& o) : n(o.n) {} };";
    assert_stores(memberwise, "C x(7); C y = x; a[0] = y.n;", 7);
    assert_stores(assigns, "A x = {1}, y = {6}; x = y; a[0] = x.n;", 7);
}

#[test]
fn the_items_in_braces_are_read_in_order() {
    let next = "int next(thread int& n) { return ++n; } struct Kept { thread int& r; int n; };";
    assert_stores(next, "int n = 1; int2 v = {n, next(n)}; a[0] = v.x * 10 + v.y;", 12);
    assert_stores(next, "int n = 1; int v[2][1] = {{n}, {n += 2}}; a[0] = v[0][0] * 10 + v[1][0];", 13);
    assert_stores(next, "int n = 1; Kept kept = {n, next(n)}; a[0] = kept.r * 10 + kept.n;", 22);
}

#[test]
fn a_body_does_not_see_what_is_declared_after_it() {
    let overloads = "constexpr int f(float) { return 1; } template <typename T> constexpr int g(T t) { return f(t); }
        struct S { constexpr int m() const { return f(0); } }; constexpr int f(int) { return 2; }
        template <> constexpr int g(short) { return f(0); }";
    assert_constant(overloads, "g(0) * 100 + S().m() * 10 + g(short(0))", 112);
    let constants = "constant int c = 1; namespace n { constexpr int before() { return c; }
        constant int c = 2; constexpr int after() { return c; } }";
    assert_constant(constants, "n::before() * 10 + n::after()", 12);
}

#[test]
fn every_operator_can_be_overloaded() {
    let class = "struct S { int n; int operator&() { return 3; } int operator,(int) { return 4; }
        int operator&&(int) { return 5; } }; struct P { S s; thread S* operator->() { return (thread S*) this; } };";
    assert_stores(class, "S s = {}; a[0] = &s * 100 + (s, 1) * 10 + (s && 0);", 345);
    assert_stores(class, "P p = {{8}}; a[0] = p->n;", 8);
}

#[test]
fn an_enum_is_as_wide_as_its_values_need() {
    assert_constant("enum Flags { low = 1, high = 1u << 31 };", "(high > 0) + sizeof(Flags)", 5);
    assert_constant("enum Flags { low = -1, high = 1u << 31 };", "sizeof(Flags)", 8);
}

#[test]
fn a_template_for_a_const_reference_is_the_more_special() {
    let both = "template <typename T> int f(thread T&) { return 1; }
        template <typename T> int f(thread const T&) { return 2; }";
    assert_stores(both, "int x = 0; const int y = 0; a[0] = f(x) * 10 + f(y);", 12);
}
