//! Feature `build`, with a real clang and a real HIP that lie in separate prefixes.

mod archs;
mod driver;
mod outputs;
mod packages;
mod toolchain;

use crate::harness::Test;

/// The release whose headers the compiler fits.
const HIP: &str = "6.4";

pub fn tests() -> Vec<Test> {
    let groups = [
        packages::tests(),
        outputs::tests(),
        archs::tests(),
        toolchain::tests(),
    ];
    groups.into_iter().flatten().collect()
}
