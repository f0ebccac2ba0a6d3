//! Addresses as values, and as they are kept in variables, composites and results.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::{Builder, Contents, Module, Pointer, Type, TypeData, Value};

use super::facts::{Fact, Facts};
use super::flow::Site;

/// Signed 32-bit integers, laid out as `Fact::parts`.
#[derive(Clone, Default)]
pub struct Address(pub SmallVec<[Value; 4]>);

impl Address {
    /// The constants that `fact` knows, and what `varying` gives for each other position.
    pub fn new(builder: &mut Builder, fact: &Fact, mut varying: impl FnMut(&mut Builder, usize) -> Value) -> Address {
        let part = |(position, known): (usize, &Option<i32>)| match *known {
            Some(number) => builder.i32(number),
            None => varying(builder, position),
        };
        Address(fact.parts.iter().enumerate().map(part).collect())
    }

    pub fn part(&self, module: &mut Module, position: usize) -> Value {
        self.0.get(position).copied().unwrap_or_else(|| module.i32(0))
    }

    /// The parts that a site with this `fact` needs to be given.
    pub fn varying(&self, module: &mut Module, fact: &Fact) -> SmallVec<[Value; 4]> {
        fact.varying().map(|position| self.part(module, position)).collect()
    }

    /// One value of `packed_type`. Null is all zeros.
    pub fn pack(&self, builder: &mut Builder, fact: &Fact) -> Value {
        let (parts, ty) = (self.varying(builder, fact), packed_type(builder, fact));
        if parts.is_empty() { builder.i32(0) } else { builder.construct(ty, &parts) }
    }

    pub fn unpack(builder: &mut Builder, fact: &Fact, packed: Value) -> Address {
        let mut count = 0;
        Address::new(builder, fact, |builder, _| {
            count += 1;
            builder.extract(packed, count - 1)
        })
    }
}

pub fn packed_type(module: &mut Module, fact: &Fact) -> Type {
    match fact.varying().count() as u32 {
        count @ ..=4 => module.types.vector(Type::I32, count.max(1)),
        count => module.types.array(Type::I32, count),
    }
}

/// Types with packed addresses in place of the pointers that they hold.
#[derive(Default)]
pub struct StoredTypes(FxHashMap<Type, Type>);

impl StoredTypes {
    /// The new type of a value that stays. A pointer that stays is still a pointer.
    pub fn of_value(&mut self, module: &mut Module, facts: &Facts, ty: Type) -> Type {
        let Some(pointer) = module.types.as_pointer(ty) else { return self.stored(module, facts, ty) };
        let pointee = self.stored(module, facts, pointer.pointee);
        if pointee == pointer.pointee {
            ty
        } else {
            module.types.intern(TypeData::Pointer(Pointer { pointee, ..pointer }))
        }
    }

    pub fn stored(&mut self, module: &mut Module, facts: &Facts, ty: Type) -> Type {
        if !module.types.contains(ty, Contents::LOGICAL_POINTER) {
            return ty;
        }
        if let Some(&known) = self.0.get(&ty) {
            return known;
        }
        let stored = match (module.types[ty], module.types.as_struct(ty).cloned()) {
            (_, Some(mut definition)) => {
                definition.members.iter_mut().for_each(|member| member.ty = self.stored(module, facts, member.ty));
                module.intern_struct(definition)
            }
            (TypeData::Array { element, length, stride }, _) => {
                let element = self.stored(module, facts, element);
                module.types.intern(TypeData::Array { element, length, stride })
            }
            _ => packed_type(module, facts.of(Site::Stored(ty))),
        };
        self.0.insert(ty, stored);
        stored
    }
}
