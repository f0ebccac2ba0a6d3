//! Whether pointers into different buffers meet, which takes the full `VariablePointers` capability.

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::StorageClass;
use spivot_ir::{ConstructKind, FunctionId, Label, Module, Op, Place, Region, Terminator, TypeData, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Value),
    Result(FunctionId),
    /// Every pointer that is in a variable or a composite.
    Stored,
}

/// Sets of the pointers that can become one another.
struct Meetings<'a> {
    module: &'a Module,
    parents: FxHashMap<Node, Node>,
    /// Those that are more than a plain access chain.
    chosen: Vec<Node>,
}

pub fn are_buffers_mixed(module: &Module) -> bool {
    let mut meetings = Meetings { module, parents: FxHashMap::default(), chosen: Vec::new() };
    module.for_each_inst(|inst| meetings.add_inst(inst));
    module.function_order.iter().for_each(|&function| meetings.add_exits(function, &module.functions[function].body));
    let chosen: FxHashSet<Node> =
        std::mem::take(&mut meetings.chosen).into_iter().map(|it| meetings.find(it)).collect();
    let mut taken = FxHashSet::default();
    module.globals.iter().filter(|&&global| is_buffer_pointer(module, global)).any(|&buffer| {
        let set = meetings.find(Node::Value(buffer));
        let is_array = matches!(module.types[module.pointee(buffer)], TypeData::Array { .. });
        !taken.insert(set) || is_array && chosen.contains(&set)
    })
}

/// A null pointer is in no buffer.
fn is_buffer_pointer(module: &Module, value: Value) -> bool {
    module.space(value) == Some(StorageClass::StorageBuffer) && module[value].place != Place::Constant
}

impl Meetings<'_> {
    fn find(&mut self, mut node: Node) -> Node {
        while let Some(&parent) = self.parents.get(&node) {
            let grandparent = self.parents.get(&parent).copied().unwrap_or(parent);
            self.parents.insert(node, grandparent);
            node = grandparent;
        }
        node
    }

    fn join(&mut self, pointer: Value, other: Node, is_chosen: bool) {
        if is_buffer_pointer(self.module, pointer) {
            let (first, second) = (self.find(Node::Value(pointer)), self.find(other));
            self.parents.extend((first != second).then_some((second, first)));
            self.chosen.extend(is_chosen.then_some(first));
        }
    }

    fn pass(&mut self, args: &[Value], params: &[Value]) {
        args.iter().zip(params).for_each(|(&arg, &param)| self.join(arg, Node::Value(param), true));
    }

    fn add_inst(&mut self, inst: Value) {
        let (module, op, args) = (self.module, self.module[inst].op, self.module.args(inst));
        if let Some((callee, args)) = module.as_call(inst) {
            self.pass(args, &module.functions[callee].params);
            return self.join(inst, Node::Result(callee), true);
        }
        let is_compared = matches!(op, Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff);
        match op {
            Op::Load | Op::CompositeExtract => self.join(inst, Node::Stored, true),
            Op::Store => self.join(args[1], Node::Stored, true),
            Op::Variable | Op::CompositeConstruct | Op::CompositeInsert => {
                args.iter().for_each(|&arg| self.join(arg, Node::Stored, true))
            }
            _ if is_compared || is_buffer_pointer(module, inst) => {
                args.iter().for_each(|&arg| self.join(arg, Node::Value(inst), !op.is_access_chain()))
            }
            _ => {}
        }
    }

    fn add_exits(&mut self, function: FunctionId, body: &Region) {
        let mut joins: FxHashMap<Label, &[Value]> = FxHashMap::default();
        body.for_each_region(&mut |region| {
            for construct in region.constructs() {
                joins.extend(construct.joins().map(|join| (join.label, &join.params[..])));
                match &construct.kind {
                    ConstructKind::Loop(cycle) => self.pass(&cycle.initial, &cycle.head.params),
                    ConstructKind::Switch { cases, .. } => {
                        cases.iter().for_each(|case| self.pass(&case.initial, &case.start.params))
                    }
                    _ => {}
                }
            }
            match &region.end {
                Terminator::Exit { target, args } => self.pass(args, joins.get(target).unwrap_or(&&[][..])),
                &Terminator::Return(Some(value)) => self.join(value, Node::Result(function), true),
                _ => {}
            }
        });
    }
}
