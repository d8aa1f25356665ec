//! The one traversal of the tree, for the oracles, the reducer and the fingerprint.

use super::*;

/// A part of a tree that a walk stops at.
#[derive(Clone, Copy, Debug)]
pub enum Part<'a> {
    Query(&'a Query),
    /// A branch of a query, or the body of a FOREACH.
    Clauses(&'a Vec<Clause>),
    Clause(&'a Clause),
    Pattern(&'a Pattern),
    Node(&'a NodePattern),
    Relationship(&'a RelationshipPattern),
    Expr(&'a Expr),
}

#[derive(Debug)]
pub enum PartMut<'a> {
    Query(&'a mut Query),
    Clauses(&'a mut Vec<Clause>),
    Clause(&'a mut Clause),
    Pattern(&'a mut Pattern),
    Node(&'a mut NodePattern),
    Relationship(&'a mut RelationshipPattern),
    Expr(&'a mut Expr),
}

/// Writes the list of a part's children once for shared and for mutable references.
macro_rules! children {
    ($Part:ident, $part:expr, $each:ident) => {{
        macro_rules! exprs {
            ($exprs:expr) => {
                for expr in $exprs {
                    $each($Part::Expr(expr))
                }
            };
        }
        macro_rules! dynamic_names {
            ($labels:expr) => {
                if let Some(LabelExpr::Dynamic { names, .. }) = $labels {
                    exprs!([names]);
                }
            };
        }
        macro_rules! projection {
            ($projection:expr) => {{
                let Projection { items, order, skip, limit, .. } = $projection;
                exprs!(items.into_iter().map(|Item { expr, .. }| expr));
                exprs!(order.into_iter().map(|SortItem { expr, .. }| expr));
                exprs!([skip, limit].into_iter().flatten());
            }};
        }
        macro_rules! set_items {
            ($items:expr) => {
                for item in $items {
                    match item {
                        SetItem::Property { target, value, .. } => exprs!([target, value]),
                        SetItem::Replace { value, .. } | SetItem::Update { value, .. } => {
                            exprs!([value])
                        }
                        SetItem::DynamicLabels { names, .. } => exprs!([names]),
                        SetItem::Labels { .. } => {}
                    }
                }
            };
        }
        match $part {
            $Part::Query(Query { branches, .. }) => {
                branches.into_iter().for_each(|branch| $each($Part::Clauses(branch)))
            }
            $Part::Clauses(clauses) => {
                clauses.into_iter().for_each(|clause| $each($Part::Clause(clause)))
            }
            $Part::Clause(clause) => match clause {
                Clause::Match(Match { patterns, filter, .. }) => {
                    patterns.into_iter().for_each(|pattern| $each($Part::Pattern(pattern)));
                    exprs!(filter.into_iter());
                }
                Clause::Unwind { list, .. } => exprs!([list]),
                Clause::With { projection, filter } => {
                    projection!(projection);
                    exprs!(filter.into_iter());
                }
                Clause::Return(projection) => projection!(projection),
                Clause::Call { body, .. } => $each($Part::Query(body)),
                Clause::When { arms, otherwise } => {
                    for (test, body) in arms {
                        exprs!([test]);
                        $each($Part::Query(body));
                    }
                    otherwise.into_iter().for_each(|body| $each($Part::Query(body)));
                }
                Clause::Finish => {}
                Clause::Procedure { call: Invocation { arguments, .. }, filter } => {
                    exprs!(arguments.into_iter().chain(filter))
                }
                Clause::LoadCsv { url, .. } => exprs!([url]),
                Clause::Create(patterns) => {
                    patterns.into_iter().for_each(|pattern| $each($Part::Pattern(pattern)))
                }
                Clause::Merge { pattern, on_create, on_match } => {
                    $each($Part::Pattern(pattern));
                    set_items!(on_create.into_iter().chain(on_match));
                }
                Clause::Set(items) => set_items!(items),
                Clause::Remove(items) => {
                    for item in items {
                        if let RemoveItem::Property { target: expr, .. }
                        | RemoveItem::DynamicLabels { names: expr, .. } = item
                        {
                            exprs!([expr])
                        }
                    }
                }
                Clause::Delete { targets, .. } => exprs!(targets),
                Clause::Foreach { list, body, .. } => {
                    exprs!([list]);
                    $each($Part::Clauses(body));
                }
            },
            $Part::Pattern(Pattern { start, hops, .. }) => {
                $each($Part::Node(start));
                for Hop { segment, node } in hops {
                    match segment {
                        Segment::Relationship(relationship) => {
                            $each($Part::Relationship(relationship))
                        }
                        Segment::Quantified { pattern, filter, .. } => {
                            $each($Part::Pattern(pattern));
                            exprs!(filter.into_iter());
                        }
                    }
                    $each($Part::Node(node));
                }
            }
            $Part::Node(NodePattern { labels, properties, filter, .. }) => {
                dynamic_names!(labels);
                exprs!([properties, filter].into_iter().flatten())
            }
            $Part::Relationship(RelationshipPattern {
                types,
                recursion: Recursion { tests, .. },
                properties,
                filter,
                ..
            }) => {
                dynamic_names!(types);
                exprs!(tests.into_iter().map(|StepTest { test, .. }| test));
                exprs!([properties, filter].into_iter().flatten())
            }
            $Part::Expr(expr) => match expr {
                Expr::Literal(_) | Expr::Parameter(_) | Expr::Variable(_) | Expr::CountStar => {}
                Expr::List(items) | Expr::Call { arguments: items, .. } => exprs!(items),
                Expr::Map(entries) => exprs!(entries.into_iter().map(|(_, value)| value)),
                Expr::Property(inner, _)
                | Expr::Unary(_, inner)
                | Expr::HasLabels(inner, _)
                | Expr::IsType(inner, _) => exprs!([inner]),
                Expr::Subscript(left, right)
                | Expr::Binary(_, left, right)
                | Expr::Quantified { list: left, test: right, .. } => exprs!([left, right]),
                Expr::Slice { list, from: first, to: second }
                | Expr::Comprehension { list, filter: first, map: second, .. } => {
                    exprs!([list].into_iter().chain(first).chain(second))
                }
                Expr::Case { subject, arms, otherwise } => {
                    exprs!(subject.into_iter());
                    exprs!(arms.into_iter().flat_map(|(when, then)| [when, then]));
                    exprs!(otherwise.into_iter());
                }
                Expr::Reduce { initial, list, step, .. } => exprs!([initial, list, step]),
                Expr::MapProjection { items, .. } => {
                    for item in items {
                        if let MapItem::Entry(_, value) = item {
                            exprs!([value])
                        }
                    }
                }
                Expr::Pattern(pattern) => $each($Part::Pattern(pattern)),
                Expr::PatternComprehension { pattern, filter, map } => {
                    $each($Part::Pattern(pattern));
                    exprs!(filter.into_iter().chain([map]));
                }
                Expr::Subquery(_, query) => $each($Part::Query(query)),
            },
        }
    }};
}

// `into_iter` is what serves both kinds of reference in `children!`.
#[allow(clippy::into_iter_on_ref)]
impl<'a> Part<'a> {
    /// Calls `each` on the parts straight below this one, in the order of the text.
    pub fn children(self, each: &mut dyn FnMut(Part<'a>)) {
        children!(Part, self, each)
    }

    /// What gives the labels or types of a node or relationship, if the query works them out.
    pub fn dynamic_names(self) -> Option<&'a Expr> {
        let (Part::Node(NodePattern { labels, .. })
        | Part::Relationship(RelationshipPattern { types: labels, .. })) = self
        else {
            return None;
        };
        if let Some(LabelExpr::Dynamic { names, .. }) = labels { Some(names) } else { None }
    }

    /// The variable that it reads, or that names its element.
    pub(crate) fn variable(self) -> Option<&'a str> {
        match self {
            Part::Expr(Expr::Variable(name) | Expr::MapProjection { variable: name, .. }) => {
                Some(name)
            }
            _ => self.element_variable(),
        }
    }

    pub(crate) fn element_variable(self) -> Option<&'a str> {
        match self {
            Part::Node(NodePattern { variable, .. })
            | Part::Relationship(RelationshipPattern { variable, .. }) => variable.as_deref(),
            _ => None,
        }
    }

    fn walk(self, visit: &mut dyn FnMut(Part<'a>)) {
        visit(self);
        self.children(&mut |child| child.walk(visit));
    }
}

#[allow(clippy::into_iter_on_ref)]
impl<'a> PartMut<'a> {
    pub fn children(self, each: &mut dyn FnMut(PartMut<'a>)) {
        children!(PartMut, self, each)
    }

    fn reborrow(&mut self) -> PartMut<'_> {
        match self {
            PartMut::Query(query) => PartMut::Query(query),
            PartMut::Clauses(clauses) => PartMut::Clauses(clauses),
            PartMut::Clause(clause) => PartMut::Clause(clause),
            PartMut::Pattern(pattern) => PartMut::Pattern(pattern),
            PartMut::Node(node) => PartMut::Node(node),
            PartMut::Relationship(relationship) => PartMut::Relationship(relationship),
            PartMut::Expr(expr) => PartMut::Expr(expr),
        }
    }

    fn walk(mut self, visit: &mut dyn FnMut(PartMut)) {
        visit(self.reborrow());
        self.children(&mut |child| child.walk(visit));
    }
}

/// Visits a tree, parents first.
pub trait Walk {
    fn part(&self) -> Part<'_>;
    fn part_mut(&mut self) -> PartMut<'_>;

    fn walk<'a>(&'a self, mut visit: impl FnMut(Part<'a>)) {
        self.part().walk(&mut visit);
    }

    /// The walk goes on into whatever `visit` puts in a part's place.
    fn walk_mut(&mut self, mut visit: impl FnMut(PartMut)) {
        self.part_mut().walk(&mut visit);
    }

    /// Every part. A part's place in this list is the position that `edit` takes.
    fn parts(&self) -> Vec<Part<'_>> {
        let mut parts = Vec::new();
        self.walk(|part| parts.push(part));
        parts
    }

    fn any(&self, mut test: impl FnMut(Part) -> bool) -> bool {
        let mut found = false;
        self.walk(|part| found = found || test(part));
        found
    }

    /// A copy in which `change` was applied to one part, unless it declined.
    fn edit(&self, position: usize, change: impl FnOnce(PartMut) -> Option<()>) -> Option<Self>
    where
        Self: Clone,
    {
        let (mut copy, mut change, mut done, mut seen) = (self.clone(), Some(change), None, 0);
        copy.walk_mut(|part| {
            if let Some(change) = change.take_if(|_| seen == position) {
                done = change(part);
            }
            seen += 1;
        });
        done.map(|()| copy)
    }
}

macro_rules! walkable {
    ($($Type:ty => $Variant:ident),*) => {$(
        impl Walk for $Type {
            fn part(&self) -> Part<'_> {
                Part::$Variant(self)
            }

            fn part_mut(&mut self) -> PartMut<'_> {
                PartMut::$Variant(self)
            }
        }
    )*};
}

walkable!(Query => Query, Vec<Clause> => Clauses, Clause => Clause, Pattern => Pattern, Expr => Expr);
