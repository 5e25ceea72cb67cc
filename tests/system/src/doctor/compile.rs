//! `hip-doctor compile`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{ensure, Result};
use testbed::downloads::{self, COMPILER};
use testbed::files::write_file;
use testbed::process::Run;

use super::{bare, exits, on};
use crate::harness::{tests, Test};
use crate::kernel_build::driver::Driver;

const SOURCE: &str = "#include <hip/hip_runtime.h>\n#include \"factor.h\"\n// Größe\n\
                      extern \"C\" __global__ void scale(int* x) { x[threadIdx.x] *= FACTOR; }\n";

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        compile_with_clang,
        compile_with_hiprtc,
        compile_reads_the_build_scripts_variables,
        native_is_the_build_scripts,
        a_failed_compile_keeps_the_output,
        wrong_options_are_named_as_typed,
        a_signal_leaves_no_files,
    ];
    let name = "headers_macros_and_warnings";
    all.extend(Test::for_each(name, ["clang", "hiprtc"], with_compiler));
    all
}

/// Writes the source as Notepad's "Unicode", beside the header that it includes.
fn write_sources(dir: &Path) -> Result<()> {
    let typed = format!("\u{feff}{}", SOURCE.replace('\n', "\r\n"));
    let utf16: Vec<_> = typed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    write_file(&dir.join("my kernels/utf 16.hip"), utf16)?;
    write_file(&dir.join("my kernels/marked.hip"), typed)?;
    write_file(&dir.join("my kernels/plain.hip"), SOURCE)?;
    let latin1: Vec<_> = SOURCE.chars().map(|character| character as u8).collect();
    write_file(&dir.join("my kernels/latin.hip"), latin1)?;
    write_file(&dir.join("my kernels/factor.h"), "#define FACTOR 3\n")
}

fn compile(mut doctor: Command, dir: &Path, source: &str) -> Command {
    doctor.current_dir(dir).args([
        "compile",
        &format!("my kernels/{source}"),
        "-o",
        "out.hsaco",
    ]);
    doctor
}

fn compile_with_clang() -> Result<()> {
    let dir = tempfile::tempdir()?;
    write_sources(dir.path())?;
    for source in ["plain.hip", "utf 16.hip"] {
        let mut command = compile(bare()?, dir.path(), source);
        command
            .env("ROCM_PATH", downloads::fetch("6.4")?.prefix)
            .env("HIP_CLANG_PATH", downloads::fetch(COMPILER)?.prefix)
            .args(["--arch", "gfx908; GFX1031"]);
        exits(&mut command, 0)?.says("with clang")?;
        let (mut inspect, out) = (on("6.3", "gfx908,gfx1031")?, dir.path().join("out.hsaco"));
        exits(inspect.arg("inspect").arg(&out), 0)?
            .never_says("NOT")?
            .says("Built for gfx1031, gfx908")?
            .says("xnack-: runs here")?;
        fs::remove_file(out)?;
    }
    Ok(())
}

fn compile_with_hiprtc() -> Result<()> {
    let dir = tempfile::tempdir()?;
    write_sources(dir.path())?;
    for (release, source) in [
        ("5.7", "marked.hip"),
        ("6.3", "utf 16.hip"),
        ("7.2", "latin.hip"),
    ] {
        exits(
            &mut compile(on(release, "gfx908,gfx908")?, dir.path(), source),
            0,
        )?
        .says("out.hsaco: built for gfx908 with hiprtc")?;
        let out = dir.path().join("out.hsaco");
        ensure!(fs::read(&out)?.windows(8).any(|bytes| bytes == b"scale.kd"));
        fs::remove_file(out)?;
    }
    Ok(())
}

fn compile_reads_the_build_scripts_variables() -> Result<()> {
    let dir = tempfile::tempdir()?;
    write_sources(dir.path())?;
    for (name, value, arch) in [
        ("GPU_TARGETS", " \"GFX1030\"\r", "gfx1030"),
        ("GPU_ARCHS", "native", "gfx908"),
    ] {
        let mut doctor = compile(on("7.2", "gfx908")?, dir.path(), "latin.hip");
        exits(doctor.env(name, value), 0)?.says(&format!("built for {arch} with hiprtc"))?;
    }
    Ok(())
}

fn native_is_the_build_scripts() -> Result<()> {
    let dir = tempfile::tempdir()?;
    write_file(
        &dir.path().join("my kernels/k.hip"),
        "__global__ void k() {}",
    )?;
    let mut doctor = compile(on("6.4", "gfx1031,gfx90c")?, dir.path(), "k.hip");
    doctor.env("HSA_OVERRIDE_GFX_VERSION_1", "10.3.0");
    doctor.env("ROCR_VISIBLE_DEVICES", "0");
    exits(&mut doctor, 0)?.says("built for gfx1030 with hiprtc")?;
    doctor.env("HIP_CLANG_PATH", downloads::fetch(COMPILER)?.prefix);
    exits(&mut doctor, 0)?.says("built for gfx1030, gfx1031, gfx90c with clang")?;
    Ok(())
}

fn a_failed_compile_keeps_the_output() -> Result<()> {
    let dir = tempfile::tempdir()?;
    write_sources(dir.path())?;
    write_file(&dir.path().join("my kernels/wrong.hip"), "\nint x = y;\n")?;
    write_file(&dir.path().join("my kernels/binary.hip"), b"\x7fELF\0\0")?;
    write_file(&dir.path().join("my kernels/empty.hip"), "\r\n")?;
    let out = dir.path().join("out.hsaco");
    fs::write(&out, "earlier")?;
    let clang = downloads::fetch(COMPILER)?.prefix;
    for (release, gpus, source, has_clang, cause) in [
        (
            "6.4",
            "gfx908",
            "wrong.hip",
            true,
            "my kernels/wrong.hip:2:9: error",
        ),
        (
            "6.3",
            "gfx908",
            "wrong.hip",
            false,
            "my kernels/wrong.hip:2:9: error",
        ),
        (
            "6.0",
            "gfx908",
            "plain.hip",
            false,
            "hiprtc ended the process",
        ),
        (
            "6.3",
            "gfx908,gfx90c",
            "plain.hip",
            false,
            "give --arch only one",
        ),
        ("6.3", "gfx1399", "plain.hip", false, "may not know gfx1399"),
        ("6.3", "gfx908", "binary.hip", false, "is not source text"),
        ("6.3", "gfx908", "empty.hip", false, "is empty"),
        ("6.3", "gfx908", "missing.hip", false, "cannot read"),
        ("6.3", "gfx908", "../out.hsaco", false, "it is the source"),
    ] {
        let mut command = compile(on(release, gpus)?, dir.path(), source);
        exits(
            command.envs(has_clang.then_some(("HIP_CLANG_PATH", &clang))),
            1,
        )?
        .says(cause)?;
        ensure!(fs::read(&out)? == b"earlier" && fs::read_dir(dir.path())?.count() == 2);
    }
    Ok(())
}

const WITH_HEADERS: &str = r#"#include <hip/hip_runtime.h>
#include "../../up.h"
#include "time.h"
#include <beside.h>
#include <given.h>
__device__ int careless(int x) { if (x) return 1; }
extern "C" __global__ void k(int* cell) { *cell = UP + QUOTED + BESIDE + GIVEN + VALUE + FLAG; }
"#;

fn compile_in(driver: &Driver) -> Result<Command> {
    fs::create_dir_all(driver.path("temporary"))?;
    let mut doctor = on("6.4", "gfx908")?;
    doctor.current_dir(driver.path(""));
    doctor.env("TMPDIR", driver.path("temporary"));
    doctor.args(["compile", "-o", "k.hsaco"]);
    Ok(doctor)
}

fn with_compiler(compiler: &str) -> Result<()> {
    let driver = Driver::new()?;
    for (file, text) in [
        ("up.h", "#define UP 100000"),
        ("temporary/up.h", "#error the wrong header"),
        (
            "a/b/time.h",
            "#ifdef QUOTED\n#error twice\n#endif\n#define QUOTED 20000",
        ),
        ("a/b/stdint.h", "#error not the system's"),
        ("a/b/beside.h", "#define BESIDE 3000"),
        ("-my headers/given.h", "#define GIVEN 400"),
    ] {
        driver.write(file, text)?;
    }
    let marked = format!("\u{feff}{WITH_HEADERS}");
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.as_bytes(), &utf16] {
        write_file(&driver.path("a/b/k.hip"), bytes)?;
        let mut doctor = compile_in(&driver)?;
        doctor.envs((compiler == "clang").then_some(("HIP_CLANG_PATH", &driver.llvm)));
        doctor.env("GPU_ARCHS", "gfx1030");
        doctor.args(["a/b/k.hip", "--arch", "Native,gfx908", "-I-my headers"]);
        (doctor.args(["-DVALUE=25 * 2", "-D", "FLAG"]).succeeds()?)
            .says(&format!("built for gfx908 with {compiler}"))?
            .says("a/b/k.hip:6:51: warning: non-void function does not return a value")?
            .never_says("kernel.hip")?;
        (driver
            .on_software_gpu()?
            .arg("launch=k.hsaco:k")
            .succeeds()?)
        .says("k wrote 123451.")?;
    }
    Ok(())
}

fn wrong_options_are_named_as_typed() -> Result<()> {
    let driver = Driver::new()?;
    for (option, message) in [
        ("--arch=gfx1399", "do not know gfx1399"),
        ("--arch=,", "or native"),
        ("-D=1", "begin with the macro's name"),
        ("-DA=1\n+1", "on one line"),
    ] {
        let mut doctor = compile_in(&driver)?;
        doctor.env("HIP_CLANG_PATH", &driver.llvm);
        (doctor.args(["empty.hip", option]).fails()?.says(message)?).never_says("Build::")?;
    }
    Ok(())
}

fn a_signal_leaves_no_files() -> Result<()> {
    let driver = Driver::new()?;
    // It leaves a file of its own, signals hip-doctor, and runs until the folder is gone.
    driver.script(
        "bin/clang++",
        r#"case " $* " in *" -c "*) ;; *) exit 0 ;; esac
        touch "$TMPDIR/partial.o"; kill -s "$SIGNAL" $PPID
        for _ in $(seq 600); do [ -e "$TMPDIR/partial.o" ] || exit 1; sleep 0.1; done"#,
    )?;
    driver.write("k.hsaco", "earlier")?;
    for signal in ["INT", "TERM"] {
        let output = (compile_in(&driver)?.args(["empty.hip", "--arch=gfx908"]))
            .env("HIP_CLANG_PATH", driver.path("bin"))
            .env("HIP_DEVICE_LIB_PATH", &driver.llvm)
            .env("SIGNAL", signal)
            .fails()?;
        ensure!(
            output.status.code().is_none(),
            "no signal ended it: {output}"
        );
        ensure!(fs::read_dir(driver.path("temporary"))?.count() == 0);
        ensure!(fs::read(driver.path("k.hsaco"))? == b"earlier");
    }
    Ok(())
}
