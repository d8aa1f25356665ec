//! Known issues: a folder of reduced cases that a team has accepted, and keeps in git.
//!
//! No fingerprint is stored. Each case is run and fingerprinted afresh at start-up, so the folder
//! outlives a change in how gdbfuzz groups, and a case that passes hides nothing.

mod add;
mod fixed;
mod prune;
mod replay;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gdbfuzz_case::{CaseFile, read_text};
use serde::Deserialize;

use crate::Error;
use crate::acceptance::NOTE_FORMAT;
pub use crate::acceptance::{Acceptance, Status};
use crate::files::{CASE, entries, read_cases};
pub use add::{Added, add};
pub use fixed::Fixed;
pub use prune::twins;
pub use replay::Replayed;

const NOTE: &str = "known.toml";

#[derive(Clone, Debug)]
pub struct Issue {
    pub name: String,
    pub path: PathBuf,
    pub file: CaseFile,
    pub variants: Vec<CaseFile>,
    pub acceptance: Acceptance,
}

/// Each `NAME/case.test` at any depth in `folder`, with `NAME/known.toml` if it has one, and each
/// other `NAME.test`. An issue's name is its path below `folder`.
pub fn read(folder: &Path) -> Result<Vec<Issue>, Error> {
    let mut issues = Vec::new();
    let (mut paths, mut visited) = (vec![folder.to_path_buf()], HashSet::new());
    while let Some(path) = paths.pop() {
        let is_test = gdbfuzz_case::has_extension(&path, "test");
        let (case, acceptance) = if path.join(CASE).is_file() {
            (path.join(CASE), read_note(&path.join(NOTE))?)
        } else if path.join(NOTE).exists() {
            return Err(Error::bad_input(&path, format!("it has a {NOTE} but no {CASE}")));
        } else if path.is_dir() || path == folder {
            // A symbolic link may lead back up.
            if visited.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                paths.extend(entries(&path)?.into_iter().rev());
            }
            continue;
        } else if is_test {
            (path.clone(), Acceptance::default())
        } else {
            continue;
        };
        let name = path.strip_prefix(folder).ok().filter(|_| path != folder);
        let name = name.map_or(path.file_name().unwrap_or_default(), Path::as_os_str);
        let (file, variants) = (read_cases(&case)?, variants_of(&case)?);
        let name = name.to_string_lossy().into();
        issues.push(Issue { name, file, variants, path, acceptance });
    }
    Ok(issues)
}

/// The variants that lie beside a `case.test`.
fn variants_of(case: &Path) -> Result<Vec<CaseFile>, Error> {
    let Some(folder) = case.parent().filter(|_| case.ends_with(CASE)) else {
        return Ok(Vec::new());
    };
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    variant_files(folder, "test")?.iter().map(|path| read_cases(path)).collect()
}

fn variant_files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, Error> {
    let is_variant = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.starts_with("variant-") && name.ends_with(&format!(".{extension}"))
    };
    Ok(entries(folder)?.into_iter().filter(is_variant).collect())
}

fn read_note(path: &Path) -> Result<Acceptance, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<u32>,
    }
    if !path.exists() {
        return Ok(Acceptance::default());
    }
    let text = read_text(path)?;
    match toml::from_str(&text) {
        Ok(Versioned { format: Some(format) }) if format > NOTE_FORMAT => {
            Err(Error::bad_input(path, format!("format {format} needs a newer gdbfuzz")))
        }
        _ => toml::from_str(&text).map_err(|cause| Error::bad_input(path, cause)),
    }
}

impl Issue {
    /// The name of its folder or of its file, without those above.
    pub fn id(&self) -> String {
        let name = if self.path.is_dir() { self.path.file_name() } else { self.path.file_stem() };
        name.unwrap_or_default().to_string_lossy().into()
    }

    /// Whether it was recorded on a later release than this one, which may never have had it.
    pub fn is_newer_than(&self, engine: &str) -> bool {
        let own = self.file.header.engine.as_deref().and_then(release_of);
        own.zip(release_of(engine)).is_some_and(|(own, other)| own > other)
    }

    /// Whether it was recorded on this engine, in any version, or names none.
    pub fn is_for(&self, engine: &str) -> bool {
        self.file.header.engine.as_ref().is_none_or(|named| {
            named.split('@').next().is_some_and(|name| name.eq_ignore_ascii_case(engine))
        })
    }
}

/// The numbers of the release in an engine's name, as `-db` takes it.
fn release_of(engine: &str) -> Option<Vec<u64>> {
    engine.split_once('@')?.1.split('.').map(|number| number.parse().ok()).collect()
}
