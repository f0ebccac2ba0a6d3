//! Removes the exits that a target cannot take in one jump.
//!
//! First an `If` or a case that is left from deep inside is wrapped in a `Block`, so that leaving it is a `break`.
//! Then a `break` or `continue` that crosses other breakable constructs sets a flag and leaves them one by one.

use spivot_ir::{
    Builder, Construct, ConstructKind, EntitySet, Label, Module, Region, Span, Statement, Terminator, Type, Value,
};

use crate::join_variables::Demoter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitRules {
    /// Falling off the end of a region, `break` and `continue`. A `Block` counts as a switch.
    CLike,
    /// The same in a language without `switch`. A `Block` is a loop that runs once, so no `continue` gets through it.
    WithoutSwitch,
    /// Also leaving a loop from a switch inside it, and branching out of a selection that declares no merge.
    Spirv,
}

/// A function that needs flags loses the parameters of its joins too.
pub fn flatten_exits(module: &mut Module, rules: ExitRules) {
    if !module.may_have_constructs() {
        return;
    }
    let mut demoter = Demoter::default();
    let mut far_targets = EntitySet::new();
    module.for_each_body(|module, _, body| {
        let mut flattener = Flattener { rules, frames: Vec::new(), far_targets: &mut far_targets, is_needed: false };
        flattener.survey(body);
        if flattener.is_needed {
            demoter.function(module, body);
            // Stores may have given a bare branch a body, and so a merge.
            flattener.survey(body);
            body.for_each_region_mut(&mut |region| wrap_far_targets(module, region, flattener.far_targets));
            flattener.add_flags(&mut Builder::new(module, Span::NONE), body);
        }
    });
}

/// One region of an enclosing construct.
#[derive(Clone, Default)]
struct Frame {
    /// Where running off the end leads.
    onward: Option<Label>,
    /// Where `break` leads.
    breaks_to: Option<Label>,
    /// The merge and `next` of the innermost loop.
    in_loop: Option<(Label, Label)>,
    /// The index of the frame of the innermost breakable construct.
    breakable: usize,
    /// The exits to take after this construct, each with the flag that asks for it.
    pending: Vec<(Label, Value)>,
}

struct Flattener<'a> {
    rules: ExitRules,
    frames: Vec<Frame>,
    far_targets: &'a mut EntitySet<Label>,
    is_needed: bool,
}

impl Flattener<'_> {
    fn frame_for(&self, construct: &Construct, region: usize) -> Frame {
        let around = self.frames.last();
        let outer = around.map_or_else(Frame::default, |frame| Frame { pending: Vec::new(), ..*frame });
        let (merge, breakable) = (construct.merge.label, self.frames.len());
        let onward = match &construct.kind {
            ConstructKind::If { .. } if self.rules == ExitRules::Spirv && construct.is_bare_branch() => outer.onward,
            ConstructKind::Loop(cycle) => Some([cycle.next.label, cycle.head.label][region]),
            ConstructKind::Switch { cases, .. } => cases.get(region + 1).map(|next| next.start.label),
            _ => Some(merge),
        };
        match &construct.kind {
            ConstructKind::If { .. } => Frame { onward, ..outer },
            ConstructKind::Loop(cycle) => {
                Frame { onward, breaks_to: Some(merge), in_loop: Some((merge, cycle.next.label)), breakable, ..outer }
            }
            _ if self.rules == ExitRules::WithoutSwitch => {
                Frame { onward, breaks_to: Some(merge), in_loop: None, breakable, ..outer }
            }
            _ => Frame { onward, breaks_to: Some(merge), breakable, ..outer },
        }
    }

    /// The target of the region's exit, if that takes more than one jump.
    fn far_exit(&self, region: &Region, construct_merge: Option<Label>) -> Option<Label> {
        let (target, frame) = (region.end.target()?, self.frames.last()?);
        let leaves_loop = |(merge, next)| target == next || target == merge && self.rules == ExitRules::Spirv;
        let is_direct = [frame.onward, construct_merge].contains(&Some(target))
            || frame.breaks_to == Some(target)
            || frame.in_loop.is_some_and(leaves_loop);
        (!is_direct).then_some(target)
    }

    fn survey(&mut self, region: &Region) {
        for construct in region.constructs() {
            for (index, inner) in construct.regions().enumerate() {
                self.frames.push(self.frame_for(construct, index));
                self.survey(inner);
                if let Some(target) = self.far_exit(inner, Some(construct.merge.label)) {
                    self.far_targets.insert(target);
                    self.is_needed = true;
                }
                self.frames.pop();
            }
        }
    }

    fn add_flags(&mut self, builder: &mut Builder, region: &mut Region) {
        let start = builder.statements.len();
        for statement in std::mem::take(&mut region.statements) {
            match statement {
                Statement::Construct(construct) => self.add_flags_to_construct(builder, construct),
                inst => builder.statements.push(inst),
            }
        }
        region.statements.extend(builder.statements.drain(start..));
    }

    fn add_flags_to_construct(&mut self, builder: &mut Builder, mut construct: Box<Construct>) {
        let frames: Vec<Frame> =
            (0..construct.regions().count()).map(|index| self.frame_for(&construct, index)).collect();
        let (merge, mut pending) = (construct.merge.label, Vec::new());
        for (frame, inner) in frames.into_iter().zip(construct.regions_mut()) {
            self.frames.push(Frame { pending, ..frame });
            self.add_flags(builder, inner);
            self.shorten_exit(builder, inner, Some(merge));
            pending = self.frames.pop().map(|frame| frame.pending).unwrap_or_default();
        }
        builder.span = construct.span;
        builder.statements.extend(pending.iter().map(|&(_, flag)| Statement::Inst(flag)));
        builder.statements.push(Statement::Construct(construct));
        for (target, flag) in pending {
            let (condition, merge) = (builder.load(flag), builder.new_join(Vec::new()));
            let mut then = Region::ending(Terminator::exit(target));
            // Inside the new `If`, running off the end no longer leads onward.
            let frame = self.frames.last().map_or_else(Frame::default, |frame| Frame {
                pending: Vec::new(),
                onward: None,
                ..*frame
            });
            self.frames.push(frame);
            self.shorten_exit(builder, &mut then, None);
            self.frames.pop();
            let otherwise = Region::ending(Terminator::exit(merge.label));
            builder.statements.push(Statement::construct(
                ConstructKind::If { condition, then, otherwise },
                merge,
                builder.span,
            ));
        }
    }

    /// Replaces a far exit by setting a flag and leaving the innermost breakable construct.
    #[inline(never)]
    fn shorten_exit(&mut self, builder: &mut Builder, region: &mut Region, construct_merge: Option<Label>) {
        let Some(target) = self.far_exit(region, construct_merge) else { return };
        let Some(&Frame { breaks_to: Some(merge), breakable, .. }) = self.frames.last() else { return };
        let pending = &mut self.frames[breakable].pending;
        let flag = pending.iter().find(|&&(label, _)| label == target).map(|&(_, flag)| flag).unwrap_or_else(|| {
            let unset = builder.bool(false);
            let flag = builder.variable(Type::BOOL, Some(unset));
            // It is declared before the construct, once all of that has been seen.
            builder.statements.pop();
            builder[flag].name = builder.symbol("is_leaving");
            pending.push((target, flag));
            flag
        });
        let set = builder.bool(true);
        builder.store(flag, set);
        region.statements.extend(builder.statements.pop());
        region.end = Terminator::exit(merge);
    }
}

/// Makes each far target in this region the merge of a `Block`.
fn wrap_far_targets(module: &mut Module, region: &mut Region, far_targets: &EntitySet<Label>) {
    for construct in region.constructs_mut() {
        let span = construct.span;
        match &mut construct.kind {
            ConstructKind::If { .. } if far_targets.contains(construct.merge.label) => {
                let (old, merge) = (construct.merge.label, module.new_join(Vec::new()));
                for arm in construct.regions_mut().filter(|arm| arm.end.target() == Some(old)) {
                    arm.end = Terminator::exit(merge.label);
                }
                let kind = std::mem::replace(&mut construct.kind, ConstructKind::Block(Region::default()));
                let inner = Construct { kind, merge, control: std::mem::take(&mut construct.control), span };
                let statements = vec![Statement::Construct(Box::new(inner))];
                construct.kind = ConstructKind::Block(Region { statements, end: Terminator::exit(old) });
            }
            ConstructKind::Switch { cases, .. } => {
                for index in 1..cases.len() {
                    if far_targets.contains(cases[index].start.label) {
                        let old = std::mem::replace(&mut cases[index].start, module.new_join(Vec::new()));
                        let block = Statement::construct(
                            ConstructKind::Block(std::mem::take(&mut cases[index - 1].body)),
                            old,
                            span,
                        );
                        cases[index - 1].body =
                            Region { statements: vec![block], end: Terminator::exit(cases[index].start.label) };
                    }
                }
            }
            _ => {}
        }
    }
}
