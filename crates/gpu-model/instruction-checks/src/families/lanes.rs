//! Shuffles, votes, DPP and permutes. The reductions and the scan are those of AMD's device library.

use super::{those, Tables};
use crate::expression::{across_active_lanes, across_all_lanes, is_active};
use crate::target::Target;

fn sum<'a>(values: impl IntoIterator<Item = &'a u32>) -> u32 {
    values.into_iter().copied().fold(0, u32::wrapping_add)
}

fn active(values: &[u32]) -> impl Iterator<Item = usize> {
    (0..values.len()).filter(|&lane| is_active(lane))
}

/// The 16 values of the row that holds `lane`.
fn row(values: &[u32], lane: usize) -> &[u32] {
    &values[lane / 16 * 16..][..16]
}

/// The lane of its row that `PERMLANE` gives a lane.
fn picked(lane: usize) -> usize {
    lane / 16 * 16 + (29 - lane % 16) % 16
}

pub fn checks(target: &Target) -> Tables {
    // In wave64, RDNA 2 and 3 permute only within each half, and HIP's shuffles inherit that.
    let permutes_halves = target.lanes == 64 && target.is("gfx10 gfx11");
    let mut tables = those([
        // Unoptimised, AMD's library keeps code for GFX9 that the compiler refuses for a Radeon.
        (
            target.major == 9 || target.is_optimised,
            across_all_lanes(&[
                ("__ockl_wfred_add_u32(a)", |a, _, _| sum(a)),
                ("__ockl_wfred_max_u32(a)", |a, _, _| {
                    a.iter().copied().fold(0, u32::max)
                }),
                ("__ockl_wfscan_add_u32(a, true)", |a, _, lane| {
                    sum(&a[..=lane])
                }),
                ("__ockl_wfscan_add_u32(a, false)", |a, _, lane| {
                    sum(&a[..lane])
                }),
            ]),
        ),
        (
            !permutes_halves,
            across_all_lanes(&[
                ("__shfl(a, b % LANES)", |a, b, lane| {
                    a[b[lane] as usize % a.len()]
                }),
                ("__shfl_xor(a, LANES - 11)", |a, _, lane| {
                    a[lane ^ (a.len() - 11)]
                }),
                ("__shfl_down(a, 5)", |a, _, lane| {
                    *a.get(lane + 5).unwrap_or(&a[lane])
                }),
                (
                    "__builtin_amdgcn_ds_permute(4 * (lane + 7), a)",
                    |a, _, lane| a[(lane + a.len() - 7) % a.len()],
                ),
            ]),
        ),
        (
            permutes_halves,
            across_all_lanes(&[("__builtin_amdgcn_ds_bpermute(4 * b, a)", |a, b, lane| {
                a[lane / 32 * 32 + b[lane] as usize % 32]
            })]),
        ),
        (
            target.major == 9,
            across_all_lanes(&[
                ("DPP(0x130, 15, 15, false)", |a, b, lane| {
                    *a.get(lane + 1).unwrap_or(&b[lane])
                }),
                ("DPP(0x134, 15, 15, false)", |a, _, lane| a[(lane + 1) % 64]),
                ("DPP(0x13c, 15, 15, false)", |a, _, lane| {
                    a[(lane + 63) % 64]
                }),
                ("DPP(0x142, 10, 15, false)", |a, b, lane| {
                    if lane % 32 < 16 {
                        b[lane]
                    } else {
                        a[lane / 16 * 16 - 1]
                    }
                }),
                ("DPP(0x143, 12, 15, false)", |a, b, lane| {
                    if lane < 32 {
                        b[lane]
                    } else {
                        a[31]
                    }
                }),
            ]),
        ),
        (
            target.major >= 10 || target.is("gfx90a gfx94"),
            across_all_lanes(&[("DPP(0x155, 15, 15, false)", |a, _, lane| row(a, lane)[5])]),
        ),
        (
            target.major >= 10,
            across_all_lanes(&[
                ("b ^ DPP(0x16b, 15, 15, true)", |a, b, lane| {
                    b[lane] ^ a[lane ^ 11]
                }),
                ("__builtin_amdgcn_mov_dpp8(a, 007654321)", |a, _, lane| {
                    a[lane / 8 * 8 + (lane + 1) % 8]
                }),
                ("PERMLANE(lane16, false, false)", |a, _, lane| {
                    a[picked(lane)]
                }),
                ("PERMLANE(lanex16, false, false)", |a, _, lane| {
                    a[picked(lane) ^ 16]
                }),
            ]),
        ),
        (
            target.major >= 10,
            across_active_lanes(&[("PERMLANE(lanex16, false, true)", |a, _, lane| {
                let origin = picked(lane) ^ 16;
                if is_active(origin) {
                    a[origin]
                } else {
                    0
                }
            })]),
        ),
        (
            target.major >= 11 && target.lanes == 64,
            across_all_lanes(&[("__builtin_amdgcn_permlane64(a)", |a, _, lane| a[lane ^ 32])]),
        ),
        (
            target.major >= 12,
            across_all_lanes(&[(
                "__builtin_amdgcn_permlanex16_var(c, a, b, false, false)",
                |a, b, lane| row(a, lane ^ 16)[b[lane] as usize % 16],
            )]),
        ),
    ]);
    tables.extend(everywhere());
    tables
}

fn everywhere() -> Tables {
    vec![
        across_all_lanes(&[
            ("__lane_id()", |_, _, lane| lane as u32),
            ("__shfl_up(a, 3, 16)", |a, _, lane| {
                a[if lane % 16 < 3 { lane } else { lane - 3 }]
            }),
            ("__builtin_amdgcn_readlane(a, LANES - 9)", |a, _, _| {
                a[a.len() - 9]
            }),
            ("__builtin_amdgcn_ds_swizzle(a, 0x401f)", |a, _, lane| {
                a[lane ^ 16]
            }),
            ("__builtin_amdgcn_ds_swizzle(a, 0x00b8)", |a, _, lane| {
                a[lane / 8 * 8 + 5]
            }),
            ("__builtin_amdgcn_ds_swizzle(a, 0x80b1)", |a, _, lane| {
                a[lane ^ 1]
            }),
            // A lane that DPP does not write keeps `b`.
            ("DPP(0x1b, 15, 15, false)", |a, _, lane| a[lane ^ 3]),
            ("DPP(0x103, 15, 15, false)", |a, b, lane| {
                *row(a, lane).get(lane % 16 + 3).unwrap_or(&b[lane])
            }),
            ("b + DPP(0x112, 15, 15, true)", |a, b, lane| {
                b[lane].wrapping_add(if lane % 16 < 2 { 0 } else { a[lane - 2] })
            }),
            ("DPP(0x125, 15, 15, false)", |a, _, lane| {
                row(a, lane)[(lane + 11) % 16]
            }),
            ("DPP(0x140, 5, 15, false)", |a, b, lane| {
                if lane % 32 < 16 {
                    row(a, lane)[15 - lane % 16]
                } else {
                    b[lane]
                }
            }),
            ("DPP(0x141, 15, 3, false)", |a, b, lane| {
                if lane % 16 < 8 {
                    row(a, lane)[7 - lane % 16]
                } else {
                    b[lane]
                }
            }),
        ]),
        across_active_lanes(&[
            ("__builtin_amdgcn_readfirstlane(a)", |a, _, _| a[1]),
            ("__popcll(__ballot(a < b))", |a, b, _| {
                active(a).filter(|&lane| a[lane] < b[lane]).count() as u32
            }),
            ("__any(a == 1) + 2 * __all(a != 2)", |a, _, _| {
                u32::from(active(a).any(|lane| a[lane] == 1))
                    + 2 * u32::from(active(a).all(|lane| a[lane] != 2))
            }),
            (
                "__builtin_amdgcn_ds_bpermute(4 * (lane ^ 1), a)",
                |a, _, lane| if is_active(lane ^ 1) { a[lane ^ 1] } else { 0 },
            ),
            ("DPP(0xb1, 15, 15, false)", |a, b, lane| {
                if is_active(lane ^ 1) {
                    a[lane ^ 1]
                } else {
                    b[lane]
                }
            }),
            // The compiler turns an atomic on one address into a scan over the active lanes.
            ("add_to_the_waves_cell(a)", |a, _, _| {
                sum(active(a).map(|lane| &a[lane]))
            }),
        ]),
    ]
}
