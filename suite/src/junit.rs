//! The results as JUnit XML.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Context;
use gdbfuzz_campaign::junit::{case_at, document, error, failure, skipped, suite};
use itertools::Itertools;
use quick_junit::{TestCase, TestCaseStatus};

use crate::collect::Collection;
use crate::result::{CaseResult, Verdict};

/// A case without a result is an error, so that a run which was cut short does not look green.
pub fn write(path: &Path, collection: &Collection, results: &[CaseResult]) -> anyhow::Result<()> {
    let results: HashMap<_, _> = results.iter().map(|result| (result.name, result)).collect();
    let mut suites = Vec::new();
    for (group, cause) in &collection.unreadable {
        let status = error(&cause.to_string());
        suites.push(suite(group, [TestCase::new("(the file)", status)]));
    }
    let mut groups = collection.cases().into_group_map_by(|(name, _)| &name.group);
    for group in collection.cases().map(|(name, _)| &name.group) {
        let Some(cases) = groups.remove(group) else { continue };
        let cases = cases.iter().map(|(name, case)| {
            let result = results.get(name);
            let (status, file) =
                (status(result.map(|it| &it.verdict)), case.place.path.to_string_lossy());
            let mut entry = case_at(&name.case, status, &file, case.place.line);
            entry.set_time(result.map(|result| result.elapsed).unwrap_or_default());
            entry
        });
        suites.push(suite(group, cases));
    }
    let write = || {
        path.parent().iter().try_for_each(std::fs::create_dir_all)?;
        anyhow::Ok(std::fs::write(path, document(suites)?)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn status(verdict: Option<&Verdict>) -> TestCaseStatus {
    match verdict {
        Some(Verdict::Passed) => TestCaseStatus::success(),
        Some(Verdict::Failed(failures)) => failure(&failures.join("\n")),
        Some(Verdict::Skipped(why)) => skipped(why),
        None => error("the run ended before this case"),
    }
}
