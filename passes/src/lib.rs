//! The IR-to-IR passes of spivot.
