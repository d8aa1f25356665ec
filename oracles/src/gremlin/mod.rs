//! The oracles for Gremlin. Each is one file and one line of `ORACLES`.

mod differential;
mod empty_result;
mod index;
mod language;
mod model;
mod non_empty_result;
mod oracle;
mod partition;
mod plan;
mod refinement;
mod rewrite;
mod support;

pub use language::Gremlin;
use oracle::Oracle;

static ORACLES: &[Oracle] = &[
    partition::ORACLE,
    empty_result::ORACLE,
    non_empty_result::ORACLE,
    refinement::ORACLE,
    model::ORACLE,
    index::ORACLE,
    rewrite::ORACLE,
    differential::ORACLE,
];
