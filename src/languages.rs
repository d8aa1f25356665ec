//! The one place that knows which query languages there are.

use std::mem::discriminant;
use std::sync::Arc;

use gdbfuzz_case::Flavour;
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_oracles::{Cypher, Dialects, Gremlin, Tester};

use crate::exit::Usage;

/// The tester for an engine of the `main` dialect, perhaps beside a second engine.
pub fn tester(main: AnyDialect, against: Option<AnyDialect>) -> Result<Arc<dyn Tester>, Usage> {
    against.iter().try_for_each(|against| ensure_same_language(&main, against))?;
    Ok(match main {
        AnyDialect::Cypher(main) => {
            Arc::new(Cypher::new(Dialects { main, against: against.and_then(|it| it.cypher()) }))
        }
        AnyDialect::Gremlin(main) => {
            Arc::new(Gremlin::new(main, against.and_then(|it| it.gremlin())))
        }
    })
}

pub fn ensure_same_language(one: &AnyDialect, other: &AnyDialect) -> Result<(), Usage> {
    if discriminant(one) == discriminant(other) {
        return Ok(());
    }
    let (one, other) = (one.name(), other.name());
    Err(Usage(format!("{one} cannot be compared with {other}, which speaks another language")))
}

/// One tester for each language, with its standard dialect.
pub fn standard_testers() -> Vec<Arc<dyn Tester>> {
    let dialects =
        [gdbfuzz_cypher::Dialect::standard().into(), gdbfuzz_gremlin::Dialect::standard().into()];
    dialects.into_iter().flat_map(|dialect| tester(dialect, None)).collect()
}

pub fn flavour(dialect: &AnyDialect) -> Flavour {
    match dialect {
        AnyDialect::Cypher(dialect) if dialect.declares_tables() => Flavour::Tables,
        AnyDialect::Cypher(_) => Flavour::Cypher,
        AnyDialect::Gremlin(_) => Flavour::Gremlin,
    }
}
