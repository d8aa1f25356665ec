//! An engine's dialect files, and the choice between them.

use gdbfuzz_language::DialectReader;

use crate::AnyDialect;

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

/// `5.27.0-SNAPSHOT` is 5, 27 and 0.
pub fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '_', '+']).map_while(|part| part.parse().ok()).collect()
}
