//! What is particular to graphs: merges of one key, relationships to nodes that are being deleted,
//! and an index that is built while others write.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use gdbfuzz_graph::Row;
use gdbfuzz_language::Isolation;
use itertools::Itertools;

use super::{FRESH_READS, Judge, LINKS, LOST_UPDATES, MERGES, SEARCHES, Verdict, anomaly, name};
use crate::concurrent::history::{Fate, Tick, integer};
use crate::concurrent::operation::{GROUPS, Operation, group_of};

/// A cell that is no number, such as the key of a node that is gone, is given as this.
const NO_NUMBER: i64 = i64::MIN;

fn cell(row: &Row, column: usize) -> i64 {
    row.get(column).and_then(integer).unwrap_or(NO_NUMBER)
}

fn pairs(rows: &[Row]) -> Vec<(i64, i64)> {
    rows.iter().map(|row| (cell(row, 0), cell(row, 1))).sorted().collect()
}

fn keys(rows: &[Row]) -> Vec<i64> {
    rows.iter().map(|row| cell(row, 0)).sorted().collect()
}

impl Judge<'_> {
    fn writers_of(&self, values: impl IntoIterator<Item = i64>) -> Vec<usize> {
        values.into_iter().filter_map(|value| Some(self.writers.get(&value)?.0)).unique().collect()
    }

    pub(super) fn merges(&mut self) -> Verdict {
        let Some(rows) = self.history.final_rows(&Operation::Merged) else { return Ok(()) };
        let last: BTreeMap<_, _> = pairs(rows).into_iter().into_group_map().into_iter().collect();
        for (key, values) in &last {
            if values.len() > 1 {
                let reason = format!(
                    "At the end the key {key} has a node for each of the values {values:?}."
                );
                return anomaly(
                    MERGES,
                    "two merges make two nodes with one key",
                    &self.writers_of(values.clone()),
                    reason,
                );
            }
            self.may_see(None, values[0], Tick::MAX, &format!("on the node {key}"))?;
        }
        for (merger, attempt) in self.committed() {
            for (operation, rows, exchange) in attempt.answers() {
                let &Operation::Merge { key, .. } = operation else { continue };
                self.count(MERGES);
                let got = keys(rows);
                for value in got.iter().filter(|value| **value != NO_NUMBER) {
                    self.may_see(
                        Some(merger),
                        *value,
                        exchange.answered,
                        &format!("on the node {key}"),
                    )?;
                }
                match last.get(&key) {
                    None => {
                        return self.lost(
                            (merger, operation),
                            &[],
                            &format!("the node {key} that it merged is not there"),
                        );
                    }
                    Some(kept) if *kept != got => {
                        let values = rows.iter().flatten().join(", ");
                        let reason = format!(
                            "{} merged the key {key} and got [{values}], but the node has {}.",
                            name(merger),
                            kept[0]
                        );
                        let all = Vec::from_iter(
                            self.writers_of([kept.clone(), got].concat())
                                .into_iter()
                                .chain([merger])
                                .unique(),
                        );
                        return anomaly(
                            MERGES,
                            "a merge does not get the node that has its key",
                            &all,
                            reason,
                        );
                    }
                    Some(_) => {}
                }
            }
        }
        Ok(())
    }

    pub(super) fn links(&mut self) -> Verdict {
        let ends = [false, true]
            .map(|from_hub| self.history.final_rows(&Operation::Links { from_hub }).map(pairs));
        let (Some(survivors), [Some(outgoing), Some(mut incoming)]) =
            (self.history.final_rows(&Operation::Survivors), ends)
        else {
            return Ok(());
        };
        let survivors = BTreeSet::from_iter(keys(survivors));
        let mut deleters = HashMap::<i64, Vec<usize>>::new();
        for (at, attempt) in self.attempts() {
            for operation in
                attempt.operations().filter(|it| matches!(it, Operation::Delete { .. }))
            {
                deleters.entry(operation.keys()[0]).or_default().push(at);
            }
        }
        let involved = |value: i64| {
            let key = self.writers.get(&value).and_then(|(_, operation)| operation.keys().first());
            [
                self.writers_of([value]),
                key.and_then(|key| deleters.get(key)).cloned().unwrap_or_default(),
            ]
            .concat()
        };
        // To a deletion that runs beside it, a new relationship is a phantom, which this level allows.
        if self.isolation == Isolation::RepeatableRead {
            let attempts = &self.history.attempts;
            incoming.retain(|(_, value)| {
                let Some((linker, link)) = self.writers.get(value) else { return true };
                // The row may lack the key, which went with the node.
                let Some(key) = link.keys().first() else { return true };
                let is_beside = |at: &usize| {
                    attempts[*at].fate != Fate::Aborted
                        && attempts[*at].overlaps(&attempts[*linker])
                        && at != linker
                };
                survivors.contains(key)
                    || !deleters.get(key).is_some_and(|all| all.iter().any(is_beside))
            });
        }
        if let Some(&(_, value)) = incoming.iter().find(|(key, _)| !survivors.contains(key)) {
            let reason = format!(
                "At the end the hub has the relationship {value}, and its other node is deleted."
            );
            return anomaly(LINKS, "a relationship outlives its node", &involved(value), reason);
        }
        let uneven = outgoing
            .iter()
            .zip_longest(&incoming)
            .find(|pair| pair.as_ref().both().is_none_or(|(one, other)| one != other));
        if let Some(&(key, value)) = uneven.map(|pair| pair.reduce(Ord::min)) {
            let reason = format!(
                "At the end the relationship {value} of the node {key} is there from one end only."
            );
            return anomaly(
                LINKS,
                "a relationship is there from one end only",
                &involved(value),
                reason,
            );
        }
        for &(key, value) in &incoming {
            self.may_see(None, value, Tick::MAX, &format!("on a relationship of the node {key}"))?;
        }
        let kept = HashSet::<(i64, i64)>::from_iter(incoming.iter().copied());
        for (at, attempt) in self.committed() {
            for (operation, rows, _) in attempt.answers() {
                let key = operation.keys().first().copied().unwrap_or_default();
                let deleters = deleters.get(&key).map_or(&[][..], |all| all);
                let may_be_deleted =
                    deleters.iter().any(|it| self.history.attempts[*it].fate != Fate::Aborted);
                let what = match *operation {
                    Operation::Delete { .. } if survivors.contains(&key) => {
                        format!("the node {key} that it deleted is there")
                    }
                    Operation::Link { value, .. }
                        if !rows.is_empty()
                            && survivors.contains(&key)
                            && !kept.contains(&(key, value)) =>
                    {
                        format!("the node {key} lacks its relationship {value}")
                    }
                    Operation::Link { .. } if !survivors.contains(&key) && !may_be_deleted => {
                        format!("the node {key} is gone, though no deletion of it was committed")
                    }
                    _ => {
                        self.count(LINKS);
                        continue;
                    }
                };
                return self.lost((at, operation), deleters, &what);
            }
        }
        Ok(())
    }

    pub(super) fn searches(&mut self) -> Verdict {
        let mut scanned = HashSet::new();
        for group in 0..GROUPS {
            let last = [Operation::Scan { group }, Operation::Search { group }]
                .map(|it| self.history.final_rows(&it).map(keys));
            let [Some(all), Some(found)] = last else { return Ok(()) };
            self.count(SEARCHES);
            if all != found {
                let [ours, theirs] =
                    [&all, &found].map(|keys| BTreeSet::from_iter(keys.iter().copied()));
                let odd = Vec::from_iter(ours.symmetric_difference(&theirs).copied().take(5));
                let reason = format!(
                    "At the end a search for the group {group} finds {} nodes, and a scan {}. They differ in the keys {odd:?}.",
                    found.len(),
                    all.len()
                );
                return anomaly(
                    SEARCHES,
                    "an index disagrees with a scan",
                    &self.touching(&odd),
                    reason,
                );
            }
            for &key in all.iter().filter(|key| **key > 0) {
                self.may_see(None, key, Tick::MAX, "among the nodes")?;
                scanned.insert(key);
            }
        }
        // By group, each committed insertion with when it was acknowledged, the earliest first.
        let mut inserted = HashMap::<i64, BTreeSet<(Tick, i64)>>::new();
        for (_, attempt) in self.committed() {
            for value in attempt
                .operations()
                .filter(|it| matches!(it, Operation::Insert { .. }))
                .filter_map(Operation::value)
            {
                self.count(LOST_UPDATES);
                if !scanned.contains(&value) {
                    return self.lost(
                        self.writers[&value],
                        &[],
                        &format!("its node {value} is not there"),
                    );
                }
                inserted
                    .entry(group_of(value))
                    .or_default()
                    .insert((attempt.acknowledged(), value));
            }
        }
        self.check_each_search(&inserted)
    }

    /// It stops at the first insertion that a search lacks, so it takes no longer than the rows took to read.
    fn check_each_search(&mut self, inserted: &HashMap<i64, BTreeSet<(Tick, i64)>>) -> Verdict {
        for (reader, attempt) in self.attempts() {
            let mut own = Vec::new();
            for (operation, rows, exchange) in attempt.answers() {
                own.extend(operation.value());
                let &Operation::Search { group } = operation else { continue };
                self.count(SEARCHES);
                let found = HashSet::<i64>::from_iter(keys(rows));
                for key in keys(rows) {
                    self.may_see(
                        Some(reader),
                        key,
                        exchange.answered,
                        &format!("in the group {group}"),
                    )?;
                }
                let earlier = inserted
                    .get(&group)
                    .into_iter()
                    .flat_map(|all| all.range(..(attempt.began(), 0)));
                let mut due = earlier
                    .map(|(_, value)| value)
                    .chain(own.iter().filter(|it| group_of(**it) == group));
                if let Some(&missed) = due.find(|value| !found.contains(value)) {
                    let writer = self.writers[&missed].0;
                    let (words, why) = match writer == reader {
                        true => (
                            "a search misses a node of its own transaction",
                            "it had made itself".into(),
                        ),
                        false => (
                            "a search misses a node that was acknowledged before it",
                            format!("{} had committed before it began", name(writer)),
                        ),
                    };
                    let reason = format!(
                        "{} searched the group {group} and missed the node {missed}, which {why}.",
                        name(reader)
                    );
                    let all = Vec::from_iter(
                        self.touching(&[missed]).into_iter().chain([reader]).unique(),
                    );
                    return anomaly(FRESH_READS, words, &all, reason);
                }
            }
        }
        Ok(())
    }

    /// The transactions that built the index, or wrote one of these nodes.
    fn touching(&self, keys: &[i64]) -> Vec<usize> {
        let touches = |operation: &Operation| {
            *operation == Operation::BuildIndex
                || operation.value().iter().chain(operation.keys()).any(|it| keys.contains(it))
        };
        self.attempts()
            .filter(|(_, attempt)| attempt.operations().any(touches))
            .map(|(at, _)| at)
            .collect()
    }
}
