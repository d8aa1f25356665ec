//! Queries that are made from those of a corpus, by mutation and splicing (as in Griffin, by Fu and
//! others, ASE 2022).
//!
//! Like a step of growth, a mutation is taken back if it loses every row or leaves the answer open.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Scope, Type, scope_after, type_of, validate};

use super::clauses::is_row_filter;
use super::{ATTEMPTS, Builder, Variable};
use crate::cypher::W;
use crate::{Form, Parent};

/// The operators in each of these take the same operands.
const ALIKE: [&[BinaryOp]; 4] = {
    use BinaryOp::*;
    [
        &[And, Or, Xor],
        &[Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual],
        &[StartsWith, EndsWith, Contains],
        &[Add, Subtract, Multiply, Divide, Modulo],
    ]
};

impl Builder<'_> {
    pub(super) fn mutant(&mut self, [parent, mate]: &[Parent<Query>; 2]) -> Option<Query> {
        let writes = matches!(self.form, Form::Write | Form::Rewritable);
        let mut query = (0..ATTEMPTS).find_map(|_| {
            let query = self.fitted(parent)?;
            let query = if query.writes() == writes { query } else { self.with_other_end(&query)? };
            self.rows_of(&query).map(|_| query)
        })?;
        let changes = self.random.pick(&[0, 1, 1, 2, 2, 3, 4]);
        for _ in 0..changes {
            query = self.changed(&query, |it| it.mutation(&query, mate)).unwrap_or(query);
        }
        let needs_filter = matches!(self.form, Form::Filtered | Form::Indexable);
        if needs_filter && !query.branches[0].iter().any(is_row_filter) {
            query = self.changed(&query, |it| it.with_filter(&query))?;
        }
        Some(query)
    }

    fn rows_of(&self, query: &Query) -> Option<usize> {
        if !self.dialect.takes(query) || validate(query).is_err() {
            return None;
        }
        Some(self.answer(query)?.table.rows.len())
    }

    /// Tries `change` a few times, until it gives a query that is as fit as this one.
    fn changed(
        &mut self,
        query: &Query,
        change: impl Fn(&mut Self) -> Option<Query>,
    ) -> Option<Query> {
        let may_be_empty = self.keeps_empty_clauses || self.rows_of(query) == Some(0);
        (0..ATTEMPTS).find_map(|_| {
            let new = change(self).filter(|new| new != query && new.writes() == query.writes())?;
            (self.rows_of(&new)? > 0 || may_be_empty).then_some(new)
        })
    }

    fn mutation(&mut self, query: &Query, mate: &Parent<Query>) -> Option<Query> {
        self.one_of(&[
            (self.share(W::InsertClause), &|it| it.with_new_clause(query)),
            (self.share(W::RemoveClause), &|it| it.without_a_clause(query)),
            (self.share(W::AddFilter), &|it| it.with_filter(query)),
            (self.share(W::ReplaceEnd), &|it| it.with_other_end(query)),
            (self.share(W::ReplaceExpression), &|it| it.with_other_expression(query)),
            (self.share(W::SwapDetail), &|it| it.with_other_detail(query)),
            (self.share(W::Splice), &|it| it.spliced(query, mate)),
        ])
    }

    /// Goes on as if these clauses had just been grown.
    fn stand_after(&mut self, clauses: &[Clause]) -> Option<Scope> {
        let scope = scope_after(clauses, &Scope::new()).ok()?;
        self.scope =
            scope.iter().map(|(name, of)| Variable { name: name.clone(), of: *of }).collect();
        self.dead = false;
        Some(scope)
    }

    /// The place of one clause of the first branch.
    fn any_clause(&mut self, query: &Query) -> usize {
        self.random.count(0, query.branches[0].len() - 1)
    }

    fn with_new_clause(&mut self, query: &Query) -> Option<Query> {
        let (at, mut query) = (self.any_clause(query), query.clone());
        let before = &query.branches[0][..at];
        if before.last().is_some_and(Clause::is_update) {
            return None;
        }
        self.stand_after(before)?;
        let clause = self.step(before)?;
        query.branches[0].insert(at, clause);
        Some(query)
    }

    fn without_a_clause(&mut self, query: &Query) -> Option<Query> {
        let (at, mut query) = (self.any_clause(query), query.clone());
        query.branches[0].remove(at);
        (at < query.branches[0].len()).then_some(query)
    }

    fn with_filter(&mut self, query: &Query) -> Option<Query> {
        let (at, mut query) = (self.any_clause(query), query.clone());
        let clauses = &mut query.branches[0];
        if !matches!(clauses[at], Clause::Match(_) | Clause::With { .. }) {
            return None;
        }
        self.stand_after(&clauses[..=at])?;
        clauses[at] = self.add_filter(&clauses[..at], clauses[at].clone())?;
        Some(query)
    }

    /// Keeps the first reading clauses, and grows the rest anew. What a RETURN works out is kept too.
    fn with_other_end(&mut self, query: &Query) -> Option<Query> {
        let mut clauses = reading_part(query);
        if self.random.chance(W::CutBeforeNewEnd) {
            clauses.truncate(self.random.count(1, clauses.len().max(1)));
        }
        self.stand_after(&clauses).filter(|scope| !scope.is_empty())?;
        for _ in 0..self.random.count(0, 2) {
            self.grow(&mut clauses, Self::step);
        }
        let has_end = match self.form {
            Form::Write | Form::Rewritable => self.grow(&mut clauses, |it, _| it.update(true)),
            _ => self.grow(&mut clauses, |it, _| it.return_clause()),
        };
        has_end.then(|| Query::of(clauses))
    }

    /// The new expression has the type of the old one.
    fn with_other_expression(&mut self, query: &Query) -> Option<Query> {
        let (at, mut query) = (self.any_clause(query), query.clone());
        let clauses = &mut query.branches[0];
        let sees_its_own = matches!(clauses[at], Clause::Match(_));
        let scope = self.stand_after(&clauses[..at + usize::from(sees_its_own)])?;
        let typed = clauses[at].parts().into_iter().enumerate().filter_map(|(position, part)| {
            let Part::Expr(expr) = part else { return None };
            let of = match expr {
                Expr::Property(_, name) => self.schema.keys.iter().find(|it| it.name == *name)?.of,
                _ => type_of(expr, &scope),
            };
            (of.kind.is_plain() && of.depth <= 1 && !expr.aggregates()).then_some((position, of))
        });
        let typed = Vec::from_iter(typed);
        let (position, of) = *self.random.choose(&typed)?;
        let depth = self.random.count(0, 2);
        let new = self.expr(of, depth);
        clauses[at] = clauses[at].edit(position, |part| {
            let PartMut::Expr(old) = part else { return None };
            *old = new;
            Some(())
        })?;
        Some(query)
    }

    /// Changes one operator, direction or keyword.
    fn with_other_detail(&mut self, query: &Query) -> Option<Query> {
        let has_detail = |part: &Part| {
            matches!(part, Part::Clause(_) | Part::Relationship(_) | Part::Expr(Expr::Binary(..)))
        };
        let parts = query.parts().into_iter().enumerate();
        let positions = Vec::from_iter(parts.filter(|(_, it)| has_detail(it)).map(|(at, _)| at));
        query.edit(*self.random.choose(&positions)?, |part| {
            match part {
                PartMut::Expr(Expr::Binary(operator, ..)) => {
                    *operator = self.random.pick(ALIKE.iter().find(|it| it.contains(operator))?);
                }
                PartMut::Relationship(link) => link.direction = self.direction(),
                PartMut::Clause(Clause::Match(matching)) => matching.optional = !matching.optional,
                PartMut::Clause(Clause::With { projection, .. } | Clause::Return(projection)) => {
                    projection.distinct = !projection.distinct;
                }
                _ => return None,
            }
            Some(())
        })
    }

    /// The reading clauses of the one query, and then the other, which starts from a node of the first.
    fn spliced(&mut self, query: &Query, mate: &Parent<Query>) -> Option<Query> {
        let mate = self.fitted(mate)?;
        let mate_leads =
            !mate.writes() && (query.writes() || self.random.chance(W::MateComesFirst));
        let (first, second) = if mate_leads { (&mate, query) } else { (query, &mate) };
        let (mut clauses, mut rest) = (reading_part(first), second.branches[0].clone());
        self.stand_after(&clauses).filter(|scope| !scope.is_empty())?;
        if let (Some(node), Clause::Match(matching)) = (self.variable(Type::NODE), &rest[0])
            && let Some(start) = matching.patterns[0].start.variable.clone()
        {
            rename(&mut rest, &mut |kind, name| {
                if kind == NameKind::Variable && *name == start {
                    name.clone_from(&node.name);
                }
            });
        }
        clauses.push(Clause::With { projection: Projection::star(), filter: None });
        Some(Query::of([clauses, rest].concat()))
    }
}

/// The clauses of the first branch up to its first write, with a WITH in the place of its RETURN.
fn reading_part(query: &Query) -> Vec<Clause> {
    let reads = |clause: &&Clause| {
        !Query::of(vec![(*clause).clone()]).writes() && **clause != Clause::Finish
    };
    let as_with = |clause: &Clause| match clause {
        Clause::Return(projection) => Clause::With { projection: projection.clone(), filter: None },
        other => other.clone(),
    };
    query.branches[0].iter().take_while(reads).map(as_with).collect()
}
