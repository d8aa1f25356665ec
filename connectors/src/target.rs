//! Which engine and build to test, and how to reach it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use gdbfuzz_cypher::Dialect;

use crate::engine::{ENGINES, Engine};
use crate::{Error, Server, Settings};

/// Displays as the `-db` text that names it, fit for a case file's header.
#[derive(Clone)]
pub struct Target {
    engine: &'static dyn Engine,
    version: Option<String>,
    pub(crate) settings: Settings,
}

impl Target {
    /// From what the user typed after `-db`.
    pub fn parse(text: &str, settings: Settings) -> Result<Target, Error> {
        let engine = ENGINES.iter().find(|engine| engine.name() == text);
        let engine = *engine.ok_or_else(|| Error::Usage(format!("unknown engine {text:?}")))?;
        Ok(Target { engine, version: engine.default_version(), settings })
    }

    /// From a case file's header, which anyone may have written.
    pub fn from_header(
        text: &str,
        options: &[(String, String)],
        mut settings: Settings,
    ) -> Result<Target, Error> {
        settings.engine_options.extend_from_slice(options);
        Target::parse(text, settings)
    }

    pub fn engine_name(&self) -> &'static str {
        self.engine.name()
    }

    pub fn engine_options(&self) -> &[(String, String)] {
        &self.settings.engine_options
    }

    /// The dialect as far as it is known with no engine running. Prefer [`Server::dialect`].
    pub fn dialect(&self) -> Arc<Dialect> {
        self.engine.dialect(self.version.as_deref())
    }

    /// Whether each call of `start` gives a database of its own, as several workers need.
    pub fn allows_several_workers(&self) -> bool {
        true
    }

    /// Every version of this engine that gdbfuzz can install, oldest first.
    pub fn installable_versions(&self) -> Vec<Target> {
        let at = |version| Target { version: Some(version), ..self.clone() };
        self.engine.versions().into_iter().map(at).collect()
    }

    /// Returns where the build now is, or `None` if there is nothing to install.
    pub async fn install(&self) -> Result<Option<PathBuf>, Error> {
        self.engine.install(self.version.as_deref().unwrap_or_default()).await
    }

    /// Installs the build if need be, starts or reaches it, and waits until it answers.
    pub async fn start(&self) -> Result<Box<dyn Server>, Error> {
        self.engine.start(self).await
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.engine.name())?;
        self.version.iter().try_for_each(|version| write!(f, "@{version}"))
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
