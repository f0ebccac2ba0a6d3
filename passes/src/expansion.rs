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
    pub limit: usize,
    spent: usize,
}

impl Budget {
    pub fn new(module: &Module) -> Budget {
        Budget { spent: 0, limit: module.value_count().saturating_mul(32).saturating_add(1 << 17) }
    }

    pub fn spend_part(&mut self) -> Result<()> {
        self.spent += 1;
        if self.spent > self.limit {
            let limit = self.limit;
            return Err(over_limit!(
                Span::NONE,
                "this composite must be copied part by part, past the limit of {limit} parts"
            ));
        }
        Ok(())
    }
}
