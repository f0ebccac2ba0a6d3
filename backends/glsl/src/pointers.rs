//! Keeps variable pointers, for `GL_SPIVOT_variable_pointers`. See `docs/glsl-pointers.md`.
//!
//! An access chain that is used as a value is written `&place`. In GLSL that has the stride of the array that the place
//! is an element of, while SPIR-V may give it any. Where the two differ, a declaration converts it.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{
    Builder, Contents, Decorations, Effects, EntitySet, Module, Op, Place, Result, Rewrite, Span, Stride, Type,
    TypeData, Value, unsupported,
};
use spivot_passes::convert;

use crate::access_qualifiers::Access;
use crate::physical::value_operands;
use crate::program::Program;

#[derive(Default)]
pub struct KeptPointers {
    /// The pointer types that something of another stride is converted to, which GLSL allows only if they state theirs.
    pub converted_to: EntitySet<Type>,
    /// The blocks that are pointed to as a whole, and so are declared apart from their variables.
    pub block_types: EntitySet<Type>,
    /// The buffers whose addresses are taken.
    pub buffers: EntitySet<Value>,
    /// Their types.
    reached_blocks: EntitySet<Type>,
    /// The qualifiers of every pointer into a buffer. Which buffers each one reaches is not traced.
    pub access: Access,
    pub is_read_only: bool,
    pub is_coherent: bool,
}

impl KeptPointers {
    /// What the declaration of a block must leave out, since no pointer may lack a qualifier of its target.
    pub fn omitted_qualifiers(&self, block: Type) -> &'static [Decoration] {
        match (self.reached_blocks.contains(block), self.is_read_only) {
            (false, _) => &[],
            (true, true) => &[Decoration::NonReadable],
            (true, false) => &[Decoration::NonReadable, Decoration::NonWritable],
        }
    }
}

pub fn is_kept_space(module: &Module, pointer: Value) -> bool {
    matches!(module.space(pointer), Some(StorageClass::StorageBuffer | StorageClass::Workgroup))
}

/// Whether a place that starts from `root` starts with `*`.
pub fn is_followed(module: &Module, root: Value) -> bool {
    is_kept_space(module, root) && module[root].place != Place::Global
}

/// The passes that follow take the type of an access from its pointer.
pub fn refuse_untyped(module: &Module) -> Result<()> {
    let is_untyped = |ty: Type| module.types.as_pointer(ty).is_some_and(|pointer| pointer.pointee == Type::VOID);
    let mut span = Span::NONE;
    let is_used = module.types.all().any(is_untyped)
        && module.any_inst(|inst| {
            span = module[inst].span;
            module.args(inst).iter().any(|&arg| is_untyped(module[arg].ty))
        });
    if is_used {
        Err(unsupported!(span, "untyped pointers and descriptor heaps are not supported for GLSL"))
    } else {
        Ok(())
    }
}

fn is_comparison(op: Op) -> bool {
    matches!(op, Op::PtrEqual | Op::PtrNotEqual)
}

/// Visits each pointer that is kept, chosen or computed with, and tells whether it is only being compared.
fn for_each_value(module: &Module, mut visit: impl FnMut(Value, bool)) {
    let mut visit = |operand, is_compared| {
        if is_kept_space(module, operand) {
            visit(operand, is_compared);
        }
    };
    module.bodies().for_each(|body| body.for_each_control_operand(&mut |operand| visit(operand, false)));
    module.for_each_inst(|inst| {
        value_operands(module, inst).iter().for_each(|&operand| visit(operand, is_comparison(module[inst].op)));
    });
}

pub fn has_any(module: &Module) -> bool {
    let mut is_found = false;
    for_each_value(module, |_, _| is_found = true);
    is_found
}

/// Fails on the variable pointers that the extension lacks. It comes first, since no other pass expects them.
pub fn refuse_others(module: &Module) -> Result<()> {
    let is_other = |value: Value| {
        let space = module.space(value).filter(|&space| space != StorageClass::PhysicalStorageBuffer);
        space.is_some() && !is_kept_space(module, value)
    };
    let mut found = None;
    module.for_each_inst(|inst| {
        let (op, args) = (module[inst].op, module.args(inst));
        let is_fixed = op.is_access_chain() || matches!(op, Op::Variable | Op::CopyObject | Op::ImageTexelPointer);
        if (is_comparison(op) || op == Op::PtrDiff) && is_other(args[0]) || is_other(inst) && !is_fixed {
            found = found.or(Some(inst));
        }
    });
    module.bodies().for_each(|body| {
        body.for_each_control_operand(&mut |operand| found = found.or(is_other(operand).then_some(operand)));
    });
    found.map_or(Ok(()), |value| {
        Err(unsupported!(module[value].span, "only pointers into storage buffers and shared memory can be kept"))
    })
}

/// Afterwards a `PtrAccessChain` only steps, and whatever is stepped or followed has its own type in GLSL.
pub fn keep(module: &mut Module, program: &mut Program) -> Result<()> {
    let mut stepped = EntitySet::new();
    module.rewrite(split_step)?;
    module.for_each_inst(|inst| {
        if matches!(module[inst].op, Op::PtrAccessChain | Op::PtrDiff) {
            stepped.extend(module.args(inst).iter().copied());
        }
    });
    let (mut values, kept) = (EntitySet::new(), &mut program.pointers);
    for_each_value(module, |value, is_compared| {
        values.extend((!is_compared).then_some(value));
        let root = module.root(value);
        if module.space(root) == Some(StorageClass::StorageBuffer) && !is_followed(module, root) {
            kept.buffers.insert(root);
            kept.reached_blocks.insert(module.types.innermost_element(module.pointee(root)));
        }
        if is_block(module, module.pointee(value)) {
            kept.block_types.insert(module.pointee(value));
        }
    });
    module.rewrite(|builder, inst| {
        declare_untyped_operands(builder, inst);
        if !builder[inst].op.is_access_chain() || !values.contains(inst) {
            return Ok(Rewrite::Keep);
        }
        let (own, stride) = (own_stride(builder, inst), builder.pointer_type(inst).and_then(|it| it.stride));
        let is_converted = own.is_some() && own != stride.or_else(|| plain_stride(builder, builder.pointee(inst)));
        if is_converted {
            kept.converted_to.insert(builder[inst].ty);
        } else if own == stride || !stepped.contains(inst) {
            return Ok(Rewrite::Keep);
        }
        let chain = builder.duplicate(inst);
        builder.push(chain);
        Ok(Rewrite::Replace(declared(builder, "pointer", chain)))
    })?;
    share_qualifiers(module, kept);
    Ok(())
}

fn is_block(module: &Module, ty: Type) -> bool {
    module.types.as_struct(ty).is_some_and(|definition| module.has(definition.decorations, Decoration::Block))
}

fn split_step(builder: &mut Builder, inst: Value) -> Result<Rewrite> {
    let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
    let Some(&base) = args.first().filter(|&&first| is_kept_space(builder, first)) else { return Ok(Rewrite::Keep) };
    Ok(Rewrite::Replace(match op {
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            let moved = match builder.constant_bits(args[1]) {
                Some(0) => base,
                _ => builder.emit(Op::PtrAccessChain, steppable_type(builder, base)?, &args[..2]),
            };
            if builder[moved].ty == ty {
                moved
            } else {
                builder.emit(Op::AccessChain, ty, &[&[moved], &args[2..]].concat())
            }
        }
        Op::PtrDiff => {
            steppable_type(builder, base)?;
            let count = builder.emit(op, Type::I32, &args);
            convert(builder, ty, count)
        }
        Op::ArrayLength if is_followed(builder, builder.root(base)) => {
            return Err(unsupported!(Span::NONE, "GLSL has no `length()` of an array behind a pointer"));
        }
        _ => return Ok(Rewrite::Keep),
    }))
}

fn steppable_type(module: &Module, pointer: Value) -> Result<Type> {
    let pointee = module.pointee(pointer);
    if is_block(module, pointee) || module.types.contains(pointee, Contents::RUNTIME_ARRAY) {
        return Err(unsupported!(Span::NONE, "GLSL cannot step a pointer to a block or to a runtime array"));
    }
    Ok(module[pointer].ty)
}

/// `nullptr` has no type in GLSL, and a choice between addresses may have no stride.
fn declare_untyped_operands(builder: &mut Builder, inst: Value) {
    let op = builder[inst].op;
    let is_step = matches!(op, Op::PtrAccessChain | Op::PtrDiff);
    let is_null = |module: &Module, value: Value| module[value].place == Place::Constant;
    let args = builder.copy_args(inst);
    let are_all_null = args.iter().all(|&arg| !is_kept_space(builder, arg) || is_null(builder, arg));
    let takes_null = match op {
        Op::Select | Op::PtrEqual | Op::PtrNotEqual => !are_all_null,
        _ => !is_step,
    };
    let accessed = args.len() - value_operands(builder, inst).len();
    for (index, &arg) in args.iter().enumerate() {
        let lacks_type = is_null(builder, arg) && (index < accessed || !takes_null);
        if is_kept_space(builder, arg) && (lacks_type || is_step && builder[arg].op == Op::Select) {
            builder.args_mut(inst)[index] = declared(builder, "pointer", arg);
        }
    }
}

/// A copy that has a name, and so a declaration.
pub fn declared(builder: &mut Builder, name: &str, value: Value) -> Value {
    let copy = builder.native("$0", Effects::empty(), builder[value].ty, &[value]);
    builder[copy].name = builder.symbol(name);
    copy
}

/// The stride that `&` gives a place. A place that is no element of an array has none, and converts to any.
fn own_stride(module: &Module, chain: Value) -> Option<u32> {
    let (root, indices) = module.path(chain);
    let Some((_, leading)) = indices.split_last() else {
        // It differs from that of the result, or the chain would be gone.
        return is_followed(module, root).then_some(0);
    };
    let inner = |ty, &index: &Value| {
        let member = module.constant_u32(index).filter(|_| module.types.as_struct(ty).is_some());
        module.types.part(ty, member.unwrap_or(0))
    };
    match module.types[leading.iter().try_fold(module.pointee(root), inner)?] {
        TypeData::Array { stride: Stride::Bytes(stride), .. } => Some(stride),
        _ => None,
    }
}

/// The stride of a pointer to a scalar or a vector that states none.
fn plain_stride(module: &Module, pointee: Type) -> Option<u32> {
    let scalar = module.types.scalar_of(pointee).filter(|_| !module.types.contains(pointee, Contents::MATRIX))?;
    (!module.types.is_aggregate(pointee)).then(|| scalar.bytes() * module.types.width(pointee).next_power_of_two())
}

/// A pointer must have all qualifiers of what it points to.
fn share_qualifiers(module: &Module, kept: &mut KeptPointers) {
    let mut is_written = false;
    module.for_each_inst(|inst| {
        let follows = |&arg: &Value| {
            module.space(arg) == Some(StorageClass::StorageBuffer) && is_followed(module, module.root(arg))
        };
        let accessed = &module.args(inst)[..module.args(inst).len() - value_operands(module, inst).len()];
        is_written |= module.effects(inst).contains(Effects::WRITES) && accessed.iter().any(follows);
    });
    let buffers = module.globals.iter().filter(|&&global| kept.buffers.contains(global));
    let mut declarations: Vec<Decorations> = buffers.map(|&buffer| module[buffer].decorations).collect();
    let params = module.function_order.iter().flat_map(|&function| &module.functions[function].params);
    declarations.extend(params.filter(|&&it| is_kept_space(module, it)).map(|&param| module[param].decorations));
    declarations.extend(module.types.all().flat_map(|ty| module.types.members(ty)).map(|member| member.decorations));
    let has = |kind| declarations.iter().any(|&decorations| module.has(decorations, kind));
    kept.is_read_only = !is_written && has(Decoration::NonWritable);
    (kept.is_coherent, kept.access.is_volatile) = (has(Decoration::Coherent), has(Decoration::Volatile));
}
