//! Loads statements that are not judged one by one.

use gdbfuzz_case::{Statement, Step, Transaction};
use gdbfuzz_language::live::Effect;

use crate::examiner::{Examiner, MOST_ELEMENTS_FOLLOWED};
use crate::subject::{Snapshot, Subject};

/// The evaluator copies its graph at each write, so it follows no longer setup. The graph of such
/// a setup is read back.
const MOST_STEPS_FOLLOWED: usize = 500;

impl Examiner<'_> {
    /// Prepares for a setup of so many steps.
    pub fn begin_setup(&mut self, steps: usize) {
        if steps > MOST_STEPS_FOLLOWED {
            self.model.lose_graph();
        }
        (self.is_stale, self.size) = (true, usize::MAX);
    }

    /// Gives what came of a step that did not run as it should.
    pub fn load(&mut self, step: &Step, line: usize) -> anyhow::Result<Option<Subject>> {
        let reply = self.engines.send_patiently(step)?;
        let mut subject = Subject::new(line, step.subjects().pop().unwrap_or_default());
        if !reply.is_done() {
            subject.snapshot = Some(self.snapshot());
            self.note_errors(&mut subject, step, &reply);
            if let Step::Statement(statement) = step {
                self.record_write(statement.clone(), &reply);
            }
            subject.answers = reply.answers;
            self.compare_outcomes(&mut subject);
            self.leave_unjudged_if_rejected(&mut subject);
            subject.leave_unjudged("it did not run");
            return Ok(Some(subject));
        }
        let is_plain =
            |it: &Statement| it.expected.is_none() && Transaction::of(&it.text).is_none();
        if self.model.size().is_some_and(|size| size > MOST_ELEMENTS_FOLLOWED) {
            self.model.lose_graph();
        }
        match step {
            Step::Statement(statement) if !is_plain(statement) => self.history.push(step.clone()),
            _ => self.note_step(step),
        }
        self.is_stale = true;
        Ok(None)
    }

    /// Reads the graph back. Gives a verdict on the setup if the engines hold different ones, unless
    /// a statement that did not run explains that.
    pub fn end_setup(&mut self, has_run: bool) -> anyhow::Result<Option<Subject>> {
        let graphs = self.read_graphs()?;
        let mut subject = Subject::new(0, Statement::default());
        if self.engines.are_two() {
            let history = std::mem::take(&mut self.history);
            let writes = history.iter().filter_map(|step| match step {
                Step::Statement(statement) => Some(statement),
                _ => None,
            });
            self.compare_graphs(&mut subject, &graphs, &Vec::from_iter(writes), "the setup");
            self.history = history;
        }
        subject.alarms.extend(graphs.alarms.iter().cloned());
        self.adopt_graph(&graphs);
        // The last write stands for the setup in a reduction.
        let is_write = |step: &Step| matches!(step, Step::Statement(it) if self.model.effect(it) != Effect::Schema && Transaction::of(&it.text).is_none());
        if subject.difference.is_some()
            && let Some(at) = self.history.iter().rposition(is_write)
        {
            subject.statement = self.history[at].subjects().pop().unwrap_or_default();
            subject.snapshot =
                Some(Snapshot { steps: at, model: self.language.model(), is_followed: false });
        }
        let has_verdict = subject.difference.is_some()
            || subject.why_unjudged.is_some()
            || !subject.alarms.is_empty();
        Ok((has_verdict && has_run).then_some(subject))
    }
}
