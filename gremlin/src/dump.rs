//! A whole graph as rows, in the layout that `Relation::SameGraph` compares.

use gdbfuzz_case::Statement;
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::{Evaluation, Options};

use crate::{Dialect, Gremlin, Store, evaluate, parse};

const VERTICES: &str = "g.V().project('c0','c1','c2','c3')\
    .by(T.id).by(__.label().fold()).by(__.valueMap()).by(__.constant(null))";
const EDGES: &str = "g.E().project('c0','c1','c2','c3')\
    .by(__.outV().id()).by(T.label).by(__.valueMap()).by(__.inV().id())";

/// The statements that read an engine's graph.
pub fn reading() -> [Statement; 2] {
    [("vertices", VERTICES), ("edges", EDGES)]
        .map(|(name, text)| Statement::read(name, text.into(), Parameters::new()))
}

/// What the evaluator answers to those statements. The ids in the rows are open, but the relation
/// does not look at them.
pub fn answers(store: &Store, dialect: &Dialect) -> Option<[Evaluation<Gremlin>; 2]> {
    let answer = |text| evaluate(&parse(text).ok()?, store, dialect, Options::GENEROUS).ok();
    Some([answer(VERTICES)?.into(), answer(EDGES)?.into()])
}
