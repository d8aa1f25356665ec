//! The record of one run, `run.json`. Reports, merges and `--resume` are made from it alone.

mod counts;
mod entry;
mod judged;
mod ranges;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fmt, fs};

use gdbfuzz_replay::{Standing, write_whole};
use serde::{Deserialize, Serialize};

pub use counts::{Counts, FeatureCounts, Rejection, Timeline};
pub use entry::{Element, Entry, Event, Exhibit, Line, Picture, Relationship, Rows, Variant};
pub use judged::{Judged, Judgement, judgements};
pub use ranges::Ranges;

use crate::Error;
pub use crate::Novelty;
use crate::files::{CASE, entries, read_json};
use crate::known::{Acceptance, Issue, Status};

const FORMAT: u32 = 1;
/// The record of the run that wrote last.
const NEWEST: &str = "run.json";
/// The folder with the record of every run.
const ALL: &str = "runs";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Run {
    pub format: u32,
    pub gdbfuzz: String,
    /// A resumed run keeps it.
    pub id: String,
    /// In milliseconds since 1970, as is `updated`.
    pub started: u64,
    pub updated: u64,
    /// As `-db` takes it.
    pub engine: String,
    /// As the server reports it. Empty until it is up.
    pub build: String,
    /// What `--replay` needs beside a case file to reach the engine, as text for a shell.
    pub replay_flags: String,
    #[serde(with = "as_text")]
    pub seed: u64,
    pub plan: Plan,
    /// The dialects that the run has learned, in order. Each is a file in the folder `dialects`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stretches: Vec<Stretch>,
    pub shard: Option<Shard>,
    /// The iterations that ran to their end.
    pub done: Ranges,
    /// The exit status, once the run has ended.
    pub exit: Option<u8>,
    /// It was stopped before its `--iterations` or `--duration` were over.
    pub cut_short: bool,
    pub gaps: Vec<String>,
    pub error: Option<String>,
    pub restarts: u64,
    /// The failures that there was no time to examine.
    pub unexamined: u64,
    pub total: Counts,
    pub oracles: BTreeMap<String, Counts>,
    pub features: BTreeMap<String, FeatureCounts>,
    pub rejections: Vec<Rejection>,
    /// Of the checks.
    pub timeline: Timeline,
    pub plan_timeline: Timeline,
    pub findings: Vec<Entry>,
    pub known: Vec<KnownIssue>,
    pub departures: Vec<Observed>,
    /// Only `check` has these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub statements: Vec<Judged>,
    /// What only `--resume` reads.
    pub resume: serde_json::Value,
}

/// A part of a run that has one dialect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Stretch {
    pub dialect: String,
    /// The fuzzing time at which it began.
    pub seconds: f64,
}

/// With the engine and the seed, all that decides what an iteration holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Plan {
    pub oracles: Vec<String>,
    pub focus: Vec<String>,
    pub without: Vec<String>,
    pub preset: Option<String>,
    /// The digest of its queries.
    pub corpus: Option<String>,
    pub against: Option<String>,
    pub engine_options: Vec<(String, String)>,
}

/// `index` counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// A known issue, and how it fared when the run replayed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct KnownIssue {
    pub name: String,
    pub title: String,
    pub status: Status,
    pub link: String,
    pub note: String,
    /// The absolute path of its case file.
    pub case: String,
    pub standing: Standing,
}

impl KnownIssue {
    pub fn new(issue: &Issue, standing: Standing) -> KnownIssue {
        let Acceptance { title, status, link, note, .. } = issue.acceptance.clone();
        let case = if issue.path.is_dir() { issue.path.join(CASE) } else { issue.path.clone() };
        let case = std::path::absolute(&case).unwrap_or(case).to_string_lossy().into();
        KnownIssue { name: issue.name.clone(), title, status, link, note, case, standing }
    }
}

/// A departure from the language that the engine's makers have not declared intended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Observed {
    pub name: String,
    pub probe: Vec<String>,
    pub fails: bool,
}

impl Run {
    /// A run that starts now.
    pub fn new(engine: String, seed: u64) -> Run {
        let started = now();
        Run {
            format: FORMAT,
            gdbfuzz: env!("CARGO_PKG_VERSION").into(),
            id: format!("{}-{:016x}", started / 1000, RandomState::new().hash_one(())),
            started,
            updated: started,
            engine,
            seed,
            ..Run::default()
        }
    }

    /// Each run has a file of its own, so that runs which share a folder lose nothing.
    pub fn write(&mut self, output_dir: &Path) -> Result<(), Error> {
        self.updated = now();
        let all = output_dir.join(ALL);
        fs::create_dir_all(&all).map_err(Error::writing(&all))?;
        let text =
            serde_json::to_string(self).map_err(|cause| Error::writing(&all)(cause.into()))?;
        write_whole(&all.join(format!("{}.json", self.id)), &text)?;
        Ok(write_whole(&output_dir.join(NEWEST), &text)?)
    }

    /// The newest record of each run in an output folder, in the order in which they started.
    pub fn read_all(output_dir: &Path) -> Result<Vec<Run>, Error> {
        let mut paths = vec![output_dir.join(NEWEST)];
        let all = output_dir.join(ALL);
        if all.is_dir() {
            paths.extend(entries(&all)?);
        }
        paths.retain(|path| path.extension().is_some_and(|it| it == "json") && path.exists());
        let mut runs = paths.iter().map(|path| Run::read(path)).collect::<Result<Vec<_>, _>>()?;
        runs.sort_by_key(|run| (run.started, run.id.clone(), u64::MAX - run.updated));
        runs.dedup_by(|older, newer| older.id == newer.id);
        Ok(runs)
    }

    fn read(path: &Path) -> Result<Run, Error> {
        let run: Run = read_json(path, FORMAT)?;
        let is_id = |each: char| each.is_ascii_alphanumeric() || each == '-';
        if run.id.is_empty() || !run.id.chars().all(is_id) {
            return Err(Error::bad_input(path, "it has no valid Id, so it is not a run's record"));
        }
        match run.shard {
            Some(Shard { index, count }) if !(1..=count).contains(&index) => {
                Err(Error::bad_input(path, format!("there is no shard {index}/{count}")))
            }
            _ => Ok(run),
        }
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// Many JSON readers round 64-bit numbers.
mod as_text {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(number: &u64, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(number)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}
