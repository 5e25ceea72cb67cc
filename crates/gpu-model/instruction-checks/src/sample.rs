//! The types of the checked expressions, their edge values, and when two results agree.

use fastrand::Rng;
use half::f16;

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    /// As `kernels/types.hip` spells it.
    pub name: &'static str,
    width: u32,
    /// The width of a float's fraction field, or zero for an integer.
    fraction: u32,
}

pub trait Sample: Copy + 'static {
    const TYPE: Type;
    fn from_word(word: u64) -> Self;
    fn to_word(self) -> u64;
}

macro_rules! samples {
    ($($type:ident: $bits:ident, $fraction:literal, $from:expr, $to:expr;)*) => {$(
        impl Sample for $type {
            const TYPE: Type = Type { name: stringify!($type), width: $bits::BITS, fraction: $fraction };
            fn from_word(word: u64) -> Self {
                $from(word as $bits)
            }
            fn to_word(self) -> u64 {
                $to(self).into()
            }
        }
    )*};
}

samples! {
    u16: u16, 0, u16::from, u16::from;
    u32: u32, 0, u32::from, u32::from;
    u64: u64, 0, u64::from, u64::from;
    i16: u16, 0, u16::cast_signed, i16::cast_unsigned;
    i32: u32, 0, u32::cast_signed, i32::cast_unsigned;
    i64: u64, 0, u64::cast_signed, i64::cast_unsigned;
    f16: u16, 10, f16::from_bits, f16::to_bits;
    f32: u32, 23, f32::from_bits, f32::to_bits;
    f64: u64, 52, f64::from_bits, f64::to_bits;
}

/// Two `f16` in a register.
pub type Pair = [f16; 2];

impl Sample for Pair {
    const TYPE: Type = Type {
        name: "f16x2",
        width: 32,
        fraction: 10,
    };
    fn from_word(word: u64) -> Self {
        [word, word >> 16].map(f16::from_word)
    }
    fn to_word(self) -> u64 {
        self[0].to_word() | (self[1].to_word() << 16)
    }
}

impl Type {
    fn is_integer(self) -> bool {
        self.fraction == 0
    }

    fn sign(self) -> u64 {
        1 << (self.width - 1)
    }

    fn all(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction)
    }

    fn one(self) -> u64 {
        (self.infinity() >> 1) & self.infinity()
    }

    fn edges(self) -> Vec<u64> {
        let sign = self.sign();
        if self.is_integer() {
            let small = [
                0,
                1,
                2,
                31,
                32,
                63,
                0xff,
                0x7fff,
                0x8000,
                0x80_0000,
                0xffff_ffff,
                sign - 1,
                sign,
            ];
            return small
                .into_iter()
                .flat_map(|bits| [bits, !bits])
                .map(|bits| bits & self.all())
                .collect();
        }
        let (normal, one, infinity) = (1 << self.fraction, self.one(), self.infinity());
        let (one_half, two, nan) = (one - normal, one + normal, infinity + normal / 2);
        let positive = [
            0,
            1,
            normal - 1,
            normal,
            one_half,
            one - 1,
            one,
            one + normal / 2,
            two,
            two + normal / 4,
            infinity - 1,
            infinity,
            nan,
        ];
        positive
            .into_iter()
            .flat_map(|bits| [bits, bits | sign])
            .collect()
    }

    /// Any bits, or a value of everyday size. No NaN signals, since C leaves those undefined.
    fn random(self, rng: &mut Rng) -> u64 {
        let bits = rng.u64(..) & self.all();
        if self.is_integer() {
            return if rng.bool() {
                bits
            } else {
                bits >> rng.u32(..self.width)
            };
        }
        let exponent = self.one() - (4 << self.fraction) + (rng.u64(..12) << self.fraction);
        let is_special = bits & self.infinity() == self.infinity();
        if is_special || rng.bool() {
            (bits & !self.infinity()) | exponent
        } else {
            bits
        }
    }

    /// Every pair of edge values as the first two arguments, and then random values.
    pub fn arguments(self, count: usize, seed: u64) -> Vec<[u64; 3]> {
        if self == Pair::TYPE {
            let [low, high] = [seed, seed + 1].map(|seed| f16::TYPE.arguments(count, seed));
            let pack = |(low, high): (&[u64; 3], &[u64; 3])| {
                [0, 1, 2].map(|index| low[index] | (high[index] << 16))
            };
            return low.iter().zip(high.iter().rev()).map(pack).collect();
        }
        let (mut rng, edges) = (Rng::with_seed(seed), self.edges());
        let pairs = edges
            .iter()
            .flat_map(|&a| edges.iter().map(move |&b| (a, b)));
        let mut arguments: Vec<_> = pairs
            .map(|(a, b)| [a, b, edges[rng.usize(..edges.len())]])
            .collect();
        arguments.resize_with(count, || [(); 3].map(|()| self.random(&mut rng)));
        arguments
    }

    /// Whether two results are at most `ulps` representable values apart. All NaNs are alike.
    pub fn agree(self, a: u64, b: u64, ulps: u64) -> bool {
        if self == Pair::TYPE {
            return [0, 16]
                .iter()
                .all(|shift| f16::TYPE.agree((a >> shift) & 0xffff, (b >> shift) & 0xffff, ulps));
        }
        if self.is_integer() {
            return a == b;
        }
        let is_nan = |bits: u64| bits & !self.sign() > self.infinity();
        let rank = |bits: u64| {
            if bits & self.sign() == 0 {
                bits | self.sign()
            } else {
                !bits & self.all()
            }
        };
        if is_nan(a) || is_nan(b) {
            return is_nan(a) && is_nan(b);
        }
        rank(a).abs_diff(rank(b)) <= ulps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_agree_only_within_their_tolerance() {
        let agree = |a: f32, b: f32, ulps| f32::TYPE.agree(a.to_word(), b.to_word(), ulps);
        assert!(agree(f32::NAN, -f32::NAN, 0) && !agree(f32::NAN, f32::INFINITY, u64::MAX));
        assert!(agree(0.0, -0.0, 1) && !agree(0.0, -0.0, 0));
        assert!(agree(-1.0, (-1f32).next_up(), 1) && !agree(1.0, -1.0, 100));
    }

    #[test]
    fn the_arguments_hold_the_edge_values() {
        let arguments = f32::TYPE.arguments(1000, 1);
        for edge in [
            0.0,
            -0.0,
            1.0,
            -2.5,
            f32::from_bits(1),
            f32::MAX,
            f32::NEG_INFINITY,
            f32::NAN,
        ] {
            assert!(
                arguments.iter().any(|[a, ..]| *a == edge.to_word()),
                "{edge}"
            );
        }
    }
}
