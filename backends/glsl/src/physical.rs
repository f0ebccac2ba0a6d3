//! A buffer reference has no `&` and no comparison, so physical pointers are computed as 64-bit addresses.

use spivot_ir::spirv::StorageClass;
use spivot_ir::{Builder, Contents, EntitySet, Module, Op, Result, Rewrite, Scalar, Span, Type, Value, unsupported};
use spivot_passes::{convert, with_sign};

pub fn is_physical(module: &Module, pointer: Value) -> bool {
    module.space(pointer) == Some(StorageClass::PhysicalStorageBuffer)
}

/// Afterwards a physical access chain is only ever accessed, and is never a value.
pub fn compute_addresses(module: &mut Module) -> Result<()> {
    if !module.types.may_contain(Contents::PHYSICAL_POINTER) {
        return Ok(());
    }
    let mut values = EntitySet::new();
    module.bodies().for_each(|body| body.for_each_control_operand(&mut |operand| _ = values.insert(operand)));
    module.for_each_inst(|inst| values.extend(value_operands(module, inst).iter().copied()));
    module.rewrite(|builder, inst| {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        if !args.first().is_some_and(|&first| is_physical(builder, first)) {
            return Ok(Rewrite::Keep);
        }
        Ok(Rewrite::Replace(match op {
            Op::AccessChain | Op::InBoundsAccessChain if values.contains(inst) => {
                let (root, indices) = builder.path(inst);
                let start = address(builder, root);
                let end = follow(builder, start, builder.pointee(root), &indices)?;
                builder.emit(Op::ConvertUToPtr, ty, &[end])
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let (start, stride) = (address(builder, args[0]), stride(builder, args[0])?);
                let stepped = advance(builder, start, args[1], stride);
                if values.contains(inst) || args.len() == 2 {
                    let end = follow(builder, stepped, builder.pointee(args[0]), &args[2..])?;
                    builder.emit(Op::ConvertUToPtr, ty, &[end])
                } else {
                    let base = builder.emit(Op::ConvertUToPtr, builder[args[0]].ty, &[stepped]);
                    builder.emit(Op::AccessChain, ty, &[&[base], &args[2..]].concat())
                }
            }
            Op::PtrEqual | Op::PtrNotEqual => {
                let addresses = [address(builder, args[0]), address(builder, args[1])];
                builder.test(if op == Op::PtrEqual { Op::IEqual } else { Op::INotEqual }, &addresses)
            }
            Op::PtrDiff => {
                let (addresses, stride) =
                    ([address(builder, args[0]), address(builder, args[1])], stride(builder, args[0])?);
                let long = builder.types.scalar(Scalar::int(64, true));
                let (bytes, stride) = (builder.emit(Op::ISub, long, &addresses), builder.constant(long, stride));
                let count = builder.apply(Op::SDiv, &[bytes, stride]);
                convert(builder, ty, count)
            }
            _ => return Ok(Rewrite::Keep),
        }))
    })
}

/// The operands of which a pointer is kept or computed with, not accessed.
pub fn value_operands(module: &Module, inst: Value) -> &[Value] {
    let args = module.args(inst);
    match module[inst].op {
        Op::Store => &args[1..],
        Op::Variable
        | Op::Select
        | Op::FunctionCall
        | Op::Bitcast
        | Op::ConvertPtrToU
        | Op::CompositeConstruct
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::PtrEqual
        | Op::PtrNotEqual
        | Op::PtrDiff
        | Op::ExtInst => args,
        _ => &[],
    }
}

fn stride(module: &Module, pointer: Value) -> Result<u64> {
    let stride = module.pointer_type(pointer).and_then(|pointer| pointer.stride).filter(|&stride| stride != 0);
    stride.map(u64::from).ok_or_else(|| unsupported!(Span::NONE, "this pointer is stepped, and its type has no stride"))
}

fn address(builder: &mut Builder, pointer: Value) -> Value {
    let ty = builder.types.scalar(Scalar::int(64, false));
    match (builder[pointer].op, builder.args(pointer)) {
        (Op::ConvertUToPtr, &[address]) if builder[address].ty == ty && builder.name(pointer).is_empty() => address,
        (Op::ConstantNull, _) => builder.constant(ty, 0),
        _ => builder.emit(Op::ConvertPtrToU, ty, &[pointer]),
    }
}

fn add_bytes(builder: &mut Builder, address: Value, bytes: u64) -> Value {
    let (op, distance) = if (bytes as i64) < 0 { (Op::ISub, bytes.wrapping_neg()) } else { (Op::IAdd, bytes) };
    let distance = builder.module.constant(builder.module[address].ty, distance);
    if bytes == 0 { address } else { builder.apply(op, &[address, distance]) }
}

/// An index is signed, whatever its type says.
fn advance(builder: &mut Builder, address: Value, index: Value, stride: u64) -> Value {
    if let Some(known) = builder.constant_signed(index) {
        return add_bytes(builder, address, (known as u64).wrapping_mul(stride));
    }
    let (ty, signed) = (builder[address].ty, with_sign(builder.module, builder.module[index].ty, true));
    let index = builder.bitcast(signed, index);
    let factors = [convert(builder, ty, index), builder.constant(ty, stride)];
    let bytes = builder.apply(Op::IMul, &factors);
    builder.apply(Op::IAdd, &[address, bytes])
}

fn follow(builder: &mut Builder, mut address: Value, mut ty: Type, indices: &[Value]) -> Result<Value> {
    let no_layout = || unsupported!(Span::NONE, "this pointer leads into a type without a layout");
    for &index in indices {
        let known = builder.constant_u32(index).unwrap_or(0);
        address = if builder.types.as_struct(ty).is_some() {
            add_bytes(builder, address, builder.types.part_offset(ty, known).ok_or_else(no_layout)?)
        } else {
            advance(builder, address, index, builder.types.part_offset(ty, 1).ok_or_else(no_layout)?)
        };
        ty = builder.types.part_in_memory(ty, known).ok_or_else(no_layout)?;
    }
    Ok(address)
}
