use crate::support::Folder;

#[test]
fn an_engine_that_rejects_most_statements_is_status_3() {
    let folder = Folder::new();
    // Grafeo has no such prefixes, but takes the comment.
    let run = |runtimes: &str| {
        let iteration = "iteration = { queries = 40, graphs = 2, bindings = 2 }";
        let dialect = format!("format = 1\nname = 'h'\nextends = 'grafeo-0.5.44'\n{iteration}");
        folder.write("hopeful.toml", format!("{dialect}\nruntimes = [{runtimes}]"));
        let flags = "--without variable-length --seed 1 --iterations 2 --no-reduce --no-skip --fail-on none";
        folder.run(&format!("-db grafeo --dialect hopeful.toml -o differential {flags}"))
    };
    run("'CYPHER a', 'CYPHER b', 'CYPHER c', '/* d */'")
        .exits(3)
        .says("the engine rejected most of the differential oracle's statements")
        .says("GRAFEO-Q001 syntax error");
    run("'CYPHER a', '/* b */', '/* c */', '/* d */'").exits(0).says("wrong-error-");
}

#[test]
fn an_oracle_that_judges_almost_no_checks_is_status_3() {
    let folder = Folder::new();
    // With this in place of an index, few graphs can be loaded.
    let dialect = r#"
        format = 1
        name = "strict"
        extends = "grafeo-0.5.44"
        iteration = { queries = 4, graphs = 32, bindings = 1 }
        expected-errors = [{ text = "(?i)constraint" }]
        [[indexes]]
        kind = "range"
        entity = "node"
        composite = true
        create = "CREATE CONSTRAINT {name} FOR (x:{label}) REQUIRE x.absent IS NOT NULL /* {properties} */"
        drop = "DROP CONSTRAINT {name}"
    "#;
    folder.write("strict.toml", dialect);
    let aim = "-db grafeo --dialect strict.toml -o partition --focus index \
        --without variable-length,many-rows,constraint";
    let begins_with_it = |seed, number| {
        let text = folder.run(&format!("generate {aim} --seed {seed} --iteration {number}")).stdout;
        text.lines().find(|line| line.contains("CREATE")).unwrap().contains("CONSTRAINT")
    };
    let seeds = (1..200).filter(|seed| (1..=3).all(|number| begins_with_it(*seed, number)));
    let run = |seed| {
        folder.run(&format!("{aim} --seed {seed} --iterations 3 --no-reduce --fail-on none"))
    };
    // Only a graph that lacks the constraint's labels can be loaded.
    seeds
        .map(run)
        .find(|run| !run.stdout.contains("no check was judged"))
        .unwrap()
        .exits(3)
        .says("the partition oracle judged only")
        .says("not sent after a write failed")
        .says("Constraint violation");
}
