//! Values of a type that only the engine has are the same whether they are worked out or stored.

use gdbfuzz_case::Statement as Sent;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Feature};
use gdbfuzz_graph::{KEY, Parameters, Value};
use itertools::Itertools;

use crate::draft::Draft;

const COLUMN: &str = "v";
const ROW: &str = "stored";

/// How the values come into their column.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Created,
    Copied,
    Updated,
    PrimaryKey,
}

const WAYS: [Way; 4] = [Way::Created, Way::Copied, Way::Updated, Way::PrimaryKey];
/// Each way is tried with and without the dialect's first statement of maintenance.
pub const SITES: usize = 2 * WAYS.len();

/// The subject is `UNWIND [...] AS x WITH cast(x, 'TYPE') AS v ...`. Its table is dropped again.
pub(super) fn stored(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let (subject, dialect) = (draft.subject, draft.subject.dialect());
    let [
        Clause::Unwind { list: Expr::List(texts), variable },
        Clause::With { projection, filter },
        last @ Clause::Return(returned),
    ] = subject.clauses()?
    else {
        return None;
    };
    let [item] = &projection.items[..] else { return None };
    let cast = |text: &Expr, name: &str| Expr::call("cast", [text.clone(), Expr::of(name)]);
    let of = dialect
        .other_column_types
        .iter()
        .find(|it| item.expr == cast(&Expr::variable(variable), &it.name))?;
    let (way, maintenance) =
        (WAYS[site / 2], dialect.maintenance.first().filter(|_| site % 2 == 1));
    let is_text = |text: &Expr| matches!(text, Expr::Literal(Value::String(_)));
    let can_be_keys =
        of.key && texts.iter().all(is_text) && texts.iter().map(Expr::to_string).all_unique();
    if texts.is_empty()
        || projection.cuts()
        || returned.cuts()
        || subject.query.has_unordered_list()
        || (way == Way::PrimaryKey && !can_be_keys)
        || (way == Way::Copied && !dialect.has(Feature::CopySubquery))
    {
        return None;
    }

    let table = format!("Stored{site}");
    let key_type = dialect.type_name(gdbfuzz_cypher::Type::INTEGER)?;
    let node = |entries: Vec<(String, Expr)>| NodePattern {
        labels: Some(LabelExpr::Name(table.clone())),
        properties: (!entries.is_empty()).then_some(Expr::Map(entries)),
        ..NodePattern::default()
    };
    let named = |entries| Pattern::of(NodePattern { variable: Some(ROW.into()), ..node(entries) });
    let mut writes = vec![definition(&table, &key_type, &of.name, way).to_string()];
    let mut updates = Vec::new();
    for (text, at) in texts.iter().zip(0_i64..) {
        let mut entries = vec![(KEY.to_string(), Expr::of(at))];
        let value = cast(text, &of.name);
        if way == Way::Updated {
            let set = SetItem::Property { target: Expr::variable(ROW), key: COLUMN.into(), value };
            updates.push(Query::of(vec![
                Clause::matching([named(entries.clone())], None),
                Clause::Set(vec![set]),
            ]));
        } else {
            entries.push((COLUMN.into(), value));
        }
        let row = Pattern { is_copied: way == Way::Copied, ..Pattern::of(node(entries)) };
        writes.push(dialect.spell(Query::of(vec![Clause::Create(vec![row])])));
    }
    writes.extend(maintenance.cloned());
    writes.extend(updates.iter().map(|update| dialect.spell(update)));

    let held = Item { expr: Expr::variable(ROW).property(COLUMN), alias: item.alias.clone() };
    let with = Clause::With {
        projection: Projection { items: vec![held], ..projection.clone() },
        filter: filter.clone(),
    };
    let scan = Query::of(vec![Clause::matching([named(Vec::new())], None), with, last.clone()]);
    draft.step(draft.statement("computed", subject.query, subject.parameters));
    writes.into_iter().for_each(|text| draft.step(Sent::write(text, Parameters::new())));
    draft.step(draft.statement("stored", &scan, subject.parameters));
    let drop = Statement::AlterTable(table, Alteration::DropTable);
    draft.step(Sent::write(drop.to_string(), Parameters::new()));
    draft.expect_equal("computed".into(), "stored".into());
    Some(())
}

fn definition(table: &str, key_type: &str, type_name: &str, way: Way) -> TableDefinition {
    let columns = [(KEY, key_type), (COLUMN, type_name)].map(|(name, of)| ColumnDefinition {
        name: name.into(),
        type_name: of.into(),
        default: None,
    });
    let primary_key = if way == Way::PrimaryKey { COLUMN } else { KEY }.into();
    TableDefinition {
        name: table.into(),
        kind: TableKind::Nodes { primary_key },
        columns: columns.into(),
    }
}
