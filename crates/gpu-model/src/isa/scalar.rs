//! Scalar arithmetic: one result for all lanes, and often a new condition code.

use super::action::Action;
use super::operand::{Operand, Value};
use super::registers::{EXEC, M0};
use super::syntax::Statement;
use super::vector::{relation, Format};
use super::wave::{Wave, UNIFORM};

/// From two sources and the condition code, to the result and the new condition code.
type Arithmetic = fn(u32, u32, bool) -> (u32, bool);
/// From two sources and their width in bits, to the result.
type Bitwise = fn(u64, u64, u32) -> u64;

pub fn action(statement: &Statement) -> Option<Action> {
    let name = statement.mnemonic.strip_prefix("s_")?;
    let [to, a, b] = statement.at_most()?;
    let (name, [to, a, b]) = match name {
        "movk_i32" => ("mov_b32", [to, a.sign_extended_from_16_bits()?, b]),
        "cmovk_i32" => ("cselect_b32", [to, a.sign_extended_from_16_bits()?, to]),
        "addk_i32" | "addk_co_i32" => ("add_i32", [to, to, a.sign_extended_from_16_bits()?]),
        "mulk_i32" => ("mul_i32", [to, to, a.sign_extended_from_16_bits()?]),
        "cmov_b32" => ("cselect_b32", [to, a, to]),
        "cmov_b64" => ("cselect_b64", [to, a, to]),
        "bitset0_b32" | "bitset1_b32" | "bitset0_b64" | "bitset1_b64" => (name, [to, to, a]),
        _ => (name, [to, a, b]),
    };
    if let Some(operation) = arithmetic(name) {
        let [a, b] = [a, b].map(|operand| Format::U32.constant(operand));
        return Action::compute(move |wave| {
            let result;
            (result, wave.scc) =
                operation(wave.read32(&a, UNIFORM), wave.read32(&b, UNIFORM), wave.scc);
            wave.write(&to, UNIFORM, result.into());
        });
    }
    let (name, suffix) = name.rsplit_once('_')?;
    let format = Format::parse(suffix).filter(|format| !format.is_float())?;
    let name = match (name, format.is_signed()) {
        ("bfe", true) => "bfe_signed",
        ("flbit" | "flbit_i32", true) => "flbit_signed",
        ("cls_i32", _) => "cls",
        _ => name,
    };
    let [to, a, b] = [to, a, b].map(|operand| format.constant(operand));
    let width = format.width();
    let read =
        move |wave: &Wave, operand: &Operand| format.integer(wave.read64(operand, UNIFORM)) as u64;
    if let Some(operation) = bitwise(name).or_else(|| bitwise_keeping_scc(name)) {
        let sets_scc = bitwise(name).is_some();
        let kept = match (to.value, to.words()) {
            (Value::Null, _) => u64::MAX >> (64 - width),
            (_, 1) => u32::MAX.into(),
            _ => u64::MAX,
        };
        return Action::compute(move |wave| {
            let result = operation(read(wave, &a), read(wave, &b), width) & kept;
            wave.write(&to, UNIFORM, result);
            if sets_scc {
                wave.scc = result != 0;
            }
        });
    }
    match name.rsplit_once('_').unwrap_or((name, "")) {
        ("cselect", "") => Action::compute(move |wave| {
            wave.write(&to, UNIFORM, read(wave, if wave.scc { &a } else { &b }));
        }),
        (kind @ ("cmp" | "cmpk"), name) => {
            let holds = relation(name)?;
            let is_short = kind == "cmpk" && format.is_signed();
            let a = if is_short {
                a.sign_extended_from_16_bits()?
            } else {
                a
            };
            Action::compute(move |wave| {
                let [left, right] = [&to, &a].map(|operand| read(wave, operand) as i64);
                wave.scc = holds.between(left, right);
            })
        }
        ("bitcmp0" | "bitcmp1", "") => {
            let wanted = u64::from(name == "bitcmp1");
            Action::compute(move |wave| {
                wave.scc = (read(wave, &to) >> (read(wave, &a) as u32 % width)) & 1 == wanted;
            })
        }
        (name, kind @ ("saveexec" | "wrexec")) => {
            let (operation, saves) = (bitwise(name)?, kind == "saveexec");
            let exec = Operand::new(Value::Scalar {
                first: EXEC,
                count: width as usize / 32,
            });
            Action::compute(move |wave| {
                let old = read(wave, &exec);
                let new = operation(read(wave, &a), old, width) & (u64::MAX >> (64 - width));
                wave.write(&to, UNIFORM, if saves { old } else { new });
                wave.write(&exec, UNIFORM, new);
                wave.scc = new != 0;
            })
        }
        ("movrels", "") => relative_move(to, a, [0, 1]),
        ("movreld", "") => relative_move(to, a, [1, 0]),
        _ => None,
    }
}

/// A move in which `m0` is added to the number of the destination or of the source.
fn relative_move(
    to: Operand,
    from: Operand,
    [to_factor, from_factor]: [usize; 2],
) -> Option<Action> {
    let (target, source, words) = (to.scalar()?, from.scalar()?, to.words());
    Action::compute(move |wave| {
        let index = wave.scalars[M0] as usize;
        let (target, source) = (target + to_factor * index, source + from_factor * index);
        if target.max(source) + words > wave.scalars.len() {
            stop!("the register index {index} is past the last scalar register");
        }
        wave.scalars.copy_within(source..source + words, target);
    })
}

/// These set the condition code if their result is not zero. Signed sources arrive extended.
fn bitwise(name: &str) -> Option<Bitwise> {
    Some(match name {
        "and" => |a, b, _| a & b,
        "or" => |a, b, _| a | b,
        "xor" => |a, b, _| a ^ b,
        "nand" => |a, b, _| !(a & b),
        "nor" => |a, b, _| !(a | b),
        "xnor" => |a, b, _| !(a ^ b),
        "andn1" | "and_not0" => |a, b, _| !a & b,
        "andn2" | "and_not1" => |a, b, _| a & !b,
        "orn1" | "or_not0" => |a, b, _| !a | b,
        "orn2" | "or_not1" => |a, b, _| a | !b,
        "not" => |a, _, _| !a,
        "lshl" => |a, b, width| a << (b as u32 % width),
        "lshr" => |a, b, width| a >> (b as u32 % width),
        "ashr" => |a, b, width| (a as i64 >> (b as u32 % width)) as u64,
        "bfe" => |a, field, width| extract(a, field, width, false),
        "bfe_signed" => |a, field, width| extract(a, field, width, true),
        "bcnt0_i32" => |a, _, width| (width - a.count_ones()).into(),
        "bcnt1_i32" => |a, _, _| a.count_ones().into(),
        "quadmask" => |a, _, _| {
            (0..16)
                .map(|quad| u64::from((a >> (4 * quad)) & 15 != 0) << quad)
                .sum()
        },
        "wqm" => |a, _, _| {
            (0..16)
                .filter(|quad| (a >> (4 * quad)) & 15 != 0)
                .map(|quad| 15 << (4 * quad))
                .sum()
        },
        _ => return None,
    })
}

/// These leave the condition code alone. A search that finds nothing gives -1.
fn bitwise_keeping_scc(name: &str) -> Option<Bitwise> {
    fn found(position: u32, width: u32) -> u64 {
        if position < width {
            position.into()
        } else {
            u64::MAX
        }
    }
    Some(match name {
        "mov" => |a, _, _| a,
        "add_nc" => |a, b, _| a.wrapping_add(b),
        "sub_nc" => |a, b, _| a.wrapping_sub(b),
        "mul" => |a, b, _| a.wrapping_mul(b),
        "bitreplicate_b64" => {
            |a, _, _| (0..32).map(|bit| (((a >> bit) & 1) * 3) << (2 * bit)).sum()
        }
        "brev" => |a, _, width| a.reverse_bits() >> (64 - width),
        "bfm" => |a, b, width| ((1 << (a as u32 % width)) - 1) << (b as u32 % width),
        "bitset0" => |a, b, width| a & !(1 << (b as u32 % width)),
        "bitset1" => |a, b, width| a | (1 << (b as u32 % width)),
        "ff0_i32" => |a, _, width| found(a.trailing_ones(), width),
        "ff1_i32" | "ctz_i32" => |a, _, width| found(a.trailing_zeros(), width),
        "flbit_i32" | "clz_i32" => |a, _, width| found(a.leading_zeros() - (64 - width), width),
        "flbit_signed" | "cls" => |a, _, width| {
            found(
                a.leading_zeros().max(a.leading_ones()) - (64 - width),
                width,
            )
        },
        _ => return None,
    })
}

fn arithmetic(name: &str) -> Option<Arithmetic> {
    Some(match name {
        "add_u32" | "add_co_u32" => |a, b, _| a.overflowing_add(b),
        "sub_u32" | "sub_co_u32" => |a, b, _| a.overflowing_sub(b),
        "addc_u32" | "add_co_ci_u32" => {
            |a, b, carry| with_carry(i64::from(a) + i64::from(b) + i64::from(carry))
        }
        "subb_u32" | "sub_co_ci_u32" => {
            |a, b, borrow| with_carry(i64::from(a) - i64::from(b) - i64::from(borrow))
        }
        "add_i32" | "add_co_i32" => |a, b, _| {
            (
                a.wrapping_add(b),
                (a as i32).checked_add(b as i32).is_none(),
            )
        },
        "sub_i32" | "sub_co_i32" => |a, b, _| {
            (
                a.wrapping_sub(b),
                (a as i32).checked_sub(b as i32).is_none(),
            )
        },
        "lshl1_add_u32" => |a, b, _| shift_and_add(a, 1, b),
        "lshl2_add_u32" => |a, b, _| shift_and_add(a, 2, b),
        "lshl3_add_u32" => |a, b, _| shift_and_add(a, 3, b),
        "lshl4_add_u32" => |a, b, _| shift_and_add(a, 4, b),
        "mul_i32" => |a, b, scc| (a.wrapping_mul(b), scc),
        "mul_hi_u32" => |a, b, scc| (((u64::from(a) * u64::from(b)) >> 32) as u32, scc),
        "mul_hi_i32" => |a, b, scc| {
            (
                ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
                scc,
            )
        },
        "min_u32" => |a, b, _| (a.min(b), a < b),
        "max_u32" => |a, b, _| (a.max(b), a > b),
        "min_i32" => |a, b, _| ((a as i32).min(b as i32) as u32, (a as i32) < b as i32),
        "max_i32" => |a, b, _| ((a as i32).max(b as i32) as u32, a as i32 > b as i32),
        "abs_i32" => |a, _, _| with_nonzero((a as i32).unsigned_abs()),
        "absdiff_i32" => |a, b, _| with_nonzero((a.wrapping_sub(b) as i32).unsigned_abs()),
        "sext_i32_i8" => |a, _, scc| (a as i8 as u32, scc),
        "sext_i32_i16" => |a, _, scc| (a as i16 as u32, scc),
        "pack_ll_b32_b16" => |a, b, scc| ((a & 0xffff) | (b << 16), scc),
        "pack_lh_b32_b16" => |a, b, scc| ((a & 0xffff) | (b & 0xffff_0000), scc),
        "pack_hl_b32_b16" => |a, b, scc| ((a >> 16) | (b << 16), scc),
        "pack_hh_b32_b16" => |a, b, scc| ((a >> 16) | (b & 0xffff_0000), scc),
        _ => return None,
    })
}

/// The bits of `value` that `field` names: their position in its low half, their count in its high.
fn extract(value: u64, field: u64, width: u32, is_signed: bool) -> u64 {
    let (start, count) = (field as u32 % width, (field as u32 >> 16) & 0x7f);
    let unused = 64 - count.min(64);
    if count == 0 {
        0
    } else if is_signed {
        (((value as i64 >> start) << unused) >> unused) as u64
    } else {
        ((value >> start) << unused) >> unused
    }
}

/// The low 32 bits, and whether anything was lost.
fn with_carry(exact: i64) -> (u32, bool) {
    (exact as u32, exact >> 32 != 0)
}

fn with_nonzero(result: u32) -> (u32, bool) {
    (result, result != 0)
}

fn shift_and_add(a: u32, shift: u32, b: u32) -> (u32, bool) {
    with_carry((i64::from(a) << shift) + i64::from(b))
}

#[cfg(test)]
mod tests {
    use crate::isa::registers::EXEC;
    use crate::isa::testing::run;

    #[test]
    fn results_and_condition_codes() {
        // Each starts with the condition code set and 5 in s0.
        for (text, result, scc) in [
            ("s_mov_b32 s0, 1.0", 0x3f80_0000, true),
            ("s_mov_b64 s[0:1], -2", u64::MAX - 1, true),
            ("s_mov_b64 s[0:1], 1.0", 1f64.to_bits(), true),
            ("s_movk_i32 s0, 0x8000", 0xffff_8000, true),
            ("s_addk_i32 s0, 0xffff", 4, false),
            ("s_mulk_i32 s0, 0x100", 0x500, true),
            ("s_cselect_b32 s0, 1, 2", 1, true),
            (
                "s_cmp_lg_u32 0, 0; s_cselect_b64 s[0:1], 1, -1",
                u64::MAX,
                false,
            ),
            ("s_add_u32 s0, -1, 2", 1, true),
            ("s_add_i32 s0, -1, 2", 1, false),
            ("s_add_i32 s0, 0x7fffffff, 1", 0x8000_0000, true),
            ("s_addc_u32 s0, 1, 2", 4, false),
            ("s_addc_u32 s0, -1, 0", 0, true),
            ("s_sub_u32 s0, 1, 2", 0xffff_ffff, true),
            ("s_sub_i32 s0, 1, 2", 0xffff_ffff, false),
            ("s_subb_u32 s0, 2, 2", 0xffff_ffff, true),
            ("s_lshl1_add_u32 s0, 3, 1", 7, false),
            ("s_lshl4_add_u32 s0, 0x10000001, 1", 17, true),
            ("s_mul_i32 s0, -3, 5", 0xffff_fff1, true),
            ("s_mul_hi_u32 s0, -1, 5", 4, true),
            ("s_mul_hi_i32 s0, -1, 5", 0xffff_ffff, true),
            ("s_min_u32 s0, -1, 5", 5, false),
            ("s_max_u32 s0, -1, 5", 0xffff_ffff, true),
            ("s_min_i32 s0, -1, 5", 0xffff_ffff, true),
            ("s_max_i32 s0, -1, 5", 5, false),
            ("s_and_b32 s0, 12, 3", 0, false),
            ("s_or_b32 s0, 12, 6", 14, true),
            ("s_xor_b32 s0, 12, 6", 10, true),
            ("s_andn2_b64 s[0:1], -1, 1", u64::MAX - 1, true),
            ("s_orn2_b32 s0, 0, -1", 0, false),
            ("s_not_b32 s0, -1", 0, false),
            ("s_lshl_b32 s0, 2, 31", 0, false),
            ("s_lshl_b64 s[0:1], 2, 33", 1 << 34, true),
            ("s_lshr_b32 s0, -1, 60", 15, true),
            ("s_ashr_i32 s0, -16, 2", 0xffff_fffc, true),
            ("s_bcnt1_i32_b32 s0, 0xf1", 5, true),
            ("s_ff1_i32_b32 s0, 24", 3, true),
            ("s_ff1_i32_b32 s0, 0", 0xffff_ffff, true),
            ("s_brev_b32 s0, 1", 0x8000_0000, true),
            ("s_bfe_u32 s0, 0xabcd, 0x80004", 0xbc, true),
            ("s_bfe_u32 s0, -1, 0x200000", 0xffff_ffff, true),
            ("s_bfe_i32 s0, 0xabcd, 0x80004", 0xffff_ffbc, true),
            ("s_bfe_i64 s[0:1], s[0:1], 0x30000", -3i64 as u64, true),
            ("s_bfm_b64 s[0:1], 3, 31", 7 << 31, true),
            (
                "s_ashr_i64 s[0:1], 0x80000000, 4",
                -0x800_0000i64 as u64,
                true,
            ),
            ("s_flbit_i32_b32 s0, 5", 29, true),
            ("s_flbit_i32_b64 s0, 0", 0xffff_ffff, true),
            ("s_flbit_i32 s0, -5", 29, true),
            ("s_flbit_i32_i64 s0, 5", 61, true),
            ("s_ff0_i32_b32 s0, -1", 0xffff_ffff, true),
            ("s_bcnt0_i32_b32 s0, -1", 0, false),
            ("s_bitset0_b32 s0, 2", 1, true),
            ("s_bitset1_b64 s[0:1], 33", (1 << 33) | 5, true),
            ("s_cmp_lg_u32 0, 0; s_cmov_b32 s0, 1", 5, false),
            ("s_absdiff_i32 s0, 2, 5", 3, true),
            (
                "s_pack_lh_b32_b16 s0, 0x11112222, 0x33334444",
                0x3333_2222,
                true,
            ),
            (
                "s_mov_b32 s7, 9; s_mov_b32 m0, 3; s_movrels_b32 s0, s4",
                9,
                true,
            ),
            ("s_mov_b32 m0, 1; s_movreld_b32 s0, s0", (5 << 32) | 5, true),
            ("s_bitcmp0_b32 s0, 2", 5, false),
            ("s_bitcmp1_b32 s0, 1", 5, false),
            ("s_bitcmp1_b32 s0, 34", 5, true),
        ] {
            let wave = run(&format!("s_cmp_eq_u32 0, 0; s_mov_b32 s0, 5; {text}"));
            assert_eq!((wave.pair(0), wave.scc), (result, scc), "{text}");
        }
    }

    #[test]
    fn a_16_bit_constant_is_extended_according_to_the_type() {
        assert!(run("s_mov_b32 s0, -1; s_cmpk_eq_i32 s0, 0xffff").scc);
        assert!(!run("s_mov_b32 s0, -1; s_cmpk_eq_u32 s0, 0xffff").scc);
    }

    #[test]
    fn saveexec_keeps_the_old_mask() {
        for (operation, exec) in [("and", 0b0_0110), ("or", 0b1_1111), ("andn2", 0b1_0000)] {
            let wave = run(&format!(
                "s_mov_b64 s[0:1], 22; s_{operation}_saveexec_b64 s[0:1], s[0:1]"
            ));
            assert_eq!(
                (wave.pair(0), wave.pair(EXEC), wave.scc),
                (0b1111, exec, true),
                "{operation}"
            );
        }
    }
}
