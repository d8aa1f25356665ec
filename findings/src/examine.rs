//! From a reduced failure to its finding: looks it up, or proves it and makes a new one.

use gdbfuzz_case::{CaseFile, Header};
use gdbfuzz_language::Traits;
use gdbfuzz_replay::{
    Confirmed, Ending, Evidence, OnBaseline, Reduced, Reducer, Repaired, Symptom,
};

use crate::fingerprint::names_its_place;
use crate::{Finding, FindingIndex, Findings, Fingerprint};

const RETRIES: u32 = 3;

/// The work on one failure.
pub(crate) struct Examination<'a> {
    pub findings: &'a Findings,
    /// That of the case which the failure is in.
    pub header: Header,
    pub reducer: Reducer<'a>,
    /// How the failure fared on the baseline, if there is one. It did not fail in the same way.
    pub on_baseline: Option<OnBaseline>,
}

pub(crate) enum Proof {
    /// The failure belongs to this finding, and its reduction ended so.
    Of(FindingIndex, Ending),
    Slow,
    Interrupted,
}

impl Examination<'_> {
    pub fn find(&self, fingerprint: &Fingerprint) -> Option<FindingIndex> {
        self.findings.groups().find(fingerprint, self.on_baseline.is_some())
    }

    /// The finding of a crash that names its place. One that has no small case yet gets a few more
    /// chances of one.
    pub fn find_by_place(&self, failure: &Evidence) -> Option<FindingIndex> {
        let at = self.find(&Fingerprint::of_unreduced(failure))?;
        let group = &mut self.findings.groups().list[at];
        let is_crash = matches!(failure.alarm.symptom, Symptom::Crash(_));
        let reduces = self.findings.settings().reduction_steps.is_some();
        if is_crash && reduces && group.lacks_a_small_case() && group.retries < RETRIES {
            group.retries += 1;
            return None;
        }
        Some(at)
    }

    /// Whether a failure of this kind has been run many times without showing again.
    pub fn has_met_flaky(&self, failure: &Evidence) -> bool {
        let groups = self.findings.groups();
        let found = groups.find(&Fingerprint::of_unreduced(failure), false);
        found.is_some_and(|at| groups.list[at].finding.reduced.rate.failures == 0)
    }

    /// The finding with the same symptom whose repairs each make the failure pass.
    pub fn mending(&mut self, failure: &Confirmed) -> Option<FindingIndex> {
        let traits = failure.evidence.traits(self.findings.language());
        let (symptom, is_regression) =
            (failure.evidence.alarm.symptom.normalized(), self.on_baseline.is_some());
        let mut candidates = self.findings.groups().repairs_for(&symptom, is_regression);
        candidates.retain(|(_, repairs)| repairs.iter().all(|need| traits.telling.contains(need)));
        // A case that needs more is the better fit.
        candidates.sort_by_key(|(_, repairs)| usize::MAX - repairs.len());
        let mends = |(_, repairs): &(_, Vec<String>)| self.reducer.is_mended_by(failure, repairs);
        Some(candidates.into_iter().find(mends)?.0)
    }

    /// Tests on a failure the repairs of the fault that it was reduced to, which needs `traits`.
    /// Gives the repairs from the first one that mends it on, or else what is left of the failure.
    pub fn rest_of(
        &mut self,
        culprit: Evidence,
        traits: &Traits,
    ) -> (Vec<String>, Option<Evidence>) {
        let own = culprit.traits(self.findings.language()).telling;
        // The reduction may have ended in a write of the setup.
        let as_it_has_it = |need: &String| {
            let earlier = format!("{}{need}", Traits::EARLIER);
            if !own.contains(need) && own.contains(&earlier) { earlier } else { need.clone() }
        };
        let repairs = Vec::from_iter(traits.gentlest_first().iter().map(as_it_has_it));
        let (culprit, mut rest) = (Confirmed::assumed(culprit), None);
        for (at, need) in repairs.iter().enumerate() {
            match self.reducer.repair(&culprit, &[need]) {
                Repaired::Passes(_) => return (repairs[at..].to_vec(), None),
                Repaired::Fails(evidence) => rest = Some((need, *evidence)),
                Repaired::Untested => {}
            }
        }
        // A query may compute a value that the reduced case spells out, and has many means.
        let is_essential = |need: &String| {
            traits.telling.contains(need)
                && !traits.special.contains(need)
                && !traits.means.contains(need)
        };
        let (need, rest) = match rest {
            Some(rest) => rest,
            // The reduction has made up a fault that the failure cannot have.
            None => match repairs.iter().find(|need| is_essential(need) && !own.contains(*need)) {
                Some(need) => (need, culprit.evidence),
                None => return (Vec::new(), None),
            },
        };
        if is_essential(need) {
            self.reducer.hold(traits.telling.clone());
        }
        (vec![need.clone()], self.reducer.is_regression(&rest).then_some(rest))
    }

    /// Only a case that is no finding's is worth a search for a contradiction, a fresh process and
    /// the many runs on the baseline.
    pub fn prove(&mut self, reduced: Reduced, confirmed: &Confirmed) -> Proof {
        let language = self.findings.language();
        let first = Fingerprint::of_outcome(&reduced, language);
        if reduced.ending == Ending::Interrupted || self.reducer.is_interrupted() {
            return Proof::Interrupted;
        } else if let Some(finding) = self.find(&first)
            && !(reduced.ending == Ending::Minimal
                && names_its_place(&reduced.evidence.alarm.symptom)
                && self.findings.groups().list[finding].lacks_a_small_case())
        {
            return Proof::Of(finding, reduced.ending);
        }
        // A case whose reduction was cut short still holds more than its fault needs.
        if reduced.ending == Ending::OutOfSteps
            && let Some(finding) = self.mending(&Confirmed::assumed(reduced.evidence.clone()))
        {
            return Proof::Of(finding, reduced.ending);
        }
        let is_shown = self.findings.settings().reduction_steps.is_some();
        let reduced = if is_shown { self.reducer.contradict(reduced, confirmed) } else { reduced };
        let Some(reduced) = self.reducer.verify(reduced, confirmed) else { return Proof::Slow };
        let diagnosis = self.reducer.diagnose(&reduced);
        let baseline = self.reducer.on_baseline(&reduced);
        if self.reducer.is_interrupted() {
            return Proof::Interrupted;
        }
        let (fingerprint, ending) = (Fingerprint::of_outcome(&reduced, language), reduced.ending);
        let alias = Some(first).filter(|first| *first != fingerprint);
        let mut finding = Finding { baseline, ..Finding::new(fingerprint, reduced, language) };
        match is_shown {
            true => self.findings.diagnose(&mut finding, diagnosis),
            false => {
                (finding.reduced, finding.repairs) = (confirmed.clone().into(), diagnosis.repairs)
            }
        }
        let (at, _) =
            self.findings.add(finding, Some(&original(&self.header, &confirmed.evidence)));
        self.findings.groups().list[at].aliases.extend(alias);
        Proof::Of(at, ending)
    }
}

impl Findings {
    /// Makes a finding of a failure that cannot be run again. It is yet to be counted.
    pub fn add_unreduced(&self, header: &Header, evidence: Evidence) -> FindingIndex {
        let (original, fingerprint) =
            (original(header, &evidence), Fingerprint::of_unreduced(&evidence));
        let finding = Finding::new(fingerprint, Reduced::as_it_is(evidence), self.language());
        self.add(finding, Some(&original)).0
    }

    /// Whether the symptom alone says what a failure is: it names its place, or no finding has it.
    pub fn is_told_by(&self, symptom: &Symptom) -> bool {
        let (words, groups) = (symptom.normalized(), self.groups());
        names_its_place(symptom)
            || groups.list.iter().all(|it| it.finding.fingerprint.symptom != words)
    }
}

/// An unreduced failure as a finding's folder keeps it.
pub fn original(header: &Header, evidence: &Evidence) -> CaseFile {
    CaseFile { header: header.clone(), cases: vec![evidence.case("original")] }
}
