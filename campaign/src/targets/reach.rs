//! The folders that the statements of a file may read.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Targets;

const DATA_SETS: &str = "dataset";

impl Targets {
    /// Lets the engines read the folder of each file, and its data sets.
    pub fn for_files(self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Targets {
        let mut folders = Vec::new();
        for file in files {
            let whole = file.as_ref().canonicalize().unwrap_or_default();
            let root = whole.ancestors().skip(1).find(|folder| folder.join(DATA_SETS).is_dir());
            folders.extend(own_folder(file.as_ref()));
            folders.extend(root.and_then(data_sets));
        }
        self.reading(&folders)
    }

    /// Does so for one of the files of a suite. One that loads nothing does without its folder, so that
    /// the files of several folders can share a server.
    pub fn for_suite_file(self, file: &Path, root: &Path) -> Targets {
        static MAY_LOAD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?i)load|copy|import|attach|read_|-include|_block")
                .expect("a fixed pattern")
        });
        let own =
            own_folder(file).filter(|_| fs::read(file).is_ok_and(|it| MAY_LOAD.is_match(&it)));
        self.reading(&Vec::from_iter(own.into_iter().chain(data_sets(root))))
    }

    fn reading(self, folders: &[PathBuf]) -> Targets {
        let against = self.against.map(|against| against.reading(folders));
        Targets { main: self.main.reading(folders), against, ..self }
    }
}

/// A file that was saved in the home folder, or in one that all users share, has none of its own.
fn own_folder(file: &Path) -> Option<PathBuf> {
    const STICKY: u32 = 0o1000;
    let folder = std::path::absolute(file).ok()?.parent()?.canonicalize().ok()?;
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_shared = folder.metadata().ok()?.permissions().mode() & STICKY != 0
        || home.unwrap_or("/".into()).starts_with(&folder)
        || ["/dev", "/proc"].iter().any(|system| folder.parent() == Some(Path::new(system)))
        || folder == Path::new("/dev");
    (file.is_file() && !is_shared).then_some(folder)
}

/// A link of that name may have come with the case, and lead anywhere.
fn data_sets(root: &Path) -> Option<PathBuf> {
    let folder = root.canonicalize().ok()?.join(DATA_SETS);
    folder.symlink_metadata().is_ok_and(|it| it.is_dir()).then_some(folder)
}
