//! The `ds_` instructions, on a group's local data share.

use super::atomic::Update;
use super::transfer::{self, Data};
use super::{flat, Addressing, Places, Space};
use crate::isa::operand::Operand;
use crate::isa::syntax::Statement;
use crate::isa::vector::Format;
use crate::isa::wave::M0;
use crate::isa::Action;

pub fn action(name: &str, statement: &Statement) -> Option<Action> {
    let [first, second, third, fourth] = statement.at_most()?;
    let offset = statement.number("offset")?;
    match name.split_once('_')? {
        ("read", "addtid_b32") => transfer::load(Data::new("b32", first)?, by_lane_number(offset)),
        ("write", "addtid_b32") => {
            transfer::store(Data::new("b32", first)?, by_lane_number(offset))
        }
        ("read", size) => transfer::load(Data::new(size, first)?, at(second, offset)),
        ("write", size) => transfer::store(Data::new(size, second)?, at(first, offset)),
        (verb @ ("read2" | "read2st64"), size) => {
            let mut data = [Data::new(size, first)?; 2];
            data[1].first += first.words() / 2;
            let [one, other] = pair(verb, data[0], second, statement)?;
            Action::access(move |wave, memory| {
                // The first load may overwrite the register that holds the address.
                let places = [one(wave), other(wave)];
                data[0].load(wave, memory, &places[0]);
                data[1].load(wave, memory, &places[1]);
            })
        }
        (verb @ ("write2" | "write2st64"), size) => {
            let data = [Data::new(size, second)?, Data::new(size, third)?];
            let [one, other] = pair(verb, data[0], first, statement)?;
            Action::access(move |wave, memory| {
                data[0].store(wave, memory, &one(wave));
                data[1].store(wave, memory, &other(wave));
            })
        }
        (verb, suffix) => match suffix.strip_prefix("rtn_") {
            Some(suffix) => Update::new(verb, Format::parse(suffix)?)?.action(
                at(second, offset),
                [third, fourth],
                Some(first),
            ),
            None => Update::new(verb, Format::parse(suffix)?)?.action(
                at(first, offset),
                [second, third],
                None,
            ),
        },
    }
}

fn at(address: Operand, offset: i64) -> Addressing {
    flat::addressing(Space::Local, address, Operand::ZERO, offset)
}

/// The two places of a paired access. Their offsets count elements, or runs of 64 elements.
fn pair(
    verb: &str,
    data: Data,
    address: Operand,
    statement: &Statement,
) -> Option<[Addressing; 2]> {
    let stride = data.bytes as i64 * if verb.ends_with("st64") { 64 } else { 1 };
    let offsets = [statement.number("offset0")?, statement.number("offset1")?];
    Some(offsets.map(|offset| at(address, offset * stride)))
}

/// A word for each lane, from the address in `m0` on.
pub fn by_lane_number(offset: i64) -> Addressing {
    Box::new(move |wave| {
        let start = u64::from(wave.scalars[M0] & 0xffff).wrapping_add_signed(offset);
        Places::new(
            Space::Local,
            std::array::from_fn(|lane| start + 4 * lane as u64),
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{is_modelled, lanes};

    #[test]
    fn local_memory() {
        let reverse = "v_lshlrev_b32 v1, 2, v0; ds_write_b32 v1, v0 offset:16;
            v_sub_u32 v1, 0, v1; ds_read_b32 v2, v1 offset:28";
        assert_eq!(lanes(reverse, "v2"), [3, 2, 1, 0]);
        let swap = "v_lshlrev_b32 v2, 2, v0; v_mov_b32 v1, 9;
            ds_write2_b32 v2, v0, v1 offset1:4; ds_read2_b32 v[2:3], v2 offset0:4";
        assert_eq!(
            lanes(swap, "v[2:3]"),
            [0, 1, 2, 3].map(|lane| (lane << 32) | 9)
        );
        let far = "v_lshlrev_b32 v1, 2, v0;
            ds_write_b32 v1, v0 offset:512; ds_read2st64_b32 v[2:3], v1 offset0:2";
        assert_eq!(lanes(far, "v[2:3]"), [0, 1, 2, 3]);
    }

    #[test]
    fn past_its_end_local_memory_reads_as_zero() {
        let program = "v_lshlrev_b32 v1, 2, v0; v_mov_b32 v2, 9;
            ds_write_b32 v1, v2 offset:1016; ds_read_b32 v2, v1 offset:1016";
        assert_eq!(lanes(program, "v2"), [9, 9, 0, 0]);
    }

    #[test]
    fn the_global_data_share_is_refused() {
        assert!(is_modelled("ds_add_u32 v0, v1"));
        assert!(!is_modelled("ds_add_u32 v0, v1 gds"));
    }
}
