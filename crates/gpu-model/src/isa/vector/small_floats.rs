//! Floats of 16 and 8 bits. The 16-bit conversions have no branch that a vector loop cannot take,
//! which is why they do not come from the crate `half`.

use crate::device::Architecture;

const INFINITY: u32 = 0x7f80_0000;
/// The difference between the exponent fields of `f32` and `f16`.
const REBIAS: u32 = (127 - 15) << 23;
const SMALLEST_NORMAL_F16: f32 = 1.0 / 16384.0;

#[inline(always)]
pub fn widen_f16(bits: u32) -> f32 {
    let (sign, shifted) = ((bits & 0x8000) << 16, (bits & 0x7fff) << 13);
    let magnitude = if shifted >= 0x7c00 << 13 {
        shifted | INFINITY
    } else if shifted >= 0x400 << 13 {
        shifted + REBIAS
    } else {
        (f32::from_bits(shifted | SMALLEST_NORMAL_F16.to_bits()) - SMALLEST_NORMAL_F16).to_bits()
    };
    f32::from_bits(sign | magnitude)
}

#[inline(always)]
pub fn nearest_f16(value: f32) -> u32 {
    let (sign, size) = ((value.to_bits() >> 16) & 0x8000, value.abs());
    let magnitude = if size.is_nan() {
        0x7e00 | ((size.to_bits() >> 13) & 0x3ff)
    } else if size >= 65536.0 {
        0x7c00
    } else if size >= SMALLEST_NORMAL_F16 {
        without_low_bits(size.to_bits() - REBIAS, 13)
    } else {
        // Next to one half, the last place of an `f32` is that of a denormal `f16`.
        (size + 0.5).to_bits() - 0.5f32.to_bits()
    };
    sign | magnitude
}

#[inline(always)]
pub fn widen_bf16(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

#[inline(always)]
pub fn nearest_bf16(value: f32) -> u32 {
    if value.is_nan() {
        (value.to_bits() >> 16) | 0x40
    } else {
        without_low_bits(value.to_bits(), 16)
    }
}

/// Shifts right, and rounds to nearest with ties to even.
#[inline(always)]
fn without_low_bits(bits: u32, count: u32) -> u32 {
    (bits + (1 << (count - 1)) - 1 + ((bits >> count) & 1)) >> count
}

/// Narrows so that a second rounding, to 16 bits, gives what a single one would.
#[inline(always)]
pub fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    towards_odd(nearest, (value - f64::from(nearest)) * f64::from(nearest))
}

/// `a * b + c` for sources that came from `f16`, rounded as by [`round_to_odd`].
#[inline(always)]
pub fn fused_to_odd(a: f32, b: f32, c: f32) -> f32 {
    let (product, sum) = (a * b, a * b + c);
    let of_c = sum - product;
    let lost = (product - (sum - of_c)) + (c - of_c);
    towards_odd(sum, lost * sum)
}

/// The sign of `excess` tells whether the exact value is further from zero than `nearest`.
#[inline(always)]
fn towards_odd<T: PartialOrd + Default>(nearest: f32, excess: T) -> f32 {
    let is_finite = nearest.is_finite();
    let (is_above, is_below) = (excess > T::default(), excess < T::default());
    let truncated = nearest.to_bits() - u32::from(is_finite & is_below);
    f32::from_bits(truncated | u32::from(is_finite & (is_above | is_below)))
}

/// An 8-bit float: `fp8` has three bits of fraction, and `bf8` has two.
#[derive(Clone, Copy)]
pub struct Float8 {
    fraction_width: u32,
    /// gfx942's kind, whose only NaN takes the place of -0. GFX12 has the OCP's formats.
    has_one_zero: bool,
}

impl Float8 {
    pub fn parse(name: &str, architecture: Architecture) -> Option<Self> {
        let fraction_width = match name {
            "fp8" => 3,
            "bf8" => 2,
            _ => return None,
        };
        Some(Self {
            fraction_width,
            has_one_zero: architecture.is_cdna3(),
        })
    }

    fn bias(self) -> u32 {
        (1 << (6 - self.fraction_width)) - u32::from(!self.has_one_zero)
    }

    /// The bits of the largest number, and of what a larger one or a NaN becomes.
    fn limits(self) -> [u32; 3] {
        match (self.has_one_zero, self.fraction_width) {
            (true, _) => [0x7f, 0x80, 0x80],
            (false, 3) => [0x7e, 0x7f, 0x7f],
            (false, _) => [0x7b, 0x7c, 0x7e],
        }
    }

    /// The value of the last place of the denormals.
    fn smallest(self) -> f32 {
        f32::from_bits((128 - self.bias() - self.fraction_width) << 23)
    }

    pub fn widen(self, bits: u32) -> f32 {
        let (magnitude, [largest, overflow, nan]) = (bits & 0x7f, self.limits());
        let size = if magnitude == overflow && overflow != nan {
            f32::INFINITY
        } else if magnitude > largest || bits & 0xff == nan {
            f32::NAN
        } else if magnitude >> self.fraction_width == 0 {
            magnitude as f32 * self.smallest()
        } else {
            f32::from_bits((magnitude << (23 - self.fraction_width)) + ((127 - self.bias()) << 23))
        };
        f32::from_bits(size.to_bits() | ((bits & 0x80) << 24))
    }

    /// Adds the high bits of `random` to those that rounding drops, and then drops them.
    pub fn stochastic(self, value: f32, random: u32) -> u32 {
        if !value.is_finite() {
            return self.nearest(value);
        }
        let binade = f32::from_bits(value.to_bits() & INFINITY);
        let step = f64::from(
            self.smallest()
                .max(binade / (1 << self.fraction_width) as f32),
        );
        let chance = f64::from(random >> (9 + self.fraction_width))
            / f64::from(1 << (23 - self.fraction_width));
        let size = (f64::from(value.abs()) / step + chance).floor() * step;
        self.nearest((size as f32).copysign(value))
    }

    pub fn nearest(self, value: f32) -> u32 {
        let ([largest, overflow, nan], size) = (self.limits(), value.abs());
        let steps = size / self.smallest();
        let magnitude = if size.is_nan() {
            nan
        } else if steps < (1 << self.fraction_width) as f32 {
            steps.round_ties_even() as u32
        } else {
            let rebiased = size.to_bits() - ((127 - self.bias()) << 23);
            let rounded = without_low_bits(rebiased, 23 - self.fraction_width);
            if rounded > largest {
                overflow
            } else {
                rounded
            }
        };
        let has_sign = value.is_sign_negative() && !(self.has_one_zero && magnitude == 0);
        magnitude | (u32::from(has_sign) << 7)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use half::{bf16, f16};

    #[test]
    fn the_16_bit_formats_agree_with_the_crate_half() {
        let mut rng = fastrand::Rng::with_seed(13);
        for bits in (0..=u16::MAX).filter(|&bits| !f16::from_bits(bits).is_nan()) {
            let wide = f16::from_bits(bits).to_f32().to_bits();
            assert_eq!(widen_f16(bits.into()).to_bits(), wide);
            for bits in [wide, wide | 0x1000, wide | rng.u32(..0x2000), rng.u32(..)] {
                let value = f32::from_bits(bits);
                assert_eq!(nearest_f16(value), f16::from_f32(value).to_bits().into());
                assert_eq!(nearest_bf16(value), bf16::from_f32(value).to_bits().into());
            }
        }
    }

    #[test]
    fn the_8_bit_formats_have_their_ranges_and_round_to_even() {
        for (name, architecture, largest, smallest, numbers) in [
            ("fp8", "gfx942", 240.0, -10, 255),
            ("bf8", "gfx942", 57344.0, -17, 255),
            ("fp8", "gfx1201", 448.0, -9, 254),
            ("bf8", "gfx1201", 57344.0, -16, 248),
        ] {
            let format = Float8::parse(name, Architecture::parse(architecture).unwrap()).unwrap();
            let finite: Vec<_> = (0..256)
                .filter(|&bits| format.widen(bits).is_finite())
                .collect();
            let top = finite
                .iter()
                .map(|&bits| format.widen(bits))
                .fold(0.0, f32::max);
            assert_eq!(
                (top, format.widen(1), finite.len()),
                (largest, 2f32.powi(smallest), numbers)
            );
            for bits in finite {
                assert_eq!(format.nearest(format.widen(bits)), bits);
                if bits < format.nearest(top) {
                    let halfway = (format.widen(bits) + format.widen(bits + 1)) / 2.0;
                    assert_eq!(format.nearest(halfway), bits.next_multiple_of(2));
                }
            }
            assert!(!format.widen(format.nearest(2.0 * top)).is_finite());
            assert!(format.widen(format.nearest(f32::NAN)).is_nan());
        }
    }
}
