//! Tells how much is new in a plan.

use std::collections::BTreeSet;
use std::iter::successors;

use gdbfuzz_connectors::Operator;
use gdbfuzz_language::stable_hash;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Past this many, plans are forgotten and may count again, so that memory stays bounded.
const REMEMBERED: usize = 50_000;
/// What a new operator is worth, what a new pair of them in a row is, and a new three. A new plan
/// is worth 1.
const CHAIN_WORTH: [f64; 3] = [8.0, 4.0, 1.0];
/// What a new shape of query is worth. It is all that counts where the engine shows no plans.
pub const SHAPE_WORTH: f64 = 0.2;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct SeenPlans {
    /// The hashes of trees of operators.
    trees: BTreeSet<u32>,
    /// The hashes of operators that feed each other.
    chains: BTreeSet<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Novelty {
    pub is_new: bool,
    pub worth: f64,
}

impl SeenPlans {
    pub fn see(&mut self, operators: &[Operator]) -> Novelty {
        let tree = operators.iter().map(|it| format!("{}<{:?}", it.name, it.parent)).join(" ");
        if !remember(&mut self.trees, &tree) {
            return Novelty::default();
        }
        let mut worth = 1.0;
        for operator in operators {
            let upwards = successors(Some(operator), |it| operators.get(it.parent?));
            let mut chain = String::new();
            for (link, link_worth) in upwards.zip(CHAIN_WORTH) {
                chain = format!("{chain}>{}", link.name);
                if remember(&mut self.chains, &chain) {
                    worth += link_worth;
                }
            }
        }
        Novelty { is_new: true, worth }
    }
}

/// Says whether the text is new.
fn remember(seen: &mut BTreeSet<u32>, text: &str) -> bool {
    if seen.len() >= REMEMBERED {
        seen.clear();
    }
    seen.insert((stable_hash(text) >> 16) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chain(names: &str) -> Vec<Operator> {
        let operator =
            |(at, name): (usize, &str)| Operator { name: name.into(), parent: at.checked_sub(1) };
        names.split(' ').enumerate().map(operator).collect()
    }

    #[test]
    fn a_plan_is_worth_what_is_new_in_it() {
        let mut seen = SeenPlans::default();
        let mut worth = |names| seen.see(&chain(names)).worth;
        assert_eq!(worth("Filter Scan"), 1.0 + 2.0 * 8.0 + 4.0);
        assert_eq!(worth("Filter Scan"), 0.0);
        assert_eq!(worth("Filter Filter Filter Scan"), 1.0 + 4.0 + 2.0);
        assert_eq!(worth("Filter Filter Scan"), 1.0);
    }
}
