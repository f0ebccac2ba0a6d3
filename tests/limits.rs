//! The limits of `docs/usage.md`. Inputs at each and beyond it go through the whole library on a stack of 1 MiB.

#![cfg(feature = "wgsl")]

use spivot::behaviour::{self, Data, FaultKind, Route, Verdict};
use spivot::{DiagnosticKind, Error, Includer, Input, Options, Reflection, check};

const STACK_BYTES: usize = 1 << 20;
/// About the deepest that the library takes on its caller's stack, and so what needs the most of it.
const SHALLOW: [usize; 2] = [26, 31];

fn on_small_stack(test: impl FnOnce() + Send) {
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    let thread = std::thread::Builder::new().name(name).stack_size(STACK_BYTES);
    std::thread::scope(|scope| _ = thread.spawn_scoped(scope, test).unwrap());
}

fn options(target: &str) -> Options {
    Options::new(target.parse().unwrap())
}

fn running() -> behaviour::Options {
    let mut options = behaviour::Options::default();
    (options.seeds, options.groups) = (0..1, Some([1; 3]));
    options
}

/// `N.h` includes `N - 1.h`, down to `1.h`.
struct Countdown;

impl Includer for Countdown {
    fn resolve(&self, path: &str, _: bool, _: &str) -> Option<String> {
        path.ends_with(".h").then(|| path.into())
    }

    fn read(&self, name: &str) -> std::io::Result<Vec<u8>> {
        let next = name.trim_end_matches(".h").parse::<usize>().unwrap() - 1;
        Ok(if next == 0 { Vec::new() } else { format!("#include \"{next}.h\"\n").into() })
    }
}

/// A shader, with the name that tells its language.
struct Shader(&'static str, String);

impl Shader {
    fn input(&self) -> Input<'_> {
        Input::from(&*self.1).named(self.0).with_includer(&Countdown)
    }

    /// It is read and run. A target may have a lower limit of its own.
    fn passes(&self) {
        let (input, mut spirv) = (self.input(), options("vulkan1.3"));
        (spirv.full_reflection, spirv.optimize) = (true, true);
        spivot::translate(input.clone(), &spirv).unwrap_or_else(|error| panic!("{error}"));
        spivot::dump_ir(input.clone(), &spirv).unwrap();
        let reflection = spivot::reflect(input.clone(), &spirv).unwrap();
        assert!(!format!("{:?}", reflection.clone()).is_empty());
        match Reflection::from_json(reflection.to_json().as_bytes()) {
            Ok(again) => assert!(again == reflection),
            Err(error) => assert!(error.to_string().contains("recursion limit"), "{error}"),
        }

        let targets = ["essl310", "wgsl"].map(|target| target.parse().unwrap());
        let checked = check::Shader::check(input.clone(), &check::Options::new(targets.into()));
        assert!(checked.findings().iter().all(|finding| !finding.diagnostic.message.contains("stack")));
        assert_eq!(checked.stages().len(), 1);
        check::program(&[&checked]);

        let run = spivot::run(input.clone(), &[], &running()).unwrap();
        assert!(run.clone().to_json().contains("resources") && !format!("{run:?}").is_empty());
        for trip in spivot::roundtrip(input, &[Route::GLSL, Route::METAL], &running()).unwrap().trips {
            let reason = trip.judgement.reason.map(|reason| reason.message).unwrap_or_default();
            let is_over_limit =
                ["nest", "levels"].iter().any(|word| reason.contains(word)) && !reason.contains("stack");
            assert!(trip.judgement.verdict == Verdict::Same || is_over_limit, "{}: {reason}", trip.judgement.verdict);
        }
    }

    #[track_caller]
    fn is_refused(&self, target: &str, message: &str) {
        assert_over_limit(spivot::translate(self.input(), &options(target)).map(drop), message);
    }

    fn translates_to(&self, target: &str) {
        spivot::translate(self.input(), &options(target)).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[track_caller]
fn assert_over_limit(result: Result<(), Error>, message: &str) {
    let error = result.expect_err(message);
    let first = &error.diagnostics()[0];
    assert!(first.kind == DiagnosticKind::Limit && first.message.contains(message), "{error}");
}

/// `make(most)` is the largest that is read.
fn check_limit(most: usize, message: &str, make: impl Fn(usize) -> Shader + Sync) {
    on_small_stack(|| {
        SHALLOW.into_iter().chain([most]).for_each(|count| make(count).passes());
        make(10 * most).is_refused("vulkan1.3", message);
        let beyond = make(most + 1);
        beyond.is_refused("vulkan1.3", message);
        assert_over_limit(spivot::diff(beyond.input(), beyond.input(), &running()).map(drop), message);
    });
}

/// `text` for each number below `count`, with that in place of `#` and the next in place of `@`.
fn numbered(count: usize, text: &str) -> Vec<String> {
    (0..count).map(|n| text.replace('#', &n.to_string()).replace('@', &(n + 1).to_string())).collect()
}

fn chain(count: usize, text: &str) -> String {
    numbered(count, text).concat()
}

fn nest(count: usize, open: &str, core: &str, close: &str) -> String {
    chain(count, open) + core + &numbered(count, close).into_iter().rev().collect::<String>()
}

fn glsl(declarations: &str, body: &str) -> Shader {
    let buffer = "layout(binding = 0) buffer Data { uint result; };";
    let main = format!("void main() {{ uint x = result; {body} result = x + 1u; }}");
    Shader("limit.comp", format!("#version 450\n{declarations}\n{buffer}\n{main}"))
}

fn metal(declarations: &str, body: &str) -> Shader {
    let kernel = format!("kernel void run(device uint& result) {{ uint x = result; {body} result = x + 1u; }}");
    Shader("limit.metal", format!("{declarations}\n{kernel}"))
}

fn wgsl(declarations: &str, body: &str) -> Shader {
    let buffer = "@group(0) @binding(0) var<storage, read_write> result: u32;";
    let main = format!("@compute @workgroup_size(1) fn main() {{ var x = result; {body} result = x + 1u; }}");
    Shader("limit.wgsl", format!("{buffer}\n{main}\n{declarations}"))
}

/// The body has `%x`, `%is_odd` and the pointer `%result`.
fn assembly(declarations: &str, body: &str) -> Shader {
    let text = format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %Data BufferBlock OpMemberDecorate %Data 0 Offset 0
         OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
         %void = OpTypeVoid %bool = OpTypeBool %u32 = OpTypeInt 32 0 %signature = OpTypeFunction %void
         %zero = OpConstant %u32 0 %one = OpConstant %u32 1 %Data = OpTypeStruct %u32
         %to_data = OpTypePointer Uniform %Data %to_u32 = OpTypePointer Uniform %u32
         %data = OpVariable %to_data Uniform
         {declarations}
         %main = OpFunction %void None %signature %start = OpLabel
         %result = OpAccessChain %to_u32 %data %zero %x = OpLoad %u32 %result
         %bit = OpBitwiseAnd %u32 %x %one %is_odd = OpIEqual %bool %bit %one
         %next = OpIAdd %u32 %x %one OpStore %result %next {body} OpReturn OpFunctionEnd"
    );
    Shader("limit.spvasm", text)
}

fn in_constructs(count: usize, open: &str, close: &str) -> Shader {
    let (open, close) = (format!("{open} %in# = OpLabel\n"), format!("{close} %merge# = OpLabel\n"));
    assembly("", &nest(count, &open, "OpStore %result %one ", &close))
}

fn in_ifs(count: usize) -> Shader {
    in_constructs(count, "OpSelectionMerge %merge# None OpBranchConditional %is_odd %in# %merge#", "OpBranch %merge#")
}

macro_rules! limits {
    ($($name:ident: $most:expr, $message:expr, $make:expr;)*) => {$(
        #[test]
        fn $name() {
            check_limit($most, $message, $make);
        }
    )*};
}

limits! {
    spirv_ifs: 1023, "more than 1023 deep", in_ifs;
    spirv_switches: 1023, "more than 1023 deep",
        |n| in_constructs(n, "OpSelectionMerge %merge# None OpSwitch %bit %merge# 1 %in#", "OpBranch %merge#");
    spirv_loops: 1023, "more than 1023 deep", |n| {
        let open = "OpBranch %head# %head# = OpLabel OpLoopMerge %merge# %next# None OpBranch %in#";
        in_constructs(n, open, "OpBranch %merge# %next# = OpLabel OpBranch %head#")
    };
    spirv_types: 254, "more than 255 deep", |n| {
        let types = chain(n - 1, "%t@ = OpTypeArray %t# %one %c@ = OpConstantComposite %t@ %c#\n");
        let first = "%t0 = OpTypeStruct %u32 %c0 = OpConstantComposite %t0 %one";
        let variable = format!("%p = OpTypePointer Private %t{0} %v = OpVariable %p Private %c{0}", n - 1);
        let read = format!("%all = OpLoad %t{} %v %leaf = OpCompositeExtract %u32 %all{}", n - 1, " 0".repeat(n));
        assembly(&format!("{first} {types} {variable}"), &format!("{read} OpStore %result %leaf"))
    };
    ir_blocks: 1023, "1023 deep", |n| {
        let body = nest(n, "block ^# {\n", "Store %result, 7u32\n", "exit ^#\n}\n");
        let text = format!(
            "struct $Data [Block] {{ result: u32 offset 0 }}
             global %data: ptr<StorageBuffer, $Data> = Variable [DescriptorSet 0, Binding 0]
             entry GLCompute @main size(1u32, 1u32, 1u32)
             fn @main() {{ %result: ptr<StorageBuffer, u32> = AccessChain %data, 0u32\n {body} return }}"
        );
        Shader("limit.ir", text)
    };

    includes: 200, "limit of 200", |n| glsl(&format!("#include \"{n}.h\""), "");
    macro_arguments: 200, "limit of 200", |n| glsl("#define SAME(a) a", &nest(n, "SAME(", "x++;", ")"));
    conditions: 200, "limit of 200", |n| glsl(&format!("#if {}\n#endif", nest(n, "(", "1", ")")), "");

    glsl_else_ifs: 498, "more than 500 deep", |n| glsl("", &(chain(n, "if (x == #u) x = @u; else ") + "x++;"));
    glsl_loops: 498, "more than 500 deep", |n| glsl("", &nest(n, "do {", "x++;", "} while (false);"));
    glsl_calls: 255, "more than 256 deep", |n| glsl("", &format!("x = {};", nest(n, "min(#u, ", "x", ")")));
    glsl_conditionals: 254, "more than 256 deep", |n| glsl("", &format!("x = {} 0u;", chain(n, "x == #u ? x++ : ")));
    glsl_arrays: 250, "more than 251 deep", |n| {
        let buffer = format!("layout(binding = 1) buffer Deep {{ uint deep{}; }};", "[1]".repeat(n));
        glsl(&buffer, &format!("uint copy{} = deep; x = copy{};", "[1]".repeat(n), "[0]".repeat(n.min(250))))
    };
    glsl_structs: 249, "more than 251 deep", |n| {
        let types = format!("struct S0 {{ uint m; }}; {}", chain(n, "struct S@ { S# m; };"));
        let buffer = format!("layout(binding = 1) buffer Deep {{ S{n} deep; }};");
        glsl(&(types + &buffer), &format!("S{n} copy = deep; x += copy.m{}; deep = copy;", ".m".repeat(n.min(249))))
    };

    metal_else_ifs: 253, "limit is 256", |n| metal("", &(chain(n, "if (x == #) x = @; else ") + "x++;"));
    metal_parentheses: 252, "limit is 256", |n| metal("", &format!("x = {};", nest(n, "(", "x", " + 1)")));
    metal_suffixes: 255, "limit is 256", |n| metal("", &format!("x = uint2(x){}.x;", ".yx".repeat(n - 1)));
    metal_structs: 246, "more than 247 deep", |n| {
        let types = format!("struct S0 {{ uint m; }}; {}", chain(n, "struct S@ { S# m; };"));
        metal(&types, &format!("S{n} a = {{}}; S{n} b = a; x += b.m{};", ".m".repeat(n.min(249))))
    };
    metal_calls: 297, "more than 900 deep", |n| {
        let functions = chain(n, "void f@(thread uint& x) { f#(x); }");
        metal(&format!("void f0(thread uint& x) {{ x++; }} {functions}"), &format!("f{n}(x);"))
    };
    metal_templates: 298, "more than 900 deep", |n| {
        let general = "template <int N> struct Count { enum { value = Count<N - 1>::value + 1 }; };";
        let last = "template <> struct Count<0> { enum { value = 0 }; };";
        metal(&[general, last].concat(), &format!("x += Count<{n}>::value;"))
    };

    wgsl_operators: 255, "256 operators", |n| wgsl("", &format!("x = x{};", " + x".repeat(n)));
    wgsl_else_ifs: 254, "256 operators", |n| wgsl("", &(chain(n, "if x == # { x = @; } else ") + "{}"));
}

#[test]
fn targets_have_limits_of_their_own() {
    on_small_stack(|| {
        for (target, most, message) in [("msl3.0", 199, "200"), ("glsl450", 499, "500"), ("wgsl", 42, "42 levels")] {
            in_ifs(most).translates_to(target);
            in_ifs(most + 1).is_refused(target, message);
        }
    });
}

#[test]
fn wgsl_has_limits_on_what_naga_follows() {
    on_small_stack(|| {
        let constants = |n| wgsl(&format!("{} const c{n} = 1u;", chain(n, "const c# = c@;")), "x += c0;");
        constants(32_765).translates_to("vulkan1.3");
        constants(32_766).is_refused("vulkan1.3", "32768 declarations");
        for link in ["~", "x == "] {
            wgsl("", &format!("_ = {}x;", link.repeat(10_000))).is_refused("vulkan1.3", "256 operators");
        }
        wgsl("", &format!("_ = {}(x == 0);", "!".repeat(2000))).translates_to("vulkan1.3");
        let arrays = |n| wgsl("", &format!("let a0 = x; {}", chain(n, "let a@ = array(a#);")));
        arrays(250).translates_to("vulkan1.3");
        arrays(256).is_refused("vulkan1.3", "more than 255 deep");
        arrays(16_385).is_refused("vulkan1.3", "16384 times");
    });
}

#[test]
fn json_may_nest_127_levels() {
    on_small_stack(|| {
        let read_back = |arrays: usize| {
            let shader =
                glsl(&format!("layout(binding = 1) buffer Deep {{ uint deep{}; }};", "[1]".repeat(arrays)), "");
            Reflection::from_json(spivot::reflect(shader.input(), &options("vulkan1.3")).unwrap().to_json().as_bytes())
        };
        read_back(121).unwrap();
        assert!(read_back(122).unwrap_err().to_string().contains("recursion limit"));
    });
}

/// What has no limit must not recurse.
#[test]
fn long_chains_need_no_stack() {
    const LINKS: usize = 2000;
    let references = format!(
        "#extension GL_EXT_buffer_reference : require\n{} {} layout(buffer_reference) buffer R{LINKS} {{ uint n; }};
         layout(push_constant) uniform Push {{ R0 first; }};",
        chain(LINKS, "layout(buffer_reference) buffer R@;"),
        chain(LINKS, "layout(buffer_reference) buffer R# { R@ next; };"),
    );
    let constants =
        "layout(constant_id = 0) const uint c0 = 1u;".to_owned() + &chain(LINKS, "const uint c@ = c# + 1u;");
    let calls = "uint f0(uint x) { return x; }".to_owned() + &chain(LINKS, "uint f@(uint x) { return f#(x); }");
    let shaders = [
        glsl("", &format!("x = x{};", " + x".repeat(LINKS))),
        metal("", &format!("x = x{};", " + x".repeat(LINKS))),
        glsl(&calls, &format!("x = f{LINKS}(x);")),
        glsl(&constants, &format!("x = c{LINKS};")),
        glsl(&references, "first.next = first.next;"),
    ];
    on_small_stack(|| {
        for shader in &shaders {
            ["vulkan1.3", "msl3.0", "glsl460-vulkan"].into_iter().for_each(|target| shader.translates_to(target));
            spivot::run(shader.input(), &[], &running()).unwrap();
        }
    });
}

#[test]
fn expansion_is_bounded() {
    on_small_stack(|| {
        let macros = format!("#define M0\n{}", chain(64, "%define M@ M# M#\n").replace('%', "#"));
        glsl(&macros, "M12").translates_to("vulkan1.3");
        glsl(&macros, "M64").is_refused("vulkan1.3", "limit of 4194304 tokens");
        let forever = "constexpr uint forever() { while (true) {} return 0; }";
        metal(forever, "constexpr uint never = forever();").is_refused("vulkan1.3", "524288 steps");
        let including = |n| glsl(&"#include \"1.h\"\n".repeat(n), "");
        including(65_535).translates_to("vulkan1.3");
        including(65_537).is_refused("vulkan1.3", "limit of 65536");
    });
}

#[test]
fn sizes_are_bounded() {
    on_small_stack(|| {
        let spirv = options("vulkan1.3");
        let mut words = spivot::translate(glsl("", "").input(), &spirv).unwrap().output.as_words().unwrap().to_vec();
        words[3] = 4_194_303;
        spivot::translate(&words[..], &spirv).unwrap();
        words[3] += 2;
        assert_over_limit(spivot::translate(&words[..], &spirv).map(drop), "limit of 4194303");
        for name in ["limit.comp", "limit.wgsl"] {
            let text = " ".repeat((64 << 20) + 1);
            let input = Input::from(&*text).in_language(name[6..].parse().unwrap_or(spivot::Language::Glsl));
            assert_over_limit(spivot::translate(input.named(name), &spirv).map(drop), "64 MiB");
        }
    });
}

#[test]
fn types_and_their_copies_are_bounded() {
    on_small_stack(|| {
        let block =
            |n: usize| glsl(&format!("layout(binding = 1) buffer Large {{ uint large[{n}]; }};"), "x = large[x];");
        block((1 << 30) - 1).translates_to("vulkan1.3");
        block(1 << 30).is_refused("vulkan1.3", "4 GiB");
        let array = |n: usize| metal(&format!("struct Large {{ uint all[{n}]; }};"), "x = sizeof(Large);");
        array((1 << 29) - 1).translates_to("vulkan1.3");
        array(1 << 29).is_refused("vulkan1.3", "2 GiB");
        let compared = |n: usize| glsl(&format!("shared uint a[{n}], b[{n}];"), "if (a == b) x++;");
        compared(1000).translates_to("vulkan1.3");
        compared((1 << 18) + 1).is_refused("vulkan1.3", "262144 parts");
    });
}

#[test]
fn an_id_may_have_255_decorations() {
    let decorated = |n| {
        let Shader(name, text) = assembly("", "");
        let decorations = chain(n, "OpDecorateString %x UserSemantic \"#\"\n");
        Shader(name, text.replace("OpDecorate %Data", &format!("{decorations} OpDecorate %Data")))
    };
    decorated(255).translates_to("vulkan1.3");
    decorated(256).is_refused("vulkan1.3", "255 decorations");
}

#[test]
fn a_run_is_bounded() {
    on_small_stack(|| {
        let mut options = running();
        options.step_limit = Some(1000);
        let run = spivot::run(glsl("", "while (true) x++;").input(), &[], &options).unwrap();
        assert_eq!(run.faults()[0].kind, FaultKind::StepLimit);
        assert!(run.faults()[0].message.contains("1000 steps"));

        let run = |shader: Shader, data: &[Data]| spivot::run(shader.input(), data, &running()).map(drop);
        run(glsl("layout(local_size_x = 1024, local_size_y = 4) in;", ""), &[]).unwrap();
        assert_over_limit(run(glsl("layout(local_size_x = 1024, local_size_y = 5) in;", ""), &[]), "4096 invocations");
        assert_over_limit(run(glsl("shared uint large[1 << 27];", "x = large[x];"), &[]), "256 MiB");
        let json = nest(10_000, "[", "", "]");
        let refusal = run(glsl("", ""), &[Data::json("0.0", json.as_bytes())]).unwrap_err();
        assert!(refusal.to_string().contains("recursion limit"), "{refusal}");
    });
}

#[test]
fn a_second_try_reports_and_includes_nothing_twice() {
    struct Counting(std::sync::Mutex<Vec<std::thread::ThreadId>>);
    impl Includer for Counting {
        fn resolve(&self, path: &str, _: bool, _: &str) -> Option<String> {
            self.0.lock().unwrap().push(std::thread::current().id());
            Some(path.into())
        }

        fn read(&self, _: &str) -> std::io::Result<Vec<u8>> {
            Ok(b"#extension GL_NONE_such : enable\n".into())
        }
    }
    let (shader, includer) = (glsl("#include \"a.h\"", &nest(100, "{", "", "}")), Counting(Default::default()));
    let translation = spivot::translate(shader.input().with_includer(&includer), &options("vulkan1.3")).unwrap();
    assert_eq!(translation.warnings.len(), 1);
    assert_eq!(*includer.0.lock().unwrap(), [std::thread::current().id()]);
}
