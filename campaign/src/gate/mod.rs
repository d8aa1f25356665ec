//! A run's findings as the user meets them: known issues at the start, each finding as it comes,
//! and at the end the list and whether it fails the run.

mod verdict;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use gdbfuzz_case::{Header, Step};
use gdbfuzz_findings::known::{self, Issue};
use gdbfuzz_findings::run::{KnownIssue, Novelty, Run};
use gdbfuzz_findings::text::{clip, count};
use gdbfuzz_findings::{Finding, Findings, Rank, Settings, terminal_text};
use gdbfuzz_replay::{Executor, Standing, Suspect};
use itertools::Itertools;

use crate::event::{Event, FindingList};
use crate::evidence::check_of;
use crate::ledger::Ledger;
use crate::session::{Session, tester_of};
use crate::targets::Targets;
use crate::triage::{Budget, Met, Triage};
use crate::{artifacts, lock};

pub use verdict::{Remaining, Verdict, fails};

/// How failures become findings, and which findings fail the run.
#[derive(Clone)]
pub struct Policy {
    /// The folders of known issues.
    pub known: Vec<PathBuf>,
    /// The ranks that fail the run.
    pub failing_ranks: Vec<Rank>,
    /// Another build, as `-db` takes it.
    pub baseline: Option<String>,
    /// The candidates that one reduction may run. Without it, nothing is reduced.
    pub reduction_steps: Option<u64>,
    /// Whether a check that can only hit a fault already found is left out.
    pub skips: bool,
}

/// What a command reads before any engine runs, so that a mistake in it shows at once.
pub struct GatePlan<'a> {
    policy: &'a Policy,
    output_dir: &'a Path,
    issues: Vec<Issue>,
    baseline: Option<Targets>,
}

pub struct Gate<'a> {
    pub findings: Findings,
    pub ledger: Mutex<Ledger>,
    policy: &'a Policy,
    session: &'a Session,
    /// Known issues that now fail in a way that nobody has accepted. They wait to be examined.
    changed: Mutex<Vec<Suspect>>,
    build: String,
    known: Vec<KnownIssue>,
    /// When each finding was announced, by its id.
    met: Mutex<HashMap<String, Instant>>,
}

pub struct Conclusion {
    pub fails: bool,
    pub failures: u64,
    pub list: FindingList,
    pub text: String,
}

impl<'a> GatePlan<'a> {
    pub fn new(
        policy: &'a Policy,
        output_dir: &'a Path,
        targets: &Targets,
    ) -> anyhow::Result<GatePlan<'a>> {
        let issues =
            policy.known.iter().map(|folder| known::read(folder)).flatten_ok().try_collect()?;
        let baseline = policy.baseline.as_ref().map(|text| targets.baseline(text)).transpose()?;
        Ok(GatePlan { policy, output_dir, issues, baseline })
    }

    /// Each worker has a baseline of its own.
    pub fn start_baseline(&self, session: &Session) -> anyhow::Result<Option<Executor>> {
        self.baseline.as_ref().map_or(Ok(None), |baseline| session.start(baseline))
    }

    /// Replays the known issues.
    pub fn open(
        &self,
        session: &'a Session,
        targets: &Targets,
        executor: &mut Executor,
    ) -> anyhow::Result<Gate<'a>> {
        let settings = Settings {
            folder: self.output_dir.join("findings"),
            header: targets.header(),
            build: executor.server().build(),
            reduction_steps: self.policy.reduction_steps,
            skips: self.policy.skips,
        };
        let mut gate = Gate {
            findings: Findings::new(tester_of(executor)?, settings),
            ledger: Mutex::default(),
            policy: self.policy,
            session,
            changed: Mutex::default(),
            build: executor.server().build(),
            known: Vec::new(),
            met: Mutex::default(),
        };
        if let Some(baseline) = &self.baseline {
            let engine = &baseline.main.to_string();
            session.output.report(&Event::Baseline { engine }, &format!("Baseline: {engine}"));
        }
        gate.replay_known(&self.issues, targets.main.engine_name(), executor)?;
        Ok(gate)
    }
}

impl Gate<'_> {
    fn replay_known(
        &mut self,
        issues: &[Issue],
        engine: &str,
        executor: &mut Executor,
    ) -> anyhow::Result<()> {
        let output = &self.session.output;
        for issue in issues.iter().filter(|issue| issue.is_for(engine)) {
            let (standing, changed) = issue.replay(executor, &self.findings)?;
            if executor.is_stopped() {
                return Ok(());
            }
            let name = &issue.name;
            output.event(&Event::Known { name, standing, status: issue.acceptance.status });
            match standing {
                Standing::Passes => output.say(&format!("Fixed:   the known issue {name} now passes, and hides nothing")),
                Standing::Unjudged if changed.is_some() => output.say(&format!("Changed: the known issue {name} now fails in another way, and hides nothing")),
                Standing::Unjudged => output.say(&format!("Stale:   the known issue {name} cannot be judged on this build, and hides nothing")),
                Standing::Fails => {}
            }
            self.known.push(KnownIssue::new(issue, standing));
            lock(&self.changed).extend(changed);
        }
        if !self.policy.known.is_empty() {
            let failing = self.known_that(Standing::Fails).len();
            let others = issues.len() - self.known.len();
            let others =
                if others > 0 { &format!("; {others} more are for other engines") } else { "" };
            output.say(&format!(
                "Known:   {failing} of {} still fail{others}",
                count(self.known.len(), "issue")
            ));
        }
        Ok(())
    }

    fn known_that(&self, standing: Standing) -> Vec<&String> {
        self.known.iter().filter(|it| it.standing == standing).map(|it| &it.name).collect()
    }

    /// Gives each failure only once.
    pub fn take_changed(&self) -> Vec<Suspect> {
        std::mem::take(&mut lock(&self.changed))
    }

    /// Makes a finding of each departure that this build has and its makers have not declared. They
    /// are many and come all at once, so the list at the end shows them. Gives their number.
    pub fn report_departures(
        &self,
        targets: &Targets,
        executor: &mut Executor,
        mut baseline: Option<&mut Executor>,
    ) -> anyhow::Result<u64> {
        let (output, language) = (&self.session.output, self.findings.language());
        let mut cases = language.observed_departures();
        cases.retain(|_| !targets.main.is_evaluator());
        let mut found = Vec::new();
        for (name, case) in cases {
            let finding = self.findings.add_departure(&case, executor, baseline.as_deref_mut())?;
            let Some(finding) = finding else { continue };
            let probe = case.steps.iter().flat_map(Step::subjects).map(|it| it.text).collect_vec();
            output.event(&Event::Departure { name: &name, rank: finding.rank, probe });
            let (event, text) = self.announcement(&finding, &finding.reduced.evidence.step);
            output.event(&event);
            if finding.lacks_folder() || output.is_verbose() {
                output.say(&text);
            }
            found.push(finding);
        }
        let new = found.iter().filter(|finding| finding.is_new()).count();
        if new > 0 {
            output.say(&format!(
                "Found {} from the language that the engine's makers have not declared intended. \
                 `gdbfuzz known add` accepts them.",
                count(new, "departure")
            ));
        }
        self.findings.check_disk()?;
        Ok(found.len() as u64)
    }

    pub fn is_failed_by(&self, finding: &Finding) -> bool {
        fails(finding.novelty(), finding.rank, &self.policy.failing_ranks)
    }

    pub fn triage(&self, baseline: Option<Executor>) -> Triage<'_> {
        Triage::new(&self.findings, &self.ledger, baseline)
    }

    /// Takes a failure that is in no iteration all the way to its finding, and shows that.
    pub fn examine(
        &self,
        triage: &mut Triage,
        executor: &mut Executor,
        header: &Header,
        suspect: Suspect,
    ) -> anyhow::Result<()> {
        triage.enter(header, suspect);
        while let Some(met) = triage.next_finding(executor, Budget::All)? {
            self.announce(&met);
        }
        triage.abandon().iter().for_each(|met| self.announce(met));
        Ok(())
    }

    /// Stops the engines, and shows the faults that they logged on the way as findings.
    pub fn shut_down(&self, triage: &mut Triage, executor: Executor) {
        triage.logged_at_exit(executor.stop()).iter().for_each(|met| self.announce(met));
    }

    pub fn announce(&self, Met { finding, step }: &Met) {
        let (event, text) = self.announcement(finding, step);
        self.session.output.report(&event, &text);
        artifacts::announce_finding(&self.session.output, finding);
    }

    /// Notes when the finding was met, and gives its event and its text.
    fn announcement<'s>(&self, finding: &Finding, first_seen: &'s Step) -> (Event<'s>, String) {
        let id = finding.fingerprint.id();
        lock(&self.met).insert(id, Instant::now());
        let mut text = match finding.is_new() {
            true => format!("\nFound {}", terminal_text(finding)),
            false => format!("Met {}: {}", novelty(finding), finding.fingerprint.title()),
        };
        let case =
            finding.lacks_folder().then(|| finding.case_file(self.findings.header()).to_string());
        if let Some(case) = &case {
            text += &format!("\nIts folder could not be written. This is its case.test:\n{case}");
        }
        let oracle = check_of(first_seen).map(|check| check.oracle.as_str());
        (Event::Finding { finding: finding.summary(self.findings.language()), oracle, case }, text)
    }

    /// Brings the build, findings and known issues in a run's record up to date. Its
    /// seconds must be so already. Findings that only the record has, from before a resume, stay.
    pub fn describe(&self, run: &mut Run) {
        let mut entries = self.findings.entries();
        let met = lock(&self.met);
        for entry in &mut entries {
            entry.fails = fails(entry.novelty, entry.rank, &self.policy.failing_ranks);
            let age = met.get(&entry.id).map_or(0.0, |at| at.elapsed().as_secs_f64());
            let earlier = run.findings.iter().find(|earlier| earlier.id == entry.id);
            entry.first_seen =
                earlier.map_or((run.total.seconds - age).max(0.0), |it| it.first_seen);
        }
        run.findings.retain(|earlier| entries.iter().all(|entry| entry.id != earlier.id));
        run.findings.extend(entries);
        run.unexamined = lock(&self.ledger).totals().unexamined;
        (run.build, run.known) = (self.build.clone(), self.known.clone());
    }

    pub fn conclude(&self) -> Conclusion {
        let list = self.findings.finish();
        let totals = lock(&self.ledger).totals();
        let departures = list.iter().filter_map(|it| it.reduced.evidence.step.departure());
        let summary = FindingList {
            findings: list.len(),
            new: list.iter().filter(|finding| finding.is_new()).count(),
            known: list.iter().filter(|finding| finding.known.is_some()).count(),
            fixed: self.known_that(Standing::Passes).into_iter().cloned().collect(),
            departures: departures.map(String::from).collect(),
            reductions: totals.reductions,
            presumed_repeats: totals.presumed,
            audits: totals.audits,
            wrong_merges: totals.wrong_merges,
            unexamined: totals.unexamined,
            slow: totals.slow,
            list: list.iter().map(|finding| finding.summary(self.findings.language())).collect(),
        };
        let mut lines = Vec::new();
        for (novelty, findings) in &list.iter().chunk_by(|finding| novelty(finding)) {
            lines.push(format!("\nFindings, {novelty}:"));
            let findings = findings.collect_vec();
            let width = findings.iter().map(|it| folder_name(it).len()).max().unwrap_or(0);
            lines.extend(findings.iter().map(|finding| {
                // The name of a departure is its title, so its probe says more.
                let probe = finding.reduced.evidence.subjects().pop().map(|it| it.text);
                let probe = probe.filter(|_| finding.rank == Rank::Departure);
                let about = clip(&probe.unwrap_or_else(|| finding.fingerprint.title()), 120);
                let (rank, name) = (finding.rank, folder_name(finding));
                format!("  {rank:14} {:>6}  {name:width$}  {about}", finding.count)
            }));
        }
        if totals.slow > 0 {
            lines.push(format!(
                "\n{} overran the timeout, but answered when given longer.",
                count(totals.slow, "statement")
            ));
        }
        if totals.presumed + totals.unexamined > 0 {
            lines.push(format!(
                "\nOf {}: {} reduced, {} taken for repeats and {} left for lack of time. Wrong merges: {} in {}.",
                count(totals.failures, "failure"), totals.reductions, totals.presumed, totals.unexamined,
                totals.wrong_merges, count(totals.audits, "audited repeat"),
            ));
        }
        Conclusion {
            fails: list.iter().any(|finding| self.is_failed_by(finding)),
            failures: totals.failures,
            list: summary,
            text: lines.join("\n"),
        }
    }
}

fn folder_name(finding: &Finding) -> String {
    let name = finding.folder.as_ref().and_then(|folder| folder.file_name());
    name.map_or_else(|| finding.fingerprint.id(), |name| name.to_string_lossy().into())
}

fn novelty(finding: &Finding) -> &'static str {
    match finding.novelty() {
        Novelty::New => "new",
        Novelty::NoRegression => "no regression",
        Novelty::Known => "known",
    }
}
