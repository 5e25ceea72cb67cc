//! The jobs and examples of rocm-libs-sys on AMD's real libraries and the software GPU, from one
//! package that takes the crate from git and is built once, with no ROCm.

mod other_gpus;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use testbed::downloads;
use testbed::package::Package;
use testbed::process::{Output, Run};
use testbed::snapshot::repository_url;

use crate::harness::{shared, tests, Test};
use crate::software_gpu::task_on;

/// The tests of crates/rocm-libs-sys/tests/machine, each named after its library.
const JOBS: [&str; 12] = [
    "hipblas::sgemm",
    "hipblas::gemm_ex_in_f16",
    "rocblas::native_sgemm",
    "hipblaslt::matmul_with_a_bias",
    "hipfft::there_and_back",
    "hiprand::philox",
    "hipsparse::matrix_times_vector",
    "hipsolver::cholesky",
    "miopen::softmax",
    "miopen::convolution",
    "rccl::all_reduce",
    "roctx::nested_ranges",
];

/// Each program's name and source. All but the last two are those of crates/rocm-libs-sys.
const PROGRAMS: [(&str, &str); 8] = [
    ("jobs", "tests/machine/main.rs"),
    ("gemm", "examples/gemm.rs"),
    ("inference_layer", "examples/inference_layer.rs"),
    ("conjugate_gradient", "examples/conjugate_gradient.rs"),
    ("all_reduce", "examples/all_reduce.rs"),
    ("gpu_or_cpu", "examples/gpu_or_cpu.rs"),
    ("library_steps", "library_steps.rs"),
    ("library_faults", "library_faults.rs"),
];

pub fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("on_rocm_7", JOBS, |job| on_rocm_7(job, "gfx908"));
    tests.extend(tests![
        the_blas_jobs_run_on_rocm_6,
        the_gemm_example_runs_on_rocm_6_and_7,
        the_inference_example_runs,
        the_solver_example_converges,
        the_all_reduce_example_runs,
        a_callers_mistake_is_found_in_a_librarys_kernel,
        jobs_that_cannot_run_show_as_ignored,
        an_absent_library_names_its_package_or_option,
    ]);
    tests.extend(other_gpus::tests());
    tests
}

pub fn on_every_gpu() -> Vec<Test> {
    let mut tests = Test::for_each("library_jobs::gfx1100", JOBS, |job| {
        on_rocm_7(job, "gfx1100")
    });
    let families = ["gfx90a", "gfx942", "gfx1030", "gfx1151", "gfx1201"];
    tests.extend(Test::for_each("blas_jobs", families, |gpu| {
        counts(
            &on("7.2-libs", gpu, "jobs")?.arg("blas::").succeeds()?,
            3,
            0,
        )
    }));
    tests
}

fn package() -> Result<Arc<Package>> {
    shared(|| {
        let url = repository_url()?;
        let features = JOBS.map(|job| job.split("::").next().unwrap_or(job));
        let package = Package::with_manifest(&format!(
            "[dependencies]\n\
             rocm-hip-sys = {{ git = {url:?} }}\n\
             rocm-libs-sys = {{ git = {url:?}, features = {features:?} }}\n\
             fastrand = \"2\"\nhalf = \"2\"\nlibloading = \"0.8\"\nlibtest-mimic = \"0.8\"\n"
        ))?;
        for folder in ["examples", "tests/machine"] {
            let source = format!("crates/rocm-libs-sys/{folder}");
            package.copy(&source, &format!("src/{folder}"))?;
        }
        for file in ["library_steps.rs", "library_faults.rs"] {
            package.copy(
                &format!("tests/programs/src/bin/{file}"),
                &format!("src/{file}"),
            )?;
        }
        for (name, source) in PROGRAMS {
            package.add_dependency(&format!(
                "[[bin]]\nname = {name:?}\npath = \"src/{source}\""
            ))?;
        }
        package.cargo("build").succeeds()?;
        for (name, _) in PROGRAMS {
            package.program(name)?;
        }
        Ok(package)
    })
}

/// The copy that [`Package::program`] kept, since this thread may build in another folder.
fn program(name: &str) -> Result<PathBuf> {
    Ok(package()?.kept(name))
}

/// The task keeps RCCL on loopback.
fn on(release: &str, devices: &str, name: &str) -> Result<Command> {
    let mut task = task_on(release)?;
    task.args(["--devices", devices]).arg(program(name)?);
    // With an earlier run's kernels, MIOpen would not compile.
    let cache = package()?.dir().join("miopen");
    task.envs(["MIOPEN_USER_DB_PATH", "MIOPEN_CUSTOM_CACHE_DIR"].map(|name| (name, &cache)));
    Ok(task)
}

fn counts(output: &Output, passed: usize, ignored: usize) -> Result<()> {
    let counts = format!("ok. {passed} passed; 0 failed; {ignored} ignored");
    output.says(&counts).map(drop)
}

fn a_callers_mistake_is_found_in_a_librarys_kernel() -> Result<()> {
    let run = || on("7.2-libs", "gfx908", "library_faults");
    run()?.succeeds()?.says("the first value is 37")?;
    for (mistake, kind) in [
        ("short-input", "out of bounds"),
        ("short-output", "out of bounds"),
        ("unset-input", "uninitialised memory"),
        ("unset-addend", "uninitialised memory"),
        ("no-wait", "race between streams"),
    ] {
        (run()?.arg(mistake).fails()?)
            .says(&format!("gpu-model: {kind}"))?
            .says(" in rocblas on stream")?;
    }
    Ok(())
}

fn on_rocm_7(job: &str, gpu: &str) -> Result<()> {
    let devices = vec![gpu; if job.starts_with("rccl") { 2 } else { 1 }];
    let mut run = on("7.2-libs", &devices.join(","), "jobs")?;
    counts(&run.args(["--exact", job]).succeeds()?, 1, 0)
}

fn the_blas_jobs_run_on_rocm_6() -> Result<()> {
    let mut run = on("6.4-libs", "1", "jobs")?;
    counts(&run.arg("blas::").succeeds()?, 3, 0)
}

fn the_gemm_example_runs_on_rocm_6_and_7() -> Result<()> {
    for (release, library) in [
        ("6.4-libs", "libhipblas.so.2"),
        ("7.2-libs", "libhipblas.so.3"),
    ] {
        let output = on(release, "1", "gemm")?.succeeds()?;
        output.says(library)?.says("all 960 values are right")?;
    }
    Ok(())
}

fn the_inference_example_runs() -> Result<()> {
    let output = on("7.2-libs", "1", "inference_layer")?.succeeds()?;
    // Weights that stayed zero would leave all but the first unit of each row active.
    output.never_says(": 248 units")?;
    output.says("all 256 values are right").map(drop)
}

fn the_solver_example_converges() -> Result<()> {
    let output = on("7.2-libs", "1", "conjugate_gradient")?.succeeds()?;
    output.says("all 144 values are right").map(drop)
}

fn the_all_reduce_example_runs() -> Result<()> {
    let output = on("7.2-libs", "2", "all_reduce")?.succeeds()?;
    let message = "over 2 GPUs: all 1000 values are right on each";
    output.says(message).map(drop)
}

/// The counts also show that [`JOBS`] leaves none out.
fn jobs_that_cannot_run_show_as_ignored() -> Result<()> {
    counts(&on("7.2", "1", "jobs")?.succeeds()?, 0, JOBS.len())?;
    let output = on("7.2-libs", "1", "jobs")?.arg("rccl::").succeeds()?;
    counts(output.says("HIP finds 1 GPUs, and the job needs 2")?, 0, 1)?;

    // nextest learns of them from the list.
    let mut list = on("6.4-libs", "1", "jobs")?;
    let list = list.args(["--list", "--ignored"]).succeeds()?;
    list.says("miopen::softmax")?.never_says("blas::").map(drop)
}

fn an_absent_library_names_its_package_or_option() -> Result<()> {
    let release = downloads::fetch("7.2")?;
    for (name, package) in [("gemm", "libhipblas-dev"), ("all_reduce", "librccl-dev")] {
        let output = release.on_software_gpu(program(name)?)?.fails()?;
        output.says("Install the package")?.says(package)?;
        output.exits_with(1)?;

        let output = on("7.2", "1", name)?.fails()?;
        output.says("`--hip 7.2-blas`")?.says("`--hip 7.2-libs`")?;
        output.never_says("Install the package")?;
    }
    Ok(())
}
