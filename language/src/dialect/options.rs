//! The settings of an engine that must change no answer.

use gdbfuzz_case::ServerOption;
use serde::{Deserialize, Serialize};

/// A setting, and the values that an iteration may give it.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct OptionValues {
    name: Word,
    values: Vec<Word>,
}

/// A setting under which the engine chooses other plans, and the value that it has otherwise.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PlanOption {
    name: Word,
    value: Word,
    usual: Word,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String")]
struct Word(String);

impl TryFrom<String> for Word {
    type Error = String;

    fn try_from(text: String) -> Result<Word, String> {
        if !ServerOption::is_word(&text) {
            return Err(format!(
                "an option has only letters, digits, '.', '_' and '-', not {text:?}"
            ));
        }
        Ok(Word(text))
    }
}

fn option(name: &Word, value: &Word) -> ServerOption {
    ServerOption { name: name.0.clone(), value: value.0.clone() }
}

impl OptionValues {
    /// The one option of the reference evaluator, which does nothing.
    pub fn of_the_model() -> OptionValues {
        OptionValues { name: Word("threshold".into()), values: vec![Word("1".into())] }
    }

    pub fn each(&self) -> Vec<ServerOption> {
        self.values.iter().map(|value| option(&self.name, value)).collect()
    }
}

impl PlanOption {
    pub fn on(&self) -> ServerOption {
        option(&self.name, &self.value)
    }

    pub fn off(&self) -> ServerOption {
        option(&self.name, &self.usual)
    }
}
