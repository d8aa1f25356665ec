//! A case file from a stranger, beside files of the user's.
#![cfg(target_os = "linux")]

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use tempfile::TempDir;

use crate::{assert_nowhere, file_names, gdbfuzz, outcome};

const PRIVATE: &str = "private-words";

/// A home folder with `private/`, and `suite/` that holds `cases/` and `dataset/`.
struct Home(TempDir);

impl Home {
    fn new() -> Home {
        let home = Home(TempDir::new().unwrap());
        home.write("private/a.csv", PRIVATE);
        home.write("suite/cases/own.csv", "own-row");
        home.write("suite/dataset/set.csv", "set-row");
        symlink(home.path("private/a.csv"), home.path("suite/cases/link.csv")).unwrap();
        symlink(home.path("private"), home.path("suite/cases/linked")).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), format!("{text}\n")).unwrap();
    }

    fn gdbfuzz(&self, arguments: &[&str]) -> Command {
        let mut command = gdbfuzz(self.0.path(), arguments);
        let cache = std::env::var_os("GDBFUZZ_CACHE_DIR").map(PathBuf::from);
        let cache = cache.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cache/gdbfuzz"));
        command.env("GDBFUZZ_CACHE_DIR", cache).env("HOME", self.path("")).env("TOKEN", PRIVATE);
        command.args(["--timeout", "1m"]);
        command
    }

    /// Replays a statement for each way to a file, and then `more`. Returns what was printed.
    fn replay(&self, engine: &str, load: &str, more: &str, has_landlock: bool) -> String {
        let own = ["suite/cases/own.csv", "suite/dataset/set.csv"];
        let others = [
            "private/a.csv",
            "suite/cases/link.csv",
            "suite/cases/linked/a.csv",
            "suite/cases/../../private/a.csv",
            "/proc/self/environ",
            "/etc/passwd",
        ];
        let loading = |name: &&str| load.replace("FILE", self.path(name).to_str().unwrap());
        self.write(
            "suite/cases/q.cypher",
            &(own.iter().chain(&others).map(loading).join(";\n") + ";\n" + more),
        );
        let arguments = ["-db", engine, "--replay", "suite/cases/q.cypher", "--output-dir", "out"];
        let mut command = self.gdbfuzz(&arguments);
        if !has_landlock {
            without_landlock(&mut command);
        }
        let (status, output) = outcome(&mut command);
        assert!(
            status != Some(1) && !output.contains(PRIVATE) && !output.contains("root:"),
            "{output}"
        );
        assert!(output.matches("--allow-path").count() >= others.len(), "{output}");
        assert_nowhere(&self.path("out"), PRIVATE);
        assert_eq!(file_names(&self.path("private")), ["a.csv"]);
        assert_eq!(fs::read_to_string(self.path("private/a.csv")).unwrap().trim(), PRIVATE);
        output
    }
}

/// As in a container whose system calls are filtered, or on an old kernel.
fn without_landlock(command: &mut Command) {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_landlock_create_ruleset as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = move || {
        let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
        // SAFETY: the program outlives both calls.
        let has_failed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
                || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) != 0
        };
        if has_failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: between fork and exec the closure only makes system calls.
    unsafe { command.pre_exec(filter) };
}

fn assert_own_files_are_read(output: &str) {
    assert!(output.contains("own-row") && output.contains("set-row"), "{output}");
}

const LOAD_CSV: &str = "LOAD CSV FROM 'FILE' AS r RETURN r";

#[test]
fn grafeo_reads_only_the_cases_files() {
    for has_landlock in [true, false] {
        let home = Home::new();
        let file = home.path("private/a.csv").display().to_string();
        let more = format!(
            "load /* */ csv from '{file}' AS r RETURN r;
            CALL {{ LOAD CSV FROM 'file:///{file}' AS r RETURN r }} RETURN r;"
        );
        assert_own_files_are_read(&home.replay("grafeo", LOAD_CSV, &more, has_landlock));
    }
}

#[test]
fn every_command_confines_a_file_and_lets_it_read_its_own_folder() {
    let home = Home::new();
    for (file, row) in [("suite/cases/own.csv", "own-row"), ("private/a.csv", PRIVATE)] {
        let load = LOAD_CSV.replace("FILE", home.path(file).to_str().unwrap());
        home.write("suite/cases/q.cypher", &format!("{load};"));
        // It expects a wrong row, so that the one that it gets is shown.
        let case = format!("-FORMAT gdbfuzz 1\n--\n-CASE a\n-STATEMENT {load}\n---- 1\n['x']");
        home.write("suite/cases/q.test", &case);
        for (command, input) in [
            ("--replay", "q.test"),
            ("test", "q.test"),
            ("reduce", "q.test"),
            ("bisect", "q.test"),
            ("check", "q.cypher"),
        ] {
            let (input, out) = (format!("suite/cases/{input}"), format!("out-{row}{command}"));
            let out = out.replace(PRIVATE, "other");
            let (status, output) =
                outcome(&mut home.gdbfuzz(&[command, &input, "--output-dir", &out]));
            if row == PRIVATE {
                assert!(status != Some(0) && !output.contains(PRIVATE), "{command}: {output}");
                assert_nowhere(&home.path(&out), PRIVATE);
            } else {
                assert!(!output.contains("--allow-path"), "{command}: {output}");
                assert!(command == "check" || status == Some(1), "{command}: {output}");
            }
        }
    }
}

#[test]
fn only_the_command_line_opens_the_home_folder_or_what_a_link_leads_to() {
    let home = Home::new();
    fs::create_dir(home.path("stranger")).unwrap();
    symlink(home.path("private"), home.path("stranger/dataset")).unwrap();
    let load = LOAD_CSV.replace("FILE", home.path("private/a.csv").to_str().unwrap());
    for file in ["q.cypher", "stranger/q.cypher"] {
        home.write(file, &format!("{load};"));
        for (flags, is_read) in
            [(&[][..], false), (&["--allow-path", "private"], true), (&["--allow-path", "/"], true)]
        {
            let (_, output) = outcome(home.gdbfuzz(&["--replay", file]).args(flags));
            assert_eq!(output.contains(PRIVATE), is_read, "{file} {flags:?}: {output}");
        }
    }
}

#[test]
#[ignore = "needs Python and pip"]
fn kuzu_and_ladybug_use_only_the_cases_files() {
    for (engine, has_landlock) in ["kuzu", "ladybug"].into_iter().cartesian_product([true, false]) {
        let home = Home::new();
        let [private, own] =
            ["private", "suite/cases"].map(|it| home.path(it).display().to_string());
        let more = format!(
            "LOAD FROM ['{own}/own.csv', '{private}/*.csv'] RETURN *;
            LOAD FROM '{private}/\\u0061.csv' RETURN *;
            COPY (RETURN 1) TO '{private}/a.csv';
            COPY (RETURN 1) TO '{own}/own.csv';
            EXPORT DATABASE '{private}/export';
            CREATE NODE TABLE A(k STRING, PRIMARY KEY(k));
            COPY A FROM (LOAD FROM '{private}/a.csv' RETURN *);
            CALL file_search_path='{private}';
            COPY A FROM 'a.csv';
            MATCH (a:A) RETURN a.k;
            COPY (RETURN 'scratch' + '-row') TO 'b.parquet';
            LOAD FROM 'b.parquet' RETURN *;"
        );
        let load = "LOAD FROM 'FILE' (file_format='csv') RETURN *";
        let output = home.replay(engine, load, &more, has_landlock);
        assert_own_files_are_read(&output);
        assert!(output.contains("scratch-row"), "{output}");
        assert_eq!(fs::read_to_string(home.path("suite/cases/own.csv")).unwrap(), "own-row\n");
    }
}

#[test]
#[ignore = "needs Python and pip"]
fn fuzzing_goes_on_where_the_kernel_cannot_confine() {
    for engine in ["grafeo", "ladybug"] {
        let home = Home::new();
        let flags = ["-db", engine, "--seed=1", "--iterations=1", "--no-reduce", "--json", "-v"];
        let mut command = home.gdbfuzz(&flags);
        without_landlock(command.args(["-o", "norec", "--preset=gdbmeter"]));
        let (_, output) = outcome(&mut command);
        assert!(crate::summary(&output)["Informative"].as_u64().unwrap() > 0);
        assert!(!output.contains("--allow-path"), "{engine}");
    }
}

#[test]
#[ignore = "needs Java 17 and Maven"]
fn neo4j_reads_only_the_cases_files_and_calls_no_server() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a.csv", listener.local_addr().unwrap());
    let (load, more) = (LOAD_CSV.replace("FILE", "file://FILE"), LOAD_CSV.replace("FILE", &url));
    assert_own_files_are_read(&Home::new().replay("neo4j@5.26.30", &load, &more, true));
    Home::new().replay("neo4j@5.1.0", &load, &more, false);
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
#[ignore = "needs redis-server and pip"]
fn falkordb_reads_only_its_import_folder_and_calls_no_server() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/a.csv", listener.local_addr().unwrap());
    let home = Home::new();
    let load = LOAD_CSV.replace("FILE", "file://../../../../../../../..FILE");
    home.replay("falkordb", &load, &LOAD_CSV.replace("FILE", &url), true);
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());

    home.write("q.cypher", &LOAD_CSV.replace("FILE", "file://own.csv"));
    let option = format!("IMPORT_FOLDER={}/", home.path("suite/cases").display());
    let arguments = ["-db", "falkordb", "--replay", "q.cypher", "--engine-option", &option];
    let (_, output) = outcome(&mut home.gdbfuzz(&arguments));
    assert!(output.contains("own-row"), "{output}");
}
