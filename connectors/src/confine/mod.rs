//! Keeps an engine that gdbfuzz starts from the user's files, since a case may come from anyone.

#[cfg(target_os = "linux")]
mod kernel;
#[cfg(target_os = "linux")]
mod system;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gdbfuzz_case::{Failure, FailureKind};
use regex::Regex;
use tokio::process::Command;

use crate::{Error, Settings};

pub(crate) const RULE: &str = "gdbfuzz lets a statement read only in its case's folder, its data \
    sets and the engine's scratch folder, and write only in the last: --allow-path allows more";

/// What holds an engine to the files that it may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Confinement {
    /// The user has allowed every path.
    Lifted,
    Kernel,
    /// The kernel cannot, so the connector must refuse what it cannot tell to be safe.
    Connector,
}

/// Files, and folders with all that they hold.
#[derive(Clone, Default)]
pub(crate) struct Reach {
    pub read: Vec<PathBuf>,
    /// These may be read too.
    pub write: Vec<PathBuf>,
}

impl Confinement {
    pub fn of(settings: &Settings) -> Confinement {
        if settings.allowed.iter().any(|path| path == Path::new("/")) {
            Confinement::Lifted
        } else if kernel::is_able() {
            Confinement::Kernel
        } else {
            Confinement::Connector
        }
    }
}

impl Reach {
    /// What statements may use, beside the engine's scratch folder.
    pub fn of_statements(settings: &Settings) -> Reach {
        Reach { read: settings.readable.clone(), write: settings.allowed.clone() }
    }

    /// Whether the file that `path` leads to, through any links, may be read.
    pub fn reads(&self, path: &Path) -> bool {
        let mut granted = self.read.iter().chain(&self.write);
        path.canonicalize().is_ok_and(|path| granted.any(|folder| path.starts_with(folder)))
    }
}

/// If the kernel can see to it, the process gets only `reach` and what any program needs to run,
/// and opens no TCP connection.
pub(crate) fn confine(
    command: &mut Command,
    settings: &Settings,
    reach: Reach,
) -> Result<(), Error> {
    command.env_remove("GDBFUZZ_PASSWORD");
    if Confinement::of(settings) != Confinement::Kernel {
        return Ok(());
    }
    kernel::restrict(command, &reach)
        .map_err(|cause| Error::Start(format!("could not confine it: {cause}")))
}

/// Makes `setsid` do nothing. A process that left its group could be neither watched nor killed.
pub(crate) fn keep_in_group(command: &mut Command) -> Result<(), Error> {
    kernel::ignore_setsid(command)
        .map_err(|cause| Error::Start(format!("could not keep its processes together: {cause}")))
}

/// A file that an engine was denied is gdbfuzz's doing, and says nothing about the engine.
pub(crate) fn name_denial(failure: Failure, settings: &Settings) -> Failure {
    /// Grafeo and Kuzu quote the system. Neo4j and FalkorDB do not say why a source did not open.
    static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
        let signs = "(?s)^(Internal error: Failed to open|IO exception).*Permission denied\
            |^(Couldn't load the external resource|Cannot load from URL|Error opening CSV URI)";
        Regex::new(signs).expect("a fixed pattern")
    });
    let is_confined = !settings.is_external() && Confinement::of(settings) != Confinement::Lifted;
    if is_confined && DENIAL.is_match(&failure.message) {
        let message = format!("{} ({RULE})", failure.message.trim_end());
        return Failure::new(FailureKind::Limit, message);
    }
    failure
}

/// What to add to the message about a start that failed.
pub(crate) fn advice(settings: &Settings) -> &'static str {
    if !settings.is_external() && Confinement::of(settings) == Confinement::Kernel {
        " (if it needs a file outside its own folders, name that with --allow-path)"
    } else {
        ""
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    pub fn is_able() -> bool {
        false
    }

    pub fn restrict(_: &mut super::Command, _: &super::Reach) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    pub fn ignore_setsid(_: &mut super::Command) -> std::io::Result<()> {
        Ok(())
    }
}
