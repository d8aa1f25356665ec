//! How far the database can be trusted to hold what the steps so far should have left in it.

use gdbfuzz_case::{Statement, Step};

#[derive(Clone, Copy, Default)]
pub struct State {
    /// A Clear or a Reset ends this doubt.
    data_is_unknown: bool,
    /// Only a Reset ends a doubt of the schema.
    schema: Schema,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Schema {
    #[default]
    Known,
    /// An index may be missing, so a search may fail, and a write that should break a constraint may not.
    Incomplete,
    Unknown,
}

impl State {
    /// Whether the step can rely on what the database holds.
    pub fn allows(self, step: &Step) -> bool {
        let needs_constraint = |it: &Statement| it.writes && it.must_fail();
        match step {
            Step::Reset => true,
            Step::Clear => !self.is_lost(),
            Step::Check(check)
                if self.schema == Schema::Incomplete
                    && (check.needs_an_index() || check.statements().any(needs_constraint)) =>
            {
                false
            }
            Step::Check(check) if let Some(first) = check.steps.first() => self.allows(first),
            _ => !self.data_is_unknown && !self.is_lost(),
        }
    }

    /// Whether nothing but a Reset can run.
    pub fn is_lost(self) -> bool {
        self.schema == Schema::Unknown
    }

    pub fn clear(&mut self) {
        self.data_is_unknown = false;
    }

    pub fn doubt_data(&mut self) {
        self.data_is_unknown = true;
    }

    pub fn doubt_indexes(&mut self) {
        self.schema = self.schema.max(Schema::Incomplete);
    }

    pub fn doubt_all(&mut self) {
        self.schema = Schema::Unknown;
    }
}
