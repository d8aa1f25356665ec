//! Operations as Groovy loops round Gremlin. There are no lists, and no tables to declare.

use std::sync::Arc;

use gdbfuzz_graph::Value;
use gdbfuzz_gremlin::{Dialect, Feature};
use itertools::Itertools;

use super::Spelling;
use crate::aging::model::Rules;
use crate::aging::operation::{
    Column, End, Filter, Formula, Index, Keys, Operation, Read, Table, Test,
};

pub struct Gremlin(pub Arc<Dialect>);

impl Spelling for Gremlin {
    fn rules(&self) -> Rules {
        Rules { declares_tables: false, constraint_needs_index: false }
    }

    /// A change of the schema has a transaction of its own.
    fn has_schema_transactions(&self) -> bool {
        false
    }

    fn statement(&self, operation: &Operation) -> Option<String> {
        let has_trap = operation.values().iter().any(|value| value.fails_at.is_some())
            || matches!(operation, Operation::Delete { fails: true, .. });
        if operation.is_bulk()
            || operation.keys().is_some_and(|keys| keys.step > 1)
            || (has_trap && !self.0.has(Feature::Transaction))
        {
            return None;
        }
        Some(match operation {
            Operation::Load { table, keys, values, .. } => {
                let Keys { first, last, .. } = keys;
                format!(
                    "for (n in {first}L..{last}L) {{ g.addV('{table}'){}.iterate() }}",
                    properties(values)?
                )
            }
            Operation::Fan { table, hub, hub_at, keys, values, .. } => {
                let ends = if *hub_at == End::Start { ".from(h).to(x)" } else { ".from(x).to(h)" };
                let link = format!("g.addE('{table}'){ends}{}.iterate()", properties(values)?);
                let each = for_each(table.at(hub_at.other())?, *keys, &link);
                format!("h = {}.next(); {each}", scan(table.at(*hub_at)?, Keys::only(*hub)))
            }
            Operation::Sprout { table, keys, shift, values } => {
                let node = format!(
                    "y = g.addV('{}').property('k', n + {shift}L).next()",
                    table.at(End::End)?
                );
                let link =
                    format!("g.addE('{table}').from(x).to(y){}.iterate()", properties(values)?);
                for_each(table.at(End::Start)?, *keys, &format!("{node}; {link}"))
            }
            Operation::Update { table, keys, value } => {
                for_each(*table, *keys, &format!("g.inject(x){}.iterate()", property(value)?))
            }
            Operation::Delete { table, keys, fails } => {
                format!(
                    "{}.drop().iterate(){}",
                    scan(*table, *keys),
                    if *fails { "; 1L % 0L" } else { "" }
                )
            }
            Operation::CreateIndex(index) if self.0.has(Feature::Reindex) => creation(index)?,
            // A unique index that is only disabled goes on refusing for a while.
            Operation::DropIndex(Index { number, is_unique: false, .. })
                if self.0.has(Feature::DisableIndex) =>
            {
                managing(&format!(
                    "m.updateIndex(m.getGraphIndex('ix{number}'), SchemaAction.DISABLE_INDEX)"
                ))
            }
            Operation::Read(read) => reading(read)?,
            _ => return None,
        })
    }

    fn literal_node(&self, table: Table, values: &[(Column, Value)]) -> String {
        let step = |(column, value): &(Column, Value)| {
            format!(".property('{column}', {})", literal(value))
        };
        format!("g.addV('{table}'){}.iterate()", values.iter().map(step).join(""))
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::Integer(integer) => format!("{integer}L"),
        Value::Float(_) => format!("{value}d"),
        other => other.to_string(),
    }
}

fn managing(change: &str) -> String {
    format!("m = graph.openManagement(); {change}; m.commit()")
}

fn creation(&Index { number, table, column, is_unique }: &Index) -> Option<String> {
    let class = if table.holds_nodes() { "Vertex" } else { "Edge" };
    let (key, unique) =
        (format!("m.getOrCreatePropertyKey('{column}')"), if is_unique { ".unique()" } else { "" });
    let only = format!("m.getOrCreate{class}Label('{table}')");
    let index = format!(
        "m.buildIndex('ix{number}', {class}.class).addKey({key}).indexOnly({only}){unique}"
    );
    (column != Column::List).then(|| managing(&format!("{index}.buildCompositeIndex()")))
}

fn among(Keys { first, last, .. }: Keys) -> String {
    if first == last { format!("{first}L") } else { format!("between({first}L, {}L)", last + 1) }
}

fn all(table: Table) -> String {
    format!("g.{}().hasLabel('{table}')", if table.holds_nodes() { 'V' } else { 'E' })
}

fn scan(table: Table, keys: Keys) -> String {
    format!("{}.has('k', {})", all(table), among(keys))
}

/// The body knows the element as `x`, and its key as `n`.
fn for_each(table: Table, keys: Keys, body: &str) -> String {
    format!("for (x in {}.toList()) {{ n = x.value('k'); {body} }}", scan(table, keys))
}

fn property(formula: &Formula) -> Option<String> {
    let Formula { column, period, offset, null_every, fails_at, .. } = *formula;
    let mut number = if period > 0 { format!("n % {period}L") } else { "n".into() };
    if offset != 0 {
        number = format!("({number} {} {}L)", if offset < 0 { '-' } else { '+' }, offset.abs());
    }
    let value = match (column, fails_at) {
        (_, Some(trap)) => format!("1L % (n - {trap}L)"),
        (Column::Key | Column::Integer | Column::SecondInteger, _) => number,
        (Column::Float, _) => format!("{number} * 0.25d"),
        (Column::Boolean, _) => format!("{number} % 2L == 0L"),
        (Column::String, _) => format!("'{}' + {number}", formula.letters()),
        (Column::List, _) => return None,
    };
    let unless =
        if null_every > 0 { format!("n % {null_every}L == 0L ? null : ") } else { String::new() };
    Some(format!(".property('{column}', {unless}{value})"))
}

fn properties(values: &[Formula]) -> Option<String> {
    let key = Formula::plain(Column::Key);
    [&key].into_iter().chain(values).map(property).collect()
}

fn test(filter: &Filter) -> String {
    let (column, operand) = (filter.value.column, literal(&filter.operand()));
    match filter.test {
        Test::Equal => format!(".has('{column}', {operand})"),
        Test::Below => format!(".has('{column}', lt({operand}))"),
        Test::AtLeast => format!(".has('{column}', gte({operand}))"),
        Test::IsNull => format!(".hasNot('{column}')"),
    }
}

fn reading(Read { table, from, keys, scans, filter, columns }: &Read) -> Option<String> {
    let mut text = match from {
        Some(end) => all(table.at(*end)?),
        None => all(*table),
    };
    text.extend(keys.map(|keys| match scans {
        true => format!(".where(__.values('k').is({}))", among(keys)),
        false => format!(".has('k', {})", among(keys)),
    }));
    text.extend(
        from.map(|end| format!(".{}E('{table}')", if end == End::Start { "out" } else { "in" })),
    );
    text.extend(filter.as_ref().map(test));
    let Some(columns) = columns else { return Some(text + ".count()") };
    let ends = ["__.outV().values('k')", "__.inV().values('k')"]
        .into_iter()
        .filter(|_| !table.holds_nodes());
    let values =
        columns.iter().map(|it| format!("__.coalesce(__.values('{it}'), __.constant(null))"));
    let items = Vec::from_iter(["'k'"].into_iter().chain(ends).map(String::from).chain(values));
    if items.len() == 1 {
        return Some(text + ".values('k')");
    }
    let names = (0..items.len()).map(|at| format!("'c{at}'")).join(", ");
    Some(format!(
        "{text}.project({names}){}",
        items.iter().map(|item| format!(".by({item})")).join("")
    ))
}
