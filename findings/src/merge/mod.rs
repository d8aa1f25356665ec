//! What any number of runs come to. The report of one run is a merge of one.

mod collect;
mod coverage;
mod folders;
mod page;
mod secrets;
mod summary;
mod unrecorded;
mod variants;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gdbfuzz_replay::Standing;
use itertools::Itertools;

use crate::files::{CASE, FINDINGS};
use crate::run::{Counts, Entry, FeatureCounts, KnownIssue, Novelty, Observed, Rejection, Run};
use crate::text::count;

pub use coverage::Missing;

#[derive(Default)]
pub struct Report {
    pub verdict: Verdict,
    pub parts: Vec<Part>,
    pub missing: Vec<Missing>,
    /// Why the runs do not add up to all that was asked for.
    pub problems: Vec<String>,
    /// What a reader should know, though it does not change the verdict.
    pub notes: Vec<String>,
    pub total: Counts,
    pub oracles: BTreeMap<String, Counts>,
    pub features: BTreeMap<String, FeatureCounts>,
    /// By engine and name, as are the departures.
    pub known: BTreeMap<(String, String), KnownIssue>,
    pub departures: BTreeMap<(String, String), Observed>,
    rejections: BTreeMap<String, Rejection>,
    /// By engine, build and id.
    found: BTreeMap<[String; 3], Found>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    #[default]
    Incomplete,
    Running,
}

/// A run, without what has gone into the sums.
pub struct Part {
    pub run: Run,
    pub folder: PathBuf,
}

/// One fault of one engine, as the run with the best case has it.
pub struct Found {
    pub entry: Entry,
    pub engine: String,
    pub replay_flags: String,
    /// How many runs met it.
    pub runs: usize,
    pub folder: Option<PathBuf>,
    pub issue: Option<KnownIssue>,
}

impl Report {
    /// Its verdict is the run's own exit status.
    pub fn of_run(run: &Run, output_dir: &Path) -> Report {
        let mut report = Report::default();
        report.add(run.clone(), output_dir);
        report.verdict = match run.exit {
            None => Verdict::Running,
            // 0.3.0 gave status 0 to a run that was cut short.
            Some(0) if !run.cut_short => Verdict::Passed,
            Some(1) => Verdict::Failed,
            Some(_) => Verdict::Incomplete,
        };
        let troubles = coverage::trouble(run).map(|trouble| format!("The run {trouble}."));
        match report.verdict {
            Verdict::Passed => report.notes.extend(troubles),
            _ => report.problems.extend(troubles),
        }
        report
    }

    fn add(&mut self, mut run: Run, folder: &Path) {
        use std::mem::take;
        self.total += run.total;
        for (name, counts) in take(&mut run.oracles) {
            *self.oracles.entry(name).or_default() += counts;
        }
        for (name, counts) in take(&mut run.features) {
            *self.features.entry(name).or_default() += counts;
        }
        for new in take(&mut run.rejections) {
            let kept = self.rejections.entry(new.kind.clone()).or_default();
            let count = kept.count.saturating_add(new.count);
            if kept.count == 0 || new.statement.len() < kept.statement.len() {
                *kept = new;
            }
            kept.count = count;
        }
        for entry in take(&mut run.findings) {
            self.add_finding(entry, &run, folder);
        }
        // An issue is fixed only if no run saw it fail.
        for issue in take(&mut run.known) {
            let standing = issue.standing;
            let kept = self.known.entry((run.engine.clone(), issue.name.clone())).or_insert(issue);
            kept.standing = kept.standing.max(standing);
        }
        for new in take(&mut run.departures) {
            let fails = new.fails;
            self.departures.entry((run.engine.clone(), new.name.clone())).or_insert(new).fails |=
                fails;
        }
        run.resume.take();
        self.parts.push(Part { run, folder: folder.into() });
    }

    fn add_finding(&mut self, entry: Entry, run: &Run, output_dir: &Path) {
        let key = [run.engine.clone(), run.build.clone(), entry.id.clone()];
        let folder = entry.folder.as_ref().filter(|name| is_one_name(name));
        let folder = folder.map(|name| output_dir.join(FINDINGS).join(name));
        let mut new = Found {
            engine: run.engine.clone(),
            replay_flags: secrets::without_secrets(&run.replay_flags),
            runs: 1,
            folder: folder.filter(|folder| folder.join(CASE).is_file()),
            issue: run.known.iter().find(|it| Some(&it.name) == entry.issue.as_ref()).cloned(),
            entry,
        };
        if let Some(mut other) = self.found.remove(&key) {
            if other.weakness() <= new.weakness() {
                std::mem::swap(&mut other, &mut new);
            }
            new.runs += other.runs;
            new.absorb(other.entry);
        }
        self.found.insert(key, new);
    }

    /// The new ones first, and then by harm, rank and count.
    pub fn findings(&self) -> Vec<&Found> {
        let order = |Found { entry, .. }: &&Found| {
            (entry.novelty, entry.harm, entry.rank, u64::MAX - entry.count)
        };
        self.found.values().sorted_by_key(order).collect()
    }

    pub fn findings_that_are(&self, novelty: Novelty) -> Vec<&Found> {
        self.findings().into_iter().filter(|found| found.entry.novelty == novelty).collect()
    }

    /// Each with its engine.
    pub fn known_that(&self, standing: Standing) -> Vec<(&String, &KnownIssue)> {
        let issues = self.known.iter().map(|((engine, _), issue)| (engine, issue));
        issues.filter(|(_, issue)| issue.standing == standing).collect()
    }

    /// The commonest first.
    pub fn rejections(&self) -> Vec<&Rejection> {
        self.rejections.values().sorted_by_key(|it| u64::MAX - it.count).collect()
    }

    pub(crate) fn unexamined(&self) -> u64 {
        self.parts.iter().fold(0, |sum, part| sum.saturating_add(part.run.unexamined))
    }

    pub fn has_several_engines(&self) -> bool {
        let of_findings = self.found.values().map(|found| &found.engine);
        !self.parts.iter().map(|part| &part.run.engine).chain(of_findings).all_equal()
    }

    pub(crate) fn fails_on_departure(&self) -> bool {
        self.departures.values().any(|departure| departure.fails)
    }

    fn has_failure(&self) -> bool {
        self.found.values().any(|found| found.entry.fails)
            || self.fails_on_departure()
            || self.parts.iter().any(|part| part.run.exit == Some(1))
    }

    /// The verdict in a few words.
    pub fn headline(&self) -> String {
        let new = self.findings_that_are(Novelty::New).len();
        let found = count(new, "new finding");
        match (self.verdict, new) {
            (Verdict::Passed, 0) => "Passed: nothing new".into(),
            (Verdict::Passed, _) => format!("Passed: {found} below --fail-on"),
            (Verdict::Failed, 0) if self.fails_on_departure() => {
                "Failed: the engine departs from the language".into()
            }
            (Verdict::Failed, _) => format!("Failed: {found}"),
            (Verdict::Incomplete, 0) => "Incomplete: not all was checked".into(),
            (Verdict::Incomplete, _) => format!("Incomplete, with {found}"),
            (Verdict::Running, _) => format!("Not ended: {found} so far"),
        }
    }

    /// The engines, the seeds and the runs, in one line.
    pub fn subject(&self) -> String {
        const NAMED: usize = 4;
        let runs = || self.parts.iter().map(|part| &part.run);
        let some = |names: Vec<String>, noun| match names.len() {
            ..=NAMED => names,
            many => vec![count(many, noun)],
        };
        let named = |run: &Run| if run.build.is_empty() { &run.engine } else { &run.build }.clone();
        let engines = runs().map(named).chain(self.found.keys().map(|[_, build, _]| build.clone()));
        let mut words = some(engines.unique().collect(), "engine");
        words.extend(some(
            runs().map(|run| format!("seed {}", run.seed)).unique().collect(),
            "seed",
        ));
        match &self.parts[..] {
            [only] => words.extend(only.run.shard.map(|shard| format!("shard {shard}"))),
            [] => words.push("no record of a run".into()),
            parts => words.push(count(parts.len(), "run")),
        }
        words.join(" · ")
    }
}

impl Found {
    /// A finding that is new to any run is new. Then the strongest and shortest case wins.
    fn weakness(&self) -> impl Ord {
        let Entry { novelty, fails, rank, is_minimal, exhibits, .. } = &self.entry;
        let text = exhibits.first().map_or("", |exhibit| &exhibit.statements);
        (*novelty, !fails, self.folder.is_none(), !is_minimal, *rank, text.len(), text)
    }

    /// The absolute path of its case file.
    pub fn case(&self) -> Option<String> {
        let own = self.folder.as_ref().and_then(|it| std::path::absolute(it.join(CASE)).ok());
        let own = own.map(|path| path.to_string_lossy().into());
        own.or_else(|| Some(self.issue.as_ref()?.case.clone()))
    }

    pub fn replay_command(&self) -> Option<String> {
        let case = self.case()?;
        Some(format!("gdbfuzz --replay {}{}", shlex::try_quote(&case).ok()?, self.replay_flags))
    }
}

/// Whether a name that was read from a file stays inside the folder that it is joined to.
fn is_one_name(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|last| last == name)
}
