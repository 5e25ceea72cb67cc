//! `hip-doctor env`.

use std::process::Command;

use anyhow::{ensure, Result};
use testbed::files::write_file;

use super::{after, bare, exits, mocked, on};
use crate::harness::{tests, Test};
use testbed::process::Run;

pub fn tests() -> Vec<Test> {
    tests![env_survives_eval]
}

fn env_survives_eval() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let prefix = dir
        .path()
        .canonicalize()?
        .join("it's $(exit 9) `exit 9` \"é\"\\\n\x1b[0m *");
    mocked::install(&prefix)?;
    write_file(&prefix.join("llvm/bin/clang++"), "")?;
    let lines = bare()?
        .arg("env")
        .env("ROCM_HOME", &prefix)
        .succeeds()?
        .stdout;
    let mut print = Command::new("/bin/sh");
    print.env("LINES_TO_EVAL", lines).args([
        "-c",
        r#"printf '%s|' "$ROCM_PATH" "$HIP_PATH" "$HIP_CLANG_PATH""#,
    ]);
    let output = after(r#"eval "$LINES_TO_EVAL""#, &print).succeeds()?;
    ensure!(
        output.stdout == format!("{0}|{0}|{0}/llvm/bin|", prefix.display()),
        "{output}"
    );
    exits(on("5.7", "gfx908")?.arg("env"), 0)?
        .says("export HIP_PATH=")?
        .never_says("HIP_CLANG_PATH")?;
    Ok(())
}
