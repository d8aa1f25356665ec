//! What a reduction ends in.

use std::time::Duration;

use gdbfuzz_case::{CaseFile, Step};
use gdbfuzz_findings::{Finding, Rank};
use gdbfuzz_planner::Tester;
use gdbfuzz_replay::{DEFAULT_STEPS, Ending, Executor, Reducer, Standing, Suspect};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::moody::{greedy, moody, moody_and_sluggish, sluggish};
use crate::planted::{executor, faults};
use crate::{dialects, engine_with, failure_in, failures, findings_in, plan, text_of, triage};

fn reduce(engine: &mut Executor, suspect: Suspect) -> Finding {
    let folder = tempfile::tempdir().unwrap();
    triage(&findings_in(folder.path()), engine, None, vec![suspect]).remove(0)
}

fn reduce_statements(fault: &str, statements: &str) -> Finding {
    let engine = &mut engine_with(&[fault]);
    let suspect = failure_in(engine, statements);
    reduce(engine, suspect)
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_reduced_case_fails_on_the_faulty_engine_and_passes_on_the_correct_one(
        seed: u64,
        planted in proptest::sample::subsequence(Vec::from_iter(0..faults().len()), 20),
    ) {
        let planted = Vec::from_iter(planted.into_iter().map(|at| faults()[at]));
        let mut suspects = failures(&mut executor(&planted), &plan(seed, [].into()).iteration(1));
        prop_assume!(!suspects.is_empty());
        suspects.dedup_by_key(|suspect| suspect.step().subjects().pop().map(|it| it.text));
        for suspect in suspects.into_iter().take(4) {
            let finding = reduce(&mut executor(&planted), suspect);
            let text = finding.case_file(&Default::default()).to_string();
            for case in text.parse::<CaseFile>().unwrap().cases {
                prop_assert_eq!(executor(&planted).standing(&case, 1).unwrap(), Standing::Fails, "{}", text);
                prop_assert_eq!(executor(&[]).standing(&case, 1).unwrap(), Standing::Passes, "{}", text);
            }
        }
    }
}

#[test]
fn graph_schema_and_query_shrink_together() {
    let finding = reduce_statements(
        "index-empty-string",
        "CREATE (:Person {name: 'Ann', age: 3})-[:KNOWS]->(:Person {name: 'Bo', age: 4}), (:Pet)
         CREATE INDEX ages FOR (n:Person) ON (n.age)
         MATCH (n:Person) WHERE n.age = 4 SET n.name = ''
         CREATE INDEX names FOR (n:Person) ON (n.name)
         MATCH (o)-[:KNOWS]->(n:Person) WHERE n.name < 'zed' RETURN o.age + 1 AS next, count(*) AS rows ORDER BY next",
    );
    assert_eq!(
        text_of(&finding),
        "CREATE INDEX names FOR (x:A) ON (x.p)\nCREATE (:A {p: ''})\nMATCH (a:A) WHERE a.p = '' RETURN 1 AS c0"
    );
    assert_eq!((finding.rank, finding.reduced.ending), (Rank::Contradiction, Ending::Minimal));
    assert_eq!(finding.repairs, ["index", "empty-string"]);
}

#[test]
fn an_index_keeps_its_wait_though_the_fault_shows_without() {
    let file: CaseFile = "-FORMAT gdbfuzz 1\n--\n-CASE waits
-STATEMENT CREATE INDEX i FOR (n:A) ON (n.p)\n---- ok\n-AWAIT_INDEXES
-STATEMENT CREATE INDEX j FOR (n:B) ON (n.p)\n---- ok\n-AWAIT_INDEXES
-STATEMENT CREATE (:A {p: ''})\n---- ok
-CHECK model\n-SOURCE MATCH (n:A) WHERE n.p = '' RETURN 1 AS c0\n-RULE rows
-STATEMENT MATCH (n:A) WHERE n.p = '' RETURN 1 AS c0\n---- as actual
-TABLE expected 1\n1\n-EXPECT actual = expected\n-END_CHECK"
        .parse()
        .unwrap();
    let engine = &mut engine_with(&["index-empty-string"]);
    let suspect = failures(engine, &file.cases[0]).remove(0);
    let setup = reduce(engine, suspect).reduced.evidence.setup;
    assert_eq!((setup.len(), setup.contains(&Step::AwaitIndexes)), (3, true), "{setup:?}");
}

#[test]
fn a_fault_in_an_expression_needs_no_graph() {
    let finding = reduce_statements(
        "modulo-sign",
        "CREATE (:A {n: -70}), (:A {n: 5})
         MATCH (x:A) WITH x, x.n % 8 AS rest WHERE rest < 0 RETURN x.n AS n",
    );
    assert_eq!(text_of(&finding), "RETURN -1 % 2 AS c0");
}

#[test]
fn a_history_stays_where_the_fault_needs_it() {
    let finding = reduce_statements(
        "index-stale-after-set",
        "CREATE INDEX i FOR (n:A) ON (n.p)
         CREATE (:A {p: 10, q: 1}), (:A {p: 20}), (:B)
         MATCH (n:B) DELETE n
         MATCH (n:A) WHERE n.q = 1 SET n.p = 30
         MATCH (n:A) WHERE n.p > 15 RETURN n.p AS p",
    );
    let text = text_of(&finding);
    assert!(
        text.contains(" SET ") && !text.contains("DELETE") && text.lines().count() == 4,
        "{text}"
    );
}

#[test]
fn a_write_is_not_blamed_for_the_wrong_load_before_it() {
    let finding =
        reduce_statements("create-leftwards", "CREATE (:A)<-[:T]-(:B); MATCH (a:A) SET a.p = 1");
    assert_eq!(finding.reduced.evidence.setup, [], "{}", text_of(&finding));
    assert!(text_of(&finding).contains("<-[:T]-"), "{}", text_of(&finding));
}

#[test]
fn a_cached_plan_keeps_the_read_that_made_it() {
    let file: CaseFile = "-FORMAT gdbfuzz 1\n--\n-CASE cached
-STATEMENT CREATE (:A), (:A), (:A)\n---- ok
-STATEMENT RETURN 5 AS other\n-READ_ONLY\n---- ok
-STATEMENT MATCH (n:A) RETURN 7 AS seven LIMIT $most\n-PARAMETERS {most: 1}\n-READ_ONLY\n---- ok
-CHECK rows\n-STATEMENT MATCH (n:A) RETURN 7 AS seven LIMIT $most\n-PARAMETERS {most: 2}\n---- as actual
-TABLE expected 2\n7\n7\n-EXPECT actual = expected\n-END_CHECK"
        .parse()
        .unwrap();
    let engine = &mut engine_with(&["cached-limit"]);
    let suspect = failures(engine, &file.cases[0]).remove(0);
    let finding = reduce(engine, suspect);
    let text = text_of(&finding);
    assert!(text.matches("LIMIT $").count() == 2 && !text.contains("other"), "{text}");
    assert!(finding.reduced.rate.is_steady());
}

#[test]
fn a_crash_does_not_slide_into_an_error_beside_it() {
    let engine = &mut engine_with(&["crash-on-fixed-length", "error-on-top-zero"]);
    let suspect = failure_in(
        engine,
        "MATCH (a)-[:T*3..3]->(b:B) WHERE a.p = 1 RETURN b.p AS p ORDER BY p LIMIT 5",
    );
    let finding = reduce(engine, suspect);
    assert_eq!(text_of(&finding), "MATCH ()-[*2]->(:A) RETURN 1 AS c0");
    assert_eq!(finding.rank, Rank::Crash);
}

#[test]
fn a_reduction_whose_time_is_up_tries_no_candidate() {
    let engine = &mut engine_with(&["modulo-sign"]);
    let suspect =
        failure_in(engine, "CREATE (:A {n: -70}), (:B)\nMATCH (x:A) RETURN x.n % 8 AS rest");
    let language = Tester::new(dialects());
    let mut reducer = Reducer::new(engine, &language, DEFAULT_STEPS);
    reducer.limit_time(Some(Duration::ZERO));
    let confirmed = reducer.confirm(&suspect);
    let reduced = reducer.reduce(&confirmed);
    assert_eq!((reduced.ending, reduced.steps), (Ending::OutOfSteps, 0));
    assert_eq!(engine.standing(&reduced.evidence.case("whole"), 1).unwrap(), Standing::Fails);
}

#[test]
fn a_reduction_that_runs_out_of_steps_leaves_its_best_case() {
    let engine = &mut engine_with(&["modulo-sign"]);
    let suspect = failure_in(
        engine,
        "CREATE (:A {n: -70}), (:B), (:C), (:D)\nMATCH (x:A) RETURN x.n % 8 AS rest",
    );
    let language = Tester::new(dialects());
    let mut reducer = Reducer::new(engine, &language, 6);
    let confirmed = reducer.confirm(&suspect);
    let reduced = reducer.reduce(&confirmed);
    assert_eq!((reduced.ending, reduced.steps), (Ending::OutOfSteps, 6));
    let case = reduced.evidence.case("best");
    assert!(!case.to_string().contains("(x:A)"), "{case}");
    assert_eq!(engine.standing(&case, 1).unwrap(), Standing::Fails);
}

#[test]
fn a_flaky_failure_is_kept_and_reduced_with_its_rate() {
    let engine = &mut moody(|text, sent| text.contains("toUpper") && sent % 4 == 0);
    let statements = "CREATE (:A {p: 'x'})\nMATCH (n:A) RETURN toUpper(n.p) AS shout, n.p AS word";
    let case = crate::plain(statements);
    let suspect = (0..4).find_map(|_| failures(engine, &case).pop()).unwrap();
    let finding = reduce(engine, suspect);
    assert_eq!(text_of(&finding), "RETURN toUpper('a') AS c0");
    let rate = finding.reduced.rate;
    assert!(0 < rate.failures && rate.failures < rate.runs, "{rate}");
}

#[test]
fn only_a_flaky_failure_is_kept_as_it_is_when_its_time_is_up() {
    let ending_on = |mut engine| {
        let case = crate::plain("RETURN toUpper('x') AS shout, 1 AS one");
        let suspect = (0..4).find_map(|_| failures(&mut engine, &case).pop()).unwrap();
        let language = Tester::new(dialects());
        let mut reducer = Reducer::new(&mut engine, &language, 100);
        reducer.limit_flaky_reductions(Duration::ZERO);
        let confirmed = reducer.confirm(&suspect);
        reducer.reduce(&confirmed).ending
    };
    let flaky = moody(|text, sent| text.contains("toUpper") && sent % 4 == 0);
    assert_eq!(ending_on(flaky), Ending::Unreduced);
    assert_eq!(ending_on(moody(|text, _| text.contains("toUpper"))), Ending::Minimal);
}

#[test]
fn a_hang_does_not_shrink_into_a_slow_answer() {
    let engine = &mut sluggish(|text| match (text.contains("toUpper"), text.contains("trim")) {
        (true, true) => Duration::MAX,
        (true, false) => Duration::from_secs(5),
        (false, _) => Duration::ZERO,
    });
    let suspect = failure_in(engine, "RETURN toUpper(trim('a')) AS loud, 1 AS one");
    let finding = reduce(engine, suspect);
    assert_eq!(text_of(&finding), "RETURN toUpper(trim('a')) AS c0");
    assert!(finding.reduced.rate.is_steady());
}

#[test]
fn a_reduction_that_strays_into_a_hang_waits_in_full_only_once() {
    fn functions(text: &str) -> usize {
        ["toUpper", "trim", "toLower"].iter().filter(|name| text.contains(*name)).count()
    }
    let (mut engine, overruns) = moody_and_sluggish(
        |text, _| functions(text) == 3,
        |text| if functions(text) > 0 { Duration::MAX } else { Duration::ZERO },
    );
    let suspect = failure_in(&mut engine, "RETURN toUpper(trim(toLower('a'))) AS loud, 1 AS one");
    let finding = reduce(&mut engine, suspect);
    assert_eq!(text_of(&finding), "RETURN toUpper(trim(toLower('a'))) AS c0");
    let overruns = overruns.lock().unwrap();
    let in_full = overruns.iter().filter(|it| **it >= Duration::from_secs(10)).count();
    assert!(overruns.len() > 4 && in_full == 1, "{overruns:?}");
}

#[test]
fn text_that_does_not_parse_is_reduced_by_tokens() {
    let engine = &mut moody(|text, _| text.contains("FROBNICATE") && text.contains("'a b'"));
    let suspect = failure_in(engine, "CREATE (:A)\nFROBNICATE ALL (n:A {p: 'a b'}) WITH GUSTO 7");
    assert_eq!(text_of(&reduce(engine, suspect)), "FROBNICATE 'a b'");
}

#[test]
fn a_hang_is_waited_for_in_full_only_for_its_reduced_case() {
    let hangs = |text: &str| if text.contains("trim") { Duration::MAX } else { Duration::ZERO };
    let (mut engine, overruns) = moody_and_sluggish(|_, _| false, hangs);
    let suspect = failure_in(&mut engine, "UNWIND ['a', 'b'] AS s RETURN toUpper(trim(s)) AS loud");
    overruns.lock().unwrap().clear();
    assert_eq!(text_of(&reduce(&mut engine, suspect)), "RETURN trim('a') AS c0");
    let overruns = overruns.lock().unwrap();
    let long = overruns.iter().filter(|it| **it > Duration::from_secs(3)).count();
    assert!(overruns.len() > 2 && long == 1, "{overruns:?}");
}

#[test]
fn the_writes_of_a_check_whose_read_broke_stay_in_a_later_failure() {
    let file: CaseFile = "-FORMAT gdbfuzz 1\n--\n-CASE broken
-STATEMENT CREATE (:A), (:B)\n---- ok
-CHECK first\n-STATEMENT RETURN 1 AS c ORDER BY c LIMIT 0\n---- as before
-STATEMENT MATCH (n:B) DELETE n\n---- ok\n-TABLE none 0\n-EXPECT before = none\n-END_CHECK
-CHECK second\n-STATEMENT MATCH (n) RETURN -1 % 2 AS c\n---- as actual
-TABLE expected 1\n-1\n-EXPECT actual = expected\n-END_CHECK"
        .parse()
        .unwrap();
    let engine = &mut engine_with(&["error-on-top-zero", "modulo-sign"]);
    let [_, later] = &failures(engine, &file.cases[0])[..] else { panic!("not two failures") };
    assert_eq!(
        engine_with(&[]).standing(&later.isolated().case("it"), 1).unwrap(),
        Standing::Passes
    );
}

#[test]
fn only_a_small_query_that_exhausts_the_memory_is_a_finding() {
    let engine = &mut greedy(|text| text.contains("range"));
    let large = crate::plain("UNWIND range(1, 100000000) AS x RETURN collect(x) AS all");
    assert!(failures(engine, &large).is_empty());
    let suspect = failure_in(engine, "RETURN size(range(1, 3)) AS three");
    let finding = reduce(engine, suspect);
    assert_eq!(
        (finding.rank, &*finding.title),
        (Rank::Hang, "`RETURN range(1, 1)` exhausts the memory")
    );
}
