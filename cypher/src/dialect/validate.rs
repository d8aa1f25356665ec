//! What a dialect's keys may hold, beyond their types.

use toml::{Table, Value};

use super::{Dialect, DialectError, IterationShape};
use crate::Kind;
use crate::function::canonical_name;

/// An iteration is made in memory, whole, before it runs.
const MOST_QUERIES: usize = 200;
const MOST_REPEATS: usize = 32;

impl Dialect {
    pub fn from_table(table: Table) -> Result<Dialect, DialectError> {
        let dialect: Dialect = table.try_into()?;
        dialect.validate().map_err(DialectError::Invalid)?;
        Ok(dialect)
    }

    fn validate(&self) -> Result<(), String> {
        self.validate_functions()?;
        self.validate_kinds()?;
        self.validate_tables()?;
        let IterationShape { queries, graphs, bindings, .. } = self.iteration;
        within("iteration.queries", queries, MOST_QUERIES)?;
        within("iteration.graphs", graphs, MOST_REPEATS)?;
        within("iteration.bindings", bindings, MOST_REPEATS)?;
        within("float-digits", self.float_digits.map_or(1, usize::from), 17)?;
        if let Some(entry) = self.departures.iter().find(|entry| entry.probe.is_empty()) {
            return Err(format!("the departure `{}` needs a `probe` that shows it", entry.name));
        }
        let is_link = |text: &String| text.starts_with("https://") || text.starts_with("http://");
        if let Some(text) =
            self.departures.iter().flat_map(|it| &it.documented).find(|it| !is_link(it))
        {
            return Err(format!("`documented` must be a link to the makers' word, not {text:?}"));
        }
        let templates = self.indexes.iter().flat_map(|index| [&index.create, &index.drop]);
        let mut statements = templates.chain(&self.maintenance).chain(&self.runtimes);
        match statements.find(|text| text.trim().is_empty() || text.trim() != *text) {
            Some(text) => Err(format!("the statement {text:?} is empty, or has space at an end")),
            None => Ok(()),
        }
    }

    fn validate_functions(&self) -> Result<(), String> {
        self.functions.iter().try_for_each(|name| match canonical_name(name) {
            Some(known) if known == name => Ok(()),
            Some(known) => Err(format!("`functions` has `{name}`: did you mean `{known}`?")),
            None => Err(format!("`functions` has `{name}`, which the evaluator does not know")),
        })
    }

    fn validate_kinds(&self) -> Result<(), String> {
        let standard = Dialect::standard();
        for (key, own, possible) in [
            ("property-kinds", &self.property_kinds, &standard.property_kinds),
            ("parameter-kinds", &self.parameter_kinds, &standard.parameter_kinds),
        ] {
            if let Some(Ok(Value::String(kind))) =
                own.difference(possible).next().map(Value::try_from)
            {
                return Err(format!("`{key}` cannot hold `{kind}`"));
            }
        }
        if !self.property_kinds.contains(&Kind::Integer) {
            return Err("`property-kinds` needs `integer`, by which elements are told apart".into());
        }
        if self.iteration.load_by_parameters && !self.parameter_kinds.contains(&Kind::Map) {
            return Err("`iteration.load-by-parameters` needs `map` in `parameter-kinds`".into());
        }
        Ok(())
    }
}

fn within(key: &str, number: usize, most: usize) -> Result<(), String> {
    let mistake = || format!("`{key}` must be from 1 to {most}, not {number}");
    (1..=most).contains(&number).then_some(()).ok_or_else(mistake)
}
