//! Installations put together from the files of a real release.

use std::fs;
use std::path::Path;

use anyhow::Result;
use testbed::downloads::Release;
use testbed::files::{copy_tree, symlink, write_file};

/// Fills `prefix` with the runtime of `release`, under headers that claim `version`.
pub fn install_claiming(prefix: &Path, release: &Release, version: [u32; 3]) -> Result<()> {
    // A link would lead the search back to the real headers.
    let library = prefix.join(format!("lib/libamdhip64.so.{}", version[0]));
    copy_tree(&release.runtime_library()?, &library)?;
    let lines = ["MAJOR", "MINOR", "PATCH"].iter().zip(version);
    let lines = lines.map(|(part, number)| format!("#define HIP_VERSION_{part} {number}\n"));
    let headers = prefix.join("include/hip");
    write_file(&headers.join("hip_version.h"), String::from_iter(lines))?;
    write_file(&headers.join("hip_runtime_api.h"), "")
}

/// Fills `dir` with links to the libraries of `release`, except those whose names begin with one of
/// `left_out`.
pub fn link_libraries(dir: &Path, release: &Release, left_out: &[&str]) -> Result<()> {
    fs::create_dir_all(dir)?;
    for entry in fs::read_dir(release.library_dir())? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !left_out.iter().any(|start| name.starts_with(start)) {
            symlink(entry.path(), dir.join(name))?;
        }
    }
    Ok(())
}

/// Like [`link_libraries`], but with copies of the runtime and hiprtc, under their sonames only.
/// Links to them would lead the search back to the release's own folder.
pub fn install_libraries(dir: &Path, release: &Release, left_out: &[&str]) -> Result<()> {
    let copied = ["libamdhip64.so", "libhiprtc.so"];
    link_libraries(dir, release, &[&copied, left_out].concat())?;
    let major = release.version()?.0;
    for soname in copied.map(|name| format!("{name}.{major}")) {
        copy_tree(&release.library_dir().join(&soname), &dir.join(soname))?;
    }
    Ok(())
}
