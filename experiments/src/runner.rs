//! Runs an experiment's case with no effects and then with them, and judges the difference.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Case, Failure, NodeName, Side};
use gdbfuzz_connectors::{Error, Server, Target, profiles};
use gdbfuzz_graph::Value;
use gdbfuzz_replay::{Alarm, Course, Observer, Outcome, Record, Symptom, Violation};
use itertools::Itertools;
use tokio::sync::watch;

use crate::cluster::{self, Node};
use crate::health::{self, Breach, HealthCheck};
use crate::history::{Entry, Event};
use crate::run::Run;
use crate::script::{Flaw, Script, rejection, statement, unjudged};
use crate::{Profile, concurrent};

/// A node may stay silent for so many times a statement's timeout. A loaded machine is not a fault.
const TIMEOUTS_OF_PATIENCE: u32 = 6;

pub struct Runner(pub Target);

/// What came of one run.
struct Trial {
    course: Course,
    /// A violation, and the step that is to raise its alarm.
    violation: Option<(usize, Violation)>,
    /// The first thing that the primary got wrong.
    primary_fault: Option<Flaw>,
    /// Set if gdbfuzz itself ended a node, which voids the trial.
    memory_cap: Option<Failure>,
}

#[async_trait(?Send)]
impl gdbfuzz_replay::Runner for Runner {
    async fn run(
        &self,
        case: &Case,
        server: &mut dyn Server,
        timeout: Duration,
        observer: &mut dyn Observer,
    ) -> Result<Record, Error> {
        let patience = timeout.saturating_mul(TIMEOUTS_OF_PATIENCE);
        if case.steps.iter().any(|step| step.pacing().is_some()) {
            return concurrent::run(case, &self.0, server, patience, observer).await;
        }
        let (profile, dialect) = match (profile_of(&self.0), server.dialect().cypher()) {
            (Ok(profile), Some(dialect)) => (profile, dialect),
            (profile, _) => return Ok(unjudged(case, (0, profile.err().unwrap_or_default()))),
        };
        let script = match Script::read(case, &dialect, profile) {
            Ok(script) => script,
            Err(flaw) => return Ok(unjudged(case, flaw)),
        };
        let statements = case.steps.iter().filter_map(statement).count() as u64;
        let mut trial = self.trial(&script, server, true, patience, observer).await?;
        if let Some((step, why)) = trial.primary_fault.take().filter(|_| trial.memory_cap.is_none())
        {
            let flaw = (step, format!("even with no effects, {why}"));
            return Ok(Record { statements, ..unjudged(case, flaw) });
        }
        // A replica that goes wrong by itself differs from the primary, and needs no effect.
        if trial.violation.is_none() && trial.memory_cap.is_none() {
            trial = self.trial(&script, server, false, patience, observer).await?;
        }
        if let Some(failure) = trial.memory_cap {
            return Ok(Record { statements, ..unjudged(case, (script.heal, failure.message)) });
        }
        Ok(Record { statements, ..record(&script, trial) })
    }
}

impl Runner {
    async fn trial(
        &self,
        script: &Script<'_>,
        server: &mut dyn Server,
        is_calm: bool,
        patience: Duration,
        observer: &mut dyn Observer,
    ) -> Result<Trial, Error> {
        let address = watch::Sender::new(None);
        let mut servers = Vec::new();
        // An engine without replicas is as durable as it gets, and may be slow to start.
        let nodes = if script.profile.replicas == 0 {
            vec![Node::new(NodeName::PRIMARY, server, None, None)]
        } else {
            servers.extend(cluster::start(&self.0, script.replicas, &address).await?);
            cluster::nodes(&mut servers, &address)
        };
        let run = Run::new(script, &nodes, is_calm, patience);
        run.perform(observer).await?;

        let mut memory_cap = None;
        for node in &nodes {
            memory_cap = memory_cap.or(node.over_memory_cap().await);
        }
        let entries = run.history.entries();
        let health::Judgement { counts, breaches } = health::judge(&entries, script);
        let on_primary = breaches.iter().find(|(at, ..)| entries[*at].node.is_primary());
        let primary_fault = on_primary.map(|(at, _, Breach { words, cause })| {
            (entries[*at].step, format!("the primary {words} ({})", cause.normalized()))
        });
        // A replica only follows a primary that has gone wrong.
        let violation = on_primary.or(breaches.first()).map(|(at, check, breach)| {
            let is_query =
                matches!(entries[*at].event, Event::Probed { .. } | Event::Unwell { .. });
            let step = if is_query { entries[*at].step.max(script.heal) } else { script.heal };
            let mut violation = violation(&entries[..=*at], *check, breach, &nodes, is_calm);
            for (_, log) in &mut violation.logs {
                *log = self.0.secrets().hide(log);
            }
            (step, violation)
        });
        Ok(Trial {
            course: Course { checks: counts, ..run.course.take() },
            violation,
            primary_fault,
            memory_cap,
        })
    }
}

/// The breach is in the last of `entries`.
fn violation(
    entries: &[Entry],
    check: &dyn HealthCheck,
    Breach { words, cause }: &Breach,
    nodes: &[Node],
    is_calm: bool,
) -> Violation {
    let Entry { node, step, ref event, .. } = entries[entries.len() - 1];
    let role = if node.is_primary() { "the primary" } else { "a replica" };
    let calm = if is_calm { ", even with no effects" } else { "" };
    Violation {
        check: check.name().into(),
        promise: check.promise().into(),
        summary: format!("{role} {words}"),
        detail: format!("At step {}, {node} {words}{calm}.{}", step + 1, lookup_in(event)),
        why: "With no effects, the primary answers the same steps as it should.".into(),
        cause: cause.clone(),
        smaller: Vec::new(),
        timeline: entries.iter().filter_map(Entry::moment).collect(),
        logs: nodes.iter().map(|node| (node.name.to_string(), node.log())).collect(),
    }
}

/// The lookups of indexes are in no step, so the case does not show them.
fn lookup_in(event: &Event) -> String {
    let Event::Probed { probe, .. } = event else { return String::new() };
    match probe.check.statements().next().filter(|_| probe.step.is_none()) {
        Some(it) if it.parameters.is_empty() => format!(" It was asked: {}", it.text),
        Some(it) => {
            format!(" It was asked: {} with {}", it.text, Value::map(it.parameters.clone()))
        }
        None => String::new(),
    }
}

fn record(script: &Script, Trial { course, violation, .. }: Trial) -> Record {
    let mut outcomes = vec![Outcome::Done; script.heal];
    outcomes.push(Outcome::Passed { informative: true });
    outcomes.extend(script.queries.iter().map(|probe| match probe.flaw.get() {
        Some(why) => rejection(
            script.steps,
            (probe.step.unwrap_or_default(), format!("even with no effects: {why}")),
        ),
        None => Outcome::Passed { informative: true },
    }));
    let alarm = violation.map(|(step, violation)| {
        outcomes[step..].fill(Outcome::StateUnknown);
        outcomes[step] = Outcome::Failed { informative: true };
        let symptom = Symptom::Violation(Box::new(violation));
        Alarm { step, statement: None, side: Side::Main, symptom }
    });
    Record { outcomes, alarms: Vec::from_iter(alarm), course, ..Record::default() }
}

/// The error says why no experiment can run on the target.
pub fn profile_of(target: &Target) -> Result<&'static Profile, String> {
    if target.is_external() {
        return Err("effects apply only to servers that gdbfuzz starts and configures, so a \
            fault experiment takes no --url, --launch or --driver"
            .into());
    }
    target.profile().ok_or_else(|| {
        let name = target.engine_name();
        let engines = profiles().iter().map(|profile| profile.engine).join(", ");
        format!("no fault experiment runs on {name}: choose one of {engines} with -db")
    })
}
