//! Order through memory: one wave changes a flag or a counter, and another sees that.
//!
//! Machine code has no mark for a release or an acquire. So every atomic update is logged as a
//! release of what its wave has completed, and every atomic read as a sighting of its addresses.
//! An access is handed over if a later release of its block was sighted. Where the records run
//! out, they err towards order.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

const MOST_RELEASES: usize = 256;
const MOST_SIGHTINGS: usize = 16;
/// Addresses below this are in a block's shared memory.
pub const LOCAL_END: u64 = 1 << 16;

static TIME: AtomicU64 = AtomicU64::new(1);

/// A time that is later than all before.
pub fn now() -> u64 {
    TIME.fetch_add(1, SeqCst)
}

/// How far a wave had come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub barriers: u32,
    /// Each store and atomic has a number of its own. The loads between two of them share one.
    pub tick: u32,
    /// The stores up to this tick have arrived in memory, since the wave has waited for them.
    pub settled: u32,
    pub wave: u8,
}

struct Release {
    addresses: Range<u64>,
    by: Progress,
    time: u64,
}

impl Release {
    /// Waves of one block share their cache, so among them a store need not be waited for.
    fn covers(&self, access: Progress, is_within_block: bool) -> bool {
        let by = self.by;
        let complete = if is_within_block { by.tick } else { by.settled };
        let is_own = access.wave == by.wave && (access.tick <= complete || access.tick == by.tick);
        let is_visible = is_within_block || self.addresses.start >= LOCAL_END;
        is_visible && (is_own || access.barriers < by.barriers)
    }
}

/// The releases of one block.
#[derive(Default)]
pub struct Releases {
    log: Vec<Release>,
    has_overflowed: bool,
}

impl Releases {
    pub fn add(&mut self, addresses: Range<u64>, by: Progress) {
        let is_known = |old: &Release| old.by == by && old.addresses == addresses;
        if self.log.len() == MOST_RELEASES {
            self.has_overflowed = true;
        } else if !self.log.iter().any(is_known) {
            let time = now();
            self.log.push(Release {
                addresses,
                by,
                time,
            });
        }
    }

    /// Whether that wave has updated these addresses atomically, from that barrier on.
    pub fn include(&self, addresses: &Range<u64>, since: Progress) -> bool {
        let is_recent = |by: Progress| by.wave == since.wave && by.barriers >= since.barriers;
        let mut recent = self.log.iter().filter(|release| is_recent(release.by));
        self.has_overflowed || recent.any(|release| overlap(&release.addresses, addresses))
    }

    /// Whether whoever has these sightings comes after the block's `access`.
    pub fn hand_over(&self, access: Progress, to: &Sightings, is_within_block: bool) -> bool {
        let mut covering =
            (self.log.iter()).filter(|release| release.covers(access, is_within_block));
        (self.has_overflowed && !to.is_empty()) || covering.any(|release| to.include(release))
    }
}

/// Which addresses were read atomically, and when.
#[derive(Clone, Default)]
pub struct Sightings {
    places: Vec<(Range<u64>, u64)>,
    /// All releases before this time count as seen, since a wave may have passed them on.
    horizon: u64,
}

impl Sightings {
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn add(&mut self, addresses: Range<u64>, time: u64, relayed: u64) {
        self.horizon = self.horizon.max(relayed);
        let same = (self.places.iter_mut()).find(|(old, _)| *old == addresses);
        if let Some((_, latest)) = same {
            *latest = time.max(*latest);
        } else if self.places.len() < MOST_SIGHTINGS {
            self.places.push((addresses, time));
        } else {
            let (_, forgotten) = self.places.remove(0);
            self.horizon = self.horizon.max(forgotten);
            self.places.push((addresses, time));
        }
    }

    pub fn join(&mut self, other: &Self) {
        for (addresses, time) in &other.places {
            self.add(addresses.clone(), *time, other.horizon);
        }
    }

    fn include(&self, release: &Release) -> bool {
        let mut later = self.places.iter().filter(|(_, time)| *time > release.time);
        release.time < self.horizon || later.any(|(seen, _)| overlap(seen, &release.addresses))
    }
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAG: Range<u64> = LOCAL_END..LOCAL_END + 4;

    fn at(wave: u8, barriers: u32, tick: u32, settled: u32) -> Progress {
        Progress {
            barriers,
            tick,
            settled,
            wave,
        }
    }

    fn sighted(addresses: Range<u64>) -> Sightings {
        let mut sightings = Sightings::default();
        sightings.add(addresses, now(), 0);
        sightings
    }

    #[test]
    fn a_release_hands_over_what_was_complete_to_who_sees_it_later() {
        let (mut releases, too_early) = (Releases::default(), sighted(FLAG));
        releases.add(FLAG, at(0, 1, 7, 4));
        let reaches = |access, to: &Sightings| releases.hand_over(access, to, false);
        let (seen, waited_for) = (sighted(FLAG), at(0, 1, 3, 0));
        assert!(reaches(waited_for, &seen) && reaches(at(1, 0, 99, 0), &seen));
        assert!(!reaches(waited_for, &too_early));
        assert!(!reaches(waited_for, &sighted(FLAG.end..FLAG.end + 4)));
        let in_flight = at(0, 1, 5, 4);
        assert!(!reaches(in_flight, &seen) && releases.hand_over(in_flight, &seen, true));
        assert!(!reaches(at(0, 1, 9, 8), &seen) && !reaches(at(1, 1, 1, 0), &seen));
    }
}
