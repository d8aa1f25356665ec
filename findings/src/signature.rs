//! Recognises a fault in a failure that is not yet reduced, or in a check that is not yet sent.
//!
//! A signature is all the traits of a reduced case. That a larger case has them too is only a hint,
//! so each signature keeps a record of how good a hint it has been, and earns its trust.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use gdbfuzz_case::{Statement, Step};
use gdbfuzz_language::{Language, Traits};
use gdbfuzz_replay::{Evidence, Symptom};

use crate::fingerprint::traits_of;

/// How many failures with a signature must reduce to its finding before others are presumed to.
const PROBATION: u32 = 3;
/// For each one that reduced to another finding, it needs this many more.
const RIGHT_PER_WRONG: u32 = 9;

pub(crate) struct Signature {
    /// The index of its finding.
    pub finding: usize,
    pub symptom: String,
    pub traits: BTreeSet<String>,
    cost: Cost,
    right: u32,
    wrong: u32,
    sent: u32,
    failed: u32,
    met: u32,
}

/// What it costs to run into the fault again.
#[derive(Clone, Copy)]
struct Cost {
    /// Checks are skipped once this many have failed...
    failures: u32,
    /// ...and they are at least one in so many of those that were sent.
    share: u32,
    /// Then one in so many is still sent, as it may fail for a new reason.
    spared: u32,
}

impl Signature {
    /// `original` is the failure that was reduced. What the reducer happened to put in, such as a
    /// `WHERE false`, is not asked of the next one.
    pub fn of(
        finding: usize,
        reduced: &Evidence,
        original: Option<&Sample>,
        language: &dyn Language,
    ) -> Signature {
        let cost = match reduced.alarm.symptom {
            Symptom::Hang | Symptom::Violation(_) => Cost { failures: 1, share: 200, spared: 200 },
            Symptom::Crash(_) => Cost { failures: 3, share: 10, spared: 50 },
            Symptom::InternalError(_) | Symptom::Mismatch(_) => {
                Cost { failures: 20, share: 2, spared: 10 }
            }
        };
        let mut traits = traits_of(reduced, language);
        if let Some(Sample { setup, statements }) = original.filter(|_| !traits.telling.is_empty())
        {
            traits
                .incidental
                .retain(|name| statements.iter().chain([setup]).any(|it| it.contains(name)));
        }
        let (symptom, traits) = (reduced.alarm.symptom.normalized(), names(traits));
        Signature { finding, symptom, traits, cost, right: 0, wrong: 0, sent: 0, failed: 0, met: 0 }
    }

    pub fn fits(&self, sample: &Sample) -> bool {
        sample.statements.iter().any(|statement| {
            self.traits.iter().all(|name| statement.contains(name) || sample.setup.contains(name))
        })
    }

    pub fn is_trusted(&self) -> bool {
        self.right >= PROBATION + RIGHT_PER_WRONG * self.wrong
    }

    /// How many failures were reduced although they had this signature.
    pub fn trials(&self) -> u32 {
        self.right + self.wrong
    }

    /// Notes the finding that a failure with this signature reduced to.
    pub fn learn(&mut self, finding: usize) {
        if finding == self.finding { self.right += 1 } else { self.wrong += 1 }
    }

    /// Notes how a check with this signature ended.
    pub fn observe(&mut self, symptom: Option<&str>) {
        self.sent = self.sent.saturating_add(1);
        self.failed = self.failed.saturating_add((symptom == Some(&self.symptom)).into());
    }

    pub fn skips(&mut self) -> bool {
        let Cost { failures, share, spared } = self.cost;
        self.met = self.met.wrapping_add(1);
        self.failed >= failures
            && self.failed.saturating_mul(share) >= self.sent
            && !self.met.is_multiple_of(spared)
    }
}

type Names = Rc<BTreeSet<String>>;

fn names(traits: Traits) -> BTreeSet<String> {
    traits.telling.into_iter().chain(traits.incidental).collect()
}

pub(crate) fn statements(step: &Step) -> Vec<&Statement> {
    match step {
        Step::Statement(statement) => vec![statement],
        Step::Check(check) => check.statements().collect(),
        _ => Vec::new(),
    }
}

/// The traits of a step's statements, and of what ran before it.
pub(crate) struct Sample {
    setup: Names,
    statements: Vec<Names>,
}

/// Samples the steps of one case. It sends each statement many times, and this reads it once.
pub(crate) struct Sampler<'a> {
    language: &'a dyn Language,
    statements: HashMap<String, Names>,
    /// The traits of the state after so many steps.
    setup: Option<(usize, Names)>,
}

impl<'a> Sampler<'a> {
    pub fn new(language: &'a dyn Language) -> Sampler<'a> {
        Sampler { language, statements: HashMap::new(), setup: None }
    }

    /// `failing` narrows a check down to one of its statements.
    pub fn sample(&mut self, before: &[Step], step: &Step, failing: Option<&Statement>) -> Sample {
        let mut setup = self.setup(before);
        let statements = failing.map_or_else(|| statements(step), |it| vec![it]);
        // Such as the index that a check makes for itself.
        if let Step::Check(check) = step
            && !check.only_reads()
        {
            Rc::make_mut(&mut setup).extend(names(self.language.setup_traits(&check.steps)));
        }
        let read = |statement: &Statement| {
            let traits = || Rc::new(names(self.language.statement_traits(statement)));
            let key = format!("{}{:?}", statement.text, statement.parameters);
            self.statements.entry(key).or_insert_with(traits).clone()
        };
        Sample { setup, statements: statements.into_iter().map(read).collect() }
    }

    /// What earlier checks wrote is left out, so that this changes only once in many steps.
    fn setup(&mut self, before: &[Step]) -> Names {
        let is_setup = |step: &&Step| !matches!(step, Step::Check(_));
        let end = before.iter().rposition(|step| is_setup(&step)).map_or(0, |last| last + 1);
        self.setup.take_if(|(steps, _)| *steps != end);
        let traits =
            || self.language.setup_traits(&Vec::from_iter(before.iter().filter(is_setup).cloned()));
        self.setup.get_or_insert_with(|| (end, Rc::new(names(traits())))).1.clone()
    }
}
