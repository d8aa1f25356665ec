use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::{AnyDialect, Error};

/// How to reach or start an engine. Only the command line fills this in, never a case file.
#[derive(Clone)]
pub struct Settings {
    /// A server that the user runs. It may hold a user and a password, and its scheme turns TLS on.
    pub url: Option<String>,
    pub user: Option<String>,
    pub password: Option<Password>,
    /// Neo4j's database name, Redis's database number, or a Gremlin server's traversal source.
    pub database: Option<String>,
    /// A PEM file with the authority that signed the server's certificate.
    pub tls_ca: Option<PathBuf>,
    /// Whether a database at `url` that holds data or indexes may be emptied.
    pub wipe: bool,
    /// Whether the data at `url` is only read. The engine itself must refuse every write.
    pub read_only: bool,
    /// Whether a Gremlin server may be sent any Groovy, and not only plain Gremlin.
    pub allow_groovy: bool,
    /// A shell command that runs a server in the foreground, with `{port}` and `{dir}` filled in.
    pub launch: Option<String>,
    /// A shell command that revives the server at `url`.
    pub restart: Option<String>,
    /// A shell command that speaks the driver protocol, in place of the engine's own connector.
    pub driver: Option<String>,
    /// From the user's file, in place of the engine's own.
    pub dialect: Option<AnyDialect>,
    pub engine_options: Vec<(String, String)>,
    /// The folders of the case and its data sets, without links. Statements may read them.
    pub readable: Vec<PathBuf>,
    /// From `--allow-path`, without links. Statements may read and write them.
    pub allowed: Vec<PathBuf>,
    /// In bytes. `None` lifts the cap.
    pub memory_cap: Option<u64>,
    /// How long a server may take to start, or the one at `url` to come back.
    pub server_wait: Duration,
    /// The program whose `main` calls `serve_if_child`, if not the current one (as in a test).
    pub executable: Option<PathBuf>,
    pub role: Option<Role>,
}

/// Where an engine runs, which decides the flags that apply to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hosting {
    BuiltIn,
    /// A server that gdbfuzz can install, and that a user can build, launch or run.
    Installable,
    /// A library that gdbfuzz can install and a user can build. It runs behind a driver.
    Library,
    /// A server that only the user can launch or run.
    External,
}

/// A server's part in a cluster that gdbfuzz starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It keeps each write on disk before it answers.
    Primary,
    /// It follows the primary that this port on loopback leads to.
    Replica { port: u16 },
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            url: None,
            user: None,
            password: None,
            database: None,
            tls_ca: None,
            wipe: false,
            read_only: false,
            allow_groovy: false,
            launch: None,
            restart: None,
            driver: None,
            dialect: None,
            engine_options: Vec::new(),
            readable: Vec::new(),
            allowed: Vec::new(),
            memory_cap: Some(2 << 30),
            server_wait: Duration::from_secs(180),
            executable: None,
            role: None,
        }
    }
}

impl Settings {
    /// The same limits and options for a build that gdbfuzz starts by itself, such as a baseline.
    pub fn for_another_build(&self) -> Settings {
        Settings {
            engine_options: self.engine_options.clone(),
            allow_groovy: self.allow_groovy,
            readable: self.readable.clone(),
            allowed: self.allowed.clone(),
            memory_cap: self.memory_cap,
            server_wait: self.server_wait,
            executable: self.executable.clone(),
            ..Settings::default()
        }
    }

    /// Whether gdbfuzz starts the server, and chooses the folder that it imports from.
    pub(crate) fn leave_imports_to_gdbfuzz(&self) -> bool {
        !self.is_external()
            && !self.engine_options.iter().any(|(key, _)| key.to_lowercase().contains("import"))
    }

    /// Whether the user, and not gdbfuzz, chooses the program that answers.
    pub fn is_external(&self) -> bool {
        self.is_server() || self.driver.is_some()
    }

    pub(crate) fn is_server(&self) -> bool {
        self.url.is_some() || self.launch.is_some()
    }

    /// The engine that needs no naming, since a driver, a URL or a dialect file stands for it.
    pub fn implied_engine(&self) -> Option<&'static str> {
        if self.driver.is_some() {
            return Some("driver");
        }
        let url = self.url.as_deref().unwrap_or_default().trim().to_lowercase();
        let scheme = url.split_once("://").map_or("", |(scheme, _)| scheme);
        let starts = |start| scheme.starts_with(start);
        match self.dialect.as_ref().filter(|_| self.is_server()) {
            Some(AnyDialect::Gremlin(_)) => Some("gremlin"),
            _ if starts("redis") => Some("redis"),
            _ if starts("postgres") => Some("age"),
            Some(AnyDialect::Cypher(_)) => Some("bolt"),
            None if starts("bolt") || starts("neo4j") => Some("bolt"),
            None => starts("ws").then_some("gremlin"),
        }
    }

    /// Refuses a flag that would otherwise be ignored.
    pub(crate) fn check(
        &self,
        name: &str,
        hosting: Hosting,
        built_in: &AnyDialect,
    ) -> Result<(), Error> {
        let is_driven = self.driver.is_some();
        let is_users = self.is_server() || (hosting == Hosting::External && !is_driven);
        let is_cypher = |dialect: &AnyDialect| dialect.cypher().is_some();
        let mistakes_language = self.dialect.as_ref().is_some_and(|own| {
            !is_driven && name != "model" && is_cypher(own) != is_cypher(built_in)
        });
        let has_options = !self.engine_options.is_empty();
        let mistake = if self.read_only && self.url.is_none() {
            "--read-only needs --url: an engine that gdbfuzz starts holds no data to read".into()
        } else if self.read_only && self.wipe {
            "--read-only takes no --wipe, which would delete the data".into()
        } else if self.read_only && self.restart.is_some() {
            "--read-only takes no --restart: a restart can lose what the server has not saved"
                .into()
        } else if is_driven && self.is_server() {
            "--driver takes no --url or --launch: the driver reaches its engine itself".into()
        } else if self.driver.as_ref().is_some_and(|command| command.trim().is_empty()) {
            "--driver needs a command".into()
        } else if mistakes_language {
            format!("{name} does not speak the language of the dialect file")
        } else if hosting == Hosting::Library && is_users {
            format!(
                "{name} is a library, and takes no --url or --launch: name your own build as {name}@./venv"
            )
        } else if hosting == Hosting::BuiltIn && !is_driven && (is_users || has_options) {
            format!(
                "{name} is built in, and takes no --url, --launch or --engine-option: \
                 name a server with -db"
            )
        } else if self.url.is_some() && self.launch.is_some() {
            "pass --url or --launch, not both".into()
        } else if self.restart.is_some() && (!is_users || self.launch.is_some()) {
            "--restart needs --url: gdbfuzz restarts the servers that it starts".into()
        } else if self.launch.as_ref().is_some_and(|command| !command.contains("{port}")) {
            "the --launch command needs {port}, the port on which the server must listen".into()
        } else if is_users && has_options {
            "--engine-option is for a server that gdbfuzz configures: \
             with --url or --launch, set the option on the server"
                .into()
        } else if !is_users && (self.database.is_some() || self.tls_ca.is_some()) {
            "a database name or a certificate needs --url".into()
        } else if self.engine_options.iter().any(|(key, _)| !is_plain_name(key)) {
            // What stands in place of a name may be a secret.
            "an engine option is KEY=VALUE, and its key has only letters, digits, ., _ and -".into()
        } else if let Some((key, _)) = self.engine_options.iter().find(|it| !is_one_value(&it.1)) {
            format!("the engine option {key:?} needs =VALUE, on one line and not starting with --")
        } else {
            return Ok(());
        };
        Err(Error::Usage(mistake))
    }
}

fn is_plain_name(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_alphabetic())
        && key.chars().all(|each| each.is_ascii_alphanumeric() || "._-".contains(each))
}

/// Whether it stays one value, on a command line and in a configuration file.
fn is_one_value(value: &str) -> bool {
    !value.is_empty() && !value.starts_with("--") && !value.contains(char::is_control)
}

/// Text that does not show in debug output.
#[derive(Clone, PartialEq, Eq)]
pub struct Password(pub(crate) String);

impl From<String> for Password {
    fn from(text: String) -> Password {
        Password(text)
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("***")
    }
}
