//! Loads, stores and atomics on scalar registers, which happen once for all lanes.

use super::atomic::Update;
use super::descriptor::Descriptor;
use super::transfer::Size;
use crate::gpu::memory::Region;
use crate::isa::action::{Action, Memory};
use crate::isa::checked::undefined::registers_of;
use crate::isa::lanes::{Lanes, MAX_LANES};
use crate::isa::operand::{Operand, Value};
use crate::isa::syntax::Statement;
use crate::isa::wave::{Wave, UNIFORM};
use crate::isa::window::{Space, Window};

struct Place {
    region: Region,
    offset: u32,
    /// The first active one, whose thread the access counts as.
    lane: usize,
    bytes: u32,
}

impl Place {
    fn pointer(&self) -> *mut u8 {
        self.region.start.wrapping_add(self.offset as usize)
    }

    fn window<'a>(&self, offsets: &'a mut Lanes) -> Window<'a> {
        offsets[self.lane] = self.offset;
        Window {
            space: Space::Global,
            start: self.region.start,
            address: self.region.address,
            length: self.region.bytes,
            offsets,
            lanes: u64::from(self.bytes > 0) << self.lane,
            beyond: 0,
            bytes: self.bytes,
        }
    }
}

pub fn action(name: &str, statement: &Statement) -> Option<Action> {
    let in_buffer = name.strip_prefix("buffer_");
    let (verb @ ("load" | "store" | "atomic"), rest) = in_buffer.unwrap_or(name).split_once('_')?
    else {
        return None;
    };
    let [data, base, offset] = statement.exactly()?;
    let (address_operands, is_coherent) = ([base, offset], statement.is_coherent());
    let (first, base, is_buffer) = (data.scalar()?, base.scalar()?, in_buffer.is_some());
    let (constant, major) = (statement.number("offset")?, statement.architecture.major);
    let small = Size::parse(rest).filter(|size| size.bytes < 4);
    let unit = small.map_or(4, |size| size.bytes);
    // The place has as many of `bytes` as are in range. The address is rounded down to a unit.
    let locate = move |wave: &Wave, memory: &mut Memory, mut bytes: u32| {
        if let Some(watch) = &memory.watch {
            watch.require_defined(wave, &address_operands, "makes an address from");
        }
        let offset = wave.read64(&offset, UNIFORM).wrapping_add_signed(constant);
        let rounded = |address: u64| address & !u64::from(unit - 1);
        let mut start = wave.pair(base);
        if is_buffer {
            let buffer = Descriptor::read(wave, base, major);
            let size = u64::from(buffer.records) * u64::from(buffer.stride.max(1));
            bytes = rounded(size.saturating_sub(rounded(offset))).min(bytes.into()) as u32;
            start = buffer.base;
        }
        let address = rounded(start.wrapping_add(offset));
        let lane = wave.active_lanes().next().unwrap_or(0);
        let region = match memory.global.region(address, bytes) {
            Some(region) => region,
            None if bytes == 0 => Region {
                address,
                bytes,
                start: std::ptr::dangling_mut(),
            },
            None => wave.page_fault(lane, address, &memory.global.page_fault(address, bytes)),
        };
        Place {
            offset: (address - region.address) as u32,
            region,
            lane,
            bytes,
        }
    };
    let (registers, bytes) = (first..first + data.words(), unit * data.words() as u32);
    match verb {
        "load" => Action::access(move |wave, memory| {
            let place = locate(wave, memory, bytes);
            let (from, bytes) = (place.pointer(), place.bytes as usize);
            let registers = &mut wave.scalars[registers.clone()];
            if bytes < size_of_val(registers) {
                registers.fill(0);
            }
            // SAFETY: both sides have that many bytes.
            unsafe { from.copy_to_nonoverlapping(registers.as_mut_ptr().cast(), bytes) };
            if let Some(size) = small {
                registers[0] = size.extend(registers[0]);
            }
            if let Some(watch) = &mut memory.watch {
                watch.values.drop_carried();
                if wave.exec() != 0 {
                    watch.has_loaded(wave, &place.window(&mut { Lanes::ZERO }), is_coherent);
                }
                let merge = |loaded, _| small.map_or(loaded, |size| size.extend(loaded));
                watch.values.deliver(wave, registers_of(&data), &merge);
            }
        }),
        "store" => Action::access(move |wave, memory| {
            let place = locate(wave, memory, bytes);
            let words = &wave.scalars[registers.clone()];
            if let Some(watch) = &mut memory.watch {
                let words = Vec::from_iter(words.iter().map(|&word| Lanes([word; MAX_LANES])));
                watch.values.drop_carried();
                if watch.stores(
                    wave,
                    &place.window(&mut { Lanes::ZERO }),
                    &words,
                    is_coherent,
                ) {
                    return;
                }
            }
            // SAFETY: both sides have that many bytes.
            unsafe {
                place
                    .pointer()
                    .copy_from_nonoverlapping(words.as_ptr().cast(), place.bytes as usize)
            };
        }),
        _ if is_buffer => None,
        _ => {
            let (update, _) = Update::of_global(rest, data, statement.architecture)?;
            let result = if statement.returns_old_value() {
                data
            } else {
                Operand::new(Value::Null)
            };
            Action::access(move |wave, memory| {
                let offsets = &mut { Lanes::ZERO };
                let window = locate(wave, memory, update.bytes()).window(offsets);
                update.apply_to(window, &[data, Operand::ZERO], &result, wave, memory);
            })
        }
    }
}
