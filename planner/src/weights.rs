//! How often a plan does each thing.

use gdbfuzz_language::weights;

weights! {
    pub enum PlanWeight;
    chances {
        // Engines also get the queries wrong that return nothing.
        UninformativeQuery = 10,
        FewGraphs = 50,
        LongQueries = 30,
        SoleOracle = 30,
        EvaluatorAlone = 35,
        SecondPlans = 50,
        SecondPlanForQuery = 80,
        WriteUnderOtherPlans = 35,
        MutateCorpus = 60,
        MutantInCorpusIteration = 65,
        MutantOfTheParent = 40,
    }
}

weights! {
    pub enum CypherPlanWeight;
    chances {
        AimAtIndex = 25,
        DropIndexes = 25,
        LoadByCopy = 50,
        Migrate = 40,
        MaintainBetweenWrites = 30,
        ReopenBetweenWrites = 15,
        TransactionInRound = 35,
        RollBack = 70,
    }
    choice "when indexes are made" {
        IndexBeforeData = 3,
        IndexAfterData = 2,
        IndexHalfway = 1,
    }
    choice "updates of a graph" {
        NoUpdate = 2,
        OneUpdate = 1,
        TwoUpdates = 1,
        FourUpdates = 1,
    }
}

weights! {
    pub enum GremlinPlanWeight;
    chances {
        AimAtIndex = 35,
    }
    choice "when indexes are made" {
        IndexBeforeData = 3,
        IndexAfterData = 1,
        IndexHalfway = 1,
    }
    choice "updates of a graph" {
        NoUpdate = 1,
        OneUpdate = 1,
        TwoUpdates = 1,
        FourUpdates = 1,
    }
}
