//! Which writes can change what a read gives, for a walk that goes backwards through a function.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Effects, EntityRef, FunctionId, Module, Op, Place, SecondaryMap, Value};
use spivot_passes::VariableUses;

/// Counts statements in the order that they are written.
pub type Time = u32;
pub const NEVER: Time = Time::MAX;

/// Memory in different classes never overlaps.
#[derive(Clone, Copy)]
enum Class {
    Thread,
    Workgroup,
    /// Buffers and images. Two of them may be bound to the same memory.
    Device,
}

#[derive(Clone, Copy)]
enum Target {
    ReadOnly,
    /// A local variable that no other pointer can reach.
    Local(Value),
    /// A variable that pointers of unknown origin can reach too.
    Variable(Value, Class),
    Unknown(Class),
}

/// The time of the nearest write that follows the point that the walk has reached.
pub struct Writes<'a> {
    module: &'a Module,
    uses: &'a VariableUses,
    to_variable: Vec<Time>,
    /// Through a pointer of unknown origin, by class.
    to_unknown: [Time; 3],
    to_any: [Time; 3],
}

fn target(module: &Module, uses: &VariableUses, pointer: Value) -> Target {
    use StorageClass as Space;
    let root = module.root(pointer);
    let class = match module.space(pointer) {
        Some(Space::Uniform | Space::PushConstant | Space::UniformConstant | Space::Input) => return Target::ReadOnly,
        Some(Space::Function | Space::Private | Space::Output) => Class::Thread,
        Some(Space::Workgroup) => Class::Workgroup,
        _ => return Target::Unknown(Class::Device),
    };
    let is_block = || {
        module
            .types
            .as_struct(module.pointee(root))
            .is_some_and(|block| module.has(block.decorations, Decoration::Block))
    };
    match (module[root].op, module[root].place, class) {
        (Op::Variable, Place::Local, _) if !uses[root].escapes => Target::Local(root),
        // Workgroup blocks all lie on top of each other.
        (Op::Variable, _, Class::Workgroup) if is_block() => Target::Unknown(class),
        (Op::Variable, ..) => Target::Variable(root, class),
        _ => Target::Unknown(class),
    }
}

impl<'a> Writes<'a> {
    pub fn new(module: &'a Module, uses: &'a VariableUses) -> Writes<'a> {
        Writes {
            module,
            uses,
            to_variable: vec![NEVER; module.value_count()],
            to_unknown: [NEVER; 3],
            to_any: [NEVER; 3],
        }
    }

    fn pointer_args(&self, inst: Value) -> impl Iterator<Item = Value> + use<'a> {
        let module = self.module;
        module.args(inst).iter().copied().filter(move |&arg| module.pointer_type(arg).is_some())
    }

    fn note_target(&mut self, target: Target, time: Time) {
        if let Target::Local(variable) | Target::Variable(variable, _) = target {
            self.to_variable[variable.index()] = time;
        }
        if let Target::Variable(_, class) | Target::Unknown(class) = target {
            self.to_any[class as usize] = time;
        }
        if let Target::Unknown(class) = target {
            self.to_unknown[class as usize] = time;
        }
    }

    /// Records an instruction that writes.
    pub fn note(&mut self, inst: Value, time: Time) {
        if self.module[inst].op == Op::Store {
            return self.note_target(target(self.module, self.uses, self.module.args(inst)[0]), time);
        }
        for pointer in self.pointer_args(inst) {
            self.note_target(target(self.module, self.uses, pointer), time);
        }
        (self.to_unknown, self.to_any) = ([time; 3], [time; 3]);
    }

    fn next_to(&self, pointer: Value) -> Time {
        match target(self.module, self.uses, pointer) {
            Target::ReadOnly => NEVER,
            Target::Local(variable) => self.to_variable[variable.index()],
            Target::Variable(variable, class) => {
                self.to_variable[variable.index()].min(self.to_unknown[class as usize])
            }
            Target::Unknown(class) => self.to_any[class as usize],
        }
    }

    /// The time of the nearest write that may change the result of an instruction that reads.
    pub fn next_affecting(&self, inst: Value) -> Time {
        if self.module[inst].op == Op::Load {
            return self.next_to(self.module.args(inst)[0]);
        }
        self.pointer_args(inst).map(|pointer| self.next_to(pointer)).chain(self.to_any).min().unwrap_or(NEVER)
    }
}

/// The effects that a caller can observe of each function.
pub struct CallEffects(SecondaryMap<FunctionId, Effects>);

impl CallEffects {
    pub fn new(module: &Module, uses: &VariableUses) -> CallEffects {
        let mut calls = CallEffects(SecondaryMap::new());
        if !module.may_use(Op::FunctionCall) {
            return calls;
        }
        // The last function has no caller.
        for &function in module.function_order.iter().rev().skip(1).rev() {
            let mut effects = Effects::empty();
            module.functions[function].body.for_each_inst(&mut |inst| {
                let is_access = matches!(module[inst].op, Op::Load | Op::Store);
                if !is_access
                    || !matches!(target(module, uses, module.args(inst)[0]), Target::Local(_) | Target::ReadOnly)
                {
                    effects |= calls.of(module, inst);
                }
            });
            calls.0[function] = effects;
        }
        calls
    }

    /// The effects of any instruction.
    #[inline(always)]
    pub fn of(&self, module: &Module, inst: Value) -> Effects {
        match module[inst].op {
            Op::FunctionCall if let Some((callee, _)) = module.as_call(inst) => self.0[callee],
            _ => module.effects(inst),
        }
    }
}
