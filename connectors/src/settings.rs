use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// How to reach or start an engine. Only the command line fills this in, never a case file.
#[derive(Clone)]
pub struct Settings {
    /// A server that the user runs. It may hold a user and a password, and its scheme turns TLS on.
    pub url: Option<String>,
    pub user: Option<String>,
    pub password: Option<Password>,
    /// Neo4j's database name, or Redis's database number.
    pub database: Option<String>,
    /// A PEM file with the authority that signed the server's certificate.
    pub tls_ca: Option<PathBuf>,
    /// Whether a database at `url` that holds data or indexes may be emptied.
    pub wipe: bool,
    /// A shell command that runs a server in the foreground, with `{port}` and `{dir}` filled in.
    pub launch: Option<String>,
    /// A shell command that revives the server at `url`.
    pub restart: Option<String>,
    pub engine_options: Vec<(String, String)>,
    /// In bytes. `None` lifts the cap, as a sanitizer build needs.
    pub memory_cap: Option<u64>,
    /// How long a server may take to start, or the one at `url` to come back.
    pub server_wait: Duration,
    /// The program whose `main` calls `serve_if_child`, if not the current one (as in a test).
    pub executable: Option<PathBuf>,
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
            launch: None,
            restart: None,
            engine_options: Vec::new(),
            memory_cap: Some(2 << 30),
            server_wait: Duration::from_secs(180),
            executable: None,
        }
    }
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
