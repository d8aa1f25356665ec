//! The list of engines, and what follows from all of them together.

use std::cmp::Reverse;
use std::path::Path;

use gdbfuzz_case::{Header, read_text};
use gdbfuzz_language::DialectReader;
use itertools::Itertools;

use crate::shell::{CypherShell, Shell};
use crate::target::Engine;
use crate::{
    AnyDialect, Error, Profile, age, arcadedb, bolt, driver, falkordb, grafeo, gremlin,
    gremlin_server, janusgraph, kuzu, model, neo4j, tinkergraph,
};

const LARGEST_DIALECT_FILE: usize = 1 << 20;

pub(crate) static ENGINES: &[&dyn Engine] = &[
    &grafeo::Grafeo,
    &neo4j::Neo4j,
    &falkordb::FalkorDb,
    &falkordb::Redis,
    &kuzu::Wheel::Kuzu,
    &kuzu::Wheel::Ladybug,
    &age::Age,
    &arcadedb::ArcadeDb,
    &bolt::BoltServer::Memgraph,
    &bolt::BoltServer::Any,
    &driver::Driver,
    &janusgraph::JanusGraph,
    &tinkergraph::TinkerGraph,
    &gremlin_server::GremlinServer,
    &model::Model { imitated: built_in_dialects },
];

/// The engines that `-db` takes.
pub fn engine_names() -> Vec<&'static str> {
    ENGINES.iter().map(|engine| engine.name()).collect()
}

/// Every dialect that gdbfuzz ships, each engine's from oldest to newest.
pub fn built_in_dialects() -> Vec<AnyDialect> {
    ENGINES.iter().flat_map(|engine| engine.dialects()).cloned().collect()
}

/// What is assumed of an engine that nothing describes, in the language of `like`.
pub fn plainest_dialect(like: &AnyDialect) -> AnyDialect {
    match like {
        AnyDialect::Cypher(_) => driver::OPEN_CYPHER.at(None),
        AnyDialect::Gremlin(_) => gremlin::DIALECTS.at(Some("3.7")),
    }
}

/// The engines on which fault experiments run. Those that have replicas come first.
pub fn profiles() -> Vec<&'static Profile> {
    let all = ENGINES.iter().filter_map(|engine| engine.profile());
    all.sorted_by_key(|profile| Reverse(profile.replicas)).collect()
}

/// The shell for a case with this header. `language` is the extension of its statements' files.
pub fn shell_for(header: &Header, language: &str) -> &'static dyn Shell {
    let name = header.engine.as_deref().and_then(|engine| engine.split('@').next());
    let engine = ENGINES.iter().find(|engine| Some(engine.name()) == name);
    match engine.and_then(|engine| engine.shell()) {
        Some(own) => own,
        None if language == "groovy" => &gremlin_server::AnyConsole,
        None => &CypherShell,
    }
}

/// Reads a user's dialect, which may extend a built-in one.
pub fn read_dialect_file(path: &Path) -> Result<AnyDialect, Error> {
    let unusable = |why: String| {
        Error::Usage(format!("cannot use the dialect file {}: {}", path.display(), why.trim_end()))
    };
    let text = read_text(path).map_err(|cause| unusable(cause.to_string()))?;
    if text.len() > LARGEST_DIALECT_FILE {
        return Err(unusable("it is larger than 1 MiB".into()));
    } else if text.contains('\0') {
        return Err(unusable("it is not UTF-8: save it in that encoding".into()));
    }
    let mut reader = DialectReader::default();
    for dialect in built_in_dialects() {
        match dialect {
            AnyDialect::Cypher(dialect) => reader.know(&dialect, None),
            AnyDialect::Gremlin(dialect) => reader.know(&dialect, Some("gremlin")),
        }
    }
    AnyDialect::read(&mut reader, &text).map_err(|cause| unusable(cause.to_string()))
}
