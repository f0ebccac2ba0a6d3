//! Pointers whose declared types do not tell all that the IR's types must. The rest is taken from where they come from.

use spivot_ir::spirv::StorageClass;
use spivot_ir::{Op, Pointer, Result, Span, Type, TypeData, Value, invalid, unsupported};

use crate::binary::Instruction;
use crate::reader::Reader;

impl Reader<'_> {
    /// A `BufferBlock` is declared in `Uniform`, and is in `StorageBuffer` in the IR.
    pub fn can_be_declared_in(&self, actual: StorageClass, declared: StorageClass) -> bool {
        actual == declared
            || self.has_buffer_block && (actual, declared) == (StorageClass::StorageBuffer, StorageClass::Uniform)
    }

    /// Whether `pointer` has the declared type, but for what `refine_chain` adds to it.
    pub fn is_refinement(&self, pointer: Value, declared: Type) -> bool {
        let types = &self.module.types;
        let (Some(actual), Some(declared)) = (self.module.pointer_type(pointer), types.as_pointer(declared)) else {
            return false;
        };
        self.can_be_declared_in(actual.space, declared.space)
            && types.plain(actual.pointee) == types.plain(declared.pointee)
            && actual.stride == declared.stride
    }

    /// The declared type of an access chain cannot tell a storage buffer of the old kind from a uniform one, nor
    /// the layout of a matrix. The base's type can.
    pub fn refine_chain(&mut self, inst: Instruction, chain: Value, first_index: usize) -> Result<()> {
        let (base, declared) = (self.module.args(chain)[0], self.module[chain].ty);
        let (Some(from), Some(to)) = (self.module.pointer_type(base), self.module.types.as_pointer(declared)) else {
            return Err(invalid!(inst.span(), "the base and the result of an access chain must be pointers"));
        };
        if !self.can_be_declared_in(from.space, to.space) {
            return Err(invalid!(
                inst.span(),
                "an access chain cannot lead from {} to {} memory",
                from.space,
                to.space
            ));
        }
        let mut pointee = from.pointee;
        for (number, position) in (first_index..self.module.args(chain).len()).enumerate() {
            let index = self.module.constant_u32(self.module.args(chain)[position]).unwrap_or(u32::MAX);
            let Some(part) = self.module.types.part_in_memory(pointee, index) else {
                return Err(invalid!(inst.span(), "index {} of the access chain selects nothing", number + 1));
            };
            pointee = part;
        }
        if pointee == to.pointee && from.space == to.space {
            return Ok(());
        }
        if self.module.types.plain(pointee) != self.module.types.plain(to.pointee) {
            return Err(invalid!(inst.span(), "the indices do not lead to the type that the result points to"));
        }
        let ty = self.module.types.intern(TypeData::Pointer(Pointer { space: from.space, pointee, stride: to.stride }));
        self.refine(chain, ty);
        Ok(())
    }

    pub fn refine(&mut self, pointer: Value, ty: Type) {
        if std::mem::replace(&mut self.module[pointer].ty, ty) != ty {
            self.refined.insert(pointer);
        }
    }

    /// Refuses the operands that an instruction would hand on under their declared types.
    #[inline]
    pub fn check_handed_on(&self, op: Op, args: &[Value]) -> Result<()> {
        if self.refined.is_empty() {
            return Ok(());
        }
        let handed_on = match (op, args) {
            (Op::FunctionCall | Op::CompositeConstruct | Op::CompositeInsert, _) => args,
            (Op::Store, [_, stored @ ..]) => stored,
            (Op::Select, &[_, yes, no]) if self.module[yes].ty != self.module[no].ty => &args[1..],
            _ => &[],
        };
        handed_on.iter().try_for_each(|&arg| self.unrefined(arg).map(drop))
    }

    /// A value that goes where only its declared type is known: into a phi, a call, a return or memory.
    #[inline]
    pub fn unrefined(&self, value: Value) -> Result<Value> {
        if !self.refined.contains(value) {
            return Ok(value);
        }
        let is_buffer_block = self.has_buffer_block && self.module.space(value) == Some(StorageClass::StorageBuffer);
        let (what, lost) = if is_buffer_block {
            ("a BufferBlock", "that it is not a uniform block")
        } else {
            ("a matrix in a buffer", "the matrix's stride and order")
        };
        Err(unsupported!(Span::NONE, "a pointer into {what} cannot be passed on: its type does not tell {lost}"))
    }
}
