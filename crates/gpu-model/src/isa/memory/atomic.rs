//! Atomic updates. In global memory they are the host's own, so they hold between its threads.

use super::address::Address;
use super::transfer::divide;
use crate::checks::actor::Updating;
use crate::device::Architecture;
use crate::gpu::pages::aligned;
use crate::isa::action::Action;
use crate::isa::action::Memory;
use crate::isa::checked::undefined::registers_of;
use crate::isa::lanes::lanes_of;
use crate::isa::operand::{Operand, Value};
use crate::isa::vector::Format::{self, F32, I32, I64, U32, U64};
use crate::isa::wave::Wave;
use crate::isa::window::{Space, Window};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

/// From the format, the value in memory and the instruction's two values, to the new value.
type Row = fn(Format, u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub struct Update {
    format: Format,
    row: Row,
    manner: Updating,
}

impl Update {
    /// `name` is without the format, like `max` in `ds_max_i32`.
    pub fn new(name: &str, format: Format) -> Option<Self> {
        let manner = match name {
            "wrxchg" | "storexchg" | "swap" => Updating::Replaces,
            "cmpst" | "cmpstore" | "cmpswap" => Updating::Compares,
            _ => Updating::Computes,
        };
        let row: Row = match (name, format.is_float()) {
            _ if manner == Updating::Replaces => |_, _, new, _| new,
            ("cmpst", _) => |format, old, expected, new| exchanged(format, old, expected, new),
            ("cmpstore" | "cmpswap", _) => {
                |format, old, new, expected| exchanged(format, old, expected, new)
            }
            ("add", false) => |_, old, a, _| old.wrapping_add(a),
            ("sub", _) => |_, old, a, _| old.wrapping_sub(a),
            ("rsub", _) => |_, old, a, _| a.wrapping_sub(old),
            ("csub" | "sub_clamp", _) => |_, old, a, _| old.saturating_sub(a),
            ("cond_sub", _) => |_, old, a, _| old.checked_sub(a).unwrap_or(old),
            ("inc", _) => |_, old, limit, _| if old >= limit { 0 } else { old + 1 },
            ("dec", _) => |_, old, limit, _| {
                if old == 0 || old > limit {
                    limit
                } else {
                    old - 1
                }
            },
            ("min", false) => {
                |format, old, a, _| std::cmp::min_by_key(old, a, |&bits| format.sort_key(bits))
            }
            ("max", false) => {
                |format, old, a, _| std::cmp::max_by_key(old, a, |&bits| format.sort_key(bits))
            }
            ("and", _) => |_, old, a, _| old & a,
            ("or", _) => |_, old, a, _| old | a,
            ("xor", _) => |_, old, a, _| old ^ a,
            ("mskor", _) => |_, old, mask, a| (old & !mask) | a,
            ("add", true) => |format, old, a, _| sum(format, old, a),
            ("pk_add", true) => {
                |format, old, a, _| sum(format, old, a) | (sum(format, old >> 16, a >> 16) << 16)
            }
            ("min" | "min_num", true) => {
                |format, old, a, _| format.encode(format.decode(old).min(format.decode(a)))
            }
            ("max" | "max_num", true) => {
                |format, old, a, _| format.encode(format.decode(old).max(format.decode(a)))
            }
            _ => return None,
        };
        Some(Self {
            format,
            row,
            manner,
        })
    }

    /// The update for a name like `max_u64` or, before GFX11, `umax_x2`. Also gives its two values
    /// among the registers in `data`.
    pub fn of_global(
        name: &str,
        data: Operand,
        architecture: Architecture,
    ) -> Option<(Self, [Operand; 2])> {
        let typed = name
            .rsplit_once('_')
            .and_then(|(name, suffix)| Some((name, Format::parse(suffix)?)));
        let (name, format) = typed.unwrap_or_else(|| {
            let (name, [unsigned, signed, float]) = match name.strip_suffix("_x2") {
                Some(name) => (name, [U64, I64, Format::F64]),
                None => (name, [U32, I32, F32]),
            };
            match name {
                "smin" | "smax" => (&name[1..], signed),
                "umin" | "umax" => (&name[1..], unsigned),
                "fmin" | "fmax" | "fcmpswap" => (&name[1..], float),
                _ => (name, unsigned),
            }
        });
        let mut update = Self::new(name, format)?;
        if (name, format) == ("add", F32) && !architecture.adds_denormals_atomically() {
            update.row = |_, old, a, _| F32.flush(sum(F32, F32.flush(old), F32.flush(a)));
        }
        let values = match name {
            "cmpswap" => [update.words(data, 0)?, update.words(data, 1)?],
            _ => [data, Operand::ZERO],
        };
        Some((update, values))
    }

    pub fn bytes(self) -> u32 {
        self.format.width().max(32) / 8
    }

    /// One of the values in some vector registers.
    fn words(self, registers: Operand, index: usize) -> Option<Operand> {
        let count = self.bytes() as usize / 4;
        let first = registers.vector()? + index * count;
        Some(Operand::new(Value::Vector { first, count }))
    }

    /// Gives the value that was there before.
    ///
    /// # Safety
    /// `place` is valid for the update's bytes. Unless it `is_shared`, no other thread reaches it.
    unsafe fn apply(self, place: *mut u8, is_shared: bool, [a, b]: [u64; 2]) -> u64 {
        let new = |old| (self.row)(self.format, old, a, b);
        // SAFETY: the caller's promise, and the atomics are aligned.
        let (Ok(old) | Err(old)) = unsafe {
            if !is_shared {
                let (mut old, bytes) = (0u64, self.bytes() as usize);
                place.copy_to_nonoverlapping((&raw mut old).cast(), bytes);
                place.copy_from_nonoverlapping(new(old).to_le_bytes().as_ptr(), bytes);
                Ok(old)
            } else if self.bytes() == 8 {
                AtomicU64::from_ptr(aligned(place))
                    .fetch_update(SeqCst, SeqCst, |old| Some(new(old)))
            } else {
                let word = AtomicU32::from_ptr(aligned(place));
                let old = word.fetch_update(SeqCst, SeqCst, |old| Some(new(old.into()) as u32));
                old.map(u64::from).map_err(u64::from)
            }
        };
        old
    }

    /// Updates each of a window's places in turn. `result` receives the old values.
    #[inline(always)]
    pub fn apply_to(
        self,
        window: Window,
        values: &[Operand; 2],
        result: &Operand,
        wave: &mut Wave,
        memory: &mut Memory,
    ) {
        let values_of = |wave: &Wave, lane| values.each_ref().map(|value| wave.read64(value, lane));
        if let Some(watch) = &mut memory.watch {
            watch.require_defined(wave, values, "atomically updates memory with");
            let changes = |&lane: &usize| {
                let (mut old, [a, b]) = (0u64, values_of(wave, lane));
                // SAFETY: the window's lanes have that many bytes.
                unsafe {
                    window
                        .pointer::<u8>(lane)
                        .copy_to_nonoverlapping((&raw mut old).cast(), self.bytes() as usize)
                };
                ((self.row)(self.format, old, a, b) ^ old) << (64 - 8 * self.bytes()) != 0
            };
            let changing = lanes_of(window.lanes).filter(changes).map(|lane| 1 << lane);
            watch.updates(wave, &window, changing.sum(), self.manner);
        }
        for lane in lanes_of(window.lanes) {
            let is_shared = window.space == Space::Global;
            // SAFETY: the window's lanes have that many bytes.
            let old = unsafe { self.apply(window.pointer(lane), is_shared, values_of(wave, lane)) };
            wave.write(result, lane, old);
        }
        if let (Some(watch), false) = (&mut memory.watch, result.value == Value::Null) {
            watch.has_updated(wave, &window);
            watch.values.drop_carried();
            watch.values.deliver(wave, registers_of(result), &|_, _| 0);
        }
    }

    pub fn action(
        self,
        address: Address,
        values: [Operand; 2],
        result: Option<Operand>,
    ) -> Option<Action> {
        let result = match result {
            Some(registers) => self.words(registers, 0)?,
            None => Operand::new(Value::Null),
        };
        Action::dense(
            #[inline(always)]
            move |wave, memory, spare| {
                let (addresses, work, _) = divide(spare);
                let (places, mut missed) = (address.places(wave, memory, addresses), wave.exec());
                let mut rest = places.with_room(self.bytes(), wave, &mut work[0]);
                while let Some(window) =
                    places.next_window(&mut rest, self.bytes(), wave, memory, work)
                {
                    missed &= !window.lanes;
                    self.apply_to(window, &values, &result, wave, memory);
                }
                for lane in lanes_of(missed) {
                    wave.write(&result, lane, 0);
                }
            },
        )
    }
}

fn sum(format: Format, a: u64, b: u64) -> u64 {
    format.encode(format.decode(a) + format.decode(b))
}

fn exchanged(format: Format, old: u64, expected: u64, new: u64) -> u64 {
    let is_equal = if format.is_float() {
        format.decode(old) == format.decode(expected)
    } else {
        old == expected
    };
    if is_equal {
        new
    } else {
        old
    }
}
