//! Finds an access of a block that nothing orders with an earlier one to the same bytes.

use super::grounds::Site;
use super::purpose;
use super::spans::Span;
use crate::checks::actor::{Actor, Block, Mark, Stamp, Updating};
use crate::checks::allocations;
use crate::checks::clock::{Clock, Moment};
use crate::checks::code::Purpose;
use crate::checks::handover::{self, Progress, Sightings};
use crate::checks::history::Kind;
use crate::checks::report::{self, Access, Memory};
use crate::checks::run::Run;
use crate::checks::shadow::Page;
use crate::checks::streams::streams;
use crate::isa::window::Space;
use crate::lock;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Clone, Default)]
struct WaveOrder {
    tick: u32,
    /// The tick before its first store that it has not waited for.
    unsettled_after: Option<u32>,
    has_fenced: bool,
    sightings: Sightings,
}

pub struct Races {
    waves: Vec<WaveOrder>,
    /// The sightings that a fence has followed, so that no stale line is left in the block's cache.
    acquired: Sightings,
    /// The work of other streams that was sighted since the last fence.
    sighted_work: Option<Clock>,
    /// The words in which it has stored what an unordered store had. For shared memory, with the wave.
    repeated: HashSet<(u64, Option<u8>)>,
}

/// A part of an access that lies in one page.
pub struct Part<'a> {
    pub site: &'a Site<'a>,
    pub span: &'a Span,
    pub bytes: Range<usize>,
    pub memory: Memory<'a>,
}

impl Site<'_> {
    fn is_local(&self) -> bool {
        self.window.space == Space::Local
    }

    #[inline(always)]
    fn moment(&self) -> Moment {
        match &self.run.operation {
            Some(call) if !self.is_local() => call.moment,
            _ => Moment {
                timeline: 0,
                step: u64::from(self.mark.progress.barriers) + 1,
            },
        }
    }

    /// Whether it follows all accesses up to `newest` on their timeline.
    #[inline(always)]
    fn has_passed(&self, newest: Moment) -> bool {
        let own = self.moment();
        if newest.timeline == own.timeline {
            return newest.step < own.step || (self.run.is_rocms && self.run.branch.is_none());
        }
        (self.run.operation.as_ref()).is_some_and(|call| call.clock.knows(newest))
    }

    fn word(&self, address: u64) -> (u64, Option<u8>) {
        (
            address / 4,
            self.is_local().then_some(self.mark.progress.wave),
        )
    }
}

impl Races {
    pub fn new(waves: usize) -> Self {
        Self {
            waves: vec![WaveOrder::default(); waves],
            acquired: Sightings::default(),
            sighted_work: None,
            repeated: HashSet::new(),
        }
    }

    /// Whether accesses to a space can race at all.
    #[inline(always)]
    pub fn apply(&self, run: &Run, space: Space) -> bool {
        match space {
            Space::Local => run.local.races && self.waves.len() > 1,
            _ => run.global.races,
        }
    }

    #[inline(always)]
    pub fn progress(&self, wave: usize, barriers: u64) -> Progress {
        let order = &self.waves[wave];
        Progress {
            barriers: barriers as u32,
            tick: order.tick,
            settled: order.unsettled_after.unwrap_or(order.tick),
            wave: wave as u8,
        }
    }

    /// Gives the mark of a store or an atomic its own tick. Only a plain one to global memory takes time.
    #[inline(always)]
    pub fn number(&mut self, mark: &mut Mark, takes_time: bool) {
        let order = &mut self.waves[usize::from(mark.progress.wave)];
        if takes_time {
            order.unsettled_after.get_or_insert(order.tick);
        }
        mark.progress.tick = order.tick.wrapping_add(1);
        mark.relays = !order.sightings.is_empty();
        order.tick = order.tick.wrapping_add(2);
    }

    pub fn settle(&mut self, wave: usize) {
        self.waves[wave].unsettled_after = None;
    }

    pub fn fence(&mut self, wave: usize, run: &Run) {
        self.waves[wave].has_fenced = true;
        self.acquire(run);
    }

    pub fn acquire(&mut self, run: &Run) {
        for order in &self.waves {
            self.acquired.join(&order.sightings);
        }
        if let Some((call, work)) = run.operation.as_ref().zip(self.sighted_work.take()) {
            streams().learn(call.moment, &work);
        }
    }

    pub fn release(&mut self, block: &Block, addresses: Range<u64>, mark: Mark) {
        lock(&block.releases).add(addresses, mark.progress);
        if mark.relays {
            block.run.relayed.fetch_max(handover::now(), SeqCst);
        }
    }

    pub fn sight(&mut self, wave: usize, run: &Run, addresses: Range<u64>) {
        let relayed = run.relayed.load(SeqCst);
        (self.waves[wave].sightings).add(addresses, handover::now(), relayed);
        // ROCm's kernels bypass the cache instead.
        if run.is_rocms && self.sighted_work.is_some() {
            self.acquire(run);
        }
    }

    /// An atomic read has met these bytes. A plain store to them was then an atomic one after all.
    pub fn sight_stores(&mut self, page: &Page, part: &Part) {
        let site = part.site;
        if is_the_hosts(part.memory) {
            (self.sighted_work.get_or_insert_default()).join(streams().host());
        }
        for layer in &page.history.layers {
            if layer.kind == Kind::Read || site.has_passed(layer.newest) {
                continue;
            }
            layer.visit(&part.bytes, |stamp, stretch| {
                if site.actor.is_ordered(site.mark.progress, stamp) {
                    return;
                }
                match (&*stamp.actor, site.actor.common_run(&stamp.actor)) {
                    (Actor::Block(block), Some(_)) if layer.kind == Kind::Write => {
                        self.release(block, addresses(page, &stretch), stamp.mark);
                    }
                    (_, Some(_)) => {}
                    (actor, None) => actor.operation().into_iter().for_each(|call| {
                        self.sighted_work.get_or_insert_default().join(&call.clock)
                    }),
                }
            });
        }
    }

    /// Checks a part against the page's history, and adds it. `is_same` tells whether a store leaves
    /// these addresses as they are.
    #[inline(always)]
    pub fn meet(
        &mut self,
        page: &mut Page,
        part: Part,
        is_same: &mut dyn FnMut(Range<u64>) -> bool,
    ) {
        let site = part.site;
        let (mut mark, mut polls) = (site.mark_of(part.span), false);
        if site.kind != Kind::Read {
            self.note_signal(&mut mark, &part, addresses(page, &part.bytes));
        }
        for layer in &page.history.layers {
            if !site.kind.conflicts_with(layer.kind) || site.has_passed(layer.newest) {
                continue;
            }
            layer.visit(&part.bytes, |stamp, stretch| {
                if site.actor.is_ordered(mark.progress, stamp) || self.is_handed_over(site, stamp) {
                    return;
                }
                let (stretch, other) = (addresses(page, &stretch), (stamp, layer.kind));
                if !self.is_harmless(site, &mut mark, other, &stretch, is_same) {
                    let earlier = Access::of_stamp(stamp, layer.kind, stretch.start);
                    report::race(site.access(part.span, stretch.start), earlier, part.memory);
                }
                polls |= site.kind == Kind::Read
                    && (is_shared_flag(site, stamp.mark) || own_purpose(site) == Purpose::Poll);
            });
        }
        if polls {
            self.sight_stores(page, &part);
            self.sight(
                mark.progress.wave.into(),
                site.run,
                addresses(page, &part.bytes),
            );
        }
        (page.history).record((site.kind, site.moment()), part.bytes, site.actor, mark);
    }

    /// A store after a fence may be a flag, for another block or for the host.
    #[inline]
    fn note_signal(&self, mark: &mut Mark, part: &Part, addresses: Range<u64>) {
        let (site, order) = (part.site, &self.waves[usize::from(mark.progress.wave)]);
        let follows_fence = order.has_fenced && !site.is_local();
        if let (true, Some(call)) = (
            follows_fence && is_the_hosts(part.memory),
            &site.run.operation,
        ) {
            streams().host_has_waited(&call.clock);
        }
        // So may one to a lock that the wave has taken.
        let has_updated = |block: &Block| {
            let since = Progress {
                barriers: if site.is_local() {
                    mark.progress.barriers
                } else {
                    0
                },
                ..mark.progress
            };
            !order.sightings.is_empty() && lock(&block.releases).include(&addresses, since)
        };
        mark.may_be_atomic = follows_fence || site.actor.block().is_some_and(has_updated);
    }

    #[cold]
    fn is_handed_over(&self, site: &Site, stamp: &Stamp) -> bool {
        let (Some(block), Some(_)) = (stamp.actor.block(), site.actor.common_run(&stamp.actor))
        else {
            let calls = site.actor.operation().zip(stamp.actor.operation());
            return calls.is_some_and(|(own, other)| {
                let none = Clock::new();
                let is_same = own.serial == other.serial;
                streams().may_know(if is_same { &none } else { &own.clock }, other.moment)
            });
        };
        let releases = lock(&block.releases);
        let reaches =
            |to: &Sightings, is_within| releases.hand_over(stamp.mark.progress, to, is_within);
        if std::ptr::eq::<Actor>(&**site.actor, &*stamp.actor) {
            return reaches(
                &self.waves[usize::from(site.mark.progress.wave)].sightings,
                true,
            );
        }
        // Only a read can find something stale in the cache.
        let mut waves = self.waves.iter().filter(|_| site.kind != Kind::Read);
        reaches(&self.acquired, false) || waves.any(|order| reaches(&order.sightings, false))
    }

    #[cold]
    fn is_harmless(
        &mut self,
        site: &Site,
        mark: &mut Mark,
        (stamp, kind): (&Stamp, Kind),
        stretch: &Range<u64>,
        is_same: &mut dyn FnMut(Range<u64>) -> bool,
    ) -> bool {
        let is_atomic_read = |purpose, (kind, write): (Kind, Mark)| match purpose {
            _ if is_shared_flag(site, write) => true,
            Purpose::Data => false,
            Purpose::Guess => kind == Kind::Atomic || write.may_be_atomic,
            Purpose::Argument => write.updating == Some(Updating::Compares),
            Purpose::Poll => true,
        };
        let other_purpose = || {
            let purpose = |block: &Block| purpose::of(&block.run, stamp.mark.code, site.is_local());
            stamp.actor.block().map_or(Purpose::Data, purpose)
        };
        match (kind, site.kind) {
            (Kind::Write, Kind::Write) => {
                mark.is_repeat = is_same(stretch.clone());
                let words = stretch.clone().step_by(4).map(|address| site.word(address));
                self.repeated.extend(words);
                mark.is_repeat
            }
            (Kind::Write, Kind::Atomic) => stamp.mark.may_be_atomic,
            (Kind::Atomic, Kind::Write) => mark.may_be_atomic,
            (Kind::Write, Kind::Read) if stamp.mark.is_repeat => true,
            (Kind::Write, Kind::Read) if self.repeated.contains(&site.word(stretch.start)) => true,
            (_, Kind::Read) => is_atomic_read(own_purpose(site), (kind, stamp.mark)),
            (_, Kind::Write) if mark.is_repeat => true,
            _ => is_atomic_read(other_purpose(), (site.kind, *mark)),
        }
    }
}

/// In shared memory no load is marked as atomic, but one of an exchanged word is meant to be.
fn is_shared_flag(site: &Site, write: Mark) -> bool {
    site.is_local() && write.updating == Some(Updating::Replaces)
}

fn own_purpose(site: &Site) -> Purpose {
    purpose::of(site.run, site.mark.code, site.is_local())
}

fn is_the_hosts(memory: Memory) -> bool {
    matches!(memory, Memory::Global(allocation) if allocation.kind() == Some(allocations::Kind::Host))
}

#[inline(always)]
pub fn addresses(page: &Page, bytes: &Range<usize>) -> Range<u64> {
    page.address + bytes.start as u64..page.address + bytes.end as u64
}
