//! The executor's rules, on a server whose failures come on cue, and the iteration log.

mod log;
mod scripted;

use std::time::Duration;

use gdbfuzz_case::{Case, CaseFile, Statement};
use gdbfuzz_replay::{
    CancellationToken, Executor, Observer, Outcome, Policy, Record, Run, Settings,
};
use scripted::{Journal, Scripted};

/// Steps parted by semicolons. `write X` and `read X` are statements, and the rest is as in a file.
fn case(steps: &str) -> Case {
    let line = |step: &str| match step.split_once(' ') {
        Some(("write", text)) => format!("-STATEMENT {text}\n---- ok\n"),
        Some(("read", text)) => format!("-STATEMENT {text}\n-READ_ONLY\n---- ok\n"),
        Some(("check", text)) => format!("-STATEMENT {text}\n-READ_ONLY\n---- 0\n"),
        _ => format!("{step}\n"),
    };
    let body: String = steps.split("; ").map(line).collect();
    format!("-FORMAT gdbfuzz 1\n--\n-CASE c\n{body}").parse::<CaseFile>().unwrap().cases.remove(0)
}

fn executor(journal: &Journal, stop: CancellationToken) -> Executor {
    let settings = Settings { stop, timeout: Duration::from_millis(16) };
    Executor::new(Box::new(Scripted::new(journal)), None, settings).unwrap()
}

/// The record, and what the server saw after the first reset.
fn drive(steps: &str, policy: Policy, mut turn: impl FnMut(&mut Run)) -> (Record, String) {
    let (journal, case) = (Journal::default(), case(steps));
    let mut executor = executor(&journal, CancellationToken::new());
    let mut run = Run::begin(&mut executor, &case, policy);
    while run.next_step().is_some() {
        turn(&mut run);
    }
    (run.finish().unwrap(), journal.text().strip_prefix("reset ").unwrap().into())
}

fn run_by(policy: Policy, steps: &str) -> (Record, String) {
    drive(steps, policy, |run| run.send(&mut ()))
}

fn run(steps: &str) -> (Record, String) {
    run_by(Policy::default(), steps)
}

fn symptoms(record: &Record) -> Vec<(usize, &'static str)> {
    record.alarms.iter().map(|alarm| (alarm.step, alarm.symptom.name())).collect()
}

#[test]
fn after_a_crash_the_state_is_rebuilt_from_the_last_reset() {
    let (record, seen) =
        run("write old; -RESET; write a; read r; -CLEAR; write b; check crash; check c");
    assert_eq!(seen, "old reset a r clear b crash restart reset a clear b c");
    assert_eq!(symptoms(&record), [(6, "crash")]);
    assert_eq!(record.outcomes[6..], [Outcome::Broke, Outcome::Passed { informative: false }]);
    assert_eq!((record.statements, record.restarts), (6, 1));
}

#[test]
fn a_hang_is_a_statement_that_overruns_twice() {
    let (record, seen) = run("write a; check overrun-once");
    assert_eq!(seen, "a overrun-once restart reset a overrun-once");
    assert_eq!((symptoms(&record), record.checks()), (vec![], 1));
    assert_eq!(symptoms(&run("check overrun").0), [(0, "hang")]);
}

#[test]
fn a_database_that_stays_at_a_limit_is_built_again_once() {
    let (record, seen) = run("write a; check used-up-1; check used-up-2; check c");
    assert_eq!(seen, "a used-up-1 used-up-2 reset a used-up-2 c");
    assert_eq!(record.checks(), 2);
    let seen = run(&["check too-large"; 4].join("; ")).1;
    assert_eq!(seen.matches("reset").count(), 1, "{seen}");
}

#[test]
fn after_an_internal_error_the_second_try_has_a_fresh_process() {
    assert!(!run("check overrun-and-idle").1.contains("restart"));
    let seen = run("check broken; check overrun-and-idle").1;
    assert_eq!(seen, "broken overrun-and-idle restart reset overrun-and-idle");
}

#[test]
fn a_query_that_hung_gets_no_more_checks() {
    let check = |source, text| format!("-CHECK c; -SOURCE {source}; check {text}");
    let steps = [check("q", "overrun"), check("q", "variant"), check("r", "other")].join("; ");
    assert_eq!(
        run(&steps).0.outcomes[1..],
        [Outcome::Skipped, Outcome::Passed { informative: false }]
    );
}

#[test]
fn a_write_that_hung_is_not_sent_on_the_next_graph() {
    let write = "-CHECK c; -SOURCE q; write overrun; -END_CHECK";
    let (record, seen) = run(&format!("{write}; -CLEAR; {write}; check a; -CLEAR; check b"));
    assert_eq!(symptoms(&record), [(0, "hang")]);
    assert_eq!(record.outcomes[2..4], [Outcome::Skipped, Outcome::StateUnknown]);
    assert!(seen.ends_with("clear clear b"), "{seen}");
}

#[test]
fn a_kill_from_outside_is_a_fault_only_if_it_happens_three_times() {
    let (record, seen) = run("write a; write killed-once; check c");
    assert_eq!(seen, "a killed-once restart reset a killed-once c");
    assert_eq!((symptoms(&record), record.checks()), (vec![], 1));
    let (record, seen) = run("check killed");
    assert_eq!(seen, "killed restart reset killed restart reset killed");
    assert_eq!(symptoms(&record), [(0, "crash")]);
}

#[test]
fn a_failed_write_leaves_out_the_steps_up_to_the_next_clear() {
    let (record, seen) = run("write refused; check a; write b; -CLEAR; check c");
    assert_eq!(seen, "refused clear c");
    assert_eq!(record.outcomes[1..3], [Outcome::StateUnknown, Outcome::StateUnknown]);
    assert_eq!(run("check refused; check a").1, "refused a");
}

#[test]
fn a_change_of_the_schema_that_was_left_out_is_missed_even_after_a_clear() {
    let search = "-CHECK c; -SOURCE s; -RULE r; -FEATURES procedure; check search; -END_CHECK";
    assert_eq!(run(&format!("write index; -CLEAR; {search}; check c")).1, "index clear search c");
    assert_eq!(
        run(&format!("write refused; write index; -CLEAR; {search}; check c")).1,
        "refused clear c"
    );
    let write = search.replace("check search", "write found; check search");
    assert_eq!(
        run(&format!("write refused; write index; -CLEAR; {write}; check c")).1,
        "refused clear"
    );
    assert_eq!(
        run("write refused; write ALTER; -CLEAR; check a; -RESET; check c").1,
        "refused reset c"
    );
}

#[test]
fn a_failed_check_still_undoes_its_writes_and_is_blamed_once() {
    let steps = "-CHECK c; write index; read broken; read b; write broken; write drop; -END_CHECK";
    let (record, seen) = run(steps);
    assert_eq!(seen, "index broken broken drop");
    assert_eq!(symptoms(&record), [(0, "internal error")]);
}

#[test]
fn a_graph_that_is_not_as_assumed_leaves_the_state_unknown() {
    let guard = "-CHECK guard; -TABLE a 0; -TABLE b 1; 1 | [] | {} | null; -ASSUME a = b as graphs";
    let (record, seen) = run(&format!("{guard}; -END_CHECK; check a; -CLEAR; check b"));
    assert_eq!(seen, "clear b");
    assert_eq!((symptoms(&record), record.checks()), (vec![], 1));
}

#[test]
fn a_state_that_cannot_be_rebuilt_is_unknown_until_a_reset() {
    let (record, seen) =
        run("write works-once; check crash; check a; -CLEAR; check b; -RESET; check c");
    assert_eq!(seen, "works-once crash restart reset works-once reset reset c");
    assert_eq!((symptoms(&record), record.checks()), (vec![(1, "crash")], 1));
}

#[test]
fn a_server_that_stays_away_loses_the_run_and_keeps_the_record() {
    let mut executor = executor(&Journal::default(), CancellationToken::new());
    let lost = executor.run(&case("check a; check gone; check b")).unwrap_err();
    assert_eq!((lost.statement.as_deref(), lost.record.checks()), (Some("gone"), 1));
}

#[test]
fn only_checks_that_leave_no_state_can_be_skipped() {
    let steps = "check a; read b; -CHECK c; write c";
    let (record, seen) = drive(steps, Policy::default(), |run| run.skip(&mut ()));
    assert_eq!((seen.as_str(), &record.outcomes[0]), ("b c", &Outcome::Skipped));
}

#[test]
fn checks_share_an_answer_only_while_fuzzing_and_only_up_to_the_next_write() {
    let sharing = Policy { shares_answers: true, ..Policy::default() };
    let check = |a: &str, b: &str| {
        let reads = format!("-STATEMENT {a}; ---- as a; -STATEMENT {b}; ---- as b");
        format!("-CHECK c; {reads}; -EXPECT a = b; -END_CHECK")
    };
    let steps = [check("all", "p"), check("all", "q"), "write w".into(), check("all", "r")];
    let (record, seen) = run_by(sharing, &steps.join("; "));
    assert_eq!((seen.as_str(), record.checks()), ("all p q w all r", 3));
    assert_eq!(run(&steps.join("; ")).1, "all p all q w all r");
    // A check that compares two runs of one query must hear the engine.
    assert_eq!(run_by(sharing, &[check("p", "q"), check("p", "p")].join("; ")).1, "p q p");
}

#[test]
fn a_policy_can_end_the_run() {
    let policy = Policy { ends_at: |_, alarms| !alarms.is_empty(), ..Policy::default() };
    assert_eq!(run_by(policy, "check a; check broken; check b").1, "a broken");
}

#[test]
fn a_run_that_lends_its_engine_gets_its_state_back_and_sends_no_check_twice() {
    let (record, seen) =
        drive("write a; check crash; check b; check c", Policy::default(), |run| {
            if run.next_step() == Some(3) {
                assert_eq!(
                    run.lend(|executor| executor.run(&case("write x"))).unwrap().restarts,
                    0
                );
            }
            run.send(&mut ());
        });
    assert_eq!(seen, "a crash restart reset a b reset x reset a c");
    assert_eq!((record.checks(), record.statements, record.restarts), (2, 4, 1));
}

#[test]
fn a_stop_ends_a_statement_in_flight() {
    struct StopAtWait(CancellationToken);
    impl Observer for StopAtWait {
        fn sending(&mut self, statement: &Statement) {
            if statement.text == "wait" {
                self.0.cancel();
            }
        }
    }
    let stop = CancellationToken::new();
    let mut executor = executor(&Journal::default(), stop.clone());
    let record = executor.run_with(&case("check a; check wait"), &mut StopAtWait(stop)).unwrap();
    assert_eq!((record.outcomes.len(), symptoms(&record)), (1, vec![]));
}

#[test]
fn statements_go_by_their_side_and_other_steps_to_both_engines() {
    let (main, against) = (Journal::default(), Journal::default());
    let server = |journal| Box::new(Scripted::new(journal));
    let mut executor =
        Executor::new(server(&main), Some(server(&against)), Settings::default()).unwrap();
    let steps =
        "write m; -STATEMENT a; -ON against; ---- ok; -STATEMENT b; -ON both; ---- ok; -CLEAR";
    executor.run(&case(steps)).unwrap();
    assert_eq!([main.text(), against.text()], ["reset m b clear", "reset a b clear"]);
}

fn plan_check(first: &str, between: &str, second: &str) -> String {
    format!(
        "-CHECK plan; -STATEMENT {first}; ---- as a; {between}; -STATEMENT {second}; ---- as b; \
         -EXPECT a = b; -TABLE one 1; 1; -WITNESS one; -EXPLAIN a, b; -END_CHECK"
    )
}

#[test]
fn a_check_of_plans_is_informative_only_if_they_differ() {
    for (second, informative) in [("seek", false), ("join", true)] {
        let (record, sent) = run_by(Policy::default(), &plan_check("scan", "", second));
        assert_eq!(record.outcomes, [Outcome::Passed { informative }]);
        assert_eq!(sent, format!("scan explain-scan {second} explain-{second}"));
    }
}

#[test]
fn a_crash_in_showing_a_plan_is_an_alarm() {
    let (record, _) = run_by(Policy::default(), &plan_check("unplannable", "", "scan"));
    assert_eq!(Vec::from_iter(record.alarms.iter().map(|it| it.symptom.name())), ["crash"]);
}

#[test]
fn an_answer_is_not_shared_across_an_option_and_only_listed_options_are_set() {
    let check = plan_check("scan", "-COMMAND :option threshold=1; -COMMAND :option dir=up", "scan");
    let policy = Policy { shares_answers: true, ..Policy::default() };
    let (_, sent) = run_by(policy, &format!("{check}; {check}"));
    assert_eq!(sent.matches(" scan ").count(), 3, "{sent}");
    assert!(sent.contains("threshold=1") && !sent.contains("dir=up"), "{sent}");
}
