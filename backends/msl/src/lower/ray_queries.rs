//! Ray queries, as methods of Metal's `intersection_query`.

use spivot_ir::{
    Builder, Effects, Module, Op, Result, Rewrite, Scalar, Span, Type, TypeData, Value, invalid, unsupported,
};

use super::{Lowering, convert};
use crate::helpers::Helpers;

/// The operation that declares the type, or that of its elements, if it is one of the two for rays.
pub fn ray_type(module: &Module, ty: Type) -> Option<Op> {
    let TypeData::Other { declaration, .. } = module.types[module.types.innermost_element(ty)] else { return None };
    Some(module[declaration].op).filter(|&op| matches!(op, Op::TypeRayQueryKHR | Op::TypeAccelerationStructureKHR))
}

pub fn has_ray_types(module: &Module) -> bool {
    module.may_use_any(&[Op::TypeRayQueryKHR, Op::TypeAccelerationStructureKHR])
}

#[derive(Clone, Copy)]
enum Answer {
    Bool,
    Number,
    Floats(u32),
    Transform,
}

/// `?` stands for `candidate` or `committed`.
#[rustfmt::skip]
const QUESTIONS: &[(Op, &str, Answer)] = &[
    (Op::RayQueryGetRayTMinKHR, "%0.get_ray_min_distance()", Answer::Floats(1)),
    (Op::RayQueryGetWorldRayOriginKHR, "%0.get_world_space_ray_origin()", Answer::Floats(3)),
    (Op::RayQueryGetWorldRayDirectionKHR, "%0.get_world_space_ray_direction()", Answer::Floats(3)),
    (Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, "(!%0.is_candidate_non_opaque_bounding_box())", Answer::Bool),
    (Op::RayQueryGetIntersectionTypeKHR, "spv_?_kind(%0.get_?_intersection_type())", Answer::Number),
    (Op::RayQueryGetIntersectionTKHR, "%0.get_?_distance()", Answer::Floats(1)),
    (Op::RayQueryGetIntersectionInstanceCustomIndexKHR, "%0.get_?_user_instance_id()", Answer::Number),
    (Op::RayQueryGetIntersectionInstanceIdKHR, "%0.get_?_instance_id()", Answer::Number),
    (Op::RayQueryGetIntersectionGeometryIndexKHR, "%0.get_?_geometry_id()", Answer::Number),
    (Op::RayQueryGetIntersectionPrimitiveIndexKHR, "%0.get_?_primitive_id()", Answer::Number),
    (Op::RayQueryGetIntersectionBarycentricsKHR, "%0.get_?_triangle_barycentric_coord()", Answer::Floats(2)),
    (Op::RayQueryGetIntersectionFrontFaceKHR, "%0.is_?_triangle_front_facing()", Answer::Bool),
    (Op::RayQueryGetIntersectionObjectRayOriginKHR, "%0.get_?_ray_origin()", Answer::Floats(3)),
    (Op::RayQueryGetIntersectionObjectRayDirectionKHR, "%0.get_?_ray_direction()", Answer::Floats(3)),
    (Op::RayQueryGetIntersectionObjectToWorldKHR, "%0.get_?_object_to_world_transform()", Answer::Transform),
    (Op::RayQueryGetIntersectionWorldToObjectKHR, "%0.get_?_world_to_object_transform()", Answer::Transform),
];

/// Whether the instruction does something with a ray query other than to find or to pass it.
pub fn is_on_ray_query(module: &Module, inst: Value) -> bool {
    module.args(inst).first().is_some_and(|&query| ray_type(module, module.pointee(query)) == Some(Op::TypeRayQueryKHR))
}

impl Lowering<'_> {
    pub(super) fn ray_query(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let (op, mut args) = (builder[inst].op, builder.copy_args(inst));
        let (vector, changes) = (builder.types.vector(Type::F32, 3), Effects::READS | Effects::WRITES);
        if builder.types.is_aggregate(builder.pointee(args[0])) {
            return Err(invalid!(Span::NONE, "{op} needs a pointer to one ray query"));
        }
        let (template, operands, result): (_, &[Type], _) = match op {
            Op::RayQueryInitializeKHR => {
                let structure = builder[args[1]].ty;
                if ray_type(builder, structure) != Some(Op::TypeAccelerationStructureKHR)
                    || builder.types.is_aggregate(structure)
                {
                    return Err(invalid!(Span::NONE, "{op} needs an acceleration structure"));
                }
                self.helper(Helpers::RAY_FLAGS);
                // Only the low eight bits of the mask count.
                let template = "%0.reset(raytracing::ray($4, $6, $5, $7), $1, #3 & 0xffu, spv_ray_parameters($2))";
                (template, &[structure, Type::U32, Type::U32, vector, Type::F32, vector, Type::F32], Type::VOID)
            }
            Op::RayQueryProceedKHR => ("%0.next()", &[], Type::BOOL),
            Op::RayQueryTerminateKHR => ("%0.abort()", &[], Type::VOID),
            Op::RayQueryConfirmIntersectionKHR => ("%0.commit_triangle_intersection()", &[], Type::VOID),
            Op::RayQueryGenerateIntersectionKHR => {
                ("%0.commit_bounding_box_intersection($1)", &[Type::F32], Type::VOID)
            }
            _ => return self.ask(builder, inst).map(Rewrite::Replace),
        };
        for (arg, &ty) in args[1..].iter_mut().zip(operands) {
            *arg = fit(builder, *arg, ty)?;
        }
        let done = builder.native(template, changes, result, &args);
        Ok(Rewrite::Replace(fit(builder, done, builder[inst].ty)?))
    }

    fn ask(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let (op, args) = (builder[inst].op, builder.copy_args(inst));
        let Some(&(_, template, answer)) = QUESTIONS.iter().find(|row| row.0 == op) else {
            return Err(unsupported!(Span::NONE, "Metal's ray queries have no equivalent of {op}"));
        };
        let template = match args.get(1).map(|&which| builder.constant_u32(which)) {
            Some(Some(0)) if op == Op::RayQueryGetIntersectionTKHR => template.replace('?', "candidate_triangle"),
            Some(Some(0)) => template.replace('?', "candidate"),
            Some(Some(1)) | None => template.replace('?', "committed"),
            _ => return Err(invalid!(Span::NONE, "the intersection must be the constant 0 or 1")),
        };
        if op == Op::RayQueryGetIntersectionTypeKHR {
            self.helper(Helpers::RAY_KINDS);
        }
        let ty = match answer {
            Answer::Bool => Type::BOOL,
            Answer::Number => Type::U32,
            Answer::Floats(count) => builder.types.vector(Type::F32, count),
            Answer::Transform => {
                let column = builder.types.vector(Type::F32, 3);
                builder.types.intern(TypeData::Matrix { column, count: 4, layout: None })
            }
        };
        let answer = builder.native(&template, Effects::READS, ty, &args[..1]);
        fit(builder, answer, builder[inst].ty)
    }
}

/// The validator has no rules for these operations. Only the sign of an integer is free.
fn fit(builder: &mut Builder, value: Value, ty: Type) -> Result<Value> {
    let is_integer = |ty| matches!(builder.types[ty], TypeData::Scalar(Scalar::Int { bits: 32, .. }));
    match builder[value].ty {
        own if own == ty || is_integer(own) && is_integer(ty) => Ok(convert(builder, ty, value)),
        _ => Err(invalid!(Span::NONE, "an operand or the result of this ray query has the wrong type")),
    }
}

pub const TYPES_SOURCE: &str =
    "using spv_ray_query = raytracing::intersection_query<raytracing::instancing, raytracing::triangle_data>;

// A query cannot be a member of a struct, and so not an element of Metal's `array`.
template <typename T, int Length>
using spv_c_array = T[Length];
";

pub const KINDS_SOURCE: &str = "static inline uint spv_candidate_kind(raytracing::intersection_type kind) {
    return kind == raytracing::intersection_type::triangle ? 0u : 1u;
}

static inline uint spv_committed_kind(raytracing::intersection_type kind) {
    return kind == raytracing::intersection_type::none ? 0u : spv_candidate_kind(kind) + 1u;
}
";

pub const FLAGS_SOURCE: &str = "static raytracing::intersection_params spv_ray_parameters(uint flags) {
    raytracing::intersection_params parameters;
    if ((flags & 0x1u) != 0u) parameters.force_opacity(raytracing::forced_opacity::opaque);
    if ((flags & 0x2u) != 0u) parameters.force_opacity(raytracing::forced_opacity::non_opaque);
    if ((flags & 0x4u) != 0u) parameters.accept_any_intersection(true);
    if ((flags & 0x10u) != 0u) parameters.set_triangle_cull_mode(raytracing::triangle_cull_mode::back);
    if ((flags & 0x20u) != 0u) parameters.set_triangle_cull_mode(raytracing::triangle_cull_mode::front);
    if ((flags & 0x40u) != 0u) parameters.set_opacity_cull_mode(raytracing::opacity_cull_mode::opaque);
    if ((flags & 0x80u) != 0u) parameters.set_opacity_cull_mode(raytracing::opacity_cull_mode::non_opaque);
    if ((flags & 0x100u) != 0u) parameters.set_geometry_cull_mode(raytracing::geometry_cull_mode::triangle);
    if ((flags & 0x200u) != 0u) parameters.set_geometry_cull_mode(raytracing::geometry_cull_mode::bounding_box);
    return parameters;
}
";
