//! How far a pass may go in turning one operation on a composite into one for each part.

use spivot_ir::{Module, Result, Span, Type, TypeData, over_limit};

/// An array with more leaves than this gets a loop.
const MAX_UNROLLED_LEAVES: u32 = 32;

/// How many parts to visit one by one. `None` for an array that needs a loop, and for what is not a composite.
pub(crate) fn unrolled_parts(module: &Module, ty: Type) -> Option<u32> {
    let is_long = matches!(module.types[ty], TypeData::Array { .. }) && module.types.leaves(ty) > MAX_UNROLLED_LEAVES;
    module.types.part_count(ty).filter(|&count| !is_long || count == 1)
}

/// Keeps the output linear in the input, though a few nested structs can have exponentially many leaves.
pub(crate) struct Budget {
    parts_left: usize,
}

impl Budget {
    pub fn new(module: &Module) -> Budget {
        Budget { parts_left: module.value_count().saturating_mul(32).saturating_add(1 << 17) }
    }

    pub fn spend_part(&mut self) -> Result<()> {
        self.parts_left = self.parts_left.checked_sub(1).ok_or_else(|| {
            over_limit!(Span::NONE, "this composite must be copied part by part, and it has too many parts")
        })?;
        Ok(())
    }
}
