//! Relations, terms and tolerance as text, both ways.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::lines::{Name, expected, number, take, take_list, take_name};
use crate::{Relation, SortKey, Term, Tolerance};

const MAX_DEPTH: usize = 32;

impl Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Relation::Equal(left, right) => write!(f, "{left} = {right}"),
            Relation::Within(left, right) => write!(f, "{left} within {right}"),
            Relation::Sequence(left, right) => write!(f, "{left} = {right} in order"),
            Relation::SameGraph(left, right) => write!(f, "{left} = {right} as graphs"),
            Relation::Sorted(rows, keys) => {
                let key = |key: &SortKey| {
                    format!(" {}{}", key.column, if key.descending { " desc" } else { "" })
                };
                write!(f, "{rows} sorted by{}", keys.iter().map(key).format(","))
            }
        }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_sum = |term: &Term| matches!(term, Term::Sum(_));
        match self {
            Term::Named(name) => Name(name).fmt(f),
            Term::Sum(parts) if parts.len() > 1 && !parts.iter().any(is_sum) => {
                parts.iter().format(" + ").fmt(f)
            }
            Term::Sum(parts) => write!(f, "sum({})", parts.iter().format(", ")),
            Term::Distinct(inner) => write!(f, "distinct({inner})"),
            Term::Count(inner) => write!(f, "count({inner})"),
            Term::True(inner) => write!(f, "true({inner})"),
            Term::NotTrue(inner) => write!(f, "not_true({inner})"),
            Term::Columns(inner, columns) => {
                let columns = columns.iter().map(|column| format!(", {column}"));
                write!(f, "columns({inner}{})", columns.format(""))
            }
        }
    }
}

impl Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.list_order.then(|| "list-order".to_string()),
            self.number_form.then(|| "number-form".to_string()),
            self.float_digits.map(|digits| format!("float-digits {digits}")),
        ];
        parts.iter().flatten().format(", ").fmt(f)
    }
}

pub fn take_tolerance(text: &mut &str) -> Result<Tolerance, String> {
    let mut tolerance = Tolerance::default();
    take_list(text, |text| {
        if take(text, "list-order") {
            tolerance.list_order = true;
        } else if take(text, "number-form") {
            tolerance.number_form = true;
        } else if take(text, "float-digits") {
            tolerance.float_digits = Some(take_number(text)?);
        } else {
            return Err(expected("list-order, number-form or float-digits N", text));
        }
        Ok(())
    })?;
    Ok(tolerance)
}

pub fn take_relation(text: &mut &str) -> Result<Relation, String> {
    let left = take_term(text)?;
    if take(text, "within") {
        return Ok(Relation::Within(left, take_term(text)?));
    }
    if take(text, "sorted") {
        require(text, "by")?;
        return Ok(Relation::Sorted(left, take_list(text, take_sort_key)?));
    }
    if !take(text, "=") {
        return Err(expected("'=', 'within' or 'sorted by'", text));
    }
    let right = take_term(text)?;
    if take(text, "in") {
        require(text, "order").map(|()| Relation::Sequence(left, right))
    } else if take(text, "as") {
        require(text, "graphs").map(|()| Relation::SameGraph(left, right))
    } else {
        Ok(Relation::Equal(left, right))
    }
}

fn take_sort_key(text: &mut &str) -> Result<SortKey, String> {
    let column = take_number(text)?;
    Ok(SortKey { column, descending: !take(text, "asc") && take(text, "desc") })
}

pub fn take_term(text: &mut &str) -> Result<Term, String> {
    sum(text, 0)
}

fn sum(text: &mut &str, depth: usize) -> Result<Term, String> {
    if depth > MAX_DEPTH {
        return Err(format!("terms nest deeper than the limit of {MAX_DEPTH}"));
    }
    let mut parts = vec![operand(text, depth)?];
    while take(text, "+") {
        parts.push(operand(text, depth)?);
    }
    Ok(if parts.len() == 1 { parts.remove(0) } else { Term::Sum(parts) })
}

fn operand(text: &mut &str, depth: usize) -> Result<Term, String> {
    let start = *text;
    let name = take_name(text)?;
    if !take(text, "(") {
        return Ok(Term::Named(name));
    }
    let inner = |text: &mut &str| sum(text, depth + 1);
    let term = match name.to_ascii_lowercase().as_str() {
        "sum" => Term::Sum(take_list(text, inner)?),
        "distinct" => Term::Distinct(inner(text)?.into()),
        "count" => Term::Count(inner(text)?.into()),
        "true" => Term::True(inner(text)?.into()),
        "not_true" => Term::NotTrue(inner(text)?.into()),
        "columns" => {
            let rows = inner(text)?.into();
            let columns = if take(text, ",") { take_list(text, take_number)? } else { Vec::new() };
            Term::Columns(rows, columns)
        }
        _ => return Err(expected("sum, distinct, count, true, not_true or columns", start)),
    };
    require(text, ")").map(|()| term)
}

fn take_number<T: std::str::FromStr>(text: &mut &str) -> Result<T, String> {
    number(&take_name(text).map_err(|_| expected("a number", text))?)
}

fn require(text: &mut &str, token: &str) -> Result<(), String> {
    if take(text, token) { Ok(()) } else { Err(expected(&format!("'{token}'"), text)) }
}
