//! Runs the first invocation of a generated program. Pointers into buffers are byte offsets, as on a device, so
//! nothing here knows of shapes. Anything undefined panics.

use spivot_ir::spirv::StorageClass;
use spivot_ir::{
    Construct, ConstructKind, FunctionId, Join, Label, Module, Op, Place, Region, SecondaryMap, Statement, Terminator,
    Type, Value, spirv::Decoration,
};

#[derive(Clone, Debug, Default, PartialEq)]
enum Datum {
    #[default]
    Undefined,
    /// An integer or a boolean.
    Number(u32),
    Composite(Vec<Datum>),
    Null,
    InBuffer {
        binding: usize,
        offset: u32,
    },
    /// The number of a variable, then indices into it.
    InVariable(Vec<usize>),
}

impl Datum {
    fn number(&self) -> u32 {
        if let Datum::Number(number) = self { *number } else { panic!("{self:?} is used as a number") }
    }

    fn parts(&mut self) -> &mut Vec<Datum> {
        if let Datum::Composite(parts) = self { parts } else { panic!("{self:?} is used as a composite") }
    }

    fn at(&mut self, path: impl IntoIterator<Item = usize>) -> &mut Datum {
        path.into_iter().fold(self, |whole, index| &mut whole.parts()[index])
    }
}

enum Leaving {
    Exit(Label, Vec<Datum>),
    Return(Datum),
}

struct Machine<'a> {
    module: &'a Module,
    buffers: Vec<Vec<u32>>,
    variables: Datum,
    values: SecondaryMap<Value, Datum>,
}

/// The words of each binding, before and after.
pub fn evaluate(module: &Module, buffers: Vec<Vec<u32>>) -> Vec<Vec<u32>> {
    let mut machine = Machine { module, buffers, variables: Datum::Composite(Vec::new()), values: SecondaryMap::new() };
    for &global in &module.globals {
        machine.values[global] = match module.decoration(module[global].decorations, Decoration::Binding) {
            Some(binding) => Datum::InBuffer { binding: binding as usize, offset: 0 },
            None => machine.variable(global),
        };
    }
    machine.call(module.entry_points[0].function, Vec::new());
    machine.buffers
}

/// Control flow.
impl Machine<'_> {
    fn call(&mut self, function: FunctionId, args: Vec<Datum>) -> Datum {
        let function = &self.module.functions[function];
        function.params.iter().zip(args).for_each(|(&param, arg)| self.values[param] = arg);
        let Leaving::Return(result) = self.region(&function.body) else { panic!("an exit has no target") };
        result
    }

    fn region(&mut self, region: &Region) -> Leaving {
        for statement in &region.statements {
            match statement {
                Statement::Inst(inst) => self.values[*inst] = self.inst(*inst),
                Statement::Construct(construct) => {
                    let leaving = self.construct(construct);
                    if let Some(further) = self.arrive(&construct.merge, leaving) {
                        return further;
                    }
                }
            }
        }
        match &region.end {
            Terminator::Exit { target, args } => self.exit(*target, args),
            Terminator::Return(value) => Leaving::Return(value.map(|value| self.get(value)).unwrap_or_default()),
            Terminator::Unreachable => panic!("unreachable code is reached"),
        }
    }

    fn exit(&self, target: Label, args: &[Value]) -> Leaving {
        Leaving::Exit(target, args.iter().map(|&arg| self.get(arg)).collect())
    }

    /// Sets the parameters of `join`, or gives `leaving` back if it goes elsewhere.
    fn arrive(&mut self, join: &Join, leaving: Leaving) -> Option<Leaving> {
        match leaving {
            Leaving::Exit(target, args) if target == join.label => {
                join.params.iter().zip(args).for_each(|(&param, arg)| self.values[param] = arg);
                None
            }
            elsewhere => Some(elsewhere),
        }
    }

    /// Runs the regions in turn for as long as each one exits to the next.
    fn in_turn<'r>(&mut self, mut leaving: Leaving, regions: impl Iterator<Item = (&'r Join, &'r Region)>) -> Leaving {
        for (join, region) in regions {
            match self.arrive(join, leaving) {
                Some(further) => return further,
                None => leaving = self.region(region),
            }
        }
        leaving
    }

    fn construct(&mut self, construct: &Construct) -> Leaving {
        match &construct.kind {
            ConstructKind::If { condition, then, otherwise } => {
                self.region(if self.get(*condition).number() != 0 { then } else { otherwise })
            }
            ConstructKind::Block(body) => self.region(body),
            ConstructKind::Loop(cycle) => {
                let regions = [(&cycle.head, &cycle.body), (&cycle.next, &cycle.continuing)];
                self.in_turn(self.exit(cycle.head.label, &cycle.initial), regions.into_iter().cycle())
            }
            ConstructKind::Switch { selector, cases } => {
                let selector = self.get(*selector).number().into();
                let chosen = cases.iter().position(|case| case.values.contains(&selector));
                let cases = &cases[chosen.or(cases.iter().position(|case| case.is_default)).unwrap()..];
                let entering = self.exit(cases[0].start.label, &cases[0].initial);
                self.in_turn(entering, cases.iter().map(|case| (&case.start, &case.body)))
            }
        }
    }
}

/// Memory.
impl Machine<'_> {
    fn filled(&self, ty: Type, leaf: &Datum) -> Datum {
        match self.module.types.part_count(ty) {
            Some(count) => Datum::Composite((0..count).map(|index| self.filled(self.part(ty, index), leaf)).collect()),
            None => leaf.clone(),
        }
    }

    fn part(&self, ty: Type, index: u32) -> Type {
        self.module.types.part(ty, index).unwrap()
    }

    fn variable(&mut self, variable: Value) -> Datum {
        let is_input = self.module.space(variable) == Some(StorageClass::Input);
        let blank =
            self.filled(self.module.pointee(variable), &if is_input { Datum::Number(0) } else { Datum::Undefined });
        let initial = self.module.args(variable).first().map_or(blank, |&initial| self.get(initial));
        self.variables.parts().push(initial);
        Datum::InVariable(vec![self.variables.parts().len() - 1])
    }

    fn within(&self, pointer: &Datum, ty: Type, index: u32) -> Datum {
        assert!(index < self.module.types.part_count(ty).unwrap_or(1024), "index {index} is out of bounds");
        match *pointer {
            Datum::InBuffer { binding, offset } => {
                Datum::InBuffer { binding, offset: offset + self.module.types.part_offset(ty, index).unwrap() as u32 }
            }
            Datum::InVariable(ref path) => Datum::InVariable([path, &[index as usize][..]].concat()),
            _ => panic!("{pointer:?} is indexed"),
        }
    }

    fn load(&mut self, pointer: &Datum, ty: Type) -> Datum {
        match (pointer, self.module.types.part_count(ty)) {
            (Datum::InVariable(path), _) => self.variables.at(path.iter().copied()).clone(),
            (&Datum::InBuffer { binding, offset }, None) => Datum::Number(self.buffers[binding][offset as usize / 4]),
            (_, count) => {
                let part = |index| self.load(&self.within(pointer, ty, index), self.part(ty, index));
                Datum::Composite((0..count.expect("a load through null")).map(part).collect())
            }
        }
    }

    fn store(&mut self, pointer: &Datum, ty: Type, datum: Datum) {
        match (pointer, datum) {
            (Datum::InVariable(path), datum) => *self.variables.at(path.iter().copied()) = datum,
            (&Datum::InBuffer { binding, offset }, Datum::Number(word)) => {
                self.buffers[binding][offset as usize / 4] = word
            }
            (_, mut datum) => {
                for (index, part) in (0..).zip(datum.parts().drain(..)) {
                    self.store(&self.within(pointer, ty, index), self.part(ty, index), part);
                }
            }
        }
    }
}

/// Instructions.
impl Machine<'_> {
    fn get(&self, value: Value) -> Datum {
        let module = self.module;
        match module[value].op {
            _ if module[value].place != Place::Constant => self.values[value].clone(),
            Op::ConstantComposite => Datum::Composite(module.args(value).iter().map(|&part| self.get(part)).collect()),
            Op::ConstantNull if module.pointer_type(value).is_some() => Datum::Null,
            Op::ConstantNull => self.filled(module[value].ty, &Datum::Number(0)),
            _ => module.constant_u32(value).map_or(Datum::Undefined, Datum::Number),
        }
    }

    fn inst(&mut self, inst: Value) -> Datum {
        let (module, op) = (self.module, self.module[inst].op);
        let mut args: Vec<Datum> = module.args(inst).iter().map(|&arg| self.get(arg)).collect();
        let first = module.args(inst).first().and_then(|&pointer| module.pointer_type(pointer));
        let (pointee, stride) = first.map_or((Type::VOID, None), |pointer| (pointer.pointee, pointer.stride));
        let path = module.literals(inst).iter().map(|&index| index as usize);
        match (op, &args[..]) {
            (Op::Variable, _) => return self.variable(inst),
            (Op::FunctionCall, _) => return self.call(module.as_call(inst).unwrap().0, args.split_off(1)),
            (Op::Store, [pointer, datum]) => self.store(pointer, pointee, datum.clone()),
            (Op::CopyMemory, [target, source]) => {
                let datum = self.load(source, module.pointee(module.args(inst)[1]));
                self.store(target, pointee, datum);
            }
            (Op::Load, [pointer]) => return self.load(pointer, pointee),
            (Op::AtomicIAdd | Op::AtomicExchange | Op::AtomicUMax, [pointer, _, _, operand]) => {
                let old = self.load(pointer, pointee);
                self.store(pointer, pointee, arithmetic(op, &old, operand));
                return old;
            }
            (Op::AccessChain, [base, indices @ ..]) => {
                let descend = |(pointer, ty), index| (self.within(&pointer, ty, index), self.part(ty, index));
                return indices.iter().map(Datum::number).fold((base.clone(), pointee), descend).0;
            }
            (Op::PtrAccessChain, &[Datum::InBuffer { binding, offset }, Datum::Number(step)]) => {
                return Datum::InBuffer { binding, offset: offset.wrapping_add(step.wrapping_mul(stride.unwrap())) };
            }
            (Op::PtrDiff, &[Datum::InBuffer { offset: to, .. }, Datum::InBuffer { offset: from, .. }]) => {
                return Datum::Number(((to as i32 - from as i32) / stride.unwrap() as i32) as u32);
            }
            (Op::ArrayLength, &[Datum::InBuffer { binding, .. }]) => {
                let start = module.types.part_offset(pointee, module.literals(inst)[0]).unwrap();
                return Datum::Number(self.buffers[binding].len() as u32 - start as u32 / 4);
            }
            (Op::CompositeExtract, _) => return args[0].at(path).clone(),
            (Op::CompositeInsert, _) => {
                *args[1].at(path) = args[0].clone();
                return args.swap_remove(1);
            }
            _ => return pure(op, args),
        }
        Datum::Undefined
    }
}

fn pure(op: Op, mut args: Vec<Datum>) -> Datum {
    match (op, &args[..]) {
        (Op::CompositeConstruct, _) => Datum::Composite(args),
        (Op::Bitcast | Op::CopyObject | Op::CopyLogical, _) => args.swap_remove(0),
        (Op::Select, [condition, ..]) => args.swap_remove(if condition.number() != 0 { 1 } else { 2 }),
        (Op::PtrEqual | Op::PtrNotEqual, [first, second]) => {
            Datum::Number(((first == second) == (op == Op::PtrEqual)).into())
        }
        (Op::All, [Datum::Composite(parts)]) => Datum::Number(parts.iter().all(|part| part.number() != 0).into()),
        (_, [left, right]) => arithmetic(op, left, right),
        _ => panic!("{op} is not evaluated"),
    }
}

fn arithmetic(op: Op, left: &Datum, right: &Datum) -> Datum {
    if let (Datum::Composite(left), Datum::Composite(right)) = (left, right) {
        return Datum::Composite(left.iter().zip(right).map(|(left, right)| arithmetic(op, left, right)).collect());
    }
    let (left, right) = (left.number(), right.number());
    Datum::Number(match op {
        Op::IAdd | Op::AtomicIAdd => left.wrapping_add(right),
        Op::ISub => left.wrapping_sub(right),
        Op::IMul => left.wrapping_mul(right),
        Op::SDiv => (left as i32 / right as i32) as u32,
        Op::BitwiseAnd | Op::LogicalAnd => left & right,
        Op::LogicalOr => left | right,
        Op::IEqual => (left == right).into(),
        Op::INotEqual => (left != right).into(),
        Op::ULessThan => (left < right).into(),
        Op::UGreaterThanEqual => (left >= right).into(),
        Op::AtomicExchange => right,
        Op::AtomicUMax => left.max(right),
        _ => panic!("{op} is not evaluated"),
    })
}
