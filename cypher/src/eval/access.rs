//! Notices writes whose outcome depends on the order of rows.
//!
//! Work that may be done in any order is watched in turns. The outcome is open if one turn reads
//! what another changes, or if two turns write different values to one place.

use std::collections::BTreeMap;

use gdbfuzz_graph::{Id, Value};

use super::{Eval, Run};

/// Something that can be read and written. `None` stands for all keys, labels or types at once.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Property(Id, Option<String>),
    Label(Id, Option<String>),
    /// Whether an element is still there.
    Element(Id),
    /// Which nodes have a label.
    Nodes(Option<String>),
    /// Which relationships of a type a node has.
    Links(Id, Option<String>),
}

/// Who did something: one turn, or several.
#[derive(Clone, Copy, PartialEq)]
enum By {
    Turn(usize),
    Several,
}

#[derive(Default)]
struct Accesses {
    read: Option<By>,
    written: Option<By>,
    changed: bool,
    value: Option<Value>,
    values_differ: bool,
}

pub(super) struct Watch {
    turn: usize,
    /// MERGE works out for itself whether the elements that it makes depend on order.
    sees_new_elements: bool,
    places: BTreeMap<Place, Accesses>,
}

impl Watch {
    fn note(by: &mut Option<By>, turn: usize) {
        *by = Some(if by.is_none_or(|by| by == By::Turn(turn)) {
            By::Turn(turn)
        } else {
            By::Several
        });
    }

    fn has_conflict(&self) -> bool {
        self.places.values().any(|place| {
            let read_by_another = place.read.is_some()
                && (place.read != place.written || place.read == Some(By::Several));
            place.changed
                && (read_by_another || (place.values_differ && place.written == Some(By::Several)))
        })
    }
}

impl Run<'_> {
    /// Watches `work`, which calls `next_turn` between the parts of it whose order is open.
    pub(super) fn watched<T>(
        &mut self,
        sees_new_elements: bool,
        work: impl FnOnce(&mut Self) -> Eval<T>,
    ) -> Eval<T> {
        self.watches.push(Watch { turn: 0, sees_new_elements, places: BTreeMap::new() });
        let result = work(self);
        if self.watches.pop().is_some_and(|watch| watch.has_conflict()) {
            self.undetermined("a write depends on the order of rows");
        }
        result
    }

    pub(super) fn next_turn(&mut self) {
        if let Some(watch) = self.watches.last_mut() {
            watch.turn += 1;
        }
    }

    /// Goes on with a turn by its number, for work that is in a fixed order with that turn's.
    pub(super) fn take_turn(&mut self, turn: usize) {
        if let Some(watch) = self.watches.last_mut() {
            watch.turn = turn;
        }
    }

    pub(super) fn note_read(&mut self, place: impl Fn() -> Place) {
        for watch in &mut self.watches {
            Watch::note(&mut watch.places.entry(place()).or_default().read, watch.turn);
        }
    }

    /// `value` is None for a write that commutes with every other.
    pub(super) fn note_write(&mut self, place: Place, value: Option<&Value>, changed: bool) {
        for watch in &mut self.watches {
            let accesses = watch.places.entry(place.clone()).or_default();
            Watch::note(&mut accesses.written, watch.turn);
            accesses.changed |= changed;
            accesses.values_differ |= accesses.value.as_ref().is_some_and(|old| Some(old) != value);
            accesses.value = value.cloned();
        }
    }

    pub(super) fn note_new(&mut self, place: Place) {
        for watch in self.watches.iter_mut().filter(|watch| watch.sees_new_elements) {
            let accesses = watch.places.entry(place.clone()).or_default();
            Watch::note(&mut accesses.written, watch.turn);
            accesses.changed = true;
        }
    }
}
