//! Where an iteration's alarms become findings.

use std::collections::HashSet;
use std::path::Path;

use gdbfuzz_case::CaseFile;
use gdbfuzz_connectors::Crash;
use gdbfuzz_replay::{Alarm, Executor, Symptom};
use serde_json::json;

use super::tally::gist;
use super::{Campaign, lock};
use crate::evidence;

const FINDINGS_SHOWN: usize = 5;

pub struct Iteration<'a> {
    pub number: u64,
    /// It holds one case.
    pub file: &'a CaseFile,
    pub path: &'a Path,
}

/// What the workers have found so far.
#[derive(Default)]
pub struct Triage {
    groups: HashSet<String>,
}

impl Campaign<'_> {
    /// Called once for each iteration, on its worker, with the executor free.
    pub(super) fn triage(
        &self,
        _executor: &mut Executor,
        iteration: &Iteration,
        alarms: &[Alarm],
    ) -> anyhow::Result<()> {
        let output = &self.session.output;
        for alarm in alarms {
            let step = &iteration.file.cases[0].steps[alarm.step];
            let title = evidence::title(step, alarm);
            let group = match &alarm.symptom {
                Symptom::InternalError(failure) => gist(&failure.message),
                Symptom::Crash(crash) => format!("{} {:?}", gist(&crash.message), crash.function),
                Symptom::Mismatch(_) | Symptom::Hang => title.clone(),
            };
            let mut triage = lock(&self.triage);
            if !triage.groups.insert(group) {
                continue;
            }
            lock(&self.tally).add_finding(step);
            let mut fields = evidence::fields(step, alarm);
            fields["Iteration"] = json!(iteration.number);
            fields["Path"] = json!(iteration.path.display().to_string());
            output.event("finding", fields);
            let (found, place) = (triage.groups.len(), iteration.path.display());
            if found <= FINDINGS_SHOWN || output.is_verbose() {
                let details = evidence::details(step, alarm);
                output.say(&format!("\nFinding {found}: {title}\n{details}\n  In {place}\n"));
            } else {
                output.say(&format!("Finding {found}: {title}, in {place}"));
            }
            if self.args.fail_fast {
                self.session.stop.cancel();
                break;
            }
        }
        Ok(())
    }

    pub(super) fn triage_faults_at_exit(&self, faults: Vec<Crash>) {
        for crash in faults {
            if lock(&self.triage).groups.insert(gist(&crash.message)) {
                lock(&self.tally).total.findings += 1;
                self.session.report_fault_at_exit(&crash);
            }
        }
    }
}
