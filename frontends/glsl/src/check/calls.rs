//! Calls: what is called, which overload, and how the arguments get there and back.

use smallvec::SmallVec;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Effects, Span, Statement, Value};
use spivot_preprocess::Name;

use super::functions::{Direction, FunctionDef, Parameter};
use super::scopes::Meaning;
use super::{Checked, Checker, Conversion, Memory, Operand, Reported, ensure, fail, overloads};
use crate::built_ins;
use crate::language::Extension as E;
use crate::syntax::{ExprId, ExprKind};
use crate::ty::Ty;

/// How many candidates a message lists.
const MAX_LISTED: usize = 8;

impl Checker<'_> {
    #[inline(never)]
    pub fn call(&mut self, callee: ExprId, args: &[ExprId], span: Span) -> Checked<Operand> {
        if let Some(ty) = self.as_type(callee) {
            let ty = ty?;
            return self.arguments(args, false).and_then(|args| self.constructor(ty, &args, span));
        }
        match self.tree[callee].kind {
            ExprKind::Name(name) => {
                let keeps_arrays = !self.generics.is_empty() && built_ins::reaches_into_arrays(self.text(name));
                self.arguments(args, keeps_arrays).and_then(|args| self.call_named(name, &args, span))
            }
            ExprKind::Field(base, name) if self.text(name) == "length" && args.is_empty() => {
                self.expression(base).and_then(|base| self.length(&base, span))
            }
            ExprKind::Field(base, name) if self.text(name) == "length64" && args.is_empty() => {
                self.expression(base).and_then(|base| self.wide_length(&base, span))
            }
            _ => Err(self.error(span, "only a function, a type or `length()` can be called")),
        }
    }

    #[inline(never)]
    pub fn cast(&mut self, ty: ExprId, args: &[ExprId], span: Span) -> Checked<Operand> {
        let is_allowed = matches!(self.as_type(ty).transpose()?, Some(ty) if !matches!(ty, Ty::Struct(_)));
        ensure!(self, is_allowed, span, "only a scalar, a vector, a matrix or a reference can be the type of a cast");
        self.call(ty, args, span)
    }

    /// The type that an expression spells, such as `S[2]`, unless it spells none.
    pub fn as_type(&mut self, id: ExprId) -> Option<Checked<Ty>> {
        let (mut sizes, mut base) = (crate::syntax::Sizes::new(), id);
        while let ExprKind::Index(inner, size) = self.tree[base].kind {
            sizes.insert(0, size);
            base = inner;
        }
        let element = match self.tree[base].kind {
            ExprKind::BuiltInType(ty) => Ok(ty),
            ExprKind::Type(syntax) => self.resolve_type(self.tree.type_syntax(syntax)),
            ExprKind::Name(name) if let Some(Meaning::Type(ty)) = self.scopes.get(name) => Ok(ty),
            _ => return None,
        };
        Some(element.and_then(|element| self.with_sizes(element, &sizes, self.tree[id].span)))
    }

    /// Places stay unread, since they may be for `out` parameters, unless a later argument may change them.
    /// `keeps_arrays` is for a callee that takes the addresses of arrays.
    fn arguments(&mut self, ids: &[ExprId], keeps_arrays: bool) -> Checked<Vec<Operand>> {
        let (mut args, mut ends, mut outcome) = (Vec::with_capacity(ids.len()), SmallVec::<[usize; 8]>::new(), Ok(()));
        for &id in ids {
            outcome = outcome.and(self.expression(id).map(|arg| args.push(arg)));
            ends.push(self.b.statements.len());
        }
        outcome?;
        if ids.iter().skip(1).any(|&id| self.tree[id].has_assignment || self.tree[id].has_call) {
            self.take_snapshots(&mut args, &ends, keeps_arrays)?;
        }
        Ok(args)
    }

    /// `ends` has the number of statements after each argument.
    #[inline(never)]
    fn take_snapshots(&mut self, args: &mut [Operand], ends: &[usize], keeps_arrays: bool) -> Checked<()> {
        let writes = |statement: &Statement| {
            statement.as_inst().is_none_or(|inst| self.b[inst].op.effects().contains(Effects::WRITES))
        };
        let Some(last_write) = self.b.statements[ends[0]..].iter().rposition(writes).map(|index| ends[0] + index)
        else {
            return Ok(());
        };
        let mut later = self.b.statements.split_off(ends[0]).into_iter();
        for (index, arg) in args.iter_mut().enumerate().take_while(|&(index, _)| ends[index] <= last_write) {
            self.b.statements.extend(later.by_ref().take(ends[index] - ends[index.saturating_sub(1)]));
            if !keeps_arrays || !matches!(arg.ty, Ty::Array(_)) {
                self.take_snapshot(arg)?;
            }
        }
        self.b.statements.extend(later);
        Ok(())
    }

    #[inline(never)]
    fn call_named(&mut self, name: Name, args: &[Operand], span: Span) -> Checked<Operand> {
        let text = self.text(name);
        self.b.span = span;
        let set = match self.scopes.get(name) {
            Some(Meaning::Functions(set)) => set,
            Some(Meaning::Faulty) => return Err(Reported),
            Some(Meaning::BlockName) | None => {
                return built_ins::call(self, text, args, span)
                    .unwrap_or_else(|| Err(self.undeclared(name, "function", span)));
            }
            Some(_) => return fail!(self, span, "`{text}` is a variable here, not a function"),
        };
        if let Some(exact) = self.functions.exact(set, args.iter().map(|arg| arg.ty)) {
            return self.call_function(exact, args, span);
        }
        // The user's functions add to a built-in's overloads.
        let (message_count, statement_count) = (self.messages.len(), self.b.statements.len());
        if let Some(Ok(result)) = built_ins::call(self, text, args, span) {
            return Ok(result);
        }
        self.messages.truncate(message_count);
        self.b.statements.truncate(statement_count);
        self.choose_overload(set, name, args, span).and_then(|chosen| self.call_function(chosen, args, span))
    }

    fn parameter_conversion(&self, parameter: &Parameter, arg: Ty) -> Option<Conversion> {
        let (inward, outward) = (self.conversion(arg, parameter.ty), self.conversion(parameter.ty, arg));
        match parameter.direction {
            Direction::In => inward,
            Direction::Out => outward,
            Direction::InOut => outward.and(inward),
        }
    }

    fn choose_overload(&mut self, set: usize, name: Name, args: &[Operand], span: Span) -> Checked<usize> {
        let all = &self.functions.overloads[set];
        let conversions = |&index: &usize| {
            let parameters = &self.functions.list[index].parameters;
            let each = parameters.iter().zip(args).map(|(parameter, arg)| self.parameter_conversion(parameter, arg.ty));
            Some((
                index,
                each.collect::<Option<SmallVec<[Conversion; 8]>>>().filter(|_| parameters.len() == args.len())?,
            ))
        };
        let (viable, ranks): (Vec<usize>, Vec<_>) =
            self.functions.similar(set, args.iter().map(|arg| arg.ty)).iter().filter_map(conversions).unzip();
        if let Some(best) = overloads::best(&ranks) {
            return Ok(viable[best]);
        }
        if self.functions.faulty_sets.contains(&set) {
            return Err(Reported);
        }
        let listed: Vec<usize> =
            if viable.is_empty() { &all[..] } else { &viable }.iter().copied().take(MAX_LISTED).collect();
        let (text, given) =
            (self.text(name), args.iter().map(|arg| self.describe(arg.ty)).collect::<Vec<_>>().join(", "));
        let problem = if viable.is_empty() { "matches no function" } else { "is ambiguous" };
        self.error(span, format_args!("the call `{text}({given})` {problem}"));
        for index in listed {
            let signature = self.describe_function(index);
            self.note(self.functions.list[index].span, format_args!("candidate: `{signature}`"));
        }
        Err(Reported)
    }

    fn call_function(&mut self, index: usize, args: &[Operand], span: Span) -> Checked<Operand> {
        if let Some(instruction) = self.functions.list[index].instruction.clone() {
            return self
                .call_instruction(&instruction, index, args, span)
                .map(|value| self.returned(index, value, span));
        }
        let (mut values, mut copied_out) = (SmallVec::<[Value; 8]>::new(), Vec::new());
        for (position, arg) in args.iter().enumerate() {
            let parameter = self.functions.list[index].parameters[position];
            self.check_kept_qualifiers(arg, &parameter)?;
            values.push(match parameter.direction {
                _ if arg.place().is_some_and(|it| it.space == StorageClass::AtomicCounter && !it.path.is_empty()) => {
                    return Err(self.unsupported(arg.span, "SPIR-V cannot pass one of an array of atomic counters"));
                }
                _ if self.is_handle(parameter.ty) && arg.place().is_some_and(|place| place.heap.is_some()) => {
                    return Err(self.unsupported(arg.span, "a descriptor in a heap cannot be passed: pass its index"));
                }
                _ if self.is_handle(parameter.ty) => self.pointer(arg, "an opaque argument")?,
                Direction::In if self.parameter_space(&parameter).is_none() => {
                    self.implicit(arg, parameter.ty, "an argument")?
                }
                direction => {
                    let temporary = self.temporary(parameter.ty, parameter.precision, arg.span);
                    if direction != Direction::Out {
                        let value = self.implicit(arg, parameter.ty, "an argument")?;
                        self.store(&temporary, value)?;
                    }
                    let pointer = self.pointer(&temporary, "an argument")?;
                    copied_out.extend((direction != Direction::In).then_some((arg, temporary)));
                    pointer
                }
            });
        }
        self.b.span = span;
        let function = &mut self.functions.list[index];
        function.first_call.get_or_insert(span);
        let value = self.b.call(function.id, &values);
        for (arg, temporary) in copied_out {
            let value = self.implicit(&temporary, arg.ty, "an `out` parameter")?;
            self.store(arg, value)?;
        }
        Ok(self.returned(index, value, span))
    }

    fn returned(&mut self, index: usize, value: Value, span: Span) -> Operand {
        let FunctionDef { result, precision, is_non_uniform, .. } = self.functions.list[index];
        if result == Ty::Void {
            Operand::void(span)
        } else {
            self.result(result, value, precision, is_non_uniform, span)
        }
    }

    /// A parameter may add memory qualifiers to an image, but not take them away.
    fn check_kept_qualifiers(&mut self, arg: &Operand, parameter: &Parameter) -> Checked<()> {
        let kept = Memory::READONLY | Memory::WRITEONLY | Memory::COHERENT | Memory::VOLATILE;
        let lost = arg.memory().intersection(kept).difference(parameter.memory);
        ensure!(
            self,
            lost.is_empty() || !self.is_handle(arg.ty),
            arg.span,
            "this is `{}`, and the parameter must be too",
            lost.words()
        );
        Ok(())
    }

    /// The name of a function as an argument. The value refers to it.
    pub fn function_as_operand(&mut self, set: usize, name: Name, span: Span) -> Checked<Operand> {
        let may_pass = self.language.has_any(&[E::NV_cooperative_matrix2, E::EXT_cooperative_matrix_maintenance1]);
        ensure!(self, may_pass, span, "`{}` is a function, and can only be called", self.text(name));
        let &[only] = &self.functions.overloads[set][..] else {
            return fail!(self, span, "a function that is passed cannot be overloaded");
        };
        let function = &mut self.functions.list[only];
        function.first_call.get_or_insert(span);
        Ok(Operand::of_value(Ty::Function, self.b.function_ref(function.id), span))
    }
}
