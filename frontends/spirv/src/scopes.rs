//! Gives a function lexical scoping. In SPIR-V a value can be used wherever its definition dominates; in the IR it
//! must be passed out of each construct that it outlives.
//!
//! Pointers and handles are computed again at the use instead. Passing them would make them variable pointers, or
//! hide from later passes which resource they belong to.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{
    Construct, ConstructKind, Contents, FunctionId, Label, MAX_TYPE_DEPTH, Module, Op, Place, Region, Result,
    SecondaryMap, Span, Statement, Terminator, Value, invalid, over_limit,
};

/// An index into `Scopes::list`. A scope's descendants directly follow it.
type ScopeIndex = u32;

/// A region, or the whole of a loop, where the head's parameters live.
#[derive(Clone, Copy)]
struct Scope {
    parent: ScopeIndex,
    /// One past its last descendant, or `OPEN` while it is being surveyed.
    end: ScopeIndex,
    /// The join that its values are passed to, and the scope of that join's parameters.
    way_out: Option<(Label, ScopeIndex)>,
    /// The time of its terminator, and where that exits to.
    exit: Option<(u32, Label)>,
}

const OPEN: ScopeIndex = ScopeIndex::MAX;

#[derive(Clone, Copy, Default)]
struct Point {
    scope: ScopeIndex,
    /// Counts statements through the whole module, from 1.
    time: u32,
}

#[derive(Default)]
pub struct Scopes {
    list: Vec<Scope>,
    definitions: SecondaryMap<Value, Point>,
    /// When each join is reached.
    join_times: SecondaryMap<Label, u32>,
    time: u32,
    function_start: u32,
    has_outliving_value: bool,
    exits: FxHashMap<Label, Vec<ScopeIndex>>,
    passed: FxHashMap<(Value, Label), Value>,
    new_params: FxHashMap<Label, Vec<Value>>,
    new_args: FxHashMap<ScopeIndex, Vec<Value>>,
}

impl Scopes {
    pub fn close(&mut self, module: &mut Module, function: FunctionId, body: &mut Region) -> Result<()> {
        // Without constructs nothing is outlived. The validator finds a value that belongs to another function.
        if body.constructs().next().is_none() {
            return Ok(());
        }
        self.list.clear();
        self.definitions.resize(module.value_count());
        self.time += 1;
        (self.function_start, self.has_outliving_value) = (self.time, false);
        self.survey_region(module, body, &module.functions[function].params, 0);
        if !self.has_outliving_value {
            return Ok(());
        }
        self.exits = FxHashMap::default();
        for (index, scope) in self.list.iter().enumerate() {
            if let Some((_, target)) = scope.exit {
                self.exits.entry(target).or_default().push(index as ScopeIndex);
            }
        }
        self.time = self.function_start;
        self.repair_region(module, body, &mut 0)?;
        self.attach_to_region(body, &mut 0);
        Ok(())
    }
}

/// The scopes of a construct's regions have the construct's own scope before them only if it is a loop.
fn has_own_scope(construct: &Construct) -> bool {
    matches!(construct.kind, ConstructKind::Loop(_))
}

/// The first walk: where everything is defined, and whether any use is out of scope.
impl Scopes {
    fn open(&mut self, parent: ScopeIndex, params: &[Value]) -> ScopeIndex {
        let scope = self.list.len() as ScopeIndex;
        self.list.push(Scope { parent, end: OPEN, way_out: None, exit: None });
        self.define(params, scope);
        scope
    }

    #[inline]
    fn define(&mut self, values: &[Value], scope: ScopeIndex) {
        for &value in values {
            self.definitions[value] = Point { scope, time: self.time };
        }
    }

    #[inline]
    fn check<'a>(&mut self, module: &Module, uses: impl IntoIterator<Item = &'a Value>) {
        uses.into_iter().for_each(|&value| self.has_outliving_value |= self.is_outliving(module, value));
    }

    #[inline]
    fn is_outliving(&self, module: &Module, value: Value) -> bool {
        let definition = self.definitions[value];
        let has_ended = self.list.get(definition.scope as usize).is_none_or(|scope| scope.end != OPEN);
        (module[value].place == Place::Local) & ((definition.time < self.function_start) | has_ended)
    }

    fn survey_region(&mut self, module: &Module, region: &Region, params: &[Value], parent: ScopeIndex) -> usize {
        let scope = self.open(parent, params);
        for statement in &region.statements {
            self.time += 1;
            match statement {
                Statement::Inst(inst) => {
                    self.has_outliving_value |= module.any_arg(*inst, |arg| self.is_outliving(module, arg));
                    self.define(&[*inst], scope);
                }
                Statement::Construct(construct) => self.survey_construct(module, construct, scope),
            }
        }
        self.time += 1;
        self.check(module, region.end.operands());
        self.list[scope as usize].exit = region.end.target().map(|target| (self.time, target));
        self.list[scope as usize].end = self.list.len() as ScopeIndex;
        scope as usize
    }

    fn survey_construct(&mut self, module: &Module, construct: &Construct, parent: ScopeIndex) {
        self.check(module, construct.operands());
        let to_merge = Some((construct.merge.label, parent));
        match &construct.kind {
            ConstructKind::Loop(cycle) => {
                let whole = self.open(parent, &cycle.head.params);
                let body = self.survey_region(module, &cycle.body, &[], whole);
                self.join_times[cycle.next.label] = self.time + 1;
                let continuing = self.survey_region(module, &cycle.continuing, &cycle.next.params, whole);
                self.list[body].way_out = Some((cycle.next.label, continuing as ScopeIndex));
                let end = self.list.len() as ScopeIndex;
                self.list[whole as usize] = Scope { parent, end, way_out: to_merge, exit: None };
            }
            ConstructKind::Switch { cases, .. } => {
                for case in cases {
                    let scope = self.survey_region(module, &case.body, &case.start.params, parent);
                    self.list[scope].way_out = to_merge;
                }
            }
            _ => {
                for region in construct.regions() {
                    let scope = self.survey_region(module, region, &[], parent);
                    self.list[scope].way_out = to_merge;
                }
            }
        }
        self.join_times[construct.merge.label] = self.time + 1;
        self.define(&construct.merge.params, parent);
    }
}

/// The second walk: each use gets a value that is in scope.
impl Scopes {
    fn repair_region(&mut self, module: &mut Module, region: &mut Region, next_scope: &mut ScopeIndex) -> Result<()> {
        let scope = *next_scope;
        *next_scope += 1;
        for mut statement in std::mem::take(&mut region.statements) {
            self.time += 1;
            let here = Point { scope, time: self.time };
            match &mut statement {
                Statement::Inst(inst) => self.repair_inst(module, *inst, here, &mut region.statements, 0)?,
                Statement::Construct(construct) => {
                    let span = construct.span;
                    for operand in construct.operands_mut() {
                        *operand = self
                            .reach(module, *operand, here, &mut region.statements, 0)
                            .map_err(|error| error.or_at(span))?;
                    }
                    *next_scope += ScopeIndex::from(has_own_scope(construct));
                    let had_final_test = has_final_test(construct);
                    for inner in construct.regions_mut() {
                        self.repair_region(module, inner, next_scope)?;
                    }
                    if let (ConstructKind::Loop(cycle), true) = (&mut construct.kind, had_final_test) {
                        keep_test_last(&mut cycle.continuing);
                    }
                }
            }
            region.statements.push(statement);
        }
        self.time += 1;
        for operand in region.end.operands_mut() {
            let (here, span) = (Point { scope, time: self.time }, module[*operand].span);
            *operand =
                self.reach(module, *operand, here, &mut region.statements, 0).map_err(|error| error.or_at(span))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn repair_inst(
        &mut self,
        module: &mut Module,
        inst: Value,
        here: Point,
        out: &mut Vec<Statement>,
        depth: u32,
    ) -> Result<()> {
        for index in 0..module.args(inst).len() {
            let (arg, span) = (module.args(inst)[index], module[inst].span);
            module.args_mut(inst)[index] =
                self.reach(module, arg, here, out, depth).map_err(|error| error.or_at(span))?;
        }
        Ok(())
    }

    fn contains(&self, outer: ScopeIndex, inner: ScopeIndex) -> bool {
        (outer..self.list[outer as usize].end).contains(&inner)
    }

    fn is_visible(&self, value: Value, here: Point) -> bool {
        let definition = self.definitions[value];
        (self.function_start..=here.time).contains(&definition.time) && self.contains(definition.scope, here.scope)
    }

    /// What stands for `value` here. Anything that must be computed again goes to `out`.
    fn reach(
        &mut self,
        module: &mut Module,
        value: Value,
        here: Point,
        out: &mut Vec<Statement>,
        depth: u32,
    ) -> Result<Value> {
        if module[value].place != Place::Local || self.is_visible(value, here) {
            return Ok(value);
        }
        if !is_recomputed(module, value) {
            return self.pass_out(module, value, here);
        }
        if depth > MAX_TYPE_DEPTH {
            return Err(over_limit!(Span::NONE, "a pointer is derived in more than {MAX_TYPE_DEPTH} steps"));
        }
        let again = module.duplicate(value);
        self.repair_inst(module, again, here, out, depth + 1)?;
        self.definitions[again] = here;
        out.push(Statement::Inst(again));
        Ok(again)
    }

    fn pass_out(&mut self, module: &mut Module, value: Value, here: Point) -> Result<Value> {
        if self.is_visible(value, here) {
            return Ok(value);
        }
        let not_dominated = || invalid!(Span::NONE, "a value is used on a path that does not define it");
        let definition = self.definitions[value];
        if !(self.function_start..=here.time).contains(&definition.time) {
            return Err(not_dominated());
        }
        let mut outermost = self.list[definition.scope as usize];
        while !self.contains(outermost.parent, here.scope) {
            outermost = self.list[outermost.parent as usize];
        }
        let (label, scope) =
            outermost.way_out.filter(|&(label, _)| self.join_times[label] <= here.time).ok_or_else(not_dominated)?;
        if let Some(&param) = self.passed.get(&(value, label)) {
            return Ok(param);
        }
        for exit in self.exits.get(&label).cloned().unwrap_or_default() {
            let time = self.list[exit as usize].exit.map_or(0, |(time, _)| time);
            let arg = self.pass_out(module, value, Point { scope: exit, time })?;
            self.new_args.entry(exit).or_default().push(arg);
        }
        let param = module.phi(module[value].ty, module[value].span);
        module[param].decorations = module.filter_decorations(module[value].decorations, |kind| {
            matches!(kind, Decoration::RelaxedPrecision | Decoration::NonUniform)
        });
        self.definitions[param] = Point { scope, time: self.join_times[label] };
        self.new_params.entry(label).or_default().push(param);
        self.passed.insert((value, label), param);
        Ok(param)
    }

    /// The third walk: the new parameters and arguments go to their joins and exits.
    fn attach_to_region(&mut self, region: &mut Region, next_scope: &mut ScopeIndex) {
        if let (Terminator::Exit { args, .. }, Some(new)) = (&mut region.end, self.new_args.remove(next_scope)) {
            args.extend(new);
        }
        *next_scope += 1;
        for construct in region.constructs_mut() {
            for join in construct.joins_mut() {
                join.params.extend(self.new_params.remove(&join.label).unwrap_or_default());
            }
            *next_scope += ScopeIndex::from(has_own_scope(construct));
            for inner in construct.regions_mut() {
                self.attach_to_region(inner, next_scope);
            }
        }
    }
}

/// Whether it is a loop whose continue construct ends with a branch that does nothing but choose an exit.
fn has_final_test(construct: &Construct) -> bool {
    let ConstructKind::Loop(cycle) = &construct.kind else { return false };
    let last = cycle.continuing.statements.last().and_then(Statement::as_construct);
    last.is_some_and(|test| test.merge.params.is_empty() && test.regions().all(|arm| arm.bare_exit().is_some()))
}

/// Moves what was computed again for the edges that leave a loop's final test to before that test.
#[inline(never)]
fn keep_test_last(continuing: &mut Region) {
    let statements = &mut continuing.statements;
    let Some(position) = statements.iter().rposition(|statement| statement.as_inst().is_none()) else { return };
    let mut test = statements.remove(position);
    if let Statement::Construct(test) = &mut test {
        test.regions_mut().for_each(|arm| statements.append(&mut arm.statements));
    }
    statements.push(test);
}

fn is_recomputed(module: &Module, value: Value) -> bool {
    let is_opaque =
        module.types.contains(module[value].ty, Contents::LOGICAL_POINTER | Contents::HANDLE | Contents::OTHER);
    match module[value].op {
        Op::Load => is_opaque && module.space(module.args(value)[0]) == Some(StorageClass::UniformConstant),
        Op::AccessChain | Op::InBoundsAccessChain | Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
            true
        }
        Op::ImageTexelPointer | Op::BufferPointerEXT | Op::SampledImage | Op::Image => true,
        Op::CopyObject => is_opaque,
        _ => false,
    }
}
