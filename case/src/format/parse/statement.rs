//! A statement, and the directives between it and its result.

use std::sync::Arc;

use gdbfuzz_graph::Parameters;

use super::Parser;
use super::answer::Outcome;
use super::check::OpenCheck;
use crate::format::directive::{Directive, Role};
use crate::format::lines::{expected, file_name, is_word_part, parameters, take_name, text, whole};
use crate::format::source::Lines;
use crate::format::{RESULT_ORACLE, ROWS_ORACLE};
use crate::suite::Syntax;
use crate::text::without_mark;
use crate::{Answer, Check, Comparison, Expected, Notation, Place, Side, Statement};

const NO_RESULT: &str = "the statement needs a result, such as ---- ok";

impl Parser {
    pub fn statement(
        &mut self,
        directive: Directive,
        first: &str,
        lines: &mut Lines,
    ) -> Result<(), String> {
        let mut place = lines.place();
        let (connection, first) = self.connection(first, lines.syntax)?;
        let text =
            self.statement_text(first, lines).inspect_err(|_| self.fail_at(place.clone()))?;
        let mut statement = Statement { connection, ..Statement::write(text, Parameters::new()) };
        let comparison = self.modifiers(&mut statement, lines)?;
        let may_lack_a_result = lines.syntax == Syntax::Kuzu
            && directive == Directive::Statement
            && comparison == Comparison { notation: Notation::Kuzu, ..Comparison::default() };
        match lines.peek() {
            Some(line) if line.starts_with("----") => {}
            Some(_) if may_lack_a_result => return self.add(statement.into(), place),
            Some(_) => {
                lines.next_directive()?;
                return Err(format!("{NO_RESULT}, before this line"));
            }
            None => return Err(NO_RESULT.into()),
        }
        let (outcome, result) = self.outcome(comparison, lines)?;
        place.result = Some(lines.result_at(result));
        self.add_statement(statement, outcome, comparison, place)
    }

    /// Each line of a file is a statement, and all have the one result.
    pub fn batch(&mut self, argument: &str, lines: &mut Lines) -> Result<(), String> {
        let place = lines.place();
        let (connection, argument) = self.connection(argument, lines.syntax)?;
        let name = file_name(argument).ok_or_else(|| expected("<FILE>: and a name", argument))?;
        let path = self.or_flaw(self.beside(name, lines, &["test/statements", ""]), lines)?;
        let batch = path.map_or(Ok(String::new()), |path| self.read_other(&path))?;
        if batch.trim().is_empty() && self.case()?.flaw.is_none() {
            return Err(format!("{name} holds no statement"));
        }
        let mut model =
            Statement { connection, ..Statement::write(String::new(), Parameters::new()) };
        let comparison = self.modifiers(&mut model, lines)?;
        lines.peek().filter(|line| line.starts_with("----")).ok_or(NO_RESULT)?;
        let start = lines.remainder().bytes();
        let (outcome, _) = self.outcome(comparison, lines)?;
        let result_bytes = start - lines.remainder().bytes();
        for line in without_mark(&batch).lines().map(str::trim).filter(|line| !line.is_empty()) {
            self.variables.charge(result_bytes)?;
            let statement =
                Statement { text: self.expand_statement(line, lines.syntax)?, ..model.clone() };
            self.add_statement(statement, outcome.clone(), comparison, place.clone())?;
        }
        Ok(())
    }

    fn add_statement(
        &mut self,
        mut statement: Statement,
        outcome: Outcome,
        comparison: Comparison,
        place: Place,
    ) -> Result<(), String> {
        let mut answers = match outcome {
            Outcome::Named { name, writes } => {
                (statement.name, statement.writes) = (Some(name), statement.writes && writes);
                return self.add(statement.into(), place);
            }
            Outcome::Answers(answers) => answers,
        };
        let in_order = comparison.in_order;
        match &mut answers[..] {
            [Answer::Ok] => self.add(statement.into(), place),
            [Answer::Rows(rows)]
                if comparison == Comparison { in_order, ..Comparison::default() } =>
            {
                let rows = std::mem::take(rows);
                if let Some(open) = &mut self.check {
                    let suffix = format!("_{}", open.check.steps.len() + 1);
                    return open.expect_rows(statement, rows, in_order, &suffix);
                }
                let mut open = OpenCheck::new(ROWS_ORACLE.into(), place);
                open.expect_rows(statement, rows, in_order, "")?;
                self.add(open.check.into(), open.place)
            }
            _ => {
                // Kuzu's files may ask for an order where there are no rows.
                let comparison = match answers.iter().any(Answer::has_rows) {
                    true => comparison,
                    false => Comparison { notation: comparison.notation, ..Comparison::default() },
                };
                statement.expected = Some(Arc::new(Expected { answers, comparison }));
                if self.check.is_some() {
                    return self.add(statement.into(), place);
                }
                let (oracle, steps) = (RESULT_ORACLE.into(), vec![statement.into()]);
                self.add(Check { oracle, steps, ..Check::default() }.into(), place)
            }
        }
    }

    /// Takes `[name]` off the front.
    fn connection<'a>(
        &self,
        text: &'a str,
        syntax: Syntax,
    ) -> Result<(Option<String>, &'a str), String> {
        let parts = text.strip_prefix('[').and_then(|text| text.split_once(']'));
        let Some((name, rest)) = parts.filter(|(name, _)| name.chars().all(is_word_part)) else {
            return Ok((None, text));
        };
        match syntax {
            _ if self.connections.contains(name) => Ok((Some(name.into()), rest.trim_start())),
            Syntax::Kuzu if name == "conn_default" => Ok((None, rest.trim_start())),
            Syntax::Gdbfuzz(1) => Ok((None, text)),
            _ => Err(format!("no -CREATE_CONNECTION above, in this case, names {name}")),
        }
    }

    pub fn statement_text(&mut self, first: &str, lines: &mut Lines) -> Result<String, String> {
        if first.starts_with('\'') && lines.syntax != Syntax::Kuzu {
            return text(first);
        }
        let statement = match lines.syntax {
            Syntax::Kuzu => on_one_line(first, lines),
            Syntax::Gdbfuzz(_) => {
                let all: Vec<_> =
                    [first].into_iter().chain(std::iter::from_fn(|| lines.next_text())).collect();
                let is_ending = |end: char| end == ';' || end.is_whitespace();
                all.join("\n").trim_end_matches(is_ending).into()
            }
        };
        match statement.trim_start() {
            // One of Kuzu's tests is of the error that this gives.
            "" if lines.syntax != Syntax::Kuzu => Err("the statement is empty".into()),
            statement => self.expand_statement(statement, lines.syntax),
        }
    }

    fn modifiers(
        &mut self,
        statement: &mut Statement,
        lines: &mut Lines,
    ) -> Result<Comparison, String> {
        let mut notation =
            if lines.syntax == Syntax::Kuzu { Notation::Kuzu } else { Notation::Exact };
        // A condition is the statement's own only if a result follows.
        let is_own = |lines: &Lines, directive: Directive| match directive.role() {
            Role::Modifier | Role::Comparison => true,
            Role::Condition => {
                let mut ahead = lines.clone();
                ahead.next();
                matches!(directive, Directive::EncodedJoin | Directive::Enumerate)
                    || ahead.peek().is_some_and(|line| line.starts_with("----"))
            }
            _ => directive == Directive::Parallelism,
        };
        while lines.peek().and_then(Directive::of_line).is_some_and(|it| is_own(lines, it)) {
            match lines.next_directive()?.ok_or(NO_RESULT)? {
                (Directive::Parameters, map) => {
                    statement.parameters.extend(parameters(&self.expand_row(map, lines.syntax)?)?);
                }
                (Directive::Operation, words) => statement.operation = Some(text(words)?),
                (Directive::On, side) => statement.side = self::side(side)?,
                (Directive::Connection, name) => {
                    statement.connection = Some(whole(name, take_name)?)
                }
                (Directive::ReadOnly, rest) => statement.writes = whole(rest, |_| Ok(false))?,
                (Directive::Notation, name) => {
                    notation = name.parse().map_err(|_| expected("exact or kuzu", name))?;
                }
                (it @ Directive::Parallelism, count) => self.step(it, count, lines)?,
                (it, rest) if it.role() == Role::Condition => self.condition(it, rest, lines)?,
                (it, rest) => self.compare(it, rest)?,
            }
        }
        Ok(Comparison { notation, ..self.comparison.take().unwrap_or_default() })
    }

    pub fn compare(&mut self, directive: Directive, argument: &str) -> Result<(), String> {
        let comparison = self.comparison.get_or_insert_default();
        *match directive {
            Directive::CheckOrder => &mut comparison.in_order,
            Directive::CheckColumnNames => &mut comparison.column_names,
            _ => &mut comparison.precision,
        } = whole(argument, |_| Ok(true))?;
        Ok(())
    }
}

/// Joins the lines just as Kuzu's runner does, since an error may quote the statement with an offset.
fn on_one_line(first: &str, lines: &mut Lines) -> String {
    let mut statement = with_single_spaces(first);
    let mut previous = None;
    while let Some(line) = lines.next_text() {
        // On one line, a comment would swallow the rest.
        if previous.unwrap_or(first).contains("//") {
            statement.push('\n');
        } else if previous.is_some() || !line.starts_with(char::is_whitespace) {
            statement.push(' ');
        }
        statement.push_str(line);
        previous = Some(line);
    }
    statement
}

/// Collapses each run of white space that stands outside a string.
fn with_single_spaces(line: &str) -> String {
    let (mut spaced, mut quote, mut is_escaped) = (String::new(), None, false);
    for character in line.chars() {
        match (quote, character) {
            (None, ' ' | '\t') if spaced.ends_with(' ') => continue,
            (None, '\t') => {
                spaced.push(' ');
                continue;
            }
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
        spaced.push(character);
    }
    spaced
}

fn side(argument: &str) -> Result<Side, String> {
    match argument.to_ascii_lowercase().as_str() {
        "main" => Ok(Side::Main),
        "against" => Ok(Side::Against),
        "both" => Ok(Side::Both),
        _ => Err(expected("main, against or both", argument)),
    }
}
