//! The judge: whether a check's relations hold between the rows that came back.

mod answer;
mod bag;
mod isomorphism;
mod likeness;
mod order;
mod pairing;
mod same_graph;
mod term;

use std::collections::BTreeMap;

use gdbfuzz_graph::Row;

use crate::{Check, Relation, Statement, Term, Tolerance};
pub(crate) use answer::{hash_text, precise_line, tidy};
use likeness::Likeness;
use term::Bags;

/// The rows of a check's statements, by name.
pub type Results = BTreeMap<String, Vec<Row>>;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Holds {
        informative: bool,
    },
    /// There is a mismatch for each expectation that does not hold, in the check's order.
    Fails {
        informative: bool,
        mismatches: Vec<Mismatch>,
    },
    Void(Void),
}

/// Why results that all arrived say nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Void {
    #[error("the assumption {} does not hold", .0.relation)]
    Assumption(Box<Mismatch>),
    #[error("no rows are named {0}")]
    UnknownName(String),
    #[error("a row lacks a column that the relation needs")]
    MissingColumn,
    #[error("rows that look alike may be distinct")]
    Indistinct,
    #[error("the comparison would take too long")]
    Budget,
}

/// A relation that does not hold. The rows of a graph are its nodes and its one-hop paths.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub relation: Relation,
    pub left: Vec<Row>,
    /// Empty for `Sorted`.
    pub right: Vec<Row>,
    /// Rows of `left` that have no partner. If only the order is wrong: the first rows out of
    /// place. If two graphs differ only in how like elements are joined: none.
    pub only_left: Vec<Row>,
    /// Rows of `right` that have no partner. There are none for `Within` and `Sorted`.
    pub only_right: Vec<Row>,
}

pub fn judge(check: &Check, results: &Results) -> Verdict {
    verdict(check, Bags { results, tables: &check.tables }).unwrap_or_else(Verdict::Void)
}

/// Whether the check could have failed on these rows.
pub fn is_informative(check: &Check, results: &Results) -> bool {
    has_witnesses(check, Bags { results, tables: &check.tables }) == Ok(true)
}

fn has_witnesses(check: &Check, bags: Bags) -> Result<bool, Void> {
    let has_rows = |all: bool, witness| Ok(all & !bags.rows(witness)?.is_empty());
    let can_fail = !check.witnesses.is_empty() || check.statements().any(Statement::must_fail);
    check.witnesses.iter().try_fold(can_fail, has_rows)
}

fn verdict(check: &Check, bags: Bags) -> Result<Verdict, Void> {
    for assumption in &check.assumptions {
        if let Some(mismatch) = compare(assumption, bags, check.tolerance)? {
            return Err(Void::Assumption(Box::new(mismatch)));
        }
    }
    let informative = has_witnesses(check, bags)?;
    let (mut mismatches, mut void) = (Vec::new(), None);
    for expectation in &check.expectations {
        match compare(expectation, bags, check.tolerance) {
            Ok(mismatch) => mismatches.extend(mismatch),
            Err(reason) => void = Some(reason),
        }
    }
    if !mismatches.is_empty() {
        return Ok(Verdict::Fails { informative, mismatches });
    }
    void.map_or(Ok(Verdict::Holds { informative }), Err)
}

fn compare(
    relation: &Relation,
    bags: Bags,
    mut tolerance: Tolerance,
) -> Result<Option<Mismatch>, Void> {
    // Of 1 and 1.0, either may stand for both once they are made distinct.
    tolerance.number_form |= relation.terms().any(|term| matches!(term, Term::Distinct(_)));
    let likeness = Likeness::new(tolerance);
    let (left, right) = relation.sides();
    let mut left = bags.rows(left)?;
    let mut right = right.map_or(Ok(Vec::new()), |right| bags.rows(right))?;
    let difference = match relation {
        Relation::Equal(..) => bag::difference(&left, &right, &likeness).if_any(),
        Relation::Within(..) => {
            let difference = bag::difference(&left, &right, &likeness);
            bag::Difference { only_right: Vec::new(), ..difference }.if_any()
        }
        Relation::Sequence(..) => order::sequence_difference(&left, &right, &likeness),
        Relation::Sorted(_, keys) => order::first_unsorted(&left, keys, &likeness)?,
        Relation::SameGraph(..) => {
            let graphs = same_graph::Graphs::read(&left, &right)?;
            if graphs.are_same(&likeness)? {
                return Ok(None);
            }
            [left, right] = graphs.pictures();
            Some(bag::difference(&left, &right, &likeness))
        }
    };
    let Some(bag::Difference { only_left, only_right }) = difference else { return Ok(None) };
    if likeness.is_exhausted() {
        return Err(Void::Budget);
    }
    let mismatch = Mismatch { relation: relation.clone(), left, right, only_left, only_right };
    if bags.may_be_indistinct(&mismatch, &likeness)? {
        return Err(Void::Indistinct);
    }
    Ok(Some(mismatch))
}
