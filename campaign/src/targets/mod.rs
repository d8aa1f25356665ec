//! Which engines a command tests.

mod reach;

use std::sync::Arc;
use std::time::Duration;

use gdbfuzz_case::Header;
use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_language::Language;

use crate::exit::Usage;
use crate::languages;

/// The engine that is tested if nothing names another.
pub const EMBEDDED_ENGINE: &str = "grafeo";

/// What the user has said of the engines. A file's header may supply the rest.
pub struct EngineChoice {
    /// Both engines are named as `-db` takes them.
    pub main: Option<String>,
    pub against: Option<String>,
    /// How to reach the main engine.
    pub settings: Settings,
    pub timeout: Timeout,
}

/// The engine under test, and the one that the differential oracle compares it with.
#[derive(Clone)]
pub struct Targets {
    pub main: Target,
    pub against: Option<Target>,
    timeout: Timeout,
}

/// The time that one statement may take.
#[derive(Clone, Copy)]
pub struct Timeout {
    /// Without it, the time depends on the engine.
    pub given: Option<Duration>,
    pub scale: f64,
}

impl Default for Timeout {
    fn default() -> Timeout {
        Timeout { given: None, scale: 1.0 }
    }
}

impl EngineChoice {
    /// The engines that the user named, or else those in a file's header, or else the embedded one.
    pub fn targets(&self, header: &Header) -> anyhow::Result<Targets> {
        // How to reach the user's server says nothing about the second engine.
        let second = Settings { engine_options: Vec::new(), ..self.settings.for_another_build() };
        let main = self.main_target(header, self.settings.clone())?;
        let against = match (&self.against, &header.against) {
            (Some(text), _) => Some(Target::parse(text, second)?),
            (None, Some(text)) => Some(Target::from_header(text, &[], second)?),
            (None, None) => None,
        };
        Ok(Targets { main, against, timeout: self.timeout })
    }

    fn main_target(&self, header: &Header, settings: Settings) -> anyhow::Result<Target> {
        let implied = settings.implied_engine();
        // With a dialect of its own, the user's engine is not the one that a case was recorded on.
        let recorded = header.engine.as_deref().filter(|text| {
            settings.dialect.is_none() || implied.is_none_or(|name| text.starts_with(name))
        });
        let mistake = |text: &str| Err(Usage(text.into()).into());
        match (&self.main, recorded, implied) {
            (Some(text), ..) => Ok(Target::parse(text, settings)?),
            (None, Some(text), _) => {
                Ok(Target::from_header(text, &header.engine_options, settings)?)
            }
            (None, None, Some(name)) => Ok(Target::parse(name, settings)?),
            _ if settings.is_external() => {
                mistake("say with -db which engine the server is, or describe it with --dialect")
            }
            _ if settings.dialect.is_some() => mistake(
                "say which engine the dialect describes, with --driver, --url or -db (-db model is the reference evaluator)",
            ),
            _ => Ok(Target::parse(EMBEDDED_ENGINE, settings)?),
        }
    }
}

impl Targets {
    /// The tester for the dialects as far as they are known with no engine running.
    pub fn tester(&self) -> Result<Arc<dyn Language>, Usage> {
        languages::tester(self.main.dialect(), self.against.as_ref().map(Target::dialect))
    }

    /// The header of a case file that was recorded on these engines.
    pub fn header(&self) -> Header {
        Header {
            engine: Some(self.main.to_string()),
            against: self.against.as_ref().map(ToString::to_string),
            engine_options: self.main.engine_options().to_vec(),
            origin: None,
        }
    }

    /// The embedded engine answers in microseconds, and a plain run should not fall silent for long.
    pub fn timeout(&self) -> Duration {
        let seconds = if self.main.engine_name() == EMBEDDED_ENGINE { 2 } else { 10 };
        self.timeout.given.unwrap_or(Duration::from_secs(seconds)).mul_f64(self.timeout.scale)
    }

    /// Puts another build under test, beside the same second engine.
    pub fn with_main(&self, main: Target) -> Targets {
        Targets { main, ..self.clone() }
    }

    /// The baseline that `-db` would call `text`. It gets the options of the same engine, but not
    /// the way to the user's own server.
    pub fn baseline(&self, text: &str) -> anyhow::Result<Targets> {
        let settings = Settings { dialect: None, ..self.main.settings_for_another_build() };
        let mut main =
            Target::parse(text, Settings { engine_options: Vec::new(), ..settings.clone() })?;
        if main.engine_name() == self.main.engine_name() {
            main = Target::parse(text, settings)?;
        }
        languages::ensure_same_language(&self.main.dialect(), &main.dialect())?;
        Ok(self.with_main(main))
    }
}
