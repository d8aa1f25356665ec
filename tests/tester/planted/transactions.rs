//! Transactions on copies of the store, and the faults that only a history or a second client shows.

use std::sync::Arc;

use gdbfuzz_case::{Failure, FailureKind, Transaction};
use gdbfuzz_cypher::Store;
use gdbfuzz_graph::{KEY, Node};

use super::engine::{History, State};

/// A checkpoint packs a label's values only once there are so many nodes.
const PACKED_NODES: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum StoreFault {
    /// The last of two writers to commit wins.
    LostUpdate,
    /// Readers see the latest write of a transaction that is still open.
    DirtyRead,
    RollbackLeavesIndexEntry,
    CheckpointDropsValue,
    RollbackKeepsWrites,
    /// The reads of a transaction see only what is committed.
    BlindToOwnWrites,
}

/// What an open transaction works on.
#[derive(Clone)]
pub(super) struct Snapshot {
    store: Store,
    history: History,
    commits_before: u64,
    has_written: bool,
}

/// One connection's part in the transactions.
#[derive(Clone, Default)]
pub(super) struct Session {
    pub fault: Option<StoreFault>,
    pub open: Option<Snapshot>,
}

/// What the connections know of each other.
#[derive(Default)]
pub(super) struct Shared {
    commits: u64,
    uncommitted: Option<Store>,
    /// Nodes that were rolled back, and that an index still has.
    ghosts: Vec<Arc<Node>>,
}

impl Session {
    pub fn transact(&mut self, state: &mut State, action: Transaction) -> Result<(), Failure> {
        let refusal = |why| Err(Failure::new(FailureKind::Expected, why));
        match (action, self.open.take()) {
            (Transaction::Begin | Transaction::BeginReadOnly, None) => {
                let (store, history) = (state.store.clone(), state.history.clone());
                let commits_before = state.shared.commits;
                self.open = Some(Snapshot { store, history, commits_before, has_written: false });
            }
            (Transaction::Commit, Some(open)) if open.has_written => {
                state.shared.uncommitted = None;
                if open.commits_before != state.shared.commits
                    && self.fault != Some(StoreFault::LostUpdate)
                {
                    return refusal("another transaction has written since this one began");
                }
                (state.store, state.history) = (open.store, open.history);
                state.shared.commits += 1;
            }
            (Transaction::Rollback, Some(mut open)) if open.has_written => {
                state.shared.uncommitted = None;
                if self.fault == Some(StoreFault::RollbackKeepsWrites) {
                    state.store = open.store;
                } else if self.fault == Some(StoreFault::RollbackLeavesIndexEntry) {
                    open.store
                        .graph
                        .nodes
                        .retain(|id, _| !state.store.graph.nodes.contains_key(id));
                    state.shared.ghosts.extend(open.store.graph.nodes.into_values());
                }
            }
            (Transaction::Commit | Transaction::Rollback, Some(_)) => {}
            _ => return refusal("that does not fit the state of the transaction"),
        }
        Ok(())
    }

    /// Lets `run` work on what this connection sees. An error ends its transaction.
    pub fn within<T>(
        &mut self,
        state: &mut State,
        (text, writes): (&str, bool),
        run: impl FnOnce(&mut State) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut open = self.open.take();
        open.iter_mut().for_each(|open| open.swap_with(state));

        let mirage = if writes { None } else { self.mirage(state, text, open.as_ref()) };
        let real = mirage.map(|store| std::mem::replace(&mut state.store, store));
        let outcome = run(state);
        if let Some(real) = real {
            state.store = real;
        }
        if self.fault == Some(StoreFault::CheckpointDropsValue) && text == "CHECKPOINT" {
            drop_a_value(&mut state.store);
        }
        match &mut open {
            Some(open) => {
                open.swap_with(state);
                open.has_written |= writes;
                if writes && self.fault == Some(StoreFault::DirtyRead) {
                    state.shared.uncommitted = Some(open.store.clone());
                }
            }
            None => state.shared.commits += u64::from(writes),
        }
        self.open = open.filter(|_| outcome.is_ok());
        outcome
    }

    /// What a read sees in place of the store. Meanwhile `open` holds the committed one.
    fn mirage(&self, state: &State, text: &str, open: Option<&Snapshot>) -> Option<Store> {
        let has_written = open.is_some_and(|open| open.has_written);
        match self.fault? {
            StoreFault::DirtyRead if !has_written => state.shared.uncommitted.clone(),
            StoreFault::BlindToOwnWrites => Some(open?.store.clone()),
            StoreFault::RollbackLeavesIndexEntry => {
                let (_, filter) = text.split_once(" WHERE ")?;
                let filter = filter.split(" RETURN ").next()?;
                let is_sought = |key: &String| {
                    ["=", "<", ">"].iter().any(|sign| filter.contains(&format!("x.{key} {sign}")))
                };
                let mut store = state.store.clone();
                let index = state.store.indexes.iter().find(|it| it.keys.iter().all(is_sought))?;
                for ghost in
                    state.shared.ghosts.iter().filter(|it| it.labels.contains(&index.label))
                {
                    store.graph.add_node(ghost.labels.clone(), ghost.properties.clone());
                }
                Some(store)
            }
            _ => None,
        }
    }
}

impl Snapshot {
    fn swap_with(&mut self, state: &mut State) {
        std::mem::swap(&mut self.store, &mut state.store);
        std::mem::swap(&mut self.history, &mut state.history);
    }
}

fn drop_a_value(store: &mut Store) {
    if let Some(node) = store.graph.nodes.values_mut().nth(PACKED_NODES - 1) {
        Arc::make_mut(node).properties.retain(|key, _| key == KEY);
    }
}
