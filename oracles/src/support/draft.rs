//! A check in the making.
//!
//! The evaluator looks at every statement that goes in. It keeps out those whose answer the
//! language leaves open on this data, and tells what leeway the rest need. It is never the judge
//! of an engine here.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gdbfuzz_case::{
    Check, Leeway, Relation, Source, Statement, Step, Term, Verdict, is_informative, judge,
};
use gdbfuzz_cypher::ast::{Clause, Query};
use gdbfuzz_cypher::{Answer, Dialect, EvalError, Options, Store, evaluate, validate};
use gdbfuzz_graph::{Parameters, Row};

use super::edits::parameters_of;
use super::soundness::{has_unordered_list, hints_can_be_followed, is_settled_on_any_graph};
use crate::Dialects;

/// Budgets for a query on a small graph, and for one that is meant to be large.
pub const THRIFTY: Options = Options { steps: 30_000, rows: 600, choices: None };
pub const GENEROUS: Options = Options { steps: 600_000, rows: 10_000, choices: None };

/// What a check is derived from.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub dialects: &'a Dialects,
    /// `None` if the evaluator could not follow the statements that made it.
    pub store: Option<&'a Store>,
    pub original: &'a Query,
    /// The query without its hints, which a planner may be unable to follow in a variant.
    pub query: &'a Query,
    pub parameters: &'a Parameters,
    pub options: Options,
}

impl<'a> Subject<'a> {
    pub fn dialect(&self) -> &'a Dialect {
        &self.dialects.main
    }

    /// The clauses of a query without UNION.
    pub fn clauses(&self) -> Option<&'a [Clause]> {
        match self.query.branches.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }
}

pub struct Draft<'a> {
    pub subject: Subject<'a>,
    /// The state after the steps so far.
    pub store: Option<Cow<'a, Store>>,
    check: Check,
    /// The evaluator's rows for each name.
    predicted: BTreeMap<String, Vec<Row>>,
    /// Whether a statement may well raise an error, or the evaluator could not vouch for it.
    pub doubtful: bool,
    /// Whether the relation holds however an engine defines its operators and patterns.
    pub survives_departures: bool,
}

impl<'a> Draft<'a> {
    pub fn new(subject: Subject<'a>) -> Draft<'a> {
        let leeway = Leeway {
            float_digits: subject.dialect().float_digits,
            list_order: has_unordered_list(subject.query),
            number_form: false,
        };
        Draft {
            subject,
            store: subject.store.map(Cow::Borrowed),
            check: Check { leeway, ..Check::default() },
            predicted: BTreeMap::new(),
            doubtful: false,
            survives_departures: subject.dialect().departures.is_empty(),
        }
    }

    /// The evaluator's answer in the present state, unless the language leaves it open.
    pub fn predict(&self, query: &Query, parameters: &Parameters) -> Option<Answer> {
        let Subject { dialects, options, .. } = self.subject;
        let answer = evaluate(query, self.store.as_deref()?, parameters, &dialects.main, options);
        answer.ok().filter(|answer| answer.open.undetermined.is_none())
    }

    /// Adds a query that has one right bag of rows, with the subject's parameters.
    pub fn read(&mut self, name: &str, query: &Query) -> Option<Term> {
        self.read_with(name, query, self.subject.parameters)
    }

    pub fn read_with(
        &mut self,
        name: &str,
        query: &Query,
        parameters: &Parameters,
    ) -> Option<Term> {
        let dialect = self.subject.dialect();
        // The subject itself is the user's to vouch for.
        let is_derived = query != self.subject.original;
        (!is_derived || dialect.takes(query)).then_some(())?;
        let options = self.subject.options;
        let answer =
            self.store.as_deref().map(|store| evaluate(query, store, parameters, dialect, options));
        match answer {
            Some(Ok(answer)) if answer.open.undetermined.is_none() => {
                answer.open.uncut.is_none().then_some(())?;
                self.send(name, query, parameters, &answer)
            }
            Some(Err(EvalError::Budget)) => None,
            _ => {
                (self.survives_departures
                    && validate(query).is_ok()
                    && is_settled_on_any_graph(query, dialect))
                .then_some(())?;
                self.doubtful = true;
                self.step(Statement::read(
                    name,
                    dialect.spell(query),
                    parameters_of(query, parameters),
                ));
                Some(name.into())
            }
        }
    }

    /// Adds a query or a write whose answer the caller already has from `predict`.
    pub fn send(
        &mut self,
        name: &str,
        query: &Query,
        parameters: &Parameters,
        answer: &Answer,
    ) -> Option<Term> {
        let store = self.store.as_mut()?;
        hints_can_be_followed(query, store).then_some(())?;
        if let Some(graph) = &answer.graph {
            store.to_mut().graph = graph.clone();
        }
        self.doubtful |= answer.open.may_fail;
        self.allow(answer.open.leeway);
        self.predicted.insert(name.into(), answer.table.rows.clone());
        let statement = Statement::read(
            name,
            self.subject.dialect().spell(query),
            parameters_of(query, parameters),
        );
        self.step(Statement { writes: query.writes(), ..statement });
        Some(name.into())
    }

    /// Adds a write whose rows are of no interest.
    pub fn write(&mut self, query: &Query, parameters: &Parameters) -> Option<()> {
        let graph = self.predict(query, parameters)?.graph?;
        self.store.as_mut()?.to_mut().graph = graph;
        self.step(Statement::write(self.subject.dialect().spell(query), parameters.clone()));
        Some(())
    }

    /// Expects `variant` to return the rows of the subject.
    pub fn same_rows(&mut self, variant: &Query) -> Option<()> {
        (variant != self.subject.original).then_some(())?;
        let rewritten = self.read("rewritten", variant)?;
        let original = self.read("original", self.subject.original)?;
        self.expect_equal(original, rewritten);
        Some(())
    }

    /// Expects the same rows, which is informative if there are any.
    pub fn expect_equal(&mut self, reference: Term, other: Term) {
        self.witness(reference.clone());
        self.expect(Relation::Equal(reference, other));
    }

    pub fn step(&mut self, step: impl Into<Step>) {
        self.check.steps.push(step.into());
    }

    /// Rows that are known beforehand.
    pub fn table(&mut self, name: &str, rows: Vec<Row>) -> Term {
        self.predicted.insert(name.into(), rows.clone());
        self.check.tables.push((name.into(), rows));
        name.into()
    }

    pub fn assume(&mut self, relation: Relation) {
        self.check.assumptions.push(relation);
    }

    pub fn expect(&mut self, relation: Relation) {
        self.check.expectations.push(relation);
    }

    /// The check is informative only if `term` has rows.
    pub fn witness(&mut self, term: Term) {
        self.check.witnesses.push(term);
    }

    pub fn allow(&mut self, leeway: Leeway) {
        self.check.leeway = self.check.leeway.or(leeway);
    }

    /// Whether the dialect's departures break the relation on this data. The rules are sound in
    /// the language as it is defined, but not in each of its variants: where `1 = '1'`, say.
    pub fn is_upset_by_departures(&self) -> bool {
        !self.survives_departures
            && matches!(judge(&self.check, &self.predicted), Verdict::Fails { .. })
    }

    pub fn rounds_floats(&self) -> bool {
        self.check.leeway.float_digits.is_some()
    }

    /// Whether the check will be informative on a correct engine.
    pub fn is_promising(&self) -> bool {
        is_informative(&self.check, &self.predicted)
    }

    /// The check, and the state that it leaves if that has changed.
    pub fn finish(self, oracle: &str, rule: &str, source: &Source) -> (Check, Option<Store>) {
        let parameters = self.subject.parameters.clone();
        let source = Some(Source { rule: rule.into(), parameters, ..source.clone() });
        let changed = match self.store {
            Some(Cow::Owned(store)) => Some(store),
            _ => None,
        };
        (Check { oracle: oracle.into(), source, ..self.check }, changed)
    }
}
