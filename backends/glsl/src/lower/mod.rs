//! Rewrites each operation that GLSL has no direct spelling for into ones that it has.
//!
//! What is left is an operator, a constructor, a memory access, a call, a function of `library`, or a `Native` with
//! its template. No template mentions an operand twice.

mod arithmetic;
mod atomics;
mod casts;
mod cooperative;
mod handles;
mod images;
mod intrinsics;
mod library;
mod old_textures;
mod polyfills;
mod rays;
mod subgroups;
mod synchronization;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::{Class, Decoration, FPFastMathMode};
use spivot_ir::{
    Builder, Contents, Effects, EntitySet, Module, Op, Result, Rewrite, Scalar, Span, Symbol, Type, TypeData, Value,
    unsupported,
};
use spivot_passes::{convert, convert_components, with_sign};

pub use intrinsics::{Intrinsic, Passing, requirement_arguments};
pub use library::library_function;

use crate::features::{self as has, Feature};
use crate::program::Program;

struct Lowering<'a> {
    program: &'a mut Program,
    /// False for desktop GLSL for Vulkan, which has them all.
    may_lack_functions: bool,
    /// The instructions of the entry point that are outside all control flow and before every `return`.
    unconditional: EntitySet<Value>,
    /// For a resource and another type of it: the variable that declares it so.
    views: FxHashMap<(Value, Type), Value>,
    /// The template that calls each intrinsic, by its declaration without a name.
    declared: FxHashMap<Intrinsic, Symbol>,
    /// The type of the result of each polyfill, by its name and parameters.
    polyfills: FxHashMap<(&'static str, Vec<Type>), Type>,
}

pub fn lower_operations(module: &mut Module, program: &mut Program) -> Result<()> {
    rays::assign_locations(module);
    let unconditional = synchronization::unconditional_instructions(module);
    let may_lack_functions = !program.requirements.target.is_complete();
    let mut lowering = Lowering {
        program,
        may_lack_functions,
        unconditional,
        views: FxHashMap::default(),
        declared: FxHashMap::default(),
        polyfills: FxHashMap::default(),
    };
    module.rewrite_spec_expressions(|builder, inst| lowering.visit(builder, inst))?;
    let wanted = |module: &Module, inst| may_lack_functions || !spivot_backend_text::is_plain_instruction(module, inst);
    module.rewrite_where(wanted, |builder, inst| lowering.visit(builder, inst))
}

/// A call that is being put together.
#[derive(Default)]
struct Call {
    /// What is between the parentheses.
    list: String,
    args: SmallVec<[Value; 8]>,
}

impl Call {
    /// The template's name for a new operand.
    fn operand(&mut self, sigil: char, value: Value) -> String {
        [sigil, self.next_digit(value)].iter().collect()
    }

    fn next_digit(&mut self, value: Value) -> char {
        self.args.push(value);
        char::from_digit(self.args.len() as u32 - 1, 36).unwrap_or('?')
    }

    fn text(&mut self, text: &str) {
        match self.list.is_empty() {
            true => self.list.reserve(32),
            false => self.list.push_str(", "),
        }
        self.list.push_str(text);
    }

    fn value(&mut self, value: Value) {
        let digit = self.next_digit(value);
        self.text("$");
        self.list.push(digit);
    }

    fn place(&mut self, pointer: Value) {
        let digit = self.next_digit(pointer);
        self.text("%");
        self.list.push(digit);
    }

    fn emit(self, builder: &mut Builder, name: &str, effects: Effects, ty: Type) -> Value {
        builder.native(&[name, "(", &self.list, ")"].concat(), effects, ty, &self.args)
    }
}

fn pure(builder: &mut Builder, template: &str, ty: Type, args: &[Value]) -> Value {
    builder.native(template, Effects::empty(), ty, args)
}

/// The same bits with this sign.
fn recast(builder: &mut Builder, value: Value, signed: bool) -> Value {
    let ty = with_sign(builder.module, builder.module[value].ty, signed);
    builder.bitcast(ty, value)
}

/// An integer or a vector of them as `int` or `uint`. Anything else is returned as it is.
fn to_int(builder: &mut Builder, value: Value, signed: bool) -> Value {
    if !builder.types.scalar_of(builder[value].ty).is_some_and(Scalar::is_int) {
        return value;
    }
    if builder.types.scalar_of(builder[value].ty).is_some_and(|scalar| scalar.bits() == 32) {
        return recast(builder, value, signed);
    }
    let value = recast(builder, value, signed);
    convert_components(builder, Scalar::int(32, signed), value)
}

/// Calls `emit` with the `int` or `uint` type of the same shape as `ty`, and converts its result.
fn with_int_result(
    builder: &mut Builder,
    ty: Type,
    signed: bool,
    emit: impl FnOnce(&mut Builder, Type) -> Value,
) -> Value {
    let is_integer = builder.types.scalar_of(ty).is_some_and(Scalar::is_int);
    let natural = if is_integer { builder.types.reshaped(ty, Scalar::int(32, signed)) } else { ty };
    let result = emit(builder, natural);
    convert(builder, ty, result)
}

fn fill_array(builder: &mut Builder, construct: Value) -> Value {
    let array = builder.variable(builder[construct].ty, None);
    for (index, part) in (0..).zip(builder.copy_args(construct)) {
        let element = builder.access_part(array, index);
        builder.store(element, part);
    }
    builder.load(array)
}

/// glslang has no constructor for one.
pub fn is_array_of_extension_type(module: &Module, ty: Type) -> bool {
    let element = module.types.innermost_element(ty);
    let is_pointer = module.types.as_pointer(element).is_some() && module.types.contains(ty, Contents::LOGICAL_POINTER);
    element != ty && (is_pointer || matches!(module.types[element], TypeData::Other { .. }))
}

pub fn known_number(module: &Module, value: Value, what: &str) -> Result<u32> {
    module.constant_u32(value).ok_or_else(|| unsupported!(Span::NONE, "{what} must be a constant for GLSL"))
}

impl Lowering<'_> {
    #[inline]
    fn require(&mut self, feature: &Feature) -> Result<()> {
        self.program.require(feature)
    }

    fn visit(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let (op, ty) = (builder[inst].op, builder[inst].ty);
        let replacement = match op {
            Op::CompositeConstruct if is_array_of_extension_type(builder, ty) => Some(fill_array(builder, inst)),
            Op::Variable
            | Op::Load
            | Op::Store
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::PtrEqual
            | Op::PtrNotEqual
            | Op::PtrDiff
            | Op::FunctionCall
            | Op::Native
            | Op::CopyObject
            | Op::CompositeConstruct
            | Op::Image
            | Op::SampledImage
            | Op::ImageTexelPointer
            | Op::ConvertUToAccelerationStructureKHR => return Ok(Rewrite::Keep),
            Op::AssumeTrueKHR => return Ok(Rewrite::Remove),
            Op::CopyMemory => {
                let value = builder.load(builder.args(inst)[1]);
                Some(builder.store(builder.args(inst)[0], value))
            }
            Op::ArrayLength => {
                let array = builder.access_part(builder.args(inst)[0], builder.literals(inst)[0]);
                Some(with_int_result(builder, ty, true, |builder, ty| pure(builder, "%0.length()", ty, &[array])))
            }
            Op::ControlBarrier | Op::MemoryBarrier => return self.barrier(builder, inst).map(|()| Rewrite::Remove),
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => Some(self.interlock(builder, inst)?),
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => Some(self.subgroup(builder, inst)?),
            Op::ExtInst if builder.as_text(builder.args(inst)[0]) == Some("NonSemantic.DebugPrintf") => {
                self.require(&has::DEBUG_PRINT)?;
                if builder.args(inst).iter().skip(2).any(|&arg| builder[arg].op == Op::Text) {
                    return Err(unsupported!(Span::NONE, "debugPrintfEXT takes no string but its format"));
                }
                Some(builder.native("debugPrintfEXT($*)", Effects::WRITES, Type::VOID, &builder.copy_args(inst)[1..]))
            }
            Op::ExtInst if !self.program.requirements.target.is_vulkan => return self.vendor_function(builder, inst),
            _ => match op.class() {
                Class::Constant if !matches!(op, Op::ConstantSizeOfEXT | Op::ConstantDataKHR) => None,
                Class::Image => Some(self.image(builder, inst)?),
                Class::Atomic => Some(self.atomic(builder, inst)?),
                Class::Subgroup if library_function(op).is_none() => Some(self.subgroup(builder, inst)?),
                Class::Other if let Some(result) = self.ray_operation(builder, inst)? => Some(result),
                Class::Other if let Some(result) = self.cooperative(builder, inst)? => Some(result),
                _ => self.arithmetic(builder, inst)?,
            },
        };
        self.keep_exact(builder, inst, replacement.unwrap_or(inst))?;
        Ok(replacement.map_or(Rewrite::Keep, Rewrite::Replace))
    }

    /// Outside Vulkan an extended instruction needs a function of its own.
    fn vendor_function(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let (ty, args) = (builder[inst].ty, builder.copy_args(inst));
        let set = builder.as_text(args[0]).unwrap_or("");
        if set.starts_with("NonSemantic.") && ty == Type::VOID {
            return Ok(Rewrite::Remove);
        }
        let number = builder.literals(inst).first().copied().unwrap_or(0);
        let Some((template, feature)) = library::vendor_function(set, number) else {
            return Err(unsupported!(Span::NONE, "instruction {number} of {set} needs glsl450-vulkan or later"));
        };
        self.require(feature)?;
        Ok(Rewrite::Replace(builder.native(template, Effects::all(), ty, &args[1..])))
    }

    /// Only a variable can be `precise`, so the result of an operation that may not be contracted gets a name.
    #[inline]
    fn keep_exact(&mut self, module: &mut Module, inst: Value, result: Value) -> Result<()> {
        let decorations = module[inst].decorations;
        if module.annotations(decorations).is_empty() {
            return Ok(());
        }
        if module.has(decorations, Decoration::FPRoundingMode) {
            return Err(unsupported!(Span::NONE, "GLSL cannot state how one conversion rounds"));
        }
        let freedom = FPFastMathMode::AllowContract | FPFastMathMode::Fast;
        let mode = module.decoration(decorations, Decoration::FPFastMathMode).map(FPFastMathMode);
        let is_exact =
            module.has(decorations, Decoration::NoContraction) || mode.is_some_and(|mode| !mode.intersects(freedom));
        if is_exact && module[result].place == spivot_ir::Place::Local {
            self.require(&has::PRECISE)?;
            module.decorate(result, Decoration::NoContraction, &[]);
            if module.name(result).is_empty() {
                module[result].name = module.symbol("exact");
            }
        }
        Ok(())
    }
}
