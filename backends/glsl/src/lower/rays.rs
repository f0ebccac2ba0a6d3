//! Tracing rays, ray queries and hit objects. Most of their functions are named as the instructions are.

use spivot_ir::spirv::{Capability, Decoration, StorageClass};
use spivot_ir::{Builder, Effects, Module, Op, Place, Result, Span, Type, TypeData, Value, unsupported};

use super::{Call, Lowering, known_number, to_int, with_int_result};
use crate::features::{self as has, Feature};

/// A part of an instruction's name, and what it needs besides its family's extension.
const EXTRAS: [(&str, &Feature); 6] = [
    ("Motion", &has::RAY_MOTION),
    ("CurrentTime", &has::RAY_MOTION),
    ("TriangleVertexPositions", &has::RAY_POSITIONS),
    ("Sphere", &has::RAY_SPHERES),
    ("LSS", &has::RAY_SPHERES),
    ("Cluster", &has::RAY_CLUSTERS),
];

/// A ray's flags may be computed, so only the module's capabilities tell which it can have.
const FLAGS: [(Capability, &Feature); 2] = [
    (Capability::RayTraversalPrimitiveCullingKHR, &has::RAY_PRIMITIVE_CULLING),
    (Capability::RayTracingOpacityMicromapKHR, &has::OPACITY_MICROMAPS),
];

/// GLSL names a variable of these spaces by its location. Those in one row share their locations.
const LOCATED: [&[StorageClass]; 3] = [
    &[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR],
    &[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR],
    &[StorageClass::HitObjectAttributeNV, StorageClass::HitObjectAttributeEXT],
];

/// The older instructions name locations themselves, so then the variables keep theirs and are all declared.
pub(super) fn assign_locations(module: &mut Module) {
    // Every storage class of rays comes from an extension.
    if module.globals.iter().all(|&global| module.space(global) <= Some(StorageClass::StorageBuffer)) {
        return;
    }
    let names_locations = module.may_use_any(&[Op::TraceNV, Op::TraceMotionNV, Op::ExecuteCallableNV]);
    for spaces in LOCATED {
        let is_located = |&global: &Value| module.space(global).is_some_and(|space| spaces.contains(&space));
        let variables: Vec<Value> = module.globals.iter().copied().filter(is_located).collect();
        let stated = |module: &Module, variable: Value| {
            module.decoration(module[variable].decorations, Decoration::Location).filter(|_| names_locations)
        };
        let mut next =
            variables.iter().filter_map(|&it| stated(module, it)).max().map_or(0, |last| last.saturating_add(1));
        for variable in variables {
            if stated(module, variable).is_some() {
                module.entry_points[0].interface.push(variable);
            } else {
                module.decorate(variable, Decoration::Location, &[next]);
                next = next.saturating_add(1);
            }
        }
    }
}

impl Lowering<'_> {
    /// The function's name and its family's extension, if the instruction is one of these.
    fn ray_function(&self, op: Op, name: &str) -> Option<(String, &'static Feature)> {
        let hit_objects = if name.ends_with("NV") { &has::HIT_OBJECTS_NV } else { &has::HIT_OBJECTS };
        let (renamed, feature) = match op {
            Op::TraceRayKHR | Op::ExecuteCallableKHR => (name, &has::RAY_TRACING),
            Op::TraceNV | Op::ExecuteCallableNV => (name, &has::RAY_TRACING_NV),
            Op::TraceMotionNV | Op::TraceRayMotionNV => ("TraceRayMotionNV", &has::RAY_MOTION),
            Op::ReportIntersectionKHR => {
                return Some((["reportIntersection", self.program.vendor()].concat(), &has::ALWAYS));
            }
            Op::ReorderThreadWithHintNV | Op::ReorderThreadWithHitObjectNV => ("ReorderThreadNV", hit_objects),
            Op::ReorderThreadWithHintEXT | Op::ReorderThreadWithHitObjectEXT => ("ReorderThreadEXT", hit_objects),
            Op::HitObjectReorderExecuteShaderEXT => ("HitObjectReorderExecuteEXT", hit_objects),
            _ if name.starts_with("RayQuery") => (name, &has::RAY_QUERY),
            _ if name.starts_with("HitObject") => (name, hit_objects),
            _ if name.starts_with("FetchMicroTriangle") => (name, &has::MICROMAPS),
            _ => return None,
        };
        let mut function = renamed.replace("KHR", "EXT");
        function[..1].make_ascii_lowercase();
        Some((function, feature))
    }

    pub(super) fn ray_operation(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let name = op.info().map_or("", |info| info.name());
        let Some((function, feature)) = self.ray_function(op, name) else { return Ok(None) };
        self.require(feature)?;
        EXTRAS.iter().filter(|(part, _)| name.contains(part)).try_for_each(|(_, feature)| self.require(feature))?;

        for (capability, feature) in FLAGS {
            if builder.origin.capabilities.contains(&capability) {
                self.require(feature)?;
            }
        }

        // glslang declares the capability only if the flag is named.
        if args.len() > 2 && builder.origin.capabilities.contains(&Capability::RayTracingOpacityMicromapKHR) {
            builder.native("gl_RayFlagsForceOpacityMicromap2StateEXT", Effects::WRITES, Type::VOID, &[]);
        }

        let signed_operands = match op {
            Op::TraceNV | Op::TraceMotionNV | Op::ExecuteCallableNV => args.len() - 1..args.len(),
            _ if name.starts_with("HitObjectRecordHit") => 2..5,
            _ if name.starts_with("FetchMicroTriangle") => 1..5,
            _ => 0..0,
        };
        let is_query = name.contains("Get") && !name.contains("Attributes") || name.contains("Is");
        let mut call = Call::default();
        for (position, &arg) in args.iter().enumerate() {
            if builder.space(arg).is_some_and(|space| LOCATED.iter().any(|spaces| spaces.contains(&space))) {
                call.text(&location(builder, arg)?.to_string());
                // It is not mentioned, but it is used.
                call.args.push(arg);
            } else if is_query && position == 1 {
                call.text(if known_number(builder, arg, "the choice of intersection")? == 0 {
                    "false"
                } else {
                    "true"
                });
            } else {
                call.value(to_int(builder, arg, signed_operands.contains(&position)));
            }
        }
        if matches!(builder.types[ty], TypeData::Array { .. }) {
            let result = builder.variable(ty, None);
            call.value(result);
            call.emit(builder, &function, Effects::all(), Type::VOID);
            return Ok(Some(builder.load(result)));
        }
        let effects = if is_query { Effects::READS } else { Effects::all() };
        let is_signed = (name.contains("Index") || name.contains("Id")) && !name.contains("RecordIndex");
        Ok(Some(with_int_result(builder, ty, is_signed, |builder, ty| call.emit(builder, &function, effects, ty))))
    }
}

fn location(module: &Module, payload: Value) -> Result<u32> {
    let location = module.decoration(module[payload].decorations, Decoration::Location);
    let location = location.filter(|_| module[payload].place == Place::Global);
    location.ok_or_else(|| unsupported!(Span::NONE, "GLSL can pass only a whole variable as a payload"))
}
