//! The libraries that this crate can name a package for. Any other can be opened too.

use std::sync::{Mutex, PoisonError};

use crate::description::{hip, Description, Packaging};

const fn row(
    name: &'static str,
    package: &'static str,
    bundle: &'static str,
    is_on_windows: bool,
) -> Description {
    Description::new(name).packaging(Packaging::Separate {
        package,
        bundle: Some(bundle),
        is_on_windows,
    })
}

pub static KNOWN: [Description; 10] = [
    row("hipblas", "hipblas", "blas", true),
    row("hipblaslt", "hipblaslt", "blas", true),
    row("rocblas", "rocblas", "blas", true),
    row("hipfft", "hipfft", "fft", true),
    row("hiprand", "hiprand", "rand", true),
    row("hipsparse", "hipsparse", "sparse", true),
    row("hipsolver", "hipsolver", "solver", true),
    row("miopen", "miopen-hip", "dnn", true).file_stem("MIOpen"),
    row("rccl", "rccl", "rccl", false),
    row("roctx", "roctracer", "profiler-base", false).file_stem("roctx64"),
];

/// The row with this plain name or file stem.
pub fn find(name: &str) -> Option<&'static Description> {
    let mut rows = hip::ALL.into_iter().chain(&KNOWN);
    rows.find(|row| row.name.eq_ignore_ascii_case(name) || row.file_stem.eq_ignore_ascii_case(name))
}

/// The library that a person means by `name`, which may also be written `hipBLAS` or `libhipblas.so`.
pub fn describe(name: &str) -> Option<Description> {
    const LONGEST: usize = 64;
    let name = name.trim().to_ascii_lowercase();
    let stem = name
        .strip_suffix(".so")
        .or(name.strip_suffix(".dll"))
        .unwrap_or(&name);
    let stem = stem.strip_prefix("lib").unwrap_or(stem);
    let is_plain = stem
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !is_plain || !(1..=LONGEST).contains(&stem.len()) {
        return None;
    }
    Some(
        find(stem)
            .copied()
            .unwrap_or_else(|| Description::new(keep(stem))),
    )
}

/// A description's texts are static, so each new name is leaked once.
fn keep(name: &str) -> &'static str {
    static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = names.iter().find(|known| **known == name) {
        return known;
    }
    let name: &str = Box::leak(name.into());
    names.push(name);
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_be_written_as_people_write_it() {
        let stem = |name| describe(name).map(|library| library.file_stem);
        for name in ["miopen", " MIOpen\r\n", "libMIOpen.so", "MIOpen.dll"] {
            assert_eq!(stem(name), Some("MIOpen"), "{name}");
        }
        assert_eq!(stem("roctx"), Some("roctx64"));
        assert_eq!(stem("rocRAND"), Some("rocrand"));
        for name in [
            "",
            "lib",
            "../hipblas",
            "/usr/lib/libhipblas.so",
            "libhipblas.so.3",
            "a\0",
            &"a".repeat(65),
        ] {
            assert!(describe(name).is_none(), "{name}");
        }
    }
}
