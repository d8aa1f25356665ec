//! The one place that knows which query languages there are.

use std::mem::discriminant;
use std::sync::{Arc, LazyLock};

use gdbfuzz_case::{Flavour, PlainLanguage};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_cypher::{Dialect, Options, Store};
use gdbfuzz_experiments::WithHistories;
use gdbfuzz_graph::{Parameters, Value};
use gdbfuzz_language::Language;
use gdbfuzz_planner::{cypher_tester, gremlin_tester};

use crate::exit::Usage;

/// The tester for an engine of the `main` dialect, perhaps beside a second engine.
pub fn tester(main: AnyDialect, against: Option<AnyDialect>) -> Result<Arc<dyn Language>, Usage> {
    against.iter().try_for_each(|against| ensure_same_language(&main, against))?;
    let dialect = main.clone();
    let language = match main {
        AnyDialect::Cypher(main) => cypher_tester(main, against.and_then(|it| it.cypher())),
        AnyDialect::Gremlin(main) => gremlin_tester(main, against.and_then(|it| it.gremlin())),
    };
    Ok(Arc::new(WithHistories { language, dialect }))
}

pub fn ensure_same_language(one: &AnyDialect, other: &AnyDialect) -> Result<(), Usage> {
    if discriminant(one) == discriminant(other) {
        return Ok(());
    }
    let (one, other) = (one.name(), other.name());
    Err(Usage(format!("{one} cannot be compared with {other}, which speaks another language")))
}

/// One tester for each language, with its standard dialect.
pub fn standard_testers() -> Vec<Arc<dyn Language>> {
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

/// How to read a file of plain statements for an engine.
pub fn plain(dialect: &AnyDialect) -> PlainLanguage {
    match dialect {
        AnyDialect::Cypher(dialect) => PlainLanguage::Cypher {
            takes_options: dialect.prefixes().any(|it| it.starts_with("CYPHER planner=")),
            evaluate,
        },
        AnyDialect::Gremlin(_) => PlainLanguage::Groovy,
    }
}

/// How to read plain statements that are only looked at, and sent to no engine.
pub fn plain_for(tester: &dyn Language) -> PlainLanguage {
    match tester.name() {
        "groovy" => PlainLanguage::Groovy,
        _ => PlainLanguage::Cypher { takes_options: false, evaluate },
    }
}

/// The endings of the names of files that hold plain statements in the tester's language.
pub fn extensions(tester: &dyn Language) -> &'static [&'static str] {
    match tester.name() {
        "groovy" => &["groovy", "gremlin"],
        _ => &["cypher", "cql", "cyp"],
    }
}

/// The value of a parameter that a file gives as an expression.
fn evaluate(expression: &str, parameters: &Parameters) -> Result<Value, String> {
    static STANDARD: LazyLock<Dialect> = LazyLock::new(Dialect::standard);
    let query = format!("RETURN {expression} AS value");
    let answer = Store::default().run(&query, parameters, &STANDARD, Options::default());
    let answer = answer.map_err(|error| error.to_string())?;
    match (answer.open.undetermined, answer.table.rows.into_iter().flatten().next()) {
        (None, Some(value)) => Ok(value),
        (why, _) => Err(why.unwrap_or("it has no value").into()),
    }
}
