//! Filtering on P keeps the rows for which a projected P is true. A planner can push a filter into
//! a scan or an index, but has to compute a column row by row.
//!
//! Sound where the WHERE only drops rows. The query is cut short after that clause.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_cypher::ast::{Expr, UnaryOp};
use gdbfuzz_generators::Form;

use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::Draft;
use crate::support::edits::listing;
use crate::support::soundness::filters_rows;

pub const ORACLE: Oracle = Oracle {
    name: "norec",
    summary: "Filtering on P keeps the rows for which the projected P is true",
    uses_evaluator: false,
    form: Form::Filtered,
    stage: Stage::Reads,
    rules: &[Rule::new("where", Sites::Clauses, norec)],
};

fn norec(draft: &mut Draft, site: usize) -> Option<()> {
    draft.survives_departures = true;
    let clauses = draft.subject.clauses()?;
    let clause = clauses.get(site).filter(|clause| filters_rows(clause))?;
    let column = match clause.filter()?.clone() {
        // A bare pattern is a test only under a connective.
        pattern @ Expr::Pattern(_) => pattern.unary(UnaryOp::Not).unary(UnaryOp::Not),
        test => test,
    };
    let unfiltered = [&clauses[..site], &[clause.filtered(None)]].concat();

    let filtered = draft.read("filtered", &listing(&clauses[..=site], None)?)?;
    let projected = Box::new(draft.read("projected", &listing(&unfiltered, Some(column))?)?);

    draft.witness(Term::True(projected.clone()));
    draft.witness(Term::NotTrue(projected.clone()));
    draft.expect(Relation::Equal(filtered, Term::True(projected)));
    Some(())
}
