//! Operations through an address: a branch for each shape, and in it an access chain from the variable.

use smallvec::{SmallVec, smallvec};
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{
    Builder, Case, Construct, ConstructKind, Contents, Join, Module, Op, Region, Result, Span, Statement, Terminator,
    Type, Value, unsupported,
};

use super::flow::Site;
use super::lowering::Lowering;
use super::shapes::{Link, NULL, Tag};
use super::spend;

impl Lowering {
    /// Emits `inst` with access chains for its replaced operands, and returns its result.
    pub fn access(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let args = builder.copy_args(inst);
        let mut open: SmallVec<[usize; 2]> = SmallVec::new();
        for (position, &arg) in args.iter().enumerate() {
            if self.facts.flow.replaced.contains(arg) {
                match *self.facts.tags(arg) {
                    [] => return self.stand_in(builder, inst),
                    [tag] if !self.facts.of(Site::Value(arg)).may_be_null => {
                        builder.args_mut(inst)[position] = self.rebuild(builder, arg, tag)
                    }
                    _ => open.push(position),
                }
            }
        }
        match (builder[inst].op, &open[..]) {
            (_, []) => Ok(builder.push(inst)),
            (_, &[position]) => self.branch(builder, inst, position),
            // Two branches in a row, since nested ones would have a case for each pair of shapes.
            (Op::CopyMemory, _) => {
                let (target, source) = builder.copy_operands(inst);
                let load = builder.load_with(args[1], source);
                builder.statements.pop();
                let ty = builder[load].ty;
                builder[load].ty = self.types.stored(builder, &self.facts, ty);
                let value = self.branch(builder, load, 0)?;
                let store = builder.store_with(args[0], value, target);
                builder.statements.pop();
                self.branch(builder, store, 0)
            }
            (op, _) => Err(unsupported!(Span::NONE, "{op} with several variable pointers cannot be lowered")),
        }
    }

    /// A parameter's demands on memory go to every variable that it can point into.
    pub fn keep_memory_decorations(&mut self, module: &mut Module, param: Value) -> Result<()> {
        for kind in [Decoration::Volatile, Decoration::Coherent] {
            if module.has(module[param].decorations, kind) && module.space(param) == Some(StorageClass::StorageBuffer) {
                for &tag in self.facts.tags(param) {
                    spend(&mut self.budget)?;
                    module.decorate(self.facts.flow.shapes.shape(module, tag).root, kind, &[]);
                }
            }
        }
        Ok(())
    }

    /// The type of the result of `inst`, which must be one that a join can have.
    fn joinable_result(&mut self, builder: &mut Builder, inst: Value) -> Result<Type> {
        let (op, ty) = (builder[inst].op, builder[inst].ty);
        let ty = self.types.of_value(builder, &self.facts, ty);
        if builder.types.contains(ty, Contents::LOGICAL_POINTER | Contents::HANDLE) {
            return Err(unsupported!(
                Span::NONE,
                "{op} makes a handle or pointer from a variable pointer, which cannot be lowered"
            ));
        }
        Ok(ty)
    }

    /// An access through null is undefined. Here it reads zero and writes nothing, which does the least harm.
    fn stand_in(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let ty = self.joinable_result(builder, inst)?;
        Ok(if ty == Type::VOID { inst } else { builder.null(ty) })
    }

    /// Runs `inst` for the one shape that its operand has: no other candidate is touched.
    fn branch(&mut self, builder: &mut Builder, inst: Value, position: usize) -> Result<Value> {
        let (pointer, ty, span) = (builder.args(inst)[position], self.joinable_result(builder, inst)?, builder.span);
        let result = (ty != Type::VOID).then(|| builder.phi(ty, span));
        let merge = builder.new_join(result.into_iter().collect());
        let exit = |value| Terminator::Exit { target: merge.label, args: result.map(|_| value).into_iter().collect() };
        let mut arms = Vec::new();
        for tag in self.facts.tags(pointer).to_vec() {
            spend(&mut self.budget)?;
            let body = builder.region(|builder| {
                let copy = builder.duplicate(inst);
                builder.args_mut(copy)[position] = self.rebuild(builder, pointer, tag);
                builder.push(copy);
                exit(copy)
            });
            arms.push((tag, body));
        }
        if self.facts.of(Site::Value(pointer)).may_be_null {
            let zero = self.stand_in(builder, inst)?;
            arms.push((NULL, Region::ending(exit(zero))));
        }
        let selector = self.address(pointer).part(builder, 0);
        choose(builder, selector, arms, merge);
        Ok(result.unwrap_or(inst))
    }

    /// `pointer` as an access chain, given that it has the shape `tag`.
    fn rebuild(&mut self, builder: &mut Builder, pointer: Value, tag: Tag) -> Value {
        let (shape, address) = (self.facts.flow.shapes.shape(builder, tag), self.address(pointer));
        let Some(&outermost) = shape.links.first() else { return shape.root };
        let (mut args, mut holes): (SmallVec<[Value; 6]>, _) = (SmallVec::new(), 0);
        for link in shape.links.iter().rev() {
            args.push(match *link {
                Link::Member(number) => builder.i32(number as i32),
                Link::Hole(_) => {
                    holes += 1;
                    address.part(builder, holes)
                }
            });
        }
        args.push(shape.root);
        args.reverse();
        let is_non_uniform = self.facts.of(Site::Value(pointer)).is_non_uniform
            && matches!(outermost, Link::Hole(_))
            && builder.has(builder[shape.root].decorations, Decoration::Binding)
            && builder.constant_bits(args[1]).is_none();
        if is_non_uniform {
            args[1] = builder.apply(Op::CopyObject, &[args[1]]);
            builder.decorate(args[1], Decoration::NonUniform, &[]);
        }
        let chain = builder.emit(Op::AccessChain, builder[pointer].ty, &args);
        if is_non_uniform {
            builder.decorate(chain, Decoration::NonUniform, &[]);
        }
        chain
    }
}

/// The last arm also takes any other tag.
fn choose(builder: &mut Builder, selector: Value, arms: Vec<(Tag, Region)>, merge: Join) {
    let kind = match <[_; 2]>::try_from(arms) {
        Ok([(tag, then), (_, otherwise)]) => {
            let tag = builder.i32(tag);
            ConstructKind::If { condition: builder.test(Op::IEqual, &[selector, tag]), then, otherwise }
        }
        Err(arms) => {
            let count = arms.len();
            let case = |(index, (tag, body)): (usize, (Tag, Region))| {
                let is_default = index + 1 == count;
                let values = if is_default { Vec::new() } else { vec![tag as u64] };
                Case { values, is_default, start: builder.new_join(Vec::new()), initial: Vec::new(), body }
            };
            ConstructKind::Switch { selector, cases: arms.into_iter().enumerate().map(case).collect() }
        }
    };
    // The merge is declared, so that invocations that ran together still do afterwards.
    let construct = Construct { kind, merge, control: smallvec![0], span: builder.span };
    builder.statements.push(Statement::Construct(Box::new(construct)));
}
