//! A run on an engine that no dialect describes: it probes, and then learns as it fuzzes.
//!
//! Each change of the dialect starts a stretch of the run, with a file of its own that is never
//! written again. An iteration's header names its dialect, so it can always be made again.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use gdbfuzz_connectors::{AnyDialect, Target, plainest_dialect, read_dialect_file};
use gdbfuzz_findings::run::Stretch;
use gdbfuzz_findings::text::{clip, inert};
use gdbfuzz_language::{Refused, is_dialect_name};
use gdbfuzz_probe::{Draft, Extent, Learner, Probe, Unprobed};

use super::Campaign;
use crate::event::{Construct, Event, Learned};
use crate::lock;
use crate::output::quoted;
use crate::targets::Targets;

const FOLDER: &str = "dialects";

pub(super) struct Learning {
    pub learner: Learner,
    /// The dialect of this stretch, as its file has it.
    pub dialect: AnyDialect,
}

fn file_of(output_dir: &Path, name: &str) -> PathBuf {
    output_dir.join(FOLDER).join(format!("{name}.toml"))
}

/// What the names of an engine's learned dialects begin with.
pub(super) fn family(target: &Target) -> String {
    format!("{}-learned", target.engine_name())
}

impl Campaign<'_> {
    /// Finds out whether the run has a dialect to learn, and starts its first stretch if so.
    pub(super) fn prepare_dialect(&self) -> anyhow::Result<()> {
        let resumed = lock(&self.run).stretches.last().map(|it| it.dialect.clone());
        if let Some(name) = resumed {
            ensure!(is_dialect_name(&name), "the run's record names no dialect: {name:?}");
            let dialect = read_dialect_file(&file_of(self.settings.output_dir(), &name))?;
            self.name_in_replay_flags(&name);
            let learner = Learner::new(Draft::of(dialect.clone(), lock(&self.run).build.clone()));
            *lock(&self.learning) = Some(Learning { learner, dialect });
        } else if let Some(draft) = self.draft()? {
            let dialect = self.start_stretch(&draft)?;
            *lock(&self.learning) = Some(Learning { learner: Learner::new(draft), dialect });
        }
        Ok(())
    }

    fn draft(&self) -> anyhow::Result<Option<Draft>> {
        let (main, is_asked) = (&self.targets.main, self.settings.learns);
        if !self.settings.may_learn(main) {
            return Ok(None);
        } else if main.has_own_dialect() {
            return Ok(Some(Draft::of(main.dialect(), main.to_string())));
        }
        let hidden = main.with_dialect(plainest_dialect(&main.dialect()));
        let probe = Probe {
            target: if is_asked { &hidden } else { main },
            settings: self.session.settings_for(&self.targets),
            is_verbose: self.session.output.is_verbose(),
        };
        let executor = probe.start()?;
        if !is_asked && !main.lacks_a_dialect(&executor.server().dialect()) {
            executor.stop();
            return Ok(None);
        }
        let (build, start) = (executor.server().build(), executor.server().dialect());
        self.session
            .output
            .say(&format!("Probing {build}, starting from the dialect {}.", start.name()));
        match probe.draft(executor, Extent::Everything) {
            // An engine that fails so soon has a fault, which fuzzing reports.
            Err(error) if error.is::<Unprobed>() => {
                eprintln!("Going on with the dialect as it is: {error}");
                Ok(None)
            }
            draft => draft.map(Some),
        }
    }

    /// Saves the draft under a new name, and gives the dialect that the file holds.
    pub(super) fn start_stretch(&self, draft: &Draft) -> anyhow::Result<AnyDialect> {
        let (output_dir, family) = (self.settings.output_dir(), family(&self.targets.main));
        let saving = || format!("cannot save the dialect in {}", output_dir.join(FOLDER).display());
        fs::create_dir_all(output_dir.join(FOLDER)).with_context(saving)?;
        let mut number = 0;
        let (name, mut file) = loop {
            number += 1;
            let name = format!("{family}-{number}");
            match File::create_new(file_of(output_dir, &name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => break (name, file.with_context(saving)?),
            }
        };
        let (text, path) = (draft.text(&name)?, file_of(output_dir, &name));
        file.write_all(text.as_bytes()).with_context(saving)?;
        let dialect = read_dialect_file(&path)?;

        let shown = path.display().to_string();
        let event = Event::Dialect {
            build: &draft.build,
            notes: &draft.notes,
            text: &text,
            path: Some(&shown),
        };
        self.session.output.event(&event);
        self.name_in_replay_flags(&name);
        let stretch =
            Stretch { dialect: name, seconds: self.elapsed().as_millis() as f64 / 1000.0 };
        let stretches = &mut lock(&self.run).stretches;
        if stretches.is_empty() {
            self.session
                .output
                .say(&format!("The dialect is saved as {shown}, and grows as the run learns."));
        }
        stretches.push(stretch);
        Ok(dialect)
    }

    fn name_in_replay_flags(&self, name: &str) {
        let path = file_of(self.settings.output_dir(), name);
        let flags = self.settings.replay_flags.replacen(&self.settings.dialect_flag, "", 1);
        lock(&self.run).replay_flags =
            format!("{flags} --dialect {}", quoted(&path.to_string_lossy()));
    }

    /// The engines, with the dialect that has been learned so far.
    pub(super) fn targets_to_start(&self) -> Targets {
        match &*lock(&self.learning) {
            Some(learning) => {
                self.targets.with_main(self.targets.main.with_dialect(learning.dialect.clone()))
            }
            None => self.targets.clone(),
        }
    }

    pub(super) fn learned(&self) -> Option<Learned> {
        let learning = lock(&self.learning);
        let Learning { learner, dialect } = learning.as_ref()?;
        let listed = |entries: &[Refused]| {
            Vec::from_iter(
                entries
                    .iter()
                    .cloned()
                    .map(|Refused { construct, statement }| Construct { construct, statement }),
            )
        };
        Some(Learned {
            dialect_file: file_of(self.settings.output_dir(), dialect.name()).display().to_string(),
            lacks: learner.draft.lacks(),
            switched_off: listed(learner.refused()),
            doubted: listed(&learner.doubted()),
        })
    }
}

impl Learned {
    pub(super) fn text(&self) -> String {
        let mut lines = vec![format!(
            "The dialect is now {}. Pass it with --dialect, and a new refusal is a finding.",
            self.dialect_file
        )];
        if !self.lacks.is_empty() {
            lines.push(format!("Left out, as the engine lacks them: {}", self.lacks.join(", ")));
        }
        for (heading, constructs) in [
            ("Switched off, as each use was refused:", &self.switched_off),
            ("Refused in each use, but used too seldom to be switched off:", &self.doubted),
        ] {
            lines.extend((!constructs.is_empty()).then(|| heading.into()));
            let line = |it: &Construct| {
                format!("  {:40}  {}", it.construct, inert(&clip(&it.statement, 160)))
            };
            lines.extend(constructs.iter().map(line));
        }
        lines.join("\n")
    }
}
