//! The errors that an engine may give without being at fault.

use gdbfuzz_case::{Failure, FailureKind};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// One entry of an allow-list. It matches an error that fits both its code and its text.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "RuleEntry", into = "RuleEntry")]
pub struct ErrorRule {
    code: Option<String>,
    text: Option<Regex>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct RuleEntry {
    code: Option<String>,
    text: Option<String>,
}

impl TryFrom<RuleEntry> for ErrorRule {
    type Error = String;

    fn try_from(entry: RuleEntry) -> Result<ErrorRule, String> {
        ErrorRule::new(entry.code, entry.text)
    }
}

impl From<ErrorRule> for RuleEntry {
    fn from(rule: ErrorRule) -> RuleEntry {
        RuleEntry { code: rule.code, text: rule.text.map(|text| text.as_str().into()) }
    }
}

impl ErrorRule {
    pub fn new(code: Option<String>, text: Option<String>) -> Result<ErrorRule, String> {
        let text =
            text.as_deref().map(Regex::new).transpose().map_err(|error| error.to_string())?;
        if code.is_none() && text.as_ref().is_none_or(|text| text.is_match("")) {
            return Err("a rule needs a code or a text, or it would allow every error".into());
        }
        Ok(ErrorRule { code, text })
    }

    pub fn matches(&self, code: &str, message: &str) -> bool {
        self.code.as_ref().is_none_or(|own| own == code)
            && self.text.as_ref().is_none_or(|text| text.is_match(message))
    }

    /// An error that neither list allows is internal, whoever the engine blames for it.
    pub fn classify(expected: &[Self], refusals: &[Self], code: &str, message: &str) -> Failure {
        let allows = |rules: &[ErrorRule]| rules.iter().any(|rule| rule.matches(code, message));
        let kind = if allows(expected) {
            FailureKind::Expected
        } else if allows(refusals) {
            FailureKind::Refused
        } else {
            FailureKind::Internal
        };
        Failure { kind, code: code.into(), message: message.into() }
    }
}
