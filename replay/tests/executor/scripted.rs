//! A server that does what each statement's text says, and notes what it was sent.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure, FailureKind, Setting};
use gdbfuzz_connectors::{AnyDialect, Connection, Crash, Error, QueryPlan, Server};
use gdbfuzz_cypher::Dialect;
use gdbfuzz_graph::{Parameters, Table};

#[derive(Clone, Default)]
pub struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    pub fn text(&self) -> String {
        self.0.lock().unwrap().join(" ")
    }

    fn note(&self, entry: &str) -> Result<(), Failure> {
        self.0.lock().unwrap().push(entry.into());
        Ok(())
    }

    fn last(&self) -> String {
        self.0.lock().unwrap().last().cloned().unwrap_or_default()
    }
}

pub struct Scripted(Journal);

impl Scripted {
    pub fn new(journal: &Journal) -> Scripted {
        Scripted(journal.clone())
    }
}

#[async_trait]
impl Server for Scripted {
    fn build(&self) -> String {
        "scripted".into()
    }

    fn dialect(&self) -> AnyDialect {
        Dialect::standard().into()
    }

    fn can(&self, ability: Ability) -> bool {
        ability == Ability::Options
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        Ok(Box::new(Scripted::new(&self.0)))
    }

    async fn restart(&mut self) -> Result<(), Error> {
        if self.0.last() == "gone" {
            return Err(Error::Start("it is gone".into()));
        }
        self.0.note("restart").map_err(|failure| Error::Start(failure.message))
    }

    async fn revive(&mut self) -> Result<(), Error> {
        if self.0.last() == "overrun-and-idle" { Ok(()) } else { self.restart().await }
    }

    async fn death(&mut self) -> Option<Crash> {
        let last = self.0.last();
        (!last.starts_with("overrun"))
            .then(|| Crash { outside: last != "crash", ..Crash::default() })
    }
}

#[async_trait]
impl Connection for Scripted {
    async fn execute(
        &mut self,
        text: &str,
        _: &Parameters,
        _: bool,
        _: Duration,
    ) -> Result<Table, Failure> {
        let is_repeat = self.0.text().contains(text);
        self.0.note(text)?;
        let kind = match (text, is_repeat) {
            ("crash" | "killed" | "gone", _) | ("killed-once", false) => {
                FailureKind::ConnectionLost
            }
            ("overrun" | "overrun-and-idle", _) | ("overrun-once", false) => FailureKind::Timeout,
            ("refused", _) | ("works-once", true) => FailureKind::Refused,
            (_, false) if text.starts_with("used-up") => FailureKind::Limit,
            ("too-large", _) => FailureKind::Limit,
            ("broken", _) => FailureKind::Internal,
            ("wait", _) => std::future::pending().await,
            _ => return Ok(Table::default()),
        };
        Err(Failure::new(kind, text))
    }

    /// A statement's plan is its first letter.
    async fn explain(
        &mut self,
        text: &str,
        _: &Parameters,
        _: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        if text == "unplannable" {
            self.0.note("crash")?;
            return Err(Failure::new(FailureKind::ConnectionLost, text));
        }
        self.0.note(&format!("explain-{text}"))?;
        Ok(Some(QueryPlan { text: text[..1].into(), operators: Vec::new() }))
    }

    async fn configure(&mut self, setting: Setting, _: Duration) -> Result<(), Failure> {
        let Setting::Option(option) = setting else { panic!("{setting:?}") };
        self.0.note(&option.to_string())
    }

    async fn clear(&mut self, _: Duration) -> Result<(), Failure> {
        self.0.note("clear")
    }

    async fn reset(&mut self, _: Duration) -> Result<(), Failure> {
        self.0.note("reset")
    }

    async fn await_indexes(&mut self, _: Duration) -> Result<(), Failure> {
        self.0.note("await")
    }

    async fn clear_plan_cache(&mut self, _: Duration) -> Result<(), Failure> {
        self.0.note("clear-plans")
    }
}
