//! Integer arithmetic and bit operations, on the vector unit and on the scalar unit.

use super::Tables;
use crate::expression::{exact, on_both_units};

pub fn arithmetic() -> Tables {
    vec![
        on_both_units::<u32, u32>(&[
            ("a * b + c", |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
            ("b ? a / b + a % b : 0", |a, b, _| {
                a.checked_div(b).map_or(0, |quotient| quotient + a % b)
            }),
            ("a / 7 - b % 1000", |a, b, _| (a / 7).wrapping_sub(b % 1000)),
            ("min(a, b) ^ max(b, c)", |a, b, c| a.min(b) ^ b.max(c)),
            ("(a << 2) + b + c", |a, b, c| {
                (a << 2).wrapping_add(b).wrapping_add(c)
            }),
            ("a < b ? c : a >= c ? 5 : b", |a, b, c| {
                if a < b {
                    c
                } else if a >= c {
                    5
                } else {
                    b
                }
            }),
        ]),
        on_both_units::<i32, i32>(&[
            ("b == 0 || b == -1 ? 0 : a / b ^ a % b", |a, b, _| {
                if matches!(b, 0 | -1) {
                    0
                } else {
                    (a / b) ^ (a % b)
                }
            }),
            ("__mulhi(a, b)", |a, b, _| {
                ((i64::from(a) * i64::from(b)) >> 32) as i32
            }),
            ("min(a, b) ^ max(b, c)", |a, b, c| a.min(b) ^ b.max(c)),
            ("__builtin_elementwise_abs(a | 1)", |a, _, _| (a | 1).abs()),
            ("(i8)a + (i16)b + (a > -1000)", |a, b, _| {
                i32::from(a as i8) + i32::from(b as i16) + i32::from(a > -1000)
            }),
        ]),
        on_both_units::<u64, u64>(&[
            ("a * b + c - a", |a, b, c| {
                a.wrapping_mul(b).wrapping_add(c).wrapping_sub(a)
            }),
            ("b ? a / b + a % b : 0", |a, b, _| {
                a.checked_div(b).map_or(0, |quotient| quotient + a % b)
            }),
            ("__umul64hi(a, b)", |a, b, _| {
                ((u128::from(a) * u128::from(b)) >> 64) as u64
            }),
            (
                "a == b ? 0xffffffffull : a < b ? c : -4000ull",
                |a, b, c| {
                    if a == b {
                        0xffff_ffff
                    } else if a < b {
                        c
                    } else {
                        -4000i64 as u64
                    }
                },
            ),
        ]),
        on_both_units::<i64, i64>(&[
            ("b == 0 || b == -1 ? 0 : a / b", |a, b, _| {
                if matches!(b, 0 | -1) {
                    0
                } else {
                    a / b
                }
            }),
            ("(i64)(i32)a * (i32)b + (c >> 2)", |a, b, c| {
                i64::from(a as i32) * i64::from(b as i32) + (c >> 2)
            }),
            ("a > -4000 ? b : c", |a, b, c| if a > -4000 { b } else { c }),
        ]),
        exact::<u32, u32>(&[
            ("__builtin_elementwise_add_sat(a, b)", |a, b, _| {
                a.saturating_add(b)
            }),
            ("__builtin_elementwise_sub_sat(a, b)", |a, b, _| {
                a.saturating_sub(b)
            }),
            ("(a & 0xffffff) * (b & 0xffffff) + c", |a, b, c| {
                (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff).wrapping_add(c)
            }),
            ("(u64)(a >> 8) * (b >> 8) >> 32", |a, b, _| {
                ((u64::from(a >> 8) * u64::from(b >> 8)) >> 32) as u32
            }),
            ("min(min(a, b), c) ^ max(max(a, b), c)", |a, b, c| {
                a.min(b).min(c) ^ a.max(b).max(c)
            }),
            ("max(a, b) - min(a, b) + c", |a, b, c| {
                a.abs_diff(b).wrapping_add(c)
            }),
            ("__builtin_amdgcn_sad_u8(a, b, 0)", |a, b, _| {
                a.to_le_bytes()
                    .iter()
                    .zip(b.to_le_bytes())
                    .map(|(a, b)| u32::from(a.abs_diff(b)))
                    .sum()
            }),
        ]),
        exact::<i32, i32>(&[
            ("__builtin_elementwise_add_sat(a, b)", |a, b, _| {
                a.saturating_add(b)
            }),
            ("__builtin_elementwise_sub_sat(a, b)", |a, b, _| {
                a.saturating_sub(b)
            }),
            ("(i64)(a >> 8) * (b >> 8) >> 20", |a, b, _| {
                ((i64::from(a >> 8) * i64::from(b >> 8)) >> 20) as i32
            }),
            ("min(max(a, -12), 17)", |a, _, _| a.clamp(-12, 17)),
            ("min(min(a, b), c) ^ max(max(a, b), c)", |a, b, c| {
                a.min(b).min(c) ^ a.max(b).max(c)
            }),
        ]),
        exact::<u16, u16>(&[
            ("(u32)a * b + c", |a, b, c| {
                a.wrapping_mul(b).wrapping_add(c)
            }),
            ("(u16)(a << (b & 15)) - (a >> (c & 15))", |a, b, c| {
                (a << (b & 15)).wrapping_sub(a >> (c & 15))
            }),
            ("a < b ? (a > c ? a : c) : 3", |a, b, c| {
                if a < b {
                    a.max(c)
                } else {
                    3
                }
            }),
            ("b ? a / b : 0", |a, b, _| a.checked_div(b).unwrap_or(0)),
        ]),
        exact::<i16, i16>(&[
            ("a >> (b & 15)", |a, b, _| a >> (b & 15)),
            ("a < b ? (a < c ? a : c) : -3", |a, b, c| {
                if a < b {
                    a.min(c)
                } else {
                    -3
                }
            }),
        ]),
    ]
}

pub fn bits() -> Tables {
    vec![
        on_both_units::<u32, u32>(&[
            ("(a & b) | (~a & c)", |a, b, c| (a & b) | (!a & c)),
            ("~(a ^ b) + ~(a & c) + ~(b | c) + (a | ~c)", |a, b, c| {
                [!(a ^ b), !(a & c), !(b | c), a | !c]
                    .into_iter()
                    .fold(0, u32::wrapping_add)
            }),
            (
                "(a << (b & 31)) ^ (a >> (c & 31)) ^ ((i32)b >> (c & 31))",
                |a, b, c| (a << (b & 31)) ^ (a >> (c & 31)) ^ (b as i32 >> (c & 31)) as u32,
            ),
            ("__builtin_rotateright32(a, b)", |a, b, _| a.rotate_right(b)),
            (
                "__popc(a) + (__clz(b) << 8) + (__ffs(c) << 16)",
                |a, b, c| {
                    a.count_ones()
                        + (b.leading_zeros() << 8)
                        + (((c.trailing_zeros() + 1) % 33) << 16)
                },
            ),
            ("__brev(a) ^ __builtin_bswap32(b)", |a, b, _| {
                a.reverse_bits() ^ b.swap_bytes()
            }),
            ("(a >> 5 & 0x7ff) + ((i32)(b << 7) >> 20)", |a, b, _| {
                ((a >> 5) & 0x7ff).wrapping_add_signed((b << 7) as i32 >> 20)
            }),
            ("a & ((1u << (b & 31)) - 1)", |a, b, _| {
                a & ((1 << (b & 31)) - 1)
            }),
            (
                "a >> (b & 31) & 1 ? c | 0x100000 : c & ~0x200000",
                |a, b, c| {
                    if (a >> (b & 31)) & 1 == 1 {
                        c | 0x10_0000
                    } else {
                        c & !0x20_0000
                    }
                },
            ),
        ]),
        on_both_units::<u64, u64>(&[
            (
                "(a << (b & 63)) ^ (a >> (c & 63)) ^ ((i64)b >> (c & 63))",
                |a, b, c| (a << (b & 63)) ^ (a >> (c & 63)) ^ (b as i64 >> (c & 63)) as u64,
            ),
            (
                "__popcll(a) + (__clzll(b) << 8) + (__ffsll(c) << 16)",
                |a, b, c| {
                    (a.count_ones()
                        + (b.leading_zeros() << 8)
                        + (((c.trailing_zeros() + 1) % 65) << 16))
                        .into()
                },
            ),
            ("__brevll(a) ^ (b & ~c) ^ (i64)(i16)c", |a, b, c| {
                a.reverse_bits() ^ (b & !c) ^ c as i16 as u64
            }),
        ]),
        // The compiler selects bytes and halves with SDWA.
        exact::<u32, u32>(&[
            ("(a >> 8 & 0xff) * (b >> 16)", |a, b, _| {
                ((a >> 8) & 0xff) * (b >> 16)
            }),
            ("(i8)(a >> 16) + ((i32)b >> 16)", |a, b, _| {
                (i32::from((a >> 16) as i8) + (b as i32 >> 16)) as u32
            }),
            ("(a >> 24) < (b & 0xff)", |a, b, _| {
                ((a >> 24) < (b & 0xff)).into()
            }),
            (
                "as<u32>(as<vector<u8, 4>>(a) + as<vector<u8, 4>>(b))",
                |a, b, _| {
                    u32::from_le_bytes(
                        [0, 1, 2, 3]
                            .map(|byte| a.to_le_bytes()[byte].wrapping_add(b.to_le_bytes()[byte])),
                    )
                },
            ),
            ("__builtin_amdgcn_alignbyte(a, b, c & 3)", |a, b, c| {
                (((u64::from(a) << 32) | u64::from(b)) >> (8 * (c & 3))) as u32
            }),
        ]),
    ]
}
