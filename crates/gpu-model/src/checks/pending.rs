//! The work that has not ended: which packets belong to which call, and the copies that wait their turn.

use super::allocations::allocations;
use super::clock::{Clock, Moment};
use super::operation::Operation;
use super::transfer::Transfer;
use crate::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// By the queue's address and the packet's index.
static PACKETS: Mutex<BTreeMap<(u64, u64), Work>> = Mutex::new(BTreeMap::new());
/// A launch is here without a transfer.
static UNFINISHED: Mutex<Unfinished> = Mutex::new(Unfinished(BTreeMap::new()));

/// What a call puts packets into a queue for.
#[derive(Clone)]
pub enum Work {
    Launch(Arc<Launched>),
    /// Its effects are known from the call, so its kernels run unwatched.
    Transfer,
}

impl Work {
    pub fn owns_packets(&self, queue: u64, indices: std::ops::Range<u64>) {
        lock(&PACKETS).extend(indices.map(|index| ((queue, index), self.clone())));
    }

    pub fn of_packet(queue: u64, index: u64) -> Option<Self> {
        lock(&PACKETS).get(&(queue, index)).cloned()
    }

    pub fn packet_has_ended(queue: u64, index: u64) {
        let work = lock(&PACKETS).remove(&(queue, index));
        drop(work);
    }
}

/// It lives until the call has returned and all its packets have ended.
pub struct Launched(Arc<Operation>);

impl Launched {
    /// `submit` gives it its place.
    pub fn new(submit: impl FnOnce() -> Arc<Operation>) -> Arc<Self> {
        let mut unfinished = lock(&UNFINISHED);
        let operation = submit();
        unfinished.0.insert(operation.moment, None);
        Arc::new(Self(operation))
    }

    /// The copies before it have taken place by now.
    pub fn start(&self) -> Arc<Operation> {
        lock(&UNFINISHED).force(&self.0.clock);
        Arc::clone(&self.0)
    }
}

impl Drop for Launched {
    fn drop(&mut self) {
        let mut unfinished = lock(&UNFINISHED);
        unfinished.0.remove(&self.0.moment);
        unfinished.advance();
    }
}

/// Applies a transfer as soon as all that it follows has ended. `submit` gives it its place.
pub fn add(submit: impl FnOnce() -> Transfer) {
    let mut unfinished = lock(&UNFINISHED);
    let transfer = submit();
    unfinished
        .0
        .insert(transfer.operation.moment, Some(transfer));
    unfinished.advance();
}

pub fn advance() {
    lock(&UNFINISHED).advance();
}

struct Unfinished(BTreeMap<Moment, Option<Transfer>>);

impl Unfinished {
    /// The first moment of each timeline.
    fn next(&self) -> Vec<Moment> {
        let from = |timeline| Some(*self.0.range(Moment { timeline, step: 0 }..).next()?.0);
        std::iter::successors(from(0), |moment| from(moment.timeline + 1)).collect()
    }

    fn advance(&mut self) {
        loop {
            let next = self.next();
            let is_due = |moment: &&Moment| {
                self.0[moment].as_ref().is_some_and(|transfer| {
                    let mut others = next.iter().filter(|other| other != moment);
                    !others.any(|&other| transfer.operation.clock.knows(other))
                })
            };
            match next.iter().find(is_due).and_then(|due| self.0.remove(due)) {
                Some(Some(transfer)) => transfer.apply(true),
                _ => return allocations().retire(&next),
            }
        }
    }

    /// When threads submit at once, a copy can seem to follow a launch that HIP put behind it.
    fn force(&mut self, clock: &Clock) {
        let mut overdue = Vec::new();
        for last in clock.latest() {
            let known = self.0.range(Moment { step: 0, ..last }..=last);
            let transfers =
                known.filter_map(|(&moment, transfer)| transfer.as_ref().map(|_| moment));
            for moment in Vec::from_iter(transfers) {
                overdue.extend(self.0.remove(&moment).flatten());
            }
        }
        overdue.sort_by_key(|transfer| transfer.operation.serial);
        overdue.iter().for_each(|transfer| transfer.apply(false));
    }
}
