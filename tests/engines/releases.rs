//! Releases that gdbfuzz has no dialect for, from their registries.

use crate::{gdbfuzz, outcome, summary, target};

#[test]
#[ignore = "needs Maven and pip"]
fn the_latest_release_is_the_last_that_the_registry_lists() {
    for (engine, listed) in [("neo4j", "neo4j@2026.10.2"), ("ladybug", "ladybug@0.21.0")] {
        let releases =
            Vec::from_iter(target(engine).releases().unwrap().iter().map(|it| it.to_string()));
        assert!(releases.iter().any(|it| it == listed), "{releases:?}");
        assert_eq!(Some(&target(&format!("{engine}@Latest")).to_string()), releases.last());
    }
    assert_eq!(target("grafeo@latest").to_string(), "grafeo@0.5.44");
}

#[test]
#[ignore = "needs Python and pip"]
fn a_release_without_a_dialect_is_probed_from_the_nearest() {
    let folder = tempfile::tempdir().unwrap();
    let run =
        ["-db", "ladybug@0.21.2", "--seed=1", "--iterations=1", "-o", "partition", "--no-reduce"];
    let (status, output) = outcome(&mut gdbfuzz(folder.path(), &run));
    assert!(matches!(status, Some(0 | 1)), "{output}");
    assert!(
        output.contains("Probing Ladybug 0.21.2, starting from the dialect ladybug-0.18.2"),
        "{output}"
    );
}

#[test]
#[ignore = "needs redis-server and pip"]
fn bisect_names_the_first_bad_release_without_trying_each() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("q.cypher"), "RETURN percentileCont(DISTINCT 1, 1);")
        .unwrap();
    let (status, output) =
        outcome(&mut gdbfuzz(folder.path(), &["bisect", "q.cypher", "-db", "falkordb", "--json"]));
    let summary = summary(&output);
    assert!(status == Some(1) && summary["FirstBad"] == "falkordb@4.14.2", "{output}");
    assert!(summary["Bad"].as_array().unwrap().len() < 5, "{output}");
}
