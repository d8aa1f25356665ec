//! Changes to declared tables, and values of the types that only their engine has.

use gdbfuzz_cypher::Dialect;
use gdbfuzz_cypher::ast::*;

use super::W;
use crate::Random;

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
