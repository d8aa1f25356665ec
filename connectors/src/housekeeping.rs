//! Empties a database and waits for its indexes, with the statements that its dialect gives.

use std::sync::LazyLock;
use std::time::Duration;

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_cypher::Housekeeping;
use gdbfuzz_graph::{Parameters, Table, Value};

use crate::network::{SAMPLE, Size};
use crate::server::within;
use crate::{AnyDialect, Connection};

const POLL: Duration = Duration::from_millis(5);
const POLLS_BEFORE_WAITING: usize = 100;
/// How many nodes or relationships one transaction deletes, unless the server lacks the memory.
const BATCH: i64 = 5_000;

pub(crate) fn of(dialect: &AnyDialect) -> &Housekeeping {
    static GREMLIN: LazyLock<Housekeeping> = LazyLock::new(Housekeeping::default);
    match dialect {
        AnyDialect::Cypher(dialect) => &dialect.housekeeping,
        AnyDialect::Gremlin(_) => &GREMLIN,
    }
}

async fn send(
    connection: &mut dyn Connection,
    text: &str,
    timeout: Duration,
) -> Result<Table, Failure> {
    connection.execute(text, &Parameters::new(), true, timeout).await
}

pub(crate) async fn run(
    connection: &mut dyn Connection,
    statements: &[String],
    timeout: Duration,
) -> Result<(), Failure> {
    for text in statements {
        send(connection, text, timeout).await?;
    }
    Ok(())
}

async fn number(
    connection: &mut dyn Connection,
    text: &str,
    timeout: Duration,
) -> Result<i64, Failure> {
    match send(connection, text, timeout).await?.rows.concat()[..] {
        [Value::Integer(number)] => Ok(number),
        _ => Err(Failure::new(FailureKind::Internal, format!("`{text}` gave no number"))),
    }
}

/// A Gremlin server has to visit what it counts, so it stops at the size of a sample.
pub(crate) async fn count(
    connection: &mut dyn Connection,
    dialect: &AnyDialect,
    timeout: Duration,
) -> Result<Size, Failure> {
    let [nodes, relationships] = match dialect {
        AnyDialect::Cypher(_) => {
            ["(x)", "()-[x]->()"].map(|pattern| format!("MATCH {pattern} RETURN count(x) AS c"))
        }
        AnyDialect::Gremlin(_) => ["V", "E"].map(|it| format!("g.{it}().limit({SAMPLE}).count()")),
    };
    Ok(Size {
        nodes: number(connection, &nodes, timeout).await?,
        relationships: number(connection, &relationships, timeout).await?,
    })
}

pub(crate) async fn reset(
    connection: &mut dyn Connection,
    dialect: &AnyDialect,
    timeout: Duration,
) -> Result<(), Failure> {
    for listing in &of(dialect).schema {
        let dropped = async {
            let listed = send(connection, &listing.list, timeout).await?;
            run(connection, &listing.drops(&listed), timeout).await
        };
        let left = format!("{} and all the data are left", listing.what);
        dropped.await.map_err(|failure| adding(failure, &left))?;
    }
    clear(connection, dialect, timeout).await
}

/// Deletes in batches, unless the dialect has statements of its own for it.
pub(crate) async fn clear(
    connection: &mut dyn Connection,
    dialect: &AnyDialect,
    timeout: Duration,
) -> Result<(), Failure> {
    let own = &of(dialect).clear;
    let cleared = if *own == Housekeeping::default().clear {
        delete_in_batches(connection, dialect, timeout).await
    } else {
        run(connection, own, timeout).await
    };
    let Err(failure) = cleared else { return Ok(()) };
    if !failure.is_unanswered()
        && let Ok(size) = count(connection, dialect, timeout).await
    {
        let is_capped = dialect.gremlin().is_some() && size.nodes.max(size.relationships) >= SAMPLE;
        let least = if is_capped { "at least " } else { "" };
        return Err(adding(failure, &format!("{least}{size} are left")));
    }
    Err(adding(failure, "a part of the data may be left"))
}

/// Relationships go first, since one node may have more of them than a transaction can hold.
async fn delete_in_batches(
    connection: &mut dyn Connection,
    dialect: &AnyDialect,
    timeout: Duration,
) -> Result<(), Failure> {
    let statements = match dialect {
        AnyDialect::Cypher(_) => [
            "MATCH ()-[r]->() WITH r LIMIT {size} DELETE r RETURN count(*) AS c",
            "MATCH (n) WITH n LIMIT {size} DETACH DELETE n RETURN count(*) AS c",
        ],
        AnyDialect::Gremlin(_) => [
            "g.E().limit({size}).sideEffect(__.drop()).count()",
            "g.V().limit({size}).sideEffect(__.drop()).count()",
        ],
    };
    let mut size = BATCH;
    for statement in statements {
        loop {
            let text = statement.replace("{size}", &size.to_string());
            match number(connection, &text, timeout).await {
                Ok(deleted) if deleted < size => break,
                Ok(_) => {}
                Err(failure) if failure.kind == FailureKind::OutOfMemory && size > 1 => {
                    size = (size / 4).max(1);
                }
                Err(failure) => return Err(failure),
            }
        }
    }
    Ok(())
}

fn adding(failure: Failure, note: &str) -> Failure {
    Failure { message: format!("{} ({note})", failure.message), ..failure }
}

/// Polling is quicker than a server's own wait, which in turn says why an index has failed.
pub(crate) async fn await_indexes(
    connection: &mut dyn Connection,
    housekeeping: &Housekeeping,
    timeout: Duration,
) -> Result<(), Failure> {
    let Housekeeping { pending_indexes, await_indexes, .. } = housekeeping;
    let polls = if await_indexes.is_empty() { usize::MAX } else { POLLS_BEFORE_WAITING };
    within(timeout, async {
        for pending in pending_indexes.iter().cycle().take(polls) {
            if send(connection, pending, timeout).await?.rows.is_empty() {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
        }
        run(connection, await_indexes, timeout).await
    })
    .await
}
