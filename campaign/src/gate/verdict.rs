//! Whether a run passes.

use gdbfuzz_findings::{Novelty, Rank};

use crate::exit::Exit;

/// Whether a finding fails a run that fails on these ranks.
pub fn fails(novelty: Novelty, rank: Rank, failing_ranks: &[Rank]) -> bool {
    novelty == Novelty::New && failing_ranks.contains(&rank)
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verdict {
    /// The status of the error that ended it, if one did.
    pub error: Option<Exit>,
    pub has_failing_finding: bool,
    pub is_cut_short: bool,
    /// Whether it did not check something that it was asked to.
    pub has_gaps: bool,
}

impl Verdict {
    pub fn exit(self) -> Exit {
        match self.error {
            Some(exit) => exit,
            None if self.has_failing_finding => Exit::Found,
            None if self.is_cut_short || self.has_gaps => Exit::Incomplete,
            None => Exit::NothingNew,
        }
    }
}

/// How much of what a fuzzing run was bounded by is left.
#[derive(Clone, Copy, Debug)]
pub struct Remaining {
    /// With `--duration`, whether there is time left.
    pub time: Option<bool>,
    /// With `--iterations`, whether one of them or of their failures still needs work.
    pub work: Option<bool>,
}

impl Remaining {
    /// Whether a signal now cuts the run short. It ends at the first of its bounds, and without
    /// any a signal is the way to end it.
    pub fn is_any(self) -> bool {
        match (self.time, self.work) {
            (None, None) => false,
            (time, work) => time.unwrap_or(true) && work.unwrap_or(true),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_finding_of_a_chosen_rank_fails_a_run() {
        let ranks = [Rank::Crash, Rank::Hang];
        assert!(fails(Novelty::New, Rank::Hang, &ranks));
        assert!(!fails(Novelty::New, Rank::Contradiction, &ranks));
        assert!(!fails(Novelty::Known, Rank::Hang, &ranks));
        assert!(!fails(Novelty::NoRegression, Rank::Hang, &ranks));
    }

    #[test]
    fn an_error_outweighs_a_finding_and_a_finding_what_was_left_undone() {
        let clean = Verdict::default();
        let found =
            Verdict { has_failing_finding: true, is_cut_short: true, has_gaps: true, ..clean };
        for (verdict, exit) in [
            (clean, Exit::NothingNew),
            (Verdict { has_gaps: true, ..clean }, Exit::Incomplete),
            (Verdict { is_cut_short: true, ..clean }, Exit::Incomplete),
            (found, Exit::Found),
            (Verdict { error: Some(Exit::BadInput), ..found }, Exit::BadInput),
        ] {
            assert_eq!(verdict.exit(), exit, "{verdict:?}");
        }
    }

    #[test]
    fn a_signal_cuts_a_run_short_only_before_the_first_of_its_bounds() {
        let is_cut_short = |time, work| Remaining { time, work }.is_any();
        assert!(!is_cut_short(None, None));
        for left in [true, false] {
            assert_eq!(is_cut_short(Some(left), None), left);
            assert_eq!(is_cut_short(None, Some(left)), left);
            assert_eq!(is_cut_short(Some(left), Some(true)), left);
            assert_eq!(is_cut_short(Some(true), Some(left)), left);
        }
    }
}
