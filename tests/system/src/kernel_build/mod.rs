//! Feature `build`, with a real clang and a real HIP that lie in separate prefixes.

mod archs;
mod cpp_library;
pub mod driver;
mod incremental;
mod like_linked;
mod no_toolchain;
mod outputs;
mod packages;
mod relocatable;
mod rocm_libraries;
mod run_time;
mod toolchain;

use crate::harness::Test;

/// The release whose headers the compiler fits.
const HIP: &str = "6.4";

pub fn tests() -> Vec<Test> {
    let groups = [
        packages::tests(),
        cpp_library::tests(),
        relocatable::tests(),
        rocm_libraries::tests(),
        run_time::tests(),
        like_linked::tests(),
        no_toolchain::tests(),
        incremental::tests(),
        outputs::tests(),
        archs::tests(),
        toolchain::tests(),
    ];
    groups.into_iter().flatten().collect()
}
