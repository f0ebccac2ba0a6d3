//! Chooses among the overloads that a call's arguments convert to.

use super::Conversion;

/// Whether no argument converts worse for `candidate` than for `other`, and some argument better.
fn is_better(candidate: &[Conversion], other: &[Conversion]) -> bool {
    let pairs = || candidate.iter().zip(other);
    pairs().any(|(ours, &theirs)| ours.is_better_than(theirs))
        && !pairs().any(|(&ours, theirs)| theirs.is_better_than(ours))
}

/// The index of the candidate that is better than all others. Each has a conversion for each argument.
/// `None` if there is no candidate, or the call is ambiguous.
pub fn best<T: AsRef<[Conversion]>>(candidates: &[T]) -> Option<usize> {
    let beats = |ours: usize, theirs: usize| is_better(candidates[ours].as_ref(), candidates[theirs].as_ref());
    let winner = (0..candidates.len()).reduce(|winner, next| if beats(next, winner) { next } else { winner })?;
    (0..candidates.len()).all(|other| other == winner || beats(winner, other)).then_some(winner)
}

#[cfg(test)]
mod tests {
    use super::Conversion::*;
    use super::*;

    #[test]
    fn the_winner_is_nowhere_worse() {
        assert_eq!(best(&[[IntegerToDouble, Exact], [IntegerToFloat, Exact]]), Some(1));
        assert_eq!(best(&[[Exact, Promotion], [Promotion, Exact]]), None);
        assert_eq!(best(&[[Other], [IntegerToFloat]]), None);
        assert_eq!(best::<[Conversion; 0]>(&[]), None);
    }
}
