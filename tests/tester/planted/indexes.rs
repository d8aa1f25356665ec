//! Index seeks that answer otherwise than a scan.

use std::collections::BTreeSet;

use gdbfuzz_cypher::ast::*;
use gdbfuzz_graph::{Entity, Id, Index, Value};

use super::Effect::Before;
use super::Fault;
use super::statement::{Statement, conjuncts, fill};

/// A test `n.p OPERATOR constant` in a MATCH's filter, which an index on `p` answers.
struct Seek<'a> {
    index: &'a Index,
    element: Expr,
    property: Expr,
    operator: BinaryOp,
    value: Expr,
}

impl Seek<'_> {
    fn is_not_one_of(&self, ids: impl IntoIterator<Item = Id>) -> Expr {
        let ids = Expr::of(Value::list(ids.into_iter().map(Value::Integer)));
        fill("NOT id($a) IN $b", &[&self.element, &ids])
    }

    fn is_range(&self) -> bool {
        use BinaryOp::*;
        matches!(self.operator, Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}

/// Joins to each seek, with `join`, the test that `change` gives for it.
fn each_seek(statement: &mut Statement, join: BinaryOp, change: impl Fn(&Seek) -> Option<Expr>) {
    let indexes = statement.store.indexes.clone();
    statement.each_match(|Match { patterns, filter, .. }| {
        for test in filter.iter_mut().flat_map(conjuncts) {
            let extra = as_seek(test, patterns, &indexes).and_then(|seek| change(&seek));
            extra.into_iter().for_each(|extra| *test = test.clone().binary(join, extra));
        }
    });
}

fn as_seek<'a>(test: &Expr, patterns: &[Pattern], indexes: &'a [Index]) -> Option<Seek<'a>> {
    let Expr::Binary(operator, property, value) = test else { return None };
    let Expr::Property(element, key) = &**property else { return None };
    let Expr::Variable(variable) = &**element else { return None };
    let covers = |index: &&Index| {
        let is_labelled = |name: &Option<String>, labels: &Option<LabelExpr>| {
            let labels = labels.as_ref().and_then(LabelExpr::conjunction).unwrap_or_default();
            name.as_ref() == Some(variable) && labels.contains(&index.label.as_str())
        };
        let binds = |part: Part| match (part, index.entity) {
            (Part::Node(it), Entity::Node) => is_labelled(&it.variable, &it.labels),
            (Part::Relationship(it), Entity::Relationship) => is_labelled(&it.variable, &it.types),
            _ => false,
        };
        index.keys[0] == *key && patterns.iter().any(|pattern| pattern.any(binds))
    };
    let index = indexes.iter().find(covers).filter(|_| value.is_constant())?;
    let [element, property, value] = [element, property, value].map(|part| (**part).clone());
    Some(Seek { index, element, property, operator: *operator, value })
}

/// The node indexes have no entries for these nodes.
fn lose_entries(statement: &mut Statement, ids: BTreeSet<Id>) {
    each_seek(statement, BinaryOp::And, |seek| {
        (seek.index.entity == Entity::Node && !ids.is_empty())
            .then(|| seek.is_not_one_of(ids.clone()))
    });
}

pub(super) static FAULTS: &[Fault] = &[
    Fault {
        name: "index-empty-string",
        summary: "'' is not in the index",
        effect: Before(|statement| {
            each_seek(statement, BinaryOp::And, |seek| Some(fill("$a <> ''", &[&seek.property])))
        }),
    },
    Fault {
        name: "index-open-bound",
        summary: "A seek for `<=` leaves out the bound itself",
        effect: Before(|statement| {
            each_seek(statement, BinaryOp::And, |seek| {
                (seek.operator == BinaryOp::LessOrEqual)
                    .then(|| fill("$a <> $b", &[&seek.property, &seek.value]))
            })
        }),
    },
    Fault {
        name: "index-number-form",
        summary: "A seek for 1 does not find 1.0, nor one for 0.0 find -0.0",
        effect: Before(|statement| {
            each_seek(statement, BinaryOp::And, |seek| {
                let template = "coalesce(toStringOrNull($a) = toStringOrNull($b), true)";
                (seek.operator == BinaryOp::Equal)
                    .then(|| fill(template, &[&seek.property, &seek.value]))
            })
        }),
    },
    Fault {
        name: "index-punctuation",
        summary: "A range seek whose bound holds more than letters and digits gives every string",
        effect: Before(|statement| {
            each_seek(statement, BinaryOp::Or, |seek| {
                let template = "$a >= '' AND $b >= '' AND NOT toStringOrNull($b) =~ '[a-zA-Z0-9]*'";
                seek.is_range().then(|| fill(template, &[&seek.property, &seek.value]))
            })
        }),
    },
    Fault {
        name: "index-composite-prefix",
        summary: "A composite index answers for its first key, though it lacks nodes without the last",
        effect: Before(|statement| {
            each_seek(statement, BinaryOp::And, |seek| {
                let last = seek.index.keys[1..].last()?;
                Some(seek.element.clone().property(last).unary(UnaryOp::IsNotNull))
            })
        }),
    },
    Fault {
        name: "index-skips-loops",
        summary: "A relationship index has no entries for loops",
        effect: Before(|statement| {
            each_seek(statement, BinaryOp::And, |seek| {
                (seek.index.entity == Entity::Relationship)
                    .then(|| fill("startNode($a) <> endNode($a)", &[&seek.element]))
            })
        }),
    },
    Fault {
        name: "index-stale-after-set",
        summary: "SET takes a node out of the index and does not put it back",
        effect: Before(|statement| lose_entries(statement, statement.history.updated.clone())),
    },
    Fault {
        name: "index-stale-after-label",
        summary: "A node that gains a label does not enter that label's index",
        effect: Before(|statement| lose_entries(statement, statement.history.relabelled.clone())),
    },
    Fault {
        name: "index-backfill",
        summary: "An index made after the data skips nodes with several labels",
        effect: Before(|statement| {
            let nodes = &statement.store.graph.nodes;
            let has_several = |id: &Id| nodes.get(id).is_some_and(|node| node.labels.len() > 1);
            let skipped =
                statement.history.backfilled.iter().copied().filter(has_several).collect();
            lose_entries(statement, skipped)
        }),
    },
    Fault {
        name: "index-after-checkpoint",
        summary: "After a checkpoint, a range seek finds no negative numbers",
        effect: Before(|statement| {
            let checkpointed = statement.history.checkpointed;
            each_seek(statement, BinaryOp::And, |seek| {
                (checkpointed && seek.is_range())
                    .then(|| fill("coalesce($a >= 0, true)", &[&seek.property]))
            })
        }),
    },
];
