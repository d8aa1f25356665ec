//! A query that pins more of an element's exact values must give a part of the same rows, which
//! still holds that element.

use gdbfuzz_generators::Form;

use crate::oracle::{Oracle, PLAIN};

/// This is GDBMeter's refinement oracle, which is akin to pivoted query synthesis, PQS (Rigger and
/// Su, OSDI 2020).
pub const ORACLE: Oracle = Oracle {
    name: "refinement",
    summary: "Pinning more of an element's exact values gives a sub-bag that still holds it",
    form: Form::Monotone,
    ..PLAIN
};
