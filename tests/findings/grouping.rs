//! One fault is one finding, and two faults are two.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::{Mutex, Once};
use std::time::Duration;

use gdbfuzz_campaign::triage::{Move, Scheduler, Triage};
use gdbfuzz_case::{Case, Header};
use gdbfuzz_cypher::{Cypher, Dialect, Feature};
use gdbfuzz_findings::{Finding, Findings, Fingerprint, Rank, Skipper, VariantKey, known};
use gdbfuzz_language::{Dialects, Language};
use gdbfuzz_planner::{Plan, Tester};
use gdbfuzz_replay::{
    DEFAULT_STEPS, Executor, Outcome, Policy, Record, Reducer, Run, Standing, Suspect,
};
use itertools::Itertools;

use crate::planted::{Fault, executor, faults};
use crate::{
    dialects, engine_with, failure_in, failures, findings_in, finish, plan, text_of, triage,
};

struct Seen {
    failures: usize,
    example: String,
    variant_key: Option<VariantKey>,
}

impl Seen {
    fn is_variant_of(&self, other: &Seen) -> bool {
        let keys = self.variant_key.as_ref().zip(other.variant_key.as_ref());
        keys.is_some_and(|(own, other)| own != other && own.is_variant_of(other))
    }
}

/// Reduces up to `wanted` failures of one fault, and counts them by fingerprint. After the first,
/// generation focuses on its features, and no query gives more than a tenth of them.
fn fingerprints(
    fault: &'static Fault,
    mut plan: Plan<Cypher>,
    wanted: usize,
    iterations: u64,
) -> BTreeMap<Fingerprint, Seen> {
    let (language, engine) = (Tester::new(dialects()), &mut executor(&[fault]));
    let (mut seen, mut total) = (BTreeMap::new(), 0);
    for number in 0..iterations {
        engine.restart();
        let by_query = failures(engine, &plan.iteration(number))
            .into_iter()
            .into_group_map_by(|it| it.step().subjects().pop().map(|it| it.text));
        let suspects = by_query
            .into_iter()
            .sorted_by_key(|(query, _)| query.clone())
            .flat_map(|(_, all)| all.into_iter().take(wanted.div_ceil(10)));
        for suspect in suspects.take(wanted - total) {
            let mut reducer = Reducer::new(engine, &language, DEFAULT_STEPS);
            let confirmed = reducer.confirm(&suspect);
            let reduced = reducer.reduce(&confirmed);
            let evidence = &reduced.evidence;
            if total == 0 {
                let mut traits = language.setup_traits(&evidence.setup);
                evidence
                    .subjects()
                    .iter()
                    .for_each(|it| traits.extend(language.statement_traits(it)));
                plan.focus = traits.features.iter().map(|name| name.parse().unwrap()).collect();
            }
            let example = evidence.subjects().into_iter().map(|it| it.text).join("; ");
            let first =
                Seen { failures: 0, example, variant_key: VariantKey::of(&reduced, &language) };
            seen.entry(Fingerprint::of_outcome(&reduced, &language)).or_insert(first).failures += 1;
            total += 1;
        }
        if total == wanted {
            break;
        }
    }
    seen
}

fn average_findings(
    faults: &[&'static Fault],
    plan: &Plan<Cypher>,
    wanted: usize,
    iterations: u64,
) -> f64 {
    let (mut counts, mut all) = (Vec::new(), Vec::new());
    for fault in faults {
        let seen = fingerprints(fault, plan.clone(), wanted, iterations);
        let total: usize = seen.values().map(|it| it.failures).sum();
        let is_finding = |it: &&Seen| !seen.values().any(|other| it.is_variant_of(other));
        let findings = seen.values().filter(is_finding).count();
        println!("{}: {findings} from {total} failures", fault.name);
        for (fingerprint, Seen { failures, example, .. }) in &seen {
            println!("    {failures:3} {}: {example}", fingerprint.title());
        }
        counts.extend((total == wanted).then_some(findings));
        all.push((fault.name, seen));
    }
    for ((name, seen), (other_name, others)) in all.iter().tuple_combinations() {
        let pairs = || seen.values().cartesian_product(others.values());
        if seen.keys().any(|fingerprint| others.contains_key(fingerprint)) {
            println!("{name} and {other_name} share a fingerprint");
        } else if pairs().any(|(one, other)| one.is_variant_of(other) || other.is_variant_of(one)) {
            println!("{name} and {other_name} can be taken for variants");
        }
    }
    assert!(!counts.is_empty(), "no fault failed {wanted} times");
    let average = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
    println!(
        "{average:.2} findings on average for the {} faults that failed {wanted} times",
        counts.len()
    );
    average
}

#[test]
fn the_failures_of_one_fault_give_few_findings() {
    let faults =
        ["or-stops-at-null", "create-leftwards", "second-label"].map(crate::planted::fault);
    assert!(average_findings(&faults, &plan(1, [].into()), 11, 300) <= 2.0);
}

#[test]
fn hangs_that_are_too_costly_to_reduce_are_not_a_finding_each() {
    let hang = [crate::planted::fault("hang-on-loop")];
    assert!(average_findings(&hang, &plan(1, [].into()), 8, 300) <= 2.0);
}

#[test]
fn a_kind_of_failure_that_has_had_its_turn_lets_another_go_first() {
    static LONG_REDUCTION: Once = Once::new();
    let (engine, _) = &mut crate::moody::moody_and_sluggish(
        |text, _| text.contains("toUpper"),
        |text| {
            if text.starts_with("RETURN") && text.contains("trim") && !text.contains("'zz'") {
                LONG_REDUCTION.call_once(|| std::thread::sleep(Duration::from_secs(5)));
            }
            let hangs = text.contains("trim") || text.contains("sqrt");
            if hangs { Duration::MAX } else { Duration::ZERO }
        },
    );
    let folder = tempfile::tempdir().unwrap();
    let findings = findings_in(folder.path());
    let ledger = Mutex::default();
    let mut triage = Triage::new(&findings, &ledger, None);
    for query in ["RETURN trim('zz') AS c0", "RETURN toUpper('a') AS c0", "RETURN sqrt(4) AS c0"] {
        triage.enter(&Header::default(), failure_in(engine, query));
    }
    let order = finish(&mut triage, engine).iter().map(|finding| finding.rank).collect_vec();
    assert_eq!(order, [Rank::Hang, Rank::InternalError, Rank::Hang]);
}

/// GDBFUZZ_FAULTS=a,b takes only those faults.
#[test]
#[ignore = "a benchmark: it takes up to a minute for each fault"]
fn benchmark_a_hundred_failures_of_one_fault_give_at_most_two_findings() {
    let named = |names: String| names.split(',').map(crate::planted::fault).collect();
    let faults = std::env::var("GDBFUZZ_FAULTS").map_or_else(|_| faults(), named);
    // As many graphs for each query as in a real run, but no large ones, which take half the time.
    let dialects = Dialects { main: Dialect::standard().into(), against: None };
    let plan = Plan { dialects, without: [Feature::ManyRows].into(), ..plan(1, [].into()) };
    assert!(average_findings(&faults, &plan, 100, 150) <= 2.0);
}

/// The faults that make a finding's case fail when each is planted alone.
fn causes<'a>(finding: &Finding, names: &[&'a str]) -> Vec<&'a str> {
    let case = finding.reduced.evidence.case("finding");
    let fails = |name: &&str| engine_with(&[name]).standing(&case, 1).unwrap() == Standing::Fails;
    names.iter().copied().filter(fails).collect()
}

fn run_skipping(engine: &mut Executor, findings: &Findings, case: &Case) -> Record {
    let mut steps = Scheduler::until(None).for_iteration(Skipper::new(findings, case));
    let mut run = Run::begin(engine, case, Policy::default());
    loop {
        match steps.next(&run) {
            Move::Send => run.send(&mut ()),
            Move::Skip => run.skip(&mut ()),
            Move::Examine => {}
            Move::End => return run.finish().unwrap(),
        }
    }
}

#[test]
fn a_very_common_fault_does_not_hide_ten_others() {
    let names = [
        "or-stops-at-null",
        "modulo-sign",
        "xor-with-null",
        "constant-on-the-left",
        "second-label",
        "reuse-across-commas",
        "backward-range-short",
        "second-sort-key",
        "index-open-bound",
        "create-leftwards",
        "crash-on-fixed-length",
    ];
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&names));
    let findings = findings_in(folder.path());
    let (ledger, mut reported) = (Mutex::default(), BTreeSet::new());
    let mut triage = Triage::new(&findings, &ledger, None);
    let plan = plan(1, [].into());
    for number in 0..600 {
        let case = plan.iteration(number);
        let record = run_skipping(engine, &findings, &case);
        let enter = |suspect| (ledger.lock().unwrap().enter(None), suspect);
        triage.add(
            &Header::default(),
            Suspect::all_in(case, record).into_iter().map(enter).collect(),
        );
        for finding in finish(&mut triage, engine) {
            if let [only] = causes(&finding, &names)[..]
                && only != names[0]
            {
                reported.insert(only);
            }
        }
        if reported.len() >= 9 {
            break;
        }
    }
    let totals = ledger.lock().unwrap().totals();
    assert!(reported.len() >= 9, "only {reported:?}");
    assert!(totals.presumed > 0, "{totals:?}");
}

#[test]
fn checks_that_keep_hitting_a_finding_are_mostly_skipped() {
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&["modulo-sign"]));
    let findings = findings_in(folder.path());
    let hit = failure_in(engine, "RETURN -7 % 4 AS c0");
    let mut case = (*hit.case).clone();
    triage(&findings, engine, None, vec![hit]);

    let other = "-FORMAT gdbfuzz 1\n--\n-CASE other\n-STATEMENT RETURN 1 + 1 AS c0\n---- 1\n2";
    case.steps = vec![case.steps[0].clone(); 120];
    case.steps.extend(other.parse::<gdbfuzz_case::CaseFile>().unwrap().cases.remove(0).steps);
    let outcomes = run_skipping(engine, &findings, &case).outcomes;
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Outcome::Skipped).count(), 90);
    assert!(matches!(outcomes.last(), Some(Outcome::Passed { .. })));
}

#[test]
fn one_presumed_repeat_in_fifty_is_reduced() {
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&["modulo-sign"]));
    let findings = findings_in(folder.path());
    let ledger = Mutex::default();
    let mut triage = Triage::new(&findings, &ledger, None);
    for repeat in vec![failure_in(engine, "RETURN -7 % 4 AS c0"); 104] {
        triage.enter(&Header::default(), repeat);
        finish(&mut triage, engine);
    }
    let (list, tally) = (findings.finish(), ledger.lock().unwrap().totals());
    assert_eq!((tally.reductions, tally.presumed, tally.audits, tally.wrong_merges), (6, 98, 2, 0));
    assert_eq!((list.len(), list[0].count), (1, 104));
    let names =
        fs::read_dir(list[0].folder.as_ref().unwrap()).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(
        names.sorted().collect_vec(),
        [
            "actual.txt",
            "case.test",
            "expected.txt",
            "finding.json",
            "original-2.test",
            "original-3.test",
            "original.test",
            "report.md",
            "repro.cypher"
        ]
    );
}

const TWO_FAULTS: [&str; 2] = ["modulo-sign", "xor-with-null"];

fn both_failures() -> Vec<Suspect> {
    let engine = &mut engine_with(&TWO_FAULTS);
    ["RETURN -9 % 4 AS x", "WITH null AS n RETURN true XOR n AS x"]
        .map(|text| failure_in(engine, text))
        .into()
}

#[test]
fn only_a_finding_that_passes_on_the_baseline_is_new() {
    let folder = tempfile::tempdir().unwrap();
    let baseline = Some(engine_with(&["modulo-sign"]));
    let list = triage(
        &findings_in(folder.path()),
        &mut engine_with(&TWO_FAULTS),
        baseline,
        both_failures(),
    );
    let news = list.iter().map(|finding| (text_of(finding).contains("XOR"), finding.is_new()));
    assert_eq!(news.collect_vec(), [(true, true), (false, false)]);
}

#[test]
fn a_known_issue_hides_its_fault_and_no_other_until_it_is_fixed() {
    let [first, known_issues, second, third] = [(); 4].map(|()| tempfile::tempdir().unwrap());
    let engine = &mut engine_with(&TWO_FAULTS);
    let suspect = failure_in(engine, "UNWIND [-5, 3] AS n RETURN n % 3 AS rest");
    triage(&findings_in(first.path()), engine, None, vec![suspect]);
    known::add(first.path(), known_issues.path(), &Default::default()).unwrap();
    let [issue] = &known::read(known_issues.path()).unwrap()[..] else { panic!("one was added") };

    let findings = findings_in(second.path());
    assert_eq!(issue.replay(engine, &findings).unwrap().0, Standing::Fails);
    let list = triage(&findings, engine, None, both_failures());
    let news = list.iter().map(|finding| (text_of(finding).contains("XOR"), finding.is_new()));
    assert_eq!(news.collect_vec(), [(true, true), (false, false)]);

    let findings = findings_in(third.path());
    assert_eq!(issue.replay(&mut engine_with(&[]), &findings).unwrap().0, Standing::Passes);
    assert!(triage(&findings, engine, None, both_failures()).iter().all(Finding::is_new));
}

#[test]
fn a_later_run_never_changes_a_folder() {
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&TWO_FAULTS));
    let mut run = || {
        triage(&findings_in(folder.path()), engine, None, both_failures()).remove(0).folder.unwrap()
    };
    let first = run();
    fs::write(first.join("report.md"), "my notes").unwrap();
    assert_eq!(run(), first);
    fs::write(first.join("case.test"), "my case").unwrap();
    assert_ne!(run(), first);
    assert_eq!(
        ["report.md", "case.test"].map(|name| fs::read_to_string(first.join(name)).unwrap()),
        ["my notes", "my case"]
    );
}
