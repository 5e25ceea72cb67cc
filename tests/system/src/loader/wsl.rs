//! The real HIP 7.2 on a made-up WSL2, with mocks of librocdxg, which cannot be had.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::process::{Output, Run};

use crate::harness::{tests, Test};
use crate::support::namespace::as_on_wsl;
use crate::support::probe::Probe;
use crate::support::rearranged::{install_claiming, link_libraries};

pub fn tests() -> Vec<Test> {
    tests![on_wsl_the_bridge_is_found_or_its_fault_is_named]
}

/// A bridge that says when it is opened. With no other `functions`, it lets HSA go on to those.
/// With them, it reports that there is no GPU.
fn write_bridge(dir: &Path, functions: &[&str]) -> Result<()> {
    let status = u8::from(!functions.is_empty());
    let mut source = format!(
        "int puts(const char *);\nint hsaKmtOpenKFD(void) {{ puts(\"bridge called\"); return {status}; }}\n"
    );
    for function in functions.iter().filter(|name| **name != "hsaKmtOpenKFD") {
        source += &format!("int {function}(void) {{ return 1; }}\n");
    }
    fs::write(dir.join("bridge.c"), source)?;
    let mut compile = Command::new("cc");
    compile
        .current_dir(dir)
        .args(["-shared", "-fPIC", "bridge.c", "-o", "librocdxg.so"]);
    compile
        .arg("-Wl,-soname,librocdxg.so.1")
        .succeeds()
        .map(drop)
}

fn on_wsl_the_bridge_is_found_or_its_fault_is_named() -> Result<()> {
    let (probe, release, dir) = (
        Probe::without_rocm()?,
        downloads::fetch("7.2")?,
        tempfile::tempdir()?,
    );
    // The runtime's own folder is not on the library path.
    let [prefix, system] = ["rocm", "system"].map(|name| dir.path().join(name));
    install_claiming(&prefix, &release, [7, 2, 0])?;
    link_libraries(&system, &release, &["libamdhip64"])?;
    let run = |detection: &str| -> Result<Output> {
        let mut command = without_rocm(system.join("ld-linux-x86-64.so.2"));
        command.arg("--library-path").arg(&system).arg(&probe.path);
        command
            .arg(format!("load-from={}", prefix.display()))
            .arg("call=hipInit");
        as_on_wsl(command.env("HSA_ENABLE_DXG_DETECTION", detection))?.succeeds()
    };
    run("0")?.says("load-from: HIP 7.2")?;
    run("1")?
        .says("because librocdxg.so is neither beside it")?
        .says("rocdxg-roct")?;
    write_bridge(&prefix.join("lib"), &[])?;
    run("1")?.says("librocdxg.so is too old: it lacks hsaKmt")?;

    let hsa = fs::read(system.join("libhsa-runtime64.so.1"))?;
    let hsa = String::from_utf8_lossy(&hsa);
    let mut names = Vec::from_iter(hsa.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    names.retain(|name| {
        ["hsaKmt", "amdgpu_", "drmCommand"]
            .iter()
            .any(|start| name.starts_with(start))
    });
    names.sort_unstable();
    names.dedup();
    write_bridge(&prefix.join("lib"), &names)?;
    run("1")?
        .says("load-from: HIP 7.2")?
        .says("bridge called")
        .map(drop)
}
