//! What can be told of a query from its tree alone.

use gdbfuzz_graph::Parameters;

use crate::ast::{Clause, Expr, Part, Projection, Query, SubqueryKind, Walk};
use crate::{Departure, Dialect, FUNCTIONS, is_aggregate};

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

    /// Whether the query has one right answer whatever the data. It is what stands in for the
    /// evaluator's finer judgement where that cannot run the query or does not know the graph.
    pub fn is_deterministic(&self, dialect: &Dialect) -> bool {
        let folds = dialect.departs(Departure::UnreferencedRelationshipsFold);
        !self.any(|part| match part {
            Part::Query(query) => query.branches.len() > 1 && !query.union_all,
            Part::Clause(Clause::Match(matching)) => !matching.hints.is_empty(),
            Part::Clause(Clause::Procedure { .. } | Clause::LoadCsv { .. }) => true,
            Part::Clause(clause) => {
                let groups = |it: &Projection| {
                    it.aggregates() && it.items.iter().any(|item| !item.expr.aggregates())
                };
                clause.projection().is_some_and(|it| it.cuts() || it.distinct || groups(it))
            }
            Part::Pattern(pattern) => pattern.selector().is_some(),
            Part::Relationship(link) => folds || link.recursion != Default::default(),
            Part::Expr(
                Expr::PatternComprehension { .. } | Expr::Subquery(SubqueryKind::Collect, _),
            ) => true,
            Part::Expr(Expr::Call { name, .. }) if is_aggregate(name) => name != "count",
            Part::Expr(Expr::Call { name, arguments, .. })
                if dialect.catalogue.has(name, arguments.len()) =>
            {
                false
            }
            Part::Expr(Expr::Call { name, arguments, .. }) => {
                let is_plain =
                    FUNCTIONS.iter().any(|it| it.name == name && !it.unordered && !it.arbitrary);
                // Without arguments, the temporal functions read the clock.
                !is_plain || arguments.is_empty()
            }
            _ => false,
        })
    }

    /// Whether the query makes a list in no promised order. The evaluator's lists may be too short
    /// to show that where a faulty engine's are not.
    pub fn has_unordered_list(&self) -> bool {
        self.any(|part| match part {
            Part::Clause(Clause::Procedure { call, .. }) => call.procedure.job == crate::Job::Reach,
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
