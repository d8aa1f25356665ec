//! `--bless`: writes what the engine answered into the files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gdbfuzz_case::{Blessing, Place, read_text};
use gdbfuzz_findings::text::count;
use gdbfuzz_replay::write_whole;
use itertools::Itertools;

use crate::report::Report;
use crate::result::{CaseResult, StepAnswers, Verdict};

/// One time that a statement ran. In a loop or a block, one result stands for several.
struct Use<'a> {
    result: &'a CaseResult<'a>,
    answers: &'a StepAnswers,
}

impl Use<'_> {
    fn place(&self) -> &Place {
        &self.result.case.places[self.answers.step]
    }
}

/// Returns whether every failure is now what its file expects.
pub fn write(
    case_results: &[CaseResult],
    given: &[PathBuf],
    report: &Report,
) -> anyhow::Result<bool> {
    let mut files: BTreeMap<PathBuf, BTreeMap<usize, Vec<Use>>> = BTreeMap::new();
    let mut failures = 0;
    for result in case_results {
        if let Verdict::Failed(each) = &result.verdict {
            failures += each.len();
        }
        for it in result.answers.iter().map(|answers| Use { result, answers }) {
            let path = it.place().path.canonicalize().unwrap_or_default();
            files.entry(path).or_default().entry(it.place().line).or_default().push(it);
        }
    }
    let given = given.iter().filter_map(|path| path.canonicalize().ok()).collect_vec();
    for (path, results) in files {
        let results =
            results.into_values().filter(|uses| uses.iter().any(|it| it.answers.has_failed));
        let results = results.collect_vec();
        // A file may include any other, and must not be able to have that one written.
        if given.iter().any(|given| path.starts_with(given)) {
            failures -= bless_file(&path, &results, report)?;
        } else if !results.is_empty() {
            report.remark(&format!(
                "Not blessed: {}, as it is not among the paths given.",
                path.display()
            ));
        }
    }
    Ok(failures == 0)
}

/// Returns how many failures it has mended.
fn bless_file(path: &Path, results: &[Vec<Use>], report: &Report) -> anyhow::Result<usize> {
    if results.is_empty() {
        return Ok(0);
    }
    // Reading drops a byte order mark, and the file keeps its own.
    let mark = if fs::read(path)?.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let text = format!("{mark}{}", read_text(path)?);
    let mut blessing = Blessing::new(&text);
    let (mut mended, mut changes) = (0, 0);
    for uses in results {
        let place = uses[0].place();
        let lines = uses.iter().map(|Use { result, answers }| {
            blessing.lines_for(&result.case.case.steps[answers.step], place, &answers.results)
        });
        let differs = Err("it runs several times, with different results");
        match lines.collect_vec().into_iter().all_equal_value().unwrap_or(differs) {
            Ok(lines) => {
                blessing.replace(place, lines);
                mended += uses.iter().filter(|it| it.answers.has_failed).count();
                changes += 1;
            }
            Err(why) => report.remark(&format!("Not blessed: the result at {place}, as {why}.")),
        }
    }
    if changes > 0 {
        let write = || {
            let permissions = fs::metadata(path)?.permissions();
            write_whole(path, &blessing.into_text())?;
            anyhow::Ok(fs::set_permissions(path, permissions)?)
        };
        write().with_context(|| format!("cannot bless {}", path.display()))?;
        report.remark(&format!("Blessed {} in {}.", count(changes, "result"), path.display()));
    }
    Ok(mended)
}
