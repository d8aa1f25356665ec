//! Makes an empty cluster with AGE in it, and the command that starts a copy of it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tokio::process::Command;

use super::install;
use crate::confine::{confine, keep_in_group};
use crate::error::IoContext;
use crate::process::Scratch;
use crate::{Error, Settings, store};

/// gdbfuzz logs in without a superuser's rights, since Cypher can call any function of SQL.
pub(super) const USER: &str = "gdbfuzz";
/// PostgreSQL does not run as root, so root runs it as this user.
const NOBODY: u32 = 65534;
const SETUP: &str = "CREATE EXTENSION age; CREATE ROLE gdbfuzz LOGIN; \
    GRANT CREATE ON DATABASE postgres TO gdbfuzz; GRANT USAGE ON SCHEMA ag_catalog TO gdbfuzz; \
    GRANT SELECT ON ALL TABLES IN SCHEMA ag_catalog TO gdbfuzz; \
    DO $$ BEGIN IF current_setting('server_version_num')::int >= 150000 THEN \
    EXECUTE 'GRANT SET ON PARAMETER age.enable_containment TO gdbfuzz'; END IF; END $$;\n";
const CONFIGURATION: &[(&str, &str)] = &[
    ("shared_preload_libraries", "age"),
    ("fsync", "off"),
    ("synchronous_commit", "off"),
    ("full_page_writes", "off"),
    ("shared_buffers", "32MB"),
    ("max_connections", "20"),
    ("max_wal_size", "32MB"),
    ("min_wal_size", "2MB"),
    // Statistics that change in the background would change the plans of a case.
    ("autovacuum", "off"),
    // The usual kind of shared memory would outlast a server that is killed.
    ("dynamic_shared_memory_type", "mmap"),
    // The crash of one backend then ends the server, with its cause in the log.
    ("restart_after_crash", "off"),
    ("log_line_prefix", ""),
    ("log_min_messages", "log"),
    ("log_min_error_statement", "panic"),
    ("log_checkpoints", "off"),
];

pub(super) struct Cluster {
    /// It has `bin/postgres`.
    prefix: PathBuf,
    /// All that the server may need of its installation.
    installation: PathBuf,
    scratch: Scratch,
    /// The data folder of the server that was started last.
    newest: Mutex<PathBuf>,
}

impl Cluster {
    /// `folder` has Debian's unpacked packages, or else is the prefix of an installation.
    pub async fn make(folder: &Path, is_from_debian: bool) -> Result<Cluster, Error> {
        let scratch = Scratch::within(&std::env::temp_dir())?;
        let mut installation = folder.to_owned();
        if owner().is_some() && is_from_debian {
            // The cache is in root's home, which no other user can enter.
            installation = scratch.path().join("installation");
            copy(folder, &installation, Copying::Links).during("copy PostgreSQL")?;
        }
        let prefix = match is_from_debian {
            true => install::prefix_in(&installation).during("find PostgreSQL")?,
            false => installation.clone(),
        };
        if !prefix.join("bin/initdb").is_file() {
            let why = "is not an installation of PostgreSQL: it has no bin/initdb";
            return Err(Error::Usage(format!("{} {why}", folder.display())));
        }
        let cluster = Cluster { prefix, installation, scratch, newest: Mutex::default() };
        cluster.make_template().await?;
        Ok(cluster)
    }

    fn template(&self) -> PathBuf {
        self.scratch.path().join("template")
    }

    async fn make_template(&self) -> Result<(), Error> {
        let setup = self.scratch.path().join("setup.sql");
        hand_over(&self.scratch.fresh_folder("template")?).during("make PostgreSQL's folder")?;
        let script = fs::write(&setup, SETUP).and_then(|()| File::open(setup));
        let mut initdb = self.program("initdb", &self.template());
        initdb.args(["--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]);
        initdb.args(["--username=postgres", "--wal-segsize=1"]).env("TZ", "UTC");
        let mut single = self.program("postgres", &self.template());
        single.args(["--single", "-F", "-c", "exit_on_error=on", "postgres"]);
        single.stdin(script.during("write PostgreSQL's setup")?);
        for (mut command, task) in [(initdb, "initdb"), (single, "CREATE EXTENSION age")] {
            let output = command.kill_on_drop(true).output().await;
            let output = output.during(format!("run PostgreSQL in {}", self.prefix.display()))?;
            if !output.status.success() {
                let said = String::from_utf8_lossy(&output.stderr);
                return Err(Error::Start(format!("{task} failed: {}", said.trim_end())));
            }
        }
        // A server needs neither, and each would have to be copied at each start.
        for unused in ["base/1", "base/4"] {
            fs::remove_dir_all(self.template().join(unused)).during("trim PostgreSQL's folder")?;
        }
        Ok(())
    }

    fn program(&self, name: &str, data: &Path) -> Command {
        let mut command = Command::new(self.prefix.join("bin").join(name));
        command.env("PGDATA", data).env("LC_ALL", "C").current_dir(data);
        if let Some(id) = owner() {
            command.uid(id).gid(id);
        }
        command
    }

    pub fn command(&self, port: u16, home: &Path, settings: &Settings) -> Result<Command, Error> {
        let data = home.join("data");
        if !data.exists() {
            let copied =
                hand_over(home).and_then(|()| copy(&self.template(), &data, Copying::Data));
            copied.during("make PostgreSQL's folder")?;
        }
        // Its process may be gone and not yet reaped, which PostgreSQL would take for a live server.
        let _ = fs::remove_file(data.join("postmaster.pid"));
        let (chosen, mut reach) = store::placed(settings, home);
        let port = port.to_string();
        let address =
            [("listen_addresses", "127.0.0.1"), ("port", &port), ("unix_socket_directories", "")];
        let chosen = chosen.iter().map(|(key, value)| (&**key, &**value));
        let mut command = self.program("postgres", &data);
        for (key, value) in CONFIGURATION.iter().copied().chain(chosen).chain(address) {
            command.arg("-c").arg(format!("{key}={value}"));
        }
        let system = ["/bin/sh", "/etc/passwd", "/usr/share/postgresql", "/usr/share/zoneinfo"];
        reach.read.extend(system.map(PathBuf::from).into_iter().chain([self.installation.clone()]));
        keep_in_group(&mut command)?;
        confine(&mut command, settings, reach)?;
        *self.newest.lock().unwrap_or_else(PoisonError::into_inner) = data;
        Ok(command)
    }

    /// Has the kernel free the server's System V segment when its last process ends. One that is
    /// killed would leave it behind, and a host has only some thousands.
    pub fn release_segment(&self) {
        let data = self.newest.lock().unwrap_or_else(PoisonError::into_inner);
        let lines = fs::read_to_string(data.join("postmaster.pid")).unwrap_or_default();
        let id = lines.lines().nth(6).and_then(|line| line.split_whitespace().nth(1)?.parse().ok());
        if let Some(id) = id {
            // SAFETY: this command takes no buffer.
            unsafe { nix::libc::shmctl(id, nix::libc::IPC_RMID, std::ptr::null_mut()) };
        }
    }
}

/// The user that PostgreSQL runs as, if that is not gdbfuzz's own.
fn owner() -> Option<u32> {
    nix::unistd::geteuid().is_root().then_some(NOBODY)
}

/// Gives PostgreSQL's user a folder that is inside a scratch folder.
fn hand_over(folder: &Path) -> io::Result<()> {
    if let Some((id, scratch)) = owner().zip(folder.parent()) {
        fs::set_permissions(scratch, Permissions::from_mode(0o711))?;
        chown(folder, Some(id), Some(id))?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Copying {
    /// The files are only read, so a hard link will do where one can be made.
    Links,
    Data,
}

fn copy(from: &Path, to: &Path, copying: Copying) -> io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if kind.is_symlink() {
        return symlink(from.read_link()?, to);
    } else if kind.is_dir() {
        fs::create_dir(to)?;
        let mode = if copying == Copying::Data { 0o700 } else { 0o755 };
        fs::set_permissions(to, Permissions::from_mode(mode))?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name), copying)?;
        }
    } else if copying == Copying::Data || fs::hard_link(from, to).is_err() {
        fs::copy(from, to)?;
    }
    if copying == Copying::Data { chown(to, owner(), owner()) } else { Ok(()) }
}
