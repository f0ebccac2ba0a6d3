//! Writes random functions with every kind of construct, exit and parameter, for `evaluate` to run.

use super::evaluate::Random;

const MAX_DEPTH: usize = 4;

pub fn function(seed: u64) -> String {
    let mut generator = Generator { random: Random(seed), names: 0, values: Vec::new(), targets: Vec::new(), depth: 0 };
    format!(
        "fn @number(%a: u32) -> u32 {{ unreachable }}
        fn @condition(%a: u32) -> bool {{ unreachable }}
        fn @selector(%a: u32) -> i32 {{ unreachable }}
        fn @main() {{\n{}\n{}\nreturn }}",
        generator.construct(),
        generator.observations()
    )
}

#[derive(Clone, Default)]
struct Join {
    label: usize,
    params: Vec<usize>,
}

struct Generator {
    random: Random,
    names: usize,
    /// The numbers that are in scope.
    values: Vec<usize>,
    /// The joins that can be exited to.
    targets: Vec<Join>,
    depth: usize,
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

impl Generator {
    fn name(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn join(&mut self) -> Join {
        Join { label: self.name(), params: (0..self.random.below(3)).map(|_| self.name()).collect() }
    }

    /// Mostly a recent value, since parameters that are handed on are what shares variables.
    fn value(&mut self) -> String {
        let reach = [2, 4, self.values.len() + 1][self.random.below(3)];
        match self.values.iter().rev().nth(self.random.below(reach)) {
            _ if self.random.below(30) == 0 => "undef<u32>".into(),
            Some(value) => format!("%{value}"),
            None => format!("{}u32", self.random.below(1000)),
        }
    }

    /// The statement, and the name of its result.
    fn call(&mut self, function: &str, ty: &str) -> (String, usize) {
        let name = self.name();
        (format!("%{name}: {ty} = FunctionCall @{function}, {}\n", self.value()), name)
    }

    fn observations(&mut self) -> String {
        let (text, name) = self.call("number", "u32");
        let second = self.call("number", "u32").0;
        self.values.push(name);
        text + &second
    }

    fn exit(&mut self, to: &Join) -> String {
        format!("exit ^{}({})", to.label, list(to.params.iter().map(|_| self.value())))
    }

    /// A loop's head or a case's start, with its initial values.
    fn start(&mut self, join: &Join) -> String {
        format!(
            "^{}({})",
            join.label,
            list(join.params.iter().map(|param| format!("%{param}: u32 = {}", self.value())))
        )
    }

    fn statements(&mut self) -> String {
        let count = self.random.below(3);
        let statement =
            |_| if self.depth < MAX_DEPTH && self.random.below(3) > 0 { self.construct() } else { self.observations() };
        (0..count).map(statement).collect()
    }

    /// Half of the regions end by going `onward`.
    fn region(&mut self, params: &[usize], onward: &Join) -> String {
        let scope = self.values.len();
        self.values.extend(params);
        self.targets.push(onward.clone());
        let statements = self.statements();
        let choice = self.random.below(2 * self.targets.len());
        let end = self.exit(&self.targets.get(choice).unwrap_or(onward).clone());
        self.targets.pop();
        self.values.truncate(scope);
        statements + &end
    }

    fn construct(&mut self) -> String {
        let merge = self.join();
        self.targets.push(merge.clone());
        self.depth += 1;
        let (before, construct) = match self.random.below(6) {
            0 => (String::new(), format!("block ^{} {{\n{} }}", merge.label, self.region(&[], &merge))),
            1 => self.switch(&merge),
            2 | 3 => (String::new(), self.cycle(&merge)),
            _ => {
                let ((before, condition), control) =
                    (self.call("condition", "bool"), ["", "[None]"][self.random.below(2)]);
                let (then, otherwise) = (self.region(&[], &merge), self.region(&[], &merge));
                (before, format!("if %{condition} ^{} {control} {{\n{then} }} else {{\n{otherwise} }}", merge.label))
            }
        };
        self.depth -= 1;
        self.targets.pop();
        before + &self.results(&merge) + &construct + "\n"
    }

    fn results(&mut self, merge: &Join) -> String {
        self.values.extend(&merge.params);
        if merge.params.is_empty() { String::new() } else { format!("({}) = ", params(merge)) }
    }

    fn switch(&mut self, merge: &Join) -> (String, String) {
        let (before, selector) = self.call("selector", "i32");
        let starts: Vec<Join> = (0..=self.random.below(3)).map(|_| self.join()).collect();
        let (default, mut cases) = (self.random.below(starts.len()), String::new());
        for (index, start) in starts.iter().enumerate() {
            let value = if index == default { "default".into() } else { index.to_string() };
            let body = self.region(&start.params, starts.get(index + 1).unwrap_or(merge));
            cases += &format!("case {value} {} {{\n{body} }}\n", self.start(start));
        }
        (before, format!("switch %{selector} ^{} {{\n{cases} }}", merge.label))
    }

    fn cycle(&mut self, merge: &Join) -> String {
        let (head, next, scope) = (self.join(), self.join(), self.values.len());
        let start = self.start(&head);
        self.values.extend(&head.params);
        // Every iteration makes a call, so that a run ends.
        let body = self.call("number", "u32").0 + &self.region(&[], &next);
        self.values.extend(&next.params);
        let outer_targets = std::mem::take(&mut self.targets);
        let mut continuing = self.statements();
        self.targets = outer_targets;
        if self.random.below(2) == 0 {
            continuing += &self.final_break(merge);
        }
        continuing += &self.exit(&head);
        self.values.truncate(scope);
        format!(
            "loop ^{} head {start} {{\n{body} }} next ^{}({}) {{\n{continuing} }}",
            merge.label,
            next.label,
            params(&next)
        )
    }

    fn final_break(&mut self, loop_merge: &Join) -> String {
        let ((before, condition), own) = (self.call("condition", "bool"), self.name());
        let mut arms = [self.exit(loop_merge), format!("exit ^{own}")];
        arms.rotate_left(self.random.below(2));
        format!("{before}if %{condition} ^{own} {{ {} }} else {{ {} }}\n", arms[0], arms[1])
    }
}

fn params(join: &Join) -> String {
    list(join.params.iter().map(|param| format!("%{param}: u32")))
}
