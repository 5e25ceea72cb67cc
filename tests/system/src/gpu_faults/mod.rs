//! The software GPU's checks: faulty programs are stopped with a report, and their twins run in silence.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{ensure, Context, Result};
use testbed::clean_env::without_rocm;
use testbed::downloads::{self, COMPILER};
use testbed::package::Package;
use testbed::paths;
use testbed::process::{Output, Run};

use crate::harness::{shared, tests, Test};

/// The release whose headers the compiler fits.
const HEADERS: &str = "6.4";
const RELEASES: [&str; 2] = ["6.4", "7.2"];
const USUAL: [&str; 2] = ["gfx908", "gfx1100"];
/// They encode fences and atomics in other ways.
const OTHERS: [&str; 4] = ["gfx90a", "gfx942", "gfx1030", "gfx1201"];

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("are_found", USUAL, |gpu| {
        let programs = usual()?;
        RELEASES
            .iter()
            .try_for_each(|release| programs.check(release, gpu))
    });
    tests.extend(tests![
        two_unlike_gpus,
        a_check_can_be_turned_off,
        a_kernel_can_be_exempt,
        a_stop_names_its_kernel_without_the_checks,
        the_report_names_the_test,
    ]);
    tests
}

pub fn on_every_gpu() -> Vec<Test> {
    let mut tests = Test::for_each("faults_are_found", OTHERS, |gpu| {
        Programs::build(&[gpu], "-O3")?.check("7.2", gpu)
    });
    tests.extend(Test::for_each("unoptimised_twins", USUAL, |gpu| {
        Programs::build(&[gpu], "-O0")?.twins_are_right("7.2", gpu)
    }));
    tests
}

fn sources() -> PathBuf {
    paths::repository().join("tests/system/src/gpu_faults/cases")
}

/// The cases in C++, linked to each release.
struct Programs(tempfile::TempDir);

fn usual() -> Result<std::sync::Arc<Programs>> {
    shared(|| Programs::build(&USUAL, "-O3"))
}

impl Programs {
    fn build(gpus: &[&str], level: &str) -> Result<Self> {
        let (folder, hip) = (tempfile::tempdir()?, downloads::fetch(HEADERS)?);
        let (llvm, object) = (
            downloads::fetch(COMPILER)?.prefix,
            folder.path().join("cases.o"),
        );
        let mut compile = without_rocm(llvm.join("bin/clang++"));
        compile.args(["-c", "-g", level, "-std=c++17", "-fPIC", "-Wall", "-Werror"]);
        compile.args(gpus.iter().map(|gpu| format!("--offload-arch={gpu}")));
        for (option, path) in [
            ("--rocm-path=", hip.prefix.clone()),
            ("--rocm-device-lib-path=", llvm.join("lib/amdgcn/bitcode")),
            ("-idirafter", hip.include_dir()),
        ] {
            compile.arg(format!("{option}{}", path.display()));
        }
        compile
            .arg(sources().join("main.hip"))
            .arg("-o")
            .arg(&object)
            .succeeds()?;
        for release in RELEASES {
            let mut link = without_rocm("c++");
            link.args([&object, &downloads::fetch(release)?.runtime_library()?]);
            link.args(["-Wl,--allow-shlib-undefined", "-o"]);
            link.arg(folder.path().join(release)).succeeds()?;
        }
        Ok(Self(folder))
    }

    fn run(&self, release: &str, gpu: &str, argument: &str) -> Result<Command> {
        let mut command =
            downloads::fetch(release)?.on_software_gpu(self.0.path().join(release))?;
        command.env("GPU_MODEL_DEVICES", gpu).arg(argument);
        Ok(command)
    }

    fn twins_are_right(&self, release: &str, gpu: &str) -> Result<()> {
        let twins = self.run(release, gpu, "twins")?.succeeds()?;
        twins
            .says(" is right")?
            .never_says("WRONG")?
            .never_says("gpu-model:")?;
        Ok(())
    }

    fn check(&self, release: &str, gpu: &str) -> Result<()> {
        self.twins_are_right(release, gpu)?;
        let list = self.run(release, gpu, "list")?.succeeds()?.stdout;
        let cases = list.lines().filter_map(|line| line.split_once('\t'));
        let cases = Vec::from_iter(cases.filter(|(_, report)| !report.is_empty()));
        ensure!(!cases.is_empty(), "the program lists no faulty case");
        for (name, report) in cases {
            let output = self.run(release, gpu, name)?.fails();
            (output.and_then(|output| has_report(&output, report)))
                .with_context(|| format!("{name} on HIP {release}"))?;
        }
        Ok(())
    }
}

/// A part like `line: set` stands for the file and line that have it as their comment.
fn has_report(output: &Output, report: &str) -> Result<()> {
    for (position, part) in report.split('|').enumerate() {
        let text = match position {
            0 => format!("gpu-model: {part}"),
            _ if part.starts_with("line: ") => line_with(&format!("// {part}"))?,
            _ => part.to_owned(),
        };
        ensure!(output.mentions(&text), "expected {text:?} from {output}");
    }
    Ok(())
}

fn line_with(comment: &str) -> Result<String> {
    for entry in fs::read_dir(sources())? {
        let entry = entry?;
        let text = fs::read_to_string(entry.path())?;
        if let Some(index) = text.lines().position(|line| line.ends_with(comment)) {
            return Ok(format!(
                "/{}:{}\n",
                entry.file_name().to_string_lossy(),
                index + 1
            ));
        }
    }
    anyhow::bail!("no line has the comment {comment:?}")
}

fn two_unlike_gpus() -> Result<()> {
    let gpus = USUAL.join(",");
    usual()?.twins_are_right("7.2", &gpus)?;
    let output = usual()?
        .run("7.2", &gpus, "a_copy_between_devices")?
        .fails()?;
    has_report(&output, "race between streams|hipMemcpyPeerAsync")
}

fn faulty(case: &str) -> Result<Command> {
    usual()?.run("7.2", "gfx908", case)
}

fn a_check_can_be_turned_off() -> Result<()> {
    let cases = [
        ("bounds", "one_byte_too_many"),
        ("freed", "after_a_pool_could_have_reused_it"),
        ("uninitialised", "half_of_a_buffer_is_uploaded"),
        ("races", "two_blocking_streams"),
    ];
    for (check, case) in cases {
        let others = cases
            .iter()
            .map(|(name, _)| *name)
            .filter(|name| *name != check);
        for list in [Vec::from_iter(others).join(","), "none".to_owned()] {
            faulty(case)?
                .env("GPU_MODEL_CHECKS", list)
                .succeeds()?
                .never_says("gpu-model:")?;
        }
        faulty(case)?
            .env("GPU_MODEL_CHECKS", check)
            .fails()?
            .says("GPU_MODEL_CHECKS chooses")?;
    }
    (faulty("one_byte_too_many")?
        .env("GPU_MODEL_CHECKS", "race")
        .fails()?)
    .says("gpu-model: GPU_MODEL_CHECKS: `race` is not a check")?;
    Ok(())
}

fn a_kernel_can_be_exempt() -> Result<()> {
    let case = "one_byte_too_many";
    faulty(case)?
        .fails()?
        .says("GPU_MODEL_EXEMPT=set exempts this kernel")?;
    faulty(case)?.env("GPU_MODEL_EXEMPT", "set").succeeds()?;
    faulty(case)?.env("GPU_MODEL_EXEMPT", "se").fails()?;
    // What an exempt kernel writes counts as initialised, and only that.
    let mut halves = faulty("unset_halves")?;
    halves
        .env("GPU_MODEL_EXEMPT", "set")
        .fails()?
        .says("offset 62 of the 64 bytes")?;
    Ok(())
}

fn a_stop_names_its_kernel_without_the_checks() -> Result<()> {
    let mut command = faulty("a_wild_pointer")?;
    let output = command.env("GPU_MODEL_CHECKS", "none").fails()?;
    has_report(
        &output,
        "GPU page fault|in kernel `void set<int>(int*, int, int)`|line: set",
    )
}

/// The two names begin alike for longer than the name of a thread can be.
fn the_report_names_the_test() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.write("src/lib.rs", include_str!("two_tests.rs.in"))?;
    let build = package
        .cargo("test")
        .args(["--lib", "--no-run"])
        .succeeds()?;
    let (_, rest) = build
        .stderr
        .rsplit_once('(')
        .context("Cargo names no program")?;
    let program = package.dir().join(rest.trim_end().trim_end_matches(')'));
    let mut tests = downloads::fetch("7.2")?.on_software_gpu(program)?;
    (tests.arg("--test-threads=2").fails()?)
        .says("gpu-model: out of bounds: the write of 4 bytes by kernel `count_up`")?
        .says("called by thread `kernels_of_this_package::with_a_thread_too_many`")?
        .never_says("with_enough_threads`")?;
    Ok(())
}
