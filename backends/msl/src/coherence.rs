//! Moves `Coherent` and `Volatile` from buffers to the accesses that may reach them.
//!
//! The printer casts the address at each such access. Pointer types then need no qualifiers, so a pointer can be
//! selected between a coherent buffer and another one.

use spivot_ir::spirv::{Decoration, MemoryAccess, StorageClass};
use spivot_ir::{
    Builder, Decorations, EntitySet, MemoryOperands, Module, Op, OpSet, Result, Rewrite, SecondaryMap, Type, TypeData,
    Value,
};
use spivot_passes::VariableUses;

use crate::target::{Feature, Target};

/// On a `Load` or `Store` of device memory after this pass: it is printed `coherent(device)`.
pub const COHERENT: MemoryAccess = MemoryAccess::NonPrivatePointer;

/// The roots of the pointers that have a coherent or volatile access.
pub struct OrderedRoots(EntitySet<Value>);

impl OrderedRoots {
    /// Metal's structs, arrays and matrices cannot be copied to or from volatile memory.
    pub fn needs_split(&self, module: &Module, pointer: Value) -> bool {
        !self.0.is_empty()
            && !matches!(module.types[module.pointee(pointer)], TypeData::Vector { .. })
            && self.0.contains(module.root(pointer))
    }
}

/// Also turns each `CopyMemory` into a load and a store.
pub fn mark_accesses(module: &mut Module, target: Target) -> Result<OrderedRoots> {
    static ACCESSES: OpSet = OpSet::of(&[Op::Load, Op::Store]);
    if !module.may_have_any(&[Decoration::Coherent, Decoration::Volatile])
        && !module.may_use(Op::CopyMemory)
        && !module.ops_with_literals().intersects(&ACCESSES)
    {
        return Ok(OrderedRoots(EntitySet::new()));
    }
    let buffers =
        module.globals.iter().copied().filter(|&global| module.space(global) == Some(StorageClass::StorageBuffer));
    let mut declared = Declared::default();
    let ordered: Vec<Value> =
        buffers.filter(|&buffer| declared.of_pointer(module, buffer) != MemoryAccess::None).collect();
    let mut marker = Marker { target, of_variable_pointers: MemoryAccess::None, roots: EntitySet::new(), declared };
    if !ordered.is_empty() {
        let uses = VariableUses::new(module);
        let mut is_passed = EntitySet::new();
        module.for_each_inst(|inst| {
            is_passed.extend(module.as_call(inst).iter().flat_map(|(_, args)| *args).map(|&arg| module.root(arg)))
        });
        let reachable = ordered.iter().filter(|&&buffer| uses[buffer].escapes || is_passed.contains(buffer));
        marker.of_variable_pointers =
            reachable.fold(MemoryAccess::None, |all, &buffer| all | marker.declared.of_pointer(module, buffer));
    }
    module.rewrite(|builder, inst| Ok(marker.mark(builder, inst)))?;
    Ok(OrderedRoots(marker.roots))
}

fn order_of(module: &Module, decorations: Decorations) -> MemoryAccess {
    let bit = |decoration, access: MemoryAccess| if module.has(decorations, decoration) { access.0 } else { 0 };
    MemoryAccess(bit(Decoration::Coherent, COHERENT) | bit(Decoration::Volatile, MemoryAccess::Volatile))
}

/// What decorations ask for, remembered by type since a block may have many members.
#[derive(Default)]
struct Declared(SecondaryMap<Type, Option<MemoryAccess>>);

impl Declared {
    /// Those of the pointer, and of any member at any depth of what it points to.
    fn of_pointer(&mut self, module: &Module, pointer: Value) -> MemoryAccess {
        order_of(module, module[pointer].decorations) | self.of_members(module, module.pointee(pointer))
    }

    fn of_members(&mut self, module: &Module, ty: Type) -> MemoryAccess {
        let order = self.0[ty].unwrap_or_else(|| {
            let members = module.types.members(module.types.innermost_element(ty));
            members.iter().fold(MemoryAccess::None, |all, member| {
                all | order_of(module, member.decorations) | self.of_members(module, member.ty)
            })
        });
        *self.0[ty].insert(order)
    }
}

struct Marker {
    target: Target,
    /// What any buffer that a variable pointer can point into asks for.
    of_variable_pointers: MemoryAccess,
    roots: EntitySet<Value>,
    declared: Declared,
}

impl Marker {
    fn operands(&mut self, module: &Module, pointer: Value, old: MemoryOperands) -> MemoryOperands {
        let space = module.space(pointer);
        let mut mask = MemoryAccess(old.mask.0 & MemoryAccess::Volatile.0);
        if matches!(space, Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer)) {
            let root = module.root(pointer);
            let is_variable_pointer = space == Some(StorageClass::StorageBuffer) && module[root].op != Op::Variable;
            mask = mask
                | self.declared.of_pointer(module, root)
                | MemoryAccess(old.mask.0 & COHERENT.0)
                | if is_variable_pointer { self.of_variable_pointers } else { MemoryAccess::None };
            if mask.intersects(COHERENT) && !self.target.has(Feature::COHERENT_QUALIFIER) {
                mask = MemoryAccess::Volatile;
            }
        } else if space != Some(StorageClass::Workgroup) {
            // Nothing else can change an invocation's own memory, or memory that is only read.
            mask = MemoryAccess::None;
        }
        if mask != MemoryAccess::None {
            self.roots.insert(module.root(pointer));
        }
        MemoryOperands { mask, ..MemoryOperands::default() }
    }

    fn mark(&mut self, builder: &mut Builder, inst: Value) -> Rewrite {
        match (builder[inst].op, builder.args(inst)) {
            (op @ (Op::Load | Op::Store), &[pointer, ..]) => {
                let old = builder.memory_operands(inst);
                let new = self.operands(builder, pointer, old);
                if new != old || !builder.literals(inst).is_empty() {
                    let args = builder.copy_args(inst);
                    builder.redefine(inst, op, &args[..1 + usize::from(op == Op::Store)], &new.encode().1);
                }
                Rewrite::Keep
            }
            (Op::CopyMemory, &[target, source, ..]) => {
                let (for_target, for_source) = builder.copy_operands(inst);
                let value = builder.load_with(source, self.operands(builder, source, for_source));
                builder.store_with(target, value, self.operands(builder, target, for_target));
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        }
    }
}
