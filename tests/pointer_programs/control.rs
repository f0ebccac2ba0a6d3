//! Whole programs: functions, calls, branches and loops.

use crate::generator::Kind::{self, *};
use crate::generator::{Function, Generator, ROOM, Value};
use crate::values::KEPT;

const MAX_DEPTH: usize = 3;
/// What a phi or a result can be.
const JOINED: [Kind; 11] = [Number, Number, Vector, Cell, Cell, Wide, Word, Maybe, Lanes, Item, Block];
const VARIABLES: [Kind; 6] = [Counter, CellSlot, CellSlot, WordSlot, ItemSlot, BundleSlot];

/// SPIR-V assembly for Vulkan 1.2. Only the first invocation does anything, so there are no races.
pub fn program(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    for _ in 0..generator.random.below(4) {
        let mut params: Vec<Kind> = (0..=generator.random.below(3)).map(|_| generator.random.pick(&JOINED)).collect();
        // In pairs, so that both can be the same variable.
        params.extend([generator.random.pick(&VARIABLES); 2].into_iter().take(generator.random.below(3)));
        let result = generator.random.pick(&JOINED);
        generator.function(params, result, false);
    }
    let root = generator.function(Vec::new(), Number, true);
    format!(
        "{}{}\n%main_type = OpTypeFunction %void\n{}
        %main = OpFunction %void None %main_type
        %start = OpLabel
        %id = OpLoad %uint3 %global_id
        %at_origin = OpIEqual %bool3 %id %origin
        %is_first = OpAll %bool %at_origin
        OpSelectionMerge %end None
        OpBranchConditional %is_first %work %end
        %work = OpLabel
        %outcome = OpFunctionCall %Number {root}
        %first = OpAccessChain %Word %a %n0
        OpStore %first %outcome
        OpBranch %end
        %end = OpLabel
        OpReturn
        OpFunctionEnd\n",
        include_str!("declarations.spvasm"),
        Vec::from_iter(generator.declarations).join("\n"),
        generator.lines.join("\n")
    )
}

/// The values that one block hands to phis, and its label.
type Arrival = (Vec<Value>, String);

impl Generator {
    fn function(&mut self, params: Vec<Kind>, result: Kind, is_root: bool) -> String {
        let types: Vec<String> = [result].iter().chain(&params).map(|kind| kind.ty()).collect();
        let signature = format!("%takes{}", types.concat().replace('%', "_"));
        self.declarations.insert(format!("{signature} = OpTypeFunction {}", types.join(" ")));
        self.constant(0);
        self.result = result;
        let id = self.emit("Function", &result.ty(), &["None", &signature]);
        params.iter().for_each(|&kind| _ = self.define("FunctionParameter", kind, &[]));
        let start = self.id();
        self.open(&start);
        // A variable comes into scope only when it has a value.
        let variables = VARIABLES.map(|kind| self.emit("Variable", &kind.ty(), &["Function"]));
        for (variable, kind) in variables.into_iter().zip(VARIABLES) {
            self.initialise(&variable, kind);
            self.keep(variable, kind, ROOM);
        }
        for (_, slot, private, _) in KEPT.into_iter().filter(|_| is_root) {
            self.initialise(private, slot);
        }
        self.statements(if is_root { 24 } else { 8 });
        self.leave_function(0);
        self.line("OpFunctionEnd");
        self.functions.push(Function { id: id.clone(), params, result });
        id
    }

    fn leave_function(&mut self, scope: usize) {
        let value = self.any(self.result);
        self.close_scope(scope);
        self.line(format!("OpReturnValue {value}"));
    }

    fn statements(&mut self, most: usize) {
        use Generator as G;
        #[rustfmt::skip]
        let simple = [
            G::load, G::load, G::store, G::store, G::store, G::copy, G::atomic, G::compute, G::compute, G::extract,
            G::insert, G::select, G::select, G::select, G::walk, G::walk, G::measure, G::use_slot, G::use_slot,
            G::use_slot, G::call, G::call,
        ];
        let nested = [G::branch, G::branch, G::switch, G::cycle, G::cycle, G::use_if_not_null];
        for _ in 0..=most / 2 + self.random.below(most.div_ceil(2)) {
            let is_nested = self.depth < MAX_DEPTH && self.random.one_in(6 + 2 * self.depth);
            self.depth += 1;
            (if is_nested { self.random.pick(&nested) } else { self.random.pick(&simple) })(self);
            self.depth -= 1;
        }
    }

    fn call(&mut self) {
        if !self.functions.is_empty() {
            let callee = self.functions[self.random.below(self.functions.len())].clone();
            let args: Vec<String> = callee.params.iter().map(|&kind| self.any(kind)).collect();
            self.define("FunctionCall", callee.result, &[&callee.id, &args.join(" ")]);
        }
    }

    fn joined_kinds(&mut self) -> Vec<Kind> {
        (0..self.random.below(4)).map(|_| self.random.pick(&JOINED)).collect()
    }

    fn arrival(&mut self, kinds: &[Kind], room: u32) -> Arrival {
        (kinds.iter().map(|&kind| self.value(kind, room)).collect(), self.block.clone())
    }

    /// Fills the open block, whose values start at `scope`, and goes on to `target`.
    fn arm(&mut self, scope: usize, kinds: &[Kind], target: &str) -> Arrival {
        self.statements(3);
        let arrival = self.arrival(kinds, 0);
        self.close_scope(scope);
        self.line(format!("OpBranch {target}"));
        arrival
    }

    fn join(&mut self, label: &str, arrivals: &[Arrival]) {
        self.open(label);
        for (position, first) in arrivals[0].0.iter().enumerate() {
            let pairs: Vec<_> =
                arrivals.iter().map(|(values, from)| format!("{} {from}", values[position].id)).collect();
            let id = self.emit("Phi", &first.kind.ty(), &[&pairs.join(" ")]);
            self.keep(id, first.kind, arrivals.iter().map(|arrival| arrival.0[position].room).min().unwrap());
        }
    }

    /// Opens the first arm of a selection, and returns the labels of the second and of the merge.
    fn begin_if(&mut self, condition: &str) -> (String, String) {
        let [then, otherwise, merge] = [(); 3].map(|()| self.id());
        self.line(format!("OpSelectionMerge {merge} None\nOpBranchConditional {condition} {then} {otherwise}"));
        self.open(&then);
        (otherwise, merge)
    }

    fn branch(&mut self) {
        let (kinds, condition) = (self.joined_kinds(), self.condition());
        let (scope, (otherwise, merge)) = (self.scope.len(), self.begin_if(&condition));
        let mut arrivals = Vec::new();
        if !self.functions.is_empty() && self.random.one_in(8) {
            self.leave_function(scope);
        } else {
            arrivals.push(self.arm(scope, &kinds, &merge));
        }
        self.open(&otherwise);
        arrivals.push(self.arm(scope, &kinds, &merge));
        self.join(&merge, &arrivals);
    }

    fn use_if_not_null(&mut self) {
        let pointer = self.any(Maybe);
        let condition = self.emit("PtrNotEqual", "%bool", &[&pointer, "%null"]);
        let (scope, (otherwise, merge)) = (self.scope.len(), self.begin_if(&condition));
        self.keep(pointer, Word, ROOM);
        let used = self.arm(scope, &[Word], &merge);
        self.open(&otherwise);
        let unused = self.arm(scope, &[Word], &merge);
        self.join(&merge, &[used, unused]);
    }

    fn switch(&mut self) {
        let (kinds, selector) = (self.joined_kinds(), self.below(4));
        let (chosen, scope) = (self.arrival(&kinds, 0), self.scope.len());
        let [first, second, default, merge] = [(); 4].map(|()| self.id());
        self.line(format!("OpSelectionMerge {merge} None\nOpSwitch {selector} {default} 0 {first} 1 {second}"));
        let mut arrivals = Vec::new();
        self.open(&first);
        if self.random.one_in(2) {
            let fallen = self.arm(scope, &kinds, &second);
            self.join(&second, &[chosen, fallen]);
        } else {
            arrivals.push(self.arm(scope, &kinds, &merge));
            self.open(&second);
        }
        arrivals.push(self.arm(scope, &kinds, &merge));
        self.open(&default);
        arrivals.push(self.arm(scope, &kinds, &merge));
        self.join(&merge, &arrivals);
    }

    /// At most `ROOM - 1` back edges, each moving a pointer by at most one step. The test comes first or last.
    fn cycle(&mut self) {
        let mut kinds = self.joined_kinds();
        // Two of a kind can swap.
        kinds.extend(kinds.first().copied());
        let (limit, zero, one) = (self.below(ROOM as usize), self.constant(0), self.constant(1));
        let (initial, before) = self.arrival(&kinds, ROOM);
        let [head, body, next, merge, count, next_count] = [(); 6].map(|()| self.id());
        self.line(format!("OpBranch {head}"));
        self.open(&head);
        let phi_line = self.lines.len();
        self.line(format!("{count} = OpPhi %Number {zero} {before} {next_count} {next}"));
        let phis = Vec::from_iter(kinds.iter().map(|&kind| {
            let id = self.id();
            self.keep(id, kind, 1)
        }));
        let goes_on = self.emit("ULessThan", "%bool", &[&count, &limit]);
        let test = |target: &str| format!("OpBranchConditional {goes_on} {target} {merge}");
        let (scope, tests_first) = (self.scope.len(), self.random.one_in(2));
        self.line(format!("OpLoopMerge {merge} {next} None"));
        self.line(if tests_first { test(&body) } else { format!("OpBranch {body}") });
        self.open(&body);
        self.statements(5);
        if tests_first && self.random.one_in(3) {
            let (condition, rest) = (self.condition(), self.id());
            self.line(format!("OpBranchConditional {condition} {merge} {rest}"));
            self.open(&rest);
        }
        self.line(format!("OpBranch {next}"));
        self.open(&next);
        for (phi, initial) in phis.iter().zip(&initial) {
            let alike: Vec<&Value> = phis.iter().filter(|other| other.kind == phi.kind).collect();
            let other = self.random.pick(&alike);
            let carried = match self.random.below(3) {
                0 => other.id.clone(),
                1 if phi.kind.can_step() => self.step(other),
                _ => self.any(phi.kind),
            };
            self.lines[phi_line] +=
                &format!("\n{} = OpPhi {} {} {before} {carried} {next}", phi.id, phi.kind.ty(), initial.id);
        }
        // If the test comes last, the body's values can be used after the loop.
        if tests_first {
            self.close_scope(scope);
        }
        self.line(format!("{next_count} = OpIAdd %Number {count} {one}"));
        self.line(if tests_first { format!("OpBranch {head}") } else { test(&head) });
        self.open(&merge);
    }
}
