//! The GPU that the checks run on, and what it has.

use crate::gpu;
use anyhow::{Context, Result};

pub struct Target {
    /// Such as `gfx908`.
    pub name: String,
    pub major: u32,
    /// The lanes of a wave.
    pub lanes: usize,
    pub is_optimised: bool,
}

impl Target {
    /// The first device. The compiler's options may ask a Radeon for waves of 64.
    pub fn find(options: &[&str]) -> Result<Self> {
        let name = gpu::architecture()?;
        let major = name
            .get(3..name.len() - 2)
            .and_then(|major| major.parse().ok());
        let major = major.with_context(|| format!("`{name}` is no architecture"))?;
        let is_wide = major < 10 || options.contains(&"-mwavefrontsize64");
        let lanes = if is_wide { 64 } else { 32 };
        let is_optimised = !options.contains(&"-O0");
        Ok(Self {
            name,
            major,
            lanes,
            is_optimised,
        })
    }

    /// Whether its name starts with one of the words in `names`.
    pub fn is(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.name.starts_with(name))
    }
}
