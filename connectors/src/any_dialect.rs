use std::sync::Arc;

use gdbfuzz_case::{Failure, ServerOption};
use gdbfuzz_cypher::{self as cypher};
use gdbfuzz_gremlin as gremlin;
use gdbfuzz_language::{DialectError, DialectReader, StoreFacts};

/// A dialect of either language. Most connectors need only its name and its classes of errors.
#[derive(Clone, Debug)]
pub enum AnyDialect {
    Cypher(Arc<cypher::Dialect>),
    Gremlin(Arc<gremlin::Dialect>),
}

impl AnyDialect {
    /// Reads a dialect file, whose `language` is Cypher unless it or its base says otherwise.
    pub fn read(reader: &mut DialectReader, text: &str) -> Result<AnyDialect, DialectError> {
        let mut table = reader.read_table(text)?;
        let language = table.remove("language");
        match language.as_ref().map_or(Some("cypher"), |language| language.as_str()) {
            Some("cypher") => Ok(cypher::Dialect::from_table(table)?.into()),
            Some("gremlin") => Ok(table.try_into::<gremlin::Dialect>()?.into()),
            _ => Err(DialectError::Invalid(
                "its `language` must be \"cypher\" or \"gremlin\"".into(),
            )),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            AnyDialect::Cypher(dialect) => &dialect.name,
            AnyDialect::Gremlin(dialect) => &dialect.name,
        }
    }

    pub fn store(&self) -> &StoreFacts {
        match self {
            AnyDialect::Cypher(dialect) => &dialect.store,
            AnyDialect::Gremlin(dialect) => &dialect.store,
        }
    }

    pub fn classify(&self, code: &str, message: &str) -> Failure {
        match self {
            AnyDialect::Cypher(dialect) => dialect.classify(code, message),
            AnyDialect::Gremlin(dialect) => dialect.classify(code, message),
        }
    }

    /// Whether the dialect vouches for the option. A case file may come from anyone.
    pub fn lists(&self, option: &ServerOption) -> bool {
        let (options, plan_options) = match self {
            AnyDialect::Cypher(dialect) => (&dialect.options, &dialect.plan_options[..]),
            AnyDialect::Gremlin(dialect) => (&dialect.options, &[][..]),
        };
        options.iter().any(|it| it.each().contains(option))
            || plan_options.iter().any(|it| [it.on(), it.off()].contains(option))
    }

    pub fn cypher(&self) -> Option<Arc<cypher::Dialect>> {
        match self {
            AnyDialect::Cypher(dialect) => Some(dialect.clone()),
            AnyDialect::Gremlin(_) => None,
        }
    }

    pub fn gremlin(&self) -> Option<Arc<gremlin::Dialect>> {
        match self {
            AnyDialect::Cypher(_) => None,
            AnyDialect::Gremlin(dialect) => Some(dialect.clone()),
        }
    }
}

impl From<Arc<cypher::Dialect>> for AnyDialect {
    fn from(dialect: Arc<cypher::Dialect>) -> AnyDialect {
        AnyDialect::Cypher(dialect)
    }
}

impl From<cypher::Dialect> for AnyDialect {
    fn from(dialect: cypher::Dialect) -> AnyDialect {
        AnyDialect::Cypher(Arc::new(dialect))
    }
}

impl From<gremlin::Dialect> for AnyDialect {
    fn from(dialect: gremlin::Dialect) -> AnyDialect {
        AnyDialect::Gremlin(Arc::new(dialect))
    }
}
