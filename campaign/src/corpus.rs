//! Reads the queries that a run is to mutate from `.test` files, plain statements and known folders.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use gdbfuzz_case::{FileError, Input, Statement, Step, TestFile, Transaction, has_extension};
use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_findings::text::{clip, count};
use gdbfuzz_language::{Corpus, CorpusEntry, Language, Mutability};
use itertools::Itertools;
use serde::Serialize;

use crate::exit::Usage;
use crate::languages::{self, extensions, plain_for};

const MOST_STATEMENTS: usize = 200_000;
/// The data of a longer setup is not looked at.
const LONGEST_SETUP: usize = 50;
const VALUES_PER_ENTRY: usize = 16;
const UNPARSED_SHOWN: usize = 10;
/// A finding's folder has other files that say the same as this one.
const CASE: &str = "case.test";

/// What became of the statements in a corpus.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Reading {
    /// Those that differ from each other.
    pub queries: usize,
    /// They make a schema, load data or must fail.
    pub passed_over: usize,
    /// The case files for an engine of another language.
    pub foreign_files: usize,
    pub unparsed: Vec<Unparsed>,
    /// Why each file that gave no statements could not be read.
    pub unread: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Unparsed {
    file: String,
    line: usize,
    statement: String,
}

/// A step, and the file and the line that it stands on.
type Placed = (Step, PathBuf, usize);

struct Reader<'a> {
    language: &'a dyn Language,
    /// The real paths of the files and folders so far, so that a link leads to none twice.
    seen: HashSet<PathBuf>,
    statements: usize,
    entries: Vec<CorpusEntry>,
    reading: Reading,
}

pub fn read(paths: &[PathBuf], language: &dyn Language) -> anyhow::Result<(Corpus, Reading)> {
    let (seen, statements, entries, reading) = Default::default();
    let mut reader = Reader { language, seen, statements, entries, reading };
    for path in paths {
        reader.read(path)?;
    }
    let corpus = Corpus::new(reader.entries);
    let reading = Reading { queries: corpus.entries().len(), ..reader.reading };
    ensure!(
        paths.is_empty() || reading.queries > 0,
        Usage(format!("the corpus has no query to mutate.\n{}", reading.text(false)))
    );
    Ok((corpus, reading))
}

impl Reader<'_> {
    fn read(&mut self, path: &Path) -> Result<(), Usage> {
        let unreadable = |cause| Usage(format!("cannot read {}: {cause}", path.display()));
        if !self.seen.insert(path.canonicalize().map_err(unreadable)?) {
            return Ok(());
        } else if !path.is_dir() {
            return self.read_file(path);
        } else if path.join(CASE).is_file() && path.join("report.md").is_file() {
            return self.read(&path.join(CASE));
        }
        let entries = fs::read_dir(path).and_then(|it| it.map_ok(|it| it.path()).collect());
        let paths: Vec<PathBuf> = entries.map_err(unreadable)?;
        for path in paths.into_iter().sorted() {
            let is_hidden =
                path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            let is_wanted = has_extension(&path, "test")
                || extensions(self.language).iter().any(|it| has_extension(&path, it));
            if !is_hidden && (path.is_dir() || (path.is_file() && is_wanted)) {
                self.read(&path)?;
            }
        }
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> Result<(), Usage> {
        match self.cases_in(path) {
            Ok(cases) => cases.into_iter().try_for_each(|case| self.read_case(case)),
            Err(error) => {
                self.reading.unread.push(error.to_string());
                Ok(())
            }
        }
    }

    fn cases_in(&mut self, path: &Path) -> Result<Vec<Vec<Placed>>, FileError> {
        if !has_extension(path, "test")
            && let Input::Plain(file) = Input::read(path)?
        {
            let statements = file.statements(plain_for(self.language))?;
            let steps =
                statements.iter().flat_map(|it| it.steps().into_iter().map(|step| (step, it.line)));
            return Ok(vec![steps.map(|(step, line)| (step, path.into(), line)).collect()]);
        }
        let file = TestFile::read(path, None)?;
        let engine =
            file.header.engine.and_then(|name| Target::parse(&name, Settings::default()).ok());
        let theirs = engine.and_then(|engine| languages::tester(engine.dialect(), None).ok());
        if theirs.is_some_and(|it| it.name() != self.language.name()) {
            self.reading.foreign_files += 1;
            return Ok(Vec::new());
        }
        let cases = file.cases.into_iter().map(|it| {
            let placed = it.case.steps.into_iter().zip(it.places);
            placed.map(|(step, place)| (step, place.path.to_path_buf(), place.line)).collect()
        });
        Ok(cases.collect())
    }

    fn read_case(&mut self, steps: Vec<Placed>) -> Result<(), Usage> {
        let (mut setup, mut background) = (Vec::new(), None);
        for (step, file, line) in steps {
            for statement in step.subjects() {
                self.statements += 1;
                if self.statements > MOST_STATEMENTS {
                    return Err(Usage(format!(
                        "a corpus has at most {}",
                        count(MOST_STATEMENTS, "statement")
                    )));
                }
                let is_control =
                    statement.must_fail() || Transaction::of(&statement.text).is_some();
                match self.language.mutability(&statement) {
                    Mutability::Query(query) => {
                        let background = background.get_or_insert_with(|| self.background(&setup));
                        let mut entry = CorpusEntry { query, ..background.clone() };
                        entry.features.extend(self.language.statement_traits(&statement).features);
                        self.entries.push(entry);
                    }
                    Mutability::Unparsed if !is_control => {
                        let (file, statement) =
                            (file.display().to_string(), clip(&statement.text, 200));
                        self.reading.unparsed.push(Unparsed { file, line, statement });
                    }
                    _ => {
                        self.reading.passed_over += 1;
                        if !is_control && setup.len() < LONGEST_SETUP {
                            setup.push(Statement { writes: true, ..statement }.into());
                            background = None;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// What the entries that run after this setup have in common.
    fn background(&self, setup: &[Step]) -> CorpusEntry {
        let graph = self.language.graph_after(setup).unwrap_or_default();
        let of_nodes = graph.nodes.values().flat_map(|it| &it.properties);
        let properties = of_nodes.chain(graph.relationships.values().flat_map(|it| &it.properties));
        let values = BTreeSet::from_iter(properties).into_iter().take(VALUES_PER_ENTRY);
        CorpusEntry {
            query: String::new(),
            features: self.language.setup_traits(setup).features,
            values: values.map(|(key, value)| (key.clone(), value.clone())).collect(),
        }
    }
}

impl Reading {
    pub fn text(&self, is_verbose: bool) -> String {
        let queries = if self.queries == 1 { "query" } else { "queries" };
        let mut parts = vec![format!("{} {queries}", indicatif::HumanCount(self.queries as u64))];
        for (number, noun, fate) in [
            (self.passed_over, "statement", "passed over as setup"),
            (self.unparsed.len(), "statement", "not parsed"),
            (self.unread.len(), "file", "not read"),
            (self.foreign_files, "file", "in another language"),
        ] {
            parts.extend((number > 0).then(|| format!("{} {fate}", count(number, noun))));
        }
        let unparsed = self.unparsed.iter().map(|Unparsed { file, line, statement }| {
            format!("{file}:{line}: {}", clip(&statement.split_whitespace().join(" "), 100))
        });
        let mut lines = self.unread.iter().cloned().chain(unparsed).collect_vec();
        if !is_verbose && lines.len() > UNPARSED_SHOWN {
            lines.truncate(UNPARSED_SHOWN);
            lines.push("and others that -v lists".into());
        }
        format!(
            "Corpus:  {}{}",
            parts.join(", "),
            lines.iter().map(|it| format!("\n  {it}")).join("")
        )
    }
}
