//! What a case asks of the engine besides running statements, and what that takes.

use std::fmt;
use std::mem::discriminant;
use std::time::Duration;

use gdbfuzz_graph::notation::Quoted;

use crate::Strike;

/// A step that acts on the engine, or on what surrounds it, and not through a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Control {
    /// Closes the database, and opens the same store again. Open transactions are lost.
    Reopen,
    /// Goes on with a new, empty database. Unlike a reset, it keeps the files.
    Renew,
    /// Lasts until the next reset.
    Set(Setting),
    /// Gives the engine a data file, which statements know by its bare name until the next reset.
    File {
        name: String,
        text: String,
    },
    /// A remark for whoever reads the results. Nothing is sent.
    Log(String),
    /// Runs the engine's own consistency checker on the store. Open transactions are lost.
    CheckStore,
    /// From here on each connection is a client, and they all run at once.
    Clients(Pacing),
    /// The experiment runs on a primary with so many replicas.
    Replicas(u8),
    Effect(Strike),
    /// Ends an experiment's workload: undoes its effects, waits for every node, and judges them.
    Heal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Pacing {
    /// Each statement is sent once the one before it is answered, or waits for a lock.
    Interleaved,
    /// Each client sends its statements as fast as they are answered.
    Free,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    Threads(u32),
    /// For one statement.
    Timeout(Duration),
    /// In bytes. It takes effect when the database is next opened.
    BufferPool(u64),
    Option(ServerOption),
}

/// One of the engine's own settings, with a value that must change no answer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServerOption {
    pub name: String,
    pub value: String,
}

impl ServerOption {
    /// Whether the text can be a name or a value. No engine's language then reads more into it.
    pub fn is_word(text: &str) -> bool {
        (1..=100).contains(&text.len())
            && text.chars().all(|each| each.is_ascii_alphanumeric() || "._-".contains(each))
    }
}

impl fmt::Display for ServerOption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// What some engines can do and others cannot. Displays as the end of "the engine has no ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Ability {
    #[strum(to_string = "transactions of several statements")]
    Transactions,
    #[strum(to_string = "second connection")]
    Connections,
    #[strum(to_string = "store that gdbfuzz can reopen")]
    Reopening,
    /// Without it, a statement that waits for a lock holds up every connection.
    #[strum(to_string = "way to run two statements at once")]
    Overlap,
    #[strum(to_string = "consistency checker that gdbfuzz can run")]
    StoreCheck,
    #[strum(to_string = "folder for data files")]
    Files,
    #[strum(to_string = "setting for the number of threads")]
    Threads,
    /// Without it, a timeout is kept by gdbfuzz, and to overrun it is a hang.
    #[strum(to_string = "timeout of its own")]
    Timeout,
    #[strum(to_string = "setting for the size of its buffer pool")]
    BufferPool,
    #[strum(to_string = "options that gdbfuzz may change")]
    Options,
}

/// A statement that starts or ends a transaction. Cases spell these as Kuzu does, and a connector
/// whose engine has no such statements maps them to its protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transaction {
    Begin,
    BeginReadOnly,
    Commit,
    Rollback,
}

impl Transaction {
    pub fn of(statement: &str) -> Option<Transaction> {
        use Transaction::*;
        let words = statement.trim_end().trim_end_matches(';').split_whitespace();
        [Begin, BeginReadOnly, Commit, Rollback].into_iter().find(|each| {
            let (mut typed, mut known) = (words.clone(), each.statement().split(' '));
            known.all(|word| typed.next().is_some_and(|it| it.eq_ignore_ascii_case(word)))
                && typed.next().is_none()
        })
    }

    pub fn statement(self) -> &'static str {
        match self {
            Transaction::Begin => "BEGIN TRANSACTION",
            Transaction::BeginReadOnly => "BEGIN TRANSACTION READ ONLY",
            Transaction::Commit => "COMMIT",
            Transaction::Rollback => "ROLLBACK",
        }
    }
}

impl Setting {
    /// Whether the one takes the place of the other.
    pub fn replaces(&self, other: &Setting) -> bool {
        match (self, other) {
            (Setting::Option(new), Setting::Option(old)) => new.name == old.name,
            _ => discriminant(self) == discriminant(other),
        }
    }

    pub fn ability(&self) -> Ability {
        match self {
            Setting::Threads(_) => Ability::Threads,
            Setting::Timeout(_) => Ability::Timeout,
            Setting::BufferPool(_) => Ability::BufferPool,
            Setting::Option(_) => Ability::Options,
        }
    }
}

impl Control {
    /// What an engine must be able to do for this step to run.
    pub fn need(&self) -> Option<Ability> {
        match self {
            Control::Reopen | Control::Replicas(_) | Control::Effect(_) => Some(Ability::Reopening),
            Control::CheckStore => Some(Ability::StoreCheck),
            Control::Clients(_) => Some(Ability::Connections),
            Control::Heal => None,
            Control::Renew | Control::File { .. } => Some(Ability::Files),
            // The others tune an engine, and the right answers are the same without them.
            Control::Set(_) | Control::Log(_) => None,
        }
    }

    /// For a person, on one line.
    pub fn description(&self) -> String {
        match self {
            Control::Reopen => "close the database and open it again".into(),
            Control::Renew => "go on with a new database".into(),
            Control::Set(Setting::Threads(count)) => format!("set the threads to {count}"),
            Control::Set(Setting::Timeout(time)) => format!("set the timeout to {time:?}"),
            Control::Set(Setting::BufferPool(bytes)) => {
                format!("set the buffer pool to {bytes} bytes")
            }
            Control::Set(Setting::Option(option)) => format!("set the option {option}"),
            Control::File { name, text } => format!("the file {name} holds {}", Quoted(text)),
            Control::Log(remark) => format!("log {}", Quoted(remark)),
            Control::CheckStore => "run the engine's consistency checker".into(),
            Control::Clients(Pacing::Interleaved) => "let the clients go on in this order".into(),
            Control::Clients(Pacing::Free) => "let all clients run at once".into(),
            Control::Replicas(count) => format!("give the primary {count} replicas"),
            Control::Effect(strike) => strike.description(),
            Control::Heal => "wait for every server, and read what it holds".into(),
        }
    }

    /// Whether a data file may have this name: it cannot lead out of its folder, or be an option.
    pub fn is_file_name(name: &str) -> bool {
        name.len() <= 100
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|each| each.is_ascii_alphanumeric() || "._-".contains(each))
    }
}
