//! The reference evaluator.

mod answer;

pub use answer::{Answer, ErrorKind, EvalError, Openness, Options};
use gdbfuzz_graph::{Graph, Index, Parameters};

use crate::Dialect;
use crate::ast::Query;

#[derive(Clone, Debug, Default)]
pub struct Store {
    pub graph: Graph,
    pub indexes: Vec<Index>,
}

pub fn evaluate(
    _: &Query,
    _: &Store,
    _: &Parameters,
    _: &Dialect,
    _: Options,
) -> Result<Answer, EvalError> {
    Err(EvalError::Unsupported("anything yet".into()))
}

impl Store {
    pub fn run(
        &mut self,
        _: &str,
        _: &Parameters,
        _: &Dialect,
        _: Options,
    ) -> Result<Answer, EvalError> {
        Err(EvalError::Unsupported("anything yet".into()))
    }
}
