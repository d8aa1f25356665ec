//! What came of one run of one case.

use std::time::Duration;

use gdbfuzz_campaign::event::CaseName;
use gdbfuzz_case::{Failure, TestCase};
use gdbfuzz_graph::Table;

pub struct CaseResult<'a> {
    pub name: &'a CaseName,
    pub case: &'a TestCase,
    pub verdict: Verdict,
    pub elapsed: Duration,
    /// They are empty unless the run is to bless.
    pub answers: Vec<StepAnswers>,
}

pub enum Verdict {
    Passed,
    /// Each failure has a first line that says where and what, and then the evidence.
    Failed(Vec<String>),
    Skipped(String),
}

pub struct StepAnswers {
    pub step: usize,
    pub results: Vec<Result<Table, Failure>>,
    pub has_failed: bool,
}
