//! What a fuzzing run is asked to do.

use std::path::Path;
use std::time::Duration;

use gdbfuzz_connectors::Target;
use gdbfuzz_findings::run::Shard;

use crate::gate::Policy;
use crate::plan::Selection;
use crate::reports::Reports;
use crate::targets::EngineChoice;

pub struct Settings {
    pub engines: EngineChoice,
    pub selection: Selection,
    /// Without it, the seed is random or that of the run which is resumed.
    pub seed: Option<u64>,
    /// The number of the last iteration.
    pub iterations: Option<u64>,
    pub duration: Option<Duration>,
    pub shard: Option<Shard>,
    pub resume: bool,
    pub may_steer: bool,
    /// Whether to learn the dialect even of an engine that has one.
    pub learns: bool,
    pub jobs: u16,
    pub fail_fast: bool,
    pub policy: Policy,
    pub reports: Reports,
    /// The bytes that the output folder may take.
    pub log_budget: u64,
    /// The flags that the verdict rests on and that `--resume` must be given again, as they name
    /// files and programs that a record is not trusted with.
    pub standing_flags: String,
    /// The flags that `--replay` needs beside a case file to reach the engine.
    pub replay_flags: String,
    /// The one of them that names the user's dialect, if any.
    pub dialect_flag: String,
}

impl Settings {
    /// A run that is bounded by a number runs every iteration up to it.
    pub fn steers(&self) -> bool {
        self.may_steer && self.iterations.is_none()
    }

    /// Whether the dialect may change once the engine has been probed.
    pub(super) fn may_learn(&self, target: &Target) -> bool {
        self.learns || target.may_lack_a_dialect() || target.lacks_a_dialect(&target.dialect())
    }

    pub fn output_dir(&self) -> &Path {
        &self.reports.output_dir
    }
}
