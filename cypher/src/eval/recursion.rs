//! The modes and tests of a recursive pattern.

use itertools::Itertools;

use super::val::{Trail, Val};
use super::{Eval, Run};
use crate::ast::{Recursion, RecursionMode};

impl<'q> Run<'q> {
    /// Whether a walk, which was allowed without its last relationship, is allowed with it.
    pub(super) fn allows(&mut self, recursion: &'q Recursion, walk: &Trail) -> Eval<bool> {
        let Some(link) = walk.relationships.last() else { return Ok(true) };
        let inner = &walk.nodes[1..walk.nodes.len() - 1];
        let repeats = match recursion.mode {
            RecursionMode::Trail => !walk.relationships.iter().all_unique(),
            RecursionMode::Acyclic => !inner.iter().all_unique(),
            // No shortest walk meets a node twice.
            RecursionMode::Shortest | RecursionMode::AllShortest => !walk.nodes.iter().all_unique(),
            RecursionMode::Walk => false,
        };
        if repeats {
            return Ok(false);
        }
        for each in &recursion.tests {
            let element = if each.on_node {
                inner.last().copied().map(Val::Node)
            } else {
                Some(Val::Rel(*link))
            };
            if let Some(element) = element
                && !self.passes(Some(&each.test), &mut vec![(each.variable.as_str(), element)])?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
