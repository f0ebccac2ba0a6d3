//! Rewrites each operation that Metal has no direct spelling for into ones that it has, and refuses the rest.
//!
//! What is left is an operator, a constructor, a cast, a memory access, a call, a function of `library_function`, or
//! a `Native` with its template. No template mentions an operand twice.

mod arithmetic;
mod atomics;
mod barriers;
mod derivatives;
mod images;
mod integers;
mod library;
mod logging;
mod pointers;
pub mod ray_queries;
mod sampling;
mod subgroups;
mod texture_calls;

use spivot_backend_text::{has_operator, is_plain_instruction};
use spivot_ir::spirv::{BuiltIn, Class, ExecutionModel};
use spivot_ir::{
    Builder, Contents, Effects, EntitySet, Error, Module, Op, Result, Rewrite, Scalar, Span, Substitution, Type, Value,
    unsupported,
};

pub use library::library_function;
pub use spivot_passes::convert;
use spivot_passes::convert_components;
pub use subgroups::lanes_below;

use crate::choices::Choices;
use crate::helpers::Helpers;
use crate::interface::built_in_variable;
use crate::layout::Layouts;
use crate::program::{Program, functions_of};
use crate::report::Report;
use crate::target::{Feature, Target};

/// The lowering of one entry point's functions.
struct Lowering<'a> {
    target: Target,
    choices: Choices,
    stage: ExecutionModel,
    /// It is a kernel that has derivatives.
    has_quads: bool,
    /// It is an object function, whose invocations share a payload.
    writes_payload: bool,
    helpers: &'a mut Helpers,
    layouts: &'a Layouts,
    report: &'a mut Report,
    built_ins: Vec<(BuiltIn, Value)>,
    used_results: EntitySet<Value>,
}

pub fn lower_operations(module: &mut Module, program: &mut Program, layouts: &Layouts) -> Result<()> {
    barriers::merge_adjacent(module);
    let (target, helpers, report) = (program.target, &mut program.helpers, &mut program.report);
    let mut lowering = Lowering {
        target,
        choices: program.choices,
        stage: ExecutionModel::GLCompute,
        has_quads: false,
        writes_payload: false,
        helpers,
        layouts,
        report,
        built_ins: Vec::new(),
        used_results: atomics::used_results(module),
    };
    module.rewrite_spec_expressions(|builder, inst| match builder[inst].op {
        // A function constant's expression cannot call a helper.
        Op::SRem => Ok(Rewrite::Replace(integers::signed_remainder(builder, inst))),
        Op::SMod => Ok(Rewrite::Replace(integers::signed_modulo(builder, inst))),
        op if op.class() == Class::Constant => Ok(Rewrite::Keep),
        _ => lowering.visit(builder, inst),
    })?;
    let mut substitution = Substitution::default();
    for entry in 0..module.entry_points.len() {
        lowering.stage = module.entry_points[entry].stage;
        lowering.has_quads = derivatives::has_quads(&module.entry_points[entry]);
        lowering.writes_payload = matches!(program.stages[entry], ExecutionModel::TaskEXT | ExecutionModel::TaskNV);
        lowering.built_ins.clear();
        for function in functions_of(module, entry)? {
            let wanted = |module: &Module, inst| !is_plain_instruction(module, inst);
            module.rewrite_function_where(function, &mut substitution, &wanted, &mut |builder, inst| {
                lowering.visit(builder, inst)
            })?;
        }
    }
    Ok(())
}

fn pure(builder: &mut Builder, template: &str, ty: Type, args: &[Value]) -> Value {
    builder.native(template, Effects::empty(), ty, args)
}

/// The scalar, or the vector with it in every component, of a float type.
pub fn float_constant(builder: &mut Builder, ty: Type, number: f32) -> Value {
    let bits = match builder.types.scalar_of(ty) {
        Some(Scalar::Float { bits: 16, encoding: None }) => half::f16::from_f32(number).to_bits().into(),
        Some(Scalar::Float { bits: 16, .. }) => half::bf16::from_f32(number).to_bits().into(),
        _ => number.to_bits().into(),
    };
    builder.constant(ty, bits)
}

#[cold]
fn no_equivalent(op: Op) -> Error {
    unsupported!(Span::NONE, "{op} is not supported for Metal")
}

impl Lowering<'_> {
    fn require(&self, feature: Feature) -> Result<()> {
        self.target.require(feature)
    }

    fn helper(&mut self, helper: Helpers) {
        self.helpers.insert(helper);
    }

    fn built_in(&mut self, builder: &mut Builder, built_in: BuiltIn, ty: Type) -> Value {
        let known = self.built_ins.iter().find(|&&(each, _)| each == built_in).map(|&(_, variable)| variable);
        let variable = known.unwrap_or_else(|| built_in_variable(builder, built_in, ty));
        self.built_ins.extend(known.is_none().then_some((built_in, variable)));
        builder.load(variable)
    }

    fn require_derivatives(&self) -> Result<()> {
        if self.stage == ExecutionModel::Fragment {
            return Ok(());
        }
        Err(unsupported!(Span::NONE, "Metal has this only in fragment shaders, since it needs derivatives"))
    }

    fn visit(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let op = builder[inst].op;
        let replacement = match op {
            Op::Variable
            | Op::Load
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::FunctionCall
            | Op::Native
            | Op::SampledImage
            | Op::ImageTexelPointer => None,
            Op::Store => return Ok(self.store(builder, inst)),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::PtrDiff | Op::PtrEqual | Op::PtrNotEqual => {
                self.pointer_arithmetic(builder, inst)?
            }
            Op::ControlBarrier | Op::MemoryBarrier => return self.barrier(builder, inst).map(|()| Rewrite::Remove),
            // The resources are in a raster order group, which orders all accesses to them.
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT | Op::AssumeTrueKHR => {
                return Ok(Rewrite::Remove);
            }
            Op::ExtInst => return self.extended(builder, inst),
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => Some(self.subgroup(builder, inst)?),
            _ if builder.types.may_contain(Contents::OTHER) && ray_queries::is_on_ray_query(builder, inst) => {
                return self.ray_query(builder, inst);
            }
            _ => match op.class() {
                Class::Image => return self.image(builder, inst),
                Class::Atomic => return self.atomic(builder, inst),
                Class::Subgroup => Some(self.subgroup(builder, inst)?),
                Class::Derivative => self.derivative(builder, inst)?,
                _ => self.arithmetic(builder, inst)?,
            },
        };
        Ok(replacement.map_or(Rewrite::Keep, Rewrite::Replace))
    }

    /// Keeps an operation that the printer knows, and refuses any other.
    fn keep_if_printable(&self, op: Op) -> Result<Option<Value>> {
        let is_structural = matches!(
            op,
            Op::CompositeConstruct
                | Op::CompositeExtract
                | Op::VectorShuffle
                | Op::VectorExtractDynamic
                | Op::Select
                | Op::CopyObject
        );
        if is_structural || has_operator(op) || library_function(op).is_some() {
            Ok(None)
        } else {
            Err(no_equivalent(op))
        }
    }

    fn extended(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let set = builder.as_text(builder.args(inst)[0]).unwrap_or("");
        if !set.starts_with("NonSemantic.") {
            return Err(unsupported!(Span::NONE, "the extended instruction set {set} is not supported for Metal"));
        }
        let is_print = set == "NonSemantic.DebugPrintf";
        if is_print && self.choices.logs {
            let args = builder.copy_args(inst);
            return self.log(builder, &args[1..]).map(|()| Rewrite::Remove);
        }
        let unless = if is_print { ", since logging was not asked for" } else { "" };
        self.report.warn(builder.span, &format!("{set} is left out of Metal{unless}"));
        Ok(Rewrite::Remove)
    }
}
