//! The functions that only an engine knows.

use gdbfuzz_cypher::*;
use gdbfuzz_graph::Parameters;

fn dialect() -> Dialect {
    let entries =
        ["soundex(STRING) -> STRING", "lcase(STRING) -> STRING", "year(stamp(INTEGER)) -> INTEGER"];
    let mut dialect = Dialect::standard();
    dialect.catalogue = Vec::from(entries.map(String::from)).try_into().unwrap();
    dialect.aliases = vec![vec!["toLower".into(), "lcase".into()]];
    dialect.features.insert(Feature::Catalogue);
    dialect
}

fn run(text: &str) -> Result<Answer, EvalError> {
    Store::default().run(text, &Parameters::new(), &dialect(), Options::default())
}

#[test]
fn a_stand_in_has_its_type_and_is_never_taken_for_the_answer() {
    let answer = run("RETURN soundex('a') = soundex('a'), year(stamp(1)) IS :: INTEGER").unwrap();
    assert_eq!(answer.table.rows, [[true.into(), true.into()]]);
    assert_eq!(answer.open.undetermined, Some(Openness::STAND_IN));
    assert!(!Store::default().must_answer(
        "RETURN soundex('a') AS c",
        &Parameters::new(),
        &dialect()
    ));
}

#[test]
fn an_alias_of_a_known_function_has_its_answer() {
    let answer = run("RETURN lcase('AB')").unwrap();
    assert_eq!((&answer.table.rows[0][0], answer.open.undetermined), (&"ab".into(), None));
}

#[test]
fn a_call_outside_the_catalogue_is_declined() {
    assert!(matches!(run("RETURN soundex('a', 1)"), Err(EvalError::Unsupported(_))));
    assert!(!dialect().takes(&parse_query("RETURN metaphone('a')").unwrap()));
}

#[test]
fn a_mistake_in_an_entry_is_named() {
    for (entry, cause) in [
        ("f(STRING)", "-> TYPE"),
        ("f(STRING) -> TEXT", "no known type"),
        ("f(TEXT) -> STRING", "no type"),
        ("1 + INTEGER -> INTEGER", "no call"),
    ] {
        let error = Catalogue::try_from(vec![entry.to_string()]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
