//! From `-db`, or the header of a case file, to a target.

use std::path::Path;

use crate::registry::{ENGINES, engine_names};
use crate::secrets::may_be_secret;
use crate::settings::Hosting;
use crate::target::{Build, EXTERNAL, Engine};
use crate::{Error, HIDDEN, Settings, Target, cache, driver};

const LATEST: &str = "latest";

fn usage<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Usage(message.into()))
}

impl Target {
    /// From what the user typed after `-db`.
    pub fn parse(text: &str, settings: Settings) -> Result<Target, Error> {
        let (name, build) = match text.trim().split_once('@') {
            Some((name, build)) => (name, Some(build)),
            None => (text.trim(), None),
        };
        let Some(&engine) = ENGINES.iter().find(|each| each.is_called(name)) else {
            return usage(format!("unknown engine {name:?}: use {}", engine_names().join(", ")));
        };
        settings.check(engine.name(), engine.hosting(), &engine.dialect(None))?;
        Ok(Target::new(engine, parse_build(engine, build, &settings)?, settings))
    }

    fn new(engine: &'static dyn Engine, build: Build, settings: Settings) -> Target {
        let connector = if settings.driver.is_some() { &driver::Driver } else { engine };
        let recorded_options = settings.recorded_options();
        Target { engine, connector, build, settings, recorded_options }
    }

    /// From a case file's header, which anyone may have written. It cannot make gdbfuzz run a
    /// build that the user never named, or set an option that could run code or reach other data.
    pub fn from_header(
        text: &str,
        options: &[(String, String)],
        mut settings: Settings,
    ) -> Result<Target, Error> {
        let not_given = |(key, _): &&(String, String)| {
            !settings.engine_options.iter().any(|(given, _)| given == key)
        };
        let recorded: Vec<_> = options.iter().filter(not_given).cloned().collect();
        if !settings.is_external() {
            settings.engine_options.extend_from_slice(&recorded);
        }
        let target = Target::parse(text, settings)?;
        let harmful = recorded.iter().find(|(key, value)| !target.engine.is_tuning(key, value));
        match (&target.build, harmful) {
            // Only a driver takes options, and only its own.
            (Build::External(_), _)
                if target.settings.driver.is_some() && text.ends_with(EXTERNAL) =>
            {
                recorded.first().map_or(Ok(target), |(key, _)| usage(untrusted_option(key)))
            }
            (Build::External(_), _) => Ok(target),
            (_, Some((key, _))) => usage(untrusted_option(key)),
            (Build::Local(path), _) if !cache::is_trusted(path) => usage(format!(
                "the file names a local build that gdbfuzz has not run before: \
                 if you trust it, pass -db {:?}",
                target.to_string()
            )),
            _ => Ok(target),
        }
    }

    /// The versions of this engine that gdbfuzz has a dialect for and can start, oldest first.
    pub fn installable_versions(&self) -> Vec<Target> {
        self.at_versions(self.engine.versions())
    }

    /// Every release in this engine's registry that gdbfuzz can start, oldest first.
    pub fn releases(&self) -> Result<Vec<Target>, Error> {
        Ok(self.at_versions(releases_of(self.engine)?))
    }

    fn at_versions(&self, versions: Vec<String>) -> Vec<Target> {
        let at = |version| {
            Target::new(self.engine, Build::Version(version), self.settings_for_another_build())
        };
        versions.into_iter().filter(|_| self.settings.driver.is_none()).map(at).collect()
    }
}

fn releases_of(engine: &dyn Engine) -> Result<Vec<String>, Error> {
    let (mut releases, own) = (engine.releases()?, engine.versions());
    releases.retain(|it| own.contains(it) || engine.takes_unlisted_version(it));
    Ok(releases)
}

impl Settings {
    /// The engine options, with [`HIDDEN`] for each value that may be a secret.
    pub fn recorded_options(&self) -> Vec<(String, String)> {
        let mut options = self.engine_options.clone();
        for (key, value) in &mut options {
            let is_tuning =
                self.driver.is_none() && ENGINES.iter().any(|engine| engine.is_tuning(key, value));
            if may_be_secret(key, value, is_tuning) {
                *value = HIDDEN.into();
            }
        }
        options
    }
}

fn untrusted_option(key: &str) -> String {
    format!(
        "the file sets the engine option {key:?}, which only the command line may set: \
         if you trust it, pass it with --engine-option"
    )
}

fn parse_build(
    engine: &dyn Engine,
    text: Option<&str>,
    settings: &Settings,
) -> Result<Build, Error> {
    let name = engine.name();
    let versions = engine.versions();
    let version = text.and_then(|text| versions.iter().find(|v| v.eq_ignore_ascii_case(text)));
    let unlisted = text.filter(|text| engine.takes_unlisted_version(text)).map(String::from);
    let version = version.or(unlisted.as_ref());
    let is_external = settings.is_external() || engine.hosting() == Hosting::External;
    let is_path = |text: &str| {
        matches!(engine.hosting(), Hosting::Installable | Hosting::Library)
            && (text.contains('/') || Path::new(text).exists())
    };
    let is_latest = text.is_some_and(|it| it.eq_ignore_ascii_case(LATEST));
    if is_latest && !is_external && !engine.is_evaluator() {
        let why = "its registry has none that gdbfuzz can start".into();
        let newest = releases_of(engine)?.pop().map(Build::Version);
        return newest.ok_or(Error::Listing { what: name.into(), why });
    }
    match (text, version) {
        (_, Some(version)) if is_external => Ok(Build::External(Some(version.clone()))),
        (_, Some(version)) => Ok(Build::Version(version.clone())),
        (None | Some(EXTERNAL), _) if settings.is_external() => Ok(Build::External(None)),
        (None, _) => Ok(engine.default_version().map_or(Build::Only, Build::Version)),
        (Some(EXTERNAL), _) => usage(format!(
            "{name}@{EXTERNAL} stands for a server that --url reached, or that --launch or --driver \
             started: pass that flag again, with any --dialect, or choose a build with -db"
        )),
        (Some(path), _) if is_path(path) && is_external => Ok(Build::External(None)),
        (Some(path), _) if is_path(path) => local_build(path),
        (Some(text), _) if versions.is_empty() => {
            usage(format!("{name} takes no version, such as {text:?}"))
        }
        (Some(text), _) => {
            let others = match engine.hosting() {
                Hosting::Installable | Hosting::Library => ", latest, or another recent release",
                Hosting::BuiltIn | Hosting::External => "",
            };
            usage(format!(
                "{name} has no version {text:?} here: use {}{others}",
                versions.join(", ")
            ))
        }
    }
}

fn local_build(text: &str) -> Result<Build, Error> {
    // A shell does not expand a tilde that follows `@`.
    let in_home = text.strip_prefix("~/").zip(dirs::home_dir());
    let path = in_home.map_or_else(|| text.into(), |(rest, home)| home.join(rest));
    match std::path::absolute(path).and_then(|path| path.metadata().map(|_| path)) {
        Ok(path) if path.to_str().is_some_and(|path| !path.contains(char::is_control)) => {
            Ok(Build::Local(path))
        }
        Ok(path) => usage(format!("a case file cannot record the path {path:?}: rename it")),
        Err(error) => {
            usage(format!("cannot use the local build {text:?}: {error}. Choose a build with -db"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_option_that_is_known_to_be_no_secret_is_shown() {
        let is_secret = |key: &str, value: &str| {
            let engine_options = vec![(key.into(), value.into())];
            Settings { engine_options, ..Settings::default() }.recorded_options()[0].1 == HIDDEN
        };
        assert!(!is_secret("dbms.cypher.planner", "cost") && !is_secret("limit", "100000"));
        assert!(!is_secret("dbms.security.auth_enabled", "false"));
        assert!(is_secret("login", "hunter2") && is_secret("cache.password", "hunter2"));
        assert!(is_secret("storage.pin", "1234") && is_secret("query.source", "db://a:b@c"));
    }
}
