//! Structured control flow.
//!
//! A region is a list of statements and one terminator. A value can be used later in its own region and in the
//! regions nested there; it leaves only as an argument of an `Exit`, which becomes a parameter of the `Join` that
//! the exit names.

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use crate::{Module, Span, Value};

/// Names a `Join`. Unique in the module; see `Module::new_join`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "^");

/// A point where paths meet. Its parameters are `Phi` nodes.
#[derive(Clone, Debug)]
pub struct Join {
    pub label: Label,
    pub params: Vec<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    pub statements: Vec<Statement>,
    pub end: Terminator,
}

#[derive(Clone, Debug)]
pub enum Statement {
    /// A local `Variable` may stand anywhere. It is a new variable each time, initialised by any value in scope.
    Inst(Value),
    Construct(Box<Construct>),
}

#[derive(Clone, Debug, Default)]
pub enum Terminator {
    /// Goes to the `merge` of any enclosing construct, from a loop's body to its `next`, from its `continuing` to its
    /// `head`, or from a case to the `start` of the following one.
    Exit {
        target: Label,
        args: Vec<Value>,
    },
    Return(Option<Value>),
    /// Also what follows an instruction that ends the invocation (`Op::is_abort`).
    #[default]
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: ConstructKind,
    /// The point after the construct. Its parameters are the construct's results.
    pub merge: Join,
    /// The selection or loop control mask and its literals. Empty if the source declared no merge here, which
    /// allows a writer to leave it out.
    pub control: SmallVec<[u32; 2]>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ConstructKind {
    If {
        condition: Value,
        then: Region,
        otherwise: Region,
    },
    Loop(Loop),
    /// Exactly one case is the default.
    Switch {
        selector: Value,
        cases: Vec<Case>,
    },
    /// Runs once: a target for forward exits.
    Block(Region),
}

/// The parameters of `head` are in scope in both regions; values of `body` reach `continuing` only through `next`.
/// `continuing` ends with the one exit to `head`. It may leave the loop only by its last statement: an `If` without
/// results whose arms are nothing but exits, one to the loop's merge and one to its own.
#[derive(Clone, Debug)]
pub struct Loop {
    pub head: Join,
    /// The arguments for `head` on entry.
    pub initial: Vec<Value>,
    pub body: Region,
    pub next: Join,
    pub continuing: Region,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// The selector's bits, extended with zeros.
    pub values: Vec<u64>,
    pub is_default: bool,
    pub start: Join,
    /// The arguments for `start` when the selector chooses this case.
    pub initial: Vec<Value>,
    pub body: Region,
}

impl Loop {
    /// Leaves the continuing region with nothing but the back edge. What it held is then free of its restrictions.
    pub fn move_continuing_into_body(&mut self, module: &mut Module) {
        let params: Vec<Value> = self.head.params.iter().map(|&param| module.duplicate(param)).collect();
        // The old back edges keep their label, which now names the way into the empty region.
        let label = std::mem::replace(&mut self.head.label, module.new_join(Vec::new()).label);
        let back_edge = Region::ending(Terminator::Exit { target: self.head.label, args: params.clone() });
        let old_next = std::mem::replace(&mut self.next, Join { label, params });
        let old_body = std::mem::replace(&mut self.body, std::mem::replace(&mut self.continuing, back_edge));
        self.body.statements.insert(0, Statement::construct(ConstructKind::Block(old_body), old_next, Span::NONE));
    }
}

impl Terminator {
    pub fn exit(target: Label) -> Terminator {
        Terminator::Exit { target, args: Vec::new() }
    }

    pub fn target(&self) -> Option<Label> {
        if let Terminator::Exit { target, .. } = self { Some(*target) } else { None }
    }

    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Exit { args, .. } => args,
            Terminator::Return(value) => value.as_slice(),
            Terminator::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::Exit { args, .. } => args,
            Terminator::Return(value) => value.as_mut_slice(),
            Terminator::Unreachable => &mut [],
        }
    }
}

impl Statement {
    /// Appends an instruction. `Vec::push` would build the statement on the stack, and wait for that to copy it.
    #[inline]
    pub fn push_inst(statements: &mut Vec<Statement>, inst: Value) {
        statements.extend(std::iter::once(inst).map(Statement::Inst));
    }

    pub fn construct(kind: ConstructKind, merge: Join, span: Span) -> Statement {
        Statement::Construct(Box::new(Construct { kind, merge, control: SmallVec::new(), span }))
    }

    #[inline]
    pub fn as_inst(&self) -> Option<Value> {
        if let Statement::Inst(value) = self { Some(*value) } else { None }
    }

    #[inline]
    pub fn as_construct(&self) -> Option<&Construct> {
        if let Statement::Construct(construct) = self { Some(construct) } else { None }
    }
}

/// What a construct has by its kind, then what each of its cases has. Every walk uses it, and a chain of adapters is slow.
struct Parts<T, I> {
    first: Option<T>,
    second: Option<T>,
    of_cases: I,
}

impl<T, I: Iterator<Item = T>> Iterator for Parts<T, I> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        std::mem::replace(&mut self.first, self.second.take()).or_else(|| self.of_cases.next())
    }
}

impl<T, I: DoubleEndedIterator<Item = T>> DoubleEndedIterator for Parts<T, I> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.of_cases.next_back().or_else(|| self.second.take()).or_else(|| self.first.take())
    }
}

/// Defines an accessor once for shared and for mutable access.
macro_rules! accessors {
    ($regions:ident, $joins:ident, $operands:ident, $iter:ident $(, $mutable:tt)?) => {
        /// The regions, in the order that they are written.
        #[inline]
        pub fn $regions(&$($mutable)? self) -> impl DoubleEndedIterator<Item = &$($mutable)? Region> {
            let ([first, second], cases): (_, &$($mutable)? [Case]) = match &$($mutable)? self.kind {
                ConstructKind::If { then, otherwise, .. } => ([Some(then), Some(otherwise)], Default::default()),
                ConstructKind::Loop(Loop { body, continuing, .. }) => ([Some(body), Some(continuing)], Default::default()),
                ConstructKind::Block(body) => ([Some(body), None], Default::default()),
                ConstructKind::Switch { cases, .. } => ([None, None], cases),
            };
            Parts { first, second, of_cases: cases.$iter().map(|case| &$($mutable)? case.body) }
        }

        /// The joins inside the construct, then its merge.
        #[inline]
        pub fn $joins(&$($mutable)? self) -> impl Iterator<Item = &$($mutable)? Join> {
            let ([first, second], cases): (_, &$($mutable)? [Case]) = match &$($mutable)? self.kind {
                ConstructKind::Loop(Loop { head, next, .. }) => ([Some(head), Some(next)], Default::default()),
                ConstructKind::Switch { cases, .. } => ([None, None], cases),
                _ => ([None, None], Default::default()),
            };
            let of_cases = cases.$iter().map(|case| &$($mutable)? case.start);
            Parts { first, second, of_cases }.chain(Some(&$($mutable)? self.merge))
        }

        /// The values that the construct reads on entry.
        #[inline]
        pub fn $operands(&$($mutable)? self) -> impl Iterator<Item = &$($mutable)? Value> {
            let (single, initial, cases): (_, &$($mutable)? [Value], &$($mutable)? [Case]) = match &$($mutable)? self.kind {
                ConstructKind::If { condition, .. } => (Some(condition), Default::default(), Default::default()),
                ConstructKind::Loop(Loop { initial, .. }) => (None, initial, Default::default()),
                ConstructKind::Switch { selector, cases } => (Some(selector), Default::default(), cases),
                ConstructKind::Block(_) => (None, Default::default(), Default::default()),
            };
            single.into_iter().chain(initial).chain(cases.$iter().flat_map(|case| case.initial.$iter()))
        }
    };
}

impl Construct {
    accessors!(regions, joins, operands, iter);
    accessors!(regions_mut, joins_mut, operands_mut, iter_mut, mut);

    /// Whether it is an `If` without a declared merge, of which one arm only exits and the other only goes on.
    pub fn is_bare_branch(&self) -> bool {
        let ConstructKind::If { then, otherwise, .. } = &self.kind else { return false };
        let goes_on = |arm: &Region| arm.bare_exit().map(|target| target == self.merge.label);
        self.control.is_empty()
            && self.merge.params.is_empty()
            && matches!((goes_on(then), goes_on(otherwise)), (Some(true), Some(false)) | (Some(false), Some(true)))
    }
}

impl Region {
    pub fn ending(end: Terminator) -> Region {
        Region { statements: Vec::new(), end }
    }

    /// The target, if the region does nothing but exit.
    pub fn bare_exit(&self) -> Option<Label> {
        self.end.target().filter(|_| self.statements.is_empty())
    }

    pub fn constructs(&self) -> impl DoubleEndedIterator<Item = &Construct> {
        self.statements.iter().filter_map(Statement::as_construct)
    }

    pub fn constructs_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Construct> {
        self.statements.iter_mut().filter_map(|statement| match statement {
            Statement::Construct(construct) => Some(&mut **construct),
            Statement::Inst(_) => None,
        })
    }

    /// Visits this region, then each one nested in it.
    pub fn for_each_region<'a>(&'a self, visit: &mut impl FnMut(&'a Region)) {
        visit(self);
        for construct in self.constructs() {
            for region in construct.regions() {
                region.for_each_region(visit);
            }
        }
    }

    /// Visits the nested regions first, so that what `visit` adds is not visited.
    pub fn for_each_region_mut(&mut self, visit: &mut impl FnMut(&mut Region)) {
        for construct in self.constructs_mut() {
            for region in construct.regions_mut() {
                region.for_each_region_mut(visit);
            }
        }
        visit(self);
    }

    /// Visits every instruction in the order written, which has definitions before their uses.
    pub fn for_each_inst(&self, visit: &mut impl FnMut(Value)) {
        for statement in &self.statements {
            match statement {
                Statement::Inst(value) => visit(*value),
                Statement::Construct(construct) => {
                    for region in construct.regions() {
                        region.for_each_inst(visit);
                    }
                }
            }
        }
    }

    pub fn any_inst(&self, holds: &mut impl FnMut(Value) -> bool) -> bool {
        for statement in &self.statements {
            let is_found = match statement {
                Statement::Inst(value) => holds(*value),
                Statement::Construct(construct) => construct.regions().any(|region| region.any_inst(holds)),
            };
            if is_found {
                return true;
            }
        }
        false
    }

    /// Visits every operand of an instruction, a construct or a terminator, some of them twice.
    pub fn for_each_operand(&self, module: &Module, visit: &mut impl FnMut(Value)) {
        for statement in &self.statements {
            match statement {
                Statement::Inst(inst) => module.for_each_arg_loosely(*inst, &mut *visit),
                Statement::Construct(construct) => {
                    construct.operands().for_each(|&operand| visit(operand));
                    construct.regions().for_each(|region| region.for_each_operand(module, visit));
                }
            }
        }
        self.end.operands().iter().for_each(|&operand| visit(operand));
    }

    /// Visits every operand that belongs to a construct or a terminator, not to an instruction.
    pub fn for_each_control_operand(&self, visit: &mut impl FnMut(Value)) {
        for construct in self.constructs() {
            construct.operands().for_each(|&operand| visit(operand));
            construct.regions().for_each(|region| region.for_each_control_operand(visit));
        }
        self.end.operands().iter().for_each(|&operand| visit(operand));
    }
}
