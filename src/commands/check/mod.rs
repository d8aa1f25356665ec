//! `gdbfuzz check`: every oracle on a user's own statements.

mod examine;
mod report;
mod strength;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::bail;
use clap::Args;
use gdbfuzz_case::{Header, Input, PlainStatement};

use crate::args::{EngineArgs, OracleArgs, OutputArgs};
use crate::artifacts::{Artifacts, Name};
use crate::campaign::Tally;
use crate::exit::{Exit, Usage};
use crate::session::{Session, tester_of};
use examine::Examiner;
use report::Report;

#[derive(Args)]
pub struct CheckArgs {
    /// Plain statements: the setup, then the query. Each file starts on an empty database
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Keep the statements, rows and server log of each file here
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    oracles: OracleArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: &CheckArgs) -> anyhow::Result<Exit> {
    let files: Vec<_> = args.files.iter().map(|path| read(path)).collect::<anyhow::Result<_>>()?;
    let targets = args.engine.targets(&Header::default())?;
    let session = Session::begin(&args.output)?;
    let Some(mut executor) = session.start(&targets, &args.engine)? else {
        return Ok(Exit::Incomplete);
    };
    let tester = tester_of(&executor)?;
    let oracles = args.oracles.chosen(&*tester)?;
    let artifacts = Artifacts::new(args.output_dir.as_deref())?;
    let began = Instant::now();
    let mut tally = Tally::default();
    let mut exit = Exit::NothingNew;
    for (path, statements) in args.files.iter().zip(&files) {
        let mut report = Report::new(&session.output, &*tester, path, statements.len());
        let mut folder =
            artifacts.open(&Name::in_file(path, "check"), &executor, &session.output)?;
        let mut examiner = Examiner {
            folder: &mut folder,
            executor: &mut executor,
            output: &session.output,
            tally: &mut tally,
            tester: &*tester,
            oracles: &oracles,
        };
        let examined = examiner.examine(statements, |subject| report.add(subject));
        folder.close(&targets).and(examined)?;
        exit = exit.and(report.conclude());
        tally.iterations += 1;
        if executor.is_stopped() {
            exit = exit.and(Exit::Incomplete);
            break;
        }
    }
    let exit = exit.and(session.shut_down(executor));
    session.output.event("summary", tally.summary_fields(began.elapsed(), exit));
    Ok(exit)
}

fn read(path: &Path) -> anyhow::Result<Vec<PlainStatement>> {
    match Input::read(path)? {
        Input::Plain(statements) => Ok(statements),
        Input::Cases(_) => bail!(Usage(format!(
            "{0} is a case file, and check takes plain statements: try gdbfuzz --replay {0}",
            path.display()
        ))),
    }
}
