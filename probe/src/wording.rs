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
         |unordered_map|vector::|bad_|\\bbug\\b",
    )
});
static BLAMES_THE_STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)syntax|pars|semantic|bind|support|implemented|invalid|unknown|not defined|undefined\
         |mismatch|expect|argument|\\bmust\\b|\\bonly\\b|requires?d?\\b|allowed|cannot|can't|already\
         |\\btype|zero|overflow|range|conver|constraint|violat|deleted|not.?found|not exist",
    )
});
static FRONT_END: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)syntax|pars|semantic|bind"));
static LACKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i)not (?:yet |currently )?(?:supported|implemented)|unsupported|unimplemented")
});
/// Where a message begins to speak of one statement.
static DETAIL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"-?\d|['"`\n]|undefined|noSuchFunction"#));
static PARTICULAR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"-?\d+|'[^']*'|"[^"]*"|`[^`]*`|undefined|noSuchFunction"#));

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

/// Whether it says, and says only, that something is wrong with the statement or its input.
pub fn blames_the_statement(failure: &Failure) -> bool {
    says(&BLAMES_THE_STATEMENT, failure) && !blames_itself(failure)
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
