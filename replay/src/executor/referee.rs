//! Decides whether an engine was right to reject a statement.

use std::sync::Arc;

use gdbfuzz_case::{Control, Failure, Statement, Step, Transaction};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_language::Language;

pub struct Referee {
    pub dialect: AnyDialect,
    /// Of that dialect.
    pub language: Arc<dyn Language>,
    /// Whether the database holds data that no case has put there.
    pub has_other_data: bool,
}

impl Referee {
    pub(super) fn excuses(
        &self,
        failure: &Failure,
        statement: &Statement,
        history: &[Step],
    ) -> bool {
        self.language.excuses(failure, statement, Some(history).filter(|_| !self.has_other_data))
    }

    pub(super) fn may_be_slow(&self, statement: &Statement, history: &[Step]) -> bool {
        !self.has_other_data && self.language.may_be_slow(statement, history)
    }

    pub(super) fn rules_out(
        &self,
        failure: &Failure,
        statement: &Statement,
        history: &[Step],
    ) -> bool {
        let known = Some(history).filter(|_| !self.has_other_data);
        failure.code != Failure::READ_ONLY
            && statement.connection.is_none()
            && (statement.operation.is_some() || history.iter().all(is_plain))
            && self.language.rules_out(failure.kind, statement, known)
    }
}

/// Transactions, other connections and limits give an engine reasons of its own to reject.
fn is_plain(step: &Step) -> bool {
    match step {
        Step::Statement(it) => it.connection.is_none() && Transaction::of(&it.text).is_none(),
        Step::Control(control) => {
            matches!(control, Control::File { .. } | Control::Renew | Control::Reopen)
        }
        _ => true,
    }
}
