//! Takes the setup and the files through the engines, and what fails through the reducer.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use gdbfuzz_campaign::artifacts::Artifacts;
use gdbfuzz_campaign::event::{CaseName, Event};
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::fuzz::Tally;
use gdbfuzz_campaign::output::Output;
use gdbfuzz_campaign::targets::Targets;
use gdbfuzz_case::{PlainStatement, Statement, Step, without_transactions};
use gdbfuzz_findings::Findings;
use gdbfuzz_findings::text::count;
use gdbfuzz_language::Language;
use gdbfuzz_replay::Executor;
use indicatif::HumanCount;

use crate::engines::Engines;
use crate::examiner::{Access, Examiner};
use crate::inputs::File;
use crate::reduce::Reduction;
use crate::report::Report;
use crate::subject::Subject;

/// After so many rejected statements, a setup is plainly not for this engine.
const MOST_REJECTIONS: usize = 10;
const PROGRESS_GAP: Duration = Duration::from_secs(2);

pub struct Job<'a> {
    pub targets: &'a Targets,
    pub language: &'a dyn Language,
    pub oracles: &'a [&'static str],
    pub access: Access,
    pub is_thorough: bool,
    pub has_transactions: bool,
    pub artifacts: Option<Artifacts>,
    /// They come with the budget of one reduction, and are absent if nothing is reduced.
    pub findings: Option<(&'a Findings, u64)>,
    pub report: Report<'a>,
    pub exit: Exit,
    /// The statements that wait to be reduced, each with the place of its row.
    pub faults: Vec<(usize, Subject)>,
}

impl Job<'_> {
    /// Runs the files one after the other on one database.
    pub fn run(
        &mut self,
        executor: &mut Executor,
        tally: &mut Tally,
        setup: &[File],
        files: &[File],
    ) -> anyhow::Result<()> {
        let output = self.report.output;
        let engines = Engines::new(executor, tally, Some(output));
        let mut examiner = Examiner::begin(engines, self.language, self.oracles, self.access)?;
        examiner.is_thorough = self.is_thorough;
        let is_loaded = setup.is_empty() || self.load(&mut examiner, setup)?;
        for file in files {
            let name = CaseName::in_file(&file.path, "check");
            let folder =
                self.artifacts.as_ref().map(|it| it.open(&name, examiner.engines.executor, output));
            examiner.engines.folder = folder.transpose()?;
            let examined = self.examine(&mut examiner, file, is_loaded);
            if let Some(folder) = examiner.engines.folder.take() {
                folder.close(self.targets)?;
            }
            examined?;
            examiner.engines.tally.iterations += 1;
            self.exit = self.exit.and(self.report.conclude_file(&file.path));
        }
        let history = examiner.history;
        if self.access == Access::ReadOnly { Ok(()) } else { self.reduce(executor, &history) }
    }

    /// Returns whether it came to its end.
    fn load(&mut self, examiner: &mut Examiner, setup: &[File]) -> anyhow::Result<bool> {
        let all = setup.iter().map(|file| file.statements.len()).sum();
        let mut progress = Progress::new(self.report.output, all);
        let mut rejections = 0;
        examiner.begin_setup(all);
        for (place, file) in setup.iter().enumerate() {
            let rows = self.report.rows.len();
            for (plain, is_kept) in sendable(&file.statements, self.has_transactions) {
                if rejections >= MOST_REJECTIONS || examiner.engines.executor.is_stopped() {
                    break;
                }
                for mut step in plain.steps().into_iter().filter(|_| is_kept) {
                    if let Step::Statement(statement) = &mut step {
                        *statement = examiner.engines.for_all(statement);
                    }
                    let rejected = examiner.load(&step, plain.line)?;
                    examiner.done.extend(rejected);
                }
                rejections += examiner.done.len();
                self.report_done(examiner, file);
                progress.advance();
            }
            if place + 1 == setup.len() && progress.done == all {
                progress.end();
                let graph = examiner.end_setup(rejections == 0)?;
                examiner.done.extend(graph);
                self.report_done(examiner, file);
            }
            if self.report.rows.len() > rows {
                self.exit = self.exit.and(self.report.conclude_file(&file.path));
            }
        }
        Ok(progress.done == all)
    }

    fn examine(
        &mut self,
        examiner: &mut Examiner,
        file: &File,
        is_loaded: bool,
    ) -> anyhow::Result<()> {
        for (plain, is_kept) in sendable(&file.statements, self.has_transactions) {
            let mut unsent = Subject::new(
                plain.line,
                Statement { text: plain.text.clone(), ..Statement::default() },
            );
            if examiner.engines.executor.is_stopped() || !is_loaded {
                unsent.leave_unjudged(if is_loaded {
                    "the run was stopped"
                } else {
                    "the setup was not loaded to its end"
                });
                examiner.done.push(unsent);
            } else if is_kept {
                examiner.examine(plain)?;
            } else if plain.transaction().is_none() {
                examiner.leave_out(
                    unsent,
                    "it is rolled back, and was not sent for lack of transactions",
                )?;
            }
            self.report_done(examiner, file);
        }
        if is_loaded {
            examiner.judge_pending_writes()?;
        }
        self.report_done(examiner, file);
        Ok(())
    }

    fn report_done(&mut self, examiner: &mut Examiner, file: &File) {
        for mut subject in examiner.done.drain(..) {
            let row = self.report.add(&file.path, &subject);
            if subject.snapshot.is_some() && subject.chief_evidence(self.language).is_some() {
                subject.answers = Default::default();
                self.faults.push((row, subject));
            }
        }
    }

    pub fn reduce(&mut self, executor: &mut Executor, history: &[Step]) -> anyhow::Result<()> {
        let faults = std::mem::take(&mut self.faults);
        let Some((findings, budget)) = self.findings else { return Ok(()) };
        let mut reduction = Reduction { executor, language: self.language, findings, budget };
        for (row, subject) in faults {
            if reduction.executor.is_stopped() {
                break;
            }
            self.report.output.set_status(format!("Reducing {}", self.report.rows[row].place()));
            // The history of a server that is only read is not known.
            let history = Some(history).filter(|_| self.access != Access::ReadOnly);
            let found = reduction.findings_of(&subject, history)?;
            self.report.output.set_status(String::new());
            self.report.add_findings(row, &found);
        }
        Ok(())
    }
}

/// Each statement, and whether it is sent. Without transactions, what they take back is not.
fn sendable(
    statements: &[PlainStatement],
    has_transactions: bool,
) -> impl Iterator<Item = (&PlainStatement, bool)> {
    let drops = !has_transactions && statements.iter().any(|it| it.transaction().is_some());
    let kept = drops.then(|| without_transactions(statements.to_vec()));
    let kept: Option<HashSet<_>> =
        kept.map(|kept| kept.into_iter().map(|it| (it.line, it.text)).collect());
    statements.iter().map(move |it| {
        (it, kept.as_ref().is_none_or(|kept| kept.contains(&(it.line, it.text.clone()))))
    })
}

struct Progress<'a> {
    output: &'a Output,
    all: usize,
    done: usize,
    began: Instant,
    shown: Instant,
}

impl<'a> Progress<'a> {
    fn new(output: &'a Output, all: usize) -> Progress<'a> {
        Progress { output, all, done: 0, began: Instant::now(), shown: Instant::now() }
    }

    fn advance(&mut self) {
        self.done += 1;
        let gap = if self.output.has_status_line() { PROGRESS_GAP / 20 } else { PROGRESS_GAP };
        if self.shown.elapsed() < gap {
            return;
        }
        self.shown = Instant::now();
        let text = format!(
            "Loading: {} of {}",
            HumanCount(self.done as u64),
            count(self.all, "statement")
        );
        if self.output.has_status_line() { self.output.set_status(text) } else { self.show(&text) }
    }

    fn end(&self) {
        self.output.set_status(String::new());
        let seconds = self.began.elapsed().as_secs_f64();
        self.show(&format!("Loaded:  {} in {seconds:.1} s", count(self.all, "statement")));
    }

    fn show(&self, text: &str) {
        self.output.report(&Event::Load { loaded: self.done, statements: self.all }, text);
    }
}
