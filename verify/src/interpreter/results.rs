//! Turns the machine's memory into an `Outcome`.

use std::borrow::Cow;

use spivot_ir::spirv::ExecutionModel;
use spivot_ir::{Result, Span, over_limit};

use super::cells::{Cause, Cell, Doubt};
use super::machine::Machine;
use super::objects::MAX_BYTES;
use super::races::Access;
use crate::{Channel, Contents, Fault, FaultKind, Key, Outcome, Store};

impl Machine<'_> {
    pub fn prepare_outputs(&mut self) -> Result<()> {
        let shader = self.program.shader;
        let size = 8 * self.scene.work.invocations(shader.workgroup_size);
        if size * shader.interface.outputs.len() as u64 > MAX_BYTES * 4 {
            return Err(over_limit!(
                shader.entry().span,
                "the outputs of so many invocations are too large: the limit is {} MiB",
                (MAX_BYTES * 4) >> 20
            ));
        }
        let discards = (shader.entry().stage == ExecutionModel::Fragment).then_some(Channel::DISCARDED);
        for channel in shader.interface.outputs.iter().map(|output| output.channel).chain(discards) {
            let contents =
                Contents { bytes: vec![0; size as usize], undefined: vec![true; size as usize], stores: Vec::new() };
            self.outcome.memory.insert(Key::Output(channel), contents);
        }
        Ok(())
    }

    /// Of the batch that has just run.
    pub fn collect_outputs(&mut self) {
        let mut memory = std::mem::take(&mut self.outcome.memory);
        if let Some(discards) = memory.get_mut(&Key::Output(Channel::DISCARDED)) {
            for lane in self.lanes.iter().filter(|lane| !lane.is_filler && (lane.is_discarded || !lane.is_lost)) {
                put(discards, lane.invocation, Cell::defined(lane.is_discarded.into()), lane.discarded_at);
            }
        }
        for output in &self.program.shader.interface.outputs {
            let Some(contents) = memory.get_mut(&Key::Output(output.channel)) else { continue };
            for lane in 0..self.lanes.len() {
                let (state, object) = (self.lanes[lane], &self.objects.all[self.object_of(output.variable)]);
                if state.is_helper() || state.is_lost {
                    continue;
                }
                let at = lane * object.lane_stride + output.offset as usize;
                let mut cell = object.read(at, output.scalar.bytes() as usize);
                let store = object.history.as_ref().and_then(|history| history.store_at(at));
                if store.is_none() && self.module.args(output.variable).is_empty() {
                    cell = Cell::undefined(Cause::Unspecified, output.variable);
                }
                let span = self.module[store.map_or(output.variable, |store| store.inst)].span;
                put(contents, state.invocation, Cell { bits: output.widen(cell.bits), ..cell }, span);
                self.check_initialised(cell.doubt, store);
            }
        }
        self.outcome.memory = memory;
    }

    pub fn finish(mut self) -> Outcome {
        self.outcome
            .memory
            .values_mut()
            .for_each(|contents| contents.stores.sort_unstable_by_key(|store| store.offset));
        for object in std::mem::take(&mut self.objects.all) {
            let (Some(key), Cow::Owned(bytes), Some(history)) = (object.key, object.bytes, object.history) else {
                continue;
            };
            let mut stores = Vec::new();
            for (at, store) in history.stores() {
                self.check_initialised(object.doubts.get(at).copied().unwrap_or_default(), Some(store));
                stores.push(Store {
                    offset: at as u32,
                    invocation: store.invocation,
                    span: self.module[store.inst].span,
                });
            }
            let undefined = object.doubts.iter().map(|&doubt| doubt != Doubt::NONE).collect();
            self.outcome.memory.insert(key, Contents { bytes, undefined, stores });
        }
        self.outcome
    }

    fn check_initialised(&mut self, doubt: Doubt, store: Option<Access>) {
        let Some(store) = store.filter(|_| doubt.cause() == Some(Cause::Uninitialised)) else { return };
        let (module, source) = (self.module, doubt.source());
        let fault = Fault {
            kind: FaultKind::Uninitialised,
            span: module[store.inst].span,
            invocation: store.invocation,
            message: String::new(),
            related: Some((module[source].span, "it is declared here")).filter(|&(span, _)| span != Span::NONE),
        };
        self.add_fault(fault, || match module.name(source) {
            "" => "this stores an uninitialised value in an output".into(),
            name => format!("this stores the uninitialised value of `{name}` in an output"),
        });
    }
}

fn put(contents: &mut Contents, invocation: u32, cell: Cell, span: Span) {
    let at = 8 * invocation as usize;
    contents.bytes[at..at + 8].copy_from_slice(&cell.bits.to_le_bytes());
    contents.undefined[at..at + 8].fill(!cell.is_defined());
    contents.stores.push(Store { offset: at as u32, invocation, span });
}
