//! Refinement is sound for the monotone forms, and for values that equal themselves, unlike NaN.
//!
//! The query is cut short after the MATCH that binds the element, and gets a last column that says
//! whether a row holds it.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Type};
use gdbfuzz_generators::cypher::history;
use gdbfuzz_graph::{KEY, Properties, Value};

use super::support::{and_where, fresh_name, is_monotone, listing, scope_of, spliced};
use crate::draft::Draft;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &crate::refinement::ORACLE,
    &[
        Rule::new("one-value", Sites::Choices(24), |draft, site| refine(draft, site, 1)),
        Rule::new("two-values", Sites::Choices(24), |draft, site| refine(draft, site, 2)),
    ],
);

fn refine(draft: &mut Draft<Cypher>, site: usize, pins: usize) -> Option<()> {
    let subject = draft.subject;
    let clauses = subject.clauses().filter(|_| is_monotone(subject.query))?;
    let last = clauses.iter().rposition(|clause| matches!(clause, Clause::Match(_)))?;
    let clauses = &clauses[..=last];
    let scope = scope_of(clauses)?;
    let elements = scope
        .iter()
        .enumerate()
        .filter(|(_, (_, of))| [Type::NODE, Type::RELATIONSHIP].contains(of));
    let (column, (variable, _)) = elements.cycle().nth(site)?;
    let rows = draft.predict(&listing(clauses, None)?)?.table.rows;
    let properties = match rows.iter().cycle().nth(site)?.get(column)? {
        Value::Node(node) => &node.properties,
        Value::Relationship(relationship) => &relationship.properties,
        _ => return None,
    };

    let mut parameters = subject.parameters.clone();
    let mut pin = |stem: &str, key: &str, value: &Value| {
        let name = fresh_name(subject.query, stem);
        let value = history::given(subject.dialect(), &mut parameters, &name, value.clone());
        Expr::variable(variable).property(key).binary(BinaryOp::Equal, value)
    };
    let is_element = pin("element", KEY, properties.get(KEY)?);
    let pinned = pinnable(properties, site, pins).zip(["first", "second"]);
    let pinned = Expr::all(pinned.map(|((key, value), stem)| pin(stem, key, value)))?;
    let narrowed = spliced(clauses, last..last + 1, &[and_where(&clauses[last], pinned)]);

    let all = draft.read_with("all", &listing(clauses, Some(is_element.clone()))?, &parameters)?;
    let refined = listing(&narrowed.branches[0], Some(is_element))?;
    let refined = draft.read_with("refined", &refined, &parameters)?;

    draft.expect(Relation::Within(refined.clone(), all.clone()));
    draft.witness(Term::NotTrue(Box::new(all.clone())));
    draft.expect_equal(Term::True(Box::new(all)), Term::True(Box::new(refined)));
    Some(())
}

fn pinnable(
    properties: &Properties,
    site: usize,
    count: usize,
) -> impl Iterator<Item = (&String, &Value)> {
    let usable = properties.iter().filter(|(key, value)| *key != KEY && equals_itself(value));
    let count = count.min(usable.clone().count());
    usable.cycle().skip(site / 2).take(count)
}

fn equals_itself(value: &Value) -> bool {
    match value {
        Value::Float(float) => !float.is_nan(),
        Value::List(items) => items.iter().all(equals_itself),
        other => !other.is_null(),
    }
}
