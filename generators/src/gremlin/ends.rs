//! The variables through which a write names the ends of an edge.

use gdbfuzz_graph::Id;
use gdbfuzz_gremlin::ast::{End, Ending, Line, Step};
use gdbfuzz_gremlin::{Graph, load};

pub(super) const ENDS: [&str; 2] = ["u", "w"];

pub(super) fn bind_ends(graph: &Graph, vertices: [Id; 2]) -> Option<Vec<Line>> {
    let mut lines = Vec::new();
    for (variable, id) in ENDS.into_iter().zip(vertices) {
        lines.push(Line::bound(variable, load::selector(graph.elements.get(&id)?), Ending::Next));
    }
    Some(lines)
}

pub(super) fn edge_between_ends(label: String) -> Step {
    let [from, to] = ENDS.map(|end| Some(End::Variable(end.into())));
    Step::AddEdge { label, from, to }
}
