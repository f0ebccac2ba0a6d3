//! Puts addresses in place of pointers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::{
    Builder, ConstructKind, Contents, FunctionId, Module, Op, Place, Region, Result, Rewrite, Span, Substitution,
    Symbol, Terminator, Type, Value,
};

use super::facts::Facts;
use super::flow::{Site, is_stored_operand};
use super::storage::{Address, StoredTypes, packed_type};
use super::{all_values, is_logical_pointer};
use crate::expansion::Budget;

/// Old values keep their types until `retype`, so that those still tell which are pointers.
pub struct Lowering {
    pub facts: Facts,
    pub budget: Budget,
    pub types: StoredTypes,
    addresses: FxHashMap<Value, Address>,
}

pub fn lower(module: &mut Module) -> Result<()> {
    let (facts, budget) = (Facts::new(module)?, Budget::new(module));
    let mut lowering = Lowering { facts, budget, types: StoredTypes::default(), addresses: FxHashMap::default() };
    let mut substitution = lowering.lower_constants_and_globals(module);
    for function in module.function_order.clone() {
        lowering.split_params(module, function)?;
        module.rewrite_function(function, &mut substitution, &mut |builder, inst| lowering.inst(builder, inst))?;
        module.with_body(function, |module, body| {
            body.for_each_region_mut(&mut |region| lowering.split_control_operands(module, function, region));
        });
    }
    lowering.retype(module);
    Ok(())
}

impl Lowering {
    pub fn address(&self, pointer: Value) -> Address {
        self.addresses.get(&pointer).cloned().unwrap_or_default()
    }

    /// `varying` gives the parts that are not known to be constant.
    fn define(&mut self, builder: &mut Builder, pointer: Value, varying: impl FnMut(&mut Builder, usize) -> Value) {
        let address = Address::new(builder, self.facts.of(Site::Value(pointer)), varying);
        self.addresses.insert(pointer, address);
    }

    /// Returns the replacements for constant composites that hold pointers.
    fn lower_constants_and_globals(&mut self, module: &mut Module) -> Substitution {
        let mut substitution = Substitution::default();
        for value in all_values(module) {
            let (place, ty) = (module[value].place, module[value].ty);
            if place == Place::Constant
                && module.types.is_aggregate(ty)
                && module.types.contains(ty, Contents::LOGICAL_POINTER)
                && module[value].op != Op::TypeRef
            {
                let ty = self.types.of_value(module, &self.facts, ty);
                substitution.insert(value, module.null(ty));
            }
        }
        let builder = &mut Builder::new(module, Span::NONE);
        for global in builder.globals.clone() {
            self.define(builder, global, |builder, _| builder.i32(0));
            substitution.apply(builder.args_mut(global));
            self.pack_stored_operands(builder, global);
        }
        substitution
    }

    /// Splits the parameters of a function and of its joins. The function's own stay until `retype`, for its callers.
    fn split_params(&mut self, module: &mut Module, function: FunctionId) -> Result<()> {
        for param in module.functions[function].params.clone() {
            if self.facts.flow.replaced.contains(param) {
                self.keep_memory_decorations(module, param)?;
                self.split_param(module, param);
            }
        }
        module.with_body(function, |module, body| {
            body.for_each_region_mut(&mut |region| {
                for join in region.constructs_mut().flat_map(|construct| construct.joins_mut()) {
                    for &param in &join.params {
                        if self.facts.flow.replaced.contains(param) {
                            self.split_param(module, param);
                        }
                    }
                    join.params = self.split_args(module, &join.params, &join.params);
                }
            });
        });
        Ok(())
    }

    fn split_param(&mut self, module: &mut Module, param: Value) {
        self.define(&mut Builder::new(module, Span::NONE), param, |builder, position| {
            let old = builder[param];
            let part = builder.add(Place::Local, old.op, Type::I32, &[], &[], old.span);
            if old.name != Symbol::EMPTY {
                let name = format!("{}_{}", builder.name(param), if position == 0 { "tag" } else { "index" });
                builder[part].name = builder.symbol(&name);
            }
            part
        });
    }

    /// The arguments for what `params` are split into. Emits nothing, since some exits must stand alone.
    fn split_args(&self, module: &mut Module, params: &[Value], args: &[Value]) -> Vec<Value> {
        let mut split = Vec::with_capacity(args.len());
        for (&param, &arg) in params.iter().zip(args) {
            if self.facts.flow.replaced.contains(param) {
                split.extend(self.address(arg).varying(module, self.facts.of(Site::Value(param))));
            } else {
                split.push(arg);
            }
        }
        split
    }

    fn split_control_operands(&self, module: &mut Module, function: FunctionId, region: &mut Region) {
        let mut split = |label, args: &mut Vec<Value>| {
            // The joins that this pass made are not listed.
            let params: &Vec<Value> = &self.facts.flow.params[label];
            if !params.is_empty() {
                *args = self.split_args(module, params, args);
            }
        };
        for construct in region.constructs_mut() {
            match &mut construct.kind {
                ConstructKind::Loop(cycle) => split(cycle.head.label, &mut cycle.initial),
                ConstructKind::Switch { cases, .. } => {
                    cases.iter_mut().for_each(|case| split(case.start.label, &mut case.initial));
                }
                _ => {}
            }
        }
        match &mut region.end {
            Terminator::Exit { target, args } => split(*target, args),
            Terminator::Return(Some(value)) if is_logical_pointer(module, module[*value].ty) => {
                let span = module[*value].span;
                let mut builder = Builder::new(module, span);
                *value = self.address(*value).pack(&mut builder, self.facts.of(Site::Result(function)));
                region.statements.append(&mut builder.statements);
            }
            _ => {}
        }
    }

    fn pack_stored_operands(&self, builder: &mut Builder, inst: Value) {
        for position in 0..builder.args(inst).len() {
            if is_stored_operand(builder, inst, position) {
                let pointer = builder.args(inst)[position];
                let site = self.facts.flow.storage(builder, inst, builder[pointer].ty);
                builder.args_mut(inst)[position] = self.address(pointer).pack(builder, self.facts.of(site));
            }
        }
    }

    fn inst(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let is_replaced = self.facts.flow.replaced.contains(inst);
        match op {
            Op::PtrEqual | Op::PtrNotEqual if self.facts.flow.has_address(args[0]) => {
                return Ok(Rewrite::Replace(self.compare(builder, op == Op::PtrEqual, args[0], args[1])));
            }
            Op::PtrDiff if self.facts.flow.has_address(args[0]) => {
                return self.difference(builder, ty, args[0], args[1]).map(Rewrite::Replace);
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::CopyObject
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
                if is_logical_pointer(builder, ty) =>
            {
                if self.facts.flow.has_address(inst) {
                    let address = self.follow(builder, inst)?;
                    self.define(builder, inst, |builder, position| address.part(builder, position));
                }
            }
            Op::Select if is_replaced => {
                let (chosen, other) = (self.address(args[1]), self.address(args[2]));
                self.define(builder, inst, |builder, position| {
                    let (chosen, other) = (chosen.part(builder, position), other.part(builder, position));
                    if chosen == other { chosen } else { builder.select(args[0], chosen, other) }
                });
            }
            _ => return self.other_inst(builder, inst),
        }
        Ok(if is_replaced { Rewrite::Remove } else { Rewrite::Keep })
    }

    /// An instruction that may keep pointers, pass them, access memory through them or give one back.
    fn other_inst(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        self.pack_stored_operands(builder, inst);
        let callee = builder.as_call(inst).map(|call| call.0);
        if let Some(callee) = callee {
            let (params, args) = (builder.functions[callee].params.clone(), builder.copy_args(inst));
            let mut split: SmallVec<[Value; 8]> = self.split_args(builder, &params, &args[1..]).into();
            split.insert(0, args[0]);
            builder.set_args(inst, &split);
        }
        if !self.facts.flow.replaced.contains(inst) {
            let has_replaced = builder.args(inst).iter().any(|&arg| self.facts.flow.replaced.contains(arg));
            return if has_replaced { self.access(builder, inst).map(Rewrite::Replace) } else { Ok(Rewrite::Keep) };
        }
        let site = callee.map_or_else(|| self.facts.flow.storage(builder, inst, builder[inst].ty), Site::Result);
        let giver = builder.duplicate(inst);
        builder[giver].ty = packed_type(builder, self.facts.of(site));
        let packed = self.access(builder, giver)?;
        self.addresses.insert(inst, Address::unpack(builder, self.facts.of(site), packed));
        Ok(Rewrite::Remove)
    }

    fn retype(&mut self, module: &mut Module) {
        for function in module.function_order.clone() {
            let (params, result) = (module.functions[function].params.clone(), module.functions[function].result);
            module.functions[function].params = self.split_args(module, &params, &params);
            module.functions[function].result = if is_logical_pointer(module, result) {
                packed_type(module, self.facts.of(Site::Result(function)))
            } else {
                self.types.of_value(module, &self.facts, result)
            };
        }
        for value in all_values(module) {
            let (ty, pointee) = (module[value].ty, module.pointee(value));
            if module[value].place == Place::Constant || !module.types.contains(ty, Contents::LOGICAL_POINTER) {
                continue;
            }
            module[value].ty = match (module[value].op, module.space(value)) {
                (Op::Variable, Some(space)) if is_logical_pointer(module, pointee) => {
                    let held = packed_type(module, self.facts.of(self.facts.flow.storage(module, value, pointee)));
                    module.types.pointer(space, held)
                }
                _ => self.types.of_value(module, &self.facts, ty),
            };
        }
    }
}
