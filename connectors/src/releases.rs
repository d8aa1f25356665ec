//! Asks a registry which releases it has, through the user's own package manager and its mirrors.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::Error;
use crate::dialects::numbers;
use crate::error::IoContext;

/// Whether the text is only numbers and dots, and names a version from `oldest` on.
pub(crate) fn is_release(version: &str, oldest: &[u64]) -> bool {
    let numbers = numbers(version);
    version.chars().all(|each| each.is_ascii_digit() || each == '.')
        && numbers.len() == version.split('.').count()
        && numbers.len() >= 3
        && numbers[..] >= *oldest
}

/// `artifact` is `group:name`.
pub(crate) fn on_maven(artifact: &str) -> Result<Vec<String>, Error> {
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("<version>([^<]+)</version>").expect("a fixed pattern"));
    let (group, name) = artifact.split_once(':').unwrap_or_default();
    let folder = tempfile::tempdir().during("make a temporary folder")?;
    // To find a parent in a range, Maven fetches the list of versions, and needs no plugin.
    let project = format!(
        "<project><modelVersion>4.0.0</modelVersion><parent><groupId>{group}</groupId>\
         <artifactId>{name}</artifactId><version>[99998,99999]</version></parent>\
         <artifactId>none</artifactId><version>1</version></project>"
    );
    fs::write(folder.path().join("pom.xml"), project).during("write Maven's project")?;
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", "validate"]).current_dir(&folder);
    maven.arg(format!("-Dmaven.repo.local={}", folder.path().display()));
    let said = output(&mut maven, artifact)?;
    let lists = fs::read_dir(folder.path().join(group.replace('.', "/")).join(name));
    let lists = lists.into_iter().flatten().flatten();
    let text = lists.filter_map(|list| fs::read_to_string(list.path()).ok()).join("");
    sorted(VERSION.captures_iter(&text).map(|found| found[1].to_string()), artifact, &said)
}

/// `options` choose among the package's wheels.
pub(crate) fn on_pypi(package: &str, options: &[String]) -> Result<Vec<String>, Error> {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "index", "versions", package, "--only-binary=:all:"]).args(options);
    let said = output(pip.args(["--no-input", "--disable-pip-version-check"]), package)?;
    let line = said.lines().find_map(|line| line.strip_prefix("Available versions: "));
    sorted(line.into_iter().flat_map(|it| it.split(", ")).map(String::from), package, &said)
}

/// All that the command prints, whether or not it succeeds.
pub(crate) fn output(command: &mut Command, what: &str) -> Result<String, Error> {
    let program = command.get_program().display().to_string();
    let output =
        command.output().during(format!("run {program} to list the releases of {what}"))?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn sorted(
    versions: impl Iterator<Item = String>,
    what: &str,
    said: &str,
) -> Result<Vec<String>, Error> {
    let versions = versions.filter(|it| is_release(it, &[])).sorted_by_key(|it| numbers(it));
    match versions.dedup().collect_vec() {
        none if none.is_empty() => {
            Err(Error::Listing { what: what.into(), why: said.lines().take(6).join("\n") })
        }
        versions => Ok(versions),
    }
}
