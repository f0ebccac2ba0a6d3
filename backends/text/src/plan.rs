//! Decides which instructions become statements and which are written inside the expressions that use them.
//!
//! Inlining moves an instruction to its use. So a read is never inlined past a write that may alias it, and a
//! convergent operation never past control flow or into an operand that may be skipped.

use spivot_ir::spirv::StorageClass;
use spivot_ir::{
    Construct, ConstructKind, Contents, Effects, EntityRef, Label, Module, Op, OpSet, Place, Region, SecondaryMap,
    Statement, Symbol, Value,
};
use spivot_passes::VariableUses;

use crate::memory::{CallEffects, NEVER, Time, Writes};

/// Operators nest no deeper than this in one expression, for the reader's sake and the stack's.
const MAX_EXPRESSION_DEPTH: u8 = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Nothing is written for it.
    #[default]
    Silent,
    /// It is written at each of its uses.
    Inlined,
    /// It initialises a new name.
    Declared,
    /// It is a statement whose result, if any, is unused.
    Statement,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    form: Form,
    /// How often it would be written if it were inlined, saturating.
    uses: u8,
    depth: u8,
    loop_depth: u16,
    /// A use is in another region.
    is_far: bool,
    /// A use may be skipped by `&&`, `||` or `?:`.
    is_lazy: bool,
    /// A use is in an expression or statement that evaluates something else too.
    has_company: bool,
    is_idle_store: bool,
    /// How many regions are around it. A use with as many is in the same one.
    region_depth: u16,
    time: Time,
    /// When it is last evaluated if it is inlined.
    last_use: Time,
    /// For a local variable, when it was last written on the way forward.
    last_write: Time,
}

/// The circumstances of one use.
#[derive(Clone, Copy)]
struct Use {
    time: Time,
    count: u8,
    depth: u8,
    is_far: bool,
    is_lazy: bool,
    has_company: bool,
}

impl Use {
    fn by_statement(time: Time) -> Use {
        Use { time, count: 1, depth: 0, is_far: false, is_lazy: false, has_company: false }
    }
}

pub struct Plan {
    facts: Vec<Facts>,
    exit_counts: SecondaryMap<Label, u32>,
    /// When the construct with this merge ends.
    end_times: SecondaryMap<Label, Time>,
}

impl Plan {
    /// The joins of the module must have no parameters. `uses` are from `sink_declarations`.
    pub fn new(module: &Module, uses: &VariableUses) -> Plan {
        Plan::make(module, uses, false)
    }

    /// Like `new`, but a variable that the source named and set is declared even if nothing reads it.
    pub fn keeping_unread_variables(module: &Module, uses: &VariableUses) -> Plan {
        Plan::make(module, uses, true)
    }

    fn make(module: &Module, uses: &VariableUses, keeps_unread_variables: bool) -> Plan {
        let plan = Plan {
            facts: vec![Facts::default(); module.value_count()],
            exit_counts: module.label_table(),
            end_times: module.label_table(),
        };
        let mut planner = Planner {
            module,
            plan,
            keeps_unread_variables,
            uses,
            calls: CallEffects::new(module, uses),
            writes: Writes::new(module, uses),
            time: 0,
            region_depth: 0,
            loop_ends: Vec::new(),
            next_statement: NEVER,
            next_control: NEVER,
        };
        module.bodies().for_each(|body| planner.survey(body, 0));
        planner.time += 1;
        module
            .function_order
            .iter()
            .rev()
            .for_each(|&function| planner.decide_region(&module.functions[function].body));
        planner.plan
    }

    #[inline]
    pub fn form(&self, value: Value) -> Form {
        self.facts[value.index()].form
    }

    /// Whether something is written where the statement stands.
    #[inline]
    pub fn is_written(&self, statement: &Statement) -> bool {
        statement.as_inst().is_none_or(|inst| matches!(self.form(inst), Form::Declared | Form::Statement))
    }

    pub fn written<'a>(&self, region: &'a Region) -> impl DoubleEndedIterator<Item = &'a Statement> + Clone {
        region.statements.iter().filter(|statement| self.is_written(statement))
    }

    pub fn exit_count(&self, target: Label) -> u32 {
        self.exit_counts[target]
    }

    pub fn is_used_after(&self, variable: Value, construct: &Construct) -> bool {
        self.facts[variable.index()].last_use > self.end_times[construct.merge.label]
    }
}

/// The operands that the printed form of an instruction mentions, each once.
#[inline]
pub fn written_operands(module: &Module, inst: Value) -> &[Value] {
    let args = module.args(inst);
    let is_splat = || {
        module.types.width(module[inst].ty) > 1
            && args.iter().all(|&arg| arg == args[0])
            && module.types.width(module[args[0]].ty) == 1
    };
    match module[inst].op {
        Op::VectorShuffle => &args[..1],
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
            if !args.is_empty() && is_splat() =>
        {
            &args[..1]
        }
        _ => args,
    }
}

struct Planner<'a> {
    module: &'a Module,
    plan: Plan,
    keeps_unread_variables: bool,
    uses: &'a VariableUses,
    calls: CallEffects,
    writes: Writes<'a>,
    time: Time,
    region_depth: u16,
    /// When each enclosing loop ends, outermost first.
    loop_ends: Vec<Time>,
    next_statement: Time,
    /// The next construct, or effect on which invocations are active.
    next_control: Time,
}

/// The walk forward: where each value is defined.
impl Planner<'_> {
    fn survey(&mut self, region: &Region, loop_depth: u16) {
        self.region_depth += 1;
        for statement in &region.statements {
            self.time += 1;
            match statement {
                Statement::Inst(inst) => self.survey_inst(*inst, loop_depth),
                Statement::Construct(construct) => {
                    let depth = loop_depth + u16::from(matches!(construct.kind, ConstructKind::Loop(_)));
                    construct.regions().for_each(|inner| self.survey(inner, depth));
                    self.plan.end_times[construct.merge.label] = self.time + 1;
                    self.time += 1;
                }
            }
        }
        self.time += 1;
        self.region_depth -= 1;
        if let Some(target) = region.end.target() {
            self.plan.exit_counts[target] += 1;
        }
    }

    fn survey_inst(&mut self, inst: Value, loop_depth: u16) {
        let (module, facts) = (self.module, &mut self.plan.facts);
        let own = &mut facts[inst.index()];
        (own.time, own.loop_depth, own.region_depth) = (self.time, loop_depth, self.region_depth);
        if module[inst].op != Op::Store {
            return;
        }
        let &[pointer, value, ..] = module.args(inst) else { return };
        // Sharing variables between joins leaves stores of what a variable still holds.
        let root = module.root(pointer);
        let (load, variable) = (facts[value.index()], facts[root.index()]);
        if (module[value].op, module.args(value)) == (Op::Load, &[root])
            && pointer == root
            && module[root].op == Op::Variable
            && module[root].place == Place::Local
            && self.uses[root].is_direct()
            && !self.uses[root].has_operands
            && load.loop_depth == loop_depth
            && variable.last_write < load.time
        {
            facts[inst.index()].is_idle_store = true;
        } else {
            facts[root.index()].last_write = self.time;
        }
    }
}

/// The walk backward: all uses of a value are known when it is reached.
impl Planner<'_> {
    fn decide_region(&mut self, region: &Region) {
        self.time -= 1;
        self.region_depth += 1;
        self.next_statement = self.time;
        for &operand in region.end.operands() {
            self.note_use(operand, Use::by_statement(self.time));
        }
        let mut rest = self.decide_instructions(&region.statements);
        while let [earlier @ .., Statement::Construct(construct)] = rest {
            self.time -= 1;
            self.decide_construct(construct);
            rest = self.decide_instructions(earlier);
        }
        self.region_depth -= 1;
    }

    fn decide_construct(&mut self, construct: &Construct) {
        let loop_depth = self.loop_ends.len();
        if matches!(construct.kind, ConstructKind::Loop(_)) {
            self.loop_ends.push(self.time);
        }
        construct.regions().rev().for_each(|inner| self.decide_region(inner));
        self.loop_ends.truncate(loop_depth);
        self.time -= 1;
        (self.next_statement, self.next_control) = (self.time, self.time);
        for &operand in construct.operands() {
            self.note_use(operand, Use::by_statement(self.time));
        }
    }

    #[inline]
    fn note_use(&mut self, value: Value, at: Use) {
        let facts = &mut self.plan.facts[value.index()];
        // A use in a loop that the value is outside of happens again after all of that loop.
        let time = self.loop_ends.get(usize::from(facts.loop_depth)).map_or(at.time, |&end| end.max(at.time));
        facts.last_use = facts.last_use.max(time);
        facts.uses = facts.uses.saturating_add(at.count);
        facts.depth = facts.depth.max(at.depth);
        facts.is_far |= at.is_far | (facts.region_depth != self.region_depth);
        facts.is_lazy |= at.is_lazy;
        facts.has_company |= at.has_company;
    }

    /// Decides for the instructions that `statements` end with, and returns the rest.
    // Kept out of the frames of the recursion.
    #[inline(never)]
    fn decide_instructions<'s>(&mut self, mut statements: &'s [Statement]) -> &'s [Statement] {
        while let [earlier @ .., Statement::Inst(inst)] = statements {
            self.time -= 1;
            self.decide(*inst);
            statements = earlier;
        }
        statements
    }

    fn decide(&mut self, inst: Value) {
        let (module, facts) = (self.module, self.plan.facts[inst.index()]);
        let (op, effects) = (module[inst].op, self.calls.of(module, inst));
        let form = match facts.uses {
            _ if facts.is_idle_store => Form::Silent,
            0 if effects.contains(Effects::WRITES) || op == Op::FunctionCall => Form::Statement,
            0 if self.keeps_unread_variables
                && op == Op::Variable
                && module[inst].name != Symbol::EMPTY
                && !module.args(inst).is_empty() =>
            {
                Form::Declared
            }
            0 => Form::Silent,
            _ if op != Op::Variable && self.can_inline(inst, facts, effects) => Form::Inlined,
            _ => Form::Declared,
        };
        self.plan.facts[inst.index()].form = form;
        if form == Form::Silent {
            return;
        }
        let mut at = Use::by_statement(self.time);
        if effects.contains(Effects::WRITES) {
            self.writes.note(inst, self.time);
            if op != Op::Store {
                self.next_control = self.time;
            }
        } else if form == Form::Inlined {
            let depth = facts.depth.saturating_add(1);
            at = Use {
                time: facts.last_use,
                count: facts.uses,
                depth,
                is_far: facts.is_far,
                is_lazy: facts.is_lazy,
                ..at
            };
        }
        let is_alone = form != Form::Inlined
            && (op == Op::Variable || op == Op::Store && is_fixed_place(module, module.args(inst)[0]));
        static LAZY: OpSet = OpSet::of(&[Op::LogicalAnd, Op::LogicalOr, Op::Select]);
        let can_skip = LAZY.contains(op);
        for (position, &operand) in written_operands(module, inst).iter().enumerate() {
            self.note_use(
                operand,
                Use { is_lazy: at.is_lazy | can_skip & (position > 0), has_company: !is_alone, ..at },
            );
        }
        if form != Form::Inlined || effects.contains(Effects::WRITES) {
            self.next_statement = self.time;
        }
    }

    fn can_inline(&self, inst: Value, facts: Facts, effects: Effects) -> bool {
        let (module, node) = (self.module, &self.module[inst]);
        if is_alias(module, inst) {
            return true;
        }
        let is_cheap = || facts.depth < 2 * MAX_EXPRESSION_DEPTH && is_cheap(module, inst);
        let is_used_once_nearby = facts.uses == 1 && !facts.is_far;
        if node.name != Symbol::EMPTY || !(is_used_once_nearby && facts.depth < MAX_EXPRESSION_DEPTH || is_cheap()) {
            return false;
        }
        if effects.contains(Effects::WRITES) {
            return is_used_once_nearby && !facts.has_company && facts.last_use == self.next_statement;
        }
        let is_stale = effects.contains(Effects::READS) && self.writes.next_affecting(inst) < facts.last_use;
        let diverges = effects.contains(Effects::CONVERGENT) && (facts.is_lazy || self.next_control < facts.last_use);
        !is_stale && !diverges
    }
}

/// Whether the instruction only names a place or a resource, so that it is always written where it is used.
fn is_alias(module: &Module, inst: Value) -> bool {
    match module[inst].op {
        Op::AccessChain | Op::InBoundsAccessChain | Op::SampledImage | Op::ImageTexelPointer => true,
        Op::Image | Op::ConvertUToAccelerationStructureKHR => true,
        Op::Load => {
            use StorageClass as Space;
            module.types.contains(module[inst].ty, Contents::HANDLE | Contents::OTHER)
                && matches!(
                    module.space(module.args(inst)[0]),
                    Some(Space::UniformConstant | Space::TileAttachmentQCOM | Space::TileImageEXT)
                )
        }
        _ => false,
    }
}

/// Whether the pointer is a variable or a parameter, or a fixed part of one.
fn is_fixed_place(module: &Module, mut pointer: Value) -> bool {
    while module[pointer].op.is_access_chain() {
        let (base, indices) = (module.args(pointer)[0], &module.args(pointer)[1..]);
        if indices.iter().any(|&index| module[index].place != Place::Constant) {
            return false;
        }
        pointer = base;
    }
    matches!(module[pointer].op, Op::Variable | Op::FunctionParameter)
}

/// Whether writing the instruction at each use costs no more than writing a name would.
fn is_cheap(module: &Module, inst: Value) -> bool {
    match module[inst].op {
        Op::Load => {
            let pointer = module.args(inst)[0];
            let is_shared = matches!(
                module.space(pointer),
                Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Workgroup)
            );
            !is_shared && is_fixed_place(module, pointer)
        }
        Op::CompositeExtract => true,
        _ => false,
    }
}
