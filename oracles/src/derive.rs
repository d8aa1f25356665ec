//! Every check that can be made of a given query.

use gdbfuzz_case::{Check, Source, Step};
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::{Dialects, Features, Options, Reference};

use crate::draft::Subject;
use crate::oracle::Oracle;
use crate::rule::Rulebook;

/// Every check that `oracles` can make of `query`, by `rule` only if one is given. Each is meant
/// to run alone, straight after `setup`.
pub fn derive<L: Rulebook>(
    dialects: &Dialects<L>,
    setup: &[Step],
    query: &L::Query,
    parameters: &Parameters,
    oracles: &[&Oracle],
    rule: Option<&str>,
) -> Vec<Check> {
    let store = L::store_after(setup, &dialects.main);
    derive_on(dialects, store.as_ref(), query, parameters, oracles, rule)
}

/// Like [`derive`], but on a database. Without one, only the rules that need no evaluator apply.
pub fn derive_on<L: Rulebook>(
    dialects: &Dialects<L>,
    store: Option<&L::Store>,
    query: &L::Query,
    parameters: &Parameters,
    oracles: &[&Oracle],
    rule: Option<&str>,
) -> Vec<Check> {
    let original = &L::explicit(query);
    let plain = &L::without_hints(original);
    let options = Options::GENEROUS;
    let subject = Subject { dialects, store, original, query: plain, parameters, options };
    let source = source_of::<L>(original, &L::features_of(original), &dialects.main);
    let mut checks: Vec<Check> = Vec::new();
    for oracle in oracles.iter().filter(|oracle| L::suits(oracle, original)) {
        let first = checks.len();
        for each in oracle.rules().iter().filter(|each| rule.is_none_or(|name| name == each.name)) {
            for draft in (0..each.site_count(original)).filter_map(|site| each.apply(subject, site))
            {
                let (check, _) = draft.finish(oracle.name, each.name, &source);
                if checks[first..].iter().all(|other| other.steps != check.steps) {
                    checks.push(check);
                }
            }
        }
    }
    checks
}

/// The parts of a check's source that depend on the query alone.
pub fn source_of<L: Reference>(
    query: &L::Query,
    features: &Features<L>,
    dialect: &L::Dialect,
) -> Source {
    Source {
        query: L::print(query, dialect),
        features: features.iter().map(ToString::to_string).collect(),
        shape: L::shape(query),
        ..Source::default()
    }
}
