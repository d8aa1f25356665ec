//! `--url`, on servers that these tests start as a user would.

mod falkordb;
mod neo4j;

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use gdbfuzz_case::FailureKind;
use gdbfuzz_connectors::{Error, Server, Settings, Target};
use redis::Commands;

use crate::{
    PATIENCE, Started, eventually, gdbfuzz, installed, outcome, rows, send, settings, succeed,
};

pub const PASSWORD: &str = "hunter2-secret";

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn listening(command: &mut Command, port: u16) -> Started {
    let mut server = Started::new(command);
    eventually("the server listens", || {
        assert_eq!(server.0.try_wait().unwrap(), None, "{command:?} exited");
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    server
}

/// Writes a self-signed `public.crt` for 127.0.0.1, and its `private.key`.
pub fn certificate(folder: &Path) -> PathBuf {
    let arguments = "req -x509 -newkey rsa:2048 -nodes -keyout private.key -out public.crt \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    succeed(Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder));
    folder.join("public.crt")
}

pub fn at(url: String) -> Settings {
    Settings { url: Some(url), ..settings() }
}

pub async fn reach(name: &str, settings: Settings) -> Result<Box<dyn Server>, Error> {
    Target::parse(name, settings)?.start().await
}

pub async fn refusal(name: &str, settings: Settings) -> String {
    reach(name, settings).await.err().expect("it should be refused").to_string()
}

fn redis_server(folder: &Path, module: Option<&Path>, port: u16) -> Command {
    let mut command = Command::new("redis-server");
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
    command.args(module.into_iter().flat_map(|module| [Path::new("--loadmodule"), module]));
    command.current_dir(folder);
    command
}

fn redis_client(url: &str) -> redis::Connection {
    redis::Client::open(url).unwrap().get_connection().unwrap()
}

#[tokio::test]
#[ignore = "needs redis-server with TLS, pip and openssl"]
async fn falkordb_takes_a_login_and_tls_and_keeps_its_other_keys() {
    let (folder, port, tls_port) = (tempfile::tempdir().unwrap(), free_port(), free_port());
    let (folder, authority) = (folder.path(), certificate(folder.path()));
    let more = format!(
        "--requirepass other --user ann on >{PASSWORD} ~* +@all --tls-port {tls_port} \
         --tls-cert-file public.crt --tls-key-file private.key --tls-auth-clients no"
    );
    let mut command = redis_server(folder, Some(&installed("falkordb@4.18.3").await), port);
    let _redis = listening(command.args(more.split_whitespace()), port);
    let mut owner = redis_client(&format!("redis://:other@127.0.0.1:{port}/2"));
    let mut query = |text: &str| {
        let reply = redis::cmd("GRAPH.QUERY").arg("g").arg(text).query::<redis::Value>(&mut owner);
        format!("{:?}", reply.unwrap())
    };
    query("CREATE (:A {k: 'precious'})");

    let url = format!("rediss://ann:{PASSWORD}@127.0.0.1:{tls_port}/2");
    let trusting = Settings { tls_ca: Some(authority), ..at(url.clone()) };
    assert!(refusal("redis", at(url.clone())).await.contains("certificate"));
    let wrong = Settings { password: Some("wrong".to_string().into()), ..trusting.clone() };
    assert!(refusal("redis", wrong).await.to_lowercase().contains("password"));

    let mut server = reach("redis", trusting).await.unwrap();
    assert_eq!(server.dialect().name(), "falkordb-4.18.3");
    let connection = &mut *server.connect().await.unwrap();
    assert_eq!(rows(connection, "MATCH (n) RETURN n").await, "");
    assert_eq!(send(connection, "FLUSHALL").await.unwrap_err().kind, FailureKind::Refused);
    for text in ["CREATE (:A)", "GRAPH.COPY g g", "MATCH (n) DELETE n"] {
        rows(connection, text).await;
    }
    server.stop().await;

    let arguments = ["-db", "redis", "--url", &url, "--tls-ca", "public.crt", "-v", "-r", "q"];
    std::fs::write(folder.join("q"), "CREATE (:A)\n").unwrap();
    let (status, output) = outcome(&mut gdbfuzz(folder, &arguments));
    assert!(status == Some(0) && !output.contains(PASSWORD), "{output}");
    let search = outcome(Command::new("grep").args(["-r", PASSWORD]).arg(folder));
    assert_eq!(search, (Some(1), String::new()));

    assert!(query("MATCH (n) RETURN n.k").contains("precious"));
    let keys: Vec<String> = owner.keys("*").unwrap();
    assert!(keys.iter().all(|key| key == "g" || key == "telemetry{g}"), "{keys:?}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_without_a_graph_module_is_refused() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let _redis = listening(&mut redis_server(folder.path(), None, port), port);
    let message = refusal("redis", at(format!("127.0.0.1:{port}"))).await;
    assert!(message.contains("neither the FalkorDB nor the RedisGraph module"), "{message}");
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn a_dead_server_is_waited_for_or_restarted() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let module = installed("falkordb").await;
    let start = || listening(&mut redis_server(folder.path(), Some(&module), port), port);
    let (first, url) = (start(), format!("redis://127.0.0.1:{port}"));
    let script = format!(
        "redis-server --bind 127.0.0.1 --port {port} --save '' --dir '{}' --loadmodule '{}'",
        folder.path().display(),
        module.display()
    );
    let impatient = Settings { server_wait: Duration::from_millis(300), ..at(url.clone()) };
    let mut waiting = reach("falkordb", impatient).await.unwrap();
    let restarting = Settings { restart: Some(script), ..at(url.clone()) };
    let mut restarting = reach("falkordb", restarting).await.unwrap();
    assert_eq!(waiting.death().await, None);

    drop(first);
    assert!(waiting.death().await.is_some());
    assert!(matches!(waiting.revive().await, Err(Error::Gone { .. })));
    let second = start();
    assert!(waiting.death().await.is_some(), "it is another process");
    waiting.revive().await.unwrap();
    assert_eq!(waiting.death().await, None);

    drop(second);
    restarting.revive().await.unwrap();
    let answer = send(&mut *restarting.connect().await.unwrap(), "RETURN 1").await;
    let _ = redis::cmd("SHUTDOWN").arg("NOSAVE").exec(&mut redis_client(&url));
    assert_eq!(answer.unwrap().rows.len(), 1);
}

async fn neo4j_server(home: &Path, port: u16, more: &str) -> Started {
    let folder = home.display();
    let configuration = format!(
        "server.bolt.listen_address=127.0.0.1:{port}\nserver.bolt.tls_level=OPTIONAL\n\
         dbms.ssl.policy.bolt.enabled=true\ndbms.ssl.policy.bolt.base_directory={folder}\n\
         dbms.ssl.policy.bolt.client_auth=NONE\ninitial.dbms.default_database=sales\n\
         server.http.enabled=false\nserver.memory.pagecache.size=64m\n\
         db.memory.transaction.max=4m\ndb.tx_log.preallocate=false\ndbms.usage_report.enabled=false\n{more}"
    );
    std::fs::write(home.join("neo4j.conf"), configuration).unwrap();
    let mut java = Command::new("java");
    java.args(["-XX:-UsePerfData", "-cp"]).arg(installed("neo4j@5.26.30").await.join("lib/*"));
    java.args(["-XX:TieredStopAtLevel=1", "org.neo4j.server.CommunityEntryPoint"]);
    java.args(["home", "config"].map(|kind| format!("--{kind}-dir={}", home.display())));
    listening(java.current_dir(home), port)
}

#[tokio::test]
#[ignore = "needs Java 17, Maven and openssl"]
async fn neo4j_takes_a_login_and_tls_and_is_emptied_only_with_wipe() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let authority = certificate(folder.path());
    let neo4j = neo4j_server(folder.path(), port, "").await;
    let login = |password| {
        let config = neo4rs::ConfigBuilder::new().uri(format!("127.0.0.1:{port}"));
        let config = config.user("neo4j").password(password).connection_timeout(PATIENCE);
        neo4rs::Graph::connect(config.build().unwrap()).unwrap()
    };
    let change = format!("ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO '{PASSWORD}'");
    login("neo4j").run_on("system", neo4rs::query(&change)).await.unwrap();
    let owner = neo4j::Owner(login(PASSWORD));
    let run = async |text| owner.run(text).await;

    let secure = Settings {
        password: Some(PASSWORD.to_string().into()),
        database: Some("sales".into()),
        tls_ca: Some(authority),
        ..at(format!("neo4j+s://127.0.0.1:{port}"))
    };
    for (mistaken, cause) in [
        (Settings { tls_ca: None, ..secure.clone() }, "certificate"),
        (Settings { password: None, ..secure.clone() }, "authentication"),
        (Settings { database: Some("absent".into()), ..secure.clone() }, "absent"),
    ] {
        let message = refusal("neo4j", mistaken).await;
        assert!(message.contains(cause), "{message}");
    }

    run("CREATE INDEX `odd``name` FOR (n:A) ON (n.p)").await;
    assert!(refusal("neo4j", secure.clone()).await.contains("holds indexes"));
    run("CREATE (:A {p: 1})").await;
    for _ in 0..2 {
        let message = refusal("neo4j", secure.clone()).await;
        assert!(message.contains("data and indexes") && message.contains("--wipe"), "{message}");
    }

    let mut server = reach("neo4j", Settings { wipe: true, ..secure.clone() }).await.unwrap();
    assert_eq!(server.dialect().name(), "neo4j-5.26.30");
    let connection = &mut *server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    assert_eq!(rows(connection, "SHOW INDEXES YIELD type").await, "'LOOKUP'; 'LOOKUP'");
    rows(connection, "CREATE CONSTRAINT FOR (n:A) REQUIRE n.p IS UNIQUE").await;
    rows(connection, "CREATE (:A)").await;
    server.stop().await;
    // It took its own data away, so the next run needs no --wipe.
    reach("neo4j", secure.clone()).await.unwrap();
    neo4j::is_spared(&owner, &secure, folder.path()).await;
    crate::dialect_files::neo4j_is_driven_from_a_file_alone(port, PASSWORD, "sales");

    neo4j::a_reset_that_fails_says_what_is_left(&secure, folder.path()).await;
    let mut server = reach("neo4j", Settings { wipe: true, ..secure }).await.unwrap();
    drop(neo4j);
    let _neo4j = neo4j_server(folder.path(), port, "server.databases.read_only=sales").await;
    server.revive().await.unwrap();
    let failure = send(&mut *server.connect().await.unwrap(), "CREATE ()").await.unwrap_err();
    assert_eq!(failure.kind, FailureKind::Host, "{failure:?}");
}
