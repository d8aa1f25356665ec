//! Copies the findings' folders into the merged folder, so that it serves without the shards'.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use gdbfuzz_replay::write_whole;
use serde::{Deserialize, Serialize};

use super::{Report, is_one_name};
use crate::Error;
use crate::files::{FINDINGS, SUMMARY, numbered, read_json};

pub(super) const MANIFEST: &str = "merged.json";
const FORMAT: u32 = 1;

/// Names the folders that a merge has copied. The next merge replaces those, and no others.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    format: u32,
    copies: Vec<String>,
}

impl Report {
    pub fn collect_into(&mut self, output_dir: &Path) -> Result<(), Error> {
        let (parent, manifest) = (output_dir.join(FINDINGS), output_dir.join(MANIFEST));
        let real_parent = fs::create_dir_all(&parent).and_then(|()| parent.canonicalize());
        let real_parent = real_parent.map_err(Error::writing(&parent))?;
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_here = |folder: &PathBuf| {
            folder.canonicalize().is_ok_and(|real| real.parent() == Some(&real_parent))
        };
        let folders = self.found.values().flat_map(|found| &found.folder);
        let mut taken: HashSet<_> = folders.filter(|it| is_here(it)).map(|it| name(it)).collect();
        if manifest.exists() {
            let Manifest { copies, .. } = read_json(&manifest, FORMAT)?;
            for old in copies.iter().filter(|old| is_one_name(old) && !taken.contains(*old)) {
                match fs::remove_dir_all(parent.join(old)) {
                    Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                    removed => removed.map_err(Error::writing(&parent.join(old)))?,
                }
            }
        }
        let mut copies = Vec::new();
        for found in self.found.values_mut() {
            let Some(source) = found.folder.take_if(|folder| !is_here(folder)) else { continue };
            let id = Some(found.entry.id.clone()).filter(|id| is_one_name(id));
            let target = numbered(&parent, &id.unwrap_or_else(|| name(&source)))
                .find(|path| path.symlink_metadata().is_err() && taken.insert(name(path)))
                .unwrap_or_default();
            found.entry.folder = Some(name(&target));
            found.folder = Some(target.clone());
            copies.push((source, target, found.entry.count));
        }
        let names = copies.iter().map(|(_, target, _)| name(target)).collect();
        let text = serde_json::json!(Manifest { format: FORMAT, copies: names }).to_string();
        write_whole(&manifest, &text)?;
        copies.iter().try_for_each(|(source, target, count)| {
            copy(source, target, *count).map_err(Error::writing(target))
        })
    }
}

/// The copy appears whole, and its summary has the count of all the runs.
fn copy(source: &Path, target: &Path, count: u64) -> io::Result<()> {
    let staging = tempfile::tempdir_in(target.parent().unwrap_or(target))?;
    let draft = staging.path().join("draft");
    fs::create_dir(&draft)?;
    for file in fs::read_dir(source)? {
        let file = file?;
        if file.file_type()?.is_file() {
            // Not `fs::copy`, which would hand on the permissions of a read-only source.
            let mut copy = fs::File::create(draft.join(file.file_name()))?;
            io::copy(&mut fs::File::open(file.path())?, &mut copy)?;
        }
    }
    let summary = fs::read_to_string(draft.join(SUMMARY)).unwrap_or_default();
    if let Ok(mut summary @ serde_json::Value::Object(_)) = summary.parse() {
        summary["Count"] = count.into();
        summary["Folder"] = target.to_string_lossy().into();
        fs::write(draft.join(SUMMARY), format!("{summary:#}\n"))?;
    }
    fs::rename(draft, target)
}
