//! `aging` and `concurrent` catch and reduce planted faults, and raise nothing without them.

use std::time::Instant;

use gdbfuzz_campaign::languages;
use gdbfuzz_case::{Case, Pacing, Statement, Transaction};
use gdbfuzz_connectors::Target;
use gdbfuzz_cypher::{Dialect, Feature};
use gdbfuzz_experiments::{Aging, Concurrent, Requests, Runner, Scale};
use gdbfuzz_findings::{Finding, Findings};
use gdbfuzz_oracles::MODEL;
use gdbfuzz_planner::Plan;
use gdbfuzz_replay::{Ending, Executor, Outcome, Record, Referee, Settings};

use crate::planted::{Planted, StoreFault};
use crate::{failures, settings_in, text_of, triage};

const SEEDS: u64 = 100;

struct Bench {
    engine: Executor,
    referee: Referee,
}

impl Bench {
    fn with(fault: Option<StoreFault>) -> Bench {
        let referee = || {
            let language = languages::tester(Dialect::standard().into(), None).unwrap();
            Referee { dialect: Dialect::standard().into(), language, has_other_data: false }
        };
        let server = Box::new(Planted::new(&[]).with_store_fault(fault));
        let runner = Runner(Target::parse("model", Default::default()).unwrap());
        let engine = Executor::new(server, None, Settings::default()).unwrap();
        Bench {
            engine: engine.with_referees(vec![referee()]).with_runner(runner),
            referee: referee(),
        }
    }

    fn aging(&self, seed: u64) -> Case {
        let aging = Aging::new(self.engine.server(), Scale::Evaluator).unwrap();
        aging.case_of_length(seed, 12, usize::MAX, &*self.referee.language).0
    }

    fn iteration(&self, number: u64) -> Case {
        crate::plan(1, [Feature::Transaction].into()).iteration(number)
    }

    /// No oracle but the evaluator's is there to send a checkpoint of its own.
    fn maintained(&self, number: u64) -> Case {
        let plan = crate::plan(1, [Feature::Maintenance].into());
        Plan { oracles: vec![&MODEL], ..plan }.iteration(number)
    }

    fn interleaved(&self, seed: u64) -> Case {
        let requests = Requests { pacing: Some(Pacing::Interleaved), ..Requests::default() };
        Concurrent::new(self.engine.server(), false, requests).unwrap().case(seed)
    }
}

/// The finding of the first seed that fails.
fn caught(fault: StoreFault, case: fn(&Bench, u64) -> Case) -> Finding {
    let (mut bench, folder) = (Bench::with(Some(fault)), tempfile::tempdir().unwrap());
    let first_failure = |seed| {
        let case = case(&bench, seed);
        failures(&mut bench.engine, &case).into_iter().next()
    };
    let suspect = (1..=SEEDS).find_map(first_failure).expect("a seed shows the fault");
    let findings = Findings::new(bench.referee.language.clone(), settings_in(folder.path()));
    let finding = triage(&findings, &mut bench.engine, None, vec![suspect]).remove(0);
    assert_eq!(finding.reduced.ending, Ending::Minimal, "{}", text_of(&finding));
    assert!(finding.reduced.rate.is_steady());
    finding
}

fn assert_shows(finding: &Finding, parts: &[&str], most_statements: usize) {
    let text = text_of(finding);
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
    assert!(text.lines().count() <= most_statements, "{text}");
}

#[test]
fn a_lost_update_comes_down_to_two_writers() {
    let finding = caught(StoreFault::LostUpdate, Bench::interleaved);
    assert_shows(&finding, &["BEGIN TRANSACTION", "COMMIT"], 9);
}

#[test]
fn a_dirty_read_comes_down_to_a_writer_and_a_reader() {
    let finding = caught(StoreFault::DirtyRead, Bench::interleaved);
    assert_shows(&finding, &["BEGIN TRANSACTION", "RETURN"], 8);
}

#[test]
fn an_entry_that_a_rollback_leaves_comes_down_to_an_index_and_one_write() {
    let finding = caught(StoreFault::RollbackLeavesIndexEntry, Bench::aging);
    assert_shows(&finding, &["CREATE INDEX", "ROLLBACK"], 6);
}

#[test]
fn a_value_that_a_checkpoint_drops_comes_down_to_a_range_of_nodes() {
    let finding = caught(StoreFault::CheckpointDropsValue, Bench::aging);
    assert_shows(&finding, &["range(", "CHECKPOINT"], 4);
}

#[test]
fn ordinary_fuzzing_catches_a_rollback_that_keeps_writes() {
    let finding = caught(StoreFault::RollbackKeepsWrites, Bench::iteration);
    assert_shows(&finding, &["BEGIN TRANSACTION", "ROLLBACK"], 6);
}

#[test]
fn ordinary_fuzzing_catches_reads_that_miss_their_own_writes() {
    let finding = caught(StoreFault::BlindToOwnWrites, Bench::iteration);
    assert_shows(&finding, &["BEGIN TRANSACTION", "CREATE"], 5);
}

#[test]
fn a_transaction_is_ended_though_its_graph_is_wrong() {
    let mut bench = Bench::with(Some(StoreFault::BlindToOwnWrites));
    let case = bench.iteration(1);
    let Record { outcomes, alarms, .. } = bench.engine.run(&case).unwrap();
    let marks = case.steps.iter().zip(outcomes).filter(|(step, _)| step.transaction().is_some());
    assert!(!alarms.is_empty());
    marks.for_each(|(step, outcome)| assert_eq!(outcome, Outcome::Done, "{step:?}"));
}

#[test]
fn a_correct_engine_passes_every_history() {
    let mut bench = Bench::with(None);
    for seed in 1..=SEEDS {
        for case in [bench.aging(seed), bench.interleaved(seed)] {
            let record = bench.engine.run(&case).unwrap();
            assert!(record.alarms.is_empty(), "{}: {:?}", case.name, record.alarms[0]);
            assert!(record.checks() > 0, "{}", case.name);
        }
    }
}

#[test]
fn a_transaction_changes_the_schema_only_where_a_rollback_undoes_that() {
    let changes_the_schema = |target: &str| {
        let target = Target::parse(target, Default::default()).unwrap();
        let engine = Executor::start(&target, None, Settings::default()).unwrap().unwrap();
        let aging = Aging::new(engine.server(), Scale::Evaluator).unwrap();
        let language = languages::tester(target.dialect(), None).unwrap();
        let mut is_open = false;
        let mut steps = (1..=30)
            .flat_map(|seed| aging.case_of_length(seed, 12, usize::MAX, &*language).0.steps);
        steps.any(|step| {
            is_open = step.transaction().map_or(is_open, |it| it == Transaction::Begin);
            is_open && step.subjects().iter().any(Statement::may_make_an_index)
        })
    };
    assert_eq!(
        ["model@neo4j-5.26.30", "model@grafeo-0.5.44"].map(changes_the_schema),
        [true, false]
    );
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_the_model_of_a_long_history() {
    let bench = Bench::with(None);
    let aging = Aging::new(bench.engine.server(), Scale::Evaluator).unwrap();
    let [short, long] = [10_000, 100_000].map(|length| {
        let began = Instant::now();
        let (case, _) = aging.case_of_length(1, length, usize::MAX, &*bench.referee.language);
        began.elapsed().as_secs_f64() / case.steps.len() as f64
    });
    println!("A step of the longer history takes {:.2} times as long.", long / short);
    assert!(long < 3.0 * short);
}

#[test]
fn ordinary_fuzzing_reports_a_graph_that_a_checkpoint_has_changed() {
    let finding = caught(StoreFault::CheckpointDropsValue, Bench::maintained);
    assert_shows(&finding, &["CREATE", "CHECKPOINT"], 4);
}
