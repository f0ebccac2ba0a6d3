//! Leaves only the specialisation constants that naga writes as overrides: scalars with an id, used in functions.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{Class, Decoration, ImageOperands, StorageClass, number_words};
use spivot_ir::{Builder, EntitySet, FunctionId, Length, Module, Op, Place, Result, Substitution, TypeData, Value};
use spivot_ir::{ImageAccess, Warning, unsupported, validate};
use spivot_passes::{global_uses, spec_defaults};

use crate::constant_expressions::is_not_finite;
use crate::support::is_wgsl_scalar;

/// naga drops the initial value of an output, and a module-scope expression cannot have what `make_overrides` and
/// `hide_from_evaluation` compute. Workgroup memory starts as zero, which is the only initial value that it can have.
pub fn store_initializers(module: &mut Module) {
    let (uses, mut known) = (global_uses(module), FxHashMap::default());
    let mut moved = Substitution::default();
    for global in module.globals.clone() {
        let (Some(space), &[initial]) = (module.space(global), module.args(global)) else { continue };
        let is_computed = module[initial].place == Place::Spec || is_not_finite(module, initial, &mut known);
        if space == StorageClass::Output || space == StorageClass::Private && is_computed {
            moved.insert(global, initial);
        } else if space == StorageClass::Private {
            continue;
        }
        module.set_args(global, &[]);
    }
    for entry in module.entry_points.clone() {
        let mut seen = EntitySet::new();
        let own = uses[entry.function].iter().chain(&entry.interface).filter(|&&global| seen.insert(global));
        let stores = own.filter_map(|&global| Some((global, moved.get(global)?)));
        module
            .prepend(entry.function, |builder| stores.for_each(|(global, initial)| _ = builder.store(global, initial)));
    }
}

/// What a length or a workgroup size depends on keeps its default. Other expressions are computed where they are used.
pub fn make_overrides(module: &mut Module, warnings: &mut Vec<Warning>) -> Result<()> {
    let length =
        |ty| if let TypeData::Array { length: Length::Spec(it), .. } = module.types[ty] { Some(it) } else { None };
    let mut lengths = EntitySet::new();
    lengths.extend(module.types.all().filter_map(length));
    let mut fixed = lengths.clone();
    fixed.extend(module.entry_points.iter().filter_map(|entry| entry.workgroup_size).flatten());
    for &global in module.globals.iter().rev() {
        if fixed.contains(global) {
            fixed.extend(module.args(global).iter().copied());
        }
    }
    let (defaults, mut constants) = (spec_defaults(module), Substitution::default());
    for global in std::mem::take(&mut module.globals) {
        let (node, id) = (module[global], module.decoration(module[global].decorations, Decoration::SpecId));
        let scalar = module.types.scalar_of(node.ty);
        let is_leaf = module.default_bits(global).is_some();
        if node.place == Place::Spec && (fixed.contains(global) || is_leaf && id.is_none()) {
            let unknown = || unsupported!(node.span, "WGSL needs the default of this constant, and it is undefined");
            let default = defaults.get(global).ok_or_else(unknown)?;
            constants.insert(global, default);
            warnings.extend(id.map(|id| Warning {
                span: node.span,
                message: format!(
                    "specialisation constant {id} sets a length or a workgroup size, so in WGSL it keeps its default"
                ),
            }));
            // Types still name it. Without an id it is a plain constant to naga.
            let Some((bits, scalar)) = module.constant_bits(default).zip(scalar).filter(|_| lengths.contains(global))
            else {
                continue;
            };
            module.redefine(global, Op::SpecConstant, &[], &number_words(bits, scalar));
            module[global].decorations = Default::default();
        } else if node.place == Place::Spec && !(is_leaf && scalar.is_some_and(is_wgsl_scalar)) {
            continue;
        } else if let Some(id @ 0x1_0000..) = id {
            return Err(unsupported!(node.span, "the id of an override is at most 65535, and this one is {id}"));
        }
        module.globals.push(global);
    }
    module.entry_points.iter_mut().for_each(|entry| constants.apply(entry.workgroup_size.iter_mut().flatten()));
    constants.apply_to_functions(module);
    let mut is_changed = !constants.is_empty();
    for function in module.function_order.clone() {
        let is_expression =
            |module: &Module, value| module[value].place == Place::Spec && module.default_bits(value).is_none();
        compute_locally(module, function, is_expression, |builder, value, mut args| {
            constants.apply(&mut args);
            is_changed = true;
            let (node, literals) = (builder[value], builder.copy_literals(value));
            builder.span = node.span;
            let op = if node.op == Op::SpecConstantComposite { Op::CompositeConstruct } else { node.op };
            builder.emit_with(op, node.ty, &args, &literals)
        });
    }
    let mut verdict = Ok(());
    module.for_each_inst(|inst| {
        if verdict.is_ok() {
            verdict = check_specialised(module, inst);
        }
    });
    for body in module.bodies() {
        body.for_each_control_operand(&mut |operand| {
            if verdict.is_ok() {
                verdict = check_width(module, operand);
            }
        });
    }
    if verdict.is_err() || !is_changed {
        return verdict;
    }
    // A rule may hold for a specialisation constant, and not for its default or for what is computed in its place.
    validate(module).map_err(|error| unsupported!(error.span, "with the constants that WGSL can have, {error}"))
}

fn check_width(module: &Module, value: Value) -> Result<()> {
    if module[value].place == Place::Spec && !module.types.scalar_of(module[value].ty).is_some_and(is_wgsl_scalar) {
        return Err(unsupported!(module[value].span, "WGSL has no overrides of this width"));
    }
    Ok(())
}

/// Refuses an instruction for which a specialisation constant could be neither an override nor computed.
fn check_specialised(module: &Module, inst: Value) -> Result<()> {
    module.args(inst).iter().try_for_each(|&arg| check_width(module, arg))?;
    let (op, span) = (module[inst].op, module[inst].span);
    if op.class() == Class::Constant {
        return Err(unsupported!(span, "{op} is not supported for WGSL"));
    }
    let is_computed = |access: ImageAccess| {
        access.mask.intersects(ImageOperands::ConstOffset | ImageOperands::ConstOffsets)
            && access.offset.or(access.offsets).is_some_and(|offset| module[offset].place == Place::Local)
    };
    if op.class() == Class::Image && module.as_image_access(inst).is_some_and(is_computed) {
        return Err(unsupported!(span, "WGSL has no offset that a specialisation constant sets"));
    }
    Ok(())
}

/// Replaces the module-scope values that a function uses and that `is_chosen` picks, and such operands of theirs, by
/// what `build` emits for each at the function's start. It is given the replaced operands.
pub fn compute_locally(
    module: &mut Module,
    function: FunctionId,
    mut is_chosen: impl FnMut(&Module, Value) -> bool,
    mut build: impl FnMut(&mut Builder, Value, Vec<Value>) -> Value,
) {
    let (body, mut stack) = (&module.functions[function].body, Vec::new());
    body.for_each_inst(&mut |inst| stack.extend(module.args(inst)));
    body.for_each_control_operand(&mut |operand| stack.push(operand));
    stack.retain(|&value| is_chosen(module, value));
    if stack.is_empty() {
        return;
    }
    stack.reverse();
    let mut locals: FxHashMap<Value, Value> = FxHashMap::default();
    module.prepend(function, |builder| {
        while let Some(&value) = stack.last() {
            let height = stack.len();
            if !locals.contains_key(&value) {
                let args = builder.args(value);
                stack.extend(args.iter().filter(|&&arg| is_chosen(builder, arg) && !locals.contains_key(&arg)));
                if stack.len() > height {
                    continue;
                }
                let args = args.iter().map(|arg| *locals.get(arg).unwrap_or(arg)).collect();
                locals.insert(value, build(builder, value, args));
            }
            stack.pop();
        }
    });
    let mut substitution = Substitution::default();
    locals.into_iter().for_each(|(old, new)| substitution.insert(old, new));
    module.with_body(function, |module, body| substitution.apply_to_region(module, body));
}
