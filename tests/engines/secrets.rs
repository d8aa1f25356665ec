//! Secrets on the command line, and servers that repeat them.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{GDBFUZZ, assert_nowhere, files_under, gdbfuzz, installed, outcome, target};

const SECRET: &str = "hunter2";

/// Logs its arguments and its hello, quotes them in an error, and dies of a `MERGE`.
const CHATTY_DRIVER: &str = r#"
while read -r line; do
    id=${line#*\"id\":}; id=${id%%,*}
    case $line in
        *'"hello"'*) hello=$line; echo "{\"id\": $id, \"protocol\": 1, \"engine\": \"Shell\"}";;
        *MERGE*) echo "started with $* and $hello" >&2; exit 1;;
        *CREATE*) echo "$hello" >&2; echo "{\"id\": $id, \"error\": {\"message\": \"no login by $*\"}}";;
        *) echo "{\"id\": $id, \"columns\": [], \"rows\": []}";;
    esac
done"#;

fn run(folder: &Path, arguments: &[&str]) -> (Option<i32>, String) {
    let (status, output) = outcome(&mut gdbfuzz(folder, arguments));
    assert!(!output.contains(SECRET), "{arguments:?}: {output}");
    assert_nowhere(folder, SECRET);
    (status, output)
}

#[test]
fn a_drivers_secrets_are_in_no_output_and_the_printed_command_still_runs() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("driver.sh"), CHATTY_DRIVER).unwrap();
    fs::write(folder.path().join("q.cypher"), "CREATE ();\nMERGE ();\n").unwrap();
    let driver = "sh driver.sh --login ann:hun'ter'2";
    let run = |arguments: &[&str]| {
        let flags = ["--driver", driver, "--engine-option=login=x-hunter2", "--engine-option=n=64"];
        run(folder.path(), &[arguments, &flags].concat())
    };
    let (_, output) = run(&["--replay", "q.cypher", "--output-dir", "kept"]);
    assert!(
        output.contains("no login by --login ***") && output.contains("started with"),
        "{output}"
    );
    let fuzzing = ["--seed=1", "--iterations=1", "--no-reduce", "--junit=j.xml", "--markdown=m.md"];
    run(&[&fuzzing[..], &["--json", "--output-dir=events"]].concat());
    let (status, output) = run(&fuzzing);
    assert_eq!(status, Some(1), "{output}");

    let printed = output.lines().find_map(|line| line.strip_prefix("  gdbfuzz ")).unwrap();
    assert!(printed.contains("n=64"), "{printed}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("\"$0\" {printed}"), GDBFUZZ]).current_dir(folder.path());
    assert!(outcome(&mut shell).1.contains("set it to the --driver command"));
    shell.env("GDBFUZZ_DRIVER", driver).env("GDBFUZZ_LOGIN", "x-hunter2");
    let (status, output) = outcome(&mut shell);
    assert!(status == Some(1) && output.contains("The fault is there"), "{output}");
}

#[test]
fn a_message_about_a_mistake_holds_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, status) in [
        (&["--driver", "PASSWORD=hunter2; set -x; ./absent $PASSWORD"][..], 3),
        (&["--driver", "echo hunter2"], 3),
        (&["-db", "falkordb", "--launch", "echo {port} -phunter2; exit 1"], 3),
        (&["-db", "neo4j", "--engine-option", "password:hunter2"], 2),
        (&["-db", "neo4j", "--engine-option", "password:hunter2=="], 2),
        (&["-db", "neo4j", "--engine-option", "password=--hunter2"], 2),
    ] {
        assert_eq!(run(folder.path(), arguments).0, Some(status), "{arguments:?}");
    }
}

#[test]
#[ignore = "needs redis-server, Python and pip"]
fn a_real_engine_that_repeats_a_secret_is_not_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let launch = "redis-server --bind 127.0.0.1 --port {port} --requirepas hunter2";
    let (status, output) = run(folder.path(), &["-db", "falkordb", "--launch", launch]);
    assert!(status == Some(3) && output.contains("requirepas ***"), "{output}");
    let (status, output) = run(folder.path(), &["-db", "kuzu", "--engine-option", "login=hunter2"]);
    assert!(status == Some(3) && output.contains("login"), "{output}");
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn the_way_to_the_users_own_server_is_in_no_record() {
    let mut server = target("falkordb").start().await.unwrap();
    let url = format!("redis://127.0.0.1:{}", server.port().unwrap());
    let module = installed("falkordb").await.display().to_string();
    let launch = format!(
        "LOGIN=hunter2 redis-server --bind 127.0.0.1 --port {{port}} --dir {{dir}} --loadmodule '{module}'"
    );
    for (flags, variable) in [
        (&["--url", &url, "--restart", "revive -a hunter2"][..], "GDBFUZZ_RESTART"),
        (&["--launch", &launch], "GDBFUZZ_LAUNCH"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let fuzzing =
            ["-db", "falkordb", "-o", "partition", "--seed=1", "--iterations=1", "--no-reduce"];
        run(folder.path(), &[&fuzzing, flags].concat());
        let texts = files_under(folder.path()).into_iter().flat_map(fs::read_to_string);
        assert!(texts.collect::<String>().contains(variable), "{variable}");
    }
    server.stop().await;
}
