//! A call whose overload is chosen: its arguments as operands, and its results.

use smallvec::SmallVec;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Decorations, Member, Op, Span, Statement, Struct, Symbol, Type, TypeData, Value};

use super::function::Passing;
use super::signature::{Signature, choose};
use crate::check::operand::Step;
use crate::check::{Checked, Checker, Operand, ensure, fail};
use crate::language::{Gate, NEVER};
use crate::ty::{ImageType, Precision, Ty};

/// A call as the source has it.
#[derive(Clone, Copy)]
pub struct Site<'s> {
    pub name: &'s str,
    pub args: &'s [Operand],
    pub span: Span,
}

impl Site<'_> {
    pub fn require(self, checker: &mut Checker, gate: Gate) -> Checked<()> {
        checker.require(gate, format_args!("`{}`", self.name), self.span)
    }

    /// For a gate that other overloads of the function do not have.
    pub fn require_overload(self, checker: &mut Checker, gate: Gate) -> Checked<()> {
        if checker.language.allows(gate) {
            return Ok(());
        }
        let args = self.describe_args(checker);
        checker.require(gate, format_args!("`{}({args})`", self.name), self.span)
    }

    pub fn describe_args(self, checker: &Checker) -> String {
        self.args.iter().map(|arg| checker.describe(arg.ty)).collect::<Vec<_>>().join(", ")
    }

    /// The type of the first argument, which must be an image that `is_suitable`.
    pub fn image(self, checker: &mut Checker, is_suitable: impl Fn(ImageType) -> bool) -> Checked<ImageType> {
        match self.args.first() {
            Some(&Operand { ty: Ty::Image(image), .. }) if is_suitable(image) => Ok(image),
            Some(first) => {
                fail!(checker, first.span, "`{}` cannot be used on a `{}`", self.name, checker.describe(first.ty))
            }
            None => fail!(checker, self.span, "`{}` needs arguments", self.name),
        }
    }
}

pub struct Call<'c, 'a> {
    pub checker: &'c mut Checker<'a>,
    pub site: Site<'c>,
    pub signature: Signature,
    /// An operand for each parameter but those that are `out`.
    pub values: SmallVec<[Value; 6]>,
}

/// Arguments.
impl<'c, 'a> Call<'c, 'a> {
    pub fn new(checker: &'c mut Checker<'a>, site: Site<'c>, signature: Signature) -> Checked<Self> {
        let mut call = Call { checker, site, signature, values: SmallVec::new() };
        call.require_arithmetic(call.signature.result, site.span)?;
        for index in 0..site.args.len() {
            let value = call.pass(index)?;
            call.values.extend(value);
        }
        call.checker.b.span = site.span;
        Ok(call)
    }

    /// The call of the best of `candidates`, and its index.
    pub fn choosing(checker: &'c mut Checker<'a>, site: Site<'c>, candidates: &[Signature]) -> Checked<(Self, usize)> {
        let index = choose(checker, site, candidates)?;
        Ok((Call::new(checker, site, candidates[index].clone())?, index))
    }

    fn require_arithmetic(&mut self, ty: Ty, span: Span) -> Checked<()> {
        // The few functions that take an encoded float are written for it.
        let basic = self.checker.component_of(ty).filter(|basic| !basic.is_encoded());
        basic.map_or(Ok(()), |it| self.checker.require_arithmetic(it, span))
    }

    fn pass(&mut self, index: usize) -> Checked<Option<Value>> {
        let ((ty, passing), arg) = (self.signature.params[index], &self.site.args[index]);
        self.require_arithmetic(ty, arg.span)?;
        let value = match passing {
            Passing::Out => return self.checker.writable(arg).map(|_| None),
            Passing::Address => self.checker.pointer(arg, "this argument")?,
            Passing::Interpolant => self.interpolant(arg)?,
            Passing::Atomic => self.atomic_address(arg)?,
            _ => self.checker.implicit(arg, ty, "this argument")?,
        };
        Ok(Some(match passing {
            Passing::Splat => self.checker.replicate(self.signature.result, value),
            Passing::Constant => self.require_constant(index, value, "this argument")?,
            Passing::Known => self.known(index, value, "this argument").map(|_| value)?,
            Passing::Location(spaces) => self.variable_at(index, value, spaces)?,
            _ if self.checker.b[value].op == Op::SampledImage => self.keep_in_block(value),
            _ => value,
        }))
    }

    /// Fails unless the value of an argument is a constant expression. `what` is the subject of the message.
    pub fn require_constant(&mut self, index: usize, value: Value, what: &str) -> Checked<Value> {
        let (name, span) = (self.site.name, self.site.args[index].span);
        ensure!(self.checker, self.checker.b.is_early(value), span, "{what} of `{name}` must be a constant expression");
        Ok(value)
    }

    /// The number that the value of an argument is.
    pub fn known(&mut self, index: usize, value: Value, what: &str) -> Checked<i64> {
        self.require_constant(index, value, what)?;
        let (name, span) = (self.site.name, self.site.args[index].span);
        match self.checker.b.number_of(value) {
            Some(number) => Ok(number),
            None => fail!(self.checker, span, "{what} of `{name}` cannot be a specialisation constant"),
        }
    }

    pub fn require_derivatives(&mut self) -> Checked<()> {
        let (name, span, has_derivatives) = (self.site.name, self.site.span, self.checker.has_derivatives());
        ensure!(
            self.checker,
            has_derivatives,
            span,
            "`{name}` needs derivatives here: add a `derivative_group` layout"
        );
        Ok(())
    }

    fn interpolant(&mut self, arg: &Operand) -> Checked<Value> {
        let name = self.site.name;
        let Some(place) = arg.place().filter(|place| place.space == StorageClass::Input) else {
            return fail!(self.checker, arg.span, "`{name}` takes an input of the shader, or a part of one");
        };
        let is_swizzled = !place.swizzle.is_empty() || place.last_step == Step::Component;
        if is_swizzled {
            self.checker.require(Gate::since(110, NEVER), "a swizzle of an interpolant", arg.span)?;
        }
        if matches!(place.last_step, Step::Member(id, _) if self.checker.structs[id.0 as usize].block.is_none()) {
            self.checker.require(Gate::since(110, NEVER), "a member of a struct as an interpolant", arg.span)?;
        }
        Ok(self.checker.address(place, false))
    }

    fn atomic_address(&mut self, arg: &Operand) -> Checked<Value> {
        use StorageClass as S;
        let is_shared = arg.place().is_some_and(|place| {
            matches!(
                place.space,
                S::StorageBuffer | S::PhysicalStorageBuffer | S::Workgroup | S::TaskPayloadWorkgroupEXT
            )
        });
        let name = self.site.name;
        ensure!(self.checker, is_shared, arg.span, "`{name}` works only on a `buffer` or `shared` variable");
        self.checker.pointer(arg, "the memory of an atomic function")
    }

    fn variable_at(&mut self, index: usize, location: Value, spaces: &[StorageClass]) -> Checked<Value> {
        let location = self.known(index, location, "the location")?;
        let module = &self.checker.b;
        let found = module.globals.iter().copied().find(|&global| {
            module.space(global).is_some_and(|space| spaces.contains(&space))
                && module.decoration(module[global].decorations, Decoration::Location).map(i64::from) == Some(location)
        });
        let qualifier = match spaces[0] {
            StorageClass::RayPayloadKHR => "ray payload",
            StorageClass::CallableDataKHR => "callable data",
            _ => "hit object attribute",
        };
        let span = self.site.args[index].span;
        found.ok_or_else(|| self.checker.error(span, format_args!("no {qualifier} has the location {location}")))
    }

    /// SPIR-V wants a sampled image made in the block that uses it, and a later argument may have started another.
    fn keep_in_block(&mut self, sampled: Value) -> Value {
        let mut in_block = self.checker.b.statements.iter().rev().map_while(|statement| match statement {
            &Statement::Inst(inst) => Some(inst),
            _ => None,
        });
        if in_block.any(|inst| inst == sampled) {
            return sampled;
        }
        let again = self.checker.b.duplicate(sampled);
        self.checker.b.push(again)
    }

    /// The image of the first argument, without its sampler.
    pub fn bare_image(&mut self) -> Value {
        let TypeData::SampledImage(ty) = self.checker.b.type_data(self.values[0]) else { return self.values[0] };
        let image = self.checker.b.builder.emit(Op::Image, ty, &self.values[..1]);
        self.checker.mark(image, Precision::None, self.site.args[0].is_non_uniform);
        image
    }
}

/// Results.
impl Call<'_, '_> {
    pub fn result_type(&mut self) -> Type {
        self.checker.lower(self.signature.result)
    }

    /// An instruction with the type of the result.
    pub fn emit(&mut self, op: Op, args: &[Value], literals: &[u32]) -> Value {
        let ty = self.result_type();
        self.checker.b.emit_with(op, ty, args, literals)
    }

    /// An instruction with the arguments in order. If the last parameter is `out`, it gets the result.
    pub fn emit_plain(&mut self, op: Op) -> Checked<Value> {
        let out = self.signature.params.last().filter(|param| param.1 == Passing::Out).map(|param| param.0);
        let ty = self.checker.lower(out.unwrap_or(self.signature.result));
        let value = self.checker.b.emit(op, ty, &self.values);
        if out.is_some() {
            self.write(self.site.args.len() - 1, value)?;
        }
        Ok(value)
    }

    pub fn emit_extended(&mut self, set: &str, number: u32) -> Value {
        let (ty, set) = (self.result_type(), self.checker.b.text(set));
        self.values.insert(0, set);
        self.checker.b.builder.emit_with(Op::ExtInst, ty, &self.values, &[number])
    }

    /// An instruction that gives a residency code and a texel. The texel goes to the `out` parameter at `index`.
    pub fn emit_sparse(&mut self, op: Op, args: &[Value], literals: &[u32], index: usize) -> Checked<Value> {
        let texel = self.checker.lower(self.signature.params[index].0);
        let pair = self.struct_of(&[Type::I32, texel]);
        let both = self.checker.b.builder.emit_with(op, pair, args, literals);
        let texel = self.checker.b.extract(both, 1);
        self.write(index, texel)?;
        Ok(self.checker.b.extract(both, 0))
    }

    /// The type of an instruction with several results.
    pub fn struct_of(&mut self, types: &[Type]) -> Type {
        let members = types.iter().map(|&ty| Member::new(Symbol::EMPTY, ty)).collect();
        let name = self.checker.b.symbol("Results");
        self.checker.b.intern_struct(Struct { name, members, decorations: Decorations::NONE })
    }

    /// Gives the `out` parameter at `index` its value.
    pub fn write(&mut self, index: usize, value: Value) -> Checked<()> {
        let target = &self.site.args[index];
        let source = Operand::of_value(self.signature.params[index].0, value, target.span);
        let converted = self.checker.implicit(&source, target.ty, "this result")?;
        self.checker.store(target, converted)
    }

    /// The result, with the highest precision among the first `count` arguments that go in.
    pub fn finish(self, value: Value, count: usize) -> Operand {
        let inputs = self.site.args.iter().zip(&self.signature.params).take(count);
        let precision = inputs.filter(|(_, param)| param.1 != Passing::Out).map(|(arg, _)| arg.precision).max();
        match self.signature.result {
            Ty::Void => Operand::void(self.site.span),
            ty => self.checker.result(ty, value, precision.unwrap_or_default(), false, self.site.span),
        }
    }

    /// The result, with a precision of its own. The instruction is not relaxed, since its operands may need more.
    pub fn finish_as(self, value: Value, precision: Precision) -> Operand {
        let precision = if self.checker.language.is_es { precision } else { Precision::High };
        let takes_precision = self.checker.takes_precision(self.signature.result);
        Operand { precision: if takes_precision { precision } else { Precision::None }, ..self.finish(value, 0) }
    }
}
