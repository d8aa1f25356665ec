//! Runs that look for faults, and what every run needs: its engines, its output and events, its
//! counts, the gate that decides whether it fails, and its reports.

pub mod artifacts;
pub mod benchmark;
mod corpus;
pub mod departures;
mod diagnostics;
pub mod event;
pub mod evidence;
pub mod exit;
pub mod experiment;
pub mod features;
pub mod fuzz;
pub mod gate;
pub mod junit;
pub mod languages;
pub mod ledger;
pub mod output;
pub mod plan;
pub mod releases;
pub mod reports;
pub mod session;
mod steering;
mod supply;
pub mod targets;
pub mod triage;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Syntax trees are walked by recursion, up to the stated limits on nesting.
pub const STACK_BYTES: usize = 256 << 20;

/// A worker that panics ends the run, and the summary is still worth writing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
