//! What a run sets out to do: what its flags say, or with `--resume` what its record does.

use std::time::Duration;

use anyhow::ensure;
use gdbfuzz_case::Header;
use gdbfuzz_connectors::numbers;
use gdbfuzz_findings::SavedFinding;
use gdbfuzz_findings::run::{self, Run, Shard};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Settings;
use super::progress::Progress;
use crate::exit::Usage;
use crate::ledger::Totals;
use crate::plan::{Plan, random_seed};
use crate::targets::Targets;

pub struct Start {
    pub targets: Targets,
    pub run: Run,
    pub earlier: Option<Checkpoint>,
}

/// The part of the record that only `--resume` reads.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint<P = Progress> {
    pub iterations: Option<u64>,
    pub duration: Option<Duration>,
    /// See [`Settings::standing_flags`].
    pub flags: String,
    pub progress: P,
    pub findings: SavedFindings,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedFindings {
    #[serde(rename = "tally")]
    pub totals: Totals,
    pub findings: Vec<SavedFinding>,
}

impl Start {
    /// With `--resume`, fills in the flags that were left out from the record.
    pub fn of(settings: &mut Settings) -> anyhow::Result<Start> {
        let recorded = if settings.resume { recorded_run(settings)? } else { None };
        let mut start = match recorded {
            Some(run) => Start::resumed(settings, run)?,
            None => Start::fresh(settings)?,
        };
        let Start { targets, run, .. } = &mut start;
        ensure!(
            settings.jobs == 1 || targets.main.allows_several_workers(),
            Usage("each worker needs a database of its own, and this server has one".into())
        );
        if let Some((Shard { index, count }, last)) = run.shard.zip(settings.iterations) {
            let why = format!("shard {index}/{count} has none of iterations 1 to {last}");
            ensure!(index <= last, Usage(why));
        }
        // The dialect of the user's own server is known only once it answers.
        if settings.engines.settings.url.is_none() && !settings.may_learn(&targets.main) {
            adopt_plan(
                run,
                targets,
                &settings.selection.plan_for(targets, targets.tester()?, run.seed)?,
            )?;
        }
        run.replay_flags = settings.replay_flags.clone();
        Ok(start)
    }

    fn fresh(settings: &Settings) -> anyhow::Result<Start> {
        let needs_seed = "--shard needs --seed, and the same one for every shard";
        ensure!(settings.shard.is_none() || settings.seed.is_some(), Usage(needs_seed.into()));
        let targets = settings.engines.targets(&Header::default())?;
        let seed = settings.seed.unwrap_or_else(random_seed);
        let run = Run { shard: settings.shard, ..Run::new(targets.main.to_string(), seed) };
        Ok(Start { targets, run, earlier: None })
    }

    fn resumed(settings: &mut Settings, mut run: Run) -> anyhow::Result<Start> {
        let version = env!("CARGO_PKG_VERSION");
        if numbers(&run.gdbfuzz) > numbers(version) {
            let why = format!("gdbfuzz {} began it, and {version} is older", run.gdbfuzz);
            return Err(cannot_resume(&why).into());
        }
        let mut earlier: Checkpoint = serde_json::from_value(run.resume.take())
            .map_err(|cause| cannot_resume(&format!("its record is damaged: {cause}")))?;
        if run.gdbfuzz != version {
            earlier.progress.start_iterations_again();
            run.gdbfuzz = version.into();
        }
        agree("the flags", earlier.flags.trim(), settings.standing_flags.trim())?;
        if settings.iterations.is_none() && settings.duration.is_none() {
            (settings.iterations, settings.duration) = (earlier.iterations, earlier.duration);
        }
        settings.selection.fill_in(&run.plan).map_err(|why| cannot_resume(&why))?;
        let targets = settings.engines.targets(&Header {
            engine: Some(run.engine.clone()),
            against: run.plan.against.clone(),
            engine_options: run.plan.engine_options.clone(),
            origin: None,
        })?;
        agree("the engine", &run.engine, &targets.main.to_string())?;
        (run.exit, run.error, run.cut_short, run.gaps) = Default::default();
        Ok(Start { targets, run, earlier: Some(earlier) })
    }
}

/// The newest run in the output folder that has the seed and the shard, if these are given.
fn recorded_run(settings: &Settings) -> anyhow::Result<Option<Run>> {
    let fits = |run: &Run| {
        let shard = |shard: Option<Shard>| shard.iter().join("");
        agree("the seed", &run.seed.to_string(), &settings.seed.unwrap_or(run.seed).to_string())?;
        agree("the shard", &shard(run.shard), &shard(settings.shard.or(run.shard)))
    };
    let mut runs = Run::read_all(settings.output_dir())?;
    // An experiment leaves a record too.
    runs.retain(|run| !run.resume.is_null());
    let Some(run) = runs.into_iter().rev().find_or_first(|run| fits(run).is_ok()) else {
        return Ok(None);
    };
    fits(&run)?;
    Ok(Some(run))
}

/// Puts the plan into the record. One that is already there must be the same.
pub fn adopt_plan(run: &mut Run, targets: &Targets, Plan { aim, .. }: &Plan) -> Result<(), Usage> {
    let plan = run::Plan {
        oracles: aim.oracles.iter().map(ToString::to_string).collect(),
        focus: aim.focus.clone(),
        without: aim.without.clone(),
        preset: aim.preset.map(|preset| preset.to_string()),
        corpus: aim.corpus.digest(),
        against: targets.against.as_ref().map(ToString::to_string),
        engine_options: targets.main.engine_options().to_vec(),
    };
    let parts = |plan: &run::Plan| {
        let options = plan.engine_options.iter().map(|(key, value)| format!("{key}={value}"));
        [
            ("the second engine", plan.against.iter().join("")),
            ("the oracles", plan.oracles.join(",")),
            ("the focus", plan.focus.join(",")),
            ("--without", plan.without.join(",")),
            ("the preset", plan.preset.iter().join("")),
            ("the corpus", plan.corpus.iter().join("")),
            ("the engine options", options.sorted().join(" ")),
        ]
    };
    if !run.plan.oracles.is_empty() {
        let mut pairs = parts(&run.plan).into_iter().zip(parts(&plan));
        pairs.try_for_each(|((what, recorded), (_, given))| agree(what, &recorded, &given))?;
    }
    run.plan = plan;
    Ok(())
}

fn agree(what: &str, recorded: &str, given: &str) -> Result<(), Usage> {
    let shown = |text: &str| if text.is_empty() { "none".into() } else { format!("`{text}`") };
    if recorded == given {
        return Ok(());
    }
    Err(cannot_resume(&format!(
        "for {what} it has {}, and this command {}",
        shown(recorded),
        shown(given)
    )))
}

pub fn cannot_resume(why: &str) -> Usage {
    Usage(format!(
        "cannot resume the run in the output folder: {why}. Without --resume a new run starts"
    ))
}
