//! Before SPIR-V 1.3 a storage buffer is a `Uniform` variable whose struct is a `BufferBlock`, unless an extension
//! brings the `StorageBuffer` class.

use spivot_ir::spirv::{Class, Decoration, StorageClass};
use spivot_ir::{EntitySet, Module, Op, Place, Scalar, Type, TypeData, Value};

/// The structs to write as `BufferBlock`, or `None` if the module needs the storage class or its source used it.
pub fn buffer_blocks(module: &Module) -> Option<EntitySet<Type>> {
    let names_class = |name| matches!(name, "SPV_KHR_storage_buffer_storage_class" | "SPV_KHR_variable_pointers");
    if module.origin.extensions.iter().any(|&name| names_class(module.str(name))) || needs_class(module) {
        return None;
    }
    let (mut blocks, mut others) = (EntitySet::new(), Vec::new());
    for ty in module.types.all() {
        let pointer = match module.types[ty] {
            // 8-bit storage came after the class, and is defined only for it.
            TypeData::Scalar(Scalar::Int { bits: 8, .. }) => return None,
            TypeData::Pointer(pointer) if pointer.space != StorageClass::StorageBuffer => pointer,
            _ => continue,
        };
        others.push(module.types.innermost_element(pointer.pointee));
    }
    for &variable in module.globals.iter().filter(|&&global| is_buffer_pointer(module, global)) {
        let block = module.types.innermost_element(module.pointee(variable));
        // `BufferBlock` takes the place of `Block`. Without either the buffer would be a uniform one.
        module.types.as_struct(block).filter(|it| module.has(it.decorations, Decoration::Block))?;
        blocks.insert(block);
    }
    // One struct cannot be both a `Block` and a `BufferBlock`.
    others.iter().all(|&other| !blocks.contains(other)).then_some(blocks)
}

fn is_buffer_pointer(module: &Module, value: Value) -> bool {
    module.space(value) == Some(StorageClass::StorageBuffer)
}

/// Whether a buffer pointer is made or used in a way that a `Uniform` pointer cannot be.
fn needs_class(module: &Module) -> bool {
    let mut is_needed = module.may_use(Op::UntypedVariableKHR);
    let mut note = |value| is_needed |= is_buffer_pointer(module, value);
    module.bodies().for_each(|body| body.for_each_control_operand(&mut note));
    module.for_each_inst(|inst| {
        let op = module[inst].op;
        let is_derived = op.is_access_chain() || op == Op::CopyObject;
        let plain_operands = match op {
            Op::CopyMemory | Op::GlslModf | Op::GlslFrexp => 2,
            Op::Load | Op::Store | Op::ArrayLength => 1,
            _ => usize::from(is_derived || op.class() == Class::Atomic),
        };
        let result = Some(inst).filter(|_| !is_derived);
        let (plain, others) = module.args(inst).split_at(plain_operands.min(module.args(inst).len()));
        let null_or_undefined = plain.iter().filter(|&&arg| module[arg].place == Place::Constant);
        null_or_undefined.chain(others).copied().chain(result).for_each(&mut note);
    });
    is_needed
}
