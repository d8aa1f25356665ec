//! Ways to hold an engine to its own answers, on a graph that the evaluator cannot use.

use gdbfuzz_case::{Check, Statement, Step};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Departure, Dialect, parse_query, shrink};
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::Dialects;
use gdbfuzz_language::live::MOST_ROWS;

use super::support::{fresh_name, listing, scope_of};
use crate::derive::derive_on;
use crate::oracle::Oracle;

/// The oracles whose relations hold however an engine defines its operators.
const SOUND_ON_ANY_GRAPH: [&Oracle; 2] = [&crate::partition::ORACLE, &super::norec::ORACLE];

pub fn equivalents(
    query: &Query,
    parameters: &Parameters,
    dialect: &Dialect,
) -> Vec<(&'static str, Statement)> {
    let statement = |prefix: &str, query: &Query, parameters: &Parameters| {
        let text = format!("{prefix}{}", dialect.spell(query));
        Statement::read("variant", text, query.used_parameters(parameters))
    };
    let (other, given) = match parameters.is_empty() {
        true => with_literals_lifted(query, dialect),
        false => (shrink::inline_parameters(query, parameters), Parameters::new()),
    };
    let mut variants = Vec::new();
    // With declared tables, a literal and a parameter are cast in different ways.
    if other != *query && !dialect.declares_tables() {
        variants.push((super::params::ORACLE.name, statement("", &other, &given)));
    }
    if let Some(other) = with_barrier(query, dialect) {
        variants.push((crate::rewrite::ORACLE.name, statement("", &other, parameters)));
    }
    if let Some(prefix) = dialect.runtimes.first() {
        let prefix = format!("{} ", prefix.trim_end());
        variants.push((crate::differential::ORACLE.name, statement(&prefix, query, parameters)));
    }
    variants
}

/// Literals become parameters only in MATCH clauses, where a planner makes use of them.
fn with_literals_lifted(query: &Query, dialect: &Dialect) -> (Query, Parameters) {
    let (mut lifted, mut parameters) = (query.clone(), Parameters::new());
    let stem = fresh_name(query, "literal");
    for clause in lifted.branches.iter_mut().flatten().filter(|it| matches!(it, Clause::Match(_))) {
        clause.walk_mut(|part| {
            if let PartMut::Expr(expr) = part
                && let Expr::Literal(value) = expr
                && dialect.takes_parameter(value)
            {
                let name = format!("{stem}{}", parameters.len());
                parameters.insert(name.clone(), value.clone());
                *expr = Expr::Parameter(name);
            }
        });
    }
    (lifted, parameters)
}

/// The query with a `WITH *` after its first MATCH.
fn with_barrier(query: &Query, dialect: &Dialect) -> Option<Query> {
    let [clauses] = &query.branches[..] else { return None };
    let (first @ Clause::Match(_), rest) = clauses.split_first()? else { return None };
    let names_a_link =
        first.any(|part| matches!(part, Part::Relationship(it) if it.variable.is_some()));
    let changes_folding = names_a_link && dialect.departs(Departure::UnreferencedRelationshipsFold);
    if changes_folding || scope_of(&clauses[..1])?.is_empty() {
        return None;
    }
    let barrier = Clause::With { projection: Projection::star(), filter: None };
    Some(Query::of([&[first.clone(), barrier], rest].concat()))
}

/// The checks of the query's first filter, with all that comes after it left out.
pub fn bounded_checks(
    query: &Query,
    parameters: &Parameters,
    dialect: &Dialect,
    oracles: &[&str],
) -> Vec<Check> {
    let Some(query) = up_to_the_first_filter(query, dialect) else { return Vec::new() };
    let mut unfolded = dialect.clone();
    unfolded.departures.retain(|it| it.name != Departure::UnreferencedRelationshipsFold);
    let dialects = Dialects::<Cypher> { main: unfolded.into(), against: None };
    let oracles =
        Vec::from_iter(SOUND_ON_ANY_GRAPH.into_iter().filter(|it| oracles.contains(&it.name)));
    let mut checks = derive_on(&dialects, None, &query, parameters, &oracles, None);
    for step in checks.iter_mut().flat_map(|check| &mut check.steps) {
        if let Step::Statement(statement) = step {
            statement.text += &format!(" LIMIT {}", MOST_ROWS + 1);
        }
    }
    checks.retain(|check| check.statements().all(|it| parse_query(&it.text).is_ok()));
    checks
}

/// The shortened query returns every relationship, so that no engine counts parallel ones once.
fn up_to_the_first_filter(query: &Query, dialect: &Dialect) -> Option<Query> {
    let [clauses] = &query.branches[..] else { return None };
    let end = clauses.iter().position(|clause| clause.filter().is_some())?;
    let mut start = Query::of(clauses[..=end].to_vec());
    if dialect.departs(Departure::UnreferencedRelationshipsFold) {
        let hides_a_link = start.any(|part| match part {
            Part::Relationship(link) => link.length.is_some(),
            Part::Clause(Clause::With { .. } | Clause::Call { .. }) => true,
            Part::Expr(expr) => matches!(expr, Expr::Pattern(_) | Expr::Subquery(..)),
            _ => false,
        });
        if hides_a_link && start.any(|part| matches!(part, Part::Relationship(_))) {
            return None;
        }
        let stem = fresh_name(query, "link");
        let mut names = (0..).map(|number| format!("{stem}{number}"));
        start.walk_mut(|part| {
            if let PartMut::Relationship(link) = part {
                link.variable = link.variable.take().or_else(|| names.next());
            }
        });
    }
    listing(start.branches.first()?, None)
}
