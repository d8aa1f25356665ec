//! Plainer forms of one operation.

use super::model::Model;
use super::operation::{Formula, Keys, Operation, Read};

/// A range is cut by up to so small a part of it. Finer cuts would each cost a run of a long history.
const FINEST_CUT: i64 = 8;
/// An answer of so many rows is plainer than a test of the keys.
const FEW_ROWS: usize = 2;

fn fewer_keys(keys: Keys) -> Vec<Keys> {
    let Keys { first, last, step } = keys;
    let mut all = vec![Keys::only(first), Keys::only(last), Keys { step: 1, ..keys }];
    for part in [2, FINEST_CUT] {
        let cut = keys.count() / part * step;
        all.extend([Keys { last: last - cut, ..keys }, Keys { first: first + cut, ..keys }]);
    }
    all.retain(|it| it.is_valid() && *it != keys);
    all
}

fn plainer_formulas(formula: &Formula) -> Vec<Formula> {
    let Formula { length, period, .. } = *formula;
    let mut all = vec![
        Formula { fails_at: formula.fails_at, ..Formula::plain(formula.column) },
        Formula { null_every: 0, ..formula.clone() },
        Formula { offset: 0, ..formula.clone() },
        Formula { offset: formula.offset.signum().abs(), ..formula.clone() },
        Formula { period: 0, ..formula.clone() },
        Formula { period: period.min(2), ..formula.clone() },
        Formula { length: 0, ..formula.clone() },
        Formula { length: length / 2, ..formula.clone() },
    ];
    all.retain(|it| it != formula);
    all
}

pub fn plainer(operation: &Operation) -> Vec<Operation> {
    let changed = |change: &dyn Fn(&mut Operation)| {
        let mut changed = operation.clone();
        change(&mut changed);
        changed
    };
    let mut all = vec![changed(&|it| match it {
        Operation::Load { is_bulk, .. } | Operation::Fan { is_bulk, .. } => *is_bulk = false,
        Operation::AddColumn { default, .. } => *default = None,
        _ => {}
    })];
    for keys in operation.keys().map(fewer_keys).unwrap_or_default() {
        all.push(changed(&|it| it.keys_mut().into_iter().for_each(|own| *own = keys)));
    }
    for (at, value) in operation.values().iter().enumerate() {
        all.push(changed(&|it| {
            if let Operation::Load { values, .. }
            | Operation::Fan { values, .. }
            | Operation::Sprout { values, .. } = it
            {
                values.remove(at);
            }
        }));
        for formula in plainer_formulas(value) {
            all.push(changed(&|it| it.values_mut()[at] = formula.clone()));
        }
    }
    if let Operation::Declare { table, columns } = operation {
        let without = |at| [&columns[..at], &columns[at + 1..]].concat();
        all.extend(
            (0..columns.len()).map(|at| Operation::Declare { table: *table, columns: without(at) }),
        );
    }
    all.retain(|it| it != operation);
    all
}

/// Reads of fewer rows and columns. No key is above `greatest`.
pub fn narrower(read: &Read, greatest: i64, model: &Model) -> Vec<Read> {
    let is_short = |read: &Read| model.answer(read).len() <= FEW_ROWS;
    let mut all = vec![
        // Plain rows show the most, so a count or a search is kept only if the fault needs it.
        Read { columns: Some(read.columns.clone().unwrap_or_default()), ..read.clone() },
        Read { filter: None, ..read.clone() },
        Read { scans: read.keys.is_some(), ..read.clone() },
    ];
    all.extend(Some(Read { keys: None, scans: false, ..read.clone() }).filter(is_short));
    for at in 0..read.columns.as_ref().map_or(0, Vec::len) {
        let mut fewer = read.clone();
        if let Some(columns) = &mut fewer.columns {
            columns.remove(at);
        }
        all.push(fewer);
    }
    let Keys { first, last, .. } = read.keys.unwrap_or(Keys::between(0, greatest));
    if first < last && !is_short(read) {
        let (middle, scans) = (first.midpoint(last), read.scans || read.keys.is_none());
        for keys in [Keys::between(first, middle), Keys::between(middle + 1, last)] {
            all.push(Read { keys: Some(keys), scans, ..read.clone() });
        }
    }
    all.retain(|it| it != read);
    all
}
