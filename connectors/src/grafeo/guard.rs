//! Where the kernel cannot confine Grafeo, this holds `LOAD CSV` to the files that it may read.
//! No other clause of its Cypher opens a file, and this one takes only a literal.

use std::path::Path;
use std::sync::LazyLock;

use gdbfuzz_case::{Failure, FailureKind};
use regex::Regex;

use crate::confine::{RULE, Reach};

/// Looks at every `LOAD`, even in a string or a comment, so as not to rest on how Grafeo finds those.
pub(super) fn check(text: &str, reach: &Reach) -> Result<(), Failure> {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let clause =
            r#"(?i)^LOAD\s+CSV\s+(?:WITH\s+HEADERS\s+)?FROM\s+(?:'([^'\\]*)'|"([^"\\]*)")\s+AS"#;
        Regex::new(clause).expect("a fixed pattern")
    });
    let capitals = text.to_ascii_uppercase();
    let Some(last_from) = capitals.rfind("FROM") else { return Ok(()) };
    if !text.to_uppercase().contains("CSV") {
        return Ok(());
    }
    for (at, _) in capitals[..last_from].match_indices("LOAD") {
        let path = PLAIN.captures(&text[at..]).map(|clause| clause.extract::<1>().1[0]);
        if !path.map(Path::new).is_some_and(|path| path.is_absolute() && reach.reads(path)) {
            let why =
                format!("{RULE}. This kernel cannot confine, so name a file plainly and in full");
            return Err(Failure::new(FailureKind::Limit, why));
        }
    }
    Ok(())
}
