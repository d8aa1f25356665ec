//! A script as the calls that Groovy would make, in postfix order. A server can make them without
//! compiling anything.

use super::term::{Member, Statement, Term};
use super::{parse, syntax};
use crate::Scalar;
use crate::ast::{Line, Test};
use crate::scalar::uuid_text;

const TRAVERSAL: &str = "org.apache.tinkerpop.gremlin.process.traversal";
const JANUSGRAPH: &str = "org.janusgraph.core";
const STRUCTURE: &str = "org.apache.tinkerpop.gremlin.structure";

/// Each takes its operands from a stack, and leaves its result there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    Null,
    Text(String),
    Class(String),
    Load(String),
    Store(String),
    /// The name of a field of what is on top.
    Field(String),
    /// So many arguments lie above the receiver.
    Method(String, usize),
    /// So many arguments lie above the class.
    New(usize),
    List(usize),
    /// Of so many keys, each with its value above it.
    Map(usize),
}

/// The script's value is on top afterwards. This is `None` for a script that is not as the printer
/// writes it, since Groovy might read more into it, and for one that waits for an index.
pub fn calls_of(text: &str) -> Option<Vec<Call>> {
    let script = parse(text).ok().filter(|script| script.to_string() == text)?;
    if script.lines.iter().any(|line| matches!(line, Line::Await { .. })) {
        return None;
    }
    let mut writer = Writer { calls: Vec::new(), variables: vec!["g".into()] };
    for Statement { variable, term } in syntax::statements(text).ok()? {
        writer.term(&term)?;
        writer.calls.extend(variable.clone().map(Call::Store));
        writer.variables.extend(variable);
    }
    Some(writer.calls)
}

struct Writer {
    calls: Vec<Call>,
    variables: Vec<String>,
}

impl Writer {
    fn term(&mut self, term: &Term) -> Option<()> {
        match term {
            Term::Literal(value) => self.literal(value)?,
            Term::List(items) => {
                items.iter().try_for_each(|item| self.term(item))?;
                self.calls.push(Call::List(items.len()));
            }
            Term::Map(entries) => {
                entries
                    .iter()
                    .flat_map(|(key, value)| [key, value])
                    .try_for_each(|it| self.term(it))?;
                self.calls.push(Call::Map(entries.len()));
            }
            Term::Chain(members) => {
                for Member { name, arguments } in self.receiver(members)? {
                    arguments.iter().flatten().try_for_each(|argument| self.term(argument))?;
                    self.calls.push(match arguments {
                        Some(arguments) => Call::Method(name.clone(), arguments.len()),
                        None => Call::Field(name.clone()),
                    });
                }
            }
        }
        Some(())
    }

    /// Pushes what a chain starts from, and gives the members that follow that.
    fn receiver<'a>(&mut self, members: &'a [Member]) -> Option<&'a [Member]> {
        let (Member { name, arguments }, rest) = members.split_first()?;
        let (class, rest) = match (name.as_str(), rest) {
            _ if arguments.is_some() => (class_of_test(name.parse().ok()?), members),
            _ if self.variables.contains(name) => {
                self.calls.push(Call::Load(name.clone()));
                return Some(rest);
            }
            ("graph", _) => {
                self.calls.extend([Call::Load("g".into()), Call::Field("graph".into())]);
                return Some(rest);
            }
            (_, [last]) if last.name == "class" => (class_named(name)?, &[][..]),
            ("Multiplicity", _) => (format!("{JANUSGRAPH}.{name}"), rest),
            ("Mapping" | "SchemaAction", _) => (format!("{JANUSGRAPH}.schema.{name}"), rest),
            ("org", [_, _, class, rest @ ..]) if class.name == "Cardinality" => {
                (format!("{JANUSGRAPH}.{}", class.name), rest)
            }
            ("__", _) => (format!("{TRAVERSAL}.dsl.graph.__"), rest),
            ("P" | "Order" | "Merge", _) => (format!("{TRAVERSAL}.{name}"), rest),
            ("T" | "Direction", _) => (format!("{STRUCTURE}.{name}"), rest),
            ("VertexProperty", [inner, rest @ ..]) => {
                (format!("{STRUCTURE}.{name}${}", inner.name), rest)
            }
            (_, []) if name.ends_with("Strategy") => {
                (format!("{TRAVERSAL}.strategy.optimization.{name}"), rest)
            }
            ("org", [.., last]) if last.name.ends_with("Strategy") => {
                (Vec::from_iter(members.iter().map(|it| it.name.as_str())).join("."), &[][..])
            }
            _ => return None,
        };
        self.calls.push(Call::Class(class));
        Some(rest)
    }

    fn literal(&mut self, value: &Scalar) -> Option<()> {
        let made = |class: &str, method: &str, text: String| {
            vec![
                Call::Class(format!("java.{class}")),
                Call::Text(text),
                Call::Method(method.into(), 1),
            ]
        };
        let boxed = |class: &str, text: String| made(&format!("lang.{class}"), "valueOf", text);
        let float = |class: &str, text: String| boxed(class, text.replace("inf", "Infinity"));
        self.calls.extend(match value {
            Scalar::Null => vec![Call::Null],
            Scalar::String(text) => vec![Call::Text(text.to_string())],
            Scalar::Boolean(boolean) => boxed("Boolean", boolean.to_string()),
            Scalar::Byte(number) => boxed("Byte", number.to_string()),
            Scalar::Short(number) => boxed("Short", number.to_string()),
            Scalar::Integer(number) => boxed("Integer", number.to_string()),
            Scalar::Long(number) => boxed("Long", number.to_string()),
            Scalar::Float(number) => float("Float", format!("{number:?}")),
            Scalar::Double(number) => float("Double", format!("{number:?}")),
            Scalar::Uuid(bits) => made("util.UUID", "fromString", uuid_text(*bits)),
            Scalar::Character(character) => {
                vec![Call::Text(character.to_string()), Call::Method("toCharacter".into(), 0)]
            }
            Scalar::Date(millis) => {
                let class = vec![Call::Class("java.util.Date".into())];
                [class, boxed("Long", millis.to_string()), vec![Call::New(1)]].concat()
            }
            // Its digits are not kept.
            Scalar::Decimal(_) => return None,
        });
        Some(())
    }
}

fn class_named(name: &str) -> Option<String> {
    let package = match name {
        "Vertex" | "Edge" => STRUCTURE,
        "Date" | "UUID" => "java.util",
        "Boolean" | "Byte" | "Character" | "Double" | "Float" | "Integer" | "Long" | "Short"
        | "String" => "java.lang",
        _ => return None,
    };
    Some(format!("{package}.{name}"))
}

fn class_of_test(test: Test) -> String {
    match test.is_on_text() {
        false => format!("{TRAVERSAL}.P"),
        true if test.to_string().starts_with("text") => format!("{JANUSGRAPH}.attribute.Text"),
        true => format!("{TRAVERSAL}.TextP"),
    }
}
