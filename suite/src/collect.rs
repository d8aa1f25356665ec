//! Finds the files and cases that a command line names.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use gdbfuzz_campaign::event::CaseName;
use gdbfuzz_campaign::exit::Usage;
use gdbfuzz_case::{FileError, TestCase, TestFile};
use gdbfuzz_connectors::Settings;
use itertools::Itertools;
use regex::{RegexSet, RegexSetBuilder};

use super::names::EngineNames;
use crate::names::nearest;

pub struct Collection {
    /// The files and folders that the user named.
    pub(crate) given: Vec<PathBuf>,
    pub(crate) files: Vec<File>,
    /// Each comes with the name that its group would have had.
    pub(crate) unreadable: Vec<(String, FileError)>,
}

pub struct File {
    pub path: PathBuf,
    /// Its cases have been taken out.
    pub parsed: TestFile,
    /// The cases that pass the filter, of which there is at least one.
    /// No two in a collection have the same name.
    pub cases: Vec<(CaseName, TestCase)>,
}

pub struct Filter {
    groups: RegexSet,
    cases: RegexSet,
    /// The groups and the cases as they were typed, in the order of the sets.
    typed: [Vec<String>; 2],
}

impl Filter {
    pub fn new(groups: &[String], cases: &[String]) -> Result<Filter, Usage> {
        let set = |names: &[String], before: &str, after: &str| {
            let pattern = |name: &String| {
                let name = name.trim_end_matches('/').split('*').map(regex::escape).join(".*");
                format!("{before}{name}{after}")
            };
            let set =
                RegexSetBuilder::new(names.iter().map(pattern)).case_insensitive(true).build();
            set.map_err(|error| Usage(format!("cannot use the filter: {error}")))
        };
        Ok(Filter {
            groups: set(groups, "(^|/)", "(/|$)")?,
            cases: set(cases, "^", "$")?,
            typed: [groups.into(), cases.into()],
        })
    }

    /// Beside a filter that matches, one that was mistyped would go unnoticed.
    fn ensure_each_matches(&self, names: &[CaseName]) -> Result<(), Usage> {
        let groups = names.iter().map(|name| name.group.as_str()).collect_vec();
        let cases = names.iter().map(|name| name.case.as_str()).collect_vec();
        let kinds = [("group", &self.groups, groups), ("case", &self.cases, cases)];
        for ((flag, set, known), typed) in kinds.into_iter().zip(&self.typed) {
            let matched: HashSet<usize> = known.iter().flat_map(|name| set.matches(name)).collect();
            if let Some(at) = (0..typed.len()).find(|at| !matched.contains(at)) {
                let hint = nearest(&typed[at], known).map(|it| format!("; did you mean {it}?"));
                let hint = hint.unwrap_or_default();
                return Err(Usage(format!(
                    "no case passes the filter --{flag} {}{hint}",
                    typed[at]
                )));
            }
        }
        Ok(())
    }

    fn takes(&self, CaseName { group, case }: &CaseName) -> bool {
        (self.groups.is_empty() || self.groups.is_match(group))
            && (self.cases.is_empty() || self.cases.is_match(case))
    }
}

impl Collection {
    /// `root` is the folder that holds the data sets, if the user has named it.
    pub fn read(
        paths: &[PathBuf],
        root: Option<&Path>,
        settings: &Settings,
        filter: &Filter,
    ) -> anyhow::Result<Collection> {
        let engines = EngineNames::new(settings.dialect.as_ref().map(|dialect| dialect.name()));
        // The files of a suite may share what lies anywhere in the folders that were given.
        let allowed = [paths, &settings.allowed].concat();
        let read_file = |path: &Path| engines.check(TestFile::read_allowing(path, root, &allowed)?);
        let (mut read, mut seen) = (Vec::new(), HashSet::new());
        for given in paths {
            let unreadable = |cause| FileError::Unreadable { path: given.clone(), cause };
            let found = find(given, &mut HashSet::new()).map_err(unreadable)?;
            ensure!(
                !found.is_empty(),
                Usage(format!("there is no .test file in {}", given.display()))
            );
            for path in found.into_iter().filter(|path| seen.insert(path.canonicalize().ok())) {
                read.push((group_of(&path, given), read_file(&path), path));
            }
        }
        let readable = read.iter().filter_map(|(_, file, _)| file.as_ref().ok());
        let included: HashSet<_> = readable.flat_map(|file| file.included.clone()).collect();
        let mut collection =
            Collection { given: paths.into(), files: Vec::new(), unreadable: Vec::new() };
        let mut names = HashMap::new();
        for (group, file, path) in read {
            match file {
                Ok(file) => collection.add(path, group, file, filter, &mut names),
                // It is a part of another file, and need not stand by itself.
                Err(_) if path.canonicalize().is_ok_and(|path| included.contains(&path)) => {}
                Err(error) => collection.unreadable.push((group, error)),
            }
        }
        if collection.unreadable.is_empty() {
            let numbered = collection.cases().map(|(name, _)| name.clone());
            let all = names.into_keys().chain(numbered).sorted_by_key(ToString::to_string);
            filter.ensure_each_matches(&all.collect_vec())?;
        }
        ensure!(
            !collection.files.is_empty() || !collection.unreadable.is_empty(),
            Usage("no case passes the filters: --list names the groups and cases".into())
        );
        Ok(collection)
    }

    fn add(
        &mut self,
        path: PathBuf,
        by_path: String,
        mut parsed: TestFile,
        filter: &Filter,
        names: &mut HashMap<CaseName, usize>,
    ) {
        let group = match (&parsed.suite.group, &parsed.suite.test) {
            (None, None) => by_path,
            (group, test) => group.iter().chain(test).join("/"),
        };
        let mut cases = Vec::new();
        for case in std::mem::take(&mut parsed.cases) {
            let plain = CaseName { group: group.clone(), case: case.case.name.clone() };
            let uses = names.entry(plain.clone()).or_default();
            *uses += 1;
            let suffix = if *uses == 1 { String::new() } else { format!("#{uses}") };
            let name = CaseName { case: format!("{}{suffix}", plain.case), ..plain.clone() };
            if filter.takes(&plain) || filter.takes(&name) {
                cases.push((name, case));
            }
        }
        if !cases.is_empty() {
            self.files.push(File { path, parsed, cases });
        }
    }

    pub(crate) fn cases(&self) -> impl Iterator<Item = &(CaseName, TestCase)> {
        self.files.iter().flat_map(|file| &file.cases)
    }
}

/// The path from the folder that was named, without its extension.
fn group_of(path: &Path, given: &Path) -> String {
    let inside = path.strip_prefix(given).ok().filter(|inside| !inside.as_os_str().is_empty());
    let name = inside.unwrap_or_else(|| Path::new(path.file_name().unwrap_or_default()));
    name.with_extension("").to_string_lossy().into()
}

/// A file itself, or the `.test` files in a folder, in order. None comes twice, whatever links there are.
fn find(path: &Path, seen: &mut HashSet<PathBuf>) -> io::Result<Vec<PathBuf>> {
    if !seen.insert(path.canonicalize()?) {
        return Ok(Vec::new());
    }
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries: Vec<_> = path.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
    let is_wanted = |path: &PathBuf| {
        let is_hidden =
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
        let is_test = path.is_file() && gdbfuzz_case::has_extension(path, "test");
        !is_hidden && (is_test || (path.is_dir() && !is_artifacts(path)))
    };
    entries
        .into_iter()
        .filter(is_wanted)
        .sorted()
        .map(|path| find(&path, seen))
        .flatten_ok()
        .collect()
}

/// What an earlier run kept of a case is no further case.
fn is_artifacts(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with("cases"))
        && ["case.test", "actual.txt"].iter().all(|name| folder.join(name).exists())
}
