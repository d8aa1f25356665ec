//! The files that a run and a merge both write.

mod junit;
mod merge;

use std::path::{Path, PathBuf};

use anyhow::Context;
use gdbfuzz_findings::merge::Report;
use gdbfuzz_findings::run::Run;
use gdbfuzz_replay::write_whole;

pub use merge::merge;

/// Where the reports go.
pub struct Reports {
    /// The folder of `report.html`, the run's record and the findings.
    pub output_dir: PathBuf,
    pub junit: Option<PathBuf>,
    pub markdown: Option<PathBuf>,
}

impl Reports {
    /// Writes a run's record and its reports, each file whole. It may be called at any time.
    pub fn publish(&self, run: &mut Run) -> anyhow::Result<()> {
        run.write(&self.output_dir)?;
        self.write(&Report::of_run(run, &self.output_dir))
    }

    pub fn page(&self) -> PathBuf {
        self.output_dir.join("report.html")
    }

    /// A file that cannot be written does not keep back the others.
    fn write(&self, report: &Report) -> anyhow::Result<()> {
        let html = write(&self.page(), &report.html()?);
        let xml = self.junit.iter().try_for_each(|path| write(path, &junit::text(report)?));
        let summary = self.markdown.iter().try_for_each(|path| write(path, &report.markdown()));
        html.and(xml).and(summary)
    }
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let cannot = || format!("cannot write {}", path.display());
    // To rename a file over a link or a pipe, such as /dev/stdout, would replace it.
    if path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
        return std::fs::write(path, text).with_context(cannot);
    }
    path.parent().iter().try_for_each(std::fs::create_dir_all).with_context(cannot)?;
    Ok(write_whole(path, text)?)
}
