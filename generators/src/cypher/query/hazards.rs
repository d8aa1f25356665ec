//! Writes whose outcome the language leaves open, or calls an error.
//!
//! The evaluator bounds the rows that reach the hazard. The few clauses after that are not tried out.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Feature, Type};
use gdbfuzz_graph::KEY;

use super::{Builder, Variable};
use crate::cypher::W;

impl Builder<'_> {
    pub(super) fn hazard_query(&mut self) -> Option<Query> {
        let mut clauses = Vec::new();
        if self.random.chance(W::HazardOnNewElements) {
            self.grow(&mut clauses, |it, _| Some(Clause::Create(vec![it.new_pattern(false)?])));
            clauses.push(self.passing_on());
        } else {
            self.grow(&mut clauses, |it, before| it.match_clause(before, false));
        }
        // Most variables are nodes, so relationships would seldom have their turn.
        let link = self.variable(Type::RELATIONSHIP);
        let link = link.filter(|_| self.random.chance(W::HazardOnRelationship));
        let element = link.or_else(|| self.variable_where(Variable::is_element))?;
        clauses.extend(self.one_of(&[
            (self.share(W::UseOfDeleted), &|it| it.use_of_deleted(&element)),
            (self.share(W::DeleteDuplicates), &|it| it.delete_duplicates(&element)),
            (self.share(W::WriteInAnyOrder), &|it| {
                Some(vec![it.update(false)?, it.update(false)?])
            }),
            (self.share(W::WrongType), &|it| it.wrong_type(&element)),
            (self.share(W::KeyTwice), &Self::key_twice),
        ])?);
        Some(Query::of(clauses))
    }

    fn passing_on(&self) -> Clause {
        let items = self.scope.iter().map(|it| it.expr().aliased(&it.name));
        Clause::With { projection: Projection::of(items), filter: None }
    }

    fn use_of_deleted(&mut self, element: &Variable) -> Option<Vec<Clause>> {
        let detach = element.of == Type::NODE && self.random.chance(W::DetachDelete);
        let mut clauses = vec![Clause::Delete { detach, targets: vec![element.expr()] }];
        // It may be the same element, one that has gone with it, or one that is still there.
        let used = self.variable_where(Variable::is_element)?;
        let uses = self.uses(&used)?;
        if !uses[0].is_update() || self.random.chance(W::HazardAfterWith) {
            clauses.push(self.passing_on());
        }
        clauses.extend(uses);
        // A new node may take the deleted one's place.
        if clauses.last()?.is_update() && self.random.chance(W::HazardCreatesAfterwards) {
            clauses.push(Clause::Create(vec![self.new_pattern(false)?]));
        }
        Some(clauses)
    }

    /// Clauses that end a query by using a variable as a node or a relationship.
    fn uses(&mut self, element: &Variable) -> Option<Vec<Clause>> {
        let is_node = element.of == Type::NODE;
        let types = Some(LabelExpr::Name(self.random.pick(&self.schema.types)));
        let link = RelationshipPattern { types, ..RelationshipPattern::default() };
        let node = NodePattern::named(&element.name);
        let looped = Pattern::of(node.clone()).then(link.clone(), node.clone());
        let end = Expr::call(self.random.pick(&["startNode", "endNode"]), [element.expr()]);
        let delete = |target| Clause::Delete { detach: true, targets: vec![target] };
        Some(match self.random.count(1, 9) {
            1 => {
                let (key, value) = self.assignment()?;
                vec![Clause::Set(vec![SetItem::Property { target: element.expr(), key, value }])]
            }
            2 => vec![delete(element.expr())],
            3 if is_node => vec![Clause::Create(vec![looped])],
            4 if is_node => {
                vec![Clause::Merge { pattern: looped, on_create: Vec::new(), on_match: Vec::new() }]
            }
            3 | 4 => {
                let alias = self.fresh(Type::NODE);
                let projection = Projection::of([end.aliased(&alias.name)]);
                self.scope = vec![alias.clone()];
                vec![Clause::With { projection, filter: None }, delete(alias.expr())]
            }
            5 | 8 if is_node => {
                let labels = Some(LabelExpr::Name(self.random.pick(&self.schema.labels)));
                let test =
                    element.expr().property(KEY).binary(BinaryOp::GreaterOrEqual, Expr::of(0));
                let pattern = Pattern::of(NodePattern { labels, ..node });
                // A planner may keep a property that is read twice.
                let column = self.random.pick(&[Expr::CountStar, element.expr().property(KEY)]);
                vec![Clause::matching([pattern], Some(test)), Clause::returning([column])]
            }
            6 if is_node => {
                let pattern = Pattern::of(node).then(link, NodePattern::default());
                vec![Clause::matching([pattern], None), Clause::returning([Expr::CountStar])]
            }
            7 => {
                let name = self.random.pick(&[
                    "properties",
                    "keys",
                    if is_node { "labels" } else { "type" },
                ]);
                vec![Clause::returning([Expr::call(name, [element.expr()])])]
            }
            _ => vec![Clause::returning([self
                .random
                .pick(&[element.expr(), element.expr().property(KEY)])])],
        })
    }

    /// Collects elements and deletes them. Where there are slices it keeps whichever comes first.
    fn delete_duplicates(&mut self, element: &Variable) -> Option<Vec<Clause>> {
        let mut clauses = vec![self.collecting(element)];
        let mut rest = self.scope.first()?.expr();
        if self.dialect.has(Feature::Slice) {
            let from = Some(Expr::of(self.random.between(1, 2)).into());
            rest = Expr::Slice { list: rest.into(), from, to: None };
        }
        let mut extra = self.declare(element.of);
        clauses.push(Clause::Unwind { list: rest, variable: extra.clone() });
        // An engine with static types deletes only what a pattern has found.
        if self.has_tables() || self.random.count(0, 1) == 0 {
            let found = self.declare(element.of);
            let pattern = match element.of {
                Type::NODE => Pattern::of(NodePattern::named(&found)),
                _ => Pattern::default().then(
                    RelationshipPattern { variable: Some(found.clone()), ..Default::default() },
                    NodePattern::default(),
                ),
            };
            let is_extra = Expr::variable(&found).binary(BinaryOp::Equal, Expr::variable(&extra));
            clauses.push(Clause::matching([pattern], Some(is_extra)));
            extra = found;
        }
        clauses.push(Clause::Delete {
            detach: element.of == Type::NODE,
            targets: vec![Expr::variable(&extra)],
        });
        Some(clauses)
    }

    /// A value that is no element stands where one is wanted, perhaps after one that is.
    fn wrong_type(&mut self, element: &Variable) -> Option<Vec<Clause>> {
        let of = self.value_type();
        let wrong = match self.random.count(1, 3) {
            1 => Expr::Map(vec![(KEY.into(), Expr::of(3))]),
            2 => Expr::List(vec![element.expr()]),
            _ => self.expr(of, 0),
        };
        let items = self.random.pick(&[vec![wrong.clone()], vec![element.expr(), wrong]]);
        let impostor = self.fresh(element.of);
        let unwind = Clause::Unwind { list: Expr::List(items), variable: impostor.name.clone() };
        Some([vec![unwind], self.uses(&impostor)?].concat())
    }

    fn key_twice(&mut self) -> Option<Vec<Clause>> {
        let mut clause = self.update(false)?;
        let mut is_done = false;
        clause.walk_mut(|part| {
            if let PartMut::Expr(Expr::Map(entries)) = part
                && let Some((key, _)) = entries.first().filter(|_| !is_done)
            {
                entries.push((key.clone(), Expr::of(4)));
                is_done = true;
            }
        });
        is_done.then(|| vec![clause])
    }
}
