//! Every oracle, whatever the language.

use std::sync::LazyLock;

use gdbfuzz_cypher::Cypher;
use gdbfuzz_gremlin::Gremlin;
use itertools::Itertools;

use crate::oracle::Oracle;
use crate::rule::Rulebook;

/// Users see them in this order, and an iteration depends on it.
pub static ORACLES: LazyLock<Vec<Oracle>> = LazyLock::new(|| {
    let all = of::<Cypher>().chain(of::<Gremlin>());
    all.unique_by(|oracle| oracle.name).cloned().collect()
});

fn of<L: Rulebook>() -> impl Iterator<Item = &'static Oracle> {
    L::RULE_SETS.iter().map(|set| set.oracle)
}

impl Oracle {
    /// Takes `empty_result` and `Empty-Result` alike.
    pub fn named(name: &str) -> Option<&'static Oracle> {
        let name = name.replace('_', "-");
        ORACLES.iter().find(|oracle| oracle.name.eq_ignore_ascii_case(&name))
    }
}
