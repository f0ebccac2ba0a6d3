//! Changes an input in ways that often get past the parser: by instructions and operands, or by lines and tokens.

mod binary;
mod dictionary;
mod text;

use std::ops::Range;

use fastrand::Rng;

pub use self::text::tokens;
use crate::Parser;

/// Writes `original` to `out` with one change, which may take a piece of `donor`. Gives the new size.
pub fn mutate(parser: Parser, original: &[u8], donor: &[u8], out: &mut [u8], seed: u32) -> usize {
    let rng = &mut Rng::with_seed(seed.into());
    // Not every kind of change applies to every input.
    let changed = (0..8).find_map(|_| {
        let changed = match parser {
            Parser::Spirv => binary::mutate(original, donor, rng),
            _ => text::mutate(original, donor, dictionary::of(parser), rng),
        };
        changed.filter(|changed| changed != original && changed.len() <= out.len())
    });
    let changed = changed.as_deref().unwrap_or(&original[..original.len().min(out.len())]);
    out[..changed.len()].copy_from_slice(changed);
    changed.len()
}

/// Deletes, repeats or moves a few items in a row, or inserts a few of the donor's.
fn rearrange<T: Clone>(items: &mut Vec<T>, donor: &[T], rng: &mut Rng) -> Option<()> {
    let run = short_run(items.len(), rng)?;
    let (at, inserted) = match rng.u8(..5) {
        0 | 1 => (run.start, items.drain(run).take(0).collect()),
        2 => (rng.usize(run.end..=items.len().min(run.end + 8)), items[run].to_vec()),
        3 => (rng.usize(..=items.len() - run.len()), items.drain(run).collect()),
        _ => {
            // At the same fraction of the length, since declarations and statements each have their part.
            let taken = short_run(donor.len(), rng)?;
            (taken.start * items.len() / donor.len(), donor[taken].to_vec())
        }
    };
    items.splice(at..at, inserted);
    Some(())
}

fn short_run(length: usize, rng: &mut Rng) -> Option<Range<usize>> {
    let start = rng.choice(0..length)?;
    let count = if rng.bool() { 1 } else { rng.usize(2..8) };
    Some(start..length.min(start + count))
}

/// One of the items, where their number is not known beforehand.
fn any<T>(items: impl Iterator<Item = T>, rng: &mut Rng) -> Option<T> {
    rng.choose_multiple(items, 1).pop()
}
