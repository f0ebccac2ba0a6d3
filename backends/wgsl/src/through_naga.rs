//! From the lowered module to text: SPIR-V, naga's IR, WGSL, and WGSL read again as a check.

use std::panic::{AssertUnwindSafe, catch_unwind};

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use rustc_hash::FxHashSet;
use spivot_backend_spirv::Environment;
use spivot_ir::spirv::{Class, Decoration, MemoryModel};
use spivot_ir::{Construct, ConstructKind, Effects, Error, ErrorKind, Module, Op, Place, Result, Statement};
use spivot_ir::{Value, stack, unsupported};
use spivot_passes::{Steps, global_uses};

/// What standard WGSL has, with its `enable` extensions.
const STANDARD: Capabilities = Capabilities::MULTISAMPLED_SHADING
    .union(Capabilities::CUBE_ARRAY_TEXTURES)
    .union(Capabilities::LINEAR_INTERPOLATION)
    .union(Capabilities::STORAGE_TEXTURE_16BIT_NORM_FORMATS)
    .union(Capabilities::SHADER_FLOAT16)
    .union(Capabilities::CLIP_DISTANCES)
    .union(Capabilities::DUAL_SOURCE_BLENDING)
    .union(Capabilities::PRIMITIVE_INDEX)
    .union(Capabilities::SUBGROUP);

#[rustfmt::skip]
const DECORATIONS: [Decoration; 17] = {
    use Decoration as D;
    [
        D::BuiltIn, D::Location, D::Index, D::Invariant, D::Flat, D::NoPerspective, D::Centroid, D::Sample,
        D::DescriptorSet, D::Binding, D::NonReadable, D::NonWritable, D::SpecId,
        D::Offset, D::ArrayStride, D::MatrixStride, D::Block,
    ]
};

/// The text, the name of each entry point in it, and the ids of its overrides.
pub fn write(steps: &mut Steps) -> Result<(String, Vec<String>, Vec<u32>)> {
    steps.apply("prepare-for-naga", prepare)?;
    let span = steps.module.entry_points[0].span;
    let (has_subgroups, has_derivatives) = survey(&steps.module);
    // Diagnostics still need the lines.
    let origin = std::mem::take(&mut steps.module.origin);
    steps.module.origin.capabilities = origin.capabilities.clone();
    let words = spivot_backend_spirv::write(steps, Environment::VULKAN_1_1);
    steps.module.origin = origin;
    let words = only_what_naga_reads(&words?);
    let has_barriers = steps.module.may_use(Op::ControlBarrier);
    let (text, module) = catch_unwind(AssertUnwindSafe(|| stack::on_large(|| translate(&words, has_barriers))))
        .map_err(|_| Error::new(ErrorKind::Internal, span, "naga, which writes WGSL, failed on this shader"))?
        .map_err(|reason| unsupported!(span, "naga cannot write this shader as WGSL: {reason}"))?;
    let functions = module.entry_points.iter().map(|entry| entry.name.clone()).collect();
    let overrides = module.overrides.iter().filter_map(|(_, each)| each.id.map(u32::from)).collect();
    Ok((with_directives(&text, has_subgroups, has_derivatives), functions, overrides))
}

fn prepare(module: &mut Module) {
    module.memory_model = MemoryModel::GLSL450;
    // The helper of `discard` may have no caller. No pass has made a call recursive.
    _ = module.order_functions();
    let uses = global_uses(module);
    let used = module.entry_points.iter().flat_map(|entry| uses[entry.function].iter().chain(&entry.interface));
    let used: FxHashSet<Value> = used.copied().collect();
    let mut globals = std::mem::take(&mut module.globals);
    globals.retain(|&global| module[global].place == Place::Spec || used.contains(&global));
    module.globals = globals;
    module.for_each_body(|_, _, body| {
        body.for_each_region_mut(&mut |region| {
            for construct in region.constructs_mut() {
                // A declared merge for each, without hints.
                construct.control = [0].into_iter().collect();
                if let ConstructKind::Switch { cases, .. } = &mut construct.kind {
                    // naga misplaces a body that the default shares with a value.
                    cases.iter_mut().filter(|case| case.is_default).for_each(|case| case.values.clear());
                }
            }
        });
        body.for_each_region_mut(&mut |region| region.constructs_mut().for_each(keep_break_if));
    });
}

/// The test that ends a `do` loop is WGSL's `break if`, which naga knows by its having no merge.
fn keep_break_if(construct: &mut Construct) {
    if let ConstructKind::Loop(cycle) = &mut construct.kind
        && let Some(Statement::Construct(last)) = cycle.continuing.statements.last_mut()
        && last.regions().any(|arm| arm.end.target() == Some(construct.merge.label))
    {
        last.control.clear();
    }
}

/// Whether the module uses subgroups, and derivatives.
fn survey(module: &Module) -> (bool, bool) {
    let is_of_subgroup = |&global: &Value| {
        module.built_in(module[global].decorations).is_some_and(|built_in| built_in.to_string().contains("Subgroup"))
    };
    let (mut has_subgroups, mut has_derivatives) = (module.globals.iter().any(is_of_subgroup), false);
    module.for_each_inst(|inst| {
        let op = module[inst].op;
        has_subgroups |= op.class() == Class::Subgroup;
        has_derivatives |= op.effects() == Effects::CONVERGENT && op.class() != Class::Subgroup;
    });
    (has_subgroups, has_derivatives)
}

/// Without the declarations and hints that naga would stop at.
fn only_what_naga_reads(words: &[u32]) -> Vec<u32> {
    let (header, mut rest) = words.split_at(5);
    let mut kept = header.to_vec();
    while let Some((instruction, after)) =
        rest.first().and_then(|first| rest.split_at_checked((*first as usize >> 16).max(1)))
    {
        let is_known = |at: usize| instruction.get(at).is_some_and(|&kind| DECORATIONS.contains(&Decoration(kind)));
        let is_kept = match Op(instruction[0] as u16) {
            Op::Capability | Op::Extension | Op::DecorateId | Op::DecorateString | Op::MemberDecorateString => false,
            Op::Decorate => is_known(2),
            Op::MemberDecorate => is_known(3),
            _ => true,
        };
        kept.extend(instruction.iter().filter(|_| is_kept));
        rest = after;
    }
    kept
}

fn translate(words: &[u32], has_barriers: bool) -> Result<(String, naga::Module), String> {
    let options = naga::front::spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: false,
        block_ctx_dump_prefix: None,
    };
    let mut module =
        naga::front::spv::Frontend::new(words.iter().copied(), &options).parse().map_err(|it| reasons(&it))?;
    crate::repair::repair(&mut module);
    validate(&module)?;
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    if has_barriers {
        crate::repair::pass_uniform_inputs(&mut module);
        naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    }
    let flags = naga::back::wgsl::WriterFlags::empty();
    let text = naga::back::wgsl::write_string(&module, &validate(&module)?, flags).map_err(|it| reasons(&it))?;
    // naga's IR allows more than WGSL does.
    let again = naga::front::wgsl::parse_str(&text).map_err(|error| error.message().to_owned())?;
    validate(&again)?;
    Ok((text, again))
}

fn validate(module: &naga::Module) -> Result<ModuleInfo, String> {
    Validator::new(ValidationFlags::all(), STANDARD).validate(module).map_err(|error| reasons(error.as_inner()))
}

fn reasons(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// naga does not write these. WGSL would refuse a derivative or a subgroup operation wherever it cannot prove that
/// control flow is uniform, and the other languages leave that to the author.
fn with_directives(text: &str, has_subgroups: bool, has_derivatives: bool) -> String {
    let directives = [
        (has_subgroups, "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n"),
        (has_derivatives, "diagnostic(off, derivative_uniformity);\n"),
    ];
    let header: String = directives.into_iter().filter(|row| row.0).map(|row| row.1).collect();
    if header.is_empty() { text.into() } else { format!("{header}\n{text}") }
}
