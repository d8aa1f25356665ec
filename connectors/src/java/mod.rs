//! What the servers written in Java share: a runtime, an install from Maven, and a command line.

mod maven;
mod server;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

pub(crate) use maven::install;
pub(crate) use server::JavaServer;

use crate::Error;
use crate::dialects::numbers;

pub(crate) struct Java {
    /// The folder of the runtime, whatever script or link led to it.
    home: PathBuf,
    pub version: u64,
}

/// The first runtime that `server` supports, or else the first newer one if that `may_be_newer`.
pub(crate) fn find(
    server: &str,
    supported: RangeInclusive<u64>,
    may_be_newer: bool,
) -> Result<Java, Error> {
    let (oldest, newest) = (supported.start(), supported.end());
    let found = installed().find(|java| supported.contains(&java.version));
    found.or_else(|| installed().find(|java| may_be_newer && java.version > *newest)).ok_or_else(
        || {
            let have = installed().map(|java| java.version).unique().join(" and ");
            let have = if have.is_empty() { "none".into() } else { format!("only Java {have}") };
            let others = if may_be_newer { "or later".into() } else { format!("to {newest}") };
            Error::Prerequisite(format!(
                "{server} needs Java {oldest} {others}, and gdbfuzz found {have}: \
             install it, and put it in PATH or JAVA_HOME"
            ))
        },
    )
}

/// The first runtime from `oldest` on that comes with `javac`.
pub(crate) fn find_with_compiler(server: &str, oldest: u64) -> Result<Java, Error> {
    let fits = |java: &Java| java.version >= oldest && java.home.join("bin/javac").is_file();
    installed().find(fits).ok_or_else(|| {
        Error::Prerequisite(format!(
            "{server} needs a JDK {oldest} or later, with its compiler: \
             install it, and put it in PATH or JAVA_HOME"
        ))
    })
}

/// The version in the name of a jar that every distribution of `engine` has.
pub(crate) fn version_of_jar(
    distribution: &Path,
    jar: &str,
    engine: &str,
) -> Result<String, Error> {
    let files = std::fs::read_dir(distribution.join("lib")).into_iter().flatten().flatten();
    let mut versions = files.filter_map(|file| {
        let name = file.file_name().into_string().ok()?;
        let version = name.split_once(&format!("{jar}-"))?.1.strip_suffix(".jar")?;
        (!numbers(version).is_empty()).then(|| version.to_owned())
    });
    versions.next().ok_or_else(|| {
        let lacks = format!("it has no lib/{jar}-VERSION.jar");
        Error::Usage(format!("{distribution:?} is not an unpacked {engine} distribution: {lacks}"))
    })
}

/// The text of a properties file.
pub(crate) fn properties(options: &BTreeMap<&str, &str>) -> String {
    options.iter().map(|(key, value)| format!("{key}={}\n", value.replace('\\', r"\\"))).collect()
}

/// The one in JAVA_HOME, those in PATH, then those that the system's packages installed.
pub(crate) fn installed() -> impl Iterator<Item = Java> {
    let in_home = std::env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/java"));
    let places = [
        ("/usr/lib/jvm", "bin/java"),
        ("/Library/Java/JavaVirtualMachines", "Contents/Home/bin/java"),
    ];
    let packaged = places.into_iter().flat_map(|(folder, program)| {
        let homes = std::fs::read_dir(folder).into_iter().flatten().flatten();
        homes.map(|home| home.path().join(program)).sorted()
    });
    let programs =
        in_home.into_iter().chain(which::which_all("java").into_iter().flatten()).chain(packaged);
    let programs = programs.filter_map(|program| std::path::absolute(program).ok());
    programs.unique_by(|program| program.canonicalize().ok()).filter_map(identify)
}

fn identify(program: PathBuf) -> Option<Java> {
    let arguments = ["-XX:-UsePerfData", "-XshowSettings:properties", "-version"];
    let output = Command::new(program).args(arguments).output().ok()?;
    let output = String::from_utf8_lossy(&output.stderr);
    let quoted = output.split_once(" version \"")?.1.split('"').next()?;
    // Java 8 calls itself 1.8.
    let version = numbers(quoted).into_iter().find(|number| *number > 1)?;
    let home = output.lines().find_map(|line| line.trim_start().strip_prefix("java.home = "))?;
    Some(Java { home: home.into(), version })
}
