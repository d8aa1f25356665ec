//! A run's findings as the user meets them: known issues at the start, each finding as it comes,
//! and at the end the list and whether it fails the run.

mod conclusion;
mod known;
mod verdict;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use gdbfuzz_case::{Header, Step};
use gdbfuzz_findings::known::{Issue, read};
use gdbfuzz_findings::run::{KnownIssue, Novelty, Run};
use gdbfuzz_findings::text::count;
use gdbfuzz_findings::{Finding, Findings, Rank, Settings, terminal_text};
use gdbfuzz_replay::{Executor, Suspect};
use itertools::Itertools;

use crate::event::Event;
use crate::evidence::check_of;
use crate::ledger::Ledger;
use crate::session::{Session, tester_of};
use crate::targets::Targets;
use crate::triage::{Met, Triage};
use crate::{artifacts, lock};

pub use conclusion::Conclusion;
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
    /// The time that the reductions of one failure may take.
    pub reduction_time: Option<Duration>,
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
    /// How many known issues are findings again, as an earlier build had fixed them.
    pub returned: u64,
    /// When each finding was announced, by its id.
    met: Mutex<HashMap<String, Instant>>,
}

impl<'a> GatePlan<'a> {
    pub fn new(
        policy: &'a Policy,
        output_dir: &'a Path,
        targets: &Targets,
    ) -> anyhow::Result<GatePlan<'a>> {
        let issues = policy.known.iter().map(|folder| read(folder)).flatten_ok().try_collect()?;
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
            baseline: self.baseline.as_ref().map(|baseline| baseline.main.to_string()),
            reduction_steps: self.policy.reduction_steps,
            reduction_time: self.policy.reduction_time,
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
            returned: 0,
            met: Mutex::default(),
        };
        if let Some(baseline) = &self.baseline {
            let engine = &baseline.main.to_string();
            session.output.report(&Event::Baseline { engine }, &format!("Baseline: {engine}"));
        }
        gate.replay_known(&self.issues, targets, self.output_dir, executor)?;
        Ok(gate)
    }
}

impl Gate<'_> {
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
        while let Some(met) = triage.next_finding(executor, &mut |_, _| {})? {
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
        lock(&self.met).insert(finding.id.clone(), Instant::now());
        let mut text = match finding.is_new() {
            true => format!("\nFound {}", terminal_text(finding)),
            false => format!("Met {}: {}", novelty(finding), finding.title),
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
        let ids = entries.iter().flat_map(|it| it.variants.iter().map(|it| &it.id).chain([&it.id]));
        let ids: HashSet<&String> = ids.collect();
        run.findings.retain(|earlier| !ids.contains(&earlier.id));
        run.findings.extend(entries);
        run.unexamined = lock(&self.ledger).totals().unexamined;
        (run.build, run.known) = (self.build.clone(), self.known.clone());
    }
}

fn novelty(finding: &Finding) -> &'static str {
    match finding.novelty() {
        Novelty::New => "new",
        Novelty::NoRegression => "no regression",
        Novelty::Known => "known",
    }
}
