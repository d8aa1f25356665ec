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

    Case,
    Statement,
    Parameters,
    On,
    ReadOnly,
    CheckOrder,
    Clear,
    Reset,
    AwaitIndexes,
    Reloaddb,
    NewDatabase,
    Command,
    DataFile,
    Log,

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
    EndCheck,
}

impl Directive {
    pub fn named(word: &str) -> Result<Directive, String> {
        word.parse().map_err(|_| {
            let typed: String = word.chars().take(40).collect();
            let distance =
                |known: &Directive| strsim::osa_distance(&known.to_string(), &typed.to_uppercase());
            let nearest = Directive::iter().min_by_key(distance).filter(|each| distance(each) <= 3);
            let hint = nearest.map(|each| format!("; did you mean -{each}?")).unwrap_or_default();
            format!("unknown directive -{typed}{hint}")
        })
    }
}
