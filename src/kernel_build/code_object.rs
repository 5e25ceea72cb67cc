//! Device code alone, as one file for `hipModuleLoadData`.

use std::path::PathBuf;

use super::command::{Commands, Request};
use super::context::Context;
use super::hip::Hip;
use super::{input, Build, Error};

pub fn make(build: &Build, name: &str, context: &mut Context) -> Result<PathBuf, Error> {
    let name = input::output_name(name, "", ".hsaco")?;
    let request = Request::of(build, context)?;
    let hip = Hip::find(context);
    let headers = hip.any_headers(context)?;
    let file_name = format!("{name}.hsaco");
    let commands = Commands::prepare(request, &hip, headers, &file_name, context)?;
    let output = context.out_dir().join(file_name);

    // No `--target`, so a cross build needs neither C++ headers nor device libraries of its own.
    let mut mode = vec!["--cuda-device-only"];
    let compress = Vec::from_iter(build.compress.then_some("--offload-compress"));
    if commands.sources.len() == 1 && !input::asks_for_rdc(build) {
        mode.extend(compress);
        commands.compile(&mode, std::slice::from_ref(&output), context)?;
        return Ok(output);
    }

    // Several sources become one code object as relocatable device code.
    mode.extend(["-fgpu-rdc", "--gpu-bundle-output"]);
    // These steps are those of the old offload driver. clang 15 added a second one.
    if commands.compiler.clang.major >= Some(15) {
        mode.push("--no-offload-new-driver");
    }
    let objects = commands.objects(name, "o");
    commands.compile(&mode, &objects, context)?;
    mode.push("--hip-link");
    mode.extend(compress);
    commands.link(&mode, &objects, &output, context)?;
    Ok(output)
}
