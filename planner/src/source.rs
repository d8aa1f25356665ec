//! Where the queries of an iteration come from. The rest of the plan asks [`next_query`] for them,
//! and does not know how they were made.

use gdbfuzz_case::Source;
use gdbfuzz_generators::{Form, Parent, Random, Request};
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::{CorpusEntry, Features};
use gdbfuzz_oracles::source_of;

use crate::setting::{Generator, Setting};
use crate::weights::PlanWeight;

/// A query, with what is worked out only once for it.
pub struct Prepared<L: Generator> {
    pub original: L::Query,
    pub without_hints: L::Query,
    /// The values with which the query says something on the sample graph.
    pub parameters: Parameters,
    pub placeholders: L::Placeholders,
    pub features: Features<L>,
    pub source: Source,
}

impl<L: Generator> Prepared<L> {
    /// Prepares a query that has no parameters.
    pub fn new(query: L::Query, dialect: &L::Dialect) -> Self {
        let features = L::features_of(&query);
        Prepared {
            without_hints: L::without_hints(&query),
            parameters: Parameters::new(),
            placeholders: Default::default(),
            source: source_of::<L>(&query, &features, dialect),
            features,
            original: query,
        }
    }
}

/// A query of this form that suits `sample`, or `None` if this attempt came to nothing.
pub fn next_query<L: Generator>(
    random: &mut Random,
    setting: &Setting<L>,
    sample: &L::Store,
    form: Form,
) -> Option<Prepared<L>> {
    // Indexes are where most filters go wrong.
    let aims_at_index =
        matches!(form, Form::Filtered | Form::Read) && L::aims_at_index(random, &setting.schema);
    let form = if aims_at_index { Form::Indexable } else { form };
    let (dialect, schema) = (&*setting.dialects.main, &setting.schema);
    let (preset, is_long) = (setting.preset, setting.manner.has_long_queries);
    let request = Request { dialect, schema, sample, form, preset, is_long };
    let parents = parents(random, setting, form);
    let (mut query, parameters, placeholders) = L::query(random, request, parents.as_ref())?;
    if parents.is_some() {
        query = L::explicit(&query);
    }
    Some(Prepared { parameters, placeholders, ..Prepared::<L>::new(query, dialect) })
}

/// Draws whether the next query comes from the corpus, and from which two of its queries.
fn parents<'a, L: Generator>(
    random: &mut Random,
    setting: &Setting<'a, L>,
    form: Form,
) -> Option<[Parent<'a, L::Query>; 2]> {
    let own = setting.manner.parent?;
    // Only the generators keep to these forms.
    let is_strict = matches!(form, Form::Monotone | Form::Empty | Form::Hazard);
    if is_strict || !random.chance(PlanWeight::MutantInCorpusIteration) {
        return None;
    }
    let first = if random.chance(PlanWeight::MutantOfTheParent) {
        own
    } else {
        random.choose(setting.corpus)?
    };
    Some([parent_of::<L>(first)?, parent_of::<L>(random.choose(setting.corpus)?)?])
}

pub fn parent_of<L: Generator>(entry: &CorpusEntry) -> Option<Parent<'_, L::Query>> {
    Some(Parent { query: L::parse(&entry.query)?, values: &entry.values })
}
