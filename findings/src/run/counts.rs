//! What a run has counted. docs/first-run.md defines each term.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::text::percent;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Counts {
    pub seconds: f64,
    pub iterations: u64,
    pub statements: u64,
    pub shapes: u64,
    /// Those that no earlier run in the output folder had seen.
    pub plans: u64,
    pub rejected: u64,
    pub checks: u64,
    pub informative: u64,
    pub void: u64,
    pub skipped: u64,
    pub unreached: u64,
    pub failures: u64,
    pub findings: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct FeatureCounts {
    pub checks: u64,
    pub informative: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Rejection {
    /// The start of the message without what varies, which like rejections share.
    pub kind: String,
    pub count: u64,
    pub error: String,
    /// The shortest statement that met it.
    pub statement: String,
}

impl Counts {
    pub(crate) fn informative_rate(&self) -> String {
        percent(self.informative, self.checks)
    }

    pub fn acceptance_rate(&self) -> String {
        percent(self.shapes.saturating_sub(self.rejected), self.shapes)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.seconds += other.seconds;
        for (sum, more) in [
            (&mut self.iterations, other.iterations),
            (&mut self.statements, other.statements),
            (&mut self.shapes, other.shapes),
            (&mut self.plans, other.plans),
            (&mut self.rejected, other.rejected),
            (&mut self.checks, other.checks),
            (&mut self.informative, other.informative),
            (&mut self.void, other.void),
            (&mut self.skipped, other.skipped),
            (&mut self.unreached, other.unreached),
            (&mut self.failures, other.failures),
            (&mut self.findings, other.findings),
        ] {
            *sum = sum.saturating_add(more);
        }
    }
}

impl AddAssign for FeatureCounts {
    fn add_assign(&mut self, other: FeatureCounts) {
        self.checks = self.checks.saturating_add(other.checks);
        self.informative = self.informative.saturating_add(other.informative);
    }
}

/// Seconds of fuzzing, each with a count as it was then. Each finding has its own time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline(Vec<(f64, u64)>);

impl Timeline {
    const MOST_POINTS: usize = 200;

    /// May be called at any rate. The points stay few, and spread over the whole run.
    pub fn push(&mut self, seconds: f64, count: u64) {
        let gap = seconds / (Timeline::MOST_POINTS / 2) as f64;
        if let [.., before, last] = self.0[..]
            && last.0 - before.0 < gap
        {
            self.0.pop();
        }
        self.0.push(((seconds * 1000.0).round() / 1000.0, count));
        if self.0.len() > Timeline::MOST_POINTS {
            let newest = self.0.pop();
            self.0.dedup_by(|later, earlier| later.0 - earlier.0 <= gap);
            self.0.extend(newest);
        }
    }

    /// The count by then, on a straight line between the nearest points.
    pub fn count_at(&self, seconds: f64) -> f64 {
        let next = self.0.partition_point(|(time, _)| *time <= seconds);
        let (start, from) = next.checked_sub(1).map_or((0.0, 0), |at| self.0[at]);
        let rise = self.0.get(next).map_or(0.0, |&(end, to)| {
            to.saturating_sub(from) as f64 * (seconds - start) / (end - start)
        });
        from as f64 + rise
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_night_of_ticks_leaves_few_points_that_cover_all_of_it() {
        let mut timeline = Timeline::default();
        for second in 1..=30_000 {
            timeline.push(second as f64, second * second);
            assert!(timeline.0.len() <= Timeline::MOST_POINTS);
        }
        assert_eq!(timeline.count_at(1e6), 9e8);
        assert!(timeline.0.windows(2).all(|pair| pair[1].0 - pair[0].0 < 1000.0));
        assert!((timeline.count_at(10_000.0) / 1e8 - 1.0).abs() < 0.01);
    }
}
