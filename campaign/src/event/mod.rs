//! The events that `--json` prints, one a line. docs/cli.md describes them for their readers.
//!
//! Commands share some actions, such as `summary`, and give them other fields. Each has its own
//! variant here. A seed is a string, as many JSON readers round 64-bit numbers.

mod parts;

use std::collections::BTreeMap;

use gdbfuzz_case::Step;
use gdbfuzz_findings::known::Status;
use gdbfuzz_findings::run::{Counts, FeatureCounts, Judgement};
use gdbfuzz_findings::{FindingSummary, Rank};
use gdbfuzz_replay::{Alarm, AlarmSummary, Standing};
use serde::Serialize;
use serde_json::Value;

use crate::corpus::Reading;
use crate::evidence;
use crate::exit::Exit;

pub use parts::*;

/// The version of the events, which `start` carries.
pub const FORMAT: u32 = 1;

#[derive(Serialize)]
#[serde(tag = "Action", rename_all = "kebab-case", rename_all_fields = "PascalCase")]
pub enum Event<'a> {
    // Any command that runs an engine.
    Start {
        format: u32,
        version: &'a str,
        engine: String,
        #[serde(flatten)]
        main: Build,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        absent_departures: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        against: Option<Build>,
    },
    Statement {
        statement: &'a str,
        parameters: String,
    },
    Artifacts {
        #[serde(flatten)]
        name: &'a CaseName,
        path: &'a str,
    },
    Failure {
        #[serde(flatten)]
        alarm: AlarmSummary,
        #[serde(flatten)]
        check: Option<FailedCheck<'a>>,
        evidence: String,
        #[serde(flatten)]
        place: Option<Place<'a>>,
    },
    /// The server logged a fault as it ended.
    #[serde(rename = "failure")]
    FailureAtExit {
        symptom: &'a str,
        message: &'a str,
    },

    // The gate.
    Baseline {
        engine: &'a str,
    },
    Known {
        name: &'a str,
        standing: Standing,
        status: Status,
        #[serde(skip_serializing_if = "Option::is_none")]
        twin_of: Option<&'a str>,
    },
    Removed {
        name: &'a str,
        /// The issue that now holds its files, unless it was fixed.
        twin_of: Option<&'a str>,
    },
    Departure {
        name: &'a str,
        rank: Rank,
        probe: Vec<String>,
    },
    Finding {
        #[serde(flatten)]
        finding: FindingSummary,
        oracle: Option<&'a str>,
        /// The text of `case.test`, if the finding's folder could not be written.
        #[serde(skip_serializing_if = "Option::is_none")]
        case: Option<String>,
    },

    // Fuzzing and `benchmark`.
    Plan {
        seed: String,
        oracles: &'a [&'a str],
        focus: &'a [String],
        output_dir: &'a str,
        shard: Option<String>,
        resumed_after: Option<u64>,
    },
    Corpus(&'a Reading),
    Progress(Totals),
    #[serde(rename = "summary")]
    FuzzSummary {
        #[serde(flatten)]
        summary: Summary,
        seed: String,
        gaps: &'a [String],
        /// The dialect's functions that no check called.
        uncalled: &'a [&'a str],
        #[serde(flatten)]
        learned: Option<Learned>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a str>,
    },
    Benchmark {
        engine: &'a str,
        seconds: f64,
        per_second: Rates,
        checks_per_shape: f64,
        acceptance: f64,
        findings_at: Vec<f64>,
        spent: BTreeMap<String, f64>,
        fuzzing: f64,
        floor: Option<f64>,
    },

    // `--replay`, `reduce` and `bisect`.
    Answer {
        statement: &'a str,
        #[serde(flatten)]
        reply: Reply<'a>,
    },
    Verdict {
        case: &'a str,
        exit: Exit,
    },
    Summary(Summary),
    Version {
        engine: &'a str,
        standing: Standing,
        detail: &'a str,
    },
    #[serde(rename = "summary")]
    BisectSummary {
        bad: Vec<&'a str>,
        good: Vec<&'a str>,
        unjudged: Vec<&'a str>,
        first_bad: Option<&'a str>,
        fixed_in: Option<&'a str>,
        exit: Exit,
    },

    // `check`.
    Load {
        loaded: usize,
        statements: usize,
    },
    #[serde(rename = "answer")]
    CheckAnswer {
        statement: &'a str,
        #[serde(flatten)]
        reply: Option<Reply<'a>>,
        #[serde(flatten)]
        place: Place<'a>,
        checks: usize,
        oracles: Vec<&'a String>,
        failures: usize,
        departures: &'a [String],
        judgement: Judgement,
        verdict: &'a str,
    },
    #[serde(rename = "finding")]
    CheckFinding {
        #[serde(flatten)]
        finding: FindingSummary,
        #[serde(flatten)]
        place: Place<'a>,
    },
    #[serde(rename = "verdict")]
    CheckVerdict {
        file: &'a str,
        exit: Exit,
        verdict: &'a str,
    },
    #[serde(rename = "summary")]
    CheckSummary {
        #[serde(flatten)]
        summary: Summary,
        right: usize,
        wrong: usize,
        differs: usize,
        not_judged: usize,
    },

    // `test`, whose events are those of `go test -json`.
    #[serde(rename = "start")]
    GroupStart {
        package: &'a str,
    },
    Run(&'a CaseName),
    Output {
        package: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        test: Option<&'a str>,
        output: String,
    },
    Pass(Ending<'a>),
    Fail(Ending<'a>),
    Skip(Ending<'a>),
    #[serde(rename = "fail")]
    UnreadableFile {
        package: &'a str,
        elapsed: u64,
    },
    List {
        #[serde(flatten)]
        name: &'a CaseName,
        place: String,
        skipped: Option<String>,
    },

    // `experiment`.
    Experiment {
        name: &'a str,
        description: &'a str,
        affects: &'a str,
        engines: &'a [&'a str],
    },
    HealthCheck {
        name: &'a str,
        description: &'a str,
    },
    SetAside {
        seed: String,
        statement: &'a str,
        why: &'a str,
    },
    Seed {
        seed: String,
        judged: bool,
        #[serde(flatten)]
        result: Option<SeedResult<'a>>,
    },
    #[serde(rename = "summary")]
    ExperimentSummary {
        experiment: &'a str,
        seed: String,
        seeds: u64,
        unjudged: Vec<String>,
        seconds: f64,
        #[serde(flatten)]
        counts: ExperimentCounts<'a>,
        set_aside: u64,
        failures: u64,
        #[serde(flatten)]
        findings: Option<FindingList>,
        error: Option<&'a str>,
        exit: Exit,
    },

    // `report`, `known`, `features` and `probe`.
    #[serde(rename = "summary")]
    ReportSummary {
        #[serde(flatten)]
        total: Counts,
        runs: usize,
        oracles: &'a BTreeMap<String, Counts>,
        features: &'a BTreeMap<String, FeatureCounts>,
        new: usize,
        known: usize,
        fixed: Vec<&'a str>,
        list: Vec<MergedFinding<'a>>,
        missing: Vec<MissingShards<'a>>,
        gaps: &'a [String],
        notes: &'a [String],
        report: String,
        exit: Exit,
    },
    Added {
        path: &'a str,
        new: bool,
    },
    Feature {
        feature: &'a str,
        language: &'a str,
        description: &'a str,
        dialects: Vec<&'a str>,
    },
    Dialect {
        build: &'a str,
        notes: &'a [String],
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<&'a str>,
    },
}

impl<'a> Event<'a> {
    /// The line that is printed: the action, the time, and then the fields in the order of their
    /// names.
    pub(crate) fn line(&self, time: &str) -> serde_json::Result<String> {
        let mut fields: BTreeMap<String, Value> =
            serde_json::from_value(serde_json::to_value(self)?)?;
        let action = fields.remove("Action").unwrap_or_default();
        let mut line = format!(r#"{{"Action":{action},"Time":"{time}""#);
        for (key, value) in fields {
            line += &format!(r#","{key}":{value}"#);
        }
        Ok(line + "}")
    }

    /// A step has raised an alarm.
    pub fn failure(step: &'a Step, alarm: &Alarm, place: Option<Place<'a>>) -> Event<'a> {
        let check = evidence::check_of(step).map(|check| FailedCheck {
            oracle: &check.oracle,
            query: check.source.as_ref().map(|source| source.query.as_str()),
        });
        let evidence = evidence::details(step, alarm);
        Event::Failure { alarm: alarm.summary(), check, evidence, place }
    }
}
