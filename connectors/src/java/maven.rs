//! Installs a server that Maven artifacts make up, with their dependencies.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use tokio::process::Command;

use crate::Error;
use crate::cache::{self, Slot};

const COPY_DEPENDENCIES: &str =
    "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies";

/// Only Neo4j's import tool reads Parquet, and not every mirror has each version of this library.
const EXCLUSIONS: &str = "<exclusions><exclusion><groupId>blue.strategic.parquet</groupId>\
    <artifactId>*</artifactId></exclusion></exclusions>";

/// Returns a folder with the jars in `lib`, as in an unpacked distribution. Each of `artifacts` is
/// `group:name:version`.
pub(crate) async fn install(
    engine: &str,
    version: &str,
    artifacts: &[String],
) -> Result<PathBuf, Error> {
    let install = match cache::slot(format!("{}-{version}", engine.to_lowercase())).await? {
        Slot::Filled(folder) => return Ok(folder),
        Slot::Empty(install) => install,
    };
    let lacks = |what: &str| Error::Prerequisite(format!("installing {engine} needs {what}"));
    let maven = which::which("mvn").map_err(|_| lacks("`mvn` in PATH: install Maven"))?;
    if super::installed().next().is_none() {
        return Err(lacks("Java: install it, and put it in PATH or JAVA_HOME"));
    }
    let dependency = |artifact: &String| {
        let parts = ["groupId", "artifactId", "version"].into_iter().zip(artifact.split(':'));
        let parts = parts.map(|(tag, part)| format!("<{tag}>{part}</{tag}>")).join("");
        format!("<dependency>{parts}{EXCLUSIONS}</dependency>")
    };
    let project = format!(
        "<project><modelVersion>4.0.0</modelVersion>\
         <groupId>gdbfuzz</groupId><artifactId>server</artifactId><version>1</version>\
         <dependencies>{}</dependencies></project>",
        artifacts.iter().map(dependency).join("")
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
