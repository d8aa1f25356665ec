//! A case as text to paste into the Gremlin console. It opens a graph of its own.

use std::collections::HashSet;

use gdbfuzz_case::{Statement, Step, Transaction};
use gdbfuzz_graph::notation::inert_line;

use crate::shell::remarks;

pub(crate) struct Console {
    /// Sets `graph` to a new, empty one.
    pub opening: String,
    /// Follows each write.
    pub commit: &'static str,
    /// Defines `awaitIndexes(isDisabling)`, if the engine builds indexes in the background.
    pub await_indexes: Option<&'static str>,
}

const ROLLBACK: &str = "g.tx().rollback()\n";

impl Console {
    pub const ADVICE: &str = "Paste it into the Gremlin console. It opens a graph of its own.";

    pub fn script(&self, steps: &[Step]) -> String {
        let opening = format!("{}\ng = graph.traversal()\n", self.opening);
        let waiting = self.await_indexes.filter(|_| steps.contains(&Step::AwaitIndexes));
        let mut text = format!("{opening}{}", waiting.unwrap_or_default());
        let (mut is_disabling, mut open) = (false, HashSet::new());
        for step in steps.iter().skip_while(|step| **step == Step::Reset) {
            match step {
                Step::Statement(statement) => {
                    text += &self.statement(statement, &mut open);
                    is_disabling = mentions(step, "DISABLE_INDEX");
                }
                Step::Reset => text += &opening,
                Step::AwaitIndexes if waiting.is_some() => {
                    text += if is_disabling { "awaitIndexes(true)\n" } else { "awaitIndexes()\n" };
                }
                Step::Control(control) if step.option().is_none() => {
                    text += &Console::comment(&format!("Now {}.", control.description()));
                }
                _ => {}
            }
        }
        text
    }

    /// `open` has the connections that are in a transaction. The console begins one by itself.
    fn statement<'a>(
        &self,
        statement: &'a Statement,
        open: &mut HashSet<&'a Option<String>>,
    ) -> String {
        let Statement { text, writes, connection, .. } = statement;
        let lines = match Transaction::of(text) {
            Some(Transaction::Begin | Transaction::BeginReadOnly) => {
                open.insert(connection);
                Console::comment("A transaction begins.")
            }
            Some(ending) => {
                open.remove(connection);
                if ending == Transaction::Commit { self.commit } else { ROLLBACK }.into()
            }
            None if statement.must_fail() => format!("{text}\n{ROLLBACK}"),
            None if *writes && !open.contains(connection) => format!("{text}\n{}", self.commit),
            None => format!("{text}\n"),
        };
        String::from_iter(remarks(statement, true).map(|it| Console::comment(&it))) + &lines
    }

    /// Groovy 2 reads a Unicode escape even in a comment, and one may stand for a line end.
    pub fn comment(line: &str) -> String {
        format!("// {}\n", inert_line(line).replace("\\u", "\\ u"))
    }
}

pub(crate) fn mentions(step: &Step, call: &str) -> bool {
    matches!(step, Step::Statement(statement) if statement.text.contains(call))
}
