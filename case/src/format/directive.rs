use strum::{Display, EnumIter, EnumString, IntoEnumIterator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub enum Directive {
    Format,
    Engine,
    Against,
    EngineOption,
    Gdbfuzz,
    Dialect,
    Seed,
    Iteration,
    Oracles,
    Focus,
    Without,
    Preset,
    Corpus,
    Group,
    Test,
    Dataset,
    ShareDataset,
    BufferPoolSize,

    Case,
    Statement,
    Query,
    BatchStatements,
    Clear,
    Reset,
    AwaitIndexes,
    Reloaddb,
    NewDatabase,
    ImportDatabase,
    Command,
    Parallelism,
    DataFile,
    Log,
    Name,
    CreateConnection,
    CreateDatasetSchema,
    BeginWriteTransaction,
    BeginReadOnlyTransaction,
    Commit,
    Rollback,
    Replicas,
    Effect,
    Heal,
    CheckStore,
    Clients,

    Operation,
    Parameters,
    On,
    Connection,
    ReadOnly,
    Notation,
    CheckOrder,
    CheckColumnNames,
    CheckPrecision,

    Set,
    Define,
    DefineStatementBlock,
    InsertStatementBlock,
    StatementBlock,
    Loop,
    Endloop,
    Include,

    Check,
    Source,
    SourceParameters,
    Rule,
    Features,
    Shape,
    Table,
    Allow,
    Assume,
    Expect,
    Witness,
    Explain,
    EndCheck,

    Skip,
    Slow,
    OnlyOn,
    SkipOn,
    SkipInMem,
    WasmOnly,

    SkipWasm,
    SkipMusl,
    SkipWindows,
    SkipStaticLink,
    SkipCompressionDisabled,
    SkipVectorCapacityTests,
    SkipNodeGroupSizeTests,
    SkipPageSizeTests,
    SkipSegmentSizeTests,
    SkipFsmLeakCheck,
    TestFwdOnlyRel,
    CheckpointWaitTimeout,

    BeginConcurrentExecution,
    EndConcurrentExecution,
    InsertDatasetByRow,
    MultiCopyRandom,
    LoadDynamicExtension,
    RemoveFile,
    SetEnv,
    SkipLine,
    EncodedJoin,
    Enumerate,
}

/// Where a directive may stand, and what reads it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Header,
    Case,
    Step,
    /// Between a statement and its result.
    Modifier,
    /// There, or just before the statement.
    Comparison,
    Reuse,
    InCheck,
    /// In the header, or anywhere in a case.
    Condition,
}

impl Directive {
    pub fn named(word: &str) -> Result<Directive, String> {
        word.parse().map_err(|_| {
            let typed: String = word.chars().take(40).collect();
            let likeness = |known: &Directive| {
                strsim::normalized_damerau_levenshtein(&known.to_string(), &typed.to_uppercase())
            };
            let nearest =
                Directive::iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            let hint = nearest.map(|each| format!("; did you mean -{each}?")).unwrap_or_default();
            format!("unknown directive -{typed}{hint}")
        })
    }

    /// `-SKIP ON kuzu` would skip a case on every engine, and `-CHECK ORDER` check no order.
    pub fn with_missing_underscore(self, argument: &str) -> Option<Directive> {
        if !matches!(self, Directive::Skip | Directive::Check) {
            return None;
        }
        let words = argument.split([' ', '_']).filter(|word| !word.is_empty()).take(4);
        let mut name = self.to_string();
        for word in words.take_while(|word| !word.contains(char::is_lowercase)) {
            name = format!("{name}_{word}");
            if let Ok(directive) = name.parse() {
                return Some(directive);
            }
        }
        None
    }

    /// The directive that a line starts with, if it is a known one.
    pub fn of_line(line: &str) -> Option<Directive> {
        line.split_whitespace().next()?.strip_prefix('-')?.parse().ok()
    }

    pub fn role(self) -> Role {
        use Directive::*;
        match self {
            Format | Engine | Against | EngineOption | Gdbfuzz | Dialect | Seed | Iteration
            | Oracles | Focus | Without | Preset | Corpus | Group | Test | Dataset
            | ShareDataset | BufferPoolSize => Role::Header,
            Case | Check => Role::Case,
            Statement
            | Query
            | BatchStatements
            | Clear
            | Reset
            | AwaitIndexes
            | Reloaddb
            | NewDatabase
            | ImportDatabase
            | Command
            | Parallelism
            | DataFile
            | Log
            | Name
            | CreateConnection
            | CreateDatasetSchema
            | BeginWriteTransaction
            | BeginReadOnlyTransaction
            | Commit
            | Rollback
            | Replicas
            | Effect
            | Heal
            | CheckStore
            | Clients => Role::Step,
            Operation | Parameters | On | Connection | ReadOnly | Notation => Role::Modifier,
            CheckOrder | CheckColumnNames | CheckPrecision => Role::Comparison,
            Set | Define | DefineStatementBlock | InsertStatementBlock | StatementBlock | Loop
            | Endloop | Include => Role::Reuse,
            Source | SourceParameters | Rule | Features | Shape | Table | Allow | Assume
            | Expect | Witness | Explain | EndCheck => Role::InCheck,
            _ => Role::Condition,
        }
    }
}
