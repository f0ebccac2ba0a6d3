//! Runs functions that do nothing but branch, load, store and call. A call is all that can be observed: it records
//! its argument, and its result is chosen by the seed.

use spivot_ir::{
    Construct, ConstructKind, Join, Label, Module, Op, Region, SecondaryMap, Statement, Terminator, Type, Value,
};

/// A run ends after this many calls, since a loop need not.
const MAX_CALLS: usize = 60;

/// `None` is undefined.
type Word = Option<u64>;

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}

/// The arguments of the calls that the last function makes.
pub fn calls(module: &Module, seed: u64) -> Vec<Word> {
    let mut run = Run { module, words: SecondaryMap::new(), calls: Vec::new(), random: Random(seed) };
    run.region(module.bodies().last().unwrap());
    run.calls
}

struct Run<'a> {
    module: &'a Module,
    /// For a variable, its content.
    words: SecondaryMap<Value, Word>,
    calls: Vec<Word>,
    random: Random,
}

/// Where control goes, and with what. `None` ends the run.
type Exit = Option<(Label, Vec<Word>)>;

impl Run<'_> {
    fn word(&self, value: Value) -> Word {
        self.module.constant_bits(value).or(self.words[value])
    }

    fn exit(&self, target: Label, args: &[Value]) -> Exit {
        Some((target, args.iter().map(|&arg| self.word(arg)).collect()))
    }

    /// Binds the parameters, if the exit is to this join.
    fn arrives(&mut self, exit: &Exit, join: &Join) -> bool {
        let Some((_, words)) = exit.as_ref().filter(|(target, _)| *target == join.label) else { return false };
        join.params.iter().zip(words).for_each(|(&param, &word)| self.words[param] = word);
        true
    }

    fn region(&mut self, region: &Region) -> Exit {
        for statement in &region.statements {
            match statement {
                _ if self.calls.len() == MAX_CALLS => return None,
                Statement::Inst(inst) => self.instruction(*inst),
                Statement::Construct(construct) => {
                    let exit = self.construct(construct);
                    if !self.arrives(&exit, &construct.merge) {
                        return exit;
                    }
                }
            }
        }
        if let Terminator::Exit { target, args } = &region.end { self.exit(*target, args) } else { None }
    }

    fn instruction(&mut self, inst: Value) {
        match (self.module[inst].op, self.module.args(inst)) {
            (Op::Variable | Op::Load, source) => self.words[inst] = source.first().and_then(|&from| self.word(from)),
            (Op::Store, &[variable, stored]) => self.words[variable] = self.word(stored),
            (Op::FunctionCall, &[_, arg]) => {
                self.calls.push(self.word(arg));
                let limit = match self.module[inst].ty {
                    Type::BOOL => 2,
                    Type::I32 => 4,
                    _ => 1 << 30,
                };
                self.words[inst] = Some(self.random.below(limit) as u64);
            }
            (op, _) => panic!("{op} is not evaluated"),
        }
    }

    fn construct(&mut self, construct: &Construct) -> Exit {
        match &construct.kind {
            ConstructKind::Block(body) => self.region(body),
            ConstructKind::If { condition, then, otherwise } => {
                self.region(if self.word(*condition).unwrap() == 1 { then } else { otherwise })
            }
            ConstructKind::Switch { selector, cases } => {
                let selector = self.word(*selector).unwrap();
                let by_value = cases.iter().find(|case| case.values.contains(&selector));
                let chosen = by_value.or(cases.iter().find(|case| case.is_default)).unwrap();
                let mut exit = self.exit(chosen.start.label, &chosen.initial);
                for case in cases {
                    if self.arrives(&exit, &case.start) {
                        exit = self.region(&case.body);
                    }
                }
                exit
            }
            ConstructKind::Loop(cycle) => {
                let mut exit = self.exit(cycle.head.label, &cycle.initial);
                while self.arrives(&exit, &cycle.head) {
                    exit = self.region(&cycle.body);
                    if self.arrives(&exit, &cycle.next) {
                        exit = self.region(&cycle.continuing);
                    }
                }
                exit
            }
        }
    }
}
