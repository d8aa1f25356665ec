use gdbfuzz_graph::Value;
use gdbfuzz_graph::notation::is_inert;
use proptest::prelude::*;

use crate::arbitrary::{config, value};

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn a_value_reads_back_as_itself(value in value()) {
        let text = value.to_string();
        prop_assert!(text.chars().all(is_inert), "{text:?}");
        prop_assert_eq!(text.parse::<Value>(), Ok(value));
    }
}

#[test]
fn values_may_be_spelt_more_loosely_by_hand() {
    for (loose, exact) in [
        ("NULL", "null"),
        ("+1", "1"),
        ("1e3", "1000.0"),
        ("-Infinity", "-inf"),
        ("[ 1,2 ]", "[1, 2]"),
        ("{b:1,a:TRUE}", "{a: true, b: 1}"),
        ("(:B:A{k:1})", "(:A:B {k: 1})"),
        ("duration('PT90M')", "duration('PT1H30M')"),
        ("time('12:30+01:00')", "time('12:30:00+01:00')"),
        ("point({srid: 7203, x: 1, y: 2})", "point({srid: 7203, x: 1.0, y: 2.0})"),
    ] {
        assert_eq!(loose.parse::<Value>().unwrap().to_string(), exact);
    }
}

#[test]
fn a_bad_value_is_refused_with_its_cause() {
    for (text, cause) in [
        ("Alice", "strings go in single quotes) at 'Alice'"),
        ("'open", "a closing quote at the end"),
        ("9223372036854775808", "an integer of 64 bits"),
        ("date('2021-02-30')", "a date such as"),
        ("[1 2]", "',' or ']' at '2]'"),
        ("{a: 1, a: 2}", "each key only once"),
        (r"'\q'", r"one of \\"),
        (&"[".repeat(100_000), "at most 100 levels"),
    ] {
        let error = text.parse::<Value>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
