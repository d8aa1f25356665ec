//! Names that were mistyped, and would have cases left out in silence.

use gdbfuzz_case::{FileError, ParseError, TestFile};
use gdbfuzz_connectors::{built_in_dialects, engine_names};

/// How many typing mistakes a name may be from the one that was meant.
const MOST_TYPOS: usize = 2;

/// What `-ONLY_ON` and `-SKIP_ON` may name.
pub struct EngineNames(Vec<String>);

impl EngineNames {
    /// `own` is the name of the user's dialect.
    pub fn new(own: Option<&str>) -> EngineNames {
        let built_in = built_in_dialects();
        let mut names: Vec<String> = engine_names().into_iter().map(String::from).collect();
        for dialect in built_in.iter().map(|dialect| dialect.name()).chain(own) {
            names.extend(dialect.rsplit_once('-').map(|(engine, _)| engine.to_lowercase()));
            names.push(dialect.to_lowercase());
        }
        EngineNames(names)
    }

    /// A name that resembles none is taken for an engine of the user's, which another run tests.
    pub fn check(&self, file: TestFile) -> Result<TestFile, FileError> {
        for (name, place) in &file.engines {
            let typed = name.to_lowercase();
            if self.0.contains(&typed) {
                continue;
            }
            let resembling = self.0.iter().filter(|known| resembles(&typed, known));
            if let Some(meant) = nearest(&typed, resembling.map(String::as_str)) {
                let cause = format!(
                    "unknown engine {name}; did you mean {meant}? A version follows an @, and an \
                     engine of your own goes in quotes: '{name}'"
                );
                let error = ParseError { line: place.line, cause };
                return Err(FileError::Malformed { path: place.path.to_path_buf(), error });
            }
        }
        Ok(file)
    }
}

/// `grafoe`, `falkor` and `neo4j-5` each resemble an engine.
fn resembles(typed: &str, known: &str) -> bool {
    let is_version =
        |text: &str| text.chars().all(|it| it.is_ascii_digit() || "-_.:v".contains(it));
    strsim::damerau_levenshtein(typed, known) <= MOST_TYPOS.min(known.len() / 2)
        || known.starts_with(typed)
        || typed.strip_prefix(known).is_some_and(is_version)
}

pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known.into_iter().min_by_key(|name| strsim::damerau_levenshtein(&typed, &name.to_lowercase()))
}
