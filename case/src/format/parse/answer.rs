//! Reads a statement's results: each a line that starts with `----`, and what follows it.

use std::ops::Range;

use gdbfuzz_graph::notation::parse_quoted;
use gdbfuzz_graph::{Row, Value};

use super::Parser;
use super::answer_file;
use crate::format::lines::{
    can_be_a_row, exact_row, expected, file_name, is_ignored, is_structure, number, split_word,
    take, take_name, whole,
};
use crate::format::source::Lines;
use crate::row_text::KuzuText;
use crate::suite::Syntax;
use crate::{Answer, Comparison, Message, Notation, Phase};

#[derive(Clone)]
pub enum Outcome {
    /// `---- as NAME`.
    Named {
        name: String,
        writes: bool,
    },
    Answers(Vec<Answer>),
}

impl Parser {
    /// Also gives the lines that the results stand on.
    pub fn outcome(
        &mut self,
        comparison: Comparison,
        lines: &mut Lines,
    ) -> Result<(Outcome, Range<usize>), String> {
        let (mut answers, mut first, mut named) = (Vec::new(), None, None);
        while named.is_none() && lines.peek().is_some_and(|line| line.starts_with("----")) {
            let line = lines.next().unwrap_or_default();
            first.get_or_insert(lines.number - 1);
            let (margin, kind) = line.split_once("----").unwrap_or_default();
            let mut rest = kind;
            let is_ok = take(&mut rest, "ok");
            if answers.is_empty() && take(&mut rest, "as") {
                named = Some(Outcome::Named { name: whole(rest, take_name)?, writes: is_ok });
            } else {
                let kind = self.expand_row(kind.trim(), lines.syntax)?;
                answers.push(self.answer(&kind, margin, comparison, lines)?);
            }
        }
        let is_compared = comparison.in_order || comparison.column_names || comparison.precision;
        if is_compared && lines.syntax != Syntax::Kuzu && !answers.iter().any(Answer::has_rows) {
            return Err("-CHECK_ORDER and its like need a result with rows, such as ---- 2".into());
        }
        Ok((named.unwrap_or(Outcome::Answers(answers)), first.unwrap_or_default()..lines.number))
    }

    fn answer(
        &mut self,
        kind: &str,
        margin: &str,
        comparison: Comparison,
        lines: &mut Lines,
    ) -> Result<Answer, String> {
        let mut rest = kind;
        if let Ok(count) = kind.parse() {
            self.rows(count, margin, comparison.notation, lines)
        } else if kind.eq_ignore_ascii_case("ok") {
            Ok(Answer::Ok)
        } else if take(&mut rest, "count") {
            number(rest.trim()).map(Answer::Count)
        } else if take(&mut rest, "cells") {
            let cell = |value: Value| KuzuText(&value).to_string();
            let rows = self.exact_rows(number(rest.trim())?, lines)?;
            Ok(Answer::Cells(
                rows.into_iter().map(|row| row.into_iter().map(cell).collect()).collect(),
            ))
        } else if kind.eq_ignore_ascii_case("hash") {
            hash(lines.next_text().unwrap_or_default().trim())
        } else if take(&mut rest, "error") {
            self.error(rest, margin, lines)
        } else {
            Err(expected("ok, as NAME, ok as NAME, error, hash, count N or a number of rows", kind))
        }
    }

    fn rows(
        &mut self,
        count: usize,
        margin: &str,
        notation: Notation,
        lines: &mut Lines,
    ) -> Result<Answer, String> {
        if let Some(name) = lines.peek().and_then(file_name) {
            lines.next();
            let found = self.beside(name, lines, &["test/answers", ""]);
            let Some(path) = self.or_flaw(found, lines)? else { return Ok(Answer::Count(count)) };
            let text = self.read_other(&path)?;
            let answer = answer_file::parse(&path, &text, count, notation);
            let answer = answer.map_err(|cause| format!("{}: {cause}", path.display()));
            return Ok(self.or_flaw(answer, lines)?.unwrap_or(Answer::Count(count)));
        }
        if lines.syntax == Syntax::Kuzu && notation == Notation::Kuzu {
            return self.kuzu_rows(count, margin, lines);
        }
        if count > 0 && lines.syntax != Syntax::Gdbfuzz(1) && lines.peek().is_none_or(is_structure)
        {
            return Ok(Answer::Count(count));
        }
        self.exact_rows(count, lines).map(Answer::Rows)
    }

    pub fn exact_rows(&mut self, count: usize, lines: &mut Lines) -> Result<Vec<Row>, String> {
        let mut rows = Vec::new();
        while let Some(line) = lines.next_text() {
            if rows.len() == count {
                return Err(too_many(count));
            }
            rows.push(exact_row(&self.expand_row(line, lines.syntax)?)?);
        }
        if rows.len() < count { Err(too_few(rows.len(), count)) } else { Ok(rows) }
    }

    /// Any line is a row here: a blank one is a null, and one with `#` in front is a string.
    fn kuzu_rows(
        &mut self,
        count: usize,
        margin: &str,
        lines: &mut Lines,
    ) -> Result<Answer, String> {
        let start = lines.clone();
        let rows = std::iter::from_fn(|| lines.next_raw_if(can_be_a_row));
        let mut rows: Vec<_> = rows.take(count).collect();
        if rows.len() < count && rows.iter().all(|row| is_ignored(row)) {
            *lines = start;
            return Ok(Answer::Count(count));
        }
        // An editor may have dropped a blank last line.
        if rows.len() + 1 == count && lines.is_at_end_of_file() {
            rows.push("");
        }
        if rows.len() < count {
            return Err(too_few(rows.len(), count));
        }
        if lines.next_text().is_some() {
            return Err(too_many(count));
        }
        let row = |line: &str| {
            let line = self.expand_row(line.strip_prefix(margin).unwrap_or(line), Syntax::Kuzu)?;
            Ok(vec![line.into()])
        };
        rows.into_iter().map(row).collect::<Result<_, String>>().map(Answer::Rows)
    }

    fn error(&mut self, options: &str, margin: &str, lines: &mut Lines) -> Result<Answer, String> {
        let (mut phase, mut is_pattern) = (None, false);
        let words = options.split(|each: char| "(),-_ ".contains(each));
        for word in words.filter(|word| !word.is_empty()) {
            match word.to_ascii_lowercase().as_str() {
                "regex" => is_pattern = true,
                "compile" | "compiletime" => phase = Some(Phase::Compile),
                "run" | "runtime" => phase = Some(Phase::Runtime),
                "time" if phase.is_some() => {}
                _ => return Err(expected("regex, compile or runtime", word)),
            }
        }
        let mut message = Vec::new();
        while let Some(line) = lines.next_text() {
            message.push(line.strip_prefix(margin).unwrap_or(line));
        }
        let message = message.join("\n");
        let message = match lines.syntax {
            Syntax::Gdbfuzz(_) if message.starts_with('\'') => {
                whole(&message, |text| parse_quoted(text).map_err(|error| error.to_string()))?
            }
            syntax if is_pattern => {
                self.expand_with(&message, syntax, |path| regex::escape(&path))?
            }
            syntax => self.expand_value(&message, syntax)?,
        };
        let message = match (is_pattern, message.is_empty()) {
            (false, true) => Message::Any,
            (false, false) => Message::Exact(message),
            (true, true) => return Err("expected a regular expression on the next line".into()),
            (true, false) => match Message::compile(&message) {
                Ok(_) => Message::Pattern(message),
                Err(error) => return Err(format!("this is no regular expression: {error}")),
            },
        };
        Ok(Answer::Error { phase, message })
    }
}

/// Only the first and the last word count.
fn hash(line: &str) -> Result<Answer, String> {
    let (count, rest) = split_word(line);
    let digest = rest.split_whitespace().last().unwrap_or_default().to_ascii_lowercase();
    match count.parse() {
        Ok(count) if digest.len() == 32 && digest.bytes().all(|it| it.is_ascii_hexdigit()) => {
            Ok(Answer::Hash { count, digest })
        }
        _ => Err(expected("a number of rows and 32 hexadecimal digits", line)),
    }
}

fn too_many(count: usize) -> String {
    format!("there are more rows than the {count} announced")
}

fn too_few(found: usize, count: usize) -> String {
    format!("the rows end after {found} of the {count} announced")
}
