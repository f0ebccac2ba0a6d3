//! Removes the execution modes that OpenGL cannot state and that change nothing in this shader.

use spivot_ir::spirv::{Class, ExecutionMode as M, ExecutionModel as Stage, StorageClass};
use spivot_ir::{Effects, Mode, Module, Op, Result, Scalar, unsupported};

pub fn remove_idle_modes(module: &mut Module) -> Result<()> {
    let (mut writes_memory, mut is_convergent) = (false, false);
    module.for_each_inst(|inst| match module[inst].op {
        Op::Store | Op::CopyMemory => {
            use StorageClass as Space;
            writes_memory |=
                !matches!(module.space(module.args(inst)[0]), Some(Space::Function | Space::Private | Space::Output));
        }
        Op::FunctionCall | Op::Kill | Op::TerminateInvocation => {}
        op => {
            writes_memory |= module.effects(inst).contains(Effects::WRITES);
            // An atomic operation shows in which order invocations run, but nothing promises one.
            is_convergent |= op.class() != Class::Atomic && module.effects(inst).contains(Effects::CONVERGENT);
        }
    });
    let (entry, mut kept) = (&module.entry_points[0], Vec::new());
    let is_control = entry.stage == Stage::TessellationControl;
    let has_floats = |mode: &Mode| {
        let has_width = |scalar: Scalar| scalar.is_float() && mode.literals.first() == Some(&scalar.bits());
        module.types.all().any(|ty| module.types.scalar_of(ty).is_some_and(has_width))
    };
    for mode in &entry.modes {
        let is_idle = match mode.kind {
            // The other stage is refused unless it states these too. The last two are its defaults.
            M::OutputVertices => entry.stage == Stage::TessellationEvaluation,
            M::Triangles | M::Quads | M::Isolines | M::SpacingEqual | M::VertexOrderCcw => is_control,
            M::SpacingFractionalEven | M::SpacingFractionalOdd | M::VertexOrderCw | M::PointMode if is_control => {
                return Err(unsupported!(
                    mode.span,
                    "OpenGL takes the mode {} only from the evaluation stage",
                    mode.kind
                ));
            }
            // The early tests only spare a shader whose fragment would fail the late ones.
            M::EarlyAndLateFragmentTestsAMD => entry.has_mode(M::DepthReplacing) && !writes_memory,
            M::MaximallyReconvergesKHR | M::SubgroupUniformControlFlowKHR => !is_convergent,
            M::DenormPreserve
            | M::DenormFlushToZero
            | M::SignedZeroInfNanPreserve
            | M::RoundingModeRTE
            | M::RoundingModeRTZ => !has_floats(mode),
            _ => false,
        };
        kept.extend((!is_idle).then(|| mode.clone()));
    }
    module.entry_points[0].modes = kept;
    Ok(())
}
