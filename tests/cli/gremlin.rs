//! The commands, for Gremlin.

use std::process::Command;

use crate::support::{Folder, number};

/// In a mixed index, JanusGraph looks for the number after the greatest.
const LOG: &str = "\
[Schema VL:A EL:T PK:p:java.lang.Long PK:q:java.lang.String]
g.addV('A').property('p', 1L).property('q', 'a').next()
g.addV('A').property('p', 2L).next()
[CI:wide:false:A:[p]]
g.V().hasLabel('A').has('p', not(eq(9223372036854775807L))).values('p').toList()
";

#[test]
fn a_run_on_the_evaluator_checks_and_logs_what_generate_prints() {
    let folder = Folder::new();
    let aim = "-db model@gremlin --seed 3 -o partition,model --focus hop --without order";
    let summary = folder.run(&format!("{aim} --iterations 1 --json")).exits(0).summary();
    assert!(number(&summary["Informative"]) > 0, "{summary}");
    let printed = folder.run(&format!("generate {aim}")).exits(0).says("g.V()").stdout;
    folder.write("iteration.test", printed);
    let replayed = folder.run("--replay iteration.test --json").exits(0).summary();
    assert_eq!(replayed["Checks"], summary["Checks"]);
}

#[test]
fn check_reads_what_is_typed_into_the_console() {
    let folder = Folder::with("q.groovy", LOG);
    folder.run("check -db model@gremlin q.groovy").exits(0).says("2 rows").says("partition");
}

#[test]
fn the_two_languages_do_not_mix() {
    let folder = Folder::new();
    for other in ["--against model", "--baseline grafeo"] {
        folder.run(&format!("-db model@gremlin {other}")).exits(2).says("another language");
    }
    folder.run("-db model@gremlin -o norec").exits(2).says("norec oracle cannot run on gremlin");
    folder.run("-db model@gremlin --focus unwind").exits(3).says("gremlin lacks it");
}

/// Reduces the log on JanusGraph, and gives the folder of its one finding.
fn reduced(folder: &Folder) -> String {
    folder.write("gdbmeter.log", LOG);
    folder.run("reduce -db janus gdbmeter.log").exits(1).says("overflow");
    let [finding] = &folder.list("logs/findings", "")[..] else { panic!("not one finding") };
    format!("logs/findings/{finding}")
}

#[test]
#[ignore = "needs Java 17 and Maven"]
fn a_log_is_reduced_to_a_script_that_reads_back() {
    let folder = Folder::new();
    let script = format!("{}/repro.groovy", reduced(&folder));
    let text = folder.read(&script);
    assert!(text.contains("buildMixedIndex") && !text.contains("'q'"), "{text}");
    let summary =
        folder.run(&format!("--replay {script} -db model@gremlin --json")).exits(0).summary();
    assert_eq!(summary["Rejected"], 0, "{text}");
}

#[test]
#[ignore = "needs Java 17 and Maven"]
fn benchmark_a_findings_script_shows_its_fault_in_the_gremlin_console() {
    let folder = Folder::new();
    let script = folder.read(&format!("{}/repro.groovy", reduced(&folder)));
    let installed = folder.run("install janus").exits(0).stdout;
    let server = installed.trim_end().split_once(" is installed in ").unwrap().1;
    for artifact in [
        "org.apache.tinkerpop:gremlin-console:3.7.3",
        "org.apache.groovy:groovy-cli-picocli:4.0.23",
        "info.picocli:picocli:4.7.6",
    ] {
        let mut maven = Command::new("mvn");
        maven.args(["-q", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"]);
        maven.args([&format!("-Dartifact={artifact}"), "-DoutputDirectory=console"]);
        assert!(maven.current_dir(folder.path("")).status().unwrap().success());
    }
    folder.write(
        "ext/plugins.txt",
        "org.janusgraph.graphdb.tinkerpop.plugin.JanusGraphGremlinPlugin\n",
    );
    folder.write("typed", format!("{script}:exit\n"));
    let mut console = Command::new("java");
    console.args([&format!("-Duser.home={}", folder.path("").display()), "-Djline.terminal=none"]);
    console.args(["-cp", &format!("{server}/lib/*:console/*")]);
    console.arg("org.apache.tinkerpop.gremlin.console.Console").current_dir(folder.path(""));
    let output =
        console.stdin(std::fs::File::open(folder.path("typed")).unwrap()).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(said.matches("Display stack trace").count(), 1, "{said}");
    assert!(said.lines().any(|line| line.contains("Could not call index")), "{said}");
}
