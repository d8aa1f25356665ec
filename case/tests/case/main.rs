//! The notation of values, the file formats and the judge.

mod arbitrary;
mod format;
mod fuzz;
mod groovy;
mod judge;
mod notation;
mod plain;
mod suite;
