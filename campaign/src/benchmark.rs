//! `gdbfuzz benchmark`: fuzzes as usual, says where the time went, and measures the floor.

use std::time::Duration;

use gdbfuzz_case::Activity;
use gdbfuzz_findings::run::Run;
use indicatif::HumanCount;
use itertools::Itertools;
use strum::VariantArray;

use crate::event::{Event, Rates};
use crate::exit::Exit;
use crate::fuzz::{Campaign, Settings, Trace, iteration_file};
use crate::plan::Selection;
use crate::session::{Session, tester_of};
use crate::targets::Targets;

const USUAL_DURATION: Duration = Duration::from_secs(300);
/// The findings are counted at so many times, evenly spread over the run.
const MILESTONES: u32 = 5;

/// The floor is the time that a bare loop takes to send the same statements.
pub fn run(mut session: Session, mut settings: Settings, has_floor: bool) -> anyhow::Result<Exit> {
    if settings.iterations.is_none() {
        settings.duration.get_or_insert(USUAL_DURATION);
    }
    let mut campaign = Campaign::open(&mut settings, &session)?;
    campaign.keep_trace();
    campaign.run()?;
    let (targets, run, trace) = campaign.into_trace();
    if run.total.checks == 0 || session.time_since_signal().is_some() {
        return Ok(Exit::Incomplete);
    }

    let mut measures = Measures::of(&run, &trace, settings.jobs);
    if has_floor {
        session.output.say("\nSending the same statements in a bare loop.");
        session.go_on();
        measures.floor = floor(&session, &settings.selection, &targets, run.seed, &trace)?;
    }
    session.output.report(&measures.event(), &measures.text());
    let is_whole = run.gaps.is_empty() && (!has_floor || measures.floor.is_some());
    Ok(if is_whole { Exit::NothingNew } else { Exit::Incomplete })
}

/// How long a fresh engine takes over the very same requests. `None` if it was stopped.
fn floor(
    session: &Session,
    selection: &Selection,
    targets: &Targets,
    seed: u64,
    trace: &Trace,
) -> anyhow::Result<Option<f64>> {
    let Some(mut executor) = session.start(targets)? else { return Ok(None) };
    let (plan, mut time) =
        (selection.plan_for(targets, tester_of(&executor)?, seed)?, Duration::ZERO);
    for (number, requests) in &trace.runs {
        let steps = &iteration_file(targets, &plan, *number).cases[0].steps;
        let step = |&(step, part): &(u32, u32)| &steps[step as usize].parts()[part as usize];
        match executor.time_bare(&requests.iter().map(step).collect_vec())? {
            Some(more) => time += more,
            None => return Ok(None),
        }
    }
    Ok(Some(time.as_secs_f64()))
}

struct Measures<'a> {
    run: &'a Run,
    trace: &'a Trace,
    times: Vec<(Activity, f64)>,
    /// Both this and `floor` are the seconds of all workers together.
    working: f64,
    floor: Option<f64>,
}

impl<'a> Measures<'a> {
    fn of(run: &'a Run, trace: &'a Trace, jobs: u16) -> Measures<'a> {
        let times = Activity::VARIANTS.iter().map(|it| (*it, it.spent().as_secs_f64())).collect();
        Measures { run, trace, times, working: run.total.seconds * f64::from(jobs), floor: None }
    }

    fn rates(&self) -> Rates {
        let total = &self.run.total;
        let rate = |count| count as f64 / total.seconds;
        Rates {
            statements: rate(total.statements),
            checks: rate(total.checks),
            informative: rate(total.informative),
            shapes: rate(self.trace.shapes.len() as u64),
            informative_shapes: rate(self.trace.informative_shapes.len() as u64),
        }
    }

    fn checks_per_shape(&self) -> f64 {
        self.run.total.checks as f64 / self.trace.shapes.len() as f64
    }

    fn finding_times(&self) -> Vec<f64> {
        self.run.findings.iter().map(|it| it.first_seen).sorted_by(f64::total_cmp).collect()
    }

    /// The workers' time outside reductions, which is what the floor stands for.
    fn fuzzing(&self) -> f64 {
        self.working - self.times[Activity::Reducing as usize].1
    }

    fn event(&self) -> Event<'_> {
        let total = &self.run.total;
        Event::Benchmark {
            engine: &self.run.engine,
            seconds: total.seconds,
            per_second: self.rates(),
            checks_per_shape: self.checks_per_shape(),
            acceptance: 1.0 - total.rejected as f64 / total.shapes as f64,
            findings_at: self.finding_times(),
            spent: self.times.iter().map(|(it, time)| (it.to_string(), *time)).collect(),
            fuzzing: self.fuzzing(),
            floor: self.floor,
        }
    }

    fn text(&self) -> String {
        let (total, found) = (&self.run.total, self.finding_times());
        let line = |name: &str, value: String| format!("  {name:30}{value}");
        let mut lines = vec![format!("\nBenchmark of {}, {:.1} s:", self.run.build, total.seconds)];
        let rates = self.rates();
        for (name, rate) in [
            ("Statements", rates.statements),
            ("Checks", rates.checks),
            ("Informative checks", rates.informative),
            ("Distinct shapes", rates.shapes),
            ("Informative shapes", rates.informative_shapes),
        ] {
            lines.push(line(&format!("{name} a second"), format!("{rate:.1}")));
        }
        let milestones = (1..=MILESTONES).map(|at| {
            let time = total.seconds * f64::from(at) / f64::from(MILESTONES);
            format!("{} by {time:.0} s", found.partition_point(|it| *it <= time))
        });
        let first = found.first().map_or("none".into(), |time| format!("after {time:.1} s"));
        lines.extend([
            line("Checks for each shape", format!("{:.1}", self.checks_per_shape())),
            line("Acceptance", total.acceptance_rate()),
            line("First finding", first),
            line("Distinct findings", milestones.format(", ").to_string()),
            "Where the time went. For a server, iterations are made beside the rest:".into(),
        ]);
        lines.extend(self.times.iter().map(|(activity, time)| {
            let share = 100.0 * time / self.working;
            format!("  {:12}{time:8.1} s{share:7.1}%", activity.to_string())
        }));
        lines.extend(self.floor.map(|floor| {
            format!(
                "Floor: a bare loop sent the same {} statements in {floor:.1} s. \
                 Outside reductions, fuzzing took {:.2} times that.",
                HumanCount(total.statements),
                self.fuzzing() / floor
            )
        }));
        lines.join("\n")
    }
}
