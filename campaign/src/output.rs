//! Everything that gdbfuzz prints: text for people, or one JSON event a line.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::SystemTime;

use anyhow::bail;
use gdbfuzz_case::Statement;
use gdbfuzz_findings::text::{inert, inert_code, statement_text};
use gdbfuzz_graph::Value;
use gdbfuzz_replay::CancellationToken;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::event::Event;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

pub struct Output {
    format: Format,
    verbose: bool,
    /// The status line is hidden unless a person is watching.
    status: ProgressBar,
    /// It is cancelled when the reader goes away, as in `gdbfuzz | head`.
    stop: CancellationToken,
    /// Why standard output takes no more, other than that its reader went away.
    failure: OnceLock<io::Error>,
}

impl Output {
    pub fn new(format: Format, verbose: bool, stop: CancellationToken) -> Output {
        let is_watched = format == Format::Text && io::stdout().is_terminal();
        let target =
            if is_watched { ProgressDrawTarget::stdout() } else { ProgressDrawTarget::hidden() };
        let status = ProgressBar::with_draw_target(None, target);
        if let Ok(style) = ProgressStyle::with_template("{wide_msg}") {
            status.set_style(style);
        }
        Output { format, verbose, status, stop, failure: OnceLock::new() }
    }

    pub fn is_verbose(&self) -> bool {
        self.verbose
    }

    /// Prints the text, or with `--json` the event.
    pub fn report(&self, event: &Event, text: &str) {
        self.event(event);
        self.say(text);
    }

    /// Prints lines for people. Nothing in them can act on a terminal.
    pub fn say(&self, text: &str) {
        if self.format == Format::Text {
            self.write(&inert(text));
        }
    }

    /// Prints a file that is meant to be saved, and so must stay as it is.
    pub fn print_file(&self, text: &str) {
        self.write(&if io::stdout().is_terminal() { inert(text) } else { text.into() });
    }

    /// Whether the run was told to end, or its reader went away.
    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    pub fn event(&self, event: &Event) {
        if self.format == Format::Json {
            let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
            self.write(&inert_code(&event.line(&time).expect("an event has only text for keys")));
        }
    }

    /// With `-v`, prints a statement that is about to be sent.
    pub fn sending(&self, statement: &Statement) {
        if self.verbose {
            let parameters = Value::map(statement.parameters.clone()).to_string();
            let event = Event::Statement { statement: &statement.text, parameters };
            self.report(&event, &statement_text(statement));
        }
    }

    pub fn has_status_line(&self) -> bool {
        !self.status.is_hidden()
    }

    pub fn set_status(&self, line: String) {
        self.status.set_message(line);
    }

    pub fn end_status(&self) {
        self.status.finish_and_clear();
        self.status.set_draw_target(ProgressDrawTarget::hidden());
    }

    fn write(&self, text: &str) {
        let write = || writeln!(io::stdout().lock(), "{text}");
        let written =
            if self.status.message().is_empty() { write() } else { self.status.suspend(write) };
        let Err(error) = written else { return };
        if error.kind() != io::ErrorKind::BrokenPipe {
            self.failure.get_or_init(|| error);
            writeln!(io::stderr(), "{text}").ok();
        }
        self.stop.cancel();
    }

    /// An error if something could not be printed, as on a full disk.
    pub fn check(&self) -> anyhow::Result<()> {
        self.failure.get().map_or(Ok(()), |why| bail!("cannot write to standard output: {why}"))
    }
}

/// A word as a shell must be given it.
pub fn quoted(word: &str) -> String {
    // It fails only on a NUL, which no argument can hold.
    shlex::try_quote(word).unwrap_or_default().into()
}
