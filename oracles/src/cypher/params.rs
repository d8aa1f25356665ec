//! A parameter means what its literal means, whatever values the same text ran with before.
//!
//! Literals are folded and parameters are not, and a plan that was cached for one value must not
//! keep anything of it.

use gdbfuzz_cypher::Cypher;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_generators::cypher::history;
use gdbfuzz_graph::{Parameters, Value};

use super::support::{fresh_name, may_show_sign_of_nan};
use crate::draft::{Draft, Subject};
use crate::oracle::{Need, Oracle, PLAIN};
use crate::rule::{Rule, RuleSet, Sites};

/// This is metamorphic testing of prepared statements.
pub const ORACLE: Oracle = Oracle {
    name: "params",
    summary: "Literals against parameters, and the same text again with other values",
    needs: Some(Need::Parameters),
    ..PLAIN
};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &ORACLE,
    &[
        Rule::new("inlined", Sites::Whole, |draft, _| draft.same_rows(&inlined(draft.subject)?)),
        Rule::new("lifted", Sites::Whole, |draft, _| lifted(draft, false)),
        Rule::new("other-values-first", Sites::Whole, |draft, _| lifted(draft, true)),
    ],
);

fn inlined(subject: Subject<Cypher>) -> Option<Query> {
    let mut query = subject.query.clone();
    query.walk_mut(|part| {
        if let PartMut::Expr(expr) = part
            && let Expr::Parameter(name) = expr
            && let Some(value) = subject.parameters.get(name)
        {
            *expr = Expr::of(value.clone());
        }
    });
    (query != *subject.query && !may_show_sign_of_nan(subject)).then_some(query)
}

fn lifted(draft: &mut Draft<Cypher>, other_values_first: bool) -> Option<()> {
    let subject = draft.subject;
    // No parameter can stand for a keyword.
    let has_keyword = subject.query.any(|part| match part {
        Part::Expr(Expr::Call { name, .. }) => gdbfuzz_cypher::ends_in_keyword(name),
        _ => false,
    });
    if has_keyword {
        return None;
    }
    let (mut query, mut parameters) = (subject.query.clone(), subject.parameters.clone());
    let (stem, mut seen) = (fresh_name(subject.query, "literal"), Vec::new());
    query.walk_mut(|part| {
        if let PartMut::Expr(expr) = part
            && let Expr::Literal(value) = expr
        {
            // Equal literals share a name, so that expressions which must match still do.
            let number = seen.iter().position(|other| other == value).unwrap_or(seen.len());
            seen.extend((number == seen.len()).then(|| value.clone()));
            *expr = history::given(
                subject.dialect(),
                &mut parameters,
                &format!("{stem}{number}"),
                value.clone(),
            );
        }
    });
    if query == *subject.query {
        return None;
    }
    if other_values_first {
        let others: Parameters =
            parameters.iter().map(|(name, value)| (name.clone(), other(value))).collect();
        draft.read_with("earlier", &query, &others)?;
    }
    let lifted = draft.read_with("lifted", &query, &parameters)?;
    let original = draft.read("original", subject.original)?;
    draft.expect_equal(original, lifted);
    Some(())
}

/// Another value of the same type, where one is easy to make and unlikely to raise an error.
fn other(value: &Value) -> Value {
    match value {
        Value::Boolean(boolean) => (!boolean).into(),
        Value::Integer(integer) => integer.saturating_add(1).into(),
        Value::Float(float) => (float + 1.0).into(),
        Value::String(string) if string.chars().all(char::is_alphabetic) => {
            format!("{string}a").into()
        }
        Value::List(items) => Value::list(items.iter().map(other)),
        _ => value.clone(),
    }
}
