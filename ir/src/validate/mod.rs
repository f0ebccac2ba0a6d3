//! The validator: the only thing that type-checks a SPIR-V input, and the check on every pass in debug builds.
//!
//! After it, code may index operands and walk types without checking. It is lenient where that is harmless (the
//! signedness of integers, capabilities, what may be done with a pointer), and an operation that it has no rule
//! for is only checked against the grammar.

mod arithmetic;
mod built_ins;
mod common;
mod composites;
mod constants;
mod control;
mod describe;
mod extensions;
mod globals;
mod glsl;
mod grammar;
mod images;
mod memory;
mod rules;
mod scope;
mod subgroups;
#[cfg(test)]
mod testing;
mod types;

use rules::Inst;
use scope::Scope;

use crate::spirv::Class;
use crate::{Module, Op, Result};

pub fn validate(module: &Module) -> Result<()> {
    let mut scope = Scope::new(module);
    types::check(&mut scope)?;
    globals::check(&mut scope)?;
    control::check_functions(&mut scope)?;
    globals::check_entry_points(&mut scope)
}

/// Checks the number and the types of a node's operands, and the type of its result.
fn check_operation(inst: &Inst, scope: &mut Scope) -> Result<()> {
    let Some(info) = inst.op.info() else { return Ok(()) };
    grammar::check(inst, info)?;
    extensions::check(inst, info)?;
    let verdict = match info.class {
        Class::Arithmetic | Class::Derivative => arithmetic::check(inst),
        Class::Composite => composites::check(inst, &mut scope.matching_types),
        Class::Constant => constants::check(inst),
        Class::Glsl => glsl::check(inst),
        Class::Subgroup => subgroups::check(inst),
        Class::Image => images::check(inst),
        Class::Atomic => return memory::check_atomic(inst),
        Class::Type | Class::Other => return check_unclassed(inst, scope),
    };
    if verdict.is_err() && extensions::is_overloaded(inst) { Ok(()) } else { verdict }
}

fn check_unclassed(inst: &Inst, scope: &Scope) -> Result<()> {
    match inst.op {
        Op::Load | Op::Store | Op::AccessChain | Op::Variable => memory::check(inst),
        Op::FunctionCall => control::check_call(inst, scope),
        Op::Undef => inst.signature(rules::ANY, &[]),
        Op::ImageTexelPointer => images::check_texel_pointer(inst),
        Op::ExtInst => glsl::check_other_set(inst),
        Op::ExpectKHR => inst.signature(rules::ANY, &[rules::SAME; 2]),
        Op::AssumeTrueKHR => inst.expect(rules::FIRST, rules::BOOL),
        _ => memory::check(inst).and_then(|()| subgroups::check(inst)),
    }
}

#[cfg(test)]
mod tests {
    use super::testing::{check_module, in_function};
    use super::*;
    use crate::spirv::{Capability, Kind};
    use crate::text::parse;
    use crate::{
        Builder, ConstructKind, ErrorKind, MAX_NESTING, Place, Region, Span, Statement, Terminator, Type, Value,
    };

    /// A module whose one function has parameters of many types, and no statements.
    fn playground() -> (Module, Vec<Value>) {
        let module = parse(&in_function("")).unwrap();
        let params = module.functions[module.function_order[0]].params.clone();
        (module, params)
    }

    fn check(module: &mut Module, statements: Vec<Statement>) -> Result<()> {
        module.functions[module.function_order[0]].body.statements = statements;
        validate(module)
    }

    fn check_alone(module: &mut Module, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Result<()> {
        let inst = module.add(Place::Local, op, ty, args, literals, Span(8));
        check(module, vec![Statement::Inst(inst)])
    }

    #[test]
    fn every_operation_of_core_shaders_has_a_rule() {
        let (mut module, params) = playground();
        let sampler = params.into_iter().find(|&param| module.name(param) == "sampler").unwrap();
        let is_for_shaders = |capability: &Capability| ![Capability::Kernel, Capability::Groups].contains(capability);
        for info in Op::all().filter(|info| info.op <= Op::PtrDiff || info.class == Class::Glsl) {
            let needed = info.needs().capabilities;
            if info.class != Class::Other && (needed.is_empty() || needed.iter().any(is_for_shaders)) {
                let args = vec![sampler; info.operands().iter().filter(|operand| operand.kind == Kind::Id).count()];
                let is_refused = |literals: &[u32]| {
                    [Type::VOID, Type::U32]
                        .iter()
                        .all(|&ty| check_alone(&mut module, info.op, ty, &args, literals).is_err())
                };
                assert!([&[][..], &[0]].into_iter().all(is_refused), "{} takes samplers", info.op);
            }
        }
    }

    #[test]
    fn any_operands_get_a_verdict_with_a_place() {
        let (mut module, params) = playground();
        let types: Vec<Type> = module.types.all().collect();
        let mut state = 1u64;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % bound
        };
        for info in Op::all() {
            for _ in 0..24 {
                let args: Vec<Value> =
                    (0..below(info.operands().len() + 2)).map(|_| params[below(params.len())]).collect();
                let literals: Vec<u32> = (0..below(2)).map(|_| below(5) as u32).collect();
                if let Err(error) = check_alone(&mut module, info.op, types[below(types.len())], &args, &literals) {
                    assert_eq!((error.kind, error.span), (ErrorKind::Invalid, Span(8)), "{}", info.op);
                }
            }
        }
    }

    #[test]
    fn operands_are_counted() {
        let (mut module, params) = playground();
        let message = |verdict: Result<()>| verdict.unwrap_err().to_string();
        let few = check_alone(&mut module, Op::LogicalOr, Type::BOOL, &params[..1], &[]);
        assert_eq!(message(few), "OpLogicalOr has too few operands");
        let many = check_alone(&mut module, Op::LogicalNot, Type::BOOL, &params[..1], &[0]);
        assert_eq!(message(many), "OpLogicalNot has too many operands");
    }

    #[test]
    fn the_types_of_extensions_are_not_held_to_the_rules() {
        let declaration = "type $V of f32 = TypeVectorIdEXT type<f32>, 8u32";
        let twins = "fn @f(%v: $V) { %r: `$V = FAdd %v, %v~f32 = Load %v`; return }";
        check_module(&format!("{declaration}\n{twins}"), "an OpTypeVectorIdEXT where a pointer is needed");
    }

    #[test]
    fn an_instruction_stands_in_one_place() {
        let (mut module, params) = playground();
        let mut builder = Builder::new(&mut module, Span(8));
        let inst = builder.apply(Op::LogicalNot, &params[..1]);
        let error = check(&mut module, vec![Statement::Inst(inst); 2]).unwrap_err();
        assert!(error.message.ends_with("is defined twice"));
    }

    #[test]
    fn callees_come_first() {
        let mut module = parse("fn @f() { return }\nfn @g() { FunctionCall @f; return }").unwrap();
        assert_eq!(validate(&module), Ok(()));
        module.function_order.reverse();
        assert_eq!(validate(&module).unwrap_err().to_string(), "a function is used before it is defined");
    }

    #[test]
    fn nesting_is_limited() {
        let (mut module, _) = playground();
        for (depth, verdict) in [(MAX_NESTING, Ok(())), (MAX_NESTING + 1, Err(ErrorKind::Limit))] {
            let statements = (0..depth).fold(Vec::new(), |statements, _| {
                let block = ConstructKind::Block(Region { statements, end: Terminator::Return(None) });
                vec![Statement::construct(block, module.new_join(Vec::new()), Span::NONE)]
            });
            assert_eq!(check(&mut module, statements).map_err(|error| error.kind), verdict);
        }
    }
}
