//! The flags that say which engine to test and how to reach it.

use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use bytesize::ByteSize;
use clap::Args;
use gdbfuzz_campaign::exit::Usage;
use gdbfuzz_campaign::targets::{EMBEDDED_ENGINE, EngineChoice, Timeout};
use gdbfuzz_connectors::{HIDDEN, Password, Settings, engine_names, read_dialect_file};

use super::{flags, parse_time, path_text, quoted};

/// A driver that is silent at its start has usually not flushed its output.
const DRIVER_WAIT: Duration = Duration::from_secs(30);
const PASSWORD_VARIABLE: &str = "GDBFUZZ_PASSWORD";

#[derive(Args)]
#[command(next_help_heading = "Engine")]
pub struct TargetArgs {
    #[arg(long, alias = "db", value_name = "DB", help = database_help())]
    database: Option<String>,
    /// A shell command that serves any engine through the driver protocol
    #[arg(long, value_name = "COMMAND")]
    driver: Option<String>,
    /// A file that describes the engine, as changes to a built-in dialect
    #[arg(long, value_name = "FILE")]
    dialect: Option<PathBuf>,
    /// A second engine or version, for the differential oracle
    #[arg(long, value_name = "DB")]
    against: Option<String>,
    /// A setting of the engine. Each case records it, but not a value that may be secret
    #[arg(long = "engine-option", value_name = "KEY=VALUE", value_parser = parse_option)]
    engine_options: Vec<(String, String)>,
}

#[derive(Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineArgs {
    #[command(flatten)]
    target: TargetArgs,
    /// The time that one statement may take. One that overruns gets twice as long, then is a hang
    /// [default: 10s, and 2s for the embedded engine]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// Multiplies --timeout and --server-wait, for debug and sanitizer builds
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = parse_scale)]
    timeout_scale: f64,
    /// The memory that an engine which gdbfuzz starts may use, or `none` [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory_cap)]
    memory_cap: Option<MemoryCap>,
    /// How long a server may take to start, or the one at --url to come back [default: 3m, and
    /// 30s for a driver]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    server_wait: Option<Duration>,
    /// A shell command that runs your build in the foreground, with {port} and {dir} filled in
    #[arg(long, value_name = "COMMAND", conflicts_with = "url")]
    launch: Option<String>,
    /// Send a Gremlin server any Groovy in the file. It can run any code, so you must trust the file
    #[arg(long)]
    allow_groovy: bool,
    /// A file or folder that the engine may read and write, beside the case's own. `/` lifts its confinement
    #[arg(long, value_name = "PATH", value_parser = parse_existing_path)]
    allow_path: Vec<PathBuf>,

    /// Test a server that you run, such as bolt://127.0.0.1:7687 or redis://127.0.0.1:6379
    #[arg(long, help_heading = "Your own server")]
    url: Option<String>,
    /// The user to log in as
    #[arg(long, value_name = "NAME", help_heading = "Your own server")]
    user: Option<String>,
    /// A file that holds the password [default: the variable GDBFUZZ_PASSWORD]
    #[arg(long, value_name = "FILE", help_heading = "Your own server")]
    password_file: Option<PathBuf>,
    /// Neo4j's database name, Redis's database number, or a Gremlin server's traversal source
    #[arg(long, value_name = "NAME", help_heading = "Your own server")]
    database_name: Option<String>,
    /// A PEM file with the authority behind the server's certificate (bolt+s://, rediss:// or wss://)
    #[arg(long, value_name = "FILE", help_heading = "Your own server")]
    tls_ca: Option<PathBuf>,
    /// Allow gdbfuzz to delete the data and indexes that the database holds
    #[arg(long, help_heading = "Your own server")]
    wipe: bool,
    /// A shell command that revives the server after a crash
    #[arg(long, value_name = "COMMAND", help_heading = "Your own server")]
    restart: Option<String>,
}

#[derive(Clone, Copy)]
struct MemoryCap(Option<u64>);

impl TargetArgs {
    /// Adds what these flags say to `settings`.
    pub fn engines(&self, settings: Settings) -> anyhow::Result<EngineChoice> {
        let settings = Settings {
            driver: self.driver.clone(),
            dialect: self.dialect.as_deref().map(read_dialect_file).transpose()?,
            engine_options: self.engine_options.clone(),
            ..settings
        };
        let (main, against) = (self.database.clone(), self.against.clone());
        Ok(EngineChoice { main, against, settings, timeout: Timeout::default() })
    }
}

impl EngineArgs {
    pub fn engines(&self) -> anyhow::Result<EngineChoice> {
        let timeout = Timeout { given: self.timeout, scale: self.timeout_scale };
        Ok(EngineChoice { timeout, ..self.target.engines(self.settings()?)? })
    }

    fn settings(&self) -> anyhow::Result<Settings> {
        let defaults = Settings::default();
        let usual_wait =
            if self.target.driver.is_some() { DRIVER_WAIT } else { defaults.server_wait };
        let server_wait = self.server_wait.unwrap_or(usual_wait);
        Ok(Settings {
            url: self.url.clone(),
            user: self.user.clone(),
            password: self.password()?,
            database: self.database_name.clone(),
            tls_ca: self.tls_ca.clone(),
            wipe: self.wipe,
            allow_groovy: self.allow_groovy,
            allowed: self.allow_path.clone(),
            launch: self.launch.clone(),
            restart: self.restart.clone(),
            memory_cap: self.memory_cap.map_or(defaults.memory_cap, |cap| cap.0),
            server_wait: server_wait.mul_f64(self.timeout_scale),
            ..defaults
        })
    }

    /// What `--replay` needs beside a case file, which does not say how to reach the engine and is
    /// not trusted with its options. Each flag comes after a space. What may hold a secret is left
    /// to a variable, and the shell names any that is not set.
    pub fn replay_flags(&self) -> String {
        let TargetArgs { database, driver, dialect, engine_options, .. } = &self.target;
        let is_own = driver.is_some() || self.url.is_some() || self.launch.is_some();
        let time = |time| humantime::format_duration(time).to_string();
        let cap = |MemoryCap(cap)| cap.map_or("none".into(), |bytes| bytes.to_string());
        let given = [
            ("database", database.clone().filter(|_| is_own)),
            ("dialect", path_text(dialect)),
            ("url", self.url.as_deref().map(without_password)),
            ("user", self.user.clone()),
            ("password-file", path_text(&self.password_file)),
            ("database-name", self.database_name.clone()),
            ("tls-ca", path_text(&self.tls_ca)),
            ("timeout", self.timeout.map(time)),
            ("timeout-scale", (self.timeout_scale != 1.0).then(|| self.timeout_scale.to_string())),
            ("memory-cap", self.memory_cap.map(cap)),
        ];
        let allowed =
            self.allow_path.iter().map(|it| ("allow-path", Some(it.display().to_string())));
        let mut text = flags(given.into_iter().chain(allowed));
        for (name, command) in [("driver", driver), ("launch", &self.launch)] {
            if command.is_some() {
                text += &format!(" --{name} {}", variable(name, &format!("the --{name} command")));
            }
        }
        if self.restart.is_some() {
            // Only a crash calls for it, so the command runs without.
            text += r#" ${GDBFUZZ_RESTART:+"--restart=$GDBFUZZ_RESTART"}"#;
        }
        let (driver, engine_options) = (driver.clone(), engine_options.clone());
        for (key, value) in
            (Settings { driver, engine_options, ..Settings::default() }).recorded_options()
        {
            let option = match value.as_str() {
                HIDDEN => format!("{key}={}", variable(&key, "the value of this option")),
                _ => quoted(&format!("{key}={value}")),
            };
            text += &format!(" --engine-option {option}");
        }
        text
    }

    pub(super) fn dialect_flag(&self) -> String {
        flags([("dialect", path_text(&self.target.dialect))])
    }

    fn password(&self) -> anyhow::Result<Option<Password>> {
        let Some(path) = &self.password_file else {
            return Ok(std::env::var(PASSWORD_VARIABLE).ok().map(Password::from));
        };
        let text = gdbfuzz_case::read_text(path)
            .map_err(|cause| Usage(cause.to_string()))
            .with_context(|| format!("cannot read the password from {}", path.display()))?;
        let line = text.lines().next().unwrap_or_default();
        Ok(Some(line.to_string().into()))
    }
}

/// A shell word for a variable that must be set. `name` has only letters, digits, dots and `_`.
fn variable(name: &str, meaning: &str) -> String {
    format!(r#""${{GDBFUZZ_{}:?set it to {meaning}}}""#, name.to_uppercase().replace('.', "_"))
}

fn without_password(url: &str) -> String {
    let Some((login, place)) = url.rsplit_once('@') else { return url.into() };
    let (scheme, login) = login.split_at(login.find("://").map_or(0, |at| at + "://".len()));
    match login.split(':').next().unwrap_or_default() {
        "" => format!("{scheme}{place}"),
        user => format!("{scheme}{user}@{place}"),
    }
}

fn database_help() -> String {
    format!(
        "Also spelt -db. One of {}, perhaps with @VERSION, @latest or @PATH [default: {EMBEDDED_ENGINE}]",
        engine_names().join(", ")
    )
}

/// `Settings::check` refuses a malformed one. An error here would have clap quote it.
fn parse_option(text: &str) -> Result<(String, String), Infallible> {
    let (key, value) = text.split_once('=').unwrap_or_default();
    Ok((key.into(), value.into()))
}

fn parse_existing_path(text: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(text)
}

fn parse_scale(text: &str) -> Result<f64, &'static str> {
    let scale = text.parse().ok().filter(|scale| (0.01..=1000.0).contains(scale));
    scale.ok_or("expected a number from 0.01 to 1000")
}

fn parse_memory_cap(text: &str) -> Result<MemoryCap, &'static str> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(MemoryCap(None));
    }
    let size: ByteSize = text.parse().map_err(|_| "expected a size such as 4GiB, or none")?;
    Ok(MemoryCap(Some(size.as_u64())))
}
