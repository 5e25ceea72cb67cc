//! Compares the calls of the ranks in this process.
//!
//! Such ranks write straight to each other's buffers, so one with a larger count would overrun another's.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use super::operation::Operation;
use crate::error::{Error, Result};
use crate::lock::lock;

#[derive(Clone, Default)]
pub(super) struct Agreement {
    /// How many calls each rank has made.
    made: BTreeMap<usize, u64>,
    /// The calls that some rank has yet to make, by number, and who made each first.
    open: BTreeMap<u64, (Operation, usize)>,
}

pub(super) type Shared = Arc<Mutex<Agreement>>;

/// The agreement of the ranks that join with `id`.
pub(super) fn for_id(id: [u8; 128]) -> Shared {
    static KNOWN: Mutex<BTreeMap<[u8; 128], Weak<Mutex<Agreement>>>> = Mutex::new(BTreeMap::new());

    let mut known = lock(&KNOWN);
    known.retain(|_, agreement| agreement.strong_count() > 0);
    let shared = known.get(&id).and_then(Weak::upgrade).unwrap_or_default();
    known.insert(id, Arc::downgrade(&shared));
    shared
}

impl Agreement {
    pub fn add_rank(&mut self, rank: usize) {
        self.made.entry(rank).or_insert(0);
    }

    /// Counts `operation` as the next call of `rank`, unless another rank made a different one.
    pub fn admit(&mut self, rank: usize, operation: Operation) -> Result<()> {
        let made = self.made.entry(rank).or_insert(0);
        let (first, other) = *self.open.entry(*made).or_insert((operation, rank));
        if first != operation {
            return Err(Error::invalid(format!(
                "rank {rank} calls {operation} where rank {other} calls {first}; make the same calls in the same order on each"
            )));
        }
        *made += 1;
        let slowest = self.made.values().copied().min().unwrap_or(0);
        self.open = self.open.split_off(&slowest);
        Ok(())
    }
}
