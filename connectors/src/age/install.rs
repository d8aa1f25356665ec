//! Unpacks Debian's packages of AGE, with PostgreSQL and every library down to libc.
//!
//! AGE's makers publish only source. apt works on lists and a cache of its own here, so the
//! system's packages are left alone, and may be those of any release.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

use crate::cache::{self, Install, Slot};
use crate::dialects::numbers;
use crate::error::IoContext;
use crate::{Error, releases};

const MIRROR: &str = "http://deb.debian.org/debian";
const SUITES: [&str; 2] = ["trixie", "sid"];
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
/// The folders of the packages that a server needs.
const KEPT: [&str; 3] = ["usr/lib/postgresql", "usr/share/postgresql", "usr/lib/ARCH-linux-gnu"];
/// Runs a program with the unpacked libc. PostgreSQL finds its files from its `argv[0]`.
const WRAPPER: &str = r#"#!/bin/sh
lib=${0%/*}/../../../ARCH-linux-gnu
for loader in "$lib"/ld-linux-*.so.*; do
  exec "$loader" --library-path "$lib" --argv0 "$0" "$0.real" "$@"
done
"#;

struct Package {
    version: String,
    name: String,
    suite: &'static str,
}

/// A folder with apt's configuration, lists and downloads.
struct Apt<'a>(&'a Path);

impl Apt<'_> {
    fn configure(folder: &Path) -> Result<Apt<'_>, Error> {
        if which::which("apt-get").is_err() || !Path::new(KEYRING).is_file() {
            return Err(Error::Prerequisite(
                "gdbfuzz installs AGE from Debian's packages, which needs apt-get and the package \
                 debian-archive-keyring. On another system, install PostgreSQL with AGE (see \
                 https://age.apache.org/download) and name it, as in age@/usr/local/pgsql"
                    .into(),
            ));
        }
        let sources = SUITES.map(|it| format!("deb [signed-by={KEYRING}] {MIRROR} {it} main\n"));
        let at = folder.display();
        // The system's hooks and further indexes are for the system's own lists.
        let configuration = format!(
            r#"Dir::Etc {{ sourcelist "{at}/sources"; sourceparts "-"; preferences "-"; preferencesparts "-"; }};
            Dir::State {{ lists "{at}/lists"; status "{at}/status"; extended_states "{at}/states"; }};
            Dir::Cache "{at}"; Dir::Cache::archives "archives"; Acquire::Languages "none";
            APT::Default-Release ""; APT::Update::Error-Mode "any"; Debug::NoLocking "true";
            #clear APT::Update::Pre-Invoke; #clear APT::Update::Post-Invoke;
            #clear APT::Update::Post-Invoke-Success; #clear APT::Architectures;
            Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
            "#
        );
        let write = || {
            fs::create_dir_all(folder.join("lists/partial"))?;
            fs::create_dir_all(folder.join("archives/partial"))?;
            fs::write(folder.join("sources"), sources.concat())?;
            fs::write(folder.join("status"), "")?;
            fs::write(folder.join("apt.conf"), configuration)
        };
        write().during("write apt's configuration")?;
        Ok(Apt(folder))
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.arg("-c").arg(self.0.join("apt.conf")).args(arguments).env("LC_ALL", "C");
        command
    }

    /// Those in the lists that have been fetched, oldest first.
    fn packages(&self) -> Result<Vec<Package>, Error> {
        let ask =
            |arguments: &[&str]| releases::output(&mut self.command("apt-cache", arguments), "AGE");
        let found = ask(&["search", "--names-only", "^postgresql-[0-9]+-age$"])?;
        let names = found.lines().filter_map(|line| line.split(' ').next());
        let table = ask(&Vec::from_iter(["madison"].into_iter().chain(names)))?;
        let packages = table.lines().filter_map(|line| {
            let (name, version, source) = line.split('|').map(str::trim).collect_tuple()?;
            // `1.8.0~rc0-2` is the release, which Apache makes from the candidate that passes.
            let version = version.split(['~', '-', '+']).next()?.into();
            let suite = SUITES.into_iter().find(|it| source.contains(&format!(" {it}/")))?;
            Some(Package { version, name: name.into(), suite })
        });
        Ok(packages.sorted_by_key(|package| numbers(&package.version)).collect())
    }
}

pub(super) fn releases() -> Result<Vec<String>, Error> {
    let folder = tempfile::tempdir().during("make a temporary folder")?;
    let apt = Apt::configure(folder.path())?;
    let said = releases::output(&mut apt.command("apt-get", &["update", "-qq"]), "AGE")?;
    let versions = apt.packages()?.into_iter().map(|it| it.version).dedup().collect_vec();
    if versions.is_empty() {
        return Err(Error::Listing { what: "AGE".into(), why: said });
    }
    Ok(versions)
}

pub(super) async fn from_debian(version: &str) -> Result<PathBuf, Error> {
    let install = match cache::slot(format!("age-{version}")).await? {
        Slot::Filled(folder) => return Ok(folder),
        Slot::Empty(install) => install,
    };
    let apt = Apt::configure(install.work_folder())?;
    install.run("apt", apt.command("apt-get", &["update", "-q"]).into()).await?;
    let packages = apt.packages()?;
    let Some(Package { name, suite, .. }) = packages.iter().find(|it| it.version == version) else {
        let others = packages.iter().map(|it| format!("age@{}", it.version)).dedup().join(", ");
        return Err(install.failed(format!("Debian now has only {others}")));
    };
    let download =
        ["install", "-qy", "--download-only", "--no-install-recommends", "-t", suite, name];
    install.run("apt", apt.command("apt-get", &download).into()).await?;
    unpack(&install).await?;
    install.finish()
}

async fn unpack(install: &Install) -> Result<(), Error> {
    let (work, staged) = (install.work_folder(), install.staged());
    let archives = fs::read_dir(work.join("archives")).map_err(|why| install.failed(why))?;
    let is_needed = |name: &str| {
        ["lib", "postgresql-", "zlib"].iter().any(|start| name.starts_with(start))
            && name.ends_with(".deb")
            && !name.contains("perl")
    };
    for archive in archives.flatten().filter(|it| is_needed(&it.file_name().to_string_lossy())) {
        let mut command = Command::new("dpkg-deb");
        command.arg("--extract").arg(archive.path()).arg(work.join("root"));
        install.run("dpkg-deb", command.into()).await?;
    }
    keep_the_server(&work.join("root"), &staged).map_err(|why| install.failed(why))
}

fn keep_the_server(root: &Path, staged: &Path) -> io::Result<()> {
    let for_this_machine = |text: &str| text.replace("ARCH", std::env::consts::ARCH);
    for folder in KEPT.map(for_this_machine) {
        fs::create_dir_all(staged.join(&folder))?;
        fs::rename(root.join(&folder), staged.join(&folder))?;
    }
    let programs = prefix_in(staged)?.join("bin");
    for name in ["postgres", "initdb", "psql"] {
        fs::rename(programs.join(name), programs.join(format!("{name}.real")))?;
        fs::write(programs.join(name), for_this_machine(WRAPPER))?;
        fs::set_permissions(programs.join(name), Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// The folder that has `bin/postgres`, among the unpacked packages.
pub(super) fn prefix_in(unpacked: &Path) -> io::Result<PathBuf> {
    let mut versions = fs::read_dir(unpacked.join(KEPT[0]))?;
    Ok(versions.next().ok_or(io::Error::other("the packages hold no PostgreSQL"))??.path())
}
