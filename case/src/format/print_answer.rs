//! Writes a statement's result, for a file of either syntax.

use gdbfuzz_graph::Value;
use gdbfuzz_graph::notation::{Quoted, is_inert};
use itertools::Itertools;

use super::lines::{can_be_a_row, file_name, is_ignored, is_structure};
use crate::judge::{hash_text, tidy};
use crate::suite::Syntax;
use crate::{Answer, Message, Notation, RowText, kuzu_line};

/// `None` if Kuzu's syntax, which has no quoting, would not read it back.
pub fn answer_lines(answer: &Answer, notation: Notation, syntax: Syntax) -> Option<Vec<String>> {
    let (kind, lines) = match answer {
        Answer::Ok => ("ok".into(), Vec::new()),
        Answer::Count(count) => (format!("count {count}"), Vec::new()),
        Answer::Hash { count, digest } => ("hash".into(), vec![hash_text(*count, digest)]),
        Answer::Rows(rows) if syntax == Syntax::Kuzu && notation == Notation::Kuzu => {
            let lines = rows.iter().map(|row| kuzu_line(row).trim_end().to_string()).collect_vec();
            let reads_back = |line: &String| {
                is_plain(line) && can_be_a_row(line) && file_name(line.trim_start()).is_none()
            };
            (rows.len().to_string(), lines.iter().all(reads_back).then_some(lines)?)
        }
        Answer::Rows(rows) => {
            (rows.len().to_string(), rows.iter().map(|row| RowText(row).to_string()).collect())
        }
        Answer::Cells(rows) => {
            let line = |row: &Vec<String>| {
                RowText(&row.iter().map(|cell| Value::from(cell.as_str())).collect_vec())
                    .to_string()
            };
            (format!("cells {}", rows.len()), rows.iter().map(line).collect())
        }
        Answer::Error { phase, message } => {
            let pattern = matches!(message, Message::Pattern(_)).then(|| "regex".to_string());
            let options = phase.iter().map(ToString::to_string).chain(pattern).join(", ");
            let kind =
                if options.is_empty() { "error".into() } else { format!("error({options})") };
            let lines = match message {
                Message::Any => Vec::new(),
                Message::Exact(text) => message_lines(&tidy(text), syntax)?,
                Message::Pattern(text) => message_lines(text, syntax)?,
            };
            (kind, lines)
        }
    };
    Some([format!("---- {kind}")].into_iter().chain(lines).collect())
}

/// Whether it stays one line, with no variable in it and nothing that a terminal would act on.
fn is_plain(line: &str) -> bool {
    !line.contains("${") && !line.contains(|each: char| each.is_control() && each != '\t')
}

fn message_lines(message: &str, syntax: Syntax) -> Option<Vec<String>> {
    let is_text = |line: &str| {
        is_plain(line) && line.trim_end() == line && !is_ignored(line) && !is_structure(line)
    };
    let lines =
        message.split('\n').all(is_text).then(|| message.lines().map(String::from).collect());
    if syntax == Syntax::Kuzu {
        return lines;
    }
    let is_bare =
        !message.starts_with('\'') && message.chars().all(|it| it == '\n' || is_inert(it));
    lines.filter(|_| is_bare).or_else(|| Some(vec![Quoted(message).to_string()]))
}

/// A result as a file in Kuzu's syntax states it, if it can.
pub fn kuzu_result(answer: &Answer) -> Option<Vec<String>> {
    answer_lines(answer, Notation::Kuzu, Syntax::Kuzu)
}
