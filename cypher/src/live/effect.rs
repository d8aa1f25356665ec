//! What a statement does to the database, going by its words.

use gdbfuzz_language::live::Effect;
use gdbfuzz_language::live::words::{Words, pattern, unquoted};

static SCHEMA: Words = Words::new(|| {
    pattern(
        r"^\s*((create|drop|alter)\s+(\w+\s+){0,3}(index|constraint|table)\b|graph\.constraint\b)",
    )
});
static READING_START: Words = Words::new(|| {
    pattern(r"^\s*(match|optional|with|unwind|return|show|call|use|load\s+(csv|from))\b")
});
static WRITING: Words =
    Words::new(|| pattern(r"(^|[^.:$\w])(create|insert|merge|set|remove|delete)\b\s*[^\s:.]"));
static PROCEDURE: Words = Words::new(|| pattern(r"(?:^|[^.:$\w])call\s+([\w.]+)"));
/// The engines' own procedures that list the schema or search an index.
static READING_PROCEDURE: Words = Words::new(|| {
    pattern(
        r"^(db\.(labels|relationshipTypes|propertyKeys|indexes|constraints|schema\.\w+|(index|idx)\.\w+\.query\w*)|dbms\.(components|functions|procedures))$",
    )
});

pub fn is_about_the_schema(text: &str) -> bool {
    SCHEMA.is_match(text)
}

pub fn effect_by_words(text: &str) -> Effect {
    let text = unquoted(text);
    if is_about_the_schema(&text) {
        Effect::Schema
    } else if WRITING.is_match(&text) || !READING_START.is_match(&text) {
        Effect::Writes
    } else if PROCEDURE.captures_iter(&text).all(|call| READING_PROCEDURE.is_match(&call[1])) {
        Effect::Reads
    } else {
        Effect::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_tell_what_a_statement_does() {
        for (text, effect) in [
            ("call db.labels() YIELD label RETURN label", Effect::Reads),
            ("MATCH (n:Set {delete: 'create it'}) CALL (n) { RETURN n.set } FINISH", Effect::Reads),
            ("CALL apoc.periodic.iterate('MATCH (n) RETURN n', 'DELETE n', {})", Effect::Unknown),
            ("LOAD CSV FROM 'f' AS row CREATE (:A)", Effect::Writes),
            ("MATCH (n) SET `n`.p = 1", Effect::Writes),
            ("ALTER TABLE A ADD p INT64", Effect::Schema),
            ("COPY A FROM (RETURN 1)", Effect::Writes),
            ("CREATE FULLTEXT INDEX f FOR (n:A) ON EACH [n.p]", Effect::Schema),
        ] {
            assert_eq!(effect_by_words(text), effect, "{text}");
        }
    }
}
