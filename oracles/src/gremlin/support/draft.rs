//! A check in the making. The evaluator runs each statement first, and declines one that fails,
//! blows up or has several right answers.

use gdbfuzz_case::{Check, Relation, Results, Side, Source, Statement, Step, Term, Verdict, judge};
use gdbfuzz_graph::{Parameters, Row};
use gdbfuzz_gremlin::ast::{self, Kind, Line, Plain, Script, Traversal, kind_after};
use gdbfuzz_gremlin::{Answer, Dialect, Options, Store, evaluate, features_of, shape};

use crate::gremlin::oracle::Dialects;

/// The script that a check is derived from, and the database that it runs on.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub dialects: &'a Dialects,
    pub store: &'a Store,
    pub script: &'a Script,
    pub options: Options,
}

impl<'a> Subject<'a> {
    pub fn dialect(&self) -> &'a Dialect {
        &self.dialects.main
    }

    /// The traversal that gives the script's value, if the script leaves nothing behind.
    pub fn steps(&self) -> Option<&'a [ast::Step]> {
        self.script.answer().filter(|_| !self.script.writes()).map(|run| run.steps.as_slice())
    }

    /// The script with other steps in place of that traversal, and with lines just before them.
    pub fn varied(&self, before: Option<Line>, steps: &[ast::Step]) -> Script {
        let mut steps: Traversal = steps.to_vec();
        // An element cannot be read once its transaction has ended.
        let is_last = self.script.answer_at() == self.script.lines.len().checked_sub(1);
        if !is_last && matches!(kind_after(&steps), Some(Kind::Element(_))) {
            steps.push(Plain::ValueMap.into());
        }
        self.script.answering(before, steps)
    }
}

impl Dialects {
    /// A write goes to every engine.
    pub fn writing(&self, script: &Script) -> Statement {
        let side = if self.against.is_some() { Side::Both } else { Side::Main };
        Statement { side, ..Statement::write(script.to_string(), Parameters::new()) }
    }
}

pub struct Draft<'a> {
    pub subject: Subject<'a>,
    /// The database after the steps so far.
    pub store: Store,
    pub check: Check,
    /// What the evaluator expects. It tells whether the check will be informative, and no more.
    predicted: Results,
    /// The results whose order is fixed.
    ordered: Vec<Term>,
}

impl<'a> Draft<'a> {
    pub fn new(subject: Subject<'a>) -> Draft<'a> {
        let (check, predicted, ordered) = Default::default();
        Draft { subject, store: subject.store.clone(), check, predicted, ordered }
    }

    pub fn predict(&self, script: &Script) -> Option<Answer> {
        let answer = evaluate(script, &self.store, self.subject.dialect(), self.subject.options);
        answer.ok().filter(|answer| answer.open.undetermined.is_none())
    }

    /// Sends the subject with these steps as its traversal.
    pub fn read(&mut self, name: &str, steps: &[ast::Step]) -> Option<Term> {
        self.read_script(name, &self.subject.varied(None, steps))
    }

    pub fn read_script(&mut self, name: &str, script: &Script) -> Option<Term> {
        let answer = self.predict(script).filter(Answer::is_settled)?;
        Some(self.send(Statement::read(name, script.to_string(), Parameters::new()), &answer))
    }

    /// Sends a named statement whose answer is already predicted.
    pub fn send(&mut self, statement: Statement, answer: &Answer) -> Term {
        let name = statement.name.clone().unwrap_or_default();
        self.check.leeway = self.check.leeway.or(answer.open.leeway);
        self.predicted.insert(name.clone(), answer.table.rows.clone());
        self.ordered.extend(answer.open.ordered.then(|| Term::Named(name.clone())));
        self.check.steps.push(statement.into());
        Term::Named(name)
    }

    pub fn write(&mut self, script: &Script) -> Option<()> {
        self.store = self.predict(script)?.store?;
        self.check.steps.push(self.subject.dialects.writing(script).into());
        Some(())
    }

    pub fn reset(&mut self) {
        self.store = Store::default();
        self.check.steps.push(Step::Reset);
    }

    pub fn table(&mut self, name: &str, rows: Vec<Row>) -> Term {
        self.check.tables.push((name.into(), rows));
        name.into()
    }

    pub fn expect(&mut self, relation: Relation) {
        self.check.expectations.push(relation);
    }

    pub fn witness(&mut self, term: Term) {
        self.check.witnesses.push(term);
    }

    /// In the same order too, where that of both is fixed.
    pub fn expect_same(&mut self, reference: Term, other: Term) {
        let is_ordered = self.ordered.contains(&reference) && self.ordered.contains(&other);
        self.witness(reference.clone());
        self.expect(if is_ordered { Relation::Sequence } else { Relation::Equal }(
            reference, other,
        ));
    }

    pub fn is_promising(&self) -> bool {
        matches!(
            judge(&self.check, &self.predicted),
            Verdict::Holds { informative: true } | Verdict::Fails { informative: true, .. }
        )
    }

    /// The check, and the database after it.
    pub fn finish(self, oracle: &str, rule: &str) -> (Check, Store) {
        let script = self.subject.script;
        let source = Source {
            rule: rule.into(),
            query: script.to_string(),
            features: features_of(script).iter().map(ToString::to_string).collect(),
            shape: shape(script),
            ..Source::default()
        };
        (Check { oracle: oracle.into(), source: Some(source), ..self.check }, self.store)
    }
}
