//! The command that runs a server on Java, confined to its own files.

use std::fs;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::Java;
use crate::confine::{Confinement, Reach, confine};
use crate::error::IoContext;
use crate::process::Scratch;
use crate::{Error, Settings};

/// How Java 8, which takes no hosts file of its own, looks up the name of this host.
const RESOLVER: [&str; 3] = ["/etc/hosts", "/etc/nsswitch.conf", "/etc/resolv.conf"];
/// Red Hat's Java includes these in its security settings.
const CRYPTO_POLICIES: [&str; 2] = ["/etc/crypto-policies", "/usr/share/crypto-policies"];

pub(crate) struct JavaServer {
    java: Java,
    jars: PathBuf,
    /// The folder with the classes of a program of gdbfuzz's own.
    classes: Option<PathBuf>,
    /// Native libraries are unpacked here. The store may be where nothing can be executed.
    temporary: Scratch,
}

impl JavaServer {
    /// For the jars of an unpacked distribution.
    pub fn new(java: Java, distribution: &Path) -> Result<JavaServer, Error> {
        let temporary = Scratch::within(&std::env::temp_dir())?;
        Ok(JavaServer { java, jars: distribution.join("lib"), classes: None, temporary })
    }

    /// Compiles these files in `folder` against the jars, and adds their classes.
    pub async fn with_sources(self, folder: &Path, files: &[&str]) -> Result<JavaServer, Error> {
        let mut javac = Command::new(self.java.home.join("bin/javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-cp"]);
        javac.arg(self.jars.join("*")).args(files).current_dir(folder).kill_on_drop(true);
        let output = javac.output().await.during("run javac")?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Start(format!("gdbfuzz's driver does not fit this build:\n{said}")));
        }
        Ok(JavaServer { classes: Some(folder.into()), ..self })
    }

    /// More options, and the main class, may follow.
    pub fn command(&self, settings: &Settings, mut reach: Reach) -> Result<Command, Error> {
        let temporary = self.temporary.path();
        let mut command = Command::new(self.java.home.join("bin/java"));
        command.args(["-XX:-UsePerfData", "-XX:-OmitStackTraceInFastThrow"]);
        command.args(["-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError"]);
        command.args(["-Dfile.encoding=UTF-8", "-Duser.timezone=UTC"]);
        command.args(["java.io", "jna"].map(|it| format!("-D{it}.tmpdir={}", temporary.display())));
        command.args(settings.memory_cap.map(|bytes| format!("-Xmx{}k", bytes / 1024)));
        let mut class_path = self.jars.join("*").into_os_string();
        if let Some(classes) = &self.classes {
            class_path.extend([":".as_ref(), classes.as_os_str()]);
            reach.read.push(classes.clone());
        }
        command.arg("-cp").arg(class_path);
        if Confinement::of(settings) == Confinement::Kernel {
            command.arg(format!("-Djdk.net.hosts.file={}", self.write_hosts()?.display()));
            reach.read.extend(self.own_files());
            reach.write.push(temporary.into());
        }
        confine(&mut command, settings, reach)?;
        Ok(command)
    }

    /// The servers do not start unless the name of this host resolves.
    fn write_hosts(&self) -> Result<PathBuf, Error> {
        let name = nix::unistd::gethostname().unwrap_or_default();
        let file = self.temporary.path().join("hosts");
        fs::write(&file, format!("127.0.0.1 localhost {}\n", name.display()))
            .during("write Java's hosts file")?;
        Ok(file)
    }

    fn own_files(&self) -> Vec<PathBuf> {
        let home = &self.java.home;
        let mut paths = vec![home.clone()];
        paths.extend(CRYPTO_POLICIES.map(PathBuf::from));
        // A system's package links to its configuration in /etc, and a build to jars elsewhere.
        for folder in [home.join("conf"), home.join("lib"), self.jars.clone()] {
            add_links(&folder, &mut paths);
            paths.push(folder);
        }
        // Conda keeps the libraries that Java needs beside it.
        paths.extend(home.parent().filter(|_| home.ends_with("lib/jvm")).map(PathBuf::from));
        if self.java.version < 9 {
            paths.extend(RESOLVER.map(PathBuf::from));
        }
        paths
    }
}

fn add_links(folder: &Path, links: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => add_links(&entry.path(), links),
            Ok(kind) if kind.is_symlink() => links.push(entry.path()),
            _ => {}
        }
    }
}
