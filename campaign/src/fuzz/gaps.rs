//! What a run was asked to check and did not. A run with a gap does not pass.

use std::time::Duration;

use gdbfuzz_findings::text::{clip, count};
use indicatif::HumanCount;

use super::Tally;
use super::tally::Counts;
use crate::plan::Plan;

/// Fewer rejected checks may all come from three unlucky queries.
const REJECTIONS_THAT_TELL: u64 = 75;
const ATTEMPTS_THAT_TELL: u64 = 75;
/// One fault can spoil the rest of an iteration, but not of so many.
const ITERATIONS_THAT_TELL: u64 = 3;
/// Almost none: fewer than one in so many attempts...
const ATTEMPTS_PER_CHECK: u64 = 10;
/// ...or in so many minutes.
const MINUTES_PER_CHECK: u64 = 5;

impl Tally {
    /// Gives every planned oracle and feature its row: one that never came up belongs in the
    /// summary most of all.
    pub fn expect(&mut self, Plan { tester, aim, .. }: &Plan) {
        for name in &aim.oracles {
            self.oracles.entry(name.to_string()).or_default();
        }
        for feature in tester.features() {
            let is_on =
                aim.preset.is_none() && feature.is_present && !aim.without.contains(&feature.name);
            if is_on || aim.focus.contains(&feature.name) {
                self.features.entry(feature.name).or_default();
            }
        }
    }

    pub fn gaps(&self, oracles: &[&str], focus: &[String], elapsed: Duration) -> Vec<String> {
        let total = &self.total;
        if total.checks == 0 {
            return vec![format!("no check was judged{}", total.why())];
        }
        let mut gaps = Vec::from_iter(total.is_mostly_rejected().then(|| {
            format!(
                "the engine rejected most statements: {}{}",
                total.rejected_share(),
                total.why()
            )
        }));
        let mut unasked = Vec::new();
        for name in oracles {
            let Some(oracle) = self.oracles.get(*name).filter(|it| it.counts.attempts() > 0) else {
                unasked.push(*name);
                continue;
            };
            let (counts, why) = (&oracle.counts, oracle.counts.why());
            let Counts { checks, .. } = *counts;
            let (attempts, minutes) = (counts.attempts(), elapsed.as_secs() / 60);
            let is_telling = attempts >= ATTEMPTS_THAT_TELL
                && (total.failures == 0 || oracle.iterations >= ITERATIONS_THAT_TELL);
            if checks == 0 {
                gaps.push(format!("the {name} oracle judged no check{why}"));
            } else if counts.is_mostly_rejected() {
                let share = counts.rejected_share();
                gaps.push(format!(
                    "the engine rejected most of the {name} oracle's statements: {share}{why}"
                ));
            } else if is_telling && checks * ATTEMPTS_PER_CHECK < attempts {
                let attempts = count(attempts, "check");
                gaps.push(format!("the {name} oracle judged only {checks} of {attempts}{why}"));
            } else if checks < minutes / MINUTES_PER_CHECK {
                let checks = count(checks, "check");
                gaps.push(format!(
                    "the {name} oracle judged only {checks} in {minutes} minutes{why}"
                ));
            }
        }
        match unasked[..] {
            [] => {}
            [name] => gaps.push(format!("the {name} oracle judged no check: none was sent")),
            _ => gaps.push(format!(
                "these oracles judged no check, as none was sent: {}",
                unasked.join(", ")
            )),
        }
        for feature in focus {
            if self.features.get(feature).is_none_or(|counts| counts.informative == 0) {
                gaps.push(format!("the focus {feature} got no informative check"));
            }
        }
        gaps
    }
}

impl Counts {
    /// The checks that were meant to be judged. Skipping is on purpose.
    fn attempts(&self) -> u64 {
        self.sent() + self.unreached
    }

    fn sent(&self) -> u64 {
        self.checks + self.void + self.broken
    }

    /// An error that is a finding leaves its check as unjudged as a lawful one does.
    fn unanswered(&self) -> u64 {
        self.refused + self.broken
    }

    fn is_mostly_rejected(&self) -> bool {
        self.unanswered() >= REJECTIONS_THAT_TELL && self.unanswered() * 2 > self.sent()
    }

    fn rejected_share(&self) -> String {
        format!("those of {} of {}", HumanCount(self.unanswered()), count(self.sent(), "check"))
    }

    /// The commonest reason that a check was not judged, to end a sentence with.
    fn why(&self) -> String {
        let commonest = self.reasons.values().max_by_key(|reason| reason.count);
        commonest.map_or_else(String::new, |reason| {
            let words = clip(reason.example.lines().next().unwrap_or_default(), 200);
            format!(". The commonest reason, for {}: {words}", count(reason.count, "check"))
        })
    }
}

#[cfg(test)]
mod tests {
    use gdbfuzz_findings::run::FeatureCounts;

    use super::super::tally::Reason;
    use super::*;

    /// A run that is sound but for its one oracle, with checks judged, refused, broken and unreached.
    fn tally([checks, refused, broken, unreached]: [u64; 4]) -> Tally {
        let mut tally = Tally::default();
        tally.total.checks = 1000;
        let it = &mut tally.oracles.entry("norec".into()).or_default().counts;
        (it.checks, it.void, it.refused) = (checks, refused, refused);
        (it.broken, it.unreached) = (broken, unreached);
        tally
    }

    fn gaps(tally: &Tally, minutes: u64) -> String {
        tally.gaps(&["norec"], &[], Duration::from_secs(60 * minutes)).join("; ")
    }

    #[test]
    fn an_oracle_that_judged_too_little_is_a_gap() {
        for (counts, minutes, gap) in [
            ([0, 0, 0, 0], 0, "oracle judged no check: none was sent"),
            ([0, 0, 0, 1], 0, "oracle judged no check"),
            ([74, 40, 35, 0], 0, "oracle's statements: those of 75 of 149 checks"),
            ([7, 0, 0, 68], 0, "oracle judged only 7 of 75 checks"),
            ([2, 0, 0, 0], 15, "oracle judged only 2 checks in 15 minutes"),
        ] {
            let found = gaps(&tally(counts), minutes);
            assert!(found.ends_with(gap), "{counts:?}: {found}");
        }
        for counts in [[75, 40, 35, 0], [20, 40, 34, 0], [7, 0, 0, 67], [8, 0, 0, 72], [2, 0, 0, 0]]
        {
            assert_eq!(gaps(&tally(counts), 14), "", "{counts:?}");
        }
    }

    #[test]
    fn an_oracle_that_never_came_up_is_a_gap() {
        let gaps = tally([0; 4]).gaps(&["norec", "law"], &[], Duration::ZERO);
        assert_eq!(gaps, ["these oracles judged no check, as none was sent: norec, law"]);
    }

    #[test]
    fn one_fault_may_spoil_two_iterations_but_not_three() {
        let mut tally = tally([7, 0, 0, 68]);
        tally.total.failures = 1;
        for iterations in [2, 3] {
            tally.oracles.get_mut("norec").unwrap().iterations = iterations;
            assert_eq!(gaps(&tally, 0).is_empty(), iterations == 2);
        }
    }

    #[test]
    fn a_run_without_checks_gives_the_commonest_reason() {
        let mut tally = Tally::default();
        for (count, example) in [(2, "no disk"), (1, "no time")] {
            tally.total.reasons.insert(example.into(), Reason { count, example: example.into() });
        }
        assert_eq!(
            gaps(&tally, 0),
            "no check was judged. The commonest reason, for 2 checks: no disk"
        );
    }

    #[test]
    fn a_focus_needs_an_informative_check() {
        let mut tally = tally([1, 0, 0, 0]);
        for (name, informative) in [("index", 1), ("merge", 0)] {
            tally.features.insert(name.into(), FeatureCounts { checks: 1, informative });
        }
        let gaps = tally.gaps(&[], &["index", "merge"].map(String::from), Duration::ZERO);
        assert_eq!(gaps, ["the focus merge got no informative check"]);
    }
}
