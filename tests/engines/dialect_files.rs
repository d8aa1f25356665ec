//! `--dialect`, and drafting such a file with `gdbfuzz probe`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use gdbfuzz_connectors::{AnyDialect, built_in_dialects, read_dialect_file};
use gdbfuzz_cypher::Dialect;
use itertools::Itertools;

use crate::{gdbfuzz, outcome, summary, target};

const START: &str = "format = 1\nname = 'mine'\n";

fn read(folder: &Path, bytes: impl AsRef<[u8]>) -> Result<AnyDialect, String> {
    fs::write(folder.join("mine.toml"), bytes).unwrap();
    read_dialect_file(&folder.join("mine.toml")).map_err(|error| error.to_string())
}

#[test]
fn a_file_can_extend_every_built_in_dialect() {
    let folder = tempfile::tempdir().unwrap();
    for base in built_in_dialects() {
        let own = read(folder.path(), format!("{START}extends = '{}'", base.name())).unwrap();
        assert_eq!(format!("{own:?}").replacen("mine", base.name(), 1), format!("{base:?}"));
    }
}

#[test]
fn a_bad_file_is_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let utf16 = START.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for (bytes, cause) in [
        (format!("{START}extends = 'neo4j'").into_bytes(), "neo4j-5.26.30"),
        (format!("{START}extends = 'model'\nfeatures = [").into(), "line 4"),
        (format!("{START}extends = 'model'\n[housekeeping]\nclean = []").into(), "clean"),
        ("format = 1\nname = \"a\\n-ENGINE b\"".into(), "needs a `name`"),
        (utf16, "UTF-8"),
        (vec![b'#'; 2 << 20], "1 MiB"),
    ] {
        let message = read(folder.path(), bytes).unwrap_err();
        assert!(message.contains("mine.toml") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_file_needs_an_engine_that_fits_it() {
    let folder = tempfile::tempdir().unwrap();
    read(folder.path(), format!("{START}extends = 'model'")).unwrap();
    for (arguments, cause) in [
        (&[][..], "--driver, --url or -db"),
        (&["--launch", "false {port}"], "housekeeping.schema"),
        (&["--launch", "false {port}", "--driver", "false"], "--driver takes no --url"),
    ] {
        let mut command = gdbfuzz(folder.path(), &["--dialect", "mine.toml"]);
        let (status, output) = outcome(command.args(arguments));
        assert!(status == Some(2) && output.contains(cause), "{arguments:?}: {output}");
    }
}

#[test]
fn a_file_decides_what_is_generated_and_which_errors_are_faults() {
    let folder = tempfile::tempdir().unwrap();
    let changes = "extends = 'grafeo-0.5.44'\nrefusals = []\nremove.features = ['unwind']";
    read(folder.path(), format!("{START}{changes}")).unwrap();
    fs::write(folder.path().join("case.cypher"), "RETURN undefined;\nRETURN 1;\n").unwrap();
    let run = |arguments: &[&str]| outcome(&mut gdbfuzz(folder.path(), arguments));
    let replay = ["--replay", "case.cypher", "-db", "grafeo", "--dialect", "mine.toml"];
    assert_ne!(run(&replay[..4]).0, Some(1));
    assert_eq!(run(&replay).0, Some(1));
    let (status, output) =
        run(&[&["generate", "--seed=1", "--focus=unwind"], &replay[2..]].concat());
    assert!(status != Some(0) && output.contains("mine lacks it"), "{output}");
}

fn draft(folder: &Path, arguments: &[&str]) -> Arc<Dialect> {
    let (status, text) = outcome(gdbfuzz(folder, &["probe"]).args(arguments));
    assert_eq!(status, Some(0), "{text}");
    read(folder, text).unwrap().cypher().unwrap()
}

#[test]
fn probing_an_engine_from_scratch_finds_what_its_own_dialect_says() {
    let folder = tempfile::tempdir().unwrap();
    read(folder.path(), format!("{START}extends = 'opencypher-9'")).unwrap();
    let draft = draft(folder.path(), &["-db", "grafeo", "--dialect", "mine.toml"]);
    let known = target("grafeo").dialect().cypher().unwrap();
    let differences = draft.features.symmetric_difference(&known.features).join(" ");
    assert_eq!(differences, "maintenance");
    assert_eq!(draft.functions, known.functions);
    assert!(known.departures.iter().all(|entry| draft.departs(entry.name)));
    assert!(draft.departures.iter().all(|entry| entry.documented.is_none()));
    assert_eq!(draft.indexes.len(), known.indexes.len());

    let fuzz = ["-db", "grafeo", "--dialect", "mine.toml", "--iterations=1", "-o", "partition"];
    let (_, output) = outcome(gdbfuzz(folder.path(), &fuzz).args(["--seed=1", "--no-reduce"]));
    assert!(output.contains("near-floats-are-equal"), "{output}");
}

#[test]
fn a_probe_finds_no_departure_in_a_correct_engine() {
    let folder = tempfile::tempdir().unwrap();
    assert!(draft(folder.path(), &["-db", "model"]).departures.is_empty());
}

/// Called by the test that has a Neo4j running.
pub fn neo4j_is_driven_from_a_file_alone(port: u16, password: &str, database: &str) {
    let folder = tempfile::tempdir().unwrap();
    let dialect = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/neo4j.toml");
    // An index of Neo4j's gives 1 for a stored 1.0. Here the engine goes by the name `bolt`.
    let known = include_str!("../../known/neo4j/wrong-result-19d73c01/case.test");
    std::fs::create_dir(folder.path().join("known")).unwrap();
    std::fs::write(folder.path().join("known/seek.test"), known.replace("neo4j@2026.08.1", "bolt"))
        .unwrap();
    let url = format!("bolt://127.0.0.1:{port}/{database}");
    // With no dialect at all, it probes. The runs below start only if that leaves nothing behind.
    let mut command = gdbfuzz(folder.path(), &["--url", &url, "--seed=1", "--iterations=1"]);
    command.args(["--oracle=partition", "--no-reduce", "--timeout=60s"]);
    let (_, output) = outcome(command.env("GDBFUZZ_PASSWORD", password));
    let draft = read_dialect_file(&folder.path().join("logs/dialects/bolt-learned-1.toml"));
    let draft = draft.unwrap_or_else(|error| panic!("{error}: {output}")).cypher().unwrap();
    assert!(!draft.indexes.is_empty() && output.contains("1 iteration in"), "{output}");
    // Neo4j 5 lacks one prefix of its successor's, and scores by a quantized cosine unless it is told.
    let prefixes = draft.plan_prefixes.iter().map(|it| &it.words).join(", ");
    assert!(
        prefixes.contains("inverse_cost") && !prefixes.contains("plannerVersion"),
        "{prefixes}"
    );
    let vectors =
        draft.indexes.iter().filter(|it| it.create.contains("quantization.enabled`: false"));
    assert_eq!(vectors.count(), 2);
    // The second run needs no --wipe only if the first took its data and indexes away.
    for seed in ["--seed=1", "--seed=2"] {
        let mut command = gdbfuzz(folder.path(), &["--dialect", dialect, "--url", &url, seed]);
        command.args(["--iterations=1", "--oracle=partition,model", "--focus=index"]);
        // Neo4j has a departure, which is a finding of a rank of its own.
        command.args(["--fail-on=crash,hang,internal-error,contradiction,disagreement"]);
        command.args(["--known=known", "--timeout=60s", "--json"]);
        let (status, output) = outcome(command.env("GDBFUZZ_PASSWORD", password));
        assert!(status == Some(0) && output.contains("a Bolt server (Neo4j Kernel 5"), "{output}");
        assert!(summary(&output)["Informative"].as_u64() > Some(10), "{output}");
    }
}
