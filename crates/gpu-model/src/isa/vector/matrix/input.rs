//! The factors of a matrix product, and how their elements are packed into registers.

use crate::device::Architecture;
use crate::isa::lanes::{Lanes, MAX_LANES};
use crate::isa::vector::integer::part;
use crate::isa::vector::small_floats::{widen_bf16, widen_f16, Float8};
use crate::isa::wave::Wave;

#[derive(Clone, Copy)]
pub enum Element {
    /// Bytes or nibbles.
    Integer {
        width: u32,
        is_signed: bool,
    },
    Float8(Float8),
    F16,
    BF16,
    /// An `f32` of whose fraction only ten bits count.
    XF32,
    F32,
    F64,
}

impl Element {
    /// The elements of A and of B, from the end of a mnemonic, like `f16` or `fp8_bf8`.
    pub fn parse(names: &str, architecture: Architecture) -> Option<[Self; 2]> {
        let integer = |width| Self::Integer {
            width,
            is_signed: true,
        };
        let element = match names {
            "i8" | "iu8" => integer(8),
            "iu4" => integer(4),
            "f16" => Self::F16,
            "bf16" | "bf16_1k" => Self::BF16,
            "xf32" => Self::XF32,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => {
                let (a, b) = names.split_once('_')?;
                let [a, b] = [a, b].map(|name| Float8::parse(name, architecture).map(Self::Float8));
                return Some([a?, b?]);
            }
        };
        Some([element; 2])
    }

    pub fn width(self) -> usize {
        match self {
            Self::Integer { width, .. } => width as usize,
            Self::Float8(_) => 8,
            Self::F16 | Self::BF16 => 16,
            Self::XF32 | Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

/// A or B. Each lane holds some items of one row of A, or of one column of B.
#[derive(Clone)]
pub struct Input {
    pub first: usize,
    pub element: Element,
    /// Whether the even and the odd items change their signs.
    pub negated: [bool; 2],
    /// For each lane, the lane that is read in its place.
    pub origins: Option<Box<[u8; MAX_LANES]>>,
}

impl Input {
    /// Gives each item a register of its own, as an `i32` or an `f32`. An `f64` takes two.
    #[inline(always)]
    pub fn unpack(&self, wave: &Wave, items: &mut [Lanes]) {
        let (width, bits) = (wave.width, self.element.width().min(32));
        for (index, item) in items.iter_mut().enumerate() {
            let from = &wave.vectors[self.first + index * bits / 32];
            let shift = (index * bits % 32) as u32;
            let mut sign = u32::from(self.negated[index % 2]) << 31;
            match self.element {
                Element::Integer {
                    width: bits,
                    is_signed,
                } => {
                    item.set(width, |lane| {
                        part(from[lane] >> shift, 0, bits, is_signed) as u32
                    });
                }
                Element::Float8(format) => {
                    item.set(width, |lane| format.widen(from[lane] >> shift).to_bits())
                }
                Element::F16 => item.set(width, |lane| widen_f16(from[lane] >> shift).to_bits()),
                Element::BF16 => item.set(width, |lane| widen_bf16(from[lane] >> shift).to_bits()),
                Element::XF32 => item.set(width, |lane| from[lane] & !0x1fff),
                Element::F32 => item.copy(width, from),
                Element::F64 => {
                    item.copy(width, from);
                    sign *= index as u32 % 2;
                }
            }
            if sign != 0 {
                item.update(width, |_, bits| bits ^ sign);
            }
            if let Some(origins) = &self.origins {
                let old = *item;
                item.set(width, |lane| old[usize::from(origins[lane]) % MAX_LANES]);
            }
        }
    }
}

/// Where the two items that A has of every four belong. Each has two bits in a register.
#[derive(Clone, Copy)]
pub struct Sparsity {
    pub register: usize,
    /// Which of the register's sets of positions applies.
    pub set: usize,
}

impl Sparsity {
    /// Spreads the items in the first half of `items` over all of it.
    pub fn expand(self, wave: &Wave, items: &mut [Lanes]) {
        let (positions, start) = (&wave.vectors[self.register], self.set * items.len());
        for group in (0..items.len() / 4).rev() {
            let kept = [items[2 * group], items[2 * group + 1]];
            let four = &mut items[4 * group..][..4];
            four.fill(Lanes::ZERO);
            for lane in 0..wave.width.lanes() {
                let bits = positions[lane].wrapping_shr((start + 4 * group) as u32) as usize;
                four[bits & 3][lane] = kept[0][lane];
                four[(bits >> 2) & 3][lane] = kept[1][lane];
            }
        }
    }
}
