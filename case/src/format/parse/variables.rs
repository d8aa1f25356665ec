//! `-SET`, `${NAME}`, and the values that a loop runs over.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use itertools::Itertools;

use crate::format::lines::{expected, number, split_word, take};
use crate::random::Random;

const MAX_RANGE_ITEMS: u64 = 1_000_000;
const MAX_LOOP_TURNS: u64 = 100_000;
/// All the text that variables, loops, blocks and other files may add to a file.
const MAX_ADDED_BYTES: usize = 32 << 20;

pub struct Variables {
    values: BTreeMap<String, String>,
    random: Random,
    added_bytes: usize,
}

impl Default for Variables {
    fn default() -> Variables {
        Variables { values: BTreeMap::new(), random: Random::new(0), added_bytes: 0 }
    }
}

impl Variables {
    /// Counts text towards the limit, before it is made.
    pub fn charge(&mut self, bytes: usize) -> Result<(), String> {
        self.added_bytes = self.added_bytes.saturating_add(bytes);
        if self.added_bytes > MAX_ADDED_BYTES {
            return Err(format!(
                "loops, blocks, includes and variables add more than the limit of {} MiB to the file",
                MAX_ADDED_BYTES >> 20
            ));
        }
        Ok(())
    }

    pub fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        if !is_name(name) {
            return Err(expected("a name of letters, digits and '_'", name));
        }
        self.values.insert(name.into(), value);
        Ok(())
    }

    /// Replaces each `${NAME}`. `otherwise` is asked about one that the file has not set, and leaves
    /// it as it stands by giving `None`.
    pub fn expand(
        &mut self,
        mut text: &str,
        mut otherwise: impl FnMut(&str) -> Result<Option<String>, String>,
    ) -> Result<String, String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${") {
            expanded.push_str(before);
            let name = &rest[..rest.find(|each| !is_name_part(each)).unwrap_or(rest.len())];
            let after = rest[name.len()..].strip_prefix('}').filter(|_| !name.is_empty());
            let value = match (after, self.values.get(name)) {
                (None, _) => None,
                (_, Some(value)) => Some(value.clone()),
                (_, None) => otherwise(name)?,
            };
            let (value, after) = value.zip(after).unwrap_or(("${".into(), rest));
            self.charge(value.len())?;
            expanded.push_str(&value);
            text = after;
        }
        Ok(expanded + text)
    }

    /// What follows the name in `-SET`, with its variables already replaced.
    pub fn evaluate(&mut self, text: &str) -> Result<String, String> {
        let (function, arguments) = split_word(text);
        let call = |name: &str| {
            let mut rest = text;
            (take(&mut rest, name) && take(&mut rest, "(")).then(|| rest.strip_suffix(')'))?
        };
        let list = |items: Vec<String>| format!("[{}]", items.join(","));
        let value = if function.eq_ignore_ascii_case("REPEAT") {
            return self.repeat(arguments);
        } else if function.eq_ignore_ascii_case("ARANGE") {
            list(spaced_range(arguments, MAX_RANGE_ITEMS)?)
        } else if let Some(items) = dotted_range(text, MAX_RANGE_ITEMS) {
            list(items?)
        } else if call("current_timestamp").is_some() {
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros().to_string()
        } else if let Some(seed) = call("random.set_seed") {
            self.random = Random::new(number(seed.trim())?);
            "0".into()
        } else if let Some(bound) = call("random.randInt32") {
            self.random.below(number::<std::num::NonZeroU32>(bound.trim())?.get()).to_string()
        } else if text.is_empty() || text.starts_with("random.") {
            return Err(expected("a value, random.set_seed(N) or random.randInt32(N)", text));
        } else {
            unquoted(text).unwrap_or(text).into()
        };
        self.charge(value.len()).map(|()| value)
    }

    fn repeat(&mut self, arguments: &str) -> Result<String, String> {
        let (times, text) = split_word(arguments);
        let times: usize = number(times)?;
        let text = unquoted(text).ok_or_else(|| expected("text in double quotes", text))?;
        self.charge(times.saturating_mul(text.len().max(1)))?;
        if !text.contains("${count}") {
            return Ok(text.repeat(times));
        }
        Ok((1..=times).map(|count| text.replace("${count}", &count.to_string())).collect())
    }
}

fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_part)
}

fn unquoted(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

fn bracketed(text: &str) -> Option<&str> {
    text.strip_prefix('[')?.strip_suffix(']')
}

/// `FIRST LAST`, `FIRST LAST STEP`, `[FIRST..LAST]` or `[a, b, c]`.
pub fn loop_values(text: &str) -> Result<Vec<String>, String> {
    let values = match (dotted_range(text, MAX_LOOP_TURNS), bracketed(text)) {
        (Some(values), _) => values?,
        (None, Some(items)) => {
            items.split(',').map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect()
        }
        (None, None) => spaced_range(text, MAX_LOOP_TURNS)?,
    };
    match values.len() as u64 {
        0 => Err("the loop has no values, so its steps would never run".into()),
        1..=MAX_LOOP_TURNS => Ok(values),
        _ => Err(format!("the loop has more values than the limit of {MAX_LOOP_TURNS}")),
    }
}

fn dotted_range(text: &str, most: u64) -> Option<Result<Vec<String>, String>> {
    let (first, last) = bracketed(text)?.split_once("..")?;
    let is_integer =
        |text: &str| text.trim().trim_start_matches('-').bytes().all(|it| it.is_ascii_digit());
    (is_integer(first) && is_integer(last))
        .then(|| range(number(first.trim())?, number(last.trim())?, 1, most))
}

fn spaced_range(text: &str, most: u64) -> Result<Vec<String>, String> {
    match text.split_whitespace().collect_vec()[..] {
        [first, last] => range(number(first)?, number(last)?, 1, most),
        [first, last, step] => range(number(first)?, number(last)?, number(step)?, most),
        _ => Err(expected("a first and a last number, and perhaps a step", text)),
    }
}

fn range(first: i64, last: i64, step: usize, most: u64) -> Result<Vec<String>, String> {
    if step == 0 || last < first {
        return Err("a range runs upwards, by a step of 1 or more".into());
    }
    if last.abs_diff(first) / step as u64 >= most {
        return Err(format!("the range has more values than the limit of {most}"));
    }
    Ok((first..=last).step_by(step).map(|value| value.to_string()).collect())
}
