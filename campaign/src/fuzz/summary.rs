//! The status line, the summary, and the exit status that follows from it.

use std::time::Duration;

use gdbfuzz_findings::text::{clip, count};
use gdbfuzz_replay::IterationLog;
use indicatif::{FormattedDuration, HumanCount};
use itertools::Itertools;

use super::tally::Counts;
use super::{Begun, Campaign, MOST_FINDINGS, Tally};
use crate::event::{Event, Learned, Rejection, Summary, Totals};
use crate::exit::Exit;
use crate::gate::{Remaining, Verdict};
use crate::output::quoted;
use crate::{lock, releases};

const REJECTIONS_SHOWN: usize = 3;
pub const REJECTIONS_LISTED: usize = 30;
const CUT_SHORT: &str = "a signal stopped the run before its end; --resume goes on with it";
const FEATURES_SHOWN: usize = 6;
const FUNCTIONS_SHOWN: usize = 12;
/// On a full disk, logged iterations make way for the findings and the reports.
const ROOM_TO_END: u64 = 8 << 20;

impl Campaign<'_> {
    /// Writes the findings, the record and the reports for the last time, and then the summary.
    pub(super) fn summarise(&self) -> anyhow::Result<Exit> {
        let (output, begun) = (&self.session.output, self.begun.get());
        let is_cut_short = self.is_cut_short();
        self.check(output.check());
        if lock(&self.error).as_ref().is_some_and(is_full_disk) {
            lock(&self.log).make_room(ROOM_TO_END);
        }
        let findings = begun.map(|begun| begun.gate.conclude());
        if let Some(begun) = begun {
            self.check(begun.gate.findings.check_disk().map_err(Into::into));
        }
        if let Some(findings) = &findings {
            let tally = &mut lock(&self.progress).tally;
            tally.total.findings = tally.total.findings.saturating_sub(findings.joined as u64);
        }
        let gaps = self.gaps();
        let has_failing_finding = match &findings {
            Some(findings) => findings.fails,
            None => lock(&self.run).findings.iter().any(|finding| finding.fails),
        };
        let verdict = || {
            let error = lock(&self.error);
            let verdict = Verdict {
                error: error.as_ref().map(Exit::of_error),
                has_failing_finding,
                is_cut_short,
                has_gaps: !gaps.is_empty(),
            };
            (verdict.exit(), error.as_ref().map(|error| format!("{error:#}")))
        };
        let (exit, error) = verdict();
        // A command that does not fit the run that it would resume leaves that run's record alone.
        if exit != Exit::BadInput || self.earlier_findings.is_none() {
            let mut run = lock(&self.run);
            (run.exit, run.error, run.gaps) = (Some(exit as u8), error, gaps.clone());
            run.cut_short = is_cut_short;
            drop(run);
            self.check(self.write_reports());
            self.keep_to_budget();
        }

        let elapsed = self.elapsed();
        if let Some(findings) = &findings {
            self.check(releases::try_installed(
                self.session,
                &self.targets,
                &findings.folders,
                elapsed,
            ));
        }
        let (exit, error) = verdict();
        let gaps = Vec::from_iter(gaps.into_iter().chain(is_cut_short.then(|| CUT_SHORT.into())));
        let (learned, replay_flags) = (self.learned(), lock(&self.run).replay_flags.clone());
        let learned_text = learned.as_ref().map(Learned::text);
        let tally = &lock(&self.progress).tally;
        let list = findings.as_ref().map(|findings| findings.list.clone());
        let functions = begun.map(|it| it.plan.tester.functions()).unwrap_or_default();
        let uncalled = Vec::from_iter(functions.difference(&tally.functions).map(String::as_str));
        output.event(&Event::FuzzSummary {
            uncalled: &uncalled,
            learned,
            summary: Summary { findings: list, ..tally.summary(elapsed, exit) },
            seed: self.seed.to_string(),
            gaps: &gaps,
            error: error.as_deref(),
        });
        if let Some(findings) = findings {
            output.say(&tally.summary_text(elapsed, output.is_verbose()));
            if !uncalled.is_empty() {
                output.say(&uncalled_text(&uncalled, functions.len(), output.is_verbose()));
            }
            if let Some(text) = &learned_text {
                output.say(text);
            }
            output.say(&findings.text);
        }
        if error.is_none() {
            for gap in &gaps {
                output.say(&format!("Incomplete: {}.", gap.trim_end_matches('.')));
            }
            output.say(&self.conclusion(tally, &replay_flags));
        }
        lock(&self.error).take().map_or(Ok(exit), Err)
    }

    fn is_cut_short(&self) -> bool {
        let progress = lock(&self.progress);
        let unfinished = match self.begun.get() {
            Some(begun) => lock(&begun.gate.ledger).unfinished(),
            None => progress.unfinished_failures.clone(),
        };
        let has_work = |last| !progress.has_reached(self.shard, last) || !unfinished.is_empty();
        let remaining = Remaining {
            time: self.settings.duration.map(|_| !self.is_out_of_time()),
            work: self.settings.iterations.map(has_work),
        };
        self.session.time_since_signal().is_some() && remaining.is_any()
    }

    fn gaps(&self) -> Vec<String> {
        let tally = &lock(&self.progress).tally;
        let mut gaps = match self.begun.get() {
            Some(Begun { plan, .. }) => {
                tally.gaps(&plan.aim.oracles, &plan.aim.focus, self.elapsed())
            }
            None if tally.total.checks > 0 => vec!["the run ended before it could go on".into()],
            None => vec!["no check was judged".into()],
        };
        let unexamined = self.begun.get().map_or(0, |it| lock(&it.gate.ledger).totals().unexamined);
        if unexamined > 0 {
            gaps.push(format!("it ended with {} not yet examined", count(unexamined, "failure")));
        }
        if tally.total.findings >= MOST_FINDINGS {
            gaps.push(format!("a run ends at {}", count(MOST_FINDINGS, "finding")));
        }
        gaps
    }

    fn conclusion(&self, tally: &Tally, replay_flags: &str) -> String {
        let Counts { findings, failures, .. } = tally.total;
        let Some(path) = &*lock(&self.newest_failure) else {
            return format!("{}.", count(findings, "finding"));
        };
        let usual = IterationLog::replay_path(self.settings.output_dir());
        let note = format!("{} is your own file, so it was left alone. ", usual.display());
        format!(
            "{} from {}. {}To run the newest failing iteration again:\n  gdbfuzz --replay {}{}",
            count(findings, "finding"),
            count(failures, "failure"),
            if *path == usual { "" } else { &note },
            quoted(&path.to_string_lossy()),
            replay_flags,
        )
    }
}

impl Tally {
    pub fn status_line(&self, elapsed: Duration) -> String {
        let total = &self.total;
        let plans = (total.plans > 0).then(|| format!("  {}", count(total.plans, "new plan")));
        format!(
            "{}  {}{}  {} ({:.0}/s)  {} accepted  {}",
            FormattedDuration(elapsed),
            count(total.findings, "finding"),
            plans.unwrap_or_default(),
            count(total.checks, "check"),
            total.checks as f64 / elapsed.as_secs_f64(),
            percent(total.acceptance()),
            count(self.iterations, "iteration"),
        )
    }

    pub fn totals(&self, elapsed: Duration) -> Totals {
        self.total.totals(elapsed, self.iterations)
    }

    /// The counts for a `summary` event, which has no findings yet.
    pub fn summary(&self, elapsed: Duration, exit: Exit) -> Summary {
        let oracles = (self.oracles.iter())
            .map(|(name, each)| (name.clone(), each.counts.totals(each.time, each.iterations)));
        let rejections = self.commonest_rejections().take(REJECTIONS_LISTED).map(|each| {
            let (error, statement) = (each.failure.to_string(), each.statement.clone());
            Rejection { count: each.count, error, statement }
        });
        Summary {
            total: self.totals(elapsed),
            restarts: self.restarts,
            oracles: oracles.collect(),
            features: self.features.clone(),
            rejections: rejections.collect(),
            exit,
            findings: None,
        }
    }

    fn summary_text(&self, elapsed: Duration, is_verbose: bool) -> String {
        let total = &self.total;
        let mut lines = vec![
            format!(
                "\n{} in {:.1} s: {}, {} of which {} rejected, {}, {}",
                count(self.iterations, "iteration"),
                elapsed.as_secs_f64(),
                count(total.statements, "statement"),
                count(total.shapes, "shape"),
                HumanCount(total.rejected),
                count(total.plans, "new plan"),
                count(self.restarts, "restart"),
            ),
            table_row(
                "oracle",
                ["checks", "informative", "void", "accepted", "failures", "findings"]
                    .map(String::from),
            ),
        ];
        lines.extend(self.oracles.iter().map(|(name, each)| each.counts.row(name)));
        lines.push(total.row("all"));
        if total.skipped + total.unreached > 0 {
            lines.push(format!(
                "Not sent: {} that would repeat a failure, and {} after a failed or wrong write.",
                count(total.skipped, "check"),
                HumanCount(total.unreached)
            ));
        }
        if !self.features.is_empty() {
            let rarest = self.features.iter().sorted_by_key(|(_, each)| each.checks);
            let rarest = rarest.take(if is_verbose { usize::MAX } else { FEATURES_SHOWN });
            let rarest = rarest.map(|(name, each)| format!("{name} {}", HumanCount(each.checks)));
            lines.push(format!("Checks by feature, rarest first: {}", rarest.format(", ")));
        }
        let shown = if is_verbose { REJECTIONS_LISTED } else { REJECTIONS_SHOWN };
        for (place, each) in self.commonest_rejections().take(shown).enumerate() {
            lines.extend((place == 0).then(|| "Commonest rejections:".into()));
            let failure = each.failure.to_string();
            let failure = clip(failure.lines().next().unwrap_or_default(), 160);
            lines.push(format!(
                "{:>8}  {failure}\n{:10}{}",
                each.count,
                "",
                clip(&each.statement, 300)
            ));
        }
        lines.join("\n")
    }
}

impl Counts {
    fn totals(&self, time: Duration, iterations: u64) -> Totals {
        Totals { counts: self.for_record(time, iterations), acceptance: self.acceptance() }
    }

    fn row(&self, name: &str) -> String {
        let number = |number| HumanCount(number).to_string();
        let informative = (self.checks > 0).then(|| self.informative as f64 / self.checks as f64);
        let cells = [
            number(self.checks),
            percent(informative),
            number(self.void),
            percent(self.acceptance()),
            number(self.failures),
            number(self.findings),
        ];
        table_row(name, cells)
    }
}

fn uncalled_text(names: &[&str], all: usize, is_verbose: bool) -> String {
    let shown = if is_verbose { names.len() } else { names.len().min(FUNCTIONS_SHOWN) };
    let more = if shown < names.len() { ", and others that -v lists" } else { "" };
    format!(
        "Never called, {} of {all} functions and procedures: {}{more}",
        names.len(),
        names[..shown].join(", ")
    )
}

/// The errors of the other crates keep their cause only as text.
fn is_full_disk(error: &anyhow::Error) -> bool {
    let text = format!("{error:#}");
    ["No space left on device", "quota exceeded"].iter().any(|sign| text.contains(sign))
}

fn table_row(name: &str, cells: [String; 6]) -> String {
    let cells =
        cells.iter().zip([11, 12, 9, 9, 9, 9]).map(|(cell, width)| format!("{cell:>width$}"));
    format!("  {name:16}{}", cells.format(""))
}

fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", share * 100.0))
}
