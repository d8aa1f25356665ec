//! What is particular to a draft in Gremlin.

use gdbfuzz_case::{Check, Relation, Results, Side, Term, Verdict, judge};
use gdbfuzz_gremlin::ast::{Kind, Line, Script, Step, kind_after};
use gdbfuzz_gremlin::{Gremlin, dump};
use gdbfuzz_language::Dialects;

use crate::draft::{Draft, Drafting, Subject};
use crate::rule::Sites;

/// A step of the traversal that gives the script's value.
pub const STEPS: Sites<Gremlin> =
    Sites::Places(|it: &Script| it.answer().map_or(0, |run| run.steps.len()));

impl Drafting for Gremlin {
    const COMPARES_ORDER: bool = true;
    const SCAN: &str = "g.V()";

    fn side_of_writes(dialects: &Dialects<Gremlin>) -> Side {
        dialects.every_side()
    }

    fn compare_graph(draft: &mut Draft<Gremlin>, table: &str) -> Option<Relation> {
        let answers = dump::answers(draft.store.as_ref()?, draft.subject.dialect())?;
        let (mut actual, mut rows) = (Vec::new(), Vec::new());
        for (statement, answer) in dump::reading().into_iter().zip(answers) {
            actual.push(draft.record(statement, &answer));
            rows.extend(answer.table.rows);
        }
        Some(Relation::SameGraph(Term::Sum(actual), draft.table(table, rows)))
    }

    /// Every statement is predicted, so a check that would be void can be told as well.
    fn is_informative(check: &Check, predicted: &Results) -> bool {
        matches!(
            judge(check, predicted),
            Verdict::Holds { informative: true } | Verdict::Fails { informative: true, .. }
        )
    }
}

impl<'a> Subject<'a, Gremlin> {
    /// The traversal that gives the script's value, if the script leaves nothing behind.
    pub(crate) fn steps(&self) -> Option<&'a [Step]> {
        self.query.answer().filter(|_| !self.query.writes()).map(|run| run.steps.as_slice())
    }

    /// The script with other steps in place of that traversal.
    pub(crate) fn with_steps(&self, steps: &[Step]) -> Script {
        self.with_line_and_steps(None, steps)
    }

    /// Like `with_steps`, and with a line just before the steps.
    pub(crate) fn with_line_and_steps(&self, before: Option<Line>, steps: &[Step]) -> Script {
        let mut steps = steps.to_vec();
        // An element cannot be read once its transaction has ended.
        let is_last = self.query.answer_at() == self.query.lines.len().checked_sub(1);
        if !is_last && matches!(kind_after(&steps), Some(Kind::Element(_))) {
            steps.push(Step::ValueMap(Vec::new()));
        }
        self.query.answering(before, steps)
    }
}
