//! The status line, the summary, and the exit status that follows from it.

use std::time::Duration;

use gdbfuzz_replay::IterationLog;
use indicatif::{FormattedDuration, HumanCount};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::tally::Counts;
use super::{Campaign, Tally, lock};
use crate::args::Plan;
use crate::exit::Exit;
use crate::output::{clip, count};

const REJECTIONS_SHOWN: usize = 3;
const REJECTIONS_LISTED: usize = 30;
const FEATURES_SHOWN: usize = 6;

impl Campaign<'_> {
    /// `error` is what ended the run early, if anything did.
    pub(super) fn summarise(&self, error: Option<&anyhow::Error>) -> anyhow::Result<Exit> {
        let output = &self.session.output;
        let mut tally = lock(&self.tally);
        let plan = self.begun.get().map(|begun| &begun.plan);
        let findings = self.begun.get().map(|begun| begun.gate.conclude()).transpose()?;
        let gaps = tally.gaps(plan);
        let exit = match error {
            Some(error) => Exit::of_error(error),
            None if findings.as_ref().is_some_and(|findings| findings.fails) => Exit::Found,
            None if !gaps.is_empty() => Exit::Incomplete,
            None => Exit::NothingNew,
        };
        let elapsed = self.elapsed().unwrap_or_default();
        let mut fields = tally.summary_fields(elapsed, exit);
        findings.iter().for_each(|findings| findings.add_to(&mut fields));
        fields["Seed"] = json!(self.seed.to_string());
        fields["Gaps"] = json!(gaps);
        if let Some(error) = error {
            fields["Error"] = json!(format!("{error:#}"));
        }
        output.event("summary", fields);
        if plan.is_some() {
            output.say(&tally.summary_text(elapsed, output.is_verbose()));
        }
        findings.iter().for_each(|findings| output.say(&findings.text));
        if error.is_none() {
            gaps.iter().for_each(|gap| output.say(&format!("Incomplete: {gap}.")));
            output.say(&self.conclusion(&tally));
        }
        Ok(exit)
    }

    fn conclusion(&self, tally: &Tally) -> String {
        let Counts { findings, failures, .. } = tally.total;
        let Some(path) = &*lock(&self.newest_failure) else {
            return format!("{}.", count(findings, "finding"));
        };
        let usual = IterationLog::replay_path(self.args.output_dir());
        let note = format!("{} is your own file, so it was left alone. ", usual.display());
        format!(
            "{} from {}. {}To run the newest failing iteration again:\n  gdbfuzz --replay {}",
            count(findings, "finding"),
            count(failures, "failure"),
            if *path == usual { "" } else { &note },
            path.display()
        )
    }
}

impl Tally {
    /// What the run was asked to check and did not. Also gives every planned oracle its row.
    fn gaps(&mut self, plan: Option<&Plan>) -> Vec<String> {
        let mut gaps = Vec::new();
        let oracles = plan.iter().flat_map(|plan| &plan.aim.oracles).copied();
        let is_idle =
            |name: &&str| self.oracles.entry(name.to_string()).or_default().counts.checks == 0;
        match oracles.filter(is_idle).collect_vec()[..] {
            [] => {}
            [name] => gaps.push(format!("the {name} oracle judged no check")),
            ref names => gaps.push(format!("these oracles judged no check: {}", names.join(", "))),
        }
        for feature in plan.iter().flat_map(|plan| &plan.aim.focus) {
            if self.features.entry(feature.to_string()).or_default().informative == 0 {
                gaps.push(format!("the focus {feature} got no informative check"));
            }
        }
        // A feature that never came up belongs in the summary most of all.
        for Plan { tester, aim } in plan.iter().filter(|plan| plan.aim.preset.is_none()) {
            for feature in tester.features() {
                if feature.is_present && !aim.without.contains(&feature.name) {
                    self.features.entry(feature.name).or_default();
                }
            }
        }
        if self.total.checks == 0 { vec!["no check was judged".into()] } else { gaps }
    }

    pub fn status_line(&self, elapsed: Duration) -> String {
        let total = &self.total;
        format!(
            "{}  {}  {} ({:.0}/s)  {} accepted  {}",
            FormattedDuration(elapsed),
            count(total.findings, "finding"),
            count(total.checks, "check"),
            total.checks as f64 / elapsed.as_secs_f64(),
            percent(total.acceptance()),
            count(self.iterations, "iteration"),
        )
    }

    /// The fields of a `progress` event.
    pub fn fields(&self, elapsed: Duration) -> Value {
        self.total.fields(elapsed, self.iterations)
    }

    pub fn summary_fields(&self, elapsed: Duration, exit: Exit) -> Value {
        let oracles = (self.oracles.iter())
            .map(|(name, each)| (name.clone(), each.counts.fields(each.time, each.iterations)));
        let features = self.features.iter().map(|(name, each)| {
            (name.clone(), json!({"Checks": each.checks, "Informative": each.informative}))
        });
        let rejections = self.commonest_rejections().take(REJECTIONS_LISTED).map(|each| {
            json!({"Count": each.count, "Error": each.failure.to_string(), "Statement": each.statement})
        });
        let mut fields = self.fields(elapsed);
        fields["Restarts"] = json!(self.restarts);
        fields["Oracles"] = oracles.collect::<Map<_, _>>().into();
        fields["Features"] = features.collect::<Map<_, _>>().into();
        fields["Rejections"] = rejections.collect();
        fields["Exit"] = json!(exit as u8);
        fields
    }

    fn summary_text(&self, elapsed: Duration, is_verbose: bool) -> String {
        let total = &self.total;
        let mut lines = vec![
            format!(
                "\n{} in {:.1} s: {}, {} of which {} rejected, {}",
                count(self.iterations, "iteration"),
                elapsed.as_secs_f64(),
                count(total.statements, "statement"),
                count(total.shapes, "shape"),
                HumanCount(total.rejected),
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
                "Not sent: {} that would repeat a finding, and {} after a failed or wrong write.",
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
    fn fields(&self, time: Duration, iterations: u64) -> Value {
        json!({
            "Seconds": time.as_millis() as f64 / 1000.0,
            "Iterations": iterations,
            "Statements": self.statements,
            "Shapes": self.shapes,
            "Rejected": self.rejected,
            "Acceptance": self.acceptance(),
            "Checks": self.checks,
            "Informative": self.informative,
            "Void": self.void,
            "Skipped": self.skipped,
            "Unreached": self.unreached,
            "Failures": self.failures,
            "Findings": self.findings,
        })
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

fn table_row(name: &str, cells: [String; 6]) -> String {
    let cells =
        cells.iter().zip([11, 12, 9, 9, 9, 9]).map(|(cell, width)| format!("{cell:>width$}"));
    format!("  {name:16}{}", cells.format(""))
}

fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", share * 100.0))
}
