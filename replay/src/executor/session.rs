//! A case's connections to one engine, and what each kind of step asks of them.

use std::collections::BTreeMap;

use std::slice;
use std::time::Duration;

use gdbfuzz_case::{Ability, Control, Failure, FailureKind, Setting, Statement, Step};
use gdbfuzz_connectors::{Connection, Server, unable};
use gdbfuzz_graph::Table;

/// Housekeeping may rightly take longer than a statement.
const HOUSEKEEPING_TIMEOUTS: u32 = 3;

/// What an engine answered to one step.
pub struct Answers {
    /// The results before the last, if the statement was a list of several.
    pub earlier: Vec<Table>,
    pub last: Result<Table, Failure>,
}

impl Answers {
    pub fn each(&self) -> impl Iterator<Item = Result<&Table, &Failure>> {
        self.earlier.iter().map(Ok).chain([self.last.as_ref()])
    }

    fn up_to_a_failure(results: Vec<Result<Table, Failure>>) -> Answers {
        let mut earlier = Vec::new();
        for result in results {
            match result {
                Ok(table) => earlier.push(table),
                last => return Answers { earlier, last },
            }
        }
        Answers { last: Ok(earlier.pop().unwrap_or_default()), earlier }
    }
}

impl From<Result<Table, Failure>> for Answers {
    fn from(last: Result<Table, Failure>) -> Answers {
        Answers { earlier: Vec::new(), last }
    }
}

pub struct Session {
    pub first: Box<dyn Connection>,
    named: BTreeMap<String, Box<dyn Connection>>,
    /// Those in force, for the connections that are yet to be opened.
    settings: Vec<Setting>,
    /// Whether the case has done more than set options.
    is_in_use: bool,
    /// Whether the case began without cached plans.
    has_cleared_plans: bool,
}

impl Session {
    pub fn new(first: Box<dyn Connection>) -> Session {
        Session {
            first,
            named: BTreeMap::new(),
            settings: Vec::new(),
            is_in_use: false,
            has_cleared_plans: false,
        }
    }

    pub async fn clear_plan_cache(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.has_cleared_plans = true;
        self.first.clear_plan_cache(timeout).await
    }

    /// Gives the session back, unless the database was closed and did not open again.
    pub async fn send(
        mut self,
        server: &mut dyn Server,
        step: &Step,
        timeout: Duration,
    ) -> (Option<Session>, Answers) {
        let longer = timeout.saturating_mul(HOUSEKEEPING_TIMEOUTS);
        self.is_in_use |= !step.has_options();
        let done = match step {
            Step::Statement(statement) => {
                let answers = self.execute(server, statement, timeout).await;
                return (Some(self), answers.unwrap_or_else(|failure| Err(failure).into()));
            }
            Step::Clear => self.first.clear(longer).await,
            Step::Reset => {
                self.settings.clear();
                (self.is_in_use, self.has_cleared_plans) = (false, false);
                self.start_over(server, false, longer).await
            }
            Step::AwaitIndexes => self.first.await_indexes(longer).await,
            Step::Control(control @ (Control::Reopen | Control::CheckStore))
                if control.need().is_some_and(|ability| server.can(ability)) =>
            {
                return match self.reopen(server, control, longer).await {
                    Ok(session) => (Some(session), Ok(Table::default()).into()),
                    Err(failure) => (None, Err(failure).into()),
                };
            }
            Step::Control(control) => self.control(server, control, longer).await,
            Step::Check(_) => Err(Failure::new(FailureKind::Limit, "checks do not nest")),
        };
        (Some(self), done.map(|()| Table::default()).into())
    }

    /// Goes on with an empty database, in a process that has the startup option or lacks it.
    async fn start_over(
        &mut self,
        server: &mut dyn Server,
        has_option: bool,
        timeout: Duration,
    ) -> Result<(), Failure> {
        self.named.clear();
        if server.choose_process(has_option).await {
            self.first = connect(server, &[], timeout).await?;
        }
        self.first.reset(timeout).await?;
        if self.has_cleared_plans {
            self.first.clear_plan_cache(timeout).await?;
        }
        configure(server, self.first.as_mut(), &self.settings, timeout).await
    }

    async fn execute(
        &mut self,
        server: &mut dyn Server,
        statement: &Statement,
        timeout: Duration,
    ) -> Result<Answers, Failure> {
        let Statement { text, parameters, writes, expected, .. } = statement;
        let timeout = self.deadline(server, timeout);
        let connection = match &statement.connection {
            None => &mut self.first,
            Some(_) if !server.can(Ability::Connections) => {
                return Err(unable(Ability::Connections));
            }
            Some(name) => {
                let connection = match self.named.remove(name) {
                    Some(connection) => connection,
                    None => connect(server, &self.settings, timeout).await?,
                };
                self.named.entry(name.clone()).or_insert(connection)
            }
        };
        Ok(if expected.as_ref().is_some_and(|expected| expected.wants_text()) {
            Answers::up_to_a_failure(connection.execute_as_text(text, parameters, timeout).await)
        } else {
            connection.execute(text, parameters, *writes, timeout).await.into()
        })
    }

    /// An engine that keeps the case's timeout itself gets time to say that it was overrun.
    fn deadline(&self, server: &dyn Server, usual: Duration) -> Duration {
        let set = self.settings.iter().find_map(|setting| match setting {
            Setting::Timeout(timeout) => Some(*timeout),
            _ => None,
        });
        match set {
            Some(timeout) if server.can(Ability::Timeout) => timeout.saturating_add(usual),
            Some(timeout) => timeout,
            None => usual,
        }
    }

    async fn control(
        &mut self,
        server: &mut dyn Server,
        control: &Control,
        timeout: Duration,
    ) -> Result<(), Failure> {
        match control {
            Control::Reopen => Err(unable(Ability::Reopening)),
            Control::CheckStore => Err(unable(Ability::StoreCheck)),
            Control::Renew => {
                self.named.clear();
                self.first.renew(timeout).await?;
                configure(server, self.first.as_mut(), &self.settings, timeout).await
            }
            Control::Set(Setting::Option(option))
                if server.startup_option() == Some(&option.name) =>
            {
                if self.is_in_use {
                    let why = format!(
                        "the option {} must be set before the first statement",
                        option.name
                    );
                    return Err(Failure::new(FailureKind::Limit, why));
                }
                let has_option = server.can(Ability::Options) && server.dialect().lists(option);
                self.start_over(server, has_option, timeout).await
            }
            Control::Set(setting) => {
                self.settings.retain(|old| !setting.replaces(old));
                self.settings.push(setting.clone());
                for connection in self.named.values_mut().chain([&mut self.first]) {
                    configure(server, connection.as_mut(), slice::from_ref(setting), timeout)
                        .await?;
                }
                Ok(())
            }
            Control::File { name, .. } if !Control::is_file_name(name) => {
                Err(Failure::new(FailureKind::Limit, format!("a file cannot be named {name:?}")))
            }
            Control::File { name, text } => self.first.put_file(name, text, timeout).await,
            Control::Log(_) => Ok(()),
            Control::Replicas(_) | Control::Clients(_) | Control::Effect(_) | Control::Heal => {
                Err(Failure::new(FailureKind::Limit, "no fault experiment can run here"))
            }
        }
    }

    async fn reopen(
        self,
        server: &mut dyn Server,
        control: &Control,
        timeout: Duration,
    ) -> Result<Session, Failure> {
        let Session { first, named, settings, is_in_use, .. } = self;
        drop((first, named));
        match control {
            Control::CheckStore => server.check_store().await?,
            _ => server.reopen(timeout).await?,
        }
        let first = connect(server, &settings, timeout).await?;
        Ok(Session { settings, is_in_use, ..Session::new(first) })
    }
}

async fn connect(
    server: &mut dyn Server,
    settings: &[Setting],
    timeout: Duration,
) -> Result<Box<dyn Connection>, Failure> {
    let lost = |error| Failure::new(FailureKind::ConnectionLost, format!("{error}"));
    let mut connection = server.connect().await.map_err(lost)?;
    configure(server, connection.as_mut(), settings, timeout).await?;
    Ok(connection)
}

/// A setting that the engine does not have is left out: it changes no right answer.
async fn configure(
    server: &mut dyn Server,
    connection: &mut dyn Connection,
    settings: &[Setting],
    timeout: Duration,
) -> Result<(), Failure> {
    for setting in settings {
        let is_unlisted = matches!(setting, Setting::Option(it) if !server.dialect().lists(it));
        if server.can(setting.ability()) && !is_unlisted {
            connection.configure(setting.clone(), timeout).await?;
        }
    }
    Ok(())
}
