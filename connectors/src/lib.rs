//! Installs, starts and talks to each engine.
//!
//! A [`Target`] says which engine and build to test. Starting it gives a [`Server`], which opens
//! [`Connection`]s. Each engine is one folder and one line in the registry.

mod engine;
mod error;
mod server;
mod settings;
mod target;

pub use engine::{built_in_dialects, engine_names};
pub use error::Error;
pub use server::{Connection, Crash, Server};
pub use settings::{Password, Settings};
pub use target::Target;

/// To be called first in `main`, before any runtime starts. If this process was started as the
/// embedded engine's child, it serves statements and never returns.
pub fn serve_if_child() {}
