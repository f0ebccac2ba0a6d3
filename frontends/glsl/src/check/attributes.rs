//! Attributes of loops, branches and functions.

use smallvec::{SmallVec, smallvec};
use spivot_ir::spirv::{ExecutionMode, FunctionControl, LoopControl, SelectionControl, Version};

use super::{Checked, Checker, ensure};
use crate::language::{Extension as E, Gate};
use crate::syntax::Attribute;

const CONTROL_FLOW: Gate = Gate::any(&[E::EXT_control_flow_attributes, E::EXT_control_flow_attributes2]);
const ITERATIONS: Gate = Gate::any(&[E::EXT_control_flow_attributes2, E::EXT_control_flow_attributes]);
const FUNCTIONS: Gate = Gate::any(&[E::EXT_function_control_attributes]);

#[derive(Clone, Copy)]
enum Meaning {
    Selection(SelectionControl),
    /// With the least value of its argument, if it has one.
    Loop(LoopControl, Option<u32>),
    Function(FunctionControl),
    Mode(ExecutionMode),
}

#[rustfmt::skip]
const ATTRIBUTES: [(&str, Meaning, Gate); 18] = [
    ("unroll", Meaning::Loop(LoopControl::Unroll, None), CONTROL_FLOW),
    ("dont_unroll", Meaning::Loop(LoopControl::DontUnroll, None), CONTROL_FLOW),
    ("loop", Meaning::Loop(LoopControl::DontUnroll, None), CONTROL_FLOW),
    ("dependency_infinite", Meaning::Loop(LoopControl::DependencyInfinite, None), CONTROL_FLOW),
    ("dependency_length", Meaning::Loop(LoopControl::DependencyLength, Some(1)), CONTROL_FLOW),
    ("min_iterations", Meaning::Loop(LoopControl::MinIterations, Some(0)), ITERATIONS),
    ("max_iterations", Meaning::Loop(LoopControl::MaxIterations, Some(0)), ITERATIONS),
    ("iteration_multiple", Meaning::Loop(LoopControl::IterationMultiple, Some(1)), ITERATIONS),
    ("peel_count", Meaning::Loop(LoopControl::PeelCount, Some(0)), ITERATIONS),
    ("partial_count", Meaning::Loop(LoopControl::PartialCount, Some(0)), ITERATIONS),
    ("multiple_wait_queuesQCOM", Meaning::Loop(LoopControl::MultipleWaitQueuesQCOM, Some(0)), Gate::any(&[E::QCOM_multiple_wait_queues])),
    ("flatten", Meaning::Selection(SelectionControl::Flatten), CONTROL_FLOW),
    ("dont_flatten", Meaning::Selection(SelectionControl::DontFlatten), CONTROL_FLOW),
    ("branch", Meaning::Selection(SelectionControl::DontFlatten), CONTROL_FLOW),
    ("inline", Meaning::Function(FunctionControl::Inline), FUNCTIONS),
    ("noinline", Meaning::Function(FunctionControl::DontInline), FUNCTIONS),
    ("subgroup_uniform_control_flow", Meaning::Mode(ExecutionMode::SubgroupUniformControlFlowKHR), Gate::any(&[E::EXT_subgroup_uniform_control_flow])),
    ("maximally_reconverges", Meaning::Mode(ExecutionMode::MaximallyReconvergesKHR), Gate::any(&[E::EXT_maximal_reconvergence])),
];

fn first_version(control: LoopControl) -> Version {
    match control {
        LoopControl::DependencyInfinite | LoopControl::DependencyLength => Version(1, 1),
        _ if (LoopControl::MinIterations.0..=LoopControl::PartialCount.0).contains(&control.0) => Version(1, 4),
        _ => Version(1, 0),
    }
}

impl Checker<'_> {
    /// What `pick` makes of each attribute. One that is unknown or out of place is a hint, and only gets a warning.
    fn picked<'s, T>(
        &mut self,
        attributes: &'s [Attribute],
        pick: impl Fn(Meaning) -> Option<T>,
    ) -> Vec<(T, &'s Attribute)> {
        let mut found = Vec::new();
        for attribute in attributes {
            let (text, span) = (self.text(attribute.name), attribute.span);
            match ATTRIBUTES.iter().find(|row| row.0 == text).and_then(|row| Some((pick(row.1)?, row.2))) {
                Some((meaning, gate)) => found
                    .extend(self.require(gate, format_args!("`[[{text}]]`"), span).ok().map(|()| (meaning, attribute))),
                None => self.warn(span, format_args!("`[[{text}]]` means nothing here, and is ignored")),
            }
        }
        found
    }

    #[inline(never)]
    pub fn selection_control(&mut self, attributes: &[Attribute]) -> u32 {
        let picked =
            self.picked(
                attributes,
                |meaning| if let Meaning::Selection(control) = meaning { Some(control.0) } else { None },
            );
        picked.last().map_or(0, |last| last.0)
    }

    /// The mask and its literals.
    #[inline(never)]
    pub fn loop_control(&mut self, attributes: &[Attribute]) -> SmallVec<[u32; 2]> {
        let mut picked =
            self.picked(
                attributes,
                |meaning| if let Meaning::Loop(bit, least) = meaning { Some((bit, least)) } else { None },
            );
        // They are hints, which an older SPIR-V can do without.
        picked.retain(|each| self.language.spirv_version >= first_version(each.0.0));
        picked.sort_by_key(|each| each.0.0);
        picked.dedup_by_key(|each| each.0.0);
        let mut control: SmallVec<[u32; 2]> = smallvec![0];
        for ((bit, least), attribute) in picked {
            let is_optional = bit == LoopControl::MultipleWaitQueuesQCOM;
            match (least, self.tree.list(attribute.args)) {
                (Some(least), &[arg]) => control.extend(self.attribute_value(arg, least)),
                (Some(_), []) if is_optional => control.push(0),
                (None, []) => {}
                _ => {
                    self.warn(attribute.span, "this attribute has the wrong number of arguments, and is ignored");
                    continue;
                }
            }
            control[0] |= bit.0;
        }
        if control[0] & LoopControl::DontUnroll.0 != 0 {
            control[0] &= !LoopControl::Unroll.0;
        }
        control
    }

    fn attribute_value(&mut self, arg: crate::syntax::ExprId, least: u32) -> Checked<u32> {
        let operand = self.expression(arg)?;
        let number = self.constant_integer(&operand, "the argument of an attribute")?;
        ensure!(
            self,
            (least.into()..=u32::MAX.into()).contains(&number),
            operand.span,
            "this must be at least {least}"
        );
        Ok(number as u32)
    }

    pub fn function_attributes(&mut self, attributes: &[Attribute], index: usize) {
        let id = self.functions.list[index].id;
        for (meaning, attribute) in self
            .picked(attributes, |meaning| matches!(meaning, Meaning::Function(_) | Meaning::Mode(_)).then_some(meaning))
        {
            match meaning {
                Meaning::Function(control) => self.b.functions[id].control = control,
                Meaning::Mode(mode) if self.functions.main == Some(index) => {
                    _ = self.add_mode(mode, &[], attribute.span)
                }
                _ => _ = self.error(attribute.span, "this attribute is for `main`"),
            }
        }
    }
}
