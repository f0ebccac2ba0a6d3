//! Values. Constants, variables, parameters and instructions are all `Node`s in one module-wide arena.

use std::hash::{Hash, Hasher};

use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::{SmallVec, smallvec};

use crate::spirv::{StorageClass, number_words};
use crate::{
    Contents, Decorations, EntityRef, FunctionId, Module, Op, OpSet, Pointer, Scalar, Span, Symbol, Type, TypeData,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// Where a value is defined, and so where it can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Interned and usable anywhere: it has no name, span or decorations of its own. Includes `Undef`,
    /// `TypeRef`, `FunctionRef` and `Text`.
    Constant,
    /// A specialisation constant or an expression of them, listed in `Module::globals`. An expression has its own
    /// opcode, never `SpecConstantOp`.
    Spec,
    /// A variable listed in `Module::globals`.
    Global,
    /// An instruction in a region, a `FunctionParameter`, or a `Phi`: the parameter of a `Join`.
    Local,
}

#[derive(Clone, Copy, Debug, Default)]
struct Run {
    start: u32,
    len: u32,
}

impl Run {
    #[inline]
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Run {
        let run = Run { start: pool.len() as u32, len: items.len() as u32 };
        // Most runs have two items or fewer, for which a call of `memcpy` is slow.
        items.iter().for_each(|&item| pool.push(item));
        run
    }

    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// The operands are those of the SPIR-V instruction, in its order, but sorted into ids (`Module::args`) and
/// literal words (`Module::literals`). The exceptions: `Variable` has no storage class literal, `Phi` has no
/// operands, and the set of an `ExtInst` is a `Text`.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub op: Op,
    pub place: Place,
    /// `Type::VOID` if there is no result.
    pub ty: Type,
    pub name: Symbol,
    pub decorations: Decorations,
    pub span: Span,
    args: Run,
    literals: Run,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Values {
    nodes: PrimaryMap<Value, Node>,
    args: Vec<Value>,
    literals: Vec<u32>,
    constants: HashTable<Value>,
    ops_seen: OpSet,
    ops_with_literals: OpSet,
}

type Key<'a> = (Op, Type, &'a [Value], &'a [u32]);

#[inline(always)]
fn hash_of((op, ty, args, literals): Key) -> u64 {
    let mut hasher = FxHasher::default();
    (op, ty).hash(&mut hasher);
    args.iter().for_each(|arg| arg.hash(&mut hasher));
    literals.iter().for_each(|literal| literal.hash(&mut hasher));
    hasher.finish()
}

impl Values {
    #[inline]
    fn key(&self, value: Value) -> Key<'_> {
        let node = &self.nodes[value];
        (node.op, node.ty, &self.args[node.args.range()], &self.literals[node.literals.range()])
    }

    #[inline(always)]
    fn add(&mut self, place: Place, op: Op, ty: Type, args: Run, literals: &[u32], span: Span) -> Value {
        let (name, decorations, literals) = (Symbol::EMPTY, Decorations::NONE, self.note(op, literals));
        self.nodes.push(Node { op, place, ty, name, decorations, span, args, literals })
    }

    /// Takes note of an operation, and stores its literals.
    #[inline(always)]
    fn note(&mut self, op: Op, literals: &[u32]) -> Run {
        self.ops_seen.insert(op);
        if literals.is_empty() {
            return Run::default();
        }
        self.ops_with_literals.insert(op);
        Run::append(&mut self.literals, literals)
    }
}

impl std::ops::Index<Value> for Module {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.values.nodes[value]
    }
}

impl std::ops::IndexMut<Value> for Module {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.values.nodes[value]
    }
}

/// Making and changing nodes.
impl Module {
    /// Makes room for about this many more nodes.
    pub fn reserve_values(&mut self, count: usize) {
        self.values.nodes.reserve(count);
        self.values.args.reserve(2 * count);
        self.values.literals.reserve(count / 2);
        if self.values.constants.is_empty() {
            self.values.constants = HashTable::with_capacity(count / 4);
        }
    }

    /// A new node. The caller puts it in a region, a parameter list or `globals`.
    #[inline]
    pub fn add(&mut self, place: Place, op: Op, ty: Type, args: &[Value], literals: &[u32], span: Span) -> Value {
        let args = Run::append(&mut self.values.args, args);
        self.values.add(place, op, ty, args, literals, span)
    }

    /// `add` for a local node whose operands are looked up as they are stored. Nothing is added if one is missing.
    #[inline]
    pub fn try_add(
        &mut self,
        op: Op,
        ty: Type,
        args: impl ExactSizeIterator<Item = Option<Value>>,
        literals: &[u32],
        span: Span,
    ) -> Option<Value> {
        let run = Run { start: self.values.args.len() as u32, len: args.len() as u32 };
        for arg in args {
            self.values.args.push(arg?);
        }
        Some(self.values.add(Place::Local, op, ty, run, literals, span))
    }

    /// A new node with all that `value` has.
    pub fn duplicate(&mut self, value: Value) -> Value {
        let (mut node, values) = (self[value], &mut self.values);
        let start = values.args.len() as u32;
        values.args.extend_from_within(node.args.range());
        node.args.start = start;
        values.nodes.push(node)
    }

    /// Changes what a node computes. Its uses, type, name and decorations stay.
    pub fn redefine(&mut self, value: Value, op: Op, args: &[Value], literals: &[u32]) {
        self.set_args(value, args);
        self[value].op = op;
        self[value].literals = self.values.note(op, literals);
    }

    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        self[value].args = Run::append(&mut self.values.args, args);
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let range = self[value].args.range();
        &mut self.values.args[range]
    }

    /// A parameter for a `Join`.
    pub fn phi(&mut self, ty: Type, span: Span) -> Value {
        self.add(Place::Local, Op::Phi, ty, &[], &[], span)
    }

    /// A new module-scope variable, added to `globals`.
    pub fn add_global(&mut self, name: &str, space: StorageClass, pointee: Type, initial: Option<Value>) -> Value {
        let ty = self.types.pointer(space, pointee);
        let variable = self.add(Place::Global, Op::Variable, ty, initial.as_slice(), &[], Span::NONE);
        self[variable].name = self.symbol(name);
        self.globals.push(variable);
        variable
    }
}

/// Constants. A scalar is always `Constant`, `ConstantTrue` or `ConstantFalse`, never `ConstantNull`.
impl Module {
    pub fn intern(&mut self, op: Op, ty: Type, args: &[Value], literals: &[u32]) -> Value {
        self.find_or_add((op, ty, args, literals))
    }

    /// Inlined, so that for a key of a known shape no loop is left.
    #[inline(always)]
    fn find_or_add(&mut self, key: Key) -> Value {
        let (hash, (op, ty, args, literals)) = (hash_of(key), key);
        let is_same = |&each: &Value| {
            (self[each].op, self[each].ty) == (op, ty)
                && self.literals(each).iter().eq(literals)
                && self.args(each).iter().eq(args)
        };
        if let Some(&found) = self.values.constants.find(hash, is_same) {
            return found;
        }
        let value = self.add(Place::Constant, op, ty, args, literals, Span::NONE);
        self.list_constant(value, hash)
    }

    fn list_constant(&mut self, value: Value, hash: u64) -> Value {
        let mut constants = std::mem::take(&mut self.values.constants);
        constants.insert_unique(hash, value, |&each| hash_of(self.values.key(each)));
        self.values.constants = constants;
        value
    }

    /// The scalar with the low bits of `bits`, or the vector with that in every component.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if ty.is_word() {
            return self.find_or_add((Op::Constant, ty, &[], &[bits as u32]));
        }
        match self.types[ty] {
            TypeData::Vector { element, count, .. } => {
                let parts: SmallVec<[Value; 4]> = smallvec![self.constant(element, bits); count as usize];
                self.intern(Op::ConstantComposite, ty, &parts, &[])
            }
            TypeData::Scalar(Scalar::Bool) => {
                self.intern(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, ty, &[], &[])
            }
            TypeData::Scalar(scalar) => self.intern(Op::Constant, ty, &[], &number_words(bits, scalar)),
            _ => self.intern(Op::Constant, ty, &[], &[bits as u32, (bits >> 32) as u32]),
        }
    }

    pub fn u32(&mut self, number: u32) -> Value {
        self.constant(Type::U32, number.into())
    }

    pub fn i32(&mut self, number: i32) -> Value {
        self.constant(Type::I32, number as u64)
    }

    pub fn f32(&mut self, number: f32) -> Value {
        self.constant(Type::F32, number.to_bits().into())
    }

    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Type::BOOL, truth.into())
    }

    pub fn null(&mut self, ty: Type) -> Value {
        match self.types[ty] {
            TypeData::Scalar(_) => self.constant(ty, 0),
            _ => self.intern(Op::ConstantNull, ty, &[], &[]),
        }
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Op::Undef, ty, &[], &[])
    }

    pub fn type_ref(&mut self, ty: Type) -> Value {
        self.intern(Op::TypeRef, ty, &[], &[])
    }

    pub fn function_ref(&mut self, function: FunctionId) -> Value {
        self.intern(Op::FunctionRef, Type::VOID, &[], &[function.index() as u32])
    }

    pub fn text(&mut self, text: &str) -> Value {
        let symbol = self.symbol(text);
        self.intern(Op::Text, Type::VOID, &[], &[symbol.0])
    }
}

/// Asking about values.
impl Module {
    /// How many values were ever made: the size of a table that has them all.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.nodes.len()
    }

    /// False only if no node ever had this opcode, so that a pass can be skipped.
    #[inline]
    pub fn may_use(&self, op: Op) -> bool {
        self.values.ops_seen.contains(op)
    }

    /// The opcodes for which `may_use` holds.
    pub fn ops_used(&self) -> &OpSet {
        &self.values.ops_seen
    }

    /// At least the opcodes of the nodes that have literals.
    pub fn ops_with_literals(&self) -> &OpSet {
        &self.values.ops_with_literals
    }

    #[inline]
    pub fn may_use_any(&self, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.may_use(op))
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        &self.values.args[self[value].args.range()]
    }

    /// Visits the operands in order, but a lone one twice. Most instructions have one or two, and to take the first and
    /// the last needs no branch that depends on which.
    #[inline(always)]
    pub fn for_each_arg_loosely(&self, value: Value, mut visit: impl FnMut(Value)) {
        let args = self.args(value);
        if let (Some(&first), Some(&last)) = (args.first(), args.last()) {
            visit(first);
            if let [_, second, middle @ .., _] = args {
                visit(*second);
                middle.iter().for_each(|&arg| visit(arg));
            }
            visit(last);
        }
    }

    /// `any` over the operands, for a cheap test that seldom holds. It may be asked twice.
    #[inline(always)]
    pub fn any_arg(&self, value: Value, holds: impl Fn(Value) -> bool) -> bool {
        let mut is_found = false;
        self.for_each_arg_loosely(value, |arg| is_found |= holds(arg));
        is_found
    }

    /// `Types::may_reach` for the result or an operand. It does not follow a pointer that a struct or an array holds.
    #[inline(always)]
    pub fn may_touch(&self, inst: Value, any_of: Contents) -> bool {
        let may_reach = |value: Value| self.types.may_reach(self[value].ty, any_of);
        may_reach(inst) | self.any_arg(inst, may_reach)
    }

    /// A copy of `args`, for use while the module changes.
    #[inline]
    pub fn copy_args(&self, value: Value) -> SmallVec<[Value; 6]> {
        SmallVec::from_slice(self.args(value))
    }

    #[inline]
    pub fn literals(&self, value: Value) -> &[u32] {
        &self.values.literals[self[value].literals.range()]
    }

    pub fn copy_literals(&self, value: Value) -> SmallVec<[u32; 4]> {
        SmallVec::from_slice(self.literals(value))
    }

    #[inline]
    pub fn type_data(&self, value: Value) -> TypeData {
        self.types[self[value].ty]
    }

    #[inline]
    pub fn pointer_type(&self, value: Value) -> Option<Pointer> {
        self.types.as_pointer(self[value].ty)
    }

    /// What a pointer points to; `Type::VOID` for an untyped pointer or any other value.
    #[inline]
    pub fn pointee(&self, value: Value) -> Type {
        self.types.pointee(self[value].ty)
    }

    #[inline]
    pub fn space(&self, value: Value) -> Option<StorageClass> {
        self.pointer_type(value).map(|pointer| pointer.space)
    }

    /// The bits of a scalar constant, extended with zeros.
    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        match self[value] {
            Node { op: Op::Constant, ty, .. }
                if ty.is_word()
                    && let &[word] = self.literals(value) =>
            {
                Some(word.into())
            }
            Node { place: Place::Constant, .. } => self.default_bits(value),
            _ => None,
        }
    }

    /// Like `constant_bits`, but also the default of a scalar specialisation constant.
    pub fn default_bits(&self, value: Value) -> Option<u64> {
        match (self[value].op, self.literals(value)) {
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => Some(0),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
            (Op::Constant | Op::SpecConstant, &[low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
            (Op::Constant | Op::SpecConstant, &[word]) => {
                let bits = self.types.scalar_of(self[value].ty)?.bits().clamp(1, 32);
                Some((word & u32::MAX >> (32 - bits)).into())
            }
            _ => None,
        }
    }

    #[inline]
    pub fn constant_u32(&self, value: Value) -> Option<u32> {
        self.constant_bits(value)?.try_into().ok()
    }

    /// An integer constant read as signed, whatever its type says.
    pub fn constant_signed(&self, value: Value) -> Option<i64> {
        let spare = 64 - self.types.scalar_of(self[value].ty)?.bits();
        Some((self.constant_bits(value)? << spare) as i64 >> spare)
    }

    /// The function that a `FunctionRef` names.
    #[inline]
    pub fn as_function(&self, value: Value) -> Option<FunctionId> {
        (self[value].op == Op::FunctionRef).then(|| FunctionId::new(self.literals(value)[0] as usize))
    }

    /// The string of a `Text`, or the template of a `Native`.
    pub fn as_text(&self, value: Value) -> Option<&str> {
        matches!(self[value].op, Op::Text | Op::Native).then(|| self.str(Symbol(self.literals(value)[0])))
    }

    #[inline]
    pub fn name(&self, value: Value) -> &str {
        self.str(self[value].name)
    }
}
