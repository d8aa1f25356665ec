//! The user's cache folder, where engines are installed on first use.

use std::fs::{self, File};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::process::Command;

use crate::Error;
use crate::error::IoContext;
use crate::process::{Process, Scratch, Streams, describe_exit};

const LOCAL_BUILDS: &str = "local-builds-1.txt";

fn folder() -> Result<PathBuf, Error> {
    let chosen = std::env::var_os("GDBFUZZ_CACHE_DIR").filter(|folder| !folder.is_empty());
    let folder = chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("gdbfuzz")));
    let folder = folder.ok_or_else(|| {
        Error::Usage("there is no home folder to install into: set GDBFUZZ_CACHE_DIR".into())
    })?;
    let making = || format!("make the cache folder {} (see GDBFUZZ_CACHE_DIR)", folder.display());
    fs::create_dir_all(&folder).during(making())?;
    folder.canonicalize().during(making())
}

/// The versions of an engine that are in the cache.
pub(crate) fn versions_of(engine: &str) -> Vec<String> {
    let entries = folder().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let names = entries.filter(|it| it.path().is_dir()).flat_map(|it| it.file_name().into_string());
    names.filter_map(|name| Some(name.strip_prefix(engine)?.strip_prefix('-')?.into())).collect()
}

pub(crate) fn holds(name: &str) -> bool {
    folder().is_ok_and(|cache| cache.join(name).is_dir())
}

/// An install under way. Nothing of it shows in the cache until it is whole.
pub(crate) struct Install {
    name: String,
    destination: PathBuf,
    scratch: Scratch,
    progress: ProgressBar,
    _lock: File,
}

pub(crate) enum Slot {
    Filled(PathBuf),
    Empty(Install),
}

/// Looks for `name` in the cache, and waits for any other process that is installing it.
pub(crate) async fn slot(name: String) -> Result<Slot, Error> {
    let cache = folder()?;
    let destination = cache.join(&name);
    if destination.is_dir() {
        return Ok(Slot::Filled(destination));
    }
    let writing = || format!("install {name} into {} (see GDBFUZZ_CACHE_DIR)", cache.display());
    let lock = File::create(cache.join(format!("{name}.lock"))).during(writing())?;
    let progress = show_progress(&name, &cache);
    progress.set_message("waiting for another gdbfuzz that is installing it");
    while let Err(error) = lock.try_lock() {
        if let fs::TryLockError::Error(cause) = error {
            return Err(cause).during(writing());
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    if destination.is_dir() {
        return Ok(Slot::Filled(destination));
    }
    let scratch = Scratch::within(&cache)?;
    scratch.fresh_folder("staged")?;
    Ok(Slot::Empty(Install { name, destination, scratch, progress, _lock: lock }))
}

fn show_progress(name: &str, cache: &Path) -> ProgressBar {
    eprintln!("Installing {name} into {}", cache.display());
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    let progress = ProgressBar::new_spinner().with_style(style.expect("a fixed template"));
    progress.enable_steady_tick(Duration::from_millis(120));
    progress.with_finish(ProgressFinish::AndClear)
}

impl Install {
    /// For downloads and other things that are not kept.
    pub fn work_folder(&self) -> &Path {
        self.scratch.path()
    }

    /// What becomes the installed folder.
    pub fn staged(&self) -> PathBuf {
        self.scratch.path().join("staged")
    }

    pub fn failed(&self, why: impl ToString) -> Error {
        Error::Install { what: self.name.clone(), why: why.to_string() }
    }

    /// Runs a package manager, and shows the last line that it printed.
    pub async fn run(&self, tool: &str, mut command: Command) -> Result<(), Error> {
        const TICK: Duration = Duration::from_millis(250);
        const TICKS_PER_PLAIN_LINE: u32 = 40;
        let log = self.work_folder().join("install.log");
        command.current_dir(self.work_folder());
        let mut process = Process::spawn(command, &log, Streams::Logged)?;
        self.progress.set_message(format!("running {tool}"));
        let mut ticks = 0;
        let status = loop {
            if let Ok(status) = tokio::time::timeout(TICK, process.wait()).await {
                break status?;
            }
            ticks += 1;
            let output = fs::read_to_string(&log).unwrap_or_default();
            let line = output.lines().next_back().unwrap_or_default().replace(char::is_control, "");
            self.progress.set_message(format!("{tool}: {line}"));
            if ticks % TICKS_PER_PLAIN_LINE == 0 && !std::io::stderr().is_terminal() {
                eprintln!("{tool} is still downloading, after {:?}", TICK * ticks);
            }
        };
        if status.success() {
            return Ok(());
        }
        Err(self.failed(format!("{tool} {}:\n{}", describe_exit(status), process.log_tail())))
    }

    pub fn finish(self) -> Result<PathBuf, Error> {
        fs::rename(self.staged(), &self.destination).map_err(|error| self.failed(error))?;
        Ok(self.destination)
    }
}

/// Notes that the user chose to run this build, so that a case file may name it from now on.
pub(crate) fn trust(build: &Path) -> Result<(), Error> {
    use std::io::Write;
    if is_trusted(build) {
        return Ok(());
    }
    let list = folder()?.join(LOCAL_BUILDS);
    let file = File::options().create(true).append(true).open(&list);
    let line = format!("{}\n", build.display());
    file.and_then(|mut file| file.write_all(line.as_bytes()))
        .during(format!("write {}", list.display()))
}

pub(crate) fn is_trusted(build: &Path) -> bool {
    let list = folder().ok().and_then(|cache| fs::read_to_string(cache.join(LOCAL_BUILDS)).ok());
    list.is_some_and(|list| list.lines().any(|line| Path::new(line) == build))
}
