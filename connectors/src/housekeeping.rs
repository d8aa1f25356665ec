//! Empties a database and waits for its indexes, with the statements that its dialect gives.

use std::sync::LazyLock;
use std::time::Duration;

use gdbfuzz_case::Failure;
use gdbfuzz_cypher::Housekeeping;
use gdbfuzz_graph::{Parameters, Table};

use crate::server::within;
use crate::{AnyDialect, Connection};

const POLL: Duration = Duration::from_millis(5);
const POLLS_BEFORE_WAITING: usize = 100;

pub(crate) fn of(dialect: &AnyDialect) -> &Housekeeping {
    static GREMLIN: LazyLock<Housekeeping> = LazyLock::new(|| Housekeeping {
        clear: vec!["g.V().drop().iterate()".into()],
        ..Housekeeping::default()
    });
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

pub(crate) async fn reset(
    connection: &mut dyn Connection,
    housekeeping: &Housekeeping,
    timeout: Duration,
) -> Result<(), Failure> {
    for listing in &housekeeping.schema {
        let listed = send(connection, &listing.list, timeout).await?;
        run(connection, &listing.drops(&listed), timeout).await?;
    }
    run(connection, &housekeeping.clear, timeout).await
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
