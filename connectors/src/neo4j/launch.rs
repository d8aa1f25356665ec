//! Configures a server and makes the command that starts it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use crate::confine::{Confinement, Reach};
use crate::dialects::numbers;
use crate::error::IoContext;
use crate::java::{self, Java, JavaServer};
use crate::{Error, Settings, store};

const REPORT: &str = "inconsistencies.report";
const IMPORT_FOLDER: &str = "server.directories.import";
/// The folders that Neo4j reads and never writes.
const INPUTS: [&str; 3] =
    [IMPORT_FOLDER, "server.directories.plugins", "server.directories.licenses"];
const CONFIGURATION: &[(&str, &str)] = &[
    ("server.http.enabled", "false"),
    ("dbms.security.auth_enabled", "false"),
    ("server.memory.pagecache.size", "64m"),
    // A night's transaction logs would fill the store's folder.
    ("db.tx_log.preallocate", "false"),
    ("db.tx_log.rotation.size", "16m"),
    ("db.tx_log.rotation.retention_policy", "keep_none"),
    ("db.checkpoint.interval.time", "2m"),
    // Each new graph would otherwise have every query planned again, on a machine that is slow.
    ("dbms.cypher.min_replan_interval", "24h"),
    // Each version lacks some of these settings.
    ("server.config.strict_validation.enabled", "false"),
    // These stop it from reporting usage and from broadcasting on the network.
    ("dbms.usage_report.enabled", "false"),
    ("dbms.fleet_manager.enabled", "false"),
    ("server.fleet_discovery.enabled", "false"),
];

/// The server's startup option. It stands for Java's `-ea` and these settings, with which small graphs
/// and queries reach the code for large ones.
pub(super) const STARTUP_OPTION: &str = "assertions-and-low-thresholds";
pub(super) const LOW_THRESHOLDS: [(&str, &str); 3] = [
    ("db.relationship_grouping_threshold", "3"),
    ("internal.cypher.var_expand_relationship_id_set_threshold", "1"),
    ("internal.cypher.idp_solver_table_threshold", "16"),
];

/// A folder with a server's jars in `lib`. Its own configuration and data are left alone.
pub(super) struct Distribution {
    main_class: &'static str,
    java: JavaServer,
}

pub(super) fn only_reads(key: &str) -> bool {
    INPUTS.contains(&key) || key.starts_with("dbms.ssl.policy.")
}

/// Neo4j's versions are named after the year since it needs Java 21.
pub(super) fn oldest_java(version: &str) -> u64 {
    if numbers(version) >= vec![2025] { 21 } else { 17 }
}

pub(super) fn java_for(version: &str) -> Result<Java, Error> {
    let oldest = oldest_java(version);
    java::find(&format!("Neo4j {version}"), oldest..=oldest + 4, true)
}

impl Distribution {
    pub fn open(folder: PathBuf) -> Result<Distribution, Error> {
        let version = java::version_of_jar(&folder, "neo4j-kernel", "Neo4j")?;
        let java = JavaServer::new(java_for(&version)?, &folder)?;
        Ok(Distribution { main_class: main_class(&folder), java })
    }

    pub fn command(
        &self,
        port: u16,
        home: &Path,
        settings: &Settings,
        has_option: bool,
    ) -> Result<Command, Error> {
        let address = format!("127.0.0.1:{port}");
        let (chosen, reach) = store::placed(settings, home);
        let mut options: BTreeMap<&str, &str> = CONFIGURATION.iter().copied().collect();
        options.extend(LOW_THRESHOLDS.into_iter().filter(|_| has_option));
        let confinement = Confinement::of(settings);
        if confinement != Confinement::Lifted {
            options.insert("internal.dbms.cypher_ip_blocklist", "0.0.0.0/0,::/0");
        }
        if confinement == Confinement::Connector {
            // Without this setting, LOAD CSV reads any file.
            options.insert(IMPORT_FOLDER, crate::network::imports::FOLDER);
        }
        options.extend(chosen.iter().map(|(key, value)| (&**key, &**value)));
        options.insert("server.bolt.listen_address", &address);
        let text = java::properties(&options);
        fs::write(home.join("neo4j.conf"), text).during("write Neo4j's configuration")?;

        let mut command = self.java_in(home, settings, reach)?;
        // Neo4j's own start script would read this setting, but it is not used here.
        command
            .args(options.get("server.jvm.additional").iter().flat_map(|it| it.split_whitespace()));
        command.args(has_option.then_some("-ea"));
        command.arg(self.main_class);
        command.args(["home", "config"].map(|kind| format!("--{kind}-dir={}", home.display())));
        Ok(command)
    }

    /// It reads the configuration that the server in `home` was started with.
    pub fn checker(&self, home: &Path, settings: &Settings) -> Result<Command, Error> {
        let mut command = self.java_in(home, settings, store::placed(settings, home).1)?;
        command.env("NEO4J_HOME", home).env("NEO4J_CONF", home);
        command.args(["org.neo4j.cli.AdminTool", "database", "check", "neo4j"]);
        command.arg(format!("--report-path={}", home.join(REPORT).display()));
        let _ = fs::remove_file(home.join(REPORT));
        Ok(command)
    }

    fn java_in(&self, home: &Path, settings: &Settings, reach: Reach) -> Result<Command, Error> {
        let mut command = self.java.command(settings, reach)?;
        for package in ["java.nio", "java.io", "sun.nio.ch"] {
            command.arg(format!("--add-opens=java.base/{package}=ALL-UNNAMED"));
        }
        command.current_dir(home);
        Ok(command)
    }
}

/// The first error in the checker's report, with the lines about its records.
pub(super) fn inconsistencies(home: &Path) -> Option<String> {
    let report = fs::read_to_string(home.join(REPORT)).ok()?;
    let (_, first) = report.split_once("ERROR")?;
    let lines = Vec::from_iter(first.trim_start_matches([':', ' ']).lines().take(4));
    Some(format!("the store is inconsistent: {}", lines.join("\n")))
}

/// The class has been renamed, and a local build may be from either side of that.
fn main_class(folder: &Path) -> &'static str {
    let jars = fs::read_dir(folder.join("lib")).into_iter().flatten().flatten();
    let has_new_name =
        jars.filter(|jar| jar.file_name().to_string_lossy().contains("neo4j")).any(|jar| {
            let archive = fs::File::open(jar.path()).ok().map(std::io::BufReader::new);
            let archive = archive.and_then(|file| zip::ZipArchive::new(file).ok());
            archive.is_some_and(|it| {
                it.index_for_name("org/neo4j/server/Neo4jCommunity.class").is_some()
            })
        });
    if has_new_name {
        "org.neo4j.server.Neo4jCommunity"
    } else {
        "org.neo4j.server.CommunityEntryPoint"
    }
}
