//! Learns the errors that are no faults, from statements that a correct engine must turn down.

use std::sync::LazyLock;

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_cypher::samples::SAMPLE_GRAPH;
use gdbfuzz_language::ErrorRule;
use itertools::Itertools;
use regex::Regex;

use crate::prober::{Prober, Reply};

const MALFORMED: [&str; 3] =
    ["MATCH (n RETURN n", "RETURN undefined AS c", "RETURN noSuchFunction(1) AS c"];

const FAILING: [&str; 7] = [
    "MATCH (a:A) RETURN a.k / (a.k - 1) AS c",
    "MATCH (a:A) RETURN a.k % (a.k - 1) AS c",
    "MATCH (a:A) RETURN 9223372036854775807 + a.k AS c",
    "MATCH (a:A) RETURN -9223372036854775807 - a.k - a.k AS c",
    "MATCH (b:B) RETURN 9223372036854775807 * b.k AS c",
    "MATCH (a:A) RETURN range(1, 2, a.k - 1) AS c",
    "MATCH (a:A) DELETE a",
];

/// A shorter start of a message would fit errors of other kinds.
const SHORTEST_START: usize = 8;

static BLAMES_ITSELF: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)panic|assert|internal|null ?pointer|unreachable"));
static FRONT_END: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)syntax|pars|semantic|bind"));
static LACKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i)not (?:yet )?(?:supported|implemented)|unsupported|unimplemented")
});
/// Where a message begins to speak of one statement.
static DETAIL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"-?\d|['"`\n]|undefined|noSuchFunction"#));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"-?\d+"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    let mut runtime_codes = Vec::new();
    for text in FAILING {
        let reply = prober.ask(&[SAMPLE_GRAPH, text])?;
        runtime_codes.extend(unlisted(&reply).map(|failure| failure.code.clone()));
        learn_expected(prober, text, &reply);
    }
    for text in MALFORMED {
        let reply = prober.ask(&[text])?;
        match unlisted(&reply).and_then(|failure| refusal_rule(failure, &runtime_codes)) {
            Some(rule) => prober.draft.refusals.push(rule),
            None if reply.is_refusal() => {}
            None => prober.note(text, &reply),
        }
    }
    Ok(())
}

/// An error that the draft has no rule for.
fn unlisted(reply: &Reply) -> Option<&Failure> {
    match reply {
        Reply::Error(failure) if failure.kind == FailureKind::Internal => Some(failure),
        _ => None,
    }
}

/// Learns the error of a statement that the language says must fail.
pub fn learn_expected(prober: &mut Prober, text: &str, reply: &Reply) {
    match unlisted(reply).and_then(narrow_rule) {
        Some(rule) => prober.draft.expected_errors.push(rule),
        None if unlisted(reply).is_some() || matches!(reply, Reply::Fault(_)) => {
            prober.note(text, reply)
        }
        None => {}
    }
}

/// A whole class of errors is refusals only if it names the front end. A code may stand for it,
/// unless runtime errors have that code too.
fn refusal_rule(failure: &Failure, runtime_codes: &[String]) -> Option<ErrorRule> {
    let class = failure.message.split(|each: char| !each.is_alphabetic() && each != ' ').next()?;
    if FRONT_END.is_match(class) && class.split_whitespace().count() <= 3 {
        rule(failure, Some(format!("^{}", class.trim_end())))
    } else if FRONT_END.is_match(&failure.code) && !runtime_codes.contains(&failure.code) {
        rule(failure, None)
    } else {
        narrow_rule(failure)
    }
}

/// Fits the words before the message's first number or name, or else its first line.
fn narrow_rule(failure: &Failure) -> Option<ErrorRule> {
    let message = Some(&failure.message).filter(|message| !BLAMES_ITSELF.is_match(message))?;
    let start = DETAIL.split(message).next()?.trim_end();
    let is_only_a_class = start.strip_suffix(':').is_some_and(|words| !words.contains(':'));
    let text = if start.len() < SHORTEST_START || is_only_a_class {
        NUMBER.split(message.lines().next()?).map(regex::escape).join(NUMBER.as_str())
    } else {
        regex::escape(start)
    };
    rule(failure, Some(format!("^{text}")))
}

/// Whether the reply is a refusal. An error that says in so many words that it is one is learnt.
pub fn is_refusal(prober: &mut Prober, reply: &Reply) -> bool {
    let Some(failure) = unlisted(reply) else { return reply.is_refusal() };
    let words = LACKS.find(&failure.message).map(|words| words.as_str().to_owned());
    let learnt = words.and_then(|words| rule(failure, Some(words)));
    learnt.map(|rule| prober.draft.refusals.push(rule)).is_some()
}

fn rule(failure: &Failure, text: Option<String>) -> Option<ErrorRule> {
    ErrorRule::new(Some(failure.code.clone()).filter(|code| !code.is_empty()), text).ok()
}
