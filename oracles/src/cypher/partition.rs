//! A predicate is true, false or null of each row, so the complements of P are NOT P and P IS NULL.
//! The query is cut short at the first DISTINCT, aggregate, SKIP or LIMIT after the filter.

use gdbfuzz_cypher::Cypher;
use gdbfuzz_cypher::ast::{Expr, UnaryOp};

use super::support::{CLAUSES, distributing, filters_rows, spliced};
use crate::draft::Draft;
use crate::partition;
use crate::rule::{Rule, RuleSet};

pub const RULES: RuleSet<Cypher> =
    RuleSet::new(&partition::ORACLE, &[Rule::new("where", CLAUSES, by_where)]);

fn by_where(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let clause = clauses.get(site).filter(|clause| filters_rows(clause))?;
    let test = clause.filter()?.clone();
    let clauses = distributing(clauses, site)?;
    let with = |test| spliced(&clauses, site..site + 1, &[clause.filtered(test)]);
    let negated = test.clone().unary(UnaryOp::Not);
    // A bare pattern is a test only under a connective. NOT P is null exactly when P is.
    let nullable = if matches!(test, Expr::Pattern(_)) { negated.clone() } else { test.clone() };

    let dropped = ("dropped", with(Some(negated)));
    let unknown = ("unknown", with(Some(nullable.unary(UnaryOp::IsNull))));
    partition::check(draft, &with(None), &with(Some(test)), [dropped, unknown])
}
