use std::collections::BTreeSet;
use std::str::FromStr;

use gdbfuzz_graph::notation::parse_row;
use gdbfuzz_graph::{Parameters, Row, Value};

use super::directive::Directive;
use super::lines::{Lines, expected, number, split_word, take, take_list, take_name, text, whole};
use super::relation::{take_leeway, take_relation, take_term};
use super::{ACTUAL, EXPECTED, FORMAT_VERSION, ParseError, ROWS_ORACLE};
use crate::{Case, CaseFile, Check, Header, Relation, Side, Statement, Step, Term};

impl FromStr for CaseFile {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<CaseFile, ParseError> {
        let mut parser = Parser { lines: Lines::new(text) };
        parser.file().map_err(|cause| ParseError { line: parser.lines.number, cause })
    }
}

/// An error is its cause. It is about the line that was read last.
struct Parser<'a> {
    lines: Lines<'a>,
}

/// The rows after `---- N`.
struct ExpectedRows {
    rows: Vec<Row>,
    in_order: bool,
}

impl<'a> Parser<'a> {
    fn file(&mut self) -> Result<CaseFile, String> {
        let header = self.header()?;
        let mut cases: Vec<Case> = Vec::new();
        while let Some((directive, argument)) = self.directive()? {
            if directive == Directive::Case {
                cases.push(Case { name: text(argument)?, steps: Vec::new() });
                continue;
            }
            let case = cases.last_mut().ok_or("expected -CASE and a name before the first step")?;
            case.steps.push(match directive {
                Directive::Check => self.check(text(argument)?)?.into(),
                _ => match self.step(directive, argument)? {
                    (Step::Statement(statement), Some(rows)) => rows_check(statement, rows).into(),
                    (step, _) => step,
                },
            });
        }
        if cases.is_empty() {
            return Err("the file has no -CASE".into());
        }
        Ok(CaseFile { header, cases })
    }

    fn directive(&mut self) -> Result<Option<(Directive, &'a str)>, String> {
        let Some(line) = self.lines.next() else { return Ok(None) };
        let (word, argument) = split_word(line.trim_start());
        match word.strip_prefix('-') {
            Some(name) if name.starts_with(char::is_alphabetic) => {
                Ok(Some((Directive::named(name)?, argument)))
            }
            Some(name) if name.starts_with("---") => Err("this result has no -STATEMENT".into()),
            _ => Err(expected("a directive such as -STATEMENT", line)),
        }
    }

    fn next_is(&mut self, wanted: &[Directive]) -> bool {
        let name = self.lines.peek().and_then(|line| split_word(line).0.strip_prefix('-'));
        name.and_then(|name| name.parse().ok()).is_some_and(|next| wanted.contains(&next))
    }

    /// The version comes first, so that a newer file is refused before anything in it puzzles us.
    fn version(&mut self) -> Result<(), String> {
        let mut line = self.lines.next().unwrap_or_default();
        if !take(&mut line, "-FORMAT") || !take(&mut line, "gdbfuzz") {
            return Err(format!("a case file starts with -FORMAT gdbfuzz {FORMAT_VERSION}"));
        }
        match number(line.trim())? {
            1..=FORMAT_VERSION => Ok(()),
            0 => Err("format versions start at 1".into()),
            newer => Err(format!(
                "the file has format {newer}, and this gdbfuzz reads up to {FORMAT_VERSION}: \
                 upgrade gdbfuzz"
            )),
        }
    }

    fn header(&mut self) -> Result<Header, String> {
        self.version()?;
        let mut header = Header::default();
        let mut seen = Vec::new();
        while self.lines.peek() != Some("--") {
            let (directive, argument) =
                self.directive()?.ok_or("the header must end with a line that reads --")?;
            if seen.contains(&directive) && directive != Directive::EngineOption {
                return Err(format!("there is already a -{directive}"));
            }
            seen.push(directive);
            header_line(&mut header, directive, argument)?;
        }
        self.lines.next();
        Ok(header)
    }

    fn check(&mut self, oracle: String) -> Result<Check, String> {
        let mut check = Check { oracle, ..Check::default() };
        let mut names = Names::default();
        while !self.next_is(&[Directive::Check, Directive::Case]) {
            let Some((directive, argument)) = self.directive()? else { break };
            match directive {
                Directive::EndCheck => return whole(argument, |_| Ok(check)),
                Directive::Source => {
                    check.source.get_or_insert_default().query = self.statement_text(argument)?;
                }
                Directive::SourceParameters
                | Directive::Rule
                | Directive::Features
                | Directive::Shape => source_line(&mut check, directive, argument)?,
                Directive::Table => {
                    let mut count = argument;
                    let name = names.define(take_name(&mut count)?)?;
                    check.tables.push((name, self.rows(number(count.trim())?)?));
                }
                Directive::Allow => check.leeway = check.leeway.or(whole(argument, take_leeway)?),
                Directive::Assume => check.assumptions.push(names.relation(argument)?),
                Directive::Expect => check.expectations.push(names.relation(argument)?),
                Directive::Witness => {
                    let witness = whole(argument, take_term)?;
                    names.require(witness.terms())?;
                    check.witnesses.push(witness);
                }
                _ => match self.step(directive, argument)? {
                    (Step::Statement(statement), Some(rows)) => {
                        let suffix = format!("_{}", check.steps.len() + 1);
                        names.define(format!("{ACTUAL}{suffix}"))?;
                        names.define(format!("{EXPECTED}{suffix}"))?;
                        expect_rows(&mut check, statement, rows, &suffix);
                    }
                    (step, _) => {
                        if let Step::Statement(Statement { name: Some(name), .. }) = &step {
                            names.define(name.clone())?;
                        }
                        check.steps.push(step);
                    }
                },
            }
        }
        Ok(check)
    }

    fn step(
        &mut self,
        directive: Directive,
        argument: &str,
    ) -> Result<(Step, Option<ExpectedRows>), String> {
        use Directive::*;
        let step = match directive {
            Statement => return self.statement(argument),
            Clear => Step::Clear,
            Reset => Step::Reset,
            AwaitIndexes => Step::AwaitIndexes,
            Reloaddb | NewDatabase | Command | DataFile | Log => {
                return Ok((super::control::parse(directive, argument)?.into(), None));
            }
            Parameters | On | ReadOnly | CheckOrder => {
                return Err(format!("-{directive} belongs between a -STATEMENT and its result"));
            }
            Source | SourceParameters | Rule | Features | Shape | Table | Allow | Assume
            | Expect | Witness | EndCheck => {
                return Err(format!("-{directive} belongs inside a -CHECK"));
            }
            _ => return Err(format!("-{directive} belongs in the header, above the --")),
        };
        whole(argument, |_| Ok((step, None)))
    }

    fn statement(&mut self, first: &str) -> Result<(Step, Option<ExpectedRows>), String> {
        const NO_RESULT: &str = "the statement needs a result, such as ---- ok";
        let mut statement = Statement::write(self.statement_text(first)?, Parameters::new());
        let mut in_order = false;
        while !self.lines.peek().ok_or(NO_RESULT)?.starts_with("----") {
            match self.directive()?.ok_or(NO_RESULT)? {
                (Directive::Parameters, map) => statement.parameters.extend(parameters(map)?),
                (Directive::On, side) => statement.side = self::side(side)?,
                (Directive::ReadOnly, rest) => statement.writes = whole(rest, |_| Ok(false))?,
                (Directive::CheckOrder, rest) => in_order = whole(rest, |_| Ok(true))?,
                _ => return Err(format!("{NO_RESULT}, before this line")),
            }
        }
        let mut result = &self.lines.next().unwrap_or("----").trim_start()[4..];
        if let Ok(count) = result.trim().parse() {
            return Ok((
                statement.into(),
                Some(ExpectedRows { rows: self.rows(count)?, in_order }),
            ));
        }
        let is_ok = take(&mut result, "ok");
        if take(&mut result, "as") {
            statement.name = Some(whole(result, take_name)?);
            statement.writes &= is_ok;
        } else if !is_ok || !result.is_empty() {
            return Err(expected("ok, as NAME, ok as NAME or a number of rows", result));
        }
        if in_order {
            return Err("-CHECK_ORDER needs a result with rows, such as ---- 2".into());
        }
        Ok((statement.into(), None))
    }

    fn statement_text(&mut self, first: &str) -> Result<String, String> {
        if first.starts_with('\'') {
            return text(first);
        }
        let mut statement = first.to_string();
        while let Some(line) = self.lines.next_text() {
            statement.push('\n');
            statement.push_str(line);
        }
        match statement.trim_start().trim_end_matches(|end: char| end == ';' || end.is_whitespace())
        {
            "" => Err("the statement is empty".into()),
            statement => Ok(statement.into()),
        }
    }

    fn rows(&mut self, count: usize) -> Result<Vec<Row>, String> {
        let mut rows = Vec::new();
        while let Some(line) = self.lines.next_text() {
            if rows.len() == count {
                return Err(format!("there are more rows than the {count} announced"));
            }
            rows.push(match line.trim() {
                "|" => Row::new(),
                line => parse_row(line).map_err(|error| error.to_string())?,
            });
        }
        if rows.len() < count {
            return Err(format!("the rows end after {} of the {count} announced", rows.len()));
        }
        Ok(rows)
    }
}

fn header_line(header: &mut Header, directive: Directive, argument: &str) -> Result<(), String> {
    let Header { engine, against, engine_options, origin } = header;
    match directive {
        Directive::Engine => *engine = Some(text(argument)?),
        Directive::Against => *against = Some(text(argument)?),
        Directive::EngineOption => {
            let mut rest = argument;
            let key = take_name(&mut rest)?;
            if !take(&mut rest, "=") {
                return Err(expected("KEY=VALUE", argument));
            }
            engine_options.push((key, text(rest.trim())?));
        }
        Directive::Gdbfuzz => origin.get_or_insert_default().gdbfuzz_version = text(argument)?,
        Directive::Dialect => origin.get_or_insert_default().dialect = text(argument)?,
        Directive::Seed => origin.get_or_insert_default().seed = number(argument)?,
        Directive::Iteration => origin.get_or_insert_default().iteration = number(argument)?,
        Directive::Oracles => origin.get_or_insert_default().oracles = names(argument)?,
        Directive::Focus => origin.get_or_insert_default().focus = names(argument)?,
        Directive::Without => origin.get_or_insert_default().without = names(argument)?,
        Directive::Preset => origin.get_or_insert_default().preset = Some(text(argument)?),
        Directive::Format => return Err("there is already a -FORMAT".into()),
        _ => return Err(format!("expected a line that reads -- before -{directive}")),
    }
    Ok(())
}

fn source_line(check: &mut Check, directive: Directive, argument: &str) -> Result<(), String> {
    let source = check.source.as_mut().ok_or(format!("-{directive} belongs after a -SOURCE"))?;
    match directive {
        Directive::SourceParameters => source.parameters.extend(parameters(argument)?),
        Directive::Rule => source.rule = text(argument)?,
        Directive::Features => source.features = names(argument)?,
        _ => {
            let shape = u64::from_str_radix(argument, 16);
            source.shape = shape.map_err(|_| expected("16 hexadecimal digits", argument))?;
        }
    }
    Ok(())
}

fn names(argument: &str) -> Result<Vec<String>, String> {
    whole(argument, |text| take_list(text, take_name))
}

fn parameters(argument: &str) -> Result<Parameters, String> {
    match argument.parse::<Value>().map_err(|error| error.to_string())? {
        Value::Map(entries) => Ok(Parameters::clone(&entries)),
        _ => Err(expected("a map such as {p: 1}", argument)),
    }
}

fn side(argument: &str) -> Result<Side, String> {
    match argument.to_ascii_lowercase().as_str() {
        "main" => Ok(Side::Main),
        "against" => Ok(Side::Against),
        "both" => Ok(Side::Both),
        _ => Err(expected("main, against or both", argument)),
    }
}

fn rows_check(statement: Statement, rows: ExpectedRows) -> Check {
    let mut check = Check { oracle: ROWS_ORACLE.into(), ..Check::default() };
    expect_rows(&mut check, statement, rows, "");
    check
}

fn expect_rows(check: &mut Check, statement: Statement, rows: ExpectedRows, suffix: &str) {
    let (actual, expected) = (format!("{ACTUAL}{suffix}"), format!("{EXPECTED}{suffix}"));
    let relation = if rows.in_order { Relation::Sequence } else { Relation::Equal };
    check.expectations.push(relation(actual.as_str().into(), expected.as_str().into()));
    check.steps.push(Statement { name: Some(actual), ..statement }.into());
    check.tables.push((expected, rows.rows));
}

/// The names of a check's results and tables so far.
#[derive(Default)]
struct Names(BTreeSet<String>);

impl Names {
    fn define(&mut self, name: String) -> Result<String, String> {
        if self.0.insert(name.clone()) {
            Ok(name)
        } else {
            Err(format!("this check already has rows named {}", Term::Named(name)))
        }
    }

    fn relation(&self, argument: &str) -> Result<Relation, String> {
        let relation = whole(argument, take_relation)?;
        self.require(relation.terms())?;
        Ok(relation)
    }

    fn require<'a>(&self, mut terms: impl Iterator<Item = &'a Term>) -> Result<(), String> {
        match terms.find(|term| matches!(term, Term::Named(name) if !self.0.contains(name))) {
            Some(term) => Err(format!("no result or table above, in this check, is named {term}")),
            None => Ok(()),
        }
    }
}
