//! The findings of one run, which its workers share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gdbfuzz_case::{CaseFile, Header};
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Evidence, OnBaseline, Reduced};

use crate::folder::{Folder, ORIGINALS_KEPT, Writer};
use crate::run::Entry;
use crate::signature::{Sample, Signature};
use crate::{Error, Finding, Fingerprint, Settings, VariantKey, report};

/// Each takes memory, and time at every check.
const SIGNATURES_PER_FINDING: usize = 24;

/// The place of a finding among those of this process.
pub type FindingIndex = usize;

pub struct Findings {
    pub(crate) writer: Writer,
    groups: Mutex<Groups>,
}

#[derive(Default)]
pub(crate) struct Groups {
    pub list: Vec<Group>,
    pub signatures: Vec<Signature>,
}

pub(crate) struct Group {
    pub finding: Finding,
    /// This is absent for a known issue, and for a folder that an earlier run wrote.
    pub folder: Option<Folder>,
    pub searches_for_contradiction: u32,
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
    /// first, and then by rank and count.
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
        list.sort_by_key(|finding| (finding.novelty(), finding.rank, u64::MAX - finding.count));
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
            return (at, false);
        }
        let variant_key = finding.variant_key(self.language());
        if let Some(key) = &variant_key
            && let Some(at) =
                groups.list.iter().position(|group| group.takes_variant(&finding, key))
        {
            groups.list[at].adopt(finding, &self.writer);
            return (at, false);
        }
        let folder = original.and_then(|_| Folder::create(&mut finding, original, &self.writer));
        groups.list.push(Group { finding, folder, searches_for_contradiction: 1, variant_key });
        (groups.list.len() - 1, true)
    }

    pub(crate) fn add_variant(&self, at: FindingIndex, variant: Finding) {
        self.learn_signature(at, &variant.reduced.evidence, None);
        let group = &mut self.groups().list[at];
        if !group.has(&variant.fingerprint, variant.is_regression()) {
            group.adopt(variant, &self.writer);
        }
    }

    pub fn has_reduced(&self, reduced: &Reduced) -> bool {
        let fingerprint = Fingerprint::of_outcome(reduced, self.language());
        self.groups().find(&fingerprint, false).is_some()
    }

    /// Counts a case that the caller has reduced towards its finding. The folder keeps nothing of
    /// the case that it came from, which may hold a user's data.
    pub fn add_reduced(&self, reduced: Reduced) -> Finding {
        let fingerprint = Fingerprint::of_outcome(&reduced, self.language());
        let finding = Finding::new(fingerprint, reduced, self.language());
        let case = finding.case_file(self.header());
        let (at, _) = self.add(finding, Some(&case));
        self.count(at, Some(&case));
        self.groups().list[at].finding.clone()
    }

    /// Whether the finding's folder would keep the case of one more failure.
    pub fn wants_original(&self, at: FindingIndex) -> bool {
        let group = &self.groups().list[at];
        group.folder.is_some() && group.finding.count < ORIGINALS_KEPT
    }

    /// Counts a failure towards a finding. Gives the finding if this is its first.
    pub fn count(&self, at: FindingIndex, original: Option<&CaseFile>) -> Option<Finding> {
        let Group { finding, folder, .. } = &mut self.groups().list[at];
        finding.count += 1;
        if let (Some(folder), Some(original)) = (folder, original) {
            folder.keep_original(finding.count, original, &self.writer);
        }
        (finding.count == 1).then(|| finding.clone())
    }

    pub(crate) fn learn_signature(
        &self,
        at: FindingIndex,
        reduced: &Evidence,
        original: Option<&Sample>,
    ) {
        // The evaluator follows a departure, so no other failure is a repeat of one.
        if reduced.shows_departure() {
            return;
        }
        let new = Signature::of(at, reduced, original, self.language());
        let signatures = &mut self.groups().signatures;
        let own = || signatures.iter().filter(|old| old.finding == at);
        if own().count() < SIGNATURES_PER_FINDING
            && !own().any(|old| (&old.symptom, &old.traits) == (&new.symptom, &new.traits))
        {
            signatures.push(new);
        }
    }
}

impl Groups {
    /// A regression is never taken for a fault that the baseline has too, however alike they look.
    pub fn find(&self, fingerprint: &Fingerprint, is_regression: bool) -> Option<FindingIndex> {
        self.list.iter().position(|group| group.has(fingerprint, is_regression))
    }

    /// The groups that a failure of this run has been counted towards.
    pub fn met(&mut self) -> impl Iterator<Item = &mut Group> {
        self.list.iter_mut().filter(|group| group.finding.count > 0)
    }
}

impl Group {
    fn has(&self, fingerprint: &Fingerprint, is_regression: bool) -> bool {
        let is_variant = |variant: &Finding| {
            variant.fingerprint == *fingerprint && (variant.is_regression() || !is_regression)
        };
        (self.finding.fingerprint == *fingerprint && self.takes(is_regression))
            || self.finding.variants.iter().any(is_variant)
    }

    /// A known issue takes no regression, and no case that is plainer than its own: that may be a
    /// new and wider fault.
    fn takes_variant(&self, other: &Finding, key: &VariantKey) -> bool {
        let Some(own) = self.variant_key.as_ref().filter(|_| other.known.is_none()) else {
            return false;
        };
        match self.finding.known {
            Some(_) => !other.is_regression() && key.is_variant_of(own),
            None => {
                self.finding.is_new() == other.is_new()
                    && (key.is_variant_of(own) || own.is_variant_of(key))
            }
        }
    }

    fn adopt(&mut self, variant: Finding, writer: &Writer) {
        self.finding.rank = self.finding.rank.min(variant.rank);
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
