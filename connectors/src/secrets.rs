//! What may be secret on the command line, and how it is kept out of all that gdbfuzz shows.
//!
//! Nothing tells a password from another word, so a word is hidden unless it is known to be none.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use gdbfuzz_case::Failure;
use gdbfuzz_graph::{Table, Value};
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use crate::Settings;

/// Stands for a secret.
pub const HIDDEN: &str = "***";
/// Hiding shorter words would leave little of a log.
const SHORTEST: usize = 4;
/// Text of this length is not met by chance, so it is hidden inside other words and in rows too.
const DISTINCTIVE: usize = 8;

/// Whether the value of an engine option may be a secret.
pub(crate) fn may_be_secret(key: &str, value: &str, is_tuning: bool) -> bool {
    let is_switch = ["true", "false", "yes", "no"].iter().any(|it| it.eq_ignore_ascii_case(value));
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    !is_switch && (names_a_secret(key) || !(is_tuning || is_number || value.len() < SHORTEST))
}

pub(crate) fn names_a_secret(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["pass", "pwd", "secret", "token", "credential"].iter().any(|part| key.contains(part))
        || ["key", "pin", "pw", "auth"].iter().any(|end| key.ends_with(end))
}

/// Hides secrets in what an engine or a shell says, as it may repeat what it was given.
#[derive(Clone, Default)]
pub struct Secrets {
    in_messages: Option<Regex>,
    in_rows: Option<Regex>,
}

impl Secrets {
    /// The value of an engine option is a secret unless it is among those that are `shown`.
    pub(crate) fn of(settings: &Settings, shown: &[(String, String)]) -> Secrets {
        let options = settings.engine_options.iter().filter(|option| !shown.contains(option));
        let mut values = options.map(|(_, value)| value.clone()).collect_vec();
        let mut words = values.iter().flat_map(|value| pieces(value)).collect_vec();
        values.extend(settings.password.iter().map(|password| password.0.clone()));
        if let Some((login, _)) = settings.url.as_ref().and_then(|url| url.rsplit_once('@')) {
            let login = login.split_once("://").map_or(login, |(_, login)| login);
            values.extend(login.split_once(':').into_iter().flat_map(|it| spellings(it.1)));
        }
        for command in [&settings.driver, &settings.launch, &settings.restart] {
            words.extend(command.iter().flat_map(|command| words_of_command(command)));
        }
        words.retain(|word| word.len() >= SHORTEST);
        Secrets {
            in_messages: any_of(words.iter().chain(&values)),
            in_rows: any_of(values.iter().filter(|value| value.len() >= DISTINCTIVE)),
        }
    }

    pub fn hide(&self, text: &str) -> String {
        self.in_messages.as_ref().map_or(text.into(), |it| it.replace_all(text, HIDDEN).into())
    }

    /// A statement can ask an engine for its settings.
    pub(crate) fn hide_in_answer(&self, answer: Result<Table, Failure>) -> Result<Table, Failure> {
        let mut table = answer.map_err(|Failure { kind, code, message }| Failure {
            kind,
            code: self.hide(&code),
            message: self.hide(&message),
        })?;
        if let Some(secrets) = &self.in_rows {
            for cell in table.rows.iter_mut().flatten() {
                *cell = hide_in_value(cell, secrets);
            }
        }
        Ok(table)
    }
}

fn hide_in_value(value: &Value, secrets: &Regex) -> Value {
    match value {
        Value::String(text) => Value::String(secrets.replace_all(text, HIDDEN).into()),
        Value::Opaque(text) => Value::Opaque(secrets.replace_all(text, HIDDEN).into()),
        Value::List(items) => Value::list(items.iter().map(|item| hide_in_value(item, secrets))),
        Value::Map(entries) => {
            let hidden = entries.iter().map(|(key, it)| (key.clone(), hide_in_value(it, secrets)));
            Value::Map(Arc::new(hidden.collect()))
        }
        other => other.clone(),
    }
}

fn any_of<'a>(words: impl Iterator<Item = &'a String>) -> Option<Regex> {
    let pattern = |word: &String| match regex::escape(word) {
        escaped if word.len() >= DISTINCTIVE => escaped,
        escaped => format!(r"(?-u:\b{{start-half}}){escaped}(?-u:\b{{end-half}})"),
    };
    // The first that matches wins, and a secret may begin with another.
    let words =
        words.filter(|word| !word.is_empty()).unique().sorted_by_key(|it| Reverse(it.len()));
    let pattern = words.map(pattern).join("|");
    let builder = regex::RegexBuilder::new(&pattern).size_limit(usize::MAX).build();
    builder.ok().filter(|_| !pattern.is_empty())
}

/// As written, as the shell passes them on, and from the variables that the command names.
fn words_of_command(command: &str) -> Vec<String> {
    let program = shlex::Shlex::new(command).next().filter(|word| !word.contains(['=', '$']));
    let command = &without_messages(command);
    let mut words = pieces(command);
    for after_dollar in command.split('$').skip(1) {
        let is_end = |each: char| !each.is_ascii_alphanumeric() && each != '_';
        let name = after_dollar.trim_start_matches('{').split(is_end).next().unwrap_or_default();
        if let Ok(value) = std::env::var(name) {
            words.extend(pieces(&value));
            words.push(value);
        }
    }
    for word in shlex::Shlex::new(command) {
        words.extend(pieces(&word));
        words.push(word);
    }
    words.retain(|word| Some(word) != program.as_ref() && !is_public(word));
    words
}

/// Leaves out the plain words that the command prints on purpose, so that it can explain itself.
fn without_messages(command: &str) -> String {
    static PRINTING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[;\n]|&&|\|\|)\s*(?:echo|printf)\s[^;&|\n]*").expect("a fixed pattern")
    });
    // What is piped, captured or written to a file may be on its way to a login.
    let plain = command.replace("||", "").replace(">&2", "");
    if plain.contains(['|', '`', '>']) || plain.contains("$(") || plain.contains("<(") {
        return command.into();
    }
    let is_gap = |each: char| each.is_whitespace() || "'\"".contains(each);
    let without_words = |printing: &Captures| -> String {
        let parts = printing[0].split_inclusive(is_gap);
        parts
            .map(|part| match part.trim_start_matches(char::is_alphabetic) {
                gap if gap.chars().all(is_gap) => gap,
                _ => part,
            })
            .collect()
    };
    PRINTING.replace_all(command, without_words).into()
}

/// The parts of `text` that a program may take by themselves, such as a URL's password.
fn pieces(text: &str) -> Vec<String> {
    let words = text.split(|each: char| each.is_whitespace() || "'\"`=;|&()<>".contains(each));
    let mut pieces = Vec::new();
    for word in words.filter(|word| !is_public(word)) {
        let after_flag = word.strip_prefix('-').and_then(|rest| rest.get(1..));
        let parts = word.split([':', '@', ',', '/', '?']).chain([word]).chain(after_flag);
        pieces.extend(parts.flat_map(spellings));
    }
    pieces
}

fn spellings(text: &str) -> [String; 2] {
    [text.into(), percent_decode_str(text).decode_utf8_lossy().into()]
}

/// The name of a long flag, or of a file that exists.
fn is_public(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|each| each.is_ascii_lowercase() || each == '-');
    word.strip_prefix("--").is_some_and(is_name)
        || (word.contains(['/', '.']) && Path::new(word).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_of_a_command_is_hidden_however_it_was_spelt() {
        for command in [
            "db --password hunter2",
            "db --password=hunter2",
            "db -phunter2",
            "PASSWORD=hunter2 db",
            "db hun'ter'\\2",
            "db bolt://ann:hunter%32@host/x",
            "sh -c 'db \"hunter2\"; exit'",
            r#"db '{"login":"hunter2"}'"#,
        ] {
            let secrets =
                Secrets::of(&Settings { driver: Some(command.into()), ..<_>::default() }, &[]);
            let hidden = secrets.hide("db: bad --password 'hunter2'.");
            assert_eq!(hidden, "db: bad --password '***'.", "{command}");
        }
    }

    #[test]
    fn a_word_that_the_command_only_prints_is_shown() {
        for (command, shown) in [
            ("test -f x || echo no licence >&2; exit 1", "licence"),
            ("echo no licence; db licence", "***"),
            ("echo licence | db", "***"),
            ("echo licence > login; db", "***"),
            ("db $(true; echo licence)", "***"),
            ("echo key=licence", "***"),
        ] {
            let secrets =
                Secrets::of(&Settings { launch: Some(command.into()), ..<_>::default() }, &[]);
            assert_eq!(secrets.hide("licence"), shown, "{command}");
        }
    }
}
