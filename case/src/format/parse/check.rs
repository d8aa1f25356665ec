//! The directives between `-CHECK` and `-END_CHECK`.

use std::collections::BTreeSet;

use gdbfuzz_graph::Row;

use super::Parser;
use crate::expected::{ACTUAL, EXPECTED};
use crate::format::directive::Directive;
use crate::format::lines::{expected, names, number, parameters, take_name, text, whole};
use crate::format::relation::{take_relation, take_term, take_tolerance};
use crate::format::source::Lines;
use crate::{Check, Place, Relation, Statement, Step, Term};

pub struct OpenCheck {
    pub check: Check,
    pub place: Place,
    /// The names of the check's results and tables so far.
    names: BTreeSet<String>,
}

impl Parser {
    pub fn check_line(
        &mut self,
        directive: Directive,
        argument: &str,
        lines: &mut Lines,
    ) -> Result<(), String> {
        let mut open = self.check.take().ok_or(format!("-{directive} belongs inside a -CHECK"))?;
        match directive {
            Directive::Source => {
                open.check.source.get_or_insert_default().query =
                    self.statement_text(argument, lines)?;
            }
            Directive::Table => {
                let mut count = argument;
                let name = open.define(take_name(&mut count)?)?;
                open.check.tables.push((name, self.exact_rows(number(count.trim())?, lines)?));
            }
            Directive::Allow => {
                open.check.tolerance = open.check.tolerance.or(whole(argument, take_tolerance)?)
            }
            Directive::Assume => open.check.assumptions.push(open.relation(argument)?),
            Directive::Expect => open.check.expectations.push(open.relation(argument)?),
            Directive::Witness => {
                let witness = whole(argument, take_term)?;
                open.require(witness.terms())?;
                open.check.witnesses.push(witness);
            }
            Directive::Explain => {
                for name in names(argument)? {
                    if open.check.statements().all(|it| it.name.as_ref() != Some(&name)) {
                        let name = Term::Named(name);
                        return Err(format!("no statement above, in this check, is named {name}"));
                    }
                    open.check.explained.push(name);
                }
            }
            Directive::EndCheck => {
                whole(argument, |_| Ok(()))?;
                return self.add(open.check.into(), open.place);
            }
            _ => source_line(&mut open.check, directive, argument)?,
        }
        self.check = Some(open);
        Ok(())
    }
}

impl OpenCheck {
    pub fn new(oracle: String, place: Place) -> OpenCheck {
        OpenCheck { check: Check { oracle, ..Check::default() }, place, names: BTreeSet::new() }
    }

    pub fn add(&mut self, step: Step) -> Result<(), String> {
        if let Step::Statement(Statement { name: Some(name), .. }) = &step {
            self.define(name.clone())?;
        }
        self.check.steps.push(step);
        Ok(())
    }

    /// Adds a statement, and the expectation that it returns these rows.
    pub fn expect_rows(
        &mut self,
        statement: Statement,
        rows: Vec<Row>,
        in_order: bool,
        suffix: &str,
    ) -> Result<(), String> {
        let (actual, expected) = (format!("{ACTUAL}{suffix}"), format!("{EXPECTED}{suffix}"));
        let relation = if in_order { Relation::Sequence } else { Relation::Equal };
        self.check.expectations.push(relation(actual.as_str().into(), expected.as_str().into()));
        self.add(Statement { name: Some(actual), ..statement }.into())?;
        let name = self.define(expected)?;
        self.check.tables.push((name, rows));
        Ok(())
    }

    fn define(&mut self, name: String) -> Result<String, String> {
        if self.names.insert(name.clone()) {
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
        match terms.find(|term| matches!(term, Term::Named(name) if !self.names.contains(name))) {
            Some(term) => Err(format!("no result or table above, in this check, is named {term}")),
            None => Ok(()),
        }
    }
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
