//! Which finding a failure belongs to, as far as can be told before it is reduced.
//!
//! It goes by resemblance. A campaign sees only [`Clues`] and [`Attribution`], and never the rules.

use std::sync::Arc;

use gdbfuzz_case::{Header, Step};
use gdbfuzz_replay::{Evidence, OnBaseline, Suspect, Symptom};

use crate::fingerprint::names_its_place;
use crate::groups::Groups;
use crate::signature::{Sample, Sampler};
use crate::{FindingIndex, Findings, Fingerprint};

/// What is known of a failure without its case, which takes megabytes.
pub struct Clues {
    /// The failures of one run of a case share it.
    pub header: Arc<Header>,
    /// How it fares on the baseline as it is. If it passes, so must its reduced case.
    pub baseline: Option<OnBaseline>,
    /// The failing step, without its setup.
    failure: Evidence,
    pub(crate) sample: Sample,
    /// The finding that a sibling was reduced to.
    finding_of_sibling: Option<FindingIndex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribution {
    /// It looks like no finding.
    Unseen,
    /// It looks like a finding, but that has not been a good enough sign in so many trials.
    Resembles { finding: FindingIndex, trials: u32 },
    /// It is taken for a repeat, though a reduction might end in another finding.
    Presumed(FindingIndex),
    /// Its symptom alone says which finding it is.
    Certain(FindingIndex),
}

impl Attribution {
    pub fn finding(self) -> Option<FindingIndex> {
        match self {
            Attribution::Unseen => None,
            Attribution::Resembles { finding, .. }
            | Attribution::Presumed(finding)
            | Attribution::Certain(finding) => Some(finding),
        }
    }
}

impl Clues {
    pub fn step(&self) -> &Step {
        &self.failure.step
    }

    pub fn symptom(&self) -> &Symptom {
        &self.failure.alarm.symptom
    }

    /// The length of the statements at fault.
    pub fn text_length(&self) -> usize {
        self.failure.subjects().iter().map(|subject| subject.text.len()).sum()
    }

    pub fn is_regression(&self) -> bool {
        self.baseline.is_some_and(|it| it != OnBaseline::Fails)
    }

    /// Whether both are like failures of the same query in the same run of a case.
    pub fn is_sibling_of(&self, other: &Clues) -> bool {
        let look = |it: &Clues| {
            let queries = Vec::from_iter(it.step().subjects().into_iter().map(|query| query.text));
            (queries, it.symptom().normalized(), it.is_regression())
        };
        Arc::ptr_eq(&self.header, &other.header) && look(self) == look(other)
    }

    /// Notes the finding that another failure was reduced to.
    pub fn learn(&mut self, other: &Clues, finding: FindingIndex) {
        if self.is_sibling_of(other) {
            self.finding_of_sibling = Some(finding);
        }
    }
}

impl Findings {
    /// The suspects are those of one run of a case, whose statements are read only once.
    pub fn clues<'s>(
        &self,
        header: &Header,
        suspects: impl Iterator<Item = &'s Suspect>,
    ) -> Vec<Clues> {
        let (header, mut sampler) = (Arc::new(header.clone()), Sampler::new(self.language()));
        let clues = suspects.map(|suspect @ Suspect { case, alarm, .. }| Clues {
            header: header.clone(),
            baseline: None,
            failure: Evidence::new(Vec::new(), suspect.step().clone(), alarm.clone()),
            sample: sampler.sample(
                &case.steps[..alarm.step],
                suspect.step(),
                alarm.statement.as_ref(),
            ),
            finding_of_sibling: None,
        });
        clues.collect()
    }

    pub fn attribute(&self, clues: &Clues) -> Attribution {
        self.attribute_with_signature(clues).0
    }

    /// Also gives the signature that the attribution rests on, which a reduction puts to the test.
    pub(crate) fn attribute_with_signature(&self, clues: &Clues) -> (Attribution, Option<usize>) {
        if let Some(finding) = clues.finding_of_sibling {
            return (Attribution::Presumed(finding), None);
        }
        let (groups, is_regression) = (self.groups(), clues.is_regression());
        if self.settings().reduction_steps.is_none()
            && let Some(finding) =
                groups.find(&Fingerprint::of_unreduced(&clues.failure), is_regression)
        {
            return (Attribution::Certain(finding), None);
        }
        resemblance(&groups, &clues.failure, &clues.sample, is_regression)
    }

    /// Whether a failure is worth reporting unreduced: its symptom is new, or the run would
    /// otherwise end well.
    pub fn is_news(&self, clues: &Clues) -> bool {
        let (symptom, list) = (clues.symptom().normalized(), &self.groups().list);
        list.iter().all(|group| group.finding.fingerprint.symptom != symptom)
            || list.iter().all(|group| !group.finding.is_new())
    }
}

pub(crate) fn resemblance(
    groups: &Groups,
    failure: &Evidence,
    sample: &Sample,
    is_regression: bool,
) -> (Attribution, Option<usize>) {
    if names_its_place(&failure.alarm.symptom) {
        let finding = groups.find(&Fingerprint::of_unreduced(failure), is_regression);
        return (finding.map_or(Attribution::Unseen, Attribution::Certain), None);
    }
    let symptom = failure.alarm.symptom.normalized();
    let fitting = groups.signatures.iter().enumerate().filter(|(_, signature)| {
        signature.symptom == symptom
            && groups.list[signature.finding].takes(is_regression)
            && signature.fits(sample)
    });
    match fitting.max_by_key(|(_, signature)| (signature.is_trusted(), signature.traits.len())) {
        None => (Attribution::Unseen, None),
        Some((at, best)) if best.is_trusted() => (Attribution::Presumed(best.finding), Some(at)),
        Some((at, best)) => {
            (Attribution::Resembles { finding: best.finding, trials: best.trials() }, Some(at))
        }
    }
}
