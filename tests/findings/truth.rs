//! Attribution against the truth: with many faults planted at once, switching one on or off tells
//! whose a failure is.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_case::Header;
use gdbfuzz_cypher::Feature;
use gdbfuzz_findings::{Examiner, FindingIndex, Findings};
use gdbfuzz_planner::Plan;
use gdbfuzz_replay::{Evidence, Suspect};
use itertools::Itertools;
use tempfile::TempDir;

use crate::planted::{Fault, executor, faults};
use crate::{accept, accepted, failures, findings_in, plan, text_of};

type Faults = Vec<&'static Fault>;

struct Night {
    findings: Findings,
    folder: TempDir,
    /// Each failure, and the finding that it was counted towards.
    failures: Vec<(Suspect, FindingIndex)>,
}

impl Night {
    fn new() -> Night {
        let folder = TempDir::new().unwrap();
        Night { findings: findings_in(folder.path()), folder, failures: Vec::new() }
    }

    fn run(mut self, planted: &Faults, suspects: &[Vec<Suspect>]) -> Night {
        let engine = &mut executor(planted);
        for of_iteration in suspects {
            let mut examiner = Examiner::new(&self.findings, Header::default());
            for suspect in of_iteration {
                let explanation = examiner.explain(engine, None, suspect);
                let finding =
                    explanation.attribution.finding().expect("every failure has a finding");
                for each in explanation.others.into_iter().chain([finding]) {
                    self.findings.count(each, None);
                }
                self.failures.push((suspect.clone(), finding));
            }
        }
        self
    }
}

/// The failures of each iteration.
fn suspects(planted: &Faults, seed: u64, iterations: u64) -> Vec<Vec<Suspect>> {
    let plan = Plan { without: [Feature::ManyRows].into(), ..plan(seed, [].into()) };
    let engine = &mut executor(planted);
    (1..=iterations).map(|number| failures(engine, &plan.iteration(number))).collect()
}

fn shows(planted: &[&'static Fault], evidence: &Evidence) -> bool {
    let alarms = executor(planted).run(&evidence.case("truth")).unwrap().alarms;
    alarms.iter().any(|alarm| alarm.symptom.normalized() == evidence.alarm.symptom.normalized())
}

/// Whether the fault is enough for the failure, or is needed for it.
fn causes(fault: &'static Fault, planted: &Faults, evidence: &Evidence) -> bool {
    let others = planted.iter().copied().filter(|other| other.name != fault.name).collect_vec();
    shows(&[fault], evidence) || (shows(planted, evidence) && !shows(&others, evidence))
}

#[derive(Debug, Default)]
struct Score {
    failures: usize,
    wrong_merges: usize,
    findings: usize,
    faults: usize,
}

impl Score {
    fn add(&mut self, planted: &Faults, night: &Night) {
        let Night { findings, failures, .. } = night;
        let causes_of = |evidence: &Evidence| -> Faults {
            planted.iter().copied().filter(|fault| causes(fault, planted, evidence)).collect()
        };
        let (mut owners, mut strays) = (BTreeMap::new(), Vec::new());
        for (suspect, finding) in failures {
            let finding = findings.get(findings.current(*finding));
            let own = owners
                .entry(finding.id.clone())
                .or_insert_with(|| causes_of(&finding.reduced.evidence));
            let forms = [suspect.isolated(), suspect.with_history()];
            if !own.iter().cartesian_product(&forms).any(|(fault, it)| causes(fault, planted, it)) {
                let truth = causes_of(&forms[0]).iter().map(|fault| fault.name).join(", ");
                strays.push(format!("{truth} went to {}", finding.title));
                self.wrong_merges += 1;
            }
        }
        for (count, stray) in strays.iter().sorted().dedup_with_count() {
            println!("  {count} of {stray}");
        }
        for finding in findings.finish() {
            let evidence = &finding.reduced.evidence;
            assert!(!shows(&[], evidence), "a correct engine fails this:\n{}", evidence.case("it"));
        }
        let name = |finding: &_| causes_of(finding).iter().map(|fault| fault.name).collect_vec();
        let by_fault =
            findings.finish().into_iter().into_group_map_by(|it| name(&it.reduced.evidence));
        for (names, list) in
            by_fault.iter().filter(|(names, list)| list.len() > 1 || names.len() != 1)
        {
            for finding in list {
                println!(
                    "  {:.60} {:?}: {}",
                    names.join(", "),
                    finding.repairs,
                    text_of(finding).replace('\n', "; ")
                );
            }
        }
        self.failures += failures.len();
        self.findings += by_fault.values().map(Vec::len).sum::<usize>();
        self.faults += by_fault.keys().flatten().unique().count();
    }
}

/// Every third fault, from the one that the seed picks.
fn a_third(seed: u64) -> Faults {
    faults().into_iter().skip(seed as usize % 3).step_by(3).collect()
}

fn score(seeds: impl Iterator<Item = u64>, iterations: u64) -> Score {
    let mut score = Score::default();
    for seed in seeds {
        let planted = a_third(seed);
        score.add(&planted, &Night::new().run(&planted, &suspects(&planted, seed, iterations)));
        println!("seed {seed}: {score:?}");
    }
    score
}

#[test]
fn among_many_faults_a_failure_goes_to_its_own() {
    let score = score(1..=2, 25);
    assert!(score.failures > 50 && score.faults > 10, "{score:?}");
    assert!(score.wrong_merges * 20 <= score.failures, "{score:?}");
    assert!(score.findings * 2 <= score.faults * 3, "{score:?}");
}

#[test]
#[ignore = "a benchmark: it takes some minutes"]
fn benchmark_wrong_merges_and_findings_for_each_fault() {
    let seed = std::env::var("GDBFUZZ_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let Score { failures, wrong_merges, findings, faults } = score(seed..seed + 3, 150);
    let (share, ratio) = (wrong_merges as f64 / failures as f64, findings as f64 / faults as f64);
    println!("{wrong_merges} wrong merges in {failures} failures: {:.2}%", share * 100.0);
    println!("{findings} findings for {faults} faults: {ratio:.2}");
    assert!(share <= 0.02 && ratio <= 1.2);
}

#[test]
fn with_all_findings_accepted_but_one_the_same_run_reports_that_one() {
    let (planted, known) = (a_third(0), TempDir::new().unwrap());
    let suspects = suspects(&planted, 3, 8);
    let first = Night::new().run(&planted, &suspects);
    first.findings.finish();
    let issues = accepted(first.folder.path(), known.path());
    assert!(issues.len() > 2);
    for left_out in &issues {
        let night = Night::new();
        let others = issues.iter().filter(|it| it.name != left_out.name).cloned().collect_vec();
        accept(&night.findings, &mut executor(&planted), &others);
        let list = night.run(&planted, &suspects).findings.finish();
        let new = BTreeSet::from_iter(list.iter().filter(|it| it.is_new()).map(|it| &it.id));
        assert_eq!(new, [&left_out.name].into());
    }
}
