//! Kuzu and its successor Ladybug, through a Python driver that is compiled in.

mod install;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use async_trait::async_trait;
use gdbfuzz_case::ServerOption;
use gdbfuzz_graph::{Parameters, Value};
use tokio::process::Command;

use crate::confine::{Confinement, Reach, confine};
use crate::dialects::{Dialects, dialect_file, numbers};
use crate::driver::Supervisor;
use crate::error::IoContext;
use crate::process::{Scratch, describe_exit};
use crate::settings::Hosting;
use crate::target::Engine;
use crate::{AnyDialect, Error, Profile, Server, Settings, Shell, Target, releases};

const DRIVER: [(&str, &str); 5] = [
    ("__main__.py", include_str!("driver/__main__.py")),
    ("guard.py", include_str!("driver/guard.py")),
    ("needs.py", include_str!("driver/needs.py")),
    ("own_text.py", include_str!("driver/own_text.py")),
    ("values.py", include_str!("driver/values.py")),
];

/// Each write allocates megabytes. If glibc gives them back, it takes six times as long.
const KEEP_FREED_MEMORY: [(&str, &str); 2] =
    [("MALLOC_MMAP_THRESHOLD_", "33554432"), ("MALLOC_TRIM_THRESHOLD_", "268435456")];

/// Ladybug went on from Kuzu's version numbers, so one list serves both.
static DIALECTS: LazyLock<Dialects> = LazyLock::new(|| {
    Dialects::read(&[
        dialect_file!("ladybug-0.22.0.toml", "departures.toml"),
        dialect_file!("ladybug-0.18.2.toml"),
        dialect_file!("kuzu-0.11.3.toml"),
    ])
});

const KUZU: Profile = Profile {
    engine: "kuzu",
    replicas: 0,
    has_transactions: true,
    has_indexes: false,
    builds_indexes_in_background: false,
    is_slow: false,
    listings: &["CALL show_tables() RETURN name"],
    checkpoint: Some("CHECKPOINT"),
    loading: None,
    no_graph: None,
};

const LADYBUG: Profile = Profile {
    engine: "ladybug",
    has_indexes: true,
    listings: &[
        "CALL show_tables() RETURN name",
        "CALL show_indexes() RETURN table_name, index_name, property_names",
    ],
    ..KUZU
};

struct KuzuShell;

impl Shell for KuzuShell {
    fn option(&self, option: &ServerOption) -> String {
        format!("CALL {option};\n")
    }

    fn parameters(&self, parameters: &Parameters) -> String {
        let given = Value::map(parameters.clone());
        self.comment(&format!(
            "The shell takes no parameters: send this from a client, with {given}"
        ))
    }
}

pub(crate) enum Wheel {
    Kuzu,
    Ladybug,
}

#[async_trait]
impl Engine for Wheel {
    /// Also the name of its package.
    fn name(&self) -> &'static str {
        match self {
            Wheel::Kuzu => "kuzu",
            Wheel::Ladybug => "ladybug",
        }
    }

    fn hosting(&self) -> Hosting {
        Hosting::Library
    }

    fn versions(&self) -> Vec<String> {
        let names = self.dialects().iter().filter_map(|dialect| dialect.name().split_once('-'));
        names.map(|(_, version)| version.into()).collect()
    }

    fn releases(&self) -> Result<Vec<String>, Error> {
        releases::on_pypi(self.name(), &[])
    }

    /// Before 0.15, the name `ladybug` on PyPI was another project's.
    fn takes_unlisted_version(&self, version: &str) -> bool {
        let oldest = match self {
            Wheel::Kuzu => [0, 11],
            Wheel::Ladybug => [0, 15],
        };
        let is_plain = version.chars().all(|each| each.is_ascii_alphanumeric() || each == '.');
        let numbers = numbers(version);
        is_plain && numbers.len() >= 3 && numbers[..] >= oldest[..]
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        let (kuzu, ladybug) = DIALECTS.all().split_at(1);
        match self {
            Wheel::Kuzu => kuzu,
            Wheel::Ladybug => ladybug,
        }
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        Dialects::choose(self.dialects(), version)
    }

    fn is_harmless_option(&self, key: &str) -> bool {
        let tuning = "auto_checkpoint buffer_pool_size checkpoint_threshold compression \
            max_db_size max_num_threads";
        tuning.split_whitespace().any(|harmless| harmless == key)
    }

    fn shell(&self) -> Option<&'static dyn Shell> {
        Some(&KuzuShell)
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(match self {
            Wheel::Kuzu => &KUZU,
            Wheel::Ladybug => &LADYBUG,
        })
    }

    async fn install(&self, version: &str) -> Result<Option<PathBuf>, Error> {
        install::environment(self.name(), version).await.map(Some)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        let python = interpreter(&target.install().await?.expect("a version or a path"))?;
        let scratch = Scratch::new()?;
        let driver = scratch.fresh_folder("driver")?;
        for (name, text) in DRIVER {
            fs::write(driver.join(name), text).during("write the Python driver")?;
        }
        let package = self.name();
        let settings = target.settings.clone();
        let program = Program { python, driver, package };
        let needs = match Confinement::of(&settings) {
            Confinement::Kernel => program.needs(&settings).await?,
            Confinement::Lifted | Confinement::Connector => Vec::new(),
        };
        let launcher = move |store: &Path, files: &Path| {
            let mut reach = Reach::of_statements(&settings);
            reach.write.push(files.into());
            let mut command = program.command();
            // The engine takes `~` from here, and looks for extensions there.
            command.env("HOME", files);
            command.envs(KEEP_FREED_MEMORY);
            command.arg("--read").args(&reach.read).arg("--write").args(&reach.write);
            if Confinement::of(&settings) == Confinement::Connector {
                command.arg("--unconfined");
            }
            reach.read.extend_from_slice(&needs);
            reach.write.push(store.into());
            confine(&mut command, &settings, reach)?;
            Ok(command)
        };
        Ok(Box::new(Supervisor::start(Box::new(launcher), target, scratch).await?))
    }
}

/// The driver, and what runs it.
struct Program {
    python: PathBuf,
    driver: PathBuf,
    package: &'static str,
}

impl Program {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.python);
        // Isolated, so that only the environment's own package can be imported.
        command.arg("-I").arg(&self.driver).arg(self.package);
        command
    }

    /// The files of Python and of the package, which a user's own build may keep anywhere.
    async fn needs(&self, settings: &Settings) -> Result<Vec<PathBuf>, Error> {
        let failed = |why: &str| Error::Driver(format!("its start: {}", why.trim_end()));
        let asking = self.command().arg("--needs").kill_on_drop(true).process_group(0).output();
        let answer = tokio::time::timeout(settings.server_wait, asking).await;
        let output = answer.map_err(|_| failed("no answer within --server-wait"))?;
        let output = output.during(format!("run {}", self.python.display()))?;
        serde_json::from_slice(&output.stdout).map_err(|_| {
            let log = String::from_utf8_lossy(&output.stderr);
            failed(&format!("{}\n{log}", describe_exit(output.status)))
        })
    }
}

fn interpreter(environment: &Path) -> Result<PathBuf, Error> {
    let python = environment.join("bin/python");
    match (python.exists(), python.is_symlink()) {
        (true, _) => Ok(python),
        (false, true) => Err(Error::Start(format!(
            "the Python that made {} is gone: delete that folder to have it made again",
            environment.display()
        ))),
        (false, false) => Err(Error::Usage(format!(
            "{} is not a virtual environment: it has no bin/python",
            environment.display()
        ))),
    }
}
