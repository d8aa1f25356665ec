//! What an oracle is, whatever the language.

use gdbfuzz_generators::Form;

#[derive(Clone, Debug, PartialEq)]
pub struct Oracle {
    pub name: &'static str,
    /// What it holds to be true, in one line.
    pub summary: &'static str,
    /// Whether the evaluator is the judge. Otherwise it only helps to choose the inputs.
    pub uses_evaluator: bool,
    pub needs: Option<Need>,
    /// The sort of query that it can use.
    pub form: Form,
    pub stage: Stage,
}

/// Unless it says otherwise, an oracle holds any engine to its own answers to any read.
pub(crate) const PLAIN: Oracle = Oracle {
    name: "",
    summary: "",
    uses_evaluator: false,
    needs: None,
    form: Form::Read,
    stage: Stage::Reads,
};

/// What an oracle needs of the engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// A second engine, or a second runtime of the first.
    SecondOpinion,
    /// Indexes, or another way to change how the same data is stored.
    Indexes,
    /// Prefixes, hints, options or strategies that make it choose another plan.
    OtherPlans,
    Parameters,
    /// Statements that read the whole graph back.
    Dump,
}

/// What an oracle's checks do to the database, and so when an iteration runs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Reads,
    ChangesData,
    ChangesIndexes,
    /// Its statements must fail, so they leave nothing behind even if they write.
    Fails,
    /// Its statements leave a graph that nobody can foretell, so another must be loaded.
    Spoils,
}
