//! Gremlin, as the commands see it.

use gdbfuzz_case::{Case, Check, Draft, Statement};
use gdbfuzz_gremlin::{Feature, parse};
use strum::{EnumMessage, IntoEnumIterator};

use super::Gremlin;
use crate::gremlin::{ORACLES, plan};
use crate::{Aim, FeatureEntry, Grammar, OracleEntry, Tester};

impl Tester for Gremlin {
    fn dialect_name(&self) -> &str {
        &self.dialect().name
    }

    fn oracles(&self) -> Vec<OracleEntry> {
        ORACLES
            .iter()
            .map(|it| OracleEntry { name: it.name, fits: it.fits(&self.dialects) })
            .collect()
    }

    fn features(&self) -> Vec<FeatureEntry> {
        let entries = Feature::iter().map(|feature| FeatureEntry {
            name: feature.to_string(),
            about: feature.get_documentation().unwrap_or_default(),
            is_present: self.dialect().has(feature),
        });
        entries.collect()
    }

    fn iteration(&self, aim: &Aim, number: u64) -> Case {
        plan::iteration(&self.dialects, aim, number)
    }

    fn grammar(&self, statement: &Statement) -> Grammar {
        match parse(&statement.text) {
            Ok(script) if script.is_schema() => Grammar::Schema,
            Ok(script) => Grammar::Query { writes: script.writes() },
            Err(error) => Grammar::Outside(error.to_string()),
        }
    }

    fn checks(&self, draft: &Draft, oracles: &[&str]) -> Vec<Check> {
        self.derive_by(draft, |oracle| oracles.contains(&oracle.name), None)
    }

    fn why_unanswered(&self, draft: &Draft) -> Option<String> {
        match self.answer(draft)? {
            Ok(answer) => answer.open.undetermined.map(String::from),
            Err(error) => Some(error.to_string()),
        }
    }
}
