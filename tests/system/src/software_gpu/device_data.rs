//! The libraries' files for single GPUs, on a small archive that is laid out like Debian's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use cargo_software_gpu::downloads::debs::{add_device_data, unpack};
use testbed::files::write_file;
use testbed::process::Run;
use testbed::skip::require_tool;

const COMMON: &str = "usr/lib/rocblas/library/fallback.dat";
const OF_GFX908: [&str; 2] = [
    "usr/lib/rocblas/library/Kernels_gfx908.co",
    "usr/share/miopen/db/gfx90878.db.txt",
];
const OF_GFX1100: &str = "usr/lib/rocblas/library/Kernels_gfx1100.co";

fn archive_in(dir: &Path) -> Result<PathBuf> {
    let (tree, archive) = (dir.join("tree"), dir.join("librocblas5_1_all.deb"));
    for file in [
        COMMON,
        OF_GFX908[0],
        OF_GFX908[1],
        OF_GFX1100,
        "DEBIAN/control",
    ] {
        write_file(&tree.join(file), "")?;
    }
    let mut dpkg = Command::new(require_tool("dpkg-deb")?);
    dpkg.args(["--nocheck", "--build"])
        .args([&tree, &archive])
        .succeeds()?;
    Ok(archive)
}

pub fn each_run_adds_the_data_of_its_devices() -> Result<()> {
    let temporary = tempfile::tempdir()?;
    let dir = temporary.path();
    let present = || {
        [COMMON, OF_GFX908[0], OF_GFX908[1], OF_GFX1100]
            .map(|file| dir.join("root").join(file).exists())
    };
    unpack(dir, &[archive_in(dir)?])?;
    assert_eq!(present(), [true, false, false, false]);
    add_device_data(dir, &["gfx1100", "gfx90c"])?;
    assert_eq!(present(), [true, false, false, true]);
    add_device_data(dir, &["gfx908", "gfx908"])?;
    assert_eq!(present(), [true; 4]);

    // Only a new device needs the archive, and a damaged one is an error on every run.
    let kept = dir.join("archives/librocblas5_1_all.deb");
    let content = fs::read(&kept)?;
    fs::write(&kept, &content[..content.len() - 50])?;
    add_device_data(dir, &["gfx1100", "gfx908", "gfx90c"])?;
    for _ in 0..2 {
        let error = add_device_data(dir, &["gfx942"]).unwrap_err();
        assert!(error.to_string().contains("librocblas5_1_all.deb"));
    }
    Ok(())
}
