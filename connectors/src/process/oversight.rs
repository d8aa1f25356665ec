//! The limits and secrets of an engine's process, and how they bear on what it answers.

use gdbfuzz_case::Failure;
use gdbfuzz_graph::Table;

use super::MemoryCap;
use crate::{Secrets, Settings, confine};

#[derive(Clone, Default)]
pub(crate) struct Oversight {
    pub cap: Option<MemoryCap>,
    pub secrets: Secrets,
    pub settings: Settings,
}

impl Oversight {
    /// See [`crate::Server::review`].
    pub fn review(&self, answer: Result<Table, Failure>) -> Result<Table, Failure> {
        let answer = answer.map_err(|failure| confine::name_denial(failure, &self.settings));
        self.secrets.hide_in_answer(answer)
    }
}
