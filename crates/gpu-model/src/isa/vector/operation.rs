//! What a vector instruction computes in one lane, apart from where its operands are.
//!
//! Every closure that is given to a constructor gets a loop over the lanes compiled for it. So a
//! table of many rows has one closure, which calls the row through a pointer.

use super::Format;
use crate::isa::wave::{has_lane, lanes_of, Lanes};

/// Takes the sources, the active lanes and a mask of input bits. Leaves the results in place of
/// the first source, and gives the mask of output bits.
type Apply = dyn Fn(&mut [Lanes; 3], u64, u64) -> u64;

#[derive(Clone, Copy, PartialEq)]
pub enum Denormals {
    /// The wave's mode decides.
    ByMode,
    Flushed,
    Kept,
}

/// Where each lane's input bit comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum MaskInput {
    None,
    LastOperand,
    Vcc,
}

pub struct Operation {
    pub sources: [Format; 3],
    /// A comparison has none.
    pub result: Option<Format>,
    pub mask_input: MaskInput,
    /// Whether the operand after the result receives a bit from each lane.
    pub writes_mask: bool,
    pub writes_exec: bool,
    /// Whether the destination is also the third source.
    pub accumulates: bool,
    /// Whether an integer result is exact in 64 bits, so that `clamp` can saturate it.
    pub is_exact: bool,
    /// Whether a 16-bit result leaves the rest of its register alone, rather than clearing it.
    pub keeps_other_half: bool,
    pub denormals: Denormals,
    pub apply: Box<Apply>,
}

impl Operation {
    pub fn new(
        sources: [Format; 3],
        result: Format,
        lane: impl Fn(u64, u64, u64) -> u64 + 'static,
    ) -> Self {
        Self::with_bits(sources, Some(result), move |a, b, c, _| {
            (lane(a, b, c), false)
        })
    }

    /// An operation whose sources and result have one format.
    pub fn uniform(format: Format, lane: impl Fn(u64, u64, u64) -> u64 + 'static) -> Self {
        Self::new([format; 3], format, lane)
    }

    /// An operation that also takes a bit and gives one, such as a carry.
    pub fn with_bits(
        sources: [Format; 3],
        result: Option<Format>,
        lane: impl Fn(u64, u64, u64, bool) -> (u64, bool) + 'static,
    ) -> Self {
        let apply = move |[a, b, c]: &mut [Lanes; 3], active: u64, input: u64| {
            let mut output = 0;
            for index in lanes_of(active) {
                let bit;
                (a[index], bit) = lane(a[index], b[index], c[index], has_lane(input, index));
                output |= u64::from(bit) << index;
            }
            output
        };
        Self::boxed(sources, result, Box::new(apply))
    }

    fn boxed(sources: [Format; 3], result: Option<Format>, apply: Box<Apply>) -> Self {
        Self {
            sources,
            result,
            mask_input: MaskInput::None,
            writes_mask: false,
            writes_exec: false,
            accumulates: false,
            is_exact: false,
            keeps_other_half: false,
            denormals: Denormals::ByMode,
            apply,
        }
    }

    /// Copies its source.
    pub fn identity() -> Self {
        Self::boxed([Format::U32; 3], Some(Format::U32), Box::new(|_, _, _| 0))
    }
}

impl Denormals {
    /// Flushes the denormals among `values` if that is called for.
    pub fn apply(self, format: Format, mode_keeps_them: bool, values: &mut Lanes) {
        let flushes = self == Self::Flushed || (self == Self::ByMode && !mode_keeps_them);
        if flushes && format.is_float() {
            for value in values {
                *value = format.flush(*value);
            }
        }
    }
}
