//! The rules take a script of one traversal that no engine can cut short: `next()` of one that
//! gives nothing, and a new vertex that a unique index refuses.

use gdbfuzz_gremlin::ast::{Ending, Line, Run, Script, Step};
use gdbfuzz_gremlin::{EvalError, Gremlin, evaluate};
use itertools::Itertools;

use crate::draft::Draft;
use crate::error;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Gremlin> = RuleSet::new(&error::ORACLE, &[EMPTY_NEXT, CONSTRAINT]);

pub const EMPTY_NEXT: Rule<Gremlin> = Rule::new("empty-next", Sites::Whole, empty_next);
pub const CONSTRAINT: Rule<Gremlin> = Rule::new("constraint", Sites::Whole, constraint);

fn empty_next(draft: &mut Draft<Gremlin>, _: usize) -> Option<()> {
    let script = draft.subject.query;
    let run =
        only_run(script).filter(|run| run.ending == Some(Ending::Next) && !script.writes())?;
    if !draft.predict(&Script::of(run.steps.clone()))?.table.rows.is_empty() {
        return None;
    }
    error::check(draft)
}

fn constraint(draft: &mut Draft<Gremlin>, _: usize) -> Option<()> {
    let subject = draft.subject;
    let [Step::AddVertex(_), rest @ ..] = &only_run(subject.query)?.steps[..] else { return None };
    let key =
        |step: &'_ Step| if let Step::Property(key, _) = step { Some(key.clone()) } else { None };
    // A later value for the same key could mend it.
    if !rest.iter().map(key).collect::<Option<Vec<_>>>()?.iter().all_unique() {
        return None;
    }
    let outcome = evaluate(subject.query, subject.store?, subject.dialect(), subject.options);
    if !matches!(outcome, Err(EvalError::Fails(_))) {
        return None;
    }
    error::check(draft)
}

fn only_run(script: &Script) -> Option<&Run> {
    if let [Line::Run(run)] = &script.lines[..] { Some(run) } else { None }
}
