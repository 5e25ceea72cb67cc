//! A word for each lane of a wave, and the dense loops over them that the compiler vectorises.
//!
//! A mask has a bit for each lane. The loops are always inlined, so that they get the instruction
//! set of their caller: see [`for_wide_vectors`].

use std::arch::x86_64::{__m128i, _mm_movemask_epi8, _mm_packs_epi16, _mm_packs_epi32};
use std::ops::{Deref, DerefMut};

pub const MAX_LANES: usize = 64;
pub const HALF: usize = 32;

/// Compiles a function for the processors on which [`has_wide_vectors`] holds.
macro_rules! for_wide_vectors {
    ($function:item) => {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        $function
    };
}
pub(crate) use for_wide_vectors;

pub fn has_wide_vectors() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
}

/// How many lanes a wave has. Each kernel chooses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    Wave32,
    Wave64,
}

impl Width {
    #[inline(always)]
    pub fn lanes(self) -> usize {
        match self {
            Self::Wave32 => HALF,
            Self::Wave64 => MAX_LANES,
        }
    }

    /// The first lane of each 32.
    #[inline(always)]
    pub fn halves(self) -> impl Iterator<Item = usize> {
        (0..self.lanes() / HALF).map(|half| half % 2 * HALF)
    }

    /// The mask of all lanes.
    #[inline(always)]
    pub fn all(self) -> u64 {
        u64::MAX >> (MAX_LANES - self.lanes())
    }
}

/// A wave of 32 lanes leaves the second half unused.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Lanes(pub [u32; MAX_LANES]);

impl Deref for Lanes {
    type Target = [u32; MAX_LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Lanes {
    pub const ZERO: Self = Self([0; MAX_LANES]);

    /// Gives each lane the value for its number.
    #[inline(always)]
    pub fn set(&mut self, width: Width, value: impl Fn(usize) -> u32) {
        self.update(
            width,
            #[inline(always)]
            |lane, _| value(lane),
        );
    }

    /// Gives each lane the value for its number and its old value.
    #[inline(always)]
    pub fn update(&mut self, width: Width, value: impl Fn(usize, u32) -> u32) {
        for start in width.halves() {
            // With a constant length and no store among the loads, the loop needs no checks.
            let mut half = [0; HALF];
            for (index, new) in half.iter_mut().enumerate() {
                *new = value(start + index, self[start + index]);
            }
            self[start..][..HALF].copy_from_slice(&half);
        }
    }

    #[inline(always)]
    pub fn broadcast(&mut self, width: Width, value: u32) {
        self[..HALF].fill(value);
        if width == Width::Wave64 {
            self[HALF..].fill(value);
        }
    }

    #[inline(always)]
    pub fn copy(&mut self, width: Width, from: &Self) {
        // With constant lengths, these are a few moves and no call.
        self[..HALF].copy_from_slice(&from[..HALF]);
        if width == Width::Wave64 {
            self[HALF..].copy_from_slice(&from[HALF..]);
        }
    }

    /// Copies the lanes in `mask`.
    #[inline(always)]
    pub fn assign(&mut self, width: Width, mask: u64, from: &Self) {
        if mask == width.all() {
            self.copy(width, from);
        } else {
            self.update(width, |lane, old| {
                let taken = flag(has_lane(mask, lane));
                (from[lane] & taken) | (old & !taken)
            });
        }
    }

    /// The mask of the lanes that hold a set [`flag`].
    #[inline(always)]
    pub fn mask(&self, width: Width) -> u64 {
        // SAFETY: the sizes are equal, and any bits are a vector.
        let quarters: &[[__m128i; 4]; 4] = unsafe { std::mem::transmute(self) };
        let bits = |quarter: usize| {
            let [a, b, c, d] = quarters[quarter];
            // SAFETY: every x86-64 processor has these instructions.
            let bits = unsafe {
                _mm_movemask_epi8(_mm_packs_epi16(
                    _mm_packs_epi32(a, b),
                    _mm_packs_epi32(c, d),
                ))
            };
            (bits as u64) << (16 * quarter)
        };
        match width {
            Width::Wave32 => bits(0) | bits(1),
            Width::Wave64 => bits(0) | bits(1) | bits(2) | bits(3),
        }
    }
}

/// A truth value in the form that vector comparisons give.
#[inline(always)]
pub fn flag(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

/// The lanes whose bits are set in `mask`.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize % MAX_LANES;
        mask &= mask.checked_sub(1)?;
        Some(lane)
    })
}

/// It shifts words, of which a vector holds twice as many as of masks.
#[inline(always)]
pub fn has_lane(mask: u64, lane: usize) -> bool {
    let lane = lane as u32;
    let word = if lane < HALF as u32 {
        mask
    } else {
        mask >> HALF
    };
    (word as u32).wrapping_shr(lane) & 1 != 0
}

#[inline(always)]
pub fn join(high: u32, low: u32) -> u64 {
    (u64::from(high) << 32) | u64::from(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_survives_the_way_through_flags() {
        let mut rng = fastrand::Rng::with_seed(13);
        for width in [Width::Wave32, Width::Wave64].repeat(100) {
            let mask = rng.u64(..) & width.all();
            let mut flags = Lanes::ZERO;
            flags.assign(width, mask, &Lanes([flag(true); MAX_LANES]));
            assert_eq!(flags.mask(width), mask);
            assert_eq!(lanes_of(mask).map(|lane| 1 << lane).sum::<u64>(), mask);
        }
    }
}
