//! Data-parallel primitives: an instruction takes its first source from another lane.

use crate::isa::lanes::{flag, has_lane, lanes_of, Lanes, Width, MAX_LANES};
use crate::isa::operand::parse_integer;
use crate::isa::syntax::Statement;
use crate::isa::wave::Wave;

const ROW: usize = 16;
const BANK: usize = 4;

/// From a lane and the modifier's number to the lane that it reads, if there is one.
type Pattern = fn(usize, usize) -> Option<usize>;

const PATTERNS: [(&str, Pattern); 13] = [
    ("row_shl", |lane, by| {
        (lane % ROW + by < ROW).then_some(lane + by)
    }),
    ("row_shr", |lane, by| (lane % ROW >= by).then(|| lane - by)),
    ("row_ror", |lane, by| {
        Some(lane - lane % ROW + (lane + ROW - by) % ROW)
    }),
    ("wave_shl", |lane, _| {
        (lane + 1 < MAX_LANES).then_some(lane + 1)
    }),
    ("wave_shr", |lane, _| lane.checked_sub(1)),
    ("wave_rol", |lane, _| Some((lane + 1) % MAX_LANES)),
    ("wave_ror", |lane, _| {
        Some((lane + MAX_LANES - 1) % MAX_LANES)
    }),
    ("row_mirror", |lane, _| Some(lane ^ 15)),
    ("row_half_mirror", |lane, _| Some(lane ^ 7)),
    // The last lane of the row before, or of the half of the wave before.
    ("row_bcast", |lane, last| (lane & !last).checked_sub(1)),
    ("row_share", |lane, one| Some(lane - lane % ROW + one)),
    ("row_newbcast", |lane, one| Some(lane - lane % ROW + one)),
    ("row_xmask", |lane, mask| Some(lane ^ mask)),
];

pub struct Dpp {
    origins: [u8; MAX_LANES],
    /// The lanes that have an origin.
    reading: u64,
    /// The lanes that the row and bank masks allow to be written.
    enabled: u64,
    /// Whether a lane with no active origin reads zero. Otherwise it is not written.
    reads_zero: bool,
    reads_inactive: bool,
}

impl Dpp {
    pub fn parse(statement: &Statement) -> Option<Box<Self>> {
        let of_eight = statement.flag("dpp8");
        let origins: [_; MAX_LANES] = if of_eight {
            let eight: [u8; 8] = statement.list("dpp8", 0)?;
            std::array::from_fn(|lane| Some(lane - lane % 8 + usize::from(eight[lane % 8])))
        } else if statement.flag("quad_perm") {
            let quad: [u8; BANK] = statement.list("quad_perm", 0)?;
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
        Some(Box::new(Self {
            origins: origins.map(|origin| origin.unwrap_or(0) as u8),
            reading: mask_of(|lane| origins[lane].is_some()),
            enabled: mask_of(|lane| {
                of_eight || (has_lane(rows, lane / ROW) && has_lane(banks, lane % ROW / BANK))
            }),
            reads_zero: of_eight || statement.flag("bound_ctrl"),
            reads_inactive: statement.flag("fi"),
        }))
    }

    /// Moves each word of a source between lanes, and gives the lanes that are to be written.
    #[inline(never)]
    pub fn permute(&self, wave: &Wave, words: &[&Lanes], moved: &mut [Lanes; 2]) -> u64 {
        let (width, exec) = (wave.width, wave.exec());
        let origin = |lane: usize| usize::from(self.origins[lane]) % MAX_LANES;
        let mut reading = self.reading & exec;
        if exec != width.all() && !self.reads_inactive {
            let active = lanes_of(reading).filter(|&lane| has_lane(exec, origin(lane)));
            reading = active.map(|lane| 1 << lane).sum();
        }
        for (from, to) in words.iter().zip(moved) {
            to.set(width, |lane| from[origin(lane)]);
            for lane in lanes_of(exec & !reading) {
                to[lane] = 0;
            }
        }
        self.enabled & if self.reads_zero { exec } else { reading }
    }
}

fn mask_of(holds: impl Fn(usize) -> bool) -> u64 {
    Lanes(std::array::from_fn(|lane| flag(holds(lane)))).mask(Width::Wave64)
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
            let program = format!(
                "v_add_u32 v1, 10, v0; v_mov_b32 v2, 7; v_mov_b32 v2, v1 {control} row_mask:0xf"
            );
            assert_eq!(lanes(&program, "v2"), expected, "{control}");
        }
    }
}
