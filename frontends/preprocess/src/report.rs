//! The two ways for a frontend to report an error and leave a function.

/// `fail!(checker, span, "format", ...)`: reports an error and gives `Err(Reported)`.
#[macro_export]
macro_rules! fail {
    ($checker:expr, $span:expr, $($format:tt)+) => {{
        std::hint::cold_path();
        let (span, text) = ($span, format!($($format)+));
        Err($checker.error(span, text))
    }};
}

/// `ensure!(checker, condition, span, "format", ...)`: returns `fail!(...)` unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($checker:expr, $condition:expr, $span:expr, $($format:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return $crate::fail!($checker, $span, $($format)+);
        }
    }};
}
