//! Learns the errors that are no faults, from statements that a correct engine must turn down.

use gdbfuzz_case::{Failure, FailureKind};

use crate::prober::{Prober, Reply};
use crate::wording::{narrow_rule, refusal_rule, refuses};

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

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    for text in FAILING {
        let reply = prober.ask_on_the_sample(text)?;
        prober.runtime_codes.extend(unlisted(&reply).map(|failure| failure.code.clone()));
        learn_expected(prober, text, &reply);
    }
    for text in MALFORMED {
        let reply = prober.ask(&[text])?;
        match unlisted(&reply).and_then(|failure| refusal_rule(failure, &prober.runtime_codes)) {
            Some(rule) => prober.draft.refusals.push(rule),
            None if reply.is_refusal() => {}
            None => prober.note(text, &reply),
        }
    }
    Ok(())
}

/// An error that the draft has no rule for.
pub fn unlisted(reply: &Reply) -> Option<&Failure> {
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

/// Whether a small, valid statement was refused. An error that says that it was is learnt.
pub fn is_refusal(prober: &mut Prober, reply: &Reply) -> bool {
    let Some(failure) = unlisted(reply) else { return reply.is_refusal() };
    let rule = refusal_rule(failure, &prober.runtime_codes);
    rule.filter(|_| refuses(failure)).map(|it| prober.draft.refusals.push(it)).is_some()
}
