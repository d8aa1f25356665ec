use std::path::PathBuf;

use gdbfuzz_case::{CaseFile, Header};
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Ending, OnBaseline, Reduced};
use serde::{Deserialize, Serialize};

use crate::acceptance::{Acceptance, Status};
use crate::comparison::Comparison;
use crate::title::title;
use crate::{Fingerprint, Harm, Rank, VariantKey};

/// Whether a finding is news. Only a new one can fail a run.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Novelty {
    New,
    /// The baseline has it too, or it did not fail here again.
    NoRegression,
    Known,
}

impl Novelty {
    pub const ALL: [Novelty; 3] = [Novelty::New, Novelty::NoRegression, Novelty::Known];

    pub fn heading(self) -> &'static str {
        match self {
            Novelty::New => "New findings",
            Novelty::NoRegression => "Findings that are no regression",
            Novelty::Known => "Known findings",
        }
    }
}

/// The failures that reduce to one fault.
#[derive(Clone, Debug)]
pub struct Finding {
    /// It is made from the fingerprint, but a known issue keeps the name of its folder.
    pub id: String,
    pub title: String,
    pub fingerprint: Fingerprint,
    pub rank: Rank,
    pub harm: Harm,
    pub reduced: Reduced,
    /// The traits without which its case passes, the gentlest first.
    pub repairs: Vec<String>,
    pub(crate) comparison: Comparison,
    /// The build that had fixed it, if it was a known issue and is back.
    pub fixed_in: Option<String>,
    /// The finding that it turned out to be, after its folder was written.
    pub(crate) same_as: Option<String>,
    /// How many failures of this run it stands for.
    pub count: u64,
    pub known: Option<Acceptance>,
    /// How the reduced case fares on the baseline, if there is one.
    pub baseline: Option<OnBaseline>,
    /// A known issue has the folder that it was read from.
    pub folder: Option<PathBuf>,
    /// Other reduced cases that are taken for the same fault. Their failures are counted here.
    pub variants: Vec<Finding>,
}

/// A finding as its folder's summary and `--json` events hold it.
#[derive(Clone, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct FindingSummary {
    id: String,
    title: String,
    symptom: String,
    rank: Rank,
    harm: Harm,
    repairs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed_in: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_as: Option<String>,
    count: u64,
    new: bool,
    known: Option<Known>,
    baseline: Option<OnBaseline>,
    folder: Option<String>,
    query: Option<String>,
    nodes: Option<usize>,
    relationships: Option<usize>,
    reruns: u32,
    reruns_failed: u32,
    kept_server: bool,
    reduction: Ending,
    reduction_steps: u64,
    variants: Vec<VariantSummary>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Known {
    status: Status,
    link: String,
    note: String,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "PascalCase")]
struct VariantSummary {
    id: String,
    title: String,
    query: Option<String>,
}

impl Finding {
    /// A finding that is not known, and that no failure has been counted towards yet.
    pub(crate) fn new(
        fingerprint: Fingerprint,
        reduced: Reduced,
        language: &dyn Language,
    ) -> Finding {
        Finding {
            id: fingerprint.id(),
            title: title(&reduced.evidence, language),
            fingerprint,
            rank: Rank::of_reduced(&reduced, language),
            harm: Harm::of(&reduced.evidence, language),
            reduced,
            repairs: Vec::new(),
            comparison: Comparison::default(),
            fixed_in: None,
            same_as: None,
            count: 0,
            known: None,
            baseline: None,
            folder: None,
            variants: Vec::new(),
        }
    }

    /// Itself and its variants.
    pub(crate) fn forms(&self) -> impl Iterator<Item = &Finding> {
        [self].into_iter().chain(&self.variants)
    }

    /// The key of whichever of its cases needs the least.
    pub(crate) fn variant_key(&self, language: &dyn Language) -> Option<VariantKey> {
        self.forms()
            .filter_map(|case| VariantKey::of(&case.reduced, language))
            .min_by_key(VariantKey::size)
    }

    /// Whether, as a known issue whose key is `own`, it stands for a case with this key.
    pub(crate) fn hides(&self, own: &VariantKey, other: &Finding, key: &VariantKey) -> bool {
        own.hides(key)
            && self.forms().any(|it| it.fingerprint.has_the_direction_of(&other.fingerprint))
    }

    /// Whether it is this build's doing and nobody has accepted it.
    pub fn is_new(&self) -> bool {
        self.known.is_none() && (self.baseline.is_none() || self.is_regression())
    }

    pub fn novelty(&self) -> Novelty {
        match self.known {
            Some(_) => Novelty::Known,
            None if self.is_new() => Novelty::New,
            None => Novelty::NoRegression,
        }
    }

    /// Whether its folder could not be written.
    pub fn lacks_folder(&self) -> bool {
        self.known.is_none() && self.folder.is_none()
    }

    /// Whether it fails here in a way in which it does not on the baseline.
    pub fn is_regression(&self) -> bool {
        self.baseline.is_some_and(|it| it != OnBaseline::Fails) && self.reduced.rate.failures > 0
    }

    /// The wrong statement, and then the same fault as a contradiction if one was found.
    pub fn case_file(&self, header: &Header) -> CaseFile {
        let name = self.id.replace('-', "_");
        let Reduced { evidence, contradiction, .. } = &self.reduced;
        let mut cases = vec![evidence.case(&name)];
        cases.extend(contradiction.iter().map(|it| it.case(&format!("{name}_as_a_contradiction"))));
        CaseFile { header: Header { origin: None, ..header.clone() }, cases }
    }

    /// What `--json` and `finding.json` say of it.
    pub fn summary(&self, language: &dyn Language) -> FindingSummary {
        let Reduced { evidence, rate, kept_server, ending, steps, .. } = &self.reduced;
        let graph = language.graph_after(&evidence.setup);
        let variants = self.variants.iter().map(|variant| VariantSummary {
            id: variant.id.clone(),
            title: variant.title.clone(),
            query: variant.query(),
        });
        let known = self.known.clone();
        FindingSummary {
            id: self.id.clone(),
            title: self.title.clone(),
            symptom: match self.rank {
                Rank::Departure => Rank::Departure.to_string(),
                _ => evidence.alarm.symptom.name().replace(' ', "-"),
            },
            rank: self.rank,
            harm: self.harm,
            repairs: self.repairs.clone(),
            fixed_in: self.fixed_in.clone(),
            same_as: self.same_as.clone(),
            count: self.count,
            new: self.is_new(),
            known: known.map(|Acceptance { status, link, note, .. }| Known { status, link, note }),
            baseline: self.baseline,
            folder: self.folder.as_ref().map(|folder| folder.display().to_string()),
            query: self.query(),
            nodes: graph.as_ref().map(|graph| graph.nodes.len()),
            relationships: graph.as_ref().map(|graph| graph.relationships.len()),
            reruns: rate.runs,
            reruns_failed: rate.failures,
            kept_server: *kept_server,
            reduction: *ending,
            reduction_steps: *steps,
            variants: variants.collect(),
        }
    }

    fn query(&self) -> Option<String> {
        Some(self.reduced.evidence.subjects().pop()?.text)
    }
}
