//! Steering chooses iterations by what the output folder has learned, and changes none.

use serde_json::Value;

use crate::support::{Folder, number, send};

const FLAGS: &str =
    "-db grafeo -o model --without variable-length,many-rows --no-reduce --fail-on none --seed 4";
const LEARNED: &str = "logs/steering/grafeo-0.5.44.json";

fn record(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("logs/run.json")).unwrap()
}

/// Fuzzes without a bound until three iterations are done, and gives their numbers.
fn first_three(folder: &Folder, more: &str) -> Vec<u64> {
    let _ = std::fs::remove_file(folder.path("logs/run.json"));
    let mut run = folder.spawn(&format!("{FLAGS} {more}"));
    run.next("plan");
    let reading = run.read_on();
    let done = || {
        let ranges = record(folder)["Done"].as_array().unwrap().clone();
        let each = |it: Value| (number(&it[0])..=number(&it[1])).step_by(number(&it[2]) as usize);
        Vec::from_iter(ranges.into_iter().flat_map(each).take(3))
    };
    let numbers = crate::support::eventually(|| Some(done()).filter(|it| it.len() == 3));
    send("INT", run.id());
    reading.join().unwrap();
    numbers
}

#[test]
fn a_run_without_a_last_number_passes_over_iterations_and_changes_none() {
    let folder = Folder::new();
    let numbers = first_three(&folder, "--shard 2/3");
    assert!(
        numbers[0] == 2 && numbers[2] > 90 && numbers.iter().all(|it| it % 3 == 2),
        "{numbers:?}"
    );
    let logged = folder.list("logs/iterations", &format!("-{:06}.test", numbers[2])).remove(0);
    let flags = FLAGS.replace(" --no-reduce --fail-on none", "");
    let made = folder.run(&format!("generate {flags} --iteration {}", numbers[2])).exits(0).stdout;
    assert_eq!(made, folder.read(&format!("logs/iterations/{logged}")));
}

#[test]
fn what_was_learned_serves_the_next_run_and_changes_no_bounded_one() {
    let folder = Folder::new();
    let plans = || {
        number(&folder.run(&format!("{FLAGS} --iterations 3 --json")).exits(0).summary()["Plans"])
    };
    assert!(plans() > 20);
    assert!(folder.read("logs/report.html").contains("New plans"));
    assert_eq!(plans(), 0);
    assert_eq!(record(&folder)["Done"].to_string(), "[[1,3,1]]");
    assert_eq!(first_three(&folder, "--no-steer"), [1, 2, 3]);
    assert!(first_three(&folder, "")[1] > 32);
}

#[test]
fn a_damaged_file_is_named_and_the_run_goes_on() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("logs/steering")).unwrap();
    folder.write(LEARNED, "{");
    let run = folder.run(&format!("{FLAGS} --iterations 1")).exits(0);
    run.says("Steering starts afresh").says(LEARNED);
    assert!(folder.read(LEARNED).starts_with(r#"{"Format":1,"#));
}
