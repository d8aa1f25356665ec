//! The names of the files in an output folder, and the ways to read them.

use std::fs;
use std::path::{Path, PathBuf};

use gdbfuzz_case::{CaseFile, Input};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;

pub(crate) const FINDINGS: &str = "findings";
pub(crate) const CASE: &str = "case.test";
pub(crate) const SUMMARY: &str = "finding.json";
pub(crate) const SUMMARY_FORMAT: u32 = 1;

pub(crate) fn variant_file(number: u64) -> String {
    format!("variant-{number}.test")
}

/// `name`, `name-2`, `name-3` and so on, inside `parent`.
pub(crate) fn numbered(parent: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |number: u64| {
        parent.join(if number == 1 { name.into() } else { format!("{name}-{number}") })
    })
}

/// Lists a folder in order, without hidden entries such as `.git`.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths
        .map_err(|cause| Error::bad_input(folder, format!("cannot read this folder: {cause}")))?;
    paths.retain(|path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
    paths.sort();
    Ok(paths)
}

/// A finding's own folder, or those of the findings in a folder or in an output folder.
pub(crate) fn case_folders(source: &Path) -> Result<Vec<PathBuf>, Error> {
    if source.join(CASE).is_file() {
        return Ok(vec![source.into()]);
    }
    let findings = Some(source.join(FINDINGS)).filter(|findings| findings.is_dir());
    let mut folders = entries(findings.as_deref().unwrap_or(source))?;
    folders.retain(|folder| folder.join(CASE).is_file() && summary_in(folder)["SameAs"].is_null());
    if folders.is_empty() {
        return Err(Error::bad_input(source, "there is no finding in this folder"));
    }
    Ok(folders)
}

/// A finding's summary, or null if it has none.
pub(crate) fn summary_in(folder: &Path) -> serde_json::Value {
    read_json(&folder.join(SUMMARY), SUMMARY_FORMAT).unwrap_or_default()
}

pub(crate) fn read_cases(path: &Path) -> Result<CaseFile, Error> {
    match Input::read(path)? {
        Input::Cases(file) => Ok(*file),
        Input::Plain(_) => Err(Error::bad_input(
            path,
            "these are plain statements; `gdbfuzz reduce` makes a case of them",
        )),
    }
}

/// Reads a file whose `Format` is `newest` or older.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        #[serde(rename = "Format")]
        format: u32,
    }
    let text = fs::read_to_string(path).map_err(|cause| Error::bad_input(path, cause))?;
    let text = text.trim_start_matches('\u{feff}');
    let damaged =
        |cause| Error::bad_input(path, format!("this is not as gdbfuzz wrote it: {cause}"));
    match serde_json::from_str(text).map_err(damaged)? {
        Versioned { format } if format > newest => {
            Err(Error::bad_input(path, format!("format {format} needs a newer gdbfuzz")))
        }
        _ => serde_json::from_str(text).map_err(damaged),
    }
}
