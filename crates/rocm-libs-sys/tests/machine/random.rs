//! hipRAND's Philox4x32-10, against the algorithm and the test vectors of Random123.

use std::ptr::null_mut;

use rocm_libs_sys::hiprand::*;

use crate::buffer::Buffer;
use crate::Outcome;

const COUNT: usize = 1000;

/// A counter, a key and their result, from Random123's `kat_vectors`.
const PUBLISHED: [([u32; 4], u64, [u32; 4]); 3] = [
    ([0; 4], 0, [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    (
        [u32::MAX; 4],
        u64::MAX,
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
    ),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        0x299f31d0_a4093822,
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

fn on_cpu(counter: [u32; 4], key: u64) -> [u32; 4] {
    let halves = |wide: u64| [wide as u32, (wide >> 32) as u32];
    let [first_key, second_key] = halves(key);
    (0..10u32).fold(counter, |[a, b, c, d], round| {
        let [low_a, high_a] = halves(u64::from(a) * 0xd2511f53);
        let [low_c, high_c] = halves(u64::from(c) * 0xcd9e8d57);
        let first_key = first_key.wrapping_add(round.wrapping_mul(0x9e3779b9));
        let second_key = second_key.wrapping_add(round.wrapping_mul(0xbb67ae85));
        [
            high_c ^ b ^ first_key,
            low_c,
            high_a ^ d ^ second_key,
            low_a,
        ]
    })
}

fn on_gpu(seed: u64) -> Result<Vec<u32>, rocm_hip_sys::Error> {
    let buffer = Buffer::new(&[0; COUNT])?;
    let (kind, mut generator) = (HIPRAND_RNG_PSEUDO_PHILOX4_32_10, null_mut());
    // SAFETY: the buffer holds `COUNT` numbers.
    unsafe {
        check(hiprandCreateGenerator(&mut generator, kind))?;
        check(hiprandSetPseudoRandomGeneratorSeed(generator, seed))?;
        check(hiprandGenerate(generator, buffer.as_ptr(), COUNT))?;
        let numbers = buffer.to_vec();
        check(hiprandDestroyGenerator(generator))?;
        numbers
    }
}

/// hipRAND takes its seed as the key and counts from zero, so the first vector begins its output.
pub fn philox() -> Outcome {
    for (counter, key, result) in PUBLISHED {
        assert_eq!(on_cpu(counter, key), result);
        let blocks = (0..COUNT as u32 / 4).flat_map(|block| on_cpu([block, 0, 0, 0], key));
        assert_eq!(on_gpu(key)?, Vec::from_iter(blocks), "seed {key:#x}");
    }
    Ok(())
}
