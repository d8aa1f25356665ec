//! How an iteration spends its time, whatever its language and its features.

use gdbfuzz_generators::{ROTATION, Random};
use gdbfuzz_language::CorpusEntry;
use gdbfuzz_oracles::{Oracle, Stage};

use crate::weights::PlanWeight::*;

/// So many queries run on each of so many graphs, with up to so many bindings of their parameters.
pub struct Shape {
    pub queries: usize,
    pub graphs: usize,
    pub bindings: usize,
    /// Whether a change of indexes costs as much as hundreds of reads.
    pub changes_indexes_slowly: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Manner<'a> {
    /// Whether it has more queries than the dialect says, each on fewer graphs.
    pub has_few_graphs: bool,
    pub has_long_queries: bool,
    /// The oracle that has all the queries made for it, if they do not take turns.
    pub sole_oracle: Option<&'static Oracle>,
    /// The query of the corpus that is mutated most.
    pub parent: Option<&'a CorpusEntry>,
}

impl<'a> Manner<'a> {
    pub fn draw(
        random: &mut Random,
        number: u64,
        oracles: &[&'static Oracle],
        corpus: &'a [CorpusEntry],
    ) -> Self {
        let has_turns = |it: &&Oracle| !matches!(it.stage, Stage::Fails | Stage::Spoils);
        let candidates = Vec::from_iter(oracles.iter().copied().filter(has_turns));
        // A short run must give every oracle its turn.
        let may_be_sole = number > ROTATION && candidates.len() > 1 && random.chance(SoleOracle);
        Manner {
            has_few_graphs: random.chance(FewGraphs),
            has_long_queries: random.chance(LongQueries),
            sole_oracle: random.choose(&candidates).copied().filter(|_| may_be_sole),
            parent: random.choose(corpus).filter(|_| random.chance(MutateCorpus)),
        }
    }

    pub fn shape(&self, usual: Shape) -> Shape {
        if !self.has_few_graphs {
            return usual;
        }
        let (graphs, bindings) = (usual.graphs.div_ceil(4), usual.bindings.min(2));
        Shape { queries: usual.queries * 2, graphs, bindings, ..usual }
    }
}
