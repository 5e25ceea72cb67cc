//! comgr, and the libraries that `open_library` finds or refuses.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Result};
use tempfile::TempDir;
use testbed::clean_env::without_rocm;
use testbed::downloads::{self, software_gpu, Origin, Release};
use testbed::files::{copy_tree, symlink, write_file};
use testbed::package::Package;
use testbed::process::Run;

use super::plain_release;
use crate::harness::{tests, Test};
use crate::support::probe::Probe;
use crate::support::rearranged::link_libraries;
use crate::support::{documented, mock};

pub fn tests() -> Vec<Test> {
    tests![
        comgr_is_taken_from_beside_the_runtime,
        hiprtc_is_refused_without_comgr,
        an_absent_library_names_its_package,
        libraries_are_found_where_packagers_put_them,
        a_damaged_or_incomplete_library_is_never_opened,
        the_runtimes_own_library_beats_one_of_another_release,
    ]
}

pub fn tests_on_real_libraries() -> Vec<Test> {
    tests![
        the_recipe_opens_rocrand,
        a_library_works_beside_a_gpu_that_it_lacks,
        a_rocrand_of_another_major_is_refused
    ]
}

/// Starts the probe on a Debian release whose comgr is not on the loader's path.
fn without_comgr_on_the_path(release: &Release, dir: &Path) -> Result<Command> {
    link_libraries(dir, release, &["libamd_comgr"])?;
    let mut command = without_rocm(dir.join("ld-linux-x86-64.so.2"));
    command
        .arg("--library-path")
        .arg(dir)
        .arg(&Probe::without_rocm()?.path);
    command.env("LD_PRELOAD", software_gpu::library()?);
    Ok(command)
}

/// 5.7 is linked to comgr, and the others open it by name.
fn comgr_is_taken_from_beside_the_runtime() -> Result<()> {
    for name in ["5.7", "6.4", "7.2"] {
        let (release, dir) = (downloads::fetch(name)?, tempfile::tempdir()?);
        without_comgr_on_the_path(&release, dir.path())?
            .env("ROCM_PATH", &release.prefix)
            .args(["call=hipInit", "compile=gfx908"])
            .succeeds()?
            .says("call: success\ncompile: done")?;
    }
    Ok(())
}

fn hiprtc_is_refused_without_comgr() -> Result<()> {
    let (release, path, prefix) = (
        downloads::fetch("7.2")?,
        tempfile::tempdir()?,
        tempfile::tempdir()?,
    );
    for name in ["libamdhip64.so.7", "libhiprtc.so.7"] {
        copy_tree(&release.library_dir().join(name), &prefix.path().join(name))?;
    }
    without_comgr_on_the_path(&release, path.path())?
        .env("ROCM_PATH", prefix.path())
        .args(["call=hiprtcVersion", "compile=gfx908"])
        .succeeds()?
        .says("(11): hiprtc is not available: it needs the compiler library libamd_comgr.so.")?
        .says("compile: error: hiprtc is not available")?;
    Ok(())
}

fn an_absent_library_names_its_package() -> Result<()> {
    plain_release()?
        .command(&Probe::without_rocm()?.path)
        .args([
            "library=MIOpen",
            "library=rocsolver",
            "library=../libc",
            "library=hiprtc",
        ])
        .succeeds()?
        .says("NoLibrary: miopen is not available: it is not installed with HIP 6.3")?
        .says("package miopen-hip (")?
        .says("librocsolver-dev (Debian")?
        .says("InvalidInput: \"../libc\" is not a library's name")?
        .says("/lib/libhiprtc.so.6")?;
    Ok(())
}

/// A made-up machine with a mock of HIP 6.2, and mocks of libraries that need it.
struct Machine(TempDir);

impl Machine {
    fn with_runtime_in(dir: &str) -> Result<Self> {
        let this = Self(tempfile::tempdir()?);
        this.runtime(dir, 6, 2)?;
        Ok(this)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn runtime(&self, dir: &str, major: u32, minor: u32) -> Result<PathBuf> {
        let version = major * 10_000_000 + minor * 100_000;
        let source =
            format!("int hipRuntimeGetVersion(int *version) {{ *version = {version}; return 0; }}");
        let soname = format!("libamdhip64.so.{major}");
        let real = self.compile(&format!("{dir}/{soname}.{minor}"), &soname, &source, &[])?;
        let link = real.with_file_name(soname);
        symlink(real, &link)?;
        Ok(link)
    }

    /// A library with no rpath. It announces its loading, so that a test sees what was opened.
    fn library(&self, path: &str, needs: &[&Path]) -> Result<PathBuf> {
        let source = format!("int puts(const char *); __attribute__((constructor)) static void f(void) {{ puts(\"opened {path}\"); }}");
        self.compile(
            path,
            path.rsplit('/').next().unwrap_or(path),
            &source,
            needs,
        )
    }

    fn compile(&self, path: &str, soname: &str, source: &str, needs: &[&Path]) -> Result<PathBuf> {
        let (library, source_file) = (self.path(path), self.path(&format!("{path}.c")));
        write_file(&source_file, source)?;
        Command::new("cc")
            .args(mock::SHARED)
            .args([&format!("-Wl,--no-as-needed,-soname,{soname}"), "-o"])
            .args([&library, &source_file])
            .args(needs)
            .succeeds()?;
        fs::remove_file(source_file)?;
        Ok(library)
    }

    fn open_hipblas(&self, prefix: &str) -> Result<Command> {
        let mut command = Probe::without_rocm()?.command(&["library=hipblas"]);
        command.env("ROCM_PATH", self.path(prefix));
        Ok(command)
    }
}

fn libraries_are_found_where_packagers_put_them() -> Result<()> {
    let libraries = "site/_rocm_sdk_libraries_gfx94X_dcgpu/lib";
    for (runtime_dir, hipblas_dir, rocblas_dir, variable) in [
        ("rocm/lib", "rocm/lib", "rocm/lib", None),
        ("site/_rocm_sdk_core/lib", libraries, libraries, None),
        (
            "clr/lib",
            "hipblas/lib",
            "rocblas/lib",
            Some(("NIX_LDFLAGS", "-L@/hipblas/lib -L @/rocblas/lib")),
        ),
        (
            "hip/lib",
            "a/lib64",
            "b/lib",
            Some(("CMAKE_PREFIX_PATH", "@/a:@/b")),
        ),
        (
            "hip/lib",
            "a/lib",
            "b/lib",
            Some(("LD_LIBRARY_PATH", "@/a/lib:@/b/lib")),
        ),
    ] {
        let machine = Machine::with_runtime_in(runtime_dir)?;
        let runtime = machine.path(runtime_dir).join("libamdhip64.so.6");
        let rocblas = machine.library(&format!("{rocblas_dir}/librocblas.so.4"), &[&runtime])?;
        let hipblas = machine.library(&format!("{hipblas_dir}/libhipblas.so.2"), &[&rocblas])?;
        machine.library(&format!("{hipblas_dir}/libhipblaslt.so.9"), &[])?;
        let root = machine.0.path().to_string_lossy();
        machine
            .open_hipblas(runtime_dir)?
            .envs(variable.map(|(name, value)| (name, value.replace('@', &root))))
            .succeeds()?
            .says(&format!("library: {}\n", hipblas.display()))?
            .says(&format!("opened {rocblas_dir}/librocblas"))?
            .never_says("hipblaslt")?;
    }
    Ok(())
}

fn a_damaged_or_incomplete_library_is_never_opened() -> Result<()> {
    let machine = Machine::with_runtime_in("lib")?;
    let rocblas = machine.library("lib/librocblas.so.4", &[])?;
    let hipblas = machine.library("lib/libhipblas.so.2", &[&rocblas])?;
    let truncate = |path: &Path| fs::write(path, &fs::read(path)?[..5000]);
    let refused_because = |reason: &str| {
        let output = machine.open_hipblas("lib")?.succeeds()?;
        output
            .says("BrokenLibrary")?
            .says(reason)?
            .never_says("opened")
            .map(drop)
    };
    truncate(&rocblas)?;
    refused_because("librocblas.so.4, which is truncated; reinstall it")?;
    fs::remove_file(rocblas)?;
    refused_because("needs librocblas.so.4, which was not found")?;
    truncate(&hipblas)?;
    refused_because("libhipblas.so.2 is truncated")
}

fn the_runtimes_own_library_beats_one_of_another_release() -> Result<()> {
    let machine = Machine::with_runtime_in("rocm/lib")?;
    let (ours, newer) = (
        machine.path("rocm/lib/libamdhip64.so.6"),
        machine.runtime("other/lib", 6, 4)?,
    );
    machine.library("other/lib/libhipblas.so.2", &[&newer])?;
    let mut command = machine.open_hipblas("rocm")?;
    command.env("HIP_PATH", machine.path("other"));
    command
        .succeeds()?
        .says("OtherRuntime")?
        .says("installed with")?
        .says("libamdhip64.so.6.4")?;

    // A distribution's folder may hold the libraries of two majors.
    machine.library(
        "rocm/lib/libhipblas.so.3",
        &[&machine.runtime("elsewhere", 7, 0)?],
    )?;
    machine.library("rocm/lib/libhipblas.so.2", &[&ours])?;
    let output = command.succeeds()?;
    ensure!(
        output
            .says("opened rocm/lib/libhipblas.so.2")?
            .stdout
            .matches("opened")
            .count()
            == 1,
        "{output}"
    );
    Ok(())
}

fn the_recipe_opens_rocrand() -> Result<()> {
    let package = Package::with_features(&[])?;
    let recipe = documented::code("src/library.rs", "lazy_functions!")?;
    package.write("src/main.rs", &recipe.replace("//!", ""))?;
    package.cargo("build").succeeds()?.never_says("warning")?;
    let (program, release) = (package.program("dependent")?, downloads::fetch("7.2-libs")?);
    let output = release.command(&program).succeeds()?;
    output.says("rocRAND 4")?.says(&format!(
        " in {}/librocrand.so",
        release.library_dir().display()
    ))?;
    plain_release()?
        .command(&program)
        .fails()?
        .says("ROCRAND_STATUS_INTERNAL_ERROR (108): rocrand is not available")?;
    Ok(())
}

/// Opened after HIP 6.4 has started, rocBLAS would abort on both GPUs.
fn a_library_works_beside_a_gpu_that_it_lacks() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.add_program("tests/programs/src/bin/late_library.rs")?;
    package.cargo("build").succeeds()?;
    let (program, release) = (
        package.program("late_library")?,
        downloads::fetch("6.4-libs")?,
    );
    for (gpus, is_early) in [("gfx908,gfx90c", true), ("gfx908,gfx908", false)] {
        let mut command = release.on_software_gpu(&program)?;
        let output = command.env("GPU_MODEL_DEVICES", gpus).succeeds()?;
        output.says(&format!("2 GPUs, opened: {is_early}\nscaled: 42\n"))?;
    }
    Ok(())
}

fn a_rocrand_of_another_major_is_refused() -> Result<()> {
    let origin = Origin::DebianAlone {
        suites: &["bookworm"],
        packages: &["librocrand1", "libhiprand1"],
    };
    let (old, old_hip) = (
        downloads::fetch_from("rocrand-5.3", origin)?,
        downloads::fetch("5.2")?,
    );
    let release = plain_release()?;
    let output = release
        .on_software_gpu(&Probe::without_rocm()?.path)?
        .env(
            "CMAKE_PREFIX_PATH",
            std::env::join_paths([&old.prefix, &old_hip.prefix])?,
        )
        .args(["library=rocrand", "library=hiprand", "call=hipInit"])
        .succeeds()?;
    let theirs = format!(
        "needs libamdhip64.so.5 ({}",
        old_hip.library_dir().display()
    );
    ensure!(
        output.stdout.matches("OtherRuntime").count() == 2,
        "{output}"
    );
    ensure!(output.stdout.matches(&theirs).count() == 2, "{output}");
    output.says(&format!(
        "through {}/librocrand",
        old.library_dir().display()
    ))?;
    output
        .says(&format!("({})", release.runtime_library()?.display()))?
        .says("call: success")?;
    Ok(())
}
