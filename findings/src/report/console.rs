//! A Gremlin case as text to paste into the Gremlin console. It opens a graph of its own.

use gdbfuzz_case::{Header, Statement, Step};
use gdbfuzz_connectors::janusgraph::{AWAIT_INDEXES, opening_statement};

use super::inert;

pub(super) fn statements(steps: Vec<Step>, header: &Header) -> String {
    // Only JanusGraph has a schema, and TinkerGraph stands in for any other server.
    let is_janusgraph = header.engine.as_ref().is_some_and(|name| name.contains("janusgraph"))
        || steps.iter().any(|step| mentions(step, "openManagement") || mentions(step, "tx()"));
    let (opening, commit) = match is_janusgraph {
        true => (opening_statement(&header.engine_options), "g.tx().commit()\n"),
        false => ("graph = TinkerGraph.open()".into(), ""),
    };
    let opening = format!("{opening}\ng = graph.traversal()\n");
    let waits = is_janusgraph && steps.contains(&Step::AwaitIndexes);
    let mut text = format!("{opening}{}", if waits { AWAIT_INDEXES } else { "" });
    let mut is_disabling = false;
    for step in steps.iter().skip_while(|step| **step == Step::Reset) {
        match step {
            Step::Statement(Statement { text: script, name, writes, .. }) => {
                text.extend(name.iter().map(|name| comment(&format!("{name}:"))));
                text += &format!("{script}\n{}", if *writes { commit } else { "" });
                is_disabling = mentions(step, "DISABLE_INDEX");
            }
            Step::Reset => text += &opening,
            Step::AwaitIndexes if waits => {
                text += if is_disabling { "awaitIndexes(true)\n" } else { "awaitIndexes()\n" };
            }
            _ => {}
        }
    }
    text
}

/// Groovy 2 reads a Unicode escape even here, and one may stand for a line end.
pub(super) fn comment(line: &str) -> String {
    format!("// {}\n", inert(line).replace("\\u", "\\ u"))
}

fn mentions(step: &Step, call: &str) -> bool {
    matches!(step, Step::Statement(statement) if statement.text.contains(call))
}
