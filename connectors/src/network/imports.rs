//! The data files of a case, for the LOAD CSV of a server that gdbfuzz has started.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind, Setting};
use gdbfuzz_graph::{Parameters, Table};

use crate::Connection;
use crate::query_plan::QueryPlan;

/// The folder for them in the server's home.
pub(crate) const FOLDER: &str = "import";

/// Where a server looks for `file:///name`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Root {
    ImportFolder,
    FileSystem,
}

pub(super) struct WithImports {
    pub inner: Box<dyn Connection>,
    pub folder: PathBuf,
    pub root: Root,
}

impl WithImports {
    /// Puts the folder into the URL of each data file, if the server would not look there.
    fn located(&self, text: &str) -> String {
        let mut text = text.to_string();
        if self.root == Root::FileSystem && text.contains("'file:///") {
            for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
                let Ok(url) = url::Url::from_file_path(file.path()) else { continue };
                let short = format!("FROM 'file:///{}'", file.file_name().display());
                text =
                    text.replace(&short, &format!("FROM '{}'", url.as_str().replace('\'', "%27")));
            }
        }
        text
    }
}

#[async_trait]
impl Connection for WithImports {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        self.inner.execute(&self.located(text), parameters, writes, timeout).await
    }

    async fn explain(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        self.inner.explain(&self.located(text), parameters, timeout).await
    }

    async fn configure(&mut self, setting: Setting, timeout: Duration) -> Result<(), Failure> {
        self.inner.configure(setting, timeout).await
    }

    async fn put_file(&mut self, name: &str, text: &str, _: Duration) -> Result<(), Failure> {
        let written =
            fs::create_dir_all(&self.folder).and_then(|()| fs::write(self.folder.join(name), text));
        written.map_err(|why| {
            Failure::new(FailureKind::Host, format!("could not write {name}: {why}"))
        })
    }

    async fn renew(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.inner.reset(timeout).await
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.inner.clear(timeout).await
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            fs::remove_file(file.path()).map_err(|why| {
                Failure::new(FailureKind::Host, format!("could not remove a data file: {why}"))
            })?;
        }
        self.inner.reset(timeout).await
    }

    async fn await_indexes(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.inner.await_indexes(timeout).await
    }

    async fn clear_plan_cache(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.inner.clear_plan_cache(timeout).await
    }
}
