//! The C-like printing that spivot's text backends share.
