//! The flags that commands share. Each doc comment on a field is its help text.

mod aim;
mod engine;
mod fuzz;
mod gate;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use gdbfuzz_campaign::output::{Format, quoted};
use gdbfuzz_campaign::reports::Reports;
use gdbfuzz_campaign::session::Session;

pub use aim::{AimArgs, OracleArgs};
pub use engine::{EngineArgs, TargetArgs};
pub use fuzz::FuzzArgs;
pub use gate::GateArgs;

#[derive(Args, Default)]
pub struct OutputArgs {
    /// Print every statement as it is sent
    #[arg(short, long)]
    pub verbose: bool,
    /// Print one JSON event a line, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
}

impl OutputArgs {
    /// For a command that has no `--verbose`.
    pub fn quiet(json: bool) -> OutputArgs {
        OutputArgs { json, verbose: false }
    }

    pub fn session(&self) -> anyhow::Result<Session> {
        Session::begin(if self.json { Format::Json } else { Format::Text }, self.verbose)
    }
}

/// The reports that are written beside `report.html`.
#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportArgs {
    /// Write the findings and the verdict as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a summary in Markdown, for a CI page
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl ReportArgs {
    pub fn beside(self, output_dir: PathBuf) -> Reports {
        Reports { output_dir, junit: self.junit, markdown: self.markdown }
    }
}

/// Each flag that has a value, after a space, as a shell must be given it.
fn flags<'a>(flags: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let text = |(name, value): (_, Option<String>)| Some(format!(" --{name} {}", quoted(&value?)));
    flags.into_iter().filter_map(text).collect()
}

fn path_text(path: &Option<PathBuf>) -> Option<String> {
    path.as_ref().map(|path| path.display().to_string())
}

/// A bare number is in seconds.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);
    let time = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // To humantime, a capital M is a month.
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    time.filter(|time| !time.is_zero() && *time <= LONGEST)
        .ok_or("expected a time such as 500ms, 90s, 20m or 8h, up to a year".into())
}
