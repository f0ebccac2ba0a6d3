use pretty_assertions::assert_eq;

use super::*;
use crate::spirv::{Decoration, MemoryAccess};
use crate::{ErrorKind, MAX_NESTING, MAX_TYPE_DEPTH, Module, Op, Span, Type};

const EVERYTHING: &str = r#"version 1.6
capability 99999
extension "SPV_KHR_ray_query"
source_extension "GL_\"odd\"\n\\"
memory_model Vulkan

spec %n: i16 = SpecConstant -3 [SpecId 1]
spec %0: i16 = IAdd %n, 1i16
struct $Node
struct $Node.1
struct $Node [Block] {
  next: ptr<PhysicalStorageBuffer, $Node, stride 16> offset 0,
  "odd name": ptr<PhysicalStorageBuffer, $Node.1> offset 8,
}
struct $Node.1 {
  $Node offset 0,
  mat4x3<f32, stride 16, row_major> offset 16 [RelaxedPrecision],
}
global %list: ptr<PushConstant, $Node> = Variable [CounterBuffer %"1", UserSemantic "four"]
type $RayQueryKHR = TypeRayQueryKHR
global %"1": ptr<Private, array<$RayQueryKHR, %0, stride %n>> = Variable
global %t: ptr<UniformConstant, sampled<image<f32, 2D, depth 1, arrayed, sampled 1, format Rgba8>>> = Variable
type $VectorIdEXT of f16<BFloat16KHR> = TypeVectorIdEXT type<f16<BFloat16KHR>>, 8u32
const #0: $VectorIdEXT = ConstantCompositeReplicateEXT 1.5f16<BFloat16KHR>
struct $0 {}

entry Fragment @"main(" "main" interface(%list, %t) [OriginUpperLeft, FPFastMathDefault type<f32> 0u32]

fn @"main("(%n.1: plain<$Node> [Restrict]) control Inline|Pure [LinkageAttributes "f" Export] {
  %v: ptr<Function, vec2<f32>> = Variable vec2<f32>(-0.0f32, 0x1.800002p+128f32)
  %1: vec4<f32> = ImageSampleExplicitLod undef<sampler>, null<vec2<f32, stride 8>>, Lod|ConstOffset, 1e-7f32, -1i64
  %2: void = ExtInst "NonSemantic.DebugPrintf", DebugPrintf, "%d", #0, $0()
  %3: u32 = Native "f({0})", 3, %2
  op9999 true, !7 [!77777 !1]
  Store %v, %1, !1073741824, !2
  block ^0 {
    loop ^1 [DependencyLength 4] head ^2 { exit ^0 } next ^3(%4: bool) { exit ^2 }
    unreachable
  }
  if false ^4 { exit ^4 } else { unreachable }
  Kill
  unreachable
}
"#;

fn documented_example() -> &'static str {
    include_str!("../../../docs/ir-text.md").split("```\n").nth(1).unwrap()
}

/// Parses text that is written just as the printer writes it.
#[track_caller]
fn check(text: &str) -> Module {
    let module = parse(text).unwrap_or_else(|error| panic!("{error} at {:?}", text.get(error.span.0 as usize..)));
    assert_eq!(print(&module), text);
    module
}

#[test]
fn the_documented_example_round_trips() {
    let module = check(documented_example());
    assert_eq!(module.decoration(module[module.globals[0]].decorations, Decoration::SpecId), Some(0));
    assert!(print_functions(&module).starts_with("fn @clamped"));
}

#[test]
fn every_form_round_trips() {
    let module = check(EVERYTHING);
    assert_eq!(module.globals.iter().map(|&each| module.name(each)).collect::<Vec<_>>(), ["n", "", "list", "1", "t"]);
    assert_eq!(module.literals(module.globals[0]), [-3i32 as u32]);
}

#[test]
fn operands_are_sorted_into_ids_and_literals() {
    let text = "fn @f(%p: ptr<Private, u32>) {\n  Store %p, 1u32, Aligned|MakePointerAvailable, 4, 2u32\n  return\n}\n";
    let module = check(text);
    module.for_each_inst(|store| {
        assert_eq!(module.literals(store), [(MemoryAccess::Aligned | MemoryAccess::MakePointerAvailable).0, 4]);
        assert_eq!((module.args(store).len(), module[store].span), (3, Span(text.find("Store").unwrap() as u32)));
    });
}

#[test]
fn free_form_is_normalised_and_callees_come_first() {
    let module = parse("fn @a { FunctionCall @b; %7: u32 = IAdd 0x10u32, 1u32; return } // a\nfn @b() { return }");
    let expected =
        "fn @b() {\n  return\n}\n\nfn @a() {\n  FunctionCall @b\n  %0: u32 = IAdd 16u32, 1u32\n  return\n}\n";
    assert_eq!(print(&module.unwrap()), expected);
}

#[test]
fn shared_constants_are_printed_once() {
    let mut module = Module::default();
    let (mut ty, mut value) = (Type::U32, module.u32(1));
    for _ in 1..MAX_TYPE_DEPTH {
        ty = module.types.array(ty, 2);
        value = module.intern(Op::ConstantComposite, ty, &[value, value], &[]);
    }
    module.add_global("g", crate::spirv::StorageClass::Private, ty, Some(value));
    let text = print(&module);
    assert!(text.len() < 400_000);
    check(&text);
}

#[test]
fn errors_point_at_their_cause() {
    for (text, at, message) in [
        ("fn @f() { return %x }", "%x", "`%x` is not defined"),
        ("fn @f() { exit ^out }", "^out", "`^out` is not defined"),
        ("fn @f(%a: u32, %a: f32) { return }", "%a: f32", "`%a` is defined twice"),
        ("fn @f() { Frobnicate }", "Frob", "expected an opcode, found `Frobnicate`"),
        ("fn @f() { return 256u8 }", "256", "expected a number that fits its type, found `256u8`"),
        ("fn @f() { return 1 }", "1", "expected a value, such as `%a` or `1u32`, found `1`"),
        ("fn @f() { Nop [Flatt]; return }", "Flatt", "expected a Decoration, found `Flatt`"),
        ("struct $S\nstruct $S { a: $S }", "$S }", "expected a type whose definition is complete, found `$`"),
    ] {
        let error = parse(text).unwrap_err();
        assert_eq!((&*error.message, error.span), (message, Span(text.find(at).unwrap() as u32)));
    }
}

#[test]
fn nesting_is_limited() {
    let blocks = |depth| {
        let opening: String = (0..depth).map(|label| format!("block ^{label} {{ ")).collect();
        format!("fn @f() {{ {opening} return {} }}", "}; return".repeat(depth))
    };
    check(&print(&parse(&blocks(MAX_NESTING)).unwrap()));
    let chain: String = (0..300).map(|n| format!("const #{}: u32 = ConstantComposite #{n}\n", n + 1)).collect();
    for text in [
        blocks(MAX_NESTING + 1),
        format!("global %g: {}", "array<".repeat(100_000)),
        format!("global %g: u32 = Variable {}", "u32(".repeat(100_000)),
        format!("const #0: u32 = Constant 1\n{chain}"),
    ] {
        assert_eq!(parse(&text).unwrap_err().kind, ErrorKind::Limit);
    }
}

#[test]
fn damaged_text_is_refused_or_round_trips() {
    for text in [EVERYTHING, documented_example()] {
        for cut in 0..text.len() {
            if let Ok(module) = parse(&format!("{}{}", &text[..cut], &text[cut + 1..])) {
                check(&print(&module));
            }
        }
    }
}
