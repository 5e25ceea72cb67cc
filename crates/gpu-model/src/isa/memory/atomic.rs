//! Atomic updates. In global memory they are the host's own, so they hold between queues.

use super::{Addressing, Target};
use crate::gpu::memory::View;
use crate::isa::operand::{Operand, Value};
use crate::isa::vector::Format::{self, F16, F32, I32, I64, U32, U64};
use crate::isa::Action;
use std::sync::atomic::Ordering::SeqCst;

/// From the format, the value in memory and the instruction's two values, to the new value.
type Row = fn(Format, u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub struct Update {
    format: Format,
    row: Row,
}

impl Update {
    /// `name` is as in the instructions for local memory, like `max` in `ds_max_i32`.
    pub fn new(name: &str, format: Format) -> Option<Self> {
        let row: Row = match (name, format.is_float()) {
            ("wrxchg", _) => |_, _, new, _| new,
            ("cmpst", false) => |_, old, expected, new| if old == expected { new } else { old },
            ("add", false) => |_, old, a, _| old.wrapping_add(a),
            ("sub", _) => |_, old, a, _| old.wrapping_sub(a),
            ("rsub", _) => |_, old, a, _| a.wrapping_sub(old),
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
            ("add", true) => {
                |format, old, a, _| format.encode(format.decode(old) + format.decode(a))
            }
            ("min", true) => {
                |format, old, a, _| format.encode(format.decode(old).min(format.decode(a)))
            }
            ("max", true) => {
                |format, old, a, _| format.encode(format.decode(old).max(format.decode(a)))
            }
            ("cmpst", true) => |format, old, expected, new| {
                if format.decode(old) == format.decode(expected) {
                    new
                } else {
                    old
                }
            },
            _ => return None,
        };
        Some(Self { format, row })
    }

    /// The update for a name like `umax_x2`, and its two values among the registers in `data`.
    pub fn of_global(name: &str, data: Operand) -> Option<(Self, [Operand; 2])> {
        let (name, unsigned, signed) = name
            .strip_suffix("_x2")
            .map_or((name, U32, I32), |name| (name, U64, I64));
        let update = match name {
            "swap" => Self::new("wrxchg", unsigned)?,
            "cmpswap" => {
                let (first, count) = (data.vector()?, data.words() / 2);
                let values = [first + count, first]
                    .map(|first| Operand::new(Value::Vector { first, count }));
                return Some((Self::new("cmpst", unsigned)?, values));
            }
            "smin" | "smax" => Self::new(&name[1..], signed)?,
            "umin" | "umax" => Self::new(&name[1..], unsigned)?,
            // This adder has no denormals, whatever the mode.
            "add_f32" => Self {
                format: F32,
                row: |_, old, a, _| {
                    F32.flush(F32.encode(F32.decode(F32.flush(old)) + F32.decode(F32.flush(a))))
                },
            },
            "pk_add_f16" => Self {
                format: U32,
                row: |_, old, a, _| {
                    let sum = |shift: u32| {
                        F16.encode(F16.decode(old >> shift) + F16.decode(a >> shift)) << shift
                    };
                    sum(0) | sum(16)
                },
            },
            _ => Self::new(name, unsigned)?,
        };
        Some((update, [data, Operand::ZERO]))
    }

    /// Gives the value that was there before.
    pub fn in_global_memory(self, memory: &mut View, address: u64, [a, b]: [u64; 2]) -> u64 {
        let new = |old| (self.row)(self.format, old, a, b);
        let (Ok(old) | Err(old)) = if self.format.width() == 64 {
            memory
                .atomic_u64(address)
                .fetch_update(SeqCst, SeqCst, |old| Some(new(old)))
        } else {
            let word = memory.atomic_u32(address);
            let old = word.fetch_update(SeqCst, SeqCst, |old| Some(new(old.into()) as u32));
            old.map(u64::from).map_err(u64::from)
        };
        old
    }

    fn in_place(self, bytes: &mut [u8], [a, b]: [u64; 2]) -> u64 {
        let mut old = [0; 8];
        old[..bytes.len()].copy_from_slice(bytes);
        let old = u64::from_le_bytes(old);
        let new = (self.row)(self.format, old, a, b).to_le_bytes();
        bytes.copy_from_slice(&new[..bytes.len()]);
        old
    }

    /// Updates each active lane's place in turn. `result` receives the old values.
    pub fn action(
        self,
        addressing: Addressing,
        values: [Operand; 2],
        result: Option<Operand>,
    ) -> Option<Action> {
        let bytes = self.format.width() as usize / 8;
        let result = match result {
            Some(operand) => Some(Operand::new(Value::Vector {
                first: operand.vector()?,
                count: bytes / 4,
            })),
            None => None,
        };
        Action::access(move |wave, memory| {
            let places = addressing(wave);
            for lane in wave.active_lanes() {
                let values = values.map(|operand| wave.read64(&operand, lane));
                let old = match places.target(lane, bytes, &mut wave.scratch, memory.local) {
                    Target::Global(address) => {
                        self.in_global_memory(memory.global, address, values)
                    }
                    Target::Exclusive(bytes) => self.in_place(bytes, values),
                    Target::Partial(..) | Target::OutOfRange => 0,
                };
                if let Some(result) = &result {
                    wave.write(result, lane, old);
                }
            }
        })
    }
}
