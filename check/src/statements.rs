//! Runs a user's statements once each, in order, and judges each in the way that fits its kind.

use gdbfuzz_case::{PlainStatement, Statement, Step, Transaction};
use gdbfuzz_language::live::Effect;

use crate::examiner::{Access, Examiner, RELOAD_FAILED};
use crate::subject::Subject;

impl Examiner<'_> {
    /// A write gets its verdict only when the graph is next read. `judge_pending_writes` does that.
    pub fn examine(&mut self, plain: &PlainStatement) -> anyhow::Result<()> {
        let statement = Statement::write(plain.text.clone(), plain.parameters.clone());
        let subject =
            Subject { options: plain.options.clone(), ..Subject::new(plain.line, statement) };
        let steps = plain.steps();
        match &steps[..] {
            _ if self.has_reload_failed => self.leave_out(subject, RELOAD_FAILED),
            [step @ (Step::Reset | Step::AwaitIndexes)] => self.reset_or_await(subject, step),
            _ if plain.is_explained && self.model.effect(&subject.statement) != Effect::Reads => {
                self.leave_out(subject, "it only asks for the plan of a write, and is not sent")
            }
            _ => self.examine_statement(subject, steps.last() == Some(&Step::AwaitIndexes)),
        }
    }

    pub fn examine_statement(&mut self, mut subject: Subject, awaits: bool) -> anyhow::Result<()> {
        let effect = self.model.effect(&subject.statement);
        let is_read_only = self.access == Access::ReadOnly;
        subject.statement.writes = effect != Effect::Reads && !is_read_only;
        match (Transaction::of(&subject.statement.text), effect) {
            (Some(transaction), _) => self.transact(subject, transaction),
            (_, Effect::Reads) => self.examine_read(subject),
            (_, Effect::Unknown) if is_read_only => self.examine_read(subject),
            _ if is_read_only => {
                self.leave_out(subject, "it writes, and --read-only sends no write")
            }
            (_, Effect::Schema) => {
                self.accept(subject, "It changes the schema, which shows in the later checks")?;
                if awaits { self.await_indexes() } else { Ok(()) }
            }
            (_, Effect::Writes | Effect::Unknown) => {
                self.examine_write(subject)?;
                if awaits { self.await_indexes() } else { Ok(()) }
            }
        }
    }

    pub fn leave_out(&mut self, mut subject: Subject, why: &str) -> anyhow::Result<()> {
        self.judge_pending_writes()?;
        subject.leave_unjudged(why);
        self.done.push(subject);
        Ok(())
    }

    fn reset_or_await(&mut self, mut subject: Subject, step: &Step) -> anyhow::Result<()> {
        if *step == Step::Reset && self.access == Access::ReadOnly {
            return self.leave_out(subject, "it deletes the graph, and --read-only sends no write");
        }
        self.judge_pending_writes()?;
        let reply = self.engines.send_patiently(step)?;
        self.note_errors(&mut subject, step, &reply);
        self.note_step(step);
        subject.answers[0] = reply.is_done().then(|| Ok(Default::default()));
        subject.needs_no_check = Some("It returns nothing");
        self.done.push(subject);
        Ok(())
    }

    /// An index that does not come online counts against the statement that made it.
    fn await_indexes(&mut self) -> anyhow::Result<()> {
        if self.is_in_transaction {
            return Ok(());
        }
        self.judge_pending_writes()?;
        let reply = self.engines.send_patiently(&Step::AwaitIndexes)?;
        self.history.push(Step::AwaitIndexes);
        if let Some(mut subject) = self.done.pop() {
            self.note_errors(&mut subject, &Step::AwaitIndexes, &reply);
            self.done.push(subject);
        }
        Ok(())
    }

    fn transact(&mut self, subject: Subject, transaction: Transaction) -> anyhow::Result<()> {
        self.accept(subject, "It begins or ends a transaction")?;
        self.is_followed = false;
        self.is_in_transaction =
            matches!(transaction, Transaction::Begin | Transaction::BeginReadOnly);
        self.is_stale |= !self.is_in_transaction;
        Ok(())
    }

    /// Judges a statement of which all that can be said is whether each engine takes it.
    fn accept(&mut self, mut subject: Subject, why: &'static str) -> anyhow::Result<()> {
        self.judge_pending_writes()?;
        subject.snapshot = Some(self.snapshot());
        self.ask(&mut subject)?;
        self.compare_outcomes(&mut subject);
        let is_transaction = Transaction::of(&subject.statement.text).is_some();
        if subject.statement.writes && !is_transaction && matches!(subject.answers[0], Some(Ok(_)))
        {
            self.model.follow(&subject.statement.clone().into());
        }
        self.leave_unjudged_if_rejected(&mut subject);
        subject.needs_no_check = Some(why);
        self.finish(subject);
        Ok(())
    }
}
