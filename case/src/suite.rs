//! A case file as someone wrote it: with its data set, its conditions and where each step stands.

use std::cmp::Ordering;
use std::fmt::{self, Display};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::readable::Readable;
use crate::{
    Ability, Case, CaseFile, Control, Dataset, FileError, Flavour, Header, ParseError, Setting,
    Step,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestFile {
    pub header: Header,
    pub suite: Suite,
    pub cases: Vec<TestCase>,
    /// The other case files that it reads.
    pub included: Vec<PathBuf>,
    /// Where its conditions name an engine. A name in quotes is the user's own, and is not listed.
    pub engines: Vec<(String, Place)>,
}

/// The part of a header that a person writes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suite {
    pub group: Option<String>,
    pub test: Option<String>,
    pub dataset: Dataset,
    /// The cases run in order on one database.
    pub shares_dataset: bool,
    /// In bytes.
    pub buffer_pool: Option<u64>,
    /// The folder that holds `dataset/`.
    pub root: PathBuf,
    pub(crate) readable: Readable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TestCase {
    /// With its blocks, loops and variables written out, and without the data set.
    pub case: Case,
    pub place: Place,
    /// One for each step.
    pub places: Vec<Place>,
    /// The case's own conditions, and those of the header.
    pub conditions: Vec<Condition>,
    /// Why it cannot run as written, such as a file of answers that is missing.
    pub flaw: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: Arc<Path>,
    /// Counted from 1.
    pub line: usize,
    pub(crate) result: Option<ResultLines>,
}

/// A file that starts with `-FORMAT` follows gdbfuzz's rules, and any other follows Kuzu's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Kuzu,
    Gdbfuzz(u32),
}

/// Where a statement's result stands, and by which rules it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ResultLines {
    /// Counted from 0.
    pub range: Range<usize>,
    pub syntax: Syntax,
    /// The text of the lines shows whether the file has changed since it was read.
    pub text: String,
}

/// What may keep a case from running.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// The file's own word, as it stands there.
    Skip(String),
    /// It uses this part of Kuzu's language, which gdbfuzz does not support.
    Unsupported(String),
    Slow,
    OnlyOn(Vec<EnginePattern>),
    SkipOn(Vec<EnginePattern>),
    Needs(Ability),
}

/// Such as `neo4j`, `neo4j@5` or `falkordb>=4.16`.
#[derive(Clone, Debug, PartialEq)]
pub struct EnginePattern {
    pub name: String,
    pub version: Option<(Bound, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Bound {
    #[strum(to_string = "@")]
    At,
    #[strum(to_string = "<")]
    Below,
    #[strum(to_string = "<=")]
    UpTo,
    #[strum(to_string = ">")]
    Above,
    #[strum(to_string = ">=")]
    From,
}

impl EnginePattern {
    /// A version is compared only as far as the pattern spells it: 5.26 is at 5, and not above it.
    pub fn matches(&self, name: &str, version: Option<&str>) -> bool {
        let parts = |text: &str| -> Vec<u64> {
            text.split('.').map_while(|part| part.parse().ok()).collect()
        };
        let fits = |(bound, wanted): &(Bound, String)| {
            let (Some(mut version), wanted) = (version.map(parts), parts(wanted)) else {
                return false;
            };
            version.resize(wanted.len(), 0);
            bound.allows(version.cmp(&wanted))
        };
        self.name.trim_matches('\'').eq_ignore_ascii_case(name)
            && self.version.as_ref().is_none_or(fits)
    }
}

impl Bound {
    fn allows(self, order: Ordering) -> bool {
        match self {
            Bound::At => order.is_eq(),
            Bound::Below => order.is_lt(),
            Bound::UpTo => order.is_le(),
            Bound::Above => order.is_gt(),
            Bound::From => order.is_ge(),
        }
    }
}

impl Display for EnginePattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.version.iter().try_for_each(|(bound, version)| write!(f, "{bound}{version}"))
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.path.display(), self.line)
    }
}

impl Suite {
    /// What comes before each case, or before the first if they share a database.
    pub fn setup(&self, flavour: Flavour) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        if let Some(bytes) = self.buffer_pool.filter(|_| flavour == Flavour::Tables) {
            steps.extend([Control::Set(Setting::BufferPool(bytes)).into(), Control::Renew.into()]);
        }
        steps.extend(self.dataset.steps(&self.root, &self.readable, flavour)?);
        Ok(steps)
    }
}

impl TestCase {
    /// Whether no engine runs it.
    pub fn is_always_skipped(&self) -> bool {
        self.conditions
            .iter()
            .any(|it| matches!(it, Condition::Skip(_) | Condition::Unsupported(_)))
    }
}

impl TestFile {
    /// For the commands that know only cases: each stands alone, and skipped ones are left out.
    pub(crate) fn into_case_file(self) -> Result<CaseFile, String> {
        let mut cases: Vec<Case> = Vec::new();
        let mut running = self.cases.into_iter().filter(|it| !it.is_always_skipped()).peekable();
        running.peek().ok_or("every case in the file is skipped")?;
        let setup = self.suite.setup(Flavour::Cypher)?;
        for TestCase { mut case, flaw, .. } in running {
            flaw.map_or(Ok(()), Err)?;
            match cases.first_mut().filter(|_| self.suite.shares_dataset) {
                Some(first) => first.steps.append(&mut case.steps),
                None => {
                    case.steps.splice(..0, setup.iter().cloned());
                    cases.push(case);
                }
            }
        }
        Ok(CaseFile { header: self.header, cases })
    }
}

impl Place {
    pub(crate) fn error(&self, cause: String) -> FileError {
        let error = ParseError { line: self.line, cause };
        FileError::Malformed { path: self.path.to_path_buf(), error }
    }
}
