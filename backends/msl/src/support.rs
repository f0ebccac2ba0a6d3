//! Refuses the stages, modes, types and decorations that Metal lacks. Operations are refused where they are lowered.

use spivot_ir::spirv::{Class, Decoration, Dim, ExecutionMode, ExecutionModel, FPEncoding, StorageClass};
use spivot_ir::{
    Contents, Decorations, Effects, EntitySet, Image, Length, Module, Op, OpSet, Place, Pointer, Result, Scalar, Span,
    Type, TypeData, Value, unsupported,
};

use crate::helpers::Helpers;
use crate::lower::ray_queries::{has_ray_types, ray_type};
use crate::program::Program;
use crate::stages::NO_DOMAIN;
use crate::target::{Feature, Target};

pub fn check_entry_points(module: &Module, target: Target) -> Result<()> {
    for entry in &module.entry_points {
        let Some(feature) = stage_feature(entry.stage) else {
            return Err(unsupported!(
                entry.span,
                "the stage {} is not supported: Metal has no such stage",
                entry.stage
            ));
        };
        target.require(feature).map_err(|error| error.or_at(entry.span))?;
        for mode in &entry.modes {
            let is_met = match mode.kind {
                ExecutionMode::Isolines => return Err(unsupported!(mode.span, "{NO_DOMAIN}")),
                ExecutionMode::Xfb => entry.stage == ExecutionModel::Vertex,
                ExecutionMode::MaximallyReconvergesKHR | ExecutionMode::SubgroupUniformControlFlowKHR => {
                    !can_tell_who_is_active(module)
                }
                _ => false,
            };
            let Some(feature) = mode_feature(mode.kind).or(is_met.then_some(Feature::ALWAYS)) else {
                return Err(unsupported!(mode.span, "the execution mode {} has no equivalent in Metal", mode.kind));
            };
            target.require(feature).map_err(|error| error.or_at(mode.span))?;
        }
    }
    Ok(())
}

/// Metal does not promise where invocations meet again. That matters only if a result depends on it.
fn can_tell_who_is_active(module: &Module) -> bool {
    module.any_inst(|inst| {
        let op = module[inst].op;
        op.class() == Class::Subgroup
            || op.effects() == Effects::CONVERGENT
            || matches!(op, Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR)
    })
}

fn stage_feature(stage: ExecutionModel) -> Option<Feature> {
    use ExecutionModel as S;
    match stage {
        S::Vertex | S::TessellationControl | S::TessellationEvaluation | S::Fragment | S::GLCompute => {
            Some(Feature::ALWAYS)
        }
        S::TaskEXT | S::MeshEXT | S::TaskNV | S::MeshNV => Some(Feature::MESH_STAGES),
        _ => None,
    }
}

#[rustfmt::skip]
fn mode_feature(mode: ExecutionMode) -> Option<Feature> {
    use ExecutionMode as M;
    match mode {
        M::PostDepthCoverage => Some(Feature::POST_DEPTH_COVERAGE),
        // A quad-group of a fragment function is a whole quad, with its helpers.
        M::QuadDerivativesKHR | M::RequireFullQuadsKHR => Some(Feature::QUAD_VOTES),
        // Metal's acceleration structures have no micromaps for this to allow.
        M::OpacityMicromapIdKHR => Some(Feature::ALWAYS),
        // Carried out in `stages`, or by the host. Metal's tessellator makes neither isolines nor points.
        M::Triangles | M::Quads | M::SpacingEqual | M::SpacingFractionalEven | M::SpacingFractionalOdd
        | M::VertexOrderCw | M::VertexOrderCcw | M::OutputVertices | M::OutputPrimitivesEXT | M::OutputPoints
        | M::OutputLinesEXT | M::OutputTrianglesEXT => Some(Feature::ALWAYS),
        // Carried out by the stage interface, or by turning fast math off.
        M::OriginUpperLeft | M::OriginLowerLeft | M::PixelCenterInteger | M::EarlyFragmentTests | M::DepthReplacing
        | M::DepthGreater | M::DepthLess | M::StencilRefReplacingEXT | M::PixelInterlockOrderedEXT
        | M::PixelInterlockUnorderedEXT | M::SampleInterlockOrderedEXT | M::SampleInterlockUnorderedEXT
        | M::SignedZeroInfNanPreserve | M::FPFastMathDefault
        // What Metal does anyway, and promises that only allow optimisations.
        | M::RoundingModeRTE | M::DepthUnchanged | M::EarlyAndLateFragmentTestsAMD | M::StencilRefUnchangedFrontAMD
        | M::StencilRefGreaterFrontAMD | M::StencilRefLessFrontAMD | M::StencilRefUnchangedBackAMD
        | M::StencilRefGreaterBackAMD | M::StencilRefLessBackAMD
        // Carried out where derivatives are taken.
        | M::DerivativeGroupQuadsKHR | M::DerivativeGroupLinearKHR => Some(Feature::ALWAYS),
        _ => None,
    }
}

/// Whether a later pass carries the decoration out, or leaving it out cannot change what the shader does.
#[rustfmt::skip]
fn is_understood(decoration: Decoration) -> bool {
    use Decoration as D;
    matches!(decoration,
        D::Block | D::DescriptorSet | D::Binding | D::InputAttachmentIndex | D::SpecId | D::BuiltIn | D::Location
        | D::Component | D::Index | D::Flat | D::NoPerspective | D::Centroid | D::Sample | D::Invariant | D::Coherent
        | D::Volatile | D::NonWritable | D::NonReadable | D::NoSignedWrap | D::NoContraction | D::FPFastMathMode
        | D::FPRoundingMode | D::Patch | D::PerPrimitiveEXT | D::PerTaskNV
        // Metal indexes resources per invocation, computes at full precision and lets pointers alias.
        | D::NonUniform | D::Uniform | D::UniformId | D::RelaxedPrecision | D::NoUnsignedWrap | D::Aliased
        | D::AliasedPointer | D::Restrict | D::RestrictPointer | D::Alignment | D::AlignmentId
        // For reflection only, or without effect unless the execution mode Xfb is there.
        | D::UserSemantic | D::UserTypeGOOGLE | D::CounterBuffer | D::GLSLShared | D::GLSLPacked | D::ArrayStride
        | D::Offset | D::XfbBuffer | D::XfbStride | D::Stream)
}

/// Checks what the functions use, and notes what it asks of floating-point arithmetic.
pub fn check_contents(module: &Module, program: &mut Program) -> Result<()> {
    let exact_modes = [ExecutionMode::SignedZeroInfNanPreserve, ExecutionMode::FPFastMathDefault];
    program.report.needs_precise_math =
        module.entry_points.iter().any(|entry| exact_modes.iter().any(|&mode| entry.has_mode(mode)));
    program.forbids_contraction =
        module.entry_points.iter().any(|entry| entry.has_mode(ExecutionMode::FPFastMathDefault));
    if Checker::new(module, program).accepts_all_that_exists() {
        return Ok(());
    }
    let mut checker = Checker::new(module, program);
    for entry in &module.entry_points {
        let is_kept =
            |global| checker.program.keeps_unused && spivot_passes::resource_binding(module, global).is_some();
        let is_written = |&&global: &&Value| module.space(global) == Some(StorageClass::Output) || is_kept(global);
        checker.pending.extend(entry.interface.iter().filter(is_written));
        checker.drain(entry.span)?;
    }
    for &function in &module.function_order {
        let function = &module.functions[function];
        checker
            .check_type(function.result)
            .and_then(|()| checker.check_decorations(function.decorations))
            .map_err(|error| error.or_at(function.span))?;
        checker.pending.extend(&function.params);
        function.body.for_each_control_operand(&mut |operand| checker.pending.push(operand));
        let mut outcome = checker.drain(function.span);
        function.body.for_each_inst(&mut |inst| {
            if outcome.is_ok() && !checker.has_nothing_new(inst) {
                outcome = checker
                    .check_value(inst)
                    .and_then(|()| checker.drain(Span::NONE))
                    .map_err(|error| error.or_at(module[inst].span));
            }
        });
        outcome?;
    }
    Ok(())
}

struct Checker<'a> {
    module: &'a Module,
    program: &'a mut Program,
    types: EntitySet<Type>,
    values: EntitySet<Value>,
    /// Worklists, since expressions of constants and chains of pointer types are as long as the input.
    pending: Vec<Value>,
    pointees: Vec<Type>,
    has_ray_types: bool,
}

static NEED_PRECISE_MATH: OpSet = OpSet::of(&[Op::IsNan, Op::IsInf, Op::GlslNMin, Op::GlslNMax, Op::GlslNClamp]);

impl<'a> Checker<'a> {
    fn new(module: &'a Module, program: &'a mut Program) -> Checker<'a> {
        let (types, values, has_ray_types) = (EntitySet::new(), EntitySet::new(), has_ray_types(module));
        Checker { module, program, types, values, pending: Vec::new(), pointees: Vec::new(), has_ray_types }
    }

    /// Whether no operation, decoration or type is refused or asks for anything. Then it need not be found which are used.
    fn accepts_all_that_exists(&mut self) -> bool {
        let module = self.module;
        let asks_nothing = |kind| {
            is_understood(kind)
                && !matches!(kind, Decoration::NoContraction | Decoration::FPFastMathMode | Decoration::FPRoundingMode)
        };
        // The members of a struct and what a pointer points to are among all types themselves.
        let unusual = Contents::all().difference(
            Contents::AGGREGATE | Contents::MATRIX | Contents::LAYOUT | Contents::RUNTIME_ARRAY | Contents::ROW_MAJOR,
        );
        let is_usual = |ty| match module.types.as_pointer(ty) {
            Some(Pointer { space, pointee, .. }) => {
                space != StorageClass::PhysicalStorageBuffer
                    && address_space(space).is_some()
                    && pointee != Type::VOID
                    && !module.types.contains(pointee, Contents::LOGICAL_POINTER)
            }
            None => !module.types.contains(ty, unusual),
        };
        !self.has_ray_types
            && !module.ops_used().intersects(&NEED_PRECISE_MATH)
            && module.all_annotations().iter().all(|annotation| asks_nothing(annotation.kind))
            && module.types.all().all(|ty| is_usual(ty) || self.check_type(ty).is_ok())
    }

    /// Whether all that `check_value` looks at has been checked before, as it has for most instructions.
    #[inline]
    fn has_nothing_new(&self, inst: Value) -> bool {
        let node = &self.module[inst];
        self.types.contains(node.ty)
            && node.decorations == Decorations::NONE
            && !self.has_ray_types
            && !NEED_PRECISE_MATH.contains(node.op)
            && !self.module.args(inst).iter().any(|&arg| self.is_new(arg))
    }

    #[inline]
    fn is_new(&self, operand: Value) -> bool {
        self.module[operand].place != Place::Local && !self.values.contains(operand)
    }

    fn drain(&mut self, span: Span) -> Result<()> {
        loop {
            if let Some(value) = self.pending.pop() {
                if self.values.insert(value) {
                    self.check_value(value).map_err(|error| error.or_at(self.module[value].span).or_at(span))?;
                }
            } else if let Some(pointee) = self.pointees.pop() {
                self.check_type(pointee).map_err(|error| error.or_at(self.module.types.span(pointee)).or_at(span))?;
            } else {
                return Ok(());
            }
        }
    }

    #[inline(never)]
    fn check_value(&mut self, value: Value) -> Result<()> {
        let (module, node) = (self.module, self.module[value]);
        for &arg in module.args(value) {
            if self.is_new(arg) {
                self.pending.push(arg);
            }
        }
        self.program.report.needs_precise_math |= NEED_PRECISE_MATH.contains(node.op);
        let held = module.pointer_type(value).map_or(node.ty, |pointer| pointer.pointee);
        let held = if node.op == Op::CopyMemory { module.pointee(module.args(value)[0]) } else { held };
        if let Some(kind) = ray_type(module, held) {
            check_ray_value(module, value, kind)?;
        }
        self.check_type(node.ty)?;
        self.check_decorations(node.decorations)
    }

    #[inline]
    fn check_decorations(&mut self, decorations: Decorations) -> Result<()> {
        const ROUND_TO_NEAREST_EVEN: &[u32] = &[0];
        for annotation in self.module.annotations(decorations) {
            match annotation.kind {
                Decoration::NoContraction | Decoration::FPFastMathMode => {
                    (self.program.forbids_contraction, self.program.report.needs_precise_math) = (true, true);
                }
                Decoration::FPRoundingMode if &annotation.literals[..] != ROUND_TO_NEAREST_EVEN => {
                    return Err(unsupported!(
                        Span::NONE,
                        "FPRoundingMode is not supported: Metal rounds only to nearest even"
                    ));
                }
                kind if is_understood(kind) => {}
                kind => return Err(unsupported!(Span::NONE, "the decoration {kind} has no equivalent in Metal")),
            }
        }
        Ok(())
    }

    #[inline]
    fn check_type(&mut self, ty: Type) -> Result<()> {
        if self.types.insert(ty) { self.check_new_type(ty) } else { Ok(()) }
    }

    fn check_new_type(&mut self, ty: Type) -> Result<()> {
        let (types, target) = (&self.module.types, self.program.target);
        let lacking = |what: std::fmt::Arguments| Err(unsupported!(Span::NONE, "Metal has no {what}"));
        let held = types.members(ty).iter().map(|member| member.ty).chain(types.part(ty, 0));
        let mut pointers = held.chain(types.as_pointer(ty).map(|it| it.pointee)).filter_map(|it| types.as_pointer(it));
        let may_hold_pointers = types.is_aggregate(ty) & types.contains(ty, Contents::LOGICAL_POINTER)
            | types.may_point_to(ty, Contents::LOGICAL_POINTER);
        if may_hold_pointers
            && pointers.any(|pointer| matches!(pointer.space, StorageClass::Input | StorageClass::Output))
        {
            return lacking(format_args!("pointers to inputs and outputs that can be stored"));
        }
        match types[ty] {
            TypeData::Void | TypeData::Sampler => Ok(()),
            TypeData::Scalar(Scalar::Int { bits: 64, .. }) => target.require(Feature::INT64),
            TypeData::Scalar(Scalar::Float { encoding: Some(FPEncoding::BFloat16KHR), .. }) => {
                target.require(Feature::BFLOAT)
            }
            TypeData::Scalar(Scalar::Float { encoding: Some(encoding), .. }) => {
                lacking(format_args!("floats in the encoding {encoding}"))
            }
            TypeData::Scalar(Scalar::Float { bits: 64, .. }) => lacking(format_args!("64-bit floats")),
            TypeData::Scalar(_) => Ok(()),
            TypeData::Vector { count: count @ (..2 | 5..), .. } => {
                lacking(format_args!("vectors of {count} components"))
            }
            TypeData::Matrix { .. } if matches!(types.scalar_of(ty), Some(Scalar::Float { encoding: Some(_), .. })) => {
                lacking(format_args!("matrices of this type"))
            }
            TypeData::Vector { element, .. }
            | TypeData::Matrix { column: element, .. }
            | TypeData::SampledImage(element) => self.check_type(element),
            TypeData::Array { element, length, .. } => {
                if let Length::Spec(length) = length {
                    self.pending.push(length);
                }
                self.check_type(element)
            }
            TypeData::Struct(_) => {
                self.check_decorations(types.as_struct(ty).map_or(Decorations::NONE, |each| each.decorations))?;
                types.members(ty).iter().try_for_each(|member| {
                    if ray_type(self.module, member.ty).is_some() {
                        return lacking(format_args!("structs that hold ray queries or acceleration structures"));
                    }
                    self.check_type(member.ty).and_then(|()| self.check_decorations(member.decorations))
                })
            }
            TypeData::Pointer(pointer) if pointer.pointee == Type::VOID => {
                Err(unsupported!(Span::NONE, "untyped pointers and descriptor heaps are not supported for Metal"))
            }
            TypeData::Pointer(pointer) if pointer.space == StorageClass::PhysicalStorageBuffer => {
                self.pointees.push(pointer.pointee);
                target.require(Feature::PHYSICAL_POINTERS)
            }
            TypeData::Pointer(pointer) if address_space(pointer.space).is_some() => self.check_type(pointer.pointee),
            TypeData::Pointer(pointer) => lacking(format_args!("equivalent of the storage class {}", pointer.space)),
            TypeData::Image(image) => self.check_image(image),
            TypeData::Other { .. } if ray_type(self.module, ty).is_some() => {
                self.program.helpers.insert(Helpers::RAY_TYPES);
                target.require(Feature::RAY_QUERIES)
            }
            TypeData::Other { declaration, .. } => {
                Err(unsupported!(Span::NONE, "the type {} is not supported for Metal", self.module[declaration].op))
            }
        }
    }

    fn check_image(&self, image: Image) -> Result<()> {
        let target = self.program.target;
        if !matches!(
            self.module.types.scalar_of(image.texel),
            Some(Scalar::Int { bits: 16 | 32, .. } | Scalar::Float { bits: 16 | 32, encoding: None })
        ) {
            return Err(unsupported!(
                Span::NONE,
                "only images of 16-bit and 32-bit components are supported for Metal"
            ));
        }
        match (image.dim, image.arrayed, image.multisampled) {
            (Dim::Dim2D, true, true) => target.require(Feature::MULTISAMPLED_ARRAYS),
            (Dim::Buffer, false, false) => target.require(Feature::TEXEL_BUFFERS),
            (Dim::Dim1D | Dim::Cube, _, false)
            | (Dim::Dim2D, ..)
            | (Dim::Dim3D, false, false)
            | (Dim::SubpassData, false, _) => Ok(()),
            (dim, ..) => Err(unsupported!(Span::NONE, "Metal has no texture type for this image of dimension {dim}")),
        }
    }
}

/// A ray query cannot be copied, and an acceleration structure comes only from a descriptor.
fn check_ray_value(module: &Module, value: Value, kind: Op) -> Result<()> {
    let (op, space) = (module[value].op, module.space(value));
    let is_place =
        op.is_access_chain() || op == Op::FunctionParameter || op == Op::Variable && module.args(value).is_empty();
    match (kind, space) {
        (Op::TypeRayQueryKHR, Some(StorageClass::Function | StorageClass::Private)) if is_place => Ok(()),
        (Op::TypeRayQueryKHR, _) => Err(unsupported!(Span::NONE, "a ray query in Metal cannot be copied or selected")),
        (_, Some(StorageClass::UniformConstant | StorageClass::Function)) if is_place => Ok(()),
        (_, None) if matches!(op, Op::Load | Op::FunctionParameter) => Ok(()),
        _ => Err(unsupported!(Span::NONE, "an acceleration structure in Metal comes from a descriptor, not from {op}")),
    }
}

/// Metal's name for the memory that a storage class is in.
pub fn address_space(space: StorageClass) -> Option<&'static str> {
    use StorageClass as S;
    match space {
        S::Function | S::Private | S::Input | S::Output | S::UniformConstant | S::Image => Some("thread"),
        S::StorageBuffer | S::PhysicalStorageBuffer => Some("device"),
        S::Uniform | S::PushConstant => Some("constant"),
        S::Workgroup => Some("threadgroup"),
        S::TaskPayloadWorkgroupEXT => Some("object_data"),
        _ => None,
    }
}
