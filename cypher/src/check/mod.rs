//! Scopes, types, and everything that is an error whatever the data.

mod expr;
mod misuse;
mod pattern;
mod projection;

use std::collections::BTreeMap;

pub(crate) use misuse::may_misuse_a_value;
pub(crate) use projection::{Reuse, aggregates_in, reused_items};

use crate::ast::*;
use crate::{ErrorKind, EvalError, Type};

pub type Scope = BTreeMap<String, Type>;

type Checked<T> = Result<T, EvalError>;
/// The names and types of what a query returns. A query that only writes has none.
type Columns = Vec<(String, Type)>;

/// Where an expression stands. Patterns and projections check theirs through it.
#[derive(Clone, Copy)]
struct Context<'a> {
    scope: &'a Scope,
    /// Whether an aggregate may stand here.
    aggregates: bool,
    /// Parts, by address, that stand for values which are already computed.
    known: &'a [(&'a Expr, Type)],
}

pub fn validate(query: &Query) -> Result<(), EvalError> {
    columns(query).map(drop)
}

/// The names of the columns of a valid query.
pub fn columns(query: &Query) -> Result<Vec<String>, EvalError> {
    let columns =
        Checker::new(Place::Statement, &Scope::new()).query(query, |_| Ok(Scope::new()))?;
    Ok(columns.into_iter().map(|(name, _)| name).collect())
}

/// The variables that are in scope after `clauses`, or the columns if they end in RETURN.
pub fn scope_after(clauses: &[Clause], scope: &Scope) -> Result<Scope, EvalError> {
    let mut scope = scope.clone();
    Checker::new(Place::Statement, &Scope::new()).clauses(clauses, &mut scope)?;
    Ok(scope)
}

/// `Type::ANY` if it depends on the data, or if the expression is not valid.
pub fn type_of(expr: &Expr, scope: &Scope) -> Type {
    Context { aggregates: true, ..Context::of(scope) }.expr(expr).unwrap_or(Type::ANY)
}

fn invalid<T>(message: impl Into<String>) -> Checked<T> {
    Err(EvalError::Invalid { kind: ErrorKind::SyntaxError, message: message.into() })
}

fn lookup(scope: &Scope, variable: &str) -> Checked<Type> {
    scope
        .get(variable)
        .map_or_else(|| invalid(format!("`{variable}` is not defined")), |of| Ok(*of))
}

fn declare(scope: &mut Scope, variable: &str, of: Type) -> Checked<()> {
    match scope.insert(variable.into(), of) {
        Some(_) => invalid(format!("`{variable}` is already defined")),
        None => Ok(()),
    }
}

/// Whether a value other than null can be of both types.
fn overlap(left: Type, right: Type) -> bool {
    left.holds(right) || right.holds(left)
}

fn require(actual: Type, allowed: &[Type]) -> Checked<()> {
    match allowed.iter().any(|&each| overlap(each, actual)) {
        true => Ok(()),
        false => invalid(format!("expected {}, found {actual}", allowed[0])),
    }
}

/// The narrowest type that holds both.
fn either(left: Type, right: Type) -> Type {
    match (left.item(), right.item()) {
        _ if left == right => left,
        (Some(left), Some(right)) => either(left, right).list(),
        _ if Type::NUMBER.holds(left) && Type::NUMBER.holds(right) => Type::NUMBER,
        _ => Type::ANY,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Statement,
    Call,
    Expression,
}

struct Checker<'a> {
    place: Place,
    /// Outer variables that no WITH of a subquery takes out of scope.
    kept: &'a Scope,
}

impl<'a> Checker<'a> {
    fn new(place: Place, kept: &'a Scope) -> Checker<'a> {
        Checker { place, kept }
    }

    fn query(
        &self,
        query: &Query,
        start: impl Fn(&[Clause]) -> Checked<Scope>,
    ) -> Checked<Columns> {
        let mut all: Option<Columns> = None;
        for branch in &query.branches {
            let columns = match &branch[..] {
                [Clause::When { arms, otherwise }] => {
                    self.when(arms, otherwise.as_ref(), &start(branch)?)?
                }
                _ => {
                    let columns = self.clauses(branch, &mut start(branch)?)?;
                    self.ending(branch)?;
                    columns
                }
            };
            self.placing(branch, query.branches.len() > 1)?;
            all = Some(joined(all, columns)?);
        }
        all.map_or_else(|| invalid("a query needs a clause"), Ok)
    }

    fn when(
        &self,
        arms: &[(Expr, Query)],
        otherwise: Option<&Query>,
        scope: &Scope,
    ) -> Checked<Columns> {
        if self.place == Place::Call && self.kept != scope {
            return invalid("WHEN needs a CALL that lists its variables");
        }
        arms.iter().try_for_each(|(test, _)| Context::of(scope).test(test))?;
        let (mut all, inner) = (None, Checker::new(Place::Call, scope));
        for body in arms.iter().map(|(_, body)| body).chain(otherwise) {
            all = Some(joined(all, inner.query(body, |_| Ok(scope.clone()))?)?);
        }
        all.map_or_else(|| invalid("WHEN needs an arm"), Ok)
    }

    /// Some clauses stand only in a statement's own list of clauses.
    fn placing(&self, branch: &[Clause], is_in_union: bool) -> Checked<()> {
        let is_outermost = self.place == Place::Statement && !is_in_union;
        let mut has_written = false;
        for clause in branch {
            let commits =
                matches!(clause, Clause::Call { mode: CallMode::InTransactions { .. }, .. });
            if commits && (has_written || !is_outermost) {
                return invalid(
                    "CALL IN TRANSACTIONS stands in no subquery or UNION, and after no write",
                );
            } else if !is_outermost && clause.spelling() == Spelling::Next {
                return Err(EvalError::Unsupported("NEXT in a subquery or a UNION".into()));
            } else if is_in_union && matches!(clause, Clause::When { .. }) {
                return invalid("WHEN is no branch of a UNION");
            }
            has_written |=
                !commits && clause.any(|it| matches!(it, Part::Clause(it) if it.is_update()));
        }
        Ok(())
    }

    fn ending(&self, branch: &[Clause]) -> Checked<()> {
        match branch.last() {
            Some(Clause::Return(_) | Clause::Finish) => Ok(()),
            Some(Clause::Call { body, .. }) if !body.returns() => Ok(()),
            Some(Clause::Match(_) | Clause::Unwind { .. } | Clause::With { .. })
            | Some(Clause::Call { .. } | Clause::LoadCsv { .. })
                if self.place == Place::Expression =>
            {
                Ok(())
            }
            Some(last) if last.is_update() => Ok(()),
            Some(Clause::Procedure { .. }) => {
                Err(EvalError::Unsupported("a query that ends in YIELD".into()))
            }
            _ => invalid("a query must end with RETURN or a write"),
        }
    }

    fn clauses(&self, clauses: &[Clause], scope: &mut Scope) -> Checked<Columns> {
        let mut previous: Option<&Clause> = None;
        let mut columns = Columns::new();
        for clause in clauses {
            let reads = matches!(clause, Clause::Match(_) | Clause::Unwind { .. })
                || matches!(
                    clause,
                    Clause::Call { .. } | Clause::Procedure { .. } | Clause::LoadCsv { .. }
                );
            match previous.replace(clause) {
                Some(Clause::Return(_) | Clause::Finish) => {
                    return invalid("RETURN or FINISH must be the last clause");
                }
                Some(write) if reads && write.is_update() => {
                    return invalid("a WITH must stand between a write and a read");
                }
                _ => {}
            }
            match clause {
                Clause::Return(projection) => columns = self.returned(projection, scope)?,
                _ => self.clause(clause, scope)?,
            }
        }
        Ok(columns)
    }

    fn clause(&self, clause: &Clause, scope: &mut Scope) -> Checked<()> {
        if matches!(clause, Clause::Call { .. }) {
            pattern::one_kind_of_shortest(clause)?;
        }
        match clause {
            Clause::Match(clause) => pattern::match_clause(clause, scope),
            Clause::Unwind { list, variable } => {
                let list = expr::check(list, scope)?;
                declare(scope, variable, list.item().unwrap_or(Type::ANY))
            }
            Clause::With { projection, .. }
                if clause.spelling() == Spelling::Let
                    && (projection.aggregates()
                        || projection
                            .items
                            .iter()
                            .flat_map(Item::name)
                            .any(|it| scope.contains_key(it))) =>
            {
                invalid("LET neither aggregates nor gives a variable a new value")
            }
            Clause::With { projection, filter } => self.with(projection, filter.as_ref(), scope),
            Clause::When { .. } => invalid("WHEN is the only clause of its query"),
            Clause::Procedure { call, filter } => {
                let mut parameters = call.procedure.job.parameters().iter();
                for argument in &call.arguments {
                    let of = expr::check(argument, scope)?;
                    if let Some(wanted) = parameters.next() {
                        require(of, &[*wanted])?;
                    }
                }
                for (column, variable) in &call.yields {
                    declare(
                        scope,
                        variable,
                        call.procedure.column(column).map_or(Type::ANY, |it| it.1),
                    )?;
                }
                filter.iter().try_for_each(|filter| Context::of(scope).test(filter))
            }
            Clause::LoadCsv { has_headers, url, variable } => {
                require(expr::check(url, scope)?, &[Type::STRING])?;
                declare(scope, variable, if *has_headers { Type::MAP } else { Type::STRING.list() })
            }
            Clause::Finish => Ok(()),
            Clause::Call { body, mode: CallMode::Optional, .. }
                if body.returned_names().is_none() =>
            {
                Err(EvalError::Unsupported("an OPTIONAL CALL that lists no columns".into()))
            }
            Clause::Return(projection) => self.returned(projection, scope).map(drop),
            Clause::Call { imports, body, .. } => call(imports.as_ref(), body, scope),
            Clause::Create(patterns) => {
                patterns.iter().try_for_each(|pattern| pattern::created(pattern, false, scope))
            }
            Clause::Merge { pattern, on_create, on_match } => {
                pattern::created(pattern, true, scope)?;
                on_create.iter().chain(on_match).try_for_each(|item| set_item(item, scope))
            }
            Clause::Set(items) => items.iter().try_for_each(|item| set_item(item, scope)),
            Clause::Remove(items) => items.iter().try_for_each(|item| match item {
                RemoveItem::Property { target, .. } => {
                    require(expr::check(target, scope)?, ELEMENT)
                }
                RemoveItem::DynamicLabels { variable, names } => {
                    dynamic_labels(variable, names, scope)
                }
                RemoveItem::Labels { variable, .. } => {
                    require(lookup(scope, variable)?, &[Type::NODE])
                }
            }),
            Clause::Delete { targets, .. } => targets.iter().try_for_each(|target| {
                require(expr::check(target, scope)?, &[Type::NODE, Type::RELATIONSHIP, Type::PATH])
            }),
            Clause::Foreach { variable, list, body } => {
                if body.is_empty() || !body.iter().all(Clause::is_update) {
                    return invalid("FOREACH takes only writes");
                }
                let mut inner = scope.clone();
                inner.insert(variable.clone(), Context::of(scope).item(list)?);
                self.clauses(body, &mut inner).map(drop)
            }
        }
    }
}

/// The columns of a UNION or a WHEN, with one more of its queries.
fn joined(all: Option<Columns>, columns: Columns) -> Checked<Columns> {
    let Some(mut all) = all else { return Ok(columns) };
    let differ = || invalid("the branches of a UNION or a WHEN return different columns");
    if all.len() != columns.len() {
        return differ();
    }
    for (name, of) in columns {
        let Some((_, known)) = all.iter_mut().find(|(known, _)| *known == name) else {
            return differ();
        };
        *known = either(*known, of);
    }
    Ok(all)
}

const ELEMENT: &[Type] = &[Type::NODE, Type::RELATIONSHIP];
const KEYED: &[Type] = &[Type::MAP, Type::NODE, Type::RELATIONSHIP];

fn set_item(item: &SetItem, scope: &Scope) -> Checked<()> {
    match item {
        SetItem::Property { target, value, .. } => {
            require(expr::check(target, scope)?, ELEMENT)?;
            expr::check(value, scope).map(drop)
        }
        SetItem::Replace { variable, value } | SetItem::Update { variable, value } => {
            require(lookup(scope, variable)?, ELEMENT)?;
            require(expr::check(value, scope)?, KEYED)
        }
        SetItem::Labels { variable, .. } => require(lookup(scope, variable)?, &[Type::NODE]),
        SetItem::DynamicLabels { variable, names } => dynamic_labels(variable, names, scope),
    }
}

fn dynamic_labels(variable: &str, names: &Expr, scope: &Scope) -> Checked<()> {
    require(lookup(scope, variable)?, &[Type::NODE])?;
    require(expr::check(names, scope)?, &[Type::STRING, Type::STRING.list()])
}

fn call(imports: Option<&Imports>, body: &Query, scope: &mut Scope) -> Checked<()> {
    let kept: Scope = match imports {
        None => Scope::new(),
        Some(Imports::All) => scope.clone(),
        Some(Imports::Named(names)) => names
            .iter()
            .map(|name| Ok((name.clone(), lookup(scope, name)?)))
            .collect::<Checked<_>>()?,
    };
    let columns = Checker::new(Place::Call, &kept).query(body, |branch| {
        match importing_with(branch).filter(|_| imports.is_none()) {
            None => Ok(kept.clone()),
            Some((
                Projection { distinct: false, order, skip: None, limit: None, items, .. },
                None,
            )) if order.is_empty() && items.iter().all(Item::is_bare_variable) => Ok(scope.clone()),
            Some(_) => invalid("a WITH that imports variables may only list them"),
        }
    })?;
    columns.into_iter().try_for_each(|(name, of)| declare(scope, &name, of))
}

/// The first clause of a branch of `CALL { }`, if it is a WITH that takes outer variables.
pub(crate) fn importing_with(branch: &[Clause]) -> Option<(&Projection, Option<&Expr>)> {
    let first = branch.first().filter(|first| first.spelling() == Spelling::With);
    let Some(Clause::With { projection, filter }) = first else { return None };
    let is_closed = |item: &Item| {
        Context { aggregates: true, ..Context::of(&Scope::new()) }.expr(&item.expr).is_ok()
    };
    let imports = projection.star
        || projection.items.iter().any(|item| item.is_bare_variable() || !is_closed(item));
    imports.then_some((projection, filter.as_ref()))
}

impl Item {
    pub(crate) fn is_bare_variable(&self) -> bool {
        matches!(&self.expr, Expr::Variable(name) if self.name() == Some(name))
    }
}

impl Query {
    pub(crate) fn returns(&self) -> bool {
        self.last_projection().is_some()
    }

    /// The names of its columns, if it lists them all.
    pub(crate) fn returned_names(&self) -> Option<Vec<&str>> {
        self.last_projection().filter(|it| !it.star)?.items.iter().map(Item::name).collect()
    }

    fn last_projection(&self) -> Option<&Projection> {
        self.branches.iter().find_map(|branch| match branch.last()? {
            Clause::Return(projection) => Some(projection),
            other => other.arms().first()?.last_projection(),
        })
    }
}
