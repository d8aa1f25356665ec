//! What every engine offers, and the target: one of them, in one build, and how to reach it.

use std::fmt;
use std::path::PathBuf;

use async_trait::async_trait;
use gdbfuzz_cypher::Feature;

use crate::process::{MemoryCap, Oversight};
use crate::settings::Hosting;
use crate::{AnyDialect, Error, Profile, Role, Secrets, Server, Settings, Shell, cache};

/// Stands for the version in the header of a case recorded with `--url`, `--launch` or `--driver`.
pub(crate) const EXTERNAL: &str = "external";

/// The names of the dialects that no release has been held to.
const OPEN_CYPHER: &str = "opencypher-9";
pub(crate) const FALKORDB_IN_RUST: &str = "falkordb-rust";

#[async_trait]
pub(crate) trait Engine: Sync {
    /// As `-db` takes it.
    fn name(&self) -> &'static str;

    /// Another name that `-db` takes.
    fn alias(&self) -> Option<&'static str> {
        None
    }

    fn is_called(&self, name: &str) -> bool {
        self.alias().into_iter().chain([self.name()]).any(|own| own.eq_ignore_ascii_case(name))
    }

    fn hosting(&self) -> Hosting;

    /// The versions that it has a dialect for, oldest first.
    fn versions(&self) -> Vec<String>;

    /// The versions that its registry has, oldest first. It may take seconds to ask.
    fn releases(&self) -> Result<Vec<String>, Error> {
        Ok(self.versions())
    }

    /// Whether it can be installed in a version that `versions` does not list.
    fn takes_unlisted_version(&self, _version: &str) -> bool {
        false
    }

    fn default_version(&self) -> Option<String> {
        self.versions().pop()
    }

    /// The dialects that it brings, oldest first.
    fn dialects(&self) -> &'static [AnyDialect] {
        &[]
    }

    /// The dialect of a version, or of a build whose version is not known.
    fn dialect(&self, version: Option<&str>) -> AnyDialect;

    /// Whether a build that the user brings may turn out to be one that no dialect describes.
    fn has_undescribed_builds(&self) -> bool {
        false
    }

    /// Whether several workers can each have a database of their own on one server.
    fn shares_a_server(&self) -> bool {
        false
    }

    /// Whether a case file may set this option: it must not load code, move files or open ports.
    fn is_harmless_option(&self, _key: &str) -> bool {
        false
    }

    /// Whether a case file may set this option to this value, which must name no file or server.
    fn is_tuning(&self, key: &str, value: &str) -> bool {
        let is_plain = |each: char| each.is_ascii_alphanumeric() || "._-+%,".contains(each);
        self.is_harmless_option(key) && value.chars().all(is_plain) && !value.contains("..")
    }

    /// The option without which its store does not outlast its process, if there is one.
    fn persistence(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// Whether it never writes in the folder that this option names, which may then hold files.
    fn only_reads(&self, _key: &str) -> bool {
        false
    }

    /// Whether it is the reference evaluator, which only speaks an engine's dialect and has just
    /// the departures that this lists.
    fn is_evaluator(&self) -> bool {
        false
    }

    /// Whether the builds that gdbfuzz starts get the memory cap as the limit of a Java heap.
    fn runs_on_java(&self) -> bool {
        false
    }

    /// How its own shell takes a finding, where that differs from the others of its language.
    fn shell(&self) -> Option<&'static dyn Shell> {
        None
    }

    /// Fault experiments run on an engine that has this.
    fn profile(&self) -> Option<&'static Profile> {
        None
    }

    /// Returns where the version now is, or `None` if there is nothing to install.
    async fn install(&self, _version: &str) -> Result<Option<PathBuf>, Error> {
        Ok(None)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error>;
}

/// Displays as the `-db` text that names it, fit for a case file's header.
#[derive(Clone)]
pub struct Target {
    pub(crate) engine: &'static dyn Engine,
    /// The engine that starts it, which is the driver's where the user names one.
    pub(crate) connector: &'static dyn Engine,
    pub(crate) build: Build,
    pub(crate) settings: Settings,
    pub(crate) recorded_options: Vec<(String, String)>,
}

#[derive(Clone)]
pub(crate) enum Build {
    Version(String),
    /// An absolute path.
    Local(PathBuf),
    /// Whatever `--url` reaches, or `--launch` or `--driver` starts. A version that the user named picks the
    /// dialect, in place of the one that the server reports.
    External(Option<String>),
    /// The engine has no versions to choose from.
    Only,
}

impl Target {
    /// The same, with statements that may also read these folders, whose paths hold no links.
    pub fn reading(mut self, folders: &[PathBuf]) -> Target {
        if !self.is_external() {
            self.settings.readable.extend_from_slice(folders);
        }
        self
    }

    pub fn readable(&self) -> &[PathBuf] {
        &self.settings.readable
    }

    /// Its dialect, options and limits, for another build that gdbfuzz starts.
    pub fn settings_for_another_build(&self) -> Settings {
        Settings { dialect: self.settings.dialect.clone(), ..self.settings.for_another_build() }
    }

    pub fn secrets(&self) -> Secrets {
        Secrets::of(&self.settings, &self.recorded_options)
    }

    pub(crate) fn oversight(&self) -> Oversight {
        let is_heap = self.engine.runs_on_java() && !self.is_external();
        let cap =
            self.settings.memory_cap.map(if is_heap { MemoryCap::Heap } else { MemoryCap::Used });
        Oversight { cap, secrets: self.secrets(), settings: self.settings.clone() }
    }

    pub(crate) fn only_reads(&self, option: &str) -> bool {
        self.engine.only_reads(option)
    }

    /// The same build as a node of a cluster.
    pub fn in_role(&self, role: Role) -> Target {
        Target { settings: Settings { role: Some(role), ..self.settings.clone() }, ..self.clone() }
    }

    /// The same build with a store on disk, where that is a matter of an option which the user has not set.
    pub fn persistent(&self) -> Target {
        let mut target = self.clone();
        if let Some((key, value)) = self.engine.persistence().filter(|_| !self.is_external())
            && self.settings.engine_options.iter().all(|(given, _)| given != key)
        {
            target.settings.engine_options.push((key.into(), value.into()));
            target.recorded_options.push((key.into(), value.into()));
        }
        target
    }

    /// Whether the user, and not gdbfuzz, starts or configures it.
    pub fn is_external(&self) -> bool {
        matches!(self.build, Build::External(_))
    }

    /// The features that gdbfuzz cannot use on this build, each with the reason.
    pub fn features_out_of_reach(&self) -> Vec<(String, &'static str)> {
        let (files, options) = (Feature::LoadCsv.to_string(), Feature::ServerOptions.to_string());
        let mut features = Vec::new();
        if !self.settings.leave_imports_to_gdbfuzz() {
            features.push((files, "gdbfuzz cannot give this server a file"));
        }
        if self.settings.is_server() {
            features.push((options, "gdbfuzz changes no option of a server that you run"));
        }
        features
    }

    pub fn is_read_only(&self) -> bool {
        self.settings.read_only
    }

    /// Whether it is part of gdbfuzz.
    pub fn is_built_in(&self) -> bool {
        self.engine.hosting() == Hosting::BuiltIn
    }

    /// Whether it is the reference evaluator, whose departures are no faults and need no probe.
    pub fn is_evaluator(&self) -> bool {
        self.engine.is_evaluator()
    }

    pub fn engine_name(&self) -> &'static str {
        self.engine.name()
    }

    pub fn profile(&self) -> Option<&'static Profile> {
        self.engine.profile()
    }

    /// As they may be shown and recorded: see [`Settings::recorded_options`].
    pub fn engine_options(&self) -> &[(String, String)] {
        &self.recorded_options
    }

    /// The dialect as far as it is known with no engine running. Prefer [`Server::dialect`].
    pub fn dialect(&self) -> AnyDialect {
        self.dialect_for(None)
    }

    /// A file or a version that the user named counts before the version that the engine reports.
    pub(crate) fn dialect_for(&self, reported: Option<&str>) -> AnyDialect {
        let built_in = || self.engine.dialect(self.version().or(reported));
        self.settings.dialect.clone().unwrap_or_else(built_in)
    }

    /// The same engine under another dialect.
    pub fn with_dialect(&self, dialect: AnyDialect) -> Target {
        let settings = Settings { dialect: Some(dialect), ..self.settings.clone() };
        Target { settings, ..self.clone() }
    }

    /// Whether the user has given a file for its dialect.
    pub fn has_own_dialect(&self) -> bool {
        self.settings.dialect.is_some()
    }

    /// Whether only the running engine can tell if it [lacks a dialect](Self::lacks_a_dialect).
    pub fn may_lack_a_dialect(&self) -> bool {
        self.engine.has_undescribed_builds() && !self.has_own_dialect() && self.version().is_none()
    }

    /// Whether `dialect` is only the nearest that gdbfuzz has, and should be corrected by a probe.
    pub fn lacks_a_dialect(&self, dialect: &AnyDialect) -> bool {
        let is_unlisted = |version: &str| !self.engine.versions().iter().any(|it| it == version);

        !self.has_own_dialect()
            && !self.is_evaluator()
            && (self.version().is_some_and(is_unlisted)
                || [OPEN_CYPHER, FALKORDB_IN_RUST].contains(&dialect.name()))
    }

    /// The dialect that it would have without the user's file.
    pub fn built_in_dialect(&self) -> AnyDialect {
        self.engine.dialect(self.version())
    }

    pub(crate) fn version(&self) -> Option<&str> {
        match &self.build {
            Build::Version(version) => Some(version),
            Build::External(version) => version.as_deref(),
            Build::Local(_) | Build::Only => None,
        }
    }

    /// Whether each call of `start` gives a database of its own, as several workers need.
    pub fn allows_several_workers(&self) -> bool {
        self.settings.url.is_none() || self.engine.shares_a_server()
    }

    /// Whether it is a release that is in the cache folder.
    pub fn is_installed(&self) -> bool {
        matches!(&self.build, Build::Version(it) if cache::holds(&format!("{}-{it}", self.engine_name())))
    }

    /// Returns where the build now is, or `None` if there is nothing to install.
    pub async fn install(&self) -> Result<Option<PathBuf>, Error> {
        match &self.build {
            Build::Version(version) => self.engine.install(version).await,
            Build::Local(path) => Ok(Some(path.clone())),
            Build::External(_) | Build::Only => Ok(None),
        }
    }

    /// Installs the build if need be, starts or reaches it, and waits until it answers.
    pub async fn start(&self) -> Result<Box<dyn Server>, Error> {
        let server = self.connector.start(self).await?;
        if let Build::Local(path) = &self.build
            && let Err(error) = cache::trust(path)
        {
            tracing::warn!(%error, "cases recorded on this build will need -db to replay");
        }
        Ok(server)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.engine.name();
        match &self.build {
            Build::Version(version) => write!(f, "{name}@{version}"),
            Build::Local(path) => write!(f, "{name}@{}", path.display()),
            Build::External(_) => write!(f, "{name}@{EXTERNAL}"),
            Build::Only => f.write_str(name),
        }
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
