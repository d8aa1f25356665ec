use std::path::PathBuf;
use std::time::Duration;

use gdbfuzz_case::Header;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The folder that holds the findings' folders.
    pub folder: PathBuf,
    /// Names the engines in each case file.
    pub header: Header,
    /// The engine and its version, as the server reports them.
    pub build: String,
    /// The baseline, as `-db` takes it.
    pub baseline: Option<String>,
    /// The steps that one reduction may take, or `None` if failures are reported as they are.
    pub reduction_steps: Option<u64>,
    /// The time that the reductions of one failure may take. It ends them as if their steps had run out.
    pub reduction_time: Option<Duration>,
    /// Whether checks that would only repeat a finding are left out, and long reductions of flaky failures.
    pub skips: bool,
}
