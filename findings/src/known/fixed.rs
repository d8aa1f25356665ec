//! The known issues that a run has seen pass. They are kept in its output folder, so that a later
//! run there takes one that fails again for new.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gdbfuzz_replay::write_whole;
use serde::{Deserialize, Serialize};

use super::{Issue, release_of};
use crate::Error;
use crate::files::read_json;

const FILE: &str = "fixed.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Fixed {
    format: u32,
    /// The build on which each issue passed, by the engine's name and the issue's id.
    issues: BTreeMap<String, BTreeMap<String, String>>,
    #[serde(skip)]
    path: PathBuf,
}

impl Fixed {
    pub fn read(output_dir: &Path) -> Result<Fixed, Error> {
        let path = output_dir.join(FILE);
        match path.exists() {
            true => Ok(Fixed { path: path.clone(), ..read_json(&path, FORMAT)? }),
            false => Ok(Fixed { format: FORMAT, issues: BTreeMap::new(), path }),
        }
    }

    /// Notes that the issue passes on `engine`, which is named as `-db` takes it.
    pub fn note(&mut self, issue: &Issue, engine: &str) -> Result<(), Error> {
        let issues = self.issues.entry(name_of(engine).into()).or_default();
        if issue.is_newer_than(engine) || issues.contains_key(&issue.id()) {
            return Ok(());
        }
        issues.insert(issue.id(), engine.into());
        self.write()
    }

    /// The build on which the issue passed, unless that is this release or a later one.
    pub fn before(&self, issue: &Issue, engine: &str) -> Option<&str> {
        let fixed_in = self.issues.get(name_of(engine))?.get(&issue.id())?;
        let releases = release_of(fixed_in).zip(release_of(engine));
        releases.is_none_or(|(fixed_in, own)| fixed_in < own).then_some(fixed_in)
    }

    /// The finding whose case this is has been accepted again.
    pub(super) fn forget(case: &Path, id: &str) -> Result<(), Error> {
        let case = case.canonicalize().unwrap_or_else(|_| case.into());
        let Some(output_dir) = case.ancestors().nth(3) else { return Ok(()) };
        let mut fixed = Fixed::read(output_dir)?;
        let forgotten = fixed.issues.values_mut().filter_map(|issues| issues.remove(id)).count();
        if forgotten > 0 { fixed.write() } else { Ok(()) }
    }

    fn write(&self) -> Result<(), Error> {
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        }
        Ok(write_whole(&self.path, &format!("{:#}\n", serde_json::json!(self)))?)
    }
}

fn name_of(engine: &str) -> &str {
    engine.split('@').next().unwrap_or(engine)
}
