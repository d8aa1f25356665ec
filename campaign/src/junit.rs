//! The parts of JUnit XML that the reports of runs and of suites share. Any text may go into them,
//! since `inert` also spells out the characters that XML forbids.

use gdbfuzz_findings::text::inert;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

pub fn document(suites: Vec<TestSuite>) -> anyhow::Result<String> {
    Ok(Report::new("gdbfuzz").add_test_suites(suites).to_string()?)
}

pub fn suite(group: &str, cases: impl IntoIterator<Item = TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(inert(group));
    for mut case in cases {
        case.set_classname(inert(group));
        suite.add_test_case(case);
    }
    // Most readers look for the count under this name.
    suite.extra.insert("skipped".into(), suite.disabled.to_string().into());
    suite
}

/// A case that stands at a line of a file.
pub fn case_at(name: &str, status: TestCaseStatus, file: &str, line: usize) -> TestCase {
    let mut case = TestCase::new(inert(name), status);
    case.extra.insert("file".into(), inert(file).into());
    case.extra.insert("line".into(), line.to_string().into());
    case
}

pub fn skipped(why: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(inert(why));
    status
}

pub fn failure(text: &str) -> TestCaseStatus {
    unsuccessful(NonSuccessKind::Failure, text)
}

/// The status of what should have been judged and was not, since a skipped case would look green.
pub fn error(text: &str) -> TestCaseStatus {
    unsuccessful(NonSuccessKind::Error, text)
}

fn unsuccessful(kind: NonSuccessKind, text: &str) -> TestCaseStatus {
    let (mut status, text) = (TestCaseStatus::non_success(kind), inert(text));
    status.set_message(text.lines().next().unwrap_or_default()).set_description(text.as_str());
    status
}
