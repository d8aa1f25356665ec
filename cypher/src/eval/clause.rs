//! Queries, and the clauses that read.

use gdbfuzz_graph::Value;

use super::folding::refer_to;
use super::project::Output;
use super::val::Val;
use super::{Eval, IDS, Row, Run, get};
use crate::Departure;
use crate::ast::*;
use crate::check::importing_with;

impl<'q> Run<'q> {
    /// The rows of a whole statement.
    pub(super) fn statement(
        &mut self,
        query: &'q Query,
        columns: &[String],
    ) -> Eval<Vec<Vec<Value>>> {
        let output = self.query(query, &Row::new(), |_| Row::new())?;
        self.open.ordered = output.ordered;
        let Some((uncut, chosen)) = output.uncut else { return self.table(&output.rows, columns) };
        let uncut = self.table(&uncut, columns)?;
        let rows = uncut[chosen].to_vec();
        self.open.uncut = Some(uncut);
        Ok(rows)
    }

    /// The values of a returned row are in the order of its columns.
    fn table(&mut self, rows: &[Row], columns: &[String]) -> Eval<Vec<Vec<Value>>> {
        let rows = rows.iter().filter(|_| !columns.is_empty());
        let shows_ids = self.departs(Departure::NestedElementsAreIds);
        let mut exported = |(_, value): &(&str, Val)| {
            if shows_ids && !value.is_element() && value.holds(&Val::is_element) {
                self.undetermined(IDS);
            }
            self.exported(value)
        };
        rows.map(|row| row.iter().map(&mut exported).collect()).collect()
    }

    /// `kept` holds the outer variables that no WITH drops, and `start` gives a branch's first row.
    pub(super) fn query(
        &mut self,
        query: &'q Query,
        kept: &Row<'q>,
        start: impl Fn(&'q [Clause]) -> Row<'q>,
    ) -> Eval<Output<'q>> {
        if let [only] = &query.branches[..] {
            return self.clauses(only, start(only), kept);
        }
        let union = |run: &mut Self, is_watched: bool| {
            let mut rows: Vec<Row> = Vec::new();
            for branch in &query.branches {
                if is_watched {
                    run.next_turn();
                }
                for mut row in run.clauses(branch, start(branch), kept)?.rows {
                    let first = rows.first().map_or(&[][..], |first| first);
                    row.sort_by_key(|(name, _)| first.iter().position(|(own, _)| own == name));
                    run.push_row(&mut rows, row)?;
                }
            }
            Ok(rows)
        };
        let mut rows = if query.writes() {
            let rows = self.watched(true, |run| union(run, true))?;
            if rows.iter().flatten().any(|(_, value)| value.holds(&Val::is_element)) {
                self.undetermined("a UNION returns elements that it may also write");
            }
            rows
        } else {
            union(self, false)?
        };
        self.shuffle(&mut rows);
        if !query.union_all {
            rows = self.distinct(rows)?;
        }
        Ok(Output::of(rows))
    }

    pub(super) fn clauses(
        &mut self,
        clauses: &'q [Clause],
        start: Row<'q>,
        kept: &Row<'q>,
    ) -> Eval<Output<'q>> {
        let mut rows = vec![start];
        for (position, clause) in clauses.iter().enumerate() {
            // A search for vectors gives the nearest first.
            if !clauses[..position].last().is_some_and(Clause::searches_vectors) {
                self.shuffle(&mut rows);
            }
            rows = match clause {
                Clause::Return(projection) => return self.project(projection, None, rows, kept),
                Clause::With { projection, filter } => {
                    let mut rows = self.project(projection, filter.as_ref(), rows, kept)?.rows;
                    if !kept.is_empty() {
                        rows.iter_mut().for_each(|row| drop(row.splice(..0, kept.iter().cloned())));
                    }
                    rows
                }
                Clause::Match(clause) => self.match_clause(clause, &clauses[position..], rows)?,
                Clause::Unwind { list, variable } => self.unwind(list, variable, rows)?,
                Clause::Call { imports, body, mode } if body.writes() => self
                    .watched(true, |run| {
                        run.call_subquery((imports.as_ref(), *mode), body, rows, true)
                    })?,
                Clause::Call { imports, body, mode } => {
                    self.call_subquery((imports.as_ref(), *mode), body, rows, false)?
                }
                Clause::When { arms, otherwise } => {
                    let mut row = rows.pop().unwrap_or_default();
                    for (test, body) in arms {
                        if self.passes(Some(test), &mut row)? {
                            return self.query(body, &row, |_| row.clone());
                        }
                    }
                    let Some(body) = otherwise else { return Ok(Output::of(Vec::new())) };
                    return self.query(body, &row, |_| row.clone());
                }
                Clause::Finish => Vec::new(),
                Clause::Procedure { call, filter } => self.invoke(call, filter.as_ref(), rows)?,
                Clause::LoadCsv { has_headers, url, variable } => {
                    self.load_csv((*has_headers, url, variable), rows)?
                }
                update => self.update(update, rows)?,
            };
        }
        Ok(Output::of(rows))
    }

    fn match_clause(
        &mut self,
        clause: &'q Match,
        onwards: &[Clause],
        rows: Vec<Row<'q>>,
    ) -> Eval<Vec<Row<'q>>> {
        let mut output = Vec::new();
        for mut row in rows {
            let is_used =
                |variable: &str| get(&row, variable).is_some() || refer_to(onwards, variable);
            let matches = self.matches_in(
                clause.mode,
                &clause.patterns,
                clause.filter.as_ref(),
                Some(&is_used),
                &row,
            )?;
            if matches.is_empty() && clause.optional {
                for pattern in &clause.patterns {
                    pattern.variables(&mut |name, _| {
                        if get(&row, name).is_none() {
                            row.push((name, Val::Null));
                        }
                    });
                }
                self.push_row(&mut output, row)?;
            }
            for mut found in matches {
                found.retain(|(name, _)| *name != super::pattern::PATH);
                self.push_row(&mut output, found)?;
            }
        }
        Ok(output)
    }

    fn unwind(
        &mut self,
        list: &'q Expr,
        variable: &'q str,
        rows: Vec<Row<'q>>,
    ) -> Eval<Vec<Row<'q>>> {
        let mut output = Vec::new();
        for mut row in rows {
            let list = self.eval(list, &mut row)?;
            let items = match &list {
                Val::Null if self.departs(Departure::UnwindKeepsNull) => {
                    std::slice::from_ref(&list)
                }
                Val::Null => &[],
                Val::List(items, _) => &items[..],
                _ if self.departs(Departure::UnwindNeedsList) => &[],
                single => std::slice::from_ref(single),
            };
            for item in items {
                let next = row.iter().cloned().chain([(variable, item.clone())]).collect();
                self.push_row(&mut output, next)?;
            }
        }
        Ok(output)
    }

    fn call_subquery(
        &mut self,
        (imports, mode): (Option<&'q Imports>, CallMode),
        body: &'q Query,
        rows: Vec<Row<'q>>,
        is_watched: bool,
    ) -> Eval<Vec<Row<'q>>> {
        let mut output = Vec::new();
        for row in rows {
            if is_watched {
                self.next_turn();
            }
            let is_imported = |name: &str| match imports {
                None => false,
                Some(Imports::All) => true,
                Some(Imports::Named(names)) => names.iter().any(|each| each == name),
            };
            let kept: Row = row.iter().filter(|(name, _)| is_imported(name)).cloned().collect();
            let start =
                |branch: &[Clause]| match imports.is_none() && importing_with(branch).is_some() {
                    true => row.clone(),
                    false => kept.clone(),
                };
            let mut returned = self.query(body, &kept, start)?.rows;
            if returned.is_empty() && mode == CallMode::Optional {
                let names = body.returned_names().unwrap_or_default();
                returned.push(names.into_iter().map(|name| (name, Val::Null)).collect());
            }
            if !body.returns() {
                self.push_row(&mut output, row)?;
                continue;
            }
            for more in returned {
                self.push_row(&mut output, row.iter().cloned().chain(more).collect())?;
            }
        }
        Ok(output)
    }
}
