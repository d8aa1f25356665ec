//! Prints a script on one line, as Groovy that gives each literal its type and each text as text.

mod step;

use std::fmt::{self, Display, Formatter, Write};

use gdbfuzz_graph::notation::is_inert;
use itertools::Itertools;

use crate::ast::*;
use crate::scalar::uuid_text;
use crate::{Scalar, Type};

/// The variable that holds an open management transaction. No script's own may have this name.
pub(crate) const MANAGEMENT: &str = "m";

/// In single quotes, where Groovy reads no `$`.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_char('\'')?;
        for character in self.0.chars() {
            match character {
                // Groovy replaces a \u escape before it reads the string, so these need their own.
                '\'' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", character.escape_default())?,
                _ if is_inert(character) => f.write_char(character)?,
                _ => (character.encode_utf16(&mut [0; 2]).iter())
                    .try_for_each(|unit| write!(f, "\\u{unit:04x}"))?,
            }
        }
        f.write_char('\'')
    }
}

fn write_float(f: &mut Formatter, of: Type, number: f64, digits: impl fmt::Debug) -> fmt::Result {
    match number {
        f64::INFINITY => write!(f, "{of}.POSITIVE_INFINITY"),
        f64::NEG_INFINITY => write!(f, "{of}.NEGATIVE_INFINITY"),
        _ if number.is_nan() => write!(f, "{of}.NaN"),
        _ => write!(f, "{digits:?}{}", if of == Type::Float { 'f' } else { 'd' }),
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Scalar::Null => f.write_str("null"),
            Scalar::Boolean(boolean) => write!(f, "{boolean}"),
            Scalar::Byte(number) => write!(f, "(byte) {number}"),
            Scalar::Short(number) => write!(f, "(short) {number}"),
            Scalar::Integer(i32::MIN) => f.write_str("Integer.MIN_VALUE"),
            Scalar::Integer(i32::MAX) => f.write_str("Integer.MAX_VALUE"),
            Scalar::Integer(number) => write!(f, "{number}"),
            Scalar::Long(i64::MIN) => f.write_str("Long.MIN_VALUE"),
            Scalar::Long(i64::MAX) => f.write_str("Long.MAX_VALUE"),
            Scalar::Long(number) => write!(f, "{number}L"),
            Scalar::Float(number) => write_float(f, Type::Float, (*number).into(), number),
            Scalar::Double(number) => write_float(f, Type::Double, *number, number),
            Scalar::Decimal(number) => write!(f, "{number:?}"),
            Scalar::Character(character) if is_inert(*character) => {
                write!(f, "(char) {}", Quoted(&character.to_string()))
            }
            Scalar::Character(character) => write!(f, "(char) {}", u32::from(*character)),
            Scalar::String(text) => Quoted(text).fmt(f),
            Scalar::Date(millis) => write!(f, "new Date({})", Scalar::Long(*millis)),
            Scalar::Uuid(bits) => write!(f, "UUID.fromString('{}')", uuid_text(*bits)),
        }
    }
}

impl Display for Script {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.lines.iter().format(";"))
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Line::Run(run) => run.fmt(f),
            Line::Variable(name) => f.write_str(name),
            Line::Commit => f.write_str("g.tx().commit()"),
            Line::Rollback => f.write_str("g.tx().rollback()"),
            Line::Manage(changes) => {
                write!(f, "{MANAGEMENT}=graph.openManagement();")?;
                changes.iter().try_for_each(|change| write!(f, "{MANAGEMENT}.{change};"))?;
                write!(f, "{MANAGEMENT}.commit()")
            }
            Line::Await { index, status } => {
                let name = Quoted(&index.name);
                f.write_str("ManagementSystem.")?;
                match &index.edge_label {
                    Some(label) => {
                        write!(f, "awaitRelationIndexStatus(graph,{name},{})", Quoted(label))?
                    }
                    None => write!(f, "awaitGraphIndexStatus(graph,{name})")?,
                }
                write!(f, ".status(SchemaStatus.{status}).call()")
            }
        }
    }
}

impl Display for Run {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.variable.iter().try_for_each(|name| write!(f, "{name}="))?;
        f.write_str("g")?;
        if !self.without.is_empty() {
            write!(f, ".withoutStrategies({})", self.without.iter().format(","))?;
        }
        step::write_steps(f, &self.steps)?;
        self.ending.iter().try_for_each(|ending| write!(f, ".{ending}()"))
    }
}

fn class(entity: Entity) -> &'static str {
    match entity {
        Entity::Node => "Vertex",
        Entity::Relationship => "Edge",
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Change::VertexLabel(name) => write!(f, "makeVertexLabel({}).make()", Quoted(name)),
            Change::EdgeLabel(name, multiplicity) => {
                write!(f, "makeEdgeLabel({})", Quoted(name))?;
                if *multiplicity != Multiplicity::Multi {
                    write!(f, ".multiplicity(Multiplicity.{multiplicity})")?;
                }
                f.write_str(".make()")
            }
            Change::Key(name, of, cardinality) => {
                write!(f, "makePropertyKey({}).dataType({of}.class)", Quoted(name))?;
                if *cardinality != Cardinality::Single {
                    let constant = cardinality.to_string().to_uppercase();
                    write!(f, ".cardinality(org.janusgraph.core.Cardinality.{constant})")?;
                }
                f.write_str(".make()")
            }
            Change::Index(index) => index.fmt(f),
            Change::Update(index, action) => {
                write!(f, "updateIndex({MANAGEMENT}.{index},SchemaAction.{action}).get()")
            }
        }
    }
}

impl Display for IndexId {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = Quoted(&self.name);
        match &self.edge_label {
            Some(label) => {
                write!(f, "getRelationIndex({MANAGEMENT}.getEdgeLabel({}),{name})", Quoted(label))
            }
            None => write!(f, "getGraphIndex({name})"),
        }
    }
}

impl Display for Index {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let (Some(order), Some(label)) = (self.vertex_centric, &self.only) {
            let (label, name, direction) = (Quoted(label), Quoted(&self.name), order.direction);
            write!(f, "buildEdgeIndex({MANAGEMENT}.getEdgeLabel({label}),{name}")?;
            let order = if order.descending { "desc" } else { "asc" };
            write!(f, ",Direction.{direction},Order.{order}")?;
            for (key, _) in &self.keys {
                write!(f, ",{MANAGEMENT}.getPropertyKey({})", Quoted(key))?;
            }
            return f.write_str(")");
        }
        let class = class(self.entity);
        write!(f, "buildIndex({},{class}.class)", Quoted(&self.name))?;
        for (key, mapping) in &self.keys {
            write!(f, ".addKey({MANAGEMENT}.getPropertyKey({})", Quoted(key))?;
            mapping.iter().try_for_each(|it| write!(f, ",Mapping.{it}.asParameter()"))?;
            f.write_str(")")?;
        }
        if let Some(label) = &self.only {
            write!(f, ".indexOnly({MANAGEMENT}.get{class}Label({}))", Quoted(label))?;
        }
        f.write_str(if self.unique { ".unique()" } else { "" })?;
        match &self.backend {
            Some(backend) => write!(f, ".buildMixedIndex({})", Quoted(backend)),
            None => f.write_str(".buildCompositeIndex()"),
        }
    }
}
