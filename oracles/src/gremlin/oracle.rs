//! What an oracle is, and how its rules are applied to a script.

use std::sync::Arc;

use gdbfuzz_case::{Check, Side, Step};
use gdbfuzz_generators::Form;
use gdbfuzz_gremlin::ast::{Ending, Line, Script};
use gdbfuzz_gremlin::{Dialect, Store, evaluate, parse};

use super::support::draft::{Draft, Subject};
use super::{ORACLES, differential};
use crate::oracle::Stage;
use crate::support::draft::GENEROUS;

#[derive(Clone, Debug)]
pub struct Dialects {
    pub main: Arc<Dialect>,
    pub against: Option<Arc<Dialect>>,
}

pub struct Oracle {
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether the evaluator is the judge. Otherwise it only helps to choose the inputs.
    pub uses_evaluator: bool,
    pub form: Form,
    pub stage: Stage,
    pub rules: &'static [Rule],
}

/// One way to derive a check. `derive` declines a site at which the rule would be unsound.
pub struct Rule {
    pub name: &'static str,
    sites: Sites,
    derive: fn(&mut Draft, usize) -> Option<()>,
}

/// What the number that a rule is given stands for.
#[derive(Clone, Copy)]
pub enum Sites {
    Whole,
    /// A step of the traversal that gives the script's value.
    Steps,
    /// One of up to so many things that the rule lists itself.
    Choices(usize),
}

impl Rule {
    pub const fn new(
        name: &'static str,
        sites: Sites,
        derive: fn(&mut Draft, usize) -> Option<()>,
    ) -> Rule {
        Rule { name, sites, derive }
    }

    pub fn site_count(&self, script: &Script) -> usize {
        match self.sites {
            Sites::Whole => 1,
            Sites::Steps => script.answer().map_or(0, |run| run.steps.len()),
            Sites::Choices(count) => count,
        }
    }

    pub fn apply<'a>(&self, subject: Subject<'a>, site: usize) -> Option<Draft<'a>> {
        let mut draft = Draft::new(subject);
        (self.derive)(&mut draft, site).map(|()| draft)
    }
}

impl Oracle {
    pub fn named(name: &str) -> Option<&'static Oracle> {
        ORACLES.iter().find(|oracle| oracle.name == name)
    }

    /// Whether it has anything to work with on these engines.
    pub fn fits(&self, dialects: &Dialects) -> bool {
        use gdbfuzz_gremlin::Feature::{CompositeIndex, MixedIndex};
        match self.stage {
            Stage::ChangesIndexes => [CompositeIndex, MixedIndex].into_iter().any(|index| {
                dialects.main.has(index) && dialects.against.iter().all(|other| other.has(index))
            }),
            _ => self.name != differential::ORACLE.name || dialects.against.is_some(),
        }
    }
}

/// Every check that `oracles` can make of `script`, by `rule` only if one is given. Each is meant
/// to run alone, straight after `setup`.
pub fn derive(
    dialects: &Dialects,
    setup: &[Step],
    script: &Script,
    oracles: impl IntoIterator<Item = &'static Oracle>,
    rule: Option<&str>,
) -> Vec<Check> {
    let Some(store) = store_after(setup, &dialects.main) else { return Vec::new() };
    let subject = Subject { dialects, store: &store, script, options: GENEROUS };
    let mut checks: Vec<Check> = Vec::new();
    for oracle in oracles.into_iter().filter(|oracle| oracle.fits(dialects)) {
        let first = checks.len();
        for each in oracle.rules.iter().filter(|each| rule.is_none_or(|name| name == each.name)) {
            for draft in (0..each.site_count(script)).filter_map(|site| each.apply(subject, site)) {
                let check = draft.finish(oracle.name, each.name).0;
                if checks[first..].iter().all(|other| other.steps != check.steps) {
                    checks.push(check);
                }
            }
        }
    }
    checks
}

/// The graph and schema that `setup` leaves, or `None` if the evaluator cannot tell.
pub fn store_after(setup: &[Step], dialect: &Dialect) -> Option<Store> {
    let mut store = Store::default();
    setup.iter().flat_map(Step::parts).try_for_each(|step| follow(&mut store, step, dialect))?;
    Some(store)
}

/// Leaves the store as it was if the evaluator cannot tell what the step does.
pub fn follow(store: &mut Store, step: &Step, dialect: &Dialect) -> Option<()> {
    match step {
        Step::Statement(statement) if statement.writes && statement.side != Side::Against => {
            let mut script = parse(&statement.text).ok()?;
            // What a write returns makes no difference to what it leaves.
            if let Some(Line::Run(last)) = script.lines.last_mut() {
                last.ending.get_or_insert(Ending::Iterate);
            }
            script.lines.push(Line::Commit);
            if script.writes() {
                let answer = evaluate(&script, store, dialect, GENEROUS).ok()?;
                *store = answer.store.filter(|_| answer.open.undetermined.is_none())?;
            }
        }
        Step::Clear => store.clear(),
        Step::Reset => *store = Store::default(),
        Step::Control(_) => return step.only_reads().then_some(()),
        Step::Statement(_) | Step::AwaitIndexes | Step::Check(_) => {}
    }
    Some(())
}
