//! The Metal backend of spivot.
