//! Cypher, as the commands see it.

use gdbfuzz_case::{Case, Check, Draft, Statement};
use gdbfuzz_cypher::{Feature, Features, Options, ast, evaluate, parse, parse_query};
use strum::{EnumMessage, IntoEnumIterator};

use super::Cypher;
use crate::{Aim, FeatureEntry, Grammar, ORACLES, Oracle, OracleEntry, Plan, Tester};
use crate::{derive, store_after};

impl Tester for Cypher {
    fn dialect_name(&self) -> &str {
        &self.dialect().name
    }

    fn oracles(&self) -> Vec<OracleEntry> {
        let entry =
            |oracle: &Oracle| OracleEntry { name: oracle.name, fits: oracle.fits(&self.dialects) };
        ORACLES.iter().map(entry).collect()
    }

    fn features(&self) -> Vec<FeatureEntry> {
        let entry = |feature: Feature| FeatureEntry {
            name: feature.to_string(),
            about: feature.get_documentation().unwrap_or_default(),
            is_present: self.dialect().has(feature),
        };
        Feature::iter().map(entry).collect()
    }

    fn iteration(&self, aim: &Aim, number: u64) -> Case {
        let plan = Plan {
            dialects: self.dialects.clone(),
            oracles: oracles_named(&aim.oracles),
            focus: features_named(&aim.focus),
            without: features_named(&aim.without),
            preset: aim.preset,
            seed: aim.seed,
        };
        plan.iteration(number)
    }

    fn grammar(&self, statement: &Statement) -> Grammar {
        match parse(&statement.text) {
            Ok(ast::Statement::Query(query)) => Grammar::Query { writes: query.writes() },
            Ok(_) => Grammar::Schema,
            Err(error) => Grammar::Outside(error.to_string()),
        }
    }

    fn checks(&self, Draft { setup, subject }: &Draft, oracles: &[&str]) -> Vec<Check> {
        let Ok(query) = parse_query(&subject.text) else { return Vec::new() };
        derive(&self.dialects, setup, &query, &subject.parameters, &oracles_named(oracles), None)
    }

    fn why_unanswered(&self, Draft { setup, subject }: &Draft) -> Option<String> {
        let (query, store) =
            (parse_query(&subject.text).ok()?, store_after(setup, self.dialect())?);
        match evaluate(&query, &store, &subject.parameters, self.dialect(), Options::default()) {
            Ok(answer) => answer.open.undetermined.map(String::from),
            Err(error) => Some(error.to_string()),
        }
    }
}

fn oracles_named(names: &[&str]) -> Vec<&'static Oracle> {
    names.iter().filter_map(|name| Oracle::named(name)).collect()
}

fn features_named(names: &[String]) -> Features {
    names.iter().filter_map(|name| name.parse().ok()).collect()
}
