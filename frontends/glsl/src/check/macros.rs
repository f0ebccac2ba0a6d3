//! The two ways to report an error and leave a function.

/// `fail!(checker, span, "format", ...)`: reports an error and gives `Err(Reported)`.
macro_rules! fail {
    ($checker:expr, $span:expr, $($format:tt)+) => {{
        let (span, text) = ($span, format!($($format)+));
        Err($checker.error(span, text))
    }};
}

/// `ensure!(checker, condition, span, "format", ...)`: returns `fail!(...)` unless the condition holds.
macro_rules! ensure {
    ($checker:expr, $condition:expr, $span:expr, $($format:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return $crate::check::fail!($checker, $span, $($format)+);
        }
    }};
}
pub(crate) use {ensure, fail};
