//! Damaged files give an error or a reading, and never a panic.

use gdbfuzz_case::{FileError, Input, PlainLanguage};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::arbitrary::{config, text};
use crate::format::FORMAT_1;
use crate::groovy::CONSOLE;
use crate::suite::FORMAT_2;

const PLAIN: &str = ":param {p: [1, 'a']}\nCREATE (a:`A` {s: 'x;\\''}); /* c */\nMATCH (n) // d\n\
    RETURN \"y\", $p;\nFinished iteration, closing database\nRETURN 1\njava.lang.Error: c\n\tat d.e(f)\n";

const SHELL: &str = ":use a\n:param `p` => {q: \"x\", r: date('2020-01-31')}\nBEGIN\nCREATE (a:A)\n\
    CREATE (a)-[:T]->()\n:commit\nCYPHER 5 b=[-1] c=d PROFILE\nCALL e() YIELD f\nRETURN f, $p, $b\n";

const REDIS: &str = "$ redis-cli GRAPH.DELETE g\n> GRAPH.QUERY g \"RETURN '\\xc3\\xa9\\n'\" TIMEOUT 5\n\
    1) \"x\"\nredis> graph.ro_query 'g' 'CYPHER a=1 RETURN \\'b\\', $a'\n";

const LOG: &str = "[Schema VL:a PK:k:java.lang.Long]\n[CI:i:true:a:[k, l]]\n[DI:i]\ng.V().next()\n";

/// Each edit replaces a few characters with some text.
fn damaged(original: &'static str) -> impl Strategy<Value = String> {
    vec((any::<Index>(), 0..6usize, text()), 1..4).prop_map(move |edits| {
        let mut characters: Vec<char> = original.chars().collect();
        for (place, length, text) in edits {
            let start = place.index(characters.len());
            characters.splice(start..characters.len().min(start + length), text.chars());
        }
        characters.into_iter().collect()
    })
}

fn check(text: &str, language: PlainLanguage) -> Result<(), TestCaseError> {
    let line = match Input::parse(text).map(|input| input.into_case_file(language)) {
        Ok(Ok(file)) => {
            prop_assert_eq!(file.to_string().parse(), Ok(file));
            return Ok(());
        }
        Err(error) | Ok(Err(FileError::Malformed { error, .. })) => error.line,
        Ok(Err(other)) => return Err(TestCaseError::fail(other.to_string())),
    };
    prop_assert!((1..=text.lines().count()).contains(&line));
    Ok(())
}

proptest! {
    #![proptest_config(config(5_000))]

    #[test]
    fn what_is_read_prints_and_reads_back(text in prop_oneof![damaged(FORMAT_1), damaged(FORMAT_2)]) {
        check(&text, PlainLanguage::CYPHER)?;
    }

    #[test]
    fn so_does_cypher(text in prop_oneof![damaged(PLAIN), damaged(SHELL), damaged(REDIS)]) {
        check(&text, PlainLanguage::CYPHER)?;
    }

    #[test]
    fn so_does_groovy(text in prop_oneof![damaged(CONSOLE), damaged(LOG)]) {
        check(&text, PlainLanguage::Groovy)?;
    }
}
