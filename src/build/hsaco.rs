//! Device code alone, as one file for `hipModuleLoadData`.

use std::path::PathBuf;

use super::clang_commands::Commands;
use super::context::Context;
use super::error::Error;
use super::request::Request;
use super::settings::Build;
use super::target_hip::Hip;
use super::{device_link, placeholder, request, validate};

pub fn make(build: &Build, name: &str, context: &mut Context) -> Result<PathBuf, Error> {
    let name = request::output_name(name, "", ".hsaco")?;
    let output = context.out_dir().join(format!("{name}.hsaco"));
    if let Some(variable) = placeholder::asked_by(context) {
        placeholder::code_object(&output, variable, context)?;
        return Ok(output);
    }
    let request = Request::of(build, context)?;
    let hip = Hip::find(context);
    let headers = hip.any_headers(context)?;
    let commands = Commands::prepare(request, &hip, headers, &output, context)?;

    // No `--target`, so a cross build needs neither C++ headers nor device libraries of its own.
    let made = if commands.sources.len() == 1 && !request::asks_for_rdc(build) {
        commands
            .compile(&["--cuda-device-only"], context)?
            .remove(0)
    } else {
        device_link::compile_and_link(&commands, context)?
    };
    validate::code_object(&made)?;
    commands.work_dir().publish(&made)?;
    Ok(output)
}
