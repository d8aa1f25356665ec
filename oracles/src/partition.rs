//! A predicate is true, false or null of each row. So the rows without a filter are the rows where
//! P, and those where NOT P, and those where P IS NULL.
//!
//! Sound where the WHERE only drops rows, and as far as the rest of the query treats rows one by
//! one. The query is cut short at the first DISTINCT, aggregate, SKIP or LIMIT after the filter.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_cypher::ast::{Expr, UnaryOp};
use gdbfuzz_generators::Form;

use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::Draft;
use crate::support::edits::{distributing, spliced};
use crate::support::soundness::filters_rows;

pub const ORACLE: Oracle = Oracle {
    name: "partition",
    summary: "Rows without a filter = rows where P + rows where NOT P + rows where P IS NULL",
    uses_evaluator: false,
    form: Form::Filtered,
    stage: Stage::Reads,
    rules: &[Rule::new("where", Sites::Clauses, partition)],
};

fn partition(draft: &mut Draft, site: usize) -> Option<()> {
    draft.survives_departures = true;
    let clauses = draft.subject.clauses()?;
    let clause = clauses.get(site).filter(|clause| filters_rows(clause))?;
    let test = clause.filter()?.clone();
    let clauses = distributing(clauses, site)?;
    let mut rows = |name: &str, test: Option<Expr>| {
        draft.read(name, &spliced(&clauses, site..site + 1, &[clause.filtered(test)]))
    };
    let negated = test.clone().unary(UnaryOp::Not);
    // A bare pattern is a test only under a connective. NOT P is null exactly when P is.
    let nullable = if matches!(test, Expr::Pattern(_)) { negated.clone() } else { test.clone() };

    let all = rows("all", None)?;
    let kept = rows("kept", Some(test))?;
    let dropped = rows("dropped", Some(negated))?;
    let unknown = rows("unknown", Some(nullable.unary(UnaryOp::IsNull)))?;

    draft.witness(kept.clone());
    draft.witness(Term::Sum(vec![dropped.clone(), unknown.clone()]));
    draft.expect(Relation::Equal(all, Term::Sum(vec![kept, dropped, unknown])));
    Some(())
}
