//! How each variable and pointer parameter is used, for the passes that may only act on well-behaved ones.

use spivot_ir::{Contents, EntityRef, Module, Op, OpSet, Place, Region, Statement, Value};

/// Accesses through an access chain count for the root of the chain.
#[derive(Clone, Copy, Debug, Default)]
pub struct VariableUse {
    pub stores: u32,
    /// It is the base of an access chain.
    pub is_indexed: bool,
    /// It is an operand of a call or of another operation that may read and write it while it runs.
    pub is_lent: bool,
    /// Its address is kept or compared, so that it can be reached in ways that `Module::root` does not show.
    pub escapes: bool,
    /// An access to it has memory operands.
    pub has_operands: bool,
}

impl VariableUse {
    /// Whether loads, stores, access chains and queries of length are all that use it.
    pub fn is_direct(self) -> bool {
        !self.is_lent && !self.escapes
    }
}

/// The default knows nothing, and so says the worst of every variable.
#[derive(Default)]
pub struct VariableUses(Vec<VariableUse>);

impl std::ops::Index<Value> for VariableUses {
    type Output = VariableUse;

    #[inline]
    fn index(&self, value: Value) -> &VariableUse {
        const UNKNOWN: VariableUse =
            VariableUse { stores: u32::MAX, is_indexed: true, is_lent: true, escapes: true, has_operands: true };
        self.0.get(value.index()).unwrap_or(&UNKNOWN)
    }
}

impl VariableUses {
    /// For those who ask only about local variables. `None` if there is none.
    pub fn of_locals(module: &Module) -> Option<VariableUses> {
        module.any_inst(|inst| module[inst].op == Op::Variable).then(|| VariableUses::new(module))
    }

    pub fn new(module: &Module) -> VariableUses {
        let mut survey = Survey {
            module,
            uses: vec![VariableUse::default(); module.value_count()],
            roots: (0..module.value_count()).map(Value::new).collect(),
            lent: Vec::new(),
        };
        module.bodies().for_each(|body| survey.region(body));
        let mut uses = VariableUses(survey.uses);
        for &global in &module.globals {
            module.args(global).iter().for_each(|&initial| uses.0[initial.index()].escapes = true);
        }
        // Callees come first, so a parameter's use is settled before that of its arguments.
        for (root, param) in survey.lent {
            uses.0[Value::index(root)].escapes |= uses[param].escapes;
        }
        uses
    }
}

struct Survey<'a> {
    module: &'a Module,
    uses: Vec<VariableUse>,
    /// `Module::root` of each value so far.
    roots: Vec<Value>,
    /// Each root that is an argument, with its parameter.
    lent: Vec<(Value, Value)>,
}

impl Survey<'_> {
    fn region(&mut self, region: &Region) {
        for statement in &region.statements {
            match statement {
                Statement::Inst(inst) => self.inst(*inst),
                Statement::Construct(construct) => {
                    construct.operands().for_each(|&operand| self.escape(operand));
                    construct.regions().for_each(|inner| self.region(inner));
                }
            }
        }
        region.end.operands().iter().for_each(|&operand| self.escape(operand));
    }

    fn escape(&mut self, value: Value) {
        self.uses[self.roots[value.index()].index()].escapes = true;
    }

    /// Plain accesses, chains and all that takes no pointer go one way, without a branch that depends on which it is.
    #[inline]
    fn inst(&mut self, inst: Value) {
        static ACCESSES: OpSet = OpSet::of(&[Op::Load, Op::Store]);
        static CHAINS: OpSet = OpSet::of(&[Op::AccessChain, Op::InBoundsAccessChain, Op::CopyObject]);
        let module = self.module;
        let (op, args) = (module[inst].op, module.args(inst));
        let (Some(&first), Some(&last)) = (args.first(), args.last()) else { return };
        let (root, is_access, is_chain) = (self.roots[first.index()], ACCESSES.contains(op), CHAINS.contains(op));
        self.roots[inst.index()] = std::hint::select_unpredictable(is_chain, root, inst);
        let has_pointer = |&arg: &Value| {
            module.types.contains(module[arg].ty, Contents::LOGICAL_POINTER | Contents::PHYSICAL_POINTER)
        };
        let is_unusual = has_pointer(&first) & !(is_access | is_chain)
            | has_pointer(&last) & (args.len() > 1)
            | is_access & !module.literals(inst).is_empty();
        if is_unusual || args.len() > 2 && args[1..].iter().any(has_pointer) {
            return self.each_pointer(inst);
        }
        let found = &mut self.uses[root.index()];
        found.stores += u32::from(op == Op::Store);
        found.is_indexed |= is_chain;
    }

    #[inline(never)]
    fn each_pointer(&mut self, inst: Value) {
        for (position, &arg) in self.module.args(inst).iter().enumerate() {
            if self.module[arg].place != Place::Constant && self.module.pointer_type(arg).is_some() {
                self.note(inst, position, self.roots[arg.index()]);
            }
        }
    }

    fn note(&mut self, inst: Value, position: usize, root: Value) {
        let (module, found) = (self.module, &mut self.uses[root.index()]);
        match (module[inst].op, position) {
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => found.is_indexed = true,
            (op @ (Op::Load | Op::Store), 0) => {
                found.stores += u32::from(op == Op::Store);
                found.has_operands |= module.literals(inst).first().is_some_and(|&mask| mask != 0);
            }
            (Op::ArrayLength, _) => {}
            (Op::FunctionCall, _) => {
                found.is_lent = true;
                self.lent.extend(
                    module.as_call(inst).map(|(callee, _)| (root, module.functions[callee].params[position - 1])),
                );
            }
            (Op::Store | Op::Variable | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, _) => found.escapes = true,
            _ if module.types.contains(module[inst].ty, Contents::LOGICAL_POINTER) => found.escapes = true,
            _ => found.is_lent = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    /// How the body uses `%v`.
    fn use_in(body: &str) -> VariableUse {
        let source = format!(
            "global %v: P = Variable
            fn @reads(%p: P) {{ %0: vec2<u32> = Load %p; return }}
            fn @keeps(%p: P) -> P {{ return %p }}
            fn @forwards(%p: P) {{ %0: P = FunctionCall @keeps, %p; return }}
            fn @f(%a: bool, %other: P) {{ {body}\nreturn }}"
        );
        let module = testing::run(|_| {}, &source.replace(" P", " ptr<Workgroup, vec2<u32>>"));
        VariableUses::new(&module)[module.globals[0]]
    }

    #[test]
    fn a_store_through_a_chain_counts_for_its_root() {
        let used = use_in("%0: ptr<Workgroup, u32> = AccessChain %v, 0u32; Store %0, 1u32; Store %0, 2u32, Volatile");
        assert_eq!((used.stores, used.is_indexed, used.has_operands, used.is_direct()), (2, true, true, true));
    }

    #[test]
    fn a_callee_that_does_not_keep_the_pointer_only_borrows_it() {
        let used = use_in("FunctionCall @reads, %v");
        assert_eq!((used.is_lent, used.escapes), (true, false));
    }

    #[test]
    fn a_pointer_that_is_selected_joined_stored_or_kept_by_a_callee_escapes() {
        for body in [
            "%0: P = Select %a, %v, %other",
            "(%r: P) = if %a ^0 { exit ^0(%v) } else { exit ^0(%other) }",
            "%0: ptr<Function, P> = Variable; Store %0, %v",
            "FunctionCall @forwards, %v",
        ] {
            assert!(use_in(body).escapes, "{body}");
        }
    }
}
