//! Goes on with a draft while its engine is fuzzed, as SQLancer++ does (Zhong and Rigger, 2025).
//!
//! A construct that is refused whenever it is used is switched off. A refusal of constructs that
//! the engine has all taken elsewhere is left to be a finding, as is any error that does not blame
//! the statement. Crashes, hangs and wrong answers never come here.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use gdbfuzz_case::{Failure, FailureKind, Side, Statement, Step};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_cypher::ast::Statement::Query;
use gdbfuzz_cypher::{Cypher, Dialect, constructs_of};
use gdbfuzz_language::{Language, Reference, Refused, stable_hash};
use gdbfuzz_replay::{Alarm, Confirmed, Evidence, Executor, Lost, Reducer, Suspect, Symptom};

use crate::Draft;
use crate::wording::{blames_itself, blames_the_statement, narrow_rule, refuses};

/// A construct is switched off once so many different queries have been refused for it.
const REFUSALS: usize = 3;
const REDUCTION_STEPS: u64 = 400;
const STATEMENTS_REMEMBERED: usize = 1 << 20;

pub struct Learner {
    pub draft: Draft,
    /// The hashes of the statements whose constructs are among the accepted ones.
    seen: HashSet<String>,
    doubts: BTreeMap<String, Doubt>,
}

/// A construct that has been refused each time so far, but not often.
struct Doubt {
    smallest: String,
    /// The error, without its particulars.
    error: String,
    queries: BTreeSet<String>,
    /// It is a finding after all if the construct is ever accepted.
    first: Suspect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lesson {
    /// The failure is the engine's fault.
    None,
    /// The draft accounts for it, or will if it comes again.
    Old,
    /// The draft has been changed to account for it.
    New,
}

impl Learner {
    pub fn new(draft: Draft) -> Learner {
        Learner { draft, seen: HashSet::new(), doubts: BTreeMap::new() }
    }

    /// The statement and its error, if the alarm is for one that might be no fault.
    pub fn may_excuse(alarm: &Alarm) -> Option<(&Statement, &Failure)> {
        let Symptom::InternalError(failure) = &alarm.symptom else { return None };
        let is_listed = failure.kind != FailureKind::Internal && !blames_itself(failure);
        let is_open = alarm.side == Side::Main && (is_listed || blames_the_statement(failure));
        Some((alarm.statement.as_ref().filter(|_| is_open)?, failure))
    }

    /// Notes a statement that was answered. Gives the failures that this shows to be faults.
    pub fn accept(&mut self, statement: &Statement) -> Vec<Suspect> {
        if self.seen.len() >= STATEMENTS_REMEMBERED {
            self.seen.clear();
        }
        if !self.seen.insert(stable_hash(&statement.text).to_string()) {
            return Vec::new();
        }
        let constructs = constructs_in(&statement.text, &self.draft.dialect);
        let cleared = constructs.iter().filter_map(|it| self.doubts.remove(it));
        let faults = cleared.map(|doubt| doubt.first).collect();
        self.draft.accepted.extend(constructs);
        faults
    }

    /// The constructs that are switched off.
    pub fn refused(&self) -> &[Refused] {
        match &self.draft.dialect {
            AnyDialect::Cypher(dialect) => &dialect.refused,
            AnyDialect::Gremlin(dialect) => &dialect.refused,
        }
    }

    /// The constructs that were used too seldom to be switched off.
    pub fn doubted(&self) -> Vec<Refused> {
        let entry = |(construct, doubt): (&String, &Doubt)| Refused {
            construct: construct.clone(),
            statement: doubt.smallest.clone(),
        };
        self.doubts.iter().map(entry).collect()
    }

    /// `language` is that of the dialect which the executor's referee has.
    pub fn examine(
        &mut self,
        executor: &mut Executor,
        language: &dyn Language,
        suspect: &Suspect,
    ) -> Result<Lesson, Box<Lost>> {
        let (Some((statement, failure)), None) =
            (Learner::may_excuse(&suspect.alarm), suspect.step().departure())
        else {
            return Ok(Lesson::None);
        };
        let kind = match failure.kind {
            FailureKind::Internal => {
                self.draft.dialect.classify(&failure.code, &failure.message).kind
            }
            listed => listed,
        };
        let constructs = constructs_in(&statement.text, &self.draft.dialect);
        if kind != FailureKind::Internal
            && self.refused().iter().any(|it| constructs.contains(&it.construct))
        {
            return Ok(Lesson::Old);
        }
        let evidence = suspect.isolated();
        if kind == FailureKind::Internal {
            match self.as_bad_input(failure, statement, &evidence.setup) {
                Some(lesson) => return Ok(lesson),
                None if !refuses(failure) => return Ok(Lesson::None),
                None => {}
            }
        }
        let (error, unproven) =
            (suspect.alarm.symptom.normalized(), &constructs - &self.draft.accepted);
        let is_its_doubt = |it: &&String| self.doubts.get(*it).is_some_and(|it| it.error == error);
        let construct = match unproven.iter().find(is_its_doubt) {
            Some(construct) => Some(construct.clone()),
            None if unproven.is_empty() => None,
            None => self.doubt(executor, language, suspect, evidence)?,
        };
        Ok(construct.map_or(Lesson::None, |it| self.count(&it, suspect, failure, kind)))
    }

    /// Lists the error as one for bad input, if the evaluator cannot vouch for this statement's.
    /// It is then still a fault wherever the evaluator can.
    fn as_bad_input(
        &mut self,
        failure: &Failure,
        statement: &Statement,
        setup: &[Step],
    ) -> Option<Lesson> {
        let mut dialect = Dialect::clone(&*self.draft.dialect.cypher()?);
        let is_listed =
            dialect.input_errors.iter().any(|it| it.matches(&failure.code, &failure.message));
        if !is_listed {
            dialect.input_errors.push(narrow_rule(failure)?);
        }
        if !Cypher::excuses(failure, statement, Some(setup), &dialect) {
            return None;
        }
        self.draft.dialect = dialect.into();
        Some(if is_listed { Lesson::Old } else { Lesson::New })
    }

    /// Reduces the failure, and gives a construct of the small statement that was never accepted.
    fn doubt(
        &mut self,
        executor: &mut Executor,
        language: &dyn Language,
        suspect: &Suspect,
        evidence: Evidence,
    ) -> Result<Option<String>, Box<Lost>> {
        let mut reducer = Reducer::new(executor, language, REDUCTION_STEPS);
        let reduced = reducer.reduce(&Confirmed::assumed(evidence));
        reducer.finish()?;
        let Evidence { setup, alarm, .. } = reduced.evidence;
        // An error that needs data is no refusal.
        let needs_no_data = language.graph_after(&setup).is_some_and(|it| it.nodes.is_empty());
        let Some(smallest) = alarm.statement.filter(|_| needs_no_data) else { return Ok(None) };
        let unproven = &constructs_in(&smallest.text, &self.draft.dialect) - &self.draft.accepted;
        // A feature, or a short name, is the more general.
        let is_feature = |name: &String| language.features().iter().any(|it| it.name == *name);
        let Some(construct) = unproven.into_iter().min_by_key(|it| (!is_feature(it), it.len()))
        else {
            return Ok(None);
        };
        self.doubts.entry(construct.clone()).or_insert_with(|| Doubt {
            smallest: smallest.text,
            error: suspect.alarm.symptom.normalized(),
            queries: BTreeSet::new(),
            first: suspect.isolated().into(),
        });
        Ok(Some(construct))
    }

    /// Counts one more refusal of a construct that is in doubt.
    fn count(
        &mut self,
        construct: &str,
        suspect: &Suspect,
        failure: &Failure,
        kind: FailureKind,
    ) -> Lesson {
        let is_off = self.refused().iter().any(|it| it.construct == construct);
        let Some(doubt) = self.doubts.get_mut(construct) else { return Lesson::None };
        // The statements of one check, and the checks of one query, are the same use.
        doubt.queries.extend(suspect.step().subjects().pop().map(|it| it.text));
        if doubt.queries.len() < REFUSALS && !is_off {
            return Lesson::Old;
        }
        let entry = Refused { construct: construct.into(), statement: doubt.smallest.clone() };
        let (entry, rule) = (
            (!is_off).then_some(entry),
            narrow_rule(failure).filter(|_| kind == FailureKind::Internal),
        );
        self.doubts.remove(construct);
        match &mut self.draft.dialect {
            AnyDialect::Cypher(dialect) => {
                let dialect = Arc::make_mut(dialect);
                dialect.features.retain(|feature| feature.to_string() != construct);
                dialect.refused.extend(entry);
                dialect.refusals.extend(rule);
            }
            AnyDialect::Gremlin(dialect) => {
                let dialect = Arc::make_mut(dialect);
                dialect.features.retain(|feature| feature.to_string() != construct);
                dialect.refused.extend(entry);
                dialect.refusals.extend(rule);
            }
        }
        Lesson::New
    }
}

/// None if the text is no query. The constructs of Gremlin are its features.
pub(crate) fn constructs_in(text: &str, dialect: &AnyDialect) -> BTreeSet<String> {
    match dialect {
        AnyDialect::Cypher(dialect) => match dialect.read(text) {
            Ok(Query(query)) => constructs_of(&query),
            _ => BTreeSet::new(),
        },
        AnyDialect::Gremlin(_) => {
            let features = gdbfuzz_gremlin::parse(text).map(|it| gdbfuzz_gremlin::features_of(&it));
            features.iter().flatten().map(ToString::to_string).collect()
        }
    }
}
