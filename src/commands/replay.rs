//! `gdbfuzz --replay`.

use anyhow::ensure;
use gdbfuzz_campaign::exit::{Exit, Usage};
use gdbfuzz_replay::IterationLog;
use gdbfuzz_rerun::{Script, replay};

use crate::args::FuzzArgs;

pub fn run(args: FuzzArgs) -> anyhow::Result<Exit> {
    let newest = IterationLog::replay_path(args.output_dir());
    let path = args.replay.clone().flatten().unwrap_or_else(|| newest.clone());
    ensure!(
        path != newest || path.exists(),
        Usage(format!("cannot read {}: no run has left a failure there yet", path.display()))
    );
    let engines = args.engine.engines()?;
    let script = Script::read(&path, &engines)?;
    let settings = replay::Settings {
        baseline: args.gate.baseline.map(|text| script.targets.baseline(&text)).transpose()?,
        has_other_engine: engines.main.is_some(),
        fail_fast: args.fail_fast,
        output_dir: args.given_output_dir,
    };
    replay::run(&args.output.session()?, &script, &settings)
}
