//! Gremlin Server's protocol and the Gremlin console, which all Gremlin engines share.

mod connection;
mod console;
mod graphson;
mod guard;
mod interpreter;
mod inventory;
mod protocol;
mod socket;

use std::sync::LazyLock;

pub(crate) use console::{Console, mentions};
pub(crate) use protocol::GremlinProtocol;

use crate::dialects::{Dialects, dialect_file};

pub(crate) static DIALECTS: LazyLock<Dialects> = LazyLock::new(|| {
    Dialects::read(&[
        dialect_file!("tinkergraph-3.8.toml"),
        dialect_file!("tinkergraph-3.7.5.toml"),
        dialect_file!("tinkergraph-3.7.toml"),
        dialect_file!("tinkergraph-3.5.toml"),
    ])
});

/// The scripts for what TinkerPop leaves to each engine.
pub(crate) struct Management {
    pub name: &'static str,
    pub dialects: &'static LazyLock<Dialects>,
    /// Gives the engine's version, and fails if the server could not be reset.
    pub version: &'static str,
    /// Fails if the graph shares its files with another. It and `reset` get the names of the
    /// indexes that gdbfuzz has built, as `built`.
    pub claim: &'static str,
    /// Gives the name of each thing besides data that a reset would delete.
    pub schema: &'static str,
    /// It opens the new graph with the options in `chosen`, and without those of the time before.
    pub reset: &'static str,
    /// See [`crate::Server::startup_option`].
    pub startup_option: &'static str,
    /// Defines `awaitIndexes(isDisabling)`.
    pub await_indexes: &'static str,
}
