//! Takes the issues out of a folder that are fixed, or are another issue again.

use std::fs;
use std::path::{Path, PathBuf};

use gdbfuzz_language::Language;
use itertools::Itertools;

use super::{Issue, NOTE, variant_files};
use crate::files::CASE;
use crate::{Error, Finding};

/// For each issue, the index of the one whose twin it is. Each issue comes with the finding that
/// it is on some build, if it fails there. The plainest of several twins is kept.
pub fn twins(issues: &[(&Issue, Option<&Finding>)], language: &dyn Language) -> Vec<Option<usize>> {
    let failing = issues.iter().enumerate().filter_map(|(at, (issue, finding))| {
        let finding = (*finding)?;
        Some((at, *issue, finding, finding.variant_key(language)))
    });
    let order = failing.sorted_by_key(|(_, issue, _, key)| {
        (key.as_ref().map(|key| key.size()), issue.acceptance.link.is_empty(), issue.name.clone())
    });
    let order = order.collect_vec();
    let mut twins = vec![None; issues.len()];
    for (place, (at, issue, finding, key)) in order.iter().enumerate() {
        for (other_at, other_issue, other, other_key) in &order[..place] {
            let mut pairs = finding.forms().cartesian_product(other.forms().collect_vec());
            let is_same = pairs.any(|(own, other)| own.fingerprint.matches(&other.fingerprint))
                || key
                    .as_ref()
                    .zip(other_key.as_ref())
                    .is_some_and(|(own, it)| other.hides(it, finding, own));
            // Only a folder can hold another's cases.
            let can_hold = other_issue.path.is_dir() && twins[*other_at].is_none();
            if is_same && can_hold && issue.acceptance.status == other_issue.acceptance.status {
                twins[*at] = Some(*other_at);
                break;
            }
        }
    }
    twins
}

impl Issue {
    /// The files that make it up. Any other file in its folder is the user's.
    fn files(&self) -> Result<Vec<PathBuf>, Error> {
        if !self.path.is_dir() {
            return Ok(vec![self.path.clone()]);
        }
        let mut files =
            [variant_files(&self.path, "test")?, variant_files(&self.path, "toml")?].concat();
        // The case goes last, as a note without it would make the folder unreadable.
        files.extend(
            [NOTE, CASE].map(|name| self.path.join(name)).into_iter().filter(|it| it.exists()),
        );
        Ok(files)
    }

    /// Its folder stays if it holds other files.
    pub fn remove(&self) -> Result<(), Error> {
        for file in self.files()? {
            fs::remove_file(&file).map_err(Error::writing(&file))?;
        }
        let _ = fs::remove_dir(&self.path);
        Ok(())
    }

    /// Moves its cases and its note, as they are, into the folder of another issue.
    pub fn move_into(&self, other: &Issue) -> Result<(), Error> {
        let id = self.id();
        for file in self.files()? {
            let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let own =
                stem.get("variant".len()..).filter(|_| self.path.is_dir()).unwrap_or_default();
            let target = free_path(&other.path, &format!("variant-{id}{own}"), &extension);
            fs::rename(&file, &target).map_err(Error::writing(&target))?;
        }
        let _ = fs::remove_dir(&self.path);
        Ok(())
    }
}

fn free_path(folder: &Path, stem: &str, extension: &str) -> PathBuf {
    let mut stem = stem.to_string();
    while folder.join(format!("{stem}.{extension}")).symlink_metadata().is_ok() {
        stem.push('_');
    }
    folder.join(format!("{stem}.{extension}"))
}
