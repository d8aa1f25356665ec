//! Installs the makers' wheel into a virtual environment of its own.

use std::fs;
use std::path::PathBuf;

use tokio::process::Command;

use crate::Error;
use crate::cache::{self, Slot};

pub(super) async fn environment(package: &str, version: &str) -> Result<PathBuf, Error> {
    let install = match cache::slot(format!("{package}-{version}")).await? {
        Slot::Filled(folder) => return Ok(folder),
        Slot::Empty(install) => install,
    };
    let python = which::which("python3").map_err(|_| {
        install.failed("there is no python3 in PATH: install Python 3.10 or later, with pip")
    })?;
    // The system's pip fills it: Debian packages the means to give it one of its own separately.
    let mut create = Command::new(&python);
    create.args(["-m", "venv", "--without-pip"]).arg(install.staged());
    install.run("venv", create).await?;
    let library = fs::read_dir(install.staged().join("lib")).into_iter().flatten().flatten().next();
    let library = library.ok_or_else(|| install.failed("venv made no lib folder"))?;
    let mut pip = Command::new(&python);
    pip.args(["-m", "pip", "install", "--only-binary=:all:", "--no-input", "--no-user"]);
    pip.args(["--disable-pip-version-check", "--target"]).arg(library.path().join("site-packages"));
    pip.arg(format!("{package}=={version}")).env("PIP_REQUIRE_VIRTUALENV", "0");
    install.run("pip", pip).await?;
    install.finish()
}
