//! Any query that reads is judged as it is, and a search for vectors by what it promises.

use gdbfuzz_case::{Relation, SortKey};
use gdbfuzz_cypher::ast::{Clause, Expr, Query};
use gdbfuzz_cypher::{Cypher, Job, Lookup};
use gdbfuzz_language::Openness;

use crate::draft::Draft;
use crate::model;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &model::ORACLE,
    &[
        Rule::new("rows", Sites::Whole, |draft, _| model::check(draft)),
        Rule::new("nearest", Sites::Whole, nearest),
    ],
);

/// An approximate search may miss elements. Those that it finds are in the index, come once each
/// with their scores, and come best first.
fn nearest(draft: &mut Draft<Cypher>, _: usize) -> Option<()> {
    let subject = draft.subject;
    let [Clause::Procedure { call, filter: None }, last @ Clause::Return(returned)] =
        subject.clauses()?
    else {
        return None;
    };
    let Job::VectorSearch(_, lookup) = call.procedure.job else { return None };
    // An engine's last digits must not be worked on.
    let is_plain = |expr: &Expr| match expr {
        Expr::Property(target, _) => matches!(**target, Expr::Variable(_)),
        other => matches!(other, Expr::Variable(_) | Expr::Literal(_)),
    };
    if !last.distributes() || !returned.items.iter().all(|item| is_plain(&item.expr)) {
        return None;
    }
    let mut exhaustive = call.clone();
    *exhaustive.arguments.iter_mut().nth_back(1)? = Expr::of(i64::MAX);
    let exhaustive =
        Query::of(vec![Clause::Procedure { call: exhaustive, filter: None }, last.clone()]);
    let [answer, all] = [subject.query, &exhaustive].map(|query| {
        let answer = draft.evaluate(query, subject.parameters)?.ok()?;
        (answer.open.undetermined == Some(Openness::APPROXIMATE)).then_some(answer)
    });
    let actual = draft.send_predicted("actual", subject.query, &answer?)?;
    let indexed = draft.table("indexed", all?.table.rows);
    draft.expect(Relation::Within(actual.clone(), indexed));
    let score =
        call.yields.iter().find(|(column, _)| column == "score").map(|(_, it)| Expr::variable(it));
    let column = returned.items.iter().position(|item| Some(&item.expr) == score.as_ref());
    if let Some(column) = column.filter(|_| returned.order.is_empty() && !returned.star) {
        let key = SortKey { column, descending: lookup == Lookup::ByName };
        draft.expect(Relation::Sorted(actual.clone(), vec![key]));
    }
    draft.witness(actual);
    Some(())
}
