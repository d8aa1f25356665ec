//! An engine's dialect files, and the choice between them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use gdbfuzz_cypher::DialectReader;

use crate::{AnyDialect, Error, built_in_dialects};

const LARGEST_FILE: u64 = 1 << 20;

/// The text of a dialect file with its departures, which stand in a file of their own.
macro_rules! dialect_file {
    ($dialect:literal $(, $departures:literal)?) => {
        concat!(include_str!($dialect) $(, "\n", include_str!($departures))?)
    };
}
pub(crate) use dialect_file;

/// The dialects of one engine, oldest first. Each is named `engine-version`.
pub(crate) struct Dialects(Vec<AnyDialect>);

impl Dialects {
    /// Takes the newest file first, since the older ones extend it.
    pub fn read(files: &[&str]) -> Dialects {
        let mut reader = DialectReader::default();
        let read = |text: &&str| match AnyDialect::read(&mut reader, text) {
            Ok(dialect) => dialect,
            Err(error) => panic!("a built-in dialect is malformed: {error}"),
        };
        let mut dialects: Vec<_> = files.iter().map(read).collect();
        dialects.reverse();
        Dialects(dialects)
    }

    pub fn all(&self) -> &[AnyDialect] {
        &self.0
    }

    pub fn at(&self, version: Option<&str>) -> AnyDialect {
        Dialects::choose(&self.0, version)
    }

    /// The newest dialect that is no newer than `version`, or the newest of all.
    pub fn choose(dialects: &[AnyDialect], version: Option<&str>) -> AnyDialect {
        let fits = |dialect: &&AnyDialect| {
            let own = dialect.name().rsplit('-').next().unwrap_or_default();
            version.is_none_or(|version| numbers(own) <= numbers(version))
        };
        dialects.iter().rfind(fits).unwrap_or(&dialects[0]).clone()
    }
}

/// Reads a user's dialect, which may extend a built-in one.
pub fn read_dialect_file(path: &Path) -> Result<AnyDialect, Error> {
    let unusable = |why: String| {
        Error::Usage(format!("cannot use the dialect file {}: {}", path.display(), why.trim_end()))
    };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|cause| unusable(cause.to_string()))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(unusable("it is larger than 1 MiB".into()));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| unusable("it is not UTF-8: save it in that encoding".into()))?;
    let mut reader = DialectReader::default();
    for dialect in built_in_dialects() {
        match dialect {
            AnyDialect::Cypher(dialect) => reader.know(&dialect, None),
            AnyDialect::Gremlin(dialect) => reader.know(&dialect, Some("gremlin")),
        }
    }
    AnyDialect::read(&mut reader, &text).map_err(|cause| unusable(cause.to_string()))
}

/// `5.27.0-SNAPSHOT` is 5, 27 and 0.
pub(crate) fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '_', '+']).map_while(|part| part.parse().ok()).collect()
}
