//! What the shrinkers of all languages share.

use std::collections::BTreeSet;

/// How many of its last steps a history may keep while the rest is flattened.
pub const LONGEST_TAIL: usize = 6;
/// Following a history costs more than in proportion to its length.
pub const LONGEST_HISTORY: usize = 1000;

/// Copies of `items` that each lack one run of them, as in delta debugging: all of them at level 0,
/// a half at level 1, a quarter at level 2. `None` past the level that removes single items.
pub fn without_runs<T: Clone>(items: &[T], level: usize) -> Option<Vec<Vec<T>>> {
    /// Finer cuts of a long list would cost more trips than a reduction has.
    const FINEST_LEVEL: usize = 7;
    if level > FINEST_LEVEL || items.len() <= (1 << level) / 2 {
        return None;
    }
    let run = items.len().div_ceil(1 << level);
    let without = |start: usize| [&items[..start], &items[items.len().min(start + run)..]].concat();
    Some((0..items.len()).step_by(run).rev().map(without).collect())
}

/// The runs of parts to remove at one site. The sites are the levels of [`without_runs`] over each
/// kind of part in turn.
pub fn runs_at<T: Copy + Ord>(kinds: &[Vec<T>], site: usize) -> Option<Vec<Vec<T>>> {
    let mut levels = kinds
        .iter()
        .flat_map(|all| (0..).map_while(move |level| Some((all, without_runs(all, level)?))));
    let (all, choices) = levels.nth(site)?;
    let removed = |kept: Vec<T>| {
        let kept = BTreeSet::from_iter(kept);
        all.iter().copied().filter(|part| !kept.contains(part)).collect()
    };
    Some(choices.into_iter().map(removed).collect())
}

/// a, b, c, and once the letters are used up a1, b1, c1.
pub fn name_series(letters: &str) -> impl Iterator<Item = String> {
    let round = |round: usize| {
        letters
            .chars()
            .map(move |letter| if round == 0 { letter.into() } else { format!("{letter}{round}") })
    };
    (0..).flat_map(round)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_halve_until_they_are_single_items() {
        let levels: Vec<_> = (0..).map_while(|level| without_runs(&[1, 2, 3], level)).collect();
        assert_eq!(
            levels,
            [vec![vec![]], vec![vec![1, 2], vec![3]], vec![vec![1, 2], vec![1, 3], vec![2, 3]]]
        );
        assert_eq!(without_runs::<u8>(&[], 0), None);
    }
}
