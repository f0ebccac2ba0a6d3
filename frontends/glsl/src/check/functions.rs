//! Declarations and definitions of functions.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spivot_ir::spirv::{ImageFormat, StorageClass};
use spivot_ir::{Decorations, Function, FunctionId, Op, Place, Region, Span, Terminator, Value};
use spivot_preprocess::Name;

use super::declarations::Declared;
use super::intrinsics::Instruction;
use super::layout_table::On;
use super::lower_types::Layout;
use super::qualifiers::{Flags, Qualifiers, Storage};
use super::scopes::Meaning;
use super::statements::Body;
use super::types::Holds;
use super::variables::{Variable, VariableId};
use super::{Checked, Checker, Memory, ensure, fail};
use crate::built_ins;
use crate::syntax::{self, FunctionSyntax, GenericKind, Statement};
use crate::ty::{Opaque, Precision, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Parameter {
    pub ty: Ty,
    pub direction: Direction,
    pub is_const: bool,
    pub precision: Precision,
    pub memory: Memory,
    pub flags: Flags,
    pub format: ImageFormat,
    pub decorations: Decorations,
}

pub struct FunctionDef {
    pub id: FunctionId,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Ty,
    pub precision: Precision,
    pub is_non_uniform: bool,
    pub is_defined: bool,
    /// What stands for its body, if it is a `spirv_instruction`.
    pub instruction: Option<Box<Instruction>>,
    pub first_call: Option<Span>,
    pub span: Span,
}

#[derive(Default)]
pub struct Functions {
    /// In the order of their `FunctionId`s.
    pub list: Vec<FunctionDef>,
    /// For each name, indices into `list`.
    pub overloads: Vec<SmallVec<[usize; 1]>>,
    /// This and the next have only the sets of more than one.
    by_signature: FxHashMap<(usize, SmallVec<[Ty; 4]>), usize>,
    /// By `outline`.
    by_outline: FxHashMap<(usize, SmallVec<[Ty; 4]>), Vec<usize>>,
    /// The sets that lack an overload because its declaration had an error.
    pub faulty_sets: FxHashSet<usize>,
    pub main: Option<usize>,
    /// The variables that hold copies of `in` parameters.
    pub parameter_copies: Vec<VariableId>,
}

/// The types without those that have conversions, which must be the same in a call and in the function that it means.
fn outline(types: impl Iterator<Item = Ty>) -> SmallVec<[Ty; 4]> {
    types.map(|ty| if matches!(ty, Ty::Struct(_) | Ty::Array(_) | Ty::Reference(_)) { ty } else { Ty::Void }).collect()
}

impl Functions {
    /// The overloads that arguments of these types might convert to.
    pub fn similar(&self, set: usize, types: impl Iterator<Item = Ty>) -> &[usize] {
        if self.overloads[set].len() <= 1 {
            return &self.overloads[set];
        }
        self.by_outline.get(&(set, outline(types))).map_or(&[], Vec::as_slice)
    }

    pub fn exact(&self, set: usize, types: impl Iterator<Item = Ty>) -> Option<usize> {
        match self.overloads[set][..] {
            [] => None,
            [only] => self.list[only].parameters.iter().map(|parameter| parameter.ty).eq(types).then_some(only),
            _ => self.by_signature.get(&(set, types.collect())).copied(),
        }
    }

    fn add_overload(&mut self, set: usize, index: usize) {
        self.overloads[set].push(index);
        let unlisted = match &self.overloads[set][..] {
            [_] => &[],
            both @ [_, _] => both,
            _ => std::slice::from_ref(&index),
        };
        for &index in unlisted {
            let types = self.list[index].parameters.iter().map(|parameter| parameter.ty);
            self.by_signature.insert((set, types.clone().collect()), index);
            self.by_outline.entry((set, outline(types))).or_default().push(index);
        }
    }
}

impl Checker<'_> {
    #[inline(never)]
    pub fn function(&mut self, syntax: &FunctionSyntax) -> Checked<()> {
        let (name, span) = (syntax.name, syntax.span);
        let may_stand_here = self.scopes.is_global() || syntax.body.is_none() && !self.language.is_es;
        ensure!(self, may_stand_here, span, "a function can only be defined at global scope");
        let set = self.overload_set(name, span)?;
        let declared = self.declare_function(syntax, set);
        if declared.is_err() {
            self.functions.faulty_sets.insert(set);
        }
        let (index, parameters) = declared?;
        self.function_attributes(&syntax.attributes, index);
        let Some(body) = &syntax.body else { return Ok(()) };
        ensure!(self, self.functions.list[index].instruction.is_none(), span, "a `spirv_instruction` has no body");
        if std::mem::replace(&mut self.functions.list[index].is_defined, true) {
            self.error(span, format_args!("`{}` is defined twice", self.describe_function(index)));
            return Err(self.note(self.functions.list[index].span, "it is first declared here"));
        }
        self.define_function(index, syntax, &parameters, body);
        Ok(())
    }

    fn overload_set(&mut self, name: Name, span: Span) -> Checked<usize> {
        if let Some(Meaning::Functions(set)) = self.scopes.get(name) {
            return Ok(set);
        }
        let is_taken = self.language.since(u16::MAX, 300)
            && !self.language.is_legacy
            && built_ins::exists(self.text(name), &self.language);
        ensure!(self, !is_taken, span, "GLSL ES does not allow overloads of the built-in `{}`", self.text(name));
        let set = self.functions.overloads.len();
        self.functions.overloads.push(SmallVec::new());
        self.declare(name, Meaning::Functions(set), span)?;
        // A prototype in a function's body speaks of a function outside it.
        if !self.scopes.is_global() {
            self.scopes.close_over(name);
        }
        Ok(set)
    }

    /// The function's index, and its parameters as this declaration has them.
    fn declare_function(&mut self, syntax: &FunctionSyntax, set: usize) -> Checked<(usize, Vec<Parameter>)> {
        let span = syntax.span;
        let (qualifiers, result) = (
            self.read_qualifiers(&syntax.qualifiers, Storage::Local, On::PARAMETER),
            self.resolve_type(&syntax.result),
        );
        let is_instruction = qualifiers.as_ref().is_ok_and(|qualifiers| qualifiers.instruction.is_some());
        let read: Vec<Checked<Parameter>> =
            syntax.parameters.iter().map(|parameter| self.parameter(parameter, is_instruction)).collect();
        let (qualifiers, result, parameters) = (qualifiers?, result?, read.into_iter().collect::<Checked<Vec<_>>>()?);
        ensure!(
            self,
            qualifiers.storage.is_none()
                && qualifiers.layout.is_empty()
                && !qualifiers.flags.intersects(Flags::OF_PARAMETERS),
            span,
            "the result of a function has no storage or layout"
        );
        ensure!(self, !qualifiers.is_const, span, "the result of a function cannot be `const`");
        self.check_memory(qualifiers.memory, result, Storage::Local, span)?;
        ensure!(
            self,
            is_instruction || !self.holds(result).intersects(Holds::HANDLE | Holds::OPEN_ARRAY),
            span,
            "a function cannot return a `{}`",
            self.describe(result)
        );
        let precision = self.precision_of(qualifiers.precision, result, span)?;
        let is_main = self.text(syntax.name) == "main";
        ensure!(self, !is_main || result == Ty::Void && parameters.is_empty(), span, "`main` must be `void main()`");
        let index = match self.functions.exact(set, parameters.iter().map(|parameter| parameter.ty)) {
            Some(index) => self.check_redeclaration(index, result, &parameters, span).map(|()| index)?,
            None => self.add_function(syntax.name, set, result, precision, &parameters, span),
        };
        self.functions.list[index].is_non_uniform |= qualifiers.flags.contains(Flags::NON_UNIFORM);
        if qualifiers.flags.contains(Flags::PRECISE) {
            self.precise.functions.push(self.functions.list[index].id);
        }
        let function = &mut self.functions.list[index];
        let earlier = self.b.functions[function.id].decorations;
        self.b.functions[function.id].decorations = self.b.with_decorations(earlier, &qualifiers.decorations);
        if is_instruction {
            let is_new = !function.is_defined && function.first_call.is_none();
            (function.instruction, function.parameters) = (qualifiers.instruction, parameters.clone());
            ensure!(self, is_new, span, "this function is defined or called already, and cannot become an instruction");
        }
        self.functions.main = self.functions.main.or(is_main.then_some(index));
        Ok((index, parameters))
    }

    fn check_redeclaration(&mut self, index: usize, result: Ty, parameters: &[Parameter], span: Span) -> Checked<()> {
        let old = &self.functions.list[index];
        let passing = |parameter: &Parameter| (parameter.direction, parameter.is_const, parameter.format);
        if old.result == result && old.parameters.iter().map(passing).eq(parameters.iter().map(passing)) {
            return Ok(());
        }
        let earlier = old.span;
        self.error(
            span,
            "this has the parameter types of another declaration, and must have its result and qualifiers too",
        );
        Err(self.note(earlier, "which is here"))
    }

    fn parameter(&mut self, syntax: &syntax::Parameter, is_of_instruction: bool) -> Checked<Parameter> {
        let span = syntax.declarator.span;
        let qualifiers = self.read_qualifiers(&syntax.qualifiers, Storage::Local, On::PARAMETER)?;
        let ty = self.member_type(&syntax.ty).and_then(|ty| self.with_sizes(ty, &syntax.declarator.sizes, span))?;
        ensure!(self, qualifiers.instruction.is_none(), span, "a parameter cannot be a `spirv_instruction`");
        let is_misplaced = !is_of_instruction && qualifiers.flags.contains(Flags::LITERAL);
        ensure!(self, !is_misplaced, span, "only a parameter of a `spirv_instruction` can be `spirv_literal`");
        // A function's body can take the address of no other storage class, so it gets a copy that is written back.
        let is_copied_back = (qualifiers.flags.contains(Flags::BY_REFERENCE) || self.has_kind(ty, GenericKind::Spirv))
            && !(is_of_instruction || qualifiers.is_const || self.is_handle(ty));
        let direction = match qualifiers.storage {
            None | Some(Storage::In) if is_copied_back => Direction::InOut,
            None | Some(Storage::In) => Direction::In,
            Some(Storage::Out) => Direction::Out,
            Some(Storage::InOut) => Direction::InOut,
            Some(other) => return fail!(self, span, "a parameter cannot be `{}`", other.name()),
        };
        let holds = self.holds(ty);
        self.require_variables_of(ty, span)?;
        ensure!(self, ty != Ty::Void, span, "a parameter cannot be `void`");
        ensure!(self, !holds.contains(Holds::OPEN_ARRAY), span, "an array parameter needs a size");
        let is_read_only = qualifiers.is_const || holds.contains(Holds::HANDLE) && !holds.contains(Holds::STATE);
        ensure!(
            self,
            direction == Direction::In || !is_read_only,
            span,
            "a `const` or opaque parameter cannot be `out`"
        );
        self.check_memory(qualifiers.memory, ty, Storage::Local, span)?;
        let (precision, format) = (
            self.precision_of(qualifiers.precision, ty, span)?,
            self.image_format(&qualifiers, self.innermost(ty), span)?,
        );
        Ok(Parameter {
            ty,
            direction,
            is_const: qualifiers.is_const,
            precision,
            memory: qualifiers.memory,
            flags: qualifiers.flags,
            format,
            decorations: self.b.intern_decorations(&qualifiers.decorations),
        })
    }

    /// An `in` parameter is passed as a value. Anything else, and an opaque type, goes by a pointer into this.
    pub fn parameter_space(&self, parameter: &Parameter) -> Option<StorageClass> {
        match self.holds(parameter.ty) {
            holds if holds.contains(Holds::STATE) => Some(StorageClass::Private),
            _ if self.innermost(parameter.ty) == Ty::Opaque(Opaque::AtomicCounter) => Some(StorageClass::AtomicCounter),
            holds if holds.contains(Holds::HANDLE) => Some(StorageClass::UniformConstant),
            // As a value, this could not be written back as GLSL.
            holds if holds.contains(Holds::SPEC_ARRAY) => Some(StorageClass::Function),
            _ => (parameter.direction != Direction::In).then_some(StorageClass::Function),
        }
    }

    fn add_function(
        &mut self,
        name: Name,
        set: usize,
        result: Ty,
        precision: Precision,
        parameters: &[Parameter],
        span: Span,
    ) -> usize {
        let mut function = Function::new(self.symbol(name), self.lower(result), span);
        if precision.is_relaxed() {
            function.decorations = self.relaxed;
        }
        for parameter in parameters {
            let lowered = self.lay_out(parameter.ty, Layout { format: parameter.format, ..Layout::default() }).ty;
            let ty = self.parameter_space(parameter).map_or(lowered, |space| self.b.types.pointer(space, lowered));
            function.params.push(self.b.add(Place::Local, Op::FunctionParameter, ty, &[], &[], span));
        }
        let (id, index) = (self.b.functions.push(function), self.functions.list.len());
        let parameters = parameters.to_vec();
        self.functions.list.push(FunctionDef {
            id,
            name,
            parameters,
            result,
            precision,
            is_non_uniform: false,
            is_defined: false,
            instruction: None,
            first_call: None,
            span,
        });
        self.functions.add_overload(set, index);
        index
    }

    fn define_function(&mut self, index: usize, syntax: &FunctionSyntax, parameters: &[Parameter], body: &[Statement]) {
        let (id, result) = (self.functions.list[index].id, self.functions.list[index].result);
        let global = std::mem::replace(&mut self.body, Body::of_function(index));
        self.scopes.open();
        let ((), mut statements, end) = self.region(|checker| {
            for (position, (parameter, written)) in parameters.iter().zip(&syntax.parameters).enumerate() {
                let (value, declarator) = (checker.b.functions[id].params[position], &written.declarator);
                _ = checker.name_parameter(value, parameter, declarator.name, declarator.span);
            }
            body.iter().for_each(|statement| checker.statement(statement));
        });
        self.scopes.close();
        let Body { mut variables, has_return, is_faulty, .. } = std::mem::replace(&mut self.body, global);
        if result != Ty::Void && !has_return && !is_faulty {
            self.error(
                syntax.span,
                format_args!("`{}` never returns its `{}`", self.text(syntax.name), self.describe(result)),
            );
        }
        let statements = if variables.is_empty() {
            statements
        } else {
            variables.append(&mut statements);
            variables
        };
        let lowered = self.b.functions[id].result;
        let end = end.unwrap_or_else(|| Terminator::Return((result != Ty::Void).then(|| self.b.undef(lowered))));
        self.b.functions[id].body = Region { statements, end };
        self.b.functions[id].span = syntax.span;
    }

    fn name_parameter(&mut self, value: Value, parameter: &Parameter, name: Name, span: Span) -> Checked<()> {
        let &Parameter { ty, precision, memory, flags, .. } = parameter;
        let qualifiers = Qualifiers { flags, memory, ..Qualifiers::default() };
        let declared = Declared { name, ty, storage: Storage::Local, qualifiers: &qualifiers, precision, span };
        (self.b[value].name, self.b[value].span) = (self.symbol(name), span);
        self.b[value].decorations = parameter.decorations;
        let mut id = self.add_variable(Variable::new(ty, value, self.parameter_space(parameter), Storage::Local, span));
        self.apply_qualities(id, declared);
        if self.is_handle(ty) {
            let annotations: SmallVec<[_; 4]> = self.memory_annotations(memory).collect();
            self.decorate_variable(id, &annotations);
        }
        if name == Name::EMPTY {
            return Ok(());
        }
        if self.variables[id].space.is_none() {
            let copy = self.add_local(self.b[value].ty, span);
            (self.b[copy].name, self.b.span) = (self.b[value].name, span);
            self.b.store(copy, value);
            id = self.add_variable(Variable::new(ty, copy, Some(StorageClass::Function), Storage::Local, span));
            self.apply_qualities(id, declared);
            self.functions.parameter_copies.push(id);
        }
        self.variables[id].constant_as = parameter.is_const.then_some("a `const` parameter");
        self.declare(name, Meaning::Variable(id), span)
    }

    pub fn describe_function(&self, index: usize) -> String {
        let function = &self.functions.list[index];
        let describe = |parameter: &Parameter| {
            ["", "out ", "inout "][parameter.direction as usize].to_owned() + &self.describe(parameter.ty)
        };
        let parameters: Vec<String> = function.parameters.iter().map(describe).collect();
        format!("{} {}({})", self.describe(function.result), self.text(function.name), parameters.join(", "))
    }
}
