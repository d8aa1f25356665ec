//! A query means the same under every plan that the engine can be made to choose for it.

use gdbfuzz_case::Check;

use crate::oracle::{Need, Oracle, PLAIN};

/// This is Differential Query Plans, or DQP (Ba and Rigger, SIGMOD 2024).
pub const ORACLE: Oracle = Oracle {
    name: Check::PLAN,
    summary: "A query gives the same answer under every plan that the engine can be made to choose",
    needs: Some(Need::OtherPlans),
    ..PLAIN
};

/// The names of a check's two statements. The engine is asked for the plan of each.
pub(crate) const SIDES: [&str; 2] = ["usual", "switched"];
