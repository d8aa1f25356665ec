//! The one place that knows which query languages there are.

use std::sync::Arc;

use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_oracles::{Cypher, Dialects, Tester};

use crate::exit::Usage;

/// The tester for an engine of the `main` dialect, perhaps beside a second engine.
pub fn tester(main: AnyDialect, against: Option<AnyDialect>) -> Result<Arc<dyn Tester>, Usage> {
    match (main, against) {
        (AnyDialect::Cypher(main), None) => {
            Ok(Arc::new(Cypher::new(Dialects { main, against: None })))
        }
        (AnyDialect::Cypher(main), Some(AnyDialect::Cypher(other))) => {
            Ok(Arc::new(Cypher::new(Dialects { main, against: Some(other) })))
        }
        (main, _) => Err(Usage(format!("the oracles cannot run on {}", main.name()))),
    }
}

/// One tester for each language, with its standard dialect.
pub fn standard_testers() -> Vec<Arc<dyn Tester>> {
    let dialects = [gdbfuzz_cypher::Dialect::standard().into()];
    dialects.into_iter().flat_map(|dialect| tester(dialect, None)).collect()
}
