//! `report.html`: one page that needs nothing else. The templates escape all that they are given.

mod drawing;
mod plot;

use std::borrow::Borrow;
use std::time::{Duration, UNIX_EPOCH};

use askama::Template;
use gdbfuzz_replay::Standing;
use indicatif::HumanCount;
use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::{Found, Report};
use crate::files::FINDINGS;
use crate::run::{FeatureCounts, Judged, Judgement, Novelty, Run};
use crate::text::{self, clip, inert, inert_code, percent};
use drawing::Drawing;

const SCRIPT: &str = include_str!("../../../templates/page.js");
const STYLE: &str = include_str!("../../../templates/page.css");
/// Further new findings start folded.
const FINDINGS_OPEN: usize = 5;
const PROBLEMS_SHOWN: usize = 8;
const REJECTIONS_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    names_engines: bool,
}

impl Report {
    pub fn html(&self) -> Result<String, askama::Error> {
        let page = Page { report: self, names_engines: self.has_several_engines() };
        // Last, and over the whole page, so that no field can be missed.
        Ok(inert(&page.render()?))
    }
}

// The templates hand over some arguments by value and some by reference, hence `Borrow`.
impl Page<'_> {
    /// The page's policy lets this one script run.
    fn script_hash(&self) -> String {
        data_encoding::BASE64.encode(&Sha256::digest(SCRIPT))
    }

    fn number(&self, number: impl Borrow<u64>) -> HumanCount {
        HumanCount(*number.borrow())
    }

    fn time(&self, seconds: impl Borrow<f64>) -> String {
        text::time(*seconds.borrow())
    }

    fn count(&self, number: impl ToString, noun: &str) -> String {
        text::count(number.to_string().parse().unwrap_or(0u64), noun)
    }

    fn last_written(&self) -> Option<String> {
        self.report.parts.iter().map(|part| part.run.updated).max().map(|at| self.date(at))
    }

    fn date(&self, milliseconds: impl Borrow<u64>) -> String {
        const YEAR_10000: u64 = 253_402_300_800_000;
        let at = UNIX_EPOCH + Duration::from_millis(*milliseconds.borrow().min(&(YEAR_10000 - 1)));
        humantime::format_rfc3339_seconds(at).to_string().replace('T', " ").replace('Z', " UTC")
    }

    /// The rarest first.
    fn features(&self) -> Vec<(&String, &FeatureCounts, String)> {
        let most = self.report.features.values().map(|it| it.checks).max().unwrap_or(0).max(1);
        let features = self.report.features.iter().sorted_by_key(|(_, counts)| counts.checks);
        features.map(|(name, counts)| (name, counts, percent(counts.checks, most))).collect()
    }

    fn exercised(&self) -> usize {
        self.report.features.values().filter(|counts| counts.checks > 0).count()
    }

    /// Where a finding's folder is from the page.
    fn link(&self, found: &Found) -> Option<String> {
        let is_plain = |each: char| each.is_ascii_alphanumeric() || each == '-';
        let name = found.folder.as_ref()?.file_name()?.to_str()?;
        name.chars().all(is_plain).then(|| format!("{FINDINGS}/{name}"))
    }

    fn is_web_address(&self, link: &str) -> bool {
        link.starts_with("https://") || link.starts_with("http://")
    }

    /// The text as JSON, if the page cannot show it as it is.
    fn exact(&self, text: &str) -> Option<String> {
        (inert_code(text) != text).then(|| inert_code(&serde_json::json!(text).to_string()))
    }

    /// The class that colours a statement's verdict.
    fn tone(&self, row: &Judged) -> &'static str {
        match row.judgement {
            Judgement::Right => "passed",
            Judgement::Wrong | Judgement::Differs => "failed",
            Judgement::NotJudged => "incomplete",
        }
    }

    fn state(&self, run: &Run) -> String {
        run.exit.map_or("not ended".into(), |exit| format!("exit {exit}"))
    }
}
