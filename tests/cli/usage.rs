use crate::support::Folder;

#[test]
fn gdbmeters_flags_work_in_every_spelling() {
    let folder = Folder::new();
    let iteration = |flags: &str| folder.run(&format!("generate --seed 1 {flags}")).exits(0).stdout;
    let expected = iteration("-db model -o empty-result");
    assert!(expected.contains("-ENGINE model\n") && expected.contains("-CHECK empty-result\n"));
    for flags in [
        "-db=MODEL -o=EMPTY_RESULT",
        "--database Model --oracle empty_result",
        "--database=model --method=Empty-Result",
    ] {
        assert!(iteration(flags) == expected, "{flags}");
    }
    assert!(iteration("-o refinement,partition") == iteration("-o partition -o refinement"));

    folder.write("logs/replay", "RETURN 6 * 7");
    for flags in ["-r", "--replay", "--reproduce", "-r logs/replay", "--replay=logs/replay"] {
        folder.run(&format!("{flags} -db model -o non_empty_result -v")).exits(0).says("42");
    }
    folder.run("-h").exits(0).says("-db");
}

#[test]
fn bad_usage_is_status_2_and_leaves_nothing_behind() {
    let folder = Folder::new();
    for (flags, message) in [
        ("-db mongo", "grafeo"),
        ("-o nonsense", "the oracles are partition"),
        ("-o differential", "add --against"),
        ("--focus optional-mach", "did you mean optional-match?"),
        ("--focus hop --without hop", "both --focus and --without"),
        ("--preset sqlancer", "gdbmeter"),
        ("--duration soon", "expected a time"),
        ("--jobs 0", "--jobs"),
        ("--iterations 0", "--iterations"),
        ("--replay --seed 1", "cannot be used with"),
        ("--replay", "cannot read logs/replay"),
        ("--password-file absent", "cannot read the password from absent"),
        ("check absent.cypher", "cannot read absent.cypher"),
        ("generate", "--seed"),
        ("install mongo", "grafeo"),
    ] {
        folder.run(flags).exits(2).says(message);
    }
    assert_eq!(folder.list("", ""), [""; 0]);
}

#[test]
fn features_are_listed_with_the_dialects_that_have_them() {
    let run = Folder::new().run("features --json").exits(0);
    let features = run.events("feature");
    let regex = features.iter().find(|event| event["Feature"] == "regex").unwrap();
    let dialects = regex["Dialects"].to_string();
    assert!(dialects.contains("neo4j") && !dialects.contains("falkordb"), "{dialects}");
}

#[test]
fn the_embedded_engine_needs_no_install() {
    Folder::new().run("install grafeo").exits(0).says("needs no install");
}
