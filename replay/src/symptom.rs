//! How a step fails, and when two failures are of one kind.

use std::sync::LazyLock;
use std::time::Duration;

use gdbfuzz_case::{Failure, FailureKind, Mismatch, Step};
use gdbfuzz_connectors::Crash;
use regex::Regex;

/// Bracketed text, and then quoted text, numbers, addresses, one-letter or numbered names and the name
/// of a predicate: what differs between two failures of one fault. Brackets go first, as they may
/// hold quotes. A quote that is never closed had a line end in it. Quotes inside quotes leave several
/// masks in a row, which count as one.
static PARTICULARS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        // Java names the class of the value, which follows the data.
        r"^class \S+ cannot be cast",
        r"\[.*\]|\{.*\}|\(.+\)",
        r#"'[^']*'|\B'[^']*$|"[^"]*"|`[^`]*`|-?[\w@$]*\d[\w.]*|\b[a-zA-Z]\b|predicate: \w+$"#,
        r"\b_\w*_\b(?: _+\b)*",
    ]
    .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

const LONGEST_MESSAGE: usize = 160;

#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    Mismatch(Box<Mismatch>),
    /// An error that no statement may get or, if it is a rejection, that this one may not.
    InternalError(Failure),
    /// The server died, or wrote a fault to its log.
    Crash(Crash),
    /// The statement overran its deadline twice.
    Hang,
    /// A small query took all the memory that there is, or overran its deadline on the way there.
    OutOfMemory,
    /// A health check of a fault experiment did not hold.
    Violation(Box<Violation>),
}

/// A health check that did not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// The health check's name.
    pub check: String,
    /// What it holds the engine to.
    pub promise: String,
    /// What went wrong, in words that are the same for every seed.
    pub summary: String,
    /// Where and when it did.
    pub detail: String,
    /// Why the engine is to blame.
    pub why: String,
    /// The rows that differ, the error or the crash. `Hang` if something never happened.
    pub cause: Symptom,
    /// Setups that may show it with less, the smallest first.
    pub smaller: Vec<Vec<Step>>,
    pub timeline: Vec<Moment>,
    /// By the name of each node, over all its restarts.
    pub logs: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    /// Since the workload began.
    pub at: Duration,
    pub text: String,
}

impl Violation {
    /// Whether its cause says more than its detail does.
    pub fn has_telling_cause(&self) -> bool {
        match &self.cause {
            Symptom::Mismatch(it) => !it.left.is_empty() || !it.right.is_empty(),
            cause => *cause != Symptom::Hang,
        }
    }

    /// One line for each moment.
    pub fn timeline_lines(&self) -> Vec<String> {
        let line = |it: &Moment| format!("{:8.3} s  {}", it.at.as_secs_f64(), it.text);
        self.timeline.iter().map(line).collect()
    }
}

impl Symptom {
    pub const MISSING_ERROR: &str = "missing error";
    pub const WRONG_RESULT: &str = "wrong result";
    pub const WRONG_ERROR: &str = "wrong error";

    pub fn name(&self) -> &'static str {
        match self {
            Symptom::Mismatch(mismatch) if mismatch.is_missing_error() => Symptom::MISSING_ERROR,
            Symptom::Mismatch(_) => Symptom::WRONG_RESULT,
            Symptom::InternalError(failure) if is_rejection(failure) => Symptom::WRONG_ERROR,
            Symptom::InternalError(_) => "internal error",
            Symptom::Crash(_) => "crash",
            Symptom::Hang => "hang",
            Symptom::OutOfMemory => "out of memory",
            Symptom::Violation(_) => "violation",
        }
    }

    /// Whether the statement never ended. One fault may run out of time or of memory first.
    pub fn is_runaway(&self) -> bool {
        matches!(self, Symptom::Hang | Symptom::OutOfMemory)
    }

    /// Whether each failure takes a restart or a timeout.
    pub fn is_costly(&self) -> bool {
        !matches!(self, Symptom::Mismatch(_) | Symptom::InternalError(_))
    }

    /// An error that repeats its statement would otherwise differ for every statement.
    pub(crate) fn without_echo(mut self, statement: &str) -> Symptom {
        if let Symptom::InternalError(Failure { message, .. })
        | Symptom::Crash(Crash { message, .. }) = &mut self
        {
            if let Some(echo) = echo_in(message, statement) {
                *message = message.replace(echo, "<statement>");
            } else if let Some(echo) = quoted_echo_in(message, statement) {
                *message = message.replace(&echo, "<expression>");
            }
        }
        self
    }

    /// What the engine did: the cause of a violation, or else the symptom itself.
    pub fn cause(&self) -> &Symptom {
        match self {
            Symptom::Violation(violation) => &violation.cause,
            other => other,
        }
    }

    /// The symptom without the names and values that vary between failures. A reduction keeps this the same.
    pub fn normalized(&self) -> String {
        match self {
            Symptom::Mismatch(_) => self.name().into(),
            Symptom::Hang | Symptom::OutOfMemory => Symptom::Hang.name().into(),
            Symptom::Violation(violation) => match &violation.cause {
                Symptom::Mismatch(_) | Symptom::Hang => violation.summary.clone(),
                cause => format!("{}: {}", violation.summary, cause.normalized()),
            },
            Symptom::InternalError(failure) => {
                let words = format!("{} {}", failure.telling_code(), masked(&failure.message));
                format!("{}: {}", self.name(), words.trim())
            }
            Symptom::Crash(crash) => {
                let place = crash.function.as_ref().map(|function| format!(" in {function}"));
                format!("{}{}: {}", self.name(), place.unwrap_or_default(), masked(&crash.message))
            }
        }
    }
}

/// The whole statement, or as much of its start or its end as the message has.
fn echo_in<'a>(message: &str, statement: &'a str) -> Option<&'a str> {
    /// A shorter part may be the engine's own words.
    const SHORTEST_PART: usize = 16;
    let cuts = Vec::from_iter(statement.char_indices().map(|(at, _)| at));
    if message.contains(statement) {
        return Some(statement).filter(|it| it.contains(' ') || it.len() >= SHORTEST_PART);
    }
    let start = cuts.partition_point(|at| message.contains(&statement[..*at]));
    let end = cuts.partition_point(|at| !message.contains(&statement[*at..]));
    let start = &statement[..cuts[start.checked_sub(1)?]];
    let end = cuts.get(end).map_or("", |at| &statement[*at..]);
    [start, end].into_iter().filter(|it| it.len() >= SHORTEST_PART).max_by_key(|it| it.len())
}

/// A part of the statement that the message quotes, if that has strings, whose quotes would defeat the masks.
/// The engine may print it in its own way, so a few words from its start are enough to know it by.
fn quoted_echo_in(message: &str, statement: &str) -> Option<String> {
    let (quoted, _) = message.lines().next()?.split_once('\'')?.1.rsplit_once('\'')?;
    let start = quoted.split_once('\'')?.0.trim().to_lowercase();
    let has_its_start = start.contains(' ') && statement.to_lowercase().contains(&start);
    (has_its_start || statement.contains(quoted)).then(|| quoted.into())
}

/// Whether the engine itself blames the statement.
pub(crate) fn is_rejection(failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::Refused | FailureKind::Expected)
}

pub(crate) fn masked(message: &str) -> String {
    let first_line = message.lines().next().unwrap_or_default();
    let mask = |text: String, pattern: &Regex| pattern.replace_all(&text, "_").into_owned();
    PARTICULARS.iter().fold(first_line.into(), mask).chars().take(LONGEST_MESSAGE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_that_repeats_its_statement_is_the_same_for_every_statement() {
        let echoes: [fn(&str) -> String; 3] = [
            |text| format!("cannot plan {text} today"),
            |text| format!("cannot plan {}...", &text[..20]),
            |text| format!("stuck at {}", &text[4..]),
        ];
        for echo in echoes {
            let symptoms =
                ["MATCH (n) WHERE n.name IS NULL RETURN n", "UNWIND range(1, 3) AS x\nRETURN x"]
                    .map(|text| {
                        let failure = Failure::new(FailureKind::Internal, echo(text));
                        Symptom::InternalError(failure).without_echo(text).normalized()
                    });
            assert_eq!(symptoms[0], symptoms[1]);
        }
        assert_eq!(echo_in("MATCH cannot follow it", "MATCH (n) RETURN n"), None);
    }

    #[test]
    fn an_error_that_quotes_an_expression_is_the_same_whatever_its_strings() {
        let symptom = |expression: &str| {
            let failure =
                Failure::new(FailureKind::Internal, format!("no variable '{expression}'"));
            let statement = format!("RETURN {expression} AS c0, count(*) AS c1");
            Symptom::InternalError(failure).without_echo(&statement).normalized()
        };
        for expression in ["$v = '.*a.*'", "'|' + $v", r"CASE $v WHEN '\'' THEN '*' END"] {
            assert_eq!(symptom(expression), symptom("$v + 1"), "{expression}");
        }
        let reprinted = "no variable 'CASE NULL WHEN 'a' THEN (...) END'";
        assert!(quoted_echo_in(reprinted, "RETURN CASE null WHEN 'a' THEN (1 + 2) END").is_some());
        assert_eq!(quoted_echo_in("cannot add 'a' to 'b'", "RETURN 'a' - 'b'"), None);
    }

    #[test]
    fn names_values_and_line_numbers_are_masked() {
        assert_eq!(
            masked("no value for n12 ('abc') at op.c:417, 0x7f3a\nmore"),
            masked("no value for b ('') at op.c:420, 0x11")
        );
        assert_eq!(masked("no alias '[({p: 'ab'}) | 1]'"), masked("no alias 'x'"));
        assert_eq!(masked("no such predicate: regex"), masked("no such predicate: containing"));
        assert_eq!(masked("bad record: '2,,\"\r\n\",'"), masked("bad record: '4,'"));
        assert_eq!(masked("no variable '$v + 'a b''"), masked("no variable 'x'"));
        assert_eq!(masked("no variable 'IF 'true' END'"), masked("no variable 'x'"));
        assert_eq!(
            masked("class a.MapValue cannot be cast to class a.Node"),
            masked("class a.ListValue cannot be cast to class a.Node")
        );
        assert_ne!(masked("can't read"), masked("can't write"));
        assert_ne!(masked("expected Integer"), masked("expected String"));
    }
}
