//! A file of cases or of plain statements, and the engines that it is to run on.

use std::path::{Path, PathBuf};

use gdbfuzz_campaign::languages;
use gdbfuzz_campaign::session::tester_of;
use gdbfuzz_campaign::targets::{EngineChoice, Targets};
use gdbfuzz_case::{Ability, Case, CaseFile, Input};
use gdbfuzz_replay::{Executor, Reducer, Standing, Suspect};

/// One clean run does not show that a flaky fault is gone.
const RUNS_TO_SEE_A_FLAKY_FAULT: u32 = 10;

pub struct Script {
    pub(crate) path: PathBuf,
    pub(crate) file: CaseFile,
    /// Plain statements state no relation.
    pub(crate) is_plain: bool,
    pub targets: Targets,
}

impl Script {
    pub fn read(path: &Path, engines: &EngineChoice) -> anyhow::Result<Script> {
        let input = Input::read_allowing(path, &engines.settings.allowed)?;
        let targets = engines.targets(&input.header())?.for_files([path]);
        Script::new(path, input, targets)
    }

    pub(crate) fn new(path: &Path, input: Input, targets: Targets) -> anyhow::Result<Script> {
        let is_plain = matches!(input, Input::Plain(_));
        let file = input.into_case_file(languages::plain(&targets.main.dialect()))?;
        Ok(Script { path: path.into(), file, is_plain, targets })
    }

    /// The cases to run. Plain statements lose their transactions on an engine that has none.
    pub(crate) fn cases_for(&self, executor: &Executor) -> Vec<Case> {
        let cases = self.file.cases.clone();
        if !self.is_plain || executor.server().can(Ability::Transactions) {
            return cases;
        }
        cases.into_iter().map(Case::without_transactions).collect()
    }

    /// Runs one of the cases. Plain statements are judged by the oracles, from the last one back.
    pub(crate) fn failures(
        &self,
        executor: &mut Executor,
        case: &Case,
    ) -> anyhow::Result<(Vec<Suspect>, Standing)> {
        if self.is_plain {
            let language = tester_of(executor)?;
            let mut reducer = Reducer::new(executor, &*language, 0);
            let (suspect, standing) = reducer.last_failure(case);
            reducer.finish()?;
            return Ok((Vec::from_iter(suspect), standing));
        }
        let record = executor.insist(case, RUNS_TO_SEE_A_FLAKY_FAULT)?;
        let standing = Standing::of(&record, case);
        Ok((Suspect::all_in(case.clone(), record), standing))
    }
}
