//! Histories of appends to lists, as in Elle (Kingsbury and Alvaro, VLDB 2021). A list shows the order
//! in which its writers came, and a read shows which of them came before it.

use std::collections::{BTreeMap, HashSet};

use gdbfuzz_graph::{Row, Value};
use itertools::Itertools;

use super::cycles::{self, Dependency, Kind};
use super::{CYCLES, DIRTY_READS, FRESH_READS, Judge, LOST_UPDATES, Verdict, anomaly, name};
use crate::concurrent::history::{Fate, Tick, integer};
use crate::concurrent::operation::Operation;

/// By their keys, without the 0 that each begins with.
type Lists = BTreeMap<i64, Vec<i64>>;

/// One list as one read saw it.
struct Sight {
    reader: usize,
    key: i64,
    /// Without the reader's own appends.
    items: Vec<i64>,
}

fn items(list: &Value) -> Option<Vec<i64>> {
    let all: Vec<i64> = match list {
        Value::List(items) => items.iter().map(integer).collect::<Option<_>>()?,
        Value::String(text) => {
            text.split(' ').map(|item| item.parse().ok()).collect::<Option<_>>()?
        }
        _ => return None,
    };
    Some(all.strip_prefix(&[0])?.into())
}

/// `None` unless each row is a list of its own.
fn lists_in(rows: &[Row]) -> Option<Lists> {
    let list = |row: &Row| Some((integer(row.first()?)?, items(row.get(1)?)?));
    rows.iter().map(list).collect::<Option<Lists>>().filter(|lists| lists.len() == rows.len())
}

fn shown(items: &[i64]) -> String {
    format!("[{}]", [&0].into_iter().chain(items).join(", "))
}

impl Judge<'_> {
    pub(super) fn lists(&mut self) -> Verdict {
        let Some(rows) = self.history.final_rows(&Operation::ReadAll) else { return Ok(()) };
        let sights = self.sights()?;
        let Some(last) = lists_in(rows) else {
            let reason = "The last read did not give each list once, with its first item.".into();
            return anomaly(LOST_UPDATES, "a list is broken at the end", &[], reason);
        };
        for (key, items) in &last {
            self.check_items(None, *key, items, Tick::MAX)?;
        }
        self.check_appends(&last)?;
        for sight in &sights {
            self.check_order(sight, last.get(&sight.key).map_or(&[], |items| items))?;
        }
        self.count(CYCLES);
        cycles::check(self.history, &self.dependencies(&sights, &last), self.isolation)
    }

    fn writer(&self, value: i64) -> usize {
        self.writers[&value].0
    }

    /// Judges each read by itself. A transaction that does not commit is promised only clean reads.
    fn sights(&mut self) -> Result<Vec<Sight>, super::Anomaly> {
        let mut sights = Vec::new();
        for (reader, attempt) in self.attempts() {
            let mut own = Lists::new();
            for (operation, rows, exchange) in attempt.answers() {
                if let Operation::Append { keys, value } = operation {
                    keys.iter().for_each(|key| own.entry(*key).or_default().push(*value));
                }
                let Operation::Read { keys } = operation else { continue };
                let lists =
                    lists_in(rows).filter(|lists| lists.keys().eq(keys.iter().sorted().dedup()));
                if lists.is_none() {
                    let got = rows.iter().map(|row| row.iter().join(" ")).join("; ");
                    let got = if rows.is_empty() { "no rows" } else { &got };
                    let reason =
                        format!("{} read the lists {keys:?}, and got: {got}.", name(reader));
                    anomaly(FRESH_READS, "a read does not give each list once", &[reader], reason)?;
                }
                for (key, items) in lists.unwrap_or_default() {
                    self.check_items(Some(reader), key, &items, exchange.answered)?;
                    let own = own.get(&key).map_or(&[][..], |own| own);
                    self.count(FRESH_READS);
                    match items.strip_suffix(own) {
                        Some(items) if attempt.fate == Fate::Committed => {
                            sights.push(Sight { reader, key, items: items.into() })
                        }
                        Some(_) => {}
                        None => {
                            let reason = format!(
                                "{} appended {own:?} to list {key}, and then read {}.",
                                name(reader),
                                shown(&items)
                            );
                            anomaly(
                                FRESH_READS,
                                "a transaction does not see its own append",
                                &[reader],
                                reason,
                            )?
                        }
                    }
                }
            }
        }
        Ok(sights)
    }

    fn check_items(
        &mut self,
        reader: Option<usize>,
        key: i64,
        items: &[i64],
        seen: Tick,
    ) -> Verdict {
        self.count(DIRTY_READS);
        let (mut met, place) = (HashSet::new(), format!("in list {key}"));
        for &item in items {
            self.may_see(reader, item, seen, &place)?;
            let (writer, operation) = self.writers[&item];
            if !operation.keys().contains(&key) || !met.insert(item) {
                let reason = format!(
                    "List {key} was {}, and {} did not append {item} to it so often.",
                    shown(items),
                    name(writer)
                );
                let all = Vec::from_iter([writer].into_iter().chain(reader));
                return anomaly(
                    LOST_UPDATES,
                    "a write takes effect twice, or in another place",
                    &all,
                    reason,
                );
            }
        }
        Ok(())
    }

    fn check_appends(&mut self, last: &Lists) -> Verdict {
        let kept: HashSet<_> = last
            .iter()
            .flat_map(|(key, items)| items.iter().map(move |item| (*key, *item)))
            .collect();
        for (writer, attempt) in
            self.attempts().filter(|(_, attempt)| attempt.fate != Fate::Aborted)
        {
            let appends = attempt.operations().filter_map(|it| {
                Some(it.keys().iter().copied().zip(std::iter::repeat(it.value()?)))
            });
            let (there, gone): (Vec<_>, Vec<_>) =
                appends.flatten().partition(|append| kept.contains(append));
            self.count(LOST_UPDATES);
            let Some(&(key, value)) = gone.first() else { continue };
            let items = last.get(&key).map_or(&[][..], |items| items);
            let what = format!("list {key} is {}, without its {value}", shown(items));
            if attempt.fate == Fate::Committed {
                // Those that ran beside it are the ones that can have overwritten it.
                let overlaps = |other: &usize| attempt.overlaps(&self.history.attempts[*other]);
                let others = items.iter().map(|item| self.writer(*item)).filter(|it| *it != writer);
                return self.lost(
                    self.writers[&value],
                    &Vec::from_iter(others.filter(overlaps).unique()),
                    &what,
                );
            } else if let Some((kept, _)) = there.first() {
                let reason = format!(
                    "The commit of {} got no answer. It has changed list {kept}, but {what}.",
                    name(writer)
                );
                return anomaly(
                    LOST_UPDATES,
                    "only a part of a transaction takes effect",
                    &[writer],
                    reason,
                );
            }
        }
        Ok(())
    }

    /// A list only grows, so each read must be a start of the last one.
    fn check_order(&self, Sight { reader, key, items }: &Sight, last: &[i64]) -> Verdict {
        let read = format!("{} read {} in list {key}", name(*reader), shown(items));
        if let Some((at, item)) =
            items.iter().enumerate().find(|(at, item)| last.get(*at) != Some(item))
        {
            let reason =
                format!("{read}, and the list ended as {}, which does not begin so.", shown(last));
            let writers = [item].into_iter().chain(last.get(at)).map(|item| self.writer(*item));
            let all = Vec::from_iter(writers.chain([*reader]).unique());
            return anomaly(LOST_UPDATES, "a write that was read is lost or moved", &all, reason);
        }
        let Some(&next) = last.get(items.len()) else { return Ok(()) };
        let (writer, attempts) = (self.writer(next), &self.history.attempts);
        if attempts[writer].acknowledged() < attempts[*reader].began() {
            let reason = format!(
                "{read}. It began after {} had committed {next} to that list.",
                name(writer)
            );
            anomaly(
                FRESH_READS,
                "a read misses an append that was acknowledged before it",
                &[writer, *reader],
                reason,
            )
        } else if writer != *reader && items.last().is_some_and(|item| self.writer(*item) == writer)
        {
            let reason = format!(
                "{read}, which lacks the {next} that {} appended in the same transaction.",
                name(writer)
            );
            anomaly(
                DIRTY_READS,
                "a transaction reads an append that is not committed",
                &[writer, *reader],
                reason,
            )
        } else {
            Ok(())
        }
    }

    fn dependencies(&self, sights: &[Sight], last: &Lists) -> Vec<Dependency> {
        let mut all = Vec::new();
        for (&key, items) in last {
            for (earlier, &value) in items.iter().tuple_windows() {
                all.push(Dependency {
                    from: self.writer(*earlier),
                    to: self.writer(value),
                    kind: Kind::Overwrites,
                    key,
                    value,
                });
            }
        }
        for &Sight { reader, key, ref items } in sights {
            if let Some(&value) = items.last() {
                all.push(Dependency {
                    from: self.writer(value),
                    to: reader,
                    kind: Kind::Reads,
                    key,
                    value,
                });
            }
            if let Some(&value) = last.get(&key).and_then(|all| all.get(items.len())) {
                all.push(Dependency {
                    from: reader,
                    to: self.writer(value),
                    kind: Kind::Misses,
                    key,
                    value,
                });
            }
        }
        all.retain(|it| it.from != it.to);
        all
    }
}
