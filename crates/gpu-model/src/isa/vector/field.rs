//! The parts of a register that an instruction can read and write, and flushing denormals.

use super::format::Format;
use crate::isa::lanes::{flag, Lanes, Width};

/// A byte, a half or all of a register.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub shift: u32,
    pub width: u32,
}

impl Field {
    pub const ALL: Self = Self {
        shift: 0,
        width: 32,
    };

    pub fn half(index: u8) -> Self {
        Self {
            shift: 16 * u32::from(index & 1),
            width: 16,
        }
    }

    pub fn byte(index: u8) -> Self {
        Self {
            shift: 8 * u32::from(index & 3),
            width: 8,
        }
    }

    /// One of SDWA's selectors.
    pub fn parse(name: &str) -> Option<Self> {
        match name.split_once('_').unwrap_or((name, "")) {
            ("DWORD", "") => Some(Self::ALL),
            ("WORD", index) => Some(Self::half(index.parse().ok()?)),
            ("BYTE", index) => Some(Self::byte(index.parse().ok()?)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn mask(self) -> u32 {
        (u32::MAX >> (32 - self.width)) << self.shift
    }

    #[inline(always)]
    pub fn extract(self, bits: u32, is_signed: bool) -> u32 {
        let extended = (bits << (32 - self.width - self.shift)) as i32 >> (32 - self.width);
        extended as u32 & (flag(is_signed) | (u32::MAX >> (32 - self.width)))
    }
}

/// Replaces the denormals among a wave's low and high words with zeroes of their signs.
#[inline(always)]
pub fn flush(format: Format, width: Width, low: &mut Lanes, high: &mut Lanes) {
    let to_top_word = format.width().saturating_sub(32);
    let exponent = (format.exponent_mask() >> to_top_word) as u32;
    let sign = (format.sign_bit() >> to_top_word) as u32;
    let top = if to_top_word == 0 {
        low
    } else {
        low.update(width, |lane, word| word & flag(high[lane] & exponent != 0));
        high
    };
    top.update(width, |_, word| word & (sign | flag(word & exponent != 0)));
}
