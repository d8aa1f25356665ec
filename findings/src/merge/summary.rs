//! A report as a short text in Markdown, for a CI page.

use gdbfuzz_replay::Standing;
use indicatif::HumanCount;
use itertools::Itertools;

use super::{Found, Report};
use crate::report::block;
use crate::run::{Judged, Judgement, Novelty, Rows, judgements};
use crate::text::escaped;
use crate::text::{clip, count, time};

// GitHub shows no summary at all that is over 1 MiB.
const LINES_LISTED: usize = 50;
const STATEMENTS_LISTED: usize = 600;
const FINDINGS_SHOWN: usize = 10;
const LINE_CHARACTERS: usize = 300;
const BLOCK_CHARACTERS: usize = 4000;

impl Report {
    pub fn markdown(&self) -> String {
        let mut parts = vec![
            format!("## gdbfuzz. {}", self.title()),
            format!("Tested: {}. {}.", cell(&self.tested()), self.effort()),
        ];
        let problems = self.problems.iter().map(|it| format!("- **Incomplete:** {}", cell(it)));
        let notes = self.notes.iter().map(|note| format!("- Note: {}", cell(note)));
        parts.push(some(problems.chain(notes).collect()));
        parts.extend(self.statement_table());
        for novelty in Novelty::ALL {
            let findings = self.findings_that_are(novelty);
            let rows = findings.iter().map(|Found { entry, engine, .. }| {
                let cells = [&entry.rank.to_string(), &entry.title, &entry.id, engine];
                row(cells
                    .map(|it| cell(it))
                    .into_iter()
                    .chain([HumanCount(entry.count).to_string()]))
            });
            parts.extend(table(novelty.heading(), "Rank|Finding|ID|Engine|Failures", rows));
            if novelty == Novelty::New {
                parts.extend(findings.into_iter().take(FINDINGS_SHOWN).map(details));
            }
        }
        let fixed = self.known_that(Standing::Passes).into_iter();
        let fixed = fixed.map(|(engine, it)| row([&it.name, &it.title, engine].map(|it| cell(it))));
        parts.extend(table("Known issues now fixed", "Issue|Title|Engine", fixed));
        let failing = self.departures.iter().filter(|(_, departure)| departure.fails);
        let failing = failing.map(|((engine, name), _)| row([cell(name), cell(engine)]));
        parts.extend(table("Departures from the language", "Departure|Engine", failing));
        let oracles = self.oracles.iter().map(|(name, counts)| {
            let [checks, failures] =
                [counts.checks, counts.failures].map(|it| HumanCount(it).to_string());
            row([cell(name), checks, counts.informative_rate(), counts.acceptance_rate(), failures])
        });
        parts.extend(table("Oracles", "Oracle|Checks|Informative|Accepted|Failures", oracles));
        parts.iter().filter(|part| !part.is_empty()).join("\n\n") + "\n"
    }

    /// Those that `check` has judged, with all that are not right first.
    pub fn statements(&self) -> Vec<&Judged> {
        let all = self.parts.iter().flat_map(|part| &part.run.statements);
        all.sorted_by_key(|row| row.judgement == Judgement::Right).collect()
    }

    pub(crate) fn is_of_check(&self) -> bool {
        !self.parts.is_empty() && self.parts.iter().all(|part| !part.run.statements.is_empty())
    }

    pub(crate) fn title(&self) -> String {
        let headline = self.headline();
        match headline.split([':', ',']).next() {
            Some(verdict) if self.is_of_check() => {
                format!("{verdict}. {}", judgements(self.statements()))
            }
            _ => headline,
        }
    }

    /// The engines, and for fuzzing the seeds.
    pub fn tested(&self) -> String {
        if !self.is_of_check() {
            return self.subject();
        }
        let runs = self.parts.iter().map(|part| &part.run);
        let names =
            runs.map(|run| [&run.build].into_iter().chain(&run.plan.against).join(" against "));
        names.unique().join(" · ")
    }

    fn statement_table(&self) -> Option<String> {
        let statements = self.statements();
        let rows = statements.iter().take(STATEMENTS_LISTED).map(|it| {
            let text = clip(&it.statement.split_whitespace().join(" "), LINE_CHARACTERS / 3);
            let cells = [
                &it.judgement.to_string(),
                &it.place(),
                &text,
                it.headline(),
                &it.findings.join(", "),
            ];
            row(cells.map(cell))
        });
        let mut lines = rows.collect_vec();
        if statements.len() > lines.len() {
            lines.push(format!("\nAnd {} more, in report.html.", statements.len() - lines.len()));
        }
        table("Statements", "Verdict|Place|Statement|Why|Finding", [lines.join("\n")].into_iter())
            .filter(|_| !statements.is_empty())
    }

    /// Such as "1,200 checks in 3 iterations and 2 min of fuzzing".
    pub fn effort(&self) -> String {
        let (checks, iterations) =
            (count(self.total.checks, "check"), count(self.total.iterations, "iteration"));
        if self.is_of_check() {
            return format!("{checks} in {}", time(self.total.seconds));
        }
        format!("{checks} in {iterations} and {} of fuzzing", time(self.total.seconds))
    }
}

impl Found {
    /// The statements, what came of them and the replay command, as plain text.
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        if let Some(exhibit) = self.entry.exhibits.first() {
            lines.push(clip(exhibit.statements.trim_end(), BLOCK_CHARACTERS) + "\n");
            lines.extend(exhibit.relation.iter().map(|it| format!("This must hold: {it}")));
            lines.extend(exhibit.sides.iter().map(side));
        }
        lines.extend(
            self.entry.events.iter().map(|it| format!("At {}: {}", time(it.seconds), it.text)),
        );
        lines.extend(self.entry.remarks.iter().cloned());
        lines.extend(self.replay_command().map(|command| format!("\n{command}")));
        lines.join("\n")
    }
}

fn side(side @ Rows { name, count: rows, lines }: &Rows) -> String {
    let size = rows.map(|rows| format!(" {}", count(rows, "row"))).unwrap_or_default();
    let more = if side.left_out() > 0 { "\n  ..." } else { "" };
    format!("{name}:{size}{}{more}", lines.iter().map(|line| format!("\n  {}", line.text)).join(""))
}

/// Only fixed words stand in the HTML, where Markdown's escapes do not hold.
fn details(found: &Found) -> String {
    let title = cell(&format!("{}: {}", found.entry.id, found.entry.title));
    let text = block("text", &clip(&found.text(), 4 * BLOCK_CHARACTERS));
    format!("#### {title}\n\n<details><summary>The case</summary>\n\n{text}\n\n</details>")
}

fn cell(text: &str) -> String {
    escaped(&clip(text, LINE_CHARACTERS))
}

fn row(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |", cells.into_iter().format(" | "))
}

fn table(heading: &str, columns: &str, rows: impl Iterator<Item = String>) -> Option<String> {
    let rows = Some(rows.collect_vec()).filter(|rows| !rows.is_empty())?;
    let names = row(columns.split('|').map(String::from));
    let rule = row(columns.split('|').map(|_| "---".into()));
    Some(format!("### {heading}\n\n{names}\n{rule}\n{}", some(rows)))
}

fn some(mut lines: Vec<String>) -> String {
    if lines.len() > LINES_LISTED {
        let more = lines.split_off(LINES_LISTED).len();
        lines.push(format!("\nAnd {more} more, in report.html."));
    }
    lines.join("\n")
}
