//! How often the clients do each thing.

gdbfuzz_language::weights! {
    pub enum ClientWeight;
    chances {
        ExplicitTransaction = 75,
        RollBack = 15,
        OnlyReads = 30,
        Reads = 40,
        SeveralLists = 40,
        Deletes = 30,
        Moves = 30,
        Checkpoints = 30,
        Checkpoint = 2,
    }
    choice "the workload" {
        Lists = 3,
        Merges = 1,
        Links = 1,
        Indexes = 1,
    }
}
