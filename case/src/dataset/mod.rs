//! The data that a file's cases start on.

mod random;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gdbfuzz_graph::Parameters;
use regex::{Captures, Regex};

use crate::readable::Readable;
use crate::text::{has_extension, read_text};
use crate::{Control, PlainFile, PlainLanguage, Statement, Step};

const SCHEMA: &str = "schema.cypher";
const COPY: &str = "copy.cypher";
const EXPORT_FOLDER: &str = "dataset_as_parquet";

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Dataset {
    #[default]
    Empty,
    /// A folder or a file of statements, under `dataset/`.
    Stored(String),
    /// The same, exported by the engine as Parquet and imported into a new database.
    AsParquet(String),
    Random {
        seed: u64,
        nodes: u32,
    },
}

/// How statements that gdbfuzz makes up are spelt for an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Cypher,
    /// Cypher in which tables are declared before the data.
    Tables,
    Gremlin,
}

impl Dataset {
    pub(crate) fn steps(
        &self,
        root: &Path,
        readable: &Readable,
        flavour: Flavour,
    ) -> Result<Vec<Step>, String> {
        match self {
            Dataset::Empty => Ok(Vec::new()),
            Dataset::Stored(name) => stored(root, readable, name, flavour),
            Dataset::AsParquet(name) => {
                let export = format!("EXPORT DATABASE '{EXPORT_FOLDER}' (format='parquet')");
                let import = format!("IMPORT DATABASE '{EXPORT_FOLDER}'");
                let convert = [write(export), Control::Renew.into(), write(import)];
                Ok(stored(root, readable, name, flavour)?.into_iter().chain(convert).collect())
            }
            Dataset::Random { seed, nodes } => {
                Ok(random::statements(*seed, *nodes, flavour).into_iter().map(write).collect())
            }
        }
    }
}

fn write(text: String) -> Step {
    Statement::write(text, Parameters::new()).into()
}

fn locate(root: &Path, name: &str) -> Result<PathBuf, String> {
    let path = root.join("dataset").join(name);
    if !path.exists() {
        return Err(format!(
            "there is no data set {}: say with --root which folder holds dataset/",
            path.display()
        ));
    }
    Ok(path)
}

fn stored(
    root: &Path,
    readable: &Readable,
    name: &str,
    flavour: Flavour,
) -> Result<Vec<Step>, String> {
    let path = locate(root, name)?;
    let mut scripts: Vec<_> = [SCHEMA, COPY].map(|name| path.join(name)).into();
    scripts.retain(|script| script.exists());
    if !path.is_dir() {
        scripts.push(path.clone());
    } else if scripts.is_empty() {
        let entries = path.read_dir().map_err(|cause| format!("{}: {cause}", path.display()))?;
        scripts.extend(entries.flatten().map(|entry| entry.path()));
        // A folder may hold the same data in both languages.
        let [own, other] =
            if flavour == Flavour::Gremlin { ["groovy", "cypher"] } else { ["cypher", "groovy"] };
        let wanted = if scripts.iter().any(|it| has_extension(it, own)) { own } else { other };
        scripts.retain(|it| has_extension(it, wanted));
        scripts.sort();
    }
    if scripts.is_empty() {
        return Err(format!("the data set {} has no .cypher or .groovy file", path.display()));
    }
    let mut steps = Vec::new();
    for path in scripts {
        steps.extend(script(root, readable, &path, flavour)?);
    }
    Ok(steps)
}

/// The tables of a data set, without its rows.
pub(crate) fn schema(root: &Path, readable: &Readable, name: &str) -> Result<Vec<Step>, String> {
    script(root, readable, &locate(root, name)?.join(SCHEMA), Flavour::Tables)
}

fn script(
    root: &Path,
    readable: &Readable,
    path: &Path,
    flavour: Flavour,
) -> Result<Vec<Step>, String> {
    readable.check(path)?;
    let is_groovy = flavour == Flavour::Gremlin || has_extension(path, "groovy");
    let language = if is_groovy { PlainLanguage::Groovy } else { PlainLanguage::CYPHER };
    // A data set that declares nothing has no statement in its file.
    let statements = read_text(path)
        .and_then(|text| PlainFile::new(path, text)?.statements_or_none(language))
        .map_err(|error| error.to_string())?;
    let mut steps = Vec::new();
    for mut statement in statements {
        statement.text = with_full_paths(&statement.text, &[root, path.parent().unwrap_or(root)]);
        steps.extend(statement.steps());
    }
    Ok(steps)
}

/// The engine runs elsewhere, so the files that a statement loads are named in full.
fn with_full_paths(statement: &str, folders: &[&Path]) -> String {
    static LOADS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?is)^(copy|load)\b").expect("a valid pattern"));
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""([^"\\]*)"|'([^'\\]*)'"#).expect("a valid pattern"));
    let in_full = |string: &Captures| {
        let (_, [name]) = string.extract();
        // A name with wildcards stands for files in a folder that exists.
        let is_there = |path: &PathBuf| match name.contains(['*', '?']) {
            true => name.contains('.') && path.parent().is_some_and(Path::is_dir),
            false => path.is_file(),
        };
        match folders.iter().map(|folder| folder.join(name)).find(is_there) {
            Some(path) => format!("\"{}\"", inside_a_string(&path.to_string_lossy())),
            None => string[0].to_string(),
        }
    };
    if LOADS.is_match(statement) {
        STRING.replace_all(statement, in_full).into()
    } else {
        statement.into()
    }
}

/// Text that stays text between either kind of quotes.
pub(crate) fn inside_a_string(text: &str) -> String {
    text.replace('\\', r"\\").replace('\'', r"\'").replace('"', "\\\"")
}
