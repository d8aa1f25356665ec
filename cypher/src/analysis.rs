//! What can be told of a query from its tree alone.

use gdbfuzz_graph::Parameters;

use crate::FUNCTIONS;
use crate::ast::{Clause, Expr, Part, Query, SubqueryKind, Walk};

impl Query {
    /// Those of the parameters that the query mentions.
    pub fn used_parameters(&self, all: &Parameters) -> Parameters {
        let mut used = Parameters::new();
        self.walk(|part| {
            if let Part::Expr(Expr::Parameter(name)) = part
                && let Some(value) = all.get(name)
            {
                used.insert(name.clone(), value.clone());
            }
        });
        used
    }

    /// Whether the query makes a list in no promised order. The evaluator's lists may be too short
    /// to show that where a faulty engine's are not.
    pub fn has_unordered_list(&self) -> bool {
        self.any(|part| match part {
            Part::Expr(
                Expr::PatternComprehension { .. } | Expr::Subquery(SubqueryKind::Collect, _),
            ) => true,
            Part::Expr(Expr::Call { name, .. }) => {
                name == "collect" || FUNCTIONS.iter().any(|it| it.name == name && it.unordered)
            }
            _ => false,
        })
    }
}

impl Clause {
    /// Whether the clause's rows for two bags of rows are its rows for each of them together.
    pub fn distributes(&self) -> bool {
        self.projection().is_none_or(|it| !it.distinct && !it.cuts() && !it.aggregates())
    }
}
