//! The executor, the iteration log and the reducer.

mod baseline;
mod evidence;
mod executor;
mod log;
mod observer;
mod record;
mod reduce;
mod standing;
mod symptom;

pub use baseline::OnBaseline;
pub use evidence::{Evidence, Suspect};
pub use executor::{CancellationToken, Executor, Policy, Referee, Run, Runner, Settings};
pub use log::{AlarmSummary, IterationLog, LogEntry, LogError, Staging, sweep_drafts, write_whole};
pub use observer::Observer;
pub use record::{Alarm, Course, Lost, Outcome, Record};
pub use reduce::{
    Confirmed, DEFAULT_STEPS, Diagnosis, Ending, FLAKY_RUNS, Narrowed, Rate, Reduced, Reducer,
    Repaired, RightAnswer, fewer_tokens, flattened,
};
pub use standing::Standing;
pub use symptom::{Moment, Symptom, Violation};
