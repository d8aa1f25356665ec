//! The records of gdbfuzz 0.3.0 spell out commands and options that may hold a password.

use gdbfuzz_connectors::Settings;
use itertools::Itertools;

/// A record's flags for `--replay`, with a variable for each value that may be a secret.
pub(super) fn without_secrets(flags: &str) -> String {
    if flags.contains("${GDBFUZZ_") {
        return flags.into();
    }
    let words = shlex::split(flags).unwrap_or_default();
    let driver = words.iter().find(|word| *word == "--driver").cloned();
    let is_secret = |key: &str, value: &str| {
        let engine_options = vec![(key.to_string(), value.to_string())];
        let settings = Settings { driver: driver.clone(), engine_options, ..Settings::default() };
        settings.recorded_options() != settings.engine_options
    };
    let variable = |name: &str| {
        let name = name.replace(|each: char| !each.is_ascii_alphanumeric(), "_").to_uppercase();
        format!(r#""${{GDBFUZZ_{name}:?set it as it was in the run}}""#)
    };
    let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let (mut text, mut has_secrets) = (String::new(), false);
    for (flag, value) in words.iter().tuples() {
        let hidden = match (flag.as_str(), value.split_once('=')) {
            ("--driver" | "--launch" | "--restart", _) => Some(variable(&flag[2..])),
            ("--engine-option", Some((key, value))) if is_secret(key, value) => {
                Some(format!("{}={}", quoted(key), variable(key)))
            }
            _ => None,
        };
        has_secrets |= hidden.is_some();
        text += &format!(" {} {}", quoted(flag), hidden.unwrap_or_else(|| quoted(value)));
    }
    if has_secrets { text } else { flags.into() }
}
