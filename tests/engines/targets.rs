//! What `-db` and a case file's header may say.

use gdbfuzz_connectors::{Error, Settings, Target, built_in_dialects};
use itertools::Itertools;

use crate::{settings, target};

fn refusal(target: Result<Target, Error>) -> String {
    let error = target.unwrap_err();
    assert!(error.is_usage(), "{error}");
    error.to_string()
}

fn option(key: &str, value: &str) -> Vec<(String, String)> {
    vec![(key.into(), value.into())]
}

#[test]
fn a_target_prints_as_text_that_names_it_again() {
    for (typed, printed, dialect) in [
        ("Grafeo", "grafeo@0.5.44", "grafeo-0.5.44"),
        ("FALKORDB", "falkordb@4.22.1", "falkordb-4.22.1"),
        ("neo4j@5.1.0", "neo4j@5.1.0", "neo4j-5.1.0"),
        ("Janus", "janusgraph@1.1.0", "janusgraph-1.1.0"),
        ("model@gremlin", "model@gremlin", "gremlin"),
        ("redis", "redis", "falkordb-4.22.1"),
        ("model@RedisGraph-2.8", "model@redisgraph-2.8", "redisgraph-2.8"),
    ] {
        let target = target(typed);
        assert_eq!((&*target.to_string(), target.dialect().name()), (printed, dialect));
        assert_eq!(Target::from_header(printed, &[], settings()).unwrap().to_string(), printed);
    }
}

#[test]
fn every_installable_version_has_a_dialect_of_its_own() {
    let versions = ["neo4j", "falkordb", "grafeo"].map(|name| target(name).installable_versions());
    assert_eq!(versions.each_ref().map(Vec::len), [3, 5, 1]);
    for version in versions.concat() {
        assert_eq!(version.dialect().name(), version.to_string().replace('@', "-"));
    }
    assert!(built_in_dialects().iter().map(|dialect| dialect.name()).all_unique());
}

#[test]
fn a_mistake_is_named() {
    let url = || Some("redis://127.0.0.1:1".into());
    let command = || Some("true".into());
    for (text, settings, cause) in [
        ("postgres", settings(), "grafeo, neo4j, falkordb"),
        ("neo4j@4.4", settings(), "5.1.0, 5.26.30"),
        ("redis@7", settings(), "takes no version"),
        ("falkordb@./absent.so", settings(), "local build"),
        ("falkordb@external", settings(), "pass that flag again"),
        ("grafeo", Settings { url: url(), ..settings() }, "built in"),
        ("falkordb", Settings { launch: command(), ..settings() }, "{port}"),
        ("falkordb", Settings { restart: command(), ..settings() }, "needs --url"),
        ("falkordb", Settings { read_only: true, ..settings() }, "--read-only needs --url"),
        ("redis", Settings { read_only: true, url: url(), wipe: true, ..settings() }, "--wipe"),
        (
            "redis",
            Settings { read_only: true, url: url(), restart: command(), ..settings() },
            "--restart",
        ),
        (
            "falkordb",
            Settings { url: url(), engine_options: option("A", "1"), ..settings() },
            "set the option on the server",
        ),
    ] {
        let message = refusal(Target::parse(text, settings));
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn a_case_from_the_users_own_server_never_falls_back_to_a_download() {
    let launched = || Settings { launch: Some("server {port}".into()), ..settings() };
    let recorded = Target::parse("falkordb", launched()).unwrap().to_string();
    assert!(refusal(Target::from_header(&recorded, &[], settings())).contains("--launch"));
    assert!(Target::from_header(&recorded, &[], launched()).is_ok());
}

#[test]
fn a_header_cannot_run_anything() {
    let folder = tempfile::tempdir().unwrap();
    let module = folder.path().join("module.so");
    std::fs::write(&module, "").unwrap();
    let local = format!("falkordb@{}", module.display());
    for (text, options) in [
        (&*local, vec![]),
        ("falkordb --launch 'touch x {port}'", vec![]),
        ("falkordb@$(touch x)", vec![]),
        ("falkordb", option("--loadmodule", "x.so")),
        ("falkordb", option("CACHE_SIZE", "--loadmodule x.so")),
        ("falkordb", option("TEMP_FOLDER", "/")),
        ("neo4j", option("server.jvm.additional", "-XX:OnError=x")),
        ("janusgraph", option("index.search.directory", "/srv")),
        ("janusgraph", option("query.index-select-strategy", "some.Class")),
        ("neo4j", option("server.directories.data", "/srv")),
        ("neo4j", option("internal.cypher.any_folder", "/srv")),
        ("janusgraph", option("cache.any_folder", "..")),
        ("neo4j", option("dbms.cypher.planner", "cost\nserver.jvm.additional=x")),
    ] {
        refusal(Target::from_header(text, &options, settings()));
    }
}

#[test]
fn a_header_may_tune_the_engine_and_the_command_line_may_set_anything() {
    let tuned = Target::from_header("falkordb", &option("CACHE_SIZE", "1"), settings()).unwrap();
    assert_eq!(tuned.engine_options(), option("CACHE_SIZE", "1"));
    let assertions = option("server.jvm.additional", "-ea");
    let given = Settings { engine_options: assertions.clone(), ..settings() };
    let target = Target::from_header("neo4j", &option("server.jvm.additional", "-x"), given);
    assert_eq!(target.unwrap().engine_options(), assertions);
    let given = Settings { engine_options: option("login", "hunter2"), ..settings() };
    let recorded = Target::parse("neo4j", given).unwrap().engine_options().to_vec();
    assert_eq!(recorded, option("login", "***"));
    assert!(
        refusal(Target::from_header("neo4j", &recorded, settings())).contains("--engine-option")
    );
}
