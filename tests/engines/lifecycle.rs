//! Deaths: of an engine, and of gdbfuzz itself.

use std::process::Command;

use gdbfuzz_case::FailureKind;
use gdbfuzz_connectors::{Crash, Settings, Target};
use itertools::Itertools;

use crate::{Started, eventually, file_names, gdbfuzz, installed, outcome, rows, send, settings};

struct Listed {
    id: u32,
    parent: u32,
    group: u32,
    command: String,
}

fn living_processes() -> Vec<Listed> {
    let columns =
        ["pid=", "ppid=", "pgid=", "stat=", "args="].into_iter().flat_map(|it| ["-o", it]);
    let (_, listing) = outcome(Command::new("ps").arg("-A").args(columns));
    let read = |line: &str| {
        let mut words = line.split_whitespace();
        let (id, parent, group, state) = words.next_tuple()?;
        let (id, parent, group) = (id.parse().ok()?, parent.parse().ok()?, group.parse().ok()?);
        (!state.starts_with('Z')).then(|| Listed { id, parent, group, command: words.join(" ") })
    };
    listing.lines().filter_map(read).collect()
}

/// Kills a fuzzing run outright, once a process with `server` in its command is running for it.
fn nothing_outlives_a_kill(arguments: &[&str], server: &str) {
    let folder = tempfile::tempdir().unwrap();
    let run = Started::new(&mut gdbfuzz(folder.path(), arguments));
    let (id, mut groups) = (run.0.id(), Vec::new());
    eventually("the server runs", || {
        let all = living_processes();
        let own_group = all.iter().find(|it| it.id == id).expect("gdbfuzz has exited").group;
        // Ctrl-C goes to gdbfuzz's own group, so the server must be in another.
        let apart = all.iter().filter(|it| it.parent == id && it.group != own_group);
        groups = apart.map(|child| child.group).collect();
        all.iter().any(|it| groups.contains(&it.group) && it.command.contains(server))
    });
    let stores = folder.path().join("tmp");
    assert!(!file_names(&stores).is_empty());
    drop(run);
    eventually("all are dead", || !living_processes().iter().any(|it| groups.contains(&it.group)));
    assert_eq!(file_names(&stores), [""; 0]);
}

#[test]
fn the_embedded_engine_does_not_outlive_gdbfuzz() {
    nothing_outlives_a_kill(&[], "--embedded-engine-child");
}

#[test]
fn what_a_launch_command_starts_does_not_outlive_gdbfuzz() {
    // It never listens, ignores its input, and is no child of gdbfuzz.
    nothing_outlives_a_kill(
        &["-db", "falkordb", "--launch", "sleep $((900 + 1)) & wait # {port}"],
        "sleep 901",
    );
}

#[tokio::test]
#[ignore = "needs Java 17, Maven, redis-server and pip"]
async fn an_installed_server_does_not_outlive_gdbfuzz() {
    for (name, server) in [("falkordb", "redis-server"), ("neo4j@5.26.30", "org.neo4j.server")] {
        installed(name).await;
        nothing_outlives_a_kill(&["-db", name], server);
    }
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn a_server_that_is_set_aside_comes_back_as_it_was() {
    let mut server = Target::parse("neo4j@5.1.0", settings()).unwrap().start().await.unwrap();
    let count = "MATCH (n) RETURN count(n) AS c";
    rows(&mut *server.connect().await.unwrap(), "CREATE ()").await;

    server.set_aside().await.unwrap();
    assert_eq!(rows(&mut *server.connect().await.unwrap(), count).await, "0");
    let stand_in = server.log_file().unwrap();

    server.take_back().await;
    assert_eq!(rows(&mut *server.connect().await.unwrap(), count).await, "1");
    assert!(!stand_in.exists());
    let home = stand_in.parent().unwrap().to_str().unwrap();
    assert!(!living_processes().iter().any(|it| it.command.contains(home)));
    assert_eq!(server.stop().await, []);
}

/// Runs statements of which the last kills the engine, and checks that it comes back.
async fn crash_of(name: &str, settings: Settings, statements: &[&str]) -> Crash {
    let mut server = Target::parse(name, settings).unwrap().start().await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    let (fatal, setup) = statements.split_last().unwrap();
    for statement in setup {
        rows(connection, statement).await;
    }
    assert_eq!(send(connection, fatal).await.unwrap_err().kind, FailureKind::ConnectionLost);
    let crash = server.death().await.unwrap();
    assert!(!crash.outside);
    server.revive().await.unwrap();
    assert_eq!(rows(&mut *server.connect().await.unwrap(), "RETURN 1 AS c").await, "1");
    assert_eq!(server.stop().await, []);
    crash
}

#[tokio::test]
async fn a_stack_overflow_of_the_embedded_engine_is_reported() {
    let query = format!("RETURN 1{} AS c", " + 1".repeat(200_000));
    assert_eq!(crash_of("grafeo", settings(), &[&query]).await.message, "overflowed its stack");
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn a_segmentation_fault_of_falkordb_names_its_function() {
    let statements = [
        "CREATE (:A {k: 0.0 / 0.0})",
        "CREATE INDEX FOR (x:A) ON (x.k)",
        "GRAPH.CONSTRAINT CREATE g UNIQUE NODE A PROPERTIES 1 k",
    ];
    let crash = crash_of("falkordb@4.22.1", settings(), &statements).await;
    assert_eq!(crash.message, "crashed by signal: 11");
    assert_eq!(crash.function.as_deref(), Some("EnforceUniqueEntity"));
}
