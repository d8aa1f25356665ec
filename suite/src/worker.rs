//! Runs cases, each worker on a database of its own.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{anyhow, ensure};
use gdbfuzz_campaign::artifacts::{Artifacts, Folder};
use gdbfuzz_campaign::event::CaseName;
use gdbfuzz_campaign::exit::{Exit, Usage};
use gdbfuzz_campaign::session::Session;
use gdbfuzz_campaign::targets::Targets;
use gdbfuzz_campaign::{STACK_BYTES, evidence, languages, lock};
use gdbfuzz_case::{Case, TestCase, TestFile};
use gdbfuzz_replay::{Executor, Outcome, Record};

use crate::collect::File;
use crate::observer::{CaseObserver, Observations, describe};
use crate::report::Report;
use crate::result::{CaseResult, StepAnswers, Verdict};
use crate::{Settings, skip};

const STOPPED: &str = "the run was stopped";

/// The cases that run on one engine.
pub struct Pool<'a> {
    settings: &'a Settings,
    session: &'a Session,
    artifacts: &'a Artifacts,
    report: &'a Report<'a>,
    targets: Targets,
    queue: Mutex<VecDeque<Batch<'a>>>,
}

/// Cases that run in order on one load of the data set.
struct Batch<'a> {
    file: &'a TestFile,
    cases: &'a [(CaseName, TestCase)],
}

impl<'a> Pool<'a> {
    pub fn new(
        settings: &'a Settings,
        session: &'a Session,
        artifacts: &'a Artifacts,
        report: &'a Report<'a>,
        File { path, parsed: file, cases }: &'a File,
    ) -> anyhow::Result<Pool<'a>> {
        let targets =
            settings.engines.targets(&file.header)?.for_suite_file(path, &file.suite.root);
        ensure!(
            settings.jobs == 1 || targets.main.allows_several_workers(),
            Usage("each of the --jobs needs a database of its own, and --url names one".into())
        );
        let size = if file.suite.shares_dataset { cases.len() } else { 1 };
        let queue = Mutex::new(cases.chunks(size).map(|cases| Batch { file, cases }).collect());
        Ok(Pool { settings, session, artifacts, report, targets, queue })
    }

    pub fn has_the_engines_of(&self, other: &Pool) -> bool {
        let key = |targets: &Targets| (targets.header(), targets.main.readable().to_vec());
        key(&self.targets) == key(&other.targets)
    }

    pub fn absorb(&mut self, other: Pool<'a>) {
        lock(&self.queue).append(&mut lock(&other.queue));
    }

    pub fn run(self) -> anyhow::Result<Exit> {
        let jobs = usize::from(self.settings.jobs).min(lock(&self.queue).len());
        thread::scope(|scope| {
            let work = || self.work().inspect_err(|_| self.session.stop.cancel());
            let spawn =
                |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            let workers = (0..jobs).map(spawn).collect::<Result<Vec<_>, _>>()?;
            workers.into_iter().try_fold(Exit::NothingNew, |exit, worker| {
                Ok(exit.and(worker.join().map_err(|_| anyhow!("a worker panicked"))??))
            })
        })
    }

    fn next_batch(&self) -> Option<Batch<'a>> {
        lock(&self.queue).pop_front().filter(|_| !self.session.stop.is_cancelled())
    }

    /// The engine is started for the first case that needs it.
    fn work(&self) -> anyhow::Result<Exit> {
        let mut executor = None;
        while let Some(Batch { file, cases }) = self.next_batch() {
            let mut is_loaded = false;
            for (name, case) in cases {
                let is_skipped = skip::on_any_engine(case, self.settings.slow);
                if executor.is_none() && is_skipped.is_none() {
                    executor = self.session.start_quietly(&self.targets)?;
                    executor.iter().for_each(|it| self.report.engine(it.server()));
                }
                if self.session.stop.is_cancelled() {
                    break;
                }
                self.report.begin(name);
                let (began, mut answers) = (Instant::now(), Vec::new());
                let attempt = match (&mut executor, is_skipped) {
                    (Some(executor), None) => {
                        self.attempt(executor, file, (name, case), &mut is_loaded, &mut answers)
                    }
                    (_, why) => Ok(Verdict::Skipped(why.unwrap_or(STOPPED.into()))),
                };
                let (verdict, error) = match attempt {
                    Ok(verdict) => (verdict, None),
                    Err(error) => {
                        (Verdict::Failed(vec![format!("{}: {error:#}", case.place)]), Some(error))
                    }
                };
                if self.settings.fail_fast && matches!(verdict, Verdict::Failed(_)) {
                    self.session.stop.cancel();
                }
                let elapsed = began.elapsed();
                self.report.end(CaseResult { name, case, verdict, elapsed, answers });
                error.map_or(Ok(()), Err)?;
            }
        }
        let faults = executor.map(Executor::stop).unwrap_or_default();
        for crash in &faults {
            self.report.remark(&format!(
                "The server logged a fault as it ended:\n{}",
                evidence::crash(crash)
            ));
        }
        Ok(if faults.is_empty() { Exit::NothingNew } else { Exit::Found })
    }

    fn attempt(
        &self,
        executor: &mut Executor,
        file: &TestFile,
        (name, case): (&'a CaseName, &'a TestCase),
        is_loaded: &mut bool,
        answers: &mut Vec<StepAnswers>,
    ) -> anyhow::Result<Verdict> {
        if let Some(why) = skip::on_this_engine(case, &self.targets.main, executor.server()) {
            return Ok(Verdict::Skipped(why));
        }
        let steps = file.suite.setup(languages::flavour(&executor.server().dialect()));
        let setup = match (steps, &case.flaw) {
            (_, Some(flaw)) => return Ok(Verdict::Failed(vec![flaw.clone()])),
            (Err(cause), _) => {
                return Ok(Verdict::Failed(vec![format!("{}: {cause}", case.place)]));
            }
            (Ok(steps), None) => Case { name: "data set".into(), steps },
        };
        if let Some(why) = skip::missing_ability(setup.needs(), executor.server()) {
            return Ok(Verdict::Skipped(format!("for its data set, {why}")));
        }
        let mut folder = self.artifacts.open(name, executor, &self.session.output)?;
        // A -SEED that someone typed does not excuse a check that was not judged.
        let is_generated =
            file.header.origin.as_ref().is_some_and(|origin| !origin.gdbfuzz_version.is_empty());
        let mut observer = CaseObserver {
            report: self.report,
            name,
            case,
            blesses: self.settings.bless,
            is_generated,
            observations: Observations::default(),
        };
        let record = run(executor, &setup, is_loaded, &mut observer, &mut folder);
        folder.close(&self.targets)?;
        *answers = observer.observations.answers;
        let (record, mut failures) = (record?, observer.observations.failures);
        if failures.is_empty() && record.outcomes.len() < case.case.steps.len() {
            return Ok(Verdict::Skipped(STOPPED.into()));
        }
        let says_too_little = match is_generated {
            true => record.checks() == 0 && record.outcomes.iter().any(|it| *it != Outcome::Done),
            false => record.outcomes.contains(&Outcome::StateUnknown),
        };
        if failures.is_empty() && says_too_little {
            failures.push(format!("{}: its steps could not be run or judged", case.place));
        }
        Ok(if failures.is_empty() { Verdict::Passed } else { Verdict::Failed(failures) })
    }
}

/// Loads the data set unless an earlier case has, and runs the case on it.
fn run(
    executor: &mut Executor,
    setup: &Case,
    is_loaded: &mut bool,
    observer: &mut CaseObserver,
    folder: &mut Folder,
) -> anyhow::Result<Record> {
    if *is_loaded {
        folder.add_case(setup);
    } else {
        let record = executor.run_with(setup, &mut folder.watch(setup, &mut ()))?;
        let alarm = record.alarms.first().map(|it| describe(&setup.steps[it.step], it));
        if let Some(why) = alarm.or_else(|| record.outcomes.iter().find_map(evidence::why_unjudged))
        {
            let text = format!("{}: the data set does not load: {why}", observer.case.place);
            observer.observations.failures.push(text);
            return Ok(Record::default());
        }
        *is_loaded = true;
    }
    let case = &observer.case.case;
    let record = executor.run_by(observer.policy(), case, &mut folder.watch(case, observer));
    folder.join_last_two_cases();
    Ok(record?)
}
