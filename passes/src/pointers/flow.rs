//! Where pointers come from and where they go, module-wide.

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::StorageClass;
use spivot_ir::{
    Construct, ConstructKind, Contents, EntitySet, FunctionId, Label, Module, Op, Place, Region, Result, SecondaryMap,
    Span, Terminator, Type, Value, unsupported,
};

use super::shapes::{NULL, Shapes, Tag};
use super::{all_values, is_logical_pointer, is_lowered_param};
use crate::VariableUses;

/// Something that has an address in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Site {
    Value(Value),
    Result(FunctionId),
    /// What a variable holds, if it is one pointer and nothing but loads and stores use the variable.
    Variable(Value),
    /// Every other pointer of this type that is in memory or in a composite.
    Stored(Type),
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: usize,
    /// The access chain that leads there, if the address does not arrive unchanged.
    pub chain: Option<Value>,
}

#[derive(Default)]
pub struct Flow {
    pub shapes: Shapes,
    pub nodes: FxHashMap<Site, usize>,
    /// For each node, the edges from it.
    pub edges: Vec<Vec<Edge>>,
    /// The nodes that start with a tag: variables and nulls.
    pub sources: Vec<(usize, Tag)>,
    /// The pointers that give way to their addresses. The others stay, though they may have addresses too.
    pub replaced: EntitySet<Value>,
    /// The parameters of each join, before lowering.
    pub params: SecondaryMap<Label, Vec<Value>>,
    own_sites: EntitySet<Value>,
}

/// Whether this operand is a pointer that the instruction keeps, and does not access.
pub fn is_stored_operand(module: &Module, inst: Value, position: usize) -> bool {
    let is_kept = match module[inst].op {
        Op::Store => position == 1,
        Op::Variable | Op::CompositeConstruct | Op::CompositeConstructReplicateEXT | Op::CompositeInsert => true,
        _ => false,
    };
    is_kept && is_logical_pointer(module, module[module.args(inst)[position]].ty)
}

impl Flow {
    pub fn new(module: &Module) -> Result<Flow> {
        let (mut flow, uses) = (Flow::default(), VariableUses::new(module));
        let mut null_types = FxHashSet::default();
        for value in all_values(module) {
            let (node, pointee) = (&module[value], module.pointee(value));
            if node.op == Op::Variable && is_logical_pointer(module, pointee) {
                flow.own_sites.extend((uses[value].is_direct() && !uses[value].is_indexed).then_some(value));
            } else if node.place == Place::Constant && node.op != Op::TypeRef {
                flow.note_constant(module, value, &mut null_types);
            }
        }
        for &global in &module.globals {
            flow.note_global(module, global).map_err(|error| error.or_at(module[global].span))?;
        }
        for &function in &module.function_order {
            for &param in module.functions[function].params.iter().filter(|&&param| is_lowered_param(module, param)) {
                flow.replace(param);
            }
            let mut outcome = Ok(());
            module.functions[function].body.for_each_region(&mut |region| flow.note_joins(module, region));
            module.functions[function].body.for_each_inst(&mut |inst| {
                if outcome.is_ok() {
                    outcome = flow.note_inst(module, inst).map_err(|error| error.or_at(module[inst].span));
                }
            });
            module.functions[function].body.for_each_region(&mut |region| {
                if outcome.is_ok() {
                    outcome = flow.note_control(module, function, region);
                }
            });
            outcome.map_err(|error| error.or_at(module.functions[function].span))?;
        }
        Ok(flow)
    }

    /// Where `inst` keeps, or finds, a pointer of type `ty`.
    pub fn storage(&self, module: &Module, inst: Value, ty: Type) -> Site {
        let holder = if matches!(module[inst].op, Op::Load | Op::Store) { module.args(inst)[0] } else { inst };
        if self.own_sites.contains(holder) { Site::Variable(holder) } else { Site::Stored(ty) }
    }

    pub fn has_address(&self, value: Value) -> bool {
        self.nodes.contains_key(&Site::Value(value))
    }

    fn node(&mut self, site: Site) -> usize {
        *self.nodes.entry(site).or_insert_with(|| {
            self.edges.push(Vec::new());
            self.edges.len() - 1
        })
    }

    fn replace(&mut self, pointer: Value) -> usize {
        self.replaced.insert(pointer);
        self.node(Site::Value(pointer))
    }

    fn link(&mut self, from: Site, to: Site, chain: Option<Value>) {
        let (from, to) = (self.node(from), self.node(to));
        self.edges[from].push(Edge { to, chain });
    }

    fn require_address(&self, module: &Module, pointer: Value) -> Result<()> {
        if self.has_address(pointer) {
            return Ok(());
        }
        let (space, op) = (module.space(pointer).unwrap_or(StorageClass::Function), module[module.root(pointer)].op);
        Err(unsupported!(
            Span::NONE,
            "a pointer into {space} memory from {op} is used as a variable pointer, and only one into a module-scope \
             variable can be lowered"
        ))
    }

    fn hand_on(&mut self, module: &Module, pointer: Value, to: Site) -> Result<()> {
        self.require_address(module, pointer)?;
        self.link(Site::Value(pointer), to, None);
        Ok(())
    }

    /// A constant pointer is null or undefined, and so is each one in a constant composite.
    fn note_constant(&mut self, module: &Module, constant: Value, seen: &mut FxHashSet<Type>) {
        let ty = module[constant].ty;
        if is_logical_pointer(module, ty) {
            let node = self.replace(constant);
            self.sources.push((node, NULL));
        } else {
            self.note_null_parts(module, ty, seen);
        }
    }

    fn note_null_parts(&mut self, module: &Module, ty: Type, seen: &mut FxHashSet<Type>) {
        if !module.types.contains(ty, Contents::LOGICAL_POINTER) || !seen.insert(ty) {
            return;
        }
        if is_logical_pointer(module, ty) {
            let node = self.node(Site::Stored(ty));
            self.sources.push((node, NULL));
        }
        for part in (0..module.types.members(ty).len().max(1) as u32).filter_map(|index| module.types.part(ty, index)) {
            self.note_null_parts(module, part, seen);
        }
    }

    fn note_global(&mut self, module: &Module, global: Value) -> Result<()> {
        let holds_pointer = |ty| module.types.contains(ty, Contents::LOGICAL_POINTER);
        if module[global].place == Place::Spec {
            if holds_pointer(module[global].ty) {
                return Err(unsupported!(Span::NONE, "a pointer in a specialisation constant cannot be lowered"));
            }
            return Ok(());
        }
        if holds_pointer(module.pointee(global)) && module.space(global) != Some(StorageClass::Private) {
            return Err(unsupported!(Span::NONE, "only Function and Private variables can hold logical pointers"));
        }
        let (node, tag) = (self.node(Site::Value(global)), self.shapes.add_root(module, global)?);
        self.sources.push((node, tag));
        self.note_stored_operands(module, global)
    }

    fn note_joins(&mut self, module: &Module, region: &Region) {
        for join in region.constructs().flat_map(Construct::joins) {
            for &param in join.params.iter().filter(|&&param| is_logical_pointer(module, module[param].ty)) {
                self.replace(param);
            }
            self.params[join.label].clone_from(&join.params);
        }
    }

    fn note_control(&mut self, module: &Module, function: FunctionId, region: &Region) -> Result<()> {
        for construct in region.constructs() {
            match &construct.kind {
                ConstructKind::Loop(cycle) => self.note_exit(module, cycle.head.label, &cycle.initial)?,
                ConstructKind::Switch { cases, .. } => {
                    cases.iter().try_for_each(|case| self.note_exit(module, case.start.label, &case.initial))?;
                }
                _ => {}
            }
        }
        match region.end {
            Terminator::Exit { target, ref args } => self.note_exit(module, target, args),
            Terminator::Return(Some(value)) if is_logical_pointer(module, module[value].ty) => {
                self.hand_on(module, value, Site::Result(function))
            }
            _ => Ok(()),
        }
    }

    fn note_exit(&mut self, module: &Module, target: Label, args: &[Value]) -> Result<()> {
        for (position, &arg) in args.iter().enumerate() {
            let param = self.params[target][position];
            if self.replaced.contains(param) {
                self.hand_on(module, arg, Site::Value(param)).map_err(|error| error.or_at(module[param].span))?;
            }
        }
        Ok(())
    }

    fn note_stored_operands(&mut self, module: &Module, inst: Value) -> Result<()> {
        for (position, &arg) in module.args(inst).iter().enumerate() {
            if is_stored_operand(module, inst, position) {
                self.hand_on(module, arg, self.storage(module, inst, module[arg].ty))?;
            }
        }
        Ok(())
    }

    fn note_inst(&mut self, module: &Module, inst: Value) -> Result<()> {
        let (ty, args, site) = (module[inst].ty, module.args(inst), Site::Value(inst));
        self.note_stored_operands(module, inst)?;
        let call = module.as_call(inst);
        if let Some((callee, args)) = call {
            for (&arg, &param) in args.iter().zip(&module.functions[callee].params) {
                if is_lowered_param(module, param) {
                    self.hand_on(module, arg, Site::Value(param))?;
                }
            }
        }
        match module[inst].op {
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff if is_logical_pointer(module, module[args[0]].ty) => {
                return args.iter().try_for_each(|&arg| self.require_address(module, arg));
            }
            _ if !is_logical_pointer(module, ty) => return Ok(()),
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                if self.has_address(args[0]) {
                    self.link(Site::Value(args[0]), site, Some(inst));
                }
                if !self.replaced.contains(args[0]) {
                    return Ok(());
                }
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.require_address(module, args[0])?;
                self.link(Site::Value(args[0]), site, Some(inst));
            }
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                return Err(unsupported!(Span::NONE, "arithmetic on untyped pointers cannot be lowered"));
            }
            Op::Select => args[1..].iter().try_for_each(|&arg| self.hand_on(module, arg, site))?,
            Op::Load | Op::CompositeExtract => self.link(self.storage(module, inst, ty), site, None),
            _ => match call {
                Some((callee, _)) => self.link(Site::Result(callee), site, None),
                None => return Ok(()),
            },
        }
        self.replace(inst);
        Ok(())
    }
}
