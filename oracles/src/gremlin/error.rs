//! The rules take a script that no engine can cut short: `next()` of one traversal that gives
//! nothing, and one transaction that would break a unique index or the multiplicity of a label.

use gdbfuzz_gremlin::ast::{Ending, Line, Run, Script};
use gdbfuzz_gremlin::{Gremlin, Store, evaluate};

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

/// However late an engine checks, it cannot commit a graph that breaks the schema.
fn constraint(draft: &mut Draft<Gremlin>, _: usize) -> Option<()> {
    let subject = draft.subject;
    if subject.query.runs().count() != subject.query.lines.len() {
        return None;
    }
    let Store { graph, schema } = subject.store?;
    let unchecked = Store { graph: graph.clone(), schema: schema.without_constraints().into() };
    let answer = evaluate(subject.query, &unchecked, subject.dialect(), subject.options).ok()?;
    if answer.open.undetermined.is_some() || !answer.store?.graph.breaks(schema) {
        return None;
    }
    error::check(draft)
}

fn only_run(script: &Script) -> Option<&Run> {
    if let [Line::Run(run)] = &script.lines[..] { Some(run) } else { None }
}
