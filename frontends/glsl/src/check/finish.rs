//! What is decided for the module as a whole, before and after the walk.

use spivot_ir::spirv::{Capability, Decoration, ExecutionModel, MemoryModel};
use spivot_ir::{Annotation, Contents, EntitySet, EntryPoint, FunctionId, Source, Span};
use spivot_passes::promote_variables;

use super::image_formats::specialise_by_format;
use super::precise::mark_precise;
use super::qualifiers::Storage;
use super::{Checked, Checker, Reported, ensure, fail};
use crate::language::{Extension as E, Stage};
use crate::syntax::{ExprKind, Pragmas};
use crate::ty::{Size, StructId, Ty};

/// The constants whose meaning only the Vulkan memory model has.
const MEMORY_MODEL_CONSTANTS: [&str; 5] = [
    "gl_SemanticsMakeAvailable",
    "gl_SemanticsMakeVisible",
    "gl_SemanticsVolatile",
    "gl_StorageSemanticsOutput",
    "gl_ScopeQueueFamily",
];

/// What an extension's types need.
const MEMORY_MODEL_TYPES: [&str; 5] = ["coopmat", "fcoopmatNV", "icoopmatNV", "ucoopmatNV", "coopvecNV"];

const SOURCE_ESSL: u32 = 1;
const SOURCE_GLSL: u32 = 2;

impl Checker<'_> {
    /// Every access to memory depends on it, so it is chosen by a look ahead.
    pub fn choose_memory_model(&mut self) {
        let is_used = |text: &&str| {
            let is_name =
                |name| self.tree.expressions.iter().any(|it| matches!(it.kind, ExprKind::Name(used) if used == name));
            self.names.find(text).is_some_and(is_name)
        };
        let has_type = self.tree.generic_names.iter().any(|&name| MEMORY_MODEL_TYPES.contains(&self.text(name)));
        let is_asked = self.tree.pragmas.contains(Pragmas::VULKAN_MEMORY_MODEL);
        if is_asked || has_type || MEMORY_MODEL_CONSTANTS.iter().any(is_used) {
            self.b.memory_model = MemoryModel::Vulkan;
        }
    }

    pub fn require_vulkan_memory_model(&mut self, what: &str, span: Span) -> Checked<()> {
        ensure!(self, self.has_vulkan_memory_model(), span, "{what} needs `#pragma use_vulkan_memory_model`");
        Ok(())
    }

    pub fn finish(&mut self) -> Checked<()> {
        self.settle_types();
        self.finish_feedback();
        for (extension, choice) in crate::language::SPIRV_CHOICES {
            if self.language.has(extension) {
                self.declare_extension(choice);
            }
        }
        self.qualify_pointed_buffers();
        let main = self.functions.main.map(|index| &self.functions.list[index]).filter(|main| main.is_defined);
        let Some((main, span)) = main.map(|main| (main.id, main.span)) else {
            return if self.has_errors() {
                Err(Reported)
            } else {
                fail!(self, self.tree.start, "the shader has no `void main()`")
            };
        };
        if self.has_errors() {
            return Err(Reported);
        }
        let workgroup_size = self.finish_modes(span)?;
        self.allow_reads();
        self.locate_the_rest();
        self.describe_module();
        let mut start = std::mem::take(&mut self.body.variables);
        start.append(&mut self.b.statements);
        if !start.is_empty() {
            self.b.functions[main].body.statements.splice(0..0, start);
        }
        let is_listed = |storage| matches!(storage, Storage::In | Storage::Out);
        let mut interface = Vec::with_capacity(self.b.globals.len());
        interface.extend(self.variables.values().filter(|it| is_listed(it.storage)).map(|it| it.value));
        interface.sort_unstable();
        interface.dedup();
        let (name, stage, modes) =
            (self.b.symbol("main"), self.execution_model(), std::mem::take(&mut self.modes.list));
        self.b.entry_points.push(EntryPoint { name, stage, function: main, modes, workgroup_size, interface, span });
        self.link(main).map_err(|error| self.report(Some(error.kind), error.span, error.to_string()))?;
        self.bind_the_rest(main);
        if self.options.orders_by_use {
            self.order_by_use();
        }
        if self.has_errors() { Err(Reported) } else { Ok(()) }
    }

    /// Gives the arrays without a size that of their highest index, and blocks the members that they ended up with.
    fn settle_types(&mut self) {
        let mut rebuilt = Vec::new();
        for id in (0..self.structs.len() as u32).map(StructId) {
            let definition = &self.structs[id.0 as usize];
            let is_stale = definition.block.as_ref().is_some_and(|block| block.is_stale);
            rebuilt.push(is_stale && self.build_block(id).is_ok());
        }
        self.retype_buffer_pointers();
        for id in self.variables.keys() {
            let variable = &self.variables[id];
            if variable.heap.is_some() {
                continue;
            }
            let (ty, size, span) = (variable.ty, variable.implicit_size.max(1), variable.span);
            if matches!(self.as_array(ty), Some((_, Size::Open))) && !variable.is_runtime_array {
                _ = self.resize(id, Size::Fixed(size), span);
            } else if matches!(self.innermost(ty), Ty::Struct(block) if rebuilt[block.0 as usize]) {
                self.retype(id, ty);
            }
        }
        if self.interface.shared_blocks.len() > 1 {
            for id in self.interface.shared_blocks.clone() {
                self.decorate_variable(id, &[Annotation::new(Decoration::Aliased, &[])]);
            }
        }
    }

    /// A driver may take `NonReadable` at its word, so a block that is read after all loses it.
    fn allow_reads(&mut self) {
        let (mut blocks, is_kept) = (EntitySet::new(), |kind| kind != Decoration::NonReadable);
        for root in std::mem::take(&mut self.read_anyway) {
            let (old, block) = (self.b[root].decorations, self.b.types.innermost_element(self.b.pointee(root)));
            self.b[root].decorations = self.b.filter_decorations(old, is_kept);
            let Some(mut definition) = self.b.types.as_struct(block).filter(|_| blocks.insert(block)).cloned() else {
                continue;
            };
            for member in &mut definition.members {
                member.decorations = self.b.filter_decorations(member.decorations, is_kept);
            }
            self.b.define_struct(block, definition);
        }
    }

    fn describe_module(&mut self) {
        let (language, version) =
            (if self.language.is_es { SOURCE_ESSL } else { SOURCE_GLSL }, self.language.version.into());
        self.b.origin.version = Some(self.language.spirv_version);
        self.b.origin.sources.push(Source { language, version, file: None, text: None });
        // Where SPIR-V has one thing under two capabilities, the source's extension chooses.
        let choices = [
            (E::NV_ray_tracing, Capability::RayTracingNV, "SPV_NV_ray_tracing"),
            (E::NV_mesh_shader, Capability::MeshShadingNV, "SPV_NV_mesh_shader"),
            (E::EXT_mesh_shader, Capability::MeshShadingEXT, "SPV_EXT_mesh_shader"),
            (E::EXT_ray_query, Capability::RayQueryKHR, "SPV_KHR_ray_query"),
        ];
        for (_, capability, extension) in choices.into_iter().filter(|row| self.language.has(row.0)).collect::<Vec<_>>()
        {
            if self.needs_vendor_choice(capability) {
                self.declare_capability(capability);
                self.declare_extension(extension);
            }
        }
        if crate::language::Stages::RAY.contains(self.language.stage.bit())
            && !self.b.origin.capabilities.contains(&Capability::RayTracingNV)
        {
            self.declare_capability(Capability::RayTracingKHR);
        }
    }

    fn needs_vendor_choice(&self, capability: Capability) -> bool {
        let (stage, is_ray) = (self.language.stage, crate::language::Stages::RAY.contains(self.language.stage.bit()));
        match capability {
            Capability::RayTracingNV => is_ray && !self.language.has(E::EXT_ray_tracing),
            Capability::RayQueryKHR => !is_ray && self.b.may_use(spivot_ir::Op::TypeAccelerationStructureKHR),
            _ => {
                let is_per_primitive = |&global| self.b.has(self.b[global].decorations, Decoration::PerPrimitiveEXT);
                stage != Stage::Fragment || self.b.globals.iter().any(is_per_primitive)
            }
        }
    }

    fn execution_model(&self) -> ExecutionModel {
        let is_nvidia = self.language.has(E::NV_mesh_shader);
        match self.language.stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::TessControl => ExecutionModel::TessellationControl,
            Stage::TessEvaluation => ExecutionModel::TessellationEvaluation,
            Stage::Geometry => ExecutionModel::Geometry,
            Stage::Fragment => ExecutionModel::Fragment,
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Task => {
                if is_nvidia {
                    ExecutionModel::TaskNV
                } else {
                    ExecutionModel::TaskEXT
                }
            }
            Stage::Mesh => {
                if is_nvidia {
                    ExecutionModel::MeshNV
                } else {
                    ExecutionModel::MeshEXT
                }
            }
            Stage::RayGeneration => ExecutionModel::RayGenerationKHR,
            Stage::Intersection => ExecutionModel::IntersectionKHR,
            Stage::AnyHit => ExecutionModel::AnyHitKHR,
            Stage::ClosestHit => ExecutionModel::ClosestHitKHR,
            Stage::Miss => ExecutionModel::MissKHR,
            Stage::Callable => ExecutionModel::CallableKHR,
        }
    }

    /// The steps that need the call graph.
    fn link(&mut self, main: FunctionId) -> spivot_ir::Result<()> {
        self.b.order_functions()?;
        if self.b.function_order.len() < self.functions.list.len() {
            // Even what is never called may not be recursive.
            self.b.reachable_functions(self.functions.list.iter().map(|function| function.id))?;
        }
        for id in self.b.function_order.clone() {
            let function = &self.functions.list[spivot_ir::EntityRef::index(id)];
            if let Some(call) = function.first_call.filter(|_| !function.is_defined) {
                let signature = self.describe_function(spivot_ir::EntityRef::index(id));
                self.error(call, format_args!("`{signature}` is called, and never defined"));
            }
        }
        mark_precise(self.b.module, &self.precise);
        specialise_by_format(self.b.module, main)?;
        self.promote();
        Ok(())
    }

    /// A parameter that is never written needs no copy, and a pointer in a local variable becomes a phi.
    fn promote(&mut self) {
        let mut unwritten = EntitySet::new();
        let copies = self.functions.parameter_copies.iter().map(|&id| &self.variables[id]);
        unwritten.extend(copies.filter(|copy| !copy.is_written).map(|copy| copy.value));
        if !self.pointers.is_empty() || !unwritten.is_empty() {
            promote_variables(self.b.module, |module, variable| {
                // SPIR-V cannot put a pointer into a composite value, or take one out.
                let pointee = module.pointee(variable);
                if module.types.contains(pointee, Contents::LOGICAL_POINTER) {
                    !module.types.is_aggregate(pointee)
                } else {
                    unwritten.contains(variable)
                }
            });
        }
    }
}
