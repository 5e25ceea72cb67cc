//! Device code alone, as one file for `hipModuleLoadData`.

use std::path::PathBuf;

use super::command::{Commands, Request};
use super::context::Context;
use super::hip::Hip;
use super::{device_link, input, placeholder, validate, Build, Error};

pub fn make(build: &Build, name: &str, context: &mut Context) -> Result<PathBuf, Error> {
    let name = input::output_name(name, "", ".hsaco")?;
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
    let made = if commands.sources.len() == 1 && !input::asks_for_rdc(build) {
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
