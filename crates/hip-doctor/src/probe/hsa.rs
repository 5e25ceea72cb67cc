//! What the HSA beneath the loaded runtime can do on WSL 2.

use std::fs;

use crate::driver::WslSupport;
use crate::variables::DXG_DETECTION;

/// The version does not tell: AMD builds one release's HSA both for Linux and for WSL.
pub fn wsl_support() -> Option<WslSupport> {
    let maps = fs::read("/proc/self/maps").ok()?;
    let maps = String::from_utf8_lossy(&maps);
    let mapped = |name: &str| {
        let mut files = maps
            .lines()
            .filter_map(|line| Some(&line[line.find('/')?..]));
        files.find(|file| {
            file.rsplit('/')
                .next()
                .is_some_and(|own| own.starts_with(name))
        })
    };
    let file = mapped("libhsa-runtime64")?;
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(if text.contains(DXG_DETECTION) {
        // The loader opens the bridge if it is there, even while HSA is told not to use it.
        let is_installed = mapped("librocdxg").is_some();
        WslSupport::Bridge { is_installed }
    } else if text.contains("/dev/dxg") || text.contains("libdxcore") {
        WslSupport::BuiltIn
    } else {
        WslSupport::Lacking { file: file.into() }
    })
}
