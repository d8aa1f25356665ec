//! How often the clients do each thing.

gdbfuzz_language::weights! {
    pub enum ClientWeight;
    chances {
        HasIt = 65,
        OneWriter = 10,
        OneWriterOfOne = 65,
        ExplicitTransaction = 75,
        RollBack = 20,
        OnlyReads = 30,
        Reads = 40,
        SeveralLists = 40,
        Deletes = 30,
        Moves = 30,
        Checkpoints = 30,
        Checkpoint = 6,
    }
    choice "the workload" {
        Lists = 3,
        Merges = 1,
        Links = 1,
        Indexes = 1,
    }
}
