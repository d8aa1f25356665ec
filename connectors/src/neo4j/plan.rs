//! The plan in the summary of an EXPLAIN, as text.

use gdbfuzz_graph::{Properties, Value};

use super::socket::text;

/// One operator on each line, indented below the one that it feeds.
pub(super) fn text_of(summary: &Properties) -> Option<String> {
    let Value::Map(root) = summary.get("plan")? else { return None };
    let (mut lines, mut pending) = (Vec::new(), vec![(0, root)]);
    while let Some((depth, operator)) = pending.pop() {
        let kind = text(operator.get("operatorType"));
        let details = match operator.get("args") {
            Some(Value::Map(arguments)) => text(arguments.get("Details")),
            _ => String::new(),
        };
        // The name of the database follows each operator's.
        let kind = kind.split('@').next().unwrap_or_default();
        let details = details.replace('\n', " ");
        lines.push(format!("{}{kind} {details}", "    ".repeat(depth)).trim_end().to_string());
        if let Some(Value::List(children)) = operator.get("children") {
            for child in children.iter().rev() {
                if let Value::Map(child) = child {
                    pending.push((depth + 1, child));
                }
            }
        }
    }
    Some(lines.join("\n"))
}
