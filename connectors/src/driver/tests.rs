//! The protocol's reader, on well-formed replies and on mutations of them.

use gdbfuzz_case::FailureKind;
use gdbfuzz_graph::{Table, Value};
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::messages::{self, Breach, Capability, Outcome};
use super::{OPEN_CYPHER, values};

const NODE: &str = r#"{"node": {"id": "a", "labels": ["A"], "properties": {"k": 1}}}"#;
const VIA: &str =
    r#"{"relationship": {"id": 5, "type": "T", "start": 2, "end": "a", "properties": {}}}"#;
const OTHER: &str = r#"{"node": {"id": 2, "labels": [], "properties": {}}}"#;

fn read(line: &str) -> Result<Outcome<Table>, Breach> {
    messages::table(&messages::parse(line.as_bytes(), 7)?, &OPEN_CYPHER.at(None))
}

fn reply_with(value: &str) -> String {
    format!(r#"{{"id": 7, "columns": ["c"], "rows": [[{value}]]}}"#)
}

fn path() -> String {
    format!(r#"{{"path": {{"nodes": [{NODE}, {OTHER}], "relationships": [{VIA}]}}}}"#)
}

fn sendable() -> Value {
    let text = "[null, true, 1, 1.0, -0.0, 0.1, 1e300, NaN, inf, -inf, -9223372036854775808, \
        'é\\n', {map: {date: 1}}, date('-0001-12-31'), localtime('23:59:58.000000001'), \
        time('01:02:03-05:30'), localdatetime('+10000-02-29T01:02:03'), duration('P-1Y3DT-6.5S'), \
        datetime('2020-07-01T01:02:03+02:00[Europe/Berlin]'), point({srid: 9157, x: 1.0, y: 2.0, z: 3.5})]";
    text.parse().unwrap()
}

#[test]
fn a_parameter_comes_back_as_it_was_sent() {
    let sent = values::encode(&sendable()).unwrap().to_string();
    assert_eq!(read(&reply_with(&sent)).unwrap().unwrap().rows, [[sendable()]]);
}

#[test]
fn values_that_only_a_driver_writes_are_read() {
    for (sent, expected) in [
        (r#"{"float": 1}"#, "1.0"),
        (r#"{"integer": "-9007199254740993"}"#, "-9007199254740993"),
        ("18446744073709551615", "opaque('18446744073709551615')"),
        (r#"{"date": "+999999-01-01"}"#, "opaque('+999999-01-01')"),
        (r#"{"opaque": "x"}"#, "opaque('x')"),
        (&path(), "<(:A {k: 1})<-[:T]-()>"),
    ] {
        assert_eq!(read(&reply_with(sent)).unwrap().unwrap().rows[0][0].to_string(), expected);
    }
}

#[test]
fn a_breach_is_named() {
    for (line, cause) in [
        ("Connected!", "other than JSON"),
        ("\n", "other than JSON"),
        (r#"{"id": 6, "columns": [], "rows": []}"#, "another request"),
        (r#"{"columns": [], "rows": []}"#, "without the request's `id`"),
        (r#"{"id": 7, "columns": [], "row": []}"#, "a list of `rows`"),
        (r#"{"id": 7, "error": "no"}"#, "`error` that is not an object"),
        (r#"{"id": 7, "error": {"message": "", "kind": "timeout"}}"#, "unknown variant"),
        (&reply_with("1, 2"), "one value for each column"),
        (&reply_with("NaN"), r#"{"float": "NaN"}"#),
        (&reply_with(r#"{"k": 1, "p": 2}"#), "names no type"),
    ] {
        let breach = read(line).unwrap_err();
        assert!(breach.contains(cause), "{line}: {breach}");
    }
}

#[test]
fn an_error_is_internal_unless_the_driver_or_the_dialect_says_otherwise() {
    let kind =
        |error| read(&json!({"id": 7, "error": error}).to_string()).unwrap().unwrap_err().kind;
    assert_eq!(kind(json!({"message": "m"})), FailureKind::Internal);
    assert_eq!(kind(json!({"message": "m", "kind": "refused"})), FailureKind::Refused);
    assert_eq!(kind(json!({"message": "m", "kind": "expected"})), FailureKind::Expected);
    assert_eq!(kind(json!({"message": "m", "kind": "limit"})), FailureKind::Limit);
    assert_eq!(kind(json!({"message": "m", "kind": "host"})), FailureKind::Host);
}

#[test]
fn a_value_too_deep_or_of_an_unknown_type_is_no_fault() {
    let deep = reply_with(&format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)));
    assert_eq!(read(&deep).unwrap().unwrap_err().kind, FailureKind::Limit);
    let unknown = reply_with(r#"{"vector": [1]}"#);
    assert_eq!(read(&unknown).unwrap().unwrap_err().kind, FailureKind::Limit);
}

#[test]
fn a_value_that_cannot_be_read_back_is_an_internal_error() {
    let mut lines =
        [r#""\udc80""#, r#"{"date": "2031-06-31"}"#, &path().replace(VIA, ""), r#""?""#]
            .map(|value| reply_with(value).into_bytes());
    *lines[3].iter_mut().find(|byte| **byte == b'?').unwrap() = 0xff;
    for line in lines {
        let reply = messages::parse(&line, 7).unwrap();
        let failure = messages::table(&reply, &OPEN_CYPHER.at(None)).unwrap().unwrap_err();
        assert_eq!(failure.kind, FailureKind::Internal);
        assert!(failure.message.starts_with("a value cannot be read back"), "{failure}");
    }
}

#[test]
fn a_hello_needs_this_protocol_and_may_say_more() {
    let greet = |hello| messages::greeting(&hello, &OPEN_CYPHER.at(None));
    let hello = json!({"protocol": 1, "engine": "e", "capabilities": ["reopen", "new"], "new": 1});
    assert!(greet(hello).unwrap().unwrap().capabilities.contains(&Capability::Reopen));
    assert!(greet(json!({"protocol": 2, "engine": "e"})).unwrap_err().contains("protocol"));
}

#[test]
fn mutated_replies_are_read_or_named_as_breaches() {
    let samples = [
        reply_with(&values::encode(&sendable()).unwrap().to_string()),
        reply_with(&path()),
        r#"{"id": 7, "results": [{"columns": ["c"], "rows": [["1"]]}, {"error": {"message": "m"}}]}"#.into(),
        r#"{"id": 7, "protocol": 1, "engine": "e", "version": "1", "capabilities": ["text"]}"#.into(),
    ];
    let pieces =
        ["null", "[]", "{}", "\"\"", "-1", "1e999", "99999999999999999999", "\"é\"", "[", NODE];
    let dialect = OPEN_CYPHER.at(None);
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut tables = 0;
    for sample in samples.iter().cycle().take(8000) {
        let mut parts = sample.split_inclusive(|each| ",:[]{}-T".contains(each)).collect_vec();
        let (at, from) = (rng.random_range(0..parts.len()), rng.random_range(0..parts.len()));
        let piece = pieces[rng.random_range(0..pieces.len())];
        let replaced = format!("{piece}{}", parts[at].chars().last().unwrap_or_default());
        parts[at] = [&replaced, parts[from], ""][rng.random_range(0..3)];
        let mut line = parts.concat().into_bytes();
        if rng.random_bool(0.3) {
            let at = rng.random_range(0..line.len());
            line[at] = rng.random();
        }
        let Ok(reply) = messages::parse(&line, 7) else { continue };
        let _ = (messages::greeting(&reply, &dialect), messages::texts(&reply, &dialect));
        if let Ok(Ok(table)) = messages::table(&reply, &dialect) {
            tables += 1;
            for value in table.rows.iter().flatten() {
                assert_eq!(value.to_string().parse().ok().as_ref(), Some(value), "{reply}");
            }
        }
    }
    assert!(tables > 50, "only {tables} mutations reached the values");
}
