//! Data-parallel primitives: an instruction takes its first source from another lane.

use crate::isa::operand::parse_integer;
use crate::isa::syntax::Statement;
use crate::isa::wave::{has_lane, lanes_of, Lanes, LANES};

const ROW: usize = 16;
const BANK: usize = 4;

/// From a lane and the modifier's number to the lane that it reads, if there is one.
type Pattern = fn(usize, usize) -> Option<usize>;

const PATTERNS: [(&str, Pattern); 10] = [
    ("row_shl", |lane, by| {
        (lane % ROW + by < ROW).then_some(lane + by)
    }),
    ("row_shr", |lane, by| (lane % ROW >= by).then(|| lane - by)),
    ("row_ror", |lane, by| {
        Some(lane - lane % ROW + (lane + ROW - by) % ROW)
    }),
    ("wave_shl", |lane, _| (lane + 1 < LANES).then_some(lane + 1)),
    ("wave_shr", |lane, _| lane.checked_sub(1)),
    ("wave_rol", |lane, _| Some((lane + 1) % LANES)),
    ("wave_ror", |lane, _| Some((lane + LANES - 1) % LANES)),
    ("row_mirror", |lane, _| Some(lane ^ 15)),
    ("row_half_mirror", |lane, _| Some(lane ^ 7)),
    // The last lane of the row before, or of the half of the wave before.
    ("row_bcast", |lane, last| (lane & !last).checked_sub(1)),
];

pub struct Dpp {
    origins: [Option<usize>; LANES],
    /// The lanes that the row and bank masks allow to be written.
    enabled: u64,
    /// Whether a lane with no active origin reads zero. Otherwise it is not written.
    reads_zero: bool,
}

impl Dpp {
    pub fn parse(statement: &Statement) -> Option<Self> {
        let origins = if statement.flag("quad_perm") {
            let quad = statement.list("quad_perm", 0)?;
            std::array::from_fn(|lane| Some(lane - lane % BANK + usize::from(quad[lane % BANK])))
        } else {
            let with_value =
                |&(name, pattern): &(&str, Pattern)| Some((statement.modifier(name)?, pattern));
            let (value, pattern) = PATTERNS.iter().find_map(with_value)?;
            let number = parse_integer(value).unwrap_or(0) as usize;
            std::array::from_fn(|lane| pattern(lane, number))
        };
        let (rows, banks) = (
            statement.number("row_mask")? as u64,
            statement.number("bank_mask")? as u64,
        );
        let is_enabled =
            |&lane: &usize| has_lane(rows, lane / ROW) && has_lane(banks, lane % ROW / BANK);
        Some(Self {
            origins,
            enabled: (0..LANES).filter(is_enabled).map(|lane| 1 << lane).sum(),
            // Older disassemblers print the set bit as `bound_ctrl:0`, newer as `bound_ctrl:1`.
            reads_zero: statement.flag("bound_ctrl"),
        })
    }

    /// Moves the values between lanes, and gives the lanes that are to be written.
    pub fn permute(&self, values: &mut Lanes, exec: u64) -> u64 {
        let old = *values;
        let mut written = exec & self.enabled;
        for lane in lanes_of(written) {
            match self.origins[lane].filter(|&origin| has_lane(exec, origin)) {
                Some(origin) => values[lane] = old[origin],
                None if self.reads_zero => values[lane] = 0,
                None => written &= !(1 << lane),
            }
        }
        written
    }
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::lanes;

    #[test]
    fn a_lane_with_no_active_origin_keeps_its_value_or_reads_zero() {
        for (control, expected) in [
            ("quad_perm:[3,3,0,1] bank_mask:0xf", [13, 13, 10, 11]),
            ("row_shr:1 bank_mask:0xf", [7, 10, 11, 12]),
            ("row_shl:2 bank_mask:0xf", [12, 13, 7, 7]),
            ("row_shl:2 bank_mask:0xf bound_ctrl:1", [12, 13, 0, 0]),
            ("row_shl:2 bank_mask:0xe bound_ctrl:1", [7; 4]),
        ] {
            let program = format!("v_add_u32 v1, 10, v0; v_mov_b32 v2, 7; v_mov_b32_dpp v2, v1 {control} row_mask:0xf");
            assert_eq!(lanes(&program, "v2"), expected, "{control}");
        }
    }
}
