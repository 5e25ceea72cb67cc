//! Loads, stores and atomics on scalar registers, which happen once for all lanes.

use super::atomic::Update;
use super::buffer::Descriptor;
use crate::isa::syntax::Statement;
use crate::isa::wave::{Wave, UNIFORM};
use crate::isa::Action;

pub fn action(name: &str, statement: &Statement) -> Option<Action> {
    let in_buffer = name.strip_prefix("buffer_");
    let (verb @ ("load" | "store" | "atomic"), rest) = in_buffer.unwrap_or(name).split_once('_')?
    else {
        return None;
    };
    let [data, base, offset] = statement.exactly()?;
    let (first, base, is_buffer) = (data.scalar()?, base.scalar()?, in_buffer.is_some());
    let constant = statement.number("offset")?;
    // The address of each register's word, as far as they are in range. The low two bits are ignored.
    let addresses = move |wave: &Wave| {
        let offset = wave.read64(&offset, UNIFORM).wrapping_add_signed(constant);
        let (start, words) = if is_buffer {
            let buffer = Descriptor::read(wave, base);
            (buffer.base, buffer.bytes().saturating_sub(offset & !3) / 4)
        } else {
            (wave.pair(base), u64::MAX)
        };
        let start = start.wrapping_add(offset) & !3;
        (0..words).map(move |word| start.wrapping_add(4 * word))
    };
    let registers = first..first + data.words();
    match verb {
        "load" => Action::access(move |wave, memory| {
            let mut addresses = addresses(wave);
            for register in &mut wave.scalars[registers.clone()] {
                *register = addresses
                    .next()
                    .map_or(0, |address| memory.global.read(address));
            }
        }),
        "store" => Action::access(move |wave, memory| {
            for (register, address) in wave.scalars[registers.clone()].iter().zip(addresses(wave)) {
                memory.global.write_bytes(address, &register.to_le_bytes());
            }
        }),
        _ if is_buffer => None,
        _ => {
            let ((update, _), returns) = (Update::of_global(rest, data)?, statement.flag("glc"));
            Action::access(move |wave, memory| {
                for address in addresses(wave).take(1) {
                    let old = update.in_global_memory(
                        memory.global,
                        address,
                        [wave.read64(&data, UNIFORM), 0],
                    );
                    if returns {
                        wave.write(&data, UNIFORM, old);
                    }
                }
            })
        }
    }
}
