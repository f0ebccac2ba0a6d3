//! What is said of the whole stage: execution modes, the workgroup size, and the defaults for blocks.

use spivot_ir::spirv::{BuiltIn, Capability, ExecutionMode as M};
use spivot_ir::{Mode, Op, Span, Type, Value};

use super::layout_table::{Key, On};
use super::qualifiers::{LayoutEntry, Storage};
use super::{Checked, Checker, Operand, ensure, fail};
use crate::language::{Extension as E, Gate, Stage, Stages};
use crate::syntax::{Pragmas, Qualifier};
use crate::ty::{Basic, Precision, Ty};

/// A constant that the source may redeclare, and that becomes an execution mode.
pub const MICROMAP_SWITCH: &str = "gl_EnableOpacityMicromapEXT";

#[derive(Default)]
pub struct Modes {
    pub list: Vec<Mode>,
    sizes: [Option<u32>; 3],
    size_ids: [Option<u32>; 3],
    /// The specialisation constants that have been made for `size_ids`.
    size_constants: [Option<Value>; 3],
    tile_rate: [Option<u32>; 3],
}

impl Modes {
    pub fn has(&self, kind: M) -> bool {
        self.list.iter().any(|mode| mode.kind == kind)
    }

    pub fn number(&self, kind: M) -> Option<u32> {
        self.list.iter().find(|mode| mode.kind == kind)?.literals.first().copied()
    }
}

const INPUT_PRIMITIVES: &[M] = &[
    M::Triangles,
    M::InputPoints,
    M::InputLines,
    M::InputLinesAdjacency,
    M::InputTrianglesAdjacency,
    M::Quads,
    M::Isolines,
];
const OUTPUT_PRIMITIVES: &[M] =
    &[M::OutputPoints, M::OutputLineStrip, M::OutputTriangleStrip, M::OutputLinesEXT, M::OutputTrianglesEXT];
const SPACINGS: &[M] = &[M::SpacingEqual, M::SpacingFractionalEven, M::SpacingFractionalOdd];
const ORDERS: &[M] = &[M::VertexOrderCcw, M::VertexOrderCw];
const INTERLOCKS: &[M] = &[
    M::PixelInterlockOrderedEXT,
    M::PixelInterlockUnorderedEXT,
    M::SampleInterlockOrderedEXT,
    M::SampleInterlockUnorderedEXT,
    M::ShadingRateInterlockOrderedEXT,
    M::ShadingRateInterlockUnorderedEXT,
];

/// A stage has at most one mode of each of these.
const EXCLUSIVE: [&[M]; 9] = [
    INPUT_PRIMITIVES,
    OUTPUT_PRIMITIVES,
    SPACINGS,
    ORDERS,
    INTERLOCKS,
    &[M::DepthGreater, M::DepthLess, M::DepthUnchanged],
    &[M::DerivativeGroupQuadsKHR, M::DerivativeGroupLinearKHR],
    &[M::StencilRefUnchangedFrontAMD, M::StencilRefGreaterFrontAMD, M::StencilRefLessFrontAMD],
    &[M::StencilRefUnchangedBackAMD, M::StencilRefGreaterBackAMD, M::StencilRefLessBackAMD],
];

/// What a stage must state: one of the modes, and an example of it.
const REQUIRED: [(Stage, &[M], &str); 8] = [
    (Stage::TessControl, &[M::OutputVertices], "layout(vertices = 3) out;"),
    (Stage::TessEvaluation, INPUT_PRIMITIVES, "layout(triangles) in;"),
    (Stage::Geometry, INPUT_PRIMITIVES, "layout(triangles) in;"),
    (Stage::Geometry, OUTPUT_PRIMITIVES, "layout(triangle_strip) out;"),
    (Stage::Geometry, &[M::OutputVertices], "layout(max_vertices = 3) out;"),
    (Stage::Mesh, OUTPUT_PRIMITIVES, "layout(triangles) out;"),
    (Stage::Mesh, &[M::OutputVertices], "layout(max_vertices = 3) out;"),
    (Stage::Mesh, &[M::OutputPrimitivesEXT], "layout(max_primitives = 1) out;"),
];

impl Checker<'_> {
    pub fn add_mode(&mut self, kind: M, literals: &[u32], span: Span) -> Checked<()> {
        let rivals = EXCLUSIVE.into_iter().find(|group| group.contains(&kind)).unwrap_or(&[]);
        let Some(old) = self.modes.list.iter().find(|old| old.kind == kind || rivals.contains(&old.kind)) else {
            self.modes.list.push(Mode { kind, args: Vec::new(), literals: literals.to_vec(), span });
            return Ok(());
        };
        if old.kind == kind && old.literals == literals {
            return Ok(());
        }
        let earlier = old.span;
        self.error(span, "this contradicts an earlier layout qualifier");
        Err(self.note(earlier, "which is here"))
    }

    /// A storage qualifier alone, with layout qualifiers.
    pub fn set_defaults(&mut self, list: &[Qualifier], span: Span) -> Checked<()> {
        let qualifiers = self.read_qualifiers(list, Storage::Global, On::DEFAULT)?;
        let is_plain = !qualifiers.is_const && qualifiers.memory.is_empty() && qualifiers.precision == Precision::None;
        ensure!(self, is_plain, span, "only layout qualifiers can be set as defaults");
        let storage = qualifiers.storage.unwrap_or(Storage::Global);
        let defaults = self.interface.defaults.entry(storage).or_default();
        *defaults =
            (qualifiers.packing().or(defaults.0), qualifiers.get(Key::RowMajor).map_or(defaults.1, |value| value == 1));
        if storage == Storage::Out {
            self.set_feedback_defaults(&qualifiers)?;
        }
        qualifiers.layout.iter().try_for_each(|entry| self.set_default(entry))?;
        for (id, arrayed) in std::mem::take(&mut self.interface.arrayed) {
            _ = self.size_arrayed(id, arrayed, span);
        }
        Ok(())
    }

    fn set_default(&mut self, &LayoutEntry { name, key, value, span }: &LayoutEntry) -> Checked<()> {
        let slot = match key {
            Key::Mode(kind) => return self.add_mode(kind, &[], span),
            Key::ModeWith(kind) => return self.add_mode(kind, &[value], span),
            Key::LocalSize(axis) => &mut self.modes.sizes[usize::from(axis)],
            Key::LocalSizeId(axis) => &mut self.modes.size_ids[usize::from(axis)],
            Key::TileRate(axis) => &mut self.modes.tile_rate[usize::from(axis)],
            Key::PrimitiveCulling => {
                self.declare_capability(Capability::RayTraversalPrimitiveCullingKHR);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let old = *slot.get_or_insert(value);
        ensure!(self, old == value, span, "`{name}` is {old} already");
        Ok(())
    }

    fn workgroup_size(&mut self) -> [Value; 3] {
        [0, 1, 2].map(|axis| {
            let default = self.b.u32(self.modes.sizes[axis].unwrap_or(1));
            let Some(id) = self.modes.size_ids[axis] else { return default };
            let made = self.modes.size_constants[axis].unwrap_or_else(|| self.b.specialisation_constant(id, default));
            *self.modes.size_constants[axis].insert(made)
        })
    }

    /// `gl_WorkGroupSize`.
    pub fn workgroup_size_operand(&mut self, span: Span) -> Checked<Operand> {
        self.require(Gate::ALWAYS.only(Stages::WORKGROUP), "`gl_WorkGroupSize`", span)?;
        let is_declared = self.modes.sizes.iter().chain(&self.modes.size_ids).any(Option::is_some);
        ensure!(
            self,
            is_declared,
            span,
            "`gl_WorkGroupSize` is used before `layout(local_size_x = ...) in;` declares it"
        );
        self.b.span = span;
        let (parts, ty) = (self.workgroup_size(), self.b.types.vector(Type::U32, 3));
        let value = self.b.construct(ty, &parts);
        Ok(Operand { precision: Precision::High, ..Operand::of_value(Ty::Vector(Basic::U32, 3), value, span) })
    }

    /// The value of `MICROMAP_SWITCH`, which is fixed from here on.
    pub fn micromap_switch(&mut self, span: Span) -> Checked<Value> {
        if let Some(mode) = self.modes.list.iter().find(|mode| mode.kind == M::OpacityMicromapIdKHR) {
            return Ok(mode.args[0]);
        }
        let default = self.b.bool(false);
        self.set_micromap_switch(default, span).map(|()| default)
    }

    pub fn set_micromap_switch(&mut self, value: Value, span: Span) -> Checked<()> {
        self.require(Gate::any(&[E::EXT_opacity_micromap_ray_query_mode]), format_args!("`{MICROMAP_SWITCH}`"), span)?;
        let is_first = !self.modes.has(M::OpacityMicromapIdKHR) && self.b[value].ty == Type::BOOL;
        ensure!(self, is_first, span, "`{MICROMAP_SWITCH}` can be redeclared once, as a `bool`, before it is used");
        self.modes.list.push(Mode { kind: M::OpacityMicromapIdKHR, args: vec![value], literals: Vec::new(), span });
        Ok(())
    }

    /// Adds the modes that go without saying. The result is the workgroup size.
    pub fn finish_modes(&mut self, span: Span) -> Checked<Option<[Value; 3]>> {
        let stage = self.language.stage;
        let is_passthrough = self.language.has(E::NV_geometry_shader_passthrough);
        let mut defaults: Vec<(&[M], &[u32])> = match stage {
            Stage::Fragment if self.language.is_vulkan => vec![(&[M::OriginUpperLeft], &[])],
            Stage::Fragment => vec![(&[M::OriginLowerLeft, M::OriginUpperLeft], &[])],
            Stage::TessEvaluation => vec![(SPACINGS, &[]), (ORDERS, &[])],
            Stage::Geometry => vec![(&[M::Invocations], &[1])],
            _ => Vec::new(),
        };
        if is_passthrough && stage == Stage::Geometry {
            let passed: (&[M], &[u32]) = match () {
                () if self.modes.has(M::InputPoints) => (OUTPUT_PRIMITIVES, &[1]),
                () if self.modes.has(M::InputLines) => {
                    (&[M::OutputLineStrip, M::OutputPoints, M::OutputTriangleStrip], &[2])
                }
                () => (&[M::OutputTriangleStrip, M::OutputPoints, M::OutputLineStrip], &[3]),
            };
            defaults.extend([(passed.0, &[][..]), (&[M::OutputVertices], passed.1)]);
        }
        let implied: [(bool, &[M]); 4] = [
            (
                self.modes.has(M::PostDepthCoverage) && self.language.has(E::ARB_post_depth_coverage),
                &[M::EarlyFragmentTests],
            ),
            (self.b.may_use(Op::BeginInvocationInterlockEXT), INTERLOCKS),
            (self.uses_output(BuiltIn::FragDepth), &[M::DepthReplacing]),
            (self.tree.pragmas.contains(Pragmas::INDEXING_64_BIT), &[M::Shader64BitIndexingEXT]),
        ];
        defaults.extend(implied.into_iter().filter(|row| row.0).map(|row| (row.1, &[][..])));
        for (group, literals) in defaults {
            if !group.iter().any(|&kind| self.modes.has(kind)) {
                self.add_mode(group[0], literals, span)?;
            }
        }
        if let Some((_, _, example)) =
            REQUIRED.iter().find(|row| row.0 == stage && !row.1.iter().any(|&kind| self.modes.has(kind)))
        {
            return fail!(self, span, "a {} shader needs a declaration such as `{example}`", stage.name());
        }
        if self.language.has(E::EXT_opacity_micromap_ray_query_mode) {
            self.micromap_switch(span)?;
        }
        let lacks_early_tests = self.modes.has(M::PostDepthCoverage) && !self.modes.has(M::EarlyFragmentTests);
        ensure!(self, !lacks_early_tests, span, "`post_depth_coverage` needs `early_fragment_tests`");
        if self.modes.tile_rate.iter().any(Option::is_some) {
            self.add_mode(M::TileShadingRateQCOM, &self.modes.tile_rate.map(|rate| rate.unwrap_or(1)), span)?;
            return Ok(None);
        }
        self.check_derivative_group(span)?;
        self.check_mesh_counts();
        self.check_mesh_indices(span)?;
        Ok(Stages::WORKGROUP.contains(stage.bit()).then(|| self.workgroup_size()))
    }

    fn uses_output(&self, built_in: BuiltIn) -> bool {
        let wanted = super::interface::BuiltInKey::Variable(built_in, Storage::Out);
        self.interface.built_ins.iter().any(|&(key, id)| key == wanted && self.variables[id].is_used)
    }

    fn check_mesh_indices(&mut self, span: Span) -> Checked<()> {
        let rows = [
            (BuiltIn::PrimitivePointIndicesEXT, M::OutputPoints, "points"),
            (BuiltIn::PrimitiveLineIndicesEXT, M::OutputLinesEXT, "lines"),
            (BuiltIn::PrimitiveTriangleIndicesEXT, M::OutputTrianglesEXT, "triangles"),
        ];
        for (indices, mode, name) in rows {
            let is_matched = !self.uses_output(indices) || self.modes.has(mode);
            ensure!(self, is_matched, span, "`gl_{indices}` needs `layout({name}) out;`");
        }
        Ok(())
    }

    /// Vulkan refuses a constant that is too large. The maxima may be declared after the call.
    fn check_mesh_counts(&mut self) {
        let maxima = [M::OutputVertices, M::OutputPrimitivesEXT].map(|kind| self.modes.number(kind));
        let mut calls = Vec::new();
        for function in self.functions.list.iter().filter(|_| self.language.stage == Stage::Mesh) {
            self.b.functions[function.id].body.for_each_inst(&mut |inst| {
                let is_over = |(&count, most)| self.b.constant_u32(count) > most;
                if self.b[inst].op == Op::SetMeshOutputsEXT && self.b.args(inst).iter().zip(maxima).any(is_over) {
                    calls.push(self.b[inst].span);
                }
            });
        }
        for span in calls {
            self.error(span, "this sets more outputs than `max_vertices` or `max_primitives` allows");
        }
    }

    fn check_derivative_group(&mut self, span: Span) -> Checked<()> {
        let [x, y, z] = self.modes.sizes.map(|size| size.unwrap_or(1));
        if self.modes.size_ids.iter().all(Option::is_none) {
            let has_quads = !self.modes.has(M::DerivativeGroupQuadsKHR) || x % 2 == 0 && y % 2 == 0;
            let has_rows = !self.modes.has(M::DerivativeGroupLinearKHR) || x * y * z % 4 == 0;
            ensure!(
                self,
                has_quads && has_rows,
                span,
                "the workgroup size does not divide into the groups that take derivatives"
            );
        }
        Ok(())
    }
}
