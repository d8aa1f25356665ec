//! The findings of one run, which its workers share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gdbfuzz_case::{CaseFile, Header, Statement};
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Diagnosis, Ending, OnBaseline, Reduced};
use itertools::Itertools;

use crate::folder::{Folder, ORIGINALS_KEPT, Writer};
use crate::run::Entry;
use crate::{Error, Finding, Fingerprint, Settings, VariantKey, report};

/// The place of a finding among those of this process.
pub type FindingIndex = usize;

pub struct Findings {
    pub(crate) writer: Writer,
    groups: Mutex<Groups>,
}

#[derive(Default)]
pub(crate) struct Groups {
    pub list: Vec<Group>,
}

pub(crate) struct Group {
    pub finding: Finding,
    /// This is absent for a known issue, and for a folder that an earlier run wrote.
    pub folder: Option<Folder>,
    /// What its cases needed before they were verified.
    pub aliases: Vec<Fingerprint>,
    /// How many later failures were examined for a better case than its own.
    pub retries: u32,
    /// The group that has taken it in.
    joined: Option<FindingIndex>,
    variant_key: Option<VariantKey>,
}

impl Findings {
    pub fn new(language: Arc<dyn Language>, settings: Settings) -> Findings {
        Findings { writer: Writer::new(settings, language), groups: Mutex::default() }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.writer.settings
    }

    pub fn header(&self) -> &Header {
        &self.settings().header
    }

    pub fn language(&self) -> &dyn Language {
        &*self.writer.language
    }

    pub(crate) fn groups(&self) -> MutexGuard<'_, Groups> {
        self.groups.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives an error if a file of a finding could not be written since this was last asked.
    pub fn check_disk(&self) -> Result<(), Error> {
        self.writer.take_error().map_or(Ok(()), Err)
    }

    /// What the run has met so far. The caller knows which of them fail it, and when each came.
    pub fn entries(&self) -> Vec<Entry> {
        let met = Vec::from_iter(self.groups().met().map(|group| group.finding.clone()));
        met.iter().map(|finding| report::entry(finding, self.header(), self.language())).collect()
    }

    /// Brings the counts in the folders up to date, and lists what this run has met: the new ones
    /// first, and then by harm, rank and count.
    pub fn finish(&self) -> Vec<Finding> {
        let mut list = Vec::new();
        for Group { finding, folder, .. } in self.groups().met() {
            if let Some(folder) = folder {
                folder.update(finding, &self.writer);
            } else if finding.lacks_folder() {
                *folder = Folder::create(finding, None, &self.writer);
            }
            list.push(finding.clone());
        }
        list.sort_by_key(|finding| {
            (finding.novelty(), finding.harm, finding.rank, u64::MAX - finding.count)
        });
        list
    }

    /// Adds a finding that no failure of this run has been counted towards yet, unless another
    /// worker just has or it is a variant of another. Gives its index, and whether it was added.
    pub(crate) fn add(
        &self,
        mut finding: Finding,
        original: Option<&CaseFile>,
    ) -> (FindingIndex, bool) {
        let mut groups = self.groups();
        if let Some(at) = groups.find(&finding.fingerprint, finding.is_regression()) {
            groups.list[at].improve(finding, &self.writer);
            return (at, false);
        }
        let variant_key = finding.variant_key(self.language());
        let takes = |group: &Group| group.takes_variant(&finding, variant_key.as_ref());
        let related = Vec::from_iter(groups.list.iter().positions(takes));
        if let Some((&at, others)) = related.split_first() {
            groups.list[at].adopt(finding, &self.writer);
            for other in others {
                groups.join(at, *other, variant_key.as_ref(), &self.writer);
            }
            return (at, false);
        }
        let is_namesake = |it: &Group| it.finding.known.is_some() && it.finding.id == finding.id;
        if finding.known.is_none() && groups.list.iter().any(is_namesake) {
            finding.id = finding.fingerprint.id_with_direction();
        }
        let folder = original.and_then(|_| Folder::create(&mut finding, original, &self.writer));
        let (aliases, retries, joined) = Default::default();
        groups.list.push(Group { finding, folder, aliases, retries, joined, variant_key });
        (groups.list.len() - 1, true)
    }

    /// From now on, the failures of a replayed issue do not fail the run.
    pub fn add_known(&self, mut finding: Finding) {
        let variants = std::mem::take(&mut finding.variants);
        let (at, _) = self.add(finding, None);
        variants.into_iter().for_each(|variant| self.add_variant(at, variant));
    }

    /// Makes a new finding of a replayed issue that an earlier build had fixed.
    pub fn add_returned(&self, finding: Finding, fixed_in: &str) -> Option<Finding> {
        let unknown = |it: Finding| Finding { known: None, folder: None, ..it };
        let mut finding = Finding { fixed_in: Some(fixed_in.into()), ..unknown(finding) };
        finding.variants = finding.variants.into_iter().map(unknown).collect();
        let original = finding.case_file(self.header());
        self.count(self.add(finding, Some(&original)).0, None)
    }

    pub(crate) fn add_variant(&self, at: FindingIndex, variant: Finding) {
        let group = &mut self.groups().list[at];
        if !group.has(&variant.fingerprint, variant.is_regression()) {
            group.adopt(variant, &self.writer);
        }
    }

    /// The finding that one has become part of, or else itself.
    pub fn current(&self, at: FindingIndex) -> FindingIndex {
        self.groups().current(at)
    }

    /// How many findings have turned out to be part of another.
    pub fn joined(&self) -> usize {
        self.groups().list.iter().filter(|group| group.joined.is_some()).count()
    }

    pub fn get(&self, at: FindingIndex) -> Finding {
        self.groups().list[at].finding.clone()
    }

    pub fn has_reduced(&self, reduced: &Reduced) -> bool {
        let fingerprint = Fingerprint::of_outcome(reduced, self.language());
        self.groups().find(&fingerprint, false).is_some()
    }

    /// Counts a case that the caller has reduced towards its finding. The folder keeps nothing of
    /// the case that it came from, which may hold a user's data.
    pub fn add_reduced(&self, reduced: Reduced, diagnosis: Diagnosis) -> Finding {
        let fingerprint = Fingerprint::of_outcome(&reduced, self.language());
        let mut finding = Finding::new(fingerprint, reduced, self.language());
        self.diagnose(&mut finding, diagnosis);
        let case = finding.case_file(self.header());
        let (at, _) = self.add(finding, Some(&case));
        self.count(at, Some(&case));
        self.get(at)
    }

    pub(crate) fn diagnose(&self, finding: &mut Finding, diagnosis: Diagnosis) {
        let wrong = &finding.reduced.evidence;
        finding.comparison = report::comparison(&diagnosis, wrong, self.header(), self.language());
        finding.repairs = diagnosis.repairs;
    }

    pub fn is_met(&self, at: FindingIndex) -> bool {
        let groups = self.groups();
        groups.list[groups.current(at)].finding.count > 0
    }

    /// Whether the finding's folder would keep the case of one more failure.
    pub fn wants_original(&self, at: FindingIndex) -> bool {
        let group = &self.groups().list[at];
        group.folder.is_some() && group.finding.count < ORIGINALS_KEPT
    }

    /// Counts a failure towards a finding. Gives the finding if this is its first.
    pub fn count(&self, at: FindingIndex, original: Option<&CaseFile>) -> Option<Finding> {
        let mut groups = self.groups();
        let at = groups.current(at);
        let Group { finding, folder, .. } = &mut groups.list[at];
        finding.count += 1;
        if let (Some(folder), Some(original)) = (folder, original) {
            folder.keep_original(finding.count, original, &self.writer);
        }
        (finding.count == 1).then(|| finding.clone())
    }
}

impl Groups {
    /// A regression is never taken for a fault that the baseline has too, however alike they look.
    pub fn find(&self, fingerprint: &Fingerprint, is_regression: bool) -> Option<FindingIndex> {
        self.list.iter().position(|group| group.has(fingerprint, is_regression))
    }

    fn current(&self, mut at: FindingIndex) -> FindingIndex {
        while let Some(next) = self.list[at].joined {
            at = next;
        }
        at
    }

    /// The groups that a failure of this run has been counted towards.
    pub fn met(&mut self) -> impl Iterator<Item = &mut Group> {
        self.list.iter_mut().filter(|group| group.finding.count > 0)
    }

    /// Each case that has repairs, with the index of its group.
    fn repairable(&self) -> impl Iterator<Item = (FindingIndex, &Finding)> {
        let groups = self.list.iter().enumerate().filter(|(_, group)| group.joined.is_none());
        let cases = groups.flat_map(|(at, group)| group.finding.forms().map(move |it| (at, it)));
        cases.filter(|(_, case)| !case.repairs.is_empty())
    }

    /// The repairs of each case that has this symptom.
    pub fn repairs_for(
        &self,
        symptom: &str,
        is_regression: bool,
    ) -> Vec<(FindingIndex, Vec<String>)> {
        let fits = |(at, case): &(FindingIndex, &Finding)| {
            case.fingerprint.symptom == symptom && self.list[*at].takes(is_regression)
        };
        self.repairable().filter(fits).map(|(at, case)| (at, case.repairs.clone())).collect()
    }

    /// The statement and the repairs of each case that never ends.
    pub fn hangs(&self) -> Vec<(Statement, Vec<String>)> {
        let cases = self.repairable().map(|(_, case)| (&case.reduced.evidence, &case.repairs));
        let hangs = cases.filter(|(evidence, _)| evidence.alarm.symptom.is_runaway());
        hangs.filter_map(|(it, repairs)| Some((it.subjects().pop()?, repairs.clone()))).collect()
    }

    /// A case that is plainer than those of two findings shows them to be one. The folder of the
    /// second has been announced, so it stays, and names the first.
    fn join(
        &mut self,
        at: FindingIndex,
        other: FindingIndex,
        plainer: Option<&VariantKey>,
        writer: &Writer,
    ) {
        let Ok([kept, joining]) = self.list.get_disjoint_mut([at, other]) else { return };
        let is_narrower = |group: &Group| {
            let keys = group.variant_key.as_ref().zip(plainer);
            group.finding.known.is_none() && keys.is_some_and(|(own, it)| own.is_variant_of(it))
        };
        if !is_narrower(kept) || !is_narrower(joining) {
            return;
        }
        let mut finding = joining.finding.clone();
        (joining.joined, joining.finding.same_as) = (Some(at), Some(kept.finding.id.clone()));
        joining.update_folder(writer);
        kept.finding.count += std::mem::take(&mut joining.finding.count);
        kept.aliases.append(&mut joining.aliases);
        let variants = std::mem::take(&mut finding.variants);
        for case in [finding].into_iter().chain(variants) {
            kept.adopt(Finding { count: 0, ..case }, writer);
        }
    }
}

impl Group {
    fn has(&self, fingerprint: &Fingerprint, is_regression: bool) -> bool {
        let is_variant = |variant: &Finding| {
            variant.fingerprint.matches(fingerprint)
                && (variant.is_regression() || variant.known.is_some() || !is_regression)
        };
        let is_own = self
            .aliases
            .iter()
            .chain([&self.finding.fingerprint])
            .any(|it| it.matches(fingerprint));
        self.joined.is_none()
            && ((is_own && self.takes(is_regression))
                || self.finding.variants.iter().any(is_variant))
    }

    /// A known issue takes no regression, and no case that is plainer than its own: that may be a
    /// new and wider fault.
    fn takes_variant(&self, other: &Finding, key: Option<&VariantKey>) -> bool {
        let (own, keys) = (&self.finding, self.variant_key.as_ref().zip(key));
        if other.known.is_some() || self.joined.is_some() {
            false
        } else if own.known.is_some() {
            !other.is_regression()
                && keys.is_some_and(|(plainest, key)| own.hides(plainest, other, key))
        } else {
            own.is_new() == other.is_new()
                && (own.forms().any(|it| it.fingerprint.is_like(&other.fingerprint))
                    || keys.is_some_and(|(plainest, key)| key.is_related_to(plainest)))
        }
    }

    /// Whether it is this run's finding, and has only a case that could not be reduced.
    pub fn lacks_a_small_case(&self) -> bool {
        self.folder.is_some() && self.finding.reduced.ending == Ending::Unreduced
    }

    fn improve(&mut self, better: Finding, writer: &Writer) {
        if self.lacks_a_small_case() && better.reduced.ending == Ending::Minimal {
            let Finding { id, count, folder, variants, .. } = self.finding.clone();
            self.finding = Finding { id, count, folder, variants, ..better };
            self.update_folder(writer);
        }
    }

    fn adopt(&mut self, variant: Finding, writer: &Writer) {
        self.finding.rank = self.finding.rank.min(variant.rank);
        self.finding.harm = self.finding.harm.min(variant.harm);
        self.finding.variants.push(variant);
        self.variant_key = self.finding.variant_key(&*writer.language);
        self.update_folder(writer);
    }

    pub fn update_folder(&self, writer: &Writer) {
        if let Some(folder) = &self.folder {
            folder.update(&self.finding, writer);
        }
    }

    pub fn takes(&self, is_regression: bool) -> bool {
        !is_regression
            || self.finding.known.is_some()
            || self.finding.baseline.is_some_and(|it| it != OnBaseline::Fails)
    }
}
