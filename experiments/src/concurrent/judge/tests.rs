use std::time::{Duration, Instant};

use gdbfuzz_graph::{Row, Value};
use gdbfuzz_language::Isolation::*;

use super::*;
use crate::concurrent::history::Exchange;

type Step = (Operation, Vec<Row>);

fn append(key: i64, value: i64) -> Step {
    (Operation::Append { keys: vec![key], value }, Vec::new())
}

fn list(key: i64, items: &[i64]) -> Row {
    vec![key.into(), Value::list([&0].into_iter().chain(items).map(|item| (*item).into()))]
}

fn read(key: i64, items: &[i64]) -> Step {
    (Operation::Read { keys: vec![key] }, vec![list(key, items)])
}

fn rows(rows: &[&[i64]]) -> Vec<Row> {
    rows.iter().map(|row| row.iter().map(|cell| (*cell).into()).collect()).collect()
}

/// All of its statements are sent at `from` and answered at `to`.
fn during(from: Tick, to: Tick, fate: Fate, steps: Vec<Step>) -> Attempt {
    let exchange = |(operation, rows)| Exchange {
        operation,
        sent: from,
        answered: to,
        time: Duration::ZERO..Duration::ZERO,
        answer: Ok(rows),
    };
    let steps = steps.into_iter().map(|(operation, rows)| (Some(operation), rows));
    Attempt { fate, exchanges: steps.chain([(None, Vec::new())]).map(exchange).collect() }
}

fn committed(steps: Vec<Step>) -> Attempt {
    during(1, 2, Fate::Committed, steps)
}

fn words(attempts: &[Attempt], finals: &[Step], isolation: Isolation) -> String {
    let history = History { attempts: attempts.into(), finals: finals.into() };
    judge(&history, isolation).1.map(|anomaly| anomaly.words).unwrap_or_default()
}

fn of_lists(attempts: &[Attempt], last: &[&[i64]]) -> [String; 3] {
    let last = last.iter().zip(0..).map(|(items, key)| list(key, items)).collect();
    let finals = [(Operation::ReadAll, last)];
    [ReadCommitted, Snapshot, Serializable].map(|isolation| words(attempts, &finals, isolation))
}

#[test]
fn each_level_forbids_its_own_cycles() {
    let write_skew =
        [committed(vec![read(0, &[]), append(1, 1)]), committed(vec![read(1, &[]), append(0, 2)])];
    assert_eq!(of_lists(&write_skew, &[&[2], &[1]]), ["", "", "transactions have no serial order"]);

    let read_skew =
        [committed(vec![append(0, 1), append(1, 2)]), committed(vec![read(0, &[]), read(1, &[2])])];
    let torn = "a transaction sees no single snapshot";
    assert_eq!(of_lists(&read_skew, &[&[1], &[2]]), ["", torn, torn]);

    let circle = [
        committed(vec![append(0, 1), read(1, &[2])]),
        committed(vec![append(1, 2), read(0, &[1])]),
    ];
    assert_eq!(
        of_lists(&circle, &[&[1], &[2]]),
        ["transactions see each other's writes in a circle"; 3]
    );
}

#[test]
fn every_level_forbids_lost_dirty_and_stale_data() {
    let lost = [committed(vec![append(0, 1)]), committed(vec![append(0, 2)])];
    assert_eq!(of_lists(&lost, &[&[2]]), ["an append is lost after its commit"; 3]);

    let dirty = "a transaction reads an append that is not committed";
    let aborted = [during(1, 2, Fate::Aborted, vec![append(0, 1)]), committed(vec![read(0, &[1])])];
    assert_eq!(of_lists(&aborted, &[&[]]), [dirty; 3]);
    let early = [during(3, 4, Fate::Committed, vec![append(0, 1)]), committed(vec![read(0, &[1])])];
    assert_eq!(of_lists(&early, &[&[1]]), [dirty; 3]);

    let stale = [committed(vec![append(0, 1)]), during(3, 4, Fate::Committed, vec![read(0, &[])])];
    assert_eq!(
        of_lists(&stale, &[&[1]]),
        ["a read misses an append that was acknowledged before it"; 3]
    );
}

#[test]
fn a_commit_without_an_answer_takes_effect_whole_or_not_at_all() {
    let doubtful = [during(1, 2, Fate::InDoubt, vec![append(0, 1), append(1, 2)])];
    assert_eq!(of_lists(&doubtful, &[&[], &[]]), [""; 3]);
    assert_eq!(of_lists(&doubtful, &[&[1], &[2]]), [""; 3]);
    assert_eq!(of_lists(&doubtful, &[&[1], &[]]), ["only a part of a transaction takes effect"; 3]);
}

#[test]
fn merges_links_and_searches_are_judged_by_what_is_left() {
    let merge = |value, got| committed(vec![(Operation::Merge { key: 0, value }, rows(&[&[got]]))]);
    let merged = |attempts: &[Attempt], last: &[&[i64]]| {
        words(attempts, &[(Operation::Merged, rows(last))], ReadCommitted)
    };
    assert_eq!(merged(&[merge(1, 1), merge(2, 1)], &[&[0, 1]]), "");
    assert_eq!(
        merged(&[merge(1, 1), merge(2, 2)], &[&[0, 1], &[0, 2]]),
        "two merges make two nodes with one key"
    );

    let link = committed(vec![(Operation::Link { key: 0, value: 1 }, rows(&[&[1]]))]);
    let race = [link, committed(vec![(Operation::Delete { key: 0 }, Vec::new())])];
    let linked = |from_hub: &[&[i64]]| {
        let empty =
            [Operation::Survivors, Operation::Links { from_hub: false }].map(|it| (it, Vec::new()));
        words(
            &race,
            &[&empty[..], &[(Operation::Links { from_hub: true }, rows(from_hub))]].concat(),
            ReadCommitted,
        )
    };
    assert_eq!([linked(&[]), linked(&[&[0, 1]])], ["", "a relationship outlives its node"]);

    let insert = [committed(vec![(Operation::Insert { value: 3 }, Vec::new())])];
    let finals = [
        (Operation::Scan { group: 0 }, rows(&[&[3]])),
        (Operation::Search { group: 0 }, Vec::new()),
    ];
    assert_eq!(words(&insert, &finals, ReadCommitted), "an index disagrees with a scan");
}

#[test]
fn repeatable_read_lets_a_deletion_miss_only_a_relationship_that_is_made_beside_it() {
    let outcome = |deleted_at: Tick, isolation| {
        let link = vec![(Operation::Link { key: 0, value: 1 }, rows(&[&[1]]))];
        let delete = vec![(Operation::Delete { key: 0 }, Vec::new())];
        let race =
            [during(1, 4, Fate::Committed, link), during(deleted_at, 9, Fate::Committed, delete)];
        let finals = [
            (Operation::Survivors, Vec::new()),
            (Operation::Links { from_hub: false }, Vec::new()),
            (Operation::Links { from_hub: true }, vec![vec![Value::Null, 1.into()]]),
        ];
        words(&race, &finals, isolation)
    };
    let (dangles, level) = ("a relationship outlives its node", Isolation::RepeatableRead);
    assert_eq!(
        [outcome(2, level), outcome(5, level), outcome(2, Serializable)],
        ["", dangles, dangles]
    );
}

/// Serial transactions of a read and an append each, on lists of ten items.
fn serial_history(operations: i64) -> History {
    let mut lists = vec![Vec::new(); (operations / 20) as usize];
    let mut attempts = Vec::new();
    for value in 1..=operations / 2 {
        let key = (value - 1) / 10;
        let (tick, items) = (2 * value as Tick, &mut lists[key as usize]);
        let before = if key > 0 {
            read(key - 1, &Vec::from_iter(10 * key - 9..=10 * key))
        } else {
            read(key, items)
        };
        attempts.push(during(tick, tick + 1, Fate::Committed, vec![before, append(key, value)]));
        items.push(value);
    }
    let last = lists.iter().zip(0..).map(|(items, key)| list(key, items)).collect();
    History { attempts, finals: vec![(Operation::ReadAll, last)] }
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_judging_a_history() {
    let [short, long] = [10_000, 100_000].map(|operations| {
        let history = serial_history(operations);
        let time = |_| {
            let began = Instant::now();
            assert!(judge(&history, Serializable).1.is_none());
            began.elapsed()
        };
        (0..5).map(time).min().unwrap()
    });
    println!(
        "10,000 operations: {short:.1?}; 100,000: {long:.1?}; ratio {:.1}",
        long.div_duration_f64(short)
    );
    assert!(long < 20 * short);
}
