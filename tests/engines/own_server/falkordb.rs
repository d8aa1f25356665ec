//! A FalkorDB that holds a user's data, and whose host is in trouble now and then.

use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::Duration;

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_connectors::Settings;
use itertools::Itertools;
use redis::Commands;
use tempfile::TempDir;

use super::{at, free_port, listening, reach, redis_client, redis_server, refusal};
use crate::{PATIENCE, Started, eventually, gdbfuzz, installed, outcome, rows, send, succeed};

struct Users {
    process: Started,
    folder: TempDir,
    url: String,
}

impl Users {
    /// It does not save, so a restart would lose the key `kept` and the graph `sales`.
    async fn start(module_arguments: &str) -> Users {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        std::fs::create_dir(folder.path().join("store")).unwrap();
        let module = installed("falkordb").await;
        let mut command = redis_server(&folder.path().join("store"), Some(&module), port);
        let process = listening(command.args(module_arguments.split_whitespace()), port);
        let users = Users { process, folder, url: format!("redis://127.0.0.1:{port}") };
        users.command("SET kept precious");
        users.query("CREATE (:Customer {name: 'Ann'})-[:PAID]->(:Bill {sum: 7})");
        users
    }

    fn command(&self, line: &str) {
        let (name, arguments) = line.split_once(' ').unwrap();
        let mut command = redis::cmd(name);
        command.arg(arguments.split(' ').collect_vec());
        command.exec(&mut redis_client(&self.url)).unwrap_or_else(|why| panic!("{line}: {why}"));
    }

    fn query(&self, text: impl redis::ToRedisArgs) {
        redis::cmd("GRAPH.QUERY")
            .arg("sales")
            .arg(text)
            .exec(&mut redis_client(&self.url))
            .unwrap();
    }

    fn info(&self, section: &str) -> String {
        redis::cmd("INFO").arg(section).query(&mut redis_client(&self.url)).unwrap()
    }

    /// The graph with its schema, and the names of the keys but for the module's own.
    fn contents(&self) -> (Vec<String>, Vec<String>) {
        let redis = &mut redis_client(&self.url);
        let keys: Vec<String> = redis.keys("*").unwrap();
        let keys = keys.into_iter().filter(|key| !key.starts_with("telemetry")).sorted().collect();
        let queries = ["MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r", "CALL db.indexes()"];
        let graph = queries.into_iter().chain(["CALL db.constraints()"]).map(|query| {
            let reply = redis::cmd("GRAPH.RO_QUERY").arg("sales").arg(query).query(redis);
            let (_, rows, _): (redis::Value, redis::Value, redis::Value) = reply.unwrap();
            format!("{rows:?}")
        });
        (graph.collect(), keys)
    }

    /// Its restart command leaves a file behind.
    fn gdbfuzz(&self, command: &str, statements: &str) -> Command {
        std::fs::write(self.folder.path().join("q.cypher"), statements).unwrap();
        let server = ["q.cypher", "-db", "falkordb", "--url", &self.url, "--restart", ">restarted"];
        let mut gdbfuzz = gdbfuzz(self.folder.path(), &command.split(' ').collect_vec());
        gdbfuzz.args(server);
        gdbfuzz
    }

    fn was_restarted(&self) -> bool {
        self.folder.path().join("restarted").exists()
    }

    /// Lasting trouble is status 3. Trouble that ends once the server has told of it is waited for.
    fn is_no_finding(&self, statement: &str, says: &str, mend: impl FnOnce()) {
        let (status, output) = outcome(&mut self.gdbfuzz("--timeout 100ms --replay", statement));
        assert!(status == Some(3) && output.contains(says), "{says}: {output}");
        self.command("CONFIG RESETSTAT");
        let mut run = self.gdbfuzz("--replay", &format!("{statement}\nRETURN 6 * 7 AS c\n"));
        let run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let code = says.split(' ').next().unwrap().trim_matches(|it: char| !it.is_alphabetic());
        eventually(says, || self.info("errorstats").contains(&code[..3]));
        mend();
        let output = run.wait_with_output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && text.contains("42") && !text.contains(says),
            "{output:?}"
        );
        assert!(!self.was_restarted(), "{says}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn the_restart_command_runs_only_when_the_server_is_down_or_stuck() {
    let users = Users::start("").await;
    let before = users.contents();
    let fault = "WITH 1 AS c0 WHERE ()-[]->() RETURN 1\n";
    let (status, output) = outcome(&mut users.gdbfuzz("reduce", fault));
    assert!(status == Some(1) && output.contains("Pointer"), "{output}");
    assert!(!users.was_restarted());

    let marker = users.folder.path().join("restarted");
    let id = users.process.0.id().to_string();
    let settings = Settings {
        restart: Some(format!("touch '{}'; kill -CONT {id}", marker.display())),
        server_wait: Duration::from_secs(2),
        ..at(users.url.clone())
    };
    let mut server = reach("falkordb", settings).await.unwrap();
    // It refuses what gdbfuzz asks of it, which shows that it is alive.
    users.command("CONFIG SET min-replicas-to-write 1");
    server.restart().await.unwrap();
    server.set_aside().await.unwrap();
    server.revive().await.unwrap();
    assert!(!users.was_restarted());
    users.command("CONFIG SET min-replicas-to-write 0");
    succeed(Command::new("sh").args(["-c", &format!("kill -STOP {id}")]));
    server.revive().await.unwrap();
    assert!(users.was_restarted());
    server.stop().await;
    assert_eq!(users.contents(), before);
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn a_falkordb_that_is_only_read_stays_as_it_was() {
    let users = Users::start("").await;
    let before = users.contents();
    let named = |graph: Option<&str>| Settings {
        read_only: true,
        database: graph.map(String::from),
        ..at(users.url.clone())
    };
    for graph in [None, Some("sale")] {
        assert!(refusal("falkordb", named(graph)).await.contains(r#"has ["sales"]"#));
    }
    let elsewhere = Settings { url: Some(format!("{}/1", users.url)), ..named(Some("sales")) };
    assert!(refusal("falkordb", elsewhere).await.contains("has []"));
    let writing = Settings { read_only: false, ..named(Some("sales")) };
    assert!(refusal("falkordb", writing).await.contains("only with --read-only"));

    let mut server = reach("falkordb", named(Some("sales"))).await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    connection.clear(PATIENCE).await.unwrap();
    for write in [
        "MATCH (n) DETACH DELETE n",
        "CALL { MATCH (n) SET n.name = 'Bob' } RETURN 1",
        "MATCH (n) FOREACH (x IN [1] | REMOVE n.sum)",
        "CREATE INDEX FOR (n:Bill) ON (n.sum)",
        "CALL db.idx.fulltext.createNodeIndex('Customer', 'name')",
        "GRAPH.CONSTRAINT CREATE g MANDATORY NODE Bill PROPERTIES 1 sum",
        "graph.copy g copy",
    ] {
        let Failure { kind, code, message } = send(connection, write).await.unwrap_err();
        assert_eq!((kind, &*code), (FailureKind::Refused, Failure::READ_ONLY), "{message}");
    }
    assert_eq!(
        rows(connection, "MATCH (n)-->(m) RETURN n.name, m").await,
        "'Ann', (:Bill {sum: 7})"
    );
    server.revive().await.unwrap();
    server.stop().await;
    assert_eq!(users.contents(), before);
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn a_falkordb_that_takes_no_writes_for_now_has_no_fault() {
    let users = Users::start("").await;
    let before = users.contents();
    let silent_primary = TcpListener::bind("127.0.0.1:0").unwrap();
    let follow = format!("REPLICAOF 127.0.0.1 {}", silent_primary.local_addr().unwrap().port());
    for (trouble, says, mend) in [
        (&*follow, "READONLY", "REPLICAOF NO ONE"),
        ("CONFIG SET maxmemory 1", "OOM", "CONFIG SET maxmemory 0"),
        ("CONFIG SET min-replicas-to-write 1", "NOREPLICAS", "CONFIG SET min-replicas-to-write 0"),
    ] {
        users.command(trouble);
        users.is_no_finding("CREATE (:A)", says, || users.command(mend));
    }

    // A folder in the place of its file makes each save fail.
    std::fs::create_dir(users.folder.path().join("store/dump.rdb")).unwrap();
    let mut saving = redis::cmd("CONFIG");
    saving.arg(&["SET", "save", "9999 9999"]).exec(&mut redis_client(&users.url)).unwrap();
    users.command("BGSAVE SCHEDULE");
    eventually("a save fails", || users.info("persistence").contains("bgsave_status:err"));
    let mend = || users.command("CONFIG SET stop-writes-on-bgsave-error no");
    users.is_no_finding("CREATE (:A)", "MISCONF", mend);
    assert_eq!(users.contents(), before);
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn a_falkordb_that_cannot_fork_or_queue_has_no_fault() {
    let users = Users::start("THREAD_COUNT 1 MAX_QUEUED_QUERIES 1").await;
    let mut server = reach("falkordb", at(users.url.clone())).await.unwrap();
    let connection = &mut *server.connect().await.unwrap();

    // Redis has one child process at a time.
    users.command("CONFIG SET rdb-key-save-delay 100000000");
    users.command("BGSAVE SCHEDULE");
    let failure = send(connection, "GRAPH.COPY g copy").await.unwrap_err();
    assert!(failure.kind == FailureKind::Host && failure.message.contains("fork"), "{failure}");
    users.command("FLUSHALL SYNC");
    rows(connection, "GRAPH.COPY g copy").await;

    // One endless query runs, and the next fills the queue.
    let endless = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN count(*)";
    let endless = redis::cmd("GRAPH.QUERY").arg("sales").arg(endless).get_packed_command();
    let _others = ["RunningQueries", "WaitingQueries"].map(|section| {
        let mut other = redis_client(&users.url);
        other.send_packed_command(&endless).unwrap();
        eventually(section, || {
            let info = redis::cmd("GRAPH.INFO").arg(section).query(&mut redis_client(&users.url));
            format!("{:?}", info.unwrap_or(redis::Value::Nil)).contains("UNWIND")
        });
        other
    });
    let failure = send(connection, "RETURN 1").await.unwrap_err();
    assert!(failure.kind == FailureKind::Host && failure.message.contains("pending"), "{failure}");
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn a_query_over_falkordbs_limits_is_not_judged_and_the_next_one_runs() {
    let users = Users::start("QUERY_MEM_CAPACITY 1000000").await;
    let statements = "UNWIND range(1, 999999) AS a RETURN size(collect(a))\nRETURN 6 * 7 AS c\n";
    let (status, output) = outcome(&mut users.gdbfuzz("--replay", statements));
    assert!(
        status == Some(3) && output.contains("1 met a limit") && output.contains("42"),
        "{output}"
    );
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn a_stored_string_that_is_not_utf8_is_an_internal_error() {
    let users = Users::start("").await;
    users.query(&b"MATCH (n:Customer) SET n.name = 'A\xC3('"[..]);
    let settings =
        Settings { read_only: true, database: Some("sales".into()), ..at(users.url.clone()) };
    let connection = &mut *reach("falkordb", settings).await.unwrap().connect().await.unwrap();
    let failure = send(connection, "MATCH (n) RETURN n").await.unwrap_err();
    assert!(failure.kind == FailureKind::Internal && failure.message.contains(r"A\xc3("));
    assert!(rows(connection, "RETURN vecf32([1.0])").await.starts_with("vector([1.0])"));
}
