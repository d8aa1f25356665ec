//! What an error that no rule lists says of its cause, and the rule that would list it.

use std::sync::LazyLock;

use gdbfuzz_case::Failure;
use gdbfuzz_language::ErrorRule;
use itertools::Itertools;
use regex::Regex;

/// A shorter start of a message would fit errors of other kinds.
const SHORTEST_START: usize = 8;

static BLAMES_ITSELF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)panic|assert|internal|null ?pointer|unreachable|unexpected (error|state|failure)\
         |(index|array).?out.?of.?bounds|class.?cast|cannot be cast|cannot invoke|illegal.?state\
         |corrupt|should (not|never)|unknown.?error|database.?error|cannot be read back|^XX\
         |unordered_map|vector::|bad_|\\bbug\\b|unhandled|^_\\w+:",
    )
});
static REFUSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)syntax|pars|semantic|bind|support|implemented|invalid|unknown|not defined|undefined\
         |mismatch|\\bmust\\b|\\bonly\\b|requires?d?\\b|allowed|already|not exist|cannot (follow|use|be used)\
         |received \\d+ arguments|^42|^0A",
    )
});
static NAMES_BAD_INPUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)expect|argument|cannot|can't|\\btype|zero|overflow|range|conver|constraint|violat\
         |position|deleted|duplicate|entity|not.?found|^22",
    )
});
static FRONT_END: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)syntax|pars|semantic|bind"));
static LACKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i)not (?:yet |currently )?(?:supported|implemented)|unsupported|unimplemented")
});
/// The names in a message that differ from one statement to the next.
const NAMES: &str = r"undefined|(?i:noSuchFunction)|\b(?:[A-Z]|Integer|Float|String|Boolean|List|Map|Node|Edge|Relationship|Path)\b";
/// Where a message begins to speak of one statement.
static DETAIL: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r#"-?\d|['"`\n]|{NAMES}"#)));
static PARTICULAR: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"-?\d+|'[^']*'|"[^"]*"|`[^`]*`|{NAMES}"#)));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

/// An error that repeats the statement may hold any words after its first line.
fn says(words: &Regex, failure: &Failure) -> bool {
    words.is_match(&failure.code) || words.is_match(failure.message.lines().next().unwrap_or(""))
}

pub fn blames_itself(failure: &Failure) -> bool {
    says(&BLAMES_ITSELF, failure)
}

/// Whether it says, and says only, that the engine does not take the statement.
pub fn refuses(failure: &Failure) -> bool {
    says(&REFUSES, failure) && !blames_itself(failure)
}

/// Whether it says, and says only, that something is wrong with the statement or its input.
pub fn blames_the_statement(failure: &Failure) -> bool {
    refuses(failure) || (says(&NAMES_BAD_INPUT, failure) && !blames_itself(failure))
}

/// A whole class of errors is refusals only if it names the front end. A code may stand for it,
/// unless runtime errors have that code too.
pub fn refusal_rule(failure: &Failure, runtime_codes: &[String]) -> Option<ErrorRule> {
    let class = failure.message.split(|each: char| !each.is_alphabetic() && each != ' ').next()?;
    if FRONT_END.is_match(class) && class.split_whitespace().count() <= 3 {
        rule(failure, Some(format!("^{}", class.trim_end())))
    } else if FRONT_END.is_match(&failure.code) && !runtime_codes.contains(&failure.code) {
        rule(failure, None)
    } else if let Some(words) = LACKS.find(&failure.message).filter(|_| !blames_itself(failure)) {
        rule(failure, Some(words.as_str().into()))
    } else {
        narrow_rule(failure)
    }
}

/// Fits the words before the message's first number or name, or else its first line.
pub fn narrow_rule(failure: &Failure) -> Option<ErrorRule> {
    let message = Some(&failure.message).filter(|_| !blames_itself(failure))?;
    let start = DETAIL.split(message).next()?.trim_end();
    let is_only_a_class = start.strip_suffix(':').is_some_and(|words| !words.contains(':'));
    let text = if start.len() < SHORTEST_START || is_only_a_class {
        PARTICULAR.split(message.lines().next()?).map(regex::escape).join(".+")
    } else {
        regex::escape(start)
    };
    rule(failure, Some(format!("^{text}")))
}

fn rule(failure: &Failure, text: Option<String>) -> Option<ErrorRule> {
    ErrorRule::new(Some(failure.code.clone()).filter(|code| !code.is_empty()), text).ok()
}

#[cfg(test)]
mod tests {
    use gdbfuzz_case::FailureKind;

    use super::*;

    fn error(message: &str) -> Failure {
        Failure::new(FailureKind::Internal, message)
    }

    #[test]
    fn only_an_error_that_blames_the_statement_can_be_excused() {
        assert!(refuses(&error("Syntax error at XOR")) && refuses(&error("XOR is not supported")));
        assert!(
            blames_the_statement(&error("division by zero"))
                && !refuses(&error("division by zero"))
        );
        assert!(blames_the_statement(&error("List extract takes 1-based position.")));
        for fault in [
            "boom",
            "Invalid state: assertion failed",
            "index out of bounds: expected 2",
            "Encountered unhandled type",
            "_AR_EXP_UpdateEntityIdx: Unable to locate a value",
        ] {
            assert!(!blames_the_statement(&error(fault)), "{fault}");
        }
    }

    #[test]
    fn a_rule_fits_the_same_error_with_other_names_and_no_other() {
        let rule = narrow_rule(&error("unique constraint violation on node of type A")).unwrap();
        assert!(rule.matches("", "unique constraint violation on node of type B"));
        assert!(!rule.matches("", "unique index is damaged"));
    }
}
