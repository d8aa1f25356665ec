//! `gdbfuzz experiment`: is the graph still right after a crash, after a long history, or among
//! several clients?

mod history;
mod list;
mod seed;
mod totals;

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use gdbfuzz_connectors::{Server, Target};
use gdbfuzz_experiments::{Aging, Concurrent, Experiment, Requests, Scale, profile_of};
use gdbfuzz_findings::run::Run;

use crate::diagnostics;
use crate::event::Event;
use crate::exit::{self, Exit, Usage};
use crate::gate::{Conclusion, GatePlan, Policy, Verdict};
use crate::reports::Reports;
use crate::session::Session;
use crate::targets::Targets;
use seed::{Series, Source};
use totals::Totals;

pub use list::list;

pub struct Settings {
    pub experiment: Experiment,
    /// Only `concurrent` takes these.
    pub requests: Requests,
    pub targets: Targets,
    pub first_seed: u64,
    /// How many seeds are run, from the first upwards.
    pub seeds: u64,
    /// No seed is begun after this long.
    pub duration: Option<Duration>,
    pub fail_fast: bool,
    pub policy: Policy,
    pub reports: Reports,
}

pub fn run(session: &Session, settings: &Settings) -> anyhow::Result<Exit> {
    let &Settings { experiment, ref targets, first_seed, ref reports, .. } = settings;
    if let Experiment::Fault(experiment) = experiment {
        let profile = profile_of(&targets.main).map_err(Usage)?;
        if let Some(lack) = experiment.misfit(profile) {
            bail!(Usage(format!(
                "{} does not fit {}, which has no {lack}",
                experiment.name(),
                profile.engine
            )));
        }
    }
    if targets.against.is_some() {
        bail!(Usage("an experiment runs on one engine, and takes no --against".into()));
    }
    let plan = GatePlan::new(&settings.policy, &reports.output_dir, targets)?;
    diagnostics::keep(&reports.output_dir, diagnostics::USUAL_BUDGET)?;
    let mut run = Run::new(targets.main.to_string(), first_seed);
    run.plan.oracles = vec![experiment.name().into()];
    run.plan.engine_options = targets.main.engine_options().to_vec();
    // Before any engine starts, so that an earlier run's green report cannot stand for this one.
    reports.publish(&mut run)?;

    let mut totals = Totals::default();
    let ended = run_seeds(settings, session, &plan, &mut totals, &mut run);
    let exit = match &ended {
        Err(error) => exit::report(error),
        Ok(conclusion) => Verdict {
            error: None,
            has_failing_finding: conclusion.fails,
            is_cut_short: session.stop.is_cancelled(),
            has_gaps: totals.judged == 0,
        }
        .exit(),
    };
    (run.exit, run.cut_short) = (Some(exit as u8), session.stop.is_cancelled());
    run.error = ended.as_ref().err().map(|error| format!("{error:#}"));
    reports.publish(&mut run)?;

    let (findings, text) = ended.ok().map(|it| (it.list, it.text)).unzip();
    let summary = Event::ExperimentSummary {
        experiment: experiment.name(),
        seed: first_seed.to_string(),
        seeds: totals.judged,
        unjudged: totals.unjudged.iter().map(u64::to_string).collect(),
        seconds: totals.elapsed.as_secs_f64(),
        counts: (&totals.course).into(),
        set_aside: totals.set_aside,
        failures: totals.failures(),
        findings,
        error: run.error.as_deref(),
        exit,
    };
    if exit == Exit::BadInput {
        session.output.event(&summary);
    } else {
        session
            .output
            .report(&summary, [totals.text(), text.unwrap_or_default()].join("\n").trim_end());
    }
    Ok(exit)
}

fn source_for(settings: &Settings, target: &Target, server: &dyn Server) -> Result<Source, Usage> {
    let misfit = |why: &str| {
        Usage(format!(
            "{} does not fit {}: {why}",
            settings.experiment.name(),
            target.engine_name()
        ))
    };
    Ok(match settings.experiment {
        Experiment::Fault(experiment) => {
            Source::Fault(experiment, profile_of(target).map_err(Usage)?)
        }
        Experiment::Aging => {
            let scale = if target.is_evaluator() { Scale::Evaluator } else { Scale::Engine };
            Source::Aging(Aging::new(server, scale).map_err(misfit)?)
        }
        Experiment::Concurrent => {
            let has_replicas = target.profile().is_some_and(|profile| profile.replicas > 0);
            let concurrent = Concurrent::new(server, has_replicas, settings.requests.clone());
            Source::Concurrent(concurrent.map_err(|why| misfit(&why))?)
        }
    })
}

fn run_seeds(
    settings: &Settings,
    session: &Session,
    plan: &GatePlan,
    totals: &mut Totals,
    run: &mut Run,
) -> anyhow::Result<Conclusion> {
    let executor = session.start(&settings.targets)?;
    let mut executor = executor.context("stopped before the engine was up")?;
    let (target, output) = (&settings.targets.main, &session.output);
    let source = source_for(settings, target, executor.server())?;
    if let Source::Concurrent(_) = source {
        output.say(&format!(
            "The clients are promised {}.",
            executor.server().dialect().store().isolation
        ));
    }
    let gate = plan.open(session, &settings.targets, &mut executor)?;
    let mut triage = gate.triage(plan.start_baseline(session)?);
    let began = Instant::now();
    let name = format!("experiments/{}-{}", settings.experiment.name(), target.engine_name());
    let deadline = settings.duration.and_then(|duration| began.checked_add(duration));
    let mut series = Series::new(source, settings.reports.output_dir.join(name), output, deadline);
    for offset in 0..settings.seeds {
        let has_failed = run.findings.iter().any(|finding| finding.fails);
        if executor.is_stopped() || series.is_out_of_time() || (settings.fail_fast && has_failed) {
            break;
        }
        let seed = run.seed.wrapping_add(offset);
        let is_told = series.run(seed, &gate, &mut executor, &mut triage, totals)?;
        totals.elapsed = began.elapsed();
        gate.describe(run);
        if is_told {
            totals.describe(run);
            run.write(&settings.reports.output_dir)?;
        }
    }
    totals.describe(run);
    gate.shut_down(&mut triage, executor);
    gate.describe(run);
    Ok(gate.conclude())
}
