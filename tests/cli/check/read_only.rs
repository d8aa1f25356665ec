//! `--read-only`, on a server that holds a user's data.

use redis::{Connection, Value, cmd};

use super::{judgements, times_sent};
use crate::support::Folder;

/// The keys, all that the graphs hold, and how often a query was free to write.
fn contents(redis: &mut Connection) -> Vec<String> {
    let mut contents: Vec<String> = cmd("KEYS").arg("*").query(redis).unwrap();
    // The server logs each query there, and a read too.
    contents.retain(|key| !key.starts_with("telemetry"));
    contents.sort();
    contents.push(cmd("GET").arg("session").query(redis).unwrap());
    for graph in ["towns", "other"] {
        for query in [
            "MATCH (n) RETURN n",
            "MATCH ()-[r]->() RETURN r",
            "CALL db.indexes()",
            "CALL db.labels()",
            "CALL db.propertyKeys()",
        ] {
            let reply: Vec<Value> =
                cmd("GRAPH.RO_QUERY").arg(graph).arg(query).query(redis).unwrap();
            contents.push(format!("{:?}", reply[1]));
        }
    }
    let info: String = cmd("INFO").arg("commandstats").query(redis).unwrap();
    let writes = info.lines().filter(|line| line.starts_with("cmdstat_graph.QUERY"));
    contents.extend(writes.map(String::from));
    contents
}

#[test]
#[ignore = "needs FalkorDB, and redis-server on the PATH"]
fn a_filled_server_stays_exactly_as_it_was() {
    let folder = Folder::new();
    let (_server, url) = folder.start_falkordb();
    let redis = &mut redis::Client::open(url.as_str()).unwrap().get_connection().unwrap();
    cmd("SET").arg("session").arg("kept").exec(redis).unwrap();
    for (graph, write) in [
        ("towns", "UNWIND range(1, 30) AS i CREATE (:Town {size: i})-[:ROAD]->(:Farm)"),
        ("other", "CREATE (:Other)"),
    ] {
        cmd("GRAPH.QUERY").arg(graph).arg(write).exec(redis).unwrap();
    }
    let before = contents(redis);

    folder.write(
        "q.cypher",
        "MATCH (t:Town) WHERE t.size > 28 RETURN t.size;
        CREATE (:Town {size: 99});
        CREATE INDEX FOR (t:Town) ON (t.size);
        CALL db.idx.fulltext.createNodeIndex('Town', 'name');
        MATCH (n) DETACH DELETE n;
        MATCH (:Town)-[r:ROAD]->() RETURN count(r);",
    );
    let flags =
        format!("check -db falkordb --url {url} --database-name towns --read-only --json -v");
    let run = folder.run(&format!("{flags} q.cypher")).exits(3);
    assert_eq!(judgements(&run), format!("right {}right", "not-judged ".repeat(4)));
    assert_eq!(run.events("answer")[5]["Rows"][0], "30");
    assert_eq!(times_sent(&run, "CREATE") + times_sent(&run, "MATCH (n) DETACH"), 0);
    folder.write("read.cypher", "MATCH (t:Town) WHERE t.size > 28 RETURN t.size;");
    folder.run(&format!("{flags} -o all read.cypher")).exits(0);
    folder.write("wrong.cypher", "MATCH (t:Town) WHERE t.size > 28 RETURN sum(t.size);");
    let run = folder.run(&format!("{flags} wrong.cypher")).exits(1);
    assert_eq!(run.events("finding").len(), 1, "it is made on a server of gdbfuzz's own");
    assert_eq!(before, contents(redis));
}

#[test]
fn it_is_refused_beside_a_flag_that_writes() {
    let folder = Folder::with("q.cypher", "RETURN 1");
    folder.run("check --read-only q.cypher").exits(2).says("--url");
    for flag in ["--wipe", "--setup q.cypher", "--against model"] {
        let flags = format!("-db falkordb --url redis://127.0.0.1:1 --read-only {flag}");
        folder.run(&format!("check {flags} q.cypher")).exits(2).says("cannot be used with");
    }
}
