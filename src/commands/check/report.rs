//! What `check` says about each statement, and its verdict on a file.

use std::path::Path;

use gdbfuzz_case::{FailureKind, Language, Statement};
use gdbfuzz_oracles::Grammar;
use gdbfuzz_replay::Outcome;
use itertools::Itertools;
use serde_json::json;

use super::examine::Subject;
use super::strength::{Strength, most_telling};
use crate::evidence;
use crate::exit::Exit;
use crate::output::{Output, clip, count, indent};

pub struct Report<'a> {
    output: &'a Output,
    language: &'a dyn Language,
    path: String,
    statements_left: usize,
    checks: usize,
    /// The lines of statements on which the engine is wrong, with the strongest evidence.
    wrong: Vec<(usize, Strength)>,
    wrong_write: Option<usize>,
    unjudged: Vec<usize>,
    last_was_rejected: bool,
}

impl<'a> Report<'a> {
    pub fn new(
        output: &'a Output,
        language: &'a dyn Language,
        path: &Path,
        statements: usize,
    ) -> Report<'a> {
        Report {
            output,
            language,
            path: path.display().to_string(),
            statements_left: statements,
            checks: 0,
            wrong: Vec::new(),
            wrong_write: None,
            unjudged: Vec::new(),
            last_was_rejected: false,
        }
    }

    pub fn add(&mut self, subject: &Subject) {
        let line = subject.statement.line;
        let judged = (subject.checks.iter())
            .filter(|(_, outcome)| {
                matches!(outcome, Outcome::Passed { .. } | Outcome::Failed { .. })
            })
            .map(|(oracle, _)| oracle.as_str())
            .collect_vec();
        let oracles = judged.iter().unique().collect_vec();
        let alarms = &subject.alarms;
        let strongest =
            alarms.iter().map(|(step, alarm)| Strength::of(step, alarm, self.language)).min();
        let finding = match strongest {
            Some(strength) => self.wrong_text(subject, strength, judged.len()),
            None if judged.is_empty() => format!("No oracle applied: {}.", why_none(subject)),
            None => {
                let checks = count(judged.len(), "check");
                format!("No fault in {checks} ({}).", oracles.iter().join(", "))
            }
        };
        let mut text = format!("\n{}:{line}: {}", self.path, clip(&subject.statement.text, 600));
        let mut fields = json!({"Statement": subject.statement.text});
        if let Some(answer) = &subject.answer {
            let statement =
                Statement { text: subject.statement.text.clone(), ..Default::default() };
            fields = evidence::answer_fields(&statement, answer.as_ref());
            if alarms.is_empty() || answer.is_ok() {
                text += &format!("\n{}", indent(&evidence::answer(answer.as_ref()), 2));
            }
        }
        text += &format!("\n  {finding}");
        if !subject.is_modelled && !judged.is_empty() {
            text += "\n  The reference evaluator cannot follow the setup, so it had no say.";
        }
        fields["File"] = json!(self.path);
        fields["Line"] = json!(line);
        fields["Checks"] = json!(judged.len());
        fields["Oracles"] = json!(oracles);
        fields["Failures"] = json!(alarms.len());
        fields["Verdict"] = json!(finding);
        self.output.report("answer", fields, &text);
        self.show_evidence(subject);

        self.statements_left -= 1;
        self.checks += judged.len();
        self.last_was_rejected = matches!(subject.answer, Some(Err(_)));
        self.wrong.extend(strongest.map(|strength| (line, strength)));
        if strongest == Some(Strength::Evaluator) && subject.writes() {
            self.wrong_write.get_or_insert(line);
        }
        if strongest.is_none() && judged.is_empty() && !is_plain_schema_change(subject) {
            self.unjudged.push(line);
        }
    }

    fn wrong_text(&self, subject: &Subject, strength: Strength, judged: usize) -> String {
        let failed = subject.checks.iter().filter(|each| matches!(each.1, Outcome::Failed { .. }));
        let failed = failed.map(|(oracle, _)| oracle).collect_vec();
        let mut text = format!("WRONG: {}.", strength.words());
        if !failed.is_empty() {
            let (number, oracles) = (failed.len(), failed.iter().unique().join(", "));
            text += &format!(" {number} of {} failed ({oracles}).", count(judged, "check"));
        }
        let agrees_with_evaluator = subject.checks.iter().any(|(oracle, outcome)| {
            matches!(outcome, Outcome::Passed { .. }) && self.language.trusts_evaluator(oracle)
        });
        if agrees_with_evaluator {
            text += "\n  The answer above is right: the fault shows in a variant of the statement.";
        }
        if let Some(line) = self.wrong_write.filter(|_| strength >= Strength::Contradiction) {
            text += &format!("\n  This may follow from the write on line {line}.");
        }
        text
    }

    fn show_evidence(&self, subject: &Subject) {
        for (step, alarm) in &subject.alarms {
            let mut fields = evidence::fields(step, alarm);
            fields["File"] = json!(self.path);
            fields["Line"] = json!(subject.statement.line);
            self.output.event("failure", fields);
        }
        let shown = match self.output.is_verbose() {
            true => subject.alarms.iter().collect(),
            false => most_telling(&subject.alarms, self.language),
        };
        for (step, alarm) in shown {
            let (title, details) = (evidence::title(step, alarm), evidence::details(step, alarm));
            self.output.say(&format!("\n  Evidence: {title}\n{}", indent(&details, 2)));
        }
    }

    pub fn conclude(self) -> Exit {
        let lines = |lines: Vec<usize>| {
            format!("line{} {}", if lines.len() == 1 { "" } else { "s" }, lines.iter().join(", "))
        };
        let (exit, mut text) = if let Some(strongest) = self.wrong.iter().map(|each| each.1).min() {
            let lines = lines(self.wrong.iter().map(|(line, _)| *line).collect());
            (Exit::Found, format!("The engine is wrong on {lines}: {}.", strongest.words()))
        } else if self.statements_left > 0 {
            (Exit::Incomplete, "No verdict: stopped before the end.".into())
        } else if self.last_was_rejected {
            (Exit::Incomplete, "No verdict: the engine rejected the last statement.".into())
        } else if self.checks == 0 {
            (Exit::Incomplete, "No verdict: nothing crashed, but no check was judged.".into())
        } else {
            (Exit::NothingNew, format!("No fault found in {}.", count(self.checks, "check")))
        };
        if !self.unjudged.is_empty() {
            text += &format!(" No oracle applied to {}.", lines(self.unjudged));
        }
        let fields = json!({"File": self.path, "Exit": exit as u8, "Verdict": text});
        self.output.report("verdict", fields, &format!("\n{}: {text}", self.path));
        exit
    }
}

fn is_plain_schema_change(subject: &Subject) -> bool {
    matches!((&subject.grammar, &subject.answer), (Grammar::Schema, Some(Ok(_))))
}

fn why_none(subject: &Subject) -> String {
    const WATCHED: &str = "It was run, and watched for errors, crashes and hangs";
    match (&subject.answer, &subject.grammar) {
        (None, _) => "the statements before it did not work a second time".into(),
        (Some(Err(failure)), _) if failure.kind == FailureKind::Refused => {
            "the engine does not take this statement".into()
        }
        (Some(Err(_)), _) => "the engine raised an error that its dialect expects".into(),
        (_, Grammar::Schema) => "it changes the schema, which shows in the later checks".into(),
        (_, Grammar::Outside(why)) => {
            format!("gdbfuzz cannot parse it. {WATCHED}.\n  The parser says: {why}")
        }
        _ if !subject.checks.is_empty() => {
            let why =
                subject.checks.iter().find_map(|(_, outcome)| evidence::why_unjudged(outcome));
            format!("every check was void; in one, {}", why.unwrap_or("the setup failed".into()))
        }
        _ if !subject.is_modelled => {
            format!("the reference evaluator cannot follow the setup. {WATCHED}")
        }
        _ => match &subject.why_unanswered {
            Some(why) => format!("gdbfuzz knows no one right answer ({why}). {WATCHED}"),
            None => format!("none of the chosen oracles fits it. {WATCHED}"),
        },
    }
}
