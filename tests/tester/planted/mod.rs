//! The reference evaluator with faults planted in it. Other test binaries take this in by `#[path]`.
#![allow(dead_code, reason = "each test binary uses a part")]

mod caches;
mod clauses;
mod engine;
mod errors;
mod expressions;
mod failures;
mod indexes;
mod patterns;
mod statement;
mod switches;
mod transactions;
mod writes;

use gdbfuzz_cypher::Answer;
use gdbfuzz_cypher::ast::Expr;

#[allow(unused_imports, reason = "each test binary uses a part")]
pub use engine::{Planted, executor, refereed};
use statement::Statement;
#[allow(unused_imports, reason = "each test binary uses a part")]
pub use transactions::StoreFault;

pub struct Fault {
    pub name: &'static str,
    pub summary: &'static str,
    effect: Effect,
}

enum Effect {
    /// Gives what the engine computes in place of an expression.
    Rewrite(fn(&Expr) -> Option<Expr>),
    /// Changes the query, its parameters or the graph that it sees, or makes the engine fail.
    Before(fn(&mut Statement)),
    /// Changes the rows, or the graph that a write leaves.
    After(fn(&Statement, &mut Answer)),
}

pub fn faults() -> Vec<&'static Fault> {
    let kinds = [
        expressions::FAULTS,
        patterns::FAULTS,
        clauses::FAULTS,
        indexes::FAULTS,
        caches::FAULTS,
        writes::FAULTS,
        failures::FAULTS,
        errors::FAULTS,
        switches::FAULTS,
    ];
    kinds.into_iter().flatten().collect()
}

pub fn fault(name: &str) -> &'static Fault {
    let found = faults().into_iter().find(|fault| fault.name == name);
    found.unwrap_or_else(|| panic!("no fault is named {name}"))
}
