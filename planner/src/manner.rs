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
    /// Whether planning a query costs far more than running it.
    pub plans_slowly: bool,
}

/// The oracles that have queries made for them.
#[derive(Clone, Copy, Default)]
pub enum Turns {
    #[default]
    All,
    Sole(&'static Oracle),
    /// Those that ask the evaluator. Each query is then one statement for the engine to compile.
    Evaluator,
}

#[derive(Clone, Copy, Default)]
pub struct Manner<'a> {
    /// Whether it has more queries than the dialect says, each on fewer graphs.
    pub has_few_graphs: bool,
    pub has_long_queries: bool,
    pub turns: Turns,
    /// Whether the queries that were made for other oracles get a second plan too.
    pub has_second_plans: bool,
    /// The query of the corpus that is mutated most.
    pub parent: Option<&'a CorpusEntry>,
}

impl Turns {
    fn draw(random: &mut Random, oracles: &[&'static Oracle]) -> Turns {
        let all = Turns::All.among(oracles);
        if all.len() < 2 {
            Turns::All
        } else if random.chance(EvaluatorAlone) && !Turns::Evaluator.among(oracles).is_empty() {
            Turns::Evaluator
        } else if random.chance(SoleOracle) {
            Turns::Sole(random.pick(&all))
        } else {
            Turns::All
        }
    }

    pub fn among(self, oracles: &[&'static Oracle]) -> Vec<&'static Oracle> {
        let has_turn = |oracle: &&Oracle| match self {
            _ if matches!(oracle.stage, Stage::Fails | Stage::Spoils) => false,
            Turns::All => true,
            Turns::Sole(only) => only == *oracle,
            Turns::Evaluator => oracle.uses_evaluator,
        };
        oracles.iter().copied().filter(has_turn).collect()
    }
}

impl<'a> Manner<'a> {
    pub fn draw(
        random: &mut Random,
        number: u64,
        oracles: &[&'static Oracle],
        corpus: &'a [CorpusEntry],
    ) -> Self {
        let turns = Turns::draw(random, oracles);
        Manner {
            has_few_graphs: random.chance(FewGraphs),
            has_long_queries: random.chance(LongQueries),
            // A short run must give every oracle its turn.
            turns: if number > ROTATION { turns } else { Turns::All },
            has_second_plans: random.chance(SecondPlans),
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
