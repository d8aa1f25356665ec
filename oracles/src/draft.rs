//! A check in the making.
//!
//! The evaluator looks at every statement that goes in. It keeps out those whose answer the
//! language leaves open on this data, and tells what tolerance the rest need. It is never the judge
//! of an engine here.

use std::borrow::Cow;

use gdbfuzz_case::{
    Check, Relation, Results, Side, Source, Statement, Step, Term, Tolerance, Verdict,
    is_informative, judge,
};
use gdbfuzz_graph::{Parameters, Row};
use gdbfuzz_language::{Dialects, Evaluation, NoAnswer, Openness, Options, Reference};

/// Where the drafts of one language differ from those of another.
pub trait Drafting: Reference {
    /// Whether two results that each have a fixed order must have the same one.
    const COMPARES_ORDER: bool;

    /// The query that stands for a reading of the whole graph.
    const SCAN: &str;

    /// The engines that a check's writes go to.
    fn side_of_writes(dialects: &Dialects<Self>) -> Side;

    fn can_read_graph(_dialect: &Self::Dialect) -> bool {
        true
    }

    /// Reads the engine's graph, and gives the relation which says that it is the draft's.
    fn compare_graph(draft: &mut Draft<Self>, table: &str) -> Option<Relation>;

    /// The tolerance that every check of the subject needs, whatever the data.
    fn tolerance(_subject: Subject<Self>) -> Tolerance {
        Tolerance::default()
    }

    fn has_departures(_dialect: &Self::Dialect) -> bool {
        false
    }

    /// Whether the dialect has all that a derived query uses.
    fn is_in_dialect(_query: &Self::Query, _dialect: &Self::Dialect) -> bool {
        true
    }

    fn can_follow_hints(_query: &Self::Query, _store: &Self::Store) -> bool {
        true
    }

    /// Whether the query is valid and has one right answer whatever the data.
    fn is_deterministic(_query: &Self::Query, _dialect: &Self::Dialect) -> bool {
        false
    }

    fn is_informative(check: &Check, predicted: &Results) -> bool {
        is_informative(check, predicted)
    }
}

/// What a check is derived from.
pub struct Subject<'a, L: Reference> {
    pub dialects: &'a Dialects<L>,
    /// This is `None` if the evaluator could not follow the statements that made the database.
    pub store: Option<&'a L::Store>,
    pub original: &'a L::Query,
    /// The query without its hints, which a planner may be unable to follow in a variant.
    pub query: &'a L::Query,
    pub parameters: &'a Parameters,
    pub options: Options,
}

// Deriving these would ask that the query and the store are `Copy` too.
impl<L: Reference> Copy for Subject<'_, L> {}

impl<L: Reference> Clone for Subject<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, L: Reference> Subject<'a, L> {
    /// A query that is taken as it is, on a database that the evaluator knows.
    pub fn new(
        dialects: &'a Dialects<L>,
        store: &'a L::Store,
        query: &'a L::Query,
        parameters: &'a Parameters,
    ) -> Self {
        let options = Options::GENEROUS;
        Subject { dialects, store: Some(store), original: query, query, parameters, options }
    }

    pub(crate) fn dialect(&self) -> &'a L::Dialect {
        &self.dialects.main
    }
}

pub struct Draft<'a, L: Reference> {
    pub(crate) subject: Subject<'a, L>,
    /// The database after the steps so far.
    pub(crate) store: Option<Cow<'a, L::Store>>,
    pub(crate) check: Check,
    /// The evaluator's rows for each statement.
    predicted: Results,
    /// The results whose order is fixed.
    ordered: Vec<Term>,
    /// Whether a statement may raise an error, or the evaluator could not vouch for it.
    pub may_fail: bool,
    /// Whether the relation holds however an engine defines its operators and patterns.
    pub(crate) survives_departures: bool,
    /// The statement that stands for the check in a finding, if that is not the subject.
    pub(crate) source_query: Option<String>,
}

impl<'a, L: Drafting> Draft<'a, L> {
    pub(crate) fn new(subject: Subject<'a, L>) -> Self {
        Draft {
            subject,
            store: subject.store.map(Cow::Borrowed),
            check: Check { tolerance: L::tolerance(subject), ..Check::default() },
            predicted: Results::new(),
            ordered: Vec::new(),
            may_fail: false,
            source_query: None,
            survives_departures: !L::has_departures(subject.dialect()),
        }
    }

    pub(crate) fn evaluate(
        &self,
        query: &L::Query,
        parameters: &Parameters,
    ) -> Option<Result<Evaluation<L>, NoAnswer>> {
        let (store, subject) = (self.store.as_deref()?, self.subject);
        Some(L::evaluate(query, store, parameters, subject.dialect(), subject.options))
    }

    /// The evaluator's answer with the subject's parameters, unless the language leaves it open.
    pub(crate) fn predict(&self, query: &L::Query) -> Option<Evaluation<L>> {
        let answer = self.evaluate(query, self.subject.parameters)?.ok()?;
        answer.open.undetermined.is_none().then_some(answer)
    }

    /// Adds a query that has one right bag of rows, with the subject's parameters.
    pub(crate) fn read(&mut self, name: &str, query: &L::Query) -> Option<Term> {
        self.read_with(name, query, self.subject.parameters)
    }

    pub(crate) fn read_with(
        &mut self,
        name: &str,
        query: &L::Query,
        parameters: &Parameters,
    ) -> Option<Term> {
        let dialect = self.subject.dialect();
        // Whoever wrote the subject itself vouches for it.
        if query != self.subject.original && !L::is_in_dialect(query, dialect) {
            return None;
        }
        match self.evaluate(query, parameters) {
            Some(Ok(answer)) if answer.open.undetermined.is_none() => match answer.open.uncut {
                None => self.send(self.statement(name, query, parameters), query, &answer),
                Some(_) => None,
            },
            Some(Err(NoAnswer::TooCostly)) => None,
            // The stand-ins show whether the check is likely to say something.
            Some(Ok(answer))
                if answer.open.undetermined == Some(Openness::STAND_IN)
                    && L::is_deterministic(query, dialect) =>
            {
                self.send(self.statement(name, query, parameters), query, &answer)
            }
            _ if self.survives_departures && L::is_deterministic(query, dialect) => {
                self.may_fail = true;
                self.step(self.statement(name, query, parameters));
                Some(name.into())
            }
            _ => None,
        }
    }

    /// Adds a query or a write whose answer the caller already has from `predict`.
    pub(crate) fn send_predicted(
        &mut self,
        name: &str,
        query: &L::Query,
        answer: &Evaluation<L>,
    ) -> Option<Term> {
        self.send(self.statement(name, query, self.subject.parameters), query, answer)
    }

    fn send(
        &mut self,
        statement: Statement,
        query: &L::Query,
        answer: &Evaluation<L>,
    ) -> Option<Term> {
        if !L::can_follow_hints(query, self.store.as_deref()?) {
            return None;
        }
        if let Some(store) = &answer.store {
            self.store = Some(Cow::Owned(store.clone()));
        }
        Some(self.record(statement, answer))
    }

    /// Adds a named statement, and takes note of what the evaluator answers to it.
    pub(crate) fn record(&mut self, statement: Statement, answer: &Evaluation<L>) -> Term {
        let name = statement.name.clone().unwrap_or_default();
        self.step(statement);
        self.note(&name, answer)
    }

    /// Takes note of what the evaluator answers to the statement of this name.
    pub(crate) fn note(&mut self, name: &str, answer: &Evaluation<L>) -> Term {
        self.may_fail |= answer.open.may_fail;
        self.allow(answer.open.tolerance);
        if answer.open.ordered {
            self.ordered.push(name.into());
        }
        self.predicted.insert(name.into(), answer.table.rows.clone());
        name.into()
    }

    /// Adds steps whose statement of this name has the answer that `other` has.
    pub(crate) fn record_like(&mut self, other: &Term, name: &str, steps: Vec<Step>) {
        if let Term::Named(other) = other
            && let Some(rows) = self.predicted.get(other)
        {
            self.predicted.insert(name.into(), rows.clone());
        }
        self.check.steps.extend(steps);
    }

    /// Adds a write whose rows are of no interest.
    pub(crate) fn write(&mut self, query: &L::Query, parameters: &Parameters) -> Option<()> {
        let answer = self.evaluate(query, parameters)?.ok()?;
        if answer.open.undetermined.is_some() {
            return None;
        }
        self.store = Some(Cow::Owned(answer.store?));
        self.step(Statement { name: None, ..self.statement("", query, parameters) });
        Some(())
    }

    pub(crate) fn statement(&self, name: &str, query: &L::Query, all: &Parameters) -> Statement {
        let (text, writes) = (L::print(query, self.subject.dialect()), L::writes(query));
        let side = if writes { L::side_of_writes(self.subject.dialects) } else { Side::Main };
        Statement { writes, side, ..Statement::read(name, text, L::used_parameters(query, all)) }
    }

    pub(crate) fn step(&mut self, step: impl Into<Step>) {
        self.check.steps.push(step.into());
    }

    /// Adds rows that are known beforehand.
    pub(crate) fn table(&mut self, name: &str, rows: Vec<Row>) -> Term {
        self.check.tables.push((name.into(), rows));
        name.into()
    }

    pub(crate) fn assume(&mut self, relation: Relation) {
        self.check.assumptions.push(relation);
    }

    pub(crate) fn expect(&mut self, relation: Relation) {
        self.check.expectations.push(relation);
    }

    /// Expects the same rows, which is informative if there are any.
    pub(crate) fn expect_equal(&mut self, reference: Term, other: Term) {
        self.witness(reference.clone());
        if L::COMPARES_ORDER && self.ordered.contains(&reference) && self.ordered.contains(&other) {
            self.expect(Relation::Sequence(reference, other));
        } else {
            self.expect(Relation::Equal(reference, other));
        }
    }

    /// The check is informative only if `term` has rows.
    pub(crate) fn witness(&mut self, term: Term) {
        self.check.witnesses.push(term);
    }

    pub(crate) fn allow(&mut self, tolerance: Tolerance) {
        self.check.tolerance = self.check.tolerance.or(tolerance);
    }

    /// Whether the dialect's departures break the relation on this data. The rules are sound in
    /// the language as it is defined, but not in each of its variants: where `1 = '1'`, say.
    pub(crate) fn is_broken_by_departures(&self) -> bool {
        !self.survives_departures
            && matches!(judge(&self.check, &self.predicted), Verdict::Fails { .. })
    }

    /// Whether the check will be informative on a correct engine.
    pub fn is_informative(&self) -> bool {
        L::is_informative(&self.check, &self.predicted)
    }

    /// The check, and the database that it leaves if that has changed.
    pub fn finish(self, oracle: &str, rule: &str, source: &Source) -> (Check, Option<L::Store>) {
        let parameters = self.subject.parameters.clone();
        let query = self.source_query.unwrap_or_else(|| source.query.clone());
        let source = Some(Source { rule: rule.into(), query, parameters, ..source.clone() });
        let changed = match self.store {
            Some(Cow::Owned(store)) => Some(store),
            _ => None,
        };
        (Check { oracle: oracle.into(), source, ..self.check }, changed)
    }
}
