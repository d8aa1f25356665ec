//! Shorter histories, with smaller amounts.

use gdbfuzz_case::{Statement, Step, Transaction};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_language::{Pass, Scenario, Traits};
use itertools::Itertools;

use super::history::{Entry, History};
use super::operation::{Column, Formula, Operation, Read};
use super::plainer::{narrower, plainer};
use super::traits::{BULK_LOAD, LOOKUP, ROLLBACK, TRANSACTION, name_of, setup_traits, type_name};

/// A scenario as entries. Its subject is the last, unless it has none.
#[derive(Clone, PartialEq)]
struct Draft {
    entries: Vec<Entry>,
    has_subject: bool,
}

impl Draft {
    fn of(Scenario { setup, subject }: &Scenario) -> Option<Draft> {
        let (mut entries, has_subject) = (Entry::all_in(setup)?, !subject.text.is_empty());
        if has_subject {
            entries.push(Entry::of(&subject.clone().into())?);
        }
        Some(Draft { entries, has_subject })
    }

    fn setup_length(&self) -> usize {
        self.entries.len() - usize::from(self.has_subject)
    }

    fn subject(&self) -> Option<&Operation> {
        self.entries[self.setup_length()..].first()?.operation()
    }

    fn scenario(&self, dialect: &AnyDialect) -> Option<Scenario> {
        let (setup, subject) = self.entries.split_at(self.setup_length());
        let mut history = History::of(dialect, setup);
        let length = history.steps.len();
        let subject = match subject.first() {
            Some(entry) if history.add(entry) => history.steps[length].subjects().pop()?,
            // The step that is to follow is a reopening or the like, which ends any transaction.
            None if !history.is_in_transaction() => Statement::default(),
            _ => return None,
        };
        history.steps.truncate(length);
        Some(Scenario { setup: history.steps, subject })
    }

    fn without(&self, is_gone: impl Fn(usize, &Entry) -> bool) -> Draft {
        let kept = self
            .entries
            .iter()
            .enumerate()
            .filter(|(at, it)| *at >= self.setup_length() || !is_gone(*at, it));
        Draft { entries: kept.map(|(_, entry)| entry.clone()).collect(), ..*self }
    }

    fn with(&self, at: usize, operation: Operation) -> Draft {
        let mut draft = self.clone();
        draft.entries[at] = Entry::Operation(operation);
        draft
    }

    fn changed(&self, mut change: impl FnMut(&mut Operation)) -> Draft {
        let mut draft = self.clone();
        for entry in &mut draft.entries {
            if let Entry::Operation(operation) = entry {
                change(operation);
            }
        }
        draft
    }

    /// The places of each transaction's first and last entry, and how it ends.
    fn transactions(&self) -> Vec<(usize, usize, Transaction)> {
        let marks = self.entries.iter().enumerate().filter_map(|(at, entry)| match entry {
            Entry::Transaction(action) => Some((at, *action)),
            _ => None,
        });
        marks.tuples().map(|((begin, _), (end, ending))| (begin, end, ending)).collect()
    }

    fn without_rollbacks(&self) -> Draft {
        let mut undone = self.transactions();
        undone.retain(|(.., ending)| *ending == Transaction::Rollback);
        self.without(|at, _| undone.iter().any(|(begin, end, _)| (begin..=end).contains(&&at)))
    }

    fn without_column(&self, column: Column) -> Draft {
        self.changed(|operation| match operation {
            Operation::Declare { columns, .. }
            | Operation::Read(Read { columns: Some(columns), .. }) => {
                columns.retain(|it| *it != column)
            }
            Operation::Load { values, .. }
            | Operation::Fan { values, .. }
            | Operation::Sprout { values, .. } => values.retain(|it| it.column != column),
            _ => {}
        })
        .without(|_, entry| {
            entry.operation().is_some_and(|it| it.values().iter().any(|it| it.column == column))
        })
    }

    /// Where a fault needs some column and not this one, every case then has the same.
    fn with_integers_for(&self, column: Column) -> Draft {
        let replace = |it: &mut Column| *it = if *it == column { Column::Integer } else { *it };
        let retype = |it: &mut Formula| {
            it.length = if it.column == column { 0 } else { it.length };
            replace(&mut it.column);
        };
        self.without_column(Column::Integer).changed(|operation| {
            operation.values_mut().iter_mut().for_each(retype);
            match operation {
                Operation::Declare { columns, .. } => columns.iter_mut().for_each(replace),
                Operation::AddColumn { column, .. } | Operation::DropColumn { column, .. } => {
                    replace(column)
                }
                Operation::CreateIndex(index) | Operation::DropIndex(index) => {
                    replace(&mut index.column)
                }
                Operation::Read(Read { columns, filter, .. }) => {
                    columns.iter_mut().flatten().for_each(replace);
                    filter.iter_mut().for_each(|filter| retype(&mut filter.value));
                }
                _ => {}
            }
        })
    }

    /// Gives every key a new number. `place` never falls, and a range goes if none of its keys is left.
    fn renumbered(&self, place: impl Fn(i64) -> i64) -> Draft {
        let draft = self.changed(|operation| {
            let first = operation.keys().map_or(0, |keys| keys.first);
            if let Some(keys) = operation.keys_mut() {
                (keys.first, keys.last) = (place(keys.first), place(keys.last + 1) - 1);
            }
            let last = operation.keys().map_or(0, |keys| keys.last);
            for trap in operation.values_mut().iter_mut().filter_map(|it| it.fails_at.as_mut()) {
                *trap = place(*trap).min(last);
            }
            match operation {
                Operation::Fan { hub, .. } => *hub = place(*hub),
                Operation::Sprout { shift, .. } => *shift = place(first + *shift) - place(first),
                Operation::Read(Read { filter: Some(filter), .. }) => {
                    filter.key = place(filter.key)
                }
                _ => {}
            }
        });
        draft.without(|_, entry| {
            entry.operation().and_then(Operation::keys).is_some_and(|it| !it.is_valid())
        })
    }

    /// The keys at which any range begins or ends, or at which anything else happens.
    fn landmarks(&self) -> Vec<i64> {
        let mut marks = vec![0];
        for operation in self.entries.iter().filter_map(Entry::operation) {
            let keys = operation.keys().into_iter().flat_map(|keys| [keys.first, keys.last + 1]);
            marks.extend(keys.clone());
            let mut singles =
                Vec::from_iter(operation.values().iter().filter_map(|it| it.fails_at));
            match operation {
                Operation::Fan { hub, .. } => singles.push(*hub),
                Operation::Sprout { shift, .. } => marks.extend(keys.map(|key| key + shift)),
                Operation::Read(Read { filter: Some(filter), .. }) => singles.push(filter.key),
                _ => {}
            }
            marks.extend(singles.into_iter().flat_map(|key| [key, key + 1]));
        }
        marks.into_iter().sorted().dedup().collect()
    }

    /// The same ranges, overlapping in the same way, with up to `most` keys between two landmarks.
    fn squeezed(&self, most: i64) -> Draft {
        let marks = self.landmarks();
        self.renumbered(|key| {
            let gaps = marks.iter().tuple_windows().take_while(|(start, _)| **start < key);
            gaps.map(|(start, end)| (end.min(&key) - start).min(most)).sum()
        })
    }

    fn smaller_amounts(&self) -> Vec<Draft> {
        let longest = self
            .landmarks()
            .iter()
            .tuple_windows()
            .map(|(start, end)| end - start)
            .max()
            .unwrap_or(0);
        let limits =
            [1, 2, 8, 70, longest / 2].into_iter().filter(|most| (1..longest).contains(most));
        limits.map(|most| self.squeezed(most)).collect()
    }

    /// The runs of the setup, as in delta debugging. The tables stay until the runs are single entries.
    fn without_run(&self, site: usize) -> Option<Draft> {
        let length = self.setup_length();
        let sizes =
            std::iter::successors(Some(length.div_ceil(2)), |it| (*it > 1).then(|| it.div_ceil(2)));
        let mut runs = sizes
            .filter(|size| *size > 0)
            .flat_map(|size| (0..length).step_by(size).rev().map(move |at| at..at + size));
        let run = runs.nth(site)?;
        let is_table = |entry: &Entry| matches!(entry, Entry::Operation(Operation::Declare { .. }));
        // One end of a transaction without the other would change what all the later entries mean.
        let is_split = |at: usize| {
            self.transactions().iter().any(|(begin, end, _)| {
                [begin, end].contains(&&at) && run.contains(begin) != run.contains(end)
            })
        };
        Some(self.without(|at, entry| {
            run.contains(&at) && (run.len() == 1 || !is_table(entry)) && !is_split(at)
        }))
    }

    fn plainer_entries(&self, at: usize) -> Vec<Draft> {
        let mut drafts = Vec::new();
        if let Some(operation) = self.entries[at].operation() {
            drafts.extend(plainer(operation).into_iter().map(|it| self.with(at, it)));
        }
        for (begin, end, _) in self.transactions().into_iter().filter(|(begin, ..)| *begin == at) {
            drafts.push(self.without(|at, _| (begin..=end).contains(&at)));
            drafts.push(self.without(|at, _| at == begin || at == end));
        }
        drafts
    }

    fn narrower_subjects(&self, dialect: &AnyDialect) -> Vec<Draft> {
        let Some(subject) = self.subject() else { return Vec::new() };
        let greatest = self.landmarks().pop();
        let subjects = match subject {
            Operation::Read(read) => {
                let model = History::of(dialect, &self.entries).model;
                narrower(read, greatest.unwrap_or(0), &model)
                    .into_iter()
                    .map(Operation::Read)
                    .collect()
            }
            write => plainer(write),
        };
        subjects.into_iter().map(|it| self.with(self.setup_length(), it)).collect()
    }
}

/// As [`gdbfuzz_language::Language::smaller`].
pub fn smaller(
    scenario: &Scenario,
    pass: Pass,
    site: usize,
    dialect: &AnyDialect,
) -> Option<Vec<Scenario>> {
    let draft = Draft::of(scenario)?;
    let drafts = match (pass, site) {
        // Small amounts make every later candidate quick.
        (Pass::History, 0) | (Pass::Graph, 0) => draft.smaller_amounts(),
        (Pass::History, 1) => {
            let needs = setup_traits(&scenario.setup).gentlest_first();
            return Some(
                needs.iter().filter_map(|need| repaired(scenario, need, dialect)).collect(),
            );
        }
        (Pass::History, _) => vec![draft.without_run(site - 2)?],
        (Pass::Clauses, 0) => draft.narrower_subjects(dialect),
        (Pass::Clauses, 1) => Column::VALUES.map(|column| draft.without_column(column)).into(),
        (Pass::Expressions, 0) => {
            Column::VALUES[1..].iter().map(|it| draft.with_integers_for(*it)).collect()
        }
        (Pass::Setup, _) => draft.plainer_entries(draft.setup_length().checked_sub(site + 1)?),
        _ => return None,
    };
    let scenarios = drafts.iter().filter(|it| **it != draft).filter_map(|it| it.scenario(dialect));
    Some(scenarios.filter(|it| it != scenario).collect())
}

/// As [`gdbfuzz_language::Language::repaired`].
pub fn repaired(scenario: &Scenario, need: &str, dialect: &AnyDialect) -> Option<Scenario> {
    let (draft, need) = (Draft::of(scenario)?, need.strip_prefix(Traits::EARLIER).unwrap_or(need));
    let mut typed = Column::VALUES.into_iter().filter(|column| type_name(*column) == Some(need));
    let draft = match need {
        ROLLBACK => draft.without_rollbacks(),
        TRANSACTION => {
            draft.without_rollbacks().without(|_, it| matches!(it, Entry::Transaction(_)))
        }
        Traits::MANY_ROWS => draft.squeezed(1),
        BULK_LOAD => draft.changed(|operation| {
            if let Operation::Load { is_bulk, .. } | Operation::Fan { is_bulk, .. } = operation {
                *is_bulk = false;
            }
        }),
        LOOKUP => draft.changed(|operation| {
            if let Operation::Read(read) = operation {
                (read.scans, read.filter) = (true, None);
            }
        }),
        _ if let Some(column) = typed.next() => draft.without_column(column),
        _ => {
            let steps = scenario.setup.iter().filter(|step| **step != Step::AwaitIndexes);
            let names = Vec::from_iter(steps.map(name_of));
            draft.without(|at, _| names[at].as_deref() == Some(need))
        }
    };
    draft.scenario(dialect).filter(|repaired| repaired != scenario)
}
