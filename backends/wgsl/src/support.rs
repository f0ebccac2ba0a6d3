//! Refuses what WGSL cannot express, and what naga would take and get wrong.

use spivot_ir::spirv::{Class, Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, StorageClass};
use spivot_ir::{
    ConstructKind, Error, Label, Member, Mode, SecondaryMap, Terminator, Warning, over_limit, unsupported,
};
use spivot_ir::{EntitySet, EntryPoint, Image, Module, Op, Place, Region, Result, Scalar, Span, Type, TypeData, Value};
use spivot_passes::{global_uses, resource_name};

use crate::layout::part_count;

/// WGSL guarantees 127 levels of braces, and one construct can take three.
const MAX_NESTING: usize = 42;
/// How many scalars and vectors a type may hold. naga counts its bytes in 32 bits.
const MAX_LEAVES: u64 = 1 << 26;
const MAX_BYTES: u64 = 16 * MAX_LEAVES;

pub fn check_stages(module: &Module) -> Result<()> {
    use ExecutionModel as M;
    // Now, since their operands may be specialisation constants that `make_overrides` takes away.
    if let Some(mode) = module.entry_points.iter().flat_map(|entry| &entry.modes).find(|mode| !mode.args.is_empty()) {
        return Err(lacks_mode(mode));
    }
    match module.entry_points.iter().find(|entry| !matches!(entry.stage, M::Vertex | M::Fragment | M::GLCompute)) {
        Some(entry) => Err(unsupported!(entry.span, "WGSL has no {} stage", entry.stage)),
        None => Ok(()),
    }
}

fn lacks_mode(mode: &Mode) -> Error {
    unsupported!(mode.span, "WGSL has no execution mode {}", mode.kind)
}

pub fn check_contents(module: &Module, warnings: &mut Vec<Warning>) -> Result<()> {
    let (uses, mut checker) =
        (global_uses(module), TypeChecker { module, leaves: SecondaryMap::new(), reach: SecondaryMap::new() });
    let mut used = EntitySet::new();
    for entry in &module.entry_points {
        check_modes(module, entry, &uses[entry.function])?;
        for &global in uses[entry.function].iter().filter(|&&global| used.insert(global)) {
            checker.variable(global).map_err(|error| error.or_at(module[global].span).or_at(entry.span))?;
            if is_decorated(module, global, Decoration::Coherent) || is_decorated(module, global, Decoration::Volatile)
            {
                let name = resource_name(module, global);
                let message =
                    format!("WGSL cannot make `{name}` coherent: other workgroups see only atomic writes to it");
                warnings.push(Warning { span: module[global].span, message });
            }
        }
    }
    let (mut result, mut precise) = (Ok(()), None);
    module.for_each_inst(|inst| {
        if result.is_ok() {
            let mut values = module.args(inst).iter().chain([&inst]);
            result = values.try_for_each(|&value| checker.value(value)).map_err(|error| error.or_at(module[inst].span));
        }
        precise = precise.or(module.has(module[inst].decorations, Decoration::NoContraction).then_some(inst));
    });
    let message = "WGSL has no `precise`: its compilers may fuse and reorder these operations";
    warnings.extend(precise.map(|inst| Warning { span: module[inst].span, message: message.into() }));
    for &function in &module.function_order {
        let function = &module.functions[function];
        let mut values = function.params.clone();
        function.body.for_each_control_operand(&mut |operand| values.push(operand));
        result = result.and_then(|()| {
            values.iter().try_for_each(|&value| checker.value(value)).map_err(|error| error.or_at(function.span))
        });
    }
    result
}

/// On the variable or on any member of its block.
fn is_decorated(module: &Module, variable: Value, decoration: Decoration) -> bool {
    let members = module.types.members(module.pointee(variable)).iter().map(|member| member.decorations);
    members.chain([module[variable].decorations]).any(|list| module.has(list, decoration))
}

fn check_modes(module: &Module, entry: &EntryPoint, globals: &[Value]) -> Result<()> {
    use ExecutionMode as M;
    let may_write = |&global: &Value| {
        let is_storage_image = module.types.as_image(module.pointee(global)).is_some_and(|image| image.sampled == 2);
        (is_storage_image || module.space(global) == Some(StorageClass::StorageBuffer))
            && !module.has(module[global].decorations, Decoration::NonWritable)
    };
    let changes_coverage = |&global: &Value| {
        module.space(global) == Some(StorageClass::Output) && module.built_in(module[global].decorations).is_some()
    };
    let discards = module.may_use_any(&[Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation]);
    for mode in &entry.modes {
        match mode.kind {
            M::OriginUpperLeft | M::DepthReplacing | M::DepthGreater | M::DepthLess | M::DepthUnchanged => {}
            // Nothing can then tell when the tests ran.
            M::EarlyFragmentTests if !discards && !globals.iter().any(|it| may_write(it) || changes_coverage(it)) => {}
            _ => return Err(lacks_mode(mode).or_at(entry.span)),
        }
    }
    Ok(())
}

pub fn is_wgsl_scalar(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Bool | Scalar::Int { bits: 32, .. } | Scalar::Float { bits: 16 | 32, encoding: None })
}

struct TypeChecker<'a> {
    module: &'a Module,
    /// How many each type has, or 0 if it has not been checked.
    leaves: SecondaryMap<Type, u64>,
    /// How far stated offsets and strides reach.
    reach: SecondaryMap<Type, u64>,
}

fn lacks(what: impl std::fmt::Display) -> Result<()> {
    Err(unsupported!(Span::NONE, "WGSL has no {what}"))
}

impl TypeChecker<'_> {
    fn variable(&mut self, global: Value) -> Result<()> {
        use StorageClass as S;
        let (module, pointee) = (self.module, self.module.pointee(global));
        let is_block = module.types.as_struct(pointee).is_some_and(|it| module.has(it.decorations, Decoration::Block));
        match (module.space(global), module.types[pointee]) {
            (Some(S::Uniform | S::StorageBuffer | S::UniformConstant), TypeData::Array { .. }) => {
                lacks(format_args!("arrays of resources, such as `{}`", resource_name(module, global)))
            }
            // A member that is never read may have any type: see `buffers`.
            (Some(S::Uniform | S::StorageBuffer | S::PushConstant), TypeData::Struct(_)) => Ok(()),
            (Some(S::UniformConstant), TypeData::Image(_) | TypeData::Sampler) => self.ty(pointee),
            (Some(S::UniformConstant), _) => self.ty(pointee).and_then(|()| lacks("uniforms outside blocks")),
            (Some(S::Workgroup), _) if is_block => lacks("blocks of workgroup memory that overlap"),
            (Some(S::Private | S::Workgroup | S::Input | S::Output), _) => self.ty(pointee),
            (space, _) => lacks(format_args!("such variable in the storage class {}", space.unwrap_or(S::Function))),
        }
    }

    fn value(&mut self, value: Value) -> Result<()> {
        match self.module.pointer_type(value) {
            Some(pointer) if pointer.space == StorageClass::Function => self.ty(pointer.pointee),
            Some(pointer) if pointer.space != StorageClass::PhysicalStorageBuffer => Ok(()),
            _ => self.ty(self.module[value].ty),
        }
    }

    fn ty(&mut self, ty: Type) -> Result<()> {
        if self.leaves[ty] > 0 {
            return Ok(());
        }
        self.parts(ty)?;
        let leaves = match self.module.types[ty] {
            TypeData::Array { element: part, .. } | TypeData::Matrix { column: part, .. } => {
                self.leaves[part] * u64::from(part_count(self.module, ty).unwrap_or(1))
            }
            _ => self.module.types.members(ty).iter().map(|member| self.leaves[member.ty]).sum(),
        };
        if leaves > MAX_LEAVES {
            return Err(over_limit!(Span::NONE, "a type for WGSL may hold {MAX_LEAVES} scalars and vectors at most"));
        }
        self.reach[ty] = match self.module.types[ty] {
            TypeData::Array { element: part, .. } | TypeData::Matrix { column: part, .. } => {
                let step = self.module.types.part_offset(ty, 1).unwrap_or(0).max(self.reach[part]);
                step * u64::from(part_count(self.module, ty).unwrap_or(1))
            }
            _ => {
                let end = |member: &Member| u64::from(member.offset.unwrap_or(0)) + self.reach[member.ty];
                self.module.types.members(ty).iter().map(end).max().unwrap_or(0)
            }
        };
        if self.reach[ty] > MAX_BYTES {
            return Err(over_limit!(Span::NONE, "a type for WGSL may span {MAX_BYTES} bytes at most"));
        }
        self.leaves[ty] = leaves.max(1);
        Ok(())
    }

    fn parts(&mut self, ty: Type) -> Result<()> {
        match self.module.types[ty] {
            TypeData::Scalar(scalar) if is_wgsl_scalar(scalar) => Ok(()),
            TypeData::Scalar(Scalar::Int { bits, .. }) => lacks(format_args!("{bits}-bit integers")),
            TypeData::Scalar(Scalar::Float { bits, encoding: None }) => lacks(format_args!("{bits}-bit floats")),
            TypeData::Scalar(_) => lacks("floats of this encoding"),
            TypeData::Vector { count: 5.., .. } => lacks("vectors of more than four components"),
            TypeData::Vector { count: 1, .. } => lacks("vectors of one component"),
            TypeData::Vector { element: inner, .. }
            | TypeData::Matrix { column: inner, .. }
            | TypeData::Array { element: inner, .. }
            | TypeData::SampledImage(inner) => self.ty(inner),
            TypeData::Struct(_) if self.module.types.members(ty).is_empty() => lacks("empty structs"),
            TypeData::Struct(_) => self.module.types.members(ty).iter().try_for_each(|member| self.ty(member.ty)),
            TypeData::Pointer(_) => lacks("physical pointers, and no pointers in memory"),
            TypeData::Image(image) => check_image(image),
            TypeData::Other { declaration, .. } => lacks(self.module[declaration].op),
            TypeData::Void | TypeData::Sampler => Ok(()),
        }
    }
}

fn check_image(image: Image) -> Result<()> {
    let is_storage = image.sampled == 2;
    match image.dim {
        Dim::SubpassData => lacks("input attachments"),
        _ if image.sampled == 0 => lacks("textures that may be either sampled or storage ones"),
        Dim::Buffer => lacks("texel buffers"),
        Dim::Dim1D if image.arrayed => lacks("arrays of 1D textures"),
        Dim::Cube if is_storage => lacks("cube storage textures"),
        _ if image.multisampled && (image.arrayed || is_storage) => lacks("multisampled arrays or storage textures"),
        _ if is_storage && image.format == ImageFormat::Unknown => lacks("storage textures without a format"),
        _ if !matches!(image.texel, Type::F32 | Type::I32 | Type::U32) => lacks("texels of other than 32 bits"),
        Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Cube => Ok(()),
        dim => lacks(format_args!("{dim} textures")),
    }
}

/// Whether naga keeps the meaning of the operation, in the form that the passes leave it in.
#[rustfmt::skip]
fn is_kept(op: Op) -> bool {
    let is_in = |first: Op, last: Op| (first..=last).contains(&op);
    match op.class() {
        Class::Glsl => op != Op::GlslIMix,
        Class::Derivative => true,
        _ => is_in(Op::VectorExtractDynamic, Op::Transpose) || is_in(Op::ConvertFToU, Op::FConvert)
            || is_in(Op::SNegate, Op::Dot) || is_in(Op::LogicalEqual, Op::FUnordGreaterThanEqual)
            || is_in(Op::ShiftRightLogical, Op::BitCount) || is_in(Op::AtomicLoad, Op::AtomicXor)
            || is_in(Op::SampledImage, Op::ImageWrite) || is_in(Op::GroupNonUniformShuffle, Op::GroupNonUniformQuadSwap)
            || matches!(op,
                Op::Variable | Op::Load | Op::Store | Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength
                | Op::FunctionCall | Op::Undef | Op::Bitcast | Op::Any | Op::All | Op::Kill | Op::ControlBarrier
                | Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples
                | Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupNonUniformBallot
                | Op::GroupNonUniformBroadcast | Op::GroupNonUniformBroadcastFirst | Op::GroupNonUniformBallotFindLSB),
    }
}

pub fn check_result(module: &Module) -> Result<()> {
    let mut refused = None;
    module.for_each_inst(|inst| refused = refused.or((!is_kept(module[inst].op)).then_some(inst)));
    if let Some(inst) = refused {
        let set = module.args(inst).first().filter(|&&set| module[set].place == Place::Constant);
        let of_set = set.and_then(|&set| module.as_text(set)).map_or(String::new(), |name| format!(" of {name}"));
        return Err(unsupported!(module[inst].span, "{}{of_set} is not supported for WGSL", module[inst].op));
    }
    let mut targets = EntitySet::new();
    module.bodies().for_each(|body| body.for_each_region(&mut |region| targets.extend(region.end.target())));
    module.bodies().try_for_each(|body| check_control(body, 0, &targets).map(drop))
}

/// Tells whether the region may return. No exit leads through a loop any more.
fn check_control(region: &Region, depth: usize, targets: &EntitySet<Label>) -> Result<bool> {
    let mut may_return = matches!(region.end, Terminator::Return(_));
    for construct in region.constructs() {
        if depth == MAX_NESTING {
            return Err(over_limit!(construct.span, "control flow for WGSL may nest {MAX_NESTING} levels at most"));
        }
        let mut returns = false;
        for inner in construct.regions() {
            returns |= check_control(inner, depth + 1, targets)?;
        }
        if matches!(construct.kind, ConstructKind::Loop(_)) && !returns && !targets.contains(construct.merge.label) {
            return Err(unsupported!(construct.span, "WGSL has no loops without a way out"));
        }
        may_return |= returns;
    }
    Ok(may_return)
}
