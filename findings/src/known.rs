//! Known issues: a folder of reduced cases that a team has accepted, and keeps in git.
//!
//! No fingerprint is stored. Each case is run and fingerprinted afresh at start-up, so the folder
//! outlives a change in how gdbfuzz groups, and a case that passes hides nothing.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use gdbfuzz_case::{CaseFile, Check, read_text};
use gdbfuzz_replay::Symptom;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::files::{CASE, SUMMARY, entries, numbered, read_cases, variant_file};

const NOTE: &str = "known.toml";
const NOTE_FORMAT: u32 = 1;
/// The names of the symptoms, with those together that one fault may have by turns.
pub(crate) const SYMPTOMS: [&[&str]; 4] = [
    &["crash"],
    &["hang"],
    &["internal error", Symptom::WRONG_ERROR],
    &["wrong result", Symptom::MISSING_ERROR],
];

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Status {
    #[default]
    Open,
    #[strum(to_string = "by-design", serialize = "by design", serialize = "by_design")]
    ByDesign,
}

impl<'de> Deserialize<'de> for Status {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.trim()
            .parse()
            .map_err(|_| serde::de::Error::unknown_variant(&text, &["open", "by-design"]))
    }
}

/// The contents of `known.toml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Acceptance {
    pub format: u32,
    pub title: String,
    pub status: Status,
    pub link: String,
    pub note: String,
    /// The version of gdbfuzz that could not make the case any smaller.
    pub reduced_by: Option<String>,
}

impl Acceptance {
    /// A title that gdbfuzz wrote begins with the symptom. Any other names none.
    pub fn symptom(&self) -> Option<&'static str> {
        let title = self.title.to_lowercase();
        SYMPTOMS.concat().into_iter().chain([Check::DEPARTURE]).find(|name| title.starts_with(name))
    }
}

impl Default for Acceptance {
    fn default() -> Acceptance {
        let (title, link, note) = Default::default();
        Acceptance {
            format: NOTE_FORMAT,
            title,
            status: Status::Open,
            link,
            note,
            reduced_by: None,
        }
    }
}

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
        let is_test = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("test"));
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
    let is_variant = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.starts_with("variant-") && name.ends_with(".test")
    };
    entries(folder)?.into_iter().filter(is_variant).map(|path| read_cases(&path)).collect()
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

/// Copies findings into a folder of known issues. `source` is a case file, a finding's folder or a
/// whole output folder. Gives each one's place there, and whether it is new: none is overwritten.
pub fn add(
    source: &Path,
    folder: &Path,
    acceptance: &Acceptance,
) -> Result<Vec<(PathBuf, bool)>, Error> {
    let cases = cases_in(source)?
        .into_iter()
        .map(|path| Ok((read_cases(&path)?.to_string(), variants_of(&path)?, path)));
    let cases = cases.collect::<Result<Vec<_>, Error>>()?;
    fs::create_dir_all(folder).map_err(Error::writing(folder))?;
    let mut present: Vec<_> =
        read(folder)?.into_iter().map(|issue| (issue.file.to_string(), issue.path)).collect();
    let mut added = Vec::new();
    for (text, variants, case) in cases {
        if let Some((_, path)) = present.iter().find(|(other, _)| *other == text) {
            added.push((path.clone(), false));
            continue;
        }
        let (name, acceptance) = described(&case, acceptance.clone());
        let path = numbered(folder, &name)
            .find(|path| path.symlink_metadata().is_err())
            .unwrap_or_default();
        let note = toml::to_string(&acceptance).map_err(|cause| Error::bad_input(&case, cause))?;
        let written = fs::create_dir(&path)
            .and_then(|()| fs::write(path.join(CASE), &text))
            .and_then(|()| fs::write(path.join(NOTE), note));
        written.map_err(Error::writing(&path))?;
        for (variant, number) in variants.iter().zip(1..) {
            let file = path.join(variant_file(number));
            fs::write(&file, variant.to_string()).map_err(Error::writing(&file))?;
        }
        present.push((text, path.clone()));
        added.push((path, true));
    }
    Ok(added)
}

fn cases_in(source: &Path) -> Result<Vec<PathBuf>, Error> {
    if !source.is_dir() {
        return Ok(vec![source.into()]);
    } else if source.join(CASE).is_file() {
        return Ok(vec![source.join(CASE)]);
    }
    let findings = Some(source.join("findings")).filter(|findings| findings.is_dir());
    let folders = entries(findings.as_deref().unwrap_or(source))?;
    let cases = Vec::from_iter(folders.iter().map(|it| it.join(CASE)).filter(|it| it.is_file()));
    if cases.is_empty() {
        return Err(Error::bad_input(source, "there is no finding in this folder"));
    }
    Ok(cases)
}

/// A name for the case's folder, and what its finding's summary says of it, if it has one.
fn described(case: &Path, mut acceptance: Acceptance) -> (String, Acceptance) {
    let case = case.canonicalize().unwrap_or_else(|_| case.into());
    let folder = case.parent().filter(|_| case.ends_with(CASE));
    if let Some(folder) = folder {
        let summary = fs::read_to_string(folder.join(SUMMARY)).unwrap_or_default();
        let summary: serde_json::Value = summary.parse().unwrap_or_default();
        acceptance.title = summary["Title"].as_str().unwrap_or_default().into();
        let version = summary["Gdbfuzz"].as_str().filter(|_| summary["Reduction"] == "minimal");
        acceptance.reduced_by = version.map(String::from);
    }
    let name = folder.map_or(case.file_stem(), Path::file_name).unwrap_or_default();
    (name.to_string_lossy().trim_start_matches('.').into(), acceptance)
}

impl Issue {
    /// Whether it was recorded on this engine, in any version, or names none.
    pub fn is_for(&self, engine: &str) -> bool {
        self.file.header.engine.as_ref().is_none_or(|named| {
            named.split('@').next().is_some_and(|name| name.eq_ignore_ascii_case(engine))
        })
    }
}
