//! Expressions get the parentheses that the grammar needs, and those that engines disagree about:
//! round the operands of IN, IS NULL and STARTS WITH, round a comparison in a comparison, round a
//! sign beside `^`, and where XOR meets AND or OR.

use std::fmt::{self, Display, Formatter};

use gdbfuzz_graph::Value;
use itertools::Itertools;

use super::pattern::match_body;
use super::{Name, float, is_word, optional, string};
use crate::Type;
use crate::ast::*;
use crate::operator::{BINARY_OPERATORS, Level, TYPE_NAMES};

fn level(expr: &Expr) -> Level {
    match expr {
        Expr::Binary(operator, ..) => operator.level(),
        Expr::Unary(UnaryOp::Not, _) => Level::Not,
        Expr::Unary(UnaryOp::Minus | UnaryOp::Plus, _) => Level::Sign,
        Expr::Literal(Value::Integer(integer)) if *integer < 0 => Level::Sign,
        Expr::Literal(Value::Float(float)) if float.is_sign_negative() => Level::Sign,
        Expr::Unary(..) | Expr::IsType(..) | Expr::HasLabels(..) => Level::Predicate,
        Expr::Pattern(pattern) if pattern.shortest.is_none() => Level::Predicate,
        _ => Level::Atom,
    }
}

fn is_number(expr: &Expr) -> bool {
    matches!(expr, Expr::Literal(Value::Integer(_) | Value::Float(_)))
}

fn wrapped(f: &mut Formatter, wrap: bool, expr: &Expr) -> fmt::Result {
    if wrap { write!(f, "({expr})") } else { expr.fmt(f) }
}

/// In parentheses if it binds more loosely than the level.
pub(super) struct Operand<'a>(pub &'a Expr, pub Level);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        wrapped(f, level(self.0) < self.1, self.0)
    }
}

/// In parentheses if a `|` that follows it, or one inside it, could be misread.
pub(super) struct BeforeBar<'a>(pub &'a Expr);

impl Display for BeforeBar<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        wrapped(f, shows_label_or_type(self.0), self.0)
    }
}

fn shows_label_or_type(expr: &Expr) -> bool {
    let takes_bar = |part: Part| matches!(part, Part::Expr(Expr::HasLabels(..) | Expr::IsType(..)));
    (level(expr) < Level::Sum || matches!(expr, Expr::Case { .. })) && expr.any(takes_bar)
}

/// `[x IN list]` is a comprehension, so an item that starts like that needs parentheses.
fn starts_like_iteration(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(BinaryOp::In, left, _) => matches!(**left, Expr::Variable(_)),
        Expr::Binary(_, left, _) => starts_like_iteration(left),
        _ => false,
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Expr::Literal(Value::Float(value)) if value.is_finite() => float(f, *value),
            Expr::Literal(Value::String(text)) => string(f, text),
            Expr::Literal(value @ (Value::Null | Value::Boolean(_) | Value::Integer(_))) => {
                value.fmt(f)
            }
            Expr::Literal(other) => Operand(&Expr::of(other.clone()), Level::Atom).fmt(f),
            Expr::Parameter(name) => write!(f, "${}", Name(name)),
            Expr::Variable(name) => Name(name).fmt(f),
            Expr::List(items) => {
                let items = items.iter().map(|item| {
                    let wrap = starts_like_iteration(item) || shows_label_or_type(item);
                    Operand(item, if wrap { Level::Atom } else { Level::Or })
                });
                write!(f, "[{}]", items.format(", "))
            }
            Expr::Map(entries) => {
                let entries = entries.iter().format_with(", ", |(key, value), put| {
                    put(&format_args!("{}: {value}", Name(key)))
                });
                write!(f, "{{{entries}}}")
            }
            Expr::Property(target, key) => {
                wrapped(f, level(target) < Level::Atom || is_number(target), target)?;
                write!(f, ".{}", Name(key))
            }
            Expr::Subscript(list, index) => write!(f, "{}[{index}]", Operand(list, Level::Atom)),
            Expr::Slice { list, from, to } => {
                write!(f, "{}[", Operand(list, Level::Atom))?;
                optional(f, "", from.as_ref())?;
                f.write_str("..")?;
                optional(f, "", to.as_ref())?;
                f.write_str("]")
            }
            Expr::Unary(operator, operand) => unary(f, *operator, operand),
            Expr::Binary(operator, left, right) => binary(f, *operator, left, right),
            Expr::HasLabels(target, labels) => {
                write!(f, "{}:{labels}", Operand(target, Level::Atom))
            }
            Expr::IsType(target, of) => write!(f, "{} IS :: {of}", Operand(target, Level::Atom)),
            Expr::Call { name, distinct, arguments } => {
                call_name(f, name)?;
                let distinct = if *distinct { "DISTINCT " } else { "" };
                if let Some((Expr::Literal(Value::String(word)), others)) = arguments.split_last()
                    && crate::function::ends_in_keyword(name)
                    && word.starts_with(|it: char| it.is_ascii_uppercase())
                    && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
                {
                    let others = others.iter().map(|it| format!("{it}, ")).format("");
                    return write!(f, "({distinct}{others}{word})");
                }
                write!(f, "({distinct}{})", arguments.iter().format(", "))
            }
            Expr::CountStar => f.write_str("count(*)"),
            Expr::Case { subject, arms, otherwise } => {
                f.write_str("CASE")?;
                optional(f, " ", subject.as_ref())?;
                arms.iter().try_for_each(|(when, then)| write!(f, " WHEN {when} THEN {then}"))?;
                optional(f, " ELSE ", otherwise.as_ref())?;
                f.write_str(" END")
            }
            Expr::Comprehension { variable, list, filter, map } => {
                write!(f, "[{} IN {}", Name(variable), BeforeBar(list))?;
                optional(f, " WHERE ", filter.as_deref().map(BeforeBar))?;
                optional(f, " | ", map.as_deref().map(BeforeBar))?;
                f.write_str("]")
            }
            Expr::Quantified { quantifier, variable, list, test } => {
                let (name, list) = (quantifier.name(), BeforeBar(list));
                write!(f, "{name}({} IN {list} WHERE {test})", Name(variable))
            }
            Expr::Reduce { accumulator, initial, variable, list, step } => {
                write!(f, "reduce({} = {initial}, {} IN ", Name(accumulator), Name(variable))?;
                write!(f, "{} | {})", BeforeBar(list), BeforeBar(step))
            }
            Expr::MapProjection { variable, items } => {
                write!(f, "{} {{{}}}", Name(variable), items.iter().format(", "))
            }
            Expr::Pattern(pattern) => pattern.fmt(f),
            Expr::PatternComprehension { pattern, filter, map } => {
                write!(f, "[{pattern}")?;
                optional(f, " WHERE ", filter.as_deref().map(BeforeBar))?;
                write!(f, " | {}]", BeforeBar(map))
            }
            Expr::Subquery(kind, query) => subquery(f, *kind, query),
        }
    }
}

fn call_name(f: &mut Formatter, name: &str) -> fmt::Result {
    match crate::function::canonical_name(name) {
        Some(_) => f.write_str(name),
        // No word is reserved after a dot.
        None if name.contains('.') && name.split('.').all(is_word) => f.write_str(name),
        None => write!(f, "{}", name.split('.').map(Name).format(".")),
    }
}

fn unary(f: &mut Formatter, operator: UnaryOp, operand: &Expr) -> fmt::Result {
    let tight = Operand(operand, Level::Atom);
    match operator {
        UnaryOp::Not if matches!(operand, Expr::Pattern(_)) => write!(f, "NOT {operand}"),
        UnaryOp::Not => write!(f, "NOT {tight}"),
        // A minus straight before a digit would become part of the number.
        UnaryOp::Minus if starts_with_number(operand) => write!(f, "-({operand})"),
        UnaryOp::Minus => write!(f, "-{tight}"),
        UnaryOp::Plus => write!(f, "+{tight}"),
        UnaryOp::IsNull => write!(f, "{tight} IS NULL"),
        UnaryOp::IsNotNull => write!(f, "{tight} IS NOT NULL"),
    }
}

fn starts_with_number(expr: &Expr) -> bool {
    match expr {
        Expr::Property(first, _) | Expr::Subscript(first, _) | Expr::Slice { list: first, .. } => {
            starts_with_number(first)
        }
        _ => is_number(expr),
    }
}

fn binary(f: &mut Formatter, operator: BinaryOp, left: &Expr, right: &Expr) -> fmt::Result {
    let own = operator.level();
    let needs_parentheses = |operand: &Expr, on_the_left: bool| match (own, level(operand)) {
        (Level::Predicate | Level::Power, inner) => inner < Level::Atom,
        (Level::Comparison, inner) => inner < Level::Sum,
        (Level::Or, Level::Xor) | (Level::Xor, Level::And) => true,
        // `a - -b` looks like a relationship.
        (Level::Sum, Level::Sign) => !on_the_left && operator == BinaryOp::Subtract,
        (_, inner) => inner < own || (inner == own && !on_the_left),
    };
    wrapped(f, needs_parentheses(left, true), left)?;
    write!(f, " {operator} ")?;
    wrapped(f, needs_parentheses(right, false), right)
}

fn subquery(f: &mut Formatter, kind: SubqueryKind, query: &Query) -> fmt::Result {
    write!(f, "{} {{ ", kind.name())?;
    match (kind, &query.branches[..]) {
        // The first engines to have COUNT {} take only a bare pattern in it.
        (SubqueryKind::Count, [clauses])
            if let [Clause::Match(only)] = &clauses[..]
                && !only.optional
                && only.mode.is_none() =>
        {
            match_body(f, only)?
        }
        _ => query.fmt(f)?,
    }
    f.write_str(" }")
}

impl Display for BinaryOp {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let spellings = BINARY_OPERATORS.iter().filter(|(operator, _)| operator == self);
        write!(f, "{}", spellings.take(1).flat_map(|(_, words)| *words).format(" "))
    }
}

impl Display for MapItem {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            MapItem::Property(key) => write!(f, ".{}", Name(key)),
            MapItem::AllProperties => f.write_str(".*"),
            MapItem::Entry(key, value) => write!(f, "{}: {value}", Name(key)),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(item) = self.item() {
            return write!(f, "LIST<{item}>");
        }
        let spellings = TYPE_NAMES.iter().filter(|(kind, _)| *kind == self.kind);
        write!(f, "{}", spellings.take(1).flat_map(|(_, words)| *words).format(" "))
    }
}
