//! Reading queries and their clauses.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Feature, Type};
use gdbfuzz_graph::{Entity, KEY};

use super::{ATTEMPTS, Builder, Form, MOST_OF_MANY_ROWS};
use crate::cypher::W;
use crate::cypher::features::CLAUSES;

impl Builder<'_> {
    pub(super) fn read_query(&mut self) -> Option<Query> {
        if self.form == Form::Read && self.maybe(Feature::Aggregation, W::CountOnlyQuery) {
            return self.count_query();
        } else if self.form == Form::Read && self.maybe(Feature::VectorIndex, W::VectorQuery) {
            return self.vector_query();
        }
        let mut clauses =
            if self.form == Form::Read && self.maybe(Feature::ManyPatterns, W::ManyPatterns) {
                self.large_join()?
            } else {
                self.body()?
            };
        if self.random.chance(W::ReturnStar) {
            return self.return_star(clauses);
        } else if !self.maybe(Feature::Union, W::Union) {
            return self.grow(&mut clauses, |it, _| it.return_clause()).then(|| Query::of(clauses));
        }
        let columns: Vec<Type> = (0..self.random.count(1, 2)).map(|_| self.value_type()).collect();
        let end = |it: &mut Self, _: &[Clause]| {
            Some(Clause::returning(columns.iter().map(|of| it.expr(*of, 1)).collect::<Vec<_>>()))
        };
        if !self.grow(&mut clauses, end) {
            return None;
        }
        (self.scope, self.dead) = (Vec::new(), false);
        let mut second = self.body()?;
        if !self.grow(&mut second, end) {
            return None;
        }
        Some(Query { branches: vec![clauses, second], union_all: self.random.chance(W::UnionAll) })
    }

    pub(super) fn one_node_query(&mut self) -> Option<Query> {
        let label = self.random.pick(&self.schema.labels);
        let (scan, node) = self.scan(Entity::Node, Some(label));
        let filtered = self.add_filter(&[], scan)?;
        Some(Query::of(vec![filtered, Clause::returning([node.property(KEY)])]))
    }

    /// Counts the elements of one label or type, which engines answer from stored counts.
    fn count_query(&mut self) -> Option<Query> {
        let entity = if self.maybe(Feature::Hop, W::CountRelationships) {
            Entity::Relationship
        } else {
            Entity::Node
        };
        let label = self
            .random
            .chance(W::CountWithLabel)
            .then(|| self.random.pick(self.schema.names(entity)));
        let (scan, element) = self.scan(entity, label);
        let count = self.random.pick(&[Expr::CountStar, Expr::call("count", [element])]);
        Some(Query::of(vec![scan, Clause::returning([count])]))
    }

    /// A MATCH of single nodes or relationships, and its variable.
    pub(super) fn scan(&mut self, entity: Entity, label: Option<String>) -> (Clause, Expr) {
        let name =
            self.declare(if entity == Entity::Node { Type::NODE } else { Type::RELATIONSHIP });
        let (variable, labels) = (Some(name.clone()), label.map(LabelExpr::Name));
        let pattern = match entity {
            Entity::Node => Pattern::of(NodePattern { variable, labels, ..NodePattern::default() }),
            Entity::Relationship => {
                let direction = self.direction();
                let link = RelationshipPattern {
                    variable,
                    types: labels,
                    direction,
                    ..Default::default()
                };
                Pattern::default().then(link, NodePattern::default())
            }
        };
        (Clause::matching([pattern], None), Expr::variable(&name))
    }

    /// A MATCH that one of the schema's indexes can answer.
    fn seek(&mut self, before: &[Clause]) -> Option<Clause> {
        let index = self.random.choose(&self.schema.indexes)?;
        let (scan, _) = self.scan(index.entity, Some(index.label.clone()));
        self.sought = index.keys.clone();
        let filtered = self.add_filter(before, scan);
        self.sought.clear();
        filtered
    }

    /// Every clause before the RETURN.
    fn body(&mut self) -> Option<Vec<Clause>> {
        let mut clauses = if self.form == Form::Indexable { Vec::new() } else { self.opening() };
        let lengths: &[usize] = if self.is_long {
            &[3, 4, 4, 5, 5, 6, 7]
        } else if self.form == Form::Indexable {
            &[1, 1, 1, 2, 3]
        } else {
            &[1, 1, 1, 2, 2, 2, 3, 3, 4, 5]
        };
        let has_run = self.favourites.iter().any(|it| CLAUSES.contains(it));
        let length = self.random.pick(lengths).max(if has_run { 2 } else { 1 });
        let wants_filter = !matches!(self.form, Form::Read | Form::Monotone);
        let first_filter =
            if self.form == Form::Indexable { 0 } else { self.random.count(0, length - 1) };
        // An opening counts as one clause.
        for position in usize::from(!clauses.is_empty() && !wants_filter)..length {
            let has_filter = clauses.iter().any(is_row_filter);
            if wants_filter && !has_filter && position >= first_filter {
                self.grow(&mut clauses, Self::row_filter);
            } else {
                self.grow(&mut clauses, Self::step);
            }
            self.maybe_collect_and_unwind(&mut clauses);
        }
        let fits = !wants_filter || clauses.iter().any(is_row_filter);
        (fits && !clauses.is_empty()).then_some(clauses)
    }

    /// Any reading clause, often with a filter.
    pub(super) fn step(&mut self, before: &[Clause]) -> Option<Clause> {
        if self.form != Form::Empty
            && self.form != Form::Filtered
            && self.maybe(Feature::DeadPart, W::DeadClause)
        {
            self.dead = true;
            return self.dead_clause(before);
        }
        let clause = self.reading_clause(before)?;
        let may_filter = clause.filter().is_none() && self.form != Form::Empty;
        match clause {
            Clause::With { .. } if clause.spelling() != Spelling::With => Some(clause),
            Clause::Match(_) | Clause::With { .. } | Clause::Procedure { .. }
                if may_filter && self.random.chance(W::FilterOnClause) =>
            {
                Some(self.add_filter(before, clause.clone()).unwrap_or(clause))
            }
            _ => Some(clause),
        }
    }

    fn row_filter(&mut self, before: &[Clause]) -> Option<Clause> {
        let seeks = self.form == Form::Indexable
            && before.is_empty()
            && self.random.chance(W::FilterForIndex);
        if seeks && !self.schema.indexes.is_empty() {
            return self.seek(before);
        }
        let clause = if !self.scope.is_empty() && self.maybe(Feature::With, W::RowFilterOnWith) {
            self.with_clause()?
        } else {
            self.match_clause(before, false)?
        };
        let filtered = self.add_filter(before, clause)?;
        is_row_filter(&filtered).then_some(filtered)
    }

    /// A clause to which no filter has been added yet. It may leave no rows.
    pub(super) fn reading_clause(&mut self, before: &[Clause]) -> Option<Clause> {
        let (matching, with) = if self.scope.is_empty() {
            (W::OpeningMatchClause, W::OpeningWithClause)
        } else {
            (W::MatchClause, W::WithClause)
        };
        self.one_of(&[
            (self.share(matching), &|it| it.match_clause(before, false)),
            (self.weight(Feature::OptionalMatch, W::OptionalMatchClause), &|it| {
                it.match_clause(before, true)
            }),
            (self.weight(Feature::Unwind, W::UnwindClause), &Self::unwind_clause),
            (self.weight(Feature::With, with), &Self::with_clause),
            (
                if self.nesting < 2 { self.call_weight(W::CallClause) } else { 0 },
                &Self::call_clause,
            ),
            (self.weight(Feature::Let, W::LetClause), &Self::let_clause),
            (self.weight(Feature::FullTextIndex, W::TextSearchClause), &Self::text_search),
            (self.weight(Feature::Procedure, W::SurveyClause), &Self::survey),
            (self.weight(Feature::LoadCsv, W::LoadCsvClause), &|it| Some(it.load_csv(false))),
            (self.weight(Feature::RecursivePattern, W::ShortestRecursionClause), &|it| {
                it.shortest_recursion(before)
            }),
            (self.weight(Feature::ShortestPath, W::ShortestPathClause), &|it| {
                it.shortest_clause(before, &[Shortest::One, Shortest::All])
            }),
            (self.weight(Feature::PathSelector, W::PathSelectorClause), &|it| {
                it.shortest_clause(before, &[Shortest::AnySelector, Shortest::AllSelector])
            }),
            (self.weight(Feature::CountedSelector, W::CountedSelectorClause), &|it| {
                let count = it.random.pick(&[2, 2, 3]);
                it.shortest_clause(
                    before,
                    &[
                        Shortest::Paths(count),
                        Shortest::Groups(count - 1),
                        Shortest::Any(count - 1),
                        Shortest::Every,
                    ],
                )
            }),
        ])
    }

    /// Whether a MATCH that is not optional may come next.
    pub(super) fn may_match(&self, before: &[Clause]) -> bool {
        !Clause::end_in_optional(before) || self.on(Feature::MatchAfterOptional)
    }

    fn unwind_clause(&mut self) -> Option<Clause> {
        let (list, of) = if self.nesting == 0 && self.maybe(Feature::ManyRows, W::UnwindManyRows) {
            self.most_rows = MOST_OF_MANY_ROWS;
            let last = self.random.pick(&[1024, 2048]) + self.random.between(-1, 2);
            (Expr::call("range", [Expr::of(1), Expr::of(last)]), Type::INTEGER)
        } else {
            let of = self.item_type();
            (self.list(of, 2)?, of)
        };
        Some(Clause::Unwind { list, variable: self.declare(of) })
    }

    /// A clause that no row gets through.
    pub(super) fn dead_clause(&mut self, before: &[Clause]) -> Option<Clause> {
        let star = if self.scope.is_empty() { 0 } else { self.factor(Feature::With) };
        let limit = Projection { limit: Some(Expr::of(0)), ..Projection::star() };
        self.one_of(&[
            (self.share(W::DeadMatchFilter), &|it| match it.match_clause(before, false)? {
                // A planner cannot follow a hint once the filter has taken its test away.
                Clause::Match(live) => Some(Clause::matching(live.patterns, Some(Expr::of(false)))),
                _ => None,
            }),
            (self.share(W::DeadAbsentLabel), &|it| {
                it.may_match(before).then(|| Clause::matching([it.absent_node()], None))
            }),
            (self.weight(Feature::Unwind, W::DeadEmptyUnwind), &|it| {
                Some(Clause::Unwind {
                    list: Expr::List(Vec::new()),
                    variable: it.declare(Type::INTEGER),
                })
            }),
            (star * self.share(W::DeadWithFilter), &|_| {
                Some(Clause::With { projection: Projection::star(), filter: Some(Expr::of(false)) })
            }),
            (star * self.weight(Feature::SkipLimit, W::DeadZeroLimit), &|_| {
                Some(Clause::With { projection: limit.clone(), filter: None })
            }),
        ])
    }

    /// Gives `clause` a filter that keeps some of its rows and drops others, if one is found.
    pub(super) fn add_filter(&mut self, before: &[Clause], clause: Clause) -> Option<Clause> {
        let total = self.rows_after(before, &clause)?;
        let (wants_none, dead) = (self.form == Form::Empty, self.dead);
        let optional = matches!(&clause, Clause::Match(matching) if matching.optional);
        if !dead && total < if wants_none || optional { 1 } else { 2 } {
            return None;
        }
        let filtered = (0..ATTEMPTS).find_map(|_| {
            let depth = self.random.pick(&[0, 0, 1, 1, 2, 2, 3]);
            let test = match self.sought.len() {
                0 => self.filter(depth)?,
                keys => Expr::all((0..keys).filter_map(|_| self.plain_test()).collect::<Vec<_>>())?,
            };
            let filtered =
                clause.filtered(Expr::all(clause.filter().cloned().into_iter().chain([test])));
            let kept = self.rows_after(before, &filtered)?;
            let fits = if wants_none { kept == 0 } else { (1..total).contains(&kept) };
            (fits || optional || dead).then_some(filtered)
        })?;
        self.dead |= wants_none;
        Some(filtered)
    }
}

pub(super) fn is_row_filter(clause: &Clause) -> bool {
    let is_plain = match clause {
        Clause::Match(matching) => {
            !matching.optional && matching.patterns.iter().all(|it| it.selector().is_none())
        }
        _ => true,
    };
    is_plain && clause.filter().is_some()
}
