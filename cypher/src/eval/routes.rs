//! The procedures that follow relationships, by enumeration.

use std::collections::BTreeSet;
use std::rc::Rc;

use gdbfuzz_graph::{Id, Relationship};

use super::procedure::{Names, Record, names, only_settings};
use super::val::{Entries, TIE, Trail, Val};
use super::{Eval, Run, unsupported};
use crate::ast::Direction;

const SETTINGS: [&str; 9] = [
    "sourceNode",
    "targetNode",
    "relTypes",
    "relDirection",
    "maxLen",
    "weightProp",
    "costProp",
    "maxCost",
    "pathCount",
];
/// Sums of smaller multiples of a quarter are exact in any order.
const HEAVIEST: f64 = 1e9;

struct Rules {
    target: Option<Id>,
    types: Names,
    direction: Direction,
    longest: usize,
    /// The keys of a relationship's weight and of its cost.
    keys: [Option<String>; 2],
    most_cost: f64,
}

#[derive(Clone)]
struct Route {
    trail: Trail,
    weight: f64,
    cost: f64,
}

impl Run<'_> {
    pub(super) fn lightest_paths(
        &mut self,
        settings: &Entries,
        has_target: bool,
    ) -> Eval<Vec<Record>> {
        only_settings(settings, &SETTINGS)?;
        let Some((source, count, rules)) = read(settings, has_target) else {
            return unsupported("these settings of a search for paths");
        };
        let rules = Rules { types: names(settings.get("relTypes"))?, ..rules };
        if rules.target == Some(source) {
            self.undetermined("engines differ on a path from a node to itself");
        }
        let trail = Trail { nodes: vec![source], relationships: Vec::new() };
        let mut routes = Vec::new();
        self.extend_route(&Route { trail, weight: 0.0, cost: 0.0 }, &rules, &mut routes)?;
        self.shuffle(&mut routes);
        routes.sort_by(|left, right| left.weight.total_cmp(&right.weight));
        Ok(self.lightest(&routes, count))
    }

    /// So many of the sorted routes, or for a count of 0 all that weigh least.
    fn lightest(&mut self, routes: &[Route], count: usize) -> Vec<Record> {
        let mut records = Vec::new();
        for equals in routes.chunk_by(|left, right| left.weight == right.weight) {
            let wanted = if count == 0 { equals.len() } else { count - records.len() };
            let open = |value: Val| if equals.len() > wanted { value.doubted(TIE) } else { value };
            // The manual breaks ties by cost, and then by length.
            if count == 0 && equals.iter().any(|route| rank(route) != rank(&equals[0])) {
                self.undetermined("paths of one weight may or may not count as equally light");
            }
            for Route { trail, weight, cost } in equals.iter().take(wanted) {
                let path = Val::Path(Rc::new(trail.clone()));
                records.push(vec![open(path), Val::Float(*weight), open(Val::Float(*cost))]);
            }
            if count == 0 || records.len() == count {
                break;
            }
        }
        records
    }

    fn extend_route(&mut self, route: &Route, rules: &Rules, found: &mut Vec<Route>) -> Eval<()> {
        let Trail { nodes, relationships } = &route.trail;
        if relationships.len() >= rules.longest {
            return Ok(());
        }
        for (link, next) in
            self.steps_from(nodes[nodes.len() - 1], rules.direction, &rules.types)?
        {
            if nodes.contains(&next) {
                continue;
            }
            let mut longer = route.clone();
            longer.trail.nodes.push(next);
            longer.trail.relationships.push(link.id);
            longer.weight += self.measure(&link, rules.keys[0].as_ref());
            longer.cost += self.measure(&link, rules.keys[1].as_ref());
            if longer.cost > rules.most_cost {
                continue;
            } else if rules.target != Some(next) {
                self.extend_route(&longer, rules, found)?;
            }
            if rules.target.is_none_or(|target| target == next) {
                self.push_row(found, longer)?;
            }
        }
        Ok(())
    }

    /// A relationship without the property counts as 1.
    fn measure(&mut self, link: &Relationship, key: Option<&String>) -> f64 {
        let Some(value) = key.and_then(|key| link.properties.get(key)) else { return 1.0 };
        let is_plain = |it: &f64| *it > 0.0 && *it < HEAVIEST && (it * 4.0).fract() == 0.0;
        Val::from(value).float().filter(is_plain).unwrap_or_else(|| {
            self.undetermined("a weight is no small positive number");
            1.0
        })
    }

    fn steps_from(
        &mut self,
        node: Id,
        direction: Direction,
        types: &Names,
    ) -> Eval<Vec<(Relationship, Id)>> {
        self.spend(1 + self.graph.relationships.len())?;
        let links = self.graph.relationships.values();
        let typed = links.filter(|link| types.iter().all(|types| types.contains(&link.kind)));
        let step = |link: &Relationship| Some((link.clone(), direction.far_end(link, node)?));
        Ok(typed.filter_map(|link| step(link)).collect())
    }

    /// One row with the other nodes that lie within `depth`, or none if there are none.
    pub(super) fn reach(&mut self, start: Id, depth: i64, types: &Names) -> Eval<Vec<Record>> {
        let (mut reached, mut frontier) = (BTreeSet::from([start]), vec![start]);
        for _ in 0..depth {
            self.spend(1)?;
            for node in std::mem::take(&mut frontier) {
                let steps = self.steps_from(node, Direction::Right, types)?.into_iter();
                frontier.extend(steps.map(|(_, next)| next).filter(|next| reached.insert(*next)));
            }
        }
        reached.remove(&start);
        if reached.is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![vec![self.bag(reached.into_iter().map(Val::Node).collect())]])
    }
}

fn rank(route: &Route) -> (f64, usize) {
    (route.cost, route.trail.nodes.len())
}

/// The source, the number of paths, and all the rules but the types.
fn read(settings: &Entries, has_target: bool) -> Option<(Id, usize, Rules)> {
    let node = |key: &str| if let Val::Node(id) = settings.get(key)? { Some(*id) } else { None };
    let count = |key: &str, usual: usize| match settings.get(key) {
        Some(Val::Int(count)) => usize::try_from(*count).ok(),
        other => other.is_none().then_some(usual),
    };
    let text = |key: &str| match settings.get(key) {
        Some(Val::Str(text)) => Some(Some(text.to_string())),
        other => other.is_none().then_some(None),
    };
    let direction = match text("relDirection")?.as_deref() {
        None | Some("outgoing") => Direction::Right,
        Some("incoming") => Direction::Left,
        Some("both") => Direction::Either,
        Some(_) => return None,
    };
    let rules = Rules {
        target: if has_target { Some(node("targetNode")?) } else { None },
        types: None,
        direction,
        longest: count("maxLen", usize::MAX).filter(|longest| *longest > 0)?,
        keys: [text("weightProp")?, text("costProp")?],
        most_cost: count("maxCost", usize::MAX)? as f64,
    };
    Some((node("sourceNode")?, count("pathCount", 1)?, rules))
}
