//! What a query or a database is made of, with names and values masked.
//!
//! A reduced case holds only what its fault needs, so its traits identify the fault. They are
//! coarse where one fault shows in several ways: `<` and `>=` are one trait, as are all dates and
//! times.

use gdbfuzz_graph::{Entity, Graph, Index, IndexKind, Parameters, Value};
use gdbfuzz_language::Traits;
use itertools::Itertools;

use crate::ast::*;
use crate::constants::{fold, value_of};
use crate::procedure::Procedure;
use crate::{Feature, features_of};

/// Fewer than any batch that an engine works in.
const FEW_NODES: usize = 1000;
/// No shorter string of a reduced case is there for its length.
pub(crate) const LONG_STRING: usize = 64;
const NESTED: [&str; 3] = ["pattern-predicate", "pattern-comprehension", "subquery"];
/// A query with the first of each pair has the second as a matter of course, whatever its fault is.
const IMPLIED: [(&str, &str); 3] =
    [("regex", "punctuation"), ("regex", "empty-string"), ("shortest-path", "variable-length")];
const COMPOSITE_INDEX: &str = "composite-index";
pub(crate) const PARAMETER: &str = "parameter";

pub fn traits_of_query(query: &Query, parameters: &Parameters) -> Traits {
    let mut traits = Traits::default();
    traits.features.extend(features_of(query).iter().map(Feature::to_string));
    if traits.features.contains(&Feature::ManyPatterns.to_string()) {
        traits.tell("many-patterns");
    }
    parameters.values().for_each(|value| add_value(&mut traits, value));
    each_part(&without_null_makers(fold(query)), |_, own| traits.extend(own));
    for (name, implied) in IMPLIED {
        if traits.telling.contains(name) {
            traits.telling.remove(implied);
            traits.special.remove(implied);
        }
    }
    // What goes wrong in planning a nested pattern goes wrong in whichever clause it stands.
    if NESTED.iter().any(|name| traits.outline.contains(*name)) {
        traits.outline = ["nested-pattern".into()].into();
    }
    traits
}

/// Gives each part of a folded query the traits that it has by itself. Its place is a list of
/// positions: those of the parts that hold it, and then its own.
pub(crate) fn each_part(query: &Query, mut each: impl FnMut(&[usize], Traits)) {
    Visit::default().part(query.part(), None, &mut each);
}

#[derive(Default)]
struct Visit<'a> {
    place: Vec<usize>,
    next_position: usize,
    /// Whether the part is a pattern that CREATE or MERGE makes, or an element of one.
    is_written: bool,
    /// The variables so far that a later pattern may use again.
    bound: Vec<&'a str>,
}

impl<'a> Visit<'a> {
    fn part(
        &mut self,
        part: Part<'a>,
        parent: Option<Part<'a>>,
        each: &mut dyn FnMut(&[usize], Traits),
    ) {
        self.place.push(self.next_position);
        self.next_position += 1;
        let mut traits = Traits::default();
        self.add_part(&mut traits, part, parent);
        each(&self.place, traits);
        let was_written = self.is_written;
        part.children(&mut |child| {
            self.is_written = match part {
                Part::Clause(Clause::Create(_) | Clause::Merge { .. }) => true,
                Part::Pattern(_) => was_written,
                _ => false,
            };
            self.part(child, Some(part), each);
        });
        self.place.pop();
    }

    fn add_part(&mut self, traits: &mut Traits, part: Part<'a>, parent: Option<Part>) {
        tell_if(traits, part.dynamic_names().is_some(), "dynamic-label");
        match part {
            Part::Query(query) if query.branches.len() > 1 => traits.tell_outline("union"),
            Part::Query(query) => tell_if(traits, query.as_copy().is_some(), "copy-subquery"),
            Part::Clauses(clauses) => {
                if clauses.iter().filter(|it| matches!(it, Clause::Match(_))).count() > 1 {
                    traits.tell_means("several-matches");
                }
            }
            Part::Clause(clause) => {
                let items = clause.projection().into_iter().flat_map(|it| &it.items);
                self.bound.extend(items.filter_map(|item| item.alias.as_deref()));
                if let Clause::Unwind { variable, .. } = clause {
                    self.bound.push(variable);
                }
                add_clause(traits, clause)
            }
            Part::Pattern(pattern) => add_pattern(traits, pattern),
            // The reducer turns it to the right if it can.
            Part::Relationship(link) if self.is_written => {
                tell_if(traits, link.direction == Direction::Left, "leftward-hop")
            }
            Part::Node(_) if self.is_written => {}
            Part::Node(node) => {
                self.add_element(traits, &node.variable, &node.filter, "reused-node");
                node.labels.iter().for_each(|labels| add_labels(traits, labels));
            }
            Part::Relationship(link) => {
                self.add_element(traits, &link.variable, &link.filter, "reused-relationship");
                add_relationship(traits, link);
            }
            // These maps are syntax, not values.
            Part::Expr(Expr::Map(_))
                if matches!(
                    parent,
                    Some(
                        Part::Node(_)
                            | Part::Relationship(_)
                            | Part::Clause(Clause::Procedure { .. })
                    )
                ) =>
            {
                traits.note("inline-properties")
            }
            Part::Expr(expr) => add_expr(traits, expr),
        }
    }

    fn add_element(
        &mut self,
        traits: &mut Traits,
        variable: &'a Option<String>,
        filter: &Option<Expr>,
        if_reused: &str,
    ) {
        if let Some(variable) = variable {
            tell_if(traits, self.bound.contains(&variable.as_str()), if_reused);
            self.bound.push(variable);
        }
        tell_if(traits, filter.is_some(), "inline-filter");
    }
}

fn tell_if(traits: &mut Traits, condition: bool, name: &str) {
    if condition {
        traits.tell(name);
    }
}

fn add_clause(traits: &mut Traits, clause: &Clause) {
    tell_if(traits, clause.has_dynamic_labels(), "dynamic-label");
    let write = match clause {
        Clause::Match(matching) => {
            tell_if(traits, matching.patterns.len() > 1, "comma-pattern");
            tell_if(traits, !matching.hints.is_empty(), "hint");
            tell_if(traits, matching.mode.is_some(), "match-mode");
            if matching.optional {
                traits.tell_outline("optional-match");
            }
            return;
        }
        // It may be only a source of rows.
        Clause::Unwind { .. } => {
            traits.tell_outline("unwind");
            return traits.tell_means("unwind");
        }
        Clause::Call { mode, .. } => {
            tell_if(traits, *mode == CallMode::Optional, "optional-call");
            tell_if(traits, matches!(mode, CallMode::InTransactions { .. }), "in-transactions");
            return traits.tell_outline("call");
        }
        Clause::When { .. } => return traits.tell_outline("when"),
        Clause::Finish => return traits.tell("finish"),
        Clause::Procedure { call, .. } => {
            traits.tell_outline("procedure");
            traits.tell_means("procedure");
            // The reducer puts that one wherever any procedure will do.
            let name = call.procedure.name;
            let is_telling = Some(call.procedure) != Procedure::plainest();
            return tell_if(traits, is_telling, &format!("procedure:{name}"));
        }
        Clause::LoadCsv { .. } => return traits.tell_outline("load-csv"),
        Clause::Return(projection) => return add_projection(traits, projection),
        // It joins clauses that cannot meet, or names a value. What else it does has its own trait.
        Clause::With { projection, filter } => {
            traits.note("with");
            match clause.spelling() {
                Spelling::With => {}
                Spelling::Let => return traits.tell("let"),
                Spelling::Filter => traits.tell("filter"),
                Spelling::Next => traits.tell("next"),
            }
            if filter.is_some() {
                traits.tell_means("filter-after-with");
            }
            return add_projection(traits, projection);
        }
        // The reducer puts it wherever any write, or any clause, will do.
        Clause::Create(_) => return traits.tell_means("create"),
        Clause::Merge { pattern, on_create, on_match } => {
            tell_if(traits, !pattern.hops.is_empty(), "merged-relationship");
            tell_if(traits, !on_create.is_empty(), "on-create");
            tell_if(traits, !on_match.is_empty(), "on-match");
            "merge"
        }
        Clause::Set(items) => {
            let has = |test: fn(&SetItem) -> bool| items.iter().any(test);
            tell_if(traits, has(|it| matches!(it, SetItem::Labels { .. })), "set-label");
            tell_if(traits, has(|it| matches!(it, SetItem::Replace { .. })), "set-all");
            tell_if(traits, has(|it| matches!(it, SetItem::Update { .. })), "set-some");
            "set"
        }
        Clause::Remove(_) => "remove",
        Clause::Delete { .. } => "delete",
        Clause::Foreach { .. } => "foreach",
    };
    traits.tell(write);
    traits.outline.insert("write".into());
}

fn add_projection(traits: &mut Traits, projection: &Projection) {
    tell_if(traits, projection.star && !projection.items.is_empty(), "star-and-items");
    if projection.cuts() {
        traits.tell_means("skip-limit");
    }
    tell_if(traits, projection.order.len() > 1, "several-sort-keys");
    if projection.distinct {
        traits.tell_outline("distinct");
    }
    if !projection.order.is_empty() {
        traits.tell_outline("order-by");
    }
}

fn add_pattern(traits: &mut Traits, pattern: &Pattern) {
    tell_if(traits, pattern.variable.is_some(), "named-path");
    tell_if(traits, pattern.selector().is_some(), "shortest-path");
    let is_quantified = |hop: &Hop| matches!(hop.segment, Segment::Quantified { .. });
    tell_if(traits, pattern.hops.iter().any(is_quantified), "quantified-path");
    if pattern.hops.len() > 1 {
        traits.note("several-hops");
    }
}

fn add_relationship(traits: &mut Traits, link: &RelationshipPattern) {
    traits.note("hop");
    tell_if(traits, link.direction == Direction::Either, "undirected");
    tell_if(traits, link.length.is_some(), "variable-length");
    tell_if(
        traits,
        matches!(link.recursion.mode, RecursionMode::Trail | RecursionMode::Acyclic),
        "path-mode",
    );
    tell_if(traits, !link.recursion.tests.is_empty(), "recursive-filter");
    tell_if(traits, link.length.is_some_and(|length| length.min == 0), "zero-length");
    tell_if(traits, link.types.as_ref().is_some_and(is_compound), "type-expression");
}

fn add_labels(traits: &mut Traits, labels: &LabelExpr) {
    tell_if(traits, is_compound(labels), "label-expression");
}

fn is_compound(labels: &LabelExpr) -> bool {
    !matches!(labels, LabelExpr::Name(_) | LabelExpr::Dynamic { .. })
}

fn add_expr(traits: &mut Traits, expr: &Expr) {
    let name = match expr {
        Expr::Literal(value) => return add_value(traits, value),
        Expr::Variable(_) | Expr::Property(..) => return,
        Expr::Unary(UnaryOp::IsNull | UnaryOp::IsNotNull, _) => return traits.note("is-null"),
        Expr::Binary(operator, ..) => return add_operator(traits, *operator),
        Expr::Pattern(pattern) if pattern.shortest.is_some() => return,
        Expr::Pattern(_) => return traits.tell_outline("pattern-predicate"),
        Expr::PatternComprehension { .. } => return traits.tell_outline("pattern-comprehension"),
        Expr::Subquery(..) => return traits.tell_outline("subquery"),
        Expr::Call { name, distinct, .. } => {
            if *distinct {
                traits.tell_outline("distinct");
            }
            // Each of these pairs is one piece of code in most engines.
            let name = if name == "max" { "min" } else { name.trim_end_matches("OrNull") };
            &format!("function:{name}")
        }
        Expr::HasLabels(_, labels) => {
            add_labels(traits, labels);
            "label-predicate"
        }
        Expr::CountStar => "function:count",
        Expr::Parameter(_) => PARAMETER,
        Expr::List(_) => "computed-list",
        Expr::Map(_) => "map",
        Expr::Subscript(..) => "subscript",
        Expr::Slice { .. } => "slice",
        Expr::Unary(UnaryOp::Not, _) => "not",
        Expr::Unary(UnaryOp::Minus | UnaryOp::Plus, _) => "sign",
        Expr::IsType(..) => "type-predicate",
        Expr::Case { .. } => "case",
        Expr::Comprehension { .. } => "list-comprehension",
        Expr::Quantified { .. } => "quantifier",
        Expr::Reduce { .. } => "reduce",
        Expr::MapProjection { .. } => "map-projection",
    };
    traits.tell_means(name);
}

fn add_operator(traits: &mut Traits, operator: BinaryOp) {
    use BinaryOp::*;
    traits.tell_means(match operator {
        Equal | NotEqual => return traits.note("equality"),
        Less | LessOrEqual | Greater | GreaterOrEqual => "inequality",
        And => "and",
        Or => "or",
        Xor => "xor",
        In => "in",
        Matches => "regex",
        StartsWith | EndsWith | Contains => "string-match",
        Add | Subtract | Multiply => "arithmetic",
        Divide => "division",
        Modulo => "modulo",
        Power => "power",
        Concatenate => "concatenation",
    });
}

/// An operand such as `[1][1]` is left in a reduced case only as a null that is no literal, and so
/// is `1 / 0` where errors give null. A missing property serves as well, so they count as one.
fn without_null_makers(mut query: Query) -> Query {
    let is_open = |part: Part| {
        matches!(part, Part::Pattern(_) | Part::Expr(Expr::Variable(_) | Expr::Parameter(_)))
    };
    query.walk_mut(|part| {
        if matches!(part, PartMut::Expr(_)) {
            part.children(&mut |operand| {
                if let PartMut::Expr(operand) = operand
                    && !matches!(operand, Expr::Literal(_))
                    && !operand.any(is_open)
                    && is_null_maker(operand)
                {
                    *operand = Expr::variable("a").property("p");
                }
            });
        }
    });
    query
}

fn is_null_maker(closed: &Expr) -> bool {
    match value_of(closed) {
        Some(value) => value == Value::Null,
        None => matches!(closed, Expr::Binary(..)) && !closed.aggregates(),
    }
}

pub fn traits_of_graph(graph: &Graph) -> Traits {
    let mut traits = Traits::default();
    let links = || graph.relationships.values();
    let properties = graph.nodes.values().map(|node| &node.properties);
    for value in properties.chain(links().map(|link| &link.properties)).flat_map(|all| all.values())
    {
        add_value(&mut traits, value);
    }
    if graph.nodes.len() > FEW_NODES {
        traits.tell(Traits::MANY_ROWS);
        traits.features.insert(Feature::ManyRows.to_string());
    }
    if links().any(|link| link.start == link.end) {
        traits.tell_special(Traits::LOOP);
    }
    if graph.nodes.values().any(|node| node.labels.len() > 1) {
        traits.tell_special("node-of-several-labels");
    }
    if !links().map(|link| (link.start, link.end)).all_unique() {
        traits.note("parallel-relationships");
    }
    traits
}

pub fn traits_of_index(index: &Index) -> Traits {
    let mut traits = Traits::default();
    let (name, feature) = match index.kind {
        IndexKind::Range => (Traits::INDEX, Feature::Index),
        IndexKind::Text => ("text-index", Feature::TextIndex),
        IndexKind::Point => ("point-index", Feature::PointIndex),
        IndexKind::FullText => ("full-text-index", Feature::FullTextIndex),
        IndexKind::Vector => ("vector-index", Feature::VectorIndex),
        IndexKind::Unique => ("constraint", Feature::Constraint),
    };
    traits.tell_outline(name);
    traits.features.insert(feature.to_string());
    if index.entity == Entity::Relationship {
        traits.features.insert(Feature::RelationshipIndex.to_string());
    }
    if index.keys.len() > 1 {
        traits.tell(COMPOSITE_INDEX);
        traits.features.insert(Feature::CompositeIndex.to_string());
    }
    traits
}

pub(crate) fn add_value(traits: &mut Traits, value: &Value) {
    const LARGE: u64 = i32::MAX as u64;
    let [nan, infinity, negative_zero, large] = Traits::BOUNDARIES;
    let mut needs = |name: &str, feature: Feature| {
        traits.tell_special(name);
        traits.features.insert(feature.to_string());
    };
    match value {
        Value::Null => traits.tell_means("null"),
        Value::Vector(_) => needs("vector", Feature::VectorIndex),
        Value::Integer(integer) if integer.unsigned_abs() >= LARGE => {
            needs(large, Feature::BoundaryValues)
        }
        Value::Integer(integer) if *integer < 0 => traits.note("negative-number"),
        Value::Float(float) if float.is_nan() => needs(nan, Feature::BoundaryValues),
        Value::Float(float) if float.is_infinite() => needs(infinity, Feature::BoundaryValues),
        Value::Float(float) if *float == 0.0 && float.is_sign_negative() => {
            needs(negative_zero, Feature::BoundaryValues)
        }
        Value::Float(float) if float.abs() >= LARGE as f64 => needs(large, Feature::BoundaryValues),
        Value::Float(_) => traits.tell_special("float"),
        Value::String(string) if string.is_empty() => {
            needs("empty-string", Feature::BoundaryValues)
        }
        Value::String(string) if string.len() > LONG_STRING => {
            needs("long-string", Feature::RealValues)
        }
        Value::String(string) if !string.is_ascii() => needs("non-ascii", Feature::BoundaryValues),
        Value::String(string) if !string.chars().all(char::is_alphanumeric) => {
            traits.tell_special("punctuation")
        }
        Value::String(_) => traits.note("string"),
        Value::List(items) => {
            traits.note(if items.is_empty() { "empty-list" } else { "list" });
            items.iter().for_each(|item| add_value(traits, item));
        }
        Value::Map(entries) => {
            traits.tell_means("map");
            entries.values().for_each(|item| add_value(traits, item))
        }
        Value::DateTime(at) if at.zone.is_some() => needs("time-zone", Feature::TimeZone),
        Value::Date(_)
        | Value::LocalTime(_)
        | Value::Time(_)
        | Value::LocalDateTime(_)
        | Value::DateTime(_) => needs("temporal", Feature::Temporal),
        Value::Duration(_) => needs("duration", Feature::Temporal),
        Value::Point(_) => needs("point", Feature::Spatial),
        Value::Boolean(_)
        | Value::Integer(_)
        | Value::Node(_)
        | Value::Relationship(_)
        | Value::Path(_)
        | Value::Opaque(_) => {}
    }
}
