//! A report as JUnit XML. It is green only if the verdict is.

use std::time::Duration;

use gdbfuzz_findings::merge::{Found, Report, Verdict};
use gdbfuzz_findings::run::{Judged, Judgement, Novelty};
use gdbfuzz_findings::text::{clip, inert};
use gdbfuzz_replay::Standing;
use itertools::Itertools;
use quick_junit::{TestCase, TestCaseStatus};

use crate::junit::{case_at, document, error, failure, skipped, suite};

pub(super) fn text(report: &Report) -> anyhow::Result<String> {
    let names_engines = report.has_several_engines();
    let case = |name: &str, engine: &str, status| {
        let on = if names_engines { &format!(" on {engine}") } else { "" };
        TestCase::new(inert(&format!("{name}{on}")), status)
    };
    let findings = report.findings().into_iter().map(|found| {
        case(&format!("{}: {}", found.entry.id, found.entry.title), &found.engine, status(found))
    });
    let departures =
        report.departures.iter().filter(|(_, it)| it.fails).map(|((engine, name), it)| {
            let text = format!("The engine departs from the language\n{}", it.probe.join("\n"));
            case(name, engine, failure(&text))
        });
    let fixed = report.known_that(Standing::Passes).into_iter().map(|(engine, issue)| {
        case(&format!("{}: {}", issue.name, issue.title), engine, TestCaseStatus::success())
    });
    let problems = report.problems.join("\n");
    let mut run = TestCase::new(
        "all was checked",
        match report.verdict == Verdict::Passed || problems.is_empty() {
            true => TestCaseStatus::success(),
            false => error(&problems),
        },
    );
    run.set_time(Duration::try_from_secs_f64(report.total.seconds).unwrap_or_default());
    run.set_system_out(inert(&format!("{}: {}", report.tested(), report.effort())));
    let mut suites =
        vec![suite("run", [run]), suite("findings", findings.chain(departures).chain(fixed))];
    let statements = report.parts.iter().flat_map(|part| &part.run.statements);
    for (file, rows) in &statements.chunk_by(|row| &row.file) {
        suites.push(suite(file, rows.map(statement)));
    }
    document(suites)
}

fn statement(row: &Judged) -> TestCase {
    let status = match row.judgement {
        Judgement::Right => TestCaseStatus::success(),
        Judgement::Wrong | Judgement::Differs => failure(&row.verdict),
        Judgement::NotJudged => error(&row.verdict),
    };
    let text = clip(&row.statement.split_whitespace().join(" "), 80);
    case_at(&format!("line {}: {text}", row.line), status, &row.file, row.line)
}

fn status(found: &Found) -> TestCaseStatus {
    let entry = &found.entry;
    match entry.novelty {
        _ if entry.fails => {
            let text = format!("{}: {}\n{}", entry.rank, entry.title, found.text());
            failure(&text)
        }
        Novelty::New => skipped(&format!("the rank {} is not in --fail-on", entry.rank)),
        Novelty::NoRegression => skipped("it is no regression from the baseline"),
        Novelty::Known => skipped("it is a known issue"),
    }
}
