//! Engine options that move a server's store.

use std::fs;
use std::path::Path;

use gdbfuzz_connectors::{Settings, Target};

use crate::{PATIENCE, file_names, files_under, rows, settings};

fn with_option(engine: &str, key: &str, value: &str) -> Target {
    let engine_options = vec![(key.into(), value.into())];
    Target::parse(engine, Settings { engine_options, ..settings() }).unwrap()
}

#[tokio::test]
#[ignore = "needs Java 17, Maven, redis-server and pip"]
async fn a_folder_that_holds_files_and_another_backend_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (full, link) = (folder.path().join("full"), folder.path().join("link"));
    fs::create_dir_all(full.join("inner")).unwrap();
    fs::write(full.join("inner/.thesis"), "mine").unwrap();
    std::os::unix::fs::symlink(&full, &link).unwrap();
    let [full, link] = [&full, &link].map(|path| path.to_str().unwrap());
    for (engine, key, value, cause) in [
        ("janusgraph", "index.search.directory", full, "empty or new"),
        ("janusgraph", "index.other.directory", link, "empty or new"),
        ("janusgraph", "storage.directory", &format!(" {full}"), "empty or new"),
        ("janusgraph", "storage.root", &format!("../../../../..{full}"), "absolute"),
        ("janusgraph", "index.search.directory", &format!("{full},x"), "absolute"),
        ("janusgraph", "index.search.directory", &format!("{full}/new/.."), "absolute"),
        ("janusgraph", "index.search.directory", "${sys:user.home}", "${"),
        ("janusgraph", "storage.backend", "cql", "other data"),
        ("janusgraph", "index.search.backend", "solr", "other data"),
        ("neo4j@5.26.30", "server.directories.data", full, "empty or new"),
        ("neo4j@5.26.30", "server.directories.logs", &full.replace('/', "\\"), "absolute"),
        ("falkordb", "TEMP_FOLDER", full, "empty or new"),
    ] {
        let error = with_option(engine, key, value).start().await.err().expect(key);
        assert!(error.is_usage() && error.to_string().contains(cause), "{key}={value}: {error}");
    }
    assert_eq!(file_names(Path::new(full)), ["inner"]);
    assert_eq!(fs::read_to_string(Path::new(full).join("inner/.thesis")).unwrap(), "mine");
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn a_reset_spares_a_file_that_comes_into_the_folder_later() {
    let folder = tempfile::tempdir().unwrap();
    let new = folder.path().join("new");
    let target = with_option("janusgraph", "index.search.directory", new.to_str().unwrap());
    let mut server = target.start().await.unwrap();
    fs::write(new.join("thesis"), "mine").unwrap();
    let mut connection = server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    let index = "m = graph.openManagement(); k = m.makePropertyKey('p').dataType(String.class).make(); \
        m.buildIndex('i', Vertex.class).addKey(k).buildMixedIndex('search'); m.commit()";
    for script in [index, "g.addV().property('p', 'a').iterate()"] {
        rows(&mut *connection, script).await;
    }
    assert!(files_under(&new).iter().any(|file| file.to_string_lossy().contains("segments")));
    connection.reset(PATIENCE).await.unwrap();
    drop((connection, server));
    assert_eq!(file_names(&new), ["thesis"]);
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn several_servers_can_be_given_one_folder() {
    let folder = tempfile::tempdir().unwrap();
    let target = with_option("falkordb", "TEMP_FOLDER", folder.path().to_str().unwrap());
    let mut servers = [target.start().await.unwrap(), target.start().await.unwrap()];
    servers[0].restart().await.unwrap();
    assert_eq!(file_names(folder.path()).len(), 2);
    drop(servers);
    assert_eq!(file_names(folder.path()), [""; 0]);
}
