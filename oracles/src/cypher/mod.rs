//! The rules for Cypher, with one file for each oracle.

mod column;
mod column_laws;
mod departures;
mod differential;
mod empty_result;
mod equivalence;
mod error;
mod index;
mod integrity;
mod law;
mod model;
mod non_empty_result;
mod norec;
mod params;
mod partition;
mod pattern;
mod plan;
mod refinement;
mod rewrite;
mod substitution;
mod support;
pub mod variants;
mod write;

use gdbfuzz_case::{Case, Check, Step};
use gdbfuzz_cypher::ast::{Query, Statement};
use gdbfuzz_cypher::{Cypher, Dialect, Feature, dump, parse, store_after};
use gdbfuzz_generators::Form;
use gdbfuzz_language::Dialects;

use crate::oracle::{Need, Oracle, Stage};
use crate::rule::{RuleSet, Rulebook};
pub use index::{COLUMN, ORACLE as INDEX};
pub use write::{ORACLE as WRITE, copy_check};

impl Rulebook for Cypher {
    const RULE_SETS: &'static [RuleSet<Cypher>] = &[
        partition::RULES,
        empty_result::RULES,
        non_empty_result::RULES,
        refinement::RULES,
        model::RULES,
        norec::RULES,
        index::RULES,
        rewrite::RULES,
        pattern::RULES,
        law::RULES,
        params::RULES,
        write::RULES,
        equivalence::RULES,
        error::RULES,
        integrity::RULES,
        differential::RULES,
        plan::RULES,
    ];

    fn offers(Dialects { main, against }: &Dialects<Cypher>, need: Need) -> bool {
        match need {
            Need::SecondOpinion => against.is_some() || !main.runtimes.is_empty(),
            Need::Indexes => {
                !main.indexes.is_empty()
                    || !main.maintenance.is_empty()
                    || main.has(Feature::Reopen)
            }
            Need::OtherPlans => {
                !main.plan_prefixes.is_empty()
                    || !main.plan_options.is_empty()
                    || main.has(Feature::Hint)
            }
            Need::Parameters => main.has(Feature::Parameter),
            Need::Dump => dump::can_read(main),
        }
    }

    fn suits(oracle: &Oracle, query: &Query) -> bool {
        matches!(oracle.stage, Stage::Fails | Stage::Spoils)
            || *oracle == crate::PLAN
            || matches!(oracle.form, Form::Write | Form::Rewritable) == query.writes()
    }

    fn explicit(query: &Query) -> Query {
        support::with_columns_named(query)
    }

    fn without_hints(query: &Query) -> Query {
        support::without_hints(query)
    }

    fn load_check(text: &str, setup: &[Step], dialect: &Dialect) -> Option<Check> {
        let Ok(Statement::Copy(copy)) = parse(text) else { return None };
        let after = store_after(setup, dialect)?.copied(&copy, dialect).ok()?;
        Some(copy_check(&copy, &after, dialect))
    }

    fn departure_cases(dialect: &Dialect) -> Vec<Case> {
        let undeclared = dialect.departures.iter().filter(|entry| entry.documented.is_none());
        undeclared.filter_map(|entry| departures::case(entry, dialect)).collect()
    }
}
