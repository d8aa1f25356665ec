//! Finds where a fault begins and ends among many releases, by trying few of them.

/// What a release says of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    Bad,
    /// It passes, or lacks what the case needs.
    Good,
    /// It could not be installed or started.
    Untried,
}

/// The places of the first release with the fault, and of the first later one without it.
#[derive(Debug, PartialEq, Eq)]
pub struct Span {
    pub first_bad: usize,
    pub fixed_in: Option<usize>,
}

/// Starts from the first of `likely` that is bad. It takes the bad releases to be one run.
pub fn span(
    count: usize,
    likely: &[usize],
    attempt: &mut dyn FnMut(usize) -> Trial,
) -> Option<Span> {
    let mut trials = vec![None; count];
    let mut trial = |at: usize| *trials[at].get_or_insert_with(|| attempt(at));
    let bad = likely.iter().copied().find(|at| trial(*at) == Trial::Bad)?;
    let (first_bad, _) = edge(bad, (0..bad).rev().collect(), &mut trial);
    let (_, fixed_in) = edge(bad, (bad + 1..count).collect(), &mut trial);
    Some(Span { first_bad, fixed_in })
}

/// Of the releases that lead away from a bad one, the last bad one and the first good one.
fn edge(
    mut bad: usize,
    mut open: Vec<usize>,
    trial: &mut dyn FnMut(usize) -> Trial,
) -> (usize, Option<usize>) {
    let mut good = None;
    while let Some(farthest) = open.len().checked_sub(1) {
        // Many faults are in every release, which the farthest one tells at once.
        let at = if good.is_none() { farthest } else { open.len() / 2 };
        match trial(open[at]) {
            Trial::Bad => bad = open.drain(..=at).next_back().unwrap_or(bad),
            Trial::Good => good = open.drain(at..).next(),
            Trial::Untried => drop(open.remove(at)),
        }
    }
    (bad, good)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_span_of_a_hundred_releases_is_found_in_few_trials() {
        for (first, end) in (0..=60).flat_map(|first| (61..=100).map(move |end| (first, end))) {
            let mut trials = 0;
            let found = span(100, &[60, 99], &mut |at| {
                trials += 1;
                if (first..end).contains(&at) { Trial::Bad } else { Trial::Good }
            });
            assert_eq!(
                found,
                Some(Span { first_bad: first, fixed_in: (end < 100).then_some(end) })
            );
            assert!(trials <= 15, "{trials}");
        }
    }

    #[test]
    fn a_release_that_does_not_start_is_passed_over() {
        use Trial::*;
        let trials = [Untried, Good, Untried, Bad, Untried, Bad, Untried];
        assert_eq!(
            span(7, &[6, 5], &mut |at| trials[at]),
            Some(Span { first_bad: 3, fixed_in: None })
        );
        assert_eq!(span(7, &[1, 0], &mut |at| trials[at]), None);
    }
}
