//! A finding on disk. A folder appears whole, and only the run that made it ever changes it.

use std::fs;
use std::io::ErrorKind::{AlreadyExists, DirectoryNotEmpty};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use gdbfuzz_case::CaseFile;
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Staging, Symptom, write_whole};

use crate::files::{CASE, SUMMARY, SUMMARY_FORMAT, numbered, variant_file};
use crate::mismatch::MismatchView;
use crate::{Error, Finding, Settings, releases, report};

pub(crate) const ORIGINALS_KEPT: u64 = 3;

/// A finding's folder that this run has made.
pub(crate) struct Folder(pub PathBuf);

/// Writes the findings' folders.
pub(crate) struct Writer {
    pub settings: Settings,
    pub language: Arc<dyn Language>,
    /// The first write that failed waits here, so that the finding in hand is still reported.
    error: Mutex<Option<Error>>,
}

impl Writer {
    pub fn new(settings: Settings, language: Arc<dyn Language>) -> Writer {
        Writer { settings, language, error: Mutex::default() }
    }

    pub fn take_error(&self) -> Option<Error> {
        self.error.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn note<T>(&self, written: Result<T, Error>) -> Option<T> {
        let mut first = self.error.lock().unwrap_or_else(PoisonError::into_inner);
        written.map_err(|error| first.get_or_insert(error)).ok()
    }
}

impl Folder {
    /// Names the finding's folder after its id, with a number added if that is taken. `None` if an
    /// earlier run has written the very same case, whose folder then serves, or if it cannot be made.
    pub fn create(
        finding: &mut Finding,
        original: Option<&CaseFile>,
        writer: &Writer,
    ) -> Option<Folder> {
        let made = Folder::make(finding, original, writer);
        finding.folder.take_if(|_| made.is_err());
        writer.note(made).flatten()
    }

    pub fn update(&self, finding: &Finding, writer: &Writer) {
        writer.note(self.describe(finding, writer));
    }

    fn make(
        finding: &mut Finding,
        original: Option<&CaseFile>,
        writer: &Writer,
    ) -> Result<Option<Folder>, Error> {
        let parent = &writer.settings.folder;
        let case = finding.case_file(&writer.settings.header).to_string();
        fs::create_dir_all(parent).map_err(Error::writing(parent))?;
        let staging = Staging::within(parent).map_err(Error::writing(parent))?;
        let draft = Folder(staging.path().join("draft"));
        fs::create_dir(&draft.0).map_err(Error::writing(&draft.0))?;
        if let Some(original) = original {
            draft.write("original.test", &original.to_string())?;
        }
        for path in numbered(parent, &finding.id.clone()) {
            finding.folder = Some(path.clone());
            if fs::read_to_string(path.join(CASE)).is_ok_and(|earlier| earlier == case) {
                break;
            } else if path.symlink_metadata().is_ok() {
                continue;
            }
            draft.describe(finding, writer)?;
            match fs::rename(&draft.0, &path) {
                Ok(()) => return Ok(Some(Folder(path))),
                // Another run in the same folder came first.
                Err(error) if matches!(error.kind(), DirectoryNotEmpty | AlreadyExists) => {}
                Err(error) => return Err(Error::writing(&path)(error)),
            }
        }
        Ok(None)
    }

    fn describe(&self, finding: &Finding, writer: &Writer) -> Result<(), Error> {
        let (language, settings) = (&*writer.language, &writer.settings);
        let mut summary = serde_json::json!(finding.summary(language));
        // The folder is made just before its first failure is counted.
        summary["Count"] = finding.count.max(1).into();
        summary["Format"] = SUMMARY_FORMAT.into();
        summary["Gdbfuzz"] = env!("CARGO_PKG_VERSION").into();
        summary["Build"] = settings.build.clone().into();
        summary["Releases"] = serde_json::json!(releases::of_run(finding, settings));
        self.write(CASE, &finding.case_file(&settings.header).to_string())?;
        for (variant, number) in finding.variants.iter().zip(1..) {
            self.write(&variant_file(number), &variant.case_file(&settings.header).to_string())?;
        }
        self.write(SUMMARY, &format!("{summary:#}\n"))?;
        self.write("report.md", &report::markdown(finding, settings, language))?;
        for (name, text) in report::script_files(finding, &settings.header, language) {
            self.write(&name, &text)?;
        }
        let evidence = &finding.reduced.evidence;
        if let Symptom::Violation(violation) = &evidence.alarm.symptom {
            for (node, log) in &violation.logs {
                self.write(&format!("{node}.log"), log)?;
            }
        }
        if matches!(&evidence.alarm.symptom, Symptom::Violation(it) if !it.has_telling_cause()) {
            return Ok(());
        }
        match evidence.alarm.symptom.cause() {
            Symptom::Crash(crash) => self.write("server.log", &crash.log),
            Symptom::Mismatch(mismatch) => MismatchView::new(mismatch, &evidence.step)
                .as_files()
                .iter()
                .try_for_each(|(name, text)| self.write(name, text)),
            _ => Ok(()),
        }
    }

    /// The first original was written with the folder.
    pub fn keep_original(&self, number: u64, original: &CaseFile, writer: &Writer) {
        if (2..=ORIGINALS_KEPT).contains(&number) {
            writer.note(self.write(&format!("original-{number}.test"), &original.to_string()));
        }
    }

    fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        Ok(write_whole(&self.0.join(name), text)?)
    }
}
