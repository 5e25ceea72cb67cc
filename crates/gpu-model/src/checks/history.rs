//! Who last read and wrote each byte of a page.
//!
//! There is a layer for each stream and kind of access. Its cells are as large as the accesses so
//! far allow, and each names two stamps: whatever follows one of two unordered accesses by a
//! barrier is unordered with the other, or follows it too.

use super::actor::{Actor, Mark, Stamp};
use super::clock::Moment;
use std::ops::Range;
use std::sync::Arc;

const NOBODY: u16 = u16::MAX;
const REMEMBERED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Read,
    Write,
    Atomic,
}

impl Kind {
    pub fn conflicts_with(self, other: Self) -> bool {
        self != other || self == Self::Write
    }
}

pub struct Layer {
    pub kind: Kind,
    /// That of its latest stamp. In shared memory, a step is the time between two barriers.
    pub newest: Moment,
    /// A cell has `1 << shift` bytes.
    shift: u32,
    cells: Vec<[u16; 2]>,
    stamps: Vec<Stamp>,
    /// Some positions in `stamps`, by a hash, so that a loop does not add its stamp again.
    recent: [u16; REMEMBERED],
    /// How many stamps there may be before those that no cell names are dropped.
    room: usize,
}

pub struct History {
    bytes: usize,
    /// Those of writes come first, since a store that repeats one is harmless to reads.
    pub layers: Vec<Layer>,
}

impl History {
    /// `bytes` is at most 16 KiB, so that 16 bits can number the stamps.
    pub fn new(bytes: usize) -> Self {
        let layers = Vec::new();
        Self { bytes, layers }
    }

    #[inline]
    pub fn record(
        &mut self,
        (kind, moment): (Kind, Moment),
        bytes: Range<usize>,
        actor: &Arc<Actor>,
        mark: Mark,
    ) {
        let is_own = |layer: &Layer| layer.kind == kind && layer.newest.timeline == moment.timeline;
        let position = self.layers.iter().position(is_own).unwrap_or_else(|| {
            self.layers.reserve_exact(1);
            let position = if kind == Kind::Write {
                0
            } else {
                self.layers.len()
            };
            self.layers
                .insert(position, Layer::new(kind, moment, self.bytes));
            position
        });
        let layer = &mut self.layers[position];
        layer.newest = layer.newest.max(moment);
        // The last cell may reach past the page.
        let edges = bytes.start
            | if bytes.end == self.bytes {
                0
            } else {
                bytes.end
            };
        if edges.trailing_zeros() < layer.shift {
            layer.refine(edges.trailing_zeros(), self.bytes);
        }
        layer.record(bytes, actor, mark);
    }
}

impl Layer {
    fn new(kind: Kind, newest: Moment, bytes: usize) -> Self {
        Self {
            kind,
            newest,
            shift: bytes.next_power_of_two().ilog2(),
            cells: vec![[NOBODY; 2]],
            stamps: Vec::new(),
            recent: [NOBODY; REMEMBERED],
            room: REMEMBERED,
        }
    }

    #[inline]
    fn cells_of(&self, bytes: &Range<usize>) -> Range<usize> {
        bytes.start >> self.shift..((bytes.end - 1) >> self.shift) + 1
    }

    /// The stamps on these bytes, each with a stretch that it is on.
    #[inline]
    pub fn visit(&self, bytes: &Range<usize>, mut visit: impl FnMut(&Stamp, Range<usize>)) {
        let cells = self.cells_of(bytes);
        let mut start = cells.start;
        for alike in self.cells[cells].chunk_by(|a, b| a == b) {
            let end = start + alike.len();
            let stretch = bytes.start.max(start << self.shift)..bytes.end.min(end << self.shift);
            for number in alike[0] {
                if let Some(stamp) = self.stamps.get(usize::from(number)) {
                    visit(stamp, stretch.clone());
                }
            }
            start = end;
        }
    }

    #[cold]
    fn refine(&mut self, shift: u32, bytes: usize) {
        let cell = |index: usize| self.cells[index >> (self.shift - shift)];
        self.cells = (0..bytes.div_ceil(1 << shift)).map(cell).collect();
        self.shift = shift;
    }

    #[inline]
    fn record(&mut self, bytes: Range<usize>, actor: &Arc<Actor>, mark: Mark) {
        if self.stamps.len() >= self.room {
            self.compact();
        }
        // Neighbouring cells are mostly alike.
        let mut last: Option<[[u16; 2]; 2]> = None;
        for index in self.cells_of(&bytes) {
            let old = self.cells[index];
            let new = match last {
                Some([from, to]) if from == old => to,
                _ => self.with(old, actor, mark),
            };
            (self.cells[index], last) = (new, Some([old, new]));
        }
    }

    /// A cell after an access, which takes the place of those that it follows.
    #[inline]
    fn with(&mut self, cell: [u16; 2], actor: &Arc<Actor>, mark: Mark) -> [u16; 2] {
        let stamps = cell.map(|number| self.stamps.get(usize::from(number)));
        let represents = |stamp: &&Stamp| actor.is_represented_by(mark.progress, stamp);
        if stamps.iter().flatten().any(represents) {
            return cell;
        }
        let is_unordered = |stamp: &&Stamp| !actor.is_ordered(mark.progress, stamp);
        match stamps.map(|stamp| stamp.filter(is_unordered)) {
            [None, None] => [self.number(actor, mark), NOBODY],
            [Some(_), None] => [cell[0], self.number(actor, mark)],
            [None, Some(_)] => [cell[1], self.number(actor, mark)],
            // Two blocks rule out more than two waves of one.
            [Some(a), Some(b)]
                if Arc::ptr_eq(&a.actor, &b.actor) && !Arc::ptr_eq(&a.actor, actor) =>
            {
                [cell[0], self.number(actor, mark)]
            }
            _ => cell,
        }
    }

    fn number(&mut self, actor: &Arc<Actor>, mark: Mark) -> u16 {
        let hash = (mark.code >> 2) as usize + 7 * usize::from(mark.thread);
        let recent = &mut self.recent[hash % REMEMBERED];
        let is_same = |old: &Stamp| old.mark == mark && Arc::ptr_eq(&old.actor, actor);
        if !self.stamps.get(usize::from(*recent)).is_some_and(is_same) {
            *recent = self.stamps.len() as u16;
            if self.stamps.is_empty() {
                self.stamps.reserve_exact(1);
            }
            let actor = Arc::clone(actor);
            self.stamps.push(Stamp { actor, mark });
        }
        *recent
    }

    #[cold]
    fn compact(&mut self) {
        let mut old = Vec::from_iter(self.stamps.drain(..).map(|stamp| (Some(stamp), NOBODY)));
        for number in self.cells.as_flattened_mut() {
            if let Some((stamp, new)) = old.get_mut(usize::from(*number)) {
                if let Some(stamp) = stamp.take() {
                    *new = self.stamps.len() as u16;
                    self.stamps.push(stamp);
                }
                *number = *new;
            }
        }
        self.recent = [NOBODY; REMEMBERED];
        let slack = (self.stamps.len() / 2).max(self.cells.len() / 16);
        self.room = self.stamps.len() + slack.max(REMEMBERED);
    }
}
