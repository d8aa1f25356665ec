//! Cypher, as the reducer and the findings see it.

mod data;
mod names;
mod script;
mod statements;
mod tables;
mod tester;
mod trades;
mod traits;

use gdbfuzz_case::{Check, Draft, Judges, Language, Pass, Statement, Step, Traits};
use gdbfuzz_cypher::{Departure, Dialect, Options, Store, ast, parse, shrink};
use gdbfuzz_graph::Graph;

use crate::write::copy_check;
use crate::{Dialects, ORACLES, Oracle, derive, store_after};
pub(crate) use names::series;
use script::{Line, Script};

pub struct Cypher {
    dialects: Dialects,
    /// The dialect without its departures. An engine that answers null to `NOT 1` is not thereby
    /// asked about nonsense.
    strict: Dialect,
}

impl Cypher {
    pub fn new(dialects: Dialects) -> Cypher {
        let strict = Dialect { departures: Vec::new(), ..(*dialects.main).clone() };
        Cypher { dialects, strict }
    }

    fn dialect(&self) -> &Dialect {
        &self.dialects.main
    }

    fn line(&self, statement: &Statement) -> Line {
        Line::read(&statement.clone().into(), self.dialect(), &mut Store::default())
    }
}

impl Language for Cypher {
    fn parses(&self, statement: &Statement) -> bool {
        !matches!(self.line(statement), Line::Other(_))
            || self.dialect().maintenance.contains(&statement.text)
    }

    fn steps_for(&self, statement: &Statement) -> Vec<Step> {
        match self.line(statement) {
            Line::Query(line) => {
                vec![Statement { writes: line.query.writes(), ..statement.clone() }.into()]
            }
            _ => vec![statement.clone().into()],
        }
    }

    fn smaller(&self, draft: &Draft, pass: Pass, site: usize) -> Option<Vec<Draft>> {
        let script = Script::read(draft, self.dialect());
        let scripts = match pass {
            Pass::History => data::flattened(&script, site),
            Pass::Graph => data::smaller_graphs(&script, site),
            Pass::Clauses => statements::smaller_subjects(&script, site, false),
            Pass::Expressions => statements::smaller_subjects(&script, site, true),
            Pass::Values => statements::simpler_values(&script, site),
            Pass::Setup => match site.checked_sub(tables::site_count(&script)) {
                None => Some(tables::smaller(&script, site)),
                Some(site) => statements::smaller_setups(&script, site),
            },
            Pass::Names => names::standard(&script, site),
        };
        Some(scripts?.iter().filter_map(Script::draft).collect())
    }

    fn is_well_behaved(&self, draft: &Draft) -> bool {
        let Statement { text, parameters, .. } = &draft.subject;
        store_after(&draft.setup, &self.strict).is_some_and(|mut store| {
            store.run(text, parameters, &self.strict, Options::default()).is_ok()
                && !(self.strict.declares_tables() && tables::lacks_any_for(text, &store))
        })
    }

    fn departures_behind(&self, draft: &Draft) -> Vec<String> {
        let Statement { text, parameters, .. } = &draft.subject;
        let store = store_after(&draft.setup, self.dialect()).unwrap_or_default();
        let answer_under = |dialect: &Dialect| {
            let answer = store.clone().run(text, parameters, dialect, Options::default()).ok()?;
            Some((answer.table.rows, answer.graph))
        };
        let expected = answer_under(self.dialect());
        if answer_under(&self.strict) == expected {
            return Vec::new();
        }
        let departures = self.dialect().departures.iter().map(|entry| entry.name);
        let matters = |name: &Departure| {
            let mut without = self.dialect().clone();
            without.departures.retain(|entry| entry.name != *name);
            answer_under(&without) != expected
        };
        departures.filter(matters).map(|name| name.to_string()).collect()
    }

    fn derive(&self, draft: &Draft, judges: &Judges) -> Vec<Check> {
        let query = match parse(&draft.subject.text) {
            Ok(ast::Statement::Query(query)) => query,
            Ok(ast::Statement::Copy(copy)) if *judges != Judges::Engine => {
                let store = store_after(&draft.setup, self.dialect());
                let after = store.and_then(|store| store.copied(&copy, self.dialect()).ok());
                return Vec::from_iter(
                    after.map(|after| copy_check(&copy, &after, self.dialect())),
                );
            }
            _ => return Vec::new(),
        };
        let (chosen, rule): (&dyn Fn(&Oracle) -> bool, _) = match judges {
            Judges::Evaluator => (&|oracle| oracle.uses_evaluator, None),
            Judges::Engine => (&|oracle| !oracle.uses_evaluator, None),
            Judges::Rule { oracle: name, rule } => {
                (&move |oracle| oracle.name == name, Some(rule.as_str()))
            }
        };
        let oracles: Vec<_> =
            ORACLES.iter().filter(|oracle| chosen(oracle) && oracle.fits(&self.dialects)).collect();
        derive(&self.dialects, &draft.setup, &query, &draft.subject.parameters, &oracles, rule)
    }

    fn trusts_evaluator(&self, oracle: &str) -> bool {
        Oracle::named(oracle).is_none_or(|oracle| oracle.uses_evaluator)
    }

    fn oracle_summary(&self, oracle: &str) -> Option<&str> {
        Oracle::named(oracle).map(|oracle| oracle.summary)
    }

    fn observed_departures(&self) -> Vec<(String, Draft)> {
        let observed = self.dialect().departures.iter().filter(|entry| entry.documented.is_none());
        let probes = observed.filter_map(|entry| {
            let mut setup: Vec<_> = entry
                .probe
                .iter()
                .flat_map(|text| {
                    self.steps_for(&Statement::write(text.clone(), Default::default()))
                })
                .collect();
            let Step::Statement(subject) = setup.pop()? else { return None };
            Some((entry.name.to_string(), Draft { setup, subject }))
        });
        probes.collect()
    }

    fn graph_after(&self, setup: &[Step]) -> Option<Graph> {
        store_after(setup, self.dialect()).map(|store| store.graph)
    }

    fn setup_traits(&self, setup: &[Step]) -> Traits {
        traits::of_setup(&Line::read_all(setup, self.dialect()), self.dialect())
    }

    fn statement_traits(&self, statement: &Statement) -> Traits {
        traits::of_line(&self.line(statement))
    }

    fn without_parameters(&self, statement: &Statement) -> String {
        match self.line(statement) {
            Line::Query(line) if !statement.parameters.is_empty() => {
                let query = shrink::inline_parameters(&line.query, &statement.parameters);
                format!("{}{}", line.prefix, self.dialect().spell(query))
            }
            _ => statement.text.clone(),
        }
    }

    fn clear_statement(&self) -> &str {
        "MATCH (n) DETACH DELETE n"
    }

    fn name(&self) -> &str {
        "cypher"
    }
}
