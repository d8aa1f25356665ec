//! Puts what an engine answered in place of what a file expects, and leaves the rest of it alone.

use gdbfuzz_graph::{Table, Value};
use itertools::Itertools;

use super::ROWS_ORACLE;
use super::lines::{file_name, is_comment};
use super::print_answer::answer_lines;
use crate::judge::precise_line;
use crate::suite::{ResultLines, Syntax};
use crate::{
    Answer, Comparison, Expected, Failure, Message, Notation, Phase, Place, Relation, Step,
};

/// The text of a case file, with changes to some of its results.
pub struct Blessing<'a> {
    /// Each line keeps its line ending.
    lines: Vec<&'a str>,
    changes: Vec<(ResultLines, Vec<String>)>,
}

impl<'a> Blessing<'a> {
    pub fn new(text: &'a str) -> Blessing<'a> {
        Blessing { lines: text.split_inclusive('\n').collect(), changes: Vec::new() }
    }

    /// The lines that state `results`, in the form that the step's result has now.
    pub fn lines_for(
        &self,
        step: &Step,
        place: &Place,
        results: &[Result<Table, Failure>],
    ) -> Result<Vec<String>, &'static str> {
        let ResultLines { range, syntax, text } =
            place.result.as_ref().ok_or("it is not the result of a single statement")?;
        let is_unchanged =
            |old: &&[&str]| old.iter().map(|line| line.trim_end()).join("\n") == *text;
        let old =
            self.lines.get(range.clone()).filter(is_unchanged).ok_or("the file has changed")?;
        if old.iter().any(|line| line.contains("${")) {
            return Err("it has a variable");
        }
        if old.iter().any(|line| file_name(line.trim_start()).is_some()) {
            return Err("its rows are in another file");
        }
        let expected = expectation(step).ok_or("its check has a name for it")?;
        let mut lines = Vec::new();
        for (index, result) in results.iter().enumerate() {
            let (comparison, old) = (expected.comparison, expected.answer(index));
            let written = |answer: &Answer| answer_lines(answer, comparison.notation, *syntax);
            let answer = match comparison.mismatch(old, result.as_ref()) {
                None => old.clone(),
                Some(_) => answer_for(old, comparison, result),
            };
            // Rows that Kuzu's notation cannot hold, such as those with a line break, have a hash.
            let fallback = || written(&hash(comparison, result.as_ref().ok()?));
            lines
                .extend(written(&answer).or_else(fallback).ok_or("the message cannot be written")?);
        }
        Ok(lines)
    }

    pub fn replace(&mut self, place: &Place, lines: Vec<String>) {
        self.changes.extend(place.result.clone().map(|result| (result, lines)));
    }

    /// New lines take the margin and the line ending of those that they replace.
    pub fn into_text(mut self) -> String {
        let ending =
            if self.lines.first().is_some_and(|it| it.ends_with("\r\n")) { "\r\n" } else { "\n" };
        self.changes.sort_by_key(|(result, _)| result.range.start);
        let (mut text, mut next) = (String::new(), 0);
        for (ResultLines { range: place, syntax, .. }, lines) in &self.changes {
            text.extend(self.lines[next..place.start].iter().copied());
            // Among Kuzu's rows, what looks like a comment is a row.
            let old = self.lines[place.clone()].iter().copied();
            text.extend(old.filter(|line| *syntax != Syntax::Kuzu && is_comment(line)));
            let margin = self.lines[place.start].split("----").next().unwrap_or_default();
            let indented = |line: &String| {
                if line.is_empty() { String::new() } else { format!("{margin}{line}") }
            };
            text += &lines.iter().map(indented).collect::<Vec<_>>().join(ending);
            if self.lines[place.end - 1].ends_with('\n')
                || lines.last().is_some_and(String::is_empty)
            {
                text += ending;
            }
            next = place.end;
        }
        text.extend(self.lines[next..].iter().copied());
        text
    }
}

/// What a step that is one statement with its result expects.
fn expectation(step: &Step) -> Option<Expected> {
    let [Step::Statement(statement)] = step.parts() else { return None };
    match (step, &statement.expected) {
        (_, Some(expected)) => Some(Expected::clone(expected)),
        (Step::Check(check), None) if check.oracle == ROWS_ORACLE => {
            let in_order = matches!(check.expectations.first()?, Relation::Sequence(..));
            let answers = vec![Answer::Rows(check.tables.first()?.1.clone())];
            Some(Expected { answers, comparison: Comparison { in_order, ..Comparison::default() } })
        }
        _ => statement.name.is_none().then(Expected::default),
    }
}

fn answer_for(old: &Answer, comparison: Comparison, result: &Result<Table, Failure>) -> Answer {
    let table = match (result, old) {
        (Ok(table), _) => table,
        (Err(failure), Answer::Error { phase, message }) => {
            let is_right = message.fits(&failure.message);
            let message =
                if is_right { message.clone() } else { Message::Exact(failure.message.clone()) };
            return Answer::Error { phase: phase.map(|_| Phase::of(failure)), message };
        }
        (Err(failure), _) => {
            return Answer::Error { phase: None, message: Message::Exact(failure.message.clone()) };
        }
    };
    let mut rows = comparison.typed_rows(table);
    if comparison.notation == Notation::Kuzu {
        let line = if comparison.precision { precise_line } else { crate::kuzu_line };
        rows = rows.iter().map(|row| vec![Value::from(line(row))]).collect();
    }
    // Sorted, so that blessing gives the same file however the engine happens to order them.
    if !comparison.in_order {
        rows[usize::from(comparison.column_names)..].sort();
    }
    match old {
        Answer::Count(_) => Answer::Count(table.rows.len()),
        Answer::Hash { .. } => hash(comparison, table),
        Answer::Error { .. } if rows.is_empty() => Answer::Ok,
        _ => Answer::Rows(rows),
    }
}

fn hash(comparison: Comparison, table: &Table) -> Answer {
    Answer::Hash { count: table.rows.len(), digest: comparison.digest(table) }
}
