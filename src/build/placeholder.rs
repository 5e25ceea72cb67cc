//! Outputs for machines with no toolchain, which let `cargo check` and `cargo doc` pass.

use std::path::Path;
use std::{env, fs};

use super::context::Context;
use super::error::Error;
use crate::files::real_path;
use crate::text::shown;

const VARIABLES: [&str; 2] = ["DOCS_RS", "ROCM_HIP_SYS_SKIP_KERNELS"];

/// The variable that asks for placeholders, if one does. Only a build script heeds them.
pub fn asked_by(context: &Context) -> Option<&'static str> {
    let is_on = |name: &&str| context.is_build_script && context.environment.is_on(name);
    VARIABLES.into_iter().find(is_on)
}

/// Writes a text, which no runtime takes for a code object.
pub fn code_object(output: &Path, variable: &str, context: &mut Context) -> Result<(), Error> {
    let text = format!(
        "rocm-hip-sys placeholder: this is not a code object, because {variable} was set when it was \
         built. Build again without that variable.\n\0"
    );
    write(output, &text, variable, context)
}

/// Writes an empty archive, and makes every link fail with the reason in the linker's message.
/// A cdylib would otherwise link, with its kernels undefined.
pub fn library(output: &Path, variable: &str, context: &mut Context) -> Result<(), Error> {
    let reason = format!("dylib=the_HIP_kernels_were_not_compiled__unset_{variable}");
    context.cargo.add("rustc-link-lib", &reason);
    write(output, "!<arch>\n", variable, context)
}

fn write(output: &Path, text: &str, variable: &str, context: &mut Context) -> Result<(), Error> {
    let name = shown(output);
    if is_shared(output) {
        let note = format!("{variable} is set, so {name} is left as it is and may be out of date");
        context.notes.push(note);
        return Ok(());
    }
    let note = format!("{variable} is set, so {name} is a placeholder with no kernels");
    context.notes.push(note);
    let written = fs::create_dir_all(context.out_dir()).and_then(|()| fs::write(output, text));
    written.map_err(|error| Error::io("write", output, error))
}

/// Whether `output` exists outside `OUT_DIR`, where a real build in another target folder counts on it.
fn is_shared(output: &Path) -> bool {
    let cargos = env::var_os("OUT_DIR").and_then(|dir| real_path(dir.as_ref()).ok());
    real_path(output).is_ok_and(|real| !cargos.is_some_and(|dir| real.starts_with(dir)))
}
