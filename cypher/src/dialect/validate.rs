//! What a dialect's keys may hold, beyond their types.

use gdbfuzz_language::{DialectError, Refused};
use itertools::Itertools;
use toml::{Table, Value};

use super::{Dialect, IterationShape};
use crate::ast::Statement;
use crate::function::canonical_name;
use crate::{Kind, constructs_of};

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
        self.validate_catalogue()?;
        self.validate_tables()?;
        self.validate_refused()?;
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
        let mut statements = templates.chain(&self.maintenance).chain(self.prefixes());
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

    fn validate_refused(&self) -> Result<(), String> {
        for Refused { construct, statement } in &self.refused {
            let constructs = match self.read(statement) {
                Ok(Statement::Query(query)) => constructs_of(&query),
                _ => return Err(format!("`refused` has {statement:?}, which is no query")),
            };
            if !constructs.contains(construct) {
                return Err(format!(
                    "`refused` has the construct {construct:?}, and its statement has only these: {}",
                    constructs.iter().join("; ")
                ));
            }
        }
        Ok(())
    }

    fn validate_catalogue(&self) -> Result<(), String> {
        let is_listed = |name: &&String| {
            self.functions.contains(*name) || self.catalogue.names().any(|it| it == *name)
        };
        if let Some(name) = self.aliases.iter().flatten().find(|name| !is_listed(name)) {
            return Err(format!(
                "`aliases` has `{name}`, which is in neither `functions` nor `catalogue`"
            ));
        } else if !self.prefixed.features.is_empty() && self.prefixed.words != "CYPHER 25" {
            return Err(
                "`prefixed.words` must be \"CYPHER 25\", the one version that gdbfuzz reads".into(),
            );
        }
        Ok(())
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
    if !(1..=most).contains(&number) {
        return Err(format!("`{key}` must be from 1 to {most}, not {number}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use gdbfuzz_case::FailureKind;
    use gdbfuzz_language::{DialectReader, write_dialect};

    use super::*;
    use crate::Feature;

    const BASE: &str = r#"
format = 1
name = "base"
features = ["hop", "union"]
functions = ["abs"]
property-kinds = ["integer"]
parameter-kinds = ["integer"]
iteration = { queries = 2, graphs = 2, bindings = 1, load-by-parameters = false }
refusals = [{ code = "Syntax" }]
expected-errors = [{ code = "Math", text = "by zero$" }, { text = "^Too big" }]
"#;

    fn read(reader: &mut DialectReader, text: &str) -> Result<Dialect, DialectError> {
        Dialect::from_table(reader.read_table(text)?)
    }

    fn extend(changes: &str) -> Result<Dialect, DialectError> {
        let mut reader = DialectReader::default();
        reader.read_table(BASE)?;
        read(&mut reader, &format!("format = 1\nname = 'next'\nextends = 'base'\n{changes}"))
    }

    #[test]
    fn an_extension_replaces_adds_and_removes() {
        let changes = "functions = ['sign']\nadd.features = ['case']\n\
            remove.features = ['union']\nremove.expected-errors = [{ code = 'Math' }]";
        let dialect = extend(changes).unwrap();
        assert_eq!(dialect.features, [Feature::Hop, Feature::Case].into());
        assert_eq!(dialect.functions, ["sign".to_string()].into());
        assert_eq!(dialect.classify("Math", "/ by zero").kind, FailureKind::Internal);
        assert_eq!(dialect.classify("", "Too big").kind, FailureKind::Expected);
    }

    #[test]
    fn an_error_is_internal_unless_code_and_text_are_listed() {
        let dialect = extend("").unwrap();
        assert_eq!(dialect.classify("Syntax", "anything").kind, FailureKind::Refused);
        assert_eq!(dialect.classify("Math", "/ by zero").kind, FailureKind::Expected);
        assert_eq!(dialect.classify("Math", "null pointer").kind, FailureKind::Internal);
        assert_eq!(dialect.classify("Other", "/ by zero").kind, FailureKind::Internal);
    }

    #[test]
    fn a_mistake_is_named() {
        for (changes, cause) in [
            ("add.features = ['hopp']", "hopp"),
            ("featurs = []", "featurs"),
            ("remove.features = ['case']", "does not hold it"),
            ("add.iteration = [1]", "table of lists"),
            ("refusals = [{ text = '.*' }]", "every error"),
            ("refusals = [{ text = '(' }]", "unclosed group"),
            ("add.functions = ['tolower']", "did you mean `toLower`"),
            ("add.functions = ['frobnicate']", "frobnicate"),
            ("iteration.graphs = 0", "`iteration.graphs` must be from 1"),
            ("iteration.load-by-parameters = true", "`map`"),
            ("property-kinds = ['string']", "`integer`"),
            ("add.property-kinds = ['path']", "`path`"),
            ("float-digits = 0", "float-digits"),
            ("refused = [{ construct = 'abs', statement = 'RETURN abs(1)' }]", "abs/1"),
            ("departures = [{ name = 'sum-is-float', probe = [] }]", "needs a `probe`"),
        ] {
            let error = extend(changes).unwrap_err().to_string();
            assert!(error.contains(cause), "{changes}: {error}");
        }
        let alone = |text: &str| read(&mut DialectReader::default(), text).unwrap_err().to_string();
        assert!(alone(&BASE.replace("format = 1", "format = 2")).contains("format = 1"));
        assert!(alone("format = 1\nname = 'a'\nextends = 'b'").contains("not a known dialect"));
    }

    #[test]
    fn a_written_dialect_reads_back() {
        let base = Dialect::standard();
        let changed = extend("float-digits = 15").unwrap();
        let mut reader = DialectReader::default();
        reader.know(&base, None);
        let back = read(&mut reader, &write_dialect(&changed, &base).unwrap()).unwrap();
        assert_eq!(format!("{back:?}"), format!("{changed:?}"));
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_make_no_difference() {
        let alone =
            |text: &str| format!("{:?}", read(&mut DialectReader::default(), text).unwrap());
        assert_eq!(alone(&format!("\u{feff}{}", BASE.replace('\n', "\r\n"))), alone(BASE));
    }
}
