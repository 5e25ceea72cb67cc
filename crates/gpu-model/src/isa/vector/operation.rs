//! What a vector instruction computes in one lane, apart from where its operands are.
//!
//! A row of a table is a closure on the bits of up to three sources. A *dense* row also gets a loop
//! over all lanes compiled for it, in which it runs on inactive lanes too and so must not panic.
//! That takes time to build, so rare instructions do without.

use super::format::{Format, Typed};
use crate::isa::lanes::{
    flag, for_wide_vectors, has_lane, has_wide_vectors, join, lanes_of, Lanes, Width, HALF,
};

/// From three sources and the lane's input bit, to its result and its output bit.
pub trait Lane: Fn(u64, u64, u64, bool) -> (u64, bool) + Send + Sync + 'static {}
impl<F: Fn(u64, u64, u64, bool) -> (u64, bool) + Send + Sync + 'static> Lane for F {}

/// A row with no bits.
pub trait Row<T, R = T>: Fn(T, T, T) -> R + Send + Sync + Copy + 'static {}
impl<T, R, F: Fn(T, T, T) -> R + Send + Sync + Copy + 'static> Row<T, R> for F {}

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// The low and the high words of each source. Only a 64-bit source has high ones.
    pub words: [[&'a Lanes; 2]; 3],
    pub bits: u64,
}

/// The low words, the high words and the flags of the results.
pub type Outputs = [Lanes; 3];

type Loop = dyn Fn(Width, &Inputs, &mut Outputs) + Send + Sync;

/// What a dense row gives: a value of a [`Typed`] format, a bit, or both.
pub trait Outcome {
    const RESULT: Option<Format>;
    const HAS_BIT: bool;
}

impl<T: Typed> Outcome for T {
    const RESULT: Option<Format> = Some(T::FORMAT);
    const HAS_BIT: bool = false;
}

impl<T: Typed> Outcome for (T, bool) {
    const RESULT: Option<Format> = Some(T::FORMAT);
    const HAS_BIT: bool = true;
}

impl Outcome for bool {
    const RESULT: Option<Format> = None;
    const HAS_BIT: bool = true;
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
    /// Whether each lane gives a bit, for the operand after the result.
    pub writes_mask: bool,
    pub writes_exec: bool,
    /// Whether the destination is also the third source.
    pub accumulates: bool,
    /// Whether an integer result is exact in 64 bits, so that `clamp` can saturate it.
    pub is_exact: bool,
    /// Whether a 16-bit result leaves the rest of its register alone even on GFX9.
    pub keeps_other_half: bool,
    /// Whether the wave's mode flushes its denormals. Otherwise they are the row's business.
    pub follows_mode: bool,
    pub lane: Box<dyn Lane>,
    pub dense: Option<Box<Loop>>,
}

impl Operation {
    /// An operation that runs lane by lane.
    pub fn new(sources: [Format; 3], result: Format, row: impl Row<u64>) -> Self {
        let lane = move |a, b, c, _| (row(a, b, c), false);
        Self::boxed(sources, Some(result), Box::new(lane))
    }

    /// An operation that has a loop of its own, and takes and gives a bit.
    pub fn dense_with_bits<R: Outcome>(sources: [Format; 3], lane: impl Lane + Copy) -> Self {
        Self {
            writes_mask: R::HAS_BIT,
            // SAFETY: the processor has the instructions.
            dense: has_wide_vectors().then(|| unsafe { dense_loop::<R>(lane) }),
            ..Self::boxed(sources, R::RESULT, Box::new(lane))
        }
    }

    pub fn dense<R: Typed>(sources: [Format; 3], row: impl Row<u64>) -> Self {
        Self::dense_with_bits::<R>(
            sources,
            #[inline(always)]
            move |a, b, c, _| (row(a, b, c), false),
        )
    }

    fn boxed(sources: [Format; 3], result: Option<Format>, lane: Box<dyn Lane>) -> Self {
        Self {
            sources,
            result,
            mask_input: MaskInput::None,
            writes_mask: false,
            writes_exec: false,
            accumulates: false,
            is_exact: false,
            keeps_other_half: false,
            follows_mode: true,
            lane,
            dense: None,
        }
    }

    /// The operation with its exact result limited to the range of its format.
    pub fn saturated(self, format: Format) -> Self {
        let exact = self.lane;
        let lane = move |a, b, c, bit| {
            let (result, bit) = exact(a, b, c, bit);
            (format.saturate(result as i64) as u64, bit)
        };
        Self {
            lane: Box::new(lane),
            dense: None,
            ..self
        }
    }

    /// Computes at least the lanes in `active`.
    #[inline(always)]
    pub fn apply(&self, width: Width, active: u64, inputs: &Inputs, outputs: &mut Outputs) {
        match &self.dense {
            Some(dense) => dense(width, inputs, outputs),
            None => self.lane_by_lane(active, inputs, outputs),
        }
    }

    #[inline(never)]
    fn lane_by_lane(&self, active: u64, inputs: &Inputs, [low, high, flags]: &mut Outputs) {
        for lane in lanes_of(active) {
            let [a, b, c] = inputs.words.map(|[low, high]| join(high[lane], low[lane]));
            let (result, bit) = (self.lane)(a, b, c, has_lane(inputs.bits, lane));
            (low[lane], high[lane], flags[lane]) =
                (result as u32, (result >> 32) as u32, flag(bit));
        }
    }
}

for_wide_vectors! {
    fn dense_loop<R: Outcome>(row: impl Lane + Copy) -> Box<Loop> {
        Box::new(move |width, inputs, [low, high, flags]| {
            // A copy, which the compiler knows that the stores leave alone.
            let (row, Inputs { words: [a, b, c], bits }) = (row, *inputs);
            for start in width.halves() {
                let bits = (bits >> start) as u32;
                for index in 0..HALF {
                    let lane = start + index;
                    let value = |[low, high]: [&Lanes; 2]| join(high[lane], low[lane]);
                    let bit = (bits >> index) & 1 != 0;
                    let (result, bit) = row(value(a), value(b), value(c), bit);
                    if let Some(format) = R::RESULT {
                        low[lane] = result as u32;
                        if format.width() == 64 {
                            high[lane] = (result >> 32) as u32;
                        }
                    }
                    if R::HAS_BIT {
                        flags[lane] = flag(bit);
                    }
                }
            }
        })
    }
}
