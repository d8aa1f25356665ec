//! `gdbfuzz` without a command: fuzzes until it is stopped.

use std::hash::{BuildHasher, RandomState};

use anyhow::ensure;
use gdbfuzz_case::Header;
use gdbfuzz_replay::IterationLog;

use crate::args::FuzzArgs;
use crate::campaign::Campaign;
use crate::exit::{Exit, Usage};
use crate::gate::GatePlan;
use crate::session::{Session, keep_diagnostics};

pub fn run(args: &FuzzArgs) -> anyhow::Result<Exit> {
    let targets = args.engine.targets(&Header::default())?;
    ensure!(
        args.jobs == 1 || targets.main.allows_several_workers(),
        Usage("each worker needs a database of its own, and this server has one".into())
    );
    // 32 bits are short enough to type, and safe in every JSON reader.
    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
    // The dialect of the user's own server is known only once it answers.
    if args.engine.settings()?.url.is_none() {
        args.aim.plan(targets.tester()?, seed)?;
    }
    let mut gate = GatePlan::new(&args.gate, args.output_dir(), &targets, &args.engine)?;
    (gate.reduces, gate.skips) = (!args.no_reduce, !args.no_skip);
    let log = IterationLog::open(args.output_dir(), args.log_budget.as_u64())?;
    keep_diagnostics(args.output_dir())?;
    let session = Session::begin(&args.output)?;
    Campaign::new(args, &session, targets, seed, log, gate).run()
}
