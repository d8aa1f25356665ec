//! Kuzu and its successor Ladybug, through a Python driver that is compiled in.

mod install;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use async_trait::async_trait;
use tokio::process::Command;

use crate::dialects::{Dialects, dialect_file, numbers};
use crate::driver::Supervisor;
use crate::engine::{Engine, Hosting};
use crate::error::IoContext;
use crate::process::Scratch;
use crate::{AnyDialect, Error, Server, Target};

const DRIVER: [(&str, &str); 4] = [
    ("__main__.py", include_str!("driver/__main__.py")),
    ("guard.py", include_str!("driver/guard.py")),
    ("own_text.py", include_str!("driver/own_text.py")),
    ("values.py", include_str!("driver/values.py")),
];

/// Ladybug went on from Kuzu's version numbers, so one list serves both.
static DIALECTS: LazyLock<Dialects> = LazyLock::new(|| {
    Dialects::read(&[
        dialect_file!("ladybug-0.22.0.toml", "departures.toml"),
        dialect_file!("ladybug-0.18.2.toml"),
        dialect_file!("kuzu-0.11.3.toml"),
    ])
});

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
        let launcher = move || {
            let mut command = Command::new(&python);
            // Isolated, so that only the environment's own package can be imported.
            command.arg("-I").arg(&driver).arg(package);
            command
        };
        Ok(Box::new(Supervisor::start(Box::new(launcher), target, scratch).await?))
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
