//! Filtering on P keeps the rows for which a projected P is true. A planner can push a filter into
//! a scan or an index, but has to compute a column row by row.
//!
//! The rule is sound where the WHERE only drops rows. The query is cut short after that clause.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_cypher::Cypher;
use gdbfuzz_cypher::ast::{Expr, UnaryOp};
use gdbfuzz_generators::Form;

use super::support::{CLAUSES, filters_rows, listing};
use crate::draft::Draft;
use crate::oracle::{Oracle, PLAIN};
use crate::rule::{Rule, RuleSet};

/// This is non-optimizing reference engine construction, NoREC (Rigger and Su, ESEC/FSE 2020).
pub const ORACLE: Oracle = Oracle {
    name: "norec",
    summary: "Filtering on P keeps the rows for which the projected P is true",
    form: Form::Filtered,
    ..PLAIN
};

pub const RULES: RuleSet<Cypher> = RuleSet::new(&ORACLE, &[Rule::new("where", CLAUSES, by_where)]);

fn by_where(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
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
