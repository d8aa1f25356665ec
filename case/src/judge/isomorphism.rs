//! Whether two graphs of classed elements are the same up to a renaming of their nodes.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use itertools::Itertools;

use super::Likeness;

/// Colours only narrow the search, so a few rounds are enough.
const COLOURING_ROUNDS: usize = 4;

pub struct Shape {
    pub classes: Vec<usize>,
    /// Each node's relationships, sorted.
    pub edges: Vec<Vec<Edge>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub neighbour: usize,
    pub class: usize,
    pub outgoing: bool,
}

impl Shape {
    /// A hash of each node's surroundings. A renaming can only pair nodes of one colour.
    fn colours(&self) -> Vec<u64> {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut colours = self.classes.iter().map(|class| *class as u64).collect_vec();
        for _ in 0..COLOURING_ROUNDS {
            let recolour = |(edges, own): (&Vec<Edge>, &u64)| {
                let each = |edge: &Edge| {
                    hasher.hash_one((edge.class, edge.outgoing, colours[edge.neighbour]))
                };
                hasher.hash_one((own, edges.iter().map(each).fold(0, u64::wrapping_add)))
            };
            colours = self.edges.iter().zip(&colours).map(recolour).collect();
        }
        colours
    }

    /// The nodes connected to `root`, each after the neighbour through which it was reached.
    fn component(&self, root: usize, seen: &mut [bool]) -> Vec<(usize, Option<usize>)> {
        seen[root] = true;
        let mut nodes = vec![(root, None)];
        let mut next = 0;
        while let Some(&(node, _)) = nodes.get(next) {
            for edge in &self.edges[node] {
                if !std::mem::replace(&mut seen[edge.neighbour], true) {
                    nodes.push((edge.neighbour, Some(node)));
                }
            }
            next += 1;
        }
        nodes
    }

    fn between(&self, node: usize, neighbour: usize) -> impl Iterator<Item = (usize, bool)> {
        let edges = &self.edges[node];
        edges[edges.partition_point(|edge| edge.neighbour < neighbour)..]
            .iter()
            .take_while(move |edge| edge.neighbour == neighbour)
            .map(|edge| (edge.class, edge.outgoing))
    }
}

/// False also when the budget runs out.
pub fn exists(left: &Shape, right: &Shape, budget: &Likeness) -> bool {
    let (left_colours, right_colours) = (left.colours(), right.colours());
    if !left_colours.iter().sorted().eq(right_colours.iter().sorted()) {
        return false;
    }
    let size = left_colours.len();
    let mut search = Search {
        left,
        right,
        left_colours: &left_colours,
        right_colours: &right_colours,
        by_colour: right_colours.iter().copied().zip(0..).into_group_map(),
        image: vec![None; size],
        taken: vec![false; size],
        budget,
    };
    let rarest_first = (0..size).sorted_by_key(|node| search.by_colour[&left_colours[*node]].len());
    let mut seen = vec![false; size];
    // A component that has found its twin never needs another, so each is searched on its own.
    rarest_first
        .into_iter()
        .all(|root| seen[root] || search.place(&left.component(root, &mut seen)))
}

struct Search<'a> {
    left: &'a Shape,
    right: &'a Shape,
    left_colours: &'a [u64],
    right_colours: &'a [u64],
    by_colour: HashMap<u64, Vec<usize>>,
    image: Vec<Option<usize>>,
    taken: Vec<bool>,
    budget: &'a Likeness,
}

impl Search<'_> {
    /// Backtracks without recursion, as a component may be a chain of thousands.
    fn place(&mut self, component: &[(usize, Option<usize>)]) -> bool {
        let mut tried = vec![0; component.len()];
        let mut depth = 0;
        while let Some(&(node, parent)) = component.get(depth) {
            self.budget.spend();
            if self.budget.is_exhausted() {
                return false;
            }
            if let Some(old) = self.image[node].take() {
                self.taken[old] = false;
            }
            let candidate = match parent.and_then(|parent| self.image[parent]) {
                Some(from) => self.right.edges[from].get(tried[depth]).map(|edge| edge.neighbour),
                None => self.by_colour[&self.left_colours[node]].get(tried[depth]).copied(),
            };
            tried[depth] += 1;
            match candidate {
                Some(candidate) if self.fits(node, candidate) => {
                    self.image[node] = Some(candidate);
                    self.taken[candidate] = true;
                    depth += 1;
                }
                Some(_) => {}
                None if depth == 0 => return false,
                None => {
                    tried[depth] = 0;
                    depth -= 1;
                }
            }
        }
        true
    }

    fn fits(&self, node: usize, candidate: usize) -> bool {
        let agrees = |edge: &Edge| {
            self.budget.spend();
            let neighbour = edge.neighbour;
            let image = if neighbour == node { Some(candidate) } else { self.image[neighbour] };
            image.is_none_or(|image| {
                self.left.between(node, neighbour).eq(self.right.between(candidate, image))
            })
        };
        let edges = &self.left.edges[node];
        !self.taken[candidate]
            && self.left_colours[node] == self.right_colours[candidate]
            && self.left.classes[node] == self.right.classes[candidate]
            && edges.len() == self.right.edges[candidate].len()
            && edges.iter().dedup_by(|a, b| a.neighbour == b.neighbour).all(agrees)
    }
}
