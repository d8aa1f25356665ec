//! The cycles of dependencies that each isolation level forbids (Adya, 1999).
//!
//! Read committed forbids those in which nobody has missed a write, and serializability all of them.
//! Snapshot isolation allows only those with two misses in a row (Fekete and others, TODS 2005).

use gdbfuzz_language::Isolation;
use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Anomaly, CYCLES, Verdict, name};
use crate::concurrent::history::History;

/// The transaction `from` must have come before `to`.
#[derive(Clone, Copy)]
pub struct Dependency {
    pub from: usize,
    pub to: usize,
    pub kind: Kind,
    pub key: i64,
    pub value: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `to` appended the value straight after one of `from`.
    Overwrites,
    /// `to` read the value of `from`.
    Reads,
    /// `from` read the list before `to` appended the value.
    Misses,
}

impl Dependency {
    fn reason(&self) -> String {
        let Dependency { key, value, .. } = self;
        let (from, to) = (name(self.from), name(self.to));
        let because = match self.kind {
            Kind::Overwrites => format!("{to} appended {value} to list {key} after it"),
            Kind::Reads => format!("{to} read its {value} in list {key}"),
            Kind::Misses => format!("it read list {key} without the {value} of {to}"),
        };
        format!("{from} came before {to}, since {because}.")
    }
}

pub fn check(history: &History, dependencies: &[Dependency], isolation: Isolation) -> Verdict {
    // A cycle that a weaker level forbids too says more.
    let levels = match isolation {
        Isolation::ReadCommitted => &[Isolation::ReadCommitted][..],
        Isolation::Snapshot => &[Isolation::ReadCommitted, Isolation::Snapshot],
        _ => &[Isolation::ReadCommitted, Isolation::Snapshot, Isolation::Serializable],
    };
    let found =
        |level: &Isolation| Some((*level, cycle(history.attempts.len(), dependencies, *level)?));
    let Some((level, cycle)) = levels.iter().find_map(found) else { return Ok(()) };
    let is_one_statement = |it: &Dependency| history.attempts[it.from].exchanges.len() == 1;
    let words = match (level, &cycle[..]) {
        (Isolation::ReadCommitted, _) => "transactions see each other's writes in a circle",
        (Isolation::Snapshot, [one, other]) if is_one_statement(one) && is_one_statement(other) => {
            "a reader sees half of a statement"
        }
        (Isolation::Snapshot, _) => "a transaction sees no single snapshot",
        _ => "transactions have no serial order",
    };
    let mut reasons = Vec::from_iter(cycle.iter().map(Dependency::reason));
    reasons.push(format!("That is a cycle, which {isolation} forbids."));
    Err(Anomaly {
        check: CYCLES,
        words: words.into(),
        transactions: cycle.iter().map(|it| it.from).collect(),
        reasons,
    })
}

/// Under snapshot isolation each transaction is two nodes: one that a miss leads to, from which no
/// miss leads on, and one that any other dependency leads to.
fn cycle(
    transactions: usize,
    dependencies: &[Dependency],
    level: Isolation,
) -> Option<Vec<Dependency>> {
    let mut graph = DiGraph::<(), Dependency>::new();
    for _ in 0..2 * transactions {
        graph.add_node(());
    }
    let (plain, after_a_miss) = (|at| NodeIndex::new(2 * at), |at| NodeIndex::new(2 * at + 1));
    for &dependency @ Dependency { from, to, kind, .. } in dependencies {
        let ends = match (level, kind) {
            (Isolation::ReadCommitted, Kind::Misses) => vec![],
            (Isolation::Snapshot, Kind::Misses) => vec![(plain(from), after_a_miss(to))],
            (Isolation::Snapshot, _) => {
                vec![(plain(from), plain(to)), (after_a_miss(from), plain(to))]
            }
            _ => vec![(plain(from), plain(to))],
        };
        for (from, to) in ends {
            graph.add_edge(from, to, dependency);
        }
    }
    let tangle =
        kosaraju_scc(&graph).into_iter().filter(|nodes| nodes.len() > 1).min_by_key(Vec::len)?;
    let start = *tangle.iter().min()?;
    let way_back = |next| astar(&graph, next, |node| node == start, |_| 1, |_| 0);
    let next_nodes = graph.neighbors(start).filter(|next| tangle.contains(next));
    let (_, path) = next_nodes.filter_map(way_back).min()?;
    let hops = [start].into_iter().chain(path.clone()).zip(path);
    hops.map(|(from, to)| Some(graph[graph.find_edge(from, to)?])).collect()
}
