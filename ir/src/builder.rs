//! Appends statements to a list.

use smallvec::SmallVec;

use crate::spirv::{Decoration, StorageClass};
use crate::{
    ConstructKind, Effects, FunctionId, Loop, MemoryOperands, Module, Op, Place, Region, Scalar, Span, Statement,
    Terminator, Type, TypeData, Value,
};

/// Derefs to its module, so constants and types are made through it too.
pub struct Builder<'a> {
    pub module: &'a mut Module,
    pub statements: Vec<Statement>,
    /// The span of all that is emitted.
    pub span: Span,
}

impl std::ops::Deref for Builder<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl std::ops::DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}

/// Instructions.
impl<'a> Builder<'a> {
    pub fn new(module: &'a mut Module, span: Span) -> Builder<'a> {
        Builder { module, statements: Vec::new(), span }
    }

    /// Appends an instruction that exists already.
    #[inline]
    pub fn push(&mut self, inst: Value) -> Value {
        Statement::push_inst(&mut self.statements, inst);
        inst
    }

    pub fn emit_with(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Value {
        let inst = self.module.add(Place::Local, op, ty, args, literals, self.span);
        self.push(inst)
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_with(op, ty, args, &[])
    }

    /// An operation whose result has the type of its first operand.
    pub fn apply(&mut self, op: Op, args: &[Value]) -> Value {
        self.emit(op, self[args[0]].ty, args)
    }

    /// An operation that gives a boolean for each component of its first operand.
    pub fn test(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = self.module.types.reshaped(self[args[0]].ty, Scalar::Bool);
        self.emit(op, ty, args)
    }

    pub fn select(&mut self, condition: Value, chosen: Value, other: Value) -> Value {
        self.emit(Op::Select, self[chosen].ty, &[condition, chosen, other])
    }

    pub fn call(&mut self, function: FunctionId, args: &[Value]) -> Value {
        let mut all: SmallVec<[Value; 8]> = SmallVec::from_slice(args);
        all.insert(0, self.function_ref(function));
        self.emit(Op::FunctionCall, self.functions[function].result, &all)
    }

    pub fn native(&mut self, template: &str, effects: Effects, ty: Type, args: &[Value]) -> Value {
        let template = self.symbol(template);
        self.emit_with(Op::Native, ty, args, &[template.0, effects.bits()])
    }

    /// Reinterprets the bits. Does nothing for the same type, and folds constants and a cast of a cast.
    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        let from = self[value].ty;
        let is_integer = |ty| self.types.scalar_of(ty).is_some_and(Scalar::is_int);
        if from == ty {
            return value;
        }
        if is_integer(from) && is_integer(ty) && self.types.width(from) == self.types.width(ty) {
            if let Some(bits) = self.constant_bits(value) {
                return self.constant(ty, bits);
            }
            match self[value].op {
                Op::ConstantComposite => {
                    let element = self.types.component(ty);
                    let parts: SmallVec<[Value; 4]> =
                        self.copy_args(value).iter().map(|&part| self.bitcast(element, part)).collect();
                    return self.construct(ty, &parts);
                }
                Op::Bitcast if self[self.args(value)[0]].ty == ty => return self.args(value)[0],
                _ => {}
            }
        }
        self.emit(Op::Bitcast, ty, &[value])
    }
}

/// Composites.
impl Builder<'_> {
    /// Folds to a constant if it can. A vector's parts may be vectors.
    pub fn construct(&mut self, ty: Type, parts: &[Value]) -> Value {
        let is_whole = self.types.part_count(ty) == Some(parts.len() as u32);
        match parts {
            &[only] if self[only].ty == ty => only,
            _ if is_whole && parts.iter().all(|&part| self[part].place == Place::Constant) => {
                self.intern(Op::ConstantComposite, ty, parts, &[])
            }
            _ => self.emit(Op::CompositeConstruct, ty, parts),
        }
    }

    /// A scalar repeated `count` times.
    pub fn splat(&mut self, scalar: Value, count: u32) -> Value {
        let ty = self.module.types.vector(self[scalar].ty, count);
        self.construct(ty, &SmallVec::<[Value; 4]>::from_elem(scalar, count as usize))
    }

    /// One part of a composite. A scalar is its own part 0. Looks through constants and constructors.
    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        let whole = self[composite].ty;
        let Some(ty) = self.types.part(whole, index) else { return composite };
        let parts = self.args(composite);
        match self[composite].op {
            Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct
                if self.types.part_count(whole) == Some(parts.len() as u32) && (index as usize) < parts.len() =>
            {
                parts[index as usize]
            }
            Op::ConstantNull => self.null(ty),
            Op::Undef => self.undef(ty),
            _ => self.emit_with(Op::CompositeExtract, ty, &[composite], &[index]),
        }
    }

    /// `count` components of a vector or scalar, from `first` on.
    pub fn slice(&mut self, vector: Value, first: u32, count: u32) -> Value {
        let whole = self[vector].ty;
        if count == self.types.width(whole) {
            return vector;
        }
        if count == 1 {
            return self.extract(vector, first);
        }
        let ty = self.module.types.vector(self.types.component(whole), count);
        let indices: SmallVec<[u32; 4]> = (first..first + count).collect();
        if self[vector].place == Place::Constant {
            let parts: SmallVec<[Value; 4]> = indices.iter().map(|&index| self.extract(vector, index)).collect();
            return self.construct(ty, &parts);
        }
        self.emit_with(Op::VectorShuffle, ty, &[vector, vector], &indices)
    }
}

/// Memory.
impl Builder<'_> {
    pub fn variable(&mut self, ty: Type, initial: Option<Value>) -> Value {
        let pointer = self.types.pointer(StorageClass::Function, ty);
        self.emit(Op::Variable, pointer, initial.as_slice())
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.emit(Op::Load, self.types.plain(self.pointee(pointer)), &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value) -> Value {
        self.emit(Op::Store, Type::VOID, &[pointer, value])
    }

    pub fn load_with(&mut self, pointer: Value, operands: MemoryOperands) -> Value {
        let (mut args, literals) = operands.encode();
        args.insert(0, pointer);
        self.emit_with(Op::Load, self.types.plain(self.pointee(pointer)), &args, &literals)
    }

    pub fn store_with(&mut self, pointer: Value, value: Value, operands: MemoryOperands) -> Value {
        let (mut args, literals) = operands.encode();
        args.insert_from_slice(0, &[pointer, value]);
        self.emit_with(Op::Store, Type::VOID, &args, &literals)
    }

    /// A pointer to a part of what `base` points to. It is `NonUniform` if `base` is.
    pub fn access(&mut self, base: Value, indices: &[Value]) -> Value {
        let Some(pointer) = self.pointer_type(base).filter(|_| !indices.is_empty()) else { return base };
        let mut pointee = pointer.pointee;
        for &index in indices {
            let constant = self.constant_u32(index).unwrap_or(0);
            pointee = self.types.part_in_memory(pointee, constant).unwrap_or(Type::VOID);
        }
        let ty = self.types.pointer(pointer.space, pointee);
        let chain = match *indices {
            [index] => self.emit(Op::AccessChain, ty, &[base, index]),
            _ => self.emit(
                Op::AccessChain,
                ty,
                &SmallVec::<[Value; 6]>::from_iter([&[base], indices].into_iter().flatten().copied()),
            ),
        };
        if self.has(self[base].decorations, Decoration::NonUniform) {
            self.decorate(chain, Decoration::NonUniform, &[]);
        }
        chain
    }

    /// `access` with one constant index.
    pub fn access_part(&mut self, base: Value, index: u32) -> Value {
        let index = self.i32(index as i32);
        self.access(base, &[index])
    }

    /// The length of an array type as an unsigned 32-bit value, unless it is a runtime array.
    pub fn array_length(&mut self, array: Type) -> Option<Value> {
        match self.types[array] {
            TypeData::Array { length: crate::Length::Fixed(count), .. } => Some(self.u32(count)),
            TypeData::Array { length: crate::Length::Spec(count), .. } => {
                let is_32_bits = self.types.scalar_of(self[count].ty)?.bits() == 32;
                Some(if is_32_bits {
                    self.bitcast(Type::U32, count)
                } else {
                    self.emit(Op::UConvert, Type::U32, &[count])
                })
            }
            _ => None,
        }
    }
}

/// Control flow.
impl Builder<'_> {
    /// The region of what `build` emits, with the terminator that it returns.
    pub fn region(&mut self, build: impl FnOnce(&mut Self) -> Terminator) -> Region {
        let outer = std::mem::take(&mut self.statements);
        let end = build(self);
        Region { statements: std::mem::replace(&mut self.statements, outer), end }
    }

    /// An `If` without results. `build` returns where to go if not to the next statement.
    pub fn if_then(&mut self, condition: Value, build: impl FnOnce(&mut Self) -> Option<Terminator>) {
        let merge = self.new_join(Vec::new());
        let then = self.region(|builder| build(builder).unwrap_or(Terminator::exit(merge.label)));
        let otherwise = Region::ending(Terminator::exit(merge.label));
        self.statements.push(Statement::construct(ConstructKind::If { condition, then, otherwise }, merge, self.span));
    }

    /// What `build` gives if the condition holds, and `fallback` if not.
    pub fn if_else_value(
        &mut self,
        condition: Value,
        build: impl FnOnce(&mut Self) -> Value,
        fallback: Value,
    ) -> Value {
        let result = self.module.phi(self[fallback].ty, self.span);
        let merge = self.new_join(vec![result]);
        let exit = |value| Terminator::Exit { target: merge.label, args: vec![value] };
        let (then, otherwise) = (self.region(|builder| exit(build(builder))), Region::ending(exit(fallback)));
        self.statements.push(Statement::construct(ConstructKind::If { condition, then, otherwise }, merge, self.span));
        result
    }

    /// Runs what `build` emits for each unsigned 32-bit index below `count`.
    pub fn for_each_index(&mut self, count: Value, build: impl FnOnce(&mut Self, Value)) {
        let index = self.module.phi(Type::U32, self.span);
        self[index].name = self.symbol("i");
        let (head, next, merge) = (self.new_join(vec![index]), self.new_join(Vec::new()), self.new_join(Vec::new()));
        let body = self.region(|builder| {
            let is_done = builder.test(Op::UGreaterThanEqual, &[index, count]);
            builder.if_then(is_done, |_| Some(Terminator::exit(merge.label)));
            build(builder, index);
            Terminator::exit(next.label)
        });
        let continuing = self.region(|builder| {
            let one = builder.u32(1);
            Terminator::Exit { target: head.label, args: vec![builder.apply(Op::IAdd, &[index, one])] }
        });
        let kind = ConstructKind::Loop(Loop { head, initial: vec![self.u32(0)], body, next, continuing });
        self.statements.push(Statement::construct(kind, merge, self.span));
    }
}
