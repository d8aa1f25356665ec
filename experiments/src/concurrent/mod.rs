//! Several clients at once, in the manner of Jepsen. What each sent and saw is judged by what the
//! engine's manual promises, and by no more.

mod author;
mod conductor;
mod finals;
mod history;
mod judge;
mod operation;
mod report;
mod runner;
mod script;
mod spelling;
mod weights;

pub use author::{Concurrent, Requests};
pub use judge::PROMISES;
pub(crate) use runner::run;
