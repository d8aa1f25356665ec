use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::Quoted;
use crate::ast::*;

/// Groovy takes a bare `in`, `as` or `not` for something else, so each starts with `__`.
struct Anonymous<'a>(&'a [Step]);

impl Display for Anonymous<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(if self.0.is_empty() { "__.identity()" } else { "__" })?;
        write_steps(f, self.0)
    }
}

pub(super) fn write_steps(f: &mut Formatter, steps: &[Step]) -> fmt::Result {
    let mut follows_repeat = false;
    for step in steps {
        let is_repeat = matches!(step, Step::Repeat(_));
        // Or the first repeat would take a modulator that stands before the second.
        if follows_repeat && is_repeat {
            f.write_str(".identity()")?;
        }
        follows_repeat = is_repeat;
        write!(f, ".{step}")?;
    }
    Ok(())
}

fn quoted(names: &[String]) -> impl Display {
    names.iter().map(|name| Quoted(name)).format(",")
}

/// `eq(x)` as the plain `x`, where a step takes either.
fn argument(predicate: &Predicate) -> String {
    match predicate {
        Predicate::Test(Test::Eq, operands) => operands.iter().join(","),
        other => other.to_string(),
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Step::Scan(Entity::Node, ids) => write!(f, "V({})", ids.iter().format(",")),
            Step::Scan(Entity::Relationship, ids) => write!(f, "E({})", ids.iter().format(",")),
            Step::Inject(values) => write!(f, "inject({})", values.iter().format(",")),
            Step::Has(Key::Id, test) => write!(f, "hasId({})", argument(test)),
            Step::Has(Key::Label, test) => write!(f, "hasLabel({})", argument(test)),
            Step::Has(Key::Value, test) => write!(f, "hasValue({})", argument(test)),
            Step::Has(key, test) => write!(f, "has({key},{})", argument(test)),
            Step::HasKey(key) => write!(f, "has({})", Quoted(key)),
            Step::HasNot(key) => write!(f, "hasNot({})", Quoted(key)),
            Step::Is(test) => write!(f, "is({})", argument(test)),
            Step::WhereLabels(name, test, key) => {
                match name {
                    Some(name) => write!(f, "where({},{test})", Quoted(name))?,
                    None => write!(f, "where({test})")?,
                }
                key.iter().try_for_each(|key| write!(f, ".by({})", Quoted(key)))
            }
            Step::Aggregate(name) => write!(f, "aggregate({})", Quoted(name)),
            Step::Hop(hop, labels) => write!(f, "{hop}({})", quoted(labels)),
            Step::Values(keys) => write!(f, "values({})", quoted(keys)),
            Step::Properties(keys) => write!(f, "properties({})", quoted(keys)),
            Step::ValueMap(keys) => write!(f, "valueMap({})", quoted(keys)),
            Step::Constant(value) => write!(f, "constant({value})"),
            Step::Plain(plain) => write!(f, "{plain}()"),
            Step::Nested(nested, children) => {
                write!(f, "{nested}({})", children.iter().map(|it| Anonymous(it)).format(","))
            }
            Step::Modulated(modulated, names, modulators) => {
                write!(f, "{modulated}({})", quoted(names))?;
                modulators.iter().try_for_each(|by| write!(f, ".{by}"))
            }
            Step::Range(0, Some(high)) => write!(f, "limit({high})"),
            Step::Range(low, Some(high)) => write!(f, "range({low},{high})"),
            Step::Range(low, None) => write!(f, "skip({low})"),
            Step::Tail(count) => write!(f, "tail({count})"),
            Step::Repeat(repeat) => repeat.fmt(f),
            Step::As(name) => write!(f, "as({})", Quoted(name)),
            Step::AddVertex(label) => write!(f, "addV({})", quoted(label.as_slice())),
            Step::AddEdge { label, from, to } => {
                write!(f, "addE({})", Quoted(label))?;
                from.iter().try_for_each(|end| write!(f, ".from({end})"))?;
                to.iter().try_for_each(|end| write!(f, ".to({end})"))
            }
            Step::Property(key, value, None) => write!(f, "property({},{value})", Quoted(key)),
            // JanusGraph's console has another class by the name of Cardinality.
            Step::Property(key, value, Some(cardinality)) => {
                write!(
                    f,
                    "property(VertexProperty.Cardinality.{cardinality},{},{value})",
                    Quoted(key)
                )
            }
            Step::Merge(merge) => merge.fmt(f),
        }
    }
}

impl Display for Merge {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let map = |entries: &[Entry]| match entries {
            [] => "[:]".into(),
            entries => format!("[{}]", entries.iter().format(",")),
        };
        let letter = if self.entity == Entity::Node { 'V' } else { 'E' };
        write!(f, "merge{letter}({})", map(&self.search))?;
        for (event, entries) in [("onCreate", &self.on_create), ("onMatch", &self.on_match)] {
            if let Some(entries) = entries {
                write!(f, ".option(Merge.{event},{})", map(entries))?;
            }
        }
        Ok(())
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Entry::Label(label) => write!(f, "(T.label):{}", Quoted(label)),
            Entry::End(direction, vertex) => write!(f, "(Direction.{direction}):{vertex}"),
            Entry::Property(key, value) => write!(f, "{}:{value}", Quoted(key)),
        }
    }
}

impl Display for Repeat {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let stop = self.stop.as_ref().map(|stop| match stop {
            Stop::Times(times) => format!("times({times})"),
            Stop::Until(test) => format!("until({})", Anonymous(test)),
        });
        let emit = self.emit.as_ref().map(|test| match test.as_slice() {
            [] => "emit()".into(),
            test => format!("emit({})", Anonymous(test)),
        });
        let modulators = [(emit, self.emits_first), (stop, self.stops_first)];
        let placed = |first| modulators.iter().filter(move |it| it.1 == first).flat_map(|it| &it.0);
        let repeat = format!("repeat({})", Anonymous(&self.body));
        write!(f, "{}", placed(true).chain([&repeat]).chain(placed(false)).format("."))
    }
}

impl Display for By {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let getter = match &self.getter {
            Getter::Itself => None,
            Getter::Key(key) => Some(key.to_string()),
            Getter::Traversal(steps) => Some(Anonymous(steps).to_string()),
        };
        let order = self.descending.then(|| "Order.desc".to_string());
        write!(f, "by({})", getter.into_iter().chain(order).format(","))
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Key::Id => f.write_str("T.id"),
            Key::Label => f.write_str("T.label"),
            Key::Value => f.write_str("T.value"),
            Key::Name(name) => Quoted(name).fmt(f),
        }
    }
}

impl Display for End {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            End::Label(name) => Quoted(name).fmt(f),
            End::Variable(name) => f.write_str(name),
            End::Traversal(steps) => Anonymous(steps).fmt(f),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Operand::Value(value) => value.fmt(f),
            Operand::Variable(name) => f.write_str(name),
            Operand::IdOf(name) => write!(f, "{name}.id()"),
        }
    }
}

impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Predicate::Test(test, operands) => write!(f, "{test}({})", operands.iter().format(",")),
            Predicate::Not(inner) => write!(f, "P.not({inner})"),
            Predicate::And(left, right) => write!(f, "{left}.and({right})"),
            Predicate::Or(left, right) => write!(f, "{left}.or({right})"),
        }
    }
}
