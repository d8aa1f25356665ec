//! The tables of an engine that declares them, changes to those, and values of its own types.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Dialect, Feature, Type};
use gdbfuzz_graph::{KEY, Value};
use itertools::Itertools;

use super::values::value;
use super::{Key, Schema, W};
use crate::Random;

/// A table for each label and each type. In some schemas they differ in their columns, and in the
/// tables that they join, since an engine prunes and pads its scans by those.
pub(super) fn declare(
    random: &mut Random,
    dialect: &Dialect,
    schema: &Schema,
) -> Vec<TableDefinition> {
    let kept = random.pick(&[100, 100, random.weight(W::ColumnInUnevenTable)]);
    let table = |random: &mut Random, name: &str, kind: TableKind| {
        let own = Key { name: KEY.into(), of: Type::INTEGER, pool: Vec::new() };
        let mut columns = Vec::from_iter(column(dialect, schema, &own));
        for (at, key) in schema.keys.iter().enumerate() {
            // Large graphs are made with the first key.
            if let Some(mut column) =
                column(dialect, schema, key).filter(|_| at == 0 || random.percent(kept))
            {
                if schema.has(Feature::ColumnDefault)
                    && key.of.depth == 0
                    && random.chance(W::ColumnHasDefault)
                {
                    column.default = Some(Expr::of(value(random, key.of, 0)));
                }
                columns.push(column);
            }
        }
        TableDefinition { name: name.into(), kind, columns }
    };
    // A label must be declared to be matched, even to find nothing.
    let absent = schema.has(Feature::DeadPart).then_some(LabelExpr::ABSENT);
    let mut tables = Vec::new();
    for label in schema.labels.iter().map(String::as_str).chain(absent) {
        tables.push(table(random, label, TableKind::Nodes { primary_key: KEY.into() }));
    }
    let pairs =
        schema.labels.iter().cloned().cartesian_product(schema.labels.clone()).collect_vec();
    for name in &schema.types {
        let count = if random.chance(W::TableJoinsAllLabels) {
            pairs.len()
        } else {
            random.count(1, pairs.len())
        };
        let ends = random.some(&pairs, count).into_iter().sorted().collect();
        let kind = TableKind::Relationships { ends, one_source: false, one_target: false };
        tables.push(table(random, name, kind));
    }
    tables
}

fn column(dialect: &Dialect, schema: &Schema, key: &Key) -> Option<ColumnDefinition> {
    let narrow = schema
        .widths
        .get(&key.name)
        .and_then(|bits| dialect.column_types.iter().find(|it| it.bits == Some(*bits)));
    let type_name = narrow.map(|it| it.name.clone()).or_else(|| dialect.type_name(key.of))?;
    Some(ColumnDefinition { name: key.name.clone(), type_name, default: None })
}

/// Gives some keys of integers fewer bits, and the limits of that width among their values.
pub(super) fn narrow(random: &mut Random, dialect: &Dialect, schema: &mut Schema) {
    let widths = dialect.column_types.iter().filter_map(|it| it.bits).unique().collect_vec();
    for key in schema.keys.iter_mut().filter(|key| key.of == Type::INTEGER) {
        if let Some(&bits) = random.choose(&widths).filter(|_| random.chance(W::NarrowColumn)) {
            let least = -1_i64 << (bits - 1);
            key.pool.retain(|value| fits(value, bits));
            key.pool.extend([random.pick(&[least, !least]).into(), 1.into()]);
            schema.widths.insert(key.name.clone(), bits);
        }
    }
}

pub(super) fn fits(value: &Value, bits: u8) -> bool {
    !matches!(value, Value::Integer(integer) if ![0, -1].contains(&(integer >> (bits - 1))))
}

/// A migration that leaves the tables with the columns that the queries were made for.
pub fn migration(random: &mut Random, tables: &[TableDefinition]) -> Option<Vec<Statement>> {
    use Alteration::*;
    let table = random.choose(tables)?;
    let column = random.choose(table.columns.get(1..)?)?;
    let (name, spare) = (&column.name, || "spare".to_string());
    let changes = match random.count(1, 4) {
        1 => vec![Drop(name.clone()), Add(column.clone())],
        2 => vec![RenameColumn(name.clone(), spare()), Add(column.clone()), Drop(spare())],
        3 => vec![RenameColumn(name.clone(), spare()), RenameColumn(spare(), name.clone())],
        _ => {
            let away = Statement::AlterTable(table.name.clone(), Rename(spare()));
            return Some(vec![away, Statement::AlterTable(spare(), Rename(table.name.clone()))]);
        }
    };
    Some(changes.into_iter().map(|it| Statement::AlterTable(table.name.clone(), it)).collect())
}

/// `UNWIND [...] AS x WITH cast(x, 'TYPE') AS v`, and then a plain use of `v`.
pub fn other_type_query(random: &mut Random, dialect: &Dialect) -> Option<Query> {
    use BinaryOp::*;
    let of = random.choose(&dialect.other_column_types)?;
    let cast = |text: Expr| Expr::call("cast", [text, Expr::of(of.name.as_str())]);
    let count = random.count(2, 5);
    let mut items = Vec::from_iter(random.some(&of.values, count).into_iter().map(Expr::of));
    if random.chance(W::OtherTypeHasRepeatAndNull) {
        items.extend([items[0].clone(), Expr::NULL]);
    }
    let (value, other) = (Expr::variable("v"), cast(Expr::of(random.pick(&of.values))));
    let (mut filter, mut columns) = (None, vec![value.clone()]);
    match random.count(0, if of.unordered { 1 } else { 6 }) {
        0 => {}
        1 => filter = Some(value.unary(UnaryOp::IsNotNull)),
        2 => columns.push(Expr::CountStar),
        3 => filter = Some(value.binary(Equal, other)),
        _ => {
            filter = Some(value.binary(random.pick(&[Less, LessOrEqual, Greater, NotEqual]), other))
        }
    }
    let projection = Projection::of([cast(Expr::variable("x")).aliased("v")]);
    let unwind = Clause::Unwind { list: Expr::List(items), variable: "x".into() };
    Some(Query::of(vec![unwind, Clause::With { projection, filter }, Clause::returning(columns)]))
}
