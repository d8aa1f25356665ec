//! Two versions, engines or runtimes must give the same answer wherever their dialects agree.

use crate::oracle::{Need, Oracle, PLAIN};

/// This is differential testing (McKeeman, 1998).
pub const ORACLE: Oracle = Oracle {
    name: "differential",
    summary: "Two versions, engines or runtimes agree where their dialects do",
    needs: Some(Need::SecondOpinion),
    ..PLAIN
};
