//! The Maven artifact `org.neo4j:neo4j`, with its dependencies, is the whole community server.

use std::fs;
use std::path::PathBuf;

use tokio::process::Command;

use super::java;
use crate::Error;
use crate::cache::{self, Slot};

pub(super) static RELEASES: &[&str] = &["5.1.0", "5.26.30", "2026.08.1"];

const COPY_DEPENDENCIES: &str =
    "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies";

/// Returns a folder with the server's jars in `lib`, as in an unpacked distribution.
pub(super) async fn distribution(version: &str) -> Result<PathBuf, Error> {
    let install = match cache::slot(format!("neo4j-{version}")).await? {
        Slot::Filled(folder) => return Ok(folder),
        Slot::Empty(install) => install,
    };
    let maven = which::which("mvn").map_err(|_| {
        Error::Prerequisite("installing Neo4j needs `mvn` in PATH: install Maven".into())
    })?;
    if java::installed().next().is_none() {
        java::for_neo4j(version)?;
    }
    let project = format!(
        "<project><modelVersion>4.0.0</modelVersion>\
         <groupId>gdbfuzz</groupId><artifactId>neo4j-server</artifactId><version>1</version>\
         <dependencies><dependency>\
         <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>\
         </dependency></dependencies></project>"
    );
    fs::write(install.work_folder().join("pom.xml"), project).map_err(|why| install.failed(why))?;
    let mut command = Command::new(maven);
    command.args(["--batch-mode", "--strict-checksums", COPY_DEPENDENCIES]);
    command.args(["-DincludeScope=runtime", "-Dmdep.prependGroupId=true"]);
    command.arg(format!("-DoutputDirectory={}", install.staged().join("lib").display()));
    // Two Mavens that fill one local repository at once can corrupt it.
    command.arg(format!("-Dmaven.repo.local={}", install.work_folder().join("maven").display()));
    install.run("Maven", command).await?;
    install.finish()
}
