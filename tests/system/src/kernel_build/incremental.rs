//! A later build compiles what changed and nothing else, and its output is never stale.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{ensure, Result};
use testbed::downloads;
use testbed::files::copy_tree;
use testbed::process::Run;

use super::driver::{clang_22, kernel, Driver, EMPTY, HOST};
use crate::harness::{tests, Test};

const RERUNS_ALWAYS: &str = "rerun-if-changed=the-inputs-of-some-HIP-kernels-are-not-known";

pub fn tests() -> Vec<Test> {
    tests![
        each_edit_compiles_the_sources_that_it_reaches,
        a_change_of_settings_compiles_everything,
        an_interrupted_build_loses_no_work_and_keeps_nothing_stale,
        a_step_that_writes_nothing_fails_the_build,
        an_output_of_another_kind_fails_the_build,
        what_clang_does_not_list_is_not_stale,
        a_header_that_shadows_only_during_a_compilation_is_not_kept,
        builds_into_one_folder_take_turns,
        all_but_the_scripts_own_files_are_watched,
        the_new_offload_driver_makes_both_outputs,
    ]
}

/// Runs the real clang at once if it is only asked a question, and otherwise notes the call.
fn log_call(clang: &Path) -> String {
    format!(
        "case \"$*\" in *-###* | *\" -E \"*) exec {clang:?} \"$@\" ;; esac\necho \"$*\" >>calls"
    )
}

/// A clang that lists the sources that it compiles, and runs `after` once it has.
fn log_calls(driver: &Driver, after: &str) -> Result<()> {
    let clang = driver.llvm.join("bin/clang++");
    let body = format!("{}\n{clang:?} \"$@\" || exit\n{after}", log_call(&clang));
    driver.script("logging-clang", &body)
}

fn build(driver: &Driver, sources: &[&str]) -> Command {
    let mut command = driver.build_script(HOST);
    command.args(["compiler=./logging-clang", "flag=-nogpuinc"]);
    command.args(sources.iter().map(|name| format!("file={name}")));
    command.env("GPU_ARCHS", "gfx908");
    command
}

/// Runs `command`, which must compile just the sources in `expected`.
fn compiles(driver: &Driver, command: &mut Command, expected: &str) -> Result<()> {
    driver.write("calls", "")?;
    let output = command.succeeds()?;
    let calls = fs::read_to_string(driver.path("calls"))?;
    let words = calls.split_whitespace();
    let sources: BTreeSet<_> = words.filter(|word| word.ends_with(".hip")).collect();
    let sources = Vec::from_iter(sources).join(" ");
    ensure!(
        sources == expected,
        "compiled [{sources}], not [{expected}]: {output}"
    );
    Ok(())
}

fn each_edit_compiles_the_sources_that_it_reaches() -> Result<()> {
    let driver = Driver::new()?;
    log_calls(&driver, "")?;
    let a = "#include <value.h>\n#warning still here\n".to_owned() + &kernel("a", "VALUE");
    let b = "#ifdef __HIP_DEVICE_COMPILE__\nconstexpr int data =\n#embed \"my #1 $data\"\n;\n\
             #else\nconstexpr int data = 0;\n#endif\n";
    let c = "#define NAME(x) <x.h>\n#if __has_include(NAME(deep/er/than/ever/extra))\n#define C 2\n#else\n#define C 1\n#endif\n";
    driver.write("a.hip", &a)?;
    driver.write("b.hip", &format!("{b}{}", kernel("b", "data")))?;
    driver.write("c.hip", &format!("{c}{}", kernel("c", "C")))?;
    driver.write("later/value.h", "#define VALUE 1")?;
    driver.write("earlier/unused.h", "")?;
    driver.write("my #1 $data", "A")?;
    let with = |sources| {
        let mut command = build(&driver, sources);
        command.args(["include=earlier", "include=later"]);
        command.args(["code_object=k", "compile=k"]);
        command
    };
    let mut command = with(&["a.hip", "b.hip", "c.hip"]);
    compiles(&driver, &mut command, "a.hip b.hip c.hip")?;
    (command.succeeds()?)
        .says("cargo:warning=a.hip:2:2: warning: still here")?
        .says("cargo:rerun-if-changed=later/value.h\n")?
        .says("cargo:rerun-if-changed=earlier\n")?
        .says("my #1 $data\n")?
        .never_says(RERUNS_ALWAYS)?;

    for (file, text, expected) in [
        ("a.hip", &*a, ""),
        ("unrelated.h", "", ""),
        ("later/value.h", "#define VALUE 2", "a.hip"),
        ("earlier/value.h", "#define VALUE 3", "a.hip"),
        ("my #1 $data", "B", "b.hip"),
        ("later/deep/er/than/ever/extra.h", "", "c.hip"),
    ] {
        driver.write(file, text)?;
        compiles(&driver, &mut command, expected)?;
    }

    // The same size and time, as after `cp -p`.
    let header = driver.path("earlier/value.h");
    let time = fs::metadata(&header)?.modified()?;
    fs::write(&header, "#define VALUE 4")?;
    File::open(&header)?.set_modified(time)?;
    compiles(&driver, &mut command, "a.hip")?;

    driver.write("new.hip", &kernel("added", "5"))?;
    let mut more = with(&["new.hip", "c.hip", "b.hip", "a.hip"]);
    compiles(&driver, &mut more, "new.hip")?;
    fs::remove_file(driver.path("out/k.hsaco"))?;
    compiles(&driver, &mut command, "")?;
    (driver.on_software_gpu()?)
        .args(["a", "b", "c", "added"].map(|name| format!("launch=out/k.hsaco:{name}")))
        .succeeds()?
        .says("a wrote 4.\nb wrote 66.\nc wrote 2.\nout/k.hsaco:added failed")?;
    let library = fs::read(driver.path("out/libk.a"))?;
    let is_kept = library.windows(8).any(|bytes| bytes == b"added.kd");
    ensure!(!is_kept, "the library has a source that was removed");
    Ok(())
}

fn a_change_of_settings_compiles_everything() -> Result<()> {
    let driver = Driver::new()?;
    log_calls(&driver, "")?;
    driver.write("flags.txt", "-DA=1 @nested.txt --config=./my/a.cfg")?;
    driver.write("nested.txt", "-Xclang -fprofile-list=ignored.txt")?;
    driver.write("ignored.txt", "fun:a")?;
    driver.write("my/a.cfg", "@b.cfg")?;
    driver.write("my/b.cfg", "-O1")?;
    let bitcode = driver.path("bitcode");
    copy_tree(&driver.llvm.join("lib/amdgcn/bitcode"), &bitcode)?;
    let mut command = build(&driver, &["empty.hip"]);
    command.args(["flag=@flags.txt", "code_object=k"]);
    command.env("HIP_DEVICE_LIB_PATH", &bitcode);
    let once = |command: &mut Command| {
        compiles(&driver, command, "empty.hip")?;
        compiles(&driver, command, "")
    };
    once(&mut command)?;
    for (file, text) in [
        ("ignored.txt", "fun:b"),
        ("nested.txt", "-ffast-math"),
        ("my/b.cfg", "-g"),
        ("flags.txt", "-MD -MF rules.d"),
    ] {
        (command.succeeds()?).says(&format!("{file}\n"))?;
        driver.write(file, text)?;
        once(&mut command)?;
    }
    once(command.env("GPU_ARCHS", "gfx906"))?;
    once(command.env("CPATH", &bitcode))?;
    once(command.env("ROCM_PATH", driver.headers_only()?))?;
    let option = |state| bitcode.join(format!("oclc_unsafe_math_{state}.bc"));
    fs::copy(option("on"), option("off"))?;
    once(&mut command)?;
    log_calls(&driver, "# another compiler")?;
    once(&mut command)?;
    compiles(
        &driver,
        command.args(["define=B", "code_object=k"]),
        "empty.hip",
    )
}

fn an_interrupted_build_loses_no_work_and_keeps_nothing_stale() -> Result<()> {
    let driver = Driver::new()?;
    let editor = r#"case "$*" in *b.hip*) [ ! -e saved ] || mv saved b.hip ;; esac"#;
    log_calls(&driver, editor)?;
    driver.write("a.hip", &kernel("a", "1"))?;
    driver.write("b.hip", &kernel("b", "1"))?;
    let mut command = build(&driver, &["a.hip", "b.hip"]);
    command.arg("code_object=k").succeeds()?;

    driver.write("a.hip", &kernel("a", "2"))?;
    driver.write("b.hip", "wrong")?;
    command.fails()?;
    ensure!(!driver.path("out/k.hsaco").exists(), "the old output stays");

    // The source is replaced, by an older file, while its compiler runs.
    driver.write("b.hip", &kernel("b", "2"))?;
    driver.write("saved", &kernel("b", "3"))?;
    command.succeeds()?.says(RERUNS_ALWAYS)?;
    compiles(&driver, &mut command, "b.hip")?;
    command.succeeds()?.never_says(RERUNS_ALWAYS)?;

    for entry in fs::read_dir(driver.path("out/k.hsaco.hip-build"))? {
        let file = entry?.path();
        if file.extension().is_some_and(|ending| ending == "o") {
            fs::write(file, "truncated")?;
        }
    }
    compiles(&driver, &mut command, "a.hip b.hip")?;
    (driver.on_software_gpu()?)
        .args(["launch=out/k.hsaco:a", "launch=out/k.hsaco:b"])
        .succeeds()?
        .says("a wrote 2.\nb wrote 3.")?;
    Ok(())
}

fn a_step_that_writes_nothing_fails_the_build() -> Result<()> {
    let driver = Driver::new()?;
    driver.write("a.hip", &kernel("a", "1"))?;
    let clang = driver.llvm.join("bin/clang++");
    let body = format!("case \"$*\" in *\"$SKIPPED\"*) exit 0 ;; esac\nexec {clang:?} \"$@\"");
    driver.script("logging-clang", &body)?;
    driver.script("ar", "")?;
    let run = |skipped, goal| {
        let mut command = build(&driver, &["a.hip", "empty.hip"]);
        command.env("SKIPPED", skipped).arg(goal);
        command
    };
    for (skipped, goal, action) in [
        ("--hip-link", "code_object=k", "link the device code"),
        ("a.hip", "code_object=k", "compile a.hip"),
        ("a.hip", "compile=k", "compile a.hip"),
    ] {
        // The files of this earlier build must not pass for new ones.
        run("no such word", goal).succeeds()?;
        let source = fs::read_to_string(driver.path("a.hip"))?;
        driver.write("a.hip", &source.replace("= ", "= 1 + "))?;
        (run(skipped, goal).fails()?)
            .says(&format!("Compile: cannot {action}"))?
            .says("wrote no output")?;
    }
    let mut archive = run("no such word", "compile=k");
    (archive.env("AR", driver.path("ar")).fails()?).says("the archiver wrote nothing")?;
    Ok(())
}

fn an_output_of_another_kind_fails_the_build() -> Result<()> {
    let driver = Driver::new()?;
    log_calls(&driver, "")?;
    driver.write("a.hip", &kernel("a", "1"))?;
    for flag in ["-emit-llvm", "-S", "-E", "-fsyntax-only"] {
        for goal in ["code_object=k", "compile=k", "check_toolchain"] {
            let mut command = build(&driver, &["a.hip"]);
            command.args([&format!("flag={flag}"), goal]);
            command.fails()?.says("Compile: ")?.says(flag)?;
        }
    }
    let mut command = build(&driver, &["a.hip"]);
    command.args([
        "flag=--cuda-device-only",
        "flag=--no-gpu-bundle-output",
        "compile=k",
    ]);
    command.fails()?.says("no object file of a.hip")?;
    Ok(())
}

fn holds(driver: &Driver, file: &str, text: &str) -> Result<()> {
    let bytes = fs::read(driver.path(file))?;
    let is_there = bytes
        .windows(text.len())
        .any(|bytes| bytes == text.as_bytes());
    ensure!(is_there, "{file} lacks {text}");
    Ok(())
}

fn what_clang_does_not_list_is_not_stale() -> Result<()> {
    let driver = Driver::new()?;
    log_calls(&driver, "")?;
    let asm = |text| format!(r#"asm(".pushsection .rodata\n" {text} "\n.popsection");"#);
    // In device code, which is assembled only when the sources are linked.
    let embed = asm(r#"".incbin \"" "a.bin" "\"""#);
    driver.write("a.hip", &kernel("a", &format!("1; {embed}")))?;
    driver.write("b.hip", &asm(r#"".include \"b.s\"""#))?;
    driver.write("c.hip", "extern \"C\" const char saved[] = __TIMESTAMP__;")?;
    let mut known = build(&driver, &["a.hip", "c.hip"]);
    known.args(["compile=k", "code_object=k"]);
    let mut unknown = build(&driver, &["b.hip"]);
    unknown.arg("compile=b");
    for (text, expected) in [("old text", "a.hip c.hip"), ("new text", "a.hip")] {
        driver.write("a.bin", text)?;
        compiles(&driver, &mut known, expected)?;
        holds(&driver, "out/libk.a", text)?;
        holds(&driver, "out/k.hsaco", text)?;
        driver.write("b.s", &format!(".ascii \"{text}\""))?;
        (unknown.succeeds()?)
            .says(RERUNS_ALWAYS)?
            .says("every build has to compile b.hip")?;
        holds(&driver, "out/libb.a", text)?;
    }
    (known.succeeds()?)
        .says("rerun-if-changed=a.bin\n")?
        .never_says(RERUNS_ALWAYS)?;

    let in_1971 = SystemTime::UNIX_EPOCH + Duration::from_secs(500 * 24 * 3600);
    File::open(driver.path("c.hip"))?.set_modified(in_1971)?;
    compiles(&driver, &mut known, "c.hip")?;
    holds(&driver, "out/libk.a", " 1971")
}

fn a_header_that_shadows_only_during_a_compilation_is_not_kept() -> Result<()> {
    let driver = Driver::new()?;
    let clang = driver.llvm.join("bin/clang++");
    let appear = "case \"$*\" in *a.hip*) [ ! -e saved ] || mv saved name.h ;; esac";
    let body = format!(
        "{}\n{appear}\n{clang:?} \"$@\" && rm -f name.h",
        log_call(&clang)
    );
    driver.script("logging-clang", &body)?;
    driver.write(
        "a.hip",
        &format!("#include \"name.h\"\n{}", kernel("NAME", "1")),
    )?;
    driver.write("usual/name.h", "#define NAME lasting")?;
    driver.write("saved", "#define NAME passing")?;
    let mut command = build(&driver, &["a.hip"]);
    command.args(["include=usual", "code_object=k"]);
    command.succeeds()?.says(RERUNS_ALWAYS)?;
    holds(&driver, "out/k.hsaco", "passing")?;
    command.succeeds()?;
    holds(&driver, "out/k.hsaco", "lasting")
}

fn builds_into_one_folder_take_turns() -> Result<()> {
    let driver = Driver::new()?;
    // The pause lets the other build overwrite the object, if it can.
    log_calls(&driver, "case \"$*\" in *a.hip*) sleep 0.5 ;; esac")?;
    driver.write("a.hip", &kernel("NAME", "1"))?;
    let run = |name: &str| {
        fs::create_dir_all(driver.path(name))?;
        (build(&driver, &["a.hip"]).env("OUT_DIR", driver.path(name)))
            .args([
                "out_dir=shared",
                &format!("define=NAME={name}"),
                "compile=k",
            ])
            .succeeds()?
            .says(&format!(
                "rustc-link-search=native={}\n",
                driver.path(name).display()
            ))?;
        holds(&driver, &format!("{name}/libk.a"), &format!("{name}.kd"))
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| run("debug"));
        run("release").and(other.join().unwrap())
    })?;
    run("debug")?;
    holds(&driver, "shared/libk.a", "debug.kd")
}

fn all_but_the_scripts_own_files_are_watched() -> Result<()> {
    let driver = Driver::new()?;
    driver.write("gpu/k.hip", "#include \"k.h\"\n#include <made.h>\n")?;
    driver.write("gpu/k.h", "")?;
    driver.write("out/made.h", "")?;
    (driver.build_script(HOST).args(EMPTY))
        .args([
            "out_dir=gpu",
            "file=gpu/k.hip",
            "include=out",
            "archs=gfx908",
        ])
        .args(["check_toolchain", "code_object=k"])
        .succeeds()?
        .says("rerun-if-changed=gpu/k.hip\n")?
        .says("rerun-if-changed=gpu/k.h\n")?
        .never_says("rerun-if-changed=gpu\n")?
        .never_says("rerun-if-changed=out")?
        .never_says(RERUNS_ALWAYS)?
        .never_says("hip-build")?;
    Ok(())
}

fn the_new_offload_driver_makes_both_outputs() -> Result<()> {
    let llvm = clang_22()?;
    let driver = Driver::new()?;
    // Like clang 24, it uses the new driver whatever it is told.
    let clang = llvm.join("bin/clang++");
    let add_flag = "set -- \"$@\" --offload-new-driver";
    let body = format!("{add_flag}\n{}\nexec {clang:?} \"$@\"", log_call(&clang));
    driver.script("logging-clang", &body)?;
    let declarations = "extern \"C\" __attribute__((device)) int __ockl_mul24_i32(int, int);\n\
                        __attribute__((device)) int twice(int x)";
    let a = format!("{declarations};\n{}", kernel("a", "twice(21)"));
    let b = format!("{declarations} {{ return __ockl_mul24_i32(x, 2); }}");
    driver.write("a.hip", &a)?;
    driver.write("b.hip", &b)?;

    let mut command = build(&driver, &["a.hip", "b.hip"]);
    command.envs([("GPU_ARCHS", "gfx908:xnack-"), ("AMD_COMGR_CACHE", "0")]);
    command.args(["flag=--offload-arch=gfx1030", "flag=-Werror"]);
    command.args(["flag=-mllvm", "flag=-amdgpu-early-inline-all=true"]);
    command.args(["code_object=k", "read=out/k.hsaco", "compress"]);
    command.args(["code_object=small", "read=out/small.hsaco"]);
    (command.succeeds()?)
        .says("\nBundle: [gfx1030 gfx908:xnack-]")?
        .says("CompressedBundle: [gfx1030 gfx908:xnack-]")?
        .never_says("warning")?;
    driver.write("a.hip", &a.replace("21", "22"))?;
    compiles(&driver, &mut command, "a.hip")?;
    (driver.on_software_gpu()?.arg("launch=out/k.hsaco:a"))
        .succeeds()?
        .says("a wrote 44.")?;

    // By default this clang writes a bundle and a code object that are too new for HIP 6.3.
    driver.write("one.hip", &kernel("one", "1"))?;
    (build(&driver, &["one.hip"]).args(["load_at_run_time", "compress"]))
        .args(["code_object=one", "compile=one"])
        .envs([("DEP_ROCM_HIP_BINDINGS", "6.4"), ("AMD_COMGR_CACHE", "0")])
        .succeeds()?
        .never_says("warning")?;
    let old = downloads::fetch("6.3")?;
    (old.on_software_gpu(&driver.program)?)
        .arg(format!(
            "launch={}:one",
            driver.path("out/one.hsaco").display()
        ))
        .succeeds()?
        .says("one wrote 1.")?;
    Ok(())
}
