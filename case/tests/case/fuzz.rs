//! Damaged files give an error or a reading, and never a panic.

use gdbfuzz_case::Input;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::arbitrary::{config, text};
use crate::format::FORMAT_1;
use crate::groovy::CONSOLE;
use crate::suite::FORMAT_2;

const PLAIN: &str = ":param {p: [1, 'a']}\nCREATE (a:`A` {s: 'x;\\''}); /* c */\nMATCH (n) // d\n\
    RETURN \"y\", $p;\nFinished iteration, closing database\nRETURN 1\na.BError: c\n\tat d(e)\n";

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

proptest! {
    #![proptest_config(config(10_000))]

    #[test]
    fn what_is_read_prints_and_reads_back(text in prop_oneof![damaged(FORMAT_1), damaged(FORMAT_2), damaged(PLAIN), damaged(CONSOLE), damaged(LOG)]) {
        match Input::parse(&text) {
            Ok(input) => {
                let file = input.into_case_file();
                prop_assert_eq!(file.to_string().parse(), Ok(file));
            }
            Err(error) => prop_assert!((1..=text.lines().count()).contains(&error.line)),
        }
    }
}
