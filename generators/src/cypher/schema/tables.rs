//! The tables of an engine that declares them.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Dialect, Feature, Type};
use gdbfuzz_graph::{KEY, Value};
use itertools::Itertools;

use super::{Key, Schema};
use crate::Random;
use crate::cypher::W;
use crate::cypher::values::value;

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
            key.pool.retain(|value| !value.overflows(bits));
            key.pool.extend([random.pick(&[least, !least]).into(), 1.into()]);
            schema.widths.insert(key.name.clone(), bits);
        }
    }
}

impl Schema {
    /// Whether the key's columns are wide enough for the value.
    pub(crate) fn can_hold(&self, key: &Key, value: &Value) -> bool {
        self.widths.get(&key.name).is_none_or(|bits| !value.overflows(*bits))
    }
}
