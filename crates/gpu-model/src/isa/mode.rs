//! The wave's `MODE` register.

use crate::device::Architecture;

pub const ROUNDING: u32 = 0xf;
pub const DENORMALS: u32 = 0xf0;
const DX10_CLAMP: u32 = 1 << 8;
const IEEE: u32 = 1 << 9;
pub const GPR_INDEXING: u32 = 1 << 27;
/// The fields that must be zero: both rounding modes, the exception traps, saturation of `f16`, and
/// the skipping of vector instructions.
const NOT_MODELLED: u32 = ROUNDING | (0x7f << 12) | (1 << 23) | (1 << 28);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode(u32);

impl Mode {
    /// The mode in which a kernel starts, from `COMPUTE_PGM_RSRC1` in its descriptor.
    pub fn of_kernel(resources: u32, architecture: Architecture) -> Self {
        let moved = |from: u32, to: u32| ((resources >> from) & 1) << to;
        // GFX12 has no such choices, and uses their bits for scheduling.
        let nans = if architecture.major < 12 {
            moved(21, 8) | moved(23, 9)
        } else {
            DX10_CLAMP
        };
        Self(0).with(u32::MAX, ((resources >> 12) & 0xff) | nans | moved(26, 23))
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    /// The mode with the bits of `field` taken from `new`.
    pub fn with(self, field: u32, new: u32) -> Self {
        let bits = (self.0 & !field) | (new & field);
        if bits & NOT_MODELLED != 0 {
            stop!(
                "the float mode {bits:#x} is not modelled, only rounding to nearest with no traps"
            );
        }
        Self(bits)
    }

    /// The bit that makes denormal sources count. `f16` and `f64` share one.
    pub fn denormal_inputs(is_f32: bool) -> u32 {
        1 << if is_f32 { 4 } else { 6 }
    }

    pub fn denormal_results(is_f32: bool) -> u32 {
        Self::denormal_inputs(is_f32) << 1
    }

    /// Whether all of `bits` are set.
    #[inline(always)]
    pub fn has(self, bits: u32) -> bool {
        self.0 & bits == bits
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.has(DX10_CLAMP)
    }

    pub fn is_ieee(self) -> bool {
        self.has(IEEE)
    }

    #[inline(always)]
    pub fn indexes_registers(self) -> bool {
        self.has(GPR_INDEXING)
    }
}
