//! MERGE. A row sees what earlier rows made, so the outcome is the same in every order only if
//! rows that match the same new elements would have made the very same ones.

use itertools::Itertools;

use super::compare::identical;
use super::val::Val;
use super::{ErrorKind, Eval, Row, Run, failure, get, unsupported};
use crate::Departure;
use crate::ast::*;

const ORDER: &str = "MERGE depends on the order of rows";

/// A row's twin is looked for among so many, which keeps a large batch cheap.
const TWINS_SOUGHT: usize = 32;

/// What one row did.
struct Attempt<'q> {
    row: Row<'q>,
    /// The bound nodes and the properties that it asked for, and what its actions use.
    request: Val,
    matches_before: usize,
    matches: usize,
    created: bool,
}

impl<'q> Run<'q> {
    pub(super) fn merge(&mut self, clause: &'q Clause, rows: Vec<Row<'q>>) -> Eval<Vec<Row<'q>>> {
        let Clause::Merge { pattern, on_create, on_match } = clause else {
            return unsupported("this clause");
        };
        let patterns = std::slice::from_ref(pattern);
        let several = rows.len() > 1;
        let mut attempts = Vec::new();
        for mut row in rows {
            let request = self.request(clause, pattern, &mut row)?;
            let matches_before =
                if several { self.matches_of(patterns, None, None, &row)?.len() } else { 0 };
            attempts.push(Attempt { row, request, matches_before, matches: 1, created: false });
        }
        let scans = clause.any(|part| matches!(part, Part::Expr(it) if it.searches_graph()));
        // Rows that ask for the same and act alike have one order, so they share a turn.
        let twin = |at: usize| {
            let mut earlier = attempts[..at].iter().take(TWINS_SOUGHT);
            earlier.position(|it| identical(&it.request, &attempts[at].request)).unwrap_or(at)
        };
        let turns = (0..attempts.len()).map(twin).collect_vec();
        let mut output = Vec::new();
        self.watched(scans, |run| {
            for (attempt, turn) in attempts.iter_mut().zip(turns) {
                run.take_turn(turn);
                let mut found = run.matches_of(patterns, None, Some(&|_| false), &attempt.row)?;
                attempt.created = found.is_empty();
                if attempt.created {
                    let mut row = attempt.row.clone();
                    run.create(pattern, &mut row)?;
                    found.push(row);
                }
                attempt.matches = found.len();
                run.set_all(if attempt.created { on_create } else { on_match }, &mut found)?;
                found.into_iter().try_for_each(|row| run.push_row(&mut output, row))?;
            }
            Ok(())
        })?;
        if several && attempts.iter().any(|attempt| attempt.created) {
            self.check_order(patterns, &attempts)?;
        }
        Ok(output)
    }

    fn check_order(&mut self, patterns: &'q [Pattern], attempts: &[Attempt<'q>]) -> Eval<()> {
        for attempt in attempts {
            self.spend(attempts.len() / 8)?;
            let has_twin = || {
                attempts
                    .iter()
                    .any(|other| other.created && identical(&other.request, &attempt.request))
            };
            let is_explained = attempt.created
                || attempt.matches == attempt.matches_before
                || (attempt.matches == 1 && has_twin());
            if !is_explained
                || self.matches_of(patterns, None, None, &attempt.row)?.len() != attempt.matches
            {
                self.undetermined(ORDER);
            }
        }
        Ok(())
    }

    fn request(&mut self, clause: &Clause, pattern: &'q Pattern, row: &mut Row<'q>) -> Eval<Val> {
        let mut request = Vec::new();
        let links = pattern.hops.iter().filter_map(|hop| match &hop.segment {
            Segment::Relationship(link) => Some(&link.properties),
            Segment::Quantified { .. } => None,
        });
        for map in pattern.nodes().map(|node| &node.properties).chain(links) {
            for value in self.given_entries(map.as_ref(), row)?.into_values() {
                let matches_nan = self.departs(Departure::NanIsGreatest);
                if value.is_null() || (value.holds(&Val::is_nan) && !matches_nan) {
                    return failure(ErrorKind::SemanticError, "MERGE cannot match on null or NaN");
                }
                request.push(value);
            }
        }
        for names in pattern.parts().into_iter().filter_map(Part::dynamic_names) {
            request.push(self.eval(names, row)?);
        }
        let ends = pattern.nodes().filter_map(|node| node.variable.as_deref());
        let used = row.iter().map(|(name, _)| *name).filter(|name| actions_use(clause, name));
        request.extend(ends.chain(used.collect_vec()).filter_map(|name| get(row, name).cloned()));
        Ok(Val::list(request))
    }
}

fn actions_use(clause: &Clause, name: &str) -> bool {
    let Clause::Merge { on_create, on_match, .. } = clause else { return false };
    let uses = |expr: &Expr| expr.mentions(|other| other == name);
    on_create.iter().chain(on_match).any(|item| match item {
        SetItem::Property { target, value, .. } => uses(target) || uses(value),
        SetItem::Replace { variable, value }
        | SetItem::Update { variable, value }
        | SetItem::DynamicLabels { variable, names: value } => variable == name || uses(value),
        SetItem::Labels { variable, .. } => variable == name,
    })
}
