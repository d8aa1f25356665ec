//! A case file may come from anyone, so the files that it names must lie in certain folders.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Readable {
    /// All that lies in these folders may be read, at any depth.
    trees: Vec<PathBuf>,
    /// A home folder, or one above it, holds much that is not the case's. Only its own files count.
    folders: Vec<PathBuf>,
}

impl Readable {
    pub fn new(file: &Path, root: &Path, allowed: &[PathBuf]) -> Readable {
        let whole = |path: &Path| Path::new(".").join(path).canonicalize().ok();
        // If the file is a link, both its ends have a folder.
        let own = [file.parent().and_then(whole), whole(file).and_then(|it| whole(it.parent()?))];
        let wide = [std::env::home_dir().and_then(|it| whole(&it)), whole(&std::env::temp_dir())];
        let (folders, mut trees): (Vec<_>, Vec<_>) = (own.into_iter().flatten().chain(whole(root)))
            .partition(|folder| wide.iter().flatten().any(|wide| wide.starts_with(folder)));
        trees.extend(whole(root).map(|root| root.join("dataset")));
        trees.extend(allowed.iter().filter_map(|path| whole(path)));
        Readable { trees, folders }
    }

    /// Links are followed. A path that leads nowhere is left for its reader to report.
    pub fn check(&self, path: &Path) -> Result<(), String> {
        let Ok(whole) = path.canonicalize() else { return Ok(()) };
        let near = self.folders.iter().filter(|folder| whole.parent() == Some(folder));
        let inner: Vec<_> =
            self.trees.iter().chain(near).filter_map(|it| whole.strip_prefix(it).ok()).collect();
        let is_hidden =
            |path: &&Path| path.iter().any(|it| it.as_encoded_bytes().starts_with(b"."));
        let why = if inner.is_empty() {
            "is outside the case's folder and the root"
        } else if inner.iter().all(is_hidden) {
            "is hidden"
        } else {
            return Ok(());
        };
        let (path, whole) = (path.display(), whole.display());
        Err(format!("{path} {why}: if you trust the case, pass --allow-path {whole}"))
    }
}
