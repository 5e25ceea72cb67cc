//! `env` and `inspect`.

use std::process::Command;

use anyhow::{ensure, Result};
use common::files::write_file;

use super::{after, bare, exits, mocked, on};
use crate::harness::{tests, Test};
use common::paths;
use common::process::Run;

pub fn tests() -> Vec<Test> {
    tests![env_survives_eval, inspect_a_gfx1031_file,]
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

fn inspect_a_gfx1031_file() -> Result<()> {
    let fixtures = paths::repository().join("tests/code_object/fixtures");
    let inspect = |gpus, file| -> Result<_> {
        let mut command = on("6.3", gpus)?;
        command.arg("inspect").arg(fixtures.join(file));
        Ok(command)
    };
    exits(&mut inspect("gfx908", "compressed-v2.hsaco")?, 1)?
        .says("Built for gfx1031")?
        .says("gfx908:sramecc+:xnack-: does NOT run here")?
        .says("--arch 'gfx1031,gfx908'")?;
    exits(&mut inspect("gfx90c,gfx1031", "compressed-v2.hsaco")?, 0)?
        .says("gfx90c:xnack-: does NOT run here")?
        .says("GPU 1 Software GPU (gfx1031), gfx1031: runs here")?;
    // It holds gfx90a:xnack+, so only the feature is wrong.
    exits(&mut inspect("gfx90a", "bundle.hsaco")?, 1)?.says("--arch 'gfx1030,gfx90a'")?;
    exits(
        inspect("gfx1031", "compressed-v2.hsaco")?.env("GPU_MODEL_KFD", "denied"),
        0,
    )?
    .says("gfx1031: the processor fits")?;
    exits(&mut inspect("gfx908", "put.hip")?, 1)?.says("not a HIP code object")?;
    Ok(())
}
