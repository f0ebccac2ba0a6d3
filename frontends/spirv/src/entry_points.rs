//! Entry points and their execution modes.

use smallvec::SmallVec;
use spivot_ir::spirv::{Count, EnumKind, ExecutionMode, ExecutionModel, Kind, Operand};
use spivot_ir::{EntryPoint, FunctionId, Mode, Op, Place, Result, Span, Value, invalid, unsupported};

use crate::binary::Instruction;
use crate::reader::{Id, Operands, Reader};

impl Reader<'_> {
    pub fn read_entry_points(&mut self) -> Result<()> {
        let mut by_function: SmallVec<[(FunctionId, usize); 2]> = SmallVec::new();
        let deferred = std::mem::take(&mut self.deferred);
        for &inst in deferred.iter().filter(|inst| inst.op == Op::EntryPoint) {
            let entry = self.entry_point(inst).map_err(|error| error.or_at(inst.span()))?;
            by_function.push((entry.function, self.module.entry_points.len()));
            self.module.entry_points.push(entry);
        }
        if by_function.is_empty() {
            return Err(unsupported!(Span::NONE, "the module has no entry point"));
        }
        by_function.sort_unstable();
        for &inst in deferred.iter().filter(|inst| inst.op != Op::EntryPoint) {
            let (function, mode) = self.mode(inst).map_err(|error| error.or_at(inst.span()))?;
            let later = &by_function[by_function.partition_point(|each| each.0 < function)..];
            if later.first().is_none_or(|each| each.0 != function) {
                return Err(invalid!(inst.span(), "the function of an execution mode must be an entry point"));
            }
            for &(_, index) in later.iter().take_while(|each| each.0 == function) {
                self.apply_mode(index, &mode);
            }
        }
        self.apply_workgroup_size_built_in()
    }

    fn function(&self, id: u32) -> Result<FunctionId> {
        if let Id::Function(function) = self.id(id) { Ok(function) } else { Err(self.not_a(id, "a function")) }
    }

    fn entry_point(&mut self, inst: Instruction) -> Result<EntryPoint> {
        let ([stage, function], rest) = inst.split()?;
        let (name, listed) = inst.string(rest)?;
        let stage = ExecutionModel(stage);
        if stage == ExecutionModel::Kernel || stage.info().is_none() {
            return Err(unsupported!(inst.span(), "the execution model {stage} is not a shader stage"));
        }
        let global = |&id: &u32| match self.value(id)? {
            variable if self.module[variable].place == Place::Global => Ok(variable),
            _ => Err(self.not_a(id, "a global variable")),
        };
        let mut interface = Vec::with_capacity(listed.len());
        listed.iter().try_for_each(|id| global(id).map(|variable| interface.push(variable)))?;
        Ok(EntryPoint {
            interface,
            name: self.module.symbol(&name),
            stage,
            function: self.function(function)?,
            modes: Vec::new(),
            workgroup_size: None,
            span: inst.span(),
        })
    }

    fn mode(&mut self, inst: Instruction) -> Result<(FunctionId, Mode)> {
        const MODE: &[Operand] = &[Operand { kind: Kind::Enum(EnumKind::ExecutionMode), count: Count::One }];
        let ([function], words) = inst.split()?;
        let mut operands = Operands::default();
        self.decode(inst, MODE, words, &mut operands)?;
        let (kind, literals) = (ExecutionMode(operands.literals[0]), operands.literals[1..].to_vec());
        Ok((self.function(function)?, Mode { kind, args: operands.args.to_vec(), literals, span: inst.span() }))
    }

    fn apply_mode(&mut self, index: usize, mode: &Mode) {
        let size = match (mode.kind, &mode.literals[..], &mode.args[..]) {
            (ExecutionMode::LocalSize, &[x, y, z], _) => [x, y, z].map(|extent| self.module.u32(extent)),
            (ExecutionMode::LocalSizeId, _, &[x, y, z]) => [x, y, z],
            _ => return self.module.entry_points[index].modes.push(mode.clone()),
        };
        self.module.entry_points[index].workgroup_size = Some(size);
    }

    /// The built-in takes precedence over the execution modes.
    fn apply_workgroup_size_built_in(&mut self) -> Result<()> {
        let Some(constant) = self.workgroup_size else { return Ok(()) };
        let node = self.module[constant];
        let size: [Value; 3] = match (node.op, self.module.args(constant)) {
            (Op::ConstantComposite | Op::SpecConstantComposite, &[x, y, z]) => [x, y, z],
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, &[all]) => [all; 3],
            _ => return Err(invalid!(node.span, "the WorkgroupSize built-in must be made of three constants")),
        };
        use ExecutionModel as Stage;
        for entry in &mut self.module.entry_points {
            let has_workgroups = matches!(
                entry.stage,
                Stage::GLCompute | Stage::TaskNV | Stage::MeshNV | Stage::TaskEXT | Stage::MeshEXT
            );
            // A tile shader's size comes from its shading rate.
            if has_workgroups && !entry.has_mode(ExecutionMode::TileShadingRateQCOM) {
                entry.workgroup_size = Some(size);
            }
        }
        Ok(())
    }
}
