//! The releases that `--hip` can name, and where each comes from.

pub const DEFAULT: &str = "7.2";

pub const RELEASES: [(&str, Origin); 8] = [
    ("5.2", debian(&["bookworm"], &[HIP])),
    ("5.7", debian(&["trixie"], &[HIP])),
    ("6.3", Origin::Conda(&["hip-runtime-amd=6.3.3"])),
    ("6.4", debian(SUITES_OF_6_4, &[HIP])),
    ("7.2", debian(SUITES_OF_7_2, &[HIP])),
    ("6.4-libs", debian(SUITES_OF_6_4, BLAS)),
    ("7.2-blas", debian(SUITES_OF_7_2, BLAS)),
    ("7.2-libs", debian(SUITES_OF_7_2, ALL_LIBRARIES)),
];

/// A HIP compiler with device libraries and libclang. It fits the headers of 6.4.
pub const COMPILER: (&str, Origin) = (
    "clang-19",
    Origin::Conda(&[
        "clangxx=19",
        "clang-tools=19",
        "lld=19",
        // For llvm-objcopy, without which the offload bundler does not start.
        "llvm-tools=19",
        "rocm-device-libs=6.4.3",
    ]),
);

pub type Names = &'static [&'static str];

#[derive(Clone, Copy)]
pub enum Origin {
    /// Packages of the first of Debian's `suites`, with all that they need.
    Debian { suites: Names, packages: Names },
    /// An environment of conda-forge's packages.
    Conda(Names),
}

const SUITES_OF_6_4: Names = &["forky"];
const SUITES_OF_7_2: Names = &["experimental", "sid"];

const HIP: &str = "libamdhip64-dev";
const BLAS: Names = &[HIP, "libhipblas-dev", "librocblas-dev"];
const ALL_LIBRARIES: Names = &[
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
];

const fn debian(suites: Names, packages: Names) -> Origin {
    Origin::Debian { suites, packages }
}
