//! The names that `fetch` takes, and where each download comes from.

use anyhow::{bail, Result};

/// The runtimes on which kernels are launched.
pub const RUNTIMES: [&str; 5] = ["5.2", "5.7", "6.3", "6.4", "7.2"];

/// A HIP compiler with device libraries and libclang. It fits the headers of 6.4.
pub const COMPILER: &str = "clang-19";

type Names = &'static [&'static str];

#[derive(Clone, Copy)]
pub enum Origin {
    /// Packages of the first of Debian's `suites`, with all that they need.
    Debian { suites: Names, packages: Names },
    /// Likewise, without what they need.
    DebianAlone { suites: Names, packages: Names },
    /// An environment of conda-forge's packages.
    Conda(Names),
    /// `part` of the wheel's `folder`, which becomes the prefix.
    Wheel {
        requirement: &'static str,
        folder: &'static str,
        part: &'static str,
    },
}

const HIP: &str = "libamdhip64-dev";
const SUITES_OF_6_4: Names = &["forky"];
const SUITES_OF_7_2: Names = &["experimental", "sid"];

pub fn origin(name: &str) -> Result<Origin> {
    let debian = |suites, packages| Origin::Debian { suites, packages };
    let triton_headers = |requirement| Origin::Wheel {
        requirement,
        folder: "triton/backends/amd",
        part: "include/hip",
    };
    Ok(match name {
        "5.2" => debian(&["bookworm"], &[HIP]),
        "5.7" => debian(&["trixie"], &[HIP]),
        "6.4" => debian(SUITES_OF_6_4, &[HIP]),
        "7.2" => debian(SUITES_OF_7_2, &[HIP]),
        "6.4-libs" => debian(SUITES_OF_6_4, &[HIP, "libhipblas-dev", "librocblas-dev"]),
        "7.2-libs" => debian(
            SUITES_OF_7_2,
            &[
                HIP,
                "libhipblas-dev",
                "libhipblaslt-dev",
                "libhipfft-dev",
                "libhiprand-dev",
                "libhipsolver-dev",
                "libhipsparse-dev",
                "libmiopen-dev",
                "librccl-dev",
                "librocblas-dev",
                "libroctx-dev",
            ],
        ),
        "6.0" => Origin::Conda(&["hip-runtime-amd=6.0.2"]),
        "6.1" => Origin::Conda(&["hip-runtime-amd=6.1.0"]),
        "6.3" => Origin::Conda(&["hip-runtime-amd=6.3.3"]),
        "headers-6.1" => triton_headers("triton==3.0.0"),
        "headers-6.2" => triton_headers("triton==3.4.0"),
        "headers-7.1" => triton_headers("triton==3.6.0"),
        "hipconfig" => Origin::DebianAlone {
            suites: &["bookworm"],
            packages: &["hipcc"],
        },
        COMPILER => Origin::Conda(&[
            "clangxx=19",
            "clang-tools=19",
            "lld=19",
            // For llvm-objcopy, without which the offload bundler does not start.
            "llvm-tools=19",
            "rocm-device-libs=6.4.3",
        ]),
        _ => bail!(
            "no download is named {name:?}; tools/testbed/src/downloads/catalog.rs lists them"
        ),
    })
}
