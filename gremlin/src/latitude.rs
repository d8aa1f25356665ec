//! How two right answers to a script may differ, going by its text alone.

use std::collections::BTreeSet;

use gdbfuzz_case::{Statement, Tolerance};
use gdbfuzz_language::live::cause::{CHANCE, CLOCK, CUT, IDS, STORED};
use gdbfuzz_language::live::words::{self, Words, pattern};
use gdbfuzz_language::live::{Latitude, Rows, mentions};

use crate::parse;

static OPEN: [(Words, Rows); 5] = [
    (Words::new(|| pattern(r"\b(coin|sample|random\w*)\s*\(|\bshuffle\b")), Rows::Open(CHANCE)),
    (
        Words::new(|| pattern(r"\b(new\s+Date|now|currentTimeMillis|timeLimit|profile)\s*\(")),
        Rows::Open(CLOCK),
    ),
    (Words::new(|| pattern(r"\b(hasId\s*\(|[VE]\s*\(\s*[\d_])")), Rows::Open(IDS)),
    (
        Words::new(|| pattern(r"\b(id|elementMap|WithOptions|explain)\b|valueMap\s*\(\s*true")),
        Rows::Counted(IDS),
    ),
    (
        Words::new(|| {
            pattern(r"\b(limit|range|skip|tail|next|tryNext)\s*\(|dedup\s*\([^)]*\)\s*\.by")
        }),
        Rows::Open(CUT),
    ),
];
/// Matches a limit after which no step changes the number of results.
static LAST_CUT: Words = Words::new(|| {
    pattern(
        r"^[^;\n]*\.(limit|range|skip|tail)\([\d\s,L]*\)(\.(valueMap|elementMap|label|id|toList)\([^()]*\))*\s*$",
    )
});
static COLLECTS: Words =
    Words::new(|| pattern(r"\b(fold|group|aggregate|store|cap|valueMap|propertyMap)\s*\("));
static INEXACT: Words = Words::new(|| pattern(r"\b(sum|mean|math)\s*\("));
static SORTS: Words = Words::new(|| pattern(r"\border\s*\(\s*\)"));
const TRUSTED_DIGITS: u8 = 6;

pub fn latitude(statement: &Statement, open_keys: &BTreeSet<String>) -> Latitude {
    let text = words::unquoted(&statement.text);
    let is_sorted = SORTS.is_match(&text);
    let only_cuts_last = !is_sorted && LAST_CUT.is_match(&text);
    let doubts =
        OPEN.iter().filter(|(words, _)| words.is_match(&text)).map(|(_, rows)| match rows {
            Rows::Open(CUT) if only_cuts_last => Rows::Counted(CUT),
            other => *other,
        });
    let stored = mentions(statement, open_keys).then_some(Rows::Open(STORED));
    let rows = doubts.chain(stored).max().unwrap_or_default();
    let is_silent = parse(&statement.text).is_ok_and(|script| script.answer().is_none());
    Latitude {
        rows: if is_silent { Rows::Absent } else { rows },
        tolerance: Tolerance {
            list_order: COLLECTS.is_match(&text),
            number_form: false,
            float_digits: INEXACT.is_match(&text).then_some(TRUSTED_DIGITS),
        },
        is_sorted,
        is_volatile: rows != Rows::Fixed,
        ..Latitude::default()
    }
}
