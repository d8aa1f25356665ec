//! Tells from `/proc` when a server has leaked so much that it should be replaced, before it
//! reaches a limit and fails a statement that is not to blame.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::usage::{bytes_used, members, open_files, open_files_limit};

/// A reduction begins hundreds of cases a second.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// What a server may gain however high its limits are. A Java heap grows to 2 GiB by itself.
const BYTES_GAINED: u64 = 3 << 30;
const DESCRIPTORS_GAINED: u64 = 1000;

#[derive(Default)]
pub(super) struct Wear {
    /// As it was at the first look.
    fresh: Option<Usage>,
    last_look: Option<Instant>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    bytes: Gauge,
    descriptors: Gauge,
}

#[derive(Clone, Copy, Default)]
struct Gauge {
    used: u64,
    limit: Option<u64>,
}

impl Wear {
    /// What the processes of the group have leaked, if that is too much.
    pub fn of_group(&mut self, group: Pid, cap: Option<u64>) -> Option<String> {
        if self.last_look.is_some_and(|last| last.elapsed() < LOOK_EVERY) {
            return None;
        }
        self.last_look = Some(Instant::now());
        let now = Usage::of_group(group, cap);
        let fresh = self.fresh.get_or_insert(now);
        let bytes = now.bytes.excess_over(fresh.bytes, BYTES_GAINED);
        let descriptors = now.descriptors.excess_over(fresh.descriptors, DESCRIPTORS_GAINED);
        (bytes.map(|bytes| format!("it has grown by {} MiB", bytes >> 20)))
            .or(descriptors.map(|count| format!("it has opened {count} more files")))
    }
}

impl Usage {
    fn of_group(group: Pid, cap: Option<u64>) -> Usage {
        let mut usage = Usage::default();
        for member in members(group) {
            usage.bytes.add(bytes_used(member), cap);
            usage.descriptors.add(open_files(member), open_files_limit(member));
        }
        usage
    }
}

impl Gauge {
    fn add(&mut self, used: u64, limit: Option<u64>) {
        self.used += used;
        self.limit = self.limit.into_iter().chain(limit).min();
    }

    /// The gain, if it is more than `most` or half the room that there was.
    fn excess_over(self, fresh: Gauge, most: u64) -> Option<u64> {
        // Several processes together may be past the limit that each has for itself.
        let room = self.limit.and_then(|limit| limit.checked_sub(fresh.used));
        let allowed = room.map_or(most, |room| most.min(room / 2));
        self.used.checked_sub(fresh.used).filter(|gain| *gain > allowed)
    }
}
