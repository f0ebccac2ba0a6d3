//! Puts off SIGINT and SIGTERM while temporary files exist. SIGHUP is left alone, since a handler would undo `nohup`.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

/// A handler sets `arrived` and then reads `acts_at_once`. A `Delay` sets `acts_at_once` and then reads `arrived`. So
/// at least one of them sees the other.
struct Signals {
    /// The number of the signal, or 0.
    arrived: Arc<AtomicUsize>,
    acts_at_once: Arc<AtomicBool>,
    delays: Mutex<usize>,
}

/// A signal ends the whole process, so this is global.
static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let (arrived, acts_at_once) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(true)));
    for signal in [SIGINT, SIGTERM] {
        _ = flag::register_usize(signal, arrived.clone(), signal as usize);
        _ = flag::register_conditional_default(signal, acts_at_once.clone());
    }
    // Once it is caught, SIGXFSZ is only a write that fails.
    _ = flag::register(SIGXFSZ, Arc::default());
    Signals { arrived, acts_at_once, delays: Mutex::new(0) }
});

/// While one exists, a signal only takes note. It ends the process when the last is dropped.
pub struct Delay(());

impl Delay {
    /// Does not return once a signal has arrived.
    pub fn begin() -> Delay {
        let mut delays = lock_delays();
        SIGNALS.acts_at_once.store(false, SeqCst);
        if SIGNALS.arrived.load(SeqCst) != 0 {
            act_unless_delayed(delays);
            // The thread that ends the last delay ends the process.
            loop {
                std::thread::park();
            }
        }
        *delays += 1;
        Delay(())
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        let mut delays = lock_delays();
        *delays -= 1;
        act_unless_delayed(delays);
    }
}

fn lock_delays() -> MutexGuard<'static, usize> {
    SIGNALS.delays.lock().unwrap_or_else(PoisonError::into_inner)
}

fn act_unless_delayed(delays: MutexGuard<usize>) {
    if *delays == 0 {
        SIGNALS.acts_at_once.store(true, SeqCst);
        if let signal @ 1.. = SIGNALS.arrived.load(SeqCst) {
            _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}
