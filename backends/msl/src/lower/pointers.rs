//! Pointer arithmetic, where the declared stride may differ from the size of the Metal type; and row-major stores.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Builder, Effects, Op, Result, Rewrite, Scalar, Span, Type, TypeData, Value, unsupported};

use super::{Lowering, convert, pure};
use crate::support::address_space;

impl Lowering<'_> {
    /// The stride of a pointer, if stepping it as C++ does would go elsewhere.
    fn foreign_stride(&self, builder: &Builder, pointer: Value) -> Option<u32> {
        let pointer = builder.pointer_type(pointer)?;
        let size = self.layouts.size(builder, pointer.pointee, self.layouts.packs_pointees(pointer.space));
        // Without a stride, elements lie as they do in an array of values.
        let natural = || u32::try_from(self.layouts.size(builder, pointer.pointee, false)).ok();
        pointer.stride.or_else(natural).filter(|&stride| u64::from(stride) != size)
    }

    /// Afterwards a `PtrAccessChain` has a step and no indices, and is C++'s `+`.
    pub(super) fn pointer_arithmetic(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let space = builder.space(args[0]).and_then(address_space).unwrap_or("thread");
        let long = builder.types.scalar(Scalar::int(64, true));
        if matches!(op, Op::PtrEqual | Op::PtrNotEqual) {
            if builder.pointee(args[0]) == builder.pointee(args[1]) && !is_strided(builder, args[0]) {
                return Ok(None);
            }
            let bytes = [args[0], args[1]].map(|pointer| as_bytes(builder, pointer));
            return Ok(Some(builder.emit(op, ty, &bytes)));
        }
        let stride = self.foreign_stride(builder, args[0]);
        if op == Op::PtrDiff {
            let template = match stride {
                Some(stride) => format!("$T((({space} char*)@0 - ({space} char*)@1) / {})", stride.max(1)),
                None => "$T(@0 - @1)".into(),
            };
            return Ok(Some(pure(builder, &template, ty, &args)));
        }
        let (base, base_type) = (args[0], builder[args[0]].ty);
        let stepped = match stride {
            _ if builder.constant_bits(args[1]) == Some(0) => base,
            _ if is_descriptor(builder, base) => {
                return Err(unsupported!(
                    Span::NONE,
                    "stepping a pointer from one buffer to another is not supported for Metal"
                ));
            }
            None => builder.emit(Op::PtrAccessChain, base_type, &args[..2]),
            Some(stride) => {
                let (step, stride) = (convert(builder, long, args[1]), builder.constant(long, stride.into()));
                let bytes = builder.apply(Op::IMul, &[step, stride]);
                pure(builder, &format!("reinterpret_cast<$T>(({space} char*)@0 + #1)"), base_type, &[base, bytes])
            }
        };
        if args.len() == 2 && base_type == ty {
            return Ok(Some(stepped));
        }
        Ok(Some(builder.emit(Op::AccessChain, ty, &[&[stepped], &args[2..]].concat())))
    }

    /// A row-major matrix is declared as its transpose.
    pub(super) fn store(&mut self, builder: &mut Builder, inst: Value) -> Rewrite {
        let (pointer, value) = (builder.args(inst)[0], builder.args(inst)[1]);
        if !matches!(builder.types[builder.pointee(pointer)], TypeData::Matrix { layout: Some(layout), .. } if layout.row_major)
        {
            return Rewrite::Keep;
        }
        builder.native("%0 = transpose($1)", Effects::WRITES, Type::VOID, &[pointer, value]);
        Rewrite::Remove
    }
}

fn is_strided(builder: &Builder, pointer: Value) -> bool {
    matches!(builder.types[builder.pointee(pointer)], TypeData::Vector { stride: Some(_), .. })
}

fn is_descriptor(builder: &Builder, pointer: Value) -> bool {
    let block = builder.types.as_struct(builder.pointee(pointer));
    builder.space(pointer) != Some(StorageClass::PhysicalStorageBuffer)
        && block.is_some_and(|block| builder.has(block.decorations, Decoration::Block))
}

/// The address of the first byte. A column of a row-major matrix has no address but that of its first component.
fn as_bytes(builder: &mut Builder, mut pointer: Value) -> Value {
    if is_strided(builder, pointer) {
        pointer = builder.access_part(pointer, 0);
    }
    let byte = builder.types.scalar(Scalar::int(8, true));
    let ty = builder.module.types.pointer(builder.module.space(pointer).unwrap_or(StorageClass::StorageBuffer), byte);
    pure(builder, "(($T)@0)", ty, &[pointer])
}
