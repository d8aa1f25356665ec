//! The plan that an engine has chosen for a statement, and the ways in which engines print one.

use std::sync::LazyLock;

use gdbfuzz_graph::{Table, Value};
use itertools::Itertools;
use regex::Regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueryPlan {
    /// As the engine shows it.
    pub text: String,
    /// Each comes after the one that it feeds.
    pub operators: Vec<Operator>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    /// Without its arguments.
    pub name: String,
    /// The place of the operator that it feeds.
    pub parent: Option<usize>,
}

/// The texts in a table, one below the other.
pub(crate) fn text_in(table: &Table) -> Option<String> {
    let mut texts = table.rows.iter().flatten().map(|value| match value {
        Value::String(text) | Value::Opaque(text) => text.to_string(),
        other => other.to_string(),
    });
    Some(texts.join("\n")).filter(|text| !text.is_empty())
}

impl QueryPlan {
    /// Reads one operator from each line, indented below the one that it feeds. Its name ends at
    /// the `separator`.
    pub(crate) fn indented(text: String, separator: &str) -> QueryPlan {
        let (mut operators, mut above) = (Vec::new(), Vec::<(usize, usize)>::new());
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let words = line.trim_start();
            let indent = line.len() - words.len();
            above.retain(|(other, _)| *other < indent);
            let name = words.split(separator).next().unwrap_or_default().trim_end();
            operators.push(Operator { name: name.into(), parent: above.last().map(|it| it.1) });
            above.push((indent, operators.len() - 1));
        }
        QueryPlan { text, operators }
    }

    /// Reads PostgreSQL's plan, in which each operator but the first has an arrow before it.
    pub(crate) fn of_arrows(text: String) -> QueryPlan {
        let lines = text.lines().enumerate().filter(|(at, line)| *at == 0 || line.contains("->  "));
        let mut names = lines.map(|(_, line)| {
            let name = [" on ", " using "]
                .iter()
                .fold(line, |all, it| all.split(it).next().unwrap_or(all));
            name.replacen("->  ", "", 1)
        });
        QueryPlan { operators: QueryPlan::indented(names.join("\n"), "\n").operators, text }
    }

    /// Reads a grid of boxes with names such as `FILTER[2]`. The first input of each box is straight
    /// below it, and the others are to the right of that.
    pub(crate) fn boxed(text: String) -> QueryPlan {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"│ +([A-Z_]+)\[\d+\] ").expect("a fixed pattern"));
        /// Names are centred in their boxes, which leaves them this far apart at most.
        const SLACK: usize = 2;
        let (mut operators, mut above) = (Vec::new(), Vec::<(usize, usize)>::new());
        for line in text.lines() {
            let mut row = Vec::new();
            for name in NAME.captures_iter(line).filter_map(|found| found.get(1)) {
                let middle = line[..name.start()].chars().count() + name.len() / 2;
                let parent = above.iter().rfind(|(other, _)| *other <= middle + SLACK);
                operators
                    .push(Operator { name: name.as_str().into(), parent: parent.map(|it| it.1) });
                row.push((middle, operators.len() - 1));
            }
            if !row.is_empty() {
                above = row;
            }
        }
        QueryPlan { text, operators }
    }

    /// Reads the last row of Gremlin's explanation, in which each step feeds the next.
    pub(crate) fn of_steps(explanation: &str) -> Option<QueryPlan> {
        static STEP: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\b[A-Z][A-Za-z]*Step\b").expect("a fixed pattern"));
        let text = explanation.rsplit_once("Final Traversal")?.1.trim();
        let names = STEP.find_iter(text).map(|name| name.as_str()).collect_vec();
        let operators = names.into_iter().rev().enumerate();
        let operators =
            operators.map(|(at, it)| Operator { name: it.into(), parent: at.checked_sub(1) });
        Some(QueryPlan { text: text.into(), operators: operators.collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn links(plan: &QueryPlan) -> String {
        let parent = |it: &Operator| it.parent.map_or("", |at| &plan.operators[at].name);
        plan.operators.iter().map(|it| format!("{}>{}", it.name, parent(it))).join(" ")
    }

    #[test]
    fn an_indented_operator_feeds_the_one_above_it() {
        let text = "Results\n    Join\n        Filter\n            Scan | (a)\n        Seek | (b)";
        let plan = QueryPlan::indented(text.into(), "|");
        assert_eq!(links(&plan), "Results> Join>Results Filter>Join Scan>Filter Seek>Join");
    }

    #[test]
    fn a_box_feeds_the_nearest_one_above_it_that_is_not_to_its_right() {
        let text = "\
            │ HASH_JOIN[4] │\n\
            │   FILTER[3]  ││   BUILD[1]   │\n\
            │  x = A[1]    ││              │\n\
            │    SCAN[2]   ││ SCAN_NODE[0] │";
        assert_eq!(
            links(&QueryPlan::boxed(text.into())),
            "HASH_JOIN> FILTER>HASH_JOIN BUILD>HASH_JOIN SCAN>FILTER SCAN_NODE>BUILD"
        );
    }

    #[test]
    fn only_the_final_traversal_is_the_plan() {
        let text = "Original Traversal  [GraphStep(vertex,[]), HasStep([p.eq(1)])]\n\n\
            Final Traversal  [JanusGraphStep([],[p.eq(1)]), CountGlobalStep]";
        let plan = QueryPlan::of_steps(text).unwrap();
        assert_eq!(links(&plan), "CountGlobalStep> JanusGraphStep>CountGlobalStep");
    }
}
