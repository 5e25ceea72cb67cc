//! `cargo software-gpu` as users get it: installed from git, with no checkout at hand.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{ensure, Context, Result};
use tempfile::TempDir;
use testbed::clean_env::cargo_in;
use testbed::files::symlink;
use testbed::package::Package;
use testbed::process::Run;
use testbed::snapshot::repository_url;
use testbed::{build_dir, downloads, paths};

use crate::harness::{shared, tests, Test};
use crate::launch::SAXPY_IS_RIGHT;

pub fn tests() -> Vec<Test> {
    tests![
        a_kernel_that_assumes_64_lanes_fails_on_a_radeon,
        a_download_survives_ctrl_c_and_two_runs_at_once,
    ]
}

/// The root of an installation. `--debug` spares the time that optimising the software GPU takes.
fn installation() -> Result<Arc<TempDir>> {
    shared(|| {
        let root = tempfile::tempdir()?;
        cargo_in(root.path())
            .args(["install", "--debug", "--locked", "--root=."])
            .args(["--git", &repository_url()?, "cargo-software-gpu"])
            .env("CARGO_TARGET_DIR", build_dir::current())
            .succeeds()?;
        Ok(root)
    })
}

/// `cargo software-gpu` in `package`, for a user whose cache folder is the package's `cache`.
fn software_gpu(package: &Package) -> Result<Command> {
    let mut path = vec![installation()?.path().join("bin")];
    path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let mut cargo = package.cargo("software-gpu");
    cargo.env("PATH", env::join_paths(path)?);
    cargo.env("XDG_CACHE_HOME", package.dir().join("cache"));
    cargo.env_remove("SOFTWARE_GPU_CACHE");
    Ok(cargo)
}

fn a_kernel_that_assumes_64_lanes_fails_on_a_radeon() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.write("src/lib.rs", include_str!("wave_sum.rs.in"))?;
    downloads::fetch("7.2")?;
    let cache = package.dir().join("cache/cargo-software-gpu");
    fs::create_dir_all(&cache)?;
    symlink(paths::downloads().join("7.2"), cache.join("7.2"))?;
    let test_on = |device| {
        let mut run = software_gpu(&package)?;
        run.args(["--devices", device, "--", env!("CARGO"), "test", "--lib"]);
        run.capture()
    };

    test_on("gfx908")?
        .says("ok. 2 passed; 0 failed")?
        .exits_with(0)?;
    let compiled = fs::read_dir(cache.join("comgr")).context("AMD's compiler cache")?;
    ensure!(compiled.count() > 0, "AMD's compiler cache is empty");

    test_on("Radeon RX 7900 XTX")?
        .says("software GPU (gfx1100)")?
        .says("test asking_for_the_wave_size ... ok")?
        .says("test assuming_64_lanes ... FAILED")?
        .says("the sum is wrong")?
        .exits_with(101)
        .map(drop)
}

/// HIP 5.2 is the smallest download.
fn a_download_survives_ctrl_c_and_two_runs_at_once() -> Result<()> {
    downloads::fetch("5.2")?;
    let package = Package::with_features(&[])?;
    package.add_program("examples/saxpy.rs")?;
    package.cargo("build").succeeds()?;
    let saxpy = package.program("saxpy")?;
    let run = || {
        let mut run = software_gpu(&package)?;
        run.args(["--hip", "5.2", "--"]).arg(&saxpy);
        anyhow::Ok(run)
    };

    let download = package.dir().join("cache/cargo-software-gpu/5.2");
    interrupt_at(&download.join("root/usr"), &mut run()?)?;
    ensure!(!download.join("complete").exists(), "Ctrl-C came too late");

    let (mut first, mut second) = (run()?, run()?);
    let outputs = thread::scope(|scope| {
        let second = scope.spawn(|| second.succeeds());
        [first.succeeds(), second.join().expect("it does not panic")]
    });
    let mut downloaders = 0;
    for output in outputs {
        downloaders += usize::from(output?.says(SAXPY_IS_RIGHT)?.mentions("Downloading 5.2"));
    }
    ensure!(downloaders == 1, "{downloaders} runs downloaded it");
    Ok(())
}

/// Does what Ctrl-C does, as soon as `command` has made `path`.
fn interrupt_at(path: &Path, command: &mut Command) -> Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::process::CommandExt;
        const SIGINT: i32 = 2;
        const DEFAULT_ACTION: usize = 0;
        extern "C" {
            fn signal(signal: i32, handler: usize) -> usize;
        }
        // A shell starts a background job with SIGINT ignored, and its children inherit that.
        // SAFETY: `signal` takes numbers, and may be called between fork and exec.
        unsafe {
            command.process_group(0).pre_exec(|| {
                signal(SIGINT, DEFAULT_ACTION);
                Ok(())
            });
        }
    }
    let mut child = command.stderr(Stdio::null()).spawn()?;
    while !path.exists() {
        ensure!(child.try_wait()?.is_none(), "it never made {path:?}");
        thread::sleep(Duration::from_millis(5));
    }
    let group = format!("-{}", child.id());
    Command::new("kill")
        .args(["-INT", "--", &group])
        .succeeds()?;
    ensure!(!child.wait()?.success(), "it ignored Ctrl-C");
    Ok(())
}
