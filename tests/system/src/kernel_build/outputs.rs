//! What goes into an output, and what is said when nothing comes out.

use std::fs;

use anyhow::{ensure, Result};

use super::driver::{kernel, Driver, EMPTY, HOST};
use crate::harness::{tests, Test};
use testbed::downloads;
use testbed::paths;
use testbed::process::Run;

pub fn tests() -> Vec<Test> {
    tests![
        eleven_architectures,
        generic_targets_features_and_compression,
        several_sources_make_one_code_object,
        only_a_build_script_prints,
        the_compilers_words_reach_the_user,
        cuda_habits_get_their_fix,
        compression_follows_the_runtime_and_not_the_compiler,
        bad_input_is_refused,
        sources_compile_side_by_side_within_cargos_limit,
    ]
}

fn eleven_architectures() -> Result<()> {
    let list = "gfx900;gfx906;gfx908;gfx90a;gfx942;gfx1030;gfx1100;gfx1101;gfx1102;gfx1200;gfx1201";
    let mut expected: Vec<_> = list.split(';').collect();
    expected.sort();
    let source = paths::repository().join("examples/kernels/kernel.hip.cpp");
    let driver = Driver::new()?;
    (driver.build_script(HOST).env("GPU_ARCHS", list))
        .arg(format!("file={}", source.display()))
        .args(["code_object=saxpy", "read=out/saxpy.hsaco"])
        .succeeds()?
        .says(&format!("\nBundle: [{}]", expected.join(" ")))?;
    Ok(())
}

fn generic_targets_features_and_compression() -> Result<()> {
    let driver = Driver::new()?;
    (driver.build_script(HOST).args(EMPTY))
        .args(["archs=GFX11-generic, gfx90a:xnack+", "compress"])
        .args(["code_object=a.hsaco", "read=out/a.hsaco"])
        .succeeds()?
        .says("CompressedBundle: [gfx11-generic gfx90a:xnack+]")?
        .says("cargo:warning=Debian's HIP 6.4 takes all compressed device code")?;
    Ok(())
}

fn several_sources_make_one_code_object() -> Result<()> {
    let driver = Driver::new()?;
    let kernel =
        |name, value| "__attribute__((device)) int twice(int);\n".to_owned() + &kernel(name, value);
    driver.write("a b/kernel.hip", &kernel("first", "twice(GIVEN)"))?;
    let second = format!("#include <value.h>\n{}", kernel("second", "VALUE"));
    driver.write("@c/kernel.hip", &second)?;
    driver.write("-/value.h", "#define VALUE 7")?;
    let twice = "__attribute__((device)) int twice(int x) { return 2 * x; }";
    driver.write("-twice.cpp", twice)?;
    (driver.command())
        .args([
            "file=a b/kernel.hip",
            "file=@c/kernel.hip",
            "file=-twice.cpp",
        ])
        .args(["file=./-twice.cpp", "include=-", "define=GIVEN=20 + 1"])
        .args(["archs=gfx908 gfx1030", "flag=-Werror", "flag=-nogpuinc"])
        .args(["out_dir=-out", "code_object=all", "read=-out/all.hsaco"])
        .succeeds()?
        .says("\nBundle: [gfx1030 gfx908]")?;
    (driver.on_software_gpu()?)
        .args([
            "launch=-out/all.hsaco:first",
            "launch=-out/all.hsaco:second",
        ])
        .succeeds()?
        .says("first wrote 42.")?
        .says("second wrote 7.")?;
    Ok(())
}

fn only_a_build_script_prints() -> Result<()> {
    let driver = Driver::new()?;
    driver.write("warns.hip", "#warning take care")?;
    let both = ["code_object=a", "compile=liba.a"];
    let arguments = [
        "file=warns.hip",
        "flag=-nogpuinc",
        "archs=gfx908",
        "out_dir=out",
    ];
    let mut silenced = driver.build_script(HOST);
    silenced.arg("silent");
    for mut command in [driver.command(), silenced] {
        let output = command.args(arguments).args(both).succeeds()?;
        ensure!(output.stdout.is_empty(), "{output}");
        output.says(&format!("made {}", driver.path("out/liba.a").display()))?;
    }
    (driver
        .build_script(HOST)
        .args(arguments)
        .arg("code_object=a"))
    .succeeds()?
    .says("cargo:warning=warns.hip:1:2: warning: take care")?
    .says("cargo:rerun-if-changed=warns.hip\n")?
    .never_says("rustc-link")?;
    Ok(())
}

fn the_compilers_words_reach_the_user() -> Result<()> {
    let driver = Driver::new()?;
    driver.write("wrong.hip", "int x = undeclared;")?;
    let output = (driver.build_script(HOST).args(EMPTY))
        .args(["file=wrong.hip", "archs=gfx908", "compile=a"])
        .fails()?;
    output
        .says("Compile: cannot compile wrong.hip")?
        .says("wrong.hip:1:9: error: use of undeclared identifier 'undeclared'\n")?;
    ensure!(output.stdout.is_empty(), "{output}");

    (driver.command().args(EMPTY).arg("code_object=a"))
        .env("GPU_TARGETS", "gfx908;gfx9999")
        .fails()?
        .says("invalid target ID 'gfx9999'")?
        .says("do not know gfx9999 (from GPU_TARGETS)")?;
    Ok(())
}

fn cuda_habits_get_their_fix() -> Result<()> {
    let driver = Driver::new()?;
    for (source, fix) in [
        (
            "__global__ void k(int* x) { x[threadIdx.x] = 1; }",
            "Add #include <hip/hip_runtime.h>",
        ),
        (
            "#include <cuda_runtime.h>",
            "Include <hip/hip_runtime.h> instead",
        ),
    ] {
        driver.write("k.cu", source)?;
        let arguments = ["file=k.cu", "archs=gfx908", "out_dir=out", "code_object=k"];
        driver.command().args(arguments).fails()?.says(fix)?;
    }
    Ok(())
}

fn compression_follows_the_runtime_and_not_the_compiler() -> Result<()> {
    let driver = Driver::new()?;
    let clang = driver.llvm.join("bin/clang++");
    driver.script(
        "nix-clang",
        &format!("exec {clang:?} --offload-compress \"$@\""),
    )?;
    let arguments = ["archs=gfx908", "code_object=a", "read=out/a.hsaco"];
    (driver.command().args(EMPTY).arg("compiler=./nix-clang"))
        .args(arguments)
        .succeeds()?
        .says("\nBundle: [gfx908]")?;
    (driver.build_script(HOST).args(EMPTY).arg("compress"))
        .args(arguments)
        .env("ROCM_PATH", downloads::fetch("5.7")?.prefix)
        .succeeds()?
        .says("\nBundle: [gfx908]")?
        .says("cargo:warning=the device code is not compressed, because HIP 5.7")?;
    Ok(())
}

fn bad_input_is_refused() -> Result<()> {
    let driver = Driver::new()?;
    let long = format!("compile={}", "a".repeat(200));
    for (argument, message) in [
        ("code_object=../a", "\"../a\" cannot name an output"),
        (
            "compile=a\ncargo:b",
            r#""a\ncargo:b" cannot name an output"#,
        ),
        ("compile=", "\"\" cannot name an output"),
        (&long, "at most 128 letters"),
        ("file=missing.hip", "missing.hip: No such file"),
        ("file=.", "not a regular file"),
        ("define=-DA", "without -D"),
        ("define=A=1\n+2", "the macro A has a line break"),
        ("archs=sm_80", "Build::archs: \"sm_80\" is not a GPU"),
        ("link_library=/lib/libhipblas.so.3", "cannot name a library"),
    ] {
        let mut command = driver.command();
        let output = command.args(EMPTY).args([argument, "compile=a"]).fails()?;
        output.says("InvalidInput: ")?.says(message)?;
    }
    let refusal = |arguments: [&str; 2]| driver.command().args(arguments).fails();
    refusal(["out_dir=out", "compile=a"])?.says("nothing to compile")?;
    refusal(["file=empty.hip", "code_object=a"])?.says("Build::out_dir")?;
    ensure!(!driver.path("out").exists(), "a refused build wrote files");
    Ok(())
}

fn sources_compile_side_by_side_within_cargos_limit() -> Result<()> {
    let driver = Driver::new()?;
    let real = ["out_dir=.", "archs=gfx908", "code_object=real"];
    driver.command().args(EMPTY).args(real).succeeds()?;
    // It waits for a second one, then leaves a third the time to start.
    driver.script(
        "clang++",
        r#"case " $* " in *-###*) exit 0 ;; *" -c "*) ;; *--hip-link*) for output; do :; done; cp real.hsaco "$output"; exit ;; *) exit 0 ;; esac
        echo start >>jobs
        for _ in $(seq 600); do [ $(grep -c start jobs) -ge 2 ] && break; sleep 0.1; done
        sleep 0.2; echo end >>jobs
        for output; do :; done; echo object >"$output""#,
    )?;
    // A jobserver with one token, as under `cargo build -j2`.
    driver.script(
        "make",
        r#"mkfifo tokens; exec 3<>tokens; printf + >&3
        CARGO_MAKEFLAGS=--jobserver-auth=3,3 "$@" || exit
        printf . >&3; echo "left: $(dd bs=9 count=1 <&3 2>/dev/null)""#,
    )?;
    let mut make = driver.as_build_script(&driver.path("make"), HOST);
    make.env("HIP_DEVICE_LIB_PATH", &driver.llvm);
    make.arg(&driver.program);
    for name in ["a.hip", "b.hip", "c.hip", "d.hip"] {
        driver.write(name, "")?;
        make.arg(format!("file={name}"));
    }
    make.args(["compiler=./clang++", "archs=gfx908", "code_object=a"]);
    make.succeeds()?.says("left: +.\n")?;

    let log = fs::read_to_string(driver.path("jobs"))?;
    let running = log.lines().scan(0, |count, line| {
        *count += if line == "start" { 1 } else { -1 };
        Some(*count)
    });
    ensure!(running.max() == Some(2), "two at a time, but:\n{log}");
    Ok(())
}
