//! What the known issues hide on the build at hand.

use std::path::Path;

use gdbfuzz_findings::known::{Fixed, Issue, Replayed};
use gdbfuzz_findings::run::KnownIssue;
use gdbfuzz_findings::text::count;
use gdbfuzz_replay::{Executor, Standing};

use super::Gate;
use crate::event::Event;
use crate::lock;
use crate::targets::Targets;
use crate::triage::Met;

impl Gate<'_> {
    pub(super) fn replay_known(
        &mut self,
        issues: &[Issue],
        targets: &Targets,
        output_dir: &Path,
        executor: &mut Executor,
    ) -> anyhow::Result<()> {
        if self.policy.known.is_empty() {
            return Ok(());
        }
        let (output, engine) = (&self.session.output, targets.main.to_string());
        let mut fixed = Fixed::read(output_dir)?;
        for issue in issues.iter().filter(|issue| issue.is_for(targets.main.engine_name())) {
            let Replayed { standing, finding, changed } =
                issue.replay(executor, self.findings.language())?;
            if executor.is_stopped() {
                return Ok(());
            }
            let (name, status) = (&issue.name, issue.acceptance.status);
            output.event(&Event::Known { name, standing, status, twin_of: None });
            match (standing, finding, fixed.before(issue, &engine)) {
                (_, Some(finding), None) => self.findings.add_known(finding),
                (_, Some(finding), Some(build)) => {
                    output.say(&format!("Back:    the known issue {name} passed on {build}, so it is new"));
                    if let Some(finding) = self.findings.add_returned(finding, build) {
                        let step = finding.reduced.evidence.step.clone();
                        self.announce(&Met { finding, step });
                        self.returned += 1;
                    }
                }
                (Standing::Passes, ..) => {
                    output.say(&format!("Fixed:   the known issue {name} now passes, and hides nothing"));
                    fixed.note(issue, &engine)?;
                }
                _ if changed.is_some() => output.say(&format!("Changed: the known issue {name} now fails in another way, and hides nothing")),
                _ => output.say(&format!("Stale:   the known issue {name} cannot be judged on this build, and hides nothing")),
            }
            self.known.push(KnownIssue::new(issue, standing));
            lock(&self.changed).extend(changed);
        }
        let failing = self.known_that(Standing::Fails).len();
        let others = issues.len() - self.known.len();
        let others =
            if others > 0 { &format!("; {others} more are for other engines") } else { "" };
        let issues = count(self.known.len(), "issue");
        output.say(&format!("Known:   {failing} of {issues} still fail{others}"));
        Ok(())
    }

    pub(super) fn known_that(&self, standing: Standing) -> Vec<&String> {
        self.known.iter().filter(|it| it.standing == standing).map(|it| &it.name).collect()
    }
}
