//! Loads, stores and atomics on scalar registers, which happen once for all lanes.

use super::atomic::Update;
use super::descriptor::Descriptor;
use super::transfer::Size;
use crate::isa::action::{Action, Memory};
use crate::isa::syntax::Statement;
use crate::isa::wave::{Wave, UNIFORM};

pub fn action(name: &str, statement: &Statement) -> Option<Action> {
    let in_buffer = name.strip_prefix("buffer_");
    let (verb @ ("load" | "store" | "atomic"), rest) = in_buffer.unwrap_or(name).split_once('_')?
    else {
        return None;
    };
    let [data, base, offset] = statement.exactly()?;
    let (first, base, is_buffer) = (data.scalar()?, base.scalar()?, in_buffer.is_some());
    let (constant, major) = (statement.number("offset")?, statement.architecture.major);
    let small = Size::parse(rest).filter(|size| size.bytes < 4);
    let unit = small.map_or(4, |size| size.bytes);
    // The host's memory, and how many of `bytes` are in range. The address is rounded down to a unit.
    let locate = move |wave: &Wave, memory: &mut Memory, mut bytes: u32| {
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
        let pointer = match memory.global.translate(address, bytes) {
            Some(pointer) => pointer,
            None if bytes == 0 => std::ptr::dangling_mut(),
            None => {
                let lane = wave.active_lanes().next().unwrap_or(0);
                wave.fault(
                    lane,
                    format_args!("{}", memory.global.page_fault(address, bytes)),
                )
            }
        };
        (pointer, bytes as usize)
    };
    let (registers, bytes) = (first..first + data.words(), unit * data.words() as u32);
    match verb {
        "load" => Action::access(move |wave, memory| {
            let (from, bytes) = locate(wave, memory, bytes);
            let registers = &mut wave.scalars[registers.clone()];
            if bytes < size_of_val(registers) {
                registers.fill(0);
            }
            // SAFETY: both sides have that many bytes.
            unsafe { from.copy_to_nonoverlapping(registers.as_mut_ptr().cast(), bytes) };
            if let Some(size) = small {
                registers[0] = size.extend(registers[0]);
            }
        }),
        "store" => Action::access(move |wave, memory| {
            let (to, bytes) = locate(wave, memory, bytes);
            // SAFETY: both sides have that many bytes.
            unsafe {
                to.copy_from_nonoverlapping(wave.scalars[registers.clone()].as_ptr().cast(), bytes)
            };
        }),
        _ if is_buffer => None,
        _ => {
            let (update, _) = Update::of_global(rest, data, statement.architecture)?;
            let returns = statement.returns_old_value();
            Action::access(move |wave, memory| {
                let (place, _) = locate(wave, memory, update.bytes());
                // SAFETY: outside a buffer, all the bytes are there.
                let old = unsafe { update.apply(place, true, [wave.read64(&data, UNIFORM), 0]) };
                if returns {
                    wave.write(&data, UNIFORM, old);
                }
            })
        }
    }
}
