//! `gdbfuzz experiment`: is the graph still right after a crash, a pause or a cut link?

mod list;
mod seed;
mod totals;

use std::time::Instant;

use anyhow::{Context, bail};
use gdbfuzz_experiments::{Experiment, profile_of};
use gdbfuzz_findings::run::Run;

use crate::diagnostics;
use crate::event::Event;
use crate::exit::{self, Exit, Usage};
use crate::gate::{Conclusion, GatePlan, Policy, Verdict};
use crate::reports::Reports;
use crate::session::Session;
use crate::targets::Targets;
use seed::Series;
use totals::Totals;

pub use list::list;

pub struct Settings {
    pub experiment: &'static dyn Experiment,
    pub targets: Targets,
    pub first_seed: u64,
    /// How many seeds are run, from the first upwards.
    pub seeds: u64,
    pub fail_fast: bool,
    pub policy: Policy,
    pub reports: Reports,
}

pub fn run(session: &Session, settings: &Settings) -> anyhow::Result<Exit> {
    let &Settings { experiment, ref targets, first_seed, ref reports, .. } = settings;
    let profile = profile_of(&targets.main).map_err(Usage)?;
    if let Some(lack) = experiment.misfit(profile) {
        bail!(Usage(format!(
            "{} does not fit {}, which has no {lack}",
            experiment.name(),
            profile.engine
        )));
    } else if targets.against.is_some() {
        bail!(Usage("an experiment runs on one engine, and takes no --against".into()));
    }
    let plan = GatePlan::new(&settings.policy, &reports.output_dir, targets)?;
    diagnostics::keep(&reports.output_dir, diagnostics::USUAL_BUDGET)?;
    let mut run = Run::new(targets.main.to_string(), first_seed);
    run.plan.oracles = vec![experiment.name().into()];
    run.plan.engine_options = targets.main.engine_options().to_vec();
    // Before any engine starts, so that an earlier run's green report cannot stand for this one.
    reports.publish(&mut run)?;

    let (output, folder) = (&session.output, reports.output_dir.join("experiments"));
    let series = Series { experiment, profile, folder, output };
    let mut totals = Totals::default();
    let ended = run_seeds(settings, &series, session, &plan, &mut totals, &mut run);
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
        failures: totals.violations.len(),
        findings,
        error: run.error.as_deref(),
        exit,
    };
    output.report(&summary, [totals.text(), text.unwrap_or_default()].join("\n").trim_end());
    Ok(exit)
}

fn run_seeds(
    settings: &Settings,
    series: &Series,
    session: &Session,
    plan: &GatePlan,
    totals: &mut Totals,
    run: &mut Run,
) -> anyhow::Result<Conclusion> {
    let executor = session.start(&settings.targets)?;
    let mut executor = executor.context("stopped before the engine was up")?;
    let gate = plan.open(session, &settings.targets, &mut executor)?;
    let mut triage = gate.triage(plan.start_baseline(session)?);
    let began = Instant::now();
    for offset in 0..settings.seeds {
        let has_failed = run.findings.iter().any(|finding| finding.fails);
        if executor.is_stopped() || (settings.fail_fast && has_failed) {
            break;
        }
        let seed = run.seed.wrapping_add(offset);
        series.run(seed, &gate, &mut executor, &mut triage, totals)?;
        totals.elapsed = began.elapsed();
        totals.describe(run);
        gate.describe(run);
        run.write(&settings.reports.output_dir)?;
    }
    gate.shut_down(&mut triage, executor);
    gate.describe(run);
    Ok(gate.conclude())
}
