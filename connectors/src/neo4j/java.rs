//! Finds a Java runtime.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

use crate::Error;
use crate::dialects::numbers;

pub(super) struct Java {
    pub program: PathBuf,
    pub version: u64,
}

/// Neo4j's versions are named after the year since it needs Java 21.
pub(super) fn oldest_for(neo4j: &str) -> u64 {
    if numbers(neo4j) >= vec![2025] { 21 } else { 17 }
}

/// The first runtime of a version that this Neo4j supports, or else the first that is new enough.
pub(super) fn for_neo4j(neo4j: &str) -> Result<Java, Error> {
    let oldest = oldest_for(neo4j);
    let supported = oldest..=oldest + 4;
    let found = installed().find(|java| supported.contains(&java.version));
    found.or_else(|| installed().find(|java| java.version >= oldest)).ok_or_else(|| {
        let have = installed().map(|java| java.version).unique().join(" and ");
        let have = if have.is_empty() { "none".into() } else { format!("only Java {have}") };
        Error::Prerequisite(format!(
            "Neo4j {neo4j} needs Java {oldest} or later, and gdbfuzz found {have}: \
             install it, and put it in PATH or JAVA_HOME"
        ))
    })
}

/// The one in JAVA_HOME, the one in PATH, then those that the system's packages installed.
pub(super) fn installed() -> impl Iterator<Item = Java> {
    let in_home = std::env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/java"));
    let places = [
        ("/usr/lib/jvm", "bin/java"),
        ("/Library/Java/JavaVirtualMachines", "Contents/Home/bin/java"),
    ];
    let packaged = places.into_iter().flat_map(|(folder, program)| {
        let homes = std::fs::read_dir(folder).into_iter().flatten().flatten();
        homes.map(|home| home.path().join(program)).sorted()
    });
    let programs = in_home.into_iter().chain(which::which("java")).chain(packaged);
    let programs = programs.filter_map(|program| std::path::absolute(program).ok());
    programs.unique_by(|program| program.canonicalize().ok()).filter_map(identify)
}

fn identify(program: PathBuf) -> Option<Java> {
    let output = Command::new(&program).args(["-XX:-UsePerfData", "-version"]).output().ok()?;
    let output = String::from_utf8_lossy(&output.stderr);
    let quoted = output.split_once(" version \"")?.1.split('"').next()?;
    // Java 8 calls itself 1.8.
    let version = numbers(quoted).into_iter().find(|number| *number > 1)?;
    Some(Java { program, version })
}
