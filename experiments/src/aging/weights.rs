//! How often a history does each thing.

gdbfuzz_language::weights! {
    pub enum AgingWeight;
    chances {
        KindIsOn = 55,
        ColumnIsOn = 55,
        LargestSize = 3,
        SetOptions = 25,
        SparseKeys = 15,
        KeysOfDeletedNodes = 30,
        OmitColumn = 15,
        DistinctValues = 45,
        Nulls = 30,
        DefaultValue = 50,
        UniqueIndex = 30,
        RollBack = 65,
        SchemaTransaction = 40,
        CheckLargeStore = 35,
        CheckStoreAtTheEnd = 25,
        SlowReopening = 30,
    }
}
