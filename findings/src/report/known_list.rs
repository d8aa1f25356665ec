//! A folder of known issues as Markdown: a table of counts, and a table for each subfolder.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use itertools::Itertools;

use crate::files::CASE;
use crate::known::{Acceptance, Issue, Status};
use crate::text::{count, escaped};

/// The symptom of an issue whose title does not begin with one.
const OTHER: &str = "other";

/// `issues` are those that were read from `folder`. The links to their cases start as `folder` does.
pub fn known_list(folder: &Path, issues: &[Issue]) -> String {
    let mut subfolders: BTreeMap<String, Vec<&Issue>> = BTreeMap::new();
    for issue in issues {
        let name = match Path::new(&issue.name).parent() {
            Some(parent) if parent != Path::new("") => parent,
            _ => folder,
        };
        subfolders.entry(escaped(&name.to_string_lossy())).or_default().push(issue);
    }
    let mut parts = vec![format!("# {}", count(issues.len(), "known issue"))];
    if !issues.is_empty() {
        parts.push(counts(issues, &subfolders));
    }
    for (name, issues) in &subfolders {
        parts.push(format!("## {name}"));
        let rows = issues.iter().map(|issue| cells(issue).into());
        parts.push(table(&["Issue", "Title", "Symptom", "Public report", "Note"], rows));
    }
    parts.join("\n\n")
}

fn counts(all: &[Issue], subfolders: &BTreeMap<String, Vec<&Issue>>) -> String {
    let symptoms = all.iter().map(symptom).sorted().dedup().collect_vec();
    let row = |name: &str, issues: &[&Issue]| {
        let numbers = issues.iter().counts_by(|issue| symptom(issue));
        let mut cells = vec![name.to_string(), issues.len().to_string()];
        cells.extend(symptoms.iter().map(|it| numbers.get(it).unwrap_or(&0).to_string()));
        cells
    };
    let mut rows = subfolders.iter().map(|(name, issues)| row(name, issues)).collect_vec();
    if rows.len() > 1 {
        rows.push(row("All", &all.iter().collect_vec()));
    }
    table(&[&["Folder", "Issues"], &symptoms[..]].concat(), rows)
}

fn symptom(issue: &Issue) -> &'static str {
    issue.acceptance.symptom().unwrap_or(OTHER)
}

/// The name has a cell of its own, since one issue's note may refer to another by it.
fn cells(issue: &Issue) -> [String; 5] {
    let Acceptance { title, status, link, note, .. } = &issue.acceptance;
    let note = &note.split_whitespace().join(" ");
    let name = escaped(&issue.path.file_name().unwrap_or_default().to_string_lossy());
    let title = if title.is_empty() { name.clone() } else { escaped(title) };
    let case = if issue.path.is_dir() { issue.path.join(CASE) } else { issue.path.clone() };
    let case = destination(case.as_os_str().as_bytes(), b"");
    let report = match link.strip_prefix("https://").or(link.strip_prefix("http://")) {
        Some(place) => {
            format!("[{}]({})", escaped(place), destination(link.as_bytes(), b":?#&=%+"))
        }
        None => escaped(link),
    };
    let note = match status {
        Status::Open => escaped(note),
        Status::ByDesign => format!("By design. {}", escaped(note)).trim_end().into(),
    };
    [name, format!("[{title}]({case})"), symptom(issue).into(), report, note]
}

/// Percent-encodes what could end a link or a cell. The `kept` bytes have a meaning in a URL.
fn destination(bytes: &[u8], kept: &[u8]) -> String {
    let mut text = String::new();
    for byte in bytes {
        if byte.is_ascii_alphanumeric() || b"/-._".contains(byte) || kept.contains(byte) {
            text.push(char::from(*byte));
        } else {
            text += &format!("%{byte:02X}");
        }
    }
    text
}

fn table(columns: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut lines = vec![columns.join(" | "), columns.iter().map(|_| "---").join(" | ")];
    lines.extend(rows.into_iter().map(|cells| cells.join(" | ")));
    lines.iter().map(|line| format!("| {line} |")).join("\n")
}
