//! Follows undefined bits through an instruction by trying it with several values in their place.
//!
//! A bit of a result is undefined if it differs between the trials. That needs no rule for any one
//! instruction, and a mask, a selection or a shuffle drops exactly what it drops on hardware.

use super::undefined::{registers_of, Origin, Taint, SCALARS, SCC};
use super::uses::{Effect, Manner, Uses};
use crate::isa::action::{Action, Flow, Memory, Spare};
use crate::isa::lanes::{flag, has_lane, lanes_of, Lanes, Width};
use crate::isa::operand::Operand;
use crate::isa::registers::{EXEC, M0};
use crate::isa::wave::Wave;

#[derive(Clone, Copy)]
enum Filling {
    Word(u32),
    /// Different in each register and lane, so that two undefined values do not cancel.
    Scattered,
    /// What the value is compared with, so that a test for equality can hold.
    Partner,
}

/// As floats of any width, the words are zero, a NaN, and a large number of each sign.
const FILLINGS: [Filling; 6] = [
    Filling::Word(0),
    Filling::Word(u32::MAX),
    Filling::Word(0x7b7b_7b7b),
    Filling::Word(0xfbfb_fbfb),
    Filling::Scattered,
    Filling::Partner,
];

/// What the trials left in a register.
#[derive(Clone, Copy)]
struct Seen {
    ones: Lanes,
    zeroes: Lanes,
    /// The lanes in which one of them changed it.
    written: u64,
}

/// Performs an instruction for a wave that has undefined bits. `trial` is any spare wave.
#[inline(never)]
pub fn perform(
    (action, uses): (&Action, &Uses),
    wave: &mut Wave,
    memory: &mut Memory,
    (spare, trial): (&mut Spare, &mut Wave),
) -> Flow {
    let all;
    let mut registers = &uses.registers;
    if uses.is_relative {
        all = Vec::from_iter((0..wave.vectors.len()).chain(SCALARS..SCC));
        registers = &all;
    }
    if uses.effect == Effect::Other {
        registers
            .iter()
            .for_each(|&register| drop(wave.undefined.take(register)));
    }
    if registers
        .iter()
        .all(|&register| wave.undefined.get(register).is_none())
    {
        return action.perform(wave, memory, spare);
    }

    let mut registers = registers.clone();
    let exec = SCALARS + EXEC..SCALARS + EXEC + 2;
    registers.extend(exec.clone());
    let (seen, branches) = run_trials(action, uses, &registers, wave, memory, (spare, trial));
    let taints = Vec::from_iter(
        (registers.iter().zip(&seen))
            .map(|(&register, seen)| taint_of(register, seen, uses, &registers, wave)),
    );
    let of_exec = registers
        .iter()
        .zip(&taints)
        .filter(|(register, _)| exec.contains(register));
    let deciding =
        of_exec.map(|(register, taint)| u64::from(taint.bits[0]) << (32 * (register - exec.start)));
    let deciding = deciding.fold(0, |all, lanes| all | lanes);
    if let (true, Some(watch)) = (branches || deciding != 0, &memory.watch) {
        let lane = lanes_of(deciding)
            .chain(wave.active_lanes())
            .next()
            .unwrap_or(0);
        let origin = origin_among(&registers, uses.sources, lane, wave);
        watch.report_use(wave, lane, origin, "branches on");
    }
    for (&register, taint) in registers.iter().zip(taints) {
        wave.undefined.set(register, taint);
    }
    // These choose lanes and registers, which no trial may do at random.
    wave.undefined.clear(exec);
    wave.undefined.take(SCALARS + M0);
    action.perform(wave, memory, spare)
}

/// Also tells whether the trials went on at different instructions.
fn run_trials(
    action: &Action,
    uses: &Uses,
    registers: &[usize],
    wave: &Wave,
    memory: &mut Memory,
    (spare, trial): (&mut Spare, &mut Wave),
) -> (Vec<Seen>, bool) {
    let nothing = Seen {
        ones: Lanes::ZERO,
        zeroes: Lanes::ZERO,
        written: 0,
    };
    let (mut seen, mut next) = (vec![nothing; registers.len()], Vec::new());
    let mut before = vec![Lanes::ZERO; registers.len()];
    (trial.width, trial.mode) = (wave.width, wave.mode);
    trial.reserve_vectors(wave.vectors.len());
    for filling in &FILLINGS[..FILLINGS.len() - usize::from(uses.compared.is_none())] {
        (trial.pc, trial.scalars, trial.scc) = (wave.pc, wave.scalars, wave.scc);
        for (&register, value) in registers.iter().zip(&mut before) {
            *value = read(wave, register);
            if let Some(Taint { bits, .. }) = wave.undefined.get(register) {
                let new = fill(*filling, register, uses.compared, wave);
                value.update(wave.width, |lane, old| {
                    (old & !bits[lane]) | (new[lane] & bits[lane])
                });
            }
            write(trial, register, value);
        }
        action.perform(trial, memory, spare);
        next.push(trial.pc);
        for ((&register, before), seen) in registers.iter().zip(&mut before).zip(&mut seen) {
            let after = read(trial, register);
            seen.ones
                .update(wave.width, |lane, ones| ones | after[lane]);
            seen.zeroes
                .update(wave.width, |lane, zeroes| zeroes | !after[lane]);
            before.update(wave.width, |lane, old| flag(old != after[lane]));
            seen.written |= before.mask(wave.width);
        }
    }
    (seen, next.iter().any(|&pc| pc != next[0]))
}

fn fill(filling: Filling, register: usize, compared: Option<[Operand; 2]>, wave: &Wave) -> Lanes {
    let mut lanes = Lanes::ZERO;
    match filling {
        Filling::Word(word) => lanes.broadcast(Width::Wave64, word),
        Filling::Scattered => lanes.set(wave.width, |lane| {
            let number = (64 * register + lane + 1) as u32;
            let mixed = number.wrapping_mul(0x9e37_79b9);
            (mixed ^ (mixed >> 15))
                .wrapping_mul(0x85eb_ca6b)
                .rotate_left(13)
        }),
        Filling::Partner => {
            let pairs = compared.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]);
            for [own, other] in pairs.filter(|[own, _]| registers_of(own).contains(&register)) {
                let other = other.word(register - registers_of(&own).start);
                lanes.set(wave.width, |lane| wave.read32(&other, lane));
            }
        }
    }
    lanes
}

fn taint_of(
    register: usize,
    seen: &Seen,
    uses: &Uses,
    registers: &[usize],
    wave: &Wave,
) -> Box<Taint> {
    let old = wave.undefined.get(register);
    let mut taint = Box::new(old.unwrap_or(&Taint::NONE).clone());
    let kept = taint.lanes() & !seen.written;
    taint
        .bits
        .set(wave.width, |lane| seen.ones[lane] & seen.zeroes[lane]);
    for lane in lanes_of(taint.lanes() & !kept) {
        let bits = taint.bits[lane];
        let is_copy = match uses.manner {
            Manner::Moves => true,
            Manner::Places => {
                let mut sources = registers
                    .iter()
                    .filter_map(|&each| wave.undefined.get(each));
                bits.to_le_bytes()
                    .iter()
                    .all(|byte| matches!(*byte, 0 | u8::MAX))
                    || sources.any(|source| source.bits[lane] == bits)
            }
            Manner::Computes => false,
        };
        // A mask has a bit for each lane.
        let from = if register >= SCALARS {
            bits.trailing_zeros() as usize
        } else {
            lane
        };
        let mut origin = origin_among(registers, uses.sources, from, wave);
        origin.used_at = origin.used_at.or((!is_copy).then(|| wave.code()));
        taint.origins[lane] = origin;
    }
    taint
}

/// The likeliest origin of a lane's result: that of a source, in the same lane, and used already.
fn origin_among(registers: &[usize], sources: usize, lane: usize, wave: &Wave) -> Origin {
    let candidates = registers
        .iter()
        .enumerate()
        .filter_map(|(position, &register)| {
            let taint = wave.undefined.get(register)?;
            let is_in_lane = register >= SCALARS || taint.bits[lane] != 0;
            let tainted = if taint.bits[lane] != 0 {
                1 << lane
            } else {
                taint.lanes()
            };
            let origin = taint.origins[lanes_of(tainted).next()?];
            let is_active = has_lane(wave.exec(), lane);
            Some((
                (
                    position < sources,
                    is_in_lane && is_active,
                    origin.used_at.is_some(),
                ),
                origin,
            ))
        });
    let best = candidates.max_by_key(|&(rank, _)| rank);
    best.map(|(_, origin)| origin).unwrap_or_default()
}

fn read(wave: &Wave, register: usize) -> Lanes {
    let mut lanes = Lanes::ZERO;
    match register {
        ..SCALARS => lanes = wave.vectors[register],
        SCC => lanes[0] = wave.scc.into(),
        _ => lanes[0] = wave.scalars[register - SCALARS],
    }
    lanes
}

fn write(wave: &mut Wave, register: usize, lanes: &Lanes) {
    match register {
        ..SCALARS => wave.vectors[register] = *lanes,
        SCC => wave.scc = lanes[0] != 0,
        _ => wave.scalars[register - SCALARS] = lanes[0],
    }
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::with_undefined;

    /// `v1` has undefined bits at first. Gives those of `v2` in the four lanes, and whether any was used.
    fn outcome(bits: u32, program: &str) -> ([u32; 4], bool) {
        let wave = with_undefined(bits, program);
        wave.undefined.get(2).map_or(([0; 4], false), |taint| {
            let is_used =
                |lane: usize| taint.bits[lane] != 0 && taint.origins[lane].used_at.is_some();
            (
                std::array::from_fn(|lane| taint.bits[lane]),
                (0..4).any(is_used),
            )
        })
    }

    #[test]
    fn moves_carry_exactly_the_bits_that_they_move() {
        for (bits, program, expected) in [
            (0xff00, "v_mov_b32 v2, v1", [0xff00; 4]),
            (0xff00, "v_lshlrev_b32 v2, 8, v1", [0xff_0000; 4]),
            (!0, "v_and_b32 v2, 0xf0, v1", [0xf0; 4]),
            (0x87, "v_lshl_or_b32 v2, v0, 3, v1", [0x87; 4]),
            (0x87, "v_or_b32 v2, 2, v1", [0x85; 4]),
            (0x87, "s_mov_b32 s4, 2; v_or_b32 v2, v1, s4", [0x85; 4]),
            (!0, "v_mov_b32 v2, v1; v_mov_b32 v2, 0", [0; 4]),
            (0xffff_0000, "v_add_u16 v2, v1, v0", [0; 4]),
            (
                !0,
                "v_cmp_eq_u32 vcc, 1, v0; v_cndmask_b32 v2, 0, v1, vcc",
                [0, !0, 0, 0],
            ),
            (
                !0,
                "v_readlane_b32 s4, v1, 3; v_writelane_b32 v2, s4, 2",
                [0, 0, !0, 0],
            ),
        ] {
            assert_eq!(outcome(bits, program), (expected, false), "{program}");
        }
    }

    #[test]
    fn arithmetic_uses_them() {
        for program in [
            "v_add_u32 v2, 1, v1",
            "v_lshlrev_b32 v2, 1, v1",
            "v_mul_f32 v2, 0, v1",
            "v_lshl_or_b32 v2, 1, v0, v1",
            "s_lshl_b32 s4, 1, 3; v_or_b32 v2, s4, v1",
            "v_max_f32 v2, 4.0, v1",
            "v_mov_b32 v3, v1; v_sub_u32 v2, v3, v1",
            "v_cmp_eq_u32 vcc, 42, v1; v_cndmask_b32 v2, 0, 1, vcc",
            "v_readfirstlane_b32 s4, v1; s_cmp_eq_u32 s4, 42; s_cselect_b32 s5, 1, 0; v_mov_b32 v2, s5",
        ] {
            let (bits, is_used) = outcome(!0, program);
            assert!(is_used && !bits.contains(&0), "{program}");
        }
    }
}
