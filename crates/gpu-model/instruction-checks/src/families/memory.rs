//! Loads, stores and atomics in each kind of memory, the stack, and calls.

use super::{those, Tables};
use crate::expression::{across_active_lanes, exact, on_both_units, within};
use crate::sample::Pair;
use crate::target::Target;

fn with_bytes(word: u64, at: usize, bytes: &[u8]) -> u64 {
    let mut all = word.to_le_bytes();
    all[at..][..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(all)
}

pub fn accesses() -> Tables {
    vec![
        exact::<u64, u64>(&[
            ("((i8*)&in[3 * item])[b % 8]", |a, b, _| {
                (a >> (8 * (b % 8))) as i8 as u64
            }),
            ("((i16*)&in[3 * item])[b % 4]", |a, b, _| {
                (a >> (16 * (b % 4))) as i16 as u64
            }),
            ("((u16*)&in[3 * item])[b % 4]", |a, b, _| {
                (a >> (16 * (b % 4))) & 0xffff
            }),
            (
                "as<u32>(u16x2{(u16)c, ((u16*)&in[3 * item])[b % 4]})",
                |a, b, c| (((a >> (16 * (b % 4))) & 0xffff) << 16) | (c & 0xffff),
            ),
            ("in_shared(a, LOAD(i8, b % 8))", |a, b, _| {
                (a >> (8 * (b % 8))) as i8 as u64
            }),
            ("in_shared(a, LOAD(u16, b % 4))", |a, b, _| {
                (a >> (16 * (b % 4))) & 0xffff
            }),
            ("in_any(&out[item], a, LOAD(i16, b % 4))", |a, b, _| {
                (a >> (16 * (b % 4))) as i16 as u64
            }),
            (
                "in_global(&out[item], a, STORE(u8, b % 8, c >> 16))",
                |a, b, c| with_bytes(a, b as usize % 8, &c.to_le_bytes()[2..3]),
            ),
            ("in_shared(a, STORE(u16, b % 4, c >> 16))", |a, b, c| {
                with_bytes(a, b as usize % 4 * 2, &c.to_le_bytes()[2..4])
            }),
            ("in_any(&out[item], a, STORE(u32, b % 2, c))", |a, b, c| {
                with_bytes(a, b as usize % 2 * 4, &c.to_le_bytes()[..4])
            }),
            ("STORE(u16, b % 4, c)(opaque(&a))", |a, b, c| {
                with_bytes(a, b as usize % 4 * 2, &c.to_le_bytes()[..2])
            }),
            ("subtract_in_shared(a, b)", |a, b, _| a.wrapping_sub(b)),
        ]),
        across_active_lanes(&[
            // Each lane has six words of arguments, of which the first is `a`.
            ("from_buffer(in, 120, 6 * (b % 32))", |a, b, lane| {
                *a[..20].get(b[lane] as usize % 32).unwrap_or(&0)
            }),
        ]),
    ]
}

pub fn atomics() -> Tables {
    vec![
        exact::<u32, u32>(&[
            ("ATOMIC(atomicAdd(p, b))", |a, b, _| a.wrapping_add(b)),
            (
                "ATOMIC(__hip_atomic_fetch_sub(p, b, RELAXED))",
                |a, b, _| a.wrapping_sub(b),
            ),
            ("ATOMIC(atomicMin(p, b))", |a, b, _| a.min(b)),
            ("ATOMIC(atomicMax(p, b))", |a, b, _| a.max(b)),
            ("ATOMIC(atomicAnd(p, b))", |a, b, _| a & b),
            ("ATOMIC(atomicOr(p, b))", |a, b, _| a | b),
            ("ATOMIC(atomicXor(p, b))", |a, b, _| a ^ b),
            ("ATOMIC(atomicExch(p, b))", |_, b, _| b),
            (
                "ATOMIC(atomicCAS(p, b, c))",
                |a, b, c| if a == b { c } else { a },
            ),
            (
                "ATOMIC(atomicInc(p, b))",
                |a, b, _| if a < b { a + 1 } else { 0 },
            ),
            ("ATOMIC(atomicDec(p, b))", |a, b, _| {
                if (1..=b).contains(&a) {
                    a - 1
                } else {
                    b
                }
            }),
        ]),
        exact::<i32, i32>(&[
            ("ATOMIC(atomicMin(p, b))", |a, b, _| a.min(b)),
            ("ATOMIC(atomicMax(p, b))", |a, b, _| a.max(b)),
        ]),
        exact::<u64, u64>(&[
            ("ATOMIC(atomicAdd(p, b))", |a, b, _| a.wrapping_add(b)),
            ("ATOMIC(atomicMax(p, b))", |a, b, _| a.max(b)),
            ("ATOMIC(atomicExch(p, b))", |_, b, _| b),
            (
                "ATOMIC(atomicCAS(p, b, c))",
                |a, b, c| if a == b { c } else { a },
            ),
        ]),
        exact::<i64, i64>(&[(
            "ATOMIC(__hip_atomic_fetch_min(p, b, RELAXED))",
            |a, b, _| a.min(b),
        )]),
        exact::<f32, f32>(&[(
            "ATOMIC(__hip_atomic_fetch_add(p, b, RELAXED))",
            |a, b, _| a + b,
        )]),
        exact::<f64, f64>(&[(
            "ATOMIC(__hip_atomic_fetch_add(p, b, RELAXED))",
            |a, b, _| a + b,
        )]),
    ]
}

/// The instructions that a compiler uses only when asked, as they fail on some kinds of memory.
pub fn float_atomics(target: &Target) -> Tables {
    those([
        (target.is("gfx94 gfx11 gfx12"), exact::<f32, f32>(&[("ATOMIC(unsafeAtomicAdd(p, b))", |a, b, _| a + b)])),
        (target.is("gfx90a gfx94"), exact::<f64, f64>(&[("ATOMIC(unsafeAtomicAdd(p, b))", |a, b, _| a + b)])),
        (target.major >= 10, within::<f32, f32>(1, &[("ATOMIC(__hip_atomic_fetch_max(p, b, RELAXED))", |a, b, _| a.max(b))])),
        (target.is("gfx90a gfx94 gfx12"), exact::<Pair, Pair>(&[(
            "in_global(&out[item], a, [&](T* p) { __builtin_amdgcn_global_atomic_fadd_v2f16((__attribute__((address_space(1))) T*)p, b); return *(volatile T*)p; })",
            |a, b, _| [a[0] + b[0], a[1] + b[1]],
        )])),
    ])
}

pub fn stack_and_calls() -> Tables {
    vec![
        on_both_units::<u32, u32>(&[("from_registers(a, b, c)", |a, b, c| {
            if b % 32 == c % 32 {
                7
            } else {
                a.wrapping_mul(c % 32)
            }
        })]),
        exact::<u32, u32>(&[
            ("from_stack(a, b, c)", |a, b, c| {
                let value = |index| {
                    if index == b % 200 {
                        7
                    } else {
                        a.wrapping_add(index)
                    }
                };
                value(c % 200).wrapping_add(value(b % 800 / 4).to_le_bytes()[b as usize % 4].into())
            }),
            ("fibonacci(a % 8)", |a, _, _| {
                [0, 1, 1, 2, 3, 5, 8, 13][a as usize % 8]
            }),
            ("(c % 2 ? sum : product)(a, b)", |a, b, c| {
                if c % 2 == 1 {
                    a.wrapping_add(b)
                } else {
                    a.wrapping_mul(b)
                }
            }),
            ("pick(large(a), b)", |a, b, _| a ^ (b % 40)),
        ]),
    ]
}
