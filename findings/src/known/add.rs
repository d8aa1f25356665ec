//! Accepts findings as known issues. No file that is there is ever changed.

use std::fs;
use std::path::{Path, PathBuf};

use gdbfuzz_case::CaseFile;

use super::{Acceptance, Fixed, Issue, NOTE, read, variants_of};
use crate::Error;
use crate::files::{CASE, case_folders, numbered, read_cases, summary_in, variant_file};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    Issue,
    /// An issue has its id, and now has its case as a variant.
    Variant,
    Nothing,
}

/// A finding that is to be accepted.
struct Candidate {
    id: String,
    /// Whether gdbfuzz made the id, so that an issue with the same one is the same fault.
    has_made_id: bool,
    acceptance: Acceptance,
    /// Its case, and then its variants.
    files: Vec<CaseFile>,
}

/// Copies findings into a folder of known issues. `source` is a case file, a finding's folder or a
/// whole output folder. Gives each one's place there.
pub fn add(
    source: &Path,
    folder: &Path,
    acceptance: &Acceptance,
) -> Result<Vec<(PathBuf, Added)>, Error> {
    let cases = match source.is_dir() {
        true => case_folders(source)?.iter().map(|folder| folder.join(CASE)).collect(),
        false => vec![source.to_path_buf()],
    };
    let candidates = cases.iter().map(|case| Candidate::read(case, acceptance.clone()));
    let candidates = candidates.collect::<Result<Vec<_>, Error>>()?;
    fs::create_dir_all(folder).map_err(Error::writing(folder))?;
    let (mut present, mut added) = (read(folder)?, Vec::new());
    for (candidate, case) in candidates.into_iter().zip(&cases) {
        if let Some(issue) = present.iter_mut().find(|issue| candidate.is_twin_of(issue)) {
            added.push((issue.path.clone(), add_variants(issue, &candidate.files)?));
            Fixed::forget(case, &candidate.id)?;
            continue;
        }
        let issue = candidate.write(folder)?;
        added.push((issue.path.clone(), Added::Issue));
        present.push(issue);
    }
    Ok(added)
}

impl Candidate {
    fn read(case: &Path, mut acceptance: Acceptance) -> Result<Candidate, Error> {
        let files = [vec![read_cases(case)?], variants_of(case)?].concat();
        let case = case.canonicalize().unwrap_or_else(|_| case.into());
        let folder = case.parent().filter(|_| case.ends_with(CASE));
        let summary = folder.map(summary_in).unwrap_or_default();
        let text = |key: &str| summary[key].as_str().map(String::from);
        acceptance.title = text("Title").unwrap_or_default();
        acceptance.symptom = text("Symptom").unwrap_or_default();
        acceptance.reduced_by = text("Gdbfuzz").filter(|_| summary["Reduction"] == "minimal");
        let name = folder.map_or(case.file_stem(), Path::file_name).unwrap_or_default();
        let name = name.to_string_lossy().trim_start_matches('.').to_string();
        // A later run in one output folder adds a number to the id.
        let id = text("Id").filter(|id| !id.is_empty() && name.starts_with(id));
        // 0.3.0 gave one id to faults that are told apart now.
        let has_made_id = id.is_some() && summary["Symptom"].is_string();
        Ok(Candidate {
            id: id.filter(|_| has_made_id).unwrap_or(name),
            has_made_id,
            acceptance,
            files,
        })
    }

    fn is_twin_of(&self, issue: &Issue) -> bool {
        let engine = self.files[0].header.engine.as_deref().and_then(|it| it.split('@').next());
        let has_its_id = self.has_made_id && issue.path.is_dir() && issue.id() == self.id;
        issue.file == self.files[0]
            || issue.variants.contains(&self.files[0])
            || (has_its_id && engine.is_none_or(|engine| issue.is_for(engine)))
    }

    fn write(self, folder: &Path) -> Result<Issue, Error> {
        let Candidate { id, acceptance, mut files, .. } = self;
        let path = numbered(folder, &id).find(|path| path.symlink_metadata().is_err());
        let (path, file) = (path.unwrap_or_default(), files.remove(0));
        let note = toml::to_string(&acceptance).map_err(|cause| Error::bad_input(&path, cause))?;
        let written = fs::create_dir(&path)
            .and_then(|()| fs::write(path.join(CASE), file.to_string()))
            .and_then(|()| fs::write(path.join(NOTE), note));
        written.map_err(Error::writing(&path))?;
        let mut issue = Issue { name: id, path, file, variants: Vec::new(), acceptance };
        add_variants(&mut issue, &files)?;
        Ok(issue)
    }
}

fn add_variants(issue: &mut Issue, files: &[CaseFile]) -> Result<Added, Error> {
    let mut added = Added::Nothing;
    for file in files.iter().filter(|_| issue.path.is_dir()) {
        if issue.file.cases == file.cases || issue.variants.iter().any(|it| it.cases == file.cases)
        {
            continue;
        }
        let mut paths = (1..).map(|number| issue.path.join(variant_file(number)));
        let path = paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        fs::write(&path, file.to_string()).map_err(Error::writing(&path))?;
        issue.variants.push(file.clone());
        added = Added::Variant;
    }
    Ok(added)
}
