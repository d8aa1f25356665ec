//! Makes iterations, and gets them back. For a server, the next ones are made while it answers this one.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use gdbfuzz_case::{Activity, CaseFile};
use gdbfuzz_replay::IterationLog;

use crate::plan::Plan;
use crate::targets::Targets;
use crate::{STACK_BYTES, lock};

/// An iteration, and its text for the log.
type Made = (CaseFile, String);

#[derive(Default)]
pub struct Supply(Mutex<HashMap<u64, JoinHandle<Made>>>);

pub fn iteration_file(targets: &Targets, plan: &Plan, number: u64) -> CaseFile {
    let case = Activity::Generating.time(|| plan.tester.iteration(&plan.aim, number));
    CaseFile { header: plan.header(targets, number), cases: vec![case] }
}

fn make(targets: &Targets, plan: &Plan, number: u64) -> Made {
    let file = iteration_file(targets, plan, number);
    let text = Activity::Logging.time(|| file.to_string());
    (file, text)
}

impl Supply {
    /// Without a thread for it, the iteration is made when it is taken.
    pub fn order(&self, targets: &Targets, plan: &Plan, number: u64) {
        let (targets, plan) = (targets.clone(), plan.clone());
        let maker = thread::Builder::new().stack_size(STACK_BYTES);
        if let Ok(maker) = maker.spawn(move || make(&targets, &plan, number)) {
            lock(&self.0).insert(number, maker);
        }
    }

    pub fn take(&self, targets: &Targets, plan: &Plan, number: u64) -> Made {
        let ordered = lock(&self.0).remove(&number);
        match ordered.map(|maker| Activity::Idling.time(|| maker.join())) {
            Some(made) => made.unwrap_or_else(|panic| resume_unwind(panic)),
            None => make(targets, plan, number),
        }
    }
}

/// The iterations of a run that have already been logged.
#[derive(Clone, Copy)]
pub struct Archive<'a> {
    pub targets: &'a Targets,
    pub plan: &'a Plan,
    pub log: &'a Mutex<IterationLog>,
}

impl Archive<'_> {
    /// An iteration as an earlier process ran it. An older gdbfuzz or dialect made other steps,
    /// and only the log has them.
    pub fn as_it_ran(&self, number: u64) -> CaseFile {
        let is_older = |file: &CaseFile| {
            let origin = file.header.origin.as_ref();
            origin.is_some_and(|it| {
                it.gdbfuzz_version != env!("CARGO_PKG_VERSION")
                    || it.dialect != self.plan.tester.dialect_name()
            })
        };
        let logged = self.logged(number).filter(is_older);
        logged.unwrap_or_else(|| iteration_file(self.targets, self.plan, number))
    }

    fn logged(&self, number: u64) -> Option<CaseFile> {
        let text = lock(self.log).read(self.targets.main.engine_name(), self.plan.aim.seed, number);
        text?.parse().ok()
    }
}
