//! How often an experiment's schedule does each thing.

gdbfuzz_language::weights! {
    pub enum ScheduleWeight;
    chances {
        PauseReplica = 50,
        RestartRatherThanKill = 25,
        StrikeOnCommit = 75,
        KillWhileAwaitingIndex = 70,
        DropIndex = 50,
        WriteWithoutTransaction = 35,
        NewElements = 15,
        GeneratedWrite = 45,
        // An engine that is slow to compile gets fewer statements that it has not seen.
        NewElementsOnSlowEngine = 5,
        GeneratedWriteOnSlowEngine = 15,
    }
}
