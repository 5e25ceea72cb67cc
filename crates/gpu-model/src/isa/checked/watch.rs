//! The checks on one block. The instructions that access or order memory call in here.

use super::grounds::{Ground, Grounds, Site};
use super::races::{addresses, Part, Races};
use super::spans::{Span, Spans};
use super::undefined::{registers_of, Origin, SCALARS};
use super::unset_values::{self, UnsetValues};
use crate::checks::actor::{Actor, Block, Mark, Updating};
use crate::checks::history::Kind;
use crate::checks::run::Run;
use crate::isa::lanes::{lanes_of, Lanes};
use crate::isa::operand::Operand;
use crate::isa::wave::{Position, Wave};
use crate::isa::window::{Space, Window};
use std::ops::Range;
use std::sync::Arc;

pub struct Watch {
    actor: Arc<Actor>,
    run: Arc<Run>,
    grounds: Grounds,
    races: Races,
    pub values: UnsetValues,
    gathered: Vec<u8>,
}

impl Watch {
    /// `local_bytes` are those that were asked for, and those that the block has.
    pub fn new(run: &Arc<Run>, position: Position, waves: usize, local_bytes: [usize; 2]) -> Self {
        Self {
            actor: Arc::new(Actor::Block(Block {
                run: Arc::clone(run),
                id: position.group,
                size: position.group_size,
                releases: Default::default(),
            })),
            run: Arc::clone(run),
            grounds: Grounds::new(run, local_bytes),
            races: Races::new(waves),
            values: UnsetValues::default(),
            gathered: Vec::new(),
        }
    }

    #[inline(always)]
    fn mark(&self, wave: &Wave) -> Mark {
        Mark {
            progress: self.races.progress(wave.number(), wave.arrivals),
            code: wave.code(),
            thread: wave.position.first_item as u16,
            ..Mark::default()
        }
    }

    /// Follows the load. A coherent one is atomic or volatile, and races with nothing.
    #[inline(always)]
    pub fn has_loaded(&mut self, wave: &Wave, window: &Window, is_coherent: bool) {
        if window.space == Space::Private {
            if self.values.has_spilled() {
                let spans = Spans::apart(window, window.lanes);
                spans.for_each(|span| self.values.load_scratch(wave.number() as u8, &span));
            }
        } else if self.run.global.any() || window.space == Space::Local {
            let spans = Spans::new(window, wave.width, false);
            self.read(wave, window, spans, is_coherent);
        }
    }

    fn read(&mut self, wave: &Wave, window: &Window, spans: Spans, is_coherent: bool) {
        let site = Site {
            actor: &self.actor,
            run: &self.run,
            kind: Kind::Read,
            mark: self.mark(wave),
            window,
        };
        let (site, can_race) = (&site, self.races.apply(&self.run, window.space));
        let mut is_the_runtimes = false;
        self.grounds.walk(
            site,
            spans,
            #[inline(always)]
            |span, ground| {
                self.values.load(site, span, &ground);
                is_the_runtimes |= matches!(ground, Ground::Unwatched(_));
                if let (Ground::Page(page, bytes, memory), true) = (ground, can_race) {
                    let part = Part {
                        site,
                        span,
                        bytes,
                        memory,
                    };
                    if is_coherent {
                        self.races.sight_stores(page, &part);
                    } else {
                        self.races.meet(page, part, &mut |_| false);
                    }
                }
            },
        );
        self.values.repeat(spans.repeating);
        if is_coherent && can_race {
            self.races.sight(wave.number(), &self.run, spans.hull());
            // ROCm 6's barrier between groups has its fence before the wait.
            if is_the_runtimes {
                self.races.acquire(&self.run);
            }
        }
    }

    /// Comes before the store of `words`, and tells whether it has carried that out itself.
    #[inline(always)]
    pub fn stores(
        &mut self,
        wave: &Wave,
        window: &Window,
        words: &[Lanes],
        is_coherent: bool,
    ) -> bool {
        if window.space != Space::Private {
            return self.write(
                wave,
                window,
                Spans::new(window, wave.width, true),
                words,
                is_coherent,
            );
        }
        if self.values.has_spilled() {
            let spans = Spans::apart(window, window.lanes);
            spans.for_each(|span| self.values.store_scratch(wave.number() as u8, &span));
        }
        false
    }

    fn write(
        &mut self,
        wave: &Wave,
        window: &Window,
        spans: Spans,
        words: &[Lanes],
        is_coherent: bool,
    ) -> bool {
        let (mut mark, is_global) = (self.mark(wave), window.space == Space::Global);
        let can_race = self.races.apply(&self.run, window.space);
        self.races.number(&mut mark, is_global && !is_coherent);
        if let (true, Some(block)) = (is_coherent && can_race, self.actor.block()) {
            self.races.release(block, spans.hull(), mark);
        }
        let site = &Site {
            actor: &self.actor,
            run: &self.run,
            kind: if is_coherent {
                Kind::Atomic
            } else {
                Kind::Write
            },
            mark,
            window,
        };
        // Another core compares its value with this one as soon as the page's history has it.
        let (stores_itself, local) = (can_race && is_global, self.grounds.local());
        self.grounds.walk(
            site,
            spans,
            #[inline(always)]
            |span, mut ground| {
                self.values.store(site, span, &mut ground, local);
                let part = match ground {
                    Ground::Page(page, bytes, memory) => {
                        let (part, here) = (
                            Part {
                                site,
                                span,
                                bytes: bytes.clone(),
                                memory,
                            },
                            addresses(page, &bytes),
                        );
                        let is_same = &mut |stretch| is_in_memory(window, span, words, stretch);
                        if can_race {
                            self.races.meet(page, part, is_same);
                        }
                        here
                    }
                    Ground::Outside(part) | Ground::Unwatched(part) => part,
                };
                if stores_itself {
                    let bytes = part_of(span, span.gather(words, &mut self.gathered), &part);
                    // SAFETY: the part lies in the window's lanes.
                    unsafe {
                        (window.pointer_to(part.start))
                            .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
                    };
                }
            },
        );
        stores_itself
    }

    /// Comes before an atomic update, which will change memory in the `changing` lanes.
    pub fn updates(&mut self, wave: &Wave, window: &Window, changing: u64, manner: Updating) {
        if window.space == Space::Private {
            return;
        }
        let (mut mark, local) = (self.mark(wave), self.grounds.local());
        mark.updating = Some(manner);
        let (spans, can_race) = (
            Spans::apart(window, window.lanes),
            self.races.apply(&self.run, window.space),
        );
        if let (true, Some(block)) = (changing != 0 && can_race, self.actor.block()) {
            self.races.number(&mut mark, false);
            self.races
                .release(block, Spans::apart(window, changing).hull(), mark);
        }
        let site = &Site {
            actor: &self.actor,
            run: &self.run,
            kind: Kind::Atomic,
            mark,
            window,
        };
        let checks = if window.space == Space::Local {
            self.run.local
        } else {
            self.run.global
        };
        self.grounds.walk(site, spans, |span, ground| {
            let Ground::Page(page, bytes, memory) = ground else {
                return;
            };
            // An atomic on a byte or a short takes the rest of its word along.
            let masks = page
                .bits
                .undefined(bytes.clone())
                .filter(|_| checks.uninitialised && manner != Updating::Replaces);
            if masks.is_some_and(|masks| !masks.contains(&0)) {
                let origin = Origin {
                    address: span.address,
                    code: mark.code,
                    used_at: None,
                };
                unset_values::report_use(
                    site.actor,
                    site.mark_of(span),
                    origin,
                    local,
                    "atomically updates",
                );
            }
            page.bits.define(bytes.clone());
            if can_race && changing >> span.first_lane & 1 != 0 {
                self.races.meet(
                    page,
                    Part {
                        site,
                        span,
                        bytes,
                        memory,
                    },
                    &mut |_| false,
                );
            }
        });
    }

    /// Follows an atomic update that gives back what it found.
    pub fn has_updated(&mut self, wave: &Wave, window: &Window) {
        if window.space != Space::Private && self.races.apply(&self.run, window.space) {
            self.read(wave, window, Spans::apart(window, window.lanes), true);
        }
    }

    /// The wave has waited for its stores.
    pub fn settles(&mut self, wave: &Wave) {
        self.races.settle(wave.number());
    }

    /// The wave has emptied the cache that its block reads through.
    pub fn fences(&mut self, wave: &Wave) {
        self.races.fence(wave.number(), &self.run);
    }

    /// The wave arrives at a barrier between groups, for which these addresses stand.
    pub fn arrives(&mut self, wave: &Wave, barrier: Range<u64>) {
        let mut mark = self.mark(wave);
        self.races.number(&mut mark, false);
        if let Some(block) = self.actor.block() {
            self.races.release(block, barrier, mark);
        }
    }

    pub fn passes(&mut self, wave: &Wave, barrier: Range<u64>) {
        self.races.sight(wave.number(), &self.run, barrier);
        self.races.acquire(&self.run);
    }

    /// Reports undefined bits in the active lanes of these operands.
    #[inline(always)]
    pub fn require_defined(&self, wave: &Wave, operands: &[Operand], outcome: &str) {
        if !wave.undefined.any() {
            return;
        }
        for register in operands.iter().flat_map(registers_of) {
            let Some(taint) = wave.undefined.get(register) else {
                continue;
            };
            let is_scalar = register >= SCALARS;
            let tainted = if is_scalar { u64::MAX } else { taint.lanes() };
            if let Some(lane) = lanes_of(tainted & wave.exec()).next() {
                self.report_use(
                    wave,
                    lane,
                    taint.origins[if is_scalar { 0 } else { lane }],
                    outcome,
                );
            }
        }
    }

    /// It returns in ROCm's kernels, whose results alone are judged.
    #[cold]
    pub fn report_use(&self, wave: &Wave, lane: usize, origin: Origin, outcome: &str) {
        if !self.run.is_rocms {
            let mut mark = self.mark(wave);
            mark.thread += lane as u16;
            unset_values::report_use(&self.actor, mark, origin, self.grounds.local(), outcome);
        }
    }
}

fn part_of<'a>(span: &Span, bytes: &'a [u8], part: &Range<u64>) -> &'a [u8] {
    &bytes[(part.start - span.address) as usize..(part.end - span.address) as usize]
}

#[cold]
fn is_in_memory(window: &Window, span: &Span, words: &[Lanes], stretch: Range<u64>) -> bool {
    stretch.into_iter().all(|address| {
        let (lane, word, shift) = span.locate(address);
        // SAFETY: the address is one of the window's lanes'.
        (words[word][lane] >> shift) as u8 == unsafe { window.pointer_to(address).read_volatile() }
    })
}
