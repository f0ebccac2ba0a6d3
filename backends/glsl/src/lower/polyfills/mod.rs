//! Defines the built-in functions that a version lacks, once for each list of parameter types.

mod sources;

use std::fmt::Write;

use spivot_ir::{Builder, Module, Op, Result, Type, TypeData, Value};
use spivot_passes::convert;

use super::{Lowering, pure};
use crate::features::{self as has, Feature};
use sources::{Polyfill, polyfill};

const PARAMETERS: [&str; 4] = ["a", "b", "c", "d"];

fn columns(module: &Module, ty: Type) -> u32 {
    if let TypeData::Matrix { count, .. } = module.types[ty] { count } else { 0 }
}

/// `None` for a type that no polyfill takes.
fn type_name(module: &Module, ty: Type) -> Option<String> {
    let (scalar, prefix) = match module.types.component(ty) {
        Type::BOOL => ("bool", "b"),
        Type::I32 => ("int", "i"),
        Type::U32 => ("uint", "u"),
        Type::F32 => ("float", ""),
        _ => return None,
    };
    match module.types[ty] {
        TypeData::Scalar(_) => Some(scalar.into()),
        TypeData::Vector { count: count @ 2..=4, .. } => Some(format!("{prefix}vec{count}")),
        TypeData::Matrix { column, count: count @ 2..=4, .. } if module.types.width(column) == count => {
            Some(format!("mat{count}"))
        }
        _ => None,
    }
}

impl Lowering<'_> {
    /// The call that stands for the instruction, if the target has no function for it in core.
    pub(super) fn polyfill(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let (target, operand) = (self.program.requirements.target, builder[args[0]].ty);
        let is_operator = matches!(op, Op::LogicalAnd | Op::LogicalOr) && operand == Type::BOOL;
        let found = polyfill(op, columns(builder, operand), builder.types.component(ty) == Type::F32);
        let Some(found) = found.filter(|found| !is_operator && !target.has_in_core(found.replaces)) else {
            return Ok(None);
        };
        let params: Vec<Type> = args.iter().map(|&arg| builder[arg].ty).collect();
        if params.iter().chain([&ty]).any(|&ty| type_name(builder, ty).is_none()) {
            return Ok(None);
        }
        self.require(&Feature { name: found.replaces.name, ..*found.needs })?;
        if params.iter().any(|&ty| builder.types.component(ty) == Type::U32) {
            self.require(&has::UNSIGNED)?;
        }
        let result = self.define(builder, found, params, ty);
        let call = pure(builder, &format!("spv_{}($*)", found.name), result, &args);
        Ok(Some(convert(builder, ty, call)))
    }

    /// Returns the type of the function's result. Overloads cannot differ in that alone, so the first use decides it.
    fn define(&mut self, module: &Module, polyfill: Polyfill, params: Vec<Type>, result: Type) -> Type {
        let key = (polyfill.name, params);
        if let Some(&known) = self.polyfills.get(&key) {
            return known;
        }
        let (name, params, types) = (polyfill.name, &key.1, &module.types);
        let spell = |ty| type_name(module, ty).unwrap_or_default();
        let body = if polyfill.is_componentwise && types.width(result) > 1 {
            self.define(
                module,
                polyfill,
                params.iter().map(|&ty| types.component(ty)).collect(),
                types.component(result),
            );
            let call = |swizzle: &&str| {
                let part = |(&ty, name): (&Type, &str)| [name, if types.width(ty) > 1 { swizzle } else { "" }].concat();
                format!("spv_{name}({})", params.iter().zip(PARAMETERS).map(part).collect::<Vec<_>>().join(", "))
            };
            let calls: Vec<String> =
                [".x", ".y", ".z", ".w"].iter().take(types.width(result) as usize).map(call).collect();
            format!("return $R({});", calls.join(", "))
        } else {
            polyfill.body.replace("$T", &spell(params[0])).replace("$N", &columns(module, result).to_string())
        };
        let list: Vec<String> =
            params.iter().zip(PARAMETERS).map(|(&ty, name)| format!("{} {name}", spell(ty))).collect();
        let body = body.replace("$R", &spell(result)).replace('\n', "\n    ");
        _ = write!(self.program.polyfills, "\n{} spv_{name}({}) {{\n    {body}\n}}\n", spell(result), list.join(", "));
        self.polyfills.insert(key, result);
        result
    }
}
