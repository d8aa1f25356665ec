//! Static types, for an engine with declared tables.
//!
//! Such an engine gives every expression one type before it runs a query, and where types meet it
//! casts by rules of its own. Only the queries that need no such rule, beyond widening a number,
//! have an answer that the language fixes. All others are refused here, and so are never generated.

mod expr;
mod pattern;
mod types;

use std::collections::BTreeMap;

use gdbfuzz_graph::{Entity, Parameters};
use types::{Origin, Static};

use crate::ast::*;
use crate::{Dialect, ErrorKind, EvalError, Restriction};

type Bound<T> = Result<T, EvalError>;
type Scope<'a> = BTreeMap<&'a str, Static<'a>>;

/// `query` must be valid in the language.
pub(crate) fn bind(
    query: &Query,
    tables: &[TableDefinition],
    parameters: &Parameters,
    dialect: &Dialect,
) -> Bound<()> {
    let binder = Binder { tables, parameters, dialect };
    binder.keeps_count(query)?;
    let returned = query.branches.iter().map(|branch| binder.clauses(branch));
    let returned: Vec<Vec<Static>> = returned.collect::<Bound<_>>()?;
    if returned.len() > 1 && !query.union_all {
        grouped(returned.iter().flatten())?;
    }
    let agree = |pair: &[Vec<Static>]| pair[0] == pair[1] && pair[0].iter().all(Static::is_exact);
    require(returned.windows(2).all(agree), "the branches of a UNION return different types")
}

/// For what the engine does not take.
fn require(holds: bool, otherwise: &str) -> Bound<()> {
    if holds { Ok(()) } else { refused(otherwise) }
}

fn refused<T>(message: impl Into<String>) -> Bound<T> {
    Err(EvalError::Invalid { kind: ErrorKind::SemanticError, message: message.into() })
}

/// For what the engine may take, and answer by rules of its own.
fn unmodelled<T>(what: &str) -> Bound<T> {
    Err(EvalError::Unsupported(format!("{what} under static types")))
}

/// For the types of values whose duplicates are merged.
fn grouped<'s, 'a: 's>(types: impl IntoIterator<Item = &'s Static<'a>>) -> Bound<()> {
    match types.into_iter().all(Static::has_plain_duplicates) {
        true => Ok(()),
        false => unmodelled("the duplicates of an undirected walk"),
    }
}

struct Binder<'a> {
    tables: &'a [TableDefinition],
    parameters: &'a Parameters,
    dialect: &'a Dialect,
}

impl<'a> Binder<'a> {
    /// Refuses what is `done` if the dialect has `restriction`.
    fn unless(&self, restriction: Restriction, done: bool, what: &str) -> Bound<()> {
        require(!done || !self.dialect.restricts(restriction), what)
    }

    /// The number that an engine gives a new row is known only if rows are made one by one, and
    /// none is ever deleted.
    fn keeps_count(&self, query: &Query) -> Bound<()> {
        let mut columns = self.tables.iter().flat_map(|table| &table.columns);
        let adds_or_deletes = |clause: &Clause| match clause {
            Clause::Create(patterns) => patterns
                .iter()
                .flat_map(Pattern::nodes)
                .any(|node| node.labels.is_some() && query.branches.iter().flatten().count() > 1),
            other => matches!(other, Clause::Merge { .. } | Clause::Delete { .. }),
        };
        if query.branches.iter().flatten().any(adds_or_deletes)
            && columns.any(|it| self.dialect.column_type(it).is_some_and(|(_, of)| of.counts))
        {
            return unmodelled("this change to numbered rows");
        }
        Ok(())
    }

    /// The types of the columns that they return.
    fn clauses(&self, clauses: &'a [Clause]) -> Bound<Vec<Static<'a>>> {
        let mut scope = Scope::new();
        for clause in clauses {
            match clause {
                Clause::Match(matching) => self.matching(matching, &mut scope)?,
                Clause::Unwind { list, variable } => {
                    let item = self.item(list, &scope)?;
                    scope.insert(variable, item);
                }
                Clause::With { projection, filter } => {
                    scope = self.with(projection, filter.as_ref(), scope)?
                }
                Clause::Return(projection) => return self.projection(projection, &mut scope),
                Clause::Create(patterns) => {
                    patterns.iter().try_for_each(|pattern| self.created(pattern, &mut scope))?
                }
                Clause::Merge { pattern, on_create, on_match } => {
                    self.created(pattern, &mut scope)?;
                    on_create.iter().chain(on_match).try_for_each(|item| self.set(item, &scope))?
                }
                Clause::Set(items) => items.iter().try_for_each(|item| self.set(item, &scope))?,
                Clause::Delete { targets, detach } => {
                    for target in targets {
                        let (origin, tables) = self.written(target, &scope)?;
                        let is_undirected = origin == Origin::Undirected;
                        let what = "DELETE needs a relationship with a direction";
                        self.unless(Restriction::NoUndirectedDelete, is_undirected, what)?;
                        let is_link = tables.iter().any(|it| it.entity() == Entity::Relationship);
                        let what = "DETACH DELETE needs a node";
                        self.unless(Restriction::DetachNeedsNodes, *detach && is_link, what)?;
                    }
                }
                Clause::Call { .. }
                | Clause::When { .. }
                | Clause::Finish
                | Clause::Procedure { .. }
                | Clause::LoadCsv { .. }
                | Clause::Remove(_)
                | Clause::Foreach { .. } => {
                    return unmodelled("this clause");
                }
            }
        }
        Ok(Vec::new())
    }

    fn with(
        &self,
        projection: &'a Projection,
        filter: Option<&'a Expr>,
        mut scope: Scope<'a>,
    ) -> Bound<Scope<'a>> {
        let only_sorts = !projection.order.is_empty() && !projection.cuts();
        let what = "ORDER BY in a WITH needs SKIP or LIMIT";
        self.unless(Restriction::OrderInWithNeedsCut, only_sorts, what)?;
        require(!projection.star || !scope.is_empty(), "`*` needs a variable in scope")?;
        let is_repeated = |item: &Item| item.name().is_some_and(|name| scope.contains_key(name));
        require(
            !projection.star || !projection.items.iter().any(is_repeated),
            "a name comes twice",
        )?;
        let passes = |name: &str| {
            projection.star
                || projection.items.iter().any(|it| it.alias.is_none() && it.name() == Some(name))
        };
        let passes_path = scope.iter().any(|(name, of)| *of == Static::Path && passes(name));
        self.unless(Restriction::PathsNeedAliases, passes_path, "a path in a WITH needs an alias")?;
        if !self.projection(projection, &mut scope)?.iter().all(Static::is_known) {
            return unmodelled("a variable that is only ever null or empty");
        }
        let mut projected = scope.clone();
        projected.retain(|name, _| {
            projection.star || projection.items.iter().any(|item| item.name() == Some(name))
        });
        let is_narrowed = self.dialect.restricts(Restriction::WithFilterSeesOnlyItems);
        self.test(filter, if is_narrowed { &projected } else { &scope })?;
        Ok(projected)
    }

    /// The types of its items, which it adds to `scope`.
    fn projection(
        &self,
        projection: &'a Projection,
        scope: &mut Scope<'a>,
    ) -> Bound<Vec<Static<'a>>> {
        let types = projection.items.iter().map(|item| self.expr(&item.expr, scope));
        let types: Vec<Static> = types.collect::<Bound<_>>()?;
        if projection.distinct || projection.aggregates() {
            let keys = projection.items.iter().zip(&types).filter(|(it, _)| !it.expr.aggregates());
            grouped(keys.map(|(_, of)| of).chain(scope.values().filter(|_| projection.star)))?;
        }
        let named = projection.items.iter().zip(&types);
        scope.extend(named.filter_map(|(item, of)| Some((item.name()?, of.clone()))));
        for key in &projection.order {
            self.sortable(&self.expr(&key.expr, scope)?)?;
        }
        let is_plain = |count: &Expr| matches!(count, Expr::Literal(_) | Expr::Parameter(_));
        if !projection.skip.iter().chain(&projection.limit).all(is_plain) {
            return unmodelled("a computed SKIP or LIMIT");
        }
        Ok(types)
    }

    fn sortable(&self, of: &Static) -> Bound<()> {
        self.unless(Restriction::OnlyScalarsAreSorted, !of.is_scalar(), "only scalars are sorted")
    }

    fn set(&self, item: &'a SetItem, scope: &Scope<'a>) -> Bound<()> {
        let SetItem::Property { target, key, value } = item else {
            return unmodelled("a SET of anything but one property");
        };
        let (_, tables) = self.written(target, scope)?;
        tables.into_iter().try_for_each(|table| {
            require(table.primary_key() != Some(key), "a primary key cannot be set")?;
            self.assigned(table, key, value, scope)
        })
    }

    /// Where the element that a clause writes to comes from, and its tables.
    fn written(
        &self,
        target: &'a Expr,
        scope: &Scope<'a>,
    ) -> Bound<(Origin, Vec<&'a TableDefinition>)> {
        match self.expr(target, scope)? {
            Static::Element(element) if element.origin.is_pattern() => {
                Ok((element.origin, element.tables))
            }
            _ => {
                unmodelled("a write to anything but the variable of a node or relationship pattern")
            }
        }
    }

    fn assigned(
        &self,
        table: &TableDefinition,
        key: &str,
        value: &'a Expr,
        scope: &Scope<'a>,
    ) -> Bound<()> {
        let Some(column) = table.column(key) else {
            return refused(format!("{:?} has no column {key:?}", table.name));
        };
        let counts = self.dialect.column_type(column).is_some_and(|(_, entry)| entry.counts);
        if counts || !self.column(column)?.stores(&self.expr(value, scope)?) {
            return unmodelled("storing a value of another type");
        }
        Ok(())
    }

    fn column(&self, column: &ColumnDefinition) -> Bound<Static<'a>> {
        match self.dialect.column_type(column) {
            Some((of, entry)) => Ok(Static::plain(of, entry.bits.is_some())),
            None if self
                .dialect
                .other_column_types
                .iter()
                .any(|it| it.name == column.type_name) =>
            {
                Ok(Static::Own)
            }
            None => unmodelled(&format!("a column of type {:?}", column.type_name)),
        }
    }
}
