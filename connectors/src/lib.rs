//! Installs, starts and talks to each engine.
//!
//! A [`Target`] says which engine and build to test. Starting it gives a [`Server`], which opens
//! [`Connection`]s. Each engine is one folder and one line in the registry.

mod age;
mod any_dialect;
mod arcadedb;
mod bolt;
mod cache;
mod choice;
mod confine;
mod dialects;
mod driver;
mod error;
mod falkordb;
mod grafeo;
mod gremlin;
mod gremlin_server;
mod housekeeping;
mod janusgraph;
mod java;
mod kuzu;
mod model;
mod neo4j;
mod network;
mod process;
mod profile;
mod query_plan;
mod registry;
mod releases;
mod secrets;
mod server;
mod settings;
mod shell;
mod signals;
mod store;
mod target;
mod tinkergraph;

pub use any_dialect::AnyDialect;
pub use dialects::numbers;
pub use error::Error;
pub use grafeo::serve_if_child;
pub use profile::Profile;
pub use query_plan::{Operator, QueryPlan};
pub use registry::{
    built_in_dialects, engine_names, plainest_dialect, profiles, read_dialect_file, shell_for,
};
pub use secrets::{HIDDEN, Secrets};
pub use server::{Connection, Crash, Server, unable};
pub use settings::{Password, Role, Settings};
pub use shell::{Reproducer, Shell, is_data_file};
pub use signals::Signals;
pub use target::Target;
