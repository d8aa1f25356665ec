//! A case as text to paste into the Gremlin console. It opens a graph of its own.

use gdbfuzz_case::{Statement, Step};
use gdbfuzz_graph::notation::inert_line;

pub(crate) struct Console {
    /// Sets `graph` to a new, empty one.
    pub opening: String,
    /// Follows each write.
    pub commit: &'static str,
    /// Defines `awaitIndexes(isDisabling)`, if the engine builds indexes in the background.
    pub await_indexes: Option<&'static str>,
}

impl Console {
    pub const ADVICE: &str = "Paste it into the Gremlin console. It opens a graph of its own.";

    pub fn script(&self, steps: &[Step]) -> String {
        let opening = format!("{}\ng = graph.traversal()\n", self.opening);
        let waiting = self.await_indexes.filter(|_| steps.contains(&Step::AwaitIndexes));
        let mut text = format!("{opening}{}", waiting.unwrap_or_default());
        let mut is_disabling = false;
        for step in steps.iter().skip_while(|step| **step == Step::Reset) {
            match step {
                Step::Statement(Statement { text: script, name, writes, .. }) => {
                    text.extend(name.iter().map(|name| Console::comment(&format!("{name}:"))));
                    text += &format!("{script}\n{}", if *writes { self.commit } else { "" });
                    is_disabling = mentions(step, "DISABLE_INDEX");
                }
                Step::Reset => text += &opening,
                Step::AwaitIndexes if waiting.is_some() => {
                    text += if is_disabling { "awaitIndexes(true)\n" } else { "awaitIndexes()\n" };
                }
                _ => {}
            }
        }
        text
    }

    /// Groovy 2 reads a Unicode escape even in a comment, and one may stand for a line end.
    pub fn comment(line: &str) -> String {
        format!("// {}\n", inert_line(line).replace("\\u", "\\ u"))
    }
}

pub(crate) fn mentions(step: &Step, call: &str) -> bool {
    matches!(step, Step::Statement(statement) if statement.text.contains(call))
}
