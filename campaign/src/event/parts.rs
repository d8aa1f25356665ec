//! The groups of fields that events are made of.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use gdbfuzz_case::{Failure, RowText};
use gdbfuzz_connectors::Server;
use gdbfuzz_findings::run::{Counts, FeatureCounts};
use gdbfuzz_findings::{FindingSummary, Rank};
use gdbfuzz_graph::Table;
use gdbfuzz_replay::{AlarmSummary, Course};
use serde::Serialize;

use crate::exit::Exit;

/// An engine that is running.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Build {
    build: String,
    dialect: String,
}

impl Build {
    pub fn of(server: &dyn Server) -> Build {
        Build { build: server.build(), dialect: server.dialect().name().into() }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, dialect {}", self.build, self.dialect)
    }
}

/// What `go test -json` calls a package and a test.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct CaseName {
    #[serde(rename = "Package")]
    pub group: String,
    #[serde(rename = "Test")]
    pub case: String,
}

impl CaseName {
    pub fn in_file(path: &Path, case: &str) -> CaseName {
        let group = path.file_stem().unwrap_or_default().to_string_lossy().into();
        CaseName { group, case: case.into() }
    }
}

/// It shows as one word, so that a line which holds it can be split.
impl fmt::Display for CaseName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{}.{}", self.group, self.case).replace(char::is_whitespace, "_"))
    }
}

/// A case has ended, or without a `test` its whole group has.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Ending<'a> {
    pub package: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<&'a str>,
    pub elapsed: f64,
}

/// Where one of the user's own statements stands.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct FailedCheck<'a> {
    pub oracle: &'a str,
    pub query: Option<&'a str>,
}

/// A statement's rows, or its error.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "PascalCase")]
pub enum Reply<'a> {
    Rows { columns: &'a [String], rows: Vec<String> },
    Error { error: String },
}

impl<'a> From<Result<&'a Table, &Failure>> for Reply<'a> {
    fn from(answer: Result<&'a Table, &Failure>) -> Reply<'a> {
        match answer {
            Ok(Table { columns, rows, .. }) => Reply::Rows {
                columns,
                rows: rows.iter().map(|row| RowText(row).to_string()).collect(),
            },
            Err(failure) => Reply::Error { error: failure.to_string() },
        }
    }
}

/// The counts of a run or of one oracle.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Totals {
    #[serde(flatten)]
    pub counts: Counts,
    pub acceptance: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Summary {
    #[serde(flatten)]
    pub total: Totals,
    pub restarts: u64,
    pub oracles: BTreeMap<String, Totals>,
    pub features: BTreeMap<String, FeatureCounts>,
    pub rejections: Vec<Rejection>,
    pub exit: Exit,
    /// It comes after `total`, so that its count of findings takes the place of the one there.
    #[serde(flatten)]
    pub findings: Option<FindingList>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Rejection {
    pub count: u64,
    pub error: String,
    pub statement: String,
}

/// What the gate holds at the end of a run.
#[derive(Clone, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct FindingList {
    pub findings: usize,
    pub new: usize,
    pub known: usize,
    pub fixed: Vec<String>,
    pub departures: Vec<String>,
    pub reductions: u64,
    pub presumed_repeats: u64,
    pub audits: u64,
    pub wrong_merges: u64,
    pub unexamined: u64,
    pub slow: u64,
    pub flaky: u64,
    pub on_baseline: u64,
    pub list: Vec<FindingSummary>,
}

/// How many of each a benchmark got through in a second.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Rates {
    pub statements: f64,
    pub checks: f64,
    pub informative: f64,
    pub shapes: f64,
    pub informative_shapes: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct ExperimentCounts<'a> {
    transactions: u64,
    conflicts: u64,
    elements: u64,
    effects: u64,
    kills: u64,
    kills_in_flight: u64,
    checks: u64,
    health_checks: &'a BTreeMap<&'static str, u64>,
}

impl<'a> From<&'a Course> for ExperimentCounts<'a> {
    fn from(course: &'a Course) -> ExperimentCounts<'a> {
        let &Course {
            transactions,
            conflicts,
            elements,
            effects,
            kills,
            kills_in_flight,
            ref checks,
        } = course;
        let (checks, health_checks) = (checks.values().sum(), checks);
        ExperimentCounts {
            transactions,
            conflicts,
            elements,
            effects,
            kills,
            kills_in_flight,
            checks,
            health_checks,
        }
    }
}

/// What came of an experiment's seed that was judged.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct SeedResult<'a> {
    #[serde(flatten)]
    pub counts: ExperimentCounts<'a>,
    pub violation: Option<AlarmSummary>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct MergedFinding<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub rank: Rank,
    pub count: u64,
    pub new: bool,
    pub fails: bool,
    pub engine: &'a str,
    pub runs: usize,
    pub folder: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct MissingShards<'a> {
    pub engine: &'a str,
    pub seed: String,
    pub count: u64,
    pub shards: &'a [(u64, u64)],
}

/// What a run has learned of an engine's dialect.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Learned {
    /// The file of the newest dialect.
    pub dialect_file: String,
    /// The features and functions that the run began with and now lacks.
    pub lacks: Vec<String>,
    pub switched_off: Vec<Construct>,
    /// These were refused in each use, but were used too seldom to be switched off.
    pub doubted: Vec<Construct>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Construct {
    pub construct: String,
    pub statement: String,
}
