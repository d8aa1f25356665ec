//! `gdbfuzz reduce`: turns the failures in a file into findings.

use std::path::Path;
use std::time::Instant;

use gdbfuzz_campaign::event::Event;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::fuzz::Tally;
use gdbfuzz_campaign::gate::{GatePlan, Policy};
use gdbfuzz_campaign::session::Session;
use gdbfuzz_case::Header;
use gdbfuzz_findings::text::count;
use gdbfuzz_replay::Standing;

use crate::Script;

pub fn run(
    session: &Session,
    script: &Script,
    policy: &Policy,
    output_dir: &Path,
) -> anyhow::Result<Exit> {
    let plan = GatePlan::new(policy, output_dir, &script.targets)?;
    let Some(mut executor) = session.start(&script.targets)? else {
        return Ok(Exit::Incomplete);
    };
    let gate = plan.open(session, &script.targets, &mut executor)?;
    let mut triage = gate.triage(plan.start_baseline(session)?);

    let began = Instant::now();
    let mut is_judged = true;
    let header =
        Header { origin: script.file.header.origin.clone(), ..gate.findings.header().clone() };
    for case in script.cases_for(&executor) {
        let (suspects, standing) = script.failures(&mut executor, &case)?;
        is_judged &= standing != Standing::Unjudged;
        for suspect in suspects {
            gate.examine(&mut triage, &mut executor, &header, suspect)?;
        }
    }
    let was_stopped = executor.is_stopped();
    gate.shut_down(&mut triage, executor);

    let conclusion = gate.conclude();
    let failures = conclusion.failures;
    gate.findings.check_disk()?;
    let (exit, verdict) = match failures {
        _ if conclusion.fails => (Exit::Found, String::new()),
        _ if was_stopped => (Exit::Incomplete, "Stopped before the end.".into()),
        0 if !is_judged => {
            (Exit::Incomplete, "Nothing fails, but not every step could be run and judged.".into())
        }
        0 => (Exit::NothingNew, "Nothing fails, so there is nothing to reduce.".into()),
        _ => (Exit::NothingNew, format!("\nNothing new in {}.", count(failures, "failure"))),
    };
    let mut summary = Tally::default().summary(began.elapsed(), exit);
    (summary.total.counts.failures, summary.findings) = (failures, Some(conclusion.list));
    let text = [conclusion.text, verdict].join("\n");
    session.output.report(&Event::Summary(summary), text.trim_end());
    Ok(exit)
}
