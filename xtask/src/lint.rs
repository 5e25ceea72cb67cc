//! `cargo xtask lint`: rustfmt and clippy on every package, with warnings denied.

use std::process::Command;

use anyhow::Result;

use testbed::clean_env::cargo_in;
use testbed::downloads;
use testbed::paths;
use testbed::process::Run;

pub fn run() -> Result<()> {
    cargo("").args(["fmt", "--all", "--check"]).show()?;
    for package in separate_workspaces()? {
        cargo(&package).args(["fmt", "--check"]).show()?;
    }

    // With a set named, `link` and `bindgen` need no installation.
    clippy("", &["--workspace", "--all-features", "--locked"])
        .env("ROCM_HIP_SYS_VERSION", "7.15")
        .show()?;
    // The code that only rocm-hip-sys without features has.
    clippy("", &[]).show()?;
    let compiler = downloads::fetch(downloads::COMPILER)?.prefix;
    // The code for old bindings, and that which bindgen generates.
    clippy("", &["--features", "link,bindgen"])
        .env("ROCM_PATH", downloads::fetch("5.7")?.prefix)
        .env("LIBCLANG_PATH", compiler.join("lib"))
        .show()?;

    for package in ["benches/compare", "compat/common", "compat/v6", "compat/v7"] {
        clippy(package, &[]).show()?;
    }
    let mut example = clippy("examples/kernels", &[]);
    example
        .env("ROCM_PATH", downloads::fetch("5.7")?.prefix)
        .env("HIP_CLANG_PATH", compiler);
    example.env("GPU_ARCHS", "gfx908").show()
}

/// The packages that are workspaces of their own. The system tests run clippy on those that only they can build.
fn separate_workspaces() -> Result<Vec<String>> {
    let mut git = Command::new("git");
    git.current_dir(paths::repository());
    git.args([
        "grep",
        "--files-with-matches",
        r"^\[workspace\]",
        "--",
        "*/Cargo.toml",
    ]);
    let manifests = git.succeeds()?.stdout;
    Ok(manifests
        .lines()
        .map(|path| path.replace("/Cargo.toml", ""))
        .collect())
}

fn cargo(package: &str) -> Command {
    let mut cargo = cargo_in(&paths::repository().join(package));
    cargo.env("CARGO_TARGET_DIR", paths::target());
    cargo
}

fn clippy(package: &str, options: &[&str]) -> Command {
    let mut cargo = cargo(package);
    cargo
        .args(["clippy", "--all-targets"])
        .args(options)
        .args(["--", "-D", "warnings"]);
    cargo
}
