//! Whether an engine has any right to reject a statement.

use std::collections::BTreeSet;

use gdbfuzz_graph::{Graph, Index, IndexKind, Parameters};
use itertools::Itertools;

use super::{EvalError, Options, Run, Store, evaluate};
use crate::ast::*;
use crate::check::may_misuse_a_value;
use crate::parse::{Lexeme, Token, lex};
use crate::{Dialect, Feature, features_of};

/// What a writer may put in though the printer does not. `-->` is `-[]->`, too.
const OPTIONAL_TOKENS: [&str; 7] = ["(", ")", "[", "]", ";", "asc", "ascending"];

impl Store {
    /// Whether the statement is valid, uses only what the dialect claims, and can raise no error on
    /// this store in any order of evaluation.
    pub fn must_answer(&self, text: &str, parameters: &Parameters, dialect: &Dialect) -> bool {
        let options = Options::default();
        match dialect.read(text) {
            Ok(Statement::Query(query)) if dialect.claims(&query, parameters) => {
                let Ok(answer) = evaluate(&query, self, parameters, dialect, options) else {
                    return false;
                };
                let is_safe_on = |graph: &Graph| {
                    let store = Store { graph: graph.clone(), ..self.clone() };
                    Run::begin(&query, &store, parameters, dialect, options).is_ok_and(|mut run| {
                        run.survey(&query).is_ok()
                            && !run.open.may_fail
                            && run.open.undetermined.is_none()
                    })
                };
                answer.open.undetermined.is_none()
                    && !answer.open.may_fail
                    && !self.may_overflow_a_column(&query, dialect)
                    && !reads_after_deleting(&query)
                    && answer.graph.iter().all(|after| !self.may_clash_midway(&query, after))
                    && [&self.graph].into_iter().chain(&answer.graph).all(is_safe_on)
            }
            Ok(Statement::Copy(copy)) => self.copied(&copy, dialect).is_ok(),
            Ok(Statement::CreateIndex(index)) => {
                dialect.create_index(&index).is_some_and(|own| own == text)
                    && self.has_room_for(&index, dialect)
                    && self.clone().run(text, parameters, dialect, options).is_ok()
            }
            _ => false,
        }
    }

    /// Whether the engine must compile the query. That goes by the schema, and not by the data.
    pub fn must_take(&self, text: &str, parameters: &Parameters, dialect: &Dialect) -> bool {
        let Ok(Statement::Query(query)) = dialect.read(text) else { return false };
        let empty = Store { graph: Graph::default(), ..self.clone() };
        let options = Options::default();
        // An engine may work out constants as it compiles, and refuse those that fail.
        let survey = || Run::begin(&query, &empty, parameters, dialect, options)?.survey(&query);
        dialect.claims(&query, parameters)
            && dialect.is_spelt_plainly(text, &query)
            && !may_misuse_a_value(&query)
            && !matches!(
                evaluate(&query, &empty, parameters, dialect, options),
                Err(EvalError::Invalid { .. } | EvalError::Unsupported(_))
            )
            && survey().is_ok()
    }

    /// Engines differ on which indexes may share a name or a key.
    fn has_room_for(&self, index: &Index, dialect: &Dialect) -> bool {
        let needs_range = dialect.index_template(index).is_some_and(|it| it.needs_range_index);
        let is_rival = |other: &&Index| {
            (other.name.is_some() && other.name == index.name)
                || (other.label == index.label && other.keys.iter().any(|k| index.keys.contains(k)))
        };
        let is_its_range = |other: &Index| {
            (other.kind, other.entity, &other.keys) == (IndexKind::Range, index.entity, &index.keys)
        };
        match self.indexes.iter().filter(is_rival).collect::<Vec<_>>()[..] {
            [] => !needs_range,
            [only] => needs_range && is_its_range(only),
            _ => false,
        }
    }

    /// The evaluator computes in 64 bits, and an engine may do so in the width of a column.
    fn may_overflow_a_column(&self, query: &Query, dialect: &Dialect) -> bool {
        let mut columns = self.tables.iter().flat_map(|table| &table.columns);
        let features = features_of(query);
        columns.any(|column| dialect.column_type(column).is_none_or(|(_, it)| it.bits.is_some()))
            && (features.contains(&Feature::Arithmetic) || features.contains(&Feature::Function))
    }

    /// An engine may check its constraints at each element that it writes, and not only at the end.
    fn may_clash_midway(&self, query: &Query, after: &Graph) -> bool {
        let (mut sets, mut makes, mut deletes, mut leaves_links) = (0, false, false, false);
        query.walk(|part| match part {
            Part::Clause(Clause::Set(items)) => sets += items.len(),
            Part::Clause(Clause::Create(_)) => makes = true,
            Part::Clause(Clause::Merge { on_create, on_match, .. }) => {
                (sets, makes) = (sets + on_create.len() + on_match.len(), true);
            }
            Part::Clause(Clause::Delete { detach, .. }) => {
                (deletes, leaves_links) = (true, leaves_links || !detach);
            }
            _ => {}
        });
        let Graph { nodes, relationships, .. } = &self.graph;
        let is_gone = |node| !after.nodes.contains_key(node);
        if leaves_links && relationships.values().any(|it| is_gone(&it.start) || is_gone(&it.end)) {
            return true;
        }
        let is_constrained =
            !self.tables.is_empty() || self.indexes.iter().any(|it| it.kind == IndexKind::Unique);
        let changed = after.nodes.iter().filter(|(id, it)| nodes.get(id) != Some(it)).count()
            + after
                .relationships
                .iter()
                .filter(|(id, it)| relationships.get(id) != Some(it))
                .count();
        is_constrained
            && ((sets > 0 && (sets > 1 || changed > 1 || makes))
                || (deletes && (makes || sets > 0)))
    }
}

impl Dialect {
    /// A planner is free to decline a hint, and an engine a parameter that is not used or a
    /// range of lengths that is empty.
    fn claims(&self, query: &Query, parameters: &Parameters) -> bool {
        let has_empty_range = query.any(|part| {
            matches!(part, Part::Relationship(RelationshipPattern { length: Some(it), .. })
                if it.max.is_some_and(|max| max < it.min))
        });
        // An engine may rule out a subquery in a MERGE, and take a pattern there for one.
        let searches = |part: Part| matches!(part, Part::Expr(it) if it.searches_graph());
        let searches_in_merge = query.any(|part| {
            matches!(part, Part::Clause(merge @ Clause::Merge { .. }) if merge.any(searches))
        });
        self.takes(query)
            && !searches_in_merge
            && !query.any(has_a_key_twice)
            && !query.any(aggregates_in_reduce)
            && !reads_ahead(query)
            && !query.branches.iter().any(|clauses| begins_with_a_star(clauses))
            && !reads_what_it_makes(query)
            && !self.has_foreign_call(query)
            && !has_empty_range
            && !features_of(query).contains(&Feature::Hint)
            && query.used_parameters(parameters).len() == parameters.len()
            && parameters.values().all(|value| self.takes_parameter(value))
    }

    /// A dialect claims trees. Of the many ways to write one, it claims only the printer's.
    fn is_spelt_plainly(&self, text: &str, query: &Query) -> bool {
        let printed = self.spell(query);
        let version = &self.prefixed.words;
        if printed.starts_with(version) && !text.contains(version) {
            return false;
        }
        let (text, printed) = (self.unprefixed(text), self.unprefixed(&printed));
        let (Ok(written), Ok(printed)) = (lex(text), lex(printed)) else { return false };
        let mut printed = printed.iter().filter(|own| !["[", "]"].contains(&own.text)).peekable();
        let all_are_placed = written.iter().all(|token| {
            printed.next_if(|own| are_alike(token, own)).is_some()
                || OPTIONAL_TOKENS.iter().any(|it| token.text.eq_ignore_ascii_case(it))
        });
        all_are_placed && printed.next().is_none()
    }
}

/// Some engines take the last value, and others refuse the map.
fn has_a_key_twice(part: Part) -> bool {
    matches!(part, Part::Expr(Expr::Map(entries)) if !entries.iter().map(|it| &it.0).all_unique())
}

/// Some engines rule that out, whichever operand it is in.
fn aggregates_in_reduce(part: Part) -> bool {
    matches!(part, Part::Expr(reduce @ Expr::Reduce { .. }) if reduce.aggregates())
}

/// Whether a clause reads a variable before the element that binds it. Some engines bind from left to right.
fn reads_ahead(query: &Query) -> bool {
    let (mut bound, mut read) = (BTreeSet::new(), BTreeSet::new());
    query.parts().into_iter().any(|part| {
        match part {
            Part::Clause(_) => read.clear(),
            Part::Expr(Expr::Variable(name)) => read.extend([name.as_str()]),
            _ => {}
        }
        part.element_variable().is_some_and(|name| bound.insert(name) && read.contains(name))
    })
}

/// The star then stands for no variable.
fn begins_with_a_star(clauses: &[Clause]) -> bool {
    matches!(clauses.first(), Some(Clause::With { projection, .. }) if projection.star)
}

/// Whether a CREATE or a MERGE reads an element that it may make itself.
/// Cypher 25 and some engines rule that out.
fn reads_what_it_makes(query: &Query) -> bool {
    let mut named = BTreeSet::new();
    let mut is_found = false;
    query.walk(|part| match part {
        Part::Clause(Clause::Create(patterns)) => is_found |= reads_own(patterns, &named),
        Part::Clause(Clause::Merge { pattern, .. }) => {
            is_found |= reads_own(std::slice::from_ref(pattern), &named);
        }
        Part::Clause(Clause::With { projection, .. }) if !projection.star => {
            named.retain(|name| projection.items.iter().any(|it| it.name() == Some(name)));
        }
        _ => named.extend(part.element_variable()),
    });
    is_found
}

fn reads_own(patterns: &[Pattern], earlier: &BTreeSet<&str>) -> bool {
    let mut own = BTreeSet::new();
    for pattern in patterns {
        pattern.variables(&mut |name, _| own.extend((!earlier.contains(name)).then_some(name)));
    }
    let reads =
        |part: Part| matches!(part, Part::Expr(it) if it.mentions(|name| own.contains(name)));
    patterns.iter().any(|pattern| pattern.any(reads))
}

/// A planner may fetch a property of a deleted element ahead of a MATCH that leaves no rows.
fn reads_after_deleting(query: &Query) -> bool {
    let deletes = |part: Part| matches!(part, Part::Clause(Clause::Delete { .. }));
    let reads = |part: Part| {
        matches!(
            part,
            Part::Expr(Expr::Property(..) | Expr::HasLabels(..) | Expr::MapProjection { .. })
        )
    };
    query.any(|part| {
        let Part::Clauses(clauses) = part else { return false };
        clauses.iter().skip_while(|it| !it.any(deletes)).skip(1).any(|it| it.any(reads))
    })
}

fn are_alike(written: &Lexeme, printed: &Lexeme) -> bool {
    match (written.token, printed.token) {
        (Token::String, Token::String) => {
            !written.text.contains('\\') || written.text == printed.text
        }
        (Token::QuotedName, Token::Word) => written.text.trim_matches('`') == printed.text,
        (Token::Number, Token::Number) if !written.text.contains(['x', 'X', 'o', 'O', '_']) => {
            let is_float = written.text.contains(['.', 'e', 'E']) && !written.text.starts_with('.');
            is_float || written.text == printed.text
        }
        _ => written.text.eq_ignore_ascii_case(printed.text),
    }
}
