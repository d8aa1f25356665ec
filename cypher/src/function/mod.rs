//! The functions of the language: one table for the generator, the type checker and the evaluator.

mod table;

use itertools::Itertools;
pub use table::FUNCTIONS;

use crate::Type;
use crate::ast::{Expr, Part, Projection};

/// One overload of a scalar function.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub result: Type,
    /// Some arguments of the right types raise an error.
    pub can_fail: bool,
    /// The last digits of the result are the platform's.
    pub inexact: bool,
    /// The result is a list in no promised order.
    pub unordered: bool,
    /// The result is the engine's own, as an id is: no answer that shows it can be judged.
    pub arbitrary: bool,
    /// It is not of the language, and only a dialect that lists it has it.
    pub extension: bool,
    /// The evaluator takes any arguments for it, and judges them itself.
    pub(crate) open_ended: bool,
}

impl Function {
    /// `substring(STRING, INTEGER)`
    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.parameters.iter().format(", "))
    }
}

pub static AGGREGATES: &[&str] = &[
    "count",
    "sum",
    "avg",
    "min",
    "max",
    "collect",
    "stDev",
    "stDevP",
    "percentileCont",
    "percentileDisc",
];

pub fn is_aggregate(name: &str) -> bool {
    AGGREGATES.contains(&name)
}

/// Whether the function's last argument is a bare word, which the tree holds as a string.
pub fn ends_in_keyword(name: &str) -> bool {
    ["vector", "vector_distance", "vector_norm"].iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// The table's spelling of a function or an aggregate.
pub(crate) fn canonical_name(name: &str) -> Option<&'static str> {
    let names = AGGREGATES.iter().copied().chain(FUNCTIONS.iter().map(|function| function.name));
    names.into_iter().find(|known| known.eq_ignore_ascii_case(name))
}

impl Expr {
    /// Whether this is itself a call of an aggregate.
    pub fn is_aggregate(&self) -> bool {
        match self {
            Expr::Call { name, .. } => is_aggregate(name),
            other => matches!(other, Expr::CountStar),
        }
    }

    /// Whether it holds an aggregate, other than inside a subquery.
    pub fn aggregates(&self) -> bool {
        let mut found = self.is_aggregate();
        Part::Expr(self).children(&mut |child| {
            found = found || matches!(child, Part::Expr(inner) if inner.aggregates());
        });
        found
    }
}

impl Projection {
    pub fn aggregates(&self) -> bool {
        self.items.iter().any(|item| item.expr.aggregates())
    }
}
