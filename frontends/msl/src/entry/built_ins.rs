//! The values that the pipeline gives to a function.

use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use spivot_ir::{Op, Type, Value};

use super::Interface;
use crate::check::Checker;
use crate::library::{Formulas, widened};
use crate::ty::{Basic, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Variable(BuiltIn),
    GroupSize,
    GridSize,
    Zero,
    LaneInQuad,
    QuadIndex,
    QuadCount,
}

/// The types that a declaration may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// One to three `ushort`s or `uint`s. All of an entry point have equally many.
    Extent,
    /// `ushort` or `uint`.
    Count,
    /// `uchar`, `ushort` or `uint`.
    Index,
    /// One to three floats.
    Weights,
    Exactly(Ty),
}

impl Shape {
    pub fn admits(self, ty: Ty) -> bool {
        match (self, ty) {
            (Shape::Exactly(only), _) => ty == only,
            (Shape::Extent, Ty::Vector(basic, 2..=3)) | (Shape::Extent | Shape::Count, Ty::Scalar(basic)) => {
                matches!(basic, Basic::U16 | Basic::U32)
            }
            (Shape::Index, _) => matches!(ty, Ty::Scalar(Basic::U8 | Basic::U16 | Basic::U32)),
            (Shape::Weights, _) => matches!(ty, Ty::FLOAT | Ty::Vector(Basic::F32, 2..=3)),
            _ => false,
        }
    }
}

pub const FLOAT4: Ty = Ty::Vector(Basic::F32, 4);
const KERNEL: &[ExecutionModel] = &[ExecutionModel::GLCompute];
const VERTEX: &[ExecutionModel] = &[ExecutionModel::Vertex];
const FRAGMENT: &[ExecutionModel] = &[ExecutionModel::Fragment];
const IN_GROUPS: &[ExecutionModel] = &[ExecutionModel::GLCompute, ExecutionModel::Fragment];

#[rustfmt::skip]
const INPUTS: &[(&str, &[ExecutionModel], Source, Shape)] = {
    use {Shape::*, Source::*};
    &[
        ("thread_position_in_grid", KERNEL, Variable(BuiltIn::GlobalInvocationId), Extent),
        ("thread_position_in_threadgroup", KERNEL, Variable(BuiltIn::LocalInvocationId), Extent),
        ("threadgroup_position_in_grid", KERNEL, Variable(BuiltIn::WorkgroupId), Extent),
        ("threadgroups_per_grid", KERNEL, Variable(BuiltIn::NumWorkgroups), Extent),
        ("threads_per_threadgroup", KERNEL, GroupSize, Extent),
        ("dispatch_threads_per_threadgroup", KERNEL, GroupSize, Extent),
        ("threads_per_grid", KERNEL, GridSize, Extent),
        ("grid_size", KERNEL, GridSize, Extent),
        ("grid_origin", KERNEL, Zero, Extent),
        ("thread_index_in_threadgroup", KERNEL, Variable(BuiltIn::LocalInvocationIndex), Count),
        ("simdgroup_index_in_threadgroup", KERNEL, Variable(BuiltIn::SubgroupId), Count),
        ("simdgroups_per_threadgroup", KERNEL, Variable(BuiltIn::NumSubgroups), Count),
        ("dispatch_simdgroups_per_threadgroup", KERNEL, Variable(BuiltIn::NumSubgroups), Count),
        ("thread_execution_width", KERNEL, Variable(BuiltIn::SubgroupSize), Count),
        ("quadgroup_index_in_threadgroup", KERNEL, QuadIndex, Count),
        ("quadgroups_per_threadgroup", KERNEL, QuadCount, Count),
        ("dispatch_quadgroups_per_threadgroup", KERNEL, QuadCount, Count),
        ("threads_per_simdgroup", IN_GROUPS, Variable(BuiltIn::SubgroupSize), Count),
        ("thread_index_in_simdgroup", IN_GROUPS, Variable(BuiltIn::SubgroupLocalInvocationId), Count),
        ("thread_index_in_quadgroup", IN_GROUPS, LaneInQuad, Count),
        ("vertex_id", VERTEX, Variable(BuiltIn::VertexIndex), Count),
        ("instance_id", VERTEX, Variable(BuiltIn::InstanceIndex), Count),
        ("base_vertex", VERTEX, Variable(BuiltIn::BaseVertex), Count),
        ("base_instance", VERTEX, Variable(BuiltIn::BaseInstance), Count),
        ("position", FRAGMENT, Variable(BuiltIn::FragCoord), Exactly(FLOAT4)),
        ("front_facing", FRAGMENT, Variable(BuiltIn::FrontFacing), Exactly(Ty::BOOL)),
        ("point_coord", FRAGMENT, Variable(BuiltIn::PointCoord), Exactly(Ty::Vector(Basic::F32, 2))),
        ("sample_id", FRAGMENT, Variable(BuiltIn::SampleId), Count),
        ("sample_mask", FRAGMENT, Variable(BuiltIn::SampleMask), Count),
        ("primitive_id", FRAGMENT, Variable(BuiltIn::PrimitiveId), Count),
        ("render_target_array_index", FRAGMENT, Variable(BuiltIn::Layer), Index),
        ("viewport_array_index", FRAGMENT, Variable(BuiltIn::ViewportIndex), Index),
        ("barycentric_coord", FRAGMENT, Variable(BuiltIn::BaryCoordKHR), Weights),
    ]
};

pub fn find_input(name: &str, stage: ExecutionModel) -> Option<(Source, Shape)> {
    INPUTS.iter().find(|row| row.0 == name && row.1.contains(&stage)).map(|row| (row.2, row.3))
}

/// As Vulkan's shaders declare it.
pub fn variable_type(c: &mut Checker, built_in: BuiltIn) -> Type {
    use BuiltIn as B;
    let (component, count) = match built_in {
        B::GlobalInvocationId | B::LocalInvocationId | B::WorkgroupId | B::NumWorkgroups => (Type::U32, 3),
        B::LocalInvocationIndex | B::SubgroupId | B::NumSubgroups | B::SubgroupSize | B::SubgroupLocalInvocationId => {
            (Type::U32, 1)
        }
        B::Position | B::FragCoord => (Type::F32, 4),
        B::BaryCoordKHR | B::BaryCoordNoPerspKHR => (Type::F32, 3),
        B::PointCoord | B::SamplePosition => (Type::F32, 2),
        B::PointSize | B::FragDepth => (Type::F32, 1),
        B::FrontFacing => (Type::BOOL, 1),
        B::SampleMask => return c.b.types.array(Type::I32, 1),
        _ => (Type::I32, 1),
    };
    c.b.types.vector(component, count)
}

pub fn add_built_in(c: &mut Checker, built_in: BuiltIn, space: StorageClass, ty: Type) -> Value {
    let variable = c.b.add_global(&format!("gl_{built_in}"), space, ty, None);
    c.b.decorate(variable, Decoration::BuiltIn, &[built_in.0]);
    variable
}

/// One for all entry points of a stage, since they share functions.
pub fn input_variable(c: &mut Checker, built_in: BuiltIn) -> Value {
    if let Some(&found) = c.entry.built_ins.get(&(c.stage, built_in)) {
        return found;
    }
    let ty = variable_type(c, built_in);
    let variable = add_built_in(c, built_in, StorageClass::Input, ty);
    if c.stage == Some(ExecutionModel::Fragment) && [Type::I32, Type::U32].contains(&ty) {
        c.b.decorate(variable, Decoration::Flat, &[]);
    }
    c.entry.built_ins.insert((c.stage, built_in), variable);
    variable
}

pub fn read_built_in(c: &mut Checker, built_in: BuiltIn) -> Value {
    let variable = input_variable(c, built_in);
    let pointer = if built_in == BuiltIn::SampleMask { c.b.access_part(variable, 0) } else { variable };
    c.b.load(pointer)
}

/// `ty` is one that the source's shape admits.
pub fn read(c: &mut Checker, interface: &Interface, source: Source, ty: Ty) -> Value {
    let (basic, count) = (ty.basic().unwrap_or(Basic::U32), ty.width().unwrap_or(1));
    let (extents, size) = (c.b.types.vector(Type::U32, 3), interface.workgroup_size.as_slice().as_flattened());
    let whole = match source {
        Source::Variable(BuiltIn::FragCoord) if interface.is_per_sample => centred_position(c),
        Source::Variable(built_in) => read_built_in(c, built_in),
        Source::GroupSize => c.b.construct(extents, size),
        Source::GridSize => {
            let factors = [read_built_in(c, BuiltIn::NumWorkgroups), c.b.construct(extents, size)];
            c.b.apply(Op::IMul, &factors)
        }
        Source::Zero => c.b.constant(extents, 0),
        Source::LaneInQuad => {
            let lane = read_built_in(c, BuiltIn::SubgroupLocalInvocationId);
            c.b.with(Op::BitwiseAnd, lane, 3.0)
        }
        Source::QuadIndex => {
            let [group, lanes, lane] = [BuiltIn::SubgroupId, BuiltIn::SubgroupSize, BuiltIn::SubgroupLocalInvocationId]
                .map(|built_in| read_built_in(c, built_in));
            let first = c.b.apply(Op::IMul, &[group, lanes]);
            let index = c.b.apply(Op::IAdd, &[first, lane]);
            c.b.with(Op::UDiv, index, 4.0)
        }
        Source::QuadCount => {
            let one = c.b.u32(1);
            let threads = size.iter().fold(one, |product, &extent| c.b.apply(Op::IMul, &[product, extent]));
            let padded = c.b.with(Op::IAdd, threads, 3.0);
            c.b.with(Op::UDiv, padded, 4.0)
        }
    };
    let part = c.b.shuffle(whole, &[0, 1, 2, 3][..count.into()]);
    let wide = if basic == Basic::Bool { part } else { c.b.convert(part, widened(basic).scalar()) };
    c.b.convert(wide, basic.scalar())
}

/// When a function runs for each sample, Vulkan gives the sample's position, and Metal still the pixel's centre.
fn centred_position(c: &mut Checker) -> Value {
    let (position, b) = (read_built_in(c, BuiltIn::FragCoord), &mut c.b);
    let (place, depth) = (b.shuffle(position, &[0, 1]), b.shuffle(position, &[2, 3]));
    let corner = b.apply(Op::GlslFloor, &[place]);
    let centre = b.with(Op::FAdd, corner, 0.5);
    b.construct(b[position].ty, &[centre, depth])
}
