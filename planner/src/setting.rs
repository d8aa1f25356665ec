//! What is fixed throughout one iteration, and what the plan needs of a language's generators.

use std::sync::Arc;

use gdbfuzz_case::ServerOption;
use gdbfuzz_generators::{Form, Parent, Random, Request, SwarmFeature};
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::{CorpusEntry, Dialects, Features, Options, Preset, Weight};
use gdbfuzz_oracles::{Oracle, Rulebook};

use crate::manner::{Manner, Shape};

pub struct Setting<'a, L: Generator> {
    /// The main dialect is narrowed to what this iteration may use.
    pub dialects: Dialects<L>,
    /// The main dialect as its engine has it.
    pub whole_dialect: Arc<L::Dialect>,
    pub schema: L::Schema,
    pub preset: Option<Preset>,
    pub oracles: Vec<&'static Oracle>,
    pub manner: Manner<'a>,
    pub corpus: &'a [CorpusEntry],
    pub options: Vec<ServerOption>,
}

impl<L: Generator> Setting<'_, L> {
    pub fn shape(&self) -> Shape {
        self.manner.shape(L::iteration_shape(&self.dialects.main))
    }

    pub fn has(&self, oracle: &Oracle) -> bool {
        self.oracles.contains(&oracle)
    }
}

/// How a language's schemas and queries are generated.
pub trait Generator: Rulebook<Feature: SwarmFeature> {
    type Schema;
    /// What a query's parameters stand for.
    type Placeholders: Default;
    /// What the language remembers while an iteration is written.
    type History: Default;
    type Weight: Weight;

    const GENERATE_SCHEMA: fn(&mut Random, &Self::Dialect, Features<Self>) -> Self::Schema;
    /// Changes a schema so that its graphs suit a query from the corpus.
    const ADMIT: fn(&mut Self::Schema, &Parent<Self::Query>);
    /// The shares of making the indexes before any data, after the first graph, and halfway.
    const INDEX_TIMES: [Self::Weight; 3];
    /// The shares of updating a graph not at all, once, twice and four times.
    const UPDATE_COUNTS: [Self::Weight; 4];
    /// The oracles of these forms have a query made for them twice as often as the others.
    const FAVOURED_FORMS: &'static [Form];
    /// A rule is given up when it was uninformative at so many sites of a query.
    const SITES_TRIED: usize;
    /// A check is large if it lists more expected rows than this. An iteration has few of them.
    const LARGE_ROWS: usize;
    /// The engine is asked for the plans of up to so many new statements in a check.
    const PLANS_PER_CHECK: usize;

    fn iteration_shape(dialect: &Self::Dialect) -> Shape;

    /// The main dialect without what the user switched off or the second engine lacks.
    fn narrowed(dialects: &Dialects<Self>, without: &Features<Self>) -> Self::Dialect;

    /// Draws whether a query that filters is made to suit one of the indexes.
    fn aims_at_index(random: &mut Random, schema: &Self::Schema) -> bool;

    /// Whether a query does more than load data.
    fn is_worth_mutating(query: &Self::Query) -> bool;

    /// Grows a query on the sample, from its `parents` if it has any, and gives it with the parameters
    /// that it was grown with. This is `None` if the attempt came to nothing.
    fn query(
        random: &mut Random,
        request: Request<Self::Dialect, Self::Schema, Self::Store>,
        parents: Option<&[Parent<Self::Query>; 2]>,
    ) -> Option<(Self::Query, Parameters, Self::Placeholders)>;

    /// Draws other values for a query's parameters, given what they stand for and their first values.
    fn bind(
        _random: &mut Random,
        _parameters: (&Self::Placeholders, &Parameters),
        _setting: &Setting<Self>,
        _store: &Self::Store,
    ) -> Parameters {
        Parameters::new()
    }

    fn takes_parameters(_dialect: &Self::Dialect, _parameters: &Parameters) -> bool {
        true
    }

    /// What the evaluator may spend on a query that has these features.
    fn budget(_features: &Features<Self>, _store: &Self::Store) -> Options {
        Options::THRIFTY
    }

    /// The features that the database brings to a check, given its state before and after that.
    fn state_features(
        schema: &Self::Schema,
        history: &Self::History,
        before: &Self::Store,
        after: &Self::Store,
    ) -> Vec<Self::Feature>;
}
