//! The releases that have a finding's fault, as its folder states them.

use std::fs;
use std::path::{Path, PathBuf};

use gdbfuzz_case::{CaseFile, Check};
use gdbfuzz_connectors::numbers;
use gdbfuzz_replay::{OnBaseline, Standing, write_whole};
use itertools::Itertools;

use crate::files::{
    CASE, SUMMARY, SUMMARY_FORMAT, case_folders, read_cases, read_json, summary_in,
};
use crate::text::escaped;
use crate::{Error, Finding, Settings};

const HEADING: &str = "## Releases";
const REPORT: &str = "report.md";

/// A finding on disk.
pub struct Recorded {
    pub folder: PathBuf,
    pub file: CaseFile,
    /// The name of its symptom, unless it is a departure or its summary does not say.
    pub symptom: Option<String>,
}

/// The findings in an output folder, or the one whose folder this is.
pub fn findings_in(folder: &Path) -> Result<Vec<Recorded>, Error> {
    let read = |folder: PathBuf| {
        let summary = summary_in(&folder);
        let symptom = summary["Symptom"].as_str().filter(|it| *it != Check::DEPARTURE);
        let symptom = symptom.map(|it| it.replace('-', " "));
        Ok(Recorded { file: read_cases(&folder.join(CASE))?, symptom, folder })
    };
    case_folders(folder)?.into_iter().map(read).collect()
}

/// What a run knows by itself.
pub(crate) fn of_run(finding: &Finding, settings: &Settings) -> Vec<Release> {
    let on_baseline = finding.baseline.map(|verdict| match verdict {
        OnBaseline::Passes => Standing::Passes,
        OnBaseline::Fails => Standing::Fails,
        OnBaseline::Unjudged | OnBaseline::FailsOtherwise => Standing::Unjudged,
    });
    let own = settings.header.engine.clone().map(|engine| (engine, Standing::Fails));
    let all = own.into_iter().chain(settings.baseline.clone().zip(on_baseline));
    all.map(|(engine, standing)| Release { engine, standing }).collect()
}

pub(crate) fn section_of(finding: &Finding, settings: &Settings) -> String {
    let advice = "No other release was tried. `gdbfuzz bisect` on this folder tries them.";
    format!("{}\n\n{advice}", section(&of_run(finding, settings)))
}

fn section(releases: &[Release]) -> String {
    let mut lines = vec![HEADING.to_string(), String::new()];
    let kinds = [
        ("Has it", Standing::Fails),
        ("Passes", Standing::Passes),
        ("No verdict", Standing::Unjudged),
    ];
    for (words, wanted) in kinds {
        let mut builds =
            releases.iter().filter(|it| it.standing == wanted).map(|it| escaped(&it.engine));
        let builds = builds.join(", ");
        lines.extend((!builds.is_empty()).then(|| format!("- {words}: {builds}")));
    }
    lines.join("\n")
}

impl Recorded {
    /// Adds its standing on a build to its summary, and to that one section of its report.
    pub fn record(&self, engine: &str, standing: Standing) -> Result<(), Error> {
        let (summary_path, report_path) = (self.folder.join(SUMMARY), self.folder.join(REPORT));
        if !summary_path.is_file() {
            return Ok(());
        }
        let mut summary: serde_json::Map<_, _> = read_json(&summary_path, SUMMARY_FORMAT)?;
        let earlier = summary.remove("Releases").map(serde_json::from_value);
        let mut releases: Vec<Release> = earlier.and_then(Result::ok).unwrap_or_default();
        releases.retain(|release| release.engine != engine);
        releases.push(Release { engine: engine.into(), standing });
        releases.sort_by_key(|it| numbers(it.engine.rsplit('@').next().unwrap_or_default()));
        summary.insert("Releases".into(), serde_json::json!(releases));
        write_whole(&summary_path, &format!("{:#}\n", serde_json::Value::from(summary)))?;
        let Ok(report) = fs::read_to_string(&report_path) else { return Ok(()) };
        Ok(write_whole(&report_path, &with_section(&report, &section(&releases)))?)
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Release {
    engine: String,
    standing: Standing,
}

/// Only the lines that gdbfuzz wrote are replaced, since the user may have added others.
fn with_section(report: &str, section: &str) -> String {
    let Some((before, after)) = report.rsplit_once(&format!("\n{HEADING}")) else {
        return format!("{report}\n{section}\n");
    };
    let starts = ["- Has it: ", "- Passes: ", "- No verdict: ", "No other release was tried."];
    let is_ours =
        |line: &&str| line.trim().is_empty() || starts.iter().any(|it| line.starts_with(it));
    format!("{before}\n{section}\n\n{}", after.split_inclusive('\n').skip_while(is_ours).join(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_user_added_to_a_report_stays() {
        let report = "# Title\nmine\n\n## Releases\n\n- Has it: a\n\nI saw it in b too.\n\n---\n";
        let releases = [("a", Standing::Fails), ("c", Standing::Passes)];
        let section =
            section(&releases.map(|(it, standing)| Release { engine: it.into(), standing }));
        assert_eq!(
            with_section(report, &section),
            "# Title\nmine\n\n## Releases\n\n- Has it: a\n- Passes: c\n\nI saw it in b too.\n\n---\n"
        );
        assert!(with_section("# Old\n", &section).starts_with("# Old\n\n## Releases"));
    }
}
