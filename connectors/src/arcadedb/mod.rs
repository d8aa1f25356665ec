//! ArcadeDB: its engine through a Java driver that is compiled in, or its server over Bolt.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use async_trait::async_trait;
use gdbfuzz_case::{ServerOption, Statement, Step};
use gdbfuzz_graph::{Parameters, Value};

use crate::confine::Reach;
use crate::dialects::{Dialects, dialect_file};
use crate::driver::Supervisor;
use crate::error::IoContext;
use crate::java::{self, JavaServer};
use crate::neo4j::{Bolt, Make};
use crate::process::Scratch;
use crate::settings::Hosting;
use crate::target::{Build, Engine};
use crate::{AnyDialect, Error, Server, Shell, Target, network, releases};

const ENGINE: &str = "com.arcadedb:arcadedb-engine";
/// The option for which the driver makes a graph analytical view.
const VIEW: &str = "analyticalView";
const CREATE_VIEW: &str = "CREATE GRAPH ANALYTICAL VIEW v UPDATE MODE SYNCHRONOUS";
const DRIVER: [(&str, &str); 3] = [
    ("Driver.java", include_str!("driver/Driver.java")),
    ("Plan.java", include_str!("driver/Plan.java")),
    ("Values.java", include_str!("driver/Values.java")),
];

static DIALECTS: LazyLock<Dialects> =
    LazyLock::new(|| Dialects::read(&[dialect_file!("arcadedb-26.12.1.toml")]));

struct Console;

impl Shell for Console {
    fn advice(&self) -> &'static str {
        "Paste it into ArcadeDB's console, on an empty database."
    }

    fn opening(&self, _: &[Step]) -> String {
        "set language = cypher;\n".into()
    }

    fn comment(&self, line: &str) -> String {
        crate::shell::sql_comment(line)
    }

    /// As the driver does, this names a data file without a URL.
    fn statement(&self, Statement { text, parameters, .. }: &Statement) -> String {
        let given = if parameters.is_empty() { String::new() } else { self.parameters(parameters) };
        format!("{given}{};\n", text.replace("FROM 'file:///", "FROM '"))
    }

    fn parameters(&self, parameters: &Parameters) -> String {
        let given = Value::map(parameters.clone());
        self.comment(&format!(
            "The console takes no parameters: send this from a client, with {given}"
        ))
    }

    fn option(&self, option: &ServerOption) -> String {
        if option.name == VIEW {
            return format!("set language = sql;\n{CREATE_VIEW};\n{}", self.opening(&[]));
        }
        self.comment(&format!("Start the console with JAVA_OPTS=-D{option}."))
    }
}

pub(crate) struct ArcadeDb;

#[async_trait]
impl Engine for ArcadeDb {
    fn name(&self) -> &'static str {
        "arcadedb"
    }

    fn hosting(&self) -> Hosting {
        Hosting::Installable
    }

    fn versions(&self) -> Vec<String> {
        vec!["26.12.1".into()]
    }

    fn releases(&self) -> Result<Vec<String>, Error> {
        releases::on_maven(ENGINE)
    }

    /// Older ones translate Cypher into Gremlin, in a module of its own.
    fn takes_unlisted_version(&self, version: &str) -> bool {
        releases::is_release(version, &[26])
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        DIALECTS.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        DIALECTS.at(version)
    }

    fn runs_on_java(&self) -> bool {
        true
    }

    fn shell(&self) -> Option<&'static dyn Shell> {
        Some(&Console)
    }

    async fn install(&self, version: &str) -> Result<Option<PathBuf>, Error> {
        java::install("ArcadeDB", version, &[format!("{ENGINE}:{version}")]).await.map(Some)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        if let Build::External(_) = target.build {
            return network::start_external(Bolt::for_target(Make::Other, target)?, target).await;
        }
        // Java is looked for first, as the download would be in vain without it.
        let java = java::find_with_compiler("ArcadeDB", 21)?;
        let folder = target.install().await?.expect("a version or a path");
        java::version_of_jar(&folder, "arcadedb-engine", "ArcadeDB")?;
        let (java, scratch) = (JavaServer::new(java, &folder)?, Scratch::new()?);
        let driver = scratch.fresh_folder("driver")?;
        for (name, text) in DRIVER {
            fs::write(driver.join(name), text).during("write the Java driver")?;
        }
        let java = java.with_sources(&driver, &DRIVER.map(|(name, _)| name)).await?;
        let settings = target.settings.clone();
        let launcher = move |store: &Path, files: &Path| {
            let mut reach = Reach::of_statements(&settings);
            reach.write.extend([store.into(), files.into()]);
            let mut command = java.command(&settings, reach)?;
            command.args(["--add-modules=jdk.incubator.vector", "Driver"]).current_dir(files);
            Ok(command)
        };
        Ok(Box::new(Supervisor::start(Box::new(launcher), target, scratch).await?))
    }
}
