//! The reports of a run, and `gdbfuzz report`.

mod browser;
mod merging;
mod page;

use gdbfuzz_findings::Rank;
use gdbfuzz_findings::run::{
    Counts, Entry, Exhibit, KnownIssue, Novelty, Plan, Run as Record, Shard,
};
use gdbfuzz_replay::Standing;

use crate::support::Folder;

/// A shard of seed 7 that has ended well.
fn shard(index: u64, count: u64) -> Record {
    let mut record = Record {
        build: "Grafeo 0.5.44".into(),
        plan: Plan { oracles: vec!["partition".into()], ..Plan::default() },
        shard: Some(Shard { index, count }),
        exit: Some(0),
        total: Counts { seconds: 60.0, iterations: 1, checks: 100, ..Counts::default() },
        ..Record::new("grafeo".into(), 7)
    };
    record.oracles.insert("partition".into(), record.total);
    record.done.insert(index, count);
    record.timeline.push(60.0, 100);
    record
}

/// Adds a new finding, which fails the run.
fn finding(mut record: Record, id: &str, statement: &str) -> Record {
    record.exit = Some(1);
    record.findings.push(Entry {
        harm: None,
        id: id.into(),
        title: format!("Title of {id}"),
        rank: Rank::Contradiction,
        novelty: Novelty::New,
        fails: true,
        count: 2,
        first_seen: 1.0,
        folder: Some(id.into()),
        issue: None,
        is_minimal: true,
        exhibits: vec![Exhibit { statements: statement.into(), ..Exhibit::default() }],
        graph: None,
        remarks: Vec::new(),
        log: String::new(),
        events: Vec::new(),
        variant_key: None,
        variants: Vec::new(),
    });
    record
}

fn issue(name: &str, standing: Standing) -> KnownIssue {
    let (title, status, link, note, case) = Default::default();
    KnownIssue { name: name.into(), title, status, link, note, case, standing }
}

/// Writes an output folder, as a run would.
fn save(folder: &Folder, name: &str, mut record: Record) {
    for entry in &record.findings {
        let (engine, statement) = (&record.engine, &entry.exhibits[0].statements);
        let case = format!(
            "-FORMAT gdbfuzz 1\n-ENGINE {engine}\n--\n-CASE c\n-STATEMENT {statement}\n---- ok\n"
        );
        folder.write(&format!("{name}/findings/{}/case.test", entry.id), case);
    }
    record.write(&folder.path(name)).unwrap();
}
