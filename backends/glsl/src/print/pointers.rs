//! The types and operators of `GL_SPIVOT_variable_pointers`.

use spivot_backend_text::Precedence;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Contents, Op, Pointer, Span, Type, TypeData, Value, unsupported};

use super::places::place;
use super::qualifiers::Qualifiers;
use super::types::value_type;
use super::{Printer, blocks, fail, require};
use crate::features as has;
use crate::layout::{Packing, block_type};
use crate::pointers::is_followed;

pub fn pointer_type(printer: &mut Printer, ty: Type, pointer: Pointer) {
    let (module, kept) = (printer.module, &printer.dialect.program.pointers);
    let (is_block, is_converted_to) = (kept.block_types.contains(pointer.pointee), kept.converted_to.contains(ty));
    let (mut qualifiers, pointee) = (Qualifiers::default(), pointer.pointee);
    let barred = Contents::MATRIX | Contents::OTHER | Contents::HANDLE;
    if pointee == Type::VOID || module.types.contains(pointee, barred) {
        return fail(printer, unsupported!(Span::NONE, "GLSL has no pointer to this type"));
    }
    if pointer.space == StorageClass::StorageBuffer {
        let access = kept.access;
        qualifiers.keywords.extend(kept.is_read_only.then(|| "readonly".into()));
        qualifiers.keywords.extend(kept.is_coherent.then(|| "coherent".into()));
        qualifiers.add_access(printer, access);
        if !is_block {
            qualifiers.layout = layout(printer, pointer, is_converted_to).into_iter().map(Into::into).collect();
        }
    }
    require(printer, &has::VARIABLE_POINTERS);
    qualifiers.keyword(if pointer.space == StorageClass::Workgroup { "shared" } else { "buffer" });
    qualifiers.write(printer);
    if is_block {
        blocks::pointed_block(printer, pointee)
    } else {
        value_type(printer, pointee)
    }
    printer.out.push('*');
}

fn layout(printer: &mut Printer, pointer: Pointer, states_stride: bool) -> Vec<String> {
    let Some((packing, natural)) = printer.dialect.layouts.pointee(pointer.pointee) else {
        fail(printer, unsupported!(Span::NONE, "GLSL has no pointer to a type with this layout"));
        return Vec::new();
    };
    require(printer, if packing == Packing::Scalar { &has::SCALAR_LAYOUT } else { &has::ALWAYS });
    let stride = pointer.stride.map(u64::from).or(natural).filter(|&stride| states_stride || Some(stride) != natural);
    let stride = stride.filter(|_| natural.is_some()).map(|stride| format!("stride = {stride}"));
    (packing != Packing::Std430).then(|| packing.name().into()).into_iter().chain(stride).collect()
}

/// `&place`, for an access chain or a variable.
pub fn address(printer: &mut Printer, pointer: Value, context: Precedence) {
    let module = printer.module;
    let (root, pointee) = (module.root(pointer), module.pointee(pointer));
    let block = block_type(module, root).filter(|_| !is_followed(module, root));
    if block.is_some() && module.space(root) == Some(StorageClass::Workgroup) {
        fail(printer, unsupported!(Span::NONE, "GLSL has no pointer into a shared block"));
    }
    let is_array_of_blocks =
        root == pointer && matches!(module.types[pointee], TypeData::Array { .. }) && block.is_some();
    if is_array_of_blocks || block != Some(pointee) && printer.dialect.layouts.needs_split(module, pointer) {
        fail(printer, unsupported!(Span::NONE, "GLSL has no pointer to a type with this layout"));
    }
    require(printer, &has::VARIABLE_POINTERS);
    printer.grouped(Precedence::Unary, context, |printer| {
        printer.out.push('&');
        place(printer, pointer, Precedence::Unary);
    });
}

/// `p + n` or `p - q`.
pub fn arithmetic(printer: &mut Printer, inst: Value, context: Precedence) {
    let (op, args) = (printer.module[inst].op, printer.module.args(inst));
    printer.grouped(Precedence::Sum, context, |printer| {
        printer.value(args[0], Precedence::Sum);
        printer.text(if op == Op::PtrDiff { " - " } else { " + " });
        printer.value(args[1], Precedence::Product);
    });
}

/// What a pointer that is no variable points to. Returns whether `->` has been written in place of a member's dot.
pub fn follow(printer: &mut Printer, pointer: Value, has_parts: bool, context: Precedence) -> bool {
    let module = printer.module;
    if module[pointer].op == Op::PtrAccessChain && printer.is_inlined(pointer) {
        printer.value(module.args(pointer)[0], Precedence::Postfix);
        printer.subscript(module.args(pointer)[1]);
    } else if has_parts && module.types.as_struct(module.pointee(pointer)).is_some() {
        printer.value(pointer, Precedence::Postfix);
        printer.text("->");
        return true;
    } else {
        printer.grouped(Precedence::Unary, if has_parts { Precedence::Postfix } else { context }, |printer| {
            printer.out.push('*');
            printer.value(pointer, Precedence::Unary);
        });
    }
    false
}
