//! Takes a user's words out of a case whose statement does not parse, and so has no known names.

use std::sync::LazyLock;

use gdbfuzz_case::Step;
use gdbfuzz_language::Scenario;
use itertools::Itertools;
use regex::{Captures, Regex};

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+").expect("a valid pattern"));
/// A word this short tells nothing.
const SHORT: usize = 3;

/// The scenario with one word replaced wherever it stands, in strings too. `None` past the last word.
pub fn without_word(scenario: &Scenario, site: usize) -> Option<Scenario> {
    let setup = scenario.setup.iter().flat_map(Step::subjects).collect_vec();
    let statements = [&scenario.subject].into_iter().chain(&setup);
    let words = statements.flat_map(|it| WORD.find_iter(&it.text)).map(|it| it.as_str());
    let words = words.unique().collect_vec();
    let old = *words.iter().filter(|word| word.len() > SHORT).nth(site)?;
    let is_number = old.bytes().all(|byte| byte.is_ascii_digit());
    let spell = |number: u32| if is_number { number.to_string() } else { format!("x{number}") };
    let new = (1..100).map(spell).find(|new| !words.contains(&new.as_str()))?;
    let replace = |text: &mut String| {
        let word = |found: &Captures| if &found[0] == old { new.clone() } else { found[0].into() };
        *text = WORD.replace_all(text, word).into();
    };
    let mut renamed = scenario.clone();
    replace(&mut renamed.subject.text);
    for step in &mut renamed.setup {
        if let Step::Statement(statement) = step {
            replace(&mut statement.text);
        }
    }
    Some(renamed)
}
