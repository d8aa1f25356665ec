//! What `check` says about each statement, each file and the whole.

use std::path::Path;

use gdbfuzz_campaign::event::{Event, Place, Reply};
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::output::Output;
use gdbfuzz_campaign::{artifacts, evidence};
use gdbfuzz_findings::run::{Judged, Judgement};
use gdbfuzz_findings::text::{clip, count, indent};
use gdbfuzz_findings::{Finding, terminal_text};
use gdbfuzz_language::Language;
use itertools::Itertools;

use crate::alarms::{Precedence, clearest_evidence};
use crate::subject::{Difference, Subject};

const LINES_LISTED: usize = 20;

pub struct Report<'a> {
    pub output: &'a Output,
    pub language: &'a dyn Language,
    /// The builds of the main engine and the second.
    pub builds: [String; 2],
    /// Whether rows are printed beside a verdict. Those of a user's real data are not.
    pub shows_rows: bool,
    pub rows: Vec<Judged>,
    pub file: FileSoFar,
}

#[derive(Default)]
pub struct FileSoFar {
    /// The place of its first row.
    start: usize,
    checks: usize,
    strongest: Option<Precedence>,
}

impl Report<'_> {
    /// Gives the place of its row.
    pub fn add(&mut self, path: &Path, subject: &Subject) -> usize {
        let (file, line, judgement) =
            (path.display().to_string(), subject.line, subject.judgement());
        let statement =
            if line == 0 { "(the graph after the setup)" } else { &subject.statement.text };
        let verdict = self.verdict(subject);
        let mut row = Judged {
            file,
            line,
            statement: clip(statement, 2000),
            judgement,
            checks: subject.checks.len(),
            verdict,
            findings: Vec::new(),
        };
        let mut text = format!("\n{}: {}", row.place(), clip(statement, 600));
        let answer = subject.answers[0].as_ref().map(Result::as_ref);
        if let Some(answer) = answer
            && self.shows_rows
            && (subject.alarms.is_empty() || answer.is_ok())
        {
            text += &format!("\n{}", indent(&evidence::answer(answer), 2));
        }
        text += &format!("\n{}", indent(&row.verdict, 2));
        let difference = subject.difference.iter().map(|it| &it.evidence);
        let evidence = difference.clone().chain(&subject.alarms).collect_vec();
        let place = Place { file: &row.file, line };
        let event = Event::CheckAnswer {
            statement,
            reply: answer.map(Reply::from),
            place,
            checks: subject.checks.len(),
            oracles: subject.checks.iter().map(|it| &it.0).unique().collect(),
            failures: evidence.len(),
            departures: &subject.departures,
            judgement,
            verdict: &row.verdict,
        };
        self.output.report(&event, &text);
        for (step, alarm) in &evidence {
            self.output.event(&Event::failure(step, alarm, Some(place)));
        }
        let clearest = difference.chain(clearest_evidence(&subject.alarms, self.language));
        for (step, alarm) in if self.output.is_verbose() { evidence } else { clearest.collect() } {
            let text = format!("Evidence: {}", evidence::in_full(step, alarm));
            self.output.say(&format!("\n{}", indent(&text, 2)));
            row.verdict += &format!("\n\n{text}");
        }
        self.file.checks += subject.checks.len();
        if judgement == Judgement::Wrong {
            self.file.strongest =
                self.file.strongest.into_iter().chain(self.precedence(subject)).min();
        }
        self.rows.push(row);
        self.rows.len() - 1
    }

    fn precedence(&self, subject: &Subject) -> Option<Precedence> {
        subject.alarms.iter().map(|(step, alarm)| Precedence::of(step, alarm, self.language)).min()
    }

    fn verdict(&self, subject: &Subject) -> String {
        let oracles = subject.checks.iter().map(|it| &it.0).unique().join(", ");
        let mut lines = Vec::from_iter(subject.difference.iter().map(|it| self.difference(it)));
        lines.extend(self.precedence(subject).map(|precedence| self.wrong(subject, precedence)));
        match (subject.judgement(), subject.needs_no_check) {
            (Judgement::NotJudged, _) => {
                let why = subject.why_unjudged.as_ref().or(subject.why_no_prediction.as_ref());
                lines.push(format!(
                    "NOT JUDGED: {}.",
                    why.map_or("none of the chosen oracles fits it", String::as_str)
                ));
            }
            (Judgement::Right, Some(why)) => lines.push(format!("Right: it was accepted. {why}.")),
            (Judgement::Right, None) => {
                lines.push(format!(
                    "Right: no fault in {} ({oracles}).",
                    count(subject.checks.len(), "check")
                ));
                if let Some(why) = &subject.why_no_prediction {
                    lines.push(format!("The reference evaluator had no say: {why}."));
                }
            }
            (Judgement::Wrong | Judgement::Differs, _) => {}
        }
        lines.into_iter().chain(subject.notes.iter().cloned()).join("\n")
    }

    fn difference(&self, Difference { what, agrees_with_language, .. }: &Difference) -> String {
        let [first, second] = &self.builds;
        let language = match agrees_with_language {
            Some([true, false]) => format!("The language agrees with the first engine, {first}."),
            Some([false, true]) => format!("The language agrees with the second engine, {second}."),
            Some([false, false]) => "The language agrees with neither engine.".into(),
            Some([true, true]) | None => {
                "The reference evaluator cannot say which is right.".into()
            }
        };
        format!("DIFFERS: {what}. {language}")
    }

    fn wrong(&self, subject: &Subject, precedence: Precedence) -> String {
        let mut text = match subject.departures.join(", ").as_str() {
            "" => format!("WRONG: {}.", precedence.words()),
            names => format!(
                "WRONG: it rests on a departure that the makers have not declared intended, {names}."
            ),
        };
        let failed =
            subject.checks.iter().filter(|(_, holds)| !holds).map(|it| &it.0).collect_vec();
        if !failed.is_empty() {
            let (number, oracles) = (failed.len(), failed.iter().unique().join(", "));
            text += &format!(
                " {number} of {} failed ({oracles}).",
                count(subject.checks.len(), "check")
            );
        }
        let by_evaluator = subject.checks.iter().filter(|it| self.language.trusts_evaluator(&it.0));
        if by_evaluator.map(|it| it.1).all_equal_value() == Ok(true) {
            text += "\nIts own answer is right: the fault shows in a variant of the statement.";
        }
        text
    }

    /// Gives the verdict on the rows since the last file's.
    pub fn conclude_file(&mut self, path: &Path) -> Exit {
        let next = FileSoFar { start: self.rows.len(), ..FileSoFar::default() };
        let FileSoFar { start, checks, strongest } = std::mem::replace(&mut self.file, next);
        let lines = |judgement| {
            let lines =
                self.rows[start..].iter().filter(|row| row.judgement == judgement).collect_vec();
            let listed = lines.iter().take(LINES_LISTED).map(|row| row.line).join(", ");
            match lines.len() {
                0 => None,
                1 if listed == "0" => Some("the graph that it leaves".into()),
                1 => Some(format!("line {listed}")),
                2..=LINES_LISTED => Some(format!("lines {listed}")),
                all => Some(format!("lines {listed} and {} more", all - LINES_LISTED)),
            }
        };
        let why = strongest.map_or("", Precedence::words);
        let wrong =
            lines(Judgement::Wrong).map(|it| format!("The engine is wrong on {it}: {why}."));
        let differs = lines(Judgement::Differs).map(|it| format!("The engines differ on {it}."));
        let unjudged = lines(Judgement::NotJudged).map(|it| format!("Not judged: {it}."));
        let text = [&wrong, &differs, &unjudged].into_iter().flatten().join(" ");
        let (exit, text) = match (wrong.or(differs), unjudged) {
            (Some(_), _) => (Exit::Found, text),
            (None, Some(_)) => (Exit::Incomplete, text),
            (None, None) => {
                (Exit::NothingNew, format!("No fault found in {}.", count(checks, "check")))
            }
        };
        let path = path.display().to_string();
        let event = Event::CheckVerdict { file: &path, exit, verdict: &text };
        self.output.report(&event, &format!("\n{path}: {text}"));
        exit
    }

    /// Says what the statement in this row was reduced to.
    pub fn add_findings(&mut self, row: usize, findings: &[Finding]) {
        let is_new =
            |finding: &&Finding| self.rows.iter().all(|row| !row.findings.contains(&finding.id));
        let new = findings.iter().filter(is_new).map(|it| it.id.clone()).collect_vec();
        let row = &mut self.rows[row];
        if findings.is_empty() && !self.output.is_stopped() {
            self.output.say(&format!(
                "\n{} has no finding: it shows in no case that is small enough.",
                row.place()
            ));
        }
        for finding in findings {
            let id = finding.id.clone();
            row.findings.push(id.clone());
            if !new.contains(&id) {
                self.output.say(&format!("\n{} is {id} again.", row.place()));
                continue;
            }
            let place = Place { file: &row.file, line: row.line };
            let text = format!("\n{} comes down to this {}", row.place(), terminal_text(finding));
            let event = Event::CheckFinding { finding: finding.summary(self.language), place };
            self.output.report(&event, &text);
            artifacts::announce_finding(self.output, finding);
        }
    }
}
