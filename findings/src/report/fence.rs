//! Code blocks in Markdown.

use gdbfuzz_graph::notation::inert_line;
use itertools::Itertools;

use crate::text::inert_code;

pub(super) fn text_block(lines: &[String]) -> String {
    block("text", &lines.iter().map(|line| inert_line(line)).join("\n"))
}

/// The fence is longer than any run of backticks inside it.
pub(crate) fn block(kind: &str, text: &str) -> String {
    // An accent stays on its letter, as not every engine reads the escape that would stand for it.
    let is_accent = |each: char| format!("a{each}").escape_debug().count() == 2;
    let shown =
        |each: char| if is_accent(each) { each.into() } else { inert_code(&each.to_string()) };
    let text: String = text.chars().map(shown).collect();
    let longest = text.split(|each| each != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{kind}\n{}\n{fence}", text.trim_end())
}
