//! Carries undefined bits between memory and registers, and reports their use.

use super::grounds::{Ground, Site};
use super::races::addresses;
use super::spans::Span;
use super::undefined::{Origin, Taint, SCALARS};
use crate::checks::actor::{Actor, Mark};
use crate::checks::allocations::allocations;
use crate::checks::handover::LOCAL_END;
use crate::checks::history::Kind;
use crate::checks::report::{self, Access, Memory};
use crate::isa::lanes::lanes_of;
use crate::isa::wave::Wave;
use std::collections::HashMap;
use std::ops::Range;

#[derive(Default)]
pub struct UnsetValues {
    /// For each word of the value that an instruction moves. It is empty if all are defined.
    carried: Vec<Taint>,
    /// The word at which the present piece of the access starts.
    pub first_word: usize,
    /// By the word of shared memory. Global memory is an origin itself.
    local_origins: HashMap<u64, Origin>,
    /// By the wave and the byte of its scratch memory, which registers are spilled to.
    scratch: HashMap<(u8, u64), (u8, Origin)>,
}

impl UnsetValues {
    #[inline(always)]
    pub fn drop_carried(&mut self) {
        self.first_word = 0;
        self.carried.clear();
    }

    /// Takes up the undefined bits of the registers that are about to be stored.
    #[inline(always)]
    pub fn pick_up(&mut self, wave: &Wave, registers: Range<usize>, shift: u32) {
        self.carried.clear();
        if !wave.undefined.any()
            || registers
                .clone()
                .all(|each| wave.undefined.get(each).is_none())
        {
            return;
        }
        for register in registers {
            let mut taint = wave.undefined.get(register).unwrap_or(&Taint::NONE).clone();
            taint.bits.update(wave.width, |_, bits| bits >> shift);
            self.carried.push(taint);
        }
    }

    /// Hands the bits of a load to its registers. `merge` joins a lane's with those that were there.
    #[inline(always)]
    pub fn deliver(
        &mut self,
        wave: &mut Wave,
        registers: Range<usize>,
        merge: &dyn Fn(u32, u32) -> u32,
    ) {
        if wave.undefined.any() || !self.carried.is_empty() {
            self.deliver_some(wave, registers, merge);
        }
    }

    #[cold]
    fn deliver_some(
        &mut self,
        wave: &mut Wave,
        registers: Range<usize>,
        merge: &dyn Fn(u32, u32) -> u32,
    ) {
        let mut carried = self.carried.drain(..);
        for register in registers {
            let (new, old) = (carried.next(), wave.undefined.take(register));
            if new.is_none() && old.is_none() {
                continue;
            }
            let new = new.as_ref().unwrap_or(&Taint::NONE);
            let mut taint = old.unwrap_or_else(|| Box::new(Taint::NONE));
            let is_scalar = register >= SCALARS;
            let first = wave.active_lanes().next().unwrap_or(0);
            for lane in lanes_of(if is_scalar { 1 << first } else { wave.exec() }) {
                let to = if is_scalar { 0 } else { lane };
                taint.bits[to] = merge(new.bits[lane], taint.bits[to]);
                if new.bits[lane] != 0 {
                    taint.origins[to] = new.origins[lane];
                }
            }
            wave.undefined.set(register, taint);
        }
    }

    fn carry(&mut self, span: &Span, address: u64, bits: u8, origin: Origin) {
        let (lane, word, shift) = span.locate(address);
        let word = self.first_word + word;
        self.carried
            .resize(self.carried.len().max(word + 1), Taint::NONE);
        let taint = &mut self.carried[word];
        if taint.bits[lane] == 0 {
            taint.origins[lane] = origin;
        }
        taint.bits[lane] |= u32::from(bits) << shift;
    }

    fn carried_at(&self, span: &Span, address: u64) -> Option<(u8, Origin)> {
        let (lane, word, shift) = span.locate(address);
        let taint = self.carried.get(self.first_word + word)?;
        Some(((taint.bits[lane] >> shift) as u8, taint.origins[lane]))
            .filter(|&(bits, _)| bits != 0)
    }

    #[inline(always)]
    pub fn load(&mut self, site: &Site, span: &Span, ground: &Ground) {
        match ground {
            Ground::Page(page, bytes, _) => {
                if let Some(masks) = page.bits.undefined(bytes.clone()) {
                    self.load_undefined(site, span, addresses(page, bytes), masks);
                }
            }
            Ground::Outside(part) => self.load_undefined(site, span, part.clone(), &[]),
            Ground::Unwatched(_) => {}
        }
    }

    /// Bytes without a mask are wholly undefined.
    #[cold]
    fn load_undefined(&mut self, site: &Site, span: &Span, addresses: Range<u64>, masks: &[u8]) {
        let masks = masks.iter().copied().chain(std::iter::repeat(u8::MAX));
        for (address, bits) in addresses.zip(masks).filter(|&(_, bits)| bits != 0) {
            let stored = (address < LOCAL_END).then(|| self.local_origins.get(&(address / 4)));
            let origin = stored.flatten().copied().unwrap_or(Origin {
                address,
                code: site.mark.code,
                used_at: None,
            });
            self.carry(span, address, bits, origin);
        }
    }

    /// Each of these lanes has loaded what the one before it has.
    #[inline(always)]
    pub fn repeat(&mut self, lanes: u64) {
        for taint in self.carried.iter_mut().skip(self.first_word) {
            for lane in lanes_of(lanes) {
                (taint.bits[lane], taint.origins[lane]) =
                    (taint.bits[lane - 1], taint.origins[lane - 1]);
            }
        }
    }

    #[inline(always)]
    pub fn store(&mut self, site: &Site, span: &Span, ground: &mut Ground, local: Memory) {
        if let Ground::Page(page, bytes, _) = ground {
            page.bits.define(bytes.clone());
        }
        if !self.carried.is_empty() {
            self.store_undefined(site, span, ground, local);
        }
    }

    #[cold]
    fn store_undefined(&mut self, site: &Site, span: &Span, ground: &mut Ground, local: Memory) {
        let (part, memory) = match ground {
            Ground::Page(page, bytes, memory) => (addresses(page, bytes), Some(*memory)),
            Ground::Outside(part) | Ground::Unwatched(part) => (part.clone(), None),
        };
        // A result may still be dropped as long as it is in a place for work in progress.
        let (is_final, keeps_bits) = match memory {
            Some(Memory::Shared { .. }) => (false, true),
            Some(Memory::Global(allocation)) => (
                !(site.run.is_rocms && allocation.is_a_librarys()),
                allocation.can_be_undefined(),
            ),
            None => (!site.run.is_rocms, false),
        };
        let mut masks = vec![0; (part.end - part.start) as usize];
        for (address, mask) in part.zip(&mut masks) {
            let Some((bits, origin)) = self.carried_at(span, address) else {
                continue;
            };
            *mask = bits;
            if is_final && origin.used_at.is_some() {
                let thread = site.mark.thread + span.locate(address).0 as u16;
                report_use(
                    site.actor,
                    Mark {
                        thread,
                        ..site.mark
                    },
                    origin,
                    local,
                    "computes with",
                );
            }
            if address < LOCAL_END {
                self.local_origins.insert(address / 4, origin);
            }
        }
        if let (Ground::Page(page, bytes, _), true) =
            (ground, keeps_bits && masks.iter().any(|&mask| mask != 0))
        {
            page.bits.set(bytes.start, &masks);
        }
    }

    pub fn has_spilled(&self) -> bool {
        !self.scratch.is_empty() || !self.carried.is_empty()
    }

    pub fn load_scratch(&mut self, wave: u8, span: &Span) {
        for address in span.addresses() {
            if let Some(&(bits, origin)) = self.scratch.get(&(wave, address)) {
                self.carry(span, address, bits, origin);
            }
        }
    }

    pub fn store_scratch(&mut self, wave: u8, span: &Span) {
        for address in span.addresses() {
            match self.carried_at(span, address) {
                Some(carried) => self.scratch.insert((wave, address), carried),
                None => self.scratch.remove(&(wave, address)),
            };
        }
    }
}

/// Ends the process because the thread of `mark` depends on undefined bits.
pub fn report_use(actor: &Actor, mark: Mark, origin: Origin, local: Memory, outcome: &str) -> ! {
    let access = |code| Access {
        actor,
        mark: Mark { code, ..mark },
        kind: Kind::Read,
        address: origin.address,
    };
    let serial = actor.operation().map_or(u64::MAX, |call| call.serial);
    let entry = (origin.address >= LOCAL_END)
        .then(|| allocations().nearest(origin.address, serial).cloned());
    let entry = entry.flatten();
    let memory = entry
        .as_ref()
        .map_or(local, |entry| Memory::Global(&entry.allocation));
    let used = access(origin.used_at.unwrap_or(mark.code));
    report::uninitialised(access(origin.code), memory, used, outcome)
}
