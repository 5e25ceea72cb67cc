//! Which compiler, device libraries and HIP are used, and what is said when one is missing.

use std::fs;
use std::process::Command;

use anyhow::{ensure, Result};
use testbed::downloads;
use testbed::files::{copy_tree, symlink};

use super::driver::{Driver, EMPTY, HOST};
use crate::harness::{tests, Test};
use testbed::process::Run;

pub fn tests() -> Vec<Test> {
    tests![
        the_compiler_is_sought_in_order,
        a_tree_of_links_has_its_own_compiler,
        named_device_libraries_are_used,
        other_headers_cannot_get_ahead,
        the_dependencys_installation_wins,
        a_cross_build_uses_the_targets_hip,
        a_windows_target_gets_windows_names,
        each_missing_piece_is_named,
    ]
}

const BUILD: [&str; 2] = ["archs=gfx908", "code_object=a"];

/// Wraps the real clang, as Nix does, in a script that says its own name in a warning.
fn wrap(driver: &Driver, name: &str) -> Result<()> {
    let clang = driver.llvm.join("bin/clang++");
    driver.script(
        name,
        &format!("echo 'ran {name}.' >&2; exec {clang:?} \"$@\""),
    )
}

fn the_compiler_is_sought_in_order() -> Result<()> {
    let driver = Driver::new()?;
    let prefix = driver.path("rocm");
    copy_tree(
        &driver.hip.runtime_library()?,
        &prefix.join("lib/libamdhip64.so"),
    )?;
    symlink(driver.hip.include_dir(), prefix.join("include"))?;
    let mut command = driver.build_script(HOST);
    command.args(EMPTY).args(BUILD).env_remove("HIP_CLANG_PATH");
    command
        .env("ROCM_PATH", prefix)
        .env("PATH", driver.path("bin"));

    // The plain name has no device libraries, and the newest does not run.
    driver.script("bin/clang++", "")?;
    driver.script("bin/clang-20", "exit 1")?;
    wrap(&driver, "bin/clang-19")?;
    wrap(&driver, "bin/clang-9")?;
    command.succeeds()?.says("ran bin/clang-19.")?;

    wrap(&driver, "rocm/llvm/bin/clang++")?;
    command.env("HIP_CLANG_PATH", driver.path("named"));
    (command.succeeds()?)
        .says("ran rocm/llvm/bin/clang++.")?
        .says("cargo:warning=HIP_CLANG_PATH is ignored: ")?;

    wrap(&driver, "named/clang++-19")?;
    command.succeeds()?.says("ran named/clang++-19.")?;
    Ok(())
}

/// Nix's `symlinkJoin` and Spack's views are such trees.
fn a_tree_of_links_has_its_own_compiler() -> Result<()> {
    let driver = Driver::new()?;
    let runtime = driver.hip.runtime_library()?;
    fs::create_dir_all(driver.path("view/lib/llvm/bin"))?;
    for (target, link) in [
        (runtime.clone(), "view/lib/libamdhip64.so"),
        (driver.hip.include_dir(), "view/include"),
        (driver.llvm.join("bin/clang++"), "view/lib/llvm/bin/clang++"),
    ] {
        symlink(target, driver.path(link))?;
    }
    let mut command = driver.build_script(HOST);
    command.args(EMPTY).args(BUILD).env_remove("HIP_CLANG_PATH");
    command.envs([
        ("ROCM_PATH", driver.path("view")),
        ("PATH", driver.path("bin")),
    ]);
    command.succeeds()?.says("view/lib/llvm/bin/clang++\n")?;
    // As for a package that also has the crate under `[dependencies]`.
    command
        .env("DEP_ROCM_HIP_RUNTIME", runtime)
        .env("DEP_ROCM_HIP_VERSION", "6.4.0");
    command.succeeds()?.says("view/lib/llvm/bin/clang++\n")?;
    Ok(())
}

fn named_device_libraries_are_used() -> Result<()> {
    let driver = Driver::new()?;
    let bitcode = driver.path("libs/amdgcn/bitcode");
    copy_tree(&driver.llvm.join("lib/amdgcn/bitcode"), &bitcode)?;
    let mut command = driver.command();
    command.args(EMPTY).args(BUILD);
    let typed = format!(" \"{}/\"", driver.path("libs").display());
    command.env("HIP_DEVICE_LIB_PATH", typed).succeeds()?;
    fs::write(bitcode.join("ocml.bc"), "damaged")?;
    command
        .fails()?
        .says("error: cannot open file")?
        .says("libs/amdgcn/bitcode/ocml.bc")?;
    Ok(())
}

/// Adds a source that compiles only with the headers of HIP `major`.
fn expecting<'a>(driver: &Driver, command: &'a mut Command, major: u32) -> Result<&'a mut Command> {
    let source =
        format!("#include <hip/hip_version.h>\nstatic_assert(HIP_VERSION_MAJOR == {major});");
    driver.write("version.hip", &source)?;
    Ok(command.args(["file=version.hip", "flag=-nogpuinc", "archs=gfx908"]))
}

fn other_headers_cannot_get_ahead() -> Result<()> {
    let driver = Driver::new()?;
    let other = downloads::fetch("5.7")?;
    let mut command = driver.build_script(HOST);
    expecting(&driver, &mut command, 6)?
        .env("CPATH", other.include_dir())
        .env("HIP_PATH", &other.prefix)
        .arg("code_object=a")
        .succeeds()?;
    Ok(())
}

fn the_dependencys_installation_wins() -> Result<()> {
    let driver = Driver::new()?;
    let found = downloads::fetch("5.7")?;
    let runtime = found.runtime_library()?;
    let mut command = driver.build_script(HOST);
    expecting(&driver, &mut command, 5)?
        .env("DEP_ROCM_HIP_RUNTIME", &runtime)
        .env("DEP_ROCM_HIP_VERSION", "5.7.31921")
        .arg("compile=a")
        .succeeds()?;
    let script = fs::read_to_string(driver.path("out/hip-libraries/libamdhip64.so"))?;
    ensure!(script.contains(&*runtime.to_string_lossy()), "{script}");
    Ok(())
}

fn a_cross_build_uses_the_targets_hip() -> Result<()> {
    const VARIABLE: &str = "ROCM_PATH_aarch64_unknown_linux_gnu";
    let driver = Driver::new()?;
    let headers = driver.headers_only()?;
    let cross = |goal: &str| -> Result<Command> {
        let mut command = driver.build_script("aarch64-unknown-linux-gnu");
        expecting(&driver, &mut command, 6)?.arg(goal);
        command.env("ROCM_PATH", downloads::fetch("5.7")?.prefix);
        Ok(command)
    };
    let mut code_object = cross("code_object=a")?;
    code_object.fails()?.says("NoHeaders: ")?.says(VARIABLE)?;
    (code_object.env(VARIABLE, &headers).succeeds()?).never_says("warning")?;

    let mut library = cross("compile=a")?;
    library.env(VARIABLE, &headers).env("AR", "ar");
    library.fails()?.says("NoRuntime: ")?.says(VARIABLE)?;
    (library.env("ROCM_HIP_SYS_VERSION", "7.2").fails()?).says("are of HIP 6.4")?;
    (library.env("ROCM_HIP_SYS_VERSION", "6.4").succeeds()?)
        .says("cargo:rustc-link-lib=dylib=amdhip64\n")?
        .never_says("rpath")?;
    let member = Command::new("ar")
        .arg("p")
        .arg(driver.path("out/liba.a"))
        .output()?;
    let processor = object::Object::architecture(&object::File::parse(&*member.stdout)?);
    ensure!(processor == object::Architecture::Aarch64, "{processor:?}");
    Ok(())
}

fn a_windows_target_gets_windows_names() -> Result<()> {
    let driver = Driver::new()?;
    driver.write("host.hip", "int answer() { return 42; }")?;
    // Unlike lib.exe, llvm-ar takes the arguments of `ar`.
    driver.script("llvm-ar", "exec ar \"$@\"")?;
    (driver.build_script("x86_64-pc-windows-msvc"))
        .env("ROCM_PATH_x86_64_pc_windows_msvc", driver.headers_only()?)
        .env("ROCM_HIP_SYS_VERSION", "6.4")
        .env("AR", driver.path("llvm-ar"))
        .args(["file=host.hip", "flag=-nogpuinc"])
        // These device libraries are for Linux, whose wchar_t is wider.
        .arg("flag=-nogpulib")
        .args(["archs=gfx1100", "compile=a"])
        .succeeds()?
        .says(&format!("made {}", driver.path("out/a.lib").display()))?
        .never_says("stdc++")?;
    let library = fs::read(driver.path("out/a.lib"))?;
    let library = String::from_utf8_lossy(&library).to_lowercase();
    ensure!(
        library.contains("/defaultlib:msvcrt"),
        "it names no C runtime"
    );
    Ok(())
}

fn each_missing_piece_is_named() -> Result<()> {
    let driver = Driver::new()?;
    let command = || {
        let mut command = driver.command();
        command.args(EMPTY).arg("archs=gfx908");
        command.env("PATH", driver.path("bin"));
        command
    };
    let mut no_clang = command();
    no_clang.arg("code_object=a");
    (no_clang.env("HIP_CLANG_PATH", driver.path("bin")).fails()?)
        .says("NoCompiler: no HIP compiler (clang++) was found")?
        .says("bin holds no clang")?;
    driver.script("bin/clang++", "")?;
    (no_clang.fails()?.says("NoDeviceLibraries: ")?).says("set HIP_DEVICE_LIB_PATH")?;

    // A copy of clang, away from the tools that it runs.
    copy_tree(
        &driver.llvm.join("bin/clang"),
        &driver.path("alone/bin/clang"),
    )?;
    symlink(driver.llvm.join("lib"), driver.path("alone/lib"))?;
    (command()
        .args(["compiler=alone/bin/clang", "code_object=a"])
        .fails()?)
    .says("NoCompiler: ")?
    .says("clang needs lld")?;
    (driver.command())
        .args(["file=empty.hip", "flag=-nostdinc++", "out_dir=out"])
        .args(BUILD)
        .fails()?
        .says("NoCompiler: ")?
        .says("libstdc++-N-dev")?;

    let without_headers = downloads::fetch("6.3")?.prefix;
    (command()
        .arg("compile=a")
        .env("ROCM_PATH", without_headers)
        .fails()?)
    .says("NoHeaders: HIP 6.3")?
    .says("libamdhip64-dev")?;
    let mut no_archiver = driver.command();
    no_archiver.args(EMPTY).args(["archs=gfx908", "compile=a"]);
    no_archiver.env("AR", driver.path("bin/ar"));
    no_archiver.fails()?.says("Archive: ")?.says("set AR")?;
    Ok(())
}
