//! GLSL refuses a constant index that is out of bounds, even where it is never reached. SPIR-V does not, and lowered
//! pointers make such accesses in the cases for the shapes that a pointer turns out not to have.

use smallvec::SmallVec;
use spivot_ir::{Module, Op, Place, Result, Rewrite, SecondaryMap, Type, TypeData, Value};
use spivot_passes::fold;

use crate::pointers::declared;

fn plainly_varies(module: &Module, value: Value) -> bool {
    matches!(module[value].op, Op::Load | Op::Phi | Op::FunctionParameter)
}

/// False if each index is a constant within bounds, or is plainly none.
fn may_stray(module: &Module, chain: Value) -> bool {
    let (base, indices) = (module.args(chain)[0], &module.args(chain)[1..]);
    let step = |whole: Type, &index: &Value| match module.constant_bits(index) {
        Some(bits) if bits < module.types.part_count(whole).unwrap_or(1 << 31).into() => {
            module.types.part(whole, bits as u32)
        }
        None if plainly_varies(module, index) || module.args(index).iter().any(|&arg| plainly_varies(module, arg)) => {
            module.types.part(whole, 0)
        }
        _ => None,
    };
    indices.iter().try_fold(module.pointee(base), step).is_none()
}

/// Gives each such index a variable.
pub fn name_stray_indices(module: &mut Module) -> Result<()> {
    if !module.any_inst(|inst| module[inst].op.is_access_chain() && may_stray(module, inst)) {
        return Ok(());
    }
    // What a GLSL compiler can work out from the expression that is printed.
    let mut known: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    module.rewrite(|builder, inst| {
        let (op, ty) = (builder[inst].op, builder[inst].ty);
        let constant = |module: &Module, value: Value| {
            if module[value].place == Place::Constant { Some(value) } else { known[value] }
        };
        if !matches!(op, Op::AccessChain | Op::InBoundsAccessChain) {
            let args = builder.args(inst);
            if !args.is_empty() && args.iter().all(|&arg| constant(builder, arg).is_some()) {
                let operands: SmallVec<[Value; 4]> = args.iter().filter_map(|&arg| constant(builder, arg)).collect();
                let literals = builder.copy_literals(inst);
                known[inst] = fold(builder, op, ty, &operands, &literals);
            }
            return Ok(Rewrite::Keep);
        }
        let mut whole = builder.pointee(builder.args(inst)[0]);
        for position in 1..builder.args(inst).len() {
            let index = builder.args(inst)[position];
            let bits = constant(builder, index).and_then(|index| builder.constant_bits(index));
            let is_struct = matches!(builder.types[whole], TypeData::Struct(_));
            let count = builder.types.part_count(whole).unwrap_or(1 << 31);
            if bits.is_some_and(|bits| bits >= count.into()) {
                builder.args_mut(inst)[position] = declared(builder, "index", index);
            }
            let member = bits.filter(|_| is_struct).unwrap_or(0);
            whole = builder.types.part(whole, member as u32).unwrap_or(Type::VOID);
        }
        Ok(Rewrite::Keep)
    })
}
