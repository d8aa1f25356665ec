use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{Name, names, optional};
use crate::ast::*;

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.variable.iter().try_for_each(|variable| write!(f, "{} = ", Name(variable)))?;
        match self.shortest {
            None => Ok(()),
            Some(Shortest::One) => f.write_str("shortestPath("),
            Some(Shortest::All) => f.write_str("allShortestPaths("),
            Some(Shortest::AnySelector) => f.write_str("ANY SHORTEST "),
            Some(Shortest::AllSelector) => f.write_str("ALL SHORTEST "),
            Some(Shortest::Paths(count)) => write!(f, "SHORTEST {count} "),
            Some(Shortest::Groups(count)) => write!(f, "SHORTEST {count} GROUPS "),
            Some(Shortest::Any(count)) => write!(f, "ANY {count} "),
            Some(Shortest::Every) => f.write_str("ALL "),
        }?;
        self.start.fmt(f)?;
        self.hops.iter().try_for_each(|hop| write!(f, "{}{}", hop.segment, hop.node))?;
        f.write_str(if self.shortest.is_some_and(|it| !it.is_selector()) { ")" } else { "" })
    }
}

impl Display for Segment {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Segment::Relationship(relationship) => relationship.fmt(f),
            Segment::Quantified { pattern, filter, times } => {
                write!(f, " ({pattern}")?;
                optional(f, " WHERE ", filter.as_ref())?;
                write!(f, "){{{},", times.min)?;
                optional(f, "", times.max)?;
                f.write_str("} ")
            }
        }
    }
}

impl Display for NodePattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("(")?;
        optional(f, "", self.variable.as_deref().map(Name))?;
        optional(f, ":", self.labels.as_ref())?;
        let bare = self.variable.is_none() && self.labels.is_none();
        conditions(f, bare, &self.properties, &self.filter)?;
        f.write_str(")")
    }
}

impl Display for RelationshipPattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(if self.direction == Direction::Left { "<-[" } else { "-[" })?;
        optional(f, "", self.variable.as_deref().map(Name))?;
        // `:T:U` is no relationship's syntax, so a conjunction keeps its `&`.
        optional(f, ":", self.types.as_ref().map(|types| Labels(types, LabelLevel::Or)))?;
        self.length.iter().try_for_each(|length| repetition(f, *length, &self.recursion))?;
        let bare = self.variable.is_none() && self.types.is_none() && self.length.is_none();
        conditions(f, bare, &self.properties, &self.filter)?;
        f.write_str(if self.direction == Direction::Right { "]->" } else { "]-" })
    }
}

fn repetition(
    f: &mut Formatter,
    length: Range,
    Recursion { mode, tests }: &Recursion,
) -> fmt::Result {
    f.write_str("*")?;
    if let Some((_, words)) = RecursionMode::WORDS.iter().find(|(it, _)| it == mode) {
        write!(f, " {words} ")?;
    }
    match length {
        Range { min: 1, max: None } => {}
        Range { min, max: None } => write!(f, "{min}..")?,
        Range { min, max: Some(max) } if min == max => write!(f, "{min}")?,
        Range { min, max: Some(max) } => write!(f, "{min}..{max}")?,
    }
    let Some(all) = Expr::all(tests.iter().map(|it| it.test.clone())) else { return Ok(()) };
    let name = |on_node: bool, unused| {
        Name(
            tests.iter().find(|it| it.on_node == on_node).map_or(unused, |it| it.variable.as_str()),
        )
    };
    write!(f, " ({}, {} | WHERE {all})", name(false, "any_link"), name(true, "any_node"))
}

fn conditions(
    f: &mut Formatter,
    bare: bool,
    properties: &Option<Expr>,
    filter: &Option<Expr>,
) -> fmt::Result {
    optional(f, if bare { "" } else { " " }, properties.as_ref())?;
    optional(f, if bare && properties.is_none() { "WHERE " } else { " WHERE " }, filter.as_ref())
}

/// Without the first colon.
impl Display for LabelExpr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.conjunction() {
            Some(names) => write!(f, "{}", names.into_iter().map(Name).format(":")),
            None => Labels(self, LabelLevel::Or).fmt(f),
        }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum LabelLevel {
    Or,
    And,
    Not,
}

/// In parentheses if it binds more loosely than the level.
struct Labels<'a>(&'a LabelExpr, LabelLevel);

impl Display for Labels<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        use LabelLevel::*;
        match self.0 {
            LabelExpr::Name(name) => Name(name).fmt(f),
            LabelExpr::Any => f.write_str("%"),
            LabelExpr::Dynamic { any, names } => {
                write!(f, "${}({names})", if *any { "any" } else { "" })
            }
            LabelExpr::Not(inner) => write!(f, "!{}", Labels(inner, Not)),
            LabelExpr::And(left, right) if self.1 <= And => {
                write!(f, "{}&{}", Labels(left, And), Labels(right, Not))
            }
            LabelExpr::Or(left, right) if self.1 == Or => {
                write!(f, "{}|{}", Labels(left, Or), Labels(right, And))
            }
            loose => write!(f, "({})", Labels(loose, Or)),
        }
    }
}

pub(super) fn match_body(f: &mut Formatter, clause: &Match) -> fmt::Result {
    f.write_str(match clause.mode {
        None => "",
        Some(MatchMode::DifferentRelationships) => "DIFFERENT RELATIONSHIPS ",
        Some(MatchMode::RepeatableElements) => "REPEATABLE ELEMENTS ",
    })?;
    write!(f, "{}", clause.patterns.iter().format(", "))?;
    clause.hints.iter().try_for_each(|hint| write!(f, " USING {hint}"))?;
    optional(f, " WHERE ", clause.filter.as_ref())
}

impl Display for Hint {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Hint::Index { variable, label, keys } => {
                write!(f, "INDEX {}:{}({})", Name(variable), Name(label), names(keys).format(", "))
            }
            Hint::Scan { variable, label } => write!(f, "SCAN {}:{}", Name(variable), Name(label)),
            Hint::Join { variable } => write!(f, "JOIN ON {}", Name(variable)),
        }
    }
}
