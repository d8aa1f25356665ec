//! A run that nobody watches: signals, kills, bad servers, full disks, shards and resuming.

mod disk;
mod idle;
mod resume;
mod servers;
mod signals;
mod soak;
mod upgrade;

use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use crate::support::Folder;

/// A folder with `small.toml`, a dialect whose iterations are short.
fn with_small_dialect(base: &str) -> Folder {
    let folder = Folder::new();
    let iteration = "iteration = { queries = 6, graphs = 2, bindings = 1 }";
    folder.write(
        "small.toml",
        format!("format = 1\nname = 'small'\nextends = '{base}'\n{iteration}\n"),
    );
    folder
}

fn record(folder: &Folder, output: &str) -> Value {
    serde_json::from_str(&folder.read(&format!("{output}/run.json"))).unwrap()
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        sleep(Duration::from_millis(20));
    }
    panic!("it never happened");
}

/// A driver for bash that answers with no rows, after running `body` with the request in `$line`.
fn driver(body: &str) -> String {
    format!(
        r#"while read -r line; do
            id=${{line#*\"id\":}}; id=${{id%%,*}}
            {body}
            echo "{{\"id\": $id, \"protocol\": 1, \"engine\": \"Shell\", \"columns\": [], \"rows\": []}}"
        done"#
    )
}
