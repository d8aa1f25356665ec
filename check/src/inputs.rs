//! The files that are named, and those in the folders that are.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use gdbfuzz_campaign::exit::Usage;
use gdbfuzz_campaign::languages;
use gdbfuzz_campaign::targets::{EngineChoice, Targets};
use gdbfuzz_case::{Header, PlainStatement, read_plain};
use gdbfuzz_connectors::AnyDialect;
use itertools::Itertools;

const EXTENSIONS: [&str; 5] = ["cypher", "cql", "cyp", "groovy", "gremlin"];

pub struct File {
    pub path: PathBuf,
    pub statements: Vec<PlainStatement>,
}

/// The user's statements, and the engines that they are to run on.
pub struct Workload {
    pub(crate) targets: Targets,
    pub(crate) setup: Vec<File>,
    pub(crate) files: Vec<File>,
    /// The files in folders that have none of the extensions.
    pub(crate) unread: Vec<PathBuf>,
}

impl Workload {
    /// What gdbfuzz itself has written in `output_dir` is not read.
    pub fn read(
        setup: &[PathBuf],
        files: &[PathBuf],
        engines: &EngineChoice,
        output_dir: &Path,
    ) -> anyhow::Result<Workload> {
        let targets = engines.targets(&Header::default())?;
        let (mut finder, dialect) = (Finder::new(output_dir), targets.main.dialect());
        let (setup, files) = (finder.read(setup, &dialect)?, finder.read(files, &dialect)?);
        let targets = targets.for_files(setup.iter().chain(&files).map(|file| &file.path));
        Ok(Workload { targets, setup, files, unread: finder.unread })
    }
}

/// Finds files in folders, at any depth and in the order of their names.
struct Finder {
    /// What a folder does not yield: each file is found once, and gdbfuzz's own output never.
    seen: HashSet<PathBuf>,
    unread: Vec<PathBuf>,
}

impl Finder {
    fn new(output_dir: &Path) -> Finder {
        let own = ["findings", "cases", "runs"].map(|name| output_dir.join(name).canonicalize());
        Finder { seen: own.into_iter().flatten().collect(), unread: Vec::new() }
    }

    fn read(&mut self, paths: &[PathBuf], dialect: &AnyDialect) -> anyhow::Result<Vec<File>> {
        let mut found = Vec::new();
        for path in paths {
            if !path.is_dir() {
                self.seen.extend(path.canonicalize());
                found.push(path.clone());
                continue;
            }
            let before = found.len();
            self.search(path, &mut found)?;
            let (folder, extensions) = (path.display(), EXTENSIONS.join(", ."));
            let mistake = format!("{folder} holds no further file that ends in .{extensions}");
            ensure!(found.len() > before, Usage(mistake));
        }
        let read = |path: PathBuf| {
            Ok(File { statements: read_plain(&path, languages::plain(dialect))?, path })
        };
        found.into_iter().map(read).collect()
    }

    fn search(&mut self, folder: &Path, found: &mut Vec<PathBuf>) -> Result<(), Usage> {
        let entries =
            fs::read_dir(folder).and_then(|entries| entries.map_ok(|it| it.path()).collect());
        let paths: Vec<PathBuf> =
            entries.map_err(|cause| Usage(format!("cannot read {}: {cause}", folder.display())))?;
        for path in paths.into_iter().sorted() {
            let is_hidden =
                path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            if is_hidden || path.canonicalize().is_ok_and(|real| !self.seen.insert(real)) {
                continue;
            }
            let extension = path.extension().unwrap_or_default();
            if path.is_dir() {
                self.search(&path, found)?;
            } else if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
                found.push(path);
            } else {
                self.unread.push(path);
            }
        }
        Ok(())
    }
}
