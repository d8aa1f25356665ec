//! The lines above the `--`.

use super::directive::{Directive, Role};
use super::lines::{expected, names, number, split_word, take, take_name, text, whole};
use super::source::Lines;
use super::{FORMAT_VERSION, condition};
use crate::suite::Syntax;
use crate::{Condition, Dataset, Header, Place, Suite};

const RANDOM_NODES: u32 = 20;
const MAX_RANDOM_NODES: u32 = 10_000;

#[derive(Default)]
pub struct Heading {
    pub header: Header,
    pub suite: Suite,
    /// These apply to every case of the file.
    pub conditions: Vec<Condition>,
    pub engines: Vec<(String, Place)>,
}

/// Reads the header, which also decides the syntax of the lines after it.
pub fn parse(lines: &mut Lines) -> Result<Heading, String> {
    lines.syntax = syntax(lines)?;
    let mut heading = Heading::default();
    let mut seen = Vec::new();
    while lines.peek() != Some("--") {
        let (directive, argument) =
            lines.next_directive()?.ok_or("the header must end with a line that reads --")?;
        if directive.role() == Role::Condition {
            if let Some(condition) = condition::parse(directive, argument)? {
                heading.engines.extend(condition::engine_names(&condition, lines));
                heading.conditions.push(condition);
            }
            continue;
        }
        if seen.contains(&directive) && directive != Directive::EngineOption {
            return Err(format!("there is already a -{directive}"));
        }
        seen.push(directive);
        heading.line(directive, argument)?;
    }
    lines.next();
    Ok(heading)
}

/// The version comes first, so that a newer file is refused before anything in it puzzles us.
pub fn syntax(lines: &mut Lines) -> Result<Syntax, String> {
    if lines.peek().and_then(Directive::of_line) != Some(Directive::Format) {
        return Ok(Syntax::Kuzu);
    }
    let mut line = lines.next().unwrap_or_default();
    if !take(&mut line, "-FORMAT") || !take(&mut line, "gdbfuzz") {
        return Err(format!("expected -FORMAT gdbfuzz {FORMAT_VERSION}"));
    }
    match number(line.trim())? {
        version @ 1..=FORMAT_VERSION => Ok(Syntax::Gdbfuzz(version)),
        0 => Err("format versions start at 1".into()),
        newer => Err(format!(
            "the file has format {newer}, and this gdbfuzz reads up to {FORMAT_VERSION}: \
             upgrade gdbfuzz"
        )),
    }
}

impl Heading {
    fn line(&mut self, directive: Directive, argument: &str) -> Result<(), String> {
        let Header { engine, against, engine_options, origin, .. } = &mut self.header;
        match directive {
            Directive::Engine => *engine = Some(text(argument)?),
            Directive::Against => *against = Some(text(argument)?),
            Directive::EngineOption => {
                let mut rest = argument;
                let key = take_name(&mut rest)?;
                if !take(&mut rest, "=") {
                    return Err(expected("KEY=VALUE", argument));
                }
                engine_options.push((key, text(rest.trim())?));
            }
            Directive::Gdbfuzz => origin.get_or_insert_default().gdbfuzz_version = text(argument)?,
            Directive::Dialect => origin.get_or_insert_default().dialect = text(argument)?,
            Directive::Seed => origin.get_or_insert_default().seed = number(argument)?,
            Directive::Iteration => origin.get_or_insert_default().iteration = number(argument)?,
            Directive::Oracles => origin.get_or_insert_default().oracles = names(argument)?,
            Directive::Focus => origin.get_or_insert_default().focus = names(argument)?,
            Directive::Without => origin.get_or_insert_default().without = names(argument)?,
            Directive::Preset => origin.get_or_insert_default().preset = Some(text(argument)?),
            Directive::Corpus => origin.get_or_insert_default().corpus = Some(text(argument)?),
            Directive::Group => self.suite.group = Some(text(argument)?),
            Directive::Test => self.suite.test = Some(text(argument)?),
            Directive::Dataset => self.dataset(argument)?,
            Directive::ShareDataset => self.suite.shares_dataset = whole(argument, |_| Ok(true))?,
            Directive::BufferPoolSize => self.suite.buffer_pool = Some(number(argument)?),
            Directive::Format => return Err("-FORMAT must be the first directive of a file".into()),
            _ => return Err(format!("expected a line that reads -- before -{directive}")),
        }
        Ok(())
    }

    fn dataset(&mut self, argument: &str) -> Result<(), String> {
        let (kind, name) = match split_word(argument) {
            (name, "") => ("CSV".into(), name),
            (kind, name) => (kind.to_ascii_uppercase(), name),
        };
        let converted = |function: &str| {
            let mut rest = name;
            (take(&mut rest, function) && take(&mut rest, "(")).then(|| rest.strip_suffix(')'))?
        };
        self.suite.dataset = match (kind.as_str(), converted("CSV_TO_PARQUET")) {
            ("RANDOM", _) => random(name)?,
            (_, Some(name)) => Dataset::AsParquet(name.trim().into()),
            ("CSV" | "PARQUET" | "NPY" | "JSON" | "KUZU", _)
                if name.eq_ignore_ascii_case("empty") =>
            {
                Dataset::Empty
            }
            ("CSV", _) if name.eq_ignore_ascii_case("random") => random("")?,
            ("CSV" | "PARQUET" | "NPY", _) => Dataset::Stored(text(name)?),
            // One needs an extension, and the other a store that a certain version wrote.
            ("JSON" | "KUZU", _) => {
                self.conditions.push(Condition::Unsupported(format!("-DATASET {kind}")));
                Dataset::Empty
            }
            _ => return Err(expected("CSV, PARQUET, NPY, JSON, KUZU or RANDOM", argument)),
        };
        Ok(())
    }
}

fn random(argument: &str) -> Result<Dataset, String> {
    let (seed, nodes) = split_word(argument);
    let seed = seed.parse().map_err(|_| expected("a seed, as in -DATASET RANDOM 7,", seed))?;
    match if nodes.is_empty() { RANDOM_NODES } else { number(nodes)? } {
        nodes @ 1..=MAX_RANDOM_NODES => Ok(Dataset::Random { seed, nodes }),
        _ => Err(format!("a random graph has from 1 to {MAX_RANDOM_NODES} nodes")),
    }
}
