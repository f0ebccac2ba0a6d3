//! Finds the structs and constants that the functions need, in an order to declare them in.

use spivot_backend_text::{Form, Plan};
use spivot_ir::{
    Contents, EntitySet, Error, Length, Module, Op, Place, Result, SecondaryMap, Stride, Type, TypeData, Value,
    over_limit, unsupported,
};

use crate::layout::Layouts;
use crate::program::{Program, Role};

/// A constant with more leaves than this gets a name, if it can.
const MAX_INLINE_LEAVES: u32 = 4;
/// Constants share their parts and text cannot, so this bounds what one may expand to beyond the input's own size.
const MAX_CONSTANT_LEAVES: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
pub struct SpecFacts {
    /// 0 if it is not needed. A use outside other such constants counts double, so that 1 means it needs no name.
    pub uses: u8,
    /// An array's length depends on it.
    pub is_sizing: bool,
    /// It is or comes from a struct or an array, so it is declared after the structs.
    pub is_late: bool,
}

#[derive(Default)]
pub struct Inventory {
    /// Each after those that it holds. One that has the layout of its plain twin is listed as that.
    pub structs: Vec<Type>,
    /// The constants that get names.
    pub tables: Vec<Value>,
    pub specs: SecondaryMap<Value, SpecFacts>,
}

impl Inventory {
    pub fn take(module: &Module, plan: &Plan, program: &Program, layouts: &Layouts) -> Result<Inventory> {
        let budget = MAX_CONSTANT_LEAVES + 16 * module.value_count();
        let mut taker = Taker {
            module,
            layouts,
            found: Inventory::default(),
            types: EntitySet::new(),
            values: EntitySet::new(),
            pointees: Vec::new(),
            budget,
            fault: None,
        };
        // Without these, only what leads to a struct or an array has anything to declare.
        let has_specs = module.globals.iter().any(|&global| module[global].place == Place::Spec);
        for &variable in program.bound.iter().flatten() {
            taker.operand(variable);
            if let Some(Role::Alias(owner)) = program.roles[variable] {
                taker.operand(owner);
            }
        }
        for &function in &module.function_order {
            let function = &module.functions[function];
            function.params.iter().map(|&param| module[param].ty).chain([function.result]).for_each(|ty| taker.ty(ty));
            function.body.for_each_control_operand(&mut |operand| taker.operand(operand));
            function.body.for_each_inst(&mut |inst| {
                if (plan.form(inst) != Form::Silent) & (has_specs | module.may_touch(inst, Contents::AGGREGATE)) {
                    taker.ty(module[inst].ty);
                    module.args(inst).iter().for_each(|&arg| taker.operand(arg));
                }
            });
        }
        let mut found = taker.finish()?;
        // The IR does not show which structs an argument buffer points to.
        found.structs.sort_by_key(|ty| program.argument_buffers.contains_key(ty));
        Ok(found)
    }
}

struct Taker<'a> {
    module: &'a Module,
    layouts: &'a Layouts,
    found: Inventory,
    types: EntitySet<Type>,
    values: EntitySet<Value>,
    pointees: Vec<Type>,
    budget: usize,
    fault: Option<Error>,
}

impl Taker<'_> {
    #[inline]
    fn operand(&mut self, value: Value) {
        if self.module[value].place != Place::Local {
            self.outer_operand(value);
        }
    }

    fn outer_operand(&mut self, value: Value) {
        let node = &self.module[value];
        match node.place {
            Place::Local => {}
            Place::Spec => self.found.specs[value].uses = 2,
            Place::Constant if self.module.types.is_aggregate(node.ty) => self.aggregate_constant(value),
            Place::Constant => self.ty(node.ty),
            Place::Global if self.values.insert(value) => {
                self.ty(node.ty);
                self.module.args(value).iter().for_each(|&initial| self.operand(initial));
            }
            Place::Global => {}
        }
    }

    fn aggregate_constant(&mut self, value: Value) {
        let (types, node) = (&self.module.types, &self.module[value]);
        self.ty(node.ty);
        let leaves = if matches!(node.op, Op::ConstantNull | Op::Undef) { 1 } else { types.leaves(node.ty) };
        // Metal cannot build a matrix or hold a pointer at file scope.
        let is_table = leaves > MAX_INLINE_LEAVES
            && !types.contains(node.ty, Contents::MATRIX | Contents::LOGICAL_POINTER | Contents::PHYSICAL_POINTER);
        if is_table && !self.values.insert(value) {
            return;
        }
        self.found.tables.extend(is_table.then_some(value));
        match self.budget.checked_sub(leaves as usize) {
            Some(left) => self.budget = left,
            None => _ = self.fault.get_or_insert_with(|| {
                over_limit!(
                    types.span(node.ty),
                    "the constants are too large to write out: with this type's, they have over {MAX_CONSTANT_LEAVES} parts"
                )
            }),
        }
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        if self.module.types.may_reach(ty, Contents::AGGREGATE) && self.types.insert(ty) {
            self.new_type(ty);
        }
    }

    fn new_type(&mut self, ty: Type) {
        let types = &self.module.types;
        match types[ty] {
            TypeData::Array { element, length, stride } => {
                if let (Length::Spec(length), Stride::None) = (length, stride) {
                    self.found.specs[length] = SpecFacts { uses: 2, is_sizing: true, is_late: false };
                }
                self.ty(element);
            }
            TypeData::Pointer(pointer) => self.pointees.push(pointer.pointee),
            TypeData::Struct(_) => match self.layouts.of_struct(ty) {
                Some(form) if form.is_natural && form.fault.is_none() => self.ty(types.plain(ty)),
                form => {
                    if let Some(fault) = form.and_then(|form| form.fault) {
                        self.fault.get_or_insert_with(|| {
                            unsupported!(types.span(ty), "Metal cannot have this struct's layout: {fault}")
                        });
                    }
                    types.members(ty).iter().for_each(|member| self.ty(member.ty));
                    self.found.structs.push(ty);
                }
            },
            _ => {}
        }
    }

    fn finish(mut self) -> Result<Inventory> {
        let module = self.module;
        let specs = || module.globals.iter().copied().filter(|&global| module[global].place == Place::Spec);
        self.drain_pointees();
        // An expression comes after its operands, so going backwards sees all its uses first.
        for spec in specs().rev() {
            let facts = self.found.specs[spec];
            if facts.uses > 0 {
                self.ty(module[spec].ty);
                module.args(spec).iter().for_each(|&arg| self.spec_operand(arg, facts.is_sizing));
            }
        }
        self.drain_pointees();
        for spec in specs() {
            let is_late =
                |&value: &Value| module.types.is_aggregate(module[value].ty) || self.found.specs[value].is_late;
            self.found.specs[spec].is_late = is_late(&spec) || module.args(spec).iter().any(is_late);
            if self.found.specs[spec].is_late && self.found.specs[spec].is_sizing {
                return Err(unsupported!(
                    module[spec].span,
                    "the length of an array cannot come from a specialised struct or array in Metal"
                ));
            }
        }
        self.fault.map_or(Ok(self.found), Err)
    }

    fn spec_operand(&mut self, arg: Value, is_sizing: bool) {
        if self.module[arg].place != Place::Spec {
            return self.operand(arg);
        }
        let facts = &mut self.found.specs[arg];
        *facts = SpecFacts { uses: facts.uses.saturating_add(1), is_sizing: facts.is_sizing || is_sizing, ..*facts };
    }

    fn drain_pointees(&mut self) {
        while let Some(pointee) = self.pointees.pop() {
            self.ty(pointee);
        }
    }
}
