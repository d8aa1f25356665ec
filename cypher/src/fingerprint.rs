//! What a query or a database is made of, with names and values masked.
//!
//! A reduced case holds only what its fault needs, so its traits identify the fault. They are
//! coarse where one fault shows in several ways: `<` and `>=` are one trait, as are all dates and
//! times.

use gdbfuzz_graph::{Entity, Graph, Index, IndexKind, Parameters, Value};
use gdbfuzz_language::Traits;
use itertools::Itertools;

use crate::ast::*;
use crate::shrink::{fold, value_of};
use crate::{Feature, features_of};

/// Fewer than any batch that an engine works in.
const FEW_NODES: usize = 1000;

pub fn traits_of_query(query: &Query, parameters: &Parameters) -> Traits {
    let mut traits = Traits::default();
    traits.features.extend(features_of(query).iter().map(Feature::to_string));
    let query = without_null_makers(fold(query));
    features_of(&query).into_iter().for_each(|feature| add_feature(&mut traits, feature));
    parameters.values().for_each(|value| add_value(&mut traits, value));
    query.walk(|part| match part {
        Part::Expr(Expr::Literal(value)) => add_value(&mut traits, value),
        Part::Expr(expr) => add_expr(&mut traits, expr),
        Part::Clauses(clauses)
            if clauses.iter().filter(|it| matches!(it, Clause::Match(_))).count() > 1 =>
        {
            traits.tell(SEVERAL_PATTERNS)
        }
        Part::Clause(clause) if clause.filter().is_some() => traits.note("WHERE"),
        Part::Pattern(pattern) if pattern.hops.len() > 1 => traits.note("several hops"),
        // The reducer turns it to the right if it can.
        Part::Clause(clause @ (Clause::Create(_) | Clause::Merge { .. }))
            if clause.any(is_leftward) =>
        {
            traits.tell("a leftward hop")
        }
        Part::Node(node) if node.labels.is_some() => traits.note("label"),
        Part::Relationship(link) if link.types.is_some() => traits.note("type"),
        _ => {}
    });
    // What goes wrong in planning a nested pattern goes wrong in whichever clause it stands.
    if NESTED.iter().any(|name| traits.outline.contains(*name)) {
        traits.outline = ["a nested pattern".into()].into();
    }
    traits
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
        traits.tell("many rows");
        traits.features.insert(Feature::ManyRows.to_string());
    }
    if links().any(|link| link.start == link.end) {
        traits.note("loop");
    }
    if !links().map(|link| (link.start, link.end)).all_unique() {
        traits.note("parallel relationships");
    }
    traits
}

pub fn traits_of_index(index: &Index) -> Traits {
    let mut traits = Traits::default();
    let (name, feature) = match index.kind {
        IndexKind::Range => ("an index", Feature::Index),
        IndexKind::Text => ("a text index", Feature::TextIndex),
        IndexKind::Point => ("a point index", Feature::PointIndex),
        IndexKind::Unique => ("a constraint", Feature::Constraint),
    };
    traits.tell_outline(name);
    traits.features.insert(feature.to_string());
    if index.entity == Entity::Relationship {
        traits.note("relationship index");
        traits.features.insert(Feature::RelationshipIndex.to_string());
    }
    if index.keys.len() > 1 {
        traits.tell("several indexed keys");
        traits.features.insert(Feature::CompositeIndex.to_string());
    }
    traits
}

fn is_leftward(part: Part) -> bool {
    matches!(part, Part::Relationship(link) if link.direction == Direction::Left)
}

const NESTED: [&str; 3] = ["pattern predicate", "pattern comprehension", "a subquery"];
const SEVERAL_PATTERNS: &str = "several patterns";

fn add_feature(traits: &mut Traits, feature: Feature) {
    use Feature::*;
    let words = feature.to_string().replace('-', " ");
    match feature {
        // Expressions and values say more exactly what these stand for.
        Function | Arithmetic | StringMatch | Temporal | Spatial | Aggregation | BoundaryValues
        | Xor => {}
        Feature::Hop | DeadPart | MatchAfterOptional | FullSubquery | InlineProperties => {
            traits.note(&words)
        }
        CommaPattern => traits.tell(SEVERAL_PATTERNS),
        SkipLimit => traits.tell("SKIP or LIMIT"),
        CallSubquery | ScopedCall => traits.tell_outline("CALL"),
        PatternPredicate | NestedPatternPredicate => traits.tell_outline("pattern predicate"),
        PatternComprehension => traits.tell_outline(&words),
        ExistsSubquery | CountSubquery | CollectSubquery => traits.tell_outline("a subquery"),
        Case | In => traits.tell(&words.to_uppercase()),
        Undirected => traits.tell("undirected hop"),
        // It joins clauses that cannot meet, or names a value. What else it does has its own trait.
        With => traits.note("WITH"),
        // The reducer puts it wherever any write, or any clause, will do.
        Create => traits.tell("CREATE"),
        Merge | Set | Remove | Delete | Foreach => {
            traits.tell(&words.to_uppercase());
            traits.outline.insert("a write".into());
        }
        OptionalMatch | Unwind | Distinct | OrderBy | Union => {
            traits.tell_outline(&words.to_uppercase())
        }
        _ => traits.tell(&words),
    }
}

fn add_expr(traits: &mut Traits, expr: &Expr) {
    use BinaryOp::*;
    match expr {
        Expr::Call { name, .. } if name == "min" || name == "max" => traits.tell("min() or max()"),
        Expr::Call { name, .. } => traits.tell(&format!("{name}()")),
        Expr::CountStar => traits.tell("count()"),
        Expr::List(_) => traits.tell("a list of expressions"),
        Expr::Property(..) => traits.note("property"),
        Expr::Unary(UnaryOp::Not, _) => traits.tell("NOT"),
        Expr::Unary(UnaryOp::IsNull | UnaryOp::IsNotNull, _) => traits.note("IS NULL"),
        Expr::Unary(UnaryOp::Minus | UnaryOp::Plus, _) => traits.tell("a sign"),
        Expr::Binary(operator, ..) => match operator {
            Equal | NotEqual => traits.note("equality"),
            Less | LessOrEqual | Greater | GreaterOrEqual => traits.tell("< or >"),
            And => traits.tell("AND"),
            Or => traits.tell("OR"),
            Xor => traits.tell("XOR"),
            StartsWith | EndsWith | Contains => traits.tell("string match"),
            Add | Subtract | Multiply => traits.tell("arithmetic"),
            Divide | Modulo => traits.tell("division"),
            Power => traits.tell("power"),
            In | Matches => {}
        },
        _ => {}
    }
}

fn add_value(traits: &mut Traits, value: &Value) {
    const LARGE: u64 = i32::MAX as u64;
    let mut needs = |name: &str, feature: Feature| {
        traits.tell_special(name);
        traits.features.insert(feature.to_string());
    };
    match value {
        Value::Null => traits.tell("null"),
        Value::Boolean(_) => traits.note("boolean"),
        Value::Integer(integer) if integer.unsigned_abs() >= LARGE => {
            needs("a large number", Feature::BoundaryValues)
        }
        Value::Integer(integer) if *integer < 0 => traits.note("negative number"),
        Value::Float(float) if float.is_nan() => needs("NaN", Feature::BoundaryValues),
        Value::Float(float) if float.is_infinite() => needs("infinity", Feature::BoundaryValues),
        Value::Float(float) if *float == 0.0 && float.is_sign_negative() => {
            needs("-0.0", Feature::BoundaryValues)
        }
        Value::Float(float) if float.abs() >= LARGE as f64 => {
            needs("a large number", Feature::BoundaryValues)
        }
        Value::Float(_) => traits.note("float"),
        Value::String(string) if string.is_empty() => {
            needs("the empty string", Feature::BoundaryValues)
        }
        Value::String(string) if !string.is_ascii() => {
            needs("non-ASCII text", Feature::BoundaryValues)
        }
        Value::String(string) if !string.chars().all(char::is_alphanumeric) => {
            traits.tell_special("punctuation or space")
        }
        Value::String(_) => traits.note("string"),
        Value::List(items) => {
            traits.note(if items.is_empty() { "empty list" } else { "list" });
            items.iter().for_each(|item| add_value(traits, item));
        }
        Value::Map(entries) => entries.values().for_each(|item| add_value(traits, item)),
        Value::Date(_)
        | Value::LocalTime(_)
        | Value::Time(_)
        | Value::LocalDateTime(_)
        | Value::DateTime(_) => needs("a date or time", Feature::Temporal),
        Value::Duration(_) => needs("a duration", Feature::Temporal),
        Value::Point(_) => needs("a point", Feature::Spatial),
        Value::Integer(_)
        | Value::Node(_)
        | Value::Relationship(_)
        | Value::Path(_)
        | Value::Opaque(_) => {}
    }
}
