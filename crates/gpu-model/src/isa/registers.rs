//! The numbers of the registers that have names, and the addresses that registers report.

pub const SCALAR_REGISTERS: usize = 128;
/// There are as many accumulation registers again.
pub const VECTOR_REGISTERS: usize = 256;

pub const VCC: usize = 106;
/// The first of the trap handler's 16 registers. GFX12 passes a group's coordinates in them.
pub const TTMP: usize = 108;
pub const M0: usize = 124;
pub const EXEC: usize = 126;

// The first and last flat addresses of the local and the private memory, as the real driver
// chooses them.
pub const LOCAL_APERTURE: [u64; 2] = [1 << 48, (1 << 48) + u32::MAX as u64];
pub const PRIVATE_APERTURE: [u64; 2] = [2 << 48, (2 << 48) + u32::MAX as u64];
