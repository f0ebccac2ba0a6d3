//! Keeps recursion within the caller's stack.
//!
//! Walks over syntax, regions and types recurse, and at the limits they need many MiB. No real shader comes close, so
//! `with_enough` first tries a job on the caller's stack. Whatever finds the input too deep for that fails, and the job
//! is run again on a thread with a large stack.
//!
//! - A recursion with large frames, or without a bound of its own, calls `check` at each level.
//! - Whatever makes a tree reports its height to `allow`, which covers every later walk over that tree.
//!
//! Both pass outside `with_enough` and `on_large`.

use std::cell::Cell;
use std::thread;

use crate::{Error, Result, Span, over_limit};

/// What `check` lets a job use of the caller's stack.
const CALLER_BYTES: usize = 256 << 10;
/// The highest tree that is walked on the caller's stack. One level can take 7 KiB in an unoptimised build.
const CALLER_LEVELS: usize = 32;
/// Only what is used of it is ever touched. `check` leaves half to the walks that do not call it.
const LARGE_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
struct Room {
    start: usize,
    bytes: usize,
    is_callers: bool,
    ran_short: bool,
}

thread_local! {
    /// It describes the thread's stack, and so cannot be shared. It is put back when a job ends.
    static ROOM: Cell<Room> = const { Cell::new(Room { start: 0, bytes: usize::MAX, is_callers: false, ran_short: false }) };
}

/// Runs `job`, and again on a large stack if it ran short. Where no thread can be started, the first result stands.
pub fn with_enough<T: Send>(mut job: impl FnMut() -> T + Send) -> T {
    let outer = ROOM.get();
    if outer.is_large() {
        return job();
    }
    let start = if outer.is_callers { outer.start } else { position() };
    let (first, ran_short) = Room { start, bytes: CALLER_BYTES, is_callers: true, ran_short: false }.run(&mut job);
    if ran_short { on_thread(job).unwrap_or(first) } else { first }
}

/// For code that cannot call `check`, such as naga's or a driver's. Where no thread can be started, it runs in place.
pub fn on_large<T: Send>(mut job: impl FnMut() -> T + Send) -> T {
    if ROOM.get().is_large() { job() } else { on_thread(&mut job).unwrap_or_else(job) }
}

/// For a walk that cannot fail, over a tree of a known height.
pub fn with_levels<T: Send>(levels: usize, mut job: impl FnMut() -> T + Send) -> T {
    if levels <= CALLER_LEVELS { job() } else { on_large(job) }
}

/// Fails if the job has used up its part of the stack.
#[inline]
pub fn check() -> Result<()> {
    let Room { start, bytes, .. } = ROOM.get();
    if position().abs_diff(start) > bytes { Err(run_short()) } else { Ok(()) }
}

/// Fails if a tree of this height is too high to be walked on this stack.
#[inline]
pub fn allow(levels: usize) -> Result<()> {
    if levels > CALLER_LEVELS && ROOM.get().is_callers { Err(run_short()) } else { Ok(()) }
}

#[cold]
fn run_short() -> Error {
    let room = ROOM.get();
    ROOM.set(Room { ran_short: true, ..room });
    match room.is_callers {
        true => over_limit!(Span::NONE, "this nests too deeply for the caller's stack, and no thread can be started"),
        false => over_limit!(Span::NONE, "this nests too deeply for {} MiB of stack", room.bytes >> 20),
    }
}

#[inline]
fn position() -> usize {
    let local = 0u8;
    (&raw const local).addr()
}

fn on_thread<T: Send>(job: impl FnOnce() -> T + Send) -> Option<T> {
    let run = || Room { start: position(), bytes: LARGE_BYTES / 2, is_callers: false, ran_short: false }.run(job).0;
    thread::scope(|scope| {
        let thread = thread::Builder::new().name("spivot".into()).stack_size(LARGE_BYTES).spawn_scoped(scope, run);
        Some(thread.ok()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

impl Room {
    fn is_large(self) -> bool {
        self.bytes == LARGE_BYTES / 2
    }

    /// The result, and whether the job ran short.
    fn run<T>(self, job: impl FnOnce() -> T) -> (T, bool) {
        struct Restore(Room);
        impl Drop for Restore {
            fn drop(&mut self) {
                ROOM.set(self.0);
            }
        }
        let _restore = Restore(ROOM.replace(self));
        (job(), ROOM.get().ran_short)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes over 1 KiB for each level.
    fn descend(levels: usize) -> Result<()> {
        check()?;
        let frame = std::hint::black_box([0u8; 1024]);
        let result = if levels == 0 { Ok(()) } else { descend(levels - 1) };
        std::hint::black_box(&frame);
        result
    }

    /// For each try, whether it was on the caller's thread.
    fn tries(job: fn() -> Result<()>) -> (Vec<bool>, Result<()>) {
        let (caller, mut tries) = (thread::current().id(), Vec::new());
        let result = with_enough(|| {
            tries.push(thread::current().id() == caller);
            job()
        });
        (tries, result)
    }

    #[test]
    fn only_a_deep_job_gets_a_thread() {
        assert_eq!(tries(|| descend(20).and(allow(CALLER_LEVELS))), (vec![true], Ok(())));
        assert_eq!(tries(|| descend(2000)), (vec![true, false], Ok(())));
        assert_eq!(tries(|| allow(CALLER_LEVELS + 1)), (vec![true, false], Ok(())));
        assert_eq!(tries(|| with_enough(|| descend(2000))), (vec![true], Ok(())));
        assert_eq!(allow(usize::MAX), Ok(()));
    }

    #[test]
    fn the_large_stack_does_not_overflow() {
        let refusal = tries(|| descend(usize::MAX)).1.unwrap_err();
        assert_eq!(&*refusal.message, "this nests too deeply for 32 MiB of stack");
    }
}
