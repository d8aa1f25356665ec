//! Which features a query uses.

use std::sync::LazyLock;

use gdbfuzz_graph::Value;
use itertools::Itertools;

use super::Feature::{self, *};
use super::Features;
use crate::ast::{
    self, BinaryOp, CallMode, Clause, Direction, Expr, LabelExpr, Part, Projection, Query, Segment,
    Shortest, Spelling, SubqueryKind, UnaryOp, Walk,
};
use crate::function::canonical_name;
use crate::{Job, is_aggregate};

/// Shorter than any batch that an engine works in.
const FEW_ROWS: i64 = 1000;
const MANY_PATTERNS: usize = 10;

/// A date, a time or a duration as the printer writes it, perhaps with no seconds.
static PLAIN_ISO: LazyLock<regex::Regex> = LazyLock::new(|| {
    let time = r"\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d(:\d\d)?)?(\[.*\])?";
    let duration = r"P(-?\d+[YMD])*(T(-?\d+[HM])*(-?[\d.]+S)?)?";
    let pattern = format!(r"^(([+-]\d+)?\d{{4}}-\d\d-\d\d(T{time})?|{time}|{duration})$");
    regex::Regex::new(&pattern).expect("a fixed pattern")
});

pub fn features_of(query: &Query) -> Features {
    let mut found = Found::default();
    found.part(query.part(), Place::default());
    found.when(found.patterns >= MANY_PATTERNS, ManyPatterns);
    if !found.pattern_variables.iter().all_unique() {
        found.features.insert(ReusedVariable);
    }
    found.features
}

#[derive(Default)]
struct Found<'a> {
    features: Features,
    pattern_variables: Vec<&'a str>,
    /// Those of all MATCH clauses.
    patterns: usize,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// In a pattern that CREATE or MERGE makes, where properties and bound ends are a given.
    written: bool,
    /// At a clause's WHERE, or below it through AND, OR and NOT alone.
    filtering: bool,
}

impl<'a> Found<'a> {
    fn when(&mut self, condition: bool, feature: Feature) {
        if condition {
            self.features.insert(feature);
        }
    }

    fn part(&mut self, part: Part<'a>, place: Place) {
        match part {
            Part::Query(query) => {
                self.when(query.branches.len() > 1, Union);
                self.when(query.as_copy().is_some(), CopySubquery);
            }
            Part::Clauses(clauses) => {
                let after_optional = clauses.iter().enumerate().any(|(position, clause)| {
                    matches!(clause, Clause::Match(it) if !it.optional)
                        && Clause::end_in_optional(&clauses[..position])
                });
                self.when(after_optional, MatchAfterOptional);
                let mut stretches = clauses.split(|clause| matches!(clause, Clause::With { .. }));
                self.when(stretches.any(reuses_relationship), ReusedRelationship);
            }
            Part::Clause(clause) => self.clause(clause),
            Part::Pattern(pattern) => self.pattern(pattern),
            Part::Node(node) if !place.written => {
                self.pattern_variables.extend(node.variable.as_deref());
                self.when(node.properties.is_some(), InlineProperties);
                self.when(node.filter.is_some(), InlineFilter);
                node.labels.iter().for_each(|labels| self.labels(labels));
            }
            Part::Relationship(relationship) if !place.written => self.relationship(relationship),
            Part::Node(_) | Part::Relationship(_) => {
                self.when(part.dynamic_names().is_some(), DynamicLabel)
            }
            Part::Expr(expr) if expr.is_boundary_float() => return self.when(true, BoundaryValues),
            Part::Expr(expr) => self.expr(expr, place),
        }
        part.children(&mut |child| match (part, child) {
            // These maps are syntax, not values.
            (
                Part::Node(_) | Part::Relationship(_) | Part::Clause(Clause::Procedure { .. }),
                Part::Expr(Expr::Map(entries)),
            ) => entries.iter().for_each(|(_, value)| self.part(value.part(), Place::default())),
            (Part::Expr(Expr::Call { name, .. }), Part::Expr(Expr::Map(entries)))
                if name == "point" =>
            {
                entries.iter().for_each(|(_, value)| self.part(value.part(), Place::default()))
            }
            _ => self.part(child, place.below(part, child)),
        });
    }

    fn clause(&mut self, clause: &Clause) {
        self.when(clause.has_dynamic_labels(), DynamicLabel);
        let feature = match clause {
            Clause::Match(matching) => {
                self.when(matching.patterns.len() > 1, CommaPattern);
                self.when(!matching.hints.is_empty(), Hint);
                self.when(matching.mode.is_some(), MatchMode);
                self.patterns += matching.patterns.len();
                self.when(matching.filter == Some(Expr::of(false)), DeadPart);
                return self.when(matching.optional, OptionalMatch);
            }
            Clause::Unwind { list, .. } => {
                self.when(*list == Expr::List(Vec::new()), DeadPart);
                Unwind
            }
            Clause::With { .. } if clause.spelling() == Spelling::Let => Let,
            Clause::With { projection, filter } => {
                self.projection(projection);
                self.when(*filter == Some(Expr::of(false)), DeadPart);
                match clause.spelling() {
                    Spelling::Filter => Filter,
                    Spelling::Next => Next,
                    _ => With,
                }
            }
            Clause::Return(projection) => return self.projection(projection),
            Clause::Call { imports, mode, .. } => {
                self.when(*mode == CallMode::Optional, OptionalCall);
                self.when(matches!(mode, CallMode::InTransactions { .. }), InTransactions);
                if imports.is_some() { ScopedCall } else { CallSubquery }
            }
            Clause::When { .. } => When,
            Clause::Finish => Finish,
            Clause::Procedure { call, .. } => {
                self.when(matches!(call.procedure.job, Job::TextSearch(..)), FullTextIndex);
                self.when(matches!(call.procedure.job, Job::VectorSearch(..)), VectorIndex);
                Procedure
            }
            Clause::LoadCsv { .. } => LoadCsv,
            Clause::Create(_) => Create,
            Clause::Merge { .. } => Merge,
            Clause::Set(_) => Set,
            Clause::Remove(_) => Remove,
            Clause::Delete { .. } => Delete,
            Clause::Foreach { .. } => Foreach,
        };
        self.features.insert(feature);
    }

    fn projection(&mut self, projection: &Projection) {
        self.when(projection.star && !projection.items.is_empty(), StarAndItems);
        self.when(projection.distinct, Distinct);
        self.when(!projection.order.is_empty(), OrderBy);
        self.when(projection.cuts(), SkipLimit);
        let mut counts = projection.skip.iter().chain(&projection.limit);
        self.when(
            counts.any(|it| !matches!(it, Expr::Literal(_) | Expr::Parameter(_))),
            ComputedLimit,
        );
        self.when(projection.limit == Some(Expr::of(0)), DeadPart);
    }

    fn pattern(&mut self, pattern: &ast::Pattern) {
        self.when(pattern.variable.is_some(), NamedPath);
        self.when(pattern.variable.is_some() && pattern.hops.is_empty(), SingleNodePath);
        self.features.extend(pattern.shortest.map(|shortest| match shortest {
            Shortest::One | Shortest::All => ShortestPath,
            Shortest::AnySelector | Shortest::AllSelector => PathSelector,
            Shortest::Paths(_) | Shortest::Groups(_) | Shortest::Any(_) | Shortest::Every => {
                CountedSelector
            }
        }));
        let quantified =
            pattern.hops.iter().any(|hop| matches!(hop.segment, Segment::Quantified { .. }));
        self.when(quantified, QuantifiedPath);
    }

    fn relationship(&mut self, relationship: &'a ast::RelationshipPattern) {
        self.features.insert(Hop);
        self.pattern_variables.extend(relationship.variable.as_deref());
        self.when(relationship.direction == Direction::Either, Undirected);
        self.when(relationship.length.is_some(), VariableLength);
        self.when(relationship.recursion != ast::Recursion::default(), RecursivePattern);
        self.when(relationship.length.is_some_and(|length| length.min == 0), ZeroLength);
        self.when(relationship.properties.is_some(), InlineProperties);
        self.when(relationship.filter.is_some(), InlineFilter);
        match &relationship.types {
            None => {}
            Some(LabelExpr::Name(name)) => self.when(name == LabelExpr::ABSENT, DeadPart),
            Some(LabelExpr::Dynamic { .. }) => self.when(true, DynamicLabel),
            Some(types) if is_alternatives(types) => self.when(true, TypeAlternatives),
            Some(_) => self.when(true, LabelExpression),
        }
    }

    fn labels(&mut self, labels: &LabelExpr) {
        match labels.conjunction() {
            Some(names) => {
                self.when(names.len() > 1, MultipleLabels);
                self.when(names.contains(&LabelExpr::ABSENT), DeadPart);
            }
            None if matches!(labels, LabelExpr::Dynamic { .. }) => self.when(true, DynamicLabel),
            None => self.when(true, LabelExpression),
        }
    }

    fn expr(&mut self, expr: &Expr, place: Place) {
        use BinaryOp as Op;
        let feature = match expr {
            Expr::Literal(_) | Expr::Variable(_) | Expr::List(_) | Expr::Property(..) => return,
            Expr::Unary(operator, _) => {
                return self.when(matches!(operator, UnaryOp::Minus | UnaryOp::Plus), Arithmetic);
            }
            Expr::Binary(operator, ..) => match operator {
                Op::Xor => Xor,
                Op::Concatenate => Concatenation,
                Op::In => In,
                Op::Matches => Regex,
                Op::StartsWith | Op::EndsWith | Op::Contains => StringMatch,
                Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Modulo | Op::Power => {
                    Arithmetic
                }
                _ => return,
            },
            Expr::Parameter(_) => Parameter,
            Expr::Map(_) => Map,
            Expr::Subscript(..) => Subscript,
            Expr::Slice { .. } => Slice,
            Expr::HasLabels(_, labels) => {
                self.labels(labels);
                LabelPredicate
            }
            Expr::IsType(..) => TypePredicate,
            Expr::Call { name, distinct, arguments } => {
                self.when(*distinct, Distinct);
                if let ("range", [_, Expr::Literal(Value::Integer(end))]) =
                    (name.as_str(), arguments.as_slice())
                {
                    self.when(*end > FEW_ROWS, ManyRows);
                }
                if let [Expr::Literal(Value::String(text))] = &arguments[..]
                    && Feature::of_function(name) == Temporal
                {
                    self.when(text.contains('['), TimeZone);
                    self.when(!PLAIN_ISO.is_match(text), IsoSpelling);
                }
                Feature::of_function(name)
            }
            Expr::CountStar => Aggregation,
            Expr::Case { .. } => Case,
            Expr::Comprehension { .. } => ListComprehension,
            Expr::Quantified { .. } => Quantifier,
            Expr::Reduce { .. } => Reduce,
            Expr::MapProjection { .. } => MapProjection,
            Expr::Pattern(pattern) if pattern.shortest.is_some() => return,
            Expr::Pattern(_) if place.filtering => PatternPredicate,
            Expr::Pattern(_) => NestedPatternPredicate,
            Expr::PatternComprehension { .. } => PatternComprehension,
            Expr::Subquery(SubqueryKind::Collect, _) => CollectSubquery,
            Expr::Subquery(kind, body) => {
                let one_match = matches!(body.branches.concat().as_slice(),
                    [Clause::Match(matching)] if !matching.optional && matching.patterns.len() == 1);
                self.when(!one_match, FullSubquery);
                if *kind == SubqueryKind::Exists { ExistsSubquery } else { CountSubquery }
            }
        };
        self.features.insert(feature);
    }
}

impl Feature {
    /// The feature that a call of this function belongs to.
    pub fn of_function(name: &str) -> Feature {
        match name.split('.').next().unwrap_or(name) {
            _ if canonical_name(name).is_none() => Catalogue,
            "date" | "time" | "localtime" | "datetime" | "localdatetime" | "duration" => Temporal,
            "point" | "distance" => Spatial,
            "vecf32" => VectorIndex,
            _ if is_aggregate(name) => Aggregation,
            _ => Function,
        }
    }
}

impl Place {
    fn below(self, parent: Part, child: Part) -> Place {
        let filtering = match (parent, child) {
            (Part::Clause(clause), Part::Expr(expr)) => {
                clause.filter().is_some_and(|filter| std::ptr::eq(filter, expr))
            }
            (Part::Expr(Expr::Binary(BinaryOp::And | BinaryOp::Or, ..)), _)
            | (Part::Expr(Expr::Unary(UnaryOp::Not, _)), _) => self.filtering,
            _ => false,
        };
        let written = match parent {
            Part::Clause(clause) => matches!(clause, Clause::Create(_) | Clause::Merge { .. }),
            Part::Pattern(_) => self.written,
            _ => false,
        };
        Place { written, filtering }
    }
}

fn reuses_relationship(clauses: &[Clause]) -> bool {
    let matches = clauses.iter().filter(|clause| matches!(clause, Clause::Match(_)));
    let mut names = matches.flat_map(Walk::parts).filter_map(|part| match part {
        Part::Relationship(relationship) => relationship.variable.as_ref(),
        _ => None,
    });
    !names.all_unique()
}

fn is_alternatives(types: &LabelExpr) -> bool {
    match types {
        LabelExpr::Name(_) => true,
        LabelExpr::Or(left, right) => is_alternatives(left) && is_alternatives(right),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse_query;

    fn features(text: &str) -> String {
        features_of(&parse_query(text).unwrap()).iter().join(" ")
    }

    #[test]
    fn a_plain_filter_uses_no_feature() {
        assert_eq!(features("MATCH (n:A) WHERE NOT n.p < 1 OR n.q IS NULL RETURN n.k"), "");
    }

    #[test]
    fn features_are_found_at_any_depth() {
        assert_eq!(
            features("MATCH (n) RETURN COUNT { MATCH (n)-[*0..1]-(m {p: $p}) }"),
            "hop undirected variable-length zero-length inline-properties reused-variable \
             count-subquery parameter"
        );
    }

    #[test]
    fn what_create_makes_is_not_matching() {
        assert_eq!(features("CREATE (a:A:B {p: 0.0 / 0.0})-[:T]->(a)"), "create edge-values");
    }

    #[test]
    fn a_pattern_test_is_nested_outside_the_connectives_of_a_where() {
        assert!(!features("MATCH (n) WHERE NOT (n)-->() OR true RETURN 1").contains("nested"));
        assert!(features("MATCH (n) WHERE (NOT (n)-->()) IS NULL RETURN 1").contains("nested"));
    }
}
