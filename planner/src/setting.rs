//! What is fixed throughout one iteration, and what the plan needs of a language's generators.

use std::sync::Arc;

use gdbfuzz_generators::{Form, Random, Request, SwarmFeature};
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::{Dialects, Features, Options, Preset, Weight};
use gdbfuzz_oracles::{Oracle, Rulebook};

pub struct Setting<L: Generator> {
    /// The main dialect is narrowed to what this iteration may use.
    pub dialects: Dialects<L>,
    /// The main dialect as its engine has it.
    pub whole_dialect: Arc<L::Dialect>,
    pub schema: L::Schema,
    pub preset: Option<Preset>,
    pub oracles: Vec<&'static Oracle>,
}

impl<L: Generator> Setting<L> {
    pub fn has(&self, oracle: &Oracle) -> bool {
        self.oracles.contains(&oracle)
    }
}

/// So many queries run on each of so many graphs, with up to so many bindings of their parameters.
pub struct Shape {
    pub queries: usize,
    pub graphs: usize,
    pub bindings: usize,
    /// Whether a change of indexes costs as much as hundreds of reads.
    pub changes_indexes_slowly: bool,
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

    fn iteration_shape(dialect: &Self::Dialect) -> Shape;

    /// The main dialect without what the user switched off or the second engine lacks.
    fn narrowed(dialects: &Dialects<Self>, without: &Features<Self>) -> Self::Dialect;

    /// Draws whether a query that filters is made to suit one of the indexes.
    fn aims_at_index(random: &mut Random, schema: &Self::Schema) -> bool;

    /// Grows a query on the sample, and gives it with the parameters that it was grown with. This is
    /// `None` if the attempt came to nothing.
    fn query(
        random: &mut Random,
        request: Request<Self::Dialect, Self::Schema, Self::Store>,
    ) -> Option<(Self::Query, Parameters, Self::Placeholders)>;

    /// Draws other values for a query's parameters.
    fn bind(
        _random: &mut Random,
        _placeholders: &Self::Placeholders,
        _schema: &Self::Schema,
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
